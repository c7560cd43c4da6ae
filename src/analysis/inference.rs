//! Works out the types of functions' parameters and results, which a progs does not record.
//!
//! Every value is a node: a parameter, a result, a global, or what one statement has put in a local. An opcode that
//! takes only one type tells the type of its operands. A copy, an argument and a return link two nodes, and a node
//! without a type takes that of the nearest one that has one.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::headers::prototypes;
use super::{Game, Module, Usage};
use crate::isa::{Instruction, Kind, MAX_ARGUMENTS, Meaning, RESERVED_SLOTS, RETURN_SLOT, Role, argument_slot};
use crate::value::Type;

type Node = usize;

/// What is known of one function's signature.
#[derive(Clone, Debug, Default)]
pub(crate) struct Signature {
    /// None is for a function whose result nothing makes or uses.
    pub result: Option<Type>,
    /// The same, but only if something shows its type.
    pub proven_result: Option<Type>,
    pub parameters: [Option<Type>; MAX_ARGUMENTS],
    /// The fewest and the most arguments that a call passes.
    pub arguments: Option<(usize, usize)>,
}

#[derive(Debug)]
pub(crate) struct Inferred {
    pub signatures: Vec<Signature>,
    /// For the global of a field or a variable, the function with the most parameters that is stored in it.
    pub stored: HashMap<u32, u32>,
}

impl Inferred {
    pub(crate) fn of(module: &Module) -> Self {
        let mut graph = Graph::new(module);
        module.functions().filter(|&function| module.has_code(function)).for_each(|function| graph.scan(function));
        graph.link_indirect_calls();
        graph.spread();
        let Graph { types, mut found, .. } = graph;
        for (function, signature) in (0..).zip(&mut found.signatures) {
            signature.proven_result = types[result(function)];
            signature.result = signature.result.map(|fallback| types[result(function)].unwrap_or(fallback));
            signature.parameters = std::array::from_fn(|index| types[parameter(function, index)]);
        }
        found
    }
}

impl Module {
    /// The type of a function's result, if it can be told.
    pub(crate) fn result_type(&self, function: u32) -> Option<Type> {
        let of_function = |(function, signature): (u32, Signature)| {
            let is_void = signature.result.is_none() && (self.has_code(function) || signature.arguments.is_some());
            signature.proven_result.or(is_void.then_some(Type::Void))
        };
        let all = self.result_types.get_or_init(|| (0..).zip(Inferred::of(self).signatures).map(of_function).collect());
        *all.get(function as usize)?
    }
}

fn result(function: u32) -> Node {
    function as usize * (1 + MAX_ARGUMENTS)
}

fn parameter(function: u32, index: usize) -> Node {
    result(function) + 1 + index
}

struct Graph<'a> {
    module: &'a Module,
    types: Vec<Option<Type>>,
    links: Vec<(Node, Node)>,
    first_global: Node,
    /// What the function that is being scanned has last put in its locals, its temporaries and the arguments.
    held: HashMap<u32, Node>,
    /// The field that each of its temporaries was last loaded from, or points to.
    fields: HashMap<u32, u32>,
    /// The arguments of calls through a field or a variable, and the parameters of the functions stored there. Each has
    /// the global of that holder, and its position.
    indirect: Vec<(u32, usize, Node)>,
    found: Inferred,
}

impl<'a> Graph<'a> {
    fn new(module: &'a Module) -> Self {
        let (functions, first_global) = (module.functions().len(), result(module.functions().end));
        let prototypes: HashMap<_, _> = prototypes().collect();
        let mut types = vec![None; first_global + module.slot_count() as usize];
        for def in module.progs().global_defs.iter().filter(|def| def.ty != Type::Void) {
            if def.offset < module.slot_count() && !module.usage(def.offset).contains(Usage::LOCAL) {
                types[first_global + def.offset as usize].get_or_insert(def.ty);
            }
        }
        for function in module.functions().filter(|_| module.game() == Game::NetQuake) {
            let standard = module.builtin_number(function).and_then(|number| prototypes.get(&number));
            for (own, &ty) in types[result(function)..].iter_mut().zip(standard.into_iter().flatten()) {
                *own = ty;
            }
        }
        let found = Inferred { signatures: vec![Signature::default(); functions], stored: HashMap::default() };
        let (held, fields, indirect) = Default::default();
        Self { module, types, links: Vec::new(), first_global, held, fields, indirect, found }
    }

    fn scan(&mut self, function: u32) {
        let module = self.module;
        (self.held, self.fields) = Default::default();
        let parameters = module.parameter_slots(function).zip(module.parameters(function));
        for (index, (slots, own)) in parameters.take(MAX_ARGUMENTS).enumerate() {
            let declared = own.declared.map(|(_, ty)| ty).or((own.words == 3).then_some(Type::Vector));
            let node = parameter(function, index);
            self.types[node] = declared.or(self.types[node]);
            self.held.insert(slots.start, node);
        }
        module.instructions(function).for_each(|(_, instruction)| self.step(function, instruction));
    }

