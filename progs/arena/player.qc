// A player's life: joining, spawning, each frame, dying and leaving. self is the player throughout.

#define SPAWN_CLEARANCE 128
#define RESPAWN_EARLIEST 1.5 // seconds after death, by pressing fire or jump
#define RESPAWN_LATEST 5

void() info_player_start = {};
void() info_player_deathmatch = {};
void() info_player_coop = {};
void() info_intermission = {};

float(entity spot) is_crowded =
{
	local entity e;

	for (e = findradius(spot.origin, SPAWN_CLEARANCE); e; e = e.chain)
		if (e != self && is_living_player(e))
			return TRUE;
	return FALSE;
};

// A random start of one class, with nobody near it if there is such a one. The world if there are none.
entity(string kind) pick_start =
{
	local entity spot, best;
	local float merit, best_merit;

	best = world;
	best_merit = -2;
	for (spot = find(world, classname, kind); spot; spot = find(spot, classname, kind))
	{
		merit = random();
		merit -= is_crowded(spot);
		if (merit > best_merit)
		{
			best = spot;
			best_merit = merit;
		}
	}
	return best;
};

entity() SelectSpawnPoint =
{
	local entity spot;

	spot = pick_start("info_player_deathmatch");
	if (!spot)
		spot = pick_start("info_player_coop");
	if (!spot)
		spot = pick_start("info_player_start");
	return spot;
};

// On a map with no weapons to find, everybody starts with them all, and with armour to last a while.
void() equip =
{
	self.items = IT_AXE | IT_SHOTGUN;
	self.weapon = IT_SHOTGUN;
	self.ammo_shells = 25;
	self.ammo_nails = self.ammo_rockets = self.ammo_cells = 0;
	self.armortype = self.armorvalue = 0;
	if (!map_has_weapons)
	{
		self.items = ALL_WEAPONS | IT_ARMOR2;
		self.ammo_nails = 60;
		self.ammo_rockets = 6;
		self.ammo_cells = 15;
		self.armortype = 0.6;
		self.armorvalue = 150;
	}
	W_SetCurrentAmmo();
};

void() end_powerups =
{
	self.super_damage_finished = self.invincible_finished = self.invisible_finished = self.radsuit_finished = 0;
	CheckPowerups();
};

void() PlayerDie =
{
	DropBackpack();
	end_powerups();
	play(self, CHAN_VOICE, "player/death1.wav");
	// Clients are sent health in 16 bits.
	if (self.health < -99)
		self.health = -99;
	self.deadflag = DEAD_DYING;
	self.death_time = time;
	self.takedamage = DAMAGE_NO;
	self.solid = SOLID_NOT;
	self.movetype = MOVETYPE_TOSS;
	self.flags &~= FL_ONGROUND;
	self.weaponmodel = "";
	self.view_ofs = '0 0 -8';
	self.angles_x = self.angles_z = 0;
};

void() PutClientInServer =
{
	local entity spot;

	spot = SelectSpawnPoint();
	self.classname = "player";
	self.health = self.max_health = 100;
	self.takedamage = DAMAGE_AIM;
	self.deadflag = DEAD_NO;
	self.solid = SOLID_SLIDEBOX;
	self.movetype = MOVETYPE_WALK;
	self.flags = FL_CLIENT;
	self.th_pain = player_pain;
	self.th_die = PlayerDie;
	self.air_finished = time + BREATH_SECONDS;
	self.attack_finished = time + 0.3;
	self.fall_speed = 0;
	self.velocity = '0 0 0';
	self.view_ofs = '0 0 22';
	self.angles = spot.angles;
	self.fixangle = TRUE;

	setmodel(self, "progs/eyes.mdl");
	modelindex_eyes = self.modelindex;
	setmodel(self, "progs/player.mdl");
	modelindex_player = self.modelindex;
	setsize(self, '-16 -16 -24', '16 16 32');
	setorigin(self, spot.origin + '0 0 1');
	end_powerups();
	equip();

	if (intermission_running)
	{
		watch_scoreboard();
		return;
	}
	show_teleport(self);
	telefrag(self);
};

void() respawn = { PutClientInServer(); };

void() PlayerDeathThink =
{
	local float waited;

	animate_dying();
	waited = time - self.death_time;
	if (waited < RESPAWN_EARLIEST)
		return;
	self.deadflag = DEAD_RESPAWNABLE;
	if (self.button0 || self.button2 || waited > RESPAWN_LATEST)
		respawn();
};

void() PlayerPreThink =
{
	if (intermission_running)
		return;
	if (self.deadflag)
	{
		PlayerDeathThink();
		return;
	}
	if (self.button2)
		PlayerJump();
	else
		self.flags |= FL_JUMPRELEASED;
	WaterMove();
};

void() PlayerPostThink =
{
	if (intermission_running)
		return;
	if (!self.deadflag)
	{
		animate_living();
		CheckPowerups();
		check_landing();
	}
	// The landing may have been fatal.
	if (!self.deadflag)
		W_WeaponFrame();
	CheckRules();
};

void() ClientConnect = { bprint(self.netname, " joined the match\n"); };

void() ClientDisconnect =
{
	bprint(self.netname, " left the match\n");
	// The engine keeps the entity for the next client.
	self.classname = string_null;
	self.takedamage = DAMAGE_NO;
	self.solid = SOLID_NOT;
	self.health = self.modelindex = self.effects = 0;
	setorigin(self, self.origin);
};

// The console's `kill`.
void() ClientKill =
{
	if (self.deadflag || intermission_running)
		return;
	self.health = 0;
	Killed(self, self);
};

// Nothing is carried from one match to the next.
void() SetNewParms = {};
void() SetChangeParms = {};
