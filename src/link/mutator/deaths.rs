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

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::analysis::Module;
use crate::isa::{Arith, Instruction, Kind, Meaning};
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

/// Where a function has an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Who {
    This,
    Other,
    /// The `owner` of `self`, or `self` if it has none.
    Owner,
    Argument(usize),
    /// It has none, which stands for the attacker of the blow that the victim is taking, or else for the world.
    Nobody,
}

/// The victim and the attacker.
pub(crate) type Parties = (Who, Who);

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
        let (reader, mut roles) = (Reader { game, this }, IndexMap::default());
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
        let classes = functions.map(|(name, _)| name.strip_prefix(b"spawnfunc_").unwrap_or(name));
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

/// Tells from a function's code whom it deals with.
struct Reader<'a> {
    game: &'a Module,
    /// The slot of `self`.
    this: u32,
}

impl Reader<'_> {
    /// The slot of the entity and the offset of the field that a statement writes.
    fn written(&self, instruction: &Instruction) -> Option<(u32, u32)> {
        let [entity, field, _] = instruction.operands;
        matches!(instruction.meaning(), Meaning::FieldAddress | Meaning::StoreField(_))
            .then(|| Some((entity, self.game.constant(field)?)))?
    }

    fn writes(&self, function: u32) -> impl Iterator<Item = (u32, u32)> {
        self.game.instructions(function).filter_map(|(_, instruction)| self.written(instruction))
    }

    /// The positions of the parameters that are entities. An optimised progs tells that only by how it uses them.
    fn entities(&self, function: u32) -> Vec<usize> {
        let reads_entity = |instruction: &Instruction, slot: u32| {
            instruction.roles().contains(&(crate::isa::Role::Read(Kind::Entity), slot))
        };
        let parameters = self.game.parameters(function).into_iter().zip(self.game.parameter_slots(function));
        let entities = parameters.enumerate().filter(|(_, (parameter, slots))| match parameter.declared {
            Some((_, ty)) => ty == Type::Entity,
            None => self.game.instructions(function).any(|(_, own)| reads_entity(own, slots.start)),
        });
        entities.map(|(index, _)| index).collect()
    }

    /// Of the other entities that a function is passed, the one whose name says so, or else the last.
    fn attacker(&self, function: u32, victim: Who) -> Who {
        let (parameters, mut others) = (self.game.parameters(function), self.entities(function));
        others.retain(|&index| Who::Argument(index) != victim);
        let is_named = |&&index: &&usize| {
            parameters[index].declared.is_some_and(|(name, _)| matches!(name, b"attacker" | b"killer"))
        };
        others.iter().find(is_named).or(others.last()).map_or(Who::Nobody, |&index| Who::Argument(index))
    }

    /// Those of a function whose victim is the first entity that it is passed, unless that is the attacker.
    fn parties(&self, function: u32) -> Parties {
        let is_victim = |&index: &usize| {
            let name = self.game.parameters(function)[index].declared.map(|(name, _)| name);
            !matches!(name, Some(b"attacker" | b"killer" | b"inflictor"))
        };
        let victim = self.entities(function).into_iter().find(is_victim).map_or(Who::This, Who::Argument);
        (victim, self.attacker(function, victim))
    }

    fn suspects(&self, function: u32) -> Vec<Parties> {
        let mut suspects = vec![self.parties(function), (Who::This, self.attacker(function, Who::This))];
        suspects.dedup();
        suspects
    }

    /// The functions that subtract and write the health of a parameter or of `self`. One that is not told the attacker
    /// is a helper, whose callers count too. A touch that does so to `other` acts for its owner.
    fn blows(&self, health: u32) -> Vec<(u32, Parties)> {
        let (game, mut blows) = (self.game, Vec::new());
        let subtracts = |(_, own): (u32, &Instruction)| {
            use Meaning::{Binary, Update, UpdatePointer};
            matches!(own.meaning(), Binary(Arith::Sub, ..) | Update(Arith::Sub, ..) | UpdatePointer(Arith::Sub, ..))
        };
        let other = game.global(b"other").map(|symbol| symbol.slot);
        for function in game.functions() {
            let who = |slot: u32| match game.parameter_slots(function).position(|slots| slots.start == slot) {
                Some(index) => Some(Who::Argument(index)),
                None if !game.has_parameters(function) => (Some(slot) == other).then_some(Who::Other),
                None => (slot == self.this).then_some(Who::This),
            };
            let victims = self.writes(function).filter(|&(_, field)| field == health).filter_map(|(own, _)| who(own));
            let victim = victims.min_by_key(|&victim| victim == Who::This);
            if let Some(victim) = victim.filter(|_| game.instructions(function).any(subtracts)) {
                let attacker = if victim == Who::Other { Who::Owner } else { self.attacker(function, victim) };
                blows.push((function, (victim, attacker)));
            }
        }
        let helpers: foldhash::HashSet<u32> =
            blows.iter().filter(|(_, (_, attacker))| *attacker == Who::Nobody).map(|&(helper, _)| helper).collect();
        let calls_helper =
            |(_, own): (u32, &Instruction)| own.is_call() && helpers.contains(&game.initial(own.operands[0]));
        let callers =
            game.functions().filter(|&own| game.has_parameters(own) && game.instructions(own).any(calls_helper));
        blows.extend(callers.map(|own| (own, self.parties(own))).filter(|(_, (_, attacker))| *attacker != Who::Nobody));
        blows
    }
}
