//! What a progs does around each call of a multiprogs builtin: what it passes, and what becomes of the result.

use foldhash::{HashMap, HashSet};

use crate::analysis::trace::{Access, Call, Name, Origin, Reference, Site, Tracer, Use};
use crate::isa::Meaning;

/// The arguments of `externcall` that are not the callee's.
const OWN_ARGUMENTS: usize = 2;

/// A call of a function that was found by name.
#[derive(Clone, Debug)]
pub(super) struct Invocation {
    pub call: Call,
    /// Which of the call's arguments is the callee's first.
    pub first: usize,
    /// How many the callee is given.
    pub count: usize,
}

impl Invocation {
    pub(super) fn of_externs(tracer: &Tracer) -> Vec<(Vec<u8>, Self)> {
        let module = tracer.module();
        let externs = module.progs().externs.iter();
        let names: HashMap<u32, _> = externs.filter_map(|name| Some((module.global(name)?.slot, name))).collect();
        let functions = module.functions().filter(|_| !names.is_empty());
        let sites = functions.flat_map(|function| {
            tracer.graph().calls(function).iter().map(move |&(statement, _)| Site { function, statement })
        });
        let calls = sites.filter_map(|site| {
            let &name = names.get(&module.code()[site.statement as usize].operands[0])?;
            Some((name.clone(), Self::of(tracer, &Call::at(site), 0)))
        });
        calls.collect()
    }

    pub(super) fn of(tracer: &Tracer, call: &Call, first: usize) -> Self {
        let is_given = |&index: &usize| tracer.nearest_origins(call, index) != [Origin::Omitted];
        Self {
            call: call.clone(),
            first,
            count: (first..tracer.argument_count(call.site)).take_while(is_given).count(),
        }
    }
}

/// A [`Reference`], with what the rules need to know about its surroundings.
#[derive(Debug)]
pub(super) struct Lookup {
    pub reference: Reference,
    /// Whether the result is tested for null.
    pub is_tested: bool,
    /// Whether the result goes where it cannot be followed, and is not used otherwise.
    pub is_untraced: bool,
    /// Whether the result is handed on, so that something else may call it.
    pub escapes: bool,
    /// What is done with the result.
    pub uses: Vec<Use>,
    /// The calls of the result, or the `externcall` itself.
    pub invocations: Vec<Invocation>,
    /// The functions of its own progs that are written.
    pub functions: Vec<u32>,
}

impl Lookup {
    pub(super) fn all(tracer: &Tracer) -> Vec<Self> {
        let mut lookups: Vec<Self> = tracer.references().into_iter().map(|own| Self::new(tracer, own)).collect();
        let tested = tested_fields(tracer, lookups.iter().flat_map(Self::fields).collect());
        for lookup in &mut lookups {
            let is_tested_there = lookup.fields().any(|offset| tested.contains(&offset));
            lookup.is_tested |= is_tested_there;
        }
        lookups
    }

    fn new(tracer: &Tracer, reference: Reference) -> Self {
        let uses = if reference.access == Access::Read { tracer.uses(&reference.call) } else { Vec::new() };
        let (graph, module) = (tracer.graph(), tracer.module());
        let own_function = |origin: &Origin| match *origin {
            Origin::Constant(slot) => graph.function_in(module, slot),
            _ => None,
        };
        let called = uses.iter().filter_map(|found| if let Use::Called(call) = found { Some((call, 0)) } else { None });
        let direct = (reference.access == Access::Call).then_some((&reference.call, OWN_ARGUMENTS));
        let invocations: Vec<_> =
            called.chain(direct).map(|(call, first)| Invocation::of(tracer, call, first)).collect();
        let is_handed_on = |found: &Use| match found {
            Use::Passed(call, _) => graph.callee(call.site).is_none(),
            found => matches!(found, Use::Lost | Use::InField(_)),
        };
        Self {
            is_tested: uses.contains(&Use::Tested),
            is_untraced: uses.contains(&Use::Lost) && invocations.is_empty(),
            escapes: uses.iter().any(is_handed_on),
            functions: reference.values.iter().filter_map(own_function).collect(),
            uses,
            invocations,
            reference,
        }
    }

    /// The branches that the result decides.
    pub(super) fn branches(&self) -> impl Iterator<Item = Site> {
        self.uses.iter().filter_map(|found| if let Use::Decides(site) = *found { Some(site) } else { None })
    }

    /// The offsets of the fields that the result is stored in.
    fn fields(&self) -> impl Iterator<Item = u32> {
        self.uses.iter().filter_map(|found| if let Use::InField(offset) = *found { Some(offset) } else { None })
    }

    /// The statement that supplies the name.
    pub(super) fn site(&self) -> Site {
        self.reference.call.outermost()
    }

    pub(super) fn access(&self) -> Access {
        self.reference.access
    }

    pub(super) fn builtin(&self) -> &'static str {
        self.access().builtin().1
    }

    /// The names that it is known to be given.
    pub(super) fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.reference.names.iter().filter_map(|name| if let Name::Known(name) = name { Some(&name[..]) } else { None })
    }

    pub(super) fn has_run_time_name(&self) -> bool {
        self.reference.names.contains(&Name::RunTime)
    }
}

/// Those of some fields that are tested for null somewhere.
fn tested_fields(tracer: &Tracer, wanted: HashSet<u32>) -> HashSet<u32> {
    let (module, mut tested) = (tracer.module(), HashSet::default());
    for function in module.functions().filter(|_| !wanted.is_empty()) {
        for (statement, instruction) in module.instructions(function) {
            let [_, field, loaded] = instruction.operands;
            if let Meaning::LoadField(_) = instruction.meaning()
                && let Some(offset) = module.constant(field).filter(|offset| wanted.contains(offset))
                && !tested.contains(&offset)
                && tracer.uses_after(Site { function, statement }, loaded).contains(&Use::Tested)
            {
                tested.insert(offset);
            }
        }
    }
    tested
}
