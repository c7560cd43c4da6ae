// The end of a match: the limits, the scoreboard and the next map.

#define INTERMISSION_SECONDS 5

string nextmap;
float intermission_exittime;

// Leaves self hanging at the camera, unseen, while its client shows the scoreboard.
void() watch_scoreboard =
{
	local entity camera;

	self.takedamage = DAMAGE_NO;
	self.solid = SOLID_NOT;
	self.movetype = MOVETYPE_NONE;
	self.velocity = self.view_ofs = '0 0 0';
	self.modelindex = 0;

	camera = find(world, classname, "info_intermission");
	if (!camera)
		return;
	self.angles = camera.mangle;
	self.fixangle = TRUE;
	setorigin(self, camera.origin);
};

void() announce_winner =
{
	local entity player, leader;
	local float tied;

	leader = world;
	tied = FALSE;
	for (player = find(world, classname, "player"); player; player = find(player, classname, "player"))
	{
		if (!leader || player.frags > leader.frags)
		{
			leader = player;
			tied = FALSE;
		}
		else if (player.frags == leader.frags)
			tied = TRUE;
	}
	if (tied)
		bprint("The match is a draw\n");
	else if (leader)
		bprint(leader.netname, " wins with a score of ", ftos(leader.frags), "\n");
};

// Ends the match. The next one is on the map that this one's exit names, or else on the same map.
void() NextLevel =
{
	local entity caller, exit;

	exit = find(world, classname, "trigger_changelevel");
	nextmap = mapname;
	if (exit.map != "" && !cvar("samelevel"))
		nextmap = exit.map;
	intermission_running = TRUE;
	intermission_exittime = time + INTERMISSION_SECONDS;
	announce_winner();

	caller = self;
	for (self = find(world, classname, "player"); self; self = find(self, classname, "player"))
		watch_scoreboard();
	self = caller;
	WriteByte(MSG_ALL, SVC_INTERMISSION);
};

void() GotoNextMap = { changelevel(nextmap); };

// Ends the match if self has reached the frag limit.
void() CheckRules =
{
	local float limit;

	limit = cvar("fraglimit");
	if (limit > 0 && self.frags >= limit)
		NextLevel();
};

// Runs once a frame, so that time runs out on an empty server too.
void() check_clock =
{
	local float limit;

	limit = cvar("timelimit") * 60;
	if (!intermission_running)
	{
		if (limit > 0 && time >= limit)
			NextLevel();
	}
	else if (intermission_exittime && time >= intermission_exittime)
	{
		intermission_exittime = 0;
		GotoNextMap();
	}
};
