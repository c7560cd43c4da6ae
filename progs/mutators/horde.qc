// Waves of monsters appear around the players, each larger and fiercer than the last. The count goes on in the next level.

#define NEAREST 200
#define FARTHEST 600
#define MOST_ALIVE 24
// A wave ends after this many seconds even if some of it is alive, since that may be stuck somewhere.
#define PATIENCE 90
#define REWARD_SHELLS 4
#define MOST_SHELLS 100
#define SVC_UPDATESTAT 3
#define STAT_TOTALMONSTERS 12

var float autocvar_horde_size = 4;
var float autocvar_horde_rest = 5;

// The manifest lists these under `spawns`, which makes it safe to call them in mid-level.
var void() game__monster_dog;
var void() game__monster_army;
var void() game__monster_knight;
var void() game__monster_ogre;
var void() game__monster_demon1;

// The manifest has it persist.
float waves_beaten;

.float horde_kills; // of a player, in this level
.string horde_mark; // "horde" on our monsters
float to_come; // how many of this wave have yet to appear
float last_arrival;

float() count_alive =
{
	local entity monster;
	local float alive;

	alive = 0;
	for (monster = find(world, horde_mark, "horde"); monster; monster = find(monster, horde_mark, "horde"))
		if (monster.health > 0)
			alive += 1;
	return alive;
};

// Corpses would use up the engine's entities in a long game.
void() remove_dead =
{
	local entity monster, next;

	for (monster = find(world, horde_mark, "horde"); monster; monster = next)
	{
		next = find(monster, horde_mark, "horde");
		if (monster.health <= 0)
			remove(monster);
	}
};

// Any one player who is alive and in the game, or the world if there is none.
entity() any_player =
{
	local entity player, chosen;
	local float seen;

	chosen = world;
	seen = 0;
	for (player = find(world, classname, "player"); player; player = find(player, classname, "player"))
	{
		if (player.health <= 0 || player.solid == SOLID_NOT)
			continue;
		seen += 1;
		if (random() * seen <= 1)
			chosen = player;
	}
	return chosen;
};

// Tries to stand self on a dry floor in sight of the player, with room for the largest monster.
float(entity player) find_room =
{
	local float distance;

	makevectors('0 360 0' * random());
	traceline(player.origin, player.origin + v_forward * FARTHEST, TRUE, player);
	distance = trace_fraction * FARTHEST - 48;
	if (distance < NEAREST)
		return FALSE;
	distance = NEAREST + (distance - NEAREST) * random();
	self.angles_y = vectoyaw(v_forward * -1);
	setsize(self, '-32 -32 -24', '32 32 64');
	setorigin(self, player.origin + v_forward * distance + '0 0 16');
	if (!droptofloor())
		return FALSE;
	if (!walkmove(0, 0))
		return FALSE;
	return pointcontents(self.origin) == CONTENT_EMPTY;
};

// A spawn function works on self, as when the map loads.
void() become_monster =
{
	local float rank;

	self.flags = 0;
	self.horde_mark = "horde";
	rank = random() * (waves_beaten + 2);
	if (rank < 1)
	{
		self.classname = "monster_dog";
		game__monster_dog();
	}
	else if (rank < 2)
	{
		self.classname = "monster_army";
		game__monster_army();
	}
	else if (rank < 4)
	{
		self.classname = "monster_knight";
		game__monster_knight();
	}
	else if (rank < 7)
	{
		self.classname = "monster_ogre";
		game__monster_ogre();
	}
	else
	{
		self.classname = "monster_demon1";
		game__monster_demon1();
	}
};

// Clients learn the level's count of monsters only as they join, unless they are told.
void() announce_arrival =
{
	WriteByte(MSG_ALL, SVC_UPDATESTAT);
	WriteByte(MSG_ALL, STAT_TOTALMONSTERS);
	WriteLong(MSG_ALL, total_monsters);
	particle(self.origin, '0 0 40', 244, 120);
};

void(entity player) add_monster =
{
	local entity director;
	local float tries, has_room;

	director = self;
	self = spawn();
	has_room = FALSE;
	for (tries = 0; tries < 8 && !has_room; tries++)
		has_room = find_room(player);
	if (has_room)
	{
		become_monster();
		announce_arrival();
		to_come -= 1;
		last_arrival = time;
	}
	else
		remove(self);
	self = director;
};

void() start_wave;

void() run_wave =
{
	local entity player;
	local float alive;

	self.nextthink = time + 0.6;
	player = any_player();
	if (!player)
		return;
	alive = count_alive();
	if (to_come > 0 && alive < MOST_ALIVE)
		add_monster(player);
	else if (to_come <= 0 && (!alive || time > last_arrival + PATIENCE))
	{
		waves_beaten += 1;
		bprint("Wave ", ftos(waves_beaten), " is over\n");
		self.think = start_wave;
		self.nextthink = time + autocvar_horde_rest;
	}
};

void() start_wave =
{
	self.nextthink = time + 1;
	if (!any_player())
		return;
	remove_dead();
	bprint("Wave ", ftos(waves_beaten + 1), " is coming\n");
	to_come = autocvar_horde_size + waves_beaten * 2;
	self.think = run_wave;
};

void() on__enable =
{
	local entity director;

	director = spawn();
	director.classname = "horde_director";
	director.think = start_wave;
	director.nextthink = time + autocvar_horde_rest;
};

// A pentagram would let a player sit a wave out.
float() on__map_entity =
{
	if (self.classname == "item_artifact_invulnerability")
		self.classname = "item_artifact_super_damage";
	return FALSE;
};

// A map's ammunition is meant for its own monsters, so ours pay for themselves.
void(entity victim, entity attacker) on__death =
{
	if (victim.horde_mark != "horde" || !(attacker.flags & FL_CLIENT))
		return;
	attacker.horde_kills += 1;
	sprint(attacker, "Horde kills: ", ftos(attacker.horde_kills), "\n");
	if (attacker.ammo_shells <= MOST_SHELLS - REWARD_SHELLS)
		attacker.ammo_shells += REWARD_SHELLS;
};
