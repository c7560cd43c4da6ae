// A mutator hooks the game by the names of its functions. multiprogs.qh lists the kinds of hooks, and the events.

// A setting. The console changes it as @CVAR@_reward, and `install --set` changes its default.
var float autocvar_@CVAR@_reward = 10;

// Runs when a player or a monster dies.
void(entity victim, entity attacker) on__death =
{
	if (attacker != victim && attacker.classname == "player" && attacker.health > 0)
		attacker.health += autocvar_@CVAR@_reward;
};

// Runs when a player gives an impulse. TRUE keeps it from the game.
float(float number) on__impulse =
{
	if (number != 77)
		return FALSE;
	bprint(@LEVEL@"@NAME@: a kill heals by ", ftos(autocvar_@CVAR@_reward), "\n");
	return TRUE;
};
