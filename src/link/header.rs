//! Checks that an addon was compiled for the same system definitions as its base.

use super::Refusal;
use crate::analysis::{Module, vector_of};
use crate::text::Shown;
use crate::value::Type;

pub(super) fn check(base: &Module, addon: &Module) -> Result<(), Refusal> {
    let (crc, base_crc) = (addon.progs().crc, base.progs().crc);
    if crc == base_crc || crc == 0 {
        return Ok(());
    }
    let (own, theirs) = (system_definitions(addon), system_definitions(base));
    let differing = own.iter().zip(&theirs).find(|(own, theirs)| own != theirs);
    let difference = differing.map(|(own, theirs)| format!("it defines `{own}` where the game defines `{theirs}`"));
    Err(Refusal::Crc { crc, base_crc, base_file: base.file_name().to_owned(), difference })
}

/// The definitions that the CRC sums, as source text. There are none if the progs does not mark their end.
fn system_definitions(module: &Module) -> Vec<String> {
    let end = module.global(b"end_sys_fields").or(module.global(b"end_sys_globals")).map_or(0, |marker| marker.slot);
    let mut definitions: Vec<_> =
        module.globals().filter(|(name, own)| own.slot <= end && vector_of(name).is_none()).collect();
    definitions.sort_by_key(|(_, symbol)| symbol.slot);
    let source =
        |name: &[u8], ty: Type| match module.fields().iter().find(|field| ty == Type::Field && *field.name == *name) {
            Some(field) => format!(".{} {}", field.ty, Shown(name)),
            None => format!("{ty} {}", Shown(name)),
        };
    const MORE_THAN_ANY_GAME_HAS: usize = 1024;
    definitions.into_iter().take(MORE_THAN_ANY_GAME_HAS).map(|(name, symbol)| source(name, symbol.ty)).collect()
}
