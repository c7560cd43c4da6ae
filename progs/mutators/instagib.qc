// Every player has a shotgun that never runs out, and one hit kills.

#define LETHAL_DAMAGE 1000
#define SHELLS 25
#define IMPULSE_SHOTGUN 2
#define OTHER_GUNS (IT_SUPER_SHOTGUN | IT_NAILGUN | IT_SUPER_NAILGUN | IT_GRENADE_LAUNCHER | IT_ROCKET_LAUNCHER | IT_LIGHTNING)

var void(entity victim, entity inflictor, entity attacker, float damage) parent__T_Damage;

void(entity victim, entity inflictor, entity attacker, float damage) wrap__T_Damage =
{
	if ((attacker.flags & FL_CLIENT) && attacker != victim && damage > 0 && damage < LETHAL_DAMAGE)
		damage = LETHAL_DAMAGE;
	parent__T_Damage(victim, inflictor, attacker, damage);
};

// Each frame, and not at spawning, so that it also reaches those who are playing when it is switched on.
void() on__PlayerPreThink =
{
	if (self.health <= 0)
		return;
	self.items &~= OTHER_GUNS;
	self.items |= IT_SHOTGUN;
	self.ammo_shells = SHELLS;

	// Asking the game to change weapons leaves the view model and the status bar to it, whatever mod it is.
	if (self.weapon != IT_SHOTGUN)
		self.impulse = IMPULSE_SHOTGUN;
};
