// A grappling hook that is used beside any weapon. Hold +hook, or give impulse 22 to fire it and again to let go.

#define IMPULSE_FIRE 22
#define IMPULSE_RELEASE 23
#define HOOK_MODEL "progs/spike.mdl"
#define FIRE_SOUND "weapons/ax1.wav"
#define HIT_SOUND "player/axhit2.wav"
#define FLIGHT_SPEED 1400
// Within this distance of the hook, the pull eases off so that the player comes to rest.
#define BRAKING_DISTANCE 96

var float autocvar_grapple_pull = 750;
var float autocvar_grapple_range = 1500;
var float autocvar_grapple_damage = 10;

// Games whose T_Damage has more parameters get zeros for them.
var void(entity victim, entity inflictor, entity attacker, float damage) game__T_Damage;

// Fields are shared by name with the game and other mutators, so these have a prefix.
.entity grapple_hook; // of a player
.float grapple_holds; // of a hook: whether it has caught on its `enemy`, at the offset `movedir`

void(entity player) release =
{
	if (player.grapple_hook)
		remove(player.grapple_hook);
	player.grapple_hook = world;
};

void() hook_touch =
{
	local entity player;

	player = self.owner;
	if (other == player || self.grapple_holds)
		return;
	if (other.solid == SOLID_BSP && !other.takedamage && pointcontents(self.origin) != CONTENT_SKY)
	{
		sound(self, CHAN_WEAPON, HIT_SOUND, 1, ATTN_NORM);
		self.grapple_holds = TRUE;
		self.enemy = other;
		self.movedir = self.origin - other.origin;
		self.velocity = '0 0 0';
		self.movetype = MOVETYPE_NONE;
		self.solid = SOLID_NOT;
	}
	else if (other.solid != SOLID_TRIGGER)
	{
		if (other.takedamage && autocvar_grapple_damage > 0)
			game__T_Damage(other, self, player, autocvar_grapple_damage);
		release(player);
	}
};

// Clients draw a beam for a fifth of a second, and keep its start at the player.
void() draw_rope =
{
	WriteByte(MSG_BROADCAST, SVC_TEMPENTITY);
	WriteByte(MSG_BROADCAST, TE_LIGHTNING2);
	WriteEntity(MSG_BROADCAST, self.owner);
	WriteCoord(MSG_BROADCAST, self.owner.origin_x);
	WriteCoord(MSG_BROADCAST, self.owner.origin_y);
	WriteCoord(MSG_BROADCAST, self.owner.origin_z);
	WriteCoord(MSG_BROADCAST, self.origin_x);
	WriteCoord(MSG_BROADCAST, self.origin_y);
	WriteCoord(MSG_BROADCAST, self.origin_z);
	self.nextthink = time + 0.1;
};

void(entity player) fire =
{
	local entity hook;

	makevectors(player.v_angle);
	hook = player.grapple_hook = spawn();
	hook.classname = "grapple";
	hook.owner = player;
	hook.movetype = MOVETYPE_FLYMISSILE;
	hook.solid = SOLID_BBOX;
	hook.velocity = v_forward * FLIGHT_SPEED;
	hook.angles = vectoangles(v_forward);
	hook.touch = hook_touch;
	hook.think = draw_rope;
	hook.nextthink = time;
	setmodel(hook, HOOK_MODEL);
	setsize(hook, '0 0 0', '0 0 0');
	setorigin(hook, player.origin + '0 0 16');
	sound(player, CHAN_AUTO, FIRE_SOUND, 1, ATTN_NORM);
};

// The dead, observers and those who watch the intermission are not.
float(entity player) is_playing = { return player.health > 0 && player.solid != SOLID_NOT; };

void(entity player, entity hook) pull =
{
	local vector rope;
	local float speed;

	// What it has caught may be a lift or a door.
	setorigin(hook, hook.enemy.origin + hook.movedir);
	rope = hook.origin - player.origin;
	speed = autocvar_grapple_pull;
	if (vlen(rope) < BRAKING_DISTANCE)
		speed *= vlen(rope) / BRAKING_DISTANCE;
	player.velocity = normalize(rope) * speed;
	player.flags &~= FL_ONGROUND;
};

void() on__enable =
{
	precache_model(HOOK_MODEL);
	precache_sound(FIRE_SOUND);
	precache_sound(HIT_SOUND);
};

void() on__ClientConnect = { stuffcmd(self, "alias +hook \"impulse 22\"\nalias -hook \"impulse 23\"\n"); };

float(float number) on__impulse =
{
	if (number != IMPULSE_FIRE && number != IMPULSE_RELEASE)
		return FALSE;
	if (self.grapple_hook)
		release(self);
	else if (number == IMPULSE_FIRE && is_playing(self))
		fire(self);
	return TRUE;
};

void() on__PlayerPreThink =
{
	local entity hook;

	hook = self.grapple_hook;
	if (!hook)
		return;
	if (!is_playing(self) || vlen(hook.origin - self.origin) > autocvar_grapple_range)
		release(self);
	// A wall that has been removed is no longer solid.
	else if (hook.grapple_holds && hook.enemy.solid != SOLID_BSP)
		release(self);
	else if (hook.grapple_holds)
		pull(self, hook);
};

// A teleporter sets fixangle as the player moves, and the engine clears it before the next frame.
void() on__PlayerPostThink =
{
	if (self.fixangle)
		release(self);
};

void() on__ClientDisconnect = { release(self); };
