// Sights and sounds.

#define BLOOD_COLOUR 73

void(entity e, float channel, string path) play = { sound(e, channel, path, 1, ATTN_NORM); };

void(vector position) write_position =
{
	WriteCoord(MSG_BROADCAST, position_x);
	WriteCoord(MSG_BROADCAST, position_y);
	WriteCoord(MSG_BROADCAST, position_z);
};

void(float kind, vector position) show_effect =
{
	WriteByte(MSG_BROADCAST, SVC_TEMPENTITY);
	WriteByte(MSG_BROADCAST, kind);
	write_position(position);
};

void(entity source, vector from, vector to) show_lightning =
{
	WriteByte(MSG_BROADCAST, SVC_TEMPENTITY);
	WriteByte(MSG_BROADCAST, TE_LIGHTNING2);
	WriteEntity(MSG_BROADCAST, source);
	write_position(from);
	write_position(to);
};

void(vector position, float damage) show_blood = { particle(position, '0 0 0', BLOOD_COLOUR, lesser(damage * 2, 200)); };

void(entity traveller) show_teleport =
{
	show_effect(TE_TELEPORT, traveller.origin);
	play(traveller, CHAN_BODY, "misc/r_tele1.wav");
};
