//! The mutators that come with multiprogs. Their sources are in progs/mutators.

#[derive(Clone, Copy, Debug)]
pub(crate) struct BuiltIn {
    pub name: &'static str,
    pub progs: &'static [u8],
    pub manifest: &'static [u8],
}

macro_rules! built_in {
    ($($name:literal),+) => {
        [$(BuiltIn {
            name: $name,
            progs: include_bytes!(concat!("../../../progs/mutators/", $name, ".dat")),
            manifest: include_bytes!(concat!("../../../progs/mutators/", $name, ".toml")),
        }),+]
    };
}

impl BuiltIn {
    /// All of them, alphabetically.
    pub(crate) const ALL: [Self; 9] = built_in![
        "admin",
        "double_damage",
        "force_field",
        "grapple",
        "horde",
        "instagib",
        "low_gravity",
        "runes",
        "vampire"
    ];

    /// The one with this name, in any letter case and with or without what joins its words.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let letters = |name: &str| name.replace(['_', '-', ' '], "").to_ascii_lowercase();
        Self::ALL.into_iter().find(|built_in| letters(built_in.name) == letters(name))
    }
}
