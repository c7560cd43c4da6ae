// Doubles all damage.

// The host fills this with whatever comes next: another mutator's wrapper, or the game's own T_Damage.
var void(entity victim, entity inflictor, entity attacker, float damage) parent__T_Damage;

// Runs in place of T_Damage. In a game whose T_Damage has more parameters, the rest pass through.
void(entity victim, entity inflictor, entity attacker, float damage) wrap__T_Damage =
{
	parent__T_Damage(victim, inflictor, attacker, damage * 2);
};
