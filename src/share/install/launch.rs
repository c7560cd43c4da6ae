//! How an installed game is started on each engine.

use serde::Serialize;

use super::game::Game;
use super::merging::obstacle;
use super::order::Order;
use super::placement::{Access, Placement};
use crate::analysis;
use crate::merge::Report;
use crate::share::error::ShareError;
use crate::target::Target;
use crate::text::shown_path;

/// The second name of an installed progs, for engines in which another file of the game folder wins over the first.
const ALIAS: &str = "mutated.dat";

/// How an installed game is started on one engine, or why it cannot be.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Launch {
    /// The engine, as `--target` names it.
    pub target: &'static str,
    /// The program and its arguments.
    pub command: Vec<String>,
    /// Why that would not play it.
    pub obstacle: Option<String>,
}

/// What the engines make of a pak.
#[derive(Default)]
pub(super) struct Engines {
    pub launches: Vec<Launch>,
    /// The orders of those that play it, each with the first engine that has it.
    pub orders: Vec<(&'static str, Order)>,
    /// A second name that the progs needs.
    pub alias: Option<&'static str>,
}

/// One of the engines must play it.
pub(super) fn all(
    targets: &[Target],
    game: &Game,
    placement: &Placement,
    merged: &Report,
    crc: u16,
) -> Result<Engines, ShareError> {
    let (mut engines, is_quakeworld) = (Engines::default(), analysis::Game::of(crc) == analysis::Game::QuakeWorld);
    for &target in targets {
        let order = Order::of(target);
        let access = placement.access(order);
        let alias = (access == Access::ByAlias).then_some(ALIAS);
        let blocked = if let Access::Blocked(reason) = access { Some(reason) } else { None };
        let obstacle = obstacle(merged, target).map(str::to_owned).or(blocked);
        if obstacle.is_none() && engines.orders.iter().all(|&(_, known)| known != order) {
            engines.orders.push((target.name(), order));
        }
        engines.alias = engines.alias.or(alias);
        engines.launches.push(Launch {
            target: target.name(),
            command: command(game, target, is_quakeworld, alias),
            obstacle,
        });
    }
    match &engines.launches[..] {
        [Launch { target, obstacle: Some(reason), .. }, ..] if engines.orders.is_empty() => {
            Err(ShareError::Unplayed { engine: target, folder: shown_path(&game.folder.path), reason: reason.clone() })
        }
        _ => Ok(engines),
    }
}

fn command(game: &Game, target: Target, is_quakeworld: bool, alias: Option<&str>) -> Vec<String> {
    let (root, name) = (game.root.to_string_lossy(), game.name.as_str());
    let program = match target {
        Target::Multiprogs => {
            let base = game.root.join("id1");
            let folders = [base, game.root.join(name)].into_iter().skip(game.is_base().into()).filter(|it| it.is_dir());
            let options = folders.flat_map(|folder| ["--game".to_owned(), folder.to_string_lossy().into_owned()]);
            return ["multiprogs".to_owned(), "serve".to_owned()].into_iter().chain(options).collect();
        }
        Target::Vanilla if is_quakeworld => {
            return ["qwsv", "-basedir", &root, "+gamedir", name].map(String::from).into();
        }
        Target::Vanilla => "quake",
        Target::QuakeSpasm | Target::QuakeSpasm096 => "quakespasm",
        Target::Ironwail => "ironwail",
        Target::VkQuake => "vkquake",
        Target::Qss => "quakespasm-spiked",
        Target::DarkPlaces => "darkplaces",
        Target::Fte => "fteqw",
    };
    let mut words = vec![program, "-basedir", &root];
    // A mission pack has its own status bar, which these two choose only by its option.
    if matches!(target, Target::Vanilla | Target::DarkPlaces) {
        words.extend(["-hipnotic", "-rogue"].into_iter().filter(|option| option[1..].eq_ignore_ascii_case(name)));
    }
    if !game.is_base() {
        words.extend(["-game", name]);
    }
    words.extend(alias.into_iter().flat_map(|alias| ["+sv_progs", alias]));
    words.into_iter().map(String::from).collect()
}
