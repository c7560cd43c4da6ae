//! Tells whether a game has had an addon merged into it already, under this name or another.

use bstr::ByteSlice;

use super::error::Error;
use crate::analysis::Module;
use crate::text::shown_path;

/// How much of an addon's name goes in front of the names of its functions and variables.
const LONGEST_LABEL: usize = 20;

/// What an addon's names start with in a merged progs. An engine's saved game has no way to escape a quote or a brace.
pub(crate) fn label(name: &str) -> String {
    let tame = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '_' };
    name.chars().map(tame).take(LONGEST_LABEL).collect()
}

/// The strings that a merged progs has for each of its addons: one for its name, and one for its contents.
pub(crate) fn marks(addon: &Module) -> [String; 2] {
    let (progs, mut sum) = (addon.progs(), crc32fast::Hasher::new());
    sum.update(&progs.strings);
    let code =
        progs.statements.iter().flat_map(|statement| [statement.op.into(), statement.a, statement.b, statement.c]);
    code.chain(progs.globals.iter().copied()).for_each(|word: u32| sum.update(&word.to_le_bytes()));
    [format!("merge::holds {}", addon.name().to_ascii_lowercase()), format!("merge::holds #{:08x}", sum.finalize())]
}

pub(crate) fn is_held(base: &Module, addon: &Module) -> bool {
    // Version 0.1.0 left no marks, but named a function after each addon.
    let loader = (addon.name().len() <= LONGEST_LABEL).then(|| format!("merge::load_{}", label(addon.name())));
    let has = |mark: String| base.progs().strings.contains_str(mark + "\0");
    marks(addon).into_iter().chain(loader).any(has)
}

pub(super) fn refuse_if_held(game: &Module, addon: &Module) -> Result<(), Error> {
    match is_held(game, addon) {
        true => Err(Error::AlreadyHeld { game: shown_path(game.file_name()), addon: shown_path(addon.name()) }),
        false => Ok(()),
    }
}
