//! What players see and hear: sounds, lights, particles and scenery.

use super::CHORE_COST;
use super::bodies::charge_for_name;
use crate::value::{Entity, Str, Vec3, truncate};
use crate::vm::{Host, Linker, Result};
use crate::world::field::*;
use crate::world::messages::{Buffer, Fixture, Sound, Sprite, svc};
use crate::world::{Game, World};

const MAX_LIGHT_STYLE_BYTES: usize = 63;
const DUST_COLOR: f32 = 0.0;
const BLOOD_COLOR: f32 = 73.0;
const LIGHTNING_BLOOD_COLOR: f32 = 225.0;
const FIRE_COLOR: f32 = 232.0;
/// How many particles NetQuake shows for one wound of QuakeWorld's.
const WOUND_PARTICLES: f32 = 20.0;

/// Builtins that show an effect at a point, each with the kind of temporary entity that stock clients have for it.
const POINT_EFFECTS: &[(u32, &str, u8)] = &[
    (412, "te_gunshotquad", 2),
    (413, "te_spikequad", 0),
    (414, "te_superspikequad", 1),
    (415, "te_explosionquad", 3),
    (407, "te_explosionrgb", 3),
    (416, "te_smallflash", 2),
    (417, "te_customflash", 2),
    (418, "te_gunshot", 2),
    (419, "te_spike", 0),
    (420, "te_superspike", 1),
    (421, "te_explosion", 3),
    (422, "te_tarexplosion", 4),
    (423, "te_wizspike", 7),
    (424, "te_knightspike", 8),
    (425, "te_lavasplash", 10),
    (426, "te_teleport", 11),
    (433, "te_plasmaburn", 2),
];
const BEAMS: &[(u32, &str, u8)] =
    &[(428, "te_lightning1", 5), (429, "te_lightning2", 6), (430, "te_lightning3", 9), (431, "te_beam", 13)];

pub fn register(linker: &mut Linker<World>) {
    linker.func(
        8,
        "sound",
        |game: &mut Game, entity: Entity, channel: f32, name: Str, volume: f32, attenuation: f32| {
            charge_for_name(game, name);
            let number = game.use_sound(name)?;
            let sound = game.sound_of(entity, number);
            let sound = Sound { channel: truncate(channel) as u8 & 7, ..at_level(sound, volume, attenuation) };
            game.host.session.messages.everyone.play(sound);
            Ok(())
        },
    );
    linker.func(74, "ambientsound", |game: &mut Game, origin: Vec3, name: Str, volume: f32, attenuation: f32| {
        let sound = point_sound(game, origin, name, volume, attenuation)?;
        game.host.session.messages.add_fixture(Fixture::Sound(sound));
        Ok(())
    });
    linker
        .func(483, "pointsound", |game: &mut Game, origin: Vec3, name: Str, volume: f32, attenuation: f32| {
            let sound = point_sound(game, origin, name, volume, attenuation)?;
            game.host.session.messages.everyone.play(sound);
            Ok(())
        })
        .extension("DP_SV_POINTSOUND");
    // A server plays no sound itself, so none is ever part of the way through.
    linker.func(533, "getsoundtime", |_: &mut Game| Ok(-1.0));
    linker.func(35, "lightstyle", light_style);
    linker.func(69, "makestatic", make_static);
    linker.func(48, "particle", particles);
    linker.func(404, "effect", sprite).extension("DP_SV_EFFECT");
    linker.func(443, "setattachment", set_attachment);
    for extension in ["DP_ENT_ALPHA", "DP_EF_NODRAW", "DP_SV_NODRAWTOCLIENT", "DP_SV_DRAWONLYTOCLIENT"] {
        linker.extension(extension);
    }
    register_temporary_entities(linker);
    register_named_effects(linker);
}

/// Stock clients have no scripts for named effects, and show a puff of dust for each.
fn register_named_effects(linker: &mut Linker<World>) {
    linker.func(335, "particleeffectnum", |game: &mut Game, name: Str| game.use_effect(name).map(f32::from));
    linker.func(336, "trailparticles", |game: &mut Game| particles(game, game.arg(3), Vec3::ZERO, DUST_COLOR, 4.0));
    linker.func(337, "pointparticles", |game: &mut Game, _effect: f32, origin: Vec3| {
        particles(game, origin, Vec3::ZERO, DUST_COLOR, 8.0)
    });
    // These choose what a client's own progs is sent, and no client of this server runs one.
    linker.func(232, "clientstat", |_: &mut Game| Ok(())).alias("addstat");
    linker.func(233, "globalstat", |_: &mut Game| Ok(()));
}

