//! Infers a type from where a value comes from, or from what is done with it.
//!
//! A definition tells most. Failing that, a parameter has the type that its function uses it as, or else the type that
//! its callers pass.

mod origins;

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::builtins::of_builtin;
use super::signature::{Parameter, Signature};
use super::value::{Fit, Value, agree, is_numbers};
use super::width::{Width, returns};
use crate::analysis::trace::{Access, Call, Origin, Use};
use crate::analysis::{Game, Module};
use crate::check::context::Context;
use crate::check::crossing::{Crossing, Route};
use crate::check::hook::Hook;
use crate::check::loaded::Function;
use crate::isa::Role;
use crate::link::ProgsId;
use crate::link::mutator::{HostEvent, Target};
use crate::text::Shown;
use crate::value::Type;

/// How many signatures may wait for one another.
const MAX_DEPTH: usize = 4;
/// How many of a function's callers, and of its returns, are looked at.
const SAMPLED: usize = 8;

pub(in crate::check) struct Types<'c, 'a> {
    context: &'c Context<'a>,
    pub crossings: Vec<Crossing<'a>>,
    /// The first crossing at each statement whose callee is sure.
    by_statement: HashMap<(ProgsId, u32), usize>,
    /// The type that each `externvalue` finds, by the statements of its call and of its name.
    found: HashMap<(ProgsId, u32, u32), Option<Type>>,
    /// Each statement that may call something of another progs with its arguments as they stand.
    direct: HashSet<(ProgsId, u32, Target)>,
    hooked: HashMap<Function, &'c Target>,
    known: RefCell<HashMap<Target, Option<Rc<Signature>>>>,
    pending: RefCell<Vec<Target>>,
}

impl<'c, 'a> Types<'c, 'a> {
    pub(in crate::check) fn new(context: &'c Context<'a>) -> Self {
        let crossings = Crossing::all(context);
        let sure =
            crossings.iter().enumerate().filter(|(_, one)| !matches!(one.route, Route::AmbiguousLookup | Route::Event));
        let by_statement = sure.map(|(index, one)| ((one.progs, one.invocation.call.site.statement), index)).collect();
        let direct = crossings.iter().filter(|one| one.invocation.first == 0);
        let direct = direct.map(|one| (one.progs, one.invocation.call.site.statement, one.callee.clone())).collect();
        let mut found = HashMap::default();
        for search in context.searches.iter().filter(|search| search.access() == Access::Read) {
            let (call, ty) = (&search.lookup.reference.call, search.sole().map(|(_, symbol)| symbol.ty));
            let key = (search.progs, call.site.statement, call.outermost().statement);
            found.insert(key, ty.filter(|_| !search.by_address && search.lookup.reference.names.len() == 1));
        }
        let hooked = context.hooks.iter().map(|hook| ((hook.progs, hook.function), &hook.target)).collect();
        Self {
            context,
            crossings,
            by_statement,
            found,
            direct,
            hooked,
            known: RefCell::default(),
            pending: RefCell::default(),
        }
    }

    /// There is none for an event that mutators raise, nor for a builtin that is not on record.
    pub(in crate::check) fn signature(&self, target: &Target) -> Option<Rc<Signature>> {
        if let Some(known) = self.known.borrow().get(target) {
            return known.clone();
        }
        if self.pending.borrow().len() >= MAX_DEPTH || self.pending.borrow().contains(target) {
            return None;
        }
        self.pending.borrow_mut().push(target.clone());
        let loaded = &self.context.loaded;
        let signature = match target {
            &Target::Function(progs, function) => {
                let module = &loaded.get(progs).module;
                let function = before_merging(module, function).unwrap_or(function);
                module.has_code(function).then(|| self.infer((progs, function), None, None))
            }
            Target::Builtin(name) => {
                of_builtin(name, loaded.all().any(|(_, input)| input.module.game() == Game::QuakeWorld))
            }
            Target::Host(event) => {
                let signature = Signature::of_host(event.name(), event.parameters().iter().copied(), None);
                Some(Signature { is_open: *event == HostEvent::Receive, ..signature })
            }
            Target::Event(_) => None,
        };
        self.pending.borrow_mut().pop();
        self.known.borrow_mut().entry(target.clone()).or_insert(signature.map(Rc::new)).clone()
    }

