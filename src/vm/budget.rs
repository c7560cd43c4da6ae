//! Stops QuakeC that runs for too long.
//!
//! Each call from the host has the loop budget, which runs out at the same statement on every machine. Running code
//! gets it as [`Fuel`], a portion at a time. Between portions the clock is read. That stops what no count can: work
//! that is far slower than its price, and a frame of very many calls.

use std::time::{Duration, Instant};

use super::native::{Fuel, Trap};
use super::{Fault, FaultKind, Limits, Machine, Result};

/// How much of the loop budget running code gets at once.
const PORTION: i64 = 1 << 20;
/// What a call from the host takes from the portion, so that calls of empty functions lead to the clock too.
const HOST_CALL_COST: u32 = 32;
/// How long a call or a frame may take under the default loop budget, or a smaller one.
const TIME_LIMIT: Duration = Duration::from_millis(if cfg!(debug_assertions) { 10_000 } else { 2_500 });
/// A portion counts as this long at most, since the process may have been suspended.
const LONGEST_PORTION: Duration = Duration::from_secs(1);

/// The part of the running call's budget that is not in its fuel, and the time that has passed.
#[derive(Debug, Default)]
pub(super) struct Budget {
    /// How much of the loop budget has not been handed out yet.
    reserve: i64,
    /// When the clock was last read. Most frames end before the first reading.
    last_reading: Option<Instant>,
    elapsed: Duration,
    /// How much of that had passed when the running call began.
    call_start: Duration,
    /// While the calls are timed together: how many times the limit they may take.
    allowance: Option<u32>,
    /// How often the budget or the time has run out.
    overruns: u32,
    /// What work that cannot fail has found, for the next check to raise.
    unraised: Option<Fault>,
}

/// What a call that faults gives back, so that its caller can go on.
#[derive(Clone, Copy)]
pub(super) struct Balance {
    pub fuel: Fuel,
    reserve: i64,
}

impl Budget {
    fn restart_clock(&mut self) {
        (self.last_reading, self.elapsed, self.call_start) = (None, Duration::ZERO, Duration::ZERO);
    }

    fn read_clock(&mut self) {
        let now = Instant::now();
        self.elapsed += self.last_reading.replace(now).map_or(Duration::ZERO, |last| (now - last).min(LONGEST_PORTION));
    }
}

impl Machine {
    /// Takes from the loop budget for work that a builtin does, about 1 for each nanosecond. It must be the same for
    /// the same input, so that a runaway is stopped at the same point on every machine.
    #[inline]
    pub fn charge(&mut self, cost: u32) {
        self.fuel.0 = self.fuel.0.saturating_sub(Fuel::price(cost));
    }

    /// Faults if what has been [charged](Self::charge) is too much. It is for long loops, in a builtin or between calls.
    #[inline]
    pub(crate) fn check_budget(&mut self) -> Result<()> {
        if self.fuel.is_negative() {
            if !self.is_running() {
                self.fuel = self.full_fuel.with_budget(PORTION);
                return self.budget.unraised.take().map_or_else(|| self.check_time(), Err);
            }
            self.fuel = self.next_portion(self.fuel)?;
        }
        Ok(())
    }

    /// For long work that cannot fail. Once this is true, the work is to be cut short, and the next check faults.
    #[cfg(feature = "world")]
    #[inline]
    pub(crate) fn has_overrun(&mut self) -> bool {
        if self.budget.unraised.is_none()
            && let Err(fault) = self.check_budget()
        {
            (self.fuel, self.budget.unraised) = (self.fuel.with_budget(-1), Some(fault));
        }
        self.budget.unraised.is_some()
    }

    /// Faults if the call or the frame has taken too long.
    pub(crate) fn check_time(&mut self) -> Result<()> {
        self.budget.read_clock();
        let raised = (self.config.limits.loop_budget as f64 / Limits::default().loop_budget as f64).max(1.0);
        let (limit, Budget { elapsed, call_start, allowance, .. }) = (TIME_LIMIT.mul_f64(raised), &self.budget);
        let (what, limit) = match *allowance {
            Some(times) if *elapsed > limit * times => ("frame", limit * times),
            _ if self.is_running() && *elapsed - *call_start > limit => ("call", limit),
            _ => return Ok(()),
        };
        Err(self.runaway(format!("one {what} took more than the {limit:?} that the loop budget allows")))
    }

    /// Times all calls together from now on, and lets them take so many times the limit. With `None`, each call is
    /// timed alone. Gives the setting before.
    #[cfg(feature = "world")]
    pub(crate) fn time_together(&mut self, allowance: Option<u32>) -> Option<u32> {
        if allowance != self.budget.allowance {
            self.budget.restart_clock();
        }
        std::mem::replace(&mut self.budget.allowance, allowance)
    }

    /// Times calls as the machine does that this one takes over from, which may be in the middle of a frame.
    #[cfg(feature = "world")]
    pub(crate) fn time_like(&mut self, earlier: &Self) {
        self.time_together(earlier.budget.allowance);
    }

    /// How many runaways have been stopped.
    #[cfg(feature = "world")]
    pub(crate) fn overruns(&self) -> u32 {
        self.budget.overruns
    }

    /// Gives a call from the host the whole loop budget. It goes on with the last portion, so that the clock is read
    /// however short the calls are.
    #[inline]
    pub(super) fn renew_budget(&mut self) -> Result<()> {
        if self.budget.allowance.is_none() {
            self.budget.restart_clock();
        }
        self.charge(HOST_CALL_COST);
        self.check_budget()?;
        self.budget.call_start = self.budget.elapsed;
        let portion = self.fuel.budget().min(PORTION).min(self.full_fuel.budget());
        (self.fuel, self.budget.reserve) = (self.full_fuel.with_budget(portion), self.full_fuel.budget() - portion);
        Ok(())
    }

    #[inline]
    pub(super) fn balance(&self) -> Balance {
        Balance { fuel: self.fuel, reserve: self.budget.reserve }
    }

    pub(super) fn restore_balance(&mut self, balance: Balance) {
        (self.fuel, self.budget.reserve) = (balance.fuel, balance.reserve);
        self.budget.unraised = None;
    }

    /// For running code that has overdrawn its fuel or its depth: gives it more, or raises the fault.
    #[cold]
    pub(super) fn refuel(&mut self, left: Fuel) -> Fuel {
        match if left.is_negative() { self.next_portion(left) } else { Ok(left) } {
            Ok(fuel) if fuel.0 & Fuel::TOO_DEEP != 0 => self.trap(Trap::Depth, 0),
            Ok(fuel) => fuel,
            Err(fault) => self.raise(fault),
        }
    }

    #[cold]
    fn next_portion(&mut self, overdrawn: Fuel) -> Result<Fuel> {
        if let Some(fault) = self.budget.unraised.take() {
            return Err(fault);
        }
        let left = self.budget.reserve + overdrawn.budget();
        if left < 0 || self.has_compared_too_much() {
            return Err(self.used_up_budget());
        }
        self.check_time()?;
        self.budget.reserve = left - left.min(PORTION);
        Ok(overdrawn.with_budget(left.min(PORTION)))
    }

    pub(super) fn used_up_budget(&mut self) -> Fault {
        self.runaway(format!("one call used up the loop budget of {} statements", self.config.limits.loop_budget))
    }

    /// What is left of the frame gets its own time, as the addon that was at fault may be switched off.
    fn runaway(&mut self, cause: String) -> Fault {
        self.budget.overruns = self.budget.overruns.wrapping_add(1);
        self.budget.restart_clock();
        Fault::of(FaultKind::Runaway, format!("runaway loop: {cause}"))
    }
}
