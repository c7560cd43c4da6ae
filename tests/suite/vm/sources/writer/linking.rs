//! A base and an addon that call each other, hook, and reach each other's globals.

use super::Writer;
use super::types::{Signature, Storage, Ty, Variable};

const BUILTINS: &str = "void(float progs, ...) externset = #204;
entity(float progs, string name) extern_entity = #203;
float(float progs, string name) extern_float = #203;
vector(float progs, string name) extern_vector = #203;
string(float progs, string name) extern_string = #203;";

/// What one progs takes from the other.
#[derive(Default)]
struct Imports {
    functions: Vec<Signature>,
    /// The statements that look them up.
    bindings: Vec<String>,
}

/// A base can be hooked only if its functions have kept their definitions.
pub fn write_pair(base: &mut Writer, addon: &mut Writer, may_hook: bool) {
    base.declare_all(true, &[]);
    let is_declared = |field: &&Variable| field.storage == Storage::Field && field.name.starts_with("field");
    let fields: Vec<_> = base.scope.iter().filter(is_declared).cloned().collect();
    addon.declare_all(false, &fields);

    let mut imports = addon.import(base, 0);
    addon.define_functions(&imports.functions);
    imports.bindings.extend(["first", "second"].map(|name| format!("{name} = extern_entity(0, \"{name}\");")));
    if may_hook && !imports.functions.is_empty() {
        let inner = addon.pick(&imports.functions);
        let hook = inner.renamed("hook_");
        addon.define(&hook);
        imports.bindings.push(format!("externset(0, {}, \"{}\");", hook.name, &inner.name["other_".len()..]));
    }
    addon.define_main(&imports.bindings, &imports.functions);
    addon.line("void() take_turn =\n{\nplay();");
    addon.exchange(0);
    addon.line("report();\n};");

    let mut imports = base.import(addon, 1);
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
    /// Declares a variable for each function of the other progs that this one can call.
    fn import(&mut self, other: &Self, number: u32) -> Imports {
        self.line(BUILTINS);
        self.line("typedef void() procedure_t;\nprocedure_t(float progs, string name) extern_procedure = #203;");
        let mut imports = Imports::default();
        for function in other.functions.iter().filter(|function| function.crosses_progs()) {
            if function.types().all(|ty| self.types.contains(&ty)) {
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
        // FTE sets only the first word of a vector.
        let ty = self.pick(&[Ty::Float, Ty::String, Ty::Entity]);
        let value = self.expression(ty, 1);
        self.line(format!("externset({number}, {value}, \"the_{ty}\");\nexternset({number}, 4, \"fuel\");"));
    }
}