    /// What a hook takes itself to be given. Where its uses of a parameter differ, one that `wanted` rules out counts.
    pub(in crate::check) fn of_hook(&self, hook: &Hook, wanted: Option<&Signature>) -> Signature {
        self.infer((hook.progs, hook.function), Some(hook), wanted)
    }

    fn infer(&self, (progs, function): Function, hook: Option<&Hook>, wanted: Option<&Signature>) -> Signature {
        let (input, tracer) = (self.context.loaded.get(progs), self.context.loaded.tracer(progs));
        let module = &input.module;
        let calls_on = |call: &Call| {
            hook.is_some_and(|hook| self.direct.contains(&(progs, call.site.statement, hook.target.clone())))
        };
        let declared = module.parameters(function).into_iter().zip(module.parameter_slots(function)).enumerate();
        let parameters = declared.map(|(index, (parameter, slots))| {
            let words = parameter.words;
            let declared = parameter.declared.filter(|(_, ty)| ty.words() == words || matches!(ty, Type::Other(_)));
            let uses = tracer.parameter_uses(function, slots.start);
            let used_as = |found: &Use| match found {
                Use::Passed(call, to) if calls_on(call) => wanted?.parameter(*to)?.ty,
                _ => self.used_as(progs, found),
            };
            // What another function takes would vouch for an argument that is yet to be checked against it.
            let is_evidence = |found: &&Use| match found {
                Use::Passed(call, _) => calls_on(call) || self.crossing(progs, call).is_none(),
                _ => true,
            };
            let used = uses.iter().filter(is_evidence).filter_map(used_as);
            let used: Vec<Type> = used.filter_map(|ty| Value::of_type(ty).type_for(words)).collect();
            let inferred = || {
                if hook.is_some() {
                    let wanted = wanted.and_then(|wanted| wanted.parameter(index)?.ty).unwrap_or(Type::Void);
                    return used.iter().find(|&&ty| !agree(ty, wanted)).or(used.first()).copied();
                }
                let agreed = used.first().copied().filter(|&ty| used.iter().all(|&other| other == ty));
                agreed.or_else(|| self.passed((progs, function), index, words))
            };
            let reads =
                |(role, slot): (Role, u32)| slots.contains(&slot) && (role.words_read() > 0 || role == Role::Array);
            let is_idle = |found: &Use| match found {
                Use::Passed(call, to) => calls_on(call) && *to == index,
                _ => matches!(found, Use::Tested | Use::Decides(_)),
            };
            Parameter {
                words,
                ty: declared.map(|(_, ty)| ty).or_else(inferred),
                name: declared.map(|(name, _)| Shown(name).to_string()).unwrap_or_default(),
                is_needed: module.instructions(function).any(|(_, any)| any.roles().into_iter().any(reads)),
                is_used: !uses.iter().all(is_idle),
            }
        });
        let (name, owner, parameters) = (input.name_of(function), input.file(), parameters.collect());
        Signature { name, owner, parameters, repeats: false, is_open: false, result: self.result((progs, function)) }
    }

    /// The type that the callers of a function pass for a parameter.
    fn passed(&self, (progs, function): Function, index: usize, words: u32) -> Option<Type> {
        let tracer = self.context.loaded.tracer(progs);
        let mut callers = tracer.graph().callers(function).iter().take(SAMPLED);
        callers.find_map(|&site| self.value(progs, &tracer.nearest_origins(&Call::at(site), index)).type_for(words))
    }

    fn result(&self, (progs, function): Function) -> Option<Value> {
        let (input, tracer) = (self.context.loaded.get(progs), self.context.loaded.tracer(progs));
        let values = returns(&input.module, function).take(SAMPLED).map(|(site, slot)| {
            let width = input.widths().of_operand(&input.module, site, slot, |slot| self.sole_declared(progs, slot));
            self.value(progs, &tracer.nearest_origins_of(&Call::at(site), slot)).with_width(width)
        });
        let all = values.reduce(|all, one| Value {
            types: [all.types, one.types].concat(),
            is_untold: all.is_untold || one.is_untold,
            is_width_untold: all.is_width_untold || one.is_width_untold,
            is_assembled: all.is_assembled && one.is_assembled,
        })?;
        let is_open = all.is_untold && all.types.is_empty() || all.may_be_float_or_vector();
        let taken = is_open.then(|| self.taken_as((progs, function))).flatten();
        let taken = taken.filter(|&ty| all.types.is_empty() || is_numbers(ty));
        Some(taken.map_or(all, |ty| Value::of_type(ty).with_width(Width::Untold)))
    }

