//! The ranges that engines allow, and where they go on with different results.

use std::ops::RangeInclusive;

use super::engine::Rules;
use super::hazard::Hazard;
use super::servers::*;

/// How long the text lasts that a builtin such as `ftos` gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TextLife {
    /// For as long as anything refers to it.
    Lasting,
    /// Until so many more have been made, as each takes the next buffer of a ring.
    Ring(u32),
    /// Until the call from the engine returns.
    Call,
}

/// How a number that is not whole becomes text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Digits {
    /// With one decimal, padded to five characters.
    Tenths,
    /// With six decimals.
    Millionths,
    /// With about nine digits, and no trailing zeros.
    Significant,
}

/// The size that `setmodel` gives for an animated model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ModelSize {
    /// 32 units each way.
    Standard,
    /// The box around all of its frames.
    Real,
    /// The real one if the cvar `sv_gameplayfix_setmodelrealbox` is set.
    ByCvar,
}

/// The builtins whose results are short-lived on every engine that has such strings.
const SHORT_LIVED: &str = "ftos vtos etos itos htos strcat substring chr2str strconv strpad strtrim infoadd infoget \
    strreplace strireplace sprintf argv strtoupper strtolower strftime cvar_string cvar_defstring fgets \
    search_getfilename buf_implode bufstr_get getentityfieldstring entityfieldname infokey serverkey uri_escape \
    uri_unescape digest_hex strdecolorize getsurfacetexture";

impl Rules {
    /// The length from which a model's name is [too long](Hazard::LongModelName).
    pub(crate) const LONG_NAME: usize = 127;

    pub(crate) fn text_life(self) -> TextLife {
        match () {
            () if self.is(ID) => TextLife::Ring(1),
            () if self.is(QUAKESPASM) => TextLife::Ring(16),
            () if self.is(IRONWAIL | SPIKED) => TextLife::Ring(1024),
            () if self.is(DARKPLACES) => TextLife::Call,
            () => TextLife::Lasting,
        }
    }

    /// Whether the builtin with this standard name gives a string that does not last.
    pub(crate) fn is_short_lived(self, builtin: &str) -> bool {
        // QuakeWorld's `infokey` has buffers of its own.
        let is_apart = self.is(QUAKEWORLD) && builtin == "infokey";
        self.text_life() != TextLife::Lasting && !is_apart && SHORT_LIVED.split(' ').any(|known| known == builtin)
    }

    /// How `ftos` writes a number, and how `vtos` writes each of three.
    pub(crate) fn digits(self) -> (Digits, Digits) {
        match () {
            () if self.is(QSS) => (Digits::Significant, Digits::Significant),
            () if self.is(CLASSIC) => (Digits::Tenths, Digits::Tenths),
            () if self.is(DARKPLACES) => (Digits::Millionths, Digits::Tenths),
            () => (Digits::Significant, Digits::Millionths),
        }
    }

    pub(crate) fn model_size(self) -> ModelSize {
        match () {
            () if self.is(SPASM | VKQUAKE) => ModelSize::Real,
            () if self.is(QSS | DARKPLACES | FTE) => ModelSize::ByCvar,
            () => ModelSize::Standard,
        }
    }

    /// What it is to call a builtin with this number that the engine lacks.
    pub(crate) fn missing_builtin(self, number: u32) -> Hazard {
        let tables = [(NETQUAKE, 79), (QUAKEWORLD, 83), (QUAKESPASM, 93)];
        match number {
            0 => Hazard::MissingNamedBuiltin,
            _ if tables.iter().any(|&(of, size)| self.is(of) && number >= size) => Hazard::BuiltinPastTable,
            _ => Hazard::MissingBuiltin,
        }
    }

    /// Whether `vectoangles` cuts its angles to whole degrees.
    pub(crate) fn has_whole_angles(self) -> bool {
        self.is(ID | SPASM)
    }

    /// Whether `setmodel` gives the standard size for all but maps, sprites and the empty name included.
    pub(crate) fn measures_only_maps(self) -> bool {
        self.is(FTE)
    }

    /// The channels that `sound` takes, on an engine that stops on others.
    pub(crate) fn sound_channels(self) -> RangeInclusive<i32> {
        match () {
            () if self.is(QUAKEWORLD) => 0..=15,
            () if self.is(SPIKED) => 0..=255,
            () => 0..=7,
        }
    }

    /// Whether `WriteByte` and its like take one of QuakeC's `MSG_*` numbers.
    pub(crate) fn has_destination(self, destination: i32) -> bool {
        match destination {
            0..=3 => true,
            4 => self.is(QUAKEWORLD | SPIKED | FTE),
            5 => self.is(SPIKED | DARKPLACES),
            _ => false,
        }
    }

    /// The second arguments that `multicast` takes, on an engine that stops on others.
    pub(crate) fn multicast_reaches(self) -> RangeInclusive<i32> {
        if self.is(FTE) { 0..=10 } else { 0..=5 }
    }

    /// Whether an entity that is no player may have a movetype, on an engine that stops on others.
    pub(crate) fn has_movetype(self, movetype: f32) -> bool {
        match if self.is(QUAKEWORLD) { movetype.trunc() } else { movetype } {
            0.0 | 4.0 | 5.0 | 6.0 | 7.0 | 8.0 | 9.0 | 10.0 => true,
            11.0 => !self.is(ID),
            3.0 | 12.0 => self.is(QSS),
            _ => false,
        }
    }

