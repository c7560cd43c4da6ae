//! Cvars, info keys and builtins that are known by several numbers.
