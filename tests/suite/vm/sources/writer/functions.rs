//! Functions: their signatures, their locals, and those that start a program.

use super::types::{Passing, Signature, Storage, Ty, Variable};
use super::{Dialect, ENTITIES, Writer};

/// The functions that a value of type [`Ty::Function`] may be.
pub const VALUES: [&str; 2] = ["value0", "value1"];

pub fn value_signature(name: impl Into<String>) -> Signature {
    Signature::new(name, Some(Ty::Float), &[Ty::Float, Ty::Vector])
}

impl Writer {
    pub(super) fn declare_functions(&mut self) {
        if self.types.contains(&Ty::Function) {
            self.functions.extend(VALUES.map(value_signature));
        }
        for _ in 0..2 + self.below(3) {
            let signature = self.new_signature();
            self.functions.push(signature);
        }
        for function in self.functions.clone() {
            self.line(format!("{function};"));
        }
    }

    fn new_signature(&mut self) -> Signature {
        let is_modern = self.has(Dialect::MODERN);
        let is_passed = |ty| is_modern || !matches!(ty, Ty::Struct(_) | Ty::Pointer(_));
        let result = self.any_type(is_passed);
        let is_returned = (self.words(result) <= 3 || self.has(Dialect::LATEST)) && !self.one_in(8);
        let mut signature = Signature::new(
            self.new_name(if self.is_base { "f" } else { "addon_f" }),
            is_returned.then_some(result),
            &[],
        );
        let count = if self.one_in(8) { 7 + self.below(4) } else { self.below(4) };
        for _ in 0..count {
            let ty = self.any_type(is_passed);
            let passing = match self.below(12) {
                0 if is_modern && ty.is_plain() => Passing::Out,
                1 if is_modern && self.words(ty) <= 3 => Passing::InOut,
                _ => Passing::Value,
            };
            signature.parameters.push((ty, passing));
        }
        match self.below(12) {
            0 if is_modern && count < 4 && !self.has(Dialect::CYCLES) => signature.is_variadic = true,
            1 if is_modern && count < 4 => signature.parameters.push((Ty::Float, Passing::Optional)),
            _ => {}
        }
        signature
    }

    /// Any function may call any other and these further ones, as long as there is fuel.
    pub(super) fn define_functions(&mut self, further: &[Signature]) {
        for function in self.functions.clone() {
            self.callees = if self.one_in(4) { Vec::new() } else { [&self.functions[..], further].concat() };
            self.define(&function);
        }
        self.callees = [&self.functions[..], further].concat();
    }

    /// The function may call the present callees.
    pub(super) fn define(&mut self, function: &Signature) {
        let outer = self.scope.len();
        self.result = function.result;
        self.line(format!("{function} =\n{{"));
        for (index, &(ty, _)) in function.parameters.iter().enumerate() {
            self.scope.push(Variable::new(format!("p{index}"), ty, Storage::Variable));
        }
        self.line("local float i0, i1;");
        for (index, &(ty, _)) in
            function.parameters.iter().enumerate().filter(|(_, parameter)| parameter.1 == Passing::Out)
        {
            let value = self.constant(ty);
            self.line(format!("p{index} = {value};"));
        }
        if function.is_variadic {
            self.line("for (i0 = 0; i0 < count; i0++) the_float += ...(i0, float);");
        }
        if !self.callees.is_empty() {
            let callees = std::mem::take(&mut self.callees);
            self.line("fuel = fuel - 1;\nif (fuel < 0)");
            self.leave(0);
            self.callees = callees;
        }
        for _ in 0..self.below(4) {
            self.declare_local();
        }
        for _ in 0..1 + self.below(4) {
            self.statement(0, false);
        }
        self.leave(2);
        self.line("};");
        self.scope.truncate(outer);
    }

