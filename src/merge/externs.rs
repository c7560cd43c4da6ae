//! Turns a call of a multiprogs builtin into plain statements. Its arguments are in their slots already.

use super::assembler::Code;
use super::error::Reason;
use super::host::argument_count;
use super::inputs::Found;
use super::lookup::{Action, Lookups, Query, fail_on_name};
use super::merger::Merger;
use super::placer::Placer;
use super::saves::{Recorder, is_late_hook};
use super::survey::{FALLBACK, Names, Request};
use crate::analysis::trace::{Access, Site};
use crate::isa::Opcode::EQ_S;
use crate::isa::{RETURN_SLOT, argument_slot};
use crate::link::{ProgsId, Unit};
use crate::load::Scope;
use crate::text::Shown;
use crate::value::Type;

/// One such call.
#[derive(Clone, Copy)]
pub(super) struct ExternCall<'a> {
    pub unit: &'a Unit,
    pub site: Site,
    pub request: &'a Request,
}

impl<'a> ExternCall<'a> {
    pub(super) fn expand(self, merger: &mut Merger<'a>, lookups: &mut Lookups, code: &mut Code) {
        let (Self { unit, site, request }, Merger { placer, chains, diagnostics, .. }) = (self, &mut *merger);
        if let Some(reason) = self.obstacle(placer) {
            return diagnostics.refuse(unit, site, reason);
        }
        match (request.access, self.direct_target(placer)) {
            (Access::Load, _) => expand_load(merger, code, &request.names),
            (Access::Call, target) => self.expand_call(merger, lookups, code, target),
            (Access::Read, Some((owner, symbol))) => {
                if symbol.ty != Type::Vector {
                    code.copy(Type::Vector, placer.image.zeros(), RETURN_SLOT);
                }
                let is_displaced = self.reading(placer) == Action::ReadDisplaced;
                code.copy(symbol.ty, chains.read_symbol(placer, unit, (owner, symbol), is_displaced), RETURN_SLOT);
            }
            (Access::Read, None) => {
                let query = self.query(self.reading(placer), &request.names);
                let value = lookups.look_up(merger, code, query);
                code.copy(Type::Vector, value, RETURN_SLOT);
            }
            (Access::Write, target) => {
                match target {
                    Some(found) => chains.write_symbol(placer, code, unit, found, argument_slot(1)),
                    None => _ = lookups.look_up(merger, code, self.query(Action::Write, &request.names)),
                }
                let Placer { survey, image, .. } = &mut merger.placer;
                if is_late_hook(survey, unit, site) {
                    merger.recorder.get_or_insert_with(|| Recorder::new(image)).note_hook(image, code);
                }
            }
        }
    }

    fn query(self, action: Action, names: &'a Names) -> Query<'a> {
        Query { caller: self.unit, action, scope: self.request.number, names }
    }

    /// A function that calls through a variable and hooks nothing wants a whole chain, and not what is under its hook.
    fn reading(self, placer: &Placer) -> Action {
        let (unit, function) = (self.unit, self.site.function);
        let calls = placer.inputs.graph(unit).calls(function);
        let request = |statement| placer.survey.requests.get(&(unit.id, Site { function, statement }));
        let hooks = || calls.iter().filter_map(|&(at, _)| request(at)).any(|request| request.access == Access::Write);
        if calls.iter().any(|(_, callee)| callee.is_none()) && !hooks() { Action::Read } else { Action::ReadDisplaced }
    }

    fn obstacle(self, placer: &Placer) -> Option<Reason> {
        let Self { unit, site, request: Request { access, number, names } } = self;
        let (builtin, count) = (access.builtin().1, argument_count(&unit.module, site));
        if access.name_arguments(count).end > count {
            return Some(Reason::MissingArguments { builtin });
        }
        if *names == Names::Joined {
            return Some(Reason::JoinedName { builtin });
        }
        let scope = placer.survey.scope(unit.id, *number);
        names.known().into_iter().find_map(|name| {
            let mut found = scope.iter().filter_map(|&owner| Some((owner, owner.module.global(name)?)));
            let is_multiprogs = found.any(|found| placer.inputs.is_multiprogs_builtin(found));
            match access {
                Access::Load => None,
                Access::Read if name.starts_with(b"&") => Some(Reason::Address { name: Shown(name).to_string() }),
                _ => is_multiprogs.then(|| Reason::IndirectCall { builtin: Shown(name).to_string() }),
            }
        })
    }

    /// The global that a call names, if that is certain, and its progs is loaded whenever the caller runs.
    fn direct_target(self, placer: &Placer<'a>) -> Option<Found<'a>> {
        let Self { unit: caller, request, .. } = self;
        let Names::One(name) = &request.names else { return None };
        let owner = match request.number? {
            Scope::Caller => caller,
            Scope::Number(0) | Scope::First => placer.inputs.base(),
            scope => {
                let progs = ProgsId(scope.number().try_into().ok()?);
                (progs <= caller.id && placer.survey.has_fixed_number(progs)).then(|| placer.inputs.unit(progs))?
            }
        };
        Some((owner, owner.module.global(name)?))
    }

    fn expand_call(self, merger: &mut Merger, lookups: &mut Lookups, code: &mut Code, target: Option<Found>) {
        let (Self { unit, site, request }, placer) = (self, &mut merger.placer);
        let count = argument_count(&unit.module, site);
        let call = |code: &mut Code, function: u32, skipped: usize| {
            (skipped..count).for_each(|at| code.copy(Type::Vector, argument_slot(at), argument_slot(at - skipped)));
            code.call(function, count - skipped);
        };
        let has_fallback = placer.inputs.units().any(|unit| unit.module.global(FALLBACK).is_some());
        let is_searched = has_fallback || request.number == Some(Scope::First);
        if let Some((owner, symbol)) = target
            && symbol.ty == Type::Function
            && (!is_searched || (owner.module.initial(symbol.slot) != 0 && !placer.survey.varies(owner, symbol.slot)))
        {
            return call(code, placer.place_symbol(owner, symbol), 2);
        }
        let (done, fallback) = (code.label(), Names::One(FALLBACK.to_vec()));
        // The fallback gets the name as its first argument.
        for (names, skipped) in [(&request.names, 2), (&fallback, 1)].into_iter().take(1 + usize::from(has_fallback)) {
            let function = lookups.look_up(merger, code, self.query(Action::Find, names));
            code.when(function, |code| {
                call(code, function, skipped);
                code.goto(done);
            });
        }
        fail_on_name(&mut merger.placer, code, b"externcall: there is no function ", argument_slot(1));
        code.place(done);
    }
}

fn expand_load(Merger { placer, loaders, .. }: &mut Merger, code: &mut Code, names: &Names) {
    let (inputs, done, failure) = (placer.inputs, code.label(), placer.image.number(-1.0));
    if let Names::One(name) = names {
        return match inputs.files.get(name).copied().flatten() {
            Some(progs) => code.call(loaders.loader(placer, inputs.unit(progs)), 0),
            None => code.copy(Type::Float, failure, RETURN_SLOT),
        };
    }
    for (name, progs) in inputs.files.iter().filter_map(|(name, &progs)| Some((name, progs?))) {
        let (is_it, loader) = (placer.image.temporary(), loaders.loader(placer, inputs.unit(progs)));
        code.when_true(EQ_S, argument_slot(0), placer.image.text(name), is_it, |code| {
            code.call(loader, 0);
            code.goto(done);
        });
    }
    code.copy(Type::Float, failure, RETURN_SLOT);
    code.place(done);
}
