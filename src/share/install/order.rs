//! Which archives of a game folder each engine loads, and what wins where two have a file.

use crate::target::Target;

/// One part of a game folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Layer {
    Loose,
    /// A pak or a pk3, by its file's name.
    Archive(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Order {
    /// Loose files, then `pak0.pak`, `pak1.pak` and so on until one is missing. Nothing else is loaded.
    Numbered,
    /// Loose files, then all paks by number, then all pk3 files.
    Multiprogs,
    /// All paks and then all pk3 files, each alphabetically, then loose files.
    DarkPlaces,
    /// Numbered paks, numbered pk3 files, other paks, other pk3 files, loose files.
    Fte,
    /// Like FTE, but the pak and the pk3 of one number go together.
    Qss,
}

impl Order {
    pub(super) fn of(target: Target) -> Self {
        match target {
            Target::Multiprogs => Self::Multiprogs,
            Target::DarkPlaces => Self::DarkPlaces,
            Target::Fte => Self::Fte,
            Target::Qss => Self::Qss,
            Target::Vanilla | Target::QuakeSpasm | Target::QuakeSpasm096 | Target::Ironwail | Target::VkQuake => {
                Self::Numbered
            }
        }
    }

    /// Whether the cvar `sv_progs` can name another file as the game.
    pub(super) fn has_sv_progs(self) -> bool {
        matches!(self, Self::DarkPlaces | Self::Fte)
    }

    /// What is loaded of a folder that has these archives. Later ones win.
    pub(super) fn layers(self, archives: &[String]) -> Vec<Layer> {
        let all = |extension: &str| {
            let mut names: Vec<_> = archives.iter().filter(|name| name.to_lowercase().ends_with(extension)).collect();
            names.sort_by_key(|name| {
                (if self == Self::Multiprogs && extension == "pak" { name.len() } else { 0 }, name.to_lowercase())
            });
            names
        };
        let numbered = |extensions: &[&str]| -> Vec<&String> {
            let find = |name: String| archives.iter().find(|own| own.eq_ignore_ascii_case(&name));
            let of_number =
                |number: u32| Vec::from_iter(extensions.iter().filter_map(|it| find(format!("pak{number}.{it}"))));
            (0..).map(of_number).take_while(|found| !found.is_empty()).flatten().collect()
        };
        let names = match self {
            Self::Numbered => numbered(&["pak"]),
            Self::Multiprogs | Self::DarkPlaces => [all("pak"), all("pk3")].concat(),
            Self::Fte => [numbered(&["pak"]), numbered(&["pk3"]), all("pak"), all("pk3")].concat(),
            Self::Qss => [numbered(&["pak", "pk3"]), all("pak"), all("pk3")].concat(),
        };
        let names: indexmap::IndexSet<&String> = names.into_iter().collect();
        let mut layers: Vec<Layer> = names.into_iter().cloned().map(Layer::Archive).collect();
        layers.insert(if matches!(self, Self::Numbered | Self::Multiprogs) { 0 } else { layers.len() }, Layer::Loose);
        layers
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The orders are those of each engine's function that adds a game directory.
    #[test]
    fn each_engine_has_its_order() {
        let archives =
            ["z.pak", "pak10.pak", "PAK0.PAK", "pak0.pk3", "pak1.pak", "pak3.pak", "a.pk3"].map(String::from);
        for (order, expected) in [
            (Order::Numbered, "loose PAK0.PAK pak1.pak"),
            (Order::DarkPlaces, "PAK0.PAK pak1.pak pak10.pak pak3.pak z.pak a.pk3 pak0.pk3 loose"),
            (Order::Fte, "PAK0.PAK pak1.pak pak0.pk3 pak10.pak pak3.pak z.pak a.pk3 loose"),
            (Order::Qss, "PAK0.PAK pak0.pk3 pak1.pak pak10.pak pak3.pak z.pak a.pk3 loose"),
        ] {
            let name = |layer| if let Layer::Archive(name) = layer { name } else { "loose".to_owned() };
            assert_eq!(Vec::from_iter(order.layers(&archives).into_iter().map(name)).join(" "), expected, "{order:?}");
        }
    }
}
