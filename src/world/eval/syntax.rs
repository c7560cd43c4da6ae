//! An expression as a tree.

use super::error::Span;
use super::value::Value;

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub kind: Kind,
    pub span: Span,
    /// The number of nodes on the longest way down from it.
    pub height: usize,
}

/// `name`, or `progs::name`.
#[derive(Clone, Debug)]
pub(super) struct Name {
    pub progs: Option<Vec<u8>>,
    pub name: Vec<u8>,
}

/// An operator, and where it stands.
#[derive(Clone, Debug)]
pub(super) struct Operator(pub &'static str, pub Span);

impl Operator {
    pub(super) fn compares(&self) -> bool {
        ["==", "!=", "<", "<=", ">", ">="].contains(&self.0)
    }
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Literal(Value),
    Name(Name),
    /// `[x, y, z]`.
    Vector(Vec<Node>),
    /// `a.name`.
    Member(Box<Node>, Vec<u8>, Span),
    /// `a.(b)`.
    Indirect(Box<Node>, Box<Node>),
    Index(Box<Node>, Box<Node>),
    Call(Box<Node>, Vec<Node>),
    Unary(Operator, Box<Node>),
    Binary(Operator, Box<Node>, Box<Node>),
    /// `a ? b : c`.
    Choice(Box<Node>, Box<Node>, Box<Node>),
    /// `a = b`, or with an operator `a += b`.
    Assign(Option<Operator>, Box<Node>, Box<Node>),
    /// `a++`, which gives the old value.
    Step(Operator, Box<Node>),
    /// `a, b`.
    Sequence(Box<Node>, Box<Node>),
}

impl Kind {
    pub(super) fn height(&self) -> usize {
        let highest = |nodes: &[Node]| nodes.iter().map(|node| node.height).max().unwrap_or(0);
        1 + match self {
            Self::Literal(_) | Self::Name(_) => 0,
            Self::Vector(parts) => highest(parts),
            Self::Call(callee, arguments) => callee.height.max(highest(arguments)),
            Self::Member(a, ..) | Self::Unary(_, a) | Self::Step(_, a) => a.height,
            Self::Indirect(a, b)
            | Self::Index(a, b)
            | Self::Binary(_, a, b)
            | Self::Assign(_, a, b)
            | Self::Sequence(a, b) => a.height.max(b.height),
            Self::Choice(a, b, c) => a.height.max(b.height).max(c.height),
        }
    }
}
