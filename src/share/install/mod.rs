//! Puts mutators into a game, as one pak that holds the merged progs and their files.
//!
//! Every engine loads `pak0.pak`, `pak1.pak` and so on from a game folder, so the pak takes the next number. A
//! [`Record`] in it marks it as ours. The game is always read without such paks, so installing again starts afresh.

mod assets;
mod folder;
mod game;
mod launch;
mod merging;
mod order;
mod pak;
mod placement;
mod record;

use std::path::Path;

use serde::Serialize;

pub(crate) use self::game::{BASE, GAME_FILES, Original, child};
use self::game::{Game, View};
pub use self::launch::Launch;
use self::merging::Merging;
use self::order::Order;
use self::pak::Pak;
use self::placement::{Access, Placement};
use self::record::Record;
use super::error::ShareError;
use crate::format::Progs;
use crate::merge::{MergeError, Switches};
use crate::target::Target;
use crate::text::shown_path;
use crate::world::Source;
use crate::world::files::GameFiles;

/// The file by which engines tell the full game from the shareware one.
const REGISTERED: &[u8] = b"gfx/pop.lmp";

/// How mutators are to be installed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Install {
    /// The engine that must play it. Without one, that is QuakeSpasm, or else the first that runs the game.
    pub target: Option<Target>,
    /// New defaults for the mutators' settings.
    pub settings: Vec<(String, String)>,
}

/// What has been installed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Installed {
    /// The pak.
    pub pak: String,
    /// The names of the mutators in it.
    pub mutators: Vec<String>,
    /// How many files they brought.
    pub assets: usize,
    /// How each is left out of a game.
    pub switches: Option<Switches>,
    /// The engines that it is meant for.
    pub engines: Vec<Launch>,
    /// What has become of earlier paks of ours under other numbers.
    pub retired: Vec<String>,
    /// What may not work as it was meant.
    pub warnings: Vec<String>,
}

/// What has been taken away.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Removed {
    /// The game folder.
    pub folder: String,
    /// A sentence on each pak. There is none if nothing was installed.
    pub retired: Vec<String>,
}

impl Install {
    /// Checks and merges mutators with the game in a folder, and writes them there in place of those installed before.
    /// No other file is changed, and none at all if they are refused.
    pub fn run(&self, game: &Path, mutators: &[Source]) -> Result<Installed, ShareError> {
        let mut game = Game::find(game)?;
        let View { order, files, progs } = game.view(self.target.map(Order::of))?;
        let mut warnings = Vec::from_iter(self.check_edition(&game, &files)?);
        let placement = Placement::choose(&game.folder, order, progs);
        if let Access::Blocked(reason) = placement.access(order) {
            let (engine, folder) = (self.target.unwrap_or(Target::QuakeSpasm).name(), shown_path(&game.folder.path));
            return Err(ShareError::Unplayed { engine, folder, reason });
        }

        let forget_packages = files.checkpoint();
        let merging = Merging { files: &files, game: Source::InGame(progs.into()), mutators, settings: &self.settings };
        let (merged, targets) = match self.target {
            Some(target) => (merging.for_engine(target)?, vec![target]),
            None => merging.for_usual_engine(order)?,
        };
        let record = Record { mutators: names_of(&merged.report.files[1..])?, fills_gap: placement.fills_gap() };
        let image = Progs::parse(&merged.bytes).map_err(MergeError::from)?;
        let engines = launch::all(&targets, &game, &placement, &merged.report, image.crc)?;
        let assets = assets::gather(&files.packages(), &image.strings)?;
        forget_packages(&files);
        warnings.extend(assets::replacement_warning(&assets, &files));
        warnings.extend(placement.warnings(&engines.orders, &Vec::from_iter(assets.keys().map(Vec::as_slice))));

        let mut pak = Pak::new();
        pak.add([Record::FILE], &record.to_bytes());
        pak.add([progs].into_iter().chain(engines.alias), &merged.bytes);
        assets.values().for_each(|asset| pak.add(&asset.names, &asset.contents));
        let number = placement.number;
        let pak = game.folder.write(number, &pak.finish()?)?;
        Ok(Installed {
            pak: shown_path(pak),
            mutators: record.mutators,
            assets: assets.len(),
            switches: merged.report.switches,
            engines: engines.launches,
            retired: game.folder.retire()?,
            warnings: [merged.warnings, warnings].concat(),
        })
    }

    /// id's engine and its descendants refuse a shareware game with any further pak. Gives a warning, if that is due.
    fn check_edition(&self, game: &Game, files: &GameFiles) -> Result<Option<String>, ShareError> {
        /// How many files the shareware game's pak has.
        const SHAREWARE_FILES: usize = 339;
        let minds = self.target.is_none_or(|target| matches!(Order::of(target), Order::Numbered | Order::Qss));
        if !minds || !game.has_base() || files.contains(REGISTERED) {
            return Ok(None);
        }
        if game.is_base() && files.archive_sizes().eq([SHAREWARE_FILES]) {
            return Err(ShareError::Shareware { folder: shown_path(&game.folder.path) });
        }
        Ok(Some("there is no gfx/pop.lmp, so most engines take this for the shareware game, and refuse any mod".into()))
    }
}

/// The names of the mutators in some files. Two downloads of one mutator would both act.
fn names_of(files: &[String]) -> Result<Vec<String>, ShareError> {
    let names = Vec::from_iter(files.iter().map(|file| shown_path(Path::new(file).file_stem().unwrap_or_default())));
    for (at, name) in names.iter().enumerate() {
        if let Some(first) = names[..at].iter().position(|earlier| earlier.eq_ignore_ascii_case(name)) {
            let (first, second) = (shown_path(&files[first]), shown_path(&files[at]));
            return Err(ShareError::Twice { name: name.clone(), first, second });
        }
    }
    Ok(names)
}

/// Takes away what [`Install`] has put into a game folder.
pub fn uninstall(game: &Path) -> Result<Removed, ShareError> {
    let mut folder = Game::find(game)?.folder;
    Ok(Removed { retired: folder.retire()?, folder: shown_path(folder.path) })
}
