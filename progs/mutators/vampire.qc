// Players are healed by half of the damage that they do to other players and to monsters.

#define SHARE 0.5
#define MOST_HEALTH 200

var void(entity victim, entity inflictor, entity attacker, float damage) parent__T_Damage;

// It measures what the victim loses, so armour, god mode and other mutators all count, in any order.
void(entity victim, entity inflictor, entity attacker, float damage) wrap__T_Damage =
{
	local float before, lost;

	before = 0;
	if (victim.flags & (FL_CLIENT | FL_MONSTER))
		before = victim.health;
	parent__T_Damage(victim, inflictor, attacker, damage);
	if (before <= 0 || attacker == victim || !(attacker.flags & FL_CLIENT))
		return;
	if (attacker.health <= 0 || attacker.health >= MOST_HEALTH)
		return;

	lost = before;
	if (victim.health > 0)
		lost -= victim.health;
	if (lost <= 0)
		return;
	attacker.health += ceil(lost * SHARE);
	if (attacker.health > MOST_HEALTH)
		attacker.health = MOST_HEALTH;
};
