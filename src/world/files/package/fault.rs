//! Why an archive or a folder is not taken for a mutator.

use std::io;

use zip::result::ZipError;

#[derive(Debug, thiserror::Error)]
pub(super) enum PackageFault {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it cannot be read as a pk3 or zip file, and may be another kind of file or cut short ({0})")]
    Zip(#[from] ZipError),
    #[error("it has more than {limit} files, which is the limit for a mutator")]
    TooMany { limit: usize },
    #[error("its files have {bytes} bytes, and a mutator's may have {limit}")]
    TooLarge { bytes: u64, limit: u64 },
    #[error("its {packed} bytes would unpack to {unpacked}, which no real models and sounds do")]
    Bomb { packed: u64, unpacked: u64 },
    #[error("two of its files have the same name")]
    RepeatedName,
    #[error("it has both {0} and {1}, which are one name to the game")]
    Twice(String, String),
    #[error("the name {name} has {bytes} bytes, and the limit is {limit}")]
    LongName { name: String, bytes: usize, limit: usize },
    #[error("the name {0} leads outside it")]
    Outside(String),
    #[error("the name {0} has a control character")]
    ControlCharacter(String),
    #[error("{0} is a link or a device, and a mutator may have only plain files")]
    NotPlain(String),
    #[error("it has {0}, and a mutator may not bring a game's progs")]
    GameProgs(String),
    #[error("it has {0}, and a mutator may not bring a config")]
    Config(String),
    #[error("it holds no progs.dat of a game, and no NAME.dat or mutators/NAME.dat of a mutator")]
    NoProgs,
    #[error("it holds no mutator, but the archive {0}: unpack it, and name that")]
    Nested(String),
    #[error("it holds no mutator yet: run fteqcc in it first")]
    NotCompiled,
    #[error("it holds several mutators, and none has its name: {0}")]
    SeveralProgs(String),
}
