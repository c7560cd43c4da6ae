//! The processor time that `multiprogs serve` takes for each second of real time: 10 ms is 1% of a core.

#[path = "../../tests/suite/net/client.rs"]
mod client;
#[allow(dead_code)]
#[path = "../../tests/suite/net/screen.rs"]
mod screen;

use std::io::{BufRead, BufReader};
use std::net::UdpSocket;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use client::{Client, Keys};
use criterion::{Criterion, SamplingMode};
use multiprogs::builtins::Random;

const FRAMES_PER_SECOND: u32 = 72;

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("serve");
    group.sampling_mode(SamplingMode::Flat).measurement_time(Duration::from_millis(1));
    group.warm_up_time(Duration::from_nanos(1));
    // In the built-in arena, everybody sees everybody.
    let real_map =
        env::var_os("MULTIPROGS_SHARED").map(|shared| ("lqdm12", Path::new(&shared).join("maps/lqdm12.bsp")));
    for (name, map) in std::iter::once(("arena", "arena".into())).chain(real_map) {
        for (label, clients) in [("idle", 0), ("16-clients", 16)] {
            let mut party = None;
            group.bench_function(format!("{name}/{label}"), |bencher| {
                let party = party.get_or_insert_with(|| Party::gather(&map, clients));
                bencher.iter_custom(|seconds| (0..seconds).map(|_| party.play_a_second()).sum());
            });
        }
    }
}

/// A server, and clients that run about and shoot.
struct Party {
    server: Child,
    clients: Vec<(UdpSocket, Client)>,
    random: Random,
    started: Instant,
}

impl Party {
    fn gather(map: &Path, clients: usize) -> Self {
        let mut command = crate::support::program();
        command.args(["serve", "--listen", "0", "--players", "16", "--bots", "0", "--map"]).arg(map);
        command.args(["--tick", &(1.0 / f64::from(FRAMES_PER_SECOND)).to_string()]);
        let mut server = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(server.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
        let announcement = lines.find(|line| line.starts_with("Serving")).unwrap();
        let connect = |_| {
            let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
            socket.connect(announcement.split(' ').nth(3).unwrap()).unwrap();
            socket.set_nonblocking(true).unwrap();
            (socket, Client::default())
        };
        let clients = (0..clients).map(connect).collect();
        let mut party = Self { server, clients, random: Random::new(0), started: Instant::now() };
        party.play_a_second();
        party.play_a_second();
        party
    }

    /// The clients' frames are spread evenly, so each of their packets wakes the server by itself.
    fn play_a_second(&mut self) -> Duration {
        let (start, used) = (Instant::now(), self.processor_time());
        let turns = FRAMES_PER_SECOND * self.clients.len() as u32;
        for (_, client) in &mut self.clients {
            client.keys = Keys { yaw: self.random.fraction() * 360.0, forward: 320, attack: true, impulse: 0 };
        }
        for (turn, index) in (0..turns).zip((0..self.clients.len()).cycle()) {
            thread::sleep((Duration::from_secs(1) * turn / turns).saturating_sub(start.elapsed()));
            let ((socket, client), mut packet) = (&mut self.clients[index], [0; 2048]);
            while let Ok(length) = socket.recv(&mut packet) {
                client.receive(&packet[..length]);
            }
            // The fire button has to be let go for a dead player to return.
            client.keys.attack = turn > turns / 10;
            client.frame(self.started.elapsed());
            client.out.drain(..).for_each(|packet| _ = socket.send(&packet).unwrap());
        }
        thread::sleep(Duration::from_secs(1).saturating_sub(start.elapsed()));
        assert!(self.clients.iter().all(|(_, client)| client.is_playing()));
        self.processor_time().saturating_sub(used)
    }

    /// What the server's threads have used, in the kernel too.
    fn processor_time(&self) -> Duration {
        let threads = fs::read_dir(format!("/proc/{}/task", self.server.id())).unwrap();
        let counters = threads.filter_map(|thread| fs::read_to_string(thread.ok()?.path().join("schedstat")).ok());
        counters.map(|line| Duration::from_nanos(line.split(' ').next().unwrap().parse().unwrap())).sum()
    }
}

impl Drop for Party {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}
