// What several parts of the game share: fields, small helpers, and how map entities set each other off.

// Map keys
.float speed, wait, delay, lip, height, count, dmg, style;
.string killtarget, map;
.vector mangle;

// Keys meant for map compilers and other games, declared so that engines accept them quietly.
noref .float light_lev, worldtype, t_length, t_width;
noref .string wad;

.void() th_die;
.void(entity attacker, float damage) th_pain;
.float attack_finished, pain_finished;
.float super_damage_finished, invincible_finished, invisible_finished, radsuit_finished;

// How an inflictor's kill reads, as in "Ann was skewered by Bob" or, with no attacker, "Ann drowned".
.string obituary;

var string string_null; // never assigned
float intermission_running;
entity activator; // who set off the chain of targets that is firing

void() SUB_Null = {};

void() SUB_Remove = { remove(self); };

// A random number from -1 to 1.
float() crandom = { return random() * 2 - 1; };

float(float a, float b) lesser =
{
	if (a < b)
		return a;
	return b;
};

float(float value, float fallback) or_default =
{
	if (value)
		return value;
	return fallback;
};

vector(entity e) centre_of = { return (e.absmin + e.absmax) * 0.5; };

float(entity e) is_living_player = { return e.classname == "player" && e.health > 0; };

float(vector low, vector high, vector other_low, vector other_high) boxes_meet =
{
	if (low_x > other_high_x || low_y > other_high_y || low_z > other_high_z)
		return FALSE;
	return high_x >= other_low_x && high_y >= other_low_y && high_z >= other_low_z;
};

void(void() action, float seconds) think_after =
{
	self.think = action;
	// Brush movers keep a clock of their own, which stops while they are blocked.
	if (self.movetype == MOVETYPE_PUSH)
		self.nextthink = self.ltime + seconds;
	else
		self.nextthink = time + seconds;
};

// Turns the angles that a map gives self into self.movedir. Yaws of -1 and -2 mean up and down.
void() SetMovedir =
{
	makevectors(self.angles);
	self.movedir = v_forward;
	if (self.angles == '0 -1 0')
		self.movedir = '0 0 1';
	else if (self.angles == '0 -2 0')
		self.movedir = '0 0 -1';
	self.angles = '0 0 0';
};

void(entity source, entity cause) fire_targets =
{
	local entity caller, e;

	if (source.message != "" && (cause.flags & FL_CLIENT))
		centerprint(cause, source.message);
	if (source.killtarget != "")
		for (e = find(world, targetname, source.killtarget); e; e = find(e, targetname, source.killtarget))
			remove(e);
	if (source.target == "")
		return;

	caller = self;
	for (e = find(world, targetname, source.target); e; e = find(e, targetname, source.target))
	{
		self = e;
		activator = cause;
		if (e.use)
			e.use();
	}
	self = caller;
};

void() fire_delayed_targets =
{
	fire_targets(self, self.enemy);
	remove(self);
};

// Shows self's message to the activator, removes its killtargets and uses its targets, after its delay.
void() SUB_UseTargets =
{
	local entity timer;

	if (!self.delay)
	{
		fire_targets(self, activator);
		return;
	}
	timer = spawn();
	timer.classname = "delayed_use";
	timer.message = self.message;
	timer.killtarget = self.killtarget;
	timer.target = self.target;
	timer.enemy = activator;
	timer.think = fire_delayed_targets;
	timer.nextthink = time + self.delay;
};
