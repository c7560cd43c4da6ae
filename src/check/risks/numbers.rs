//! The numbers of the builtins that have risks. All engines agree on them.

pub(super) const SETMODEL: u32 = 3;
pub(super) const SETSIZE: u32 = 4;
pub(super) const BREAK: u32 = 6;
pub(super) const SOUND: u32 = 8;
pub(super) const ERROR: u32 = 10;
pub(super) const OBJERROR: u32 = 11;
pub(super) const SPAWN: u32 = 14;
pub(super) const REMOVE: u32 = 15;
pub(super) const FIND: u32 = 18;
pub(super) const PRECACHE_SOUND: u32 = 19;
pub(super) const PRECACHE_MODEL: u32 = 20;
pub(super) const STUFFCMD: u32 = 21;
pub(super) const FINDRADIUS: u32 = 22;
pub(super) const BPRINT: u32 = 23;
pub(super) const SPRINT: u32 = 24;
pub(super) const DPRINT: u32 = 25;
pub(super) const FTOS: u32 = 26;
pub(super) const VTOS: u32 = 27;
pub(super) const LIGHTSTYLE: u32 = 35;
pub(super) const CVAR: u32 = 45;
pub(super) const LOCALCMD: u32 = 46;
pub(super) const WRITE_BYTE: u32 = 52;
pub(super) const WRITE_STRING: u32 = 58;
pub(super) const WRITE_ENTITY: u32 = 59;
pub(super) const MAKESTATIC: u32 = 69;
pub(super) const CHANGELEVEL: u32 = 70;
pub(super) const CVAR_SET: u32 = 72;
pub(super) const CENTERPRINT: u32 = 73;
pub(super) const AMBIENTSOUND: u32 = 74;
pub(super) const PRECACHE_MODEL2: u32 = 75;
pub(super) const PRECACHE_SOUND2: u32 = 76;
pub(super) const SETSPAWNPARMS: u32 = 78;
pub(super) const MULTICAST: u32 = 82;
pub(super) const REGISTERCVAR: u32 = 93;
pub(super) const STRUNZONE: u32 = 119;
pub(super) const COPYENTITY: u32 = 400;
pub(super) const CLIENTCOMMAND: u32 = 440;
pub(super) const CVAR_STRING: u32 = 448;

pub(super) const fn is_precache(number: u32) -> bool {
    matches!(number, PRECACHE_SOUND | PRECACHE_MODEL | PRECACHE_MODEL2 | PRECACHE_SOUND2)
}
