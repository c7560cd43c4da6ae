//! Removes what an addon leaves behind when it is switched off.

use crate::link::ProgsId;
use crate::value::{Entity, Func, Type};
use crate::vm::{Field, Group, Host, Machine, Vm};

impl<H: Host> Vm<H> {
    /// Removes the entities of an addon that has just been switched off, and leaves nothing that would run its code.
    pub(super) fn clean_up_after(&mut self, progs: ProgsId) {
        self.remove_group(Group(self.number_of(progs)));
        // A raw hook's value leads past it while it is off, and back to it when it returns.
        let passing: Vec<Func> = self.wiring.redirected().collect();
        self.replace_functions(progs, |function| passing.contains(&function).then_some(function));
        self.forget_removed_entities(progs);
    }
}

impl Machine {
    /// Replaces each function of a progs that a field or another progs' global holds. Where there is no successor, a
    /// `think` or `touch` is cleared. Anything else gets the game's `SUB_Null`, since games call those unchecked.
    pub(super) fn replace_functions(&mut self, progs: ProgsId, successor: impl Fn(Func) -> Option<Func>) {
        let unit = &self.progs()[progs.0 as usize];
        let own = unit.function(1)..unit.function(unit.module.progs().functions.len() as u32);
        let nothing = self.function(ProgsId::BASE, "SUB_Null").filter(|function| !own.contains(function));
        let nothing = nothing.unwrap_or(Func::NULL);
        let [think, touch] = ["think", "touch"].map(|name| self.field::<Func>(name));
        let next_think = self.field::<f32>("nextthink");
        let fields = self.fields().iter().filter(|field| field.ty == Type::Function);
        let fields: Vec<Field<Func>> = fields.map(|field| Field::at(field.offset)).collect();
        for entity in self.entities().collect::<Vec<Entity>>() {
            for &field in &fields {
                let function = self.get(entity, field);
                if !own.contains(&function) {
                    continue;
                }
                let is_cleared = [think, touch].contains(&Some(field));
                let next = successor(function).unwrap_or(if is_cleared { Func::NULL } else { nothing });
                self.set(entity, field, next);
                if let Some(next_think) = next_think.filter(|_| next == Func::NULL && Some(field) == think) {
                    self.set(entity, next_think, 0.0);
                }
            }
        }
        let holders = [ProgsId::BASE].into_iter().chain(self.addons().iter().map(|loaded| loaded.progs));
        let globals =
            holders.filter(|&holder| holder != progs).flat_map(|holder| self.variables(holder, Type::Function));
        for address in globals.collect::<Vec<u32>>() {
            let function: Func = self.memory.read(address);
            if own.contains(&function) {
                self.memory.write(address, successor(function).unwrap_or(nothing));
            }
        }
    }

    /// Sets an addon's own references to removed entities to the world, so that it does not use them when it returns.
    fn forget_removed_entities(&mut self, progs: ProgsId) {
        let first = self.memory.layout.global(self.progs()[progs.0 as usize].first_global);
        for address in self.variables(progs, Type::Entity).filter(|&address| address >= first).collect::<Vec<u32>>() {
            if self.is_free(self.memory.read(address)) {
                self.memory.write(address, Entity::WORLD);
            }
        }
    }

    /// The addresses of a progs' named globals of one type.
    pub(super) fn variables(&self, progs: ProgsId, ty: Type) -> impl Iterator<Item = u32> {
        let unit = &self.progs()[progs.0 as usize];
        let symbols = unit.module.globals().map(|(_, symbol)| symbol);
        let variables = symbols.filter(move |symbol| symbol.ty == ty && unit.module.usage(symbol.slot).is_settable());
        variables.map(|symbol| self.address(unit, symbol.slot))
    }
}
