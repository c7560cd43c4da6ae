//! The progs that is being written: the base's tables, and what is appended to them.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::assembler::Code;
use crate::analysis::{Module, POINTS_TO_GLOBAL};
use crate::format::{Def, Format, Function, Progs, Statement};
use crate::link::{Plan, ProgsId};
use crate::value::Type;
use crate::world::held::marks;

/// id's engine reads the names in a saved game into 64 bytes.
const LONGEST_NAME: usize = 63;
/// The source file that generated functions give in an engine's backtrace.
const GENERATED_FILE: &[u8] = b"merge";
/// The least that a pool of locals or temporaries is given, so that it seldom has to be replaced.
const SMALLEST_POOL: u32 = 16;

/// What a word holds at the start. Kinds are kept apart, since FTE renumbers fields by their definitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Word {
    Bits(u32),
    /// An offset into the strings.
    Text(u32),
    Field(u32),
    Function(u32),
    /// How many bytes into the globals it points.
    Pointer(u32),
}

impl Word {
    pub(super) fn bits(self) -> u32 {
        match self {
            Self::Bits(bits) | Self::Text(bits) | Self::Field(bits) | Self::Function(bits) => bits,
            Self::Pointer(bytes) => bytes | POINTS_TO_GLOBAL,
        }
    }
}

/// Globals that any number of functions use in turn.
#[derive(Clone, Copy, Debug)]
pub(super) enum Pool {
    /// Saved and restored by each call.
    Locals,
    /// Holds nothing across a call.
    Temporaries,
}

#[derive(Debug)]
pub(super) struct Image {
    pub progs: Progs,
    strings: HashMap<Box<[u8]>, u32>,
    constants: HashMap<Box<[Word]>, u32>,
    /// The names of functions and globals, by which engines save them.
    names: HashSet<Box<[u8]>>,
    builtins: HashMap<u32, u32>,
    /// The first global and the size of each [`Pool`].
    pools: [(u32, u32); 2],
    /// A function with a jump that 16 bits cannot hold.
    pub overlong: Option<u32>,
}

impl Image {
    /// Starts with the base's tables, without its code or its globals from `kept` on, and with the fields of every progs.
    pub(super) fn new(plan: &Plan, kept: u32) -> Self {
        let base: &Module = &plan.units()[0].module;
        let own = base.progs();
        let unshared = |def: &Def| Def { shared: false, ..*def };
        let mut progs = Progs {
            format: Format::V6,
            crc: own.crc,
            statements: vec![Statement::default()],
            global_defs: own.global_defs.iter().filter(|def| def.offset < kept).map(unshared).collect(),
            field_defs: own.field_defs.iter().map(unshared).collect(),
            functions: own.functions.clone(),
            strings: own.strings.clone(),
            globals: (0..kept).map(|slot| base.initial(slot)).collect(),
            entity_words: plan.fields().words(),
            ..Progs::default()
        };
        // The null function may be missing, and is never run.
        progs.functions.splice(..own.functions.len().min(1), [Function::default()]);
        let functions = (0..own.functions.len() as u32).map(|function| base.function_name(function));
        let names = functions.chain(base.globals().map(|(name, _)| name)).map(Box::from).collect();
        let (strings, constants, builtins, pools) = Default::default();
        let mut image = Self { progs, strings, constants, names, builtins, pools, overlong: None };
        for field in plan.fields().all().iter().filter(|field| field.progs != ProgsId::BASE) {
            let name = image.string(&field.name);
            image.progs.field_defs.push(Def { ty: field.ty, saved: false, shared: false, offset: field.offset, name });
        }
        for mark in plan.units()[1..].iter().flat_map(|unit| marks(&unit.module)) {
            image.string(mark.as_bytes());
        }
        image
    }

    /// The offset of a string. It is never 0, which is null.
    pub(super) fn string(&mut self, text: &[u8]) -> u32 {
        if let Some(&offset) = self.strings.get(text) {
            return offset;
        }
        let offset = self.progs.strings.len() as u32;
        self.progs.strings.extend(text.iter().chain(&[0]));
        self.strings.insert(text.into(), offset);
        offset
    }

