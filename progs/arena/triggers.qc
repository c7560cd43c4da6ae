// Invisible volumes that react to what enters them, and the relays between map entities.

#define TRIGGER_NO_TOUCH 1 // spawnflags
#define TELEPORT_PLAYERS_ONLY 1
#define PUSH_ONCE 1

#define TELEFRAG_DAMAGE 50000

// Takes the size of self's brush, without its looks.
void() InitTrigger =
{
	self.solid = SOLID_TRIGGER;
	setmodel(self, self.model);
	self.modelindex = 0;
	self.model = string_null;
};

void() trigger_fire =
{
	if (time < self.attack_finished)
		return;
	self.attack_finished = time + self.wait;
	if (self.wait < 0)
	{
		// Engines are walking their list of triggers during a touch, so removal has to wait.
		self.touch = self.use = SUB_Null;
		think_after(SUB_Remove, 0.1);
	}
	SUB_UseTargets();
};

void() trigger_touch =
{
	if (!is_living_player(other))
		return;
	activator = other;
	trigger_fire();
};

void() trigger_multiple =
{
	InitTrigger();
	self.wait = or_default(self.wait, 0.2);
	self.use = trigger_fire;
	if (!(self.spawnflags & TRIGGER_NO_TOUCH))
		self.touch = trigger_touch;
};

void() trigger_once =
{
	self.wait = -1;
	trigger_multiple();
};

void() trigger_secret = { trigger_once(); };

void() trigger_relay = { self.use = SUB_UseTargets; };

void() counter_use =
{
	self.count -= 1;
	if (self.count == 0)
		SUB_UseTargets();
};

void() trigger_counter =
{
	self.count = or_default(self.count, 2);
	self.use = counter_use;
};

// Kills any other player who stands where the arrival does.
void(entity arrival) telefrag =
{
	local entity e;

	arrival.obituary = "was telefragged";
	for (e = find(world, classname, "player"); e; e = find(e, classname, "player"))
		if (e != arrival && boxes_meet(e.absmin, e.absmax, arrival.absmin, arrival.absmax))
			T_Damage(e, arrival, arrival, TELEFRAG_DAMAGE);
};

void() teleport_touch =
{
	local entity exit;

	if (other.health <= 0 || other.solid != SOLID_SLIDEBOX)
		return;
	if ((self.spawnflags & TELEPORT_PLAYERS_ONLY) && other.classname != "player")
		return;
	// A teleporter with a name works only for a moment after it is used.
	if (self.targetname != "" && time > self.attack_finished)
		return;
	exit = find(world, targetname, self.target);
	if (!exit)
		return;

	show_effect(TE_TELEPORT, other.origin);
	setorigin(other, exit.origin + '0 0 27');
	makevectors(exit.angles);
	other.angles = exit.angles;
	other.fixangle = TRUE;
	other.velocity = v_forward * 300;
	other.teleport_time = time + 0.7;
	other.flags &~= FL_ONGROUND;
	show_teleport(other);
	telefrag(other);
};

void() teleport_use =
{
	self.attack_finished = time + 0.2;
	force_retouch = 2;
};

void() trigger_teleport =
{
	InitTrigger();
	self.touch = teleport_touch;
	self.use = teleport_use;
};

void() info_teleport_destination = {};

void() push_touch =
{
	if (other.health <= 0 && other.classname != "grenade")
		return;
	other.velocity = self.movedir * (self.speed * 10);
	if (self.spawnflags & PUSH_ONCE)
	{
		self.touch = SUB_Null;
		think_after(SUB_Remove, 0.1);
	}
};

void() trigger_push =
{
	SetMovedir();
	InitTrigger();
	self.speed = or_default(self.speed, 1000);
	self.touch = push_touch;
};

void() hurt_touch =
{
	if (!other.takedamage || time < self.attack_finished)
		return;
	self.attack_finished = time + 1;
	hurt_by_hazard(other, self.dmg, "went somewhere deadly");
};

void() trigger_hurt =
{
	InitTrigger();
	self.dmg = or_default(self.dmg, 5);
	self.touch = hurt_touch;
};

// Exits do not end a match. They only name the map that comes next.
void() trigger_changelevel = { self.model = string_null; };
