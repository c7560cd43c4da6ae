//! Writes QuakeC at random. Its programs end, stay within their arrays, and print the bits of what they compute.

mod declarations;
mod expressions;
mod functions;
mod linking;
mod places;
mod statements;
mod types;

use multiprogs::builtins::Random;

use super::compiler::{Build, Dialect};
use types::{Signature, Ty, Variable};

/// The two entities that every program spawns.
const ENTITIES: [&str; 2] = ["first", "second"];

/// Writes one progs.
struct Writer {
    random: Random,
    dialect: Dialect,
    is_base: bool,
    text: String,
    /// The types that this progs uses. It has a global of each.
    types: Vec<Ty>,
    /// The members of each struct.
    structs: Vec<Vec<Variable>>,
    /// The globals and fields, and then the locals of the function being written.
    scope: Vec<Variable>,
    /// The globals that are declared with a value.
    initialised: Vec<String>,
    /// The functions that have generated bodies.
    functions: Vec<Signature>,
    /// What that function may call.
    callees: Vec<Signature>,
    /// The type of its result.
    result: Option<Ty>,
    /// How many names and labels have been made.
    names: u32,
}

/// The source of a base, and of an addon if there is a second build. The base's `run` starts the program.
pub fn write(random: &mut Random, builds: &[Build]) -> Vec<String> {
    let mut writers: Vec<Writer> =
        builds.iter().enumerate().map(|(index, build)| Writer::new(random, build.dialect, index == 0)).collect();
    match &mut writers[..] {
        [base] => base.write_alone(),
        [base, addon] => linking::write_pair(base, addon, builds[0].level < 3),
        _ => unreachable!(),
    }
    writers.into_iter().map(|writer| writer.text).collect()
}

impl Writer {
    fn new(random: &mut Random, dialect: Dialect, is_base: bool) -> Self {
        Self {
            random: Random::new(random.bits().into()),
            dialect,
            is_base,
            text: String::new(),
            initialised: Vec::new(),
            types: Vec::new(),
            structs: Vec::new(),
            scope: Vec::new(),
            functions: Vec::new(),
            callees: Vec::new(),
            result: None,
            names: 0,
        }
    }

    fn write_alone(&mut self) {
        self.declare_all(&[]);
        self.define_functions(&[]);
        self.define_main(&["first = spawn();".to_owned(), "second = spawn();".to_owned()], &[]);
        self.define_run("");
    }

    fn has(&self, dialect: Dialect) -> bool {
        self.dialect.contains(dialect)
    }

    fn below(&mut self, bound: u32) -> u32 {
        self.random.below(bound)
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.below(times) == 0
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len() as u32) as usize].clone()
    }

    /// One of the progs' types. Floats and vectors come more often.
    fn any_type(&mut self, suits: impl Fn(Ty) -> bool) -> Ty {
        let all = [Ty::Float, Ty::Float, Ty::Vector].iter().chain(&self.types).copied();
        self.pick(&all.filter(|&ty| suits(ty)).collect::<Vec<_>>())
    }

    fn new_name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend([line.as_ref(), "\n"]);
    }
}
