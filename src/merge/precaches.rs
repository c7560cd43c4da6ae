//! Keeps the addons' precaches behind the game's.
//!
//! An engine numbers models and sounds in the order of their precaches, and addons start before the game's `worldspawn`.
//! So what they precache is held in a queue until that has returned. If something is used sooner, as by `setmodel`, it is
//! precached then, after those of the game's whose order can be read from its code.
//!
//! It cannot be held any longer: nothing tells a map's last entity from the others, and afterwards it is too late. The
//! models of the map's entities therefore move up, which `numbering` records and `adoption` makes good.

use fixedbitset::FixedBitSet;
use foldhash::HashSet;

use super::assembler::Code;
use super::host::{AMBIENT_SOUND, MAKE_STATIC, PRECACHE_MODEL, PRECACHE_SOUND, SET_MODEL, WORLD, system_field};
use super::image::Image;
use super::lending::lent_calls;
use super::numbering::Numbering;
use super::placer::Placer;
use super::survey::Survey;
use crate::analysis::Game;
use crate::analysis::trace::{Conditional, Site};
use crate::builtins::rehearsal::{self, Needs};
use crate::isa::Opcode::{ADD_F, LOAD_S, NOT_S};
use crate::isa::RETURN_SLOT;
use crate::link::{ProgsId, Unit};
use crate::value::Type;

/// How many names a queue holds beyond one for each call in the addons, and at most. The rest cannot wait.
const SPARE_PLACES: usize = 16;
const MOST_PLACES: usize = 128;

/// One of an engine's lists of precaches.
struct List {
    name: &'static str,
    builtins: [u32; 2],
    /// The builtins that need a name to be on it, each with how many arguments it takes.
    users: &'static [(u32, usize)],
}

const MODELS: List = List { name: "model", builtins: PRECACHE_MODEL, users: &[(SET_MODEL.0, 2), (MAKE_STATIC, 1)] };
const SOUNDS: List = List { name: "sound", builtins: PRECACHE_SOUND, users: &[(AMBIENT_SOUND, 4)] };

/// The variables that say what a precache does just now.
#[derive(Clone, Copy)]
pub(super) struct Modes {
    /// An addon's is queued.
    pub is_held: u32,
    /// One in the game's code is an addon's, as the game would not have run that code by itself. It counts such calls.
    pub is_for_addon: u32,
    /// Any is skipped, as the level has loaded.
    pub is_too_late: u32,
}

/// There is none unless an addon can precache.
pub(super) struct Precaches {
    lists: Vec<&'static List>,
    /// The calls that have the game precache for an addon.
    lent: HashSet<(ProgsId, Site)>,
    pub modes: Modes,
    /// The function value that precaches what is queued, and then what `spawns` needs.
    pub release: u32,
    pub numbering: Option<Numbering>,
}

impl Precaches {
    pub(super) fn new(placer: &mut Placer) -> Option<Self> {
        let lists: Vec<&List> = [&MODELS, &SOUNDS]
            .into_iter()
            .filter(|list| !placer.inputs.late_spawns.is_empty() || placer.survey.addons_reach(&list.builtins))
            .collect();
        let first = lists.first()?;
        // The engines that save other games save the list too.
        let is_numbered = first.builtins == PRECACHE_MODEL && placer.inputs.base().module.game() == Game::NetQuake;
        let numbering = is_numbered.then(|| Numbering::generate(&mut placer.image));
        let [is_held, is_for_addon, is_too_late] = [(); 3].map(|()| placer.image.allocate(1));
        let release = placer.image.reserve("release_precaches");
        let lent = lent_calls(placer.survey);
        Some(Self { lists, lent, modes: Modes { is_held, is_for_addon, is_too_late }, release, numbering })
    }

    /// Whether a call has the game precache for an addon.
    pub(super) fn is_lent(&self, unit: &Unit, site: Site) -> bool {
        unit.id != ProgsId::BASE && self.lent.contains(&(unit.id, site))
    }

    /// Precedes such a call with 1, and follows it with -1.
    pub(super) fn count_lent_call(&self, image: &mut Image, code: &mut Code, change: f32) {
        code.op(ADD_F, self.modes.is_for_addon, image.number(change), self.modes.is_for_addon);
    }

    /// Every declaration of a builtin must have been placed.
    pub(super) fn wrap_builtins(&self, placer: &mut Placer) {
        let Needs { models, sounds } = &rehearsal::needs(&placer.inputs.base().module, &placer.inputs.late_spawns);
        let mut release = Code::default();
        release.copy(Type::Float, placer.image.number(0.0), self.modes.is_held);
        for list in &self.lists {
            let numbering = self.numbering.as_ref().filter(|_| list.builtins == PRECACHE_MODEL);
            let calls =
                placer.inputs.units().skip(1).flat_map(|unit| placer.inputs.builtin_calls(unit, &list.builtins));
            let places = (calls.count() + SPARE_PLACES).min(MOST_PLACES) as u32;
            let first = placer.image.allocate(places);
            let (queue, add) = (first..first + places, list.generate_adding(&mut placer.image, numbering));
            for place in queue.clone() {
                release.when(place, |code| code.call_with(add, &[(Type::String, place)]));
                release.copy(Type::String, placer.image.zeros(), place);
            }
            for name in if list.builtins == PRECACHE_MODEL { models } else { sounds } {
                release.call_with(add, &[(Type::String, placer.image.text(name))]);
            }
            let hasten = list.generate_hastening(placer, add);
            let hold = placer.image.routine(format!("hold_{}", list.name), 1, 0, |_, code, name| {
                code.when(self.modes.is_held, |code| {
                    for place in queue {
                        code.unless(place, |code| {
                            code.copy(Type::String, name, place);
                            code.leave_with(name);
                        });
                    }
                    code.call_with(hasten, &[(Type::String, name)]);
                    code.leave_with(name);
                });
                code.call_with(add, &[(Type::String, name)]);
                code.leave_with(name);
            });
            self.wrap_precaches(placer, list, hold, numbering);
            list.wrap_users(placer, first, hasten);
        }
        release.leave();
        placer.image.define(self.release, release);
    }

