//! What is done with each sort of input that comes from strangers. The fuzzer and the seeded tests both run these.
//!
//! Each gives whether the input was accepted. None may panic, or take long.

use std::net::SocketAddr;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use multiprogs::analysis::Module;
use multiprogs::internals::world::{Bounds, EntityText, GameFiles, HullCache, HullSize, Map, open_package};
use multiprogs::net::packet::Packet;
use multiprogs::net::{Dialect, Gateway};
use multiprogs::value::{Func, Vec3};
use multiprogs::vm::{Config, Engine, Limits};
use multiprogs::world::saves::Save;
use multiprogs::world::{Output, Server, Settings, Source, Transcript};

pub const SAMPLE_GAME: &[u8] = include_bytes!("../../../progs/arena/progs.dat");
const TICK: Duration = Duration::from_millis(50);

struct OnlySafeWarnings;

impl Output for OnlySafeWarnings {
    fn print(&self, _: &[u8]) {}

    fn warn(&self, message: &str) {
        assert_is_plain(message);
    }
}

fn assert_is_plain(text: &str) {
    assert!(!text.contains(|character: char| character.is_control() && character != '\n'), "{text:?}");
}

/// Any error must be safe to show.
fn accepted<T>(outcome: Result<T, impl ToString>) -> Option<T> {
    outcome.map_err(|error| assert_is_plain(&error.to_string())).ok()
}

pub fn sample_game() -> Settings {
    static GAME: LazyLock<Arc<Module>> = LazyLock::new(|| Module::load("arena.dat", SAMPLE_GAME, None).unwrap().into());
    let limits = Limits { loop_budget: 1_000_000, ..Limits::default() };
    let config = Config { engine: Engine::Interp, limits, ..Config::default() };
    Settings { config, ..Settings::new(Source::Loaded(GAME.clone())) }
}

pub fn start(settings: Settings) -> Option<Server> {
    accepted(Server::start(settings, Arc::new(OnlySafeWarnings)))
}

fn play(server: &mut Server) {
    (0..4).try_for_each(|_| accepted(server.frame(TICK.as_secs_f64())));
}

/// A progs, as the game and as an addon.
pub fn progs(bytes: &[u8]) -> bool {
    let Some(module) = accepted(Module::load("input.dat", bytes, None)) else { return false };
    let input = Source::Loaded(Arc::new(module));
    let as_game = Settings { base: input.clone(), ..sample_game() };
    for mut server in [as_game, Settings { addons: vec![input], ..sample_game() }].into_iter().filter_map(start) {
        play(&mut server);
        let last = server.game.progs().last().unwrap();
        let functions: Vec<Func> =
            (0..last.module.progs().functions.len().min(64) as u32).map(|index| last.function(index)).collect();
        functions.into_iter().for_each(|function| _ = accepted(server.game.call(function)));
    }
    true
}

pub fn map(bytes: &[u8]) -> bool {
    let Some(map) = accepted(Map::parse(bytes)) else { return false };
    let mut cache = HullCache::new(&map);
    let (start, ends) = (Vec3::new(1.0, 2.0, 30.0), [Vec3::new(-90.0, 50.0, -40.0), Vec3::new(f32::NAN, 0.0, 1e30)]);
    for (size, end) in HullSize::ALL.into_iter().flat_map(|size| ends.map(|end| (size, end))) {
        cache.trace(size, start, end);
        map.models().iter().take(4).for_each(|model| _ = map.hull(model, size).trace(start, end));
        map.visibility().seen_from(Bounds::spanning(start, end));
    }
    true
}

pub fn pak(bytes: &[u8]) -> bool {
    let (folder, mut files) = (tempfile::tempdir().unwrap(), GameFiles::default());
    std::fs::write(folder.path().join("pak0.pak"), bytes).unwrap();
    let is_open = accepted(files.add_folder(folder.path())).is_some();
    for name in files.names_in(b"").iter().take(16) {
        assert!(accepted(files.read(name)).flatten().is_none_or(|content| content.len() <= bytes.len()));
    }
    is_open
}