    fn step(&mut self, function: u32, instruction: &Instruction) {
        let (meaning, [a, b, c]) = (instruction.meaning(), instruction.operands);
        let roles = instruction.roles();
        // Compilers test and copy any word as a float or an int, and pass any argument as a vector.
        let computes = matches!(meaning, Meaning::Binary(..) | Meaning::Compare(..) | Meaning::Convert(..));
        let is_untyped = matches!(meaning, Meaning::If(Kind::Float, _) | Meaning::Assign(Kind::Float, _))
            || roles[0].0 == Role::ReadAny;
        let read = roles.map(|(role, slot)| (role.words_read() > 0).then(|| self.read(slot)).flatten());
        let written = roles.map(|(role, slot)| matches!(role, Role::Write(_)).then(|| self.write(slot)));
        for (((role, _), read), written) in roles.into_iter().zip(read).zip(written).filter(|_| !is_untyped) {
            if let (Role::Read(kind) | Role::Write(kind) | Role::Modify(kind), Some(node)) = (role, read.or(written))
                && (computes || type_of(kind) != Type::Int)
            {
                self.types[node].get_or_insert(type_of(kind));
            }
        }
        match meaning {
            Meaning::Assign(from, to) if from == to => self.links.extend(read[0].zip(written[1])),
            Meaning::Return if a != 0 => {
                self.found.signatures[function as usize].result = Some(Type::Float);
                self.links.extend(read[0].map(|value| (value, result(function))));
            }
            Meaning::FieldAddress | Meaning::LoadField(_) => _ = self.fields.insert(c, b),
            Meaning::Call(count) => self.call(a, count.into(), [None; 2]),
            Meaning::CallWith(count) => self.call(a, count.into(), [Some(read[1]), Some(read[2])]),
            _ => {}
        }
        match meaning {
            Meaning::Assign(..) => self.store(a, Some(b)),
            Meaning::StorePointer(..) => self.store(a, self.fields.get(&b).copied()),
            Meaning::StoreField(_) => self.store(c, Some(b)),
            _ => {}
        }
    }

    /// `inline` has the first two arguments, if the statement itself names them.
    fn call(&mut self, slot: u32, count: usize, inline: [Option<Option<Node>>; 2]) {
        let (callee, holder) = (self.function_in(slot), self.fields.get(&slot).copied().unwrap_or(slot));
        for index in 0..count.min(MAX_ARGUMENTS) {
            let in_global = self.held.get(&argument_slot(index)).copied();
            match (inline.get(index).copied().flatten().unwrap_or(in_global), callee) {
                (Some(value), Some(callee)) => self.links.push((value, parameter(callee, index))),
                (Some(value), None) => self.indirect.push((holder, index, value)),
                (None, _) => {}
            }
        }
        let Some(callee) = callee else {
            self.write(RETURN_SLOT);
            return;
        };
        let (fewest, most) = self.found.signatures[callee as usize].arguments.get_or_insert((count, count));
        (*fewest, *most) = (count.min(*fewest), count.max(*most));
        self.held.insert(RETURN_SLOT, result(callee));
    }

    fn store(&mut self, slot: u32, holder: Option<u32>) {
        let count = |function: u32| self.module.parameter_slots(function).count();
        if let Some((function, holder)) = self.function_in(slot).zip(holder) {
            self.indirect.extend((0..count(function)).map(|index| (holder, index, parameter(function, index))));
            let known = self.found.stored.entry(holder).or_insert(function);
            *known = if count(function) > count(*known) { function } else { *known };
        }
    }

    fn function_in(&self, slot: u32) -> Option<u32> {
        self.module.constant(slot).filter(|&value| value != 0 && self.module.functions().contains(&value))
    }

    /// There is no node for a nameless zero, which stands for the empty value of every type.
    fn read(&mut self, slot: u32) -> Option<Node> {
        let held = self.held.get(&slot).copied();
        if let Some(node) = held.filter(|&node| slot == RETURN_SLOT && node < self.first_global) {
            self.found.signatures[node / (1 + MAX_ARGUMENTS)].result = Some(Type::Float);
        }
        let usage = self.module.usage(slot);
        let is_literal = self.module.constant(slot).is_some_and(|value| value != 0);
        held.or((usage.contains(Usage::NAMED) || is_literal).then_some(self.first_global + slot as usize))
    }

    fn write(&mut self, slot: u32) -> Node {
        if slot >= RESERVED_SLOTS && self.module.usage(slot).contains(Usage::NAMED) {
            return self.first_global + slot as usize;
        }
        self.types.push(None);
        self.held.insert(slot, self.types.len() - 1);
        self.types.len() - 1
    }

    fn link_indirect_calls(&mut self) {
        for &(holder, index, value) in &self.indirect {
            self.links.extend(self.found.stored.get(&holder).map(|&callee| (value, parameter(callee, index))));
        }
    }

    fn spread(&mut self) {
        let mut links: Vec<(Node, Node)> = self.links.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).collect();
        links.sort_unstable();
        let mut queue: VecDeque<Node> = (0..self.types.len()).filter(|&node| self.types[node].is_some()).collect();
        while let Some(node) = queue.pop_front() {
            let own = links[links.partition_point(|link| link.0 < node)..].iter().take_while(|link| link.0 == node);
            for &(_, other) in own {
                if self.types[other].is_none() {
                    self.types[other] = self.types[node];
                    queue.push_back(other);
                }
            }
        }
    }
}

fn type_of(kind: Kind) -> Type {
    match kind {
        Kind::Float => Type::Float,
        Kind::Vector => Type::Vector,
        Kind::String => Type::String,
        Kind::Entity => Type::Entity,
        Kind::Field => Type::Field,
        Kind::Function => Type::Function,
        _ => Type::Int,
    }
}
