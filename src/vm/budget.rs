//! Stops QuakeC that runs for too long.
//!
//! Each call from the host has the loop budget, which runs out at the same statement on every machine. Running code
//! gets it as [`Fuel`], a portion at a time. Between portions the clock is read. That stops what no count can: work
//! that is far slower than its price, and a frame of very many calls.

use std::time::{Duration, Instant};

use super::native::Fuel;
use super::strings::Strings;
use super::{Fault, FaultKind, Limits, Machine, Result};

/// How much of the loop budget running code gets at once.
const PORTION: i64 = 1 << 20;
/// What a call from the host takes from the portion, so that calls of empty functions lead to the clock too.
const HOST_CALL_COST: u32 = 32;
/// How long a call or a frame may take under the default loop budget, or a smaller one.
const TIME_LIMIT: Duration = Duration::from_millis(if cfg!(debug_assertions) { 10_000 } else { 2_500 });
/// A portion counts as this long at most, since the process may have been suspended.
const LONGEST_PORTION: Duration = Duration::from_secs(1);

/// What is left of the running call's budget, and the time that has passed.
#[derive(Default)]
pub(super) struct Budget {
    /// The loop budget as it was set, and all of it as fuel, with the whole depth.
    limit: u64,
    pub full: Fuel,
    /// The fuel of the running builtin, or what the last call left.
    pub fuel: Fuel,
    /// How much of the loop budget has not been handed out yet.
    pub reserve: i64,
    /// When the clock was last read. Most frames end before the first reading.
    last_reading: Option<Instant>,
    elapsed: Duration,
    /// How much of that had passed when the running call began.
    call_start: Duration,
    /// While the calls are timed together: how many times the limit they may take.
    frame_factor: Option<u32>,
    /// How often the budget or the time has run out.
    overruns: u32,
    /// What work that cannot fail has found, for the next check to raise.
    unraised: Option<Fault>,
}

impl Budget {
    pub(super) fn new(limits: &Limits) -> Self {
        let (limit, full) = (limits.loop_budget, Fuel::new(limits.loop_budget, limits.depth));
        Self { limit, full, fuel: full, ..Self::default() }
    }

    fn restart_clock(&mut self) {
        (self.last_reading, self.elapsed, self.call_start) = (None, Duration::ZERO, Duration::ZERO);
    }

    fn read_clock(&mut self) {
        let now = Instant::now();
        self.elapsed += self.last_reading.replace(now).map_or(Duration::ZERO, |last| (now - last).min(LONGEST_PORTION));
    }

    /// Once the fuel is overdrawn, takes the next portion or faults.
    #[inline]
    fn check(&mut self, is_running: bool, strings: &Strings) -> Result<()> {
        if self.fuel.is_negative() {
            if !is_running {
                self.fuel = self.full.with_budget(PORTION);
                return self.unraised.take().map_or_else(|| self.check_time(false), Err);
            }
            self.fuel = self.next_portion(self.fuel, strings)?;
        }
        Ok(())
    }

    /// Faults if the call or the frame has taken too long.
    fn check_time(&mut self, is_running: bool) -> Result<()> {
        self.read_clock();
        let raised = (self.limit as f64 / Limits::default().loop_budget as f64).max(1.0);
        let limit = TIME_LIMIT.mul_f64(raised);
        let (what, limit) = match self.frame_factor {
            Some(times) if self.elapsed > limit * times => ("frame", limit * times),
            _ if is_running && self.elapsed - self.call_start > limit => ("call", limit),
            _ => return Ok(()),
        };
        Err(self.runaway(format!("one {what} took more than the {limit:?} that the loop budget allows")))
    }

    /// Gives a call from the host the whole loop budget. It goes on with the last portion, so that the clock is read
    /// however short the calls are.
    #[inline]
    pub(super) fn renew(&mut self, strings: &Strings) -> Result<()> {
        if self.frame_factor.is_none() {
            self.restart_clock();
        }
        self.fuel.0 = self.fuel.0.saturating_sub(Fuel::price(HOST_CALL_COST));
        self.check(false, strings)?;
        self.call_start = self.elapsed;
        let portion = self.fuel.budget().min(PORTION).min(self.full.budget());
        (self.fuel, self.reserve) = (self.full.with_budget(portion), self.full.budget() - portion);
        Ok(())
    }

