//! Fields that an addon reads and that nothing writes.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::dead_code::used_functions;
use super::ownership::field_names;
use crate::analysis::trace::{Call, Name, Origin, Site};
use crate::check::Rule;
use crate::check::context::Context;
use crate::check::input::Input;
use crate::check::report::Findings;
use crate::isa::{Kind, Meaning, Role};
use crate::link::ProgsId;
use crate::link::mutator::{HostEvent, Target};
use crate::text::{Shown, nearest, suggestion};
use crate::value::Type;

/// The fields beyond id's that some engine fills if a progs declares them, besides those that start with `button`.
const FILLED_BY_ENGINES: &str = "movement ping ping_packetloss ping_movementloss netaddress clientcolors playermodel \
    playerskin cursor_active cursor_screen cursor_trace_start cursor_trace_endpos cursor_trace_ent gravity maxspeed \
    tag_entity tag_index alpha lastruntime name class superclass";
/// The builtins that write a field by its name, each with the argument that is the name.
const SETTERS: [(u32, &str); 3] = [(0, "field_set"), (0, "field_set_float"), (0, "field_set_vector")];
/// The builtins that may write any field.
const PARSERS: [(u32, &str); 4] =
    [(500, "putentityfieldstring"), (613, "parseentitydata"), (529, "loadfromdata"), (530, "loadfromfile")];
/// The builtins that take a field only to read it.
const SEARCHES: [(u32, &str); 4] = [(18, "find"), (98, "findfloat"), (449, "findflags"), (402, "findchain")];
/// How many fields get a search for what was meant.
const MAX_SUGGESTIONS: usize = 64;

pub(super) fn check(context: &Context, findings: &mut Findings) {
    let (loaded, mut written) = (&context.loaded, None);
    for (progs, input) in loaded.all().filter(|&(progs, _)| !loaded.is_part_of_game(progs)) {
        for (index, (name, (site, may_be_key))) in new_fields_read(context, progs).into_iter().enumerate() {
            let Written { names, may_be_any } = written.get_or_insert_with(|| Written::of(context));
            if names.contains(name) {
                continue;
            }
            let of_game = loaded.base().module.fields().iter().map(|field| &*field.name);
            let known =
                || of_game.clone().chain(names.iter().map(Vec::as_slice)).take_while(|_| index < MAX_SUGGESTIONS);
            // Maps fill fields too, so where a key is likely, only a slip of one letter in a long name is told.
            let is_slip = |other: &&[u8]| name.len() > 6 && strsim::generic_damerau_levenshtein(name, other) <= 1;
            if may_be_key && !nearest(name, known()).iter().any(is_slip) {
                continue;
            }
            let (rule, but) =
                if *may_be_any { (Rule::UncertainPath, " by that name") } else { (Rule::UnwrittenField, "") };
            let message = format!(
                "{} reads the field {}, which nothing writes{but}{}",
                input.file(),
                Shown(name),
                suggestion(name, known())
            );
            findings.add(rule, input.at(site, name), message).help(Rule::UnwrittenField.fix());
        }
    }
}

/// The fields that an addon reads and that neither the game nor an engine knows, each with one place, and with whether
/// it is read where a map's key would be.
fn new_fields_read<'a>(context: &Context<'a>, progs: ProgsId) -> BTreeMap<&'a [u8], (Site, bool)> {
    let (loaded, input) = (&context.loaded, context.loaded.get(progs));
    let fields = loaded.forecast.plan.fields();
    let is_new = |name: &&[u8]| {
        fields.find(name).is_some_and(|field| field.progs != ProgsId::BASE)
            && !name.starts_with(b"button")
            && !FILLED_BY_ENGINES.split(' ').any(|known| known.as_bytes() == *name)
    };
    let is_on_spawning = |target: &Target| match *target {
        Target::Function(owner, function) => loaded.get(owner).is_spawn_function(function),
        Target::Host(event) => matches!(event, HostEvent::MapEntity | HostEvent::MapReady),
        _ => false,
    };
    let hooks = context.hooks.iter().filter(|hook| hook.progs == progs);
    let hook_functions: HashSet<u32> = hooks.clone().map(|hook| hook.function).collect();
    let classes = input.functions().filter(|own| input.is_spawn_function(*own) && !hook_functions.contains(own));
    let spawning = input
        .graph
        .reachable_from(classes.chain(hooks.filter(|hook| is_on_spawning(&hook.target)).map(|hook| hook.function)));
    let (names, world) = (field_names(input), input.module.global(b"world").map(|symbol| symbol.slot));
    let mut read = BTreeMap::new();
    for function in used_functions(context, progs).ones().map(|function| function as u32) {
        for (statement, instruction) in input.module.instructions(function) {
            let [entity, field, _] = instruction.operands;
            if let Meaning::LoadField(_) = instruction.meaning()
                && let Some(name) =
                    input.module.constant(field).and_then(|offset| names.get(&offset).copied()).filter(is_new)
            {
                let (_, may_be_key) = read.entry(name).or_insert((Site { function, statement }, false));
                *may_be_key |= spawning.contains(function as usize) || Some(entity) == world;
            }
        }
    }
    read
}

