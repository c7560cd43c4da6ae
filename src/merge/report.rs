//! What a merge tells its user.

use std::fmt::{self, Display};

use serde::Serialize;

use super::assets::Asset;
use super::engines::{Fit, Size};
use super::hosted::Store;
use super::settings::Setting;
use super::switches::Switches;

/// What went into a merged progs, and where it runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The game and then its addons, those that `addprogs` loads included.
    pub files: Vec<String>,
    /// The engine that it was made for.
    pub target: Option<&'static str>,
    /// Its size, against the limits of that engine or else of version 6.
    pub sizes: Vec<Size>,
    /// Whether the game's own constants, locals and temporaries had to be shared too, to make room.
    pub is_packed: bool,
    /// How its mutators are left out, if it has any and there is a cvar to spare.
    pub switches: Option<Switches>,
    /// The addons' settings.
    pub settings: Vec<Setting>,
    /// The parms and cvars that hold what its mutators `persist`.
    pub stores: Vec<Store>,
    /// The files that must go with it.
    pub assets: Vec<Asset>,
    /// Each engine, and what keeps it from running there.
    pub engines: Vec<Fit>,
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Merged")?;
        self.files.iter().try_for_each(|file| writeln!(f, "  {}", file.escape_debug()))?;
        let heading = format!("Size, for {}", self.target.unwrap_or("version 6"));
        writeln!(f, "\n{heading:<20} {:>9} {:>9} {:>9} {:>9}", "game", "merged", "limit", "headroom")?;
        for Size { what, base, merged, limit } in &self.sizes {
            write!(f, "  {what:<18} {base:>9} {merged:>9}")?;
            match limit {
                Some(limit) => writeln!(f, " {limit:>9} {:>9}", limit - merged)?,
                None => writeln!(f)?,
            }
        }
        if self.is_packed {
            writeln!(f, "  The game's own globals were packed, to make room")?;
        }
        if let Some(Switches { cvar, mutators }) = &self.switches {
            writeln!(f, "\nTo leave mutators out, set {cvar} to the sum of their bits before the map starts")?;
            mutators
                .iter()
                .try_for_each(|mutator| writeln!(f, "  {:>4}  {}", mutator.bit, mutator.name.escape_debug()))?;
        }
        if !self.settings.is_empty() {
            writeln!(f, "\nSettings, which --set fixes. Only an engine with autocvars can change them later")?;
        }
        for Setting { name, value, description } in &self.settings {
            let line = format!("  {:<28} {}", format!("{name} = {value}"), description.as_deref().unwrap_or_default());
            writeln!(f, "{}", line.trim_end())?;
        }
        if !self.stores.is_empty() {
            writeln!(f, "\nThese parms and cvars hold what persists, so leave them alone")?;
        }
        self.stores.iter().try_for_each(|Store { name, holds }| writeln!(f, "  {name:<16} {holds}"))?;
        if !self.assets.is_empty() {
            writeln!(f, "\nThese files must go with it, unless the game has them")?;
        }
        for Asset { name, addon, is_required } in &self.assets {
            let need = if *is_required { "for" } else { "optional, for" };
            writeln!(f, "  {} ({need} {})", name.escape_debug(), addon.escape_debug())?;
        }
        writeln!(f, "\nEngines")?;
        self.engines.iter().try_for_each(|Fit { target, obstacle, unchecked }| match (obstacle, unchecked) {
            (Some(obstacle), _) => writeln!(f, "  {target:<16} no: {obstacle}"),
            (None, 0) => writeln!(f, "  {target:<16} yes"),
            (None, _) => writeln!(f, "  {target:<16} yes ({unchecked} could not be checked)"),
        })
    }
}
