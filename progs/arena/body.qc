// A player's body: jumping, swimming, falling, powerups, pain and animation. self is the player throughout.

#define JUMP_SPEED 270
#define SWIM_SPEED 100
#define HARD_LANDING 650 // falling speed that hurts
#define BREATH_SECONDS 12

#define FRAMES_A_SECOND 10
#define FRAME_AXE_RUN 0 // of progs/player.mdl
#define FRAME_RUN 6
#define FRAME_STAND 12
#define FRAME_AXE_STAND 17
#define FRAME_DEATH 50
#define FRAME_SHOOT 113
#define FRAME_SWING 119

.float air_finished, hazard_time, fall_speed, death_time;

float modelindex_player, modelindex_eyes;

void() PlayerJump =
{
	if (self.flags & FL_WATERJUMP)
		return;
	if (self.waterlevel >= 2)
		self.velocity_z = SWIM_SPEED;
	else if ((self.flags & FL_ONGROUND) && (self.flags & FL_JUMPRELEASED))
	{
		self.flags &~= (FL_ONGROUND | FL_JUMPRELEASED);
		self.velocity_z += JUMP_SPEED;
		play(self, CHAN_BODY, "player/plyrjmp8.wav");
	}
};

// Lifts a swimmer onto a bank: a wall ahead at the waist, with nothing above it.
void() climb_out_of_water =
{
	local vector ahead, waist, overhead, wall_normal;

	makevectors('0 1 0' * self.angles_y);
	ahead = v_forward * 24;
	waist = self.origin + '0 0 8';
	traceline(waist, waist + ahead, TRUE, self);
	if (trace_fraction == 1)
		return;
	wall_normal = trace_plane_normal;
	overhead = self.origin + '0 0 32';
	traceline(overhead, overhead + ahead, TRUE, self);
	if (trace_fraction < 1)
		return;

	// The engine steers along movedir until the player is out, or teleport_time passes.
	self.flags |= FL_WATERJUMP;
	self.movedir = wall_normal * -50;
	self.velocity_z = 225;
	self.teleport_time = time + 2;
};

void(float damage, float interval, string how) suffer =
{
	self.hazard_time = time + interval;
	hurt_by_hazard(self, damage, how);
};

void() WaterMove =
{
	local float suited;

	suited = self.radsuit_finished > time;
	if (self.waterlevel < 3 || suited)
		self.air_finished = time + BREATH_SECONDS;
	if (self.waterlevel == 2)
		climb_out_of_water();
	if (!self.waterlevel || time < self.hazard_time)
		return;

	if (self.watertype == CONTENT_LAVA)
		suffer(10 * self.waterlevel, 0.2 + 0.8 * suited, "burned in lava");
	else if (self.watertype == CONTENT_SLIME && !suited)
		suffer(4 * self.waterlevel, 1, "dissolved in slime");
	else if (time > self.air_finished)
		suffer(10, 1, "drowned");
};

void() check_landing =
{
	if ((self.flags & FL_ONGROUND) && self.fall_speed > HARD_LANDING && !self.waterlevel)
		hurt_by_hazard(self, 5, "fell too far");
	self.fall_speed = 0 - self.velocity_z;
};

void() CheckPowerups =
{
	if (time > self.super_damage_finished)
		self.items &~= IT_QUAD;
	if (time > self.invincible_finished)
		self.items &~= IT_INVULNERABILITY;
	if (time > self.invisible_finished)
		self.items &~= IT_INVISIBILITY;
	if (time > self.radsuit_finished)
		self.items &~= IT_SUIT;

	self.effects &~= EF_DIMLIGHT;
	if (self.items & (IT_QUAD | IT_INVULNERABILITY))
		self.effects |= EF_DIMLIGHT;
	self.modelindex = modelindex_player;
	if (self.items & IT_INVISIBILITY)
	{
		self.modelindex = modelindex_eyes;
		self.frame = 0;
	}
};

void(entity attacker, float damage) player_pain =
{
	if (time < self.pain_finished)
		return;
	self.pain_finished = time + 0.5;
	play(self, CHAN_VOICE, "player/pain1.wav");
};

float(float start) frames_since = { return floor((time - start) * FRAMES_A_SECOND); };

void(float first, float length) loop_frames =
{
	local float elapsed;

	elapsed = frames_since(0);
	self.frame = first + elapsed - floor(elapsed / length) * length;
};

void() animate_living =
{
	local float has_axe, moving, recoil;

	has_axe = self.weapon == IT_AXE;
	moving = self.velocity_x || self.velocity_y;
	recoil = frames_since(self.fired_time);
	self.weaponframe = 0;

	if (recoil < 4)
	{
		self.weaponframe = recoil + 1;
		self.frame = FRAME_SHOOT + recoil;
		if (has_axe)
			self.frame = FRAME_SWING + recoil;
	}
	else if (moving && has_axe)
		loop_frames(FRAME_AXE_RUN, 6);
	else if (moving)
		loop_frames(FRAME_RUN, 6);
	else if (has_axe)
		loop_frames(FRAME_AXE_STAND, 12);
	else
		loop_frames(FRAME_STAND, 5);
};

void() animate_dying = { self.frame = FRAME_DEATH + lesser(frames_since(self.death_time), 10); };