    /// Whether a player may have a movetype, on an engine that stops on others.
    pub(crate) fn has_player_movetype(self, movetype: f32) -> bool {
        match movetype.trunc() {
            0.0 | 3.0 | 5.0 | 6.0 | 8.0 | 10.0 => true,
            11.0 => !self.is(ID),
            _ => false,
        }
    }

    /// How many bytes a coordinate takes in a message, and how many an angle does.
    pub(crate) fn number_bytes(self) -> (u32, u32) {
        if self.is(IRONWAIL | SPIKED | DARKPLACES) { (4, 2) } else { (2, 1) }
    }

    /// If the sign-on is kept in several parts, the size of one. What QuakeC writes must fit in the present part.
    pub(crate) fn sign_on_part(self) -> Option<u32> {
        match () {
            () if self.is(QUAKEWORLD) => Some(1450),
            () if self.is(Servers::QUAKESPASM_96 | IRONWAIL) => Some(31_500),
            () => None,
        }
    }

    /// Whether static entities and ambient sounds go in the sign-on, and whether baselines do.
    pub(crate) fn sign_on_holds(self) -> (bool, bool) {
        (self.is(ID | SPASM | DARKPLACES), self.is(NETQUAKE | SPASM))
    }

    /// Whether an entity's first state is recorded by the name in its `model`, and not by its `modelindex`.
    pub(crate) fn finds_baselines_by_name(self) -> bool {
        self.is(ID | SPASM | SPIKED)
    }

    /// Whether a hazard is only reported while the cvar `developer` is set.
    pub(crate) fn spares_developers(self, hazard: Hazard) -> bool {
        use Hazard::*;
        let is_builtins = matches!(hazard, ArgumentCount | BlankSound | LongModelName | Models | Sounds | BadCopy);
        let is_search = matches!(hazard, BadSearchField | FindFloatCount);
        self.is(FTE) && (is_builtins || is_search || matches!(hazard, ParmsOfNonClient | CommandOfNonClient))
    }

    /// Whether `cvar_set` leaves a cvar as it is.
    pub(crate) fn is_read_only(self, cvar: &[u8]) -> bool {
        self.is(SPASM | SPIKED) && cvar == b"registered"
    }

    pub(crate) fn ignores_case_of_cvars(self) -> bool {
        self.is(FTE)
    }

    /// Whether it precaches `progs/player.mdl` by itself once the map has spawned.
    pub(crate) fn precaches_player_model(self) -> bool {
        self.is(SPIKED | DARKPLACES | FTE)
    }

    /// Whether `MSG_BROADCAST` is sent after each effect and each call from the engine, and not once in a frame.
    pub(crate) fn broadcasts_at_once(self) -> bool {
        self.is(DARKPLACES)
    }

    /// The cvars that it makes with a value as a game first asks for them.
    pub(crate) fn cvars_on_demand(self) -> &'static [(&'static str, &'static str)] {
        if self.is(FTE) { &[("sv_jumpvelocity", "270"), ("sv_maxairspeed", "30")] } else { &[] }
    }

    /// Whether a sound that is not precached is precached when it is played. Otherwise it is not heard.
    pub(crate) fn precaches_sounds_in_passing(self) -> bool {
        !self.is(CLASSIC)
    }

    /// Whether `setorigin`, `setsize` and `setmodel` do nothing to the world and to removed entities, and a builtin
    /// takes what is no entity for the world.
    pub(crate) fn guards_entities(self) -> bool {
        self.is(DARKPLACES | FTE)
    }

    /// Whether an assignment to the world takes effect once the map has spawned.
    pub(crate) fn writes_to_world(self) -> bool {
        self.is(DARKPLACES)
    }

    /// Whether a division by zero gives zero.
    pub(crate) fn divides_by_zero(self) -> bool {
        self.is(DARKPLACES)
    }

    /// Whether `if` takes a negative zero for false. id's tests all of its bits.
    pub(crate) fn ignores_sign_in_tests(self) -> bool {
        self.is(DARKPLACES)
    }

    /// Whether `findradius` looks only at what is linked nearby.
    pub(crate) fn finds_by_links(self) -> bool {
        self.is(DARKPLACES)
    }

    /// How many seconds a removed entity is left alone, so long after the map has spawned, if not as in id's engine.
    pub(crate) fn reuse_delay(self, seconds_played: f64) -> Option<f32> {
        self.is(DARKPLACES).then_some(if seconds_played < 2.0 { 0.1 } else { 1.0 })
    }

    /// Whether `objerror` also ends the call from the engine.
    pub(crate) fn abandons_on_object_error(self) -> bool {
        self.is(FTE)
    }

    /// Whether an entity that has only just been removed is reused once there is no other room.
    pub(crate) fn reuses_entities_early(self) -> bool {
        self.is(QUAKEWORLD | FTE)
    }

    /// Whether `spawnfunc_CLASS` spawns a class.
    pub(crate) fn has_spawn_prefix(self) -> bool {
        !self.is(ID | SPASM)
    }

    /// Whether the cvar `max_edicts` sets the limit on entities, and within which range.
    pub(crate) fn entity_range(self) -> Option<RangeInclusive<u32>> {
        self.is(SPASM | SPIKED).then_some(256..=32_000)
    }
}