/// A pk3 with a mutator, which the sample game then plays with.
pub fn package(bytes: &[u8]) -> bool {
    let file = tempfile::Builder::new().suffix(".pk3").tempfile().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let (source, files) = (Source::File(file.path().to_owned()), GameFiles::default());
    let Some(assets) = accepted(open_package(&source, &files)) else { return false };
    for name in assets.iter().take(16) {
        let stays_inside = name.split(|&byte| byte == b'/').all(|part| !matches!(part, b"" | b".."));
        assert!(stays_inside && name.contains(&b'/') && name.len() < 56, "{name:?}");
        assert!(accepted(files.read(name)).is_none_or(|content| content.is_some()));
    }
    start(Settings { addons: vec![source], ..sample_game() }).map(|mut server| play(&mut server)).is_some()
}

/// An entity list, which the sample game then spawns.
pub fn entities(bytes: &[u8]) -> bool {
    if accepted(EntityText::parse_all(bytes)).is_none() {
        return false;
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let settings = Settings { entities: Some(file.path().to_owned()), bots: 1, ..sample_game() };
    start(settings).map(|mut server| play(&mut server)).is_some()
}

/// An expression, which the console evaluates in the sample game.
pub fn expression(text: &[u8]) -> bool {
    let transcript = Arc::new(Transcript::default());
    let mut server = Server::start(Settings { bots: 1, ..sample_game() }, transcript.clone()).unwrap();
    // These would end the command.
    let text = text.iter().copied().filter(|byte| !b";\n".contains(byte));
    let has_run = accepted(server.run_typed(&Vec::from_iter(b"eval ".iter().copied().chain(text)))).is_some();
    transcript.warnings().iter().for_each(|warning| assert_is_plain(warning));
    has_run && transcript.warnings().is_empty()
}

/// A save without its header, whose checksum would stop nearly every change.
pub fn save(body: &[u8]) -> bool {
    let Some(save) = accepted(Save::parse_body(body)) else { return false };
    let mut server = start(sample_game()).unwrap();
    let is_restored = accepted(server.restore(&save)).is_some();
    play(&mut server);
    is_restored
}

/// What one client sends. Each packet is a byte for its sort, one for its length, and its contents.
pub fn packets(mut script: &[u8]) -> bool {
    let mut server = start(Settings { expects_clients: true, ..sample_game() }).unwrap();
    let client = SocketAddr::from(([127, 0, 0, 1], 27001));
    let mut gateway = Gateway::open(&mut server, Dialect::default(), ([127, 0, 0, 1], 26000).into()).unwrap();
    let (mut now, mut fragments, mut has_played) = (Duration::ZERO, 0.., false);
    while let [sort, length, rest @ ..] = script {
        let data;
        (data, script) = rest.split_at(rest.len().min(usize::from(*length)));
        let mut to_send = vec![match sort % 5 {
            0 => data.to_vec(),
            1 => Packet::Control(data).to_bytes(),
            2 => Packet::Datagram { sequence: now.as_millis() as u32, data }.to_bytes(),
            sort => Packet::Fragment { sequence: fragments.next().unwrap(), is_last: sort == 3, data }.to_bytes(),
        }];
        now += TICK;
        while let Some(packet) = to_send.pop() {
            gateway.receive(&mut server, client, &packet, now).expect("a client must not stop the game");
            server.frame(TICK.as_secs_f64()).expect("a client must not stop the game");
            gateway.publish(&mut server, now).unwrap();
            to_send.extend(gateway.outgoing().filter_map(|(_, reply)| match Packet::parse(&reply) {
                Some(Packet::Fragment { sequence, .. }) => Some(Packet::Ack { sequence }.to_bytes()),
                _ => None,
            }));
        }
        assert!(!server.has_quit());
        has_played |= !server.game.scores().is_empty();
    }
    has_played
}
