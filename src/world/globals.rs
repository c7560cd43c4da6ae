//! The system globals through which the world and a game talk.

use serde::Serialize;

use super::Game;
use super::collision::Hit;
use crate::value::{Entity, Func, Str, Value, Vec3};
use crate::vm::{Machine, Result, SystemGlobal};

/// The numbers that a player carries from one level to the next.
pub type Parms = [f32; 16];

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
            pub fn of(machine: &Machine) -> Self {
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
    pub(super) fn tell<T: Value>(&mut self, pick: impl Pick<T>, value: T) {
        if let Some(global) = pick(&self.host.level.globals) {
            self.publish(global, value);
        }
    }

    /// Reads a system global as the base has it.
    #[inline(always)]
    pub(super) fn ask_base<T: Value + Default>(&self, pick: impl Pick<T>) -> T {
        pick(&self.host.level.globals).map(|global| self.read_base(global)).unwrap_or_default()
    }

    /// Reads a system global as the progs that called the running builtin has it.
    #[inline(always)]
    pub(super) fn ask_caller<T: Value + Default>(&self, pick: impl Pick<T>) -> T {
        pick(&self.host.level.globals).map(|global| self.read_callers(global)).unwrap_or_default()
    }

    /// Runs one of the game's entry points, at the level's time.
    #[inline]
    pub(super) fn enter_at(&mut self, pick: impl Pick<Func>, this: Entity) -> Result<()> {
        let function = self.ask_base(pick);
        self.sync_time();
        self.set_this(this);
        if function == Func::NULL { Ok(()) } else { self.call_game(function).map(drop) }
    }

    /// Sets QuakeC's `time` to the level's.
    #[inline]
    pub(super) fn sync_time(&mut self) {
        self.machine.set_time(self.host.level.time as f32);
    }

    /// Fills the `trace_*` globals.
    #[inline]
    pub(super) fn tell_trace(&mut self, Hit { trace, entity }: &Hit) {
        self.tell(|g| g.trace_allsolid, trace.all_solid.into());
        self.tell(|g| g.trace_startsolid, trace.start_solid.into());
        self.tell(|g| g.trace_fraction, trace.fraction);
        self.tell(|g| g.trace_endpos, trace.end);
        self.tell(|g| g.trace_plane_normal, trace.plane.normal);
        self.tell(|g| g.trace_plane_dist, trace.plane.distance);
        self.tell(|g| g.trace_ent, entity.unwrap_or(Entity::WORLD));
        self.tell(|g| g.trace_inopen, trace.in_open.into());
        self.tell(|g| g.trace_inwater, trace.in_water.into());
    }

    pub(super) fn tell_parms(&mut self, parms: Parms) {
        for (index, parm) in parms.into_iter().enumerate() {
            self.tell(|g| g.parms[index], parm);
        }
    }

    pub(super) fn ask_parms(&self) -> Parms {
        std::array::from_fn(|index| self.ask_base(|g| g.parms[index]))
    }

    /// The game's counts of monsters and secrets.
    pub fn progress(&self) -> Progress {
        Progress {
            total_monsters: self.ask_base(|g| g.total_monsters) as i32,
            killed_monsters: self.ask_base(|g| g.killed_monsters) as i32,
            total_secrets: self.ask_base(|g| g.total_secrets) as i32,
            found_secrets: self.ask_base(|g| g.found_secrets) as i32,
        }
    }

    /// The episode runes and other bits that outlast a level.
    pub fn server_flags(&self) -> f32 {
        self.ask_base(|g| g.serverflags)
    }
}
