//! What the operators make of values. Floats are computed as floats, so that results equal the game's.

use super::value::{Value, one};
use crate::value::{Type, truncate};

type Computed = Result<Value, String>;

pub(super) fn unary(sign: &str, operand: Value) -> Computed {
    Ok(match (sign, &operand) {
        ("+", Value::Float(_) | Value::Double(_) | Value::Int(_) | Value::Vector(_)) => operand,
        ("-", &Value::Float(number)) => Value::Float(0.0 - number),
        ("-", &Value::Double(number)) => Value::Double(-number),
        ("-", &Value::Int(number)) => Value::Int(number.wrapping_neg()),
        ("-", &Value::Vector(vector)) => Value::Vector(vector.map(|part| 0.0 - part)),
        ("~", &Value::Float(number)) => Value::Float(!truncate(number) as f32),
        ("~", &Value::Int(number)) => Value::Int(!number),
        _ => return Err(format!("{sign} does not take {}", one(operand.ty()))),
    })
}

pub(super) fn binary(sign: &str, left: &Value, right: &Value) -> Computed {
    let result = match sign {
        "==" | "!=" => are_equal(left, right).map(|are_equal| Value::truth(are_equal == (sign == "=="))),
        _ => match (left.number(), right.number()) {
            (Some(a), Some(b)) => return of_numbers(sign, (left, a), (right, b)),
            _ => of_others(sign, left, right),
        },
    };
    result.ok_or_else(|| format!("{sign} does not take {} and {}", one(left.ty()), one(right.ty())))
}

fn are_equal(left: &Value, right: &Value) -> Option<bool> {
    match (left, right) {
        (Value::Void, _) => None,
        (Value::String(_), Value::String(_)) => Some(left.bytes() == right.bytes()),
        (Value::Field(a, _), Value::Field(b, _)) => Some(a == b),
        _ if left.ty() == right.ty() => Some(left == right),
        (function @ Value::Function(_), zero) | (zero, function @ Value::Function(_)) => {
            (zero.number() == Some(0.0)).then(|| !function.is_true())
        }
        _ => Some(left.number()? == right.number()?),
    }
}

fn of_numbers(sign: &str, (left, a): (&Value, f64), (right, b): (&Value, f64)) -> Computed {
    let has = |ty| left.ty() == ty || right.ty() == ty;
    let whole = |value: &Value, number: f64| match *value {
        Value::Int(whole) => whole,
        _ if has(Type::Int) => number as i64,
        _ => truncate(number as f32).into(),
    };
    let (i, j) = (whole(left, a), whole(right, b));
    // A double has so many more bits that rounding twice gives the float's own result.
    let real = |number: f64| if has(Type::Double) { Value::Double(number) } else { Value::Float(number as f32) };
    let bits = |bits: i64| if has(Type::Int) { Value::Int(bits) } else { real(f64::from(bits as i32)) };
    let are_ints = left.ty() == Type::Int && right.ty() == Type::Int;
    let either = |whole: i64, number: f64| if are_ints { Value::Int(whole) } else { real(number) };
    Ok(match sign {
        "<" => Value::truth(a < b),
        "<=" => Value::truth(a <= b),
        ">" => Value::truth(a > b),
        ">=" => Value::truth(a >= b),
        "+" => either(i.wrapping_add(j), a + b),
        "-" => either(i.wrapping_sub(j), a - b),
        "*" => either(i.wrapping_mul(j), a * b),
        "/" | "%" if are_ints && j == 0 => return Err("an int is divided by zero".to_owned()),
        "/" => either(i.checked_div(j).unwrap_or(i), a / b),
        "%" => either(i.checked_rem(j).unwrap_or(0), a % b),
        "&" => bits(i & j),
        "|" => bits(i | j),
        "^" => bits(i ^ j),
        "<<" => bits(i.wrapping_shl(j as u32)),
        _ => bits(i.wrapping_shr(j as u32)),
    })
}

fn of_others(sign: &str, left: &Value, right: &Value) -> Option<Value> {
    Some(match (sign, left, right) {
        ("+", &Value::Vector(a), &Value::Vector(b)) => Value::Vector(a + b),
        ("-", &Value::Vector(a), &Value::Vector(b)) => Value::Vector(a - b),
        ("*", &Value::Vector(a), &Value::Vector(b)) => Value::Float(a.dot(b)),
        ("*", &Value::Vector(vector), factor) | ("*", factor, &Value::Vector(vector)) => {
            Value::Vector(vector * factor.number()? as f32)
        }
        ("/", &Value::Vector(vector), divisor) => {
            let divisor = divisor.number()? as f32;
            Value::Vector(vector.map(|part| part / divisor))
        }
        _ => return None,
    })
}
