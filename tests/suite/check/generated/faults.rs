//! The mistakes that are planted in a sound set.

use multiprogs::check::Rule;

use super::addon::Addon;
use super::games::Game;
use super::values::{Dice, Signature, Type};

macro_rules! faults {
    ($($name:ident => $($rule:ident)|+,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Fault { $($name,)* }

        impl Fault {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            /// The rules of which one must find it.
            pub fn rules(self) -> &'static [Rule] {
                match self { $(Self::$name => &[$(Rule::$rule),+],)* }
            }
        }
    };
}

faults! {
    MisspeltHook => MissingName,
    MisspeltCall => MissingName,
    HookParameter => WrongSignature,
    SurplusParameter => WrongSignature,
    NoResult => WrongSignature,
    HookResult => WrongSignature,
    Argument => WrongSignature,
    MissingArgument => WrongSignature,
    ResultUse => WrongSignature,
    EventParameter => WrongSignature,
    BuiltinParameter => WrongSignature,
    GlobalWritten => WrongType,
    GlobalRead => WrongType,
    FieldType => FieldType,
    NullFunction => NullFunction,
    PrivateCopy => PrivateCopy,
    MisspeltField => UnwrittenField,
    TakenParm => TakenParm,
    UncalledHook => UncalledHook,
    SilencedHook => SilencedHook,
    DoubleHook => DoubleHook,
    RecursiveHook => RecursiveHook,
    CompetingWrites => CompetingWrites,
    EarlyEntities => EarlyEntities,
}

impl Fault {
    /// Whether only a mutator, or only a plain addon, can make this mistake.
    pub fn needs_mutator(self) -> Option<bool> {
        match self {
            Self::EventParameter | Self::BuiltinParameter | Self::TakenParm | Self::UncalledHook => Some(true),
            Self::MissingArgument | Self::DoubleHook | Self::RecursiveHook => Some(false),
            _ => None,
        }
    }

    /// Puts it in the last addon.
    pub fn plant(self, dice: &mut Dice, game: &Game, addons: &mut [Addon]) {
        let [first, .., addon] = addons else { panic!("a set has two addons at least") };
        let suits = |function: &Signature| match self {
            Self::HookParameter | Self::Argument | Self::MissingArgument => !function.parameters.is_empty(),
            Self::SurplusParameter => function.parameters.len() < 8,
            Self::NoResult | Self::HookResult | Self::ResultUse => function.result.is_some(),
            Self::SilencedHook => !first.taken.contains(&function.name),
            _ => true,
        };
        let mut own = addon.take(dice, game, suits);
        let (index, (global, ty)) = (dice.below(own.parameters.len().max(1)), &game.globals[3]);
        match self {
            Self::MisspeltHook | Self::MisspeltCall => own.name.insert(2, 'q'),
            Self::HookParameter | Self::Argument => own.parameters[index] = own.parameters[index].other(dice),
            Self::SurplusParameter => own.parameters.push(dice.pick(&Type::PLAIN)),
            Self::MissingArgument => own.parameters.truncate(index),
            Self::NoResult => own.result = None,
            Self::HookResult | Self::ResultUse => own.result = own.result.map(|ty| ty.other(dice)),
            _ => {}
        }
        let arguments: Vec<String> = own.parameters.iter().map(|ty| ty.value(dice, &[])).collect();
        let own_result = own.result.map(|ty| format!("return {};", ty.value(dice, &[]))).unwrap_or_default();
        let calling_on = Addon::calling_on(dice, &own);
        match self {
            Self::MisspeltHook | Self::SurplusParameter | Self::NoResult => addon.wrap(dice, &own, &calling_on),
            Self::HookParameter => {
                let body = own.use_all(dice) + &calling_on;
                addon.wrap(dice, &own, &body);
            }
            Self::HookResult => {
                let passed = Vec::from_iter((0..own.parameters.len()).map(|index| format!("p{index}"))).join(", ");
                addon.wrap(dice, &own, &format!("parent__{}({passed});\n{own_result}", own.name));
            }
            Self::MisspeltCall | Self::Argument | Self::MissingArgument | Self::ResultUse => {
                addon.call(dice, &own, arguments)
            }
            Self::EventParameter | Self::BuiltinParameter => {
                let events = [("chat", Type::String), ("impulse", Type::Float), ("death", Type::Entity)];
                let builtins = [("dprint", Type::String), ("vlen", Type::Vector), ("nextent", Type::Entity)];
                let (name, ty) = dice.pick(if self == Self::EventParameter { &events } else { &builtins });
                let hook = Signature { name: format!("on__{name}"), parameters: vec![ty.other(dice)], result: None };
                addon.declarations += &hook.define(&hook.name, &hook.use_all(dice));
            }
            Self::GlobalWritten => {
                let wrong = ty.other(dice);
                addon.write(global, wrong, &wrong.value(dice, &[]));
            }
            Self::GlobalRead => {
                let wrong = ty.other(dice);
                addon.read(dice, global, wrong);
            }
            Self::FieldType => {
                addon.declarations += ".string attack_finished;\n";
                addon.frame += "dprint(self.attack_finished);\n";
            }
            Self::NullFunction => {
                addon.declarations += &format!("var {} {};\n", own.declared(), own.name);
                addon.frame += &format!("{}({});\n", own.name, arguments.join(", "));
            }
            Self::PrivateCopy => {
                addon.declarations += &format!("{} {global};\n", ty.name());
                addon.frame += &if dice.one_in(2) {
                    ty.use_of(dice, global)
                } else {
                    format!("{global} = {};", ty.value(dice, &[]))
                };
            }
            Self::MisspeltField => {
                addon.declarations += ".float atack_finished;\n";
                addon.frame += &Type::Float.use_of(dice, "self.atack_finished");
            }
            Self::TakenParm => {
                addon.declarations += &format!("void() on__SetChangeParms = {{ parm{} = time; }};\n", 1 + dice.below(2))
            }
            Self::UncalledHook => {
                addon.declarations += &format!("void() on__{} = {{ do_little(); }};\n", game.uncalled)
            }
            Self::SilencedHook => {
                first.wrap(dice, &own, &calling_on);
                addon.wrap(dice, &own, &own_result);
                let (parent, list) = (if addon.is_mutator { "parent__" } else { "inner_" }, arguments.join(", "));
                let unused = Signature { parameters: vec![Type::Float; dice.below(2)], result: None, ..own.clone() };
                addon.declarations += &unused.define("CallOn", &format!("{parent}{}({list});", own.name));
            }
            Self::DoubleHook | Self::RecursiveHook => {
                let [save, attach] = addon.define_hook(&own, &calling_on);
                let steps =
                    if self == Self::DoubleHook { vec![&save, &attach, &save, &attach] } else { vec![&attach, &save] };
                for (number, step) in steps.into_iter().enumerate() {
                    addon.declarations += &format!("void() step{number} = {{ {step} }};\n");
                    addon.init += &format!("step{number}();\n");
                }
            }
            Self::CompetingWrites => {
                addon.frame += dice.pick(&["if (self.impulse < 21) self.frags = 5;", "self.frags = 5;"])
            }
            Self::EarlyEntities => addon.init += dice.pick(&["kept_entity = spawn();", "kept_float = world.health;"]),
        }
    }
}
