// Doubles all damage, in any game that deals it through T_Damage.

// What T_Damage was before: the game's own function, or the hook of an earlier addon.
var void(entity victim, entity inflictor, entity attacker, float damage) inner_damage;

void(entity victim, entity inflictor, entity attacker, float damage) double_damage =
{
	inner_damage(victim, inflictor, attacker, damage * 2);
};

void(float previous) init =
{
	inner_damage = externvalue_function(PROGS_BASE, "T_Damage");
	externset(PROGS_BASE, double_damage, "T_Damage");
};