    fn declare_local(&mut self) {
        if self.has(Dialect::MODERN) && self.one_in(4) {
            let local = self.new_variable("s", Storage::Variable, |ty| !ty.is_reference());
            let value = if self.one_in(2) { self.initialiser(&local) } else { String::new() };
            self.line(format!("static {}{value};", local.declaration()));
            return self.scope.push(local);
        }
        if self.has(Dialect::MODERN | Dialect::POINTERS) && self.one_in(4) {
            return self.declare_view();
        }
        let local = self.new_variable("l", Storage::Variable, |_| true);
        self.line(format!("local {};", local.declaration()));
        // The bytecode says what a local holds before it is assigned.
        if !(local.ty.is_plain() && self.one_in(10)) {
            for element in self.elements(&local, &[]) {
                self.assign(&element, local.ty, if local.length.is_some() { 0 } else { 2 });
            }
        }
        self.scope.push(local);
    }

    /// A pointer that is indexed like an array: to an array, to the components of a vector, or to the stack.
    fn declare_view(&mut self) {
        let is_array =
            |known: &&Variable| known.length.is_some() && known.storage == Storage::Variable && known.ty.is_plain();
        let arrays: Vec<_> = self.scope.iter().filter(is_array).cloned().collect();
        let mut view = Variable { length: Some(3), ..Variable::new(self.new_name("v"), Ty::Float, Storage::Variable) };
        let is_new = self.has(Dialect::LATEST) && self.one_in(2);
        let start = if is_new {
            "(float *)alloca(12)".to_owned()
        } else if arrays.is_empty() || self.one_in(3) {
            format!("(float *)&{}", self.plain_variable(Ty::Vector))
        } else {
            let array = self.pick(&arrays);
            (view.ty, view.length) = (array.ty, array.length);
            format!("&{}[0i]", array.name)
        };
        self.line(format!("local {} *{} = {start};", view.ty, view.name));
        if is_new {
            self.elements(&view, &[]).iter().for_each(|element| self.assign(element, Ty::Float, 0));
        }
        self.scope.push(view);
    }

    /// `prepare` gives every reference a value, `play` calls each function, and `report` prints every variable.
    pub(super) fn define_main(&mut self, preparations: &[String], further: &[Signature]) {
        self.result = None;
        self.line("void() prepare =\n{");
        preparations.iter().for_each(|line| self.line(line));
        let variables: Vec<_> = self.scope.iter().filter(|known| known.storage != Storage::Constant).cloned().collect();
        for variable in variables.iter().filter(|variable| variable.ty.is_reference()) {
            if self.initialised.contains(&variable.name) {
                continue;
            }
            for element in self.elements(variable, &ENTITIES) {
                let value = self.constant(variable.ty);
                self.line(format!("{element} = {value};"));
            }
        }
        self.line("};\nvoid() play =\n{");
        for function in [&self.functions[..], further].concat() {
            self.line("fuel = 5;");
            let call = self.call(&function, 1);
            match function.result {
                Some(ty @ Ty::Struct(_)) => self.line(format!("the_{ty} = {call};")),
                Some(ty) => self.show(&call, ty),
                None => self.line(call + ";"),
            }
        }
        self.line("};\nvoid() report =\n{\nfuel = 0;");
        for variable in variables {
            self.elements(&variable, &ENTITIES[..1]).iter().for_each(|element| self.show(element, variable.ty));
        }
        self.line("};");
    }

    /// The base's `run`, with some code for each round, and what a server needs.
    pub(super) fn define_run(&mut self, each_round: &str) {
        let state = if self.has(Dialect::CYCLES) { "++ 2 .. 4" } else { "3, animate" };
        self.line(format!("void() animate = [{state}] {{ show_float(\"frame\", self.frame); }};"));
        self.line("void() run =\n{\nlocal float round;\nprepare();\nfirst.frags = 1;\nsecond.frags = 2;");
        self.line(format!("for (round = 0; round < 2; round++)\n{{\n{each_round}play();"));
        self.line("time = round + 1.5;\nanimate();\nself.think();\nshow_float(\"due\", self.nextthink);");
        self.line("self.nextthink = 0;\n}\nreport();\nprint(\"> end\\n\");\n};\nvoid() worldspawn = { run(); };");
        let events = "main StartFrame PlayerPreThink PlayerPostThink ClientKill ClientConnect PutClientInServer \
                      ClientDisconnect SetNewParms SetChangeParms";
        events.split(' ').for_each(|event| self.line(format!("void() {event} = {{}};")));
    }
}
