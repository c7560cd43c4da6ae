//! Generates the code that records, as a map loads, which number each of the game's models would have without addons.
//!
//! The record is a list of runs of models whose numbers have all moved by the same amount. Each is a vector: the first
//! number in the plain game, the first here, and the one after the last here. Plain bytecode has no arrays, so the list
//! is searched by unrolled code, and a new run pushes the others along. The newest is first, and unused places are zero.

use super::assembler::Code;
use super::host::{REMOVE, SET_MODEL, SPAWN, system_field};
use super::image::Image;
use crate::isa::Opcode::{ADD_F, AND_F, GE_F, LOAD_F, LT_F, NE_F, SUB_F};
use crate::isa::RETURN_SLOT;
use crate::value::Type;

/// An addon's precaches start one run, and each stretch of them that the game repeats two more.
const RUNS: u32 = 64;

/// Its functions, as constants that hold them, and its variables.
#[derive(Clone, Copy)]
pub(super) struct Numbering {
    /// Each takes the name of a model that has just been precached.
    pub note_games: u32,
    pub note_addons: u32,
    /// From a model's name to its number now.
    pub number_of: u32,
    /// From a number of the plain game to that of the same model here.
    pub translate: u32,
    /// How many runs follow the first.
    pub further_runs: u32,
    /// The name of a model that has moved, if any has, and its number here.
    pub moved: (u32, u32),
}

#[derive(Clone, Copy)]
struct Run {
    plain: u32,
    start: u32,
    end: u32,
}

impl Numbering {
    pub(super) fn generate(image: &mut Image) -> Self {
        let first = image.allocate(3 * RUNS);
        let run = |at| Run { plain: first + 3 * at, start: first + 3 * at + 1, end: first + 3 * at + 2 };
        let runs: Vec<Run> = (0..RUNS).map(run).collect();
        // `next` is the number that the plain game would give a new model.
        let [next, further_runs, moved_name, moved_number] = [(); 4].map(|()| image.allocate(1));
        let (number_of, newest, test, one) = (generate_probe(image), runs[0], image.temporary(), image.number(1.0));

        // The map's own models come before the first precache, and never move.
        let note_addons = image.routine("note_addons_model", 1, 0, |_, code, name| {
            code.unless(next, |code| {
                code.call_with(number_of, &[(Type::String, name)]);
                code.copy(Type::Float, RETURN_SLOT, next);
                code.copy(Type::Float, RETURN_SLOT, newest.end);
            });
            code.leave();
        });
        let note_games = image.routine("note_games_model", 1, 1, |_, code, name| {
            let (number, is_new) = (name + 3, code.label());
            code.call_with(note_addons, &[(Type::String, name)]);
            code.call_with(number_of, &[(Type::String, name)]);
            code.copy(Type::Float, RETURN_SLOT, number);
            for run in &runs {
                code.goto_unless(run.end, is_new);
                code.op(GE_F, number, run.start, test);
                code.op(LT_F, number, run.end, test + 1);
                code.when_true(AND_F, test, test + 1, test, Code::leave);
            }
            // The list is full.
            code.leave();
            code.place(is_new);
            code.when_true(NE_F, number, newest.end, test, |code| {
                runs.windows(2).rev().for_each(|pair| code.copy(Type::Vector, pair[0].plain, pair[1].plain));
                code.copy(Type::Float, next, newest.plain);
                code.copy(Type::Float, number, newest.start);
                code.op(ADD_F, further_runs, one, further_runs);
            });
            code.when_true(NE_F, number, next, test, |code| {
                code.copy(Type::String, name, moved_name);
                code.copy(Type::Float, number, moved_number);
            });
            code.op(ADD_F, number, one, newest.end);
            code.op(ADD_F, next, one, next);
            code.leave();
        });
        let translate = image.routine("translate_model", 1, 0, |_, code, number| {
            for run in &runs {
                code.when_true(GE_F, number, run.plain, test, |code| {
                    code.op(SUB_F, number, run.plain, number);
                    code.op(ADD_F, number, run.start, number);
                    code.leave_with(number);
                });
            }
            code.leave_with(number);
        });
        Self { note_games, note_addons, number_of, translate, further_runs, moved: (moved_name, moved_number) }
    }
}

/// Only `setmodel` tells a model's number. While a map loads, the next entity takes the place of the one used for that.
fn generate_probe(image: &mut Image) -> u32 {
    image.routine("number_of_model", 1, 4, |image, code, name| {
        let (entity, number) = (name + 3, name + 4);
        code.call(image.builtin(SPAWN), 0);
        code.copy(Type::Entity, RETURN_SLOT, entity);
        code.call_with(image.builtin(SET_MODEL), &[(Type::Entity, entity), (Type::String, name)]);
        code.op(LOAD_F, entity, system_field(image, "modelindex"), number);
        code.call_with(image.builtin(REMOVE), &[(Type::Entity, entity)]);
        code.leave_with(number);
    })
}
