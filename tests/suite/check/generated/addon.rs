//! Writes a plain addon or a mutator, piece by piece.

use super::games::Game;
use super::values::{Dice, HELPERS, Signature, Type};

/// Helpers of the kind that a header brings, which an addon may never call.
const UNUSED: [&str; 4] = [
    "float(string name) ask = { return externvalue_float(PROGS_BASE, name); };",
    "void(string name) run = { local void() found; found = externvalue_function(PROGS_BASE, name); if (found) found(); };",
    "void(entity e, .float key) clear = { e.key = 0; };",
    "var void(float n) spare; void(float n) call_spare = { spare(n); };",
];

pub struct Addon {
    pub name: String,
    pub is_mutator: bool,
    /// The names of the game's that it has used, and so may not declare again.
    pub taken: Vec<String>,
    pub declarations: String,
    /// What runs before entities exist.
    pub init: String,
    /// What runs for each player in each frame.
    pub frame: String,
}

impl Addon {
    /// The last addon of a set takes the fault, so all are mutators if `is_mutator` says so.
    pub fn random(dice: &mut Dice, game: &Game, index: usize, is_mutator: Option<bool>) -> Self {
        let is_mutator = is_mutator.unwrap_or_else(|| dice.one_in(2));
        let (taken, declarations, init, frame) = Default::default();
        let mut addon = Self { name: format!("addon{index}"), is_mutator, taken, declarations, init, frame };
        for _ in 0..2 + dice.below(4) {
            let function = addon.take(dice, game, |_| true);
            match dice.below(5) {
                0 | 1 => addon.sound_hook(dice, &function),
                _ => {
                    let arguments = function.parameters.iter().map(|ty| ty.value_or_zero(dice, &[])).collect();
                    addon.call(dice, &function, arguments);
                }
            }
        }
        let (name, ty) = &game.globals[index];
        let value = ty.value_or_zero(dice, &[]);
        if dice.one_in(2) {
            addon.write(name, *ty, &value)
        } else {
            addon.read(dice, name, *ty)
        }
        addon.declarations += &format!(".float own{index};\n");
        addon.frame += &format!(
            "if (self.impulse == {}) {{ self.impulse = 0; self.frags = self.own{index}; self.own{index} = time; }}\n",
            20 + index
        );
        addon.declarations.extend(UNUSED.into_iter().filter(|_| dice.one_in(3)).map(|helper| format!("{helper}\n")));
        addon
    }

    /// One of the game's functions that it has not used yet.
    pub fn take(&mut self, dice: &mut Dice, game: &Game, suits: impl Fn(&Signature) -> bool) -> Signature {
        let free = game.functions.iter().filter(|function| suits(function) && !self.taken.contains(&function.name));
        let function = dice.pick(&Vec::from_iter(free)).clone();
        self.taken.push(function.name.clone());
        function
    }

    fn sound_hook(&mut self, dice: &mut Dice, function: &Signature) {
        let mut own = function.clone();
        own.parameters.truncate(if dice.one_in(3) { dice.below(9) } else { 8 });
        if self.is_mutator && dice.one_in(3) {
            own.result = None;
            self.declarations += &own.define(&format!("on__{}", own.name), &own.use_all(dice));
        } else {
            let body = Self::calling_on(dice, &own);
            self.wrap(dice, &own, &body);
        }
    }

    /// The body of a hook that uses some of its parameters, changes some and calls on.
    pub fn calling_on(dice: &mut Dice, own: &Signature) -> String {
        let mut argument = |(index, ty): (usize, &Type)| match dice.one_in(4) {
            true => ty.value_or_zero(dice, &own.parameters),
            false => format!("p{index}"),
        };
        let call = format!(
            "parent__{}({})",
            own.name,
            Vec::from_iter(own.parameters.iter().enumerate().map(&mut argument)).join(", ")
        );
        let uses = if dice.one_in(2) { own.use_all(dice) } else { String::new() };
        uses + &match (own.result, dice.below(3)) {
            (None, _) => format!("{call};"),
            (Some(ty), 0) => format!("near_{0} = {call};\ndo_little();\nreturn near_{0};", ty.name()),
            (Some(ty), 1) => format!("{}\nreturn {};", ty.use_of(dice, &call), ty.value_or_zero(dice, &own.parameters)),
            _ => format!("return {call};"),
        }
    }

