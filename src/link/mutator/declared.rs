//! Finds the hooks and events that a progs declares by the names of its functions.

use super::Cause;
use crate::analysis::{Module, Usage, name_at};
use crate::isa::{Instruction, RESERVED_SLOTS};
use crate::text::{Shown, suggestion};
use crate::value::Type;

const WRAP: &[u8] = b"wrap__";
const PARENT: &[u8] = b"parent__";
const ON: &[u8] = b"on__";
const EVENT: &[u8] = b"event__";

/// How a hook relates to what it hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HookKind {
    /// `wrap__NAME`, which runs in its place.
    Wrapper,
    /// `on__NAME`, which runs after it.
    Listener,
}

/// A `wrap__NAME` or `on__NAME` function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declared {
    /// Which of the two it is.
    pub kind: HookKind,
    /// `NAME`.
    pub name: Box<[u8]>,
    /// Its index in its own progs.
    pub function: u32,
    /// The global `parent__NAME`. A wrapper that never calls on has none.
    pub parent: Option<u32>,
}

/// A `var` function `event__NAME`, which the host fills with whatever hooks `NAME`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeclaredEvent {
    /// `NAME`.
    pub name: Box<[u8]>,
    /// Its global.
    pub slot: u32,
}

impl Declared {
    /// How many parameters it declares.
    pub fn parameters(&self, module: &Module) -> usize {
        module.parameter_slots(self.function).count()
    }

    /// Whether the arguments that a wrapper does not declare are sure to be still in their globals when it calls its
    /// parent. If not, they must be set aside for it.
    pub fn leaves_further_arguments(&self, module: &Module) -> bool {
        let instructions = || module.instructions(self.function);
        let is_call = |instruction: &Instruction| instruction.meaning().call_arguments().is_some();
        let calls_parent =
            |instruction: &Instruction| is_call(instruction) && Some(instruction.operands[0]) == self.parent;
        let Some((last, _)) = instructions().filter(|(_, instruction)| calls_parent(instruction)).last() else {
            // It may call on from another function.
            return self.parent.is_none();
        };
        let loops = instructions().any(|(at, instruction)| instruction.jump_target().is_some_and(|to| to <= at));
        !loops && !instructions().any(|(at, instruction)| at < last && is_call(instruction))
    }
}

pub(super) fn find(module: &Module) -> Result<(Vec<Declared>, Vec<DeclaredEvent>), Cause> {
    let mut hooks = Vec::new();
    for (index, function) in (0..).zip(&module.progs().functions).filter(|(_, function)| function.entry > 0) {
        let name = name_at(module.progs(), function.name);
        if name.starts_with(PARENT) || name.starts_with(EVENT) {
            return Err(Cause::NotAVariable { name: Shown(name).to_string() });
        }
        let wrapper = name.strip_prefix(WRAP).map(|name| (HookKind::Wrapper, name));
        if let Some((kind, name)) = wrapper.or_else(|| Some((HookKind::Listener, name.strip_prefix(ON)?))) {
            let parent = module.global(&[PARENT, name].concat()).filter(|_| kind == HookKind::Wrapper);
            hooks.push(Declared { kind, name: name.into(), function: index, parent: parent.map(|symbol| symbol.slot) });
        }
    }
    let wrappers = || hooks.iter().filter(|hook| hook.kind == HookKind::Wrapper);
    let wrapped: foldhash::HashSet<&[u8]> = wrappers().map(|hook| &*hook.name).collect();
    let mut events = Vec::new();
    for (name, symbol) in module.globals().filter(|(name, _)| name.starts_with(PARENT) || name.starts_with(EVENT)) {
        if symbol.ty != Type::Function || !module.usage(symbol.slot).is_settable() {
            // The game's own variables may have such names.
            if name.starts_with(EVENT) {
                continue;
            }
            return Err(Cause::NotAVariable { name: Shown(name).to_string() });
        }
        if let Some(name) = name.strip_prefix(EVENT) {
            events.push(DeclaredEvent { name: name.into(), slot: symbol.slot });
        } else if let Some(name) = name.strip_prefix(PARENT).filter(|name| !wrapped.contains(name)) {
            let suggestion = suggestion(name, wrapped.iter().copied());
            return Err(Cause::ParentWithoutWrapper { name: Shown(name).to_string(), suggestion });
        }
    }
    if let Some(hook) =
        wrappers().find(|hook| super::HostEvent::named(&hook.name).is_some_and(|event| event.is_private()))
    {
        return Err(Cause::WrapsOwnEvent { name: Shown(&hook.name).to_string() });
    }
    match stripped_wrapper(module, wrappers().filter(|hook| hook.parent.is_none()).collect()) {
        Some(hook) => Err(Cause::StrippedParent { name: Shown(&hook.name).to_string() }),
        None => Ok((hooks, events)),
    }
}

/// A stripped parent shows as a null function without a name, which nothing assigns.
fn stripped_wrapper<'a>(module: &Module, orphans: Vec<&'a Declared>) -> Option<&'a Declared> {
    let is_stripped = |slot: u32| {
        let usage = module.usage(slot);
        let explained = Usage::NAMED | Usage::WRITTEN | Usage::ADDRESSED | Usage::LOCAL;
        usage.contains(Usage::AS_FUNCTION) && !usage.intersects(explained) && module.initial(slot) == 0
    };
    let calls_stripped = |hook: &&Declared| {
        let mut calls =
            module.instructions(hook.function).filter(|(_, call)| call.meaning().call_arguments().is_some());
        calls.any(|(_, call)| is_stripped(call.operands[0]))
    };
    let first = orphans.first().filter(|_| (RESERVED_SLOTS..module.slot_count()).any(is_stripped))?;
    Some(orphans.iter().copied().find(calls_stripped).unwrap_or(first))
}
