//! Splits an expression that is linear in an unknown into its coefficients.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::diagnostic::{Diagnostic, Result};
use crate::source::Span;
use crate::syntax::ast::*;

/// The sum of the unknown at each offset times its coefficient, and a rest.
#[derive(Default)]
pub struct Linear {
    pub terms: BTreeMap<Offset, Expr>,
    pub rest: Option<Expr>,
}

impl Linear {
    /// `left - right`, of an expanded equation.
    pub fn of(equation: &Equation, unknown: &str, axes: usize) -> Result<Linear> {
        let [left, right] = [&equation.left, &equation.right].map(|side| split(side, unknown, axes));
        Ok(left?.combined(BinaryOp::Sub, right?))
    }

    fn map(self, change: impl Fn(Expr) -> Expr) -> Linear {
        Linear {
            terms: self.terms.into_iter().map(|(at, weight)| (at, change(weight))).collect(),
            rest: self.rest.map(change),
        }
    }

    fn combined(mut self, op: BinaryOp, other: Linear) -> Linear {
        let join = |old: Option<Expr>, new: Expr| match old {
            Some(old) => sum(op, old, new),
            None if op == BinaryOp::Sub => negated(new),
            None => new,
        };
        for (at, weight) in other.terms {
            let old = self.terms.remove(&at);
            self.terms.insert(at, join(old, weight));
        }
        if let Some(rest) = other.rest {
            self.rest = Some(join(self.rest, rest));
        }
        self
    }
}

/// The field's other slots hold known values.
pub fn names_unknown(expr: &Expr, unknown: &str) -> bool {
    expr.as_access()
        .is_some_and(|access| access.name.text == unknown && !matches!(access.slot, Some(Slot::Next | Slot::Previous)))
}

fn split(expr: &Expr, unknown: &str, axes: usize) -> Result<Linear> {
    let known = || Linear { terms: BTreeMap::new(), rest: Some(expr.clone()) };
    let nonlinear = || Diagnostic::unsupported(format!("equations that are not linear in `{unknown}`"), expr.span);
    let mut is_unknown = |node: &Expr| names_unknown(node, unknown);
    match &*expr.kind {
        ExprKind::Access(access) if is_unknown(expr) => {
            let offset = (0..axes).map(|axis| access.offset.as_ref().and_then(|at| at.get(axis)).copied().unwrap_or(0));
            Ok(Linear { terms: [(offset.collect(), real(1.0, expr.span))].into(), rest: None })
        }
        ExprKind::Neg(inner) => Ok(split(inner, unknown, axes)?.map(negated)),
        ExprKind::Binary(op, left, right) => {
            let (a, b) = (split(left, unknown, axes)?, split(right, unknown, axes)?);
            match (op, a.terms.is_empty(), b.terms.is_empty()) {
                (_, true, true) => Ok(known()),
                (BinaryOp::Add | BinaryOp::Sub, ..) => Ok(a.combined(*op, b)),
                (BinaryOp::Mul, true, _) => Ok(b.map(|part| product(left.clone(), part))),
                (BinaryOp::Mul, _, true) => Ok(a.map(|part| product(part, right.clone()))),
                (BinaryOp::Div, _, true) => Ok(a.map(|part| quotient(part, right.clone()))),
                _ => Err(nonlinear()),
            }
        }
        _ if expr.find(&mut is_unknown).is_some() => Err(nonlinear()),
        _ => Ok(known()),
    }
}

pub fn real(value: f64, span: Span) -> Expr {
    Expr::new(ExprKind::Real(value), span)
}

pub fn negated(expr: Expr) -> Expr {
    match (&*expr.kind, expr.as_number()) {
        (_, Some(value)) => real(0.0 - value, expr.span),
        (ExprKind::Neg(inner), _) => inner.clone(),
        (ExprKind::Binary(BinaryOp::Div, top, bottom), _) if top.as_number().is_some() => {
            quotient(negated(top.clone()), bottom.clone())
        }
        _ => Expr::new(ExprKind::Neg(expr.clone()), expr.span),
    }
}

pub fn sum(op: BinaryOp, a: Expr, b: Expr) -> Expr {
    let sign = if op == BinaryOp::Sub { -1.0 } else { 1.0 };
    match a.as_number().zip(b.as_number()).map(|(a, b)| a + sign * b).filter(|value| value.is_finite()) {
        Some(value) => real(value, a.span),
        None => Expr::binary(op, a, b),
    }
}

pub fn product(a: Expr, b: Expr) -> Expr {
    match (a.as_number(), b.as_number()) {
        (Some(1.0), _) => b,
        (_, Some(1.0)) => a,
        _ => Expr::binary(BinaryOp::Mul, a, b),
    }
}

pub fn quotient(a: Expr, b: Expr) -> Expr {
    if b.as_number() == Some(1.0) { a } else { Expr::binary(BinaryOp::Div, a, b) }
}

/// The value with an arbitrary number in place of each name and call. Two formulas that agree on it are the same.
pub fn sample(expr: &Expr) -> f64 {
    match &*expr.kind {
        ExprKind::Neg(inner) => -sample(inner),
        ExprKind::Binary(BinaryOp::Add, a, b) => sample(a) + sample(b),
        ExprKind::Binary(BinaryOp::Sub, a, b) => sample(a) - sample(b),
        ExprKind::Binary(BinaryOp::Mul, a, b) => sample(a) * sample(b),
        ExprKind::Binary(BinaryOp::Div, a, b) => sample(a) / sample(b),
        ExprKind::Binary(BinaryOp::Pow, a, b) if b.as_number().is_some() => sample(a).powf(sample(b)),
        _ => expr.as_number().unwrap_or_else(|| {
            let mut hasher = DefaultHasher::new();
            expr.to_string().hash(&mut hasher);
            1.0 + hasher.finish() as f64 / u64::MAX as f64
        }),
    }
}
