//! Decides what to compile and what to inline, and swaps native code in and out.

use foldhash::HashMap;

use super::{Callee, Compiled, Entry, Guess, Job, Node, Site};
use crate::isa::Kind;
use crate::isa::ir::{Body, Inst, Label, Place};
use crate::jit::Compiler;
use crate::value::{Func, Str};
use crate::vm::functions::Dispatch;
use crate::vm::interp::CodeRef;
use crate::vm::{Engine, Machine};

/// How many IR instructions a function may have and be inlined, how many one job may gain that way, and how deep.
const INLINED_FUNCTION_SIZE: usize = 48;
const INLINED_TOTAL_SIZE: usize = 240;
const INLINED_DEPTH: usize = 12;
/// How often a call must have been interpreted to be inlined.
const INLINED_CALLS: u32 = 200;
/// How many copies of a recursive function may be inside each other.
const INLINED_RECURSION: usize = 3;
/// How much work a function does between looking whether its native code is ready.
const WORK_BETWEEN_POLLS: u32 = 4096;
/// About how much work is interpreted in the time that a job takes.
const WORK_WHILE_CALLER_COMPILES: u32 = 1 << 20;
/// How often a guess may be wrong before its code is made again, and how many guesses a site gets.
const MISSES_FOR_EACH_GUESS: u32 = 256;
const GUESSES: u32 = 3;

/// A function, and the loop at which its code starts if that is not the top.
type Key = (Func, Option<Label>);
pub(crate) type Jobs = HashMap<Key, Option<Compiled>>;

#[derive(Debug, Default)]
pub(crate) struct Tier {
    /// Started by the first job.
    compiler: Option<Compiler>,
    /// Every job that was handed in, and its result once that is back.
    jobs: Jobs,
    /// The last job that starts at a loop.
    resuming: Option<Key>,
    /// How many IR instructions have been handed in.
    size: usize,
    /// For each statement that calls, how often its guesses were wrong.
    misses: HashMap<u32, u32>,
}

impl Machine {
    /// Takes the next step towards native code for a function that is hot, at its top or at a loop.
    ///
    /// Most hot loops are in short calls. So a loop gets code of its own only if its call goes on for long after the
    /// function has been compiled.
    pub(in crate::vm) fn tier_up(&mut self, code: CodeRef, from: Option<Label>) -> Option<Entry> {
        let is_compiled =
            matches!(self.tier.jobs.get(&(code.routine, None)), Some(Some(Compiled { entry: Some(_), .. })));
        let resume = from.filter(|_| is_compiled);
        let entry = self.compile(code.routine, resume);
        code.wait_for(match (entry, resume) {
            (None, _) => WORK_BETWEEN_POLLS,
            (Some(_), None) => code.break_even(),
            (Some(_), Some(_)) => 0,
        });
        entry.filter(|_| resume == from)
    }

    /// Has a function compiled, from its top or from a loop, and gives the code if it is ready.
    fn compile(&mut self, routine: Func, from: Option<Label>) -> Option<Entry> {
        let (key, wait) = ((routine, from), self.config.engine == Engine::Jit);
        // Polls fall on every loop of a nest in turn, and code for any one of them will do.
        let is_resuming = || self.tier.resuming.is_some_and(|key| matches!(self.tier.jobs.get(&key), Some(None)));
        if !self.tier.jobs.contains_key(&key) && (from.is_none() || !is_resuming()) {
            self.hand_in(key)?;
            self.tier.resuming = from.map(|_| key).or(self.tier.resuming);
        }
        while let Some(compiled) =
            self.tier.compiler.as_ref()?.finished(wait && matches!(self.tier.jobs.get(&key), Some(None)))
        {
            self.add_to_perf_map(&compiled);
            self.install(compiled);
        }
        self.tier.jobs.get(&key)?.as_ref()?.entry
    }

    /// Waits for the compiler, and takes all that it has made.
    pub(in crate::vm) fn take_jobs(&mut self) -> Jobs {
        while self.tier.jobs.values().any(Option::is_none)
            && let Some(compiled) = self.tier.compiler.as_ref().and_then(|compiler| compiler.finished(true))
        {
            self.add_to_perf_map(&compiled);
            self.install(compiled);
        }
        std::mem::take(&mut self.tier.jobs)
    }

    /// Puts native code back into use, unless what it has inlined was redirected meanwhile.
    pub(in crate::vm) fn restore_jobs(&mut self, jobs: Jobs) {
        jobs.into_values().flatten().for_each(|compiled| self.install(compiled));
    }

    /// How many functions run as native code.
    pub(in crate::vm) fn native_function_count(&self) -> usize {
        let is_native = |compiled: &&Compiled| compiled.entry.is_some() && compiled.job.resume.is_none();
        self.tier.jobs.values().flatten().filter(is_native).count()
    }

    /// Notes that a call reached another function than its code was compiled for.
    pub(in crate::vm) fn count_miss(&mut self, site: Site) {
        let misses = self.tier.misses.entry(site.statement()).or_default();
        *misses = misses.saturating_add(1);
        if misses.is_multiple_of(MISSES_FOR_EACH_GUESS) && *misses <= MISSES_FOR_EACH_GUESS * GUESSES {
            self.discard_code(|_, node, guess| {
                node.first_statement + node.body.steps[guess.step].statement == site.statement()
            });
        }
    }

    /// Drops the code that has a function inlined which its value no longer leads to.
    pub(in crate::vm) fn discard_stale_code(&mut self) {
        self.discard_code(|machine, _, guess| machine.is_stale(guess));
    }

