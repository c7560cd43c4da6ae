//! The addons' settings: their new defaults, and the code that keeps them in range on engines that have autocvars.

use serde::Serialize;

use super::assembler::Code;
use super::error::MergeError;
use super::inputs::{Found, Inputs};
use super::placer::Placer;
use crate::isa::Opcode::{GE_F, LE_F};
use crate::link::mutator::{self, Addon, SettingValue, number_text};
use crate::target::Target;
use crate::text::{Shown, suggestion};
use crate::value::Type;

/// An autocvar of an addon.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Setting {
    /// The name of its cvar.
    pub name: String,
    /// Its default in the merged progs. On an engine without autocvars it never changes.
    pub value: String,
    /// What its manifest says that it is for.
    pub description: Option<String>,
}

#[derive(Default)]
pub(super) struct Settings<'a> {
    pub listed: Vec<Setting>,
    defaults: Vec<(Found<'a>, SettingValue)>,
    /// Each with its least and its greatest value. Only floats can be compared in plain bytecode.
    ranges: Vec<(Found<'a>, [Option<f32>; 2])>,
}

impl<'a> Settings<'a> {
    pub(super) fn of(
        inputs: &'a Inputs,
        target: Option<Target>,
        given: &[(String, String)],
        warnings: &mut Vec<String>,
    ) -> Result<Self, MergeError> {
        let (mut settings, game) = (Self::default(), Addon::plain(inputs.base().module.clone()));
        let of_unit = |unit| inputs.of(unit).addon.as_deref().unwrap_or(&game).settings();
        let all: Vec<_> =
            inputs.units().flat_map(|unit| of_unit(unit).into_iter().map(move |own| (unit, own))).collect();
        let is_called = |own: &mutator::Setting, name: &str| own.name.eq_ignore_ascii_case(name.as_bytes());
        if let Some((name, _)) = given.iter().find(|(name, _)| !all.iter().any(|(_, own)| is_called(own, name))) {
            let near = suggestion(name.as_bytes(), all.iter().map(|(_, own)| own.name));
            return Err(MergeError::Setting(format!(
                "neither the game nor an addon has a setting {}{near}",
                name.escape_debug()
            )));
        }
        let fixed_on = target.filter(|engine| !engine.has_autocvars());
        for (unit, own) in all {
            let (found, is_addons) = ((unit, own.symbol), inputs.of(unit).addon.is_some());
            let given = given.iter().rfind(|(name, _)| is_called(&own, name));
            let given = given.map(|(_, text)| own.parse(text.as_bytes())).transpose().map_err(MergeError::Setting)?;
            let value = match &given {
                Some(SettingValue::Words(words)) => number_text(own.symbol.ty, *words),
                Some(SettingValue::Text(text)) => Shown(text).to_string(),
                None => Shown(&own.default).to_string(),
            };
            let name = Shown(own.name).to_string();
            // An author who describes a setting expects users to choose it here.
            if let Some(engine) = fixed_on.filter(|_| is_addons && given.is_none() && own.description.is_none()) {
                let file = unit.module.file_name().escape_debug();
                warnings.push(format!(
                    "{file}: autocvar_{name} will not follow its cvar, as {engine} has no autocvars; --set changes it"
                ));
            }
            if (is_addons || given.is_some()) && !settings.listed.iter().any(|other| other.name == name) {
                settings.listed.push(Setting { name, value, description: own.description.map(str::to_owned) });
            }
            settings.defaults.extend(given.map(|given| (found, given)));
            if fixed_on.is_none() && own.range().is_some() && matches!(own.symbol.ty, Type::Float | Type::Vector) {
                settings.ranges.push((found, [own.min, own.max]));
            }
        }
        Ok(settings)
    }

    pub(super) fn has_ranges(&self) -> bool {
        !self.ranges.is_empty()
    }

    /// An engine sets an autocvar to whatever its cvar is given.
    pub(super) fn clamp(&self, placer: &mut Placer, code: &mut Code) {
        for &((unit, symbol), bounds) in &self.ranges {
            for global in symbol.slots() {
                let (global, test) = (placer.storage(unit, global), placer.image.temporary());
                for (comparison, bound) in [GE_F, LE_F].into_iter().zip(bounds) {
                    let Some(bound) = bound.map(|bound| placer.image.number(bound)) else { continue };
                    code.op(comparison, global, bound, test);
                    code.unless(test, |code| code.copy(Type::Float, bound, global));
                }
            }
        }
    }

    /// Every global must have been given its first value.
    pub(super) fn set_defaults(&self, placer: &mut Placer) {
        for ((unit, symbol), value) in &self.defaults {
            let words = match value {
                SettingValue::Words(words) => *words,
                SettingValue::Text(text) => [placer.image.string(text), 0, 0],
            };
            for (slot, word) in symbol.slots().zip(words) {
                let global = placer.storage(unit, slot);
                placer.image.progs.globals[global as usize] = word;
            }
        }
    }
}
