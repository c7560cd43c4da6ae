// Doors, buttons, lifts and trains. The first three are one machine: it leaves its rest position when it is
// opened, waits at the far end, and comes back.

#define DOOR_START_OPEN 1 // spawnflags
#define DOOR_DONT_LINK 4
#define DOOR_GOLD_KEY 8
#define DOOR_SILVER_KEY 16
#define DOOR_TOGGLE 32
#define PLAT_LOW_TRIGGER 1

#define AT_REST 0 // .state
#define OPENING 1
#define OPEN 2
#define CLOSING 3

.float state;
.vector rest_position, open_position, destination;
.void() on_arrival;

void() finish_move =
{
	setorigin(self, self.destination);
	self.velocity = '0 0 0';
	self.on_arrival();
};

void(vector goal, float pace, void() arrived) SUB_CalcMove =
{
	local float seconds;

	seconds = vlen(goal - self.origin) / pace;
	if (seconds < 0.05)
		seconds = 0.05;
	self.destination = goal;
	self.on_arrival = arrived;
	self.velocity = (goal - self.origin) * (1 / seconds);
	think_after(finish_move, seconds);
};

void() mover_rested =
{
	self.state = AT_REST;
	self.health = self.max_health;
	if (self.max_health)
		self.takedamage = DAMAGE_YES;
};

void() mover_close =
{
	self.state = CLOSING;
	self.frame = 0;
	play(self, CHAN_VOICE, self.noise);
	SUB_CalcMove(self.rest_position, self.speed, mover_rested);
};

void() mover_opened =
{
	self.state = OPEN;
	self.frame = 1; // a pressed button shows its other texture
	if (self.wait >= 0)
		think_after(mover_close, self.wait);
};

void() mover_travel =
{
	self.state = OPENING;
	play(self, CHAN_VOICE, self.noise);
	SUB_CalcMove(self.open_position, self.speed, mover_opened);
};

float(entity e) is_linked_door = { return e.classname == "func_door" && !(e.spawnflags & DOOR_DONT_LINK); };

// Whether two doors are leaves of one doorway: they touch when both are shut.
float(entity a, entity b) share_doorway =
{
	if (!is_linked_door(a) || !is_linked_door(b))
		return FALSE;
	return boxes_meet(a.rest_position + a.mins, a.rest_position + a.maxs,
		b.rest_position + b.mins, b.rest_position + b.maxs);
};

// Opens self and the rest of its doorway, or keeps it open for longer.
void() mover_open =
{
	local entity leaf, opener, cause;

	if (self.state == OPEN)
		mover_opened();
	if (self.state == OPEN || self.state == OPENING)
		return;

	cause = activator;
	self.message = string_null;
	self.items = 0;
	mover_travel();
	SUB_UseTargets();

	opener = self;
	for (leaf = find(world, classname, "func_door"); leaf; leaf = find(leaf, classname, "func_door"))
		if (share_doorway(opener, leaf))
		{
			self = leaf;
			activator = cause;
			mover_open();
		}
	self = opener;
};

void() door_use =
{
	if ((self.spawnflags & DOOR_TOGGLE) && self.state == OPEN)
		mover_close();
	else
		mover_open();
};

void() mover_shot =
{
	activator = self.enemy;
	mover_open();
};

void() crush =
{
	if (!other.takedamage || time < self.attack_finished)
		return;
	self.attack_finished = time + 0.5;
	hurt_by_hazard(other, self.dmg, "was crushed");
};

void() mover_blocked =
{
	crush();
	if (self.wait < 0)
		return;
	if (self.state == OPENING)
		mover_close();
	else
		mover_travel();
};

void() func_wall =
{
	self.angles = '0 0 0';
	self.movetype = MOVETYPE_PUSH;
	self.solid = SOLID_BSP;
	setmodel(self, self.model);
};

void() func_illusionary =
{
	self.angles = '0 0 0';
	setmodel(self, self.model);
	makestatic(self);
};

void(float pace, float pause, string move_sound) define_mover =
{
	func_wall();
	self.speed = or_default(self.speed, pace);
	self.wait = or_default(self.wait, pause);
	self.dmg = or_default(self.dmg, 2);
	self.noise = move_sound;
	precache_sound(move_sound);
	self.use = mover_open;
	self.blocked = mover_blocked;
	self.th_die = mover_shot;
	self.max_health = self.health;
	self.rest_position = self.origin;
	mover_rested();
};

// A mover that slides along its angle by its own size, less a lip that stays in view.
void(float pace, float pause, float margin, string move_sound) define_slider =
{
	local float travel;

	SetMovedir();
	define_mover(pace, pause, move_sound);
	travel = fabs(self.movedir * self.size);
	travel -= or_default(self.lip, margin);
	self.open_position = self.origin + self.movedir * travel;
};

