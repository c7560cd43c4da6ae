// Draws backpacks towards the players near them. It is slower than it need be: docs/profiling.md finds out why.

#define REACH 256
#define SPEED 120

void(entity player) attract =
{
	local entity thing;

	for (thing = findradius(player.origin, REACH); thing; thing = thing.chain)
		if (thing.classname == "backpack")
			thing.velocity = normalize(player.origin - thing.origin) * SPEED;
};

void() attract_all =
{
	local entity player;

	for (player = find(world, classname, "player"); player; player = find(player, classname, "player"))
		if (player.health > 0)
			attract(player);
};

void() on__PlayerPostThink =
{
	attract_all();
};
