//! Raises `death` in a running game, by [the steps and roles](crate::link::mutator::deaths) that merging follows too.

use std::sync::Arc;

use super::binding::Binder;
use super::events::raise;
use super::watching::{Caught, Purpose};
use crate::link::ProgsId;
use crate::link::mutator::HostEvent;
use crate::link::mutator::deaths::{CREATURE_FLAGS, Deaths, Life, PLAYER_CLASS, Parties, Role, Who};
use crate::value::{Entity, Str, Vec3, truncate};
use crate::vm::{Field, Host, Machine, Result, Vm};

/// The time that each entity adds to a frame.
const FRAME_COST: usize = 4;

/// A running call that may kill.
#[derive(Clone, Copy)]
pub(super) struct Blow {
    /// The victim and the attacker, each with the frags that it had.
    parties: [(Entity, f32); 2],
}

struct Watch {
    deaths: Deaths,
    classname: Field<Str>,
    health: Field<f32>,
    deadflag: Field<f32>,
    flags: Field<f32>,
    frags: Field<f32>,
    modelindex: Field<f32>,
    takedamage: Field<f32>,
}

impl<H: Host> Binder<'_, H> {
    pub(super) fn watch_deaths(&mut self) -> Result<()> {
        let is_hooked = self.vm.stubs.events.iter().any(|&(event, _)| event == HostEvent::Death);
        let Some(watch) = is_hooked.then(|| Watch::of(self.vm)).flatten().map(Arc::new) else {
            self.vm.forget_lives();
            return Ok(());
        };
        let cost = 4 * self.vm.unit(ProgsId::BASE).module.code().len();
        self.vm.charge_for(cost);
        watch.deaths.roles.iter().try_for_each(|(&function, role)| {
            let (watch, role) = (watch.clone(), role.clone());
            self.watch(function, Purpose::Deaths, move |vm, call| watch.surround(vm, call, &role))
        })
    }
}

impl Watch {
    fn of(machine: &Machine) -> Option<Self> {
        Some(Self {
            deaths: Deaths::of(&machine.unit(ProgsId::BASE).module)?,
            classname: machine.field("classname")?,
            health: machine.field("health")?,
            deadflag: machine.field("deadflag")?,
            flags: machine.field("flags")?,
            frags: machine.field("frags")?,
            modelindex: machine.field("modelindex")?,
            takedamage: machine.field("takedamage")?,
        })
    }

    fn surround<H: Host>(&self, vm: &mut Vm<H>, call: &Caught, role: &Role) -> Result<()> {
        let (this, attacker) = find(vm, (Who::This, Who::Nobody));
        match role {
            &Role::Kills(parties) => {
                let (victim, attacker) = find(vm, parties);
                self.look_at(vm, victim);
                let is_new = vm.life(victim) == Life::Unseen && vm.get(victim, self.deadflag) == 0.0;
                if vm.life(victim) == Life::Alive || (is_new && self.is_creature(vm, victim)) {
                    self.raise(vm, victim, attacker)?;
                }
            }
            &Role::Hurts(parties) => {
                let (victim, attacker) = find(vm, parties);
                self.look_at(vm, victim);
                if vm.life(victim) == Life::Unseen {
                    vm.set_life(victim, Life::Lifeless);
                }
                return self.strike(vm, call, [victim, attacker], |vm| self.check(vm, victim, attacker));
            }
            Role::Tells(suspects) => {
                let blow = vm.stubs.under_way.blow.map(|Blow { parties: [victim, attacker] }| (victim.0, attacker.0));
                let suspects: Vec<_> = blow.into_iter().chain(suspects.iter().map(|&own| find(vm, own))).collect();
                suspects.into_iter().try_for_each(|(victim, attacker)| self.check(vm, victim, attacker))?;
            }
            Role::Suicide => return self.commit_suicide(vm, call, this),
            Role::Respawn => {
                if vm.stubs.under_way.quitter == Some(this) && vm.life(this) == Life::Alive {
                    self.raise(vm, this, this)?;
                }
                self.check(vm, this, attacker)?;
                return then(vm, call, |vm| {
                    self.look_at(vm, this);
                    Ok(())
                });
            }
            Role::Leave => vm.set_life(this, Life::Lifeless),
            Role::Frame => self.check_all(vm)?,
        }
        call.go_on(vm)
    }

    fn commit_suicide<H: Host>(&self, vm: &mut Vm<H>, call: &Caught, player: Entity) -> Result<()> {
        self.look_at(vm, player);
        let (frags, outer) = (vm.get(player, self.frags), vm.stubs.under_way.quitter.replace(player));
        let outcome = self.strike(vm, call, [player; 2], |vm| {
            let is_dead = vm.get(player, self.frags) < frags || !self.is_well(vm, player);
            if is_dead && vm.life(player) == Life::Alive { self.raise(vm, player, player) } else { Ok(()) }
        });
        vm.stubs.under_way.quitter = outer;
        self.look_at(vm, player);
        outcome
    }