    fn wrap_precaches(&self, placer: &mut Placer, list: &List, hold: u32, numbering: Option<&Numbering>) {
        for (unit, value) in placer.declarations_of(&list.builtins) {
            let builtin = placer.image.displace(value);
            placer.image.define_routine(value, 1, 3, |image, code, name| {
                let (arguments, result) = ([(Type::String, name)], name + 3);
                code.when(self.modes.is_too_late, |code| code.leave_with(name));
                code.when((unit.id == ProgsId::BASE).then_some(self.modes.is_for_addon), |code| {
                    code.call_with(hold, &arguments);
                    code.leave_with(name);
                });
                if unit.id == ProgsId::BASE {
                    code.call_with(image.function(builtin), &arguments);
                    code.copy(Type::Vector, RETURN_SLOT, result);
                    numbering.inspect(|numbering| code.call_with(numbering.note_games, &arguments));
                    code.leave_with(result);
                }
            });
        }
    }
}

impl List {
    /// Generates the function that precaches a name for an addon at once.
    fn generate_adding(&self, image: &mut Image, numbering: Option<&Numbering>) -> u32 {
        image.routine(format!("add_{}", self.name), 1, 0, |image, code, name| {
            let builtin = image.builtin((self.builtins[0], &format!("precache_{}", self.name)));
            code.call_with(builtin, &[(Type::String, name)]);
            numbering.inspect(|numbering| code.call_with(numbering.note_addons, &[(Type::String, name)]));
            code.leave();
        })
    }

    /// Generates the function that precaches a name which cannot wait, behind those that the game is sure to begin with.
    fn generate_hastening(&self, placer: &mut Placer, add: u32) -> u32 {
        let (leading, has_led) = (self.leading_names(placer.survey), placer.image.allocate(1));
        placer.image.routine(format!("hasten_{}", self.name), 1, 0, |image, code, name| {
            let test = image.temporary();
            code.when_true(NOT_S, name, 0, test, Code::leave);
            code.unless(has_led, |code| {
                code.copy(Type::Float, image.number(1.0), has_led);
                leading.iter().for_each(|name| code.call_with(add, &[(Type::String, image.text(name))]));
            });
            code.call_with(add, &[(Type::String, name)]);
            code.leave();
        })
    }

    /// While the queue has a `first` name, whatever is used is precached on the spot.
    fn wrap_users(&self, placer: &mut Placer, first: u32, hasten: u32) {
        for &(number, arguments) in self.users {
            for (_, value) in placer.declarations_of(&[number]) {
                let builtin = placer.image.displace(value);
                placer.image.define_routine(value, arguments, 0, |image, code, first_argument| {
                    code.when(first, |code| {
                        let name = if number == MAKE_STATIC { image.temporary() } else { first_argument + 3 };
                        if number == MAKE_STATIC {
                            code.op(LOAD_S, first_argument, system_field(image, "model"), name);
                        }
                        code.call_with(hasten, &[(Type::String, name)]);
                    });
                    code.restore_arguments(first_argument, 0..arguments);
                    code.tail_call(image.function(builtin), arguments);
                });
            }
        }
    }

    /// What the game's `worldspawn` is sure to precache first, in order.
    fn leading_names<'a>(&self, survey: &Survey<'a>) -> Vec<&'a [u8]> {
        let (inputs, base) = (survey.inputs, survey.inputs.base());
        let (module, graph, leading) = (&base.module, inputs.graph(base), inputs.callers_of(base, &self.builtins));
        let enter = |function| (function, graph.calls(function).iter(), Conditional::of(module, function, |_| true));
        let root = module.global(WORLD).and_then(|symbol| inputs.function_in(base, symbol.slot));
        let (mut stack, mut names) = (Vec::from_iter(root.map(enter)), Vec::new());
        let mut seen = FixedBitSet::with_capacity(leading.len());
        while let Some((function, calls, conditional)) = stack.last_mut() {
            let Some(&(statement, callee)) = calls.next() else {
                stack.pop();
                continue;
            };
            let Some(callee) = callee.filter(|&callee| leading.contains(callee as usize)) else { continue };
            let site = Site { function: *function, statement };
            match survey.constant_argument(base, site, 0) {
                _ if conditional.contains(statement) => break,
                _ if module.has_code(callee) => stack.extend((!seen.put(callee as usize)).then(|| enter(callee))),
                Some(slot) => names.push(module.progs().string(module.initial(slot))),
                None => break,
            }
        }
        names
    }
}
