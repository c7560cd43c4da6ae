//! Expressions of a wanted type. Each is one operand: whatever has an operator is in brackets.

use super::functions::{VALUES, value_signature};
use super::places::Access;
use super::types::{Passing, Signature, Ty};
use super::{Dialect, ENTITIES, Writer};

const FLOATS: [&str; 14] = ["0", "1", "2", "3", "5", "7", "-1", "-2", "-6", "0.5", "0.1", "-1.25", "100", "65537"];
const INTS: [i64; 11] = [0, 1, 2, 3, 7, 31, 255, -1, -5, 16_777_217, 2_147_483_647];
const WIDE_INTS: [i64; 4] = [4_294_967_296, 8_589_934_597, -5_000_000_000, 1_234_567_890_123_456_789];

impl Writer {
    pub(super) fn constant(&mut self, ty: Ty) -> String {
        match ty {
            Ty::Float => self.pick(&FLOATS).to_owned(),
            Ty::Vector => format!("'{}'", [(); 3].map(|()| self.pick(&FLOATS)).join(" ")),
            Ty::String => format!("\"{}\"", self.pick(&["", "a", "b", "ab", "quake"])),
            Ty::Entity => self.pick(&ENTITIES).to_owned(),
            Ty::Field => self.pick(&["health", "armorvalue", "velocity_y"]).to_owned(),
            Ty::Function => self.pick(&VALUES).to_owned(),
            Ty::Int => format!("{}i", self.pick(&INTS)),
            Ty::Unsigned => format!("{}u", self.pick(&INTS) as u32),
            Ty::Int64 => format!("{}ll", self.pick(&[&INTS[..], &WIDE_INTS].concat())),
            Ty::Unsigned64 => format!("{}ull", self.pick(&[&INTS[..], &WIDE_INTS].concat()).abs()),
            Ty::Double => self.pick(&["0.0d", "1.0d", "1.5d", "0.1d", "-2.25d", "8589934592.5d"]).to_owned(),
            Ty::Struct(_) => format!("the_{ty}"),
            Ty::Pointer(target) => format!("&the_{target}"),
        }
    }

    pub(super) fn expression(&mut self, ty: Ty, depth: u32) -> String {
        let is_struct = matches!(ty, Ty::Struct(_));
        match self.below(if depth == 0 { 4 } else { 14 }) {
            0 => match self.constant(ty) {
                signed if signed.starts_with(['-', '&']) => format!("({signed})"),
                constant => constant,
            },
            1..=3 => self.place(ty, Access::Read, depth),
            4..=6 => self.any_call(Some(ty), depth - 1).unwrap_or_else(|| self.operation(ty, depth - 1)),
            7 if !is_struct => {
                let condition = self.condition(depth - 1);
                format!("({condition} ? {} : {})", self.expression(ty, depth - 1), self.expression(ty, depth - 1))
            }
            8 if ty.is_plain() && self.has(Dialect::MODERN) && self.one_in(2) => format!("({})", self.update(ty, 1)),
            _ => self.operation(ty, depth - 1),
        }
    }

    fn operation(&mut self, ty: Ty, depth: u32) -> String {
        match ty {
            Ty::Float => self.float_operation(depth),
            Ty::Vector => self.vector_operation(depth),
            Ty::String => {
                let (a, b) = (self.expression(ty, depth), self.expression(ty, depth));
                format!("substring(strcat({a}, {b}), {}, 6)", self.below(2))
            }
            Ty::Pointer(&target) if self.has(Dialect::MODERN) => {
                format!("(&{})", self.place(target, Access::Address, depth))
            }
            _ if ty.is_number() => self.number_operation(ty, depth),
            _ => self.place(ty, Access::Read, depth),
        }
    }

    fn binary(&mut self, left: Ty, operators: &[&str], right: Ty, depth: u32) -> String {
        format!("({} {} {})", self.expression(left, depth), self.pick(operators), self.expression(right, depth))
    }

