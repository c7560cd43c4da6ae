//! Types, and the many ways to make and to use a value of each.

use multiprogs::builtins::Random;

pub struct Dice(pub Random);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0.below(bound as u32) as usize
    }

    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    pub fn pick_ref<'a, T>(&mut self, options: &'a [T]) -> &'a T {
        &options[self.below(options.len())]
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        self.pick_ref(options).clone()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Float,
    Vector,
    String,
    Entity,
    Function,
    Field,
}

use Type::*;

impl Type {
    pub const ALL: [Self; 6] = [Float, Vector, String, Entity, Function, Field];
    /// Those that a function returns, and a global has.
    pub const PLAIN: [Self; 4] = [Float, Vector, String, Entity];

    pub fn name(self) -> &'static str {
        ["float", "vector", "string", "entity", "void()", ".float"][self as usize]
    }

    pub fn other(self, dice: &mut Dice) -> Self {
        dice.pick(&Vec::from_iter(Self::PLAIN.into_iter().filter(|&other| other != self)))
    }

    /// A statement that needs `value` to have this type, and that changes nothing of another progs'.
    pub fn use_of(self, dice: &mut Dice, value: &str) -> std::string::String {
        let forms: &[&str] = match self {
            Float => &[
                "kept_float = kept_float + @;",
                "dprint(ftos(@));",
                "if (@ > 3) kept_float = 1;",
                "kept_vector = kept_vector * @;",
            ],
            Vector => &["kept_vector = kept_vector + @;", "kept_float = vlen(@);", "dprint(vtos(@));"],
            String => &["dprint(@);", "if (@ == \"a\") kept_float = 2;", "kept_string = @;"],
            Entity => &["kept_float = kept_float + (@).health;", "kept_entity = nextent(@);", "kept_entity = @;"],
            Function => &["@();"],
            Field => &["kept_float = self.@;"],
        };
        dice.pick(forms).replace('@', value)
    }

    /// An expression that is not a constant zero, which would suit every type. It may use the names of [`HELPERS`] and
    /// [`LOCALS`], and the parameters `p0` and so on.
    pub fn value(self, dice: &mut Dice, parameters: &[Self]) -> std::string::String {
        let own: Vec<usize> = (0..parameters.len()).filter(|&index| parameters[index] == self).collect();
        if !own.is_empty() && dice.one_in(3) {
            return format!("p{}", dice.pick(&own));
        }
        let forms: &[&str] = match self {
            Float => &[
                "7",
                "0.25",
                "time",
                "kept_float",
                "near_float",
                "self.health",
                "self.origin_x",
                "self.origin_z",
                "near_vector_x",
                "kept_vector_y",
                "near_float * 2",
                "random()",
                "vlen(near_vector)",
                "make_float(2)",
                "self.origin * near_vector",
                "(time > 3)",
            ],
            Vector => &[
                "'1 2 3'",
                "'0 0 50'",
                "kept_vector",
                "near_vector",
                "self.origin",
                "near_vector + self.velocity",
                "near_vector * 3",
                "normalize(near_vector)",
                "make_vector(2)",
                "VECTOR(self.health, 0, 50)",
                "near_parts",
                "VECTOR(near_float, time, 1)",
                "VECTOR(0, near_float, 1)",
            ],
            String => &["\"text\"", "kept_string", "near_string", "self.classname", "ftos(time)", "make_string(2)"],
            Entity => {
                &["self", "other", "kept_entity", "near_entity", "self.owner", "nextent(world)", "make_entity(2)"]
            }
            Function => &["do_little", "self.think"],
            Field => &["health", "frags"],
        };
        dice.pick(forms).to_owned()
    }

    /// Like [`Self::value`], and sometimes zero.
    pub fn value_or_zero(self, dice: &mut Dice, parameters: &[Self]) -> std::string::String {
        match ["0", "'0 0 0'", "\"\"", "world"].get(self as usize).filter(|_| dice.one_in(8)) {
            Some(zero) => (*zero).to_owned(),
            None => self.value(dice, parameters),
        }
    }
}

/// What every progs starts with.
pub const HELPERS: &str = "
#ifdef __FTEQCC__
#define VECTOR(x, y, z) [x, y, z]
#else
vector(float x, float y, float z) VECTOR = { local vector all; all_x = x; all_y = y; all_z = z; return all; };
#endif
float kept_float; vector kept_vector; string kept_string; entity kept_entity;
void() do_little = { kept_float = 1; kept_vector = '1 1 1'; kept_string = \"kept\"; kept_entity = self; };
float(float n) make_float = { return n + 1; };
vector(float n) make_vector = { local vector made; made_x = n; made_y = 2; made_z = n; return made; };
string(float n) make_string = { if (n) return \"some\"; return \"none\"; };
entity(float n) make_entity = { if (n) return self; return world; };
";

/// What every function starts with.
pub const LOCALS: &str =
    "local float near_float; local vector near_vector; local string near_string; local entity near_entity;
near_float = time + 1; near_vector = self.origin + '0 0 1'; near_string = self.netname; near_entity = self.enemy;
local vector near_parts; near_parts_x = self.health; near_parts_y = 1; near_parts_z = time;";

#[derive(Clone, Debug)]
pub struct Signature {
    pub name: std::string::String,
    pub parameters: Vec<Type>,
    pub result: Option<Type>,
}

impl Signature {
    /// Its type in QuakeC.
    pub fn declared(&self) -> std::string::String {
        let parameters = self.parameters.iter().enumerate().map(|(index, ty)| format!("{} p{index}", ty.name()));
        format!("{}({})", self.result.map_or("void", Type::name), Vec::from_iter(parameters).join(", "))
    }

    pub fn define(&self, name: &str, body: &str) -> std::string::String {
        format!("{} {name} =\n{{\n{LOCALS}\n{body}\n}};\n", self.declared())
    }

    /// Statements that use each parameter.
    pub fn use_all(&self, dice: &mut Dice) -> std::string::String {
        self.parameters.iter().enumerate().map(|(index, ty)| ty.use_of(dice, &format!("p{index}")) + "\n").collect()
    }

    /// A statement that makes a call, and uses its result if there is one.
    pub fn use_call(&self, dice: &mut Dice, call: &str) -> std::string::String {
        self.result.map_or(format!("{call};"), |ty| ty.use_of(dice, call))
    }
}
