//! The `multiprogs` command.

fn main() {}
