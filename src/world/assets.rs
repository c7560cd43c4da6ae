//! The models and sounds that a level uses, which clients know by number.

use std::sync::Arc;

use byteorder::{ByteOrder, LE};
use foldhash::HashMap;

use super::files::{GameFiles, archive_key};
use super::map::{BrushModel, Map};
use super::{Bounds, World};
use crate::text::Shown;
use crate::value::Vec3;
use crate::vm::{Fault, Host, Result};

/// No client takes more, of any kind.
const MAX_NAMES: usize = 1 << 15;
pub(super) const MAX_NAME_BYTES: usize = 255;
/// The time that looking for a file takes, and that each of its bytes does.
const LOOKING_COST: usize = 10_000;
const READING_COST: usize = 2;

/// id's engine gives every animated model this size, whatever its file holds. So does a missing model here.
pub(super) const STANDARD_BOUNDS: Bounds = Bounds::cube(16.0);

/// The names of one kind of file, in the order of their first use. Number 0 is the empty name.
#[derive(Clone)]
pub(crate) struct Names {
    kind: &'static str,
    list: Vec<Vec<u8>>,
    numbers: HashMap<Vec<u8>, u16>,
    /// How many have been looked for in the game's files.
    checked: usize,
}

impl Names {
    fn new(kind: &'static str, list: impl IntoIterator<Item = Vec<u8>>) -> Self {
        let list: Vec<_> = std::iter::once(Vec::new()).chain(list).take(MAX_NAMES).collect();
        Self { kind, numbers: list.iter().cloned().zip(0..).collect(), checked: list.len(), list }
    }

    pub(crate) fn list(&self) -> &[Vec<u8>] {
        &self.list
    }

    #[inline]
    pub(crate) fn number(&self, name: &[u8]) -> Option<u16> {
        self.numbers.get(name).copied()
    }

    /// The number of a name, which is added if it is new.
    pub(super) fn add(&mut self, name: &[u8]) -> Result<u16> {
        if let Some(number) = self.number(name) {
            return Ok(number);
        }
        let kind = self.kind;
        if self.list.len() == MAX_NAMES {
            return Err(Fault::new(format!("more than the limit of {MAX_NAMES} {kind}s are in use")));
        }
        if name.len() > MAX_NAME_BYTES {
            return Err(Fault::new(format!("the name of a {kind} is longer than the limit of {MAX_NAME_BYTES} bytes")));
        }
        let number = self.list.len() as u16;
        self.list.push(name.to_vec());
        self.numbers.insert(name.to_vec(), number);
        Ok(number)
    }

    /// Those that are new since the last call, if any are, and are not in this folder of the game's files.
    #[inline]
    fn newly_missing(&mut self, folder: &[u8], files: &GameFiles) -> Option<Vec<String>> {
        let new = &self.list[std::mem::replace(&mut self.checked, self.list.len())..];
        let missing = new.iter().filter(|name| !files.contains(&[folder, name].concat()));
        // With no game folder, nobody expects files.
        (!new.is_empty() && files.has_game_folder()).then(|| missing.map(|name| Shown(name).to_string()).collect())
    }
}

/// What a server needs of a model.
#[derive(Clone)]
pub(crate) struct Model {
    /// The size that `setmodel` gives.
    pub bounds: Bounds,
    /// Its walls and the map that holds them, if it has any.
    pub brush: Option<(Arc<Map>, BrushModel)>,
}

impl Model {
    fn brush(map: &Arc<Map>, model: &BrushModel) -> Self {
        Self { bounds: model.bounds, brush: Some((map.clone(), *model)) }
    }

    const fn boxed(bounds: Bounds) -> Self {
        Self { bounds, brush: None }
    }

