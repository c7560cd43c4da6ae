//! Guards the builtins that precache and use models and sounds.

use super::binding::{Guard, Plain};
use super::models::{animated_size, flaw};
use crate::target::rules::{Hazard, ModelSize, Rules};
use crate::text::Shown;
use crate::value::{Entity, Str, truncate};
use crate::vm::Result;
use crate::world::assets::{MAX_NAME_BYTES, STANDARD_BOUNDS};
use crate::world::field::*;
use crate::world::{Bounds, Game};

/// Every game has it. Folders without it hold no game's models, so nothing can be told from what they lack.
pub(super) const PLAYER_MODEL: &[u8] = b"progs/player.mdl";

const MAPS: &[u8] = b"maps/";

/// How much of a model's name id's engine keeps.
const KEPT_NAME_BYTES: usize = 63;

pub(super) fn guard(builtin: &str) -> Option<Guard> {
    Some(match builtin {
        "precache_model" | "precache_model2" => precache_model,
        "precache_sound" | "precache_sound2" => precache_sound,
        "setmodel" => set_model,
        "makestatic" => make_static,
        "sound" => sound,
        "ambientsound" => ambient_sound,
        "ex_localsound" => |game, plain| if is_audible(game, game.arg(1)) { plain(game) } else { Ok(()) },
        "changelevel" => |game, plain| {
            if game.host.level.next_map.is_none() {
                game.judge_next_map(game.string(game.arg(0)))?;
            }
            plain(game)
        },
        _ => return None,
    })
}

impl Game {
    /// Faults if the game is to go on to a map that is missing, and the engine stops on that.
    pub(in crate::world) fn judge_next_map(&self, words: &[u8]) -> Result<()> {
        let name = words.split(u8::is_ascii_whitespace).find(|word| !word.is_empty()).unwrap_or_default();
        let path = [MAPS, name, b".bsp"].concat();
        let is_known = name.is_empty() || name == self.host.level.name || self.host.files().contains(&path);
        if is_known || !has_games_files(self) || lacks_all_maps(self) {
            return Ok(());
        }
        let name = Shown(name);
        self.forbid(Hazard::MissingMap, &[&name], format_args!("the next map, {name:.64}, is in no game folder"))
    }

    /// Faults if a model that clients are to see is not precached.
    pub(super) fn require_listed(&self, hazard: Hazard, name: &[u8], user: impl Fn() -> String) -> Result<()> {
        if self.host.level.assets.model_names.number(name).is_some() {
            return Ok(());
        }
        let name = Shown(name);
        self.forbid(hazard, &[&name], format_args!("{}, {name:.200}, is not precached", user()))
    }

    /// Whether a builtin that would change an entity leaves it alone.
    pub(super) fn is_off_limits(&self, entity: Entity) -> bool {
        self.rules().guards_entities() && self.is_entity(entity) && (entity == Entity::WORLD || self.is_free(entity))
    }
}

fn has_games_files(game: &Game) -> bool {
    game.host.files().contains(PLAYER_MODEL)
}

/// No engine plays without a map, so folders that have none are not all that it would read.
fn lacks_all_maps(game: &Game) -> bool {
    game.host.files().names_in(MAPS).is_empty()
}

/// The checks that come first in a precache of either kind.
fn check_precache(game: &Game, name: &[u8], blank: Hazard) -> Result<()> {
    if game.referee().has_spawned {
        game.forbid(
            Hazard::LatePrecache,
            &[],
            format_args!("{:.200} is precached after the map has spawned", Shown(name)),
        )?;
    }
    match name {
        [] => game.forbid(Hazard::EmptyPrecache, &[], "an empty name is precached"),
        [first, ..] if first.cast_signed() <= b' '.cast_signed() => {
            game.forbid(blank, &[], format_args!("the name \"{:.200}\" starts with a blank", Shown(name)))
        }
        _ => Ok(()),
    }
}

/// Whether the engine has room for a new model. It faults if it has none, and stops on that.
fn has_room_for_model(game: &Game, name: &[u8]) -> Result<bool> {
    let most = game.referee().capacity.models as usize;
    if game.host.level.models().len() >= most {
        game.forbid(Hazard::Models, &[], format_args!("more than {} models are precached", most - 1))?;
    }
    Ok(game.host.level.models().len() < most && name.len() <= MAX_NAME_BYTES)
}

fn precache_model(game: &mut Game, plain: Plain<'_>) -> Result<()> {
    let (given, name): (Str, _) = (game.arg(0), game.string(game.arg(0)).to_vec());
    let is_listed = game.host.level.assets.model_names.number(&name).is_some();
    check_precache(game, &name, Hazard::BlankModel)?;
    game.set_result(given);
    if is_listed {
        return Ok(());
    }
    if name.len() >= Rules::LONG_NAME {
        game.forbid(Hazard::LongModelName, &[], format_args!("the name of a model has {} bytes", name.len()))?;
    }
    if has_room_for_model(game, &name)? {
        read_model(game, &name)?;
        plain(game)?;
    }
    Ok(())
}

