//! An addon's settings: its autocvars, with what its manifest says of them.

use bstr::ByteSlice;
use foldhash::HashMap;

use super::{Addon, AddonError, Cause, SettingEntry};
use crate::analysis::Symbol;
use crate::text::{Shown, suggestion};
use crate::value::Type;

/// A global named `autocvar_NAME`.
#[derive(Clone, Debug)]
pub(crate) struct Setting<'a> {
    /// `NAME`, which is its cvar's.
    pub name: &'a [u8],
    pub symbol: Symbol,
    /// The value that it was compiled with, as a cvar's text.
    pub default: Vec<u8>,
    pub description: Option<&'a str>,
    pub min: Option<f32>,
    pub max: Option<f32>,
}

/// What a setting's global can hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum SettingValue {
    /// A number or a vector. The words past its type's are zero.
    Words([u32; 3]),
    Text(Vec<u8>),
}

impl Addon {
    /// In the order of their definitions.
    pub(crate) fn settings(&self) -> Vec<Setting<'_>> {
        let described = self.manifest.iter().flat_map(|manifest| &manifest.settings);
        let described: HashMap<Vec<u8>, &SettingEntry> =
            described.map(|entry| (entry.name.text.as_bytes().to_ascii_lowercase(), entry)).collect();
        let settings = self.module.globals().filter_map(|(name, symbol)| {
            let (name, words) = (symbol.cvar(name)?, [0, 1, 2].map(|word| self.module.initial(symbol.slot + word)));
            let default = match symbol.ty {
                Type::String => self.module.progs().string(words[0]).to_vec(),
                ty => number_text(ty, words).into_bytes(),
            };
            let entry = described.get(&name.to_ascii_lowercase());
            let (min, max) = entry.map_or((None, None), |entry| (entry.min, entry.max));
            let description = entry.and_then(|entry| entry.description.as_deref());
            Some(Setting { name, symbol, default, description, min, max })
        });
        settings.collect()
    }

    /// Refuses a manifest that describes a setting which the progs lacks, or gives one a range that cannot hold.
    pub(super) fn check_settings(&self) -> Result<(), AddonError> {
        let Some(manifest) = self.manifest.as_ref().filter(|manifest| !manifest.settings.is_empty()) else {
            return Ok(());
        };
        let settings = self.settings();
        let by_name: HashMap<Vec<u8>, &Setting> =
            settings.iter().map(|own| (own.name.to_ascii_lowercase(), own)).collect();
        for SettingEntry { name, .. } in &manifest.settings {
            let (shown, file) = (name.text.escape_debug(), self.module.file_name().escape_debug());
            let cause = match by_name.get(&name.text.as_bytes().to_ascii_lowercase()) {
                None => {
                    let near = suggestion(name.text.as_bytes(), settings.iter().map(|own| own.name));
                    let help = if near.is_empty() { "; declare it as a `var`, and use it" } else { &near };
                    format!("{file} has no autocvar_{shown}{help}")
                }
                Some(own) if own.symbol.ty == Type::String && own.range().is_some() => {
                    format!("{shown} is a string, so it cannot have a range")
                }
                Some(own) if own.range().is_some() && own.parse(&own.default).is_err() => {
                    let range = own.range().unwrap_or_default();
                    format!("{shown} must be {range}, and its default in {file} is {}", Shown(&own.default))
                }
                Some(_) => continue,
            };
            return Err(self.error_at(name, Cause::Manifest(cause)));
        }
        Ok(())
    }
}

