//! What a game can do that some engine does not survive.

/// Something that ends a game on some engine. Where an engine's message has gaps, the details for them are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Hazard {
    /// The progs has a version that the engine does not read. Details: the version.
    ProgsVersion,
    /// The progs was compiled for other system definitions.
    ProgsCrc,

    /// An opcode that the engine lacks is run. Details: its number.
    BadOpcode,
    /// A null function is called.
    NullCall,
    /// Something that is no function is called. Details: the caller.
    BadFunction,
    /// A builtin that the engine lacks is called. Details: its number, and its name.
    MissingBuiltin,
    /// The same, for a number past the end of [the engine's table](super::Rules::missing_builtin).
    BuiltinPastTable,
    /// The same, for one declared with the number 0. An engine that goes on takes it for an empty function.
    MissingNamedBuiltin,
    /// A field of the world is assigned once the map has spawned.
    WorldWrite,
    /// Something that is no entity is used as one.
    BadEntity,
    /// Something that is no field is used as one.
    BadField,
    /// A pointer leads nowhere.
    BadPointer,
    /// An index fails a compiler's check of its bounds.
    BadIndex,
    /// Something that is no string is used as one. Details: its bits, as an integer.
    BadString,
    /// A string is used after `strunzone`.
    FreedString,
    /// Calls nest deeper than the engine allows. Details: the function that is called.
    Depth,
    /// The running calls have more locals than the engine allows.
    Locals,
    /// One call from the engine does more than it allows.
    Runaway,
    /// There are more entities than the engine allows. Details: the limit.
    Entities,

    /// `error` is called. Details: its text.
    Error,
    /// `objerror` is called.
    ObjectError,
    /// `break` is called.
    Break,
    /// A builtin gets a number of arguments outside [its range](super::Rules::argument_counts). Details:
    /// [its name there](super::Rules::counted_name), and the number.
    ArgumentCount,
    /// A model or a sound is precached once the map has spawned, even one that has been before.
    LatePrecache,
    /// The name of a model or sound to precache is empty.
    EmptyPrecache,
    /// The name of a model to precache starts with a blank.
    BlankModel,
    /// The name of a sound to precache starts with a blank.
    BlankSound,
    /// The name of a model to precache has [`super::Rules::LONG_NAME`] bytes or more.
    LongModelName,
    /// More models are precached than the engine allows.
    Models,
    /// More sounds are precached than the engine allows.
    Sounds,
    /// A model that is precached is in no game folder. Details: its name.
    MissingModel,
    /// An animated model that is precached has another version than id's. Details: its name, and the version.
    ModelVersion,
    /// A sprite that is precached has another version than id's. Details: its name, and the version.
    SpriteVersion,
    /// The file of a model that is precached is no model at all. Details: its name, and its first word.
    NoModel,
    /// `setmodel` is given a model that is not precached. Details: its name.
    UnlistedModel,
    /// `makestatic` is given an entity whose `model` is not precached. Details: its name.
    UnlistedStatic,
    /// A level has started without `progs/player.mdl` precached, or with an entity whose `model` is not; or a player's
    /// `weaponmodel` is not. Details: its name.
    UnlistedInView,
    /// `setsize` is given a minimum above its maximum.
    BackwardsSize,
    /// `sound` is given a volume that is -1 or less in 255ths. Details: that number.
    NegativeVolume,
    /// `sound` is given a volume that is 256 or more in 255ths. Details: that number.
    LoudVolume,
    /// `sound` is given an attenuation outside 0 to 4. Details: it.
    Attenuation,
    /// `sound` is given a channel outside [the engine's](super::Rules::sound_channels). Details: it.
    Channel,
    /// `lightstyle` is given a style that is negative, or past the engine's last. Details: it.
    LightStyle,
    /// `traceline` or `tracebox` is given an end that is not a number. Details: the builtin's name.
    TraceNan,
    /// A cvar or a function is asked for by a name that is empty, or starts with a blank.
    BlankName,
    /// `callfunction` names a function that does not exist. Details: the name.
    UnknownFunction,
    /// `strunzone` is given the null string.
    UnzoneNull,
    /// `strunzone` is given a literal.
    UnzoneLiteral,
    /// `strunzone` is given a short-lived string.
    UnzoneShortLived,
    /// `strunzone` is given another string that is not from `strzone`, or has been freed.
    UnzoneOther,
    /// `copyentity` is given a removed entity, or the world to copy to. Details: which, in FTE's words.
    BadCopy,
    /// `parseentitydata` is given a removed entity.
    ParseIntoRemoved,
    /// `find` or one of its kin is given what is no field.
    BadSearchField,
    /// `findfloat` is not given three arguments.
    FindFloatCount,
    /// `uri_get` is called by a game without a `URI_Get_Callback`.
    NoUriCallback,
    /// `changelevel` names a map that is in no game folder. Details: its name.
    MissingMap,

    /// `stuffcmd` is given an entity that is no player's.
    StuffToNonClient,
    /// `setspawnparms` is given an entity that is no player's.
    ParmsOfNonClient,
    /// `clientcommand` is given an entity that is no player's.
    CommandOfNonClient,
    /// `MSG_ONE` is written to while `msg_entity` is no player's.
    WriteToNonClient,
    /// Something is printed, stuffed or written to a player's slot that nobody has ever had.
    EmptySlot,
    /// A message is written to a destination outside [the engine's](super::Rules::has_destination).
    BadDestination,
    /// `MSG_ENTITY` is written to while no entity is being sent.
    NoEntityMessage,
    /// `MSG_INIT` is written to once the map has spawned.
    LateSignOn,
    /// `multicast` is given a reach outside [the engine's](super::Rules::multicast_reaches). Details: it.
    BadMulticast,
    /// More is written to `MSG_BROADCAST` in a frame than the engine has room for.
    FullDatagram,
    /// More is written to `MSG_ALL` in a frame than the engine has room for.
    FullReliable,
    /// `MSG_INIT`, static entities, ambient sounds and baselines take more than the engine has room for.
    FullSignOn,
    /// A player is sent more static entities than the engine's client has room for.
    Statics,

    /// An entity's `nextthink` comes, and it has no `think`.
    NullThink,
    /// An entity's `nextthink` comes, and its `think` is a builtin.
    BuiltinThink,
    /// One of the functions that every game has is null when the engine calls it. Details: its name.
    NullEntry,
    /// An entity has a movetype outside [the engine's](super::Rules::has_movetype). Details: it.
    Movetype,
    /// A player has a movetype outside [those for players](super::Rules::has_player_movetype). Details: it.
    PlayerMovetype,
    /// A move comes near a `SOLID_BSP` entity that is not `MOVETYPE_PUSH`. Details: its class and place.
    BspWithoutPush,
    /// A move comes near a `SOLID_BSP` entity whose model has no walls. Details: its class and place.
    BspWithoutWalls,
    /// A move is tried while an entity that was linked as a solid has become `SOLID_TRIGGER`.
    UnlinkedTrigger,
    /// A map's entities end in the middle of one.
    OpenEntity,
    /// A key in a map has no value.
    KeyWithoutValue,
    /// There is text between a map's entities. Details: its first word.
    StrayText,
    /// A key in a map names a function or a field that does not exist.
    BadMapKey,
    /// A key in a map names an entity past the engine's limit. Details: its number.
    BadMapEntity,
}
