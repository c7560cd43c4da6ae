//! The fuzz targets' bodies, which are those of the seeded tests.
#![allow(dead_code)]

#[path = "../../tests/suite/vm/agreement.rs"]
pub mod agreement;
#[path = "../../tests/suite/vm/assembler.rs"]
mod assembler;
#[path = "../../tests/suite/vm/generators/mod.rs"]
mod generators;
#[path = "../../tests/suite/vm/harness.rs"]
mod harness;
#[path = "../../tests/suite/vm/reference/mod.rs"]
mod reference;
#[path = "../../tests/suite/hostile/targets.rs"]
pub mod targets;
