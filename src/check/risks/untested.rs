//! Entities that an addon takes as they come, although they are often the world or no player.
//!
//! What they are cannot be told from the files, so these are never proofs. Any test on the way counts as the right one.

use super::numbers::{FIND, FINDRADIUS};
use super::risk::NEARBY;
use crate::analysis::outline::{Action, Value};
use crate::check::flow::{Flow, Place};
use crate::link::ProgsId;

/// What hooks are on, each with the parameter that is the world when lava or a fall does the damage.
const ATTACKERS: [(&[u8], u32); 4] = [(b"__death", 1), (b"__Killed", 1), (b"__ClientObituary", 1), (b"__T_Damage", 2)];
/// Through how many calls a parameter is followed.
const MAX_CALLS: u32 = 3;

/// What to call an entity that may be the world.
pub(super) fn may_be_world(flow: &Flow, place: Place, entity: Value) -> Option<&'static str> {
    follow(flow, place, entity, MAX_CALLS, &|place, entity| {
        let function @ (progs, index) = flow.function(place);
        let is_attacker = |&(end, at): &(&[u8], u32)| {
            entity == Value::Parameter(at) && flow.module(progs).function_name(index).ends_with(end)
        };
        match entity {
            Value::Result(step) => {
                let is_search = matches!(flow.builtin_call(Place { progs, step })?.number, FIND | FINDRADIUS);
                (is_search && follows_at_once(flow, step, place)).then_some("what a search finds")
            }
            _ => (flow.is_hook(function) && ATTACKERS.iter().any(is_attacker)).then_some("the attacker"),
        }
    })
}

/// What to call an entity that may be no player.
pub(super) fn may_be_no_player(flow: &Flow, place: Place, entity: Value) -> Option<&'static str> {
    let from_hook = |place: Place, entity| {
        let function = flow.function(place);
        match entity {
            Value::Parameter(_) if flow.is_hook(function) => Some("a hook's argument"),
            Value::Global(slot)
                if flow.is_started(function) && flow.module(place.progs).global(b"other")?.slot == slot =>
            {
                Some("other")
            }
            _ => None,
        }
    };
    may_be_world(flow, place, entity).or_else(|| follow(flow, place, entity, MAX_CALLS, &from_hook))
}

/// Whether no branch lies between a step and a later one.
pub(super) fn follows_at_once(flow: &Flow, first: u32, last: Place) -> bool {
    let is_branch = |step| matches!(flow.step(Place { step, ..last }).action, Action::Branch { .. });
    (first..last.step).len() <= NEARBY && !(first..last.step).any(is_branch)
}

/// Goes back from a use to the calls that pass the entity on, as long as none of them depends on a test.
fn follow(
    flow: &Flow,
    place: Place,
    entity: Value,
    calls: u32,
    name: &dyn Fn(Place, Value) -> Option<&'static str>,
) -> Option<&'static str> {
    if place.progs == ProgsId::BASE || flow.is_conditional(place) {
        return None;
    }
    name(place, entity).or_else(|| {
        let (Value::Parameter(index), 1..) = (entity, calls) else { return None };
        let mut callers = flow.callers(flow.function(place)).iter().take_while(|_| flow.spend(1));
        callers.find_map(|&call| follow(flow, call, *flow.arguments(call).get(index as usize)?, calls - 1, name))
    })
}
