// Four runes lie about the level. A player can carry one, drops it on dying or on impulse 21, and takes it to the next level.

#define IMPULSE_DROP 21
#define TAKE_SOUND "weapons/lock4.wav"
#define STRENGTH 1
#define RESISTANCE 2
#define THORNS 3
#define REGENERATION 4
#define MOST_HEALTH 150

var float autocvar_runes_power = 2;
var float autocvar_runes_stay = 60;

var void(entity victim, entity inflictor, entity attacker, float damage) game__T_Damage;
var void(entity victim, entity inflictor, entity attacker, float damage) parent__T_Damage;

// Of a player. The manifest has it persist.
.float runes_carried;
.float runes_next_healing;

// Of a rune. There is one entity for each kind, which is hidden while a player carries that kind.
.float runes_kind;
.float runes_dropped; // when

string(float kind) model_of =
{
	if (kind == STRENGTH)
		return "progs/end1.mdl";
	if (kind == RESISTANCE)
		return "progs/end2.mdl";
	if (kind == THORNS)
		return "progs/end3.mdl";
	return "progs/end4.mdl";
};

string(float kind) description_of =
{
	if (kind == STRENGTH)
		return "Rune of strength\n\nYou hit harder";
	if (kind == RESISTANCE)
		return "Rune of resistance\n\nYou are hurt less";
	if (kind == THORNS)
		return "Rune of thorns\n\nWho hurts you is hurt";
	return "Rune of regeneration\n\nYour wounds heal";
};

float(float kind) is_carried =
{
	local entity player;

	for (player = find(world, classname, "player"); player; player = find(player, classname, "player"))
		if (player.runes_carried == kind)
			return TRUE;
	return FALSE;
};

// Any one entity of a class, or the world if there is none.
entity(string wanted) any_of =
{
	local entity each, chosen;
	local float seen;

	chosen = world;
	seen = 0;
	for (each = find(world, classname, wanted); each; each = find(each, classname, wanted))
	{
		seen += 1;
		if (random() * seen <= 1)
			chosen = each;
	}
	return chosen;
};

void(entity rune) hide =
{
	rune.solid = SOLID_NOT;
	rune.movetype = MOVETYPE_NONE;
	rune.model = "";
};

void(entity rune, vector place) toss =
{
	rune.solid = SOLID_TRIGGER;
	rune.movetype = MOVETYPE_TOSS;
	rune.flags = FL_ITEM;
	rune.velocity = '-200 -200 300' + '400 0 0' * random();
	rune.velocity_y += 400 * random();
	rune.runes_dropped = time;
	setmodel(rune, model_of(rune.runes_kind));
	setsize(rune, '-16 -16 -24', '16 16 32');
	setorigin(rune, place);
};

// A rune that nobody takes may be out of reach, so it moves on after a while.
void() rune_think =
{
	local entity start;

	self.nextthink = time + 1;
	if (is_carried(self.runes_kind))
		hide(self);
	else if (self.solid == SOLID_NOT || time > self.runes_dropped + autocvar_runes_stay)
	{
		start = any_of("info_player_deathmatch");
		if (!start || !deathmatch)
			start = any_of("info_player_start");
		toss(self, start.origin);
	}
};

void() rune_touch =
{
	// The wait lets it get away from the player who dropped it.
	if (!(other.flags & FL_CLIENT) || other.health <= 0 || other.runes_carried || time < self.runes_dropped + 1)
		return;
	other.runes_carried = self.runes_kind;
	hide(self);
	centerprint(other, description_of(self.runes_kind));
	sound(other, CHAN_ITEM, TAKE_SOUND, 1, ATTN_NORM);
};

void(entity player) drop =
{
	local entity rune;

	for (rune = find(world, classname, "runes_rune"); rune; rune = find(rune, classname, "runes_rune"))
		if (rune.runes_kind == player.runes_carried)
			toss(rune, player.origin);
	player.runes_carried = 0;
};

// The runes appear by thinking, once the map's entities are there. So it can also be switched on in mid-level.
void() on__enable =
{
	local entity rune;
	local float kind;

	precache_sound(TAKE_SOUND);
	for (kind = STRENGTH; kind <= REGENERATION; kind++)
	{
		precache_model(model_of(kind));
		rune = spawn();
		rune.classname = "runes_rune";
		rune.runes_kind = kind;
		rune.touch = rune_touch;
		rune.think = rune_think;
		rune.nextthink = time + 0.5;
	}
};

float(float number) on__impulse =
{
	if (number != IMPULSE_DROP)
		return FALSE;
	drop(self);
	return TRUE;
};

void(entity victim) on__death =
{
	if (victim.runes_carried)
		drop(victim);
};

void() on__ClientDisconnect = { drop(self); };

void() on__PlayerPreThink =
{
	if (self.runes_carried != REGENERATION || time < self.runes_next_healing)
		return;
	self.runes_next_healing = time + 1 / autocvar_runes_power / 2;
	if (self.health > 0 && self.health <= MOST_HEALTH - 1)
		self.health += 1;
};

// Set while thorns hurt back, so that they draw no answer.
float is_answering;

void(entity victim, entity inflictor, entity attacker, float damage) wrap__T_Damage =
{
	local float has_thorns;

	if (attacker.runes_carried == STRENGTH && attacker != victim)
		damage *= autocvar_runes_power;
	if (victim.runes_carried == RESISTANCE)
		damage /= autocvar_runes_power;
	// Asked now, since the victim drops its rune if it dies. Older compilers need the brackets: they assign before they do &&.
	has_thorns = (victim.runes_carried == THORNS && victim.takedamage && attacker != victim && !is_answering);
	parent__T_Damage(victim, inflictor, attacker, damage);

	if (has_thorns && (attacker.flags & (FL_CLIENT | FL_MONSTER)) && attacker.health > 0)
	{
		// Unlike parent__T_Damage, this goes through every mutator's hooks, as the game's own calls do.
		is_answering = TRUE;
		game__T_Damage(attacker, victim, victim, damage * (1 - 1 / autocvar_runes_power));
		is_answering = FALSE;
	}
};
