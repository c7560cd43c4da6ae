//! Where a game's players and monsters die. A live game and a merged one watch the same functions in the same way.
//!
//! Each entity has a [`Life`], and `death` is raised as that leaves [`Life::Alive`], so once for each life. The watch
//! has four steps:
//!
//! - To *look at* an entity makes it alive, if it is a creature with health and no `deadflag`. A creature has one of
//!   [`CREATURE_FLAGS`] or the class `player`. At first sight, one of the game's monster classes is enough.
//! - To *check* one raises its death, if it was alive and has no health left. In a game that uses `deadflag`, one that
//!   has neither that nor a model has only left the play, unless it is being hit.
//! - A *blow* is a running call that may kill. It keeps the victim, the attacker and the frags that they had.
//! - To *raise* a death turns the victim's `takedamage` off, and takes back what the blow has scored so far, while the
//!   hooks run.
//!
//! Each [`Role`] says which steps surround a function. Most deaths are caught as `Killed` starts. The other roles
//! catch, as early as they can, those that pass it by, and all in a game without it.

mod reader;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use self::reader::Reader;
pub(crate) use self::reader::{Parties, Who};
use crate::analysis::{Module, class_of};
use crate::value::Type;

/// `FL_CLIENT` and `FL_MONSTER`.
pub(crate) const CREATURE_FLAGS: i32 = 8 | 32;
pub(crate) const PLAYER_CLASS: &[u8] = b"player";
const REMOVE: (u32, &str) = (15, "remove");
/// The fields that a game writes as it scores a death or makes a corpse.
const TELLING_FIELDS: [&str; 4] = ["deadflag", "frags", "takedamage", "classname"];

/// What has been seen of an entity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "snapshots", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Life {
    #[default]
    Unseen,
    Alive,
    /// It has died, or is no creature.
    Lifeless,
}

/// What a function has to do with deaths.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// `Killed`. Before it, the victim is looked at, and dies whatever its health, as does a creature never seen before.
    Kills(Parties),
    /// It deals damage, and is a blow. The victim is looked at before it, and checked after it.
    Hurts(Parties),
    /// It may score a death or alter a corpse. Before it, the blow's victim is checked, and then each of these.
    Tells(Vec<Parties>),
    /// `ClientKill`, a blow that a player deals itself, and that the game may refuse. The player dies after it if it
    /// has lost frags, has no health or has a `deadflag`.
    Suicide,
    /// `PutClientInServer`. Before it, a player in mid-suicide dies, and any other is checked. It is looked at after.
    Respawn,
    /// `ClientDisconnect`. Before it, the player becomes lifeless.
    Leave,
    /// `StartFrame`. Before it, every entity is looked at and checked.
    Frame,
}

/// How one game is watched.
#[derive(Debug)]
pub(crate) struct Deaths {
    /// By the index of the function.
    pub roles: IndexMap<u32, Role, RandomState>,
    pub monster_classes: Vec<Box<[u8]>>,
    pub uses_deadflag: bool,
}

impl Deaths {
    /// There are none in a game that lacks the system fields.
    pub(crate) fn of(game: &Module) -> Option<Self> {
        let offset = |name: &str| game.fields().iter().find(|own| *own.name == *name.as_bytes()).map(|own| own.offset);
        let (health, deadflag, this) = (offset("health")?, offset("deadflag")?, game.global(b"self")?.slot);
        TELLING_FIELDS
            .into_iter()
            .chain(["flags", "modelindex", "owner"])
            .try_for_each(|name| offset(name).map(drop))?;
        let (reader, mut roles) = (Reader::new(game, this), IndexMap::default());
        let mut give = |function: u32, role: Role| _ = roles.entry(function).or_insert(role);
        for (name, role) in [
            ("ClientKill", Role::Suicide),
            ("PutClientInServer", Role::Respawn),
            ("ClientDisconnect", Role::Leave),
            ("StartFrame", Role::Frame),
        ] {
            game.function_named(name.as_bytes()).into_iter().for_each(|function| give(function, role.clone()));
        }
        let (killed, damage) = (game.function_named(b"Killed"), game.function_named(b"T_Damage"));
        killed.into_iter().for_each(|function| give(function, Role::Kills(reader.parties(function))));
        damage.into_iter().for_each(|function| give(function, Role::Hurts(reader.parties(function))));
        if killed.is_none() || damage.is_none() {
            reader.blows(health).into_iter().for_each(|(function, parties)| give(function, Role::Hurts(parties)));
        }
        if killed.is_none() {
            let telling: Vec<u32> = TELLING_FIELDS.into_iter().filter_map(offset).collect();
            for function in game.functions() {
                if game.declares_builtin(function, REMOVE) {
                    give(function, Role::Tells(vec![(Who::Argument(0), Who::Nobody)]));
                } else if reader.writes(function).any(|(_, field)| telling.contains(&field)) {
                    give(function, Role::Tells(reader.suspects(function)));
                }
            }
        }
        let functions = game.globals().filter(|(_, symbol)| symbol.ty == Type::Function);
        let classes = functions.map(|(name, _)| class_of(name));
        Some(Self {
            roles,
            monster_classes: classes.filter(|class| is_monster_class(class)).map(Box::from).collect(),
            uses_deadflag: game.code().iter().any(|own| reader.written(own).is_some_and(|(_, own)| own == deadflag)),
        })
    }
}

pub(super) fn is_monster_class(class: &[u8]) -> bool {
    class.starts_with(b"monster_")
}

impl Module {
    /// The function with code that a global of this name holds.
    pub(super) fn function_named(&self, name: &[u8]) -> Option<u32> {
        let index = self.initial(self.global(name).filter(|symbol| symbol.ty == Type::Function)?.slot);
        (self.functions().contains(&index) && self.has_code(index)).then_some(index)
    }
}
