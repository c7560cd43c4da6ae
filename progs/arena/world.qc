// Starting a level and each frame, and the scenery.

#define FIRST_SWITCHED_STYLE 32 // map compilers give these to lights that have a name
#define LIGHT_START_OFF 1 // spawnflag

void() main = {};

void() W_Precache =
{
	precache_model("progs/v_axe.mdl");
	precache_model("progs/v_shot.mdl");
	precache_model("progs/v_shot2.mdl");
	precache_model("progs/v_nail.mdl");
	precache_model("progs/v_nail2.mdl");
	precache_model("progs/v_rock.mdl");
	precache_model("progs/v_rock2.mdl");
	precache_model("progs/v_light.mdl");
	precache_model("progs/spike.mdl");
	precache_model("progs/s_spike.mdl");
	precache_model("progs/grenade.mdl");
	precache_model("progs/missile.mdl");
	precache_model("progs/bolt2.mdl");

	precache_sound("weapons/ax1.wav");
	precache_sound("weapons/guncock.wav");
	precache_sound("weapons/shotgn2.wav");
	precache_sound("weapons/rocket1i.wav");
	precache_sound("weapons/spike2.wav");
	precache_sound("weapons/grenade.wav");
	precache_sound("weapons/bounce.wav");
	precache_sound("weapons/sgun1.wav");
	precache_sound("weapons/lhit.wav");
};

void() worldspawn =
{
	local float index;

	precache_model("progs/player.mdl");
	precache_model("progs/eyes.mdl");
	precache_model("progs/backpack.mdl");
	precache_sound("player/plyrjmp8.wav");
	precache_sound("player/pain1.wav");
	precache_sound("player/death1.wav");
	precache_sound("misc/r_tele1.wav");
	precache_sound("items/itembk2.wav");
	precache_sound("weapons/lock4.wav");
	W_Precache();

	// In a light style, "a" is dark and "m" is normal. Style 0 is steady; the others that maps use flicker.
	lightstyle(0, "m");
	for (index = 1; index < 12; index++)
		lightstyle(index, "mnmlmomnlm");
};

void() StartFrame =
{
	teamplay = cvar("teamplay");
	check_clock();
};

void() show_light =
{
	if (self.spawnflags & LIGHT_START_OFF)
		lightstyle(self.style, "a");
	else
		lightstyle(self.style, "m");
};

void() light_toggle =
{
	self.spawnflags = !(self.spawnflags & LIGHT_START_OFF);
	show_light();
};

// Light is baked into the map, so only one that can be switched needs an entity.
void() light =
{
	if (self.style < FIRST_SWITCHED_STYLE)
	{
		remove(self);
		return;
	}
	self.use = light_toggle;
	show_light();
};

void() light_fluoro = { light(); };

void(string path, float pose) place_flame =
{
	precache_model(path);
	setmodel(self, path);
	self.frame = pose;
	makestatic(self);
};

void() light_torch_small_walltorch = { place_flame("progs/flame.mdl", 0); };
void() light_flame_small_yellow = { place_flame("progs/flame2.mdl", 0); };
void() light_flame_large_yellow = { place_flame("progs/flame2.mdl", 1); };

void() info_null = { remove(self); };
void() info_notnull = {};
