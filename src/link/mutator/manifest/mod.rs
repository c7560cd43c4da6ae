//! `NAME.toml`: what a mutator says about itself.

mod settings;
mod source;

use toml::de::DeTable;

pub use settings::SettingEntry;
pub use source::Entry;
use source::Source;

use super::error::{AddonError, manifest_name};
use crate::analysis::Module;
use crate::text::plain_text;

const MAX_MANIFEST_BYTES: usize = 64 << 10;

const KEYS: [&str; 13] = [
    "name",
    "version",
    "description",
    "author",
    "requires",
    "offers",
    "conflicts",
    "before",
    "after",
    "optional",
    "persist",
    "spawns",
    "settings",
];

/// The contents of a manifest. Every key may be left out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Manifest {
    /// The text that it was read from, decoded. Each [`ManifestSpan::span`](super::ManifestSpan::span) is in this.
    pub text: String,
    /// The name to show.
    pub name: Option<String>,
    /// Its version, in any form.
    pub version: Option<String>,
    /// What it does, in a line.
    pub description: Option<String>,
    /// Who made it.
    pub author: Option<String>,
    /// The mutators that must be enabled, and the files that must be in the game folders.
    pub requires: Vec<Entry>,
    /// Files that clients can use, and can do without.
    pub offers: Vec<Entry>,
    /// The addons that must not be enabled with it.
    pub conflicts: Vec<Entry>,
    /// The addons that it precedes, if they are enabled.
    pub before: Vec<Entry>,
    /// The addons that it follows, if they are enabled.
    pub after: Vec<Entry>,
    /// What the game may lack, each as `NAME`, `wrap__NAME`, `on__NAME` or `game__NAME`.
    pub optional: Vec<Entry>,
    /// The players' fields and the globals that last through a change of level.
    pub persist: Vec<Entry>,
    /// The classes of entity that it spawns in mid-level.
    pub spawns: Vec<Entry>,
    /// What it says of its settings, in the order that they are written.
    pub settings: Vec<SettingEntry>,
}

impl Manifest {
    pub(crate) fn beside(module: &Module, bytes: &[u8]) -> Result<Self, AddonError> {
        Self::parse(&manifest_name(module), bytes)
    }

