//! A base and an addon that call each other, hook, and reach each other's globals.

use super::types::{Signature, Storage, Ty, Variable};
use super::{Dialect, Writer};

const BUILTINS: &str = "void(float progs, ...) externset = #204;
entity(float progs, string name) extern_entity = #203;
float(float progs, string name) extern_float = #203;
vector(float progs, string name) extern_vector = #203;
string(float progs, string name) extern_string = #203;
typedef void() procedure_t;
procedure_t(float progs, string name) extern_procedure = #203;
vector(float progs, string name, ...) externcall = #201;
vector(float f, vector v) leaf = { the_vector_y = f; return v * f + the_vector; };";

/// What one progs takes from the other.
#[derive(Default)]
struct Imports {
    functions: Vec<Signature>,
    /// The statements that look them up.
    bindings: Vec<String>,
}

/// Hooks and `extern` need a base whose functions have kept their names.
pub fn write_pair(base: &mut Writer, addon: &mut Writer, has_names: bool) {
    base.declare_all(&[]);
    let is_declared = |field: &&Variable| field.storage == Storage::Field && field.name.starts_with("field");
    let fields: Vec<_> = base.scope.iter().filter(is_declared).cloned().collect();
    addon.declare_all(&fields);

    let mut imports = addon.import(base, 0, has_names);
    addon.define_functions(&imports.functions);
    imports.bindings.extend(["first", "second"].map(|name| format!("{name} = extern_entity(0, \"{name}\");")));
    if has_names && !imports.functions.is_empty() {
        let inner = addon.pick(&imports.functions);
        let hook = inner.renamed("hook_");
        addon.define(&hook);
        imports.bindings.push(format!("externset(0, {}, \"{}\");", hook.name, inner.name.trim_start_matches("other_")));
    }
    addon.define_main(&imports.bindings, &imports.functions);
    addon.line("void() take_turn =\n{\nplay();");
    addon.exchange(0);
    addon.line("report();\n};");

    let mut imports = base.import(addon, 1, false);
    base.define_functions(&imports.functions);
    imports.bindings.extend(["first = spawn();", "second = spawn();"].map(str::to_owned));
    base.define_main(&imports.bindings, &imports.functions);
    base.line("void(float progs, string name) call_in =\n{\nlocal void() function;");
    base.line("function = extern_procedure(progs, name);\nfunction();\n};");
    base.line("void() exchange =\n{");
    base.exchange(1);
    base.line("};");
    base.define_run("if (!round) call_in(1, \"prepare\");\nexchange();\ncall_in(1, \"take_turn\");\n");
}

impl Writer {
    /// Declares each function of the other progs that this one can call, as a variable or as `extern`.
    fn import(&mut self, other: &Self, number: u32, may_bind: bool) -> Imports {
        self.line(BUILTINS);
        let mut imports = Imports::default();
        for function in other.functions.iter().filter(|function| function.crosses_progs()) {
            if !function.types().all(|ty| self.types.contains(&ty)) {
                continue;
            }
            if may_bind && function.name.starts_with('f') && self.has(Dialect::EXTERNS) && self.one_in(2) {
                self.line(format!("extern {function};"));
                imports.functions.push(function.clone());
            } else {
                let (name, own) = (&function.name, function.renamed("other_"));
                self.line(format!("typedef {own}_t;\nvar other_{name}_t other_{name};"));
                self.line(format!("other_{name}_t(float progs, string name) extern_{name} = #203;"));
                imports.bindings.push(format!("other_{name} = extern_{name}({number}, \"{name}\");"));
                imports.functions.push(own);
            }
        }
        imports
    }

    /// Reads and writes the other progs' globals by name.
    fn exchange(&mut self, number: u32) {
        for ty in [Ty::Float, Ty::Vector, Ty::String] {
            self.show(&format!("extern_{ty}({number}, \"the_{ty}\")"), ty);
        }
        let (factor, vector) = (self.expression(Ty::Float, 1), self.expression(Ty::Vector, 1));
        self.show(&format!("externcall({number}, \"leaf\", {factor}, {vector})"), Ty::Vector);
        let ty = self.pick(&[Ty::Float, Ty::String, Ty::Entity]);
        let value = self.expression(ty, 1);
        self.line(format!("externset({number}, {value}, \"the_{ty}\");\nexternset({number}, 4, \"fuel\");"));
    }
}
