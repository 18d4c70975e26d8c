//! Arithmetic on formulas. Zeros and ones fold away, so a term that is absent leaves no trace.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::iter::Sum;
use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::source::Span;
use crate::syntax::ast::*;

pub fn real(value: f64, span: Span) -> Expr {
    Expr::new(ExprKind::Real(value), span)
}

pub fn is_zero(expr: &Expr) -> bool {
    expr.as_number() == Some(0.0)
}

pub fn select(condition: Expr, chosen: Expr, other: Expr) -> Expr {
    if chosen.as_number().is_some() && chosen.as_number() == other.as_number() {
        return chosen;
    }
    let span = other.span;
    Expr::call("select", vec![condition, chosen, other], span)
}

pub fn if_zero(tested: &Expr, chosen: Expr, other: Expr) -> Expr {
    match tested.as_number() {
        Some(0.0) => chosen,
        Some(_) => other,
        None => select(Expr::binary(BinaryOp::Equal, tested.clone(), real(0.0, tested.span)), chosen, other),
    }
}

fn combined(op: BinaryOp, a: Expr, b: Expr, evaluate: fn(f64, f64) -> f64) -> Expr {
    match a.as_number().zip(b.as_number()).map(|(a, b)| evaluate(a, b)).filter(|value| value.is_finite()) {
        Some(value) => real(value + 0.0, a.span),
        None => Expr::binary(op, a, b),
    }
}

impl Neg for Expr {
    type Output = Expr;
    fn neg(self) -> Expr {
        match (&*self.kind, self.as_number()) {
            (_, Some(value)) => real(0.0 - value, self.span),
            (ExprKind::Neg(inner), _) => inner.clone(),
            _ => Expr::new(ExprKind::Neg(self.clone()), self.span),
        }
    }
}

impl Add for Expr {
    type Output = Expr;
    fn add(self, other: Expr) -> Expr {
        match (is_zero(&self), is_zero(&other)) {
            (_, true) => self,
            (true, _) => other,
            _ => combined(BinaryOp::Add, self, other, f64::add),
        }
    }
}

impl Sub for Expr {
    type Output = Expr;
    fn sub(self, other: Expr) -> Expr {
        match (is_zero(&self), is_zero(&other)) {
            (_, true) => self,
            (true, _) => -other,
            _ => combined(BinaryOp::Sub, self, other, f64::sub),
        }
    }
}

impl Mul for Expr {
    type Output = Expr;
    fn mul(self, other: Expr) -> Expr {
        match (self.as_number(), other.as_number()) {
            (Some(0.0), _) | (_, Some(1.0)) => self,
            (Some(1.0), _) | (_, Some(0.0)) => other,
            (Some(-1.0), _) => -other,
            (_, Some(-1.0)) => -self,
            _ => combined(BinaryOp::Mul, self, other, f64::mul),
        }
    }
}

impl Mul<Expr> for f64 {
    type Output = Expr;
    fn mul(self, other: Expr) -> Expr {
        real(self, other.span) * other
    }
}

impl Div for Expr {
    type Output = Expr;
    fn div(self, other: Expr) -> Expr {
        if is_zero(&self) || other.as_number() == Some(1.0) {
            self
        } else {
            combined(BinaryOp::Div, self, other, f64::div)
        }
    }
}

impl Sum for Expr {
    fn sum<I: Iterator<Item = Expr>>(terms: I) -> Expr {
        terms.reduce(Expr::add).unwrap_or(real(0.0, Span::default()))
    }
}

/// The value of the arithmetic in a formula, with `leaf` for all else.
pub fn evaluate(expr: &Expr, leaf: &impl Fn(&Expr) -> f64) -> f64 {
    let of = |operand| evaluate(operand, leaf);
    match &*expr.kind {
        ExprKind::Neg(inner) => -of(inner),
        ExprKind::Binary(BinaryOp::Add, a, b) => of(a) + of(b),
        ExprKind::Binary(BinaryOp::Sub, a, b) => of(a) - of(b),
        ExprKind::Binary(BinaryOp::Mul, a, b) => of(a) * of(b),
        ExprKind::Binary(BinaryOp::Div, a, b) => of(a) / of(b),
        ExprKind::Binary(BinaryOp::Pow, a, b) if b.as_number().is_some() => of(a).powf(of(b)),
        _ => expr.as_number().unwrap_or_else(|| leaf(expr)),
    }
}

/// Whether two formulas agree with an arbitrary number in place of each name and call, and so are the same.
pub fn are_equal(a: &Expr, b: &Expr) -> bool {
    let arbitrary = |leaf: &Expr| {
        let mut hasher = DefaultHasher::new();
        leaf.to_string().hash(&mut hasher);
        1.0 + hasher.finish() as f64 / u64::MAX as f64
    };
    let [a, b] = [a, b].map(|expr| evaluate(expr, &arbitrary));
    (a - b).abs() <= 1e-13 * a.abs()
}