    fn parse(file: Vec<u8>) -> Result<Self, String> {
        match file[..] {
            [b'I', b'D', b'S', b'P', ..] => {
                let size = file.get(16..24).ok_or("the sprite is cut short")?;
                let [wide, high] = [0, 4].map(|at| (LE::read_i32(&size[at..]).max(0) / 2) as f32);
                let corner = Vec3::new(wide, wide, high);
                Ok(Self::boxed(Bounds::new(Vec3::ZERO - corner, corner)))
            }
            [b'I', b'D', b'P', ..] => Ok(Self::boxed(STANDARD_BOUNDS)),
            _ => {
                let map = Arc::new(Map::parse(file).map_err(|error| error.to_string())?);
                Ok(Self::brush(&map, map.world()))
            }
        }
    }
}

/// The models and sounds of a level. A game may add to them at any time.
#[derive(Clone)]
pub(crate) struct Assets {
    pub model_names: Names,
    pub sound_names: Names,
    pub effect_names: Names,
    /// What has been read of each model that has a name.
    loaded: Vec<Model>,
    /// The numbers of the models that have files, by the one spelling of those files' names.
    files: HashMap<Vec<u8>, usize>,
}

impl Assets {
    pub(super) fn new(map_name: &[u8], map: &Arc<Map>) -> Self {
        let inline_names = (1..map.models().len()).map(|number| format!("*{number}").into_bytes());
        let brushes = map.models().iter().map(|model| Model::brush(map, model));
        let names = std::iter::once([b"maps/", map_name, b".bsp"].concat()).chain(inline_names);
        Self {
            model_names: Names::new("model", names),
            sound_names: Names::new("sound", []),
            effect_names: Names::new("particle effect", []),
            loaded: std::iter::once(Model::boxed(Bounds::POINT)).chain(brushes).take(MAX_NAMES).collect(),
            files: HashMap::default(),
        }
    }

    /// The model that a `modelindex` names.
    #[inline]
    pub(crate) fn model(&self, index: f32) -> Option<&Model> {
        self.loaded.get(index as usize)
    }

    /// The size that a `modelindex` gives.
    pub(crate) fn bounds(&self, index: f32) -> Bounds {
        self.model(index).map_or(Bounds::POINT, |model| model.bounds)
    }

    /// All that a save holds of them.
    pub(super) fn names(&self) -> [&Names; 3] {
        let Self { model_names, sound_names, effect_names, loaded: _, files: _ } = self;
        [model_names, sound_names, effect_names]
    }
}

impl World {
    /// Loads the models that have only a name so far, and gives the time that this has taken.
    #[inline]
    pub(super) fn load_models(&mut self) -> usize {
        let mut cost = 0;
        while let Assets { model_names, loaded, files, .. } = &mut self.level.assets
            && let Some(name) = model_names.list.get(loaded.len())
        {
            let key = archive_key(name);
            // However many ways a game finds to spell a name, its file is held once.
            if let Some(&first) = files.get(&key) {
                loaded.push(loaded[first].clone());
                continue;
            }
            let is_needed = key.ends_with(b".bsp") || key.ends_with(b".spr");
            let file = if is_needed { self.session.files.read(name) } else { Ok(None) };
            cost += LOOKING_COST;
            if let Ok(Some(file)) = &file {
                cost += READING_COST * file.len();
                files.insert(key, loaded.len());
            }
            let model = file.map_err(|error| error.to_string()).and_then(|file| file.map(Model::parse).transpose());
            let warning = model.as_ref().err().map(|cause| format!("the model {} is left out: {cause}", Shown(name)));
            loaded.push(model.ok().flatten().unwrap_or(Model::boxed(STANDARD_BOUNDS)));
            warning.inspect(|warning| self.warn(warning));
        }
        cost
    }

    /// Reports the files that are missing, of the models and sounds that are new since the last call.
    pub(super) fn report_missing_assets(&mut self) {
        if let Some(models) = self.level.assets.model_names.newly_missing(b"", &self.session.files) {
            self.warn_of_each("models not found", models);
        }
        if let Some(sounds) = self.level.assets.sound_names.newly_missing(b"sound/", &self.session.files) {
            self.warn_of_each("sounds not found", sounds);
        }
    }
}
