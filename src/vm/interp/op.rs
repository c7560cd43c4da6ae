//! The interpreter's operations. Operands are addresses, and `by` is a distance in operations.

use super::code::Counter;
use crate::isa::ir::{Label, Service};
use crate::isa::{Kind, Operation, Relation};
use crate::vm::native::Site;

/// Hands the common operations and conditions, each with the name of its own op, to another macro.
/// Any other goes through [`Op::Compute`] or [`Op::Branch`], and means the same.
macro_rules! with_specialised {
    ($user:ident) => {
        $user! {
            operations {
                AddFloats = Operation::Arith(Arith::Add, Kind::Float);
                SubFloats = Operation::Arith(Arith::Sub, Kind::Float);
                MulFloats = Operation::Arith(Arith::Mul, Kind::Float);
                DivFloats = Operation::Arith(Arith::Div, Kind::Float);
                AndFloats = Operation::Arith(Arith::And, Kind::Float);
                OrFloats = Operation::Arith(Arith::Or, Kind::Float);
                AddVectors = Operation::Arith(Arith::Add, Kind::Vector);
                SubVectors = Operation::Arith(Arith::Sub, Kind::Vector);
                ScaleVector = Operation::Arith(Arith::Mul, Kind::Vector);
                Dot = Operation::Dot;
                AddInts = Operation::Arith(Arith::Add, Kind::Int);
                SubInts = Operation::Arith(Arith::Sub, Kind::Int);
                MulInts = Operation::Arith(Arith::Mul, Kind::Int);
                DivInts = Operation::Arith(Arith::Div, Kind::Int);
                AndInts = Operation::Arith(Arith::And, Kind::Int);
                OrInts = Operation::Arith(Arith::Or, Kind::Int);
                XorInts = Operation::Arith(Arith::Xor, Kind::Int);
                ShlInt = Operation::Arith(Arith::Shl, Kind::Int);
                ShrInt = Operation::Arith(Arith::Shr, Kind::Int);
                IntToFloat = Operation::Convert(Kind::Int, Kind::Float);
                FloatToInt = Operation::Convert(Kind::Float, Kind::Int);
                NextFrameTime = Operation::NextFrameTime;
            }
            conditions {
                IfFloatsEqual, UnlessFloatsEqual = Equal Float;
                IfFloatLess, UnlessFloatLess = Less Float;
                IfFloatAtMost, UnlessFloatAtMost = LessOrEqual Float;
                IfFloatsOverlap, UnlessFloatsOverlap = Overlap Float;
                IfIntsEqual, UnlessIntsEqual = Equal Int;
                IfIntLess, UnlessIntLess = Less Int;
                IfIntAtMost, UnlessIntAtMost = LessOrEqual Int;
                IfIntsOverlap, UnlessIntsOverlap = Overlap Int;
                IfTextsEqual, UnlessTextsEqual = Equal String;
            }
        }
    };
}
pub(super) use with_specialised;

macro_rules! define_ops {
    (
        operations { $($name:ident = $operation:expr;)* }
        conditions { $($if:ident, $unless:ident = $relation:ident $kind:ident;)* }
    ) => {
        #[derive(Debug)]
        #[repr(u8)]
        pub(super) enum Op {
            $($name { dst: u32, a: u32, b: u32 },)*
            $($if { a: u32, b: u32, by: i32 }, $unless { a: u32, b: u32, by: i32 },)*
            Compute { operation: Operation, dst: u32, a: u32, b: u32 },
            Branch { relation: Relation, kind: Kind, negated: bool, a: u32, b: u32, by: i32 },
            TestToFloat { relation: Relation, kind: Kind, negated: bool, dst: u32, a: u32, b: u32 },
            TestToInt { relation: Relation, kind: Kind, negated: bool, dst: u32, a: u32, b: u32 },
            Jump { by: i32 },
            Loop { by: i32, cost: u32, label: Label },
            MoveWord { dst: u32, src: u32 },
            MoveVector { dst: u32, src: u32 },
            MoveWide { dst: u32, src: u32 },
            /// In this op and the next three, `world` is the address of that field of the world.
            LoadFieldWord { dst: u32, entity: u32, world: u32 },
            LoadFieldVector { dst: u32, entity: u32, world: u32 },
            StoreFieldWord { src: u32, entity: u32, world: u32 },
            StoreFieldVector { src: u32, entity: u32, world: u32 },
            LoadField { kind: Kind, dst: u32, entity: u32, field: u32 },
            StoreField { kind: Kind, src: u32, entity: u32, field: u32 },
            FieldAddress { dst: u32, entity: u32, field: u32 },
            Load { kind: Kind, dst: u32, pointer: u32, index: u32 },
            Store { kind: Kind, src: u32, pointer: u32, index: u32 },
            CheckIndex { index: u32, first: i32, count: u32 },
            Service { service: Service, dst: u32, a: u32, b: u32 },
            Call { callee: u32, site: Site, count: Counter },
            /// A move and then a return, as nearly every return is.
            ReturnWord { dst: u32, src: u32 },
            ReturnVector { dst: u32, src: u32 },
            Return,
        }

        impl Op {
            pub fn compute(operation: Operation, dst: u32, a: u32, b: u32) -> Self {
                use crate::isa::Arith;
                $(if operation == $operation {
                    return Self::$name { dst, a, b };
                })*
                Self::Compute { operation, dst, a, b }
            }

            pub fn branch(relation: Relation, kind: Kind, negated: bool, a: u32, b: u32, by: i32) -> Self {
                match (relation, kind, negated) {
                    $(
                        (Relation::$relation, Kind::$kind, false) => Self::$if { a, b, by },
                        (Relation::$relation, Kind::$kind, true) => Self::$unless { a, b, by },
                    )*
                    _ => Self::Branch { relation, kind, negated, a, b, by },
                }
            }
        }
    };
}
with_specialised!(define_ops);

const _: () = assert!(size_of::<Op>() == 16);
