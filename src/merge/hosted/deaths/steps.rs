//! Generates [the steps](crate::link::mutator::deaths) of the watch for deaths.

use crate::isa::Opcode::*;
use crate::link::mutator::deaths::{CREATURE_FLAGS, Deaths, Life, PLAYER_CLASS};
use crate::merge::host::NEXT_ENTITY;
use crate::merge::hosted::script::Script;
use crate::merge::image::Image;
use crate::value::Type;

/// How many statements of a frame go to checking entities, of the 100,000 that id's engine and QuakeSpasm allow a call.
/// The next frame goes on with those that are left.
const STATEMENTS_PER_FRAME: f32 = 30_000.0;
/// The most that passing one entity takes, and that looking at it does before the classes are tried.
const PASSING_COST: f32 = 14.0;
const LOOKING_COST: f32 = 50.0;

/// The variables of the watch.
#[derive(Clone, Copy)]
pub(super) struct State {
    /// The field that holds a [`Life`].
    life: u32,
    /// The victim and the attacker of the innermost blow, each with the frags that it had. Without one, the world.
    pub blow: [(u32, u32); 2],
    /// The player who is committing suicide.
    pub quitter: u32,
    statements_left: u32,
}

/// Constants that hold functions. Each takes an entity, and those that may raise a death take its attacker too.
#[derive(Clone, Copy)]
pub(super) struct Steps {
    pub is_creature: u32,
    pub look_at: u32,
    pub check: u32,
    pub raise: u32,
}

impl State {
    pub(super) fn new(image: &mut Image) -> Self {
        let (life, blow) = (image.field("life"), [(); 2].map(|()| (image.allocate(1), image.allocate(1))));
        Self { life, blow, quitter: image.allocate(1), statements_left: image.allocate(1) }
    }

    pub(super) fn is(self, script: &mut Script, entity: u32, life: Life) -> u32 {
        let own = script.op(LOAD_F, entity, self.life);
        script.with(EQ_F, own, f32::from(life as u8))
    }

    pub(super) fn set(self, script: &mut Script, entity: u32, life: Life) {
        let life = script.number(f32::from(life as u8));
        script.when(entity, |script| script.set(entity, self.life, life));
    }

    /// `tell` holds the function that runs the hooks.
    pub(super) fn generate_steps(self, image: &mut Image, deaths: &Deaths, tell: u32) -> Steps {
        let is_creature = Script::function(image, "is_creature", 1, |script, [entity]| {
            let (flags, classname) = (script.get(entity, "flags"), script.field("classname"));
            let (is_flagged, class) =
                (script.with(BITAND_F, flags, CREATURE_FLAGS as f32), script.op(LOAD_S, entity, classname));
            let player = script.image.text(PLAYER_CLASS);
            let is_player = script.op(EQ_S, class, player);
            let result = script.op(OR_F, is_flagged, is_player);
            script.code.leave_with(result);
        });
        let (look_at, raise) = (self.generate_looking(image, deaths, is_creature), self.generate_raising(image, tell));
        Steps { is_creature, look_at, check: self.generate_checking(image, deaths, raise), raise }
    }

    fn generate_looking(self, image: &mut Image, deaths: &Deaths, is_creature: u32) -> u32 {
        Script::function(image, "look_at", 1, |script, [entity, class]| {
            let (is_quitter, is_well) = (script.op(EQ_E, entity, self.quitter), is_well(script, entity));
            script.leave_if(is_quitter);
            let (alive, done) = (script.code.label(), script.code.label());
            script.code.goto_unless(is_well, done);
            let is_creature = script.call(is_creature, &[entity]);
            script.code.goto_if(is_creature, alive);
            let is_new = self.is(script, entity, Life::Unseen);
            script.code.goto_unless(is_new, done);
            let (classname, cost) =
                (script.field("classname"), script.number(2.0 * deaths.monster_classes.len() as f32));
            script.code.op(SUB_F, self.statements_left, cost, self.statements_left);
            script.code.op(LOAD_S, entity, classname, class);
            for monster in &deaths.monster_classes {
                let monster = script.image.text(monster);
                let is_it = script.op(EQ_S, class, monster);
                script.code.goto_if(is_it, alive);
            }
            self.set(script, entity, Life::Lifeless);
            script.code.goto(done);
            script.code.place(alive);
            self.set(script, entity, Life::Alive);
            script.code.place(done);
        })
    }