    fn float_operation(&mut self, depth: u32) -> String {
        let (ty, is_modern) = (Ty::Float, self.has(Dialect::MODERN));
        match self.below(16) {
            0 => self.binary(Ty::Vector, &["*"], Ty::Vector, depth),
            1 => format!("{}({})", self.pick(&["floor", "ceil", "fabs"]), self.expression(ty, depth)),
            2 if self.one_in(2) => format!("vlen({})", self.expression(Ty::Vector, depth)),
            2 => format!("strlen({})", self.expression(Ty::String, depth)),
            3 => format!("({} / (fabs({}) + 1))", self.expression(ty, depth), self.expression(ty, depth)),
            4 | 5 => self.truth(ty, depth),
            6 | 7 if is_modern => self.conversion(ty, depth),
            8 if is_modern => format!("({}).{}", self.expression(Ty::Vector, depth), self.pick(&["x", "y", "z"])),
            9 if is_modern => format!("({}{})", self.pick(&["-", "~"]), self.expression(ty, depth)),
            10 if is_modern && self.has(Dialect::INTS) => match self.one_in(2) {
                true => self.binary(Ty::Int, &["+", "-", "*"], ty, depth),
                false => self.binary(ty, &["+", "-", "*"], Ty::Int, depth),
            },
            11 if self.has(Dialect::BYTES) => {
                format!("((float)strcat({}, \"end\")[{}])", self.expression(Ty::String, depth), self.below(3))
            }
            _ => self.binary(ty, &["+", "+", "-", "-", "*", "&", "|"], ty, depth),
        }
    }

    fn vector_operation(&mut self, depth: u32) -> String {
        let (ty, is_modern) = (Ty::Vector, self.has(Dialect::MODERN));
        let factor = if self.has(Dialect::INTS) && is_modern && self.one_in(3) { Ty::Int } else { Ty::Float };
        match self.below(9) {
            0 => self.binary(ty, &["*"], factor, depth),
            1 => self.binary(factor, &["*"], ty, depth),
            2 if is_modern => {
                format!("({} / (fabs({}) + 1))", self.expression(ty, depth), self.expression(Ty::Float, depth))
            }
            3..=5 if is_modern => format!("([{}])", [(); 3].map(|()| self.expression(Ty::Float, depth)).join(", ")),
            _ => self.binary(ty, &["+", "-"], ty, depth),
        }
    }

    /// For integers and doubles.
    fn number_operation(&mut self, ty: Ty, depth: u32) -> String {
        let is_modern = self.has(Dialect::MODERN);
        let operation = match self.below(10) {
            0 | 1 if is_modern => return self.conversion(ty, depth),
            2 if is_modern => return self.truth(ty, depth),
            3 if ty == Ty::Double => self.binary(ty, &["/"], ty, depth),
            // FTE dies of a 64-bit division by zero.
            3 if is_modern && (ty != Ty::Unsigned64 || self.has(Dialect::LATEST)) => {
                let (dividend, divisor) = (self.expression(ty, depth), self.expression(ty, depth));
                format!("({dividend} {} ({ty})(((int){divisor} & 1023i) + 1i))", self.pick(&["/", "/", "%"]))
            }
            4 if ty.is_integer() && self.has(Dialect::UNSIGNED) => {
                let (value, count) = (self.expression(ty, depth), self.expression(Ty::Int, depth));
                format!("({value} {} ({count} & {}i))", self.pick(&["<<", ">>"]), 32 * self.words(ty) - 1)
            }
            5 if ty.is_integer() && self.has(Dialect::UNSIGNED) => self.binary(ty, &["^"], ty, depth),
            6 if ty.is_integer() => self.binary(ty, &["&", "|"], ty, depth),
            _ => self.binary(ty, &["+", "-", "*"], ty, depth),
        };
        if is_modern { format!("(({ty}){operation})") } else { operation }
    }

    fn conversion(&mut self, ty: Ty, depth: u32) -> String {
        let from = self.any_type(Ty::is_number);
        let is_direct = self.has(Dialect::LATEST)
            || ![ty, from].iter().any(|ty| matches!(ty, Ty::Unsigned | Ty::Unsigned64))
            || ty.is_integer() == from.is_integer();
        format!(
            "(({ty}){}{})",
            if is_direct {
                ""
            } else if self.has(Dialect::WIDE) {
                "(__int64)"
            } else {
                "(int)"
            },
            self.expression(from, depth)
        )
    }

