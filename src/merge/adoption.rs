//! Generates the code that takes over a game which was saved without the addons.
//!
//! An engine spawns the map, and then replaces every entity, and the globals that the file has. So the game's numbers of
//! models are those of the plain game, and the addons' entities are gone. The first frame sees that from a field which
//! the world has lost. It translates the numbers, and has the addons make their entities again.

use super::assembler::Code;
use super::host::{NEXT_ENTITY, SET_MODEL, SPAWN, system_field};
use super::image::{Image, Word};
use super::model_numbers::Holders;
use super::numbering::Numbering;
use super::placer::Placer;
use super::precaches::Precaches;
use super::saves::attaches_hook;
use super::strays::Strays;
use super::survey::Survey;
use crate::isa::Opcode::{ADD_F, ADDRESS, EQ_F, GT_F, LOAD_F, MUL_F, OR_F, STOREP_F, SUB_F};
use crate::isa::RETURN_SLOT;
use crate::link::Unit;
use crate::link::mutator::HostEvent;
use crate::value::Type;

/// How many statements of a frame go to translating: half of what id's engine and QuakeSpasm allow a call.
const STATEMENTS_PER_FRAME: f32 = 50_000.0;

/// There is none if a saved game of the plain game needs nothing.
#[derive(Clone, Copy)]
pub(super) struct Adoption {
    /// A constant that holds a field. The world has it set, and so has an entity whose model's number is right already.
    mark: u32,
    /// Set while there are entities left to translate.
    is_translating: u32,
}

impl Adoption {
    pub(super) fn new(placer: &mut Placer, precaches: Option<&Precaches>) -> Option<Self> {
        let is_needed =
            precaches.is_some_and(|precaches| precaches.numbering.is_some()) || spawns_entities(placer.survey);
        is_needed.then(|| Self { mark: placer.image.field("merged"), is_translating: placer.image.allocate(1) })
    }

    /// Follows the start of the addons, while the world can still be written to.
    pub(super) fn mark_world(self, image: &mut Image, code: &mut Code) {
        self.mark_entity(image.zeros(), image, code);
    }

    fn mark_entity(self, entity: u32, image: &mut Image, code: &mut Code) {
        let pointer = image.temporary();
        code.op(ADDRESS, entity, self.mark, pointer);
        code.op(STOREP_F, image.number(1.0), pointer, 0);
    }

    /// Starts a frame. Every function of the addons must have been copied. `tell` gives an event to an addon that is on.
    pub(super) fn watch(
        self,
        placer: &mut Placer,
        precaches: Option<&Precaches>,
        code: &mut Code,
        tell: impl Fn(&mut Placer, &mut Code, &Unit, HostEvent),
    ) {
        let strays = spawns_entities(placer.survey).then(|| Strays::list(placer, code));
        let (mut adopt, image) = (Code::default(), &mut placer.image);
        // The world cannot be marked again, so later saved games have this.
        let is_adopted = image.allocate(1);
        image.save(is_adopted, "merge", b"adopted");
        adopt.copy(Type::Float, image.number(1.0), is_adopted);
        strays.inspect(|strays| strays.unlink(image, &mut adopt));
        if let Some(numbering) = precaches.and_then(|precaches| precaches.numbering) {
            let translate_more = self.translate(placer, &mut adopt, numbering);
            code.when(self.is_translating, |code| code.call(translate_more, 0));
        }
        if strays.is_some() {
            let is_too_late = precaches.map(|precaches| precaches.modes.is_too_late);
            is_too_late.inspect(|&mode| adopt.copy(Type::Float, placer.image.number(1.0), mode));
            replace_entities(placer, &mut adopt, tell);
            is_too_late.inspect(|&mode| adopt.copy(Type::Float, placer.image.number(0.0), mode));
        }
        adopt.leave();

        let image = &mut placer.image;
        let test = image.temporary();
        code.op(LOAD_F, image.zeros(), self.mark, test);
        code.op(OR_F, test, is_adopted, test);
        code.unless(test, |code| code.call(image.generate("adopt", adopt), 0));
    }

    /// Adds the translation of the globals and of the first entities. Gives the function that goes on with the rest.
    fn translate(self, placer: &mut Placer, code: &mut Code, numbering: Numbering) -> u32 {
        let base = placer.inputs.base();
        let Holders { globals, fields } = Holders::of(&base.module, placer.inputs.graph(base));
        let (translate_more, test) =
            (self.generate_walk(&mut placer.image, numbering, &fields), placer.image.temporary());
        let (name, number) = numbering.moved;
        code.when(name, |code| {
            // DarkPlaces and some others save their list of models, and have put the plain game's back.
            code.call_with(numbering.number_of, &[(Type::String, name)]);
            code.when_true(EQ_F, RETURN_SLOT, number, test, |code| {
                for global in globals.into_iter().map(|slot| placer.storage(base, slot)) {
                    code.call_with(numbering.translate, &[(Type::Float, global)]);
                    code.copy(Type::Float, RETURN_SLOT, global);
                }
                code.copy(Type::Float, placer.image.number(1.0), self.is_translating);
                code.call(translate_more, 0);
            });
        });
        for (_, value) in placer.declarations_of(&[SET_MODEL.0]) {
            let inner = placer.image.displace(value);
            placer.image.define_routine(value, 2, 0, |image, code, entity| {
                code.when(self.is_translating, |code| code.when(entity, |code| self.mark_entity(entity, image, code)));
                code.restore_arguments(entity, 0..2);
                code.tail_call(image.function(inner), 2);
            });
        }
        translate_more
    }

