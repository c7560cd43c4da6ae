//! The system globals through which the world and a game talk.

use serde::Serialize;

use super::Game;
use super::collision::Hit;
use crate::target::rules::Hazard;
use crate::value::{Entity, Func, Str, Value, Vec3};
use crate::vm::{Machine, Result, SystemGlobal};

/// The numbers that a player carries from one level to the next. They are bits, since games keep all sorts in them.
pub(super) type Parms = [u32; 16];

/// The functions that every game is to have.
const ENTRY_POINTS: &str = "StartFrame PlayerPreThink PlayerPostThink ClientKill ClientConnect PutClientInServer \
    ClientDisconnect SetNewParms SetChangeParms";

macro_rules! globals {
    ($($ty:ty: $($name:ident)+;)+) => {
        /// A game may lack any of them.
        #[derive(Default)]
        #[allow(non_snake_case)]
        pub(super) struct Globals {
            $($(pub $name: Option<SystemGlobal<$ty>>,)+)+
            parms: [Option<SystemGlobal<f32>>; 16],
        }

        impl Globals {
            pub(super) fn of(machine: &Machine) -> Self {
                let parms = std::array::from_fn(|index| machine.system(&format!("parm{}", index + 1)));
                Self { $($($name: machine.system(stringify!($name)),)+)+ parms }
            }
        }
    };
}

globals! {
    f32: frametime force_retouch deathmatch coop serverflags total_secrets total_monsters found_secrets killed_monsters
        trace_allsolid trace_startsolid trace_fraction trace_plane_dist trace_inopen trace_inwater;
    Vec3: v_forward trace_endpos trace_plane_normal;
    Entity: trace_ent msg_entity newmis;
    Str: mapname;
    Func: StartFrame PlayerPreThink PlayerPostThink ClientKill ClientConnect PutClientInServer ClientDisconnect
        SetNewParms SetChangeParms EndFrame SV_PlayerPhysics;
}

/// Picks one of the system globals.
pub(super) trait Pick<T>: Fn(&Globals) -> Option<SystemGlobal<T>> {}

impl<T, F: Fn(&Globals) -> Option<SystemGlobal<T>>> Pick<T> for F {}

/// How much of a level has been done, as the game counts it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Progress {
    pub total_monsters: i32,
    pub killed_monsters: i32,
    pub total_secrets: i32,
    pub found_secrets: i32,
}

impl Game {
    /// Writes a system global for every progs to see.
    #[inline(always)]
    pub(super) fn put_global<T: Value>(&mut self, pick: impl Pick<T>, value: T) {
        if let Some(global) = pick(&self.host.level.globals) {
            self.publish(global, value);
        }
    }

    /// Reads a system global as the base has it.
    #[inline(always)]
    pub(super) fn base_global<T: Value + Default>(&self, pick: impl Pick<T>) -> T {
        pick(&self.host.level.globals).map(|global| self.read_base(global)).unwrap_or_default()
    }

    /// Reads a system global as the progs that called the running builtin has it.
    #[inline(always)]
    pub(super) fn caller_global<T: Value + Default>(&self, pick: impl Pick<T>) -> T {
        pick(&self.host.level.globals).map(|global| self.read_callers(global)).unwrap_or_default()
    }

    /// Runs one of the game's entry points, at the level's time.
    #[inline]
    pub(super) fn call_entry(&mut self, pick: impl Pick<Func>, this: Entity) -> Result<()> {
        let function = self.base_global(&pick);
        self.sync_time();
        self.set_this(this);
        if function == Func::NULL {
            self.miss_entry(pick(&self.host.level.globals))
        } else {
            self.call_game(function).map(drop)
        }
    }

    /// Passes over an entry point that is null, unless the referee's engine would call it.
    #[cold]
    fn miss_entry(&self, entry: Option<SystemGlobal<Func>>) -> Result<()> {
        let is_it = |name: &&str| self.system::<Func>(name).zip(entry).is_some_and(|(own, entry)| own.is(entry));
        let name = if self.has_referee() { ENTRY_POINTS.split_whitespace().find(is_it) } else { None };
        name.map_or(Ok(()), |name| self.forbid(Hazard::NullEntry, &[&name], format_args!("the game's {name} is null")))
    }

    #[inline]
    pub(super) fn sync_time(&mut self) {
        self.machine.set_time(self.host.level.time as f32);
    }

    /// Sets the length of a frame, for physics and for QuakeC.
    pub(super) fn set_frame_time(&mut self, seconds: f64) {
        self.host.level.frame_time = seconds;
        self.put_global(|g| g.frametime, seconds as f32);
    }

    #[inline]
    pub(super) fn put_trace(&mut self, Hit { trace, entity }: &Hit) {
        self.put_global(|g| g.trace_allsolid, trace.all_solid.into());
        self.put_global(|g| g.trace_startsolid, trace.start_solid.into());
        self.put_global(|g| g.trace_fraction, trace.fraction);
        self.put_global(|g| g.trace_endpos, trace.end);
        self.put_global(|g| g.trace_plane_normal, trace.plane.normal);
        self.put_global(|g| g.trace_plane_dist, trace.plane.distance);
        self.put_global(|g| g.trace_ent, entity.unwrap_or(Entity::WORLD));
        self.put_global(|g| g.trace_inopen, trace.in_open.into());
        self.put_global(|g| g.trace_inwater, trace.in_water.into());
    }

    pub(super) fn put_parms(&mut self, parms: Parms) {
        for (index, parm) in parms.into_iter().enumerate() {
            self.put_global(|g| g.parms[index], f32::from_bits(parm));
        }
    }

    pub(super) fn parms(&self) -> Parms {
        std::array::from_fn(|index| self.base_global(|g| g.parms[index]).to_bits())
    }

    /// The game's counts of monsters and secrets.
    pub fn progress(&self) -> Progress {
        Progress {
            total_monsters: self.base_global(|g| g.total_monsters) as i32,
            killed_monsters: self.base_global(|g| g.killed_monsters) as i32,
            total_secrets: self.base_global(|g| g.total_secrets) as i32,
            found_secrets: self.base_global(|g| g.found_secrets) as i32,
        }
    }

    /// The episode runes and other bits that outlast a level.
    pub(crate) fn server_flags(&self) -> f32 {
        self.base_global(|g| g.serverflags)
    }
}
