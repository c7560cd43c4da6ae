// Adds a kind of map entity to any game: a force field that throws back and hurts whatever walks into it.
//
//   { "classname" "func_forcefield" "origin" "0 0 24" "force" "600" "dmg" "10" }
//
// With a brush model the field fills that brush. Otherwise it is a box around its origin, from `mins` to `maxs`.

#define DEFAULT_FORCE 400
#define DEFAULT_DAMAGE 5
#define SHOCK_INTERVAL 0.5
#define SPARK_COLOUR 244

// Fields merge by name. The game has `dmg` already, so both progs see one value; the other two are added
// to every entity, and maps can set them like any other key.
.float dmg; // damage of each shock
.float force; // speed of the throw
.float forcefield_shock_time; // on a victim: when it can be shocked again

// Looked up at each shock, so that addons which hook it later still count. Copper's has a fifth parameter.
var void(entity victim, entity inflictor, entity attacker, float damage, float kind) deal_damage;

#ifdef MUTATOR
var void(vector position, vector direction, float colour, float amount) game__particle;
#endif

void() forcefield_touch =
{
	local vector away;

	if (!other.takedamage || other.movetype == MOVETYPE_PUSH)
		return;

	away = other.origin - (self.absmin + self.absmax) * 0.5;
	away_z = 0;
	away = normalize(away);
	other.velocity = (away + '0 0 0.5') * self.force;
	other.flags &~= FL_ONGROUND;

	if (time < other.forcefield_shock_time)
		return;
	other.forcefield_shock_time = time + SHOCK_INTERVAL;
#ifdef MUTATOR
	// QuakeWorld has no particles.
	if (game__particle)
		game__particle(other.origin, away, SPARK_COLOUR, 24);
#else
	particle(other.origin, away, SPARK_COLOUR, 24);
#endif

	// The world takes the blame, or monsters would turn on the field.
	deal_damage = externvalue_function(PROGS_BASE, "T_Damage");
	deal_damage(other, self, world, self.dmg, 0);
};

// The host looks for a classname's spawn function in every progs.
void() func_forcefield =
{
	if (!self.force)
		self.force = DEFAULT_FORCE;
	if (!self.dmg)
		self.dmg = DEFAULT_DAMAGE;
	self.solid = SOLID_TRIGGER;
	self.touch = forcefield_touch;

	if (self.model != "")
		setmodel(self, self.model);
	else if (self.mins == self.maxs)
		setsize(self, '-48 -48 -48', '48 48 48');
	else
		setsize(self, self.mins, self.maxs);
};
