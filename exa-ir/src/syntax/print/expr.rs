//! The parts of the tree that print on one line.

use std::fmt::{Display, Formatter, Result};

use crate::syntax::ast::*;
use crate::text::join;

/// `[a, b]`.
pub fn bracketed(items: impl IntoIterator<Item = impl Display>) -> String {
    format!("[{}]", join(items, ", "))
}

/// The item after its prefix, or nothing.
pub fn maybe(prefix: &str, item: &Option<impl Display>) -> String {
    item.as_ref().map_or(String::new(), |item| format!("{prefix}{item}"))
}

/// A string has no escape for a quote, so it holds at most one of the two kinds.
pub fn quoted(text: &str) -> String {
    if text.contains('"') { format!("'{text}'") } else { format!("\"{text}\"") }
}

impl Expr {
    fn binds(&self) -> Binds {
        match &*self.kind {
            ExprKind::Binary(op, ..) => op.binds().0,
            ExprKind::Not(_) => Binds::Not,
            ExprKind::Neg(_) => Binds::Negation,
            _ if self.as_number().is_some_and(f64::is_sign_negative) => Binds::Negation,
            _ => Binds::Primary,
        }
    }

    /// In parentheses, unless it binds at least as tightly as `least`.
    pub(super) fn operand(&self, least: Binds) -> impl Display {
        Operand(self, least)
    }
}

struct Operand<'a>(&'a Expr, Binds);

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        if self.0.binds() >= self.1 { self.0.fmt(f) } else { write!(f, "({})", self.0) }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match &*self.kind {
            ExprKind::Int(value) => write!(f, "{value}"),
            ExprKind::Real(value) => write!(f, "{value:?}"),
            ExprKind::Bool(value) => write!(f, "{value}"),
            ExprKind::Text(text) => f.write_str(&quoted(text)),
            ExprKind::Access(access) => access.fmt(f),
            ExprKind::Call(call) => call.fmt(f),
            ExprKind::Neg(operand) => write!(f, "-{}", operand.operand(Binds::Primary)),
            ExprKind::Not(operand) => write!(f, "!{}", operand.operand(Binds::Primary)),
            ExprKind::Binary(op, left, right) => {
                let (binds, left_binds, right_binds) = op.binds();
                let right_binds = if binds == Binds::Power { Binds::Primary } else { right_binds };
                write!(f, "{} {} {}", left.operand(left_binds), op.text(), right.operand(right_binds))
            }
            ExprKind::Complex(re, im) => write!(f, "({} + {} j)", re.operand(Binds::Sum), im.operand(Binds::Product)),
            ExprKind::Matrix(rows) => {
                write!(f, "{{{}}}", join(rows.iter().map(|row| format!("{{{}}}", join(row, ", "))), ", "))
            }
            ExprKind::Derivative(None) => f.write_str("\\Delta"),
            ExprKind::Derivative(Some(axes)) => write!(f, "\\partial_{{{axes}}}"),
        }
    }
}

impl Display for Name {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str(&self.text)
    }
}

impl Display for Equation {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "{} == {}", self.left.operand(Binds::Sum), self.right.operand(Binds::Sum))
    }
}

fn level_and_offset(level: &Option<Level>, offset: &Option<Offset>) -> String {
    maybe("@", level) + &maybe("@", &offset.as_ref().map(bracketed))
}

impl Display for Call {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "{}{}({})", self.name, level_and_offset(&self.level, &self.offset), join(&self.arguments, ", "))
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "{}{}{}", self.name, maybe("", &self.slot), level_and_offset(&self.level, &self.offset))?;
        f.write_str(&maybe(":", &self.entry.as_ref().map(bracketed)))?;
        self.subscripts.iter().try_for_each(|subscript| match subscript {
            Subscript::At(index) => write!(f, "[{index}]"),
            Subscript::Slice(first, end) => write!(f, "[{}:{}]", maybe("", first), maybe("", end)),
        })
    }
}

impl Display for Slot {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Slot::Active => f.write_str("<active>"),
            Slot::Next => f.write_str("<next>"),
            Slot::Previous => f.write_str("<previous>"),
            Slot::Fixed(slot) => write!(f, "<{slot}>"),
        }
    }
}

impl Display for Level {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let base = match (self.base, self.offset) {
            (LevelBase::Zero, number @ 0..) => return write!(f, "{number}"),
            (LevelBase::Current, -1) => return f.write_str("coarser"),
            (LevelBase::Current, 1) => return f.write_str("finer"),
            (LevelBase::Zero, _) => "0",
            (LevelBase::Coarsest, _) => "coarsest",
            (LevelBase::Finest, _) => "finest",
            (LevelBase::Current, _) => "current",
        };
        match self.offset {
            0 => f.write_str(base),
            offset => write!(f, "({base} {} {})", if offset < 0 { '-' } else { '+' }, offset.abs()),
        }
    }
}

impl Display for LevelSet {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            LevelSet::All => f.write_str("all"),
            LevelSet::One(level) => level.fmt(f),
            LevelSet::Range(first, last) => write!(f, "({first} to {last})"),
            LevelSet::Union(sets) => write!(f, "({})", join(sets, ", ")),
            LevelSet::But(set, without) => write!(f, "({set} but {without})"),
        }
    }
}

impl Display for Levels {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "@{}", self.set)
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Type::Complex(element) => write!(f, "Complex<{element}>"),
            Type::Matrix { element, rows, columns } => write!(f, "Matrix<{element}, {rows}, {columns}>"),
            scalar => write!(f, "{scalar:?}"),
        }
    }
}

impl Display for Localisation {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Localisation::Face(axis) => write!(f, "Face_{}", AXES[*axis]),
            other => write!(f, "{other:?}"),
        }
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Condition::None => f.write_str("None"),
            Condition::Neumann(None) => f.write_str("Neumann"),
            Condition::Neumann(Some(order)) => write!(f, "Neumann({order})"),
            Condition::Value(value) => value.operand(Binds::Sum).fmt(f),
        }
    }
}

impl Display for Reduction {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, " with reduction ({} : {})", self.op, self.target)
    }
}
