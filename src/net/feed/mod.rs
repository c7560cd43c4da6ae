//! What a viewer is told of a game, whether it is a client or a demo. What all viewers share is worked out once.

mod catalog;
mod figure;
mod look;
mod player;
mod relay;
mod scene;
mod scoreboard;
mod sound;
mod sprites;

use catalog::Catalog;
use relay::Relay;
use scene::Scene;
use scoreboard::Scoreboard;

use super::outbox::Outbox;
use super::protocol::{message, svc};
use super::{Dialect, Error, Protocol, check_can_be_shown};
use crate::vm::Host;
use crate::world::field::ANGLES;
use crate::world::messages::{Buffer, Fixture};
use crate::world::{Game, Server};

/// A game that keeps finding new models and sounds makes clients load them no more often than this.
const SECONDS_BETWEEN_RELOADS: f64 = 10.0;

pub struct Feed {
    dialect: Dialect,
    /// What the server's count of levels was when this one started.
    level: u64,
    catalog: Catalog,
    /// Counts the catalogs. A viewer who has an older one has to sign on again.
    edition: u64,
    next_reload: f64,
    scene: Scene,
    scoreboard: Scoreboard,
    /// This frame's messages for everybody: those that have to arrive, and those that may be lost.
    news: Vec<Vec<u8>>,
    effects: Vec<Vec<u8>>,
    /// The message that has ended the level, for those who come after it.
    ending: Vec<u8>,
}

/// What one viewer has been told.
pub struct Viewer {
    /// Whose eyes it sees through.
    pub slot: usize,
    edition: u64,
    fixtures: usize,
    static_models: usize,
}

impl Viewer {
    /// The same viewer, after it has missed some frames.
    pub fn outdated(self) -> Self {
        Self { edition: 0, ..self }
    }
}

impl Feed {
    pub fn new(server: &mut Server, dialect: Dialect) -> Result<Self, Error> {
        let (level, game) = (server.levels(), &mut server.game);
        check_can_be_shown(game)?;
        game.host.session.messages.listen();
        Ok(Self {
            dialect,
            level,
            catalog: Catalog::of(game, dialect.protocol),
            edition: 1,
            next_reload: 0.0,
            scene: Scene::default(),
            scoreboard: Scoreboard::default(),
            news: Vec::new(),
            effects: Vec::new(),
            ending: Vec::new(),
        })
    }

    pub fn protocol(&self) -> Protocol {
        self.dialect.protocol
    }

    pub fn is_current(&self, viewer: &Viewer) -> bool {
        viewer.edition == self.edition
    }

    /// Notices a change of level.
    pub fn follow_level(&mut self, server: &mut Server) {
        if self.level != server.levels() {
            (self.level, self.next_reload) = (server.levels(), 0.0);
            (self.scene, self.ending) = Default::default();
            self.reissue(&mut server.game);
        }
    }

    fn reissue(&mut self, game: &mut Game) {
        self.catalog = Catalog::of(game, self.protocol());
        self.edition += 1;
    }

    /// Takes in the frame that has just run.
    pub fn update(&mut self, server: &mut Server) {
        self.follow_level(server);
        let game = &mut server.game;
        if game.host.level.time >= self.next_reload && self.catalog.lacks_something(game) {
            self.next_reload = game.host.level.time + SECONDS_BETWEEN_RELOADS;
            self.reissue(game);
        }
        self.scene.advance(game, &self.catalog);
        self.news.clear();
        self.scoreboard.update(game, &mut self.news);
        self.news.extend(self.relayed(game, |game| &game.host.session.messages.everyone.reliable));
        if let Some(ending) =
            self.news.iter().rfind(|it| matches!(it[0], svc::INTERMISSION | svc::FINALE | svc::CUTSCENE))
        {
            self.ending.clone_from(ending);
        }
        self.effects = self.relayed(game, |game| &game.host.session.messages.everyone.unreliable);
        let sounds = &game.host.session.messages.everyone.sounds;
        self.effects.extend(sounds.iter().filter_map(|sound| sound::start(sound, &self.catalog)));
    }

    /// The messages in one of the game's buffers that a client can read.
    fn relayed(&self, game: &mut Game, buffer: impl Fn(&Game) -> &Buffer) -> Vec<Vec<u8>> {
        let (messages, problem) = Relay::new(&self.catalog).sort_out(buffer(game));
        if let Some(problem) = problem {
            game.host.warn(&problem);
        }
        messages
    }

