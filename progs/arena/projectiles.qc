// What each weapon fires. In the W_Fire functions self is the shooter, and v_forward is where it looks.

#define BLAST_DAMAGE 120
#define GRENADE_FUSE 2.5

entity newmis; // the projectile launched last

vector() muzzle = { return self.origin + '0 0 16'; };

// Hurts whatever is first on a line from the muzzle, and leaves trace_endpos at the point that was hit.
// Returns whether that was a wall.
float(vector reach, float damage) strike =
{
	local vector from, hit;

	from = muzzle();
	traceline(from, from + reach, FALSE, self);
	if (!trace_ent.takedamage)
		return trace_fraction < 1;

	hit = trace_endpos;
	show_blood(hit, damage);
	T_Damage(trace_ent, self, self, damage);
	trace_endpos = hit;
	return FALSE;
};

void() W_FireAxe =
{
	self.obituary = "was chopped down";
	play(self, CHAN_WEAPON, "weapons/ax1.wav");
	if (strike(v_forward * 64, 20))
		show_effect(TE_GUNSHOT, trace_endpos);
};

// Fires pellets of 4 damage, scattered sideways by spread_x and upwards by spread_y.
void(float shotcount, vector dir, vector spread) FireBullets =
{
	local vector sideways, upwards, path;

	// Damage can run any code, which may call makevectors.
	sideways = v_right * spread_x;
	upwards = v_up * spread_y;
	for (; shotcount > 0; shotcount--)
	{
		path = dir + sideways * crandom();
		path += upwards * crandom();
		if (strike(path * 2048, 4))
			show_effect(TE_GUNSHOT, trace_endpos);
	}
};

void() W_FireShotgun =
{
	self.obituary = "was peppered";
	play(self, CHAN_WEAPON, "weapons/guncock.wav");
	FireBullets(6, v_forward, '0.04 0.04 0');
};

void() W_FireSuperShotgun =
{
	self.obituary = "was shredded";
	play(self, CHAN_WEAPON, "weapons/shotgn2.wav");
	FireBullets(14, v_forward, '0.14 0.08 0');
};

void() W_FireLightning =
{
	local vector from;

	self.obituary = "was electrocuted";
	play(self, CHAN_WEAPON, "weapons/lhit.wav");
	from = muzzle();
	strike(v_forward * 600, 20);
	show_lightning(self, from, trace_endpos);
};

// Sets newmis flying from the muzzle.
void(string kind, string path, vector motion, void() on_touch) launch =
{
	newmis = spawn();
	newmis.classname = kind;
	newmis.owner = self;
	newmis.movetype = MOVETYPE_FLYMISSILE;
	newmis.solid = SOLID_BBOX;
	newmis.velocity = motion;
	newmis.angles = vectoangles(motion);
	newmis.touch = on_touch;
	newmis.think = SUB_Remove;
	newmis.nextthink = time + 6;
	setmodel(newmis, path);
	setsize(newmis, '0 0 0', '0 0 0');
	setorigin(newmis, muzzle());
};

void() spike_touch =
{
	if (other.takedamage)
	{
		show_blood(self.origin, self.dmg);
		T_Damage(other, self, self.owner, self.dmg);
	}
	else if (pointcontents(self.origin) != CONTENT_SKY)
		show_effect(TE_SPIKE, self.origin);
	remove(self);
};

void(string path, float damage, string how) fire_nail =
{
	launch("spike", path, v_forward * 1000, spike_touch);
	newmis.dmg = damage;
	newmis.obituary = how;
};

// `offset` picks the barrel: the nail starts that far to the right.
void(float offset) W_FireSpikes =
{
	play(self, CHAN_WEAPON, "weapons/rocket1i.wav");
	fire_nail("progs/spike.mdl", 9, "was nailed");
	setorigin(newmis, newmis.origin + v_right * offset);
};

void() W_FireSuperSpikes =
{
	play(self, CHAN_WEAPON, "weapons/spike2.wav");
	fire_nail("progs/s_spike.mdl", 18, "was skewered");
};

void(entity spared) explode =
{
	T_RadiusDamage(self, self.owner, BLAST_DAMAGE, spared);
	show_effect(TE_EXPLOSION, self.origin);
	remove(self);
};

void() GrenadeExplode = { explode(world); };

void() GrenadeTouch =
{
	if (other.takedamage == DAMAGE_AIM)
		GrenadeExplode();
	else
		play(self, CHAN_WEAPON, "weapons/bounce.wav");
};

void() W_FireGrenade =
{
	play(self, CHAN_WEAPON, "weapons/grenade.wav");
	launch("grenade", "progs/grenade.mdl", v_forward * 600 + v_up * 200, GrenadeTouch);
	newmis.obituary = "was blown up";
	newmis.movetype = MOVETYPE_BOUNCE;
	newmis.avelocity = '300 300 300';
	newmis.think = GrenadeExplode;
	newmis.nextthink = time + GRENADE_FUSE;
};

void() T_MissileTouch =
{
	if (pointcontents(self.origin) == CONTENT_SKY)
	{
		remove(self);
		return;
	}
	// A direct hit takes the place of that victim's share of the blast.
	if (other.takedamage)
		T_Damage(other, self, self.owner, 110);
	explode(other);
};

void() W_FireRocket =
{
	play(self, CHAN_WEAPON, "weapons/sgun1.wav");
	launch("missile", "progs/missile.mdl", v_forward * 1000, T_MissileTouch);
	newmis.obituary = "was rocketed";
};