    /// The type that the callers of a function take its result for.
    fn taken_as(&self, (progs, function): Function) -> Option<Type> {
        let (input, tracer) = (self.context.loaded.get(progs), self.context.loaded.tracer(progs));
        let callers = || input.graph.callers(function).iter().take(SAMPLED);
        let width = |site| input.widths().of_result(&input.module, site);
        if callers().any(|&site| width(site) == Width::Three) {
            return Some(Type::Vector);
        }
        callers().find_map(|&site| {
            let ty = tracer.nearest_uses(&Call::at(site)).iter().find_map(|found| self.used_as(progs, found))?;
            Some(if ty == Type::Vector && width(site) == Width::One { Type::Float } else { ty })
        })
    }

    pub(in crate::check) fn argument(&self, progs: ProgsId, call: &Call, index: usize) -> Value {
        let (input, tracer) = (self.context.loaded.get(progs), self.context.loaded.tracer(progs));
        let width = input.widths().of_argument(&input.module, call.site, index, |slot| self.sole_declared(progs, slot));
        let origins = tracer.nearest_origins(call, index);
        // A vector whose x is zero is still a vector.
        let is_vector = |origin: &Origin| matches!(*origin, Origin::Constant(slot @ 1..) if input.module.constant(slot + 2).is_some_and(|z| z != 0));
        let value = self.value(progs, &origins);
        if width == Width::Three && value.is_zero() && origins.iter().any(is_vector) {
            return Value::of_type(Type::Vector);
        }
        value.with_width(width)
    }

    /// The type that each use of a call's result calls for, and whether `result` suits it.
    pub(in crate::check) fn fit_uses(
        &self,
        progs: ProgsId,
        call: &Call,
        uses: &[Use],
        result: &Value,
    ) -> Vec<(Type, Fit)> {
        let input = self.context.loaded.get(progs);
        let taken = input.widths().of_result(&input.module, call.site);
        let fit = |found| self.used_as(progs, found).map(|ty| (ty, result.fit_use(found, ty, taken)));
        uses.iter().filter_map(fit).collect()
    }

    /// The type that a use calls for. A float may also be there to become part of a vector, unless it is [`Use::As`].
    pub(in crate::check) fn used_as(&self, progs: ProgsId, found: &Use) -> Option<Type> {
        let input = self.context.loaded.get(progs);
        match *found {
            Use::As(ty) => Some(ty),
            Use::Kept(slot) => self.declared(progs, slot),
            Use::Called(_) => Some(Type::Function),
            Use::InField(offset) => input.field_type(offset),
            Use::Passed(ref call, index) => {
                let first = self.crossing(progs, call).map_or(0, |crossing| crossing.invocation.first);
                self.callee(progs, call)?.parameter(index.checked_sub(first)?)?.ty
            }
            _ => None,
        }
    }

    fn crossing(&self, progs: ProgsId, call: &Call) -> Option<&Crossing<'a>> {
        let crossing = &self.crossings[*self.by_statement.get(&(progs, call.site.statement))?];
        // A helper's call leads wherever its own caller says.
        let own = &crossing.invocation.call;
        (own.callers.len() <= call.callers.len() && own.overlaps(call)).then_some(crossing)
    }

    /// The signature of a builtin that is called, or of what is called in another progs.
    fn callee(&self, progs: ProgsId, call: &Call) -> Option<Rc<Signature>> {
        let loaded = &self.context.loaded;
        match self.crossing(progs, call) {
            Some(crossing) => self.signature(&crossing.callee),
            None => self.signature(&loaded.target((progs, loaded.get(progs).graph.callee(call.site)?))),
        }
    }
}

/// The function whose place `merge` has given to this one, which takes each argument as three words of no type.
fn before_merging(module: &Module, function: u32) -> Option<u32> {
    let is_generated = module.progs().string(module.progs().functions[function as usize].file) == b"merge";
    let name = is_generated.then(|| [b"inner::", module.function_name(function)].concat())?;
    module.functions().find(|&other| module.function_name(other) == name)
}
