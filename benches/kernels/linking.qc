// Kernels that cross between progs. The first three make the same calls of the same function body,
// so their times can be compared.

#define CALLS 10000
#define CHAIN_LINKS 8 // in each of the two progs

float addon;
var float(float x) other_step;

float(float x) local_step = { return x + 3; };
float(float x) hooked_step = { return x; };
float(float x) chained_step = { return x + 3; };

// 1: a call within one progs
float() k_local =
{
	local float i, x;

	for (i = x = 0; i < CALLS; i++)
		x = local_step(x);
	return x;
};

// 2: a call into the addon
float() k_across =
{
	local float i, x;

	for (i = x = 0; i < CALLS; i++)
		x = other_step(x);
	return x;
};

// 3: a call of a function that the addon's has replaced
float() k_hooked =
{
	local float i, x;

	for (i = x = 0; i < CALLS; i++)
		x = hooked_step(x);
	return x;
};

// 4: a call through 16 hooks, which change progs at every link
float() k_chain =
{
	local float i, x;

	for (i = x = 0; i < CALLS / 10; i++)
		x = chained_step(x);
	return x;
};

// 5 to 7: the builtins that take a name
float() k_externcall =
{
	local float i, x;

	for (i = x = 0; i < CALLS; i++)
		x = externcall_float(addon, "far_step", x);
	return x;
};

float() k_externvalue =
{
	local float i, x;

	externset(addon, rounds_left & 7, "counter");
	for (i = x = 0; i < CALLS; i++)
		x += externvalue_float(addon, "counter");
	return x;
};

float() k_externset =
{
	local float i;

	for (i = 0; i < CALLS; i++)
		externset(addon, i, "counter");
	return externvalue_float(addon, "counter");
};

void(float previous) init = { addon = addprogs("callee.dat"); };

void(float progs, string index) add_link =
{
	externset(progs, chained_step, "inner", index);
	other_step = externvalue_function(progs, "link", index);
	externset(PROGS_BASE, other_step, "chained_step");
};

void(float number) prepare =
{
	local float i;

	for (i = 1; i <= CHAIN_LINKS; i++)
	{
		add_link(addon, ftos(i));
		add_link(PROGS_BASE, ftos(i));
	}
	other_step = externvalue_function(addon, "far_step");
	externset(PROGS_BASE, other_step, "hooked_step");

	if (number == 1) kernel = k_local;
	else if (number == 2) kernel = k_across;
	else if (number == 3) kernel = k_hooked;
	else if (number == 4) kernel = k_chain;
	else if (number == 5) kernel = k_externcall;
	else if (number == 6) kernel = k_externvalue;
	else kernel = k_externset;
};
