//! What each engine can load and run.
//!
//! The figures are those of QuakeSpasm 0.95.1, DarkPlaces 20180908 and FTE 93257c1 with their default settings, as
//! measured, and of id's released source.

pub(crate) mod capacity;
pub(crate) mod rules;

use std::fmt::{self, Display};

use self::capacity::{Capacity, Runaway};
use crate::analysis::{Game, MAX_ENTITY_WORDS};
use crate::builtin_numbers::{CONTESTED, rerelease_builtin};
use crate::format::{Format, MAX_SECTION_BYTES};
use crate::isa::Opcode;
use crate::{link, vm};

/// An engine that a game is meant to run on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// This one.
    #[default]
    Multiprogs,
    /// FTE, the only other one that loads addons.
    Fte,
    /// QuakeSpasm 0.95.1, which Debian 12 has.
    QuakeSpasm,
    /// DarkPlaces.
    DarkPlaces,
    /// id's own servers, for NetQuake and for QuakeWorld.
    Vanilla,
    /// QuakeSpasm 0.96.3.
    QuakeSpasm096,
    /// Ironwail, a fork of QuakeSpasm.
    Ironwail,
    /// vkQuake, a fork of QuakeSpasm with most of QSS's extensions.
    VkQuake,
    /// QuakeSpasm-Spiked.
    Qss,
}

/// What a file's signed counts allow, where an engine sets no limit of its own.
const UNLIMITED: u32 = i32::MAX as u32;

/// Builtin numbers, as inclusive ranges.
type Numbers = &'static [(u16, u16)];

/// The builtins that id's two servers have in common, and so every engine.
const ID: Numbers = &[(1, 4), (6, 32), (34, 38), (40, 41), (43, 47), (49, 49), (51, 59), (67, 70), (72, 78)];
const ID_NETQUAKE: Numbers = &[(48, 48)];
const ID_QUAKEWORLD: Numbers = &[(79, 82)];
const QUAKESPASM: Numbers = &[(48, 48), (79, 80), (90, 91)];
#[rustfmt::skip]
const DARKPLACES: Numbers = &[
    (48, 48), (60, 65), (81, 81), (90, 99), (110, 119), (218, 218), (221, 230), (232, 232), (240, 240), (263, 277),
    (333, 337), (339, 339), (350, 350), (353, 354), (400, 457), (459, 469), (471, 486), (494, 501), (503, 503),
    (510, 519), (529, 538), (540, 542), (605, 607), (613, 613), (624, 624), (627, 629), (639, 639), (642, 642),
];
#[rustfmt::skip]
const FTE: Numbers = &[
    (5, 5), (48, 48), (60, 65), (79, 119), (176, 176), (200, 213), (215, 237), (239, 242), (245, 245), (250, 295),
    (334, 337), (339, 339), (347, 347), (352, 354), (384, 390), (400, 457), (459, 469), (471, 486), (494, 501),
    (503, 503), (510, 519), (529, 531), (533, 537), (540, 542), (605, 607), (613, 613), (625, 625), (627, 629),
    (639, 639), (650, 655), (666, 666),
];
const FTE_NETQUAKE: Numbers = &[(39, 39)];
const FTE_QUAKEWORLD: Numbers = &[(532, 532)];

/// The builtins of the 2021 re-release that QuakeSpasm finds by name, each after `ex_`.
const QUAKESPASM_NAMES: &str = "centerprint bprint sprint finaleFinished localsound draw_point draw_line draw_arrow \
    draw_ray draw_circle draw_bounds draw_worldtext draw_sphere draw_cylinder CheckPlayerEXFlags walkpathtogoal \
    bot_movetopoint bot_followentity";

impl Target {
    pub(crate) const ALL: [Self; 9] = [
        Self::Multiprogs,
        Self::Fte,
        Self::QuakeSpasm,
        Self::DarkPlaces,
        Self::Vanilla,
        Self::QuakeSpasm096,
        Self::Ironwail,
        Self::VkQuake,
        Self::Qss,
    ];

