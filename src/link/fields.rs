//! Merges the fields of all progs by name.

use foldhash::{HashMap, HashSet};

use super::{ProgsId, Refusal, Unit};
use crate::analysis::{FieldDecl, MAX_ENTITY_WORDS, Module};
use crate::text::Shown;
use crate::value::Type;

/// A field of the linked game.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldInfo {
    /// Its name.
    pub name: Box<[u8]>,
    /// The type of its value.
    pub ty: Type,
    /// How many words it lies after its entity.
    pub offset: u32,
    /// The progs that declared it first.
    pub progs: ProgsId,
}

/// The shape of entity memory: planes that each hold one row of fields for every entity.
///
/// An entity is the offset of its first row, so it cannot grow in place. A field that does not fit there gets an
/// offset that reaches into a later plane instead, and nothing has to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rows {
    pub words: u32,
    pub plane_words: u32,
    pub planes: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Fields {
    list: Vec<FieldInfo>,
    by_name: HashMap<Box<[u8]>, usize>,
    /// How many words are taken, as if the rows of an entity lay end to end.
    words: u32,
    pub(super) rows: Option<Rows>,
}

/// Where an addon's fields would go.
pub(super) struct Merged {
    /// For each word of the addon's own entities, its offset in the linked game.
    pub offsets: Vec<u32>,
    pub by_name: HashMap<Box<[u8]>, u32>,
    new: Vec<FieldInfo>,
    words: u32,
}

impl Fields {
    pub(super) fn of_base(base: &Module) -> Self {
        let mut fields = Self { words: base.entity_words(), ..Self::default() };
        fields.extend(base.fields().iter().map(|field| info(field, field.offset, ProgsId::BASE)));
        fields
    }

    pub(crate) fn all(&self) -> &[FieldInfo] {
        &self.list
    }

    pub(crate) fn find(&self, name: &[u8]) -> Option<&FieldInfo> {
        self.by_name.get(name).map(|&index| &self.list[index])
    }

    pub(crate) fn words(&self) -> u32 {
        self.words
    }

    /// The `idle` fields get no words of their own.
    pub(super) fn merge(
        &self,
        addon: &Module,
        idle: &HashSet<&[u8]>,
        id: ProgsId,
        units: &[Unit],
    ) -> Result<Merged, Refusal> {
        let mut placed: Vec<Option<u32>> = vec![None; addon.entity_words() as usize];
        let fields = || addon.fields().iter().filter(|field| !idle.contains(&*field.name));
        for (field, known) in fields().filter_map(|field| Some((field, self.find(&field.name)?))) {
            if field.ty != known.ty {
                let name = Shown(&field.name).to_string();
                let other_file = units[known.progs.0 as usize].module.file_name().to_owned();
                return Err(Refusal::FieldType { name, ty: field.ty, other_ty: known.ty, other_file });
            }
            for word in 0..field.ty.words() {
                placed[(field.offset + word) as usize].get_or_insert(known.offset + word);
            }
        }
        for field in addon.fields().iter().filter(|field| idle.contains(&*field.name)) {
            (0..field.ty.words()).for_each(|word| _ = placed[(field.offset + word) as usize].get_or_insert(word));
        }
        let mut merged =
            Merged { offsets: Vec::new(), by_name: HashMap::default(), new: Vec::new(), words: self.words };
        for piece in pieces(addon, &placed, self.rows.map_or(MAX_ENTITY_WORDS, |rows| rows.words)) {
            let first = match piece[0] {
                Some(known) => known,
                None => self.allocate(&mut merged.words, piece.len() as u32)?,
            };
            merged.offsets.extend(first..first + piece.len() as u32);
        }
        for field in fields() {
            let own = &merged.offsets[field.offset as usize..][..field.ty.words() as usize];
            let known = self.find(&field.name).map(|known| known.offset);
            if known.is_none() {
                if own.windows(2).any(|pair| pair[0] + 1 != pair[1]) {
                    return Err(Refusal::FieldSplit { name: Shown(&field.name).to_string(), ty: field.ty });
                }
                merged.new.push(info(field, own[0], id));
            }
            merged.by_name.insert(field.name.clone(), known.unwrap_or(own[0]));
        }
        Ok(merged)
    }

