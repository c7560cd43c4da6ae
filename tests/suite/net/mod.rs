//! The network server and its demos.

mod client;
#[cfg(feature = "cli")]
mod command;
mod hostile;
mod playing;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod quakespasm;
mod screen;
mod table;

use std::env;
use std::path::{Path, PathBuf};

fn shared() -> PathBuf {
    env::var_os("MULTIPROGS_SHARED").map_or("../shared".into(), PathBuf::from)
}

fn corpus(name: &str) -> PathBuf {
    Path::new(&env::var_os("MULTIPROGS_CORPUS").expect("MULTIPROGS_CORPUS is not set")).join(format!("{name}.dat"))
}