    /// Its name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Multiprogs => "multiprogs",
            Self::Fte => "fte",
            Self::QuakeSpasm => "quakespasm",
            Self::DarkPlaces => "darkplaces",
            Self::Vanilla => "vanilla",
            Self::QuakeSpasm096 => "quakespasm-0.96",
            Self::Ironwail => "ironwail",
            Self::VkQuake => "vkquake",
            Self::Qss => "qss",
        }
    }

    /// Whether it loads addons beside a game, and has the builtins for that.
    pub(crate) const fn loads_addons(self) -> bool {
        matches!(self, Self::Multiprogs | Self::Fte)
    }

    pub(crate) fn reads(self, format: Format) -> bool {
        format == Format::V6 || self.loads_addons()
    }

    /// Whether it reads a file whose sections are compressed.
    pub(crate) fn reads_compressed(self) -> bool {
        self == Self::Multiprogs
    }

    /// Whether it starts a server's progs whose header has this game's CRC.
    pub(crate) fn accepts(self, game: Game) -> bool {
        match self {
            Self::Multiprogs | Self::Fte | Self::DarkPlaces => true,
            Self::QuakeSpasm | Self::QuakeSpasm096 | Self::Ironwail | Self::VkQuake | Self::Qss => {
                game == Game::NetQuake
            }
            Self::Vanilla => !matches!(game, Game::Other(_)),
        }
    }

    pub(crate) fn runs(self, opcode: Opcode) -> bool {
        opcode.is_vanilla() || self.loads_addons()
    }

    /// Whether it has the builtin with this number, or with this name if the number is 0.
    ///
    /// There is no answer for [`Self::Multiprogs`], where the host's [`Linker`](vm::Linker) has it, nor for FTE's
    /// builtins by name and for Hexen II, nor for client code and menus.
    pub(crate) fn has_builtin(self, game: Game, number: u32, name: &[u8]) -> Option<bool> {
        let is_quakeworld = game == Game::QuakeWorld;
        let contested = self.has_contested(number, name).filter(|_| number != 0 && !name.is_empty());
        let tables: &[Numbers] = match self {
            Self::Multiprogs => return None,
            Self::Fte if number == 0 || matches!(game, Game::Other(38488 | 26905)) => return None,
            Self::Fte | Self::DarkPlaces if matches!(game, Game::Other(22390 | 52195 | 10020)) => return None,
            // An engine that has other code at the number does not have the builtin.
            _ if contested.is_some() => return contested,
            Self::QuakeSpasm | Self::QuakeSpasm096 | Self::Ironwail | Self::VkQuake | Self::Qss if number == 0 => {
                let is_named = |known: &str| name.strip_prefix(b"ex_") == Some(known.as_bytes());
                return Some(QUAKESPASM_NAMES.split(' ').any(is_named));
            }
            Self::Fte if is_quakeworld => &[ID, FTE, FTE_QUAKEWORLD],
            Self::Fte => &[ID, FTE, FTE_NETQUAKE],
            Self::QuakeSpasm | Self::QuakeSpasm096 | Self::Ironwail | Self::VkQuake | Self::Qss => &[ID, QUAKESPASM],
            Self::DarkPlaces => &[ID, DARKPLACES],
            Self::Vanilla if is_quakeworld => &[ID, ID_QUAKEWORLD],
            Self::Vanilla => &[ID, ID_NETQUAKE],
        };
        Some(tables.iter().copied().flatten().any(|&(first, last)| (first.into()..=last.into()).contains(&number)))
    }

    /// Whether it runs what a declaration means, if the re-release gave its number to another builtin.
    fn has_contested(self, number: u32, name: &[u8]) -> Option<bool> {
        let is_print = |known: &str| known.ends_with("print");
        match (self, rerelease_builtin(number, name)) {
            (Self::QuakeSpasm, Some(known)) if is_print(known) => Some(*name == known.as_bytes()["ex_".len()..]),
            (Self::QuakeSpasm, Some(_)) => None,
            (Self::QuakeSpasm, None) => CONTESTED.contains(&number).then_some(false),
            (Self::Fte, Some(known)) => Some(is_print(known) || number <= 80),
            (_, known) => known.map(|_| false),
        }
    }

    /// Its limits. For [`Self::Vanilla`] they are NetQuake's; QuakeWorld differs only in having 768 entities.
    pub(crate) fn capacity(self) -> Capacity {
        let id = Capacity {
            // Operands are signed.
            globals: 1 << 15,
            statements: UNLIMITED,
            entity_words: 1 << 16,
            string_bytes: UNLIMITED,
            progs: 1,
            depth: 31,
            locals_stack: Some(2048),
            runaway: Runaway::Statements(100_000),
            entities: 600,
        };
        match self {
            Self::Vanilla => id,
            Self::QuakeSpasm => Capacity { globals: 1 << 16, depth: 63, entities: 8192, ..id },
            Self::QuakeSpasm096 => Capacity { runaway: Runaway::Statements(1 << 24), ..Self::QuakeSpasm.capacity() },
            Self::Ironwail => {
                Capacity { depth: 1023, locals_stack: Some(16_384), entities: 16_384, ..Self::QuakeSpasm096.capacity() }
            }
            Self::VkQuake => Capacity { entities: 32_000, ..Self::Ironwail.capacity() },
            Self::Qss => {
                Capacity { runaway: Runaway::Statements(1 << 28), entities: 15_000, ..Self::Ironwail.capacity() }
            }
            Self::DarkPlaces => Capacity {
                globals: 1 << 16,
                depth: 1023,
                locals_stack: Some(16_384),
                runaway: Runaway::Jumps(10_000_000),
                entities: 32_768,
                ..id
            },
            Self::Fte => Capacity {
                globals: UNLIMITED,
                entity_words: UNLIMITED,
                progs: 64,
                depth: 1024,
                locals_stack: Some(1 << 20),
                runaway: Runaway::Branches(100_000_000),
                entities: 131_072,
                ..id
            },
            Self::Multiprogs => {
                let limits = vm::Limits::default();
                Capacity {
                    globals: link::MAX_GLOBALS,
                    statements: link::MAX_STATEMENTS,
                    entity_words: MAX_ENTITY_WORDS,
                    string_bytes: MAX_SECTION_BYTES as u32,
                    progs: link::MAX_PROGS as u32,
                    depth: limits.depth.into(),
                    locals_stack: None,
                    runaway: Runaway::Statements(limits.loop_budget),
                    entities: limits.entities,
                }
            }
        }
    }
}

/// The engine's name in a sentence.
impl Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Multiprogs => "multiprogs",
            Self::Fte => "FTE",
            Self::QuakeSpasm => "QuakeSpasm",
            Self::DarkPlaces => "DarkPlaces",
            Self::Vanilla => "id's Quake",
            Self::QuakeSpasm096 => "QuakeSpasm 0.96",
            Self::Ironwail => "Ironwail",
            Self::VkQuake => "vkQuake",
            Self::Qss => "QSS",
        })
    }
}