void() rest_at_far_end =
{
	local vector start;

	start = self.origin;
	self.rest_position = self.open_position;
	self.open_position = start;
	setorigin(self, self.rest_position);
};

void() sensor_touch =
{
	local entity sensor;

	if (!is_living_player(other))
		return;
	sensor = self;
	self = sensor.owner;
	activator = other;
	// A lift that is on its way down finishes the trip.
	if (self.classname != "func_plat" || self.state != CLOSING)
		mover_open();
	self = sensor;
};

// Opens self whenever a player is inside the box.
void(vector low, vector high) add_sensor =
{
	local entity sensor;

	sensor = spawn();
	sensor.classname = "sensor";
	sensor.owner = self;
	sensor.solid = SOLID_TRIGGER;
	sensor.touch = sensor_touch;
	setsize(sensor, low, high);
};

float(entity door) is_locked = { return door.items || door.max_health || door.targetname != ""; };

// A door opens for anyone who comes near, unless a leaf of its doorway waits for a key, a shot or a trigger.
void() door_settle =
{
	local entity leaf;

	if (is_locked(self))
		return;
	for (leaf = find(world, classname, "func_door"); leaf; leaf = find(leaf, classname, "func_door"))
		if (is_locked(leaf))
			if (share_doorway(self, leaf))
				return;
	add_sensor(self.absmin - '60 60 8', self.absmax + '60 60 8');
};

void() door_touch =
{
	if (!is_living_player(other))
		return;
	if (other.items & self.items)
	{
		other.items &~= self.items;
		activator = other;
		mover_open();
	}
	else if (self.message != "" && time > self.pain_finished)
	{
		self.pain_finished = time + 2;
		centerprint(other, self.message);
	}
};

void() func_door =
{
	if (self.spawnflags & DOOR_SILVER_KEY)
		self.items = IT_KEY1;
	else if (self.spawnflags & DOOR_GOLD_KEY)
		self.items = IT_KEY2;
	if (self.items)
		self.message = "You need a key";
	if (self.items || (self.spawnflags & DOOR_TOGGLE))
		self.wait = -1;

	define_slider(100, 3, 8, "doors/doormv1.wav");
	if (self.spawnflags & DOOR_START_OPEN)
		rest_at_far_end();
	self.use = door_use;
	self.touch = door_touch;
	think_after(door_settle, 0.1);
};

// Sinks into the floor when shot or triggered.
void() func_door_secret =
{
	self.angles = '0 -2 0';
	if (self.targetname == "")
		self.health = 1;
	define_slider(50, 5, 1, "doors/doormv1.wav");
};

void() button_touch =
{
	if (!is_living_player(other) || self.state != AT_REST)
		return;
	activator = other;
	mover_open();
};

void() func_button =
{
	define_slider(40, 1, 4, "buttons/switch21.wav");
	if (!self.health)
		self.touch = button_touch;
};

// Maps draw a lift at the top of its shaft. It rests at the bottom.
void() func_plat =
{
	local vector low, high, inset;

	define_mover(150, 1, "doors/doormv1.wav");
	self.height = or_default(self.height, self.size_z - 8);
	self.open_position = self.origin - '0 0 1' * self.height;

	// Riders have to step well onto the lift, where it is wide enough for that.
	inset_x = lesser(25, self.size_x / 2 - 1);
	inset_y = lesser(25, self.size_y / 2 - 1);
	inset_z = 0;
	low = self.absmin + inset;
	high = self.absmax - inset + '0 0 8';
	low_z = self.absmax_z - self.height;
	if (self.spawnflags & PLAT_LOW_TRIGGER)
		high_z = low_z + 8;
	add_sensor(low, high);
	rest_at_far_end();
};

void() train_depart;

void() train_arrive =
{
	if (self.goalentity.wait >= 0)
		think_after(train_depart, self.goalentity.wait + 0.05);
};

void() train_depart =
{
	if (self.goalentity.target == "")
		return;
	self.use = SUB_Null;
	self.goalentity = find(world, targetname, self.goalentity.target);
	if (self.goalentity)
		SUB_CalcMove(self.goalentity.origin - self.mins, self.speed, train_arrive);
};

// Puts the train on its first corner. One with a name waits there until it is used.
void() train_settle =
{
	self.goalentity = find(world, targetname, self.target);
	if (!self.goalentity)
		return;
	setorigin(self, self.goalentity.origin - self.mins);
	self.use = train_depart;
	if (self.targetname == "")
		train_depart();
};

void() func_train =
{
	func_wall();
	self.speed = or_default(self.speed, 100);
	self.dmg = or_default(self.dmg, 2);
	self.blocked = crush;
	think_after(train_settle, 0.1);
};

void() path_corner = {};