/// The fields that some addon may write. The game cannot name one that it lacks.
#[derive(Default)]
struct Written {
    names: HashSet<Vec<u8>>,
    may_be_any: bool,
}

impl Written {
    fn of(context: &Context) -> Self {
        let mut written = Self::default();
        for (progs, input) in context.loaded.all().skip(1) {
            let mut offsets = HashSet::default();
            for function in context.reach(progs).functions() {
                offsets.extend(input.effects(function).fields_written.iter().map(|&(offset, _)| offset));
                offsets.extend(handed_on(input, function));
                written.may_be_any |= computes_fields(context, progs, function);
            }
            let is_written = |offset: u32, ty: Type| (offset..offset + ty.words()).any(|word| offsets.contains(&word));
            let fields = input.module.fields().iter().filter(|field| is_written(field.offset, field.ty));
            written.names.extend(fields.map(|field| field.name.to_vec()));
            written.add_named(context, progs);
        }
        written
    }

    fn add_named(&mut self, context: &Context, progs: ProgsId) {
        let (input, tracer) = (context.loaded.get(progs), context.loaded.tracer(progs));
        self.may_be_any |= input.calls_any(&PARSERS);
        let sites = SETTERS
            .into_iter()
            .flat_map(|setter| tracer.builtins(setter))
            .flat_map(|setter| input.graph.callers(setter));
        for name in sites
            .filter(|&&site| context.reach(progs).may_run(site))
            .flat_map(|&site| tracer.names(&Call::at(site), 1..2))
        {
            match name {
                Name::Known(name) => _ = self.names.insert(name),
                Name::RunTime => self.may_be_any = true,
            }
        }
    }
}

/// The fields that a function uses as values, so that other code may write them. A search only reads.
fn handed_on(input: &Input, function: u32) -> impl Iterator<Item = u32> {
    let module = &input.module;
    let is_for_search = move |statement: u32| {
        let calls = input.graph.calls(function);
        let callee = calls.get(calls.partition_point(|&(at, _)| at < statement)).and_then(|&(_, callee)| callee);
        callee.is_some_and(|callee| SEARCHES.iter().any(|&search| module.declares_builtin(callee, search)))
    };
    let others = module
        .instructions(function)
        .filter(|(_, any)| !matches!(any.meaning(), Meaning::LoadField(_) | Meaning::FieldAddress));
    let operands = others.flat_map(|(statement, any)| any.roles().map(|(role, slot)| (statement, role, slot)));
    let fields = operands.filter(move |&(statement, role, slot)| {
        (role == Role::Read(Kind::Field) || (role.is_global() && input.graph.declared_type(slot) == Some(Type::Field)))
            && !is_for_search(statement)
    });
    fields.filter_map(|(_, _, slot)| module.constant(slot))
}

/// Whether a function writes a field that it works out, such as an element of an array.
fn computes_fields(context: &Context, progs: ProgsId, function: u32) -> bool {
    let module = &context.loaded.get(progs).module;
    let mut writes = module
        .instructions(function)
        .filter(|(_, any)| matches!(any.meaning(), Meaning::FieldAddress | Meaning::StoreField(_)));
    writes.any(|(statement, write)| {
        let origins =
            || context.loaded.tracer(progs).origins(&Call::at(Site { function, statement }), write.operands[1]);
        module.constant(write.operands[1]).is_none()
            && !origins().iter().all(|origin| matches!(origin, Origin::Constant(_)))
    })
}
