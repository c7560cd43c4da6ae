//! Carries raw hooks through an engine's saved games, which hold no function variables.
//!
//! A hook that a start-up function attaches is attached again as the game loads. For any other, each function variable
//! gets a saved float that tells its value, and the first frame after loading sets the variables from those.

use std::collections::BTreeSet;

use super::assembler::Code;
use super::chains::Chains;
use super::host::START_FUNCTIONS;
use super::image::{Image, Word};
use super::inputs::Presence;
use super::placer::Placer;
use super::survey::Survey;
use crate::analysis::Usage;
use crate::analysis::trace::{Access, Site};
use crate::isa::Opcode::{ADD_F, EQ_F, EQ_FNC, NE_F, NE_FNC};
use crate::isa::{RETURN_SLOT, argument_slot};
use crate::link::{ProgsId, Unit};
use crate::value::Type;

/// A function variable: the name that its float is saved under, and its place.
pub(super) type Variable = (Vec<u8>, u32);

#[derive(Clone, Copy, Debug)]
pub(super) struct Recorder {
    /// The function value that writes the floats.
    record: u32,
    /// Set until the next frame, as an addon may put the function that it displaced away only afterwards.
    is_due: u32,
}

impl Recorder {
    pub(super) fn new(image: &mut Image) -> Self {
        Self { record: image.reserve("record_hooks"), is_due: image.allocate(1) }
    }

    /// Follows an `externset` that [attaches a hook late](is_late_hook).
    pub(super) fn note_hook(self, image: &mut Image, code: &mut Code) {
        code.copy(Type::Float, image.number(1.0), self.is_due);
        code.call(image.function(self.record), 0);
    }

    /// Starts a frame: records the hooks if that is due, or restores them if a game has been loaded.
    pub(super) fn watch(self, placer: &mut Placer, chains: &Chains, code: &mut Code, variables: Vec<Variable>) {
        let Self { record, is_due } = self;
        let (encode, decode) = generate_codec(placer, chains, &variables);
        // The floats hold function numbers, so a game that another merge saved must not find them by name.
        let names = placer.image.progs.functions.iter().flat_map(|function| placer.image.progs.string(function.name));
        let owner = format!("hooks{:08x}", crc32fast::hash(&names.copied().collect::<Vec<u8>>()));
        // The two counts of recordings differ only when the first has come from a saved game.
        let [recordings, seen] = [(); 2].map(|()| placer.image.allocate(1));
        placer.image.save(recordings, &owner, b"recordings");
        let (mut recorder, mut restorer, test) = (Code::default(), Code::default(), placer.image.temporary());
        for (name, global) in variables {
            let known = placer.image.variable(Word::Function(placer.image.progs.globals[global as usize]));
            let number = placer.image.allocate(1);
            placer.image.save(number, &owner, &name);
            recorder.when_true(NE_FNC, global, known, test, |code| {
                code.copy(Type::Function, global, known);
                code.call_with(encode, &[(Type::Function, global)]);
                code.copy(Type::Float, RETURN_SLOT, number);
            });
            restorer.when(number, |code| {
                code.call_with(decode, &[(Type::Float, number), (Type::Function, global)]);
                code.copy(Type::Function, RETURN_SLOT, global);
            });
            restorer.copy(Type::Function, global, known);
        }
        recorder.op(ADD_F, seen, placer.image.number(1.0), seen);
        recorder.copy(Type::Float, seen, recordings);
        recorder.leave();
        placer.image.define(record, recorder);
        restorer.copy(Type::Float, recordings, seen);
        restorer.leave();

        code.when_true(NE_F, recordings, seen, test, |code| {
            code.call(placer.image.generate("restore_hooks", restorer), 0)
        });
        code.when(is_due, |code| {
            code.copy(Type::Float, placer.image.number(0.0), is_due);
            code.call(placer.image.function(record), 0);
        });
    }
}

pub(super) fn has_late_hooks(survey: &Survey) -> bool {
    survey.requests.keys().any(|&(progs, site)| is_late_hook(survey, survey.inputs.unit(progs), site))
}

pub(super) fn is_late_hook(survey: &Survey, unit: &Unit, site: Site) -> bool {
    let is_start = START_FUNCTIONS.iter().any(|start| start.as_bytes() == unit.module.function_name(site.function))
        && survey.inputs.graph(unit).is_unreferenced(site.function)
        && survey.inputs.of(unit).presence != Presence::Requested;
    !is_start && attaches_hook(survey, unit, site)
}

/// Whether a call of a multiprogs builtin may set a function.
pub(super) fn attaches_hook(survey: &Survey, unit: &Unit, site: Site) -> bool {
    let request = &survey.requests[&(unit.id, site)];
    let sets_function =
        |owner: &&Unit| request.names.symbols(&owner.module).iter().any(|(_, symbol)| symbol.ty == Type::Function);
    request.access == Access::Write && survey.scope(unit.id, request.number).iter().any(sets_function)
}

/// The function globals that `externset` may write, and those that addons assign, with their places.
pub(super) fn function_variables(placer: &mut Placer, chains: &Chains) -> Vec<Variable> {
    let inputs = placer.inputs;
    let labelled = |unit, name: &[u8]| [inputs.of(unit).label.as_bytes(), b" ", name].concat();
    let mut variables: Vec<_> =
        chains.variables.iter().map(|(name, global)| (labelled(inputs.base(), name), *global)).collect();
    for unit in placer.inputs.units() {
        for (name, symbol) in unit.module.globals().filter(|(_, symbol)| symbol.ty == Type::Function) {
            let is_assigned = unit.id != ProgsId::BASE && unit.module.usage(symbol.slot).contains(Usage::WRITTEN);
            let is_kept = placer.has_storage(unit, symbol.slot);
            if is_kept && (is_assigned || placer.survey.is_set_by_name(unit, symbol.slot)) {
                variables.push((labelled(unit, name), placer.storage(unit, symbol.slot)));
            }
        }
    }
    variables
}

/// Generates the functions from a function value to one more than its number, and back.
/// They know the addons' functions and those of the base that another progs can get hold of.
fn generate_codec(placer: &mut Placer, chains: &Chains, variables: &[Variable]) -> (u32, u32) {
    let (base, graph) = (placer.inputs.base(), placer.inputs.graph(placer.inputs.base()));
    let named = base.module.globals().filter(|(_, symbol)| placer.survey.is_named(base, symbol.slot));
    let writers = placer.survey.requests.keys().filter(|(progs, _)| *progs == ProgsId::BASE);
    let values: BTreeSet<u32> = (named.filter_map(|(_, symbol)| graph.function_in(&base.module, symbol.slot)))
        .chain(writers.flat_map(|(_, site)| graph.mentions(site.function)).copied())
        .chain(variables.iter().map(|&(_, global)| placer.image.progs.globals[global as usize]))
        .chain(placer.addon_functions())
        .chain(chains.values.iter().copied())
        .chain([0])
        .collect();
    let (mut encode, mut decode, test) = (Code::default(), Code::default(), placer.image.temporary());
    for value in values {
        let (function, number) = (placer.image.function(value), placer.image.number((value + 1) as f32));
        encode.when_true(EQ_FNC, argument_slot(0), function, test, |code| code.leave_with(number));
        decode.when_true(EQ_F, argument_slot(0), number, test, |code| code.leave_with(function));
    }
    encode.leave_with(placer.image.number(0.0));
    decode.leave_with(argument_slot(1));
    (placer.image.generate("number_of_function", encode), placer.image.generate("function_of_number", decode))
}
