//! The description of each engine. To add one, give it a [`Target`], a description here and a file of names beside this.

use std::sync::LazyLock;

use super::Target;
use super::capacity::{Capacity, Runaway, UNLIMITED};
use super::description::{Description, Games, NewCvars};
use super::inventory::Inventory;
use crate::analysis::MAX_ENTITY_WORDS;
use crate::format::MAX_SECTION_BYTES;
use crate::{link, vm};

/// A function that gives the inventory in some text, which is read when it is first needed.
macro_rules! inventory {
    ($text:expr) => {
        || {
            static INVENTORY: LazyLock<Inventory> = LazyLock::new(|| Inventory::read($text));
            &INVENTORY
        }
    };
}

impl Target {
    pub(super) const fn description(self) -> &'static Description {
        match self {
            Self::Multiprogs => &MULTIPROGS,
            Self::Fte => &FTE,
            Self::QuakeSpasm => &QUAKESPASM,
            Self::DarkPlaces => &DARKPLACES,
            Self::Vanilla => &VANILLA,
            Self::QuakeSpasm096 => &QUAKESPASM_096,
            Self::Ironwail => &IRONWAIL,
            Self::VkQuake => &VKQUAKE,
            Self::Qss => &QSS,
        }
    }
}

/// The limits and cvars are NetQuake's.
const VANILLA: Description = Description {
    name: "vanilla",
    title: "id's Quake",
    games: Games::NetQuakeAndQuakeWorld,
    has_multiprogs: false,
    reads_compressed: false,
    new_cvars: NewCvars::Never,
    ignores_case_of_cvars: false,
    ignores_case_of_extensions: false,
    capacity: || Capacity {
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
        models: 256,
        sounds: 256,
        statics: 128,
        light_styles: 64,
        datagram: 1024,
        reliable: 1024,
        signon: 8192,
    },
    inventory: inventory!(include_str!("vanilla.txt")),
};

const QUAKESPASM: Description = Description {
    name: "quakespasm",
    title: "QuakeSpasm",
    games: Games::NetQuake,
    capacity: || Capacity {
        globals: 1 << 16,
        depth: 63,
        entities: 8192,
        models: 2048,
        sounds: 2048,
        statics: 4096,
        datagram: 32_000,
        reliable: 32_000,
        signon: 63_998,
        ..(VANILLA.capacity)()
    },
    inventory: inventory!(include_str!("quakespasm.txt")),
    ..VANILLA
};

const QUAKESPASM_096: Description = Description {
    name: "quakespasm-0.96",
    title: "QuakeSpasm 0.96",
    capacity: || Capacity {
        runaway: Runaway::Statements(1 << 24),
        datagram: 64_000,
        reliable: 64_000,
        // It comes in parts.
        signon: 256 * 31_500,
        ..(QUAKESPASM.capacity)()
    },
    inventory: inventory!(include_str!("quakespasm-0.96.txt")),
    ..QUAKESPASM
};

const IRONWAIL: Description = Description {
    name: "ironwail",
    title: "Ironwail",
    new_cvars: NewCvars::ByAutocvar,
    capacity: || Capacity {
        depth: 1023,
        locals_stack: Some(16_384),
        entities: 16_384,
        models: 4096,
        ..(QUAKESPASM_096.capacity)()
    },
    inventory: inventory!(include_str!("ironwail.txt")),
    ..QUAKESPASM
};

const QSS: Description = Description {
    name: "qss",
    title: "QSS",
    new_cvars: NewCvars::BySet,
    capacity: || Capacity {
        depth: 1023,
        locals_stack: Some(16_384),
        runaway: Runaway::Statements(1 << 28),
        entities: 15_000,
        models: 4096,
        statics: UNLIMITED,
        light_styles: 1024,
        ..(QUAKESPASM.capacity)()
    },
    inventory: inventory!(include_str!("qss.txt")),
    ..QUAKESPASM
};

const VKQUAKE: Description = Description {
    name: "vkquake",
    title: "vkQuake",
    capacity: || Capacity {
        runaway: Runaway::Statements(1 << 24),
        entities: 32_000,
        models: 8192,
        light_styles: 64,
        datagram: 64_000,
        reliable: 64_000,
        ..(QSS.capacity)()
    },
    inventory: inventory!(include_str!("vkquake.txt")),
    ..QSS
};

const DARKPLACES: Description = Description {
    name: "darkplaces",
    title: "DarkPlaces",
    games: Games::Any,
    new_cvars: NewCvars::BySet,
    ignores_case_of_extensions: true,
    capacity: || Capacity {
        globals: 1 << 16,
        depth: 1023,
        locals_stack: Some(16_384),
        runaway: Runaway::Jumps(10_000_000),
        entities: 32_768,
        models: 8192,
        sounds: 4096,
        statics: 1024,
        light_styles: 256,
        datagram: 1 << 16,
        reliable: 1 << 16,
        signon: 1 << 16,
        ..(VANILLA.capacity)()
    },
    inventory: inventory!(include_str!("darkplaces.txt")),
    ..VANILLA
};

const FTE: Description = Description {
    name: "fte",
    title: "FTE",
    games: Games::Any,
    has_multiprogs: true,
    reads_compressed: false,
    new_cvars: NewCvars::ByUse,
    ignores_case_of_cvars: true,
    ignores_case_of_extensions: true,
    capacity: || Capacity {
        globals: UNLIMITED,
        statements: UNLIMITED,
        entity_words: UNLIMITED,
        string_bytes: UNLIMITED,
        progs: 64,
        depth: 1024,
        locals_stack: Some(1 << 20),
        runaway: Runaway::Branches(100_000_000),
        entities: 131_072,
        models: 16_384,
        sounds: 4096,
        statics: UNLIMITED,
        light_styles: 1 << 16,
        // It drops what does not fit.
        datagram: UNLIMITED,
        reliable: 1 << 16,
        signon: 65_534,
    },
    inventory: inventory!(include_str!("fte.txt")),
};

/// Its builtins, extensions and cvars are up to the host, and so are its limits on precaches and messages.
const MULTIPROGS: Description = Description {
    name: "multiprogs",
    title: "multiprogs",
    reads_compressed: true,
    capacity: || {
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
            models: UNLIMITED,
            sounds: UNLIMITED,
            statics: UNLIMITED,
            light_styles: UNLIMITED,
            datagram: UNLIMITED,
            reliable: UNLIMITED,
            signon: UNLIMITED,
        }
    },
    inventory: inventory!(include_str!("multiprogs.txt")),
    ..FTE
};
