//! How an installed game is started on each engine.

use serde::Serialize;

use super::game::Game;
use crate::target::Target;

/// The second name of an installed progs, for engines in which another file of the game folder wins over the first.
pub(super) const ALIAS: &str = "mutated.dat";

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

pub(super) fn command(game: &Game, target: Target, is_quakeworld: bool, needs_alias: bool) -> Vec<String> {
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
    if needs_alias {
        words.extend(["+sv_progs", ALIAS]);
    }
    words.into_iter().map(String::from).collect()
}
