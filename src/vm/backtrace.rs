//! Raises faults, and builds their backtraces while the calls unwind. A call that succeeds pays nothing for this.

use super::native::{Fuel, Site, Trap};
use super::running::Outer;
use super::{Fault, FaultKind, Frame, Hook, Machine, Position};
use crate::isa::Meaning;
use crate::link::Unit;
use crate::text::Shown;
use crate::value::{Entity, Func, Str, Type};

/// How much of a string is shown.
const SHOWN_BYTES: usize = 80;

impl Machine {
    /// A value as people read it, such as `entity 3 (monster_dog)`. Words that are missing count as zero.
    pub(crate) fn describe(&self, ty: Type, words: &[u32]) -> String {
        let word = |index: usize| words.get(index).copied().unwrap_or(0);
        let (float, wide) = (|index| f32::from_bits(word(index)), u64::from(word(0)) | u64::from(word(1)) << 32);
        match ty {
            Type::Float => float(0).to_string(),
            Type::Vector => format!("'{} {} {}'", float(0), float(1), float(2)),
            Type::String => {
                let text = self.string(Str(word(0)));
                let (shown, rest) = text.split_at(text.len().min(SHOWN_BYTES));
                format!("\"{}\"{}", Shown(shown), if rest.is_empty() { "" } else { "..." })
            }
            Type::Entity => self.describe_entity(Entity(word(0))),
            Type::Function if word(0) == 0 => "null".to_owned(),
            Type::Function => self.describe_function(Func(word(0))),
            Type::Field => match self.fields().iter().find(|field| field.offset == word(0)) {
                Some(field) => format!(".{}", Shown(&field.name)),
                None => format!("field {}", word(0)),
            },
            Type::Int => (word(0) as i32).to_string(),
            Type::Uint => word(0).to_string(),
            Type::Int64 => (wide as i64).to_string(),
            Type::Uint64 => wide.to_string(),
            Type::Double => f64::from_bits(wide).to_string(),
            Type::Void | Type::Pointer | Type::Other(_) => format!("{:#x}", word(0)),
        }
    }

    pub(crate) fn describe_entity(&self, entity: Entity) -> String {
        if entity == Entity::WORLD {
            return "world".to_owned();
        }
        if !self.is_entity(entity) {
            return format!("{:#x} (no entity)", entity.0);
        }
        let class = self.field("classname").map_or(&b""[..], |field| self.string(self.get(entity, field)));
        let class = Shown(&class[..class.len().min(SHOWN_BYTES)]);
        match (self.number(entity), self.is_free(entity), class.0.is_empty()) {
            (number, false, true) => format!("entity {number}"),
            (number, false, false) => format!("entity {number} ({class})"),
            (number, true, true) => format!("entity {number} (removed)"),
            (number, true, false) => format!("entity {number} ({class}, removed)"),
        }
    }

    /// The function that called the running builtin, and where it stands.
    pub fn describe_caller(&self) -> String {
        self.describe_site(self.running.site)
    }

    /// The function that a statement is in, and where that is.
    pub(super) fn describe_site(&self, site: Site) -> String {
        let (unit, statement) = self.plan.locate_statement(site.statement());
        let Some(index) = unit.module.function_at(statement) else { return "the host".to_owned() };
        format!("{} ({})", self.describe_function(unit.function(index)), position(unit, index, statement))
    }

    /// Names the global or the field that a call went through, if it can be told.
    fn describe_callee(&self, site: Site) -> String {
        let (unit, statement) = self.plan.locate_statement(site.statement());
        let code = unit.module.code().get(..=statement as usize).unwrap_or_default();
        let name =
            |slot: u32| unit.module.globals().find(|(_, symbol)| symbol.slot == slot).map(|(name, _)| Shown(name));
        let Some((call, before)) = code.split_last().filter(|(call, _)| call.is_call()) else {
            return String::new();
        };
        const STATEMENTS_FOR_ARGUMENTS: usize = 16;
        let source =
            before.iter().rev().take(STATEMENTS_FOR_ARGUMENTS).find(|earlier| earlier.operands[2] == call.operands[0]);
        let field = source
            .filter(|source| matches!(source.meaning(), Meaning::LoadField(_)))
            .and_then(|load| name(load.operands[1]));
        let global = name(call.operands[0]).map(|name| format!(", {name}"));
        global.or(field.map(|name| format!(", the field .{name}"))).unwrap_or_default()
    }

    /// Starts to unwind.
    #[cold]
    pub(super) fn raise(&mut self, mut fault: Fault) -> Fuel {
        if fault.0.this.is_none() {
            fault = self.explain(fault);
            fault.0.this = Some(self.describe_entity(self.this()));
        }
        self.running.raise(fault)
    }

    #[cold]
    pub(super) fn raise_in_builtin(&mut self, mut fault: Fault, function: Func) -> Fuel {
        let name = self.describe_function(self.functions.target(function));
        fault.0.frames.push(Frame { function, name, arguments: Vec::new(), position: None });
        self.raise(fault)
    }

