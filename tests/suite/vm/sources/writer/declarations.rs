//! What comes before the functions: builtins, types, globals, fields and the functions that print.

use super::types::{Storage, Ty, Variable};
use super::{Dialect, ENTITIES, Writer};

const SYSTEM: &str = include_str!("../../../../../progs/include/system.qh");

const COMMON: &str = r#"
shared float common;
float(vector v) vlen = #12;
entity() spawn = #14;
float(float f) floor = #37;
float(float f) ceil = #38;
float(float f) fabs = #43;
float(string s) strlen = #114;
string(string a, string b) strcat = #115;
string(string s, float start, float length) substring = #116;
string(float f) htos = #262;
void(string s, ...) print = #339;
typedef .float field_t;
typedef float(float f, vector v) function_t;
void(string label, float f) show_float = { print("> ", label, " ", htos(f), "\n"); };
void(string label, vector v) show_vector = { show_float(label, v_x); show_float(label, v_y); show_float(label, v_z); };
void(string label, string s) show_string = { print("> ", label, " [", s, "]\n"); };
entity first, second;
var float fuel;"#;

const INTS: &str = r#"string(int i) hexadecimal = #262;
void(string label, int i) show_int = { print("> ", label, " ", hexadecimal(i), "\n"); };"#;

const WIDE: &str = r#"void(string label, __int64 i) show_wide = { show_int(label, (int)i); show_int(label, (int)(i >> 32i)); };
typedef union { __double real; __int64 bits; } double_t;
void(string label, __double d) show_double = { local double_t u; u.real = d; show_wide(label, u.bits); };"#;

impl Writer {
    /// An addon is given those of the base's fields that it is to declare too.
    pub(super) fn declare_all(&mut self, inherited: &[Variable]) {
        self.line(if self.is_base { "#define BASE_GAME" } else { "" });
        self.text.extend([SYSTEM, COMMON, "\n"]);

        self.declare_types();
        self.declare_functions();
        self.scope.extend(ENTITIES.map(|name| Variable::new(name, Ty::Entity, Storage::Constant)));
        self.scope.push(Variable::new("self", Ty::Entity, Storage::Variable));
        self.scope.push(Variable::new("common", Ty::Float, Storage::Variable));
        self.scope.push(Variable::new("health", Ty::Float, Storage::Field));
        self.scope.push(Variable::new("velocity", Ty::Vector, Storage::Field));
        for ty in self.types.clone() {
            self.declare_global(Variable::new(format!("the_{ty}"), ty, Storage::Variable));
        }
        for _ in 0..2 + self.below(4) {
            let mut global = self.new_variable("g", Storage::Variable, |_| true);
            if global.length.is_none() && global.ty.is_plain() && self.one_in(3) {
                global.storage = Storage::Constant;
            }
            self.declare_global(global);
        }
        if self.has(Dialect::BYTES) && self.types.contains(&Ty::Int) {
            let storage = Storage::Narrow(self.pick(&["__int8", "__uint8", "__int16", "__uint16"]));
            self.declare_global(Variable { length: Some(4), ..Variable::new("narrow", Ty::Int, storage) });
        }
        let prefix = if self.is_base { "field" } else { "addon_field" };
        let own: Vec<_> = (0..1 + self.below(3))
            .map(|_| self.new_variable(prefix, Storage::Field, |ty| !matches!(ty, Ty::Struct(_) | Ty::Pointer(_))))
            .collect();
        let inherited: Vec<_> = inherited
            .iter()
            .rev()
            .filter(|field| self.types.contains(&field.ty) && (field.length.is_none() || self.has(Dialect::MODERN)))
            .collect();
        for field in own.iter().chain(inherited) {
            self.line(field.declaration() + ";");
            self.scope.push(field.clone());
        }
    }

    fn declare_types(&mut self) {
        self.types = vec![Ty::Float, Ty::Vector, Ty::String, Ty::Entity];
        if self.has(Dialect::INTS) {
            self.line(INTS);
            self.types.push(Ty::Int);
        }
        if self.has(Dialect::UNSIGNED) {
            self.line("typedef unsigned int unsigned_t;");
        }
        if self.has(Dialect::WIDE) {
            self.line(WIDE);
        }
        let (always, wide) = (Dialect::empty(), Dialect::WIDE);
        let optional = [(Ty::Field, always), (Ty::Function, always), (Ty::Unsigned, Dialect::UNSIGNED)];
        for (ty, needed) in optional.into_iter().chain([Ty::Int64, Ty::Unsigned64, Ty::Double].map(|ty| (ty, wide))) {
            if self.has(needed) && !self.one_in(3) {
                self.types.push(ty);
            }
        }
        for index in 0..if self.has(Dialect::STRUCTS) { self.below(3) as usize } else { 0 } {
            self.declare_struct(index);
        }
        if self.has(Dialect::POINTERS) {
            for target in [&Ty::Float, &Ty::Vector, &Ty::Int, &Ty::String, &Ty::Int64, &Ty::Double, &Ty::Struct(0)] {
                if self.types.contains(target) && (self.has(Dialect::MODERN) || target.is_plain()) && self.one_in(3) {
                    self.line(format!("#define {} {target} *", Ty::Pointer(target)));
                    self.types.push(Ty::Pointer(target));
                }
            }
        }
    }

