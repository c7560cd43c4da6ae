//! Globals, as the host sees them.

use std::marker::PhantomData;

use crate::analysis::Symbol;
use crate::link::ProgsId;
use crate::text::{Shown, suggestion};
use crate::value::{Entity, Func, Pointer, Type, Value};
use crate::vm::{Error, Global, Machine, SystemGlobal};

impl Machine {
    /// The global of a progs with this name, if it holds a `T`. [`Self::typed_global`] says why not.
    pub fn global<T: Value>(&self, progs: ProgsId, name: impl AsRef<[u8]>) -> Option<Global<T>> {
        let (symbol, address) = self.find_global(progs, name.as_ref())?;
        (symbol.ty == T::TYPE).then_some(Global(address, self.id, PhantomData))
    }

    /// The global of a progs with this name. It is an error if there is none, or if it holds no `T`.
    pub fn typed_global<T: Value>(&self, progs: ProgsId, name: impl AsRef<[u8]>) -> Result<Global<T>, Error> {
        let (name, (ty, _)) = (name.as_ref(), self.require_global(progs, name.as_ref())?);
        self.global(progs, name).ok_or_else(|| Error::wrong_type("global", name, ty, T::TYPE))
    }

    pub(crate) fn require_global(&self, progs: ProgsId, name: &[u8]) -> Result<(Type, Pointer), Error> {
        let unit = self.progs().get(progs.0 as usize);
        let module = &unit.ok_or_else(|| Error::Lookup(format!("there is no progs {progs}")))?.module;
        self.global_info(progs, name).ok_or_else(|| {
            let (file, near) = (module.file_name().escape_debug(), suggestion(name, module.globals().map(|(n, _)| n)));
            Error::Lookup(format!("{file} has no global or function named {}{near}", Shown(name)))
        })
    }

    /// The type and the place of a progs' global, whatever it holds.
    pub fn global_info(&self, progs: ProgsId, name: &[u8]) -> Option<(Type, Pointer)> {
        self.find_global(progs, name).map(|(symbol, address)| (symbol.ty, Pointer(address)))
    }

    /// Reads a global.
    #[inline]
    #[track_caller]
    pub fn read<T: Value>(&self, global: Global<T>) -> T {
        global.1.check(self.id);
        self.memory.read(global.0)
    }

    /// Writes a global. Every progs sees a write to a system global of the base.
    ///
    /// Code does not see a change to a constant that literals share, or to the number of a field.
    #[inline]
    #[track_caller]
    pub fn write<T: Value>(&mut self, global: Global<T>, value: T) {
        global.1.check(self.id);
        self.publish(SystemGlobal((global.0 - self.memory.layout.globals) / 4, PhantomData), value);
    }

    /// What a call by this name in a progs would run: the function, or the hook that is on it.
    pub fn function(&self, progs: ProgsId, name: impl AsRef<[u8]>) -> Option<Func> {
        Some(self.read(self.global(progs, name)?)).filter(|&function| function != Func::NULL)
    }

    /// The global of the base with this name, if it holds a `T`.
    pub fn system<T: Value>(&self, name: impl AsRef<[u8]>) -> Option<SystemGlobal<T>> {
        let symbol = self.plan.units()[0].module.global(name.as_ref()).filter(|symbol| symbol.ty == T::TYPE)?;
        Some(SystemGlobal(symbol.slot, PhantomData))
    }

    /// Writes a system global, so that every progs sees it.
    #[inline(always)]
    pub fn publish<T: Value>(&mut self, global: SystemGlobal<T>, value: T) {
        self.globals.publish(&mut self.memory, global.0, T::BYTES, |bytes| value.write(bytes));
    }

    /// Reads the base's copy of a system global.
    #[inline]
    pub fn read_base<T: Value>(&self, global: SystemGlobal<T>) -> T {
        self.memory.read(self.memory.layout.global(global.0))
    }

    /// Reads a system global as the progs that called the running builtin sees it.
    #[inline]
    pub fn read_callers<T: Value>(&self, global: SystemGlobal<T>) -> T {
        let copies = self.globals.copies.get(global.0 as usize).map_or(&[][..], Vec::as_slice);
        let own = copies.binary_search_by_key(&self.caller(), |&(progs, _)| progs);
        self.memory.read(own.map_or(self.memory.layout.global(global.0), |at| copies[at].1))
    }

    /// `self`.
    #[inline]
    pub fn this(&self) -> Entity {
        self.memory.read(self.globals.this)
    }

    /// Sets `self`.
    #[inline]
    pub fn set_this(&mut self, entity: Entity) {
        self.memory.write(self.globals.this, entity);
    }

    /// `other`.
    #[inline]
    pub fn other(&self) -> Entity {
        self.memory.read(self.globals.other)
    }

    /// Sets `other`.
    #[inline]
    pub fn set_other(&mut self, entity: Entity) {
        self.memory.write(self.globals.other, entity);
    }

    /// `time`.
    #[inline]
    pub fn time(&self) -> f32 {
        self.memory.read(self.globals.time)
    }

    /// Sets `time`.
    #[inline]
    pub fn set_time(&mut self, time: f32) {
        self.memory.write(self.globals.time, time);
    }

    /// Shows a host that reads memory directly the system globals as the caller of its builtin has them.
    #[inline]
    pub(crate) fn lend_system_globals(&mut self) {
        let (plan, running) = (&self.plan, &self.running);
        let caller =
            || if running.is_idle() { ProgsId::BASE } else { plan.locate_statement(running.site.statement()).0.id };
        self.globals.lend(&mut self.memory, caller);
    }

    pub(in crate::vm) fn find_global(&self, progs: ProgsId, name: &[u8]) -> Option<(Symbol, u32)> {
        let unit = self.plan.units().get(progs.0 as usize)?;
        unit.module.global(name).map(|symbol| (symbol, self.memory.layout.slot(unit, symbol.slot)))
    }

    /// One word of a progs' globals, whatever its type.
    pub(crate) fn global_at(&self, progs: ProgsId, slot: u32) -> Global<u32> {
        Global(self.slot_address(progs, slot), self.id, PhantomData)
    }

    pub(crate) fn slot_address(&self, progs: ProgsId, slot: u32) -> u32 {
        self.memory.layout.slot(self.unit(progs), slot)
    }

    /// What the global at this address held when it was linked.
    pub(in crate::vm) fn linked_value(&self, address: u32) -> u32 {
        self.globals.linked((address - self.memory.layout.globals) / 4)
    }
}
