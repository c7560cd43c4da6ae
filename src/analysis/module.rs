//! A progs with the results of every analysis.

use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use fixedbitset::FixedBitSet;

use super::code::Code;
use super::copies::{self, Width};
use super::symbols::Symbols;
use super::tables::{locals, parameters};
use super::{CopiedWords, FieldDecl, Game, LoadError, Symbol, Usage, addressed, arrays, escapes, usage};
use crate::format::{Progs, SizeLimits};
use crate::isa::{Instruction, Opcode, RESERVED_SLOTS};
use crate::value::Type;

/// A verified progs. It never changes, so any number of VMs can share it.
#[derive(Debug)]
pub struct Module {
    file_name: String,
    name: String,
    /// The `.toml` file beside it, which counts if it is loaded as an addon.
    manifest: Option<Box<[u8]>>,
    progs: Progs,
    pub(super) code: Code,
    symbols: Symbols,
    /// One for each global, those in `symbols.added` included.
    usage: Vec<Usage>,
    widths: Vec<[Width; 3]>,
    /// The functions that take the address of one of their locals.
    addresses_locals: FixedBitSet,
    pub(super) first_local_defs: OnceLock<Vec<Option<u32>>>,
    pub(super) result_types: OnceLock<Vec<Option<Type>>>,
}

impl Module {
    /// Reads and verifies a progs. `lno` is the content of its `.lno` file, which is ignored if it does not match.
    pub fn load(file_name: &str, bytes: &[u8], lno: Option<&[u8]>) -> Result<Self, LoadError> {
        Self::load_within(file_name, bytes, lno, SizeLimits::default())
    }

    /// Like [`Self::load`], with other limits on the sizes of the file and its tables.
    pub fn load_within(
        file_name: &str,
        bytes: &[u8],
        lno: Option<&[u8]>,
        limits: SizeLimits,
    ) -> Result<Self, LoadError> {
        let mut progs = Progs::parse_within(bytes, limits).map_err(|error| LoadError::new(file_name, error.into()))?;
        if let Some(lno) = lno {
            // A stale file costs only the line numbers.
            progs.read_lines(lno).ok();
        }
        Self::new(file_name, progs)
    }

    /// Verifies a progs that is already parsed.
    pub fn new(file_name: &str, progs: Progs) -> Result<Self, LoadError> {
        let refuse = |problem| LoadError::new(file_name, problem);
        let code = Code::verify(&progs).map_err(refuse)?;
        let mut usage = usage::mark_operands(&progs, &code);
        let mut symbols = Symbols::collect(&progs, &mut usage).map_err(refuse)?;
        arrays::mark_game_names(&progs, &code, &mut symbols, &mut usage);
        usage::mark_temporaries(&progs, &code, &mut usage);
        let addresses_locals = addressed::mark(&progs, &code, &mut usage);
        let widths = copies::widths(&progs, &code, &usage);
        escapes::mark(&progs, &code, &widths, &mut usage);
        let name = Path::new(file_name).file_stem().and_then(|stem| stem.to_str()).unwrap_or(file_name).to_owned();
        let (file_name, manifest, first_local_defs) = (file_name.to_owned(), None, OnceLock::new());
        Ok(Self {
            file_name,
            name,
            manifest,
            progs,
            code,
            symbols,
            usage,
            widths,
            addresses_locals,
            result_types: OnceLock::new(),
            first_local_defs,
        })
    }

    /// Gives it the contents of the manifest that was beside its file. [`Self::from_file`] does that by itself.
    #[must_use]
    pub fn with_manifest(self, manifest: Option<&[u8]>) -> Self {
        Self { manifest: manifest.map(Box::from), ..self }
    }

    pub(crate) fn manifest(&self) -> Option<&[u8]> {
        self.manifest.as_deref()
    }

    /// The name that it was loaded under.
    pub fn file_name(&self) -> &str {
        &self.file_name
    }

    /// The stem of its file's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The file's contents.
    pub fn progs(&self) -> &Progs {
        &self.progs
    }

    /// The game that it was compiled for.
    pub fn game(&self) -> Game {
        Game::of(self.progs.crc)
    }

    /// One instruction for each statement. Only those that some function reaches are verified.
    pub(crate) fn code(&self) -> &[Instruction] {
        &self.code.all
    }

    /// Whether it has only id's opcodes.
    pub(crate) fn is_vanilla(&self) -> bool {
        self.progs.statements.iter().all(|statement| statement.op <= Opcode::BITOR_F as u16)
    }

    pub(crate) fn functions(&self) -> Range<u32> {
        0..self.progs.functions.len() as u32
    }

    pub(crate) fn has_code(&self, function: u32) -> bool {
        !self.blocks(function).is_empty()
    }

    /// A builtin's number, which is 0 if it is found by name.
    pub(crate) fn builtin_number(&self, function: u32) -> Option<u32> {
        let entry = self.progs.functions[function as usize].entry;
        (entry <= 0).then_some(entry.unsigned_abs())
    }