    fn declare_struct(&mut self, index: usize) {
        let is_modern = self.has(Dialect::MODERN);
        let (mut members, may_nest) = (Vec::new(), self.has(Dialect::MODERN | Dialect::INTS));
        for _ in 0..1 + self.below(3) {
            let suits = |ty: Ty| match ty {
                Ty::String => is_modern,
                Ty::Struct(_) => may_nest,
                _ => ty.is_plain(),
            };
            let mut member = self.new_variable("m", Storage::Variable, suits);
            member.length = member
                .length
                .filter(|_| self.has(Dialect::MODERN | Dialect::POINTERS) && member.ty.is_number())
                .map(|_| 2);
            if index == 1
                && self.has(Dialect::UNSIGNED)
                && matches!(member.ty, Ty::Int | Ty::Unsigned)
                && self.one_in(2)
            {
                (member.length, member.storage) = (None, Storage::Bits(1 + self.below(20)));
            }
            members.push(member);
        }
        let declarations: String = members.iter().map(|member| member.declaration() + "; ").collect();
        let may_overlap =
            is_modern && members.iter().all(|member| member.ty.is_plain() && member.storage == Storage::Variable);
        let keyword = if may_overlap && self.one_in(5) { "union" } else { "struct" };
        self.line(format!("typedef {keyword} {{ {declarations}}} {};", Ty::Struct(index)));
        self.structs.push(members);
        self.types.push(Ty::Struct(index));
    }

    pub(super) fn words(&self, ty: Ty) -> u32 {
        match ty {
            Ty::Vector => 3,
            Ty::Int64 | Ty::Unsigned64 | Ty::Double => 2,
            Ty::Struct(index) => {
                self.structs[index].iter().map(|member| self.words(member.ty) * member.length.unwrap_or(1)).sum()
            }
            _ => 1,
        }
    }

    /// A variable of a type that suits, or an array of one.
    pub(super) fn new_variable(&mut self, prefix: &str, storage: Storage, suits: impl Fn(Ty) -> bool) -> Variable {
        let ty = self.any_type(suits);
        let may_be_array = match self.has(Dialect::MODERN) {
            // It cannot point to a bit field, which the second struct may have.
            true => ty != Ty::Struct(1) || !self.has(Dialect::UNSIGNED),
            false => prefix == "g" && matches!(ty, Ty::Float | Ty::Vector | Ty::String | Ty::Entity),
        };
        let length = (may_be_array && self.one_in(3)).then(|| self.pick(&[2, 2, 3, 4]));
        Variable { name: self.new_name(prefix), ty, length, storage }
    }

    fn declare_global(&mut self, global: Variable) {
        let is_constant = global.storage == Storage::Constant;
        let value = if is_constant || !self.one_in(3) { self.initialiser(&global) } else { String::new() };
        self.line(format!("{} {}{value};", if is_constant { "const" } else { "var" }, global.declaration()));
        self.initialised.extend((!value.is_empty()).then(|| global.name.clone()));
        self.scope.push(global);
    }

    /// ` = ` and literals, for the types that have them.
    pub(super) fn initialiser(&mut self, variable: &Variable) -> String {
        let has_literals = match variable.ty {
            Ty::Entity | Ty::Struct(_) => false,
            Ty::Function | Ty::Field => self.has(Dialect::MODERN),
            Ty::Pointer(_) => self.has(Dialect::LATEST),
            _ => true,
        };
        match variable.length {
            _ if !has_literals || matches!(variable.storage, Storage::Narrow(_)) => String::new(),
            None => format!(" = {}", self.constant(variable.ty)),
            Some(length) => {
                format!(" = {{{}}}", (0..length).map(|_| self.constant(variable.ty)).collect::<Vec<_>>().join(", "))
            }
        }
    }
}
