//! The headers of progs/include, which are part of the program.

use crate::value::Type;

pub(crate) const SYSTEM: &str = include_str!("../../progs/include/system.qh");
pub(crate) const CONSTANTS: &str = include_str!("../../progs/include/constants.qh");
pub(crate) const BUILTINS: &str = include_str!("../../progs/include/builtins.qh");
pub(crate) const MULTIPROGS: &str = include_str!("../../progs/include/multiprogs.qh");

/// Each name that one of them declares, with the line that does.
pub(crate) fn declared(header: &str) -> impl Iterator<Item = (&str, &str)> {
    header.lines().filter_map(|line| {
        let code = line.split("//").next()?.trim();
        let name = match code.strip_prefix("#define ") {
            Some(definition) => definition.split(' ').next(),
            None => code.strip_suffix(';')?.split(" = ").next()?.rsplit(' ').next(),
        };
        Some((name?, line))
    })
}

/// The number of each standard builtin, with the types of its result and then its parameters.
pub(super) fn prototypes() -> impl Iterator<Item = (u32, Vec<Option<Type>>)> {
    declared(BUILTINS).filter_map(|(_, line)| {
        let (number, (signature, _)) = (line.split(['#', ';']).nth(1)?.parse().ok()?, line.split_once(')')?);
        let type_of = |part: &str| {
            let word = part.split_whitespace().next()?;
            let plain = [Type::Float, Type::Vector, Type::String, Type::Entity];
            plain.into_iter().find(|ty| ty.to_string() == word).or((word == ".string").then_some(Type::Field))
        };
        Some((number, signature.split(['(', ',']).map(type_of).collect()))
    })
}
