//! Lists what is in a progs: its header, definitions, functions, builtins and code.
//!
//! Each row shows as a line of text and serializes as a record. Rows are made on demand, and their text is printable
//! ASCII. The progs need not have passed the verifier.
//!
//! [`declarations`] writes what a progs names as a header for QuakeC.

mod declarations;
mod operands;
mod rows;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub(crate) use crate::analysis::headers;
pub use declarations::declarations;
pub use rows::{BuiltinRow, DefRow, FunctionRow, Header, StatementRow};

use crate::analysis::{Game, name_at};
use crate::format::{Def, Function, Progs};
use crate::isa::{self, Instruction, Role};
use crate::text::Shown;
use crate::vm::Linker;
use operands::{Globals, shown};

/// A progs, made ready for listing.
///
/// ```
/// use multiprogs::{format::Progs, inspect::Listing};
///
/// let progs = Progs::parse(&std::fs::read("progs/arena/progs.dat")?)?;
/// let listing = Listing::new(&progs);
/// for function in listing.functions_named(b"worldspawn") {
///     listing.statements(function).for_each(|statement| println!("{statement}"));
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Listing<'a> {
    progs: &'a Progs,
    code: Vec<Instruction>,
    globals: Globals<'a>,
    /// Each statement that starts a function, with the first function that it starts.
    entries: BTreeMap<u32, u32>,
}

impl<'a> Listing<'a> {
    /// Decodes and indexes a progs.
    pub fn new(progs: &'a Progs) -> Self {
        let code = isa::decode(progs);
        let mut entries = BTreeMap::new();
        for (index, function) in (0..).zip(&progs.functions).filter(|(_, function)| function.entry > 0) {
            entries.entry(function.entry as u32).or_insert(index);
        }
        Self { progs, globals: Globals::new(progs, &code), code, entries }
    }

    /// The format, the game and the size of each table.
    pub fn header(&self) -> Header {
        let progs = self.progs;
        let opcodes: BTreeSet<_> = self.code.iter().map(|instruction| instruction.opcode).collect();
        Header {
            format: progs.format.to_string(),
            crc: progs.crc,
            game: Game::of(progs.crc).to_string(),
            statements: progs.statements.len(),
            functions: progs.functions.len(),
            global_defs: progs.global_defs.len(),
            field_defs: progs.field_defs.len(),
            global_words: progs.globals.len(),
            entity_words: progs.entity_words,
            string_bytes: progs.strings.len(),
            line_numbers: progs.lines.is_some(),
            extended_opcodes: opcodes.into_iter().filter(|op| !op.is_vanilla()).map(|op| op.name()).collect(),
            externs: progs.externs.iter().map(|name| Shown(name).to_string()).collect(),
        }
    }

    /// The definitions of globals, with their initial values. The first is the null definition, and is left out.
    pub fn globals(&self) -> impl Iterator<Item = DefRow> {
        self.progs.global_defs.iter().skip(1).map(|def| DefRow { value: self.globals.initial(def), ..self.def(def) })
    }

    /// The definitions of fields.
    pub fn fields(&self) -> impl Iterator<Item = DefRow> {
        self.progs.field_defs.iter().map(|def| self.def(def)).filter(|row| !row.name.is_empty())
    }

    /// The number of every function and builtin.
    pub fn functions(&self) -> Range<u32> {
        1..self.progs.functions.len() as u32
    }

    /// The numbers of the functions that have code, in its order. Of several that share theirs, only the first counts.
    pub(crate) fn functions_with_code(&self) -> impl Iterator<Item = u32> {
        self.entries.values().copied()
    }

    /// The numbers of the functions with a name. Static functions and methods may share one.
    pub fn functions_named(&self, name: &[u8]) -> impl Iterator<Item = u32> {
        self.functions().filter(move |&function| self.function_name(function) == name)
    }

    pub(crate) fn function_name(&self, function: u32) -> &'a [u8] {
        name_at(self.progs, self.record(function).name)
    }

    /// Describes a function.
    pub fn function(&self, number: u32) -> FunctionRow {
        let (function, code) = (self.record(number), self.extent(number));
        FunctionRow {
            number,
            name: shown(self.progs, function.name),
            builtin: (function.entry <= 0).then(|| function.entry.unsigned_abs()),
            first_statement: (function.entry > 0).then_some(code.start),
            statements: code.len(),
            parameter_words: function.param_sizes[..function.param_count.clamp(0, 8) as usize].to_vec(),
            local_words: function.locals,
            file: shown(self.progs, function.file),
            line: self.line(code.start).filter(|_| !code.is_empty()),
        }
    }

    /// Disassembles a function, up to where the next one starts.
    pub fn statements(&self, function: u32) -> impl Iterator<Item = StatementRow> {
        let record = self.record(function);
        let file = shown(self.progs, record.file);
        self.extent(function).map(move |index| {
            let instruction = &self.code[index as usize];
            let used = instruction.roles().into_iter().filter(|&(role, _)| role != Role::Unused);
            let number = self.progs.statements[index as usize].op;
            StatementRow {
                index,
                opcode: isa::Opcode::from_number(number)
                    .map_or_else(|| format!("OP_{number}"), |_| instruction.opcode.to_string()),
                operands: used.map(|(role, operand)| self.globals.operand(&record, role, operand)).collect(),
                file: self.line(index).map(|_| file.clone()),
                line: self.line(index),
            }
        })
    }

    /// The builtins that some statement calls directly, by number, and whether `linker` has each.
    pub fn builtins<H>(&self, linker: &Linker<H>) -> Vec<BuiltinRow> {
        let calls = self.code.iter().filter(|instruction| instruction.is_call());
        let mut called = BTreeMap::new();
        for &function in calls.filter_map(|call| self.progs.globals.get(call.operands[0] as usize)) {
            let entry = self.record(function).entry;
            if self.functions().contains(&function) && entry <= 0 {
                *called.entry((entry.unsigned_abs(), self.function_name(function))).or_default() += 1;
            }
        }
        let builtins = linker.resolver(Game::of(self.progs.crc));
        let rows = called.into_iter().map(|((number, name), calls)| BuiltinRow {
            number,
            name: Shown(name).to_string(),
            calls,
            provided_as: builtins.resolve(number, name).map(|found| found.names()[0].clone()),
        });
        rows.collect()
    }

    fn def(&self, def: &Def) -> DefRow {
        let Def { offset, saved, shared, .. } = *def;
        DefRow { offset, ty: def.ty.to_string(), name: shown(self.progs, def.name), value: None, saved, shared }
    }

    fn record(&self, function: u32) -> Function {
        self.progs.functions.get(function as usize).copied().unwrap_or_default()
    }

    fn extent(&self, function: u32) -> Range<u32> {
        let Ok(start @ 1..) = u32::try_from(self.record(function).entry) else { return 0..0 };
        let next = self.entries.range(start + 1..).next().map_or(u32::MAX, |(&next, _)| next);
        start..next.min(self.code.len() as u32)
    }

    fn line(&self, statement: u32) -> Option<u32> {
        self.progs.lines.as_ref()?.get(statement as usize).copied()
    }
}