    /// Declares a wrapper, or attaches it in one of the ways that people do. `body` may call `parent__NAME`.
    pub fn wrap(&mut self, dice: &mut Dice, own: &Signature, body: &str) {
        let [save, attach] = self.define_hook(own, body);
        let name = &own.name;
        match dice.below(3) {
            _ if self.is_mutator => {}
            0 => self.init += &format!("{save}\n{attach}\n"),
            1 => {
                self.declarations += &format!("void() hook_{name} = {{ {save} {attach} }};\n");
                self.init += &format!("hook_{name}();\n");
            }
            _ => {
                let (save, attach) =
                    (save.replace(&format!("\"{name}\""), "name"), attach.replace(&format!("\"{name}\""), "name"));
                self.declarations += &format!("void(string name) hook_{name} = {{ {save} {attach} }};\n");
                self.init += &format!("hook_{name}(\"{name}\");\n");
            }
        }
    }

    /// Gives the statements by which a plain addon saves the function and attaches the hook.
    pub fn define_hook(&mut self, own: &Signature, body: &str) -> [String; 2] {
        let (name, [parent, hook]) =
            (&own.name, if self.is_mutator { ["parent__", "wrap__"] } else { ["inner_", "my_"] });
        self.declarations += &format!("var {} {parent}{name};\n", own.declared());
        self.declarations += &own.define(&format!("{hook}{name}"), &body.replace("parent__", parent));
        [
            format!("{parent}{name} = externvalue_function(PROGS_BASE, \"{name}\");"),
            format!("externset(PROGS_BASE, {hook}{name}, \"{name}\");"),
        ]
    }

    /// Calls a function of the game, which it takes to be as `own` says.
    pub fn call(&mut self, dice: &mut Dice, own: &Signature, arguments: Vec<String>) {
        let (name, list) = (&own.name, arguments.join(", "));
        let call = if self.is_mutator && !dice.one_in(4) {
            self.declarations += &format!("var {} game__{name};\n", own.declared());
            format!("game__{name}({list})")
        } else if arguments.len() <= 5 && dice.one_in(2) {
            let suffix = own.result.map(|ty| format!("_{}", ty.name())).unwrap_or_default();
            format!(
                "externcall{suffix}({})",
                [vec!["PROGS_BASE".to_owned(), format!("\"{name}\"")], arguments].concat().join(", ")
            )
        } else {
            self.declarations += &format!("var {} found_{name};\n", own.declared());
            self.init += &format!("found_{name} = externvalue_function(PROGS_BASE, \"{name}\");\n");
            format!("found_{name}({list})")
        };
        let statement = own.use_call(dice, &call);
        if dice.one_in(3) {
            self.declarations += &Self::procedure(&format!("use_{name}"), &statement);
            self.frame += &format!("use_{name}();\n");
        } else {
            self.frame += &format!("{statement}\n");
        }
    }

    pub fn write(&mut self, name: &str, ty: Type, value: &str) {
        if self.is_mutator {
            self.declarations += &format!("var {} game__{name};\n", ty.name());
            self.frame += &format!("game__{name} = {value};\n");
        } else {
            self.frame += &format!("externset(PROGS_BASE, {value}, \"{name}\");\n");
        }
    }

    pub fn read(&mut self, dice: &mut Dice, name: &str, ty: Type) {
        let mut value = format!("externvalue_{}(PROGS_BASE, \"{name}\")", ty.name());
        if self.is_mutator {
            self.declarations += &format!("var {} game__{name};\n", ty.name());
            value = format!("game__{name}");
        }
        self.frame += &(ty.use_of(dice, &value) + "\n");
    }

    fn procedure(name: &str, body: &str) -> String {
        Signature { name: String::new(), parameters: Vec::new(), result: None }.define(name, body)
    }

    pub fn source(&self) -> String {
        let (declarations, init, frame) = (&self.declarations, &self.init, format!("do_little();\n{}", self.frame));
        let (hook, attach) = match self.is_mutator {
            true => (Self::procedure("on__PlayerPostThink", &frame), ""),
            false => (
                "var void() inner_frame;\n".to_owned()
                    + &Self::procedure("my_frame", &format!("inner_frame();\n{frame}")),
                "inner_frame = externvalue_function(0, \"PlayerPostThink\"); externset(0, my_frame, \"PlayerPostThink\");",
            ),
        };
        format!("{HELPERS}{declarations}{hook}void() init =\n{{\n{init}{attach}\n}};\n")
    }
}
