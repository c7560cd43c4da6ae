// Runs kernel number `temp1` for `saved1` rounds, prints its checksum and quits.
// A round is one think, short enough for QuakeSpasm's runaway limit. Many run in each frame, so that
// the cost of the frame itself hardly shows.

#define ROUNDS_A_FRAME 16

void() main = {};
void() StartFrame = {};
void() PlayerPreThink = {};
void() PlayerPostThink = {};
void() ClientKill = {};
void() ClientConnect = {};
void() PutClientInServer = {};
void() ClientDisconnect = {};
void() SetNewParms = {};
void() SetChangeParms = {};

var float() kernel;
float rounds_left, checksum;

// Sets `kernel`, and makes whatever it needs.
void(float number) prepare;

void() run_round =
{
	local float result;

	if (rounds_left > 0)
	{
		result = kernel();
		checksum = (checksum * 31 + (result & 16383)) & 65535;
		self.nextthink = 0.01; // overdue, so it runs in the next frame
	}
	else if (rounds_left == 0)
	{
		// Only now, since engines log every frame for a developer.
		cvar_set("developer", "1");
		dprint("checksum ", ftos(checksum), "\n");
		localcmd("quit\n");
	}
	rounds_left -= 1;
};

void() worldspawn =
{
	local entity worker;
	local float i;

	precache_model("progs/player.mdl"); // QuakeSpasm stops without it
	rounds_left = cvar("saved1");
	for (i = 0; i < ROUNDS_A_FRAME; i++)
	{
		worker = spawn();
		worker.think = run_round;
		worker.nextthink = 0.01;
	}
	prepare(cvar("temp1"));
};
