//! The `[settings]` of a manifest.

use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::source::{Entry, Source};
use crate::link::mutator::AddonError;

const KEYS: [&str; 4] = ["description", "min", "max", "range"];
const DEFAULT_IS_COMPILED: &str = "a setting's default is its value in the source: `var float autocvar_NAME = 1;`";

/// What a manifest says of one setting.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SettingEntry {
    /// The name of its cvar, without `autocvar_`.
    pub name: Entry,
    /// What it does, in a line.
    pub description: Option<String>,
    /// Its least value.
    pub min: Option<f32>,
    /// Its greatest value.
    pub max: Option<f32>,
}

// No bound is ever NaN.
impl Eq for SettingEntry {}

/// Adds the settings in a table by name, or in a list of tables that each have a `name`.
/// `outer_keys` are the manifest's own, which land here when they are written below a `[header]`.
pub(super) fn read(
    source: &Source,
    value: &Spanned<DeValue>,
    outer_keys: &[&str],
    settings: &mut Vec<SettingEntry>,
) -> Result<(), AddonError> {
    let reader = Reader { source, outer_keys };
    match value.get_ref() {
        DeValue::Table(table) => table.iter().try_for_each(|own| reader.keyed(own).map(|own| settings.push(own)))?,
        DeValue::Array(items) => items.iter().try_for_each(|own| reader.listed(own).map(|own| settings.push(own)))?,
        _ => return Err(source.error(value.span(), "expected a table for each setting, under [settings.NAME]")),
    }
    settings.sort_by_key(|setting| setting.name.place.span.start);
    let mut names = foldhash::HashSet::default();
    for SettingEntry { name, min, max, .. } in settings.iter() {
        let shown = name.text.escape_debug();
        let cause = match min.zip(*max) {
            _ if !names.insert(&name.text) => format!("the setting {shown} is described twice"),
            Some((min, max)) if min > max => format!("the min of {shown}, {min}, is above its max, {max}"),
            _ => continue,
        };
        return Err(source.error(name.place.span.clone(), cause));
    }
    Ok(())
}

struct Reader<'a> {
    source: &'a Source<'a>,
    outer_keys: &'a [&'a str],
}

impl Reader<'_> {
    /// `NAME = VALUE`, where the value is a table, a description alone or a range alone.
    fn keyed(&self, (key, value): (&Spanned<DeString>, &Spanned<DeValue>)) -> Result<SettingEntry, AddonError> {
        let mut setting = self.named(key.get_ref(), key.span());
        match value.get_ref() {
            DeValue::Table(table) => self.fill(&mut setting, table)?,
            _ if self.is_outer(key) => return Err(self.misplaced(key)),
            DeValue::Array(_) => self.range(&mut setting, value)?,
            DeValue::String(_) => setting.description = Some(self.source.text(value)?),
            _ => return Err(self.source.error(value.span(), DEFAULT_IS_COMPILED)),
        }
        Ok(setting)
    }

    fn listed(&self, item: &Spanned<DeValue>) -> Result<SettingEntry, AddonError> {
        let DeValue::Table(table) = item.get_ref() else {
            return Ok(self.named(&self.source.text(item)?, item.span()));
        };
        let name = table.iter().find(|(key, _)| key.get_ref().eq_ignore_ascii_case("name"));
        let (_, name) = name.ok_or_else(|| self.source.error(item.span(), "this setting has no `name`"))?;
        let mut setting = self.named(&self.source.text(name)?, name.span());
        self.fill(&mut setting, table).map(|()| setting)
    }

    fn named(&self, name: &str, span: std::ops::Range<usize>) -> SettingEntry {
        let text = name.strip_prefix("autocvar_").unwrap_or(name).to_owned();
        SettingEntry { name: Entry { text, place: self.source.place(span) }, description: None, min: None, max: None }
    }

    fn fill(&self, setting: &mut SettingEntry, table: &DeTable) -> Result<(), AddonError> {
        for (key, value) in table {
            match key.get_ref().to_ascii_lowercase().as_str() {
                "name" if value.span() == setting.name.place.span => {}
                "description" | "desc" | "help" => setting.description = Some(self.source.text(value)?),
                "min" | "minimum" => setting.min = Some(self.number(value)?),
                "max" | "maximum" => setting.max = Some(self.number(value)?),
                "range" => self.range(setting, value)?,
                "default" | "value" => return Err(self.source.error(key.span(), DEFAULT_IS_COMPILED)),
                _ if self.is_outer(key) => return Err(self.misplaced(key)),
                _ => return Err(self.source.unknown_key(key, &KEYS)),
            }
        }
        Ok(())
    }

    fn range(&self, setting: &mut SettingEntry, value: &Spanned<DeValue>) -> Result<(), AddonError> {
        let bounds = match value.get_ref() {
            DeValue::Table(table) => return self.fill(setting, table),
            DeValue::Array(ends) if ends.len() == 2 => Some((self.number(&ends[0])?, self.number(&ends[1])?)),
            DeValue::String(text) => {
                let ends = ["..=", "..", " to "].into_iter().find_map(|between| text.split_once(between));
                ends.and_then(|(min, max)| finite(min).zip(finite(max)))
            }
            _ => None,
        };
        let bounds = bounds.ok_or_else(|| self.source.error(value.span(), "expected a range such as [0, 10]"))?;
        (setting.min, setting.max) = (Some(bounds.0), Some(bounds.1));
        Ok(())
    }

    fn number(&self, value: &Spanned<DeValue>) -> Result<f32, AddonError> {
        let number = match value.get_ref() {
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix()).ok().map(|it| it as f32),
            DeValue::Float(number) => finite(number.as_str()),
            DeValue::String(text) => finite(text),
            _ => None,
        };
        number.ok_or_else(|| self.source.error(value.span(), "expected a number"))
    }

    fn is_outer(&self, key: &Spanned<DeString>) -> bool {
        self.outer_keys.iter().any(|outer| outer.eq_ignore_ascii_case(key.get_ref()))
    }

    fn misplaced(&self, key: &Spanned<DeString>) -> AddonError {
        let cause = format!("`{}` is a key of the whole manifest; move it above the first [settings]", key.get_ref());
        self.source.error(key.span(), cause)
    }
}

fn finite(text: &str) -> Option<f32> {
    text.trim().parse().ok().filter(|number: &f32| number.is_finite())
}
