// Carrying, choosing and firing weapons. self is the player throughout.

#define ALL_WEAPONS (IT_AXE | 127)
#define ALL_AMMO (IT_SHELLS | IT_NAILS | IT_ROCKETS | IT_CELLS)

#define IMPULSE_NEXT_WEAPON 10
#define IMPULSE_PREVIOUS_WEAPON 12

.float fired_time;
.float barrel; // which of the nailgun's two fires next

// The weapon that describe_weapon was last asked about.
float gun_ammo; // IT_SHELLS and so on, or 0
float gun_cost; // ammunition for each shot
float gun_interval; // seconds between shots
string gun_model;
var void() gun_fire;

void(float ammo, float cost, float interval, string path, void() fire) set_gun =
{
	gun_ammo = ammo;
	gun_cost = cost;
	gun_interval = interval;
	gun_model = path;
	gun_fire = fire;
};

void() fire_nailgun =
{
	self.barrel = !self.barrel;
	W_FireSpikes(self.barrel * 8 - 4);
};

void(float gun) describe_weapon =
{
	if (gun == IT_SHOTGUN)
		set_gun(IT_SHELLS, 1, 0.5, "progs/v_shot.mdl", W_FireShotgun);
	else if (gun == IT_SUPER_SHOTGUN)
		set_gun(IT_SHELLS, 2, 0.7, "progs/v_shot2.mdl", W_FireSuperShotgun);
	else if (gun == IT_NAILGUN)
		set_gun(IT_NAILS, 1, 0.1, "progs/v_nail.mdl", fire_nailgun);
	else if (gun == IT_SUPER_NAILGUN)
		set_gun(IT_NAILS, 2, 0.1, "progs/v_nail2.mdl", W_FireSuperSpikes);
	else if (gun == IT_GRENADE_LAUNCHER)
		set_gun(IT_ROCKETS, 1, 0.6, "progs/v_rock.mdl", W_FireGrenade);
	else if (gun == IT_ROCKET_LAUNCHER)
		set_gun(IT_ROCKETS, 1, 0.8, "progs/v_rock2.mdl", W_FireRocket);
	else if (gun == IT_LIGHTNING)
		set_gun(IT_CELLS, 1, 0.1, "progs/v_light.mdl", W_FireLightning);
	else
		set_gun(0, 0, 0.5, "progs/v_axe.mdl", W_FireAxe);
};

float(float ammo) ammo_held =
{
	if (ammo == IT_SHELLS)
		return self.ammo_shells;
	if (ammo == IT_NAILS)
		return self.ammo_nails;
	if (ammo == IT_ROCKETS)
		return self.ammo_rockets;
	if (ammo == IT_CELLS)
		return self.ammo_cells;
	return 0;
};

// Adds ammunition, up to what a player can carry. Returns whether anything changed.
float(float ammo, float amount) add_ammo =
{
	local float before;

	before = ammo_held(ammo);
	if (ammo == IT_SHELLS)
		self.ammo_shells = lesser(before + amount, 100);
	else if (ammo == IT_NAILS)
		self.ammo_nails = lesser(before + amount, 200);
	else if (ammo == IT_ROCKETS)
		self.ammo_rockets = lesser(before + amount, 100);
	else if (ammo == IT_CELLS)
		self.ammo_cells = lesser(before + amount, 100);
	return ammo_held(ammo) != before;
};

float(float gun) can_fire =
{
	if (!(self.items & gun))
		return FALSE;
	describe_weapon(gun);
	return ammo_held(gun_ammo) >= gun_cost;
};

// Brings the view model and the status bar in line with self.weapon.
void() W_SetCurrentAmmo =
{
	describe_weapon(self.weapon);
	self.weaponmodel = gun_model;
	self.currentammo = ammo_held(gun_ammo);
	self.items &~= ALL_AMMO;
	self.items |= gun_ammo;
};

// Slots are the number keys: 1 is the axe, and 2 to 8 follow the item bits.
float(float slot) weapon_in_slot =
{
	local float gun;

	if (slot == 1)
		return IT_AXE;
	for (gun = IT_SHOTGUN; slot > 2; slot--)
		gun *= 2;
	return gun;
};

float() W_BestWeapon =
{
	local float gun;

	for (gun = IT_LIGHTNING; gun >= IT_SHOTGUN; gun /= 2)
		if (can_fire(gun))
			return gun;
	return IT_AXE;
};

// Returns whether the player has that weapon, loaded.
float(float gun) select_weapon =
{
	if (!can_fire(gun))
		return FALSE;
	self.weapon = gun;
	W_SetCurrentAmmo();
	return TRUE;
};

void() W_ChangeWeapon = { select_weapon(weapon_in_slot(self.impulse)); };

void(float step) cycle_weapon =
{
	local float slot, tries;

	slot = 1;
	while (slot < 8 && weapon_in_slot(slot) != self.weapon)
		slot++;
	for (tries = 0; tries < 8; tries++)
	{
		slot = ((slot + step + 7) & 7) + 1;
		if (select_weapon(weapon_in_slot(slot)))
			return;
	}
};

void() ImpulseCommands =
{
	if (self.impulse >= 1 && self.impulse <= 8)
		W_ChangeWeapon();
	else if (self.impulse == IMPULSE_NEXT_WEAPON)
		cycle_weapon(1);
	else if (self.impulse == IMPULSE_PREVIOUS_WEAPON)
		cycle_weapon(-1);
	self.impulse = 0;
};

// Fires one shot, or changes to a weapon that can.
void() W_Attack =
{
	if (!can_fire(self.weapon))
	{
		select_weapon(W_BestWeapon());
		return;
	}
	add_ammo(gun_ammo, 0 - gun_cost);
	W_SetCurrentAmmo();
	self.fired_time = time;
	self.attack_finished = time + gun_interval;
	if (gun_ammo)
	{
		self.effects |= EF_MUZZLEFLASH;
		self.punchangle_x = -2;
	}
	makevectors(self.v_angle);
	gun_fire();
};

void() W_WeaponFrame =
{
	if (time < self.attack_finished)
		return;
	if (self.impulse)
		ImpulseCommands();
	if (self.button0)
		W_Attack();
};
