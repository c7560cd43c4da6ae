//! A server and its clients on a clock of the test's, joined by a network that can be as bad as it likes.

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use multiprogs::builtins::Random;
use multiprogs::net::{Dialect, Gateway, Protocol};
use multiprogs::world::{OnFault, Server, Settings, Source, Transcript};

use super::client::Client;

pub const TICK: Duration = Duration::from_millis(50);
pub const PROTOCOLS: [Protocol; 2] = [Protocol::NetQuake, Protocol::FitzQuake];

pub fn sample_game() -> Settings {
    Settings {
        addons: vec![Source::File("tests/fixtures/net/stress.dat".into())],
        expects_clients: true,
        on_fault: OnFault::Disable,
        ..Settings::new(Source::File("progs/arena/progs.dat".into()))
    }
}

/// A packet on its way between the server and one client.
struct Flight {
    arrives: Duration,
    client: usize,
    is_for_server: bool,
    bytes: Vec<u8>,
}

pub struct Table {
    pub server: Server,
    pub gateway: Gateway,
    pub transcript: Arc<Transcript>,
    pub clients: Vec<Client>,
    pub addresses: Vec<SocketAddr>,
    pub now: Duration,
    /// The chance that a packet is lost, and the same again that it is doubled, and that it is overtaken.
    pub mishap: f32,
    pub random: Random,
    /// The clients that send nothing.
    pub muted: Vec<usize>,
    /// What the server has sent to addresses where there is no client.
    pub strays: Vec<(SocketAddr, Vec<u8>)>,
    flights: Vec<Flight>,
    /// The server's, then each client's, if packets go through the kernel.
    sockets: Vec<UdpSocket>,
}

impl Table {
    pub fn new(settings: Settings, protocol: Protocol) -> Self {
        let transcript = Arc::new(Transcript::default());
        let mut server = Server::start(settings, transcript.clone()).unwrap();
        let dialect = Dialect { protocol, ..Dialect::default() };
        Self {
            gateway: Gateway::open(&mut server, dialect, ([127, 0, 0, 1], 26000).into()).unwrap(),
            server,
            transcript,
            clients: Vec::new(),
            addresses: Vec::new(),
            now: Duration::ZERO,
            mishap: 0.0,
            random: Random::new(0),
            muted: Vec::new(),
            strays: Vec::new(),
            flights: Vec::new(),
            sockets: Vec::new(),
        }
    }

    /// The sample game, with some clients playing.
    pub fn seated(clients: usize, protocol: Protocol) -> Self {
        let mut table = Self::new(sample_game(), protocol);
        table.join(clients);
        table
    }

    pub fn use_loopback(&mut self) {
        self.sockets.push(loopback());
    }

    pub fn add_client(&mut self, address: SocketAddr) {
        let socket = (!self.sockets.is_empty()).then(loopback);
        self.addresses.push(socket.as_ref().map_or(address, |socket| socket.local_addr().unwrap()));
        self.sockets.extend(socket);
        let mut client = Client::default();
        client.greets = self.clients.len().is_multiple_of(2);
        self.clients.push(client);
    }

    pub fn join(&mut self, clients: usize) {
        let first = self.clients.len();
        (first..first + clients).for_each(|index| self.add_client(([192, 0, 2, index as u8], 5000).into()));
        self.until("clients to join", |table| table.clients[first..].iter().all(Client::is_playing));
    }

    pub fn type_line(&mut self, line: &str) {
        self.server.queue_typed(line.as_bytes()).unwrap();
    }

    /// Hands the server a packet from anywhere.
    pub fn inject(&mut self, from: SocketAddr, bytes: &[u8]) {
        self.gateway.receive(&mut self.server, from, bytes, self.now).unwrap();
    }

    pub fn until(&mut self, what: &str, is_done: impl Fn(&Self) -> bool) {
        for _ in 0..2000 {
            if is_done(self) {
                return;
            }
            self.play(1);
        }
        panic!("waited in vain for {what}\n{}{:?}", self.transcript.printed(), self.transcript.warnings());
    }

    pub fn play(&mut self, frames: usize) {
        for _ in 0..frames {
            self.now += TICK;
            for index in 0..self.clients.len() {
                self.clients[index].frame(self.now);
                for bytes in std::mem::take(&mut self.clients[index].out) {
                    self.launch(index, true, bytes);
                }
            }
            self.deliver();
            self.server.frame(TICK.as_secs_f64()).unwrap();
            self.gateway.publish(&mut self.server, self.now).unwrap();
            self.deliver();
        }
    }

    fn launch(&mut self, client: usize, is_for_server: bool, bytes: Vec<u8>) {
        let mut befalls = || self.random.fraction() < self.mishap;
        let copies = if befalls() { 0 } else { 1 + usize::from(befalls()) };
        for _ in (0..copies).filter(|_| !is_for_server || !self.muted.contains(&client)) {
            let delay = if self.random.fraction() < self.mishap { 1 + self.random.below(6) } else { 0 };
            self.flights.push(Flight { arrives: self.now + TICK * delay, client, is_for_server, bytes: bytes.clone() });
        }
    }

    /// Delivers what is due, and launches the server's answers.
    pub fn deliver(&mut self) {
        for (address, bytes) in self.gateway.outgoing().collect::<Vec<_>>() {
            match self.addresses.iter().position(|&known| known == address) {
                Some(client) => self.launch(client, false, bytes),
                None => self.strays.push((address, bytes)),
            }
        }
        let due: Vec<Flight> = self.flights.extract_if(.., |flight| flight.arrives <= self.now).collect();
        for flight in due {
            let (from, bytes) = self.carry(&flight).unwrap_or((self.addresses[flight.client], flight.bytes));
            if flight.is_for_server { self.inject(from, &bytes) } else { self.clients[flight.client].receive(&bytes) }
        }
    }

    /// Passes a packet through the sockets, if there are any.
    fn carry(&self, flight: &Flight) -> Option<(SocketAddr, Vec<u8>)> {
        let ends = (self.sockets.get(1 + flight.client)?, &self.sockets[0]);
        let (from, to) = if flight.is_for_server { ends } else { (ends.1, ends.0) };
        from.send_to(&flight.bytes, to.local_addr().unwrap()).unwrap();
        let mut bytes = [0; 2048];
        let (length, sender) = to.recv_from(&mut bytes).unwrap();
        Some((sender, bytes[..length].to_vec()))
    }
}

pub fn loopback() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
    socket
}
