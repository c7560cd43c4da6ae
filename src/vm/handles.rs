//! Typed handles on globals, fields and functions.
//!
//! Each is tied to the VM that gave it. A game gets a new VM for each level, so a stale handle is an easy mistake.

use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU32, Ordering};

use super::{Arguments, Error, Fault, FaultKind, Host, Machine, Parameters, Result, Returned, Vm};
use crate::analysis::Parameter;
use crate::link::ProgsId;
use crate::text::Shown;
use crate::value::{Func, Pointer, Type, Value};

/// The identity of a VM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Owner(u32);

impl Owner {
    /// For a handle that QuakeC passed, or that was made from an offset.
    pub(super) const ANY: Self = Self(0);

    pub(super) fn unique() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    #[inline]
    #[track_caller]
    pub(super) fn check(self, vm: Self) {
        assert!(self == Self::ANY || self == vm, "this handle is from another VM; look it up again in this one");
    }
}

/// A field that holds a `T`. One that was found by name panics if it is used with another VM.
pub struct Field<T>(pub(super) u32, pub(super) Owner, pub(super) PhantomData<fn() -> T>);

/// A global of one progs that holds a `T`. Using it with any VM but the one that gave it panics.
pub struct Global<T>(pub(super) u32, pub(super) Owner, pub(super) PhantomData<fn() -> T>);

/// A global of the base that holds a `T`, with the copies that addons have of it. It is for VMs of that base.
pub struct SystemGlobal<T>(pub(super) u32, pub(super) PhantomData<fn() -> T>);

/// Deriving these would ask them of the type parameters too.
macro_rules! copy_and_debug {
    ($($name:ident<$($parameter:ident),*>.$shown:tt),*) => {$(
        impl<$($parameter),*> Clone for $name<$($parameter),*> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<$($parameter),*> Copy for $name<$($parameter),*> {}

        impl<$($parameter),*> fmt::Debug for $name<$($parameter),*> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.$shown).finish()
            }
        }
    )*};
}
copy_and_debug!(Field<T>.0, Global<T>.0, SystemGlobal<T>.0, TypedFunc<P, R>.global);

impl<T> SystemGlobal<T> {
    pub(crate) fn is(self, other: Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Global<T> {
    /// Where it is in the VM's memory.
    pub const fn pointer(self) -> Pointer {
        Pointer(self.0)
    }
}

impl<T> Field<T> {
    /// The field that lies this many words after its entity.
    pub const fn at(offset: u32) -> Self {
        Self(offset, Owner::ANY, PhantomData)
    }

    /// How many words it lies after its entity.
    pub const fn offset(self) -> u32 {
        self.0
    }
}

impl<T> PartialEq for Field<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Value for Field<T> {
    const TYPE: Type = Type::Field;

    fn read(bytes: &[u8]) -> Self {
        Self::at(u32::read(bytes))
    }

    fn write(self, bytes: &mut [u8]) {
        self.0.write(bytes);
    }
}

/// A QuakeC function with the parameters `P`, a tuple, and the result `R`. [`Machine::typed_func`] gives one.
///
/// Like a call by name in QuakeC, it runs whatever hooks the function has at the time. Using it with any VM but the one
/// that gave it panics.
pub struct TypedFunc<P, R> {
    global: Global<Func>,
    progs: ProgsId,
    signature: PhantomData<fn(P) -> R>,
}

impl<P: Parameters, R: Returned> TypedFunc<P, R> {
    /// Calls it, from the host or from a builtin. Text can be passed for a [`Str`](crate::Str).
    ///
    /// A function of an addon faults if that has been switched off or reloaded since it was looked up.
    #[inline]
    #[track_caller]
    pub fn call<H: Host>(self, vm: &mut Vm<H>, arguments: impl Arguments<P>) -> Result<R> {
        vm.bind_between_calls();
        let function = vm.read(self.global);
        if self.progs != ProgsId::BASE && !vm.running_progs().contains(&self.progs) {
            return Err(call_of_absent_addon(vm, self.progs));
        }
        arguments.pass(vm)?;
        vm.call_passing(function, P::TYPES.len())?;
        Ok(R::take(vm))
    }

    /// Its present value, to store in a field such as `think`.
    #[track_caller]
    pub fn value(self, machine: &Machine) -> Func {
        machine.read(self.global)
    }
}

impl Machine {
    /// The function of a progs with this name. It is an error if `P` differs from the parameters that it declares: in
    /// number, in size or, unless the compiler dropped them, in type.
    ///
    /// A progs records neither results nor the parameters of builtins, so those are taken on trust.
    pub fn typed_func<P: Parameters, R: Returned>(
        &self,
        progs: ProgsId,
        name: impl AsRef<[u8]>,
    ) -> Result<TypedFunc<P, R>, Error> {
        let name = name.as_ref();
        let global = self.typed_global(progs, name)?;
        if let Some(declared) = declared_parameters(self, global)
            && !(declared.len() == P::TYPES.len() && declared.iter().zip(P::TYPES).all(|(own, &ty)| accepts(own, ty)))
        {
            let declared = declared.iter().map(describe).collect::<Vec<_>>().join(", ");
            let wanted = P::TYPES.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
            return Err(Error::Lookup(format!("{} takes ({declared}), not ({wanted})", Shown(name))));
        }
        Ok(TypedFunc { global, progs, signature: PhantomData })
    }
}

fn accepts(parameter: &Parameter<'_>, ty: Type) -> bool {
    match parameter.declared {
        // A `__variant`, or a structure.
        Some((_, Type::Void | Type::Other(_))) => ty.words() <= parameter.words,
        Some((_, declared)) => ty == declared,
        None => ty.words() == parameter.words,
    }
}

fn describe(parameter: &Parameter<'_>) -> String {
    match (parameter.declared, parameter.words) {
        (Some((name, ty)), _) => format!("{ty} {}", Shown(name)),
        (None, 1) => "one word".to_owned(),
        (None, words) => format!("{words} words"),
    }
}

/// Those of the function that a global was compiled with, since a hook may declare fewer.
fn declared_parameters(machine: &Machine, global: Global<Func>) -> Option<Vec<Parameter<'_>>> {
    let compiled = Func(machine.linked_value(global.pointer().0));
    let (unit, index) =
        machine.plan.locate_function(compiled).or_else(|| machine.plan.locate_function(machine.read(global)))?;
    unit.module.builtin_number(index).is_none().then(|| unit.module.parameters(index))
}

#[cold]
fn call_of_absent_addon(machine: &Machine, progs: ProgsId) -> Fault {
    let unit = machine.unit(progs);
    let cause = if unit.is_retired { "has been reloaded; look the function up again" } else { "is switched off" };
    Fault::of(FaultKind::BadFunction, format!("{} {cause}", unit.module.name().escape_debug()))
}
