//! Holds the merged progs to what an engine can load and run.

use foldhash::HashMap;
use serde::Serialize;

use super::error::{Diagnostics, MergeError, Reason, Refusal};
use super::host::multiprogs_builtin;
use super::inputs::Inputs;
use super::verdicts::{ENGINES, Verdicts};
use crate::analysis::trace::Site;
use crate::format::Progs;
use crate::isa::Role;
use crate::link::Unit;
use crate::target::Target;

/// How many globals, and how many words of fields, version 6 can number.
const ADDRESSABLE: u32 = 1 << 16;

/// How much of something a merged progs takes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Size {
    /// What is counted, in the plural.
    pub what: &'static str,
    /// How much the game takes alone.
    pub base: u32,
    /// How much it takes with its addons.
    pub merged: u32,
    /// How much there is room for, if that is limited.
    pub limit: Option<u32>,
}

/// Whether a merged progs is fit for an engine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fit {
    /// The engine, as `--target` names it.
    pub target: &'static str,
    /// The first reason why it is not.
    pub obstacle: Option<String>,
    /// How many things about the addons could not be checked.
    pub unchecked: usize,
}

/// What stands in the way of each engine.
pub(super) struct Compatibility<'a> {
    inputs: &'a Inputs,
    target: Option<Target>,
    /// The first for each engine, of those that `check`'s rules do not see.
    obstacles: HashMap<Target, String>,
}

impl<'a> Compatibility<'a> {
    /// `makes_cvars` is whether the merged progs sets cvars that no engine has to begin with.
    pub(super) fn new(inputs: &'a Inputs, target: Option<Target>, makes_cvars: bool) -> Result<Self, MergeError> {
        let module = &inputs.base().module;
        let refusal = |engine: Target| MergeError::Game {
            file: module.file_name().escape_debug().to_string(),
            game: module.game().to_string(),
            engine: engine.to_string(),
        };
        if let Some(engine) = target.filter(|engine| !engine.accepts(module.game())) {
            return Err(refusal(engine));
        }
        let obstacle = |engine: Target| match engine.accepts(module.game()) {
            true => (makes_cvars && !engine.cvar_set_makes_cvars())
                .then(|| format!("what persists is kept in new cvars, which {engine} cannot make")),
            false => Some(refusal(engine).to_string()),
        };
        let obstacles = ENGINES.into_iter().filter_map(|engine| Some((engine, obstacle(engine)?))).collect();
        Ok(Self { inputs, target, obstacles })
    }

    /// How many globals the merged progs should stay within. Without a target, id's engine counts if it could load it.
    pub(super) fn room_for_globals(&self) -> usize {
        let suits_all = !self.obstacles.contains_key(&Target::Vanilla);
        let target = self.target.unwrap_or(if suits_all { Target::Vanilla } else { Target::Fte });
        target.capacity().globals.min(ADDRESSABLE) as usize
    }

    /// Measures the merged progs against the target, or against its format if there is none.
    pub(super) fn sizes(&self, merged: &Progs) -> Result<Vec<Size>, MergeError> {
        measure(self.inputs.base().module.progs(), merged, self.target)
    }

    pub(super) fn fits(&self, merged: &Progs, verdicts: &Verdicts) -> Vec<Fit> {
        let fit = |engine: Target| {
            let too_large = || measure(self.inputs.base().module.progs(), merged, Some(engine)).err();
            let obstacle = self.obstacles.get(&engine).cloned().or_else(|| verdicts.obstacle(engine));
            let obstacle = obstacle.or_else(|| too_large().map(|error| error.to_string()));
            Fit { target: engine.name(), obstacle, unchecked: verdicts.unchecked(engine) }
        };
        ENGINES.map(fit).into()
    }

    /// Refuses a statement whose opcode the target lacks, or that takes a multiprogs builtin for a value.
    pub(super) fn check_statement(&mut self, diagnostics: &mut Diagnostics, unit: &Unit, site: Site) {
        let instruction = &unit.module.code()[site.statement as usize];
        let opcode = instruction.opcode;
        if !opcode.is_vanilla() {
            let reason = |engine: String| Reason::Opcode { opcode, engine };
            for engine in ENGINES.into_iter().filter(|engine| !engine.runs(opcode)) {
                let refusal = || Refusal::new(&unit.module, site, reason(engine.to_string())).to_string();
                self.obstacles.entry(engine).or_insert_with(refusal);
            }
            match self.target {
                Some(engine) if engine.runs(opcode) => {}
                target => diagnostics.refuse(unit, site, reason(target.unwrap_or(Target::Vanilla).to_string())),
            }
        }
        let (graph, functions) = (self.inputs.graph(unit), &unit.module.progs().functions);
        for (_, slot) in
            instruction.roles().into_iter().filter(|(role, _)| matches!(role, Role::Read(_) | Role::ReadAny))
        {
            // Most operands are ruled out before the slower question of whether they hold a function at all.
            let may_be = functions.get(unit.module.initial(slot) as usize).is_some_and(|function| function.entry <= 0);
            let builtin = may_be.then(|| graph.function_in(&unit.module, slot)).flatten();
            if let Some(access) = builtin.and_then(|builtin| multiprogs_builtin(&unit.module, builtin)) {
                diagnostics.refuse(unit, site, Reason::IndirectCall { builtin: access.builtin().1.to_owned() });
            }
        }
    }
}

fn measure(base: &Progs, merged: &Progs, target: Option<Target>) -> Result<Vec<Size>, MergeError> {
    let capacity = target.unwrap_or(Target::Fte).capacity();
    let size = |what, count: fn(&Progs) -> usize, limit: u32| Size {
        what,
        base: count(base) as u32,
        merged: count(merged) as u32,
        limit: (limit < i32::MAX as u32).then_some(limit),
    };
    let sizes = vec![
        size("globals", |progs| progs.globals.len(), capacity.globals.min(ADDRESSABLE)),
        size("words of fields", |progs| progs.entity_words as usize, capacity.entity_words.min(ADDRESSABLE)),
        size("statements", |progs| progs.statements.len(), capacity.statements),
        size("functions", |progs| progs.functions.len(), u32::MAX),
        size("bytes of strings", |progs| progs.strings.len(), capacity.string_bytes),
    ];
    let excess = sizes.iter().find_map(|&Size { what, merged: used, limit, .. }| {
        let engine = target.map_or("version 6".to_owned(), |engine| engine.to_string());
        Some(MergeError::TooLarge { what, used, limit: limit.filter(|&limit| used > limit)?, engine })
    });
    excess.map_or(Ok(sizes), Err)
}