    /// A condition as a number.
    fn truth(&mut self, ty: Ty, depth: u32) -> String {
        let test = self.test(depth);
        match (self.has(Dialect::INTS), self.has(Dialect::MODERN)) {
            (false, _) => test,
            (true, false) => format!("({test} ? 1 : 0)"),
            (true, true) => format!("(({ty}){}{test})", if ty == Ty::Unsigned64 { "(int)" } else { "" }),
        }
    }

    pub(super) fn condition(&mut self, depth: u32) -> String {
        if !self.one_in(4) {
            return self.test(depth);
        }
        let ty = self.tested_type();
        self.expression(ty, depth)
    }

    fn tested_type(&mut self) -> Ty {
        let is_latest = self.has(Dialect::LATEST);
        self.any_type(|ty| {
            !matches!(ty, Ty::Struct(_) | Ty::Field | Ty::Pointer(_)) && (is_latest || ty != Ty::Unsigned64)
        })
    }

    fn test(&mut self, depth: u32) -> String {
        let is_modern = self.has(Dialect::MODERN);
        let ty = self.tested_type();
        match self.below(6) {
            0 => format!("(!{})", self.expression(ty, depth)),
            1 | 2 if depth > 0 => {
                format!("({} {} {})", self.test(depth - 1), self.pick(&["&&", "||"]), self.test(depth - 1))
            }
            3 if is_modern => self.binary(ty, &["&&", "||"], Ty::Float, depth),
            // The old compiler folds logic on constants to an int, whatever the target.
            3 => {
                let left = self.plain_variable(Ty::Float);
                format!("({left} {} {})", self.pick(&["&&", "||"]), self.expression(Ty::Float, depth))
            }
            _ if ty.is_number() => {
                let other = if ty == Ty::Int && is_modern && self.one_in(3) { Ty::Float } else { ty };
                let (left, right) = if self.one_in(2) { (ty, other) } else { (other, ty) };
                self.binary(left, &["<", "<=", ">", ">=", "==", "!="], right, depth)
            }
            // For strings that differ, FTE's `!=` gives what `strcmp` does.
            _ if ty == Ty::String && self.one_in(2) => format!("({} ? 1 : 0)", self.binary(ty, &["!="], ty, depth)),
            _ if ty == Ty::String => self.binary(ty, &["=="], ty, depth),
            _ => self.binary(ty, &["==", "!="], ty, depth),
        }
    }

    /// A call with this result, or with any, if there is a function to call.
    pub(super) fn any_call(&mut self, result: Option<Ty>, depth: u32) -> Option<String> {
        let suits = |callee: &&Signature| result.is_none() || callee.result == result;
        let callees: Vec<_> = self.callees.iter().filter(suits).cloned().collect();
        let mut callee = (!callees.is_empty()).then(|| self.pick(&callees))?;
        if VALUES.contains(&callee.name.as_str()) && !self.one_in(4) {
            callee = value_signature(self.place(Ty::Function, Access::Read, depth));
        }
        Some(self.call(&callee, depth))
    }

    pub(super) fn call(&mut self, callee: &Signature, depth: u32) -> String {
        let depth = if callee.parameters.len() > 4 { depth.min(1) } else { depth };
        let mut arguments = Vec::new();
        for &(ty, passing) in &callee.parameters {
            match passing {
                Passing::Optional if self.one_in(3) => {}
                Passing::Value | Passing::Optional => arguments.push(self.expression(ty, depth)),
                Passing::Out | Passing::InOut => arguments.push(self.plain_variable(ty)),
            }
        }
        for _ in 0..if callee.is_variadic { self.below(4) } else { 0 } {
            arguments.push(self.expression(Ty::Float, depth));
        }
        format!("{}({})", callee.name, arguments.join(", "))
    }
}
