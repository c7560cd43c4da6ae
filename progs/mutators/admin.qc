// Kill statistics and a map vote, by chat (!stats) or by command (stats).

#define VOTE_SECONDS 30

float(string text) tokenize = #441;
string(float index) argv = #442;
string(string text, ...) strcat = #115;
string(string text, float start, float length) substring = #116;
string(string text) strzone = #118;
void(string text, ...) print = #339;
string(string text) strtolower = #480;

// Fields merge by name, so a prefix keeps these apart from the game's and other addons'.
.float admin_kills, admin_deaths, admin_streak, admin_best_streak;
.float admin_vote; // the number of the vote that this player has said yes to
.float admin_has_left;

float vote_number;
float vote_ends;
string vote_map;

// Other mutators can listen to this with on__vote_passed. One that returns TRUE keeps the present map.
var float(string map) event__vote_passed;

// Answers whoever gave the command, which is the world for the console.
void(string text) reply =
{
	if (self)
		sprint(self, text);
	else
		print(text);
};

// The next player after e, or the world.
entity(entity e) next_player =
{
	do
		e = find(e, classname, "player");
	while (e && e.admin_has_left);
	return e;
};

var void(entity victim, entity inflictor, entity attacker, float damage) parent__T_Damage;

// Mods disagree about the parameters of ClientObituary, so deaths are told by health.
void(entity victim, entity inflictor, entity attacker, float damage) wrap__T_Damage =
{
	local float was_alive;

	was_alive = victim.health > 0;
	parent__T_Damage(victim, inflictor, attacker, damage);
	if (!was_alive || victim.health > 0 || !(victim.flags & FL_CLIENT))
		return;

	victim.admin_deaths += 1;
	victim.admin_streak = 0;
	if (attacker == victim || !(attacker.flags & FL_CLIENT))
		return;
	attacker.admin_kills += 1;
	attacker.admin_streak += 1;
	if (attacker.admin_streak > attacker.admin_best_streak)
		attacker.admin_best_streak = attacker.admin_streak;
};

void() on__ClientConnect =
{
	self.admin_kills = self.admin_deaths = self.admin_streak = self.admin_best_streak = 0;
	self.admin_vote = self.admin_has_left = 0;
};

void() on__ClientDisconnect = { self.admin_has_left = TRUE; };

void() show_stats =
{
	local entity player;
	local string line;

	for (player = next_player(world); player; player = next_player(player))
	{
		line = strcat(player.netname, ": ", ftos(player.admin_kills), " kills, ", ftos(player.admin_deaths));
		reply(strcat(line, " deaths, best streak ", ftos(player.admin_best_streak), "\n"));
	}
};

void() say_yes =
{
	local entity player;
	local float players, ayes;

	if (time >= vote_ends)
	{
		reply("There is no vote; start one with !vote MAP\n");
		return;
	}
	if (self)
		self.admin_vote = vote_number;

	players = ayes = 0;
	for (player = next_player(world); player; player = next_player(player))
	{
		players += 1;
		if (player.admin_vote == vote_number)
			ayes += 1;
	}
	bprint(ftos(ayes), " of ", ftos(players), " want ", vote_map, "; say !yes to agree\n");
	if (ayes * 2 <= players)
		return;
	vote_ends = 0;
	if (event__vote_passed(vote_map))
		return;
	bprint("The vote has passed\n");
	changelevel(vote_map);
};

void(string map) start_vote =
{
	if (map == "")
		reply("Say !vote MAP\n");
	else if (time < vote_ends && map != vote_map)
		reply(strcat("The vote on ", vote_map, " is not over\n"));
	else if (!map_exists(map))
		reply("This server has no such map\n");
	else
	{
		if (time >= vote_ends)
		{
			vote_number += 1;
			vote_ends = time + VOTE_SECONDS;
			vote_map = strzone(map);
		}
		say_yes();
	}
};

// Returns whether the line is one of this mutator's commands. self is the player, or the world for the console.
float(string line) on__command =
{
	local string command;

	tokenize(strtolower(line));
	command = argv(0);
	if (command == "stats")
		show_stats();
	else if (command == "vote")
		start_vote(argv(1));
	else if (command == "yes")
		say_yes();
	else if (command == "help")
		reply("Say !stats for kill statistics, !vote MAP to propose a map, and !yes to agree\n");
	else
		return FALSE;
	return TRUE;
};

// Chat that is handled is not shown to the other players.
float(string text) on__chat =
{
	if (substring(text, 0, 1) != "!")
		return FALSE;
	return on__command(substring(text, 1, -1));
};
