//! Holds QuakeC to another engine's interpreter, for a host that foretells what that engine does.
//!
//! A VM has no referee unless its host appoints one, and then pays nothing. With one, functions are lowered with
//! [checks](Checks) that put [questions](Question) to it. It follows the calls as the engine's own stack would, and
//! faults where the host's [`Rulebook`] says that the engine stops.

mod binding;
mod texts;

use std::fmt::Display;

pub(crate) use self::binding::{Binder, Callable};
use self::texts::Buffers;
use super::memory::Layout;
use super::{Fault, FaultKind, Machine, Result};
use crate::isa::Opcode;
use crate::isa::scrutiny::{Checks, Question, Scrutiny};
use crate::link::ProgsId;
use crate::value::{Entity, Func, Str, Type};

/// Engines add fields of their own, so a number this far past a game's last may still be one.
const ENGINES_FIELDS: u32 = 1024;

/// What QuakeC can do wrong without a builtin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Offence {
    BadOpcode,
    NullCall,
    BadFunction,
    WorldWrite,
    BadEntity,
    BadField,
    BadPointer,
    BadIndex,
    BadString,
    FreedString,
    Depth,
    Locals,
    Runaway,
    Entities,
}

/// An engine, as far as the VM needs to know it.
pub(crate) trait Rulebook: Send + Sync {
    fn checks(&self) -> Checks;
    /// How deep calls may nest, and how many words of locals they may have together.
    fn stack(&self) -> (u32, u32);
    /// If the engine stops on an offence, a clause that says with what message.
    fn objection(&self, offence: Offence, detail: &dyn Display) -> Option<String>;
    /// Whether the engine looks for a function of the game's by this name, to call it.
    fn calls(&self, function: &[u8]) -> bool;
    /// Whether a removed entity is reused at once when there is no other room.
    fn reuses_entities_early(&self) -> bool;
}

pub(super) struct Referee {
    rulebook: Box<dyn Rulebook>,
    calls: Vec<Call>,
    /// Whether one of the engine's builtins is running, as opposed to a link in a chain of hooks.
    is_in_builtin: bool,
    /// Whether the fault that is unwinding only ends the call from the engine.
    is_abandoning: bool,
    /// How many calls from the engine have returned.
    returns: u64,
    buffers: Buffers,
    /// The entities whose watched field has been assigned.
    watched: Vec<Entity>,
}

/// A function that is running.
struct Call {
    function: Func,
    /// How many calls from the host and its builtins it is inside.
    nesting: u32,
    /// Its words of locals, with those of its callers.
    locals: u32,
    /// What it has interrupted, if the engine has called it.
    outer: Option<Outer>,
}

struct Outer {
    count: u32,
    is_in_builtin: bool,
    text_bytes: u32,
}

/// Checks keep their few words at the end of the room for globals.
impl Layout {
    const fn count(&self) -> u32 {
        self.stack - 4
    }

    const fn plain_entities(&self) -> u32 {
        self.stack - 8
    }

    const fn spare(&self) -> u32 {
        self.stack - 20
    }
}

impl Referee {
    #[cold]
    pub(super) fn reuses_entities_early(&self) -> bool {
        self.rulebook.reuses_entities_early()
    }
}

impl Machine {
    /// What lowering is to add.
    pub(super) fn scrutiny(&self) -> Option<Scrutiny> {
        self.referee.as_ref().map(|referee| Scrutiny {
            checks: referee.rulebook.checks(),
            count: self.memory.layout.count(),
            plain_entities: self.memory.layout.plain_entities(),
            spare: self.memory.layout.spare(),
            plain_fields: self.plain_fields(),
        })
    }

    /// Rules on what running code has asked.
    pub(super) fn answer(&mut self, question: u32, about: u32) -> Result<u32> {
        let Some(referee) = &mut self.referee else { return Ok(0) };
        match Question::ALL[question as usize] {
            Question::Enter => self.enter_call(Func(about))?,
            Question::Leave => self.leave_call(),
            Question::Overrun => {
                let Checks { counted, most, .. } = referee.rulebook.checks();
                let counted = format!("{counted:?}").to_lowercase();
                let problem = format_args!("runaway loop: one call from the engine runs more than {most} {counted}");
                self.forbid_code(Offence::Runaway, &"", problem)?;
            }
            Question::Opcode => {
                let opcode = Opcode::from_number(about as u16).unwrap_or(Opcode::UNUSED);
                self.forbid_code(Offence::BadOpcode, &about, format_args!("{opcode} is not one of id's opcodes"))?;
            }
            Question::WorldWrite if self.memory.control().world_alias != 0 => {
                let field = self.describe(Type::Field, &[about]);
                let problem = format_args!("{field} of the world is assigned after the map has spawned");
                self.forbid_code(Offence::WorldWrite, &"", problem)?;
            }
            Question::WorldWrite => {}
            Question::String => self.check_string(Str(about))?,
            Question::Entity => {
                let limit = self.memory.control().entity_limit;
                self.memory.write(self.memory.layout.plain_entities(), limit);
                return Ok((about < limit).into());
            }
            Question::Field => {
                let is_field = self.passes_for_field(about);
                if !is_field {
                    let problem = format_args!("{about:#x} is used as a field, and is not one");
                    self.forbid_code(Offence::BadField, &about, problem)?;
                }
                return Ok(is_field.into());
            }
            Question::Watched if referee.watched.last() == Some(&Entity(about)) => {}
            Question::Watched => referee.watched.push(Entity(about)),
        }
        Ok(0)
    }