    #[cold]
    pub(super) fn trap(&mut self, trap: Trap, value: u32) -> Fuel {
        let limits = self.config.limits;
        self.raise(match trap {
            Trap::Unwind => return Fuel::FAULTED,
            Trap::Entity => self.entities.bad_entity(value),
            Trap::Field => Fault::of(FaultKind::BadField, format!("{value:#x} is used as a field, and is not one")),
            Trap::Read => Fault::bad_pointer("read", value),
            Trap::Write => Fault::bad_pointer("write", value),
            Trap::Index => Fault::of(FaultKind::BadIndex, format!("the index {} is outside its array", value as i32)),
            Trap::Depth => Fault::of(FaultKind::Depth, format!("calls nest more than {} deep", limits.depth)),
            Trap::Stack => Fault::of(FaultKind::Depth, "calls nest too deeply for the stack of this thread"),
        })
    }

    /// For running code that has overdrawn its fuel or its depth: gives it more, or raises the fault.
    #[cold]
    pub(super) fn refuel(&mut self, left: Fuel) -> Fuel {
        match if left.is_negative() { self.budget.next_portion(left, &self.strings) } else { Ok(left) } {
            Ok(fuel) if fuel.0 & Fuel::TOO_DEEP != 0 => self.trap(Trap::Depth, 0),
            Ok(fuel) => fuel,
            Err(fault) => self.raise(fault),
        }
    }

    #[cold]
    pub(super) fn bad_call(&self, function: Func, site: Site) -> Fault {
        let Some((unit, index)) = self.plan.locate_function(self.functions.target(function)) else {
            return match function {
                Func::NULL => {
                    Fault::of(FaultKind::NullCall, format!("call of a null function{}", self.describe_callee(site)))
                }
                _ => Fault::of(FaultKind::BadFunction, format!("call of {:#x}, which is no function", function.0)),
            };
        };
        let number = unit.module.progs().functions[index as usize].entry.unsigned_abs();
        let name = match unit.module.function_name(index) {
            b"" => format!("#{number}"),
            name => format!("{} (#{number})", Shown(name)),
        };
        Fault::of(
            FaultKind::MissingBuiltin,
            format!("{} calls the builtin {name}, which this host lacks", self.describe_site(site)),
        )
    }

    /// Adds a call to the backtrace of the fault that is unwinding.
    #[cold]
    pub(super) fn record_frame(&mut self, routine: Func, statement: u32, mut words: &[u32]) {
        let Some((unit, index)) = self.plan.locate_function(routine) else { return };
        let mut arguments = Vec::new();
        for parameter in unit.module.parameters(index) {
            let own;
            (own, words) = words.split_at(words.len().min(parameter.words as usize));
            arguments.push(match parameter.declared {
                Some((name, ty)) => format!("{} = {}", Shown(name), self.describe(ty, own)),
                None => self.describe(guess_type(own), own),
            });
        }
        let (name, position) = (self.describe_function(routine), Some(position(unit, index, statement)));
        self.running.add_frame(Frame { function: routine, name, arguments, position });
    }

    /// Ends the unwinding at a call from the host or a builtin.
    #[cold]
    pub(super) fn take_fault(&mut self, outer: Outer) -> Fault {
        self.abandon_probes();
        let mut fault = self.running.take_fault(&mut self.memory, outer);
        if !self.is_running() && matches!(fault.kind(), FaultKind::Depth | FaultKind::Runaway) {
            self.explain_double_hook(&mut fault);
        }
        fault
    }

    /// Names the cause of an endless recursion, if that is a hook which was attached twice.
    fn explain_double_hook(&self, fault: &mut Fault) {
        let recurses =
            |hook: &&Hook| fault.frames().iter().filter(|frame| frame.function == hook.installed).count() > 1;
        if let Some(hook) = self.addons.hooks().iter().filter(|hook| hook.attached_twice).find(recurses) {
            fault.0.message = format!("{}, so it calls itself ({})", self.describe_double_hook(hook), fault.message());
        }
    }

    pub(super) fn describe_double_hook(&self, hook: &Hook) -> String {
        let file = self.unit(hook.by).module.file_name().escape_debug();
        format!("{file} attached its hook {} to {} twice", self.describe_function(hook.installed), Shown(&hook.name))
    }
}

fn position(unit: &Unit, function: u32, statement: u32) -> Position {
    let source = unit.module.source_line(function, statement).map(|(file, line)| (Shown(file).to_string(), line));
    Position { progs: unit.id, file: unit.module.file_name().escape_debug().to_string(), statement, source }
}

/// The type that an argument without a definition most likely has.
fn guess_type(words: &[u32]) -> Type {
    match *words {
        [_, _, _] => Type::Vector,
        [word] if word == 0 || f32::from_bits(word).is_normal() => Type::Float,
        _ => Type::Void,
    }
}
