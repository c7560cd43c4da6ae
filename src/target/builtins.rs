//! What an engine runs for a builtin that a progs declares.

use super::Target;
use super::inventory::{Builtin, Mark};
use crate::analysis::Game;
use crate::builtin_numbers::{CONTESTED, is_mvdsvs, rerelease_builtin};

/// The header CRCs of Hexen II's games, which number their builtins in another way.
const HEXEN_II: [u16; 2] = [38488, 26905];
/// Those of client code and of menus, which do too.
const NOT_FOR_SERVERS: [u16; 3] = [22390, 52195, 10020];

/// What a call of a declared builtin does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binding {
    /// What the declaration means.
    Meant,
    /// This other builtin, which the engine has at the number.
    Other(&'static str),
    /// It ends the game, in the stub for this builtin.
    Fatal(&'static str),
    /// The engine has nothing with the number or name.
    Missing,
}

impl Target {
    /// What it runs for the builtin with this number, or with this name if the number is 0. A declaration without a
    /// name means whatever has its number.
    ///
    /// There is no answer for [`Self::Multiprogs`], where the host's [`Linker`](crate::vm::Linker) has it, nor for
    /// Hexen II, client code and menus on the engines that run them.
    pub(crate) fn builtin(self, game: Game, number: u32, name: &[u8]) -> Option<Binding> {
        let is_among = |crcs: &[u16]| matches!(game, Game::Other(crc) if crcs.contains(&crc));
        let is_unknown = match self {
            Self::Multiprogs => true,
            Self::Fte => is_among(&HEXEN_II) || is_among(&NOT_FOR_SERVERS),
            _ => self.accepts(game) && is_among(&NOT_FOR_SERVERS),
        };
        (!is_unknown).then(|| if number == 0 { self.builtin_named(name) } else { self.builtin_at(game, number, name) })
    }

    /// Whether it runs what the declaration means.
    pub(crate) fn has_builtin(self, game: Game, number: u32, name: &[u8]) -> Option<bool> {
        self.builtin(game, number, name).map(|binding| binding == Binding::Meant)
    }

    fn builtin_named(self, name: &[u8]) -> Binding {
        match self.inventory().named.get(name, false) {
            Some(Builtin { name, mark: Some(Mark::Fatal), .. }) => Binding::Fatal(name),
            Some(_) => Binding::Meant,
            None => Binding::Missing,
        }
    }

    fn builtin_at(self, game: Game, number: u32, name: &[u8]) -> Binding {
        let applies = |builtin: &Builtin| match builtin.mark {
            Some(Mark::Only(only)) => (only == Game::QuakeWorld) == (game == Game::QuakeWorld),
            Some(Mark::IfNamed) => name == builtin.name.as_bytes(),
            Some(Mark::IfMeant) => rerelease_builtin(number, name) == Some(builtin.name),
            Some(Mark::Fatal) | None => true,
        };
        // Engines agree on the other numbers, whatever a game calls them.
        let is_contested = CONTESTED.contains(&number) && !name.is_empty();
        let meaning = |name: &[u8]| (rerelease_builtin(number, name), is_mvdsvs(number, name));
        match self.inventory().numbered(number).find(applies) {
            None => Binding::Missing,
            Some(found) if found.mark == Some(Mark::Fatal) => Binding::Fatal(found.name),
            Some(found) if is_contested && meaning(name) != meaning(found.name.as_bytes()) => {
                Binding::Other(found.name)
            }
            Some(_) => Binding::Meant,
        }
    }
}