    /// Gives back what a call that has faulted was given, so that its caller can go on.
    pub(super) fn restore(&mut self, fuel: Fuel, reserve: i64) {
        (self.fuel, self.reserve, self.unraised) = (fuel, reserve, None);
    }

    #[cold]
    pub(super) fn next_portion(&mut self, overdrawn: Fuel, strings: &Strings) -> Result<Fuel> {
        if let Some(fault) = self.unraised.take() {
            return Err(fault);
        }
        let left = self.reserve + overdrawn.budget();
        if left < 0 || strings.has_compared_too_much() {
            return Err(self.used_up());
        }
        self.check_time(true)?;
        self.reserve = left - left.min(PORTION);
        Ok(overdrawn.with_budget(left.min(PORTION)))
    }

    pub(super) fn used_up(&mut self) -> Fault {
        self.runaway(format!("one call used up the loop budget of {} statements", self.limit))
    }

    /// What is left of the frame gets its own time, as the addon that was at fault may be switched off.
    fn runaway(&mut self, cause: String) -> Fault {
        self.overruns = self.overruns.wrapping_add(1);
        self.restart_clock();
        Fault::of(FaultKind::Runaway, format!("runaway loop: {cause}"))
    }
}

impl Machine {
    /// Takes from the loop budget for work that a builtin does, about 1 for each nanosecond. It must be the same for
    /// the same input, so that a runaway is stopped at the same point on every machine.
    #[inline]
    pub fn charge(&mut self, cost: u32) {
        self.budget.fuel.0 = self.budget.fuel.0.checked_sub(Fuel::price(cost)).unwrap_or(i64::MIN);
    }

    /// Like [`Self::charge`], for a cost that is worked out from sizes.
    #[inline]
    pub(crate) fn charge_for(&mut self, cost: usize) {
        self.charge(u32::try_from(cost).unwrap_or(u32::MAX));
    }

    /// Faults if what has been [charged](Self::charge) is too much. It is for long loops, in a builtin or between calls.
    #[inline]
    pub(crate) fn check_budget(&mut self) -> Result<()> {
        self.budget.check(self.is_running(), &self.strings)
    }

    /// For long work that cannot fail. Once this is true, the work is to be cut short, and the next check faults.
    #[inline]
    pub(crate) fn has_overrun(&mut self) -> bool {
        if self.budget.unraised.is_none()
            && let Err(fault) = self.check_budget()
        {
            (self.budget.fuel, self.budget.unraised) = (self.budget.fuel.with_budget(-1), Some(fault));
        }
        self.budget.unraised.is_some()
    }

    /// Makes the next check fault, for work that cannot fail.
    #[cold]
    pub(crate) fn fault_soon(&mut self, fault: Fault) {
        self.budget.fuel = self.budget.fuel.with_budget(-1);
        self.budget.unraised.get_or_insert(fault);
    }

    pub(crate) fn check_time(&mut self) -> Result<()> {
        self.budget.check_time(self.is_running())
    }

    /// Times all calls together from now on, and lets them take so many times the limit. With `None`, each call is
    /// timed alone. Gives the setting before.
    pub(crate) fn time_together(&mut self, factor: Option<u32>) -> Option<u32> {
        if factor != self.budget.frame_factor {
            self.budget.restart_clock();
        }
        std::mem::replace(&mut self.budget.frame_factor, factor)
    }

    /// Times calls as the machine does that this one takes over from, which may be in the middle of a frame.
    pub(crate) fn time_like(&mut self, earlier: &Self) {
        self.time_together(earlier.budget.frame_factor);
    }

    pub(crate) fn overruns(&self) -> u32 {
        self.budget.overruns
    }
}
