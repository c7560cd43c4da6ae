//! Where engines disagree, a game gets the rules of those that it was written for.

use bstr::ByteSlice;

use crate::analysis::Module;
use crate::format::Function;
use crate::link::ProgsId;
use crate::world::Game;

/// The extension whose name a progs holds if it knows of pushers that turn.
pub(crate) const TURNING_PUSHERS: &str = "DP_SV_ROTATINGBMODEL";

/// The classes of the pushers in Quake and its two mission packs, both in a map and once they have spawned.
#[rustfmt::skip]
const IDS_PUSHERS: &[&str] = &[
    "train", "func_train", "door", "func_door", "func_door_secret", "plat", "func_plat", "func_button", "func_wall",
    "func_bossgate", "func_episodegate", "misc_teleporttrain",
    "train2", "func_train2", "func_movewall", "breakaway", "func_breakawaywall", "togglewall", "func_togglewall",
    "damagethreshold", "trigger_damagethreshold", "pushablewall", "pushablewallproxy", "func_pushable",
    "func_new_plat", "func_elvtr_button", "func_ctf_wall",
];

#[derive(Default)]
pub(crate) struct Conventions {
    /// The rules are those of DarkPlaces and FTE, not id's: every pusher can turn, and the world does not count as
    /// the owner of what has none.
    pub is_extended: bool,
    /// The 2021 re-release has its own meanings for movetype 11 and for corpses.
    pub is_rerelease: bool,
    /// How many more times than its family allows an entity may think in a frame. Only a referee allows any.
    pub extra_thinks: usize,
    /// The progs that this was worked out from.
    progs: Vec<ProgsId>,
}

impl Conventions {
    /// Works them out again if a progs has come or gone.
    #[inline]
    pub(crate) fn update(game: &mut Game) {
        if game.host.level.conventions.progs != game.running_progs() {
            game.host.level.conventions = Self::of(game);
        }
    }

    /// Whether physics heeds the `avelocity` and `angles` of a class of pusher. It does for any that a mod adds to id's.
    pub(crate) fn can_turn(&self, class: &[u8]) -> bool {
        self.is_extended || !self.is_rerelease && !IDS_PUSHERS.iter().any(|known| known.as_bytes() == class)
    }

    #[cold]
    fn of(game: &Game) -> Self {
        let module = |progs: ProgsId| &*game.progs()[progs.0 as usize].module;
        let (base, progs) = (module(ProgsId::BASE), game.running_progs().to_vec());
        let is_rerelease = is_rerelease(base);
        // This pusher has an `avelocity` and has always stood still. Games that grew from id's source all have it.
        let is_ids = is_rerelease || function(base, b"misc_teleporttrain").is_some();
        let asks = |&progs: &ProgsId| module(progs).progs().strings.contains_str(TURNING_PUSHERS);
        Self { is_extended: !is_ids || progs.iter().any(asks), is_rerelease, extra_thinks: 0, progs }
    }
}

fn is_rerelease(base: &Module) -> bool {
    if base.global(b"MOVETYPE_GIB").is_some() {
        return true;
    }
    match function(base, b"centerprint") {
        // Its first versions had a number of their own for it.
        Some(builtin) => builtin.entry == -90,
        None => function(base, b"ex_centerprint").is_some(),
    }
}

fn function<'a>(module: &'a Module, name: &[u8]) -> Option<&'a Function> {
    (0..).zip(&module.progs().functions).find_map(|(index, it)| (module.function_name(index) == name).then_some(it))
}
