//! Raises `death`, by [the steps and roles](crate::link::mutator::deaths) that a live game follows too.

mod steps;

use self::steps::{State, Steps, is_well};
use super::script::Script;
use crate::isa::Opcode::{AND_F, EQ_E, LOAD_ENT, LOAD_F, LT_F, NOT_F, OR_F};
use crate::isa::RETURN_SLOT;
use crate::link::mutator::deaths::{Deaths, Life, Parties, Role, Who};
use crate::merge::placer::Placer;
use crate::value::Type;

/// The locals of a watch after its arguments: a result, the victim, the attacker, the outer blow and the outer quitter.
const LOCALS: u32 = 3 + 2 + 4 + 1;

/// The function that is being put around one of the game's.
struct Watch<'a, 'b> {
    script: &'b mut Script<'a>,
    state: State,
    steps: Steps,
    this: u32,
    other: u32,
    /// A constant that holds the game's function.
    inner: u32,
    first: u32,
    arguments: usize,
}

/// `tell` holds the function that runs the hooks, and `is_on` says whether there are any.
pub(super) fn watch(placer: &mut Placer, tell: u32, is_on: u32) {
    let (game, image) = (&placer.inputs.base().module, &mut placer.image);
    let Some((deaths, this)) = Deaths::of(game).zip(game.global(b"self")) else { return };
    let (state, other) = (State::new(image), game.global(b"other").unwrap_or(this).slot);
    let steps = state.generate_steps(image, &deaths, tell);
    for (&function, role) in &deaths.roles {
        let arguments = if game.has_code(function) { game.parameter_slots(function).count() } else { 1 };
        let inner = image.displace(function);
        image.define_routine(function, arguments, LOCALS, |image, code, first| {
            let (inner, script) = (image.function(inner), &mut Script::new(image, code));
            let plain = script.code.label();
            script.code.goto_unless(is_on, plain);
            let mut watch = Watch { script, state, steps, this: this.slot, other, inner, first, arguments };
            watch.surround(role);
            watch.script.code.place(plain);
            watch.go_on();
            watch.leave();
        });
    }
}

impl Watch<'_, '_> {
    fn local(&self, index: u32) -> u32 {
        self.first + 3 * self.arguments as u32 + index
    }

    /// A role that has nothing to do after the call falls off the end.
    fn surround(&mut self, role: &Role) {
        let Self { state, steps, .. } = *self;
        match role {
            &Role::Kills(parties) => self.before_killing(parties),
            &Role::Hurts(parties) => {
                let [victim, attacker] = self.find(parties);
                self.script.call(steps.look_at, &[victim]);
                let is_new = state.is(self.script, victim, Life::Unseen);
                self.script.when(is_new, |script| state.set(script, victim, Life::Lifeless));
                self.strike([victim, attacker], |script| _ = script.call(steps.check, &[victim, attacker]));
                self.leave();
            }
            Role::Tells(suspects) => {
                self.script.call(steps.check, &state.blow.map(|(party, _)| party));
                for &parties in suspects {
                    let parties = self.find(parties);
                    self.script.call(steps.check, &parties);
                }
            }
            Role::Suicide => self.commit_suicide(),
            Role::Respawn => {
                let [player, attacker] = self.find((Who::This, Who::Nobody));
                let is_quitter = self.script.op(EQ_E, player, state.quitter);
                self.script.when(is_quitter, |script| raise_if_alive(script, state, steps, [player; 2]));
                self.script.call(steps.check, &[player, attacker]);
                self.go_on();
                self.script.call(steps.look_at, &[player]);
                self.leave();
            }
            Role::Leave => state.set(self.script, self.this, Life::Lifeless),
            Role::Frame => {
                let round = state.generate_round(self.script.image, steps);
                self.script.call(round, &[]);
            }
        }
    }

