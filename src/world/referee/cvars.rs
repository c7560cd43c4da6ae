//! Gives a game the engine's cvars, and hides from it those that the engine would not have.
//!
//! Our own stay in the table, as the world reads them.

use super::binding::Guard;
use crate::analysis::Game::NetQuake;
use crate::target::Target;
use crate::text::Shown;
use crate::value::{Str, Vec3};
use crate::vm::Result;
use crate::world::{Game, Session};

/// These keep our defaults, as they say how this run is set up and not what the engine is like.
const OF_THE_RUN: [&str; 9] = [
    "coop",
    "deathmatch",
    "developer",
    "host_framerate",
    "host_maxfps",
    "host_timescale",
    "hostname",
    "registered",
    "sys_ticrate",
];

impl Session {
    /// Takes on a target, and defines its cvars with its defaults.
    pub(in crate::world) fn adopt(&mut self, target: Target) {
        self.target = target;
        let cvars = &mut self.state.cvars;
        for (name, default) in target.cvars().filter(|(name, _)| !OF_THE_RUN.contains(name)) {
            cvars.redefine(name, default);
        }
        cvars.mark_all_as_engines();
        for (name, default) in target.rules(NetQuake).cvars_on_demand() {
            cvars.define(name, default);
        }
    }
}

impl Game {
    /// Whether the engine has a cvar of its own with this name, and that is not 0.
    pub(super) fn is_switched_on(&self, name: &str) -> bool {
        self.host.cvars().value_of(name) != 0.0 && self.rules().target.cvar(name.as_bytes()).is_some()
    }

    /// Whether the engine has a cvar by now.
    fn has_cvar(&self, name: &[u8]) -> bool {
        let (target, cvars) = (self.rules().target, self.host.cvars());
        let Some(id) = cvars.find(name) else { return false };
        let is_made = || !cvars.is_engines(id) || cvars.get(id).default.as_deref() != Some(cvars.text(id));
        let is_spelled = *cvars.get(id).name == *name || self.rules().ignores_case_of_cvars();
        is_spelled && (target.cvar(name).is_some() || target.has_autocvars() && is_made())
    }
}

pub(super) fn guard(builtin: &str) -> Option<Guard> {
    Some(match builtin {
        "cvar" | "cvar_string" | "cvar_defstring" | "cvar_type" => |game, plain| {
            if is_known(game)? {
                return plain(game);
            }
            game.set_result(Vec3::ZERO);
            Ok(())
        },
        "cvar_set" | "cvar_setf" => |game, plain| {
            let target = game.rules().target;
            if game.rules().is_read_only(game.string(game.arg(0))) {
                return Ok(());
            }
            if is_known(game)? || target.cvar_set_makes_cvars() {
                return plain(game);
            }
            let name = game.string(game.arg(0));
            // One of the client's is there when a player hosts the game.
            if !target.knows_cvar(name) {
                game.warn_once(format!("{target} has no cvar {:.64}, so cvar_set does nothing", Shown(name)));
            }
            Ok(())
        },
        _ => return None,
    })
}

/// Whether the engine has the cvar that a builtin's first argument names.
fn is_known(game: &Game) -> Result<bool> {
    let name: Str = game.arg(0);
    game.check_name(name).map(|()| game.has_cvar(game.string(name)))
}