fn register_temporary_entities(linker: &mut Linker<World>) {
    for &(number, name, kind) in POINT_EFFECTS {
        linker.func(number, name, move |game: &mut Game, origin: Vec3| {
            temporary_entity(game, kind).position(origin);
            Ok(())
        });
    }
    for &(number, name, kind) in BEAMS {
        linker.func(number, name, move |game: &mut Game, owner: Entity, start: Vec3, end: Vec3| {
            let owner = game.number(owner) as i32;
            temporary_entity(game, kind).short(owner).position(start).position(end);
            Ok(())
        });
    }
    linker
        .func(427, "te_explosion2", |game: &mut Game, origin: Vec3, first_color: f32, colors: f32| {
            temporary_entity(game, 12).position(origin).raw(&[first_color as u8, (colors as u8).max(1)]);
            Ok(())
        })
        .extension("DP_TE_STANDARDEFFECTBUILTINS");
    for (number, name, color) in
        [(405, "te_blood", BLOOD_COLOR), (411, "te_spark", FIRE_COLOR), (457, "te_flamejet", FIRE_COLOR)]
    {
        linker.func(number, name, move |game: &mut Game, origin: Vec3, velocity: Vec3, count: f32| {
            particles(game, origin, velocity * 0.1, color, count.min(254.0))
        });
    }
    linker.func(219, "te_lightningblood", |game: &mut Game, origin: Vec3| {
        particles(game, origin, Vec3::ZERO, LIGHTNING_BLOOD_COLOR, WOUND_PARTICLES)
    });
    linker.func(239, "te_bloodqw", |game: &mut Game, origin: Vec3| {
        let wounds = if game.arg_count() > 1 { game.arg::<f32>(1).trunc() } else { 1.0 };
        particles(game, origin, Vec3::ZERO, BLOOD_COLOR, (wounds * WOUND_PARTICLES).clamp(0.0, 254.0))
    });
    linker.func(406, "te_bloodshower", |game: &mut Game, min: Vec3, max: Vec3, _speed: f32, count: f32| {
        particles(game, (min + max) * 0.5, Vec3::ZERO, BLOOD_COLOR, count.min(254.0))
    });
    for (number, name) in [(408, "te_particlecube"), (409, "te_particlerain"), (410, "te_particlesnow")] {
        linker.func(number, name, |game: &mut Game, min: Vec3, max: Vec3, velocity: Vec3, count: f32, color: f32| {
            particles(game, (min + max) * 0.5, velocity * 0.1, color, count.min(254.0))
        });
    }
}

impl Game {
    /// A sound from an entity, at the usual volume.
    pub(super) fn sound_of(&self, entity: Entity, number: u16) -> Sound {
        Sound {
            number,
            origin: self.center(entity),
            volume: 255,
            attenuation: 1.0,
            entity: self.number(entity),
            channel: 0,
        }
    }

    /// Plays one of the sounds that physics makes, if the game has it.
    #[cold]
    pub(in crate::world) fn engine_sound(&mut self, entity: Entity, name: &[u8]) {
        if let Some(number) = self.host.level.assets.sound_names.number(name) {
            let sound = self.sound_of(entity, number);
            self.host.session.messages.everyone.play(sound);
        }
    }
}

fn at_level(sound: Sound, volume: f32, attenuation: f32) -> Sound {
    Sound { volume: (volume * 255.0) as u8, attenuation: attenuation.clamp(0.0, 4.0), ..sound }
}

fn point_sound(game: &mut Game, origin: Vec3, name: Str, volume: f32, attenuation: f32) -> Result<Sound> {
    charge_for_name(game, name);
    let number = game.use_sound(name)?;
    Ok(Sound { origin, ..at_level(game.sound_of(Entity::WORLD, number), volume, attenuation) })
}

fn temporary_entity(game: &mut Game, kind: u8) -> &mut Buffer {
    game.charge(CHORE_COST);
    game.host.session.messages.everyone.unreliable.raw(&[svc::TEMP_ENTITY, kind])
}

fn particles(game: &mut Game, origin: Vec3, direction: Vec3, color: f32, count: f32) -> Result<()> {
    game.charge(CHORE_COST);
    let direction = <[f32; 3]>::from(direction).map(|part| (part * 16.0) as i8 as u8);
    let out = &mut game.host.session.messages.everyone.unreliable;
    out.byte(svc::PARTICLE).position(origin).raw(&direction).raw(&[truncate(count) as u8, truncate(color) as u8]);
    Ok(())
}

/// Plays some frames of a model once.
fn sprite(game: &mut Game, origin: Vec3, name: Str, first_frame: f32, frames: f32, rate: f32) -> Result<()> {
    charge_for_name(game, name);
    let (model, first_frame) = (game.use_model(name)?, first_frame as u16);
    game.host.session.messages.add_sprite(Sprite {
        origin,
        model,
        first_frame,
        frames: frames as u8,
        rate: (rate as u8).max(1),
    });
    Ok(())
}

fn set_attachment(game: &mut Game, entity: Entity, carrier: Entity) -> Result<()> {
    game.charge(5 * CHORE_COST);
    if entity == Entity::WORLD || game.is_free(entity) {
        game.host.warn("setattachment is given the world or a removed entity to attach, and does nothing");
        return Ok(());
    }
    game.attach(entity, carrier)
}

fn light_style(game: &mut Game, style: f32, pattern: Str) -> Result<()> {
    charge_for_name(game, pattern);
    let pattern = game.machine.string(pattern);
    let pattern = &pattern[..pattern.len().min(MAX_LIGHT_STYLE_BYTES)];
    if let Some(kept) = game.host.level.light_styles.get_mut(truncate(style) as usize) {
        pattern.clone_into(kept);
        game.host.session.messages.everyone.reliable.raw(&[svc::LIGHT_STYLE, style as u8]).text(pattern);
    }
    Ok(())
}

/// Turns an entity into scenery, which only clients know of.
fn make_static(game: &mut Game, entity: Entity) -> Result<()> {
    charge_for_name(game, game.at(entity, MODEL));
    let fixture = Fixture::Model {
        model: game.use_model(game.at(entity, MODEL))?,
        frame: game.at(entity, FRAME) as u16,
        colormap: game.at(entity, COLORMAP) as u8,
        skin: game.at(entity, SKIN) as u8,
        origin: game.at(entity, ORIGIN),
        angles: game.at(entity, ANGLES),
    };
    game.host.session.messages.add_fixture(fixture);
    game.destroy(entity);
    Ok(())
}
