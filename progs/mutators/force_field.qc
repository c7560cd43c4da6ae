// Makes a mutator of ../addons/force_field.qc, which brings the map entity func_forcefield.

// The fields are the map's entities, so they stay when this is switched off, and only lose their touch.
void() on__enable =
{
	local entity field;

	for (field = find(world, classname, "func_forcefield"); field; field = find(field, classname, "func_forcefield"))
		field.touch = forcefield_touch;
};