/// Reads a model's file as the engine would, and notes its size.
fn read_model(game: &mut Game, name: &[u8]) -> Result<()> {
    let shown = Shown(name);
    if !has_games_files(game) {
        if game.rules().stops_on(Hazard::MissingModel) {
            let player = Shown(PLAYER_MODEL);
            game.warn_once(format!("could not check for missing models and maps, as no game folder has {player}"));
        }
        return Ok(());
    }
    let Ok(Some(file)) = game.host.files().read(name) else {
        if name.starts_with(MAPS) && game.rules().stops_on(Hazard::MissingModel) && lacks_all_maps(game) {
            game.warn_once(format!("could not check for missing files in {}, as no game folder has any", Shown(MAPS)));
            return Ok(());
        }
        let kept = Shown(&name[..name.len().min(KEPT_NAME_BYTES)]);
        return game.forbid(Hazard::MissingModel, &[&kept], format_args!("the model {shown} is in no game folder"));
    };
    if !game.host.files().is_spelled_so(name) {
        let problem = format_args!("the model {shown} is spelled otherwise than its file");
        game.forbid(Hazard::MissingModel, &[&shown], problem)?;
    }
    game.charge_for(file.len());
    if let Some((hazard, number)) = flaw(&file) {
        game.forbid(hazard, &[&shown, &number], format_args!("{shown} is not in one of id's formats for models"))?;
    }
    game.referee_mut().real_sizes.extend(animated_size(&file).map(|size| (name.to_vec(), size)));
    Ok(())
}

fn precache_sound(game: &mut Game, plain: Plain<'_>) -> Result<()> {
    let (given, name): (Str, _) = (game.arg(0), game.string(game.arg(0)));
    let (sounds, most) = (&game.host.level.assets.sound_names, game.referee().capacity.sounds as usize);
    let is_listed = sounds.number(name).is_some();
    check_precache(game, name, Hazard::BlankSound)?;
    if !is_listed && sounds.list().len() >= most {
        game.forbid(Hazard::Sounds, &[], format_args!("more than {} sounds are precached", most - 1))?;
    } else if name.len() <= MAX_NAME_BYTES {
        return plain(game);
    }
    game.set_result(given);
    Ok(())
}

fn set_model(game: &mut Game, plain: Plain<'_>) -> Result<()> {
    let (entity, name) = (game.check_entity(game.arg(0))?, game.string(game.arg(1)).to_vec());
    if game.is_off_limits(entity) {
        return Ok(());
    }
    game.require_listed(Hazard::UnlistedModel, &name, || "the model for setmodel".to_owned())?;
    if game.host.level.assets.model_names.number(&name).is_none() {
        if !has_room_for_model(game, &name)? {
            return Ok(());
        }
        read_model(game, &name)?;
    }
    // The field gets the engine's own copy of the name, which lasts.
    let lasting = game.intern(&name)?;
    if !name.is_empty() {
        game.set_arg(1, lasting);
    }
    plain(game)?;
    if let Some(size) = real_size(game, &name).filter(|_| game.host.level.family.knows_size_of(&name)) {
        game.resize(entity, size);
    }
    Ok(())
}

fn real_size(game: &Game, name: &[u8]) -> Option<Bounds> {
    let is_real = match game.rules().model_size() {
        ModelSize::Standard => false,
        ModelSize::Real => true,
        ModelSize::ByCvar => game.is_switched_on("sv_gameplayfix_setmodelrealbox"),
    };
    if !is_real && game.rules().measures_only_maps() && !name.starts_with(b"*") && !name.ends_with(b".bsp") {
        return Some(STANDARD_BOUNDS);
    }
    game.referee().real_sizes.get(name).copied().filter(|_| is_real)
}

fn make_static(game: &mut Game, plain: Plain<'_>) -> Result<()> {
    if game.arg_count() == 0 {
        let this = game.this();
        game.set_arg(0, this);
    }
    let entity = game.check_entity(game.arg(0))?;
    if game.is_off_limits(entity) {
        return Ok(());
    }
    game.check_string(game.at(entity, MODEL))?;
    game.require_listed(Hazard::UnlistedStatic, game.text_at(entity, MODEL), || "a static entity's model".to_owned())?;
    game.count_static(entity)?;
    plain(game)
}

/// Whether the engine plays a sound. One that is not precached it may pass over.
fn is_audible(game: &mut Game, name: Str) -> bool {
    let (name, sounds) = (game.string(name), &game.host.level.assets.sound_names);
    let has_room = sounds.list().len() < game.referee().capacity.sounds as usize && name.len() <= MAX_NAME_BYTES;
    let is_audible = sounds.number(name).is_some() || game.rules().precaches_sounds_in_passing() && has_room;
    if !is_audible {
        let (name, target) = (Shown(name), game.rules().target);
        game.warn_once(format!("the sound {name:.200} is not precached, so {target} does not play it"));
    }
    is_audible
}

fn sound(game: &mut Game, plain: Plain<'_>) -> Result<()> {
    let (channel, volume, attenuation): (f32, f32, f32) = (game.arg(1), game.arg(3), game.arg(4));
    let (loudness, channels) = (truncate(volume * 255.0), game.rules().sound_channels());
    if !(0..=255).contains(&loudness) {
        let hazard = if loudness < 0 { Hazard::NegativeVolume } else { Hazard::LoudVolume };
        game.forbid(hazard, &[&loudness], format_args!("the volume {volume} is outside 0 to 1"))?;
    }
    if !attenuation.is_nan() && !(0.0..=4.0).contains(&attenuation) {
        let problem = format_args!("the attenuation {attenuation} is outside 0 to 4");
        game.forbid(Hazard::Attenuation, &[&format_args!("{attenuation:.6}")], problem)?;
    }
    if !channels.contains(&truncate(channel)) {
        let problem = format_args!("the channel {channel} is outside 0 to {}", channels.end());
        game.forbid(Hazard::Channel, &[&truncate(channel)], problem)?;
    }
    if !is_audible(game, game.arg(2)) {
        return Ok(());
    }
    game.count_effect(5 + u32::from(loudness != 255) + u32::from(attenuation != 1.0));
    plain(game)
}

fn ambient_sound(game: &mut Game, plain: Plain<'_>) -> Result<()> {
    if !is_audible(game, game.arg(1)) {
        return Ok(());
    }
    game.count_ambient_sound()?;
    plain(game)
}