    fn discard_code(&mut self, is_wrong: impl Fn(&Self, &Node, &Guess) -> bool) {
        let wrong = |compiled: &&Compiled| compiled.job.root.any_guess(&|node, guess| is_wrong(self, node, guess));
        let keys: Vec<Key> =
            self.tier.jobs.values().flatten().filter(wrong).map(|compiled| key(&compiled.job)).collect();
        for (routine, from) in keys {
            self.tier.jobs.remove(&(routine, from));
            if from.is_none() {
                self.set_native(routine, None);
            }
        }
    }

    fn is_stale(&self, guess: &Guess) -> bool {
        match (&guess.callee, *self.functions.dispatch(guess.value)) {
            (Callee::Intrinsic(guessed), Dispatch::Intrinsic(actual)) => *guessed != actual,
            (Callee::Intrinsic(_), _) => true,
            (Callee::Function(node), _) => node.routine != self.functions.target(guess.value),
        }
    }

    fn hand_in(&mut self, (routine, from): Key) -> Option<()> {
        let code = self.code(routine).ok()?;
        let (size, frame, limits) = (code.body.size(), code.frame, self.config.limits);
        if size > limits.compiled_function_size || self.tier.size + size > limits.compiled_total_size {
            return None;
        }
        let mut allowance = INLINED_TOTAL_SIZE;
        let job =
            Job { root: self.plan_inlining(routine, &[], &mut allowance)?, resume: from.map(|label| (label, frame)) };
        self.tier.size += size + INLINED_TOTAL_SIZE - allowance;
        self.tier.jobs.insert((routine, from), None);
        self.tier.compiler.get_or_insert_with(|| Compiler::start(self.memory.layout, self.helpers)).hand_in(job);
        Some(())
    }

    fn install(&mut self, compiled: Compiled) {
        let (routine, from) = key(&compiled.job);
        if compiled.job.root.any_guess(&|_, guess| self.is_stale(guess)) {
            self.tier.jobs.remove(&(routine, from));
            return;
        }
        if from.is_none() {
            self.set_native(routine, compiled.entry);
        }
        self.tier.jobs.insert((routine, from), Some(compiled));
    }

    fn plan_inlining(&mut self, routine: Func, callers: &[Func], allowance: &mut usize) -> Option<Node> {
        let callers = &[callers, &[routine]].concat();
        let first_statement = self.plan.locate_function(routine)?.0.first_statement;
        let code = self.code(routine).ok()?;
        let body = code.body.clone();
        let mut sites: Vec<(usize, u32)> = code.call_counts().collect();
        // The busiest calls get the allowance first.
        sites.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let mut guesses = Vec::new();
        for (step, count) in sites {
            let Inst::Call { callee, .. } = body.steps[step].inst else { continue };
            let value = match callee {
                Place::Global(address) => Some(self.memory.read(address)),
                Place::Register(_) => body.constant(callee).map(Func),
            };
            let misses = self.tier.misses.get(&(first_statement + body.steps[step].statement));
            let Some(value) = value.filter(|_| misses.is_none_or(|&misses| misses < MISSES_FOR_EACH_GUESS * GUESSES))
            else {
                continue;
            };
            let is_hot = self.config.engine == Engine::Jit || count >= INLINED_CALLS;
            let callee = match *self.functions.dispatch(value) {
                Dispatch::Intrinsic(intrinsic) => Some(Callee::Intrinsic(intrinsic)),
                _ if is_hot => self.plan_callee(value, callers, allowance).map(Callee::Function),
                _ => None,
            };
            guesses.extend(callee.map(|callee| Guess { step, value, callee }));
        }
        guesses.sort_by_key(|guess| guess.step);
        let (text_classes, trail) = (self.text_classes(&body), self.probes.trail.clone());
        Some(Node { routine, text_classes, body, first_statement, guesses, trail })
    }

    fn text_classes(&self, body: &Body) -> HashMap<u32, u32> {
        let conditions = body.steps.iter().filter_map(|step| match step.inst {
            Inst::Branch { condition, .. } | Inst::Test { condition, .. } => Some(condition),
            _ => None,
        });
        let operands = conditions
            .filter(|condition| condition.kind == Kind::String)
            .flat_map(|condition| [condition.a, condition.b]);
        let literals = operands.filter_map(|place| body.constant(place));
        literals.filter_map(|literal| Some((literal, self.lasting_class(Str(literal))?))).collect()
    }

    fn plan_callee(&mut self, value: Func, callers: &[Func], allowance: &mut usize) -> Option<Node> {
        let routine = self.functions.target(value);
        let (unit, index) = self.plan.locate_function(routine)?;
        // Lowering a function only to find it too large would hold the game up.
        let statements: usize = unit.module.blocks(index).iter().map(ExactSizeIterator::len).sum();
        let copies = callers.iter().filter(|&&caller| caller == routine).count();
        if !(1..=2 * INLINED_FUNCTION_SIZE).contains(&statements)
            || callers.len() > INLINED_DEPTH
            || copies == INLINED_RECURSION
        {
            return None;
        }
        let size = self.code(routine).ok()?.body.size();
        *allowance = allowance.checked_sub(size).filter(|_| size <= INLINED_FUNCTION_SIZE)?;
        // Most likely it is hot because this caller is, and will need no code of its own once that is ready.
        if self.config.engine == Engine::Auto && copies == 0 {
            self.code(routine).ok()?.wait_for(WORK_WHILE_CALLER_COMPILES);
        }
        self.plan_inlining(routine, callers, allowance)
    }
}

fn key(job: &Job) -> Key {
    (job.root.routine, job.resume.map(|(label, _)| label))
}