    /// A name that nothing else has: `owner::name`, unless that is taken or too long.
    pub(super) fn unique_name(&mut self, owner: &str, name: &[u8]) -> u32 {
        // The end is kept, since `_x` there marks a component.
        let room = LONGEST_NAME.saturating_sub(owner.len() + "9999::".len());
        let name = &name[name.len().saturating_sub(room)..];
        let mut spelling = [owner.as_bytes(), b"::", name].concat();
        if self.names.contains(&*spelling) {
            let mut spellings =
                (self.names.len()..).map(|number| [format!("{owner}{}::", number % 10_000).as_bytes(), name].concat());
            let free = spellings.by_ref().take(10_000).find(|spelling| !self.names.contains(&**spelling));
            spelling = free.unwrap_or_else(|| format!("{owner}::{}", self.names.len()).into_bytes());
        }
        self.names.insert(spelling.as_slice().into());
        self.string(&spelling)
    }

    /// Takes globals that start at zero.
    pub(super) fn allocate(&mut self, words: u32) -> u32 {
        let first = self.progs.globals.len();
        self.progs.globals.resize(first + words as usize, 0);
        first as u32
    }

    /// Gives a global its first value, and a nameless definition if the value is no plain number.
    pub(super) fn initialize(&mut self, global: u32, word: Word) {
        self.progs.globals[global as usize] = word.bits();
        let ty = match word {
            Word::Bits(_) => return,
            Word::Text(_) => Type::String,
            Word::Field(_) => Type::Field,
            Word::Function(_) => Type::Function,
            Word::Pointer(_) => Type::Pointer,
        };
        let name = self.string(b"IMMEDIATE");
        self.declare(global, ty, name, false);
    }

    pub(super) fn declare(&mut self, offset: u32, ty: Type, name: u32, saved: bool) {
        self.progs.global_defs.push(Def { ty, saved, shared: false, offset, name });
    }

    /// A new variable of one word, which engines do not save.
    pub(super) fn variable(&mut self, initial: Word) -> u32 {
        let global = self.allocate(1);
        self.initialize(global, initial);
        global
    }

    /// Adds a float to every entity, and gives a constant that holds the field.
    pub(super) fn field(&mut self, name: &str) -> u32 {
        self.field_of_type(name, Type::Float)
    }

    /// The type must take one word.
    pub(super) fn field_of_type(&mut self, name: &str, ty: Type) -> u32 {
        let (name, offset) = (self.unique_name("merge", name.as_bytes()), self.progs.entity_words);
        self.progs.field_defs.push(Def { ty, saved: false, shared: false, offset, name });
        self.progs.entity_words += 1;
        let global = self.variable(Word::Bits(offset));
        self.declare(global, Type::Field, name, false);
        global
    }

    /// Has engines keep a float in their saved games.
    pub(super) fn save(&mut self, global: u32, owner: &str, name: &[u8]) {
        let name = self.unique_name(owner, name);
        self.declare(global, Type::Float, name, true);
    }

    /// The first global of at least `words` in a pool.
    pub(super) fn pool(&mut self, pool: Pool, words: u32) -> u32 {
        if self.pools[pool as usize].1 < words {
            let size = words.next_power_of_two().max(SMALLEST_POOL);
            self.pools[pool as usize] = (self.allocate(size), size);
        }
        self.pools[pool as usize].0
    }

    /// A temporary for generated code, which may hold a vector.
    pub(super) fn temporary(&mut self) -> u32 {
        self.pool(Pool::Temporaries, 3)
    }

    /// Lets later code use a constant of the base.
    pub(super) fn offer_constant(&mut self, words: &[Word], global: u32) {
        if let [Word::Text(offset)] = *words {
            self.strings.entry(self.progs.string(offset).into()).or_insert(offset);
        }
        self.constants.entry(words.into()).or_insert(global);
    }

    pub(super) fn constant(&mut self, words: &[Word]) -> u32 {
        if let Some(&global) = self.constants.get(words) {
            return global;
        }
        let first = self.allocate(words.len() as u32);
        for (global, &word) in (first..).zip(words) {
            self.initialize(global, word);
            self.constants.entry([word].into()).or_insert(global);
        }
        self.constants.insert(words.into(), first);
        first
    }

    pub(super) fn number(&mut self, number: f32) -> u32 {
        self.constant(&[Word::Bits(number.to_bits())])
    }

    /// Three words of zeros, which are null in any type.
    pub(super) fn zeros(&mut self) -> u32 {
        self.constant(&[Word::Bits(0); 3])
    }

