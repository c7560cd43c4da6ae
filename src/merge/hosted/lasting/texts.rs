//! Finds the texts that a string in `persist` can hold. An engine carries only numbers, so each must be known by now.

use std::collections::BTreeSet;

use foldhash::HashSet;

use crate::analysis::GAME_PREFIX;
use crate::analysis::trace::{Call, Origin, Site, Tracer};
use crate::isa::{Kind, Meaning};
use crate::link::mutator::lasting::Words;
use crate::link::{ProgsId, Unit};
use crate::merge::error::Location;
use crate::merge::survey::Survey;

type Texts = BTreeSet<Vec<u8>>;

/// Gives the texts, or else says where any other may come from.
pub(super) fn possible_texts(survey: &Survey, owner: &Unit, words: &Words) -> Result<Texts, String> {
    let (mut texts, own) = (Texts::new(), &owner.module);
    match words {
        Words::Globals(slots) => {
            let tracer = Tracer::new(own);
            for &slot in slots {
                if slot < own.system_slots() || owner.is_alias(slot) || survey.is_set_by_name(owner, slot) {
                    return Err("more than its mutator may set it".to_owned());
                }
                texts.insert(own.progs().string(own.initial(slot)).to_vec());
                for &site in tracer.writers(slot) {
                    let statement = &own.code()[site.statement as usize];
                    let copied = matches!(statement.meaning(), Meaning::Assign(..)).then_some(statement.operands[0]);
                    note_stored(&tracer, site, copied, &mut texts)?;
                }
            }
        }
        Words::Fields(names) => {
            for unit in survey.inputs.units() {
                let is_systems = |name: &[u8]| unit.module.game().system_fields().any(|own| own.0.as_bytes() == name);
                if unit.id == ProgsId::BASE && names.iter().any(|name| is_systems(name)) {
                    return Err("the engine may set it".to_owned());
                }
                note_field_stores(unit, names, &mut texts)?;
            }
        }
    }
    texts.remove(&b""[..]);
    Ok(texts)
}

/// A store in a field that is chosen at run time counts if the fields are an array.
fn note_field_stores(unit: &Unit, names: &[&[u8]], texts: &mut Texts) -> Result<(), String> {
    let module = &unit.module;
    let fields = module.fields().iter().filter(|field| names.contains(&&*field.name));
    let offsets: HashSet<u32> = fields.map(|field| field.offset).collect();
    let by_games_name: HashSet<u32> =
        names.iter().filter_map(|name| Some(module.global(&[GAME_PREFIX, name].concat())?.slot)).collect();
    if offsets.is_empty() && by_games_name.is_empty() {
        return Ok(());
    }
    let is_one = |slot: u32| {
        by_games_name.contains(&slot)
            || module.constant(slot).map_or(offsets.len() > 1, |offset| offsets.contains(&offset))
    };
    let tracer = Tracer::new(module);
    for function in module.functions() {
        let mut pointers = HashSet::default();
        for (statement, instruction) in module.instructions(function) {
            let [a, b, c] = instruction.operands;
            let stored = match instruction.meaning() {
                Meaning::StoreField(Kind::String) => is_one(b).then_some(c),
                Meaning::StorePointer(_, Kind::String) => pointers.contains(&b).then_some(a),
                _ => None,
            };
            if stored.is_some() {
                note_stored(&tracer, Site { function, statement }, stored, texts)?;
            }
            instruction.written().for_each(|slot| _ = pointers.remove(&slot));
            pointers.extend((instruction.meaning() == Meaning::FieldAddress && is_one(b)).then_some(c));
        }
    }
    Ok(())
}

/// `copied` is the global whose value the statement stores, unless it computes one.
fn note_stored(tracer: &Tracer, site: Site, copied: Option<u32>, texts: &mut Texts) -> Result<(), String> {
    let module = tracer.module();
    let is_setting = |slot| module.globals().any(|(name, own)| own.slot == slot && own.cvar(name).is_some());
    // One that starts out null is there for the host or the game to set.
    let is_fixed = |slot| !module.usage(slot).is_settable() || (module.initial(slot) != 0 && !is_setting(slot));
    for origin in copied.map_or(vec![Origin::Unknown], |slot| tracer.origins(&Call::at(site), slot)) {
        match origin {
            Origin::Constant(slot) if is_fixed(slot) => {
                texts.insert(module.progs().string(module.initial(slot)).into())
            }
            _ => return Err(format!("{} gives it a text that is known only at run time", Location::of(module, site))),
        };
    }
    Ok(())
}
