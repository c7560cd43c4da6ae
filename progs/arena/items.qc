// Things to pick up. In the touch functions self is the item and other is the player.

#define ITEM_LARGE 1 // spawnflag of ammunition
#define HEALTH_SMALL 1 // spawnflags of item_health
#define HEALTH_MEGA 2
#define POWERUP_SECONDS 30

.string mdl; // the model that a taken item gets back

float map_has_weapons;

void() SUB_regen =
{
	self.model = self.mdl;
	self.solid = SOLID_TRIGGER;
	setorigin(self, self.origin);
	play(self, CHAN_VOICE, "items/itembk2.wav");
};

void() acknowledge_pickup =
{
	play(other, CHAN_ITEM, self.noise);
	stuffcmd(other, "bf\n");
};

// Hides the item for self.wait seconds.
void() take_item =
{
	acknowledge_pickup();
	self.model = string_null;
	self.solid = SOLID_NOT;
	think_after(SUB_regen, self.wait);
	activator = other;
	SUB_UseTargets();
};

// Gives the player the weapons and ammunition that the item holds. Returns whether any of it was needed.
float(entity player, entity item) hand_over =
{
	local entity caller;
	local float needed, new_weapon;

	caller = self;
	self = player;
	needed = add_ammo(IT_SHELLS, item.ammo_shells);
	needed += add_ammo(IT_NAILS, item.ammo_nails);
	needed += add_ammo(IT_ROCKETS, item.ammo_rockets);
	needed += add_ammo(IT_CELLS, item.ammo_cells);

	new_weapon = item.weapon - (item.weapon & self.items);
	self.items |= new_weapon;
	if (new_weapon > self.weapon || (new_weapon && self.weapon == IT_AXE))
		self.weapon = new_weapon;
	W_SetCurrentAmmo();
	self = caller;
	return needed || new_weapon;
};

void() ammo_touch =
{
	if (is_living_player(other))
		if (hand_over(other, self))
			take_item();
};

void() weapon_touch = { ammo_touch(); };

void() health_touch =
{
	if (is_living_player(other))
		if (T_Heal(other, self.count, self.spawnflags & HEALTH_MEGA))
			take_item();
};

void() armor_touch =
{
	if (!is_living_player(other) || other.armortype * other.armorvalue >= self.armortype * self.armorvalue)
		return;
	other.armortype = self.armortype;
	other.armorvalue = self.armorvalue;
	other.items &~= ALL_ARMOR;
	other.items |= self.items;
	take_item();
};

void() powerup_touch =
{
	if (!is_living_player(other))
		return;
	if (self.items == IT_QUAD)
		other.super_damage_finished = time + POWERUP_SECONDS;
	else if (self.items == IT_INVULNERABILITY)
		other.invincible_finished = time + POWERUP_SECONDS;
	else if (self.items == IT_INVISIBILITY)
		other.invisible_finished = time + POWERUP_SECONDS;
	else
		other.radsuit_finished = time + POWERUP_SECONDS;
	other.items |= self.items;
	take_item();
};

void() key_touch =
{
	if (!is_living_player(other) || (other.items & self.items))
		return;
	other.items |= self.items;
	take_item();
};

void() PlaceItem =
{
	self.flags = FL_ITEM;
	self.solid = SOLID_TRIGGER;
	self.movetype = MOVETYPE_TOSS;
	self.origin_z += 6;
	if (!droptofloor())
		remove(self);
};

// Waits for the lifts that items may stand on.
void() StartItem = { think_after(PlaceItem, 0.2); };

void(string path, string pickup_sound, float respawn_seconds, void() on_touch) define_item =
{
	self.mdl = path;
	self.noise = pickup_sound;
	self.wait = respawn_seconds;
	self.touch = on_touch;
	precache_model(path);
	precache_sound(pickup_sound);
	setmodel(self, path);
	setsize(self, '-16 -16 0', '16 16 56');
	StartItem();
};

// Boxes are brush models, whose origin is a corner.
void(string path, string pickup_sound, float respawn_seconds, void() on_touch) define_box =
{
	define_item(path, pickup_sound, respawn_seconds, on_touch);
	setsize(self, '0 0 0', '32 32 56');
};

void(float amount, string path, string pickup_sound, float respawn_seconds) define_health =
{
	self.count = amount;
	define_box(path, pickup_sound, respawn_seconds, health_touch);
};

void() item_health =
{
	if (self.spawnflags & HEALTH_MEGA)
		define_health(100, "maps/b_bh100.bsp", "items/r_item2.wav", 120);
	else if (self.spawnflags & HEALTH_SMALL)
		define_health(15, "maps/b_bh10.bsp", "items/r_item1.wav", 20);
	else
		define_health(25, "maps/b_bh25.bsp", "items/health1.wav", 20);
};

void(float bit, float look, float share, float amount) define_armor =
{
	self.items = bit;
	self.skin = look;
	self.armortype = share;
	self.armorvalue = amount;
	define_item("progs/armor.mdl", "items/armor1.wav", 20, armor_touch);
};