    /// The first step of a sign-on: what to load.
    pub fn greet(&self, slot: usize, out: &mut Outbox) -> Viewer {
        out.seal();
        out.push(&message(|out| {
            out.raw(&self.catalog.server_info).byte(svc::SET_VIEW).short(slot as i32 + 1).raw(&[svc::SIGN_ON, 1])
        }));
        out.seal();
        Viewer { slot, edition: self.edition, fixtures: 0, static_models: 0 }
    }

    /// The second step: how entities look unless an update says otherwise, and the scenery.
    pub fn describe_level(&self, game: &mut Game, viewer: &mut Viewer, out: &mut Outbox) {
        self.catalog.baseline_messages().for_each(|baseline| out.push(&baseline));
        self.relayed(game, |game| &game.host.session.messages.sign_on).iter().for_each(|message| out.push(message));
        self.add_fixtures(game, viewer, out);
        out.push(&[svc::SIGN_ON, 2]);
        out.seal();
    }

    /// The last step: how the match stands.
    pub fn describe_match(&self, game: &Game, viewer: &Viewer, out: &mut Outbox) {
        out.push(&time(game));
        out.push(&self.scoreboard.whole(game));
        for (style, pattern) in game.host.level.light_styles.iter().enumerate() {
            out.push(&message(|out| out.raw(&[svc::LIGHT_STYLE, style as u8]).text(pattern)));
        }
        let done = game.progress();
        for (stat, count) in
            (11..).zip([done.total_secrets, done.total_monsters, done.found_secrets, done.killed_monsters])
        {
            out.push(&message(|out| out.raw(&[svc::UPDATE_STAT, stat]).long(count)));
        }
        let player = game.player(viewer.slot);
        // One who signs on again in the middle of a level goes on looking where it did.
        let input = game.client(viewer.slot).map(|client| client.input.view).filter(|&view| view != Default::default());
        let view = input.unwrap_or(game.at(player, ANGLES));
        out.push(&message(|out| out.byte(svc::SET_ANGLE).angle(view.x).angle(view.y).angle(0.0)));
        out.push(&player::status(game, player, &self.catalog, self.dialect));
        out.push(&self.ending);
        out.push(&[svc::SIGN_ON, 3]);
        out.seal();
    }

    /// Adds the scenery that a viewer has not been told of.
    pub fn add_fixtures(&self, game: &mut Game, viewer: &mut Viewer, out: &mut Outbox) {
        let most = self.protocol().limits().static_models;
        while let Some(&fixture) = game.host.session.messages.fixtures.get(viewer.fixtures) {
            viewer.fixtures += 1;
            let message = match fixture {
                Fixture::Sound(sound) => sound::ambient(&sound, &self.catalog),
                Fixture::Model { .. } if viewer.static_models == most => {
                    game.host.warn(&self.catalog.excess(most, "static models"));
                    None
                }
                Fixture::Model { .. } => {
                    look::static_model(fixture, &self.catalog).inspect(|_| viewer.static_models += 1)
                }
            };
            out.push(&message.unwrap_or_default());
        }
    }

    /// Adds this frame's messages that have to reach the player in a slot.
    pub fn add_news(&self, game: &mut Game, slot: usize, out: &mut Outbox) {
        let own = self.relayed(game, |game| &game.host.session.messages.clients[slot].reliable);
        self.news.iter().chain(&own).for_each(|message| out.push(message));
    }

    /// This frame as the player in a slot sees and hears it, in at most `room` bytes.
    pub fn snapshot(&mut self, game: &mut Game, slot: usize, room: usize) -> Vec<u8> {
        let mut own = self.relayed(game, |game| &game.host.session.messages.clients[slot].unreliable);
        let sounds = &game.host.session.messages.clients[slot].sounds;
        own.extend(sounds.iter().filter_map(|sound| sound::start(sound, &self.catalog)));
        let (player, effects) = (game.player(slot), own.iter().chain(&self.effects));

        let mut out = Vec::with_capacity(room.min(2048));
        out.extend(time(game));
        out.extend(player::status(game, player, &self.catalog, self.dialect));
        let kept_for_effects = effects.clone().map(Vec::len).sum::<usize>().min(room / 4);
        self.scene.add_seen_by(game, player, &self.catalog, room - kept_for_effects, &mut out);
        for effect in effects {
            if out.len() + effect.len() <= room {
                out.extend(effect);
            }
        }
        out
    }
}

fn time(game: &Game) -> [u8; 5] {
    let [a, b, c, d] = (game.host.level.time as f32).to_le_bytes();
    [svc::TIME, a, b, c, d]
}
