// Kernels that lean on the host: entities that come and go, searches, and strings made at run time.

float(string s) strlen = #114;
string(string s, ...) strcat = #115;
string(string s, float start, float length) substring = #116;
string(string s) strzone = #118;
void(string s) strunzone = #119;
float(string s) stof = #81;

.entity link;
float seed;

float() next_random =
{
	seed = (seed * 109 + 89) & 16383;
	return seed;
};

// 1: spawning and removing. A queue of 100 sparks, of which each round replaces 10.
entity oldest, newest;

void() add_spark =
{
	local entity spark;

	spark = spawn();
	// A reused entity must come back blank, or this would differ.
	spark.health += next_random();
	spark.classname = "spark";
	setorigin(spark, '1 0.5 0.25' * (spark.health & 255));
	if (newest)
		newest.link = spark;
	else
		oldest = spark;
	newest = spark;
};

float() k_spawning =
{
	local entity spark;
	local float i, total;

	total = 0;
	for (i = 0; i < 10; i++)
	{
		spark = oldest;
		oldest = spark.link;
		total += spark.health;
		remove(spark);
		add_spark();
	}
	return total;
};

// 2: find and findradius among 300 entities
void() add_target =
{
	local entity e;
	local vector position;

	e = spawn();
	e.solid = 1;
	e.health = next_random();
	e.classname = "crate";
	if (e.health < 2048)
		e.classname = "barrel";
	position_x = next_random() & 1023;
	position_y = next_random() / 16;
	position_z = 0;
	setorigin(e, position);
};

float() k_searches =
{
	local entity e;
	local float pass, total;

	total = 0;
	for (pass = 0; pass < 10; pass++)
	{
		for (e = find(world, classname, "barrel"); e; e = find(e, classname, "barrel"))
			total += e.health & 15;
		for (e = findradius('1 1 0' * (next_random() & 1023), 200.3); e; e = e.chain)
			total += e.health & 7;
	}
	return total;
};

// 3: string building. A scoreboard line is put together, kept, cut up and read back.
float() k_text =
{
	local string line, kept, digits;
	local float i, total;

	total = 0;
	for (i = 0; i < 200; i++)
	{
		digits = ftos(next_random());
		line = strcat("player ", ftos(i & 15), " scored ", digits);
		kept = strzone(line);
		total += strlen(kept);
		if (substring(kept, 7, 2) == "1 ")
			total += 5;
		digits = substring(kept, strlen(kept) - 1, 1);
		total += stof(digits);
		strunzone(kept);
	}
	return total;
};

void(float number) prepare =
{
	local float i;

	if (number == 1)
	{
		kernel = k_spawning;
		for (i = 0; i < 100; i++)
			add_spark();
	}
	else if (number == 2)
	{
		kernel = k_searches;
		for (i = 0; i < 300; i++)
			add_target();
	}
	else
		kernel = k_text;
};
