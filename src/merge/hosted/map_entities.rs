//! Raises `map_entity`. An engine calls a class's function by its name, so each name goes to a stub that raises it first.

use std::collections::BTreeSet;

use super::script::Script;
use crate::analysis::Module;
use crate::isa::Opcode::{EQ_E, EQ_S, LOAD_S, NE_S, NOT_S};
use crate::isa::{Kind, Meaning, RETURN_SLOT, argument_slot};
use crate::merge::assembler::Code;
use crate::merge::host::REMOVE;
use crate::merge::image::Image;
use crate::merge::inputs::Inputs;
use crate::merge::placer::Placer;
use crate::value::Type;

pub(in crate::merge) struct MapEntities {
    /// The function that raises the event and spawns, and the variable in which a stub gives it the class's function.
    visit: u32,
    pending: u32,
    /// The function value that finds a class's function by its name, and the constants that it chooses from.
    look_up: u32,
    classes: Vec<(u32, u32)>,
    /// The entity that is being shown. It becomes the world if that is removed.
    shown: u32,
}

impl MapEntities {
    pub(super) fn new(placer: &mut Placer, this: u32, raise: u32, has_loaded: u32) -> Self {
        let image = &mut placer.image;
        let (pending, shown, look_up) = (image.allocate(1), image.allocate(1), image.reserve("function_of_class"));
        let visit = Script::function(image, "spawn_map_entity", 0, |script, [function, class, is_dropped]| {
            let (classname, world) = (script.field("classname"), script.image.zeros());
            script.code.copy(Type::Function, pending, function);
            // A saved game or a map's key has put the stub in a field.
            script.code.when(has_loaded, |code| code.tail_call(function, 0));
            script.code.op(LOAD_S, this, classname, class);
            script.code.copy(Type::Entity, this, shown);
            let result = script.call(raise, &[world, world, this]);
            script.code.copy(Type::Float, result, is_dropped);
            script.code.unless(shown, Code::leave);
            script.unless(is_dropped, |script| {
                let now = script.op(LOAD_S, this, classname);
                let has_changed = script.op(NE_S, now, class);
                script.when(has_changed, |script| {
                    script.code.call_with(script.image.function(look_up), &[(Type::String, now)]);
                    script.code.copy(Type::Function, RETURN_SLOT, function);
                });
                script.code.when(function, |code| code.tail_call(function, 0));
            });
            script.call_builtin(REMOVE, &[(Type::Entity, this)]);
        });
        Self { visit, pending, look_up, classes: Vec::new(), shown }
    }

    /// The classes that the game may have, and those that mutators await.
    ///
    /// Any function without parameters can be named by a map. Those that the game plainly has for itself keep their names,
    /// unless a mutator awaits them.
    pub(in crate::merge) fn classes(inputs: &Inputs) -> Vec<&[u8]> {
        let (base, mut classes) = (inputs.base(), Vec::new());
        let (game, graph, compared) = (&base.module, inputs.graph(base), compared_functions(&base.module));
        let addons = inputs.units().filter_map(|unit| inputs.of(unit).addon.as_ref());
        let awaited: BTreeSet<&[u8]> = addons.flat_map(|addon| addon.awaited_classes()).collect();
        for (name, symbol) in game.globals().filter(|(_, symbol)| symbol.ty == Type::Function) {
            let Some(function) = inputs.function_in(base, symbol.slot).filter(|&own| game.has_code(own)) else {
                continue;
            };
            let is_frame = || game.instructions(function).any(|(_, own)| own.meaning() == Meaning::State);
            let is_internal = !graph.is_unreferenced(function)
                && !awaited.contains(name)
                && (compared.contains(&function) || name.first().is_some_and(u8::is_ascii_uppercase) || is_frame());
            classes.extend((!is_internal && !game.has_parameters(function)).then_some(name));
        }
        let is_function = |name: &[u8]| {
            inputs.units().any(|unit| unit.module.global(name).is_some_and(|symbol| symbol.ty == Type::Function))
        };
        classes.extend(awaited.into_iter().filter(|class| !is_function(class)));
        classes
    }

    /// Gives the function value that is to have a class's name, for the one that spawns it.
    pub(in crate::merge) fn stub(&mut self, image: &mut Image, class: &[u8], value: u32) -> u32 {
        let (mut code, function) = (Code::default(), image.function(value));
        self.classes.push((image.text(class), function));
        code.copy(Type::Function, function, self.pending);
        code.tail_call(self.visit, 0);
        image.add([b"class_", class].concat(), code)
    }

    /// Every class must have its stub, and every declaration of a builtin must have been placed.
    pub(in crate::merge) fn finish(&self, placer: &mut Placer) {
        let (mut code, test, null) = (Code::default(), placer.image.temporary(), placer.image.zeros());
        code.when_true(NOT_S, argument_slot(0), 0, test, |code| code.leave_with(null));
        for &(class, function) in &self.classes {
            code.when_true(EQ_S, argument_slot(0), class, test, |code| code.leave_with(function));
        }
        code.leave_with(null);
        placer.image.define(self.look_up, code);

        // Nothing else tells that an entity is gone, as another may have its place at once.
        for (_, value) in placer.declarations_of(&[REMOVE.0]) {
            let (mut code, inner) = (Code::default(), placer.image.displace(value));
            code.when_true(EQ_E, argument_slot(0), self.shown, test, |code| code.copy(Type::Entity, null, self.shown));
            code.tail_call(placer.image.function(inner), 1);
            placer.image.define(value, code);
        }
    }
}

/// The functions that a game compares values with. A stub from a saved game would not be equal to one.
fn compared_functions(game: &Module) -> BTreeSet<u32> {
    let comparisons = game.code().iter().filter(|own| matches!(own.meaning(), Meaning::Compare(_, Kind::Function, ..)));
    comparisons.flat_map(|own| [own.operands[0], own.operands[1]]).map(|slot| game.initial(slot)).collect()
}