    pub(super) fn commit(&mut self, merged: Merged) {
        self.words = merged.words;
        self.extend(merged.new);
    }

    pub(super) fn adopt(&mut self, mut fields: Vec<FieldInfo>, words: u32) -> bool {
        let Some(rows) = self.rows.filter(|_| fields.starts_with(&self.list)) else { return false };
        let added = fields.split_off(self.list.len());
        let is_inside = |field: &FieldInfo| {
            field.offset / rows.plane_words < rows.planes
                && field.offset % rows.plane_words + field.ty.words() <= rows.words
        };
        let fits =
            (self.words..=rows.words.saturating_mul(rows.planes)).contains(&words) && added.iter().all(is_inside);
        if fits {
            self.words = words;
            self.extend(added);
        }
        fits
    }

    pub(super) fn forget(&mut self, is_forgotten: impl Fn(&FieldInfo) -> bool) {
        let all = std::mem::take(&mut self.list);
        self.by_name.clear();
        self.extend(all.into_iter().filter(|field| !is_forgotten(field)));
    }

    fn extend(&mut self, fields: impl IntoIterator<Item = FieldInfo>) {
        for field in fields {
            self.by_name.insert(field.name.clone(), self.list.len());
            self.list.push(field);
        }
    }

    /// Takes `words` in one piece after the `taken`, and gives their offset.
    fn allocate(&self, taken: &mut u32, words: u32) -> Result<u32, Refusal> {
        let rows = self.rows.unwrap_or(Rows { words: MAX_ENTITY_WORDS, plane_words: 0, planes: 1 });
        if self.rows.is_some() && words > rows.words {
            return Err(Refusal::FieldRoom { words, room: rows.words });
        }
        let first = if *taken % rows.words + words > rows.words { taken.next_multiple_of(rows.words) } else { *taken };
        let (total, limit) = ((first + words) as usize, rows.words.saturating_mul(rows.planes) as usize);
        if total > limit {
            return Err(Refusal::TooLarge { what: "words of fields", total, limit });
        }
        *taken = first + words;
        Ok(first / rows.words * rows.plane_words + first % rows.words)
    }
}

/// Cuts an addon's words into pieces that must each stay together: one placed word, or a run of new ones.
/// A run that is longer than `row_words` is cut between its fields, but not within a vector, an array or a struct.
fn pieces<'a>(addon: &Module, placed: &'a [Option<u32>], row_words: u32) -> Vec<&'a [Option<u32>]> {
    let mut starts_field = vec![false; placed.len()];
    let is_later_part = |name: &[u8]| name.contains(&b'.') || (name.contains(&b'[') && !name.ends_with(b"[0]"));
    for field in addon.fields().iter().filter(|field| !is_later_part(&field.name)) {
        starts_field[field.offset as usize] = true;
    }
    for field in addon.fields() {
        starts_field[field.offset as usize..][1..field.ty.words() as usize].fill(false);
    }
    let (mut pieces, mut position) = (Vec::new(), 0);
    for run in placed.chunk_by(|a, b| a.is_none() && b.is_none()) {
        let cuts = (1..run.len()).filter(|word| run.len() > row_words as usize && starts_field[position + word]);
        let mut start = 0;
        pieces.extend(cuts.chain([run.len()]).map(|end| &run[std::mem::replace(&mut start, end)..end]));
        position += run.len();
    }
    pieces
}

fn info(field: &FieldDecl, offset: u32, progs: ProgsId) -> FieldInfo {
    FieldInfo { name: field.name.clone(), ty: field.ty, offset, progs }
}