impl Setting<'_> {
    /// Its range in words, if it has one.
    pub(crate) fn range(&self) -> Option<String> {
        match (self.min, self.max) {
            (Some(min), Some(max)) => Some(format!("from {min} to {max}")),
            (Some(min), None) => Some(format!("at least {min}")),
            (None, max) => max.map(|max| format!("at most {max}")),
        }
    }

    /// The value that a user means by some text. The error is a sentence that says what is wanted.
    pub(crate) fn parse(&self, text: &[u8]) -> Result<SettingValue, String> {
        let (ty, wanted) =
            (self.symbol.ty, |what: &str| format!("{} must be {what}, not `{}`", Shown(self.name), Shown(text)));
        if ty == Type::String {
            return Ok(SettingValue::Text(text.to_vec()));
        }
        let bare = text.to_str().unwrap_or_default().trim().trim_matches('\'');
        let float = |text: &str| text.parse().ok().filter(|number: &f32| number.is_finite()).map(f32::to_bits);
        let wide = |bits: u64| [bits as u32, (bits >> 32) as u32, 0];
        let words = match ty {
            Type::Vector => {
                bare.split_whitespace().map(float).collect::<Option<Vec<u32>>>().and_then(|all| all.try_into().ok())
            }
            Type::Double => bare.parse().ok().filter(|number: &f64| number.is_finite()).map(f64::to_bits).map(wide),
            Type::Int => bare.parse().ok().map(|number: i32| [number.cast_unsigned(), 0, 0]),
            Type::Uint => bare.parse().ok().map(|number| [number, 0, 0]),
            Type::Int64 => bare.parse().ok().map(i64::cast_unsigned).map(wide),
            Type::Uint64 => bare.parse().ok().map(wide),
            _ => float(bare).map(|bits| [bits, 0, 0]),
        };
        let words = words.ok_or_else(|| match ty {
            Type::Vector => wanted("three numbers"),
            Type::Float | Type::Double => wanted("a number"),
            _ => wanted("a whole number"),
        })?;
        match self.range() {
            Some(range) if self.clamp(words) != words => Err(wanted(&range)),
            _ => Ok(SettingValue::Words(words)),
        }
    }

    /// The nearest value in its range. That holds for each component of a vector.
    pub(crate) fn clamp(&self, words: [u32; 3]) -> [u32; 3] {
        let (min, max) = (self.min.map_or(f64::NEG_INFINITY, f64::from), self.max.map_or(f64::INFINITY, f64::from));
        let bound = |number: f64| (!(min..=max).contains(&number)).then(|| number.max(min).min(max));
        let whole = |number: f64| bound(number).map(|bound| if bound > number { bound.ceil() } else { bound.floor() });
        let float = |bits: u32| bound(f32::from_bits(bits).into()).map_or(bits, |bound| (bound as f32).to_bits());
        let both = u64::from(words[0]) | u64::from(words[1]) << 32;
        let changed = match self.symbol.ty {
            Type::Vector => return words.map(float),
            Type::Float => return [float(words[0]), words[1], words[2]],
            // The bounds were rounded to floats, so what rounds to one of them is in range.
            Type::Double => bound((f64::from_bits(both) as f32).into()).map(f64::to_bits),
            Type::Int => whole(words[0].cast_signed().into()).map(|bound| (bound as i32).cast_unsigned().into()),
            Type::Uint => whole(words[0].into()).map(|bound| (bound as u32).into()),
            Type::Int64 => whole(both.cast_signed() as f64).map(|bound| (bound as i64).cast_unsigned()),
            Type::Uint64 => whole(both as f64).map(|bound| bound as u64),
            _ => None,
        };
        changed.map_or(words, |bits| [bits as u32, (bits >> 32) as u32, 0])
    }
}

/// A number or a vector as a cvar's text. Floats have no exponent here, as the console reads none, and enough digits
/// to be read back as they were.
pub(crate) fn number_text(ty: Type, words: [u32; 3]) -> String {
    let both = u64::from(words[0]) | u64::from(words[1]) << 32;
    match ty {
        Type::Vector => words.map(|axis| f32::from_bits(axis).to_string()).join(" "),
        Type::Double => f64::from_bits(both).to_string(),
        Type::Int => words[0].cast_signed().to_string(),
        Type::Uint => words[0].to_string(),
        Type::Int64 => both.cast_signed().to_string(),
        Type::Uint64 => both.to_string(),
        _ => f32::from_bits(words[0]).to_string(),
    }
}
