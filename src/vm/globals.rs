//! Globals, as the host sees them.

mod autocvars;

use std::fmt;
use std::marker::PhantomData;

pub(crate) use self::autocvars::{Autocvar, Autocvars};
use super::Machine;
use super::owner::Owner;
use crate::analysis::{Module, Symbol, Usage};
use crate::link::{ProgsId, Unit};
use crate::value::{Entity, Func, Pointer, Type, Value};

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident $(of $owner:ty)?;)*) => {$(
        $(#[$doc])*
        pub struct $name<T>(u32, $($owner,)? PhantomData<fn() -> T>);

        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $name<T> {}

        impl<T> fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({})", stringify!($name), self.0)
            }
        }
    )*};
}
handles! {
    /// A global of one progs that holds a `T`. Using it with any VM but the one that gave it panics.
    Global of Owner;
    /// A global of the base that holds a `T`, with the copies that addons have of it. It is for VMs of that base.
    SystemGlobal;
}

impl<T> Global<T> {
    /// Where it is in the VM's memory.
    pub const fn pointer(self) -> Pointer {
        Pointer(self.0)
    }
}

/// Keeps the copies that plain addons have of the system globals up to date with what the host writes.
#[derive(Debug, Default)]
pub(super) struct SystemCopies {
    /// What the host last wrote, laid out as the base's first globals.
    pub published: Vec<u8>,
    /// For each of those globals, the address of every copy that is in use, by progs.
    pub copies: Vec<Vec<(ProgsId, u32)>>,
    /// The same copies in one list, if the host writes memory directly and publishes nothing.
    #[cfg(feature = "capi")]
    pub direct: Option<Vec<super::direct::Watched>>,
}

impl SystemCopies {
    pub fn of(base: &Module) -> Self {
        let slots = base.system_slots() as usize;
        Self {
            published: vec![0; 4 * (slots + 2)],
            copies: vec![Vec::new(); slots],
            #[cfg(feature = "capi")]
            direct: None,
        }
    }

    /// Whether the system globals reach as far as this slot.
    pub fn covers(&self, slot: u32) -> bool {
        (slot as usize) < self.copies.len()
    }
}

impl Machine {
    /// The global of a progs with this name, if it holds a `T`. [`Self::typed_global`] says why not.
    pub fn global<T: Value>(&self, progs: ProgsId, name: impl AsRef<[u8]>) -> Option<Global<T>> {
        let (symbol, address) = self.find_global(progs, name.as_ref())?;
        (symbol.ty == T::TYPE).then_some(Global(address, self.id, PhantomData))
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
        let slot = global.0 as usize;
        self.memory.write(self.memory.layout.global(global.0), value);
        if let Some(copies) = self.system_copies.copies.get(slot) {
            value.write(&mut self.system_copies.published[4 * slot..][..T::BYTES]);
            copies.iter().for_each(|&(_, address)| self.memory.write(address, value));
        }
    }

    /// Like [`Self::publish`], for the bytes of one system global of any type.
    pub(super) fn publish_bytes(&mut self, slot: u32, bytes: &[u8]) {
        self.memory.bytes_mut(self.memory.layout.global(slot), bytes.len()).copy_from_slice(bytes);
        if let Some(copies) = self.system_copies.copies.get(slot as usize) {
            self.system_copies.published[4 * slot as usize..][..bytes.len()].copy_from_slice(bytes);
            copies.iter().for_each(|&(_, address)| self.memory.bytes_mut(address, bytes.len()).copy_from_slice(bytes));
        }
    }

    /// Reads the base's copy of a system global.
    #[inline]
    pub fn read_base<T: Value>(&self, global: SystemGlobal<T>) -> T {
        self.memory.read(self.memory.layout.global(global.0))
    }

    /// Reads a system global as the progs that called the running builtin sees it.
    #[inline]
    pub fn read_callers<T: Value>(&self, global: SystemGlobal<T>) -> T {
        let caller = self.caller();
        let copies = self.system_copies.copies.get(global.0 as usize).map_or(&[][..], Vec::as_slice);
        match copies.binary_search_by_key(&caller, |&(progs, _)| progs) {
            Ok(found) => self.memory.read(copies[found].1),
            Err(_) => self.read_base(global),
        }
    }

    /// `self`.
    #[inline]
    pub fn this(&self) -> Entity {
        self.memory.read(self.always_shared[0])
    }

    /// Sets `self`.
    #[inline]
    pub fn set_this(&mut self, entity: Entity) {
        self.memory.write(self.always_shared[0], entity);
    }

    /// `other`.
    #[inline]
    pub fn other(&self) -> Entity {
        self.memory.read(self.always_shared[1])
    }

    /// Sets `other`.
    #[inline]
    pub fn set_other(&mut self, entity: Entity) {
        self.memory.write(self.always_shared[1], entity);
    }

    /// `time`.
    #[inline]
    pub fn time(&self) -> f32 {
        self.memory.read(self.always_shared[2])
    }

    /// Sets `time`.
    #[inline]
    pub fn set_time(&mut self, time: f32) {
        self.memory.write(self.always_shared[2], time);
    }

    pub(super) fn address(&self, unit: &Unit, slot: u32) -> u32 {
        self.memory.layout.global(unit.word(slot))
    }

    pub(super) fn find_global(&self, progs: ProgsId, name: &[u8]) -> Option<(Symbol, u32)> {
        let unit = self.plan.units().get(progs.0 as usize)?;
        unit.module.global(name).map(|symbol| (symbol, self.address(unit, symbol.slot)))
    }

    /// Starts to keep up the copies of system globals that a new addon's code mentions. The rest cost nothing.
    pub(super) fn watch_system_globals(&mut self, addon: ProgsId) {
        let module = self.plan.units()[addon.0 as usize].module.clone();
        let mentions = |slot: u32| module.usage(slot).intersects(Usage::READ | Usage::WRITTEN | Usage::ADDRESSED);
        for (name, symbol) in module.globals() {
            if (symbol.slot..symbol.slot + symbol.ty.words()).any(mentions) {
                self.watch_system_global(addon, name);
            }
        }
    }

    /// Starts to keep up an addon's global, if it is its own copy of a system global.
    pub(super) fn watch_system_global(&mut self, addon: ProgsId, name: &[u8]) -> Option<()> {
        let ((system, base_address), (own, address)) =
            (self.find_global(ProgsId::BASE, name)?, self.find_global(addon, name)?);
        let SystemCopies { published, copies, .. } = &mut self.system_copies;
        let copies = copies.get_mut(system.slot as usize)?;
        let position = copies.binary_search_by_key(&addon, |&(progs, _)| progs).err()?;
        if address != base_address && own.ty == system.ty && own.ty != Type::Function && !is_component(name) {
            copies.insert(position, (addon, address));
            let bytes = 4 * own.ty.words() as usize;
            self.memory.bytes_mut(address, bytes).copy_from_slice(&published[4 * system.slot as usize..][..bytes]);
            #[cfg(feature = "capi")]
            self.watch_directly(addon, own.ty, base_address, address);
        }
        Some(())
    }
}

fn is_component(name: &[u8]) -> bool {
    matches!(name, [.., b'_', b'x' | b'y' | b'z'])
}