    fn enter_call(&mut self, function: Func) -> Result<()> {
        let located = self.plan.locate_function(function);
        let own = located.map_or(0, |(unit, index)| unit.module.progs().functions[index as usize].locals);
        let Some(referee) = &mut self.referee else { return Ok(()) };
        let locals = referee.calls.last().map_or(0, |caller| caller.locals).saturating_add(own);
        let outer = (referee.is_in_builtin || referee.calls.is_empty()).then(|| Outer {
            count: self.memory.read(self.memory.layout.count()),
            is_in_builtin: std::mem::take(&mut referee.is_in_builtin),
            text_bytes: referee.buffers.used(),
        });
        if outer.is_some() {
            self.memory.write(self.memory.layout.count(), 0_u32);
        }
        referee.calls.push(Call { function, nesting: self.running.nesting(), locals, outer });
        match referee.rulebook.stack() {
            (depth, _) if referee.calls.len() > depth as usize => self.forbid_code(
                Offence::Depth,
                &self.describe_function(function),
                format_args!("calls nest more than {depth} deep"),
            ),
            (_, most) if locals > most => {
                let problem = format_args!("the running calls have more than {most} words of locals");
                self.forbid_code(Offence::Locals, &"", problem)
            }
            _ => Ok(()),
        }
    }

    fn leave_call(&mut self) {
        if let Some(referee) = &mut self.referee
            && let Some(Call { outer: Some(outer), .. }) = referee.calls.pop()
        {
            self.memory.write(self.memory.layout.count(), outer.count);
            (referee.is_in_builtin, referee.returns) = (outer.is_in_builtin, referee.returns + 1);
            referee.buffers.release(&mut self.memory, outer.text_bytes);
        }
    }

    /// Ends the calls that a fault has cut short. It gives the fault back, unless the game is to go on.
    #[cold]
    pub(super) fn review_fault(&mut self, fault: Fault) -> Result<()> {
        let nesting = self.running.nesting();
        while self.referee.as_ref().and_then(|referee| referee.calls.last()).is_some_and(|call| call.nesting > nesting)
        {
            self.leave_call();
        }
        let goes_on = self.referee.as_mut().is_some_and(|referee| std::mem::take(&mut referee.is_abandoning));
        if goes_on { Ok(()) } else { Err(fault) }
    }

    /// What a builtin gives to end the call from the engine, and not the game.
    pub(crate) fn abandon_call(&mut self) -> Result<()> {
        self.referee.iter_mut().for_each(|referee| referee.is_abandoning = true);
        Err(Fault::new("the call is abandoned"))
    }

    /// Faults if the engine stops on an offence.
    fn forbid_code(&self, offence: Offence, detail: &dyn Display, problem: impl Display) -> Result<()> {
        let kind = match offence {
            Offence::Depth | Offence::Locals => FaultKind::Depth,
            Offence::Runaway => FaultKind::Runaway,
            _ => FaultKind::Target,
        };
        let objection = self.referee.as_ref().and_then(|referee| referee.rulebook.objection(offence, detail));
        objection.map_or(Ok(()), |objection| Err(Fault::of(kind, problem).with_objection(&objection)))
    }

    /// Adds the engine's message to a new fault that plain hosting has too.
    #[cold]
    pub(super) fn explain(&self, fault: Fault) -> Fault {
        let offence = match fault.kind() {
            FaultKind::NullCall => Offence::NullCall,
            FaultKind::BadFunction => Offence::BadFunction,
            FaultKind::BadEntity => Offence::BadEntity,
            FaultKind::BadField => Offence::BadField,
            FaultKind::BadPointer => Offence::BadPointer,
            FaultKind::BadIndex => Offence::BadIndex,
            _ => return fault,
        };
        let innermost = self.referee.as_ref().and_then(|referee| referee.calls.last());
        self.explain_as(
            offence,
            &innermost.map(|call| self.describe_function(call.function)).unwrap_or_default(),
            fault,
        )
    }

    #[cold]
    pub(super) fn explain_as(&self, offence: Offence, detail: &dyn Display, fault: Fault) -> Fault {
        match self.referee.as_ref().and_then(|referee| referee.rulebook.objection(offence, detail)) {
            Some(objection) => fault.with_objection(&objection),
            None => fault,
        }
    }

    /// A function that an engine calls if a progs has it. There is none if the referee's engine would pass it over.
    pub(crate) fn entry_point(&self, progs: ProgsId, name: impl AsRef<[u8]>) -> Option<Func> {
        let is_called = |referee: &Referee| progs != ProgsId::BASE || referee.rulebook.calls(name.as_ref());
        self.function(progs, name.as_ref()).filter(|_| self.referee.as_deref().is_none_or(is_called))
    }

    /// The function with one of the names that spawn a class. Not every engine looks for one with a prefix.
    pub(super) fn spawner(&self, progs: ProgsId, class: &[u8], name: &[u8]) -> Option<Func> {
        if name == class { self.function(progs, name) } else { self.entry_point(progs, name) }
    }

    pub(crate) fn returns_to_engine(&self) -> u64 {
        self.referee.as_ref().map_or(0, |referee| referee.returns)
    }

    /// Whether an engine would take a number for a field.
    pub(crate) fn passes_for_field(&self, number: u32) -> bool {
        number < self.plain_fields() || self.fields().iter().any(|own| number.wrapping_sub(own.offset) < own.ty.words())
    }

    fn plain_fields(&self) -> u32 {
        self.progs()[0].module.entity_words() + ENGINES_FIELDS
    }

    /// The entities whose [watched field](Checks::watched_field) QuakeC has assigned, but for those taken from here.
    pub(crate) fn take_watched(&mut self) -> Vec<Entity> {
        self.referee.as_mut().map(|referee| std::mem::take(&mut referee.watched)).unwrap_or_default()
    }
}