    fn before_killing(&mut self, parties: Parties) {
        let (parties @ [victim, _], Self { script, state, steps, .. }) = (self.find(parties), self);
        script.call(steps.look_at, &[victim]);
        let is_creature = script.call(steps.is_creature, &[victim]);
        let (is_new, deadflag) = (state.is(script, victim, Life::Unseen), script.get(victim, "deadflag"));
        let (is_new_creature, is_up) = (script.op(AND_F, is_creature, is_new), script.op(NOT_F, deadflag, 0));
        let was_missed = script.op(AND_F, is_new_creature, is_up);
        script.when(was_missed, |script| state.set(script, victim, Life::Alive));
        raise_if_alive(script, *state, *steps, parties);
    }

    fn commit_suicide(&mut self) {
        let [player, _] = self.find((Who::This, Who::This));
        let (state, steps, outer) = (self.state, self.steps, self.local(9));
        self.script.call(steps.look_at, &[player]);
        let kept = self.script.code.save(&[(Type::Entity, state.quitter)], outer);
        self.script.code.copy(Type::Entity, player, state.quitter);
        self.strike([player; 2], |script| {
            let (frags, is_well) = (script.get(player, "frags"), is_well(script, player));
            let (has_lost, is_down) = (script.op(LT_F, frags, state.blow[0].1), script.op(NOT_F, is_well, 0));
            let is_dead = script.op(OR_F, has_lost, is_down);
            script.when(is_dead, |script| raise_if_alive(script, state, steps, [player; 2]));
        });
        self.script.code.restore(&kept);
        self.script.call(steps.look_at, &[player]);
        self.leave();
    }

    /// Goes on with the call as a blow, which lasts until `after` has run.
    fn strike(&mut self, parties: [u32; 2], after: impl FnOnce(&mut Script)) {
        let (blow, outer, frags) = (self.state.blow, self.local(5), self.script.field("frags"));
        let words: Vec<_> =
            blow.into_iter().flat_map(|(party, had)| [(Type::Entity, party), (Type::Float, had)]).collect();
        let kept = self.script.code.save(&words, outer);
        for ((party, had), entity) in blow.into_iter().zip(parties) {
            self.script.code.copy(Type::Entity, entity, party);
            self.script.code.op(LOAD_F, entity, frags, had);
        }
        self.go_on();
        after(self.script);
        self.script.code.restore(&kept);
    }

    /// Copies the victim and the attacker to locals, and gives those.
    fn find(&mut self, (victim, attacker): Parties) -> [u32; 2] {
        let (locals, [(hit, _), (hitter, _)]) = ([self.local(3), self.local(4)], self.state.blow);
        for (who, local) in [victim, attacker].into_iter().zip(locals) {
            let source = match who {
                Who::This => self.this,
                Who::Other => self.other,
                Who::Owner => {
                    let field = self.script.field("owner");
                    let owner = self.script.op(LOAD_ENT, self.this, field);
                    self.script.code.unless(owner, |code| code.copy(Type::Entity, self.this, owner));
                    owner
                }
                Who::Argument(index) => self.first + 3 * index as u32,
                Who::Nobody => self.script.image.zeros(),
            };
            self.script.code.copy(Type::Entity, source, local);
        }
        if attacker == Who::Nobody {
            let is_hit = self.script.op(EQ_E, locals[0], hit);
            self.script.code.when(is_hit, |code| code.copy(Type::Entity, hitter, locals[1]));
        }
        locals
    }

    fn go_on(&mut self) {
        let result = self.local(0);
        self.script.code.restore_arguments(self.first, 0..self.arguments);
        self.script.code.call(self.inner, self.arguments);
        self.script.code.copy(Type::Vector, RETURN_SLOT, result);
    }

    fn leave(&mut self) {
        let result = self.local(0);
        self.script.code.leave_with(result);
    }
}

fn raise_if_alive(script: &mut Script, state: State, steps: Steps, parties: [u32; 2]) {
    let is_alive = state.is(script, parties[0], Life::Alive);
    script.when(is_alive, |script| _ = script.call(steps.raise, &parties));
}