void() item_armor1 = { define_armor(IT_ARMOR1, 0, 0.3, 100); };
void() item_armor2 = { define_armor(IT_ARMOR2, 1, 0.6, 150); };
void() item_armorInv = { define_armor(IT_ARMOR3, 2, 0.8, 200); };

// Returns how much the box holds.
float(float amount, string small, string large) define_ammo =
{
	if (self.spawnflags & ITEM_LARGE)
	{
		define_box(large, "weapons/lock4.wav", 30, ammo_touch);
		return amount * 2;
	}
	define_box(small, "weapons/lock4.wav", 30, ammo_touch);
	return amount;
};

void() item_shells = { self.ammo_shells = define_ammo(20, "maps/b_shell0.bsp", "maps/b_shell1.bsp"); };
void() item_spikes = { self.ammo_nails = define_ammo(25, "maps/b_nail0.bsp", "maps/b_nail1.bsp"); };
void() item_rockets = { self.ammo_rockets = define_ammo(5, "maps/b_rock0.bsp", "maps/b_rock1.bsp"); };
void() item_cells = { self.ammo_cells = define_ammo(6, "maps/b_batt0.bsp", "maps/b_batt1.bsp"); };

void(float gun, string path, .float ammo, float amount) define_weapon =
{
	map_has_weapons = TRUE;
	self.weapon = gun;
	self.ammo = amount;
	define_item(path, "weapons/pkup.wav", 30, weapon_touch);
};

void() weapon_supershotgun = { define_weapon(IT_SUPER_SHOTGUN, "progs/g_shot.mdl", ammo_shells, 10); };
void() weapon_nailgun = { define_weapon(IT_NAILGUN, "progs/g_nail.mdl", ammo_nails, 30); };
void() weapon_supernailgun = { define_weapon(IT_SUPER_NAILGUN, "progs/g_nail2.mdl", ammo_nails, 30); };
void() weapon_grenadelauncher = { define_weapon(IT_GRENADE_LAUNCHER, "progs/g_rock.mdl", ammo_rockets, 5); };
void() weapon_rocketlauncher = { define_weapon(IT_ROCKET_LAUNCHER, "progs/g_rock2.mdl", ammo_rockets, 5); };
void() weapon_lightning = { define_weapon(IT_LIGHTNING, "progs/g_light.mdl", ammo_cells, 15); };

// Powerups and keys hover, with their origin in the middle.
void(float bit, string path, string pickup_sound, float respawn_seconds, void() on_touch) define_artifact =
{
	self.items = bit;
	define_item(path, pickup_sound, respawn_seconds, on_touch);
	setsize(self, '-16 -16 -24', '16 16 32');
};

void() item_artifact_super_damage =
{
	define_artifact(IT_QUAD, "progs/quaddama.mdl", "items/damage.wav", 60, powerup_touch);
};

void() item_artifact_invulnerability =
{
	define_artifact(IT_INVULNERABILITY, "progs/invulner.mdl", "items/protect.wav", 300, powerup_touch);
};

void() item_artifact_invisibility =
{
	define_artifact(IT_INVISIBILITY, "progs/invisibl.mdl", "items/inv1.wav", 300, powerup_touch);
};

void() item_artifact_envirosuit = { define_artifact(IT_SUIT, "progs/suit.mdl", "items/suit.wav", 60, powerup_touch); };
void() item_key1 = { define_artifact(IT_KEY1, "progs/w_s_key.mdl", "misc/medkey.wav", 60, key_touch); };
void() item_key2 = { define_artifact(IT_KEY2, "progs/w_g_key.mdl", "misc/medkey.wav", 60, key_touch); };

void() BackpackTouch =
{
	if (!is_living_player(other))
		return;
	hand_over(other, self);
	T_Heal(other, self.count, FALSE);
	acknowledge_pickup();
	remove(self);
};

// Drops the weapon and the ammunition of self, with a little health for whoever gets there first.
void() DropBackpack =
{
	local entity pack;

	pack = spawn();
	pack.classname = "backpack";
	pack.weapon = self.weapon;
	pack.ammo_shells = self.ammo_shells;
	pack.ammo_nails = self.ammo_nails;
	pack.ammo_rockets = self.ammo_rockets;
	pack.ammo_cells = self.ammo_cells;
	pack.count = 25;
	pack.noise = "weapons/lock4.wav";
	pack.flags = FL_ITEM;
	pack.solid = SOLID_TRIGGER;
	pack.movetype = MOVETYPE_TOSS;
	pack.velocity_x = crandom() * 100;
	pack.velocity_y = crandom() * 100;
	pack.velocity_z = 300;
	pack.touch = BackpackTouch;
	pack.think = SUB_Remove;
	pack.nextthink = time + 30;
	setmodel(pack, "progs/backpack.mdl");
	setsize(pack, '-16 -16 0', '16 16 56');
	setorigin(pack, self.origin - '0 0 24');
};