    pub(super) fn text(&mut self, text: &[u8]) -> u32 {
        let offset = self.string(text);
        self.constant(&[Word::Text(offset)])
    }

    pub(super) fn function(&mut self, value: u32) -> u32 {
        self.constant(&[Word::Function(value)])
    }

    /// A constant that holds one of the builtins that every engine has.
    pub(super) fn builtin(&mut self, (number, name): (u32, &str)) -> u32 {
        if !self.builtins.contains_key(&number) {
            let value = self.reserve(name);
            self.progs.functions[value as usize].entry = -(number as i32);
            self.builtins.insert(number, value);
        }
        self.function(self.builtins[&number])
    }

    pub(super) fn push_function(&mut self, function: Function) -> u32 {
        self.progs.functions.push(function);
        self.progs.functions.len() as u32 - 1
    }

    /// A function value for generated code that is [defined](Self::define) later.
    pub(super) fn reserve(&mut self, name: impl AsRef<[u8]>) -> u32 {
        let (name, file) = (self.unique_name("merge", name.as_ref()), self.string(GENERATED_FILE));
        self.push_function(Function { name, file, ..Function::default() })
    }

    /// Gives a function its code. Its locals are left as they are.
    pub(super) fn define(&mut self, value: u32, code: Code) {
        self.progs.functions[value as usize].entry = self.progs.statements.len() as i32;
        match code.finish() {
            Some(statements) => self.progs.statements.extend(statements),
            None => self.overlong = Some(value),
        }
    }

    /// Defines a function that takes any arguments, each as three words, at the start of its locals.
    pub(super) fn define_with_arguments(&mut self, value: u32, code: Code, arguments: usize, locals: Range<u32>) {
        let function = &mut self.progs.functions[value as usize];
        (function.first_local, function.locals, function.param_count) =
            (locals.start, locals.len() as u32, arguments as i32);
        function.param_sizes[..arguments].fill(3);
        self.define(value, code);
    }

    /// Defines a function with some arguments, and further words of locals after them. `body` is given the first.
    pub(super) fn define_routine(
        &mut self,
        value: u32,
        arguments: usize,
        further: u32,
        body: impl FnOnce(&mut Self, &mut Code, u32),
    ) {
        let (mut code, words) = (Code::default(), 3 * arguments as u32 + further);
        let first = self.pool(Pool::Locals, words);
        body(self, &mut code, first);
        self.define_with_arguments(value, code, arguments, first..first + words);
    }

    /// Like [`Self::define_routine`], for a new function. Gives a constant that holds it.
    pub(super) fn routine(
        &mut self,
        name: impl AsRef<[u8]>,
        arguments: usize,
        further: u32,
        body: impl FnOnce(&mut Self, &mut Code, u32),
    ) -> u32 {
        let value = self.reserve(name);
        self.define_routine(value, arguments, further, body);
        self.function(value)
    }

    /// Adds a function that has no locals, and so leaves its arguments for what it calls. Gives its value.
    pub(super) fn add(&mut self, name: impl AsRef<[u8]>, code: Code) -> u32 {
        let value = self.reserve(name);
        self.define(value, code);
        value
    }

    /// Like [`Self::add`], but gives a constant that holds the function.
    pub(super) fn generate(&mut self, name: impl AsRef<[u8]>, code: Code) -> u32 {
        let value = self.add(name, code);
        self.function(value)
    }

    /// Moves what a function value runs to a new value, and leaves the old one to be [defined](Self::define) again.
    /// The old one keeps its name, so the change holds for every stored copy, and for saved games.
    pub(super) fn displace(&mut self, value: u32) -> u32 {
        let original = self.progs.functions[value as usize];
        let own_name = self.progs.string(original.name).to_vec();
        let (name, file) = (self.unique_name("inner", &own_name), self.string(GENERATED_FILE));
        // A builtin without a number is found by its name, so there it is the other that has to give way.
        let (outer, inner) = if original.entry == 0 { (name, original.name) } else { (original.name, name) };
        self.progs.functions[value as usize] = Function { name: outer, file, ..Function::default() };
        self.push_function(Function { name: inner, ..original })
    }

    pub(super) fn finish(&mut self) {
        // Engines check that the code cannot run off its end, and read the last global as a vector.
        self.progs.statements.push(Statement::default());
        self.allocate(2);
    }
}
