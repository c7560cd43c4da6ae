//! Assignments, branches, loops and printing.

use super::places::Access;
use super::types::Ty;
use super::{Dialect, Writer};

/// Each level of nesting has a loop counter of its own.
const MAX_NESTING: u32 = 2;

impl Writer {
    pub(super) fn statement(&mut self, nesting: u32, may_break: bool) {
        let ty = self.any_type(|_| true);
        match self.below(if nesting < MAX_NESTING { 16 } else { 11 }) {
            0..=3 => {
                let place = self.place(ty, Access::Write, 2);
                self.assign(&place, ty, 3);
            }
            4 | 5 => {
                let ty = self.any_type(Ty::is_plain);
                let update = self.update(ty, 2);
                self.line(update + ";");
            }
            6..=8 => {
                let value = self.expression(ty, if matches!(ty, Ty::Struct(_)) { 0 } else { 2 });
                self.show(&value, ty);
            }
            9 => {
                let call = self.any_call(None, 2);
                self.line(call.map_or(String::new(), |call| call + ";"));
            }
            10 => {
                self.start_if();
                match may_break {
                    true => self.pick(&[Self::break_out, Self::go_round])(self),
                    false => self.leave(1),
                }
            }
            11 | 12 => {
                self.start_if();
                self.block(nesting, may_break);
                if self.one_in(2) {
                    self.line("else");
                    self.block(nesting, may_break);
                }
            }
            13 | 14 => self.repeat(nesting),
            _ => self.switch(nesting),
        }
    }

    fn break_out(&mut self) {
        self.line("break;");
    }

    fn go_round(&mut self) {
        self.line("continue;");
    }

    fn start_if(&mut self) {
        let condition = self.condition(1);
        self.line(format!("if ({condition})"));
    }

    fn block(&mut self, nesting: u32, may_break: bool) {
        self.line("{");
        for _ in 0..1 + self.below(2) {
            self.statement(nesting + 1, may_break);
        }
        self.line("}");
    }

    fn repeat(&mut self, nesting: u32) {
        let (counter, times) = (format!("i{nesting}"), 2 + self.below(2));
        let (start, end) = match self.below(4) {
            0 => (format!("{counter} = {times};\nwhile ({counter} > 0)\n{{\n{counter} -= 1;"), "}".to_owned()),
            1 if self.has(Dialect::MODERN) => {
                (format!("{counter} = 0;\ndo\n{{\n{counter}++;"), format!("}} while ({counter} < {times});"))
            }
            2 if self.has(Dialect::MODERN) => {
                let label = self.new_name("again");
                self.line(format!("{counter} = {times};\n{label}:"));
                self.block(nesting, false);
                return self.line(format!("if (--{counter} > 0) goto {label};"));
            }
            _ => (format!("for ({counter} = 0; {counter} < {times}; {counter}++)\n{{"), "}".to_owned()),
        };
        self.line(start);
        self.line(format!("the_float = the_float + {counter};"));
        self.block(nesting, true);
        self.line(end);
    }

    fn switch(&mut self, nesting: u32) {
        let is_modern = self.has(Dialect::MODERN);
        let ty = self.any_type(|ty| ty == Ty::Float || is_modern && matches!(ty, Ty::Int | Ty::String | Ty::Vector));
        let subject = self.expression(ty, 1);
        let (subject, cases) = match ty {
            Ty::String => (subject, ["\"\"", "\"a\"", "\"quake\""]),
            Ty::Vector => (format!("[{subject} * '1 0 0' & 3, 1, 2]"), ["'0 1 2'", "'1 1 2'", "'2 1 0'"]),
            Ty::Int => (subject + " & 7i", ["0i", "1i", "3i .. 6i"]),
            _ => (subject + " & 7", ["0", "1", "3 .. 6"]),
        };
        self.line(format!("switch ({subject})\n{{"));
        for label in cases.map(|case| format!("case {case}:")).into_iter().chain(["default:".to_owned()]) {
            if !is_modern || !self.one_in(4) {
                self.line(label);
                self.statement(MAX_NESTING.max(nesting), false);
                if !self.one_in(4) {
                    self.break_out();
                }
            }
        }
        self.line("}");
    }

    pub(super) fn leave(&mut self, depth: u32) {
        let value = self.result.map_or(String::new(), |ty| self.expression(ty, depth));
        self.line(format!("return {value};"));
    }

    pub(super) fn assign(&mut self, place: &str, ty: Ty, depth: u32) {
        match ty {
            Ty::Struct(index) if !self.has(Dialect::MODERN) => {
                for member in self.structs[index].clone() {
                    self.assign(&format!("{place}.{}", member.name), member.ty, depth.min(1));
                }
            }
            _ => {
                let value = self.expression(ty, depth);
                self.line(format!("{place} = {value};"));
            }
        }
    }

    /// An assignment with an operator, or a step.
    pub(super) fn update(&mut self, ty: Ty, depth: u32) -> String {
        let (place, is_modern) = (self.place(ty, Access::Update, depth - 1), self.has(Dialect::MODERN));
        let (operator, operand) = match (ty, self.below(8)) {
            (Ty::Float | Ty::Int, 0) if is_modern => return place + self.pick(&["++", "--"]),
            (Ty::Float | Ty::Int, 1) if is_modern => return format!("{}{place}", self.pick(&["++", "--"])),
            (Ty::Float, 2) if is_modern => return place + " /= 4",
            (Ty::Float | Ty::Int, 3) if is_modern => (self.pick(&["|=", "&=", "&~="]), ty),
            (Ty::Vector, 0 | 1) if is_modern => ("*=", Ty::Float),
            (_, 4) if is_modern && ty != Ty::Vector => ("*=", ty),
            (Ty::Int, _) if !is_modern => ("=", ty),
            _ => (self.pick(&["+=", "-=", "="]), ty),
        };
        format!("{place} {operator} {}", self.expression(operand, depth - 1))
    }

    /// Prints a value. What engines number differently is printed by what it leads to.
    pub(super) fn show(&mut self, value: &str, ty: Ty) {
        let (kind, value) = match ty {
            Ty::Float => ("float", value.to_owned()),
            Ty::Vector => ("vector", value.to_owned()),
            Ty::String => ("string", value.to_owned()),
            Ty::Int => ("int", value.to_owned()),
            Ty::Unsigned => ("int", format!("(int){value}")),
            Ty::Int64 => ("wide", value.to_owned()),
            Ty::Unsigned64 => ("wide", format!("(__int64){value}")),
            Ty::Double => ("double", value.to_owned()),
            Ty::Entity | Ty::Field | Ty::Function | Ty::Pointer(_) => {
                self.line(format!("the_{ty} = {value};"));
                return match ty {
                    Ty::Entity => self.show("the_entity.frags", Ty::Float),
                    Ty::Field => self.show("first.the_field_t", Ty::Float),
                    Ty::Pointer(&target) => self.show(&format!("(*the_{ty})"), target),
                    _ => self.show("((the_function_t == value0) ? 0 : 1)", Ty::Float),
                };
            }
            Ty::Struct(index) => {
                for member in self.structs[index].clone() {
                    self.elements(&member, &[])
                        .iter()
                        .for_each(|part| self.show(&format!("{value}.{part}"), member.ty));
                }
                return;
            }
        };
        let label = self.new_name("");
        self.line(format!("show_{kind}(\"{label}\", {value});"));
    }
}