    /// Generates the function that translates as many entities as a frame has time for.
    fn generate_walk(self, image: &mut Image, numbering: Numbering, fields: &[u32]) -> u32 {
        let entity = image.allocate(1);
        image.routine("translate_entities", 0, 2, |image, code, left| {
            let (cost, test, again, count) = (left + 1, image.temporary(), code.label(), (fields.len() + 1) as f32);
            // The most statements that one entity can take.
            code.op(MUL_F, numbering.further_runs, image.number(2.0 * count), cost);
            code.op(ADD_F, cost, image.number(9.0 + 11.0 * count), cost);
            code.copy(Type::Float, image.number(STATEMENTS_PER_FRAME), left);
            code.place(again);
            code.call_with(image.builtin(NEXT_ENTITY), &[(Type::Entity, entity)]);
            code.copy(Type::Entity, RETURN_SLOT, entity);
            code.unless(entity, |code| {
                code.copy(Type::Float, image.zeros(), self.is_translating);
                code.leave();
            });
            let translate = |code: &mut Code, field: u32| {
                code.when_true(LOAD_F, entity, field, test, |code| {
                    code.call_with(numbering.translate, &[(Type::Float, test)]);
                    code.op(ADDRESS, entity, field, test);
                    code.op(STOREP_F, RETURN_SLOT, test, 0);
                });
            };
            code.op(LOAD_F, entity, self.mark, test);
            code.unless(test, |code| translate(code, system_field(image, "modelindex")));
            fields.iter().for_each(|&offset| translate(code, image.constant(&[Word::Field(offset)])));
            code.op(SUB_F, left, cost, left);
            code.op(GT_F, left, cost, test);
            code.goto_if(test, again);
            code.leave();
        })
    }
}

/// An addon's variables name entities that the saved game has given to other things, so they get blank ones, which it can
/// go on writing to. If it makes its entities as a level starts, it makes them again.
fn replace_entities(placer: &mut Placer, code: &mut Code, tell: impl Fn(&mut Placer, &mut Code, &Unit, HostEvent)) {
    let survey = placer.survey;
    let addons: Vec<&Unit> = survey.inputs.in_order().skip(1).collect();
    for global in addons.iter().flat_map(|unit| entity_variables(placer, unit)).collect::<Vec<_>>() {
        code.when(global, |code| {
            code.call(placer.image.builtin(SPAWN), 0);
            code.copy(Type::Entity, RETURN_SLOT, global);
        });
    }
    for unit in addons {
        let at_start = can_spawn_again(survey, unit, &["initents", "on__enable"]);
        let when_ready = can_spawn_again(survey, unit, &["on__map_ready"]);
        if at_start {
            tell(placer, code, unit, HostEvent::Disable);
            entity_variables(placer, unit)
                .into_iter()
                .for_each(|global| code.copy(Type::Entity, placer.image.zeros(), global));
            tell(placer, code, unit, HostEvent::Enable);
        }
        if when_ready {
            tell(placer, code, unit, HostEvent::MapReady);
        }
    }
}

/// Whether an addon does, or can have the game do so.
fn spawns_entities(survey: &Survey) -> bool {
    survey.addons_reach(&[SPAWN.0])
}

/// The places of an addon's own globals that hold entities.
fn entity_variables(placer: &mut Placer, unit: &Unit) -> Vec<u32> {
    let slots = unit.module.globals().filter(|(_, symbol)| symbol.ty == Type::Entity).map(|(_, symbol)| symbol.slot);
    let own = slots.filter(|&slot| slot >= unit.module.system_slots() && !unit.is_alias(slot));
    let placed: Vec<u32> = own.filter(|&slot| placer.has_storage(unit, slot)).collect();
    placed.into_iter().map(|slot| placer.storage(unit, slot)).collect()
}

/// Whether these functions of an addon spawn entities. Those that attach a raw hook would attach it twice.
fn can_spawn_again(survey: &Survey, unit: &Unit, functions: &[&str]) -> bool {
    let started = survey.inputs.called_from(unit, functions);
    let mut requests = survey.requests.keys().filter(|(progs, _)| *progs == unit.id).map(|&(_, site)| site);
    survey.inputs.builtin_calls(unit, &[SPAWN.0]).any(|site| started.contains(site.function as usize))
        && !requests.any(|site| started.contains(site.function as usize) && attaches_hook(survey, unit, site))
}