    fn generate_checking(self, image: &mut Image, deaths: &Deaths, raise: u32) -> u32 {
        Script::function(image, "check_life", 2, |script, [victim, attacker]| {
            let (is_alive, has_health) = (self.is(script, victim, Life::Alive), has_health(script, victim));
            script.leave_if(has_health);
            script.when(is_alive, |script| {
                if deaths.uses_deadflag {
                    let (deadflag, model) = (script.get(victim, "deadflag"), script.get(victim, "modelindex"));
                    let (is_shown, is_hit) =
                        (script.op(OR_F, deadflag, model), script.op(EQ_E, victim, self.blow[0].0));
                    let is_dead = script.op(OR_F, is_shown, is_hit);
                    script.unless(is_dead, |script| {
                        self.set(script, victim, Life::Lifeless);
                        script.code.leave();
                    });
                }
                script.call(raise, &[victim, attacker]);
            });
        })
    }

    fn generate_raising(self, image: &mut Image, tell: u32) -> u32 {
        Script::function(image, "tell_death", 2, |script, [victim, attacker, takedamage, first, second]| {
            let (field, frags, zero) = (script.field("takedamage"), script.field("frags"), script.image.zeros());
            self.set(script, victim, Life::Lifeless);
            script.code.op(LOAD_F, victim, field, takedamage);
            script.set(victim, field, zero);
            // The blow is the same afterwards, since each one that the hooks deal puts it back.
            let parties = self.blow.into_iter().zip([first, second]);
            for ((party, before), scored) in parties.clone() {
                script.assign(scored, 0.0);
                let is_hit = script.op(EQ_E, victim, self.blow[0].0);
                script.when(is_hit, |script| {
                    let now = script.get(party, "frags");
                    script.code.op(SUB_F, now, before, scored);
                    script.when(scored, |script| script.set(party, frags, before));
                });
            }
            script.call(tell, &[victim, attacker, victim]);
            for ((party, _), scored) in parties {
                script.when(scored, |script| {
                    let now = script.get(party, "frags");
                    let sum = script.op(ADD_F, now, scored);
                    script.set(party, frags, sum);
                });
            }
            script.set(victim, field, takedamage);
        })
    }

    /// Generates the function that looks at and checks every entity, or as many as a frame has time for.
    pub(super) fn generate_round(self, image: &mut Image, steps: Steps) -> u32 {
        // A saved game may have fewer entities than the level that it replaces.
        let (entity, name, left) =
            (image.allocate(1), image.unique_name("merge", b"last_checked"), self.statements_left);
        image.declare(entity, Type::Entity, name, true);
        Script::function(image, "check_lives", 0, |script, []| {
            let (again, world) = (script.code.label(), script.image.zeros());
            let [passing, looking] = [PASSING_COST, LOOKING_COST].map(|cost| script.number(cost));
            script.assign(left, STATEMENTS_PER_FRAME);
            script.code.place(again);
            let next = script.call_builtin(NEXT_ENTITY, &[(Type::Entity, entity)]);
            script.code.copy(Type::Entity, next, entity);
            script.unless(entity, |script| script.code.leave());
            let (was_alive, has_health) = (self.is(script, entity, Life::Alive), has_health(script, entity));
            let has_changed = script.op(NE_F, was_alive, has_health);
            script.when(has_changed, |script| {
                script.call(steps.look_at, &[entity]);
                script.call(steps.check, &[entity, world]);
                script.code.op(SUB_F, left, looking, left);
            });
            script.code.op(SUB_F, left, passing, left);
            let has_time = script.with(GT_F, left, 0.0);
            script.code.goto_if(has_time, again);
        })
    }
}

fn has_health(script: &mut Script, entity: u32) -> u32 {
    let health = script.get(entity, "health");
    script.with(GT_F, health, 0.0)
}

pub(super) fn is_well(script: &mut Script, entity: u32) -> u32 {
    let (has_health, deadflag) = (has_health(script, entity), script.get(entity, "deadflag"));
    let is_up = script.op(NOT_F, deadflag, 0);
    script.op(AND_F, has_health, is_up)
}
