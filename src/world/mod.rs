//! A Quake server around the VM: game files, maps, physics, players and the console.
//!
//! A [`Server`] plays a game one frame at a time. It has no clock, no socket and no protocol: what players are to see
//! and hear collects as [`events`], and what the game prints on the server goes to an [`Output`].
//!
//! A level is played by a [`Game`], which is a VM whose host is the [`World`]. This one has a builtin of its host's,
//! and a player who walks forward for half a second and then says something:
//!
//! ```
//! use std::sync::Arc;
//! use multiprogs::Vec3;
//! use multiprogs::world::clients::{Driver, Input};
//! use multiprogs::world::events::Event;
//! use multiprogs::world::{self, Game, Server, Settings, Source, Transcript};
//!
//! let mut linker = world::linker();
//! linker.func(0, "level_time", |game: &mut Game| Ok(game.host.level().time() as f32));
//!
//! let settings = Settings { expects_clients: true, ..Settings::new(Source::File("progs/arena/progs.dat".into())) };
//! let mut server = Server::start_with(linker, settings, Arc::new(Transcript::default()))?;
//! let slot = server.game.connect(b"ranger", Driver::Remote)?.expect("a slot is free");
//! server.game.admit(slot)?;
//! server.game.host.listen();
//!
//! let forward = Input { keys: Vec3::new(320.0, 0.0, 0.0), ..Input::default() };
//! for _ in 0..10 {
//!     server.game.host.clear_events();
//!     server.game.move_player(slot, forward, 0.05)?;
//!     server.frame(0.05)?;
//! }
//! let velocity: Vec3 = server.game.get(server.game.player(slot), server.game.field("velocity").unwrap());
//! assert!(velocity.length() > 300.0);
//!
//! server.game.player_command(slot, b"say hello")?;
//! let heard = server.game.host.events().everyone.reliable.get();
//! assert_eq!(heard, Some(&[Event::Print(b"\x01ranger: hello\n".to_vec())][..]));
//! # Ok::<(), world::Error>(())
//! ```

mod addons;
pub(crate) mod areas;
mod assets;
mod bots;
pub(crate) mod bounds;
mod builtins;
pub mod clients;
mod collision;
mod console;
pub(crate) mod entity_text;
mod error;
pub(crate) mod eval;
pub mod events;
mod family;
pub(crate) mod field;
pub mod files;
mod globals;
pub(crate) mod held;
mod level;
mod loaded_map;
pub(crate) mod map;
mod output;
mod physics;
mod profiling;
mod referee;
pub mod saves;
mod server;
mod session;
mod settings;
mod source;
mod spawn;
mod warnings;

use std::sync::Arc;

pub(crate) use bounds::Bounds;
pub use builtins::linker;
pub use console::ConsoleFull;
pub use entity_text::EntityTextError;
pub use error::Error;
pub use globals::Progress;
pub use level::Level;
pub use map::BspError;
pub use output::{Output, Transcript};
pub use server::{Carry, Server};
use session::Session;
pub use settings::{OnFault, Settings};
pub use source::Source;
pub(crate) use {
    builtins::{angle_code, coord_code},
    console::{Words, script},
    family::Family,
    physics::{carried, carrier},
    referee::flaw_of_model,
    settings::folder_of,
};

use self::events::Events;
use crate::analysis::Module;
use crate::builtins::{Channel, Cvars, Services, State};
use crate::value::Entity;
use crate::vm::{Host, Vm};

/// One level of a running game.
pub type Game = Vm<World>;

/// Everything of a running game that is not in the VM's memory.
pub struct World {
    level: Level,
    session: Session,
    output: Arc<dyn Output>,
}

impl World {
    /// The level that is being played.
    #[inline]
    pub fn level(&self) -> &Level {
        &self.level
    }

    /// The cvars. [`Services::state`] has them for changing.
    pub fn cvars(&self) -> &Cvars {
        &self.session.state.cvars
    }

    /// How many player slots there are.
    pub fn slots(&self) -> usize {
        self.session.clients.slots()
    }

    /// Starts to keep events. The caller is to read and [clear](Self::clear_events) them after each frame.
    pub fn listen(&mut self) {
        self.session.events.listen();
    }

    /// What players are to be told.
    pub fn events(&self) -> &Events {
        &self.session.events
    }

    /// Drops the events so far. The sign-on and the static models and sounds stay.
    pub fn clear_events(&mut self) {
        self.session.events.clear();
    }

    pub(crate) fn clients(&self) -> &clients::Clients {
        &self.session.clients
    }

    pub(crate) fn files(&self) -> &files::GameFiles {
        &self.session.files
    }

    pub(crate) fn output(&self) -> &dyn Output {
        &*self.output
    }

    pub(crate) fn set_connection(&mut self, slot: usize, connection: clients::Connection) {
        self.session.clients.get_mut(slot).into_iter().for_each(|client| client.connection = Some(connection));
    }
}

/// The session moves on from level to level, so only the last has files left to save and warnings to show.
impl Drop for World {
    fn drop(&mut self) {
        self.session.state.end_level().iter().for_each(|failure| self.report(failure));
        self.session.warnings.flush(&*self.output);
    }
}

impl Host for World {
    /// Reports a warning, unless this or an earlier level has given it lately.
    fn warn(&mut self, message: &str) {
        if self.session.warnings.seen.insert(message.as_bytes()) {
            self.report(message);
        }
    }

    fn report(&mut self, message: &str) {
        self.session.warnings.give(message, &*self.output);
    }

    fn find_progs(&mut self, name: &[u8]) -> Result<Arc<Module>, String> {
        self.session.progs(&Source::InGame(name.to_vec())).map_err(|error| error.to_string())
    }

    fn unlink(&mut self, number: u32) {
        self.level.areas.unlink(number);
    }

    fn has_file(&self, name: &str) -> bool {
        self.session.files.contains(name.as_bytes())
    }

    fn checkpoint(&self) -> Box<dyn FnOnce(&mut Self)> {
        let Self { level, session, output: _ } = self;
        let (restore_level, restore_session) = (level.checkpoint(), session.checkpoint());
        Box::new(move |world| {
            restore_level(&mut world.level);
            restore_session(&mut world.session).iter().for_each(|failure| world.output.warn(failure));
        })
    }

    fn checkpoint_cost(&self) -> usize {
        self.session.state.checkpoint_cost()
    }

    fn forget_entities(&mut self, is_gone: &dyn Fn(Entity) -> bool) {
        self.session.state.forget_entities(is_gone);
    }
}

impl Services for World {
    fn state(&mut self) -> &mut State {
        &mut self.session.state
    }

    fn print(&mut self, _: Channel, text: &[u8]) {
        self.output.print(text);
    }

    fn maps(&self) -> Vec<String> {
        let names = self.session.files.names_in(b"maps/").into_iter().filter(|name| name.ends_with(b".bsp"));
        names.filter_map(|name| Some(format!("maps/{}", String::from_utf8(name).ok()?))).collect()
    }

    fn queue_command(&mut self, text: &[u8]) {
        if let Err(full) = self.session.console.append(console::Author::Game, text) {
            self.warn(&full.to_string());
        }
    }
}
