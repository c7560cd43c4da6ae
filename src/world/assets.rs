//! The models and sounds that a level uses, which clients know by number.

use std::sync::Arc;

use byteorder::{ByteOrder, LE};
use foldhash::HashMap;

use super::files::archive_key;
use super::map::{BrushModel, Map};
use super::{Bounds, Game, World};
use crate::text::Shown;
use crate::value::{Str, Vec3};
use crate::vm::{Fault, Host, Result};

/// No client takes more, of any kind.
const MAX_NAMES: usize = 1 << 15;
const MAX_NAME_BYTES: usize = 255;
/// The time that looking for a file takes, and that each of its bytes does.
const LOOKING_COST: usize = 10_000;
const READING_COST: usize = 2;

/// id's engine gives every animated model this size, whatever its file holds. So does a missing model here.
const STANDARD_BOUNDS: Bounds = Bounds::cube(16.0);

/// Names in the order of their first use. Number 0 is the empty name.
#[derive(Clone)]
pub struct Names {
    list: Vec<Vec<u8>>,
    numbers: HashMap<Vec<u8>, u16>,
    /// How many have been looked for in the game's files.
    checked: usize,
}

impl Names {
    fn new(list: impl IntoIterator<Item = Vec<u8>>) -> Self {
        let list: Vec<_> = std::iter::once(Vec::new()).chain(list).take(MAX_NAMES).collect();
        Self { numbers: list.iter().cloned().zip(0..).collect(), checked: list.len(), list }
    }

    /// Every name, by number.
    pub fn list(&self) -> &[Vec<u8>] {
        &self.list
    }

    /// The number of a name.
    #[inline]
    pub fn number(&self, name: &[u8]) -> Option<u16> {
        self.numbers.get(name).copied()
    }

    /// The number of a name, which is added if it is new.
    pub(super) fn add(&mut self, kind: &str, name: &[u8]) -> Result<u16> {
        if let Some(number) = self.number(name) {
            return Ok(number);
        }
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
}

/// What a server needs of a model.
#[derive(Clone)]
pub struct Model {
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
                let map = Arc::new(Map::from_file(file).map_err(|error| error.to_string())?);
                Ok(Self::brush(&map, map.world()))
            }
        }
    }
}

/// The models and sounds of a level. A game may add to them at any time.
#[derive(Clone)]
pub struct Assets {
    /// The names of the models. Number 1 is the map, and its doors and lifts follow.
    pub model_names: Names,
    /// The names of the sounds, without the `sound/` in front.
    pub sound_names: Names,
    /// The names of the particle effects.
    pub effect_names: Names,
    models: Vec<Model>,
    /// The models that have been read, by the one spelling of their files' names.
    read: HashMap<Vec<u8>, u16>,
    /// The time that reading them has taken, and that has not been charged yet.
    unpaid: usize,
}

impl Assets {
    pub(super) fn new(map_name: &[u8], map: &Arc<Map>) -> Self {
        let inline_names = (1..map.models().len()).map(|number| format!("*{number}").into_bytes());
        let model_names = Names::new(std::iter::once([b"maps/", map_name, b".bsp"].concat()).chain(inline_names));
        let brushes = map.models().iter().map(|model| Model::brush(map, model));
        let models = std::iter::once(Model::boxed(Bounds::POINT)).chain(brushes).take(MAX_NAMES).collect();
        Self {
            model_names,
            sound_names: Names::new([]),
            effect_names: Names::new([]),
            models,
            read: HashMap::default(),
            unpaid: 0,
        }
    }

    /// The model that a `modelindex` names.
    #[inline]
    pub fn model(&self, index: f32) -> Option<&Model> {
        self.models.get(index as usize)
    }
}

impl World {
    /// The number of a model, which is loaded if it is new.
    pub(super) fn use_model(&mut self, name: &[u8]) -> Result<u16> {
        let number = self.level.assets.model_names.add("model", name)?;
        if usize::from(number) < self.level.assets.models.len() {
            return Ok(number);
        }
        let (assets, key) = (&mut self.level.assets, archive_key(name));
        let needs_file = key.ends_with(b".bsp") || key.ends_with(b".spr");
        // However many ways a game finds to spell a name, its file is held once.
        if let Some(&first) = assets.read.get(&key) {
            assets.models.push(assets.models[usize::from(first)].clone());
            return Ok(number);
        }
        let file = if needs_file { self.session.files.read(name) } else { Ok(None) };
        assets.unpaid += LOOKING_COST;
        if let Ok(Some(file)) = &file {
            assets.unpaid += READING_COST * file.len();
            assets.read.insert(key, number);
        }
        let model = file.map_err(|error| error.to_string()).and_then(|file| file.map(Model::parse).transpose());
        let model = model.unwrap_or_else(|cause| {
            self.warn(&format!("the model {} is left out: {cause}", Shown(name)));
            None
        });
        self.level.assets.models.push(model.unwrap_or(Model::boxed(STANDARD_BOUNDS)));
        Ok(number)
    }
}

impl Game {
    /// The number of a model, which is loaded if it is new.
    #[inline]
    pub(super) fn use_model(&mut self, name: Str) -> Result<u16> {
        let number = self.host.use_model(self.machine.string(name));
        let cost = std::mem::take(&mut self.host.level.assets.unpaid);
        self.charge(cost.try_into().unwrap_or(u32::MAX));
        number
    }

    /// The number of a sound.
    pub(super) fn use_sound(&mut self, name: Str) -> Result<u16> {
        self.host.level.assets.sound_names.add("sound", self.machine.string(name))
    }

    /// The number of a particle effect.
    pub(super) fn use_effect(&mut self, name: Str) -> Result<u16> {
        self.host.level.assets.effect_names.add("particle effect", self.machine.string(name))
    }

    /// Reports the files that are missing, of the models and sounds that are new since the last call.
    pub(super) fn report_missing_assets(&mut self) {
        self.report_missing("models not found", b"", |assets| &mut assets.model_names);
        self.report_missing("sounds not found", b"sound/", |assets| &mut assets.sound_names);
    }

    #[inline]
    fn report_missing(&mut self, heading: &str, folder: &[u8], pick: impl Fn(&mut Assets) -> &mut Names) {
        let (names, files) = (pick(&mut self.host.level.assets), &self.host.session.files);
        let new = &names.list[std::mem::replace(&mut names.checked, names.list.len())..];
        // With no game folder, nobody expects files.
        if !new.is_empty() && files.has_game_folder() {
            let missing = new.iter().filter(|name| !files.contains(&[folder, name].concat()));
            let missing: Vec<_> = missing.map(|name| Shown(name).to_string()).collect();
            self.warn_of_each(heading, missing);
        }
    }
}
