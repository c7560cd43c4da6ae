//! Finds the hooks and events that a progs declares by the names of its functions.

use super::{Cause, HostEvent};
use crate::analysis::{Module, Usage};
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
    pub(crate) parent: Option<u32>,
}

/// A `var` function `event__NAME`, which the host fills with whatever hooks `NAME`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct DeclaredEvent {
    pub name: Box<[u8]>,
    pub slot: u32,
}

impl Declared {
    pub(crate) fn parameters(&self, module: &Module) -> usize {
        module.parameter_slots(self.function).count()
    }

    /// Whether the arguments that a wrapper does not declare are sure to be still in their globals when it calls its
    /// parent. If not, they must be set aside for it.
    pub(crate) fn leaves_further_arguments(&self, module: &Module) -> bool {
        let instructions = || module.instructions(self.function);
        let calls_parent = |call: &Instruction| call.is_call() && Some(call.operands[0]) == self.parent;
        let Some((last, _)) = instructions().filter(|(_, instruction)| calls_parent(instruction)).last() else {
            // It may call on from another function.
            return self.parent.is_none();
        };
        let loops = instructions().any(|(at, instruction)| instruction.jump_target().is_some_and(|to| to <= at));
        !loops && !instructions().any(|(at, instruction)| at < last && instruction.is_call())
    }
}

pub(super) fn find(module: &Module) -> Result<(Vec<Declared>, Vec<DeclaredEvent>), Cause> {
    let mut hooks = Vec::new();
    for index in module.functions().filter(|&index| module.has_code(index)) {
        let name = module.function_name(index);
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
    if let Some(hook) = wrappers().find(|hook| HostEvent::named(&hook.name).is_some_and(HostEvent::is_private)) {
        return Err(Cause::WrapsOwnEvent { name: Shown(&hook.name).to_string() });
    }
    match stripped_wrapper(module, wrappers().filter(|hook| hook.parent.is_none()).collect()) {
        Some(hook) => Err(Cause::StrippedParent { name: Shown(&hook.name).to_string() }),
        None => Ok((hooks, events)),
    }
}

/// A stripped function variable shows as a null function without a name, which nothing assigns.
pub(in crate::link) fn is_stripped_variable(module: &Module, slot: u32) -> bool {
    let usage = module.usage(slot);
    let explained = Usage::NAMED | Usage::WRITTEN | Usage::ADDRESSED | Usage::LOCAL;
    slot >= RESERVED_SLOTS
        && usage.contains(Usage::AS_FUNCTION)
        && !usage.intersects(explained)
        && module.initial(slot) == 0
}

fn stripped_wrapper<'a>(module: &Module, orphans: Vec<&'a Declared>) -> Option<&'a Declared> {
    let is_stripped = |slot: u32| is_stripped_variable(module, slot);
    let calls_stripped = |hook: &&Declared| {
        module.instructions(hook.function).any(|(_, call)| call.is_call() && is_stripped(call.operands[0]))
    };
    let first = orphans.first().filter(|_| (RESERVED_SLOTS..module.slot_count()).any(is_stripped))?;
    Some(orphans.iter().copied().find(calls_stripped).unwrap_or(first))
}