    /// The globals of a function's parameters and locals.
    pub(crate) fn locals(&self, function: u32) -> Range<u32> {
        locals(&self.progs.functions[function as usize])
    }

    /// The statements that a function can reach, as basic blocks in ascending order. A builtin has none.
    pub(crate) fn blocks(&self, function: u32) -> &[Range<u32>] {
        self.code.blocks(function)
    }

    /// The instructions that a function can reach, each with its number.
    pub(crate) fn instructions(&self, function: u32) -> impl Iterator<Item = (u32, &Instruction)> {
        self.code.instructions(function)
    }

    /// The global with this name. A function whose global the compiler dropped has been given a new one.
    pub(crate) fn global(&self, name: &[u8]) -> Option<Symbol> {
        self.symbols.find(name)
    }

    /// Every global that has a name, in the order of their definitions. Locals are not among them.
    pub(crate) fn globals(&self) -> impl Iterator<Item = (&[u8], Symbol)> {
        self.symbols.globals.iter().map(|(name, &symbol)| (&**name, symbol))
    }

    /// Every field that has a name, the components of vectors included.
    pub(crate) fn fields(&self) -> &[FieldDecl] {
        &self.symbols.fields
    }

    pub(crate) fn entity_words(&self) -> u32 {
        self.symbols.entity_words
    }

    /// How many globals it needs: those of the file, some padding, and those that functions were given.
    pub(crate) fn slot_count(&self) -> u32 {
        self.usage.len() as u32
    }

    /// Where the globals that functions were given start.
    pub(crate) fn padded_slots(&self) -> u32 {
        self.slot_count() - self.symbols.added.len() as u32
    }

    /// Where the globals that it shares with its engine end.
    pub(crate) fn system_slots(&self) -> u32 {
        let by_crc = || self.game().system_globals().map(|(_, ty, slot)| slot + ty.words()).max();
        self.global(b"end_sys_globals").map(|marker| marker.slot).or_else(by_crc).unwrap_or(0)
    }

    /// Whether another has the same contents, and the same name in any letter case.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.name().eq_ignore_ascii_case(other.name()) && self.progs == other.progs
    }

    /// A global's value before linking.
    pub(crate) fn initial(&self, slot: u32) -> u32 {
        let added = || self.symbols.added.get(slot.checked_sub(self.padded_slots())? as usize);
        self.progs.globals.get(slot as usize).or_else(added).copied().unwrap_or(0)
    }

    /// The value of a global that no statement writes.
    pub(crate) fn constant(&self, slot: u32) -> Option<u32> {
        (!self.usage(slot).contains(Usage::WRITTEN)).then(|| self.initial(slot))
    }

    pub(crate) fn usage(&self, slot: u32) -> Usage {
        self.usage.get(slot as usize).copied().unwrap_or_default()
    }

    /// Whether a function must keep a global in memory, because something else may read or write it there.
    pub(crate) fn is_in_memory(&self, function: u32, slot: u32) -> bool {
        self.usage(slot).is_in_memory() || self.is_addressed_local(function, slot)
    }

    /// Whether a pointer or an index can reach a global while a function runs. They can reach any variable, from the
    /// object beside it or by an address that was asked for by name.
    pub(crate) fn is_addressed(&self, function: u32, slot: u32) -> bool {
        let usage = self.usage(slot);
        let is_variable = usage.contains(Usage::ESCAPES) && !usage.intersects(Usage::LOCAL | Usage::TEMPORARY);
        (slot >= RESERVED_SLOTS && (is_variable || usage.is_settable()))
            || usage.contains(Usage::ADDRESSED)
            || self.is_addressed_local(function, slot)
    }

    /// Those of a function's locals that a call must save and restore.
    pub(crate) fn locals_in_memory(&self, function: u32) -> impl Iterator<Item = u32> {
        self.locals(function).filter(move |&slot| {
            let usage = self.usage(slot);
            let changes = usage.intersects(Usage::WRITTEN | Usage::ADDRESSED);
            (usage.is_in_memory() && changes) || self.is_addressed_local(function, slot)
        })
    }

    pub(crate) fn copied_words(&self, function: u32) -> CopiedWords<'_> {
        CopiedWords::of(&self.code, &self.usage, &self.widths, function, self.locals(function))
    }

    pub(crate) fn parameter_slots(&self, function: u32) -> impl Iterator<Item = Range<u32>> {
        parameters(&self.progs.functions[function as usize])
    }

    pub(crate) fn has_parameters(&self, function: u32) -> bool {
        self.parameter_slots(function).next().is_some()
    }

    fn is_addressed_local(&self, function: u32, slot: u32) -> bool {
        self.addresses_locals[function as usize] && self.locals(function).contains(&slot)
    }
}