    /// Reads a manifest.
    pub fn parse(file_name: &str, bytes: &[u8]) -> Result<Self, AddonError> {
        let bytes = &plain_text(bytes);
        if bytes.len() > MAX_MANIFEST_BYTES {
            let cause = format!("it has {} bytes, and a manifest may have {MAX_MANIFEST_BYTES}", bytes.len());
            return Err(Source::new(file_name, "").error(0..0, cause));
        }
        let text = &*String::from_utf8_lossy(bytes);
        let source = Source::new(file_name, text);
        let table =
            DeTable::parse(text).map_err(|error| source.error(error.span().unwrap_or(0..0), error.message()))?;
        let mut manifest = Self { text: text.to_owned(), ..Self::default() };
        for (key, value) in table.get_ref() {
            match key.get_ref().to_ascii_lowercase().as_str() {
                "name" => manifest.name = Some(source.text(value)?),
                "version" => manifest.version = Some(source.text(value)?),
                "description" => manifest.description = Some(source.text(value)?),
                "author" => manifest.author = Some(source.text(value)?),
                "requires" => manifest.requires = source.list(value)?,
                "offers" => manifest.offers = source.list(value)?,
                "conflicts" => manifest.conflicts = source.list(value)?,
                "before" => manifest.before = source.list(value)?,
                "after" => manifest.after = source.list(value)?,
                "optional" => manifest.optional = source.list(value)?,
                "persist" => manifest.persist = source.names(value)?,
                "spawns" => manifest.spawns = source.names(value)?,
                "settings" | "setting" => settings::read(&source, value, &KEYS, &mut manifest.settings)?,
                _ => return Err(source.unknown_key(key, &KEYS)),
            }
        }
        Ok(manifest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str) -> String {
        Manifest::parse("m.toml", text.as_bytes()).unwrap_err().to_string()
    }

    #[test]
    fn reads_a_manifest_as_a_windows_editor_saves_it() {
        let text = "\u{feff}Name = \"Fog\" # shown\r\nversion = 1.10\r\nafter = \"a\"\r\nrequires = [\"b\", \"gfx/c.lmp\"]\r\n";
        let manifest = Manifest::parse("m.toml", text.as_bytes()).unwrap();
        assert_eq!((manifest.name.as_deref(), manifest.version.as_deref()), (Some("Fog"), Some("1.10")));
        assert_eq!(manifest.after[0].text, "a");
        assert_eq!(manifest.requires.iter().map(Entry::is_file).collect::<Vec<_>>(), [false, true]);
        assert_eq!(manifest.requires[1].place.to_string(), "m.toml:4:18");
    }

    #[test]
    fn names_the_place_and_cause_of_a_mistake() {
        assert_eq!(refusal("\nrequire = []"), "m.toml:2:1: unknown key `require`; did you mean requires?");
        assert_eq!(refusal("after = [true]"), "m.toml:1:10: expected text in quotes, not this boolean");
        assert_eq!(refusal("name = \"\\u001b[2J\""), "m.toml:1:8: expected one line of plain text");
        assert!(refusal("name = \"a\"\nafter = [a]").starts_with("m.toml:2:10: "));
        assert!(refusal(&"#".repeat(MAX_MANIFEST_BYTES + 1)).contains("a manifest may have"));
    }

    #[test]
    fn reads_lists_of_names() {
        let manifest = Manifest::parse("m.toml", b"persist = ['.xp', 'wave', 'xp']\nspawns = 'monster_dog'").unwrap();
        assert_eq!(manifest.persist.iter().map(|entry| &*entry.text).collect::<Vec<_>>(), ["xp", "wave"]);
        assert_eq!(manifest.spawns[0].place.to_string(), "m.toml:2:10");
        assert!(refusal("persist = 'xp, wave'").starts_with("m.toml:1:11: expected one name; "));
    }

    #[test]
    fn reads_a_setting_however_it_is_spelled() {
        for text in [
            "[settings.speed]\ndescription = 'Pull'\nmin = -1\nmax = 1_000.5",
            "[Setting.autocvar_speed]\nHelp = 'Pull'\nminimum = '-1'\nmaximum = 1000.5",
            "[settings]\nspeed = { description = 'Pull', range = [-1, 1000.5] }",
            "[[settings]]\nname = 'speed'\ndescription = 'Pull'\nrange = '-1..1000.5'",
            "settings.speed = { description = 'Pull', range = { min = -1, max = 1.0005e3 } }",
        ] {
            let [setting] = &Manifest::parse("m.toml", text.as_bytes()).unwrap().settings[..] else { panic!("{text}") };
            let read = (&*setting.name.text, setting.description.as_deref(), setting.min, setting.max);
            assert_eq!(read, ("speed", Some("Pull"), Some(-1.0), Some(1000.5)), "{text}");
        }
        let short = Manifest::parse("m.toml", b"[settings]\nz = 'Text'\na = [0, 0x10]").unwrap().settings;
        assert_eq!((short[0].description.as_deref(), short[1].max), (Some("Text"), Some(16.0)));
    }

    #[test]
    fn names_the_mistake_in_a_setting() {
        let of_a = |line: &str| refusal(&format!("[settings.a]\n{line}"));
        assert_eq!(of_a("range = [2, 1]"), "m.toml:1:11: the min of a, 2, is above its max, 1");
        assert_eq!(of_a("min = nan"), "m.toml:2:7: expected a number");
        assert_eq!(of_a("range = [1]"), "m.toml:2:9: expected a range such as [0, 10]");
        assert_eq!(of_a("descripton = ''"), "m.toml:2:1: unknown key `descripton`; did you mean description?");
        assert!(of_a("default = 1").contains("`var float autocvar_NAME = 1;`"));
        assert!(of_a("persist = []").contains("move it above"));
        assert!(refusal("[settings]\npersist = ['xp']").contains("move it above"));
        assert_eq!(of_a("[settings.autocvar_a]"), "m.toml:2:11: the setting a is described twice");
    }
}
