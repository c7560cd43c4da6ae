//! Embeds the sample game in a host of its own, and hurts a player without an addon and then with it.
//!
//!     cargo run --example host --no-default-features [ADDON.dat]

use std::process::ExitCode;
use std::sync::Arc;

use multiprogs::builtins::{self, Channel, Services, State};
use multiprogs::text::console_text;
use multiprogs::{Addon, Config, Entity, Error, Host, Linker, Module, ProgsId, Str, Vec3, Vm};

const PROGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/progs");

/// The builtins for pictures, sounds and the network, which this host can do without.
const IGNORED: [(u32, &str); 9] = [
    (3, "setmodel"),
    (4, "setsize"),
    (8, "sound"),
    (35, "lightstyle"),
    (52, "WriteByte"),
    (56, "WriteCoord"),
    (59, "WriteEntity"),
    (24, "sprint"),
    (21, "stuffcmd"),
];

#[derive(Default)]
struct Server {
    standard: State,
    precached: usize,
}

impl Host for Server {
    fn warn(&mut self, message: &str) {
        eprintln!("warning: {message}");
    }
}

impl Services for Server {
    fn state(&mut self) -> &mut State {
        &mut self.standard
    }

    fn print(&mut self, _: Channel, text: &[u8]) {
        print!("{}", console_text(text));
    }

    fn queue_command(&mut self, _: &[u8]) {}
}

fn linker() -> Linker<Server> {
    let mut linker = Linker::new();
    builtins::register(&mut linker);
    for (number, name) in IGNORED {
        linker.builtin(number, name, |_| Ok(()));
    }
    for (number, name) in [(19, "precache_sound"), (20, "precache_model")] {
        linker.func(number, name, |vm: &mut Vm<Server>, path: Str| {
            vm.host.precached += 1;
            Ok(path)
        });
    }
    linker.func(2, "setorigin", |vm: &mut Vm<Server>, entity: Entity, position: Vec3| {
        let origin = vm.typed_field("origin")?;
        vm.set(entity, origin, position);
        Ok(())
    });
    linker.func(22, "findradius", |_: &mut Vm<Server>| Ok(Entity::WORLD));
    linker.builtin(23, "bprint", |vm| {
        let text = vm.joined_args(0);
        vm.host.print(Channel::Console, &text);
        Ok(())
    });
    linker
}

/// Spawns the player, and gives how many hits it takes to kill them.
fn hits_to_kill(vm: &mut Vm<Server>) -> Result<u32, Error> {
    let (netname, health) = (vm.typed_field("netname")?, vm.typed_field::<f32>("health")?);
    let enter = vm.typed_func::<(), ()>(ProgsId::BASE, "PutClientInServer")?;
    let damage = vm.typed_func::<(Entity, Entity, Entity, f32), ()>(ProgsId::BASE, "T_Damage")?;
    let (player, name) = (vm.entity(1).expect("the game has a player"), vm.intern(b"Ranger")?);
    vm.set(player, netname, name);
    vm.set_this(player);
    enter.call(vm, ())?;
    let mut hits = 0;
    while vm.get(player, health) > 0.0 && hits < 1000 {
        damage.call(vm, (player, Entity::WORLD, Entity::WORLD, 20.0))?;
        hits += 1;
    }
    Ok(hits)
}

fn run() -> Result<(), Error> {
    let game = Module::from_file(format!("{PROGS}/arena/progs.dat"))?;
    let addon =
        Addon::from_file(std::env::args_os().nth(1).unwrap_or(format!("{PROGS}/addons/double_damage.dat").into()))?;
    let mut vm = Vm::new(game, Arc::new(linker()), Config::default(), Server::default())?;
    vm.start_game(&[], 1)?;
    vm.typed_func::<(), ()>(ProgsId::BASE, "worldspawn")?.call(&mut vm, ())?;
    println!("The game precached {} files.", vm.host.precached);

    println!("It took {} hits.", hits_to_kill(&mut vm)?);
    vm.enable(addon.clone())?;
    println!("With {} it took {}.", addon.name(), hits_to_kill(&mut vm)?);
    Ok(())
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