    /// Goes on with a call as a blow, which lasts until `after` has run.
    fn strike<H: Host>(
        &self,
        vm: &mut Vm<H>,
        call: &Caught,
        parties: [Entity; 2],
        after: impl FnOnce(&mut Vm<H>) -> Result<()>,
    ) -> Result<()> {
        let blow = Blow { parties: parties.map(|party| (party, vm.get(party, self.frags))) };
        let outer = vm.stubs.under_way.blow.replace(blow);
        let outcome = then(vm, call, after);
        vm.stubs.under_way.blow = outer;
        outcome
    }

    fn check_all<H: Host>(&self, vm: &mut Vm<H>) -> Result<()> {
        let count = vm.entity_count();
        vm.charge_for(FRAME_COST * count as usize);
        for number in 1..count {
            match vm.entity_in_use(number) {
                Some(entity) if vm.get(entity, self.health) > 0.0 => self.look_at(vm, entity),
                Some(entity) => self.check(vm, entity, Entity::WORLD)?,
                None => {}
            }
        }
        Ok(())
    }

    fn is_well(&self, machine: &Machine, entity: Entity) -> bool {
        machine.get(entity, self.health) > 0.0 && machine.get(entity, self.deadflag) == 0.0
    }

    fn is_creature(&self, machine: &Machine, entity: Entity) -> bool {
        truncate(machine.get(entity, self.flags)) & CREATURE_FLAGS != 0
            || machine.string(machine.get(entity, self.classname)) == PLAYER_CLASS
    }

    fn look_at(&self, machine: &mut Machine, entity: Entity) {
        let life = machine.life(entity);
        let is_exempt = entity == Entity::WORLD || machine.stubs.under_way.quitter == Some(entity);
        if life == Life::Alive || is_exempt || !self.is_well(machine, entity) {
            return;
        }
        let class = machine.string(machine.get(entity, self.classname));
        let is_monster = || life == Life::Unseen && self.deaths.monster_classes.iter().any(|own| **own == *class);
        let is_alive = self.is_creature(machine, entity) || is_monster();
        machine.set_life(entity, if is_alive { Life::Alive } else { Life::Lifeless });
    }

    fn check<H: Host>(&self, vm: &mut Vm<H>, victim: Entity, attacker: Entity) -> Result<()> {
        if vm.life(victim) != Life::Alive || vm.get(victim, self.health) > 0.0 {
            return Ok(());
        }
        let is_hidden = vm.get(victim, self.deadflag) == 0.0 && vm.get(victim, self.modelindex) == 0.0;
        if self.deaths.uses_deadflag && is_hidden && blow_on(vm, victim).is_none() {
            vm.set_life(victim, Life::Lifeless);
            return Ok(());
        }
        self.raise(vm, victim, attacker)
    }

    fn raise<H: Host>(&self, vm: &mut Vm<H>, victim: Entity, attacker: Entity) -> Result<()> {
        vm.set_life(victim, Life::Lifeless);
        let takedamage = vm.get(victim, self.takedamage);
        vm.set(victim, self.takedamage, 0.0);
        let mut scored = Vec::new();
        for (party, frags) in blow_on(vm, victim).into_iter().flat_map(|blow| blow.parties) {
            scored.push((party, vm.get(party, self.frags) - frags));
            vm.set(party, self.frags, frags);
        }
        let outcome = raise(vm, HostEvent::Death, victim, |vm| {
            vm.set_arg(0, victim);
            vm.set_arg(1, attacker);
            Ok(())
        });
        for (party, score) in scored {
            let frags = vm.get(party, self.frags);
            vm.set(party, self.frags, frags + score);
        }
        vm.set(victim, self.takedamage, takedamage);
        outcome.map(drop)
    }
}

/// Goes on with a call, and then does more without disturbing its result.
fn then<H: Host>(vm: &mut Vm<H>, call: &Caught, after: impl FnOnce(&mut Vm<H>) -> Result<()>) -> Result<()> {
    call.go_on(vm)?;
    let result: Vec3 = vm.result();
    vm.machine.roots.held.extend(result.to_bits());
    after(vm)?;
    vm.set_result(result);
    Ok(())
}

fn blow_on(machine: &Machine, victim: Entity) -> Option<Blow> {
    machine.stubs.under_way.blow.filter(|blow| blow.parties[0].0 == victim)
}

/// The victim and the attacker of the call that was just caught. What is no entity is taken for the world.
fn find(machine: &Machine, (victim, attacker): Parties) -> (Entity, Entity) {
    let entity = |who: Who| {
        let value = match who {
            Who::This => machine.this(),
            Who::Other => machine.other(),
            Who::Owner => {
                let owner = machine.field("owner").map(|owner| machine.get(machine.this(), owner));
                owner.filter(|&owner| owner != Entity::WORLD).unwrap_or(machine.this())
            }
            Who::Argument(index) => machine.arg(index),
            Who::Nobody => return None,
        };
        Some(if machine.is_entity(value) { value } else { Entity::WORLD })
    };
    let victim = entity(victim).unwrap_or(Entity::WORLD);
    let attacker = entity(attacker).or_else(|| Some(blow_on(machine, victim)?.parties[1].0));
    (victim, attacker.unwrap_or(Entity::WORLD))
}
