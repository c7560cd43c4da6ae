//! Finds what a host cannot do without, and says why if it is not there.

use super::{Error, Field, FieldInfo, Global, Machine};
use crate::link::ProgsId;
use crate::text::{Shown, suggestion};
use crate::value::{Pointer, Type, Value};

impl Machine {
    /// The global of a progs with this name. It is an error if there is none, or if it holds no `T`.
    pub fn typed_global<T: Value>(&self, progs: ProgsId, name: impl AsRef<[u8]>) -> Result<Global<T>, Error> {
        let (name, (ty, _)) = (name.as_ref(), self.require_global(progs, name.as_ref())?);
        self.global(progs, name).ok_or_else(|| wrong_type("global", name, ty, T::TYPE))
    }

    /// The field with this name. It is an error if there is none, or if it holds no `T`.
    pub fn typed_field<T: Value>(&self, name: impl AsRef<[u8]>) -> Result<Field<T>, Error> {
        let (name, ty) = (name.as_ref(), self.require_field(name.as_ref())?.ty);
        self.field(name).ok_or_else(|| wrong_type("field", name, ty, T::TYPE))
    }

    /// The present version of the addon with this name, in any letter case.
    pub fn progs_named(&self, name: &str) -> Result<ProgsId, Error> {
        Ok(self.require_addon(name)?.progs)
    }

    pub(crate) fn require_global(&self, progs: ProgsId, name: &[u8]) -> Result<(Type, Pointer), Error> {
        let unit = self.progs().get(progs.0 as usize);
        let module = &unit.ok_or_else(|| Error::Lookup(format!("there is no progs {progs}")))?.module;
        self.global_info(progs, name).ok_or_else(|| {
            let (file, near) = (module.file_name().escape_debug(), suggestion(name, module.globals().map(|(n, _)| n)));
            Error::Lookup(format!("{file} has no global or function named {}{near}", Shown(name)))
        })
    }

    pub(crate) fn require_field(&self, name: &[u8]) -> Result<&FieldInfo, Error> {
        self.field_info(name).ok_or_else(|| {
            let near = suggestion(name, self.fields().iter().map(|field| &*field.name));
            Error::Lookup(format!("no progs has a field named {}{near}", Shown(name)))
        })
    }
}

pub(crate) fn wrong_type(what: &str, name: &[u8], declared: Type, wanted: Type) -> Error {
    Error::Lookup(format!("the {what} {} has type {declared}, not {wanted}", Shown(name)))
}
