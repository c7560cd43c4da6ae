// Lowers gravity to a quarter of the usual, and puts it back when it is switched off.

#define LOW_GRAVITY 200

// What sv_gravity was, or 0 if it was low already.
float usual_gravity;

void() lower_gravity =
{
	local float gravity;

	gravity = cvar("sv_gravity");
	if (gravity > LOW_GRAVITY)
	{
		usual_gravity = gravity;
		cvar_set("sv_gravity", ftos(LOW_GRAVITY));
	}
	else if (gravity < LOW_GRAVITY)
		usual_gravity = 0;
};

void() on__enable = { lower_gravity(); };

// id's game sets gravity anew for each map, after on__enable.
void() on__worldspawn = { lower_gravity(); };

// The host undoes hooks, but not what a mutator has done to cvars. This also runs when a level ends.
void() on__disable =
{
	if (usual_gravity)
		cvar_set("sv_gravity", ftos(usual_gravity));
	usual_gravity = 0;
};
