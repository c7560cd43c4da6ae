// Damage, armour, deaths and the score.

#define ALL_ARMOR (IT_ARMOR1 | IT_ARMOR2 | IT_ARMOR3)
#define KNOCKBACK 8 // speed gained for each point of damage
#define BLAST_MARGIN 40 // how much further than its damage a blast reaches

// What hurt this entity last: the inflictor's .obituary.
.string deathtype;

float(entity a, entity b) are_teammates = { return teamplay && a != b && a.team > 0 && a.team == b.team; };

// Scores a death and announces it.
void(entity targ, entity attacker) ClientObituary =
{
	if (targ.classname != "player")
		return;

	if (attacker == targ)
	{
		targ.frags -= 1;
		bprint(targ.netname, " self-destructed\n");
	}
	else if (attacker.classname == "player")
	{
		if (are_teammates(targ, attacker))
			attacker.frags -= 1;
		else
			attacker.frags += 1;
		if (targ.deathtype == "")
			targ.deathtype = "was fragged";
		bprint(targ.netname, " ", targ.deathtype, " by ", attacker.netname, "\n");
	}
	else
	{
		targ.frags -= 1;
		if (targ.deathtype == "")
			targ.deathtype = "died";
		bprint(targ.netname, " ", targ.deathtype, "\n");
	}
};

void(entity targ, entity attacker) Killed =
{
	local entity caller;

	targ.takedamage = DAMAGE_NO;
	targ.enemy = attacker;
	ClientObituary(targ, attacker);

	caller = self;
	self = targ;
	if (self.th_die)
		self.th_die();
	self = caller;
};

// Wears down the armour of targ, and returns how much of the damage it stopped.
float(entity targ, float damage) absorb =
{
	local float stopped;

	stopped = ceil(damage * targ.armortype);
	stopped = lesser(stopped, targ.armorvalue);
	targ.armorvalue -= stopped;
	if (targ.armorvalue <= 0)
	{
		targ.armortype = 0;
		targ.items &~= ALL_ARMOR;
	}
	return stopped;
};

// All damage goes through here. The inflictor is what hit (a rocket); the attacker is who gets the credit.
void(entity targ, entity inflictor, entity attacker, float damage) T_Damage =
{
	local entity caller;
	local vector push;
	local float stopped, taken;

	if (!targ.takedamage)
		return;
	if (attacker.super_damage_finished > time)
		damage *= 4;

	if (inflictor != world && targ.movetype == MOVETYPE_WALK)
	{
		push = normalize(targ.origin - centre_of(inflictor));
		targ.velocity += push * (damage * KNOCKBACK);
	}
	if ((targ.flags & FL_GODMODE) || targ.invincible_finished > time)
		return;
	if (teamplay == 1 && are_teammates(targ, attacker))
		return;

	stopped = absorb(targ, damage);
	taken = ceil(damage - stopped);
	targ.health -= taken;
	targ.deathtype = inflictor.obituary;

	// The engine turns these into the red flash on a client's screen.
	targ.dmg_take += taken;
	targ.dmg_save += stopped;
	targ.dmg_inflictor = inflictor;

	if (targ.health <= 0)
		Killed(targ, attacker);
	else if (targ.th_pain)
	{
		caller = self;
		self = targ;
		self.th_pain(attacker, taken);
		self = caller;
	}
};

// Whether a blast at the inflictor has a clear line to the middle or the top of targ.
float(entity targ, entity inflictor) CanDamage =
{
	local vector spot;

	spot = centre_of(targ);
	traceline(inflictor.origin, spot, TRUE, inflictor);
	if (trace_fraction == 1 || trace_ent == targ)
		return TRUE;
	spot_z = targ.absmax_z - 2;
	traceline(inflictor.origin, spot, TRUE, inflictor);
	return trace_fraction == 1;
};

// A blast, weaker with distance and half as strong on the attacker.
void(entity inflictor, entity attacker, float damage, entity ignore) T_RadiusDamage =
{
	local entity victim, next;
	local float share;

	for (victim = findradius(inflictor.origin, damage + BLAST_MARGIN); victim; victim = next)
	{
		next = victim.chain;
		if (victim == ignore || !victim.takedamage)
			continue;
		share = damage - vlen(centre_of(victim) - inflictor.origin) / 2;
		if (victim == attacker)
			share /= 2;
		if (share > 0)
			if (CanDamage(victim, inflictor))
				T_Damage(victim, inflictor, attacker, share);
	}
};

// Damage from the surroundings, which nobody gets the credit for.
void(entity victim, float damage, string how) hurt_by_hazard =
{
	local entity hazard;

	hazard = spawn();
	hazard.obituary = how;
	// At the victim's own centre, it pushes in no direction.
	hazard.absmin = hazard.absmax = hazard.origin = victim.origin;
	T_Damage(victim, hazard, world, damage);
	remove(hazard);
};

// Returns whether e needed the health. With `ignore` set, it can rise above e.max_health.
float(entity e, float healamount, float ignore) T_Heal =
{
	local float limit;

	limit = e.max_health;
	if (ignore)
		limit = 250;
	if (e.health <= 0 || e.health >= limit)
		return FALSE;
	e.health = lesser(e.health + healamount, limit);
	return TRUE;
};
