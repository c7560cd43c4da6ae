//! Where the tests find their files and the program.

use std::env;
use std::path::{Path, PathBuf};

/// The `multiprogs` command.
#[cfg(feature = "cli")]
pub const PROGRAM: &str = env!("CARGO_BIN_EXE_multiprogs");

#[cfg(feature = "cli")]
pub fn program() -> std::process::Command {
    std::process::Command::new(PROGRAM)
}

/// A file of this repository.
pub fn own(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The folder of real progs.
pub fn corpus_folder() -> PathBuf {
    env::var_os("MULTIPROGS_CORPUS").expect("MULTIPROGS_CORPUS names the folder of real progs").into()
}

/// A real progs, named without its `.dat`.
#[cfg(feature = "world")]
pub fn corpus(name: &str) -> PathBuf {
    corpus_folder().join(format!("{name}.dat"))
}

/// One of the free game files, which are in `MULTIPROGS_SHARED` or else in ../shared.
#[cfg(feature = "world")]
pub fn shared(path: &str) -> PathBuf {
    env::var_os("MULTIPROGS_SHARED").map_or_else(|| own("../shared"), PathBuf::from).join(path)
}

#[cfg(feature = "world")]
pub fn shared_map(name: &str) -> PathBuf {
    shared(&format!("maps/{name}.bsp"))
}

/// Writes a file, and makes the folders that lead to it.
#[cfg(feature = "world")]
pub fn write_file(path: &Path, contents: impl AsRef<[u8]>) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, contents).unwrap();
}

/// The arguments of `unshare` that go before a real engine's command line. QuakeSpasm listens on every address, so it gets
/// a network that has only loopback. It writes into the home of the password file, so `$HOME/home` is mounted there.
#[cfg(feature = "cli")]
pub const ISOLATION: [&str; 7] = [
    "--map-root-user",
    "--net",
    "--mount",
    "sh",
    "-c",
    r#"ip link set lo up && mkdir -p "$HOME/home" && mount --bind "$HOME/home" ~root && exec timeout -s KILL 120 "$@""#,
    "sh",
];

/// A command that runs a real engine, [isolated](ISOLATION), on a Quake folder.
#[cfg(feature = "cli")]
pub fn isolated(program: impl AsRef<std::ffi::OsStr>, base: &Path, options: &str) -> std::process::Command {
    let mut command = std::process::Command::new("unshare");
    command.args(ISOLATION).arg(program).args(options.split(' ')).arg("-basedir").arg(base);
    command.current_dir(base).env("HOME", base).stdin(std::process::Stdio::null());
    command
}

/// Whether the tests are to write the files that they generate.
pub fn is_updating_fixtures() -> bool {
    env::var_os("UPDATE_FIXTURES").is_some()
}
