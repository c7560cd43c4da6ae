//! The two versions of fteqcc, what each accepts for each target, and how to run them.

use std::fmt::{self, Display};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use multiprogs::builtins::Random;

bitflags::bitflags! {
    /// The parts of the language that not every compiler and target has.
    #[derive(Clone, Copy, Debug)]
    pub struct Dialect: u32 {
        /// Statics, `[a, b, c]`, `.x`, casts, copies of structs, `__out`, `...` and the other syntax since 2009.
        const MODERN = 1;
        const STRUCTS = 1 << 1;
        const INTS = 1 << 2;
        const POINTERS = 1 << 3;
        /// `unsigned`, shifts and bit fields.
        const UNSIGNED = 1 << 4;
        /// `__int64`, `__uint64` and `__double`.
        const WIDE = 1 << 5;
        /// Arrays of bytes and of 16-bit ints, and indexed strings.
        const BYTES = 1 << 6;
        /// Results of more than three words, `alloca`, initialised pointers, and unsigned numbers as reals.
        const LATEST = 1 << 7;
        /// Hexen II's `[++ first .. last]`.
        const CYCLES = 1 << 8;
        /// `extern` functions.
        const EXTERNS = 1 << 9;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    /// Revision 3400, of 2009.
    Debian,
    Current,
}

impl Compiler {
    /// Each target, with what it adds to the compiler's plainest dialect. The richer ones are there more than once.
    fn targets(self) -> Vec<(&'static str, Dialect)> {
        let plain = if self == Self::Current { Dialect::MODERN | Dialect::STRUCTS } else { Dialect::empty() };
        let fte = Dialect::STRUCTS | Dialect::INTS | Dialect::POINTERS;
        let wide = fte | Dialect::UNSIGNED | Dialect::WIDE | Dialect::EXTERNS;
        let mut targets = vec![("q1", plain), ("q1", plain), ("kk7", plain), ("h2", plain | Dialect::CYCLES)];
        let more = match self {
            Self::Debian => vec![("dp", plain), ("fte", fte), ("fte", fte)],
            Self::Current => vec![
                ("uhexen2", Dialect::CYCLES),
                ("qss", Dialect::INTS),
                ("dp", Dialect::INTS),
                ("dp_20250104", fte | Dialect::UNSIGNED),
                ("fte_5529", fte),
                ("fte_5744", fte),
                ("fte", wide),
                ("fte", wide),
                ("ftedebug", wide),
                ("fteh2", wide | Dialect::CYCLES),
                ("fte_6614", wide | Dialect::BYTES | Dialect::LATEST),
                ("fte_6614", wide | Dialect::BYTES | Dialect::LATEST),
            ],
        };
        targets.extend(more.into_iter().map(|(target, dialect)| (target, plain | dialect)));
        targets
    }

    /// The options that change the code, besides the level and the target.
    fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Debian => &["-Flo", "-Ffastarrays", "-Fifstring", "-Ono-overlaptemps"],
            Self::Current => &[
                "-Flo",
                "-Ffastarrays",
                "-Fifstring",
                "-Fiffloat",
                "-Fno-ifvector",
                "-Fno-vectorlogic",
                "-Fno-boundchecks",
                "-Fallowuninit",
                "-Ovectorcalls",
                "-Ono-overlaptemps",
                "-Olocals_overlapping",
            ],
        }
    }
}

/// A compiler and its options.
#[derive(Clone, Debug)]
pub struct Build {
    pub compiler: Compiler,
    pub target: &'static str,
    pub dialect: Dialect,
    pub level: u32,
    flags: Vec<&'static str>,
}

impl Build {
    pub fn choose(random: &mut Random, compilers: &[Compiler], highest_level: u32) -> Self {
        let compiler = compilers[random.below(compilers.len() as u32) as usize];
        let targets = compiler.targets();
        let (target, dialect) = targets[random.below(targets.len() as u32) as usize];
        let flags = compiler.flags().iter().copied().filter(|_| random.below(6) == 0).collect();
        Self { compiler, target, dialect, level: random.below(highest_level + 1), flags }
    }

    /// For Hexen II's targets, each compiler writes a header CRC of its own. For DarkPlaces, the old one asks for
    /// `extern` functions that no base has.
    pub fn makes_addon_for(&self, base: &Self) -> bool {
        let header = |build: &Self| build.dialect.contains(Dialect::CYCLES).then_some(build.compiler);
        header(self) == header(base) && (self.compiler, self.target) != (Compiler::Debian, "dp")
    }

    fn options(&self) -> Vec<String> {
        let main = [format!("-O{}", self.level), format!("-T{}", self.target)];
        main.into_iter().chain(self.flags.iter().map(ToString::to_string)).collect()
    }

    /// Writes `NAME.qc` and `NAME.src`, and gives `NAME.dat` or the compiler's complaint.
    pub fn compile(&self, folder: &Path, name: &str, source: &str) -> Result<Vec<u8>, String> {
        let list = format!("{name}.src");
        fs::write(folder.join(format!("{name}.qc")), source).unwrap();
        fs::write(folder.join(&list), format!("// {self}\n{name}.dat\n{name}.qc\n")).unwrap();
        let mut command = Command::new(match self.compiler {
            Compiler::Debian => "fteqcc".into(),
            Compiler::Current => env::var_os("FTEQCC_CURRENT").expect("FTEQCC_CURRENT names a current fteqcc"),
        });
        if self.compiler == Compiler::Current {
            // It spends most of its time clearing tables of these sizes.
            for table in ["regs", "statements", "globals", "temps"] {
                command.args([&format!("-max_{table}"), "30000"]);
            }
            command.args(["-max_strings", "100000", "-max_functions", "1000", "-max_types", "2000"]);
        }
        let output = command.current_dir(folder).args(["-srcfile", &list]).args(self.options()).output().unwrap();
        fs::read(folder.join(format!("{name}.dat"))).ok().filter(|_| output.status.success()).ok_or_else(|| {
            let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            let Some(error) = printed.lines().find(|line| line.contains("error")) else {
                return output.status.to_string();
            };
            let line = error.split(':').nth(1).and_then(|number| source.lines().nth(number.parse::<usize>().ok()? - 1));
            format!("{error}\n  {}", line.unwrap_or_default())
        })
    }
}

impl Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} fteqcc {}", self.compiler, self.options().join(" "))
    }
}
