//! How a formula changes with its unknowns.

use super::algebra::{is_zero, real, select};
use super::walls::tested_side;
use crate::syntax::ast::*;

/// The access, if the expression reads one of these fields. Their other slots hold known values.
pub fn unknown_in<'e>(expr: &'e Expr, unknowns: &[&Name]) -> Option<&'e Access> {
    let access = expr.as_access().filter(|access| !matches!(access.slot, Some(Slot::Next | Slot::Previous)))?;
    unknowns.iter().any(|unknown| unknown.text == access.name.text).then_some(access)
}

/// Replaces each value of an unknown.
pub fn with_unknowns(expr: &Expr, unknowns: &[&Name], replace: &impl Fn(&Access) -> Expr) -> Expr {
    expr.replace(&mut |node| {
        tested_side(node).map(|_| node.clone()).or_else(|| unknown_in(node, unknowns).map(replace))
    })
}

pub fn depends_on(expr: &Expr, unknowns: &[&Name]) -> bool {
    let found = std::cell::Cell::new(false);
    with_unknowns(expr, unknowns, &|access| {
        found.set(true);
        access.clone().into()
    });
    found.get()
}

/// 0 if the formula is free of the unknowns, 1 if it is linear in them, and otherwise 2.
pub fn degree(expr: &Expr, unknowns: &[&Name]) -> u8 {
    let of = |operand| degree(operand, unknowns);
    let degree = match (&*expr.kind, expr.as_call()) {
        (ExprKind::Access(_), _) => unknown_in(expr, unknowns).is_some().into(),
        (ExprKind::Neg(inner), _) | (_, Some(("Real" | "Double" | "frozen", [inner]))) => of(inner),
        (ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, a, b), _) => of(a).max(of(b)),
        (ExprKind::Binary(BinaryOp::Mul, a, b), _) => of(a) + of(b),
        (ExprKind::Binary(BinaryOp::Div, a, b), _) => of(a) + 2 * of(b),
        (_, Some(("select", [condition, a, b]))) => of(a).max(of(b)) + 2 * of(condition),
        _ => 2 * u8::from(depends_on(expr, unknowns)),
    };
    degree.min(2)
}

/// The rate at which the formula changes if each access changes at the rate that `seed` gives it.
pub fn derivative(expr: &Expr, seed: &impl Fn(&Expr) -> Option<Expr>) -> Expr {
    let (span, of) = (expr.span, |operand| derivative(operand, seed));
    if let Some(rate) = seed(expr) {
        return rate;
    }
    match (&*expr.kind, expr.as_call()) {
        (ExprKind::Neg(inner), _) => -of(inner),
        (ExprKind::Binary(BinaryOp::Add, a, b), _) => of(a) + of(b),
        (ExprKind::Binary(BinaryOp::Sub, a, b), _) => of(a) - of(b),
        (ExprKind::Binary(BinaryOp::Mul, a, b), _) => of(a) * b.clone() + a.clone() * of(b),
        (ExprKind::Binary(BinaryOp::Div, a, b), _) => (of(a) - expr.clone() * of(b)) / b.clone(),
        (ExprKind::Binary(BinaryOp::Pow, a, b), _) | (_, Some(("pow", [a, b]))) => {
            let lower = Expr::binary(BinaryOp::Pow, a.clone(), b.clone() - real(1.0, span));
            b.clone() * lower * of(a) + expr.clone() * Expr::call("log", vec![a.clone()], span) * of(b)
        }
        (_, Some(("select", [condition, a, b]))) => select(condition.clone(), of(a), of(b)),
        (_, Some((name, arguments))) if tested_side(expr).is_none() => {
            let rates = arguments.iter().map(of).enumerate().filter(|(_, rate)| !is_zero(rate));
            rates
                .map(|(at, rate)| slope(expr, name, arguments, at) * rate)
                .fold(real(0.0, span), |sum, term| sum + term)
        }
        _ => real(0.0, span),
    }
}

/// Of a call, along one argument. Only preconditioners use it, so a difference quotient will do for rarer functions.
fn slope(call: &Expr, name: &str, arguments: &[Expr], at: usize) -> Expr {
    let (span, argument) = (call.span, &arguments[at]);
    let number = |value| real(value, span);
    let of_argument = |name| Expr::call(name, vec![argument.clone()], span);
    match name {
        "Real" | "Double" | "Float" | "frozen" => number(1.0),
        "exp" => call.clone(),
        "log" => number(1.0) / argument.clone(),
        "sqrt" => number(0.5) / call.clone(),
        "sin" => of_argument("cos"),
        "cos" => -of_argument("sin"),
        "sinh" => of_argument("cosh"),
        "cosh" => of_argument("sinh"),
        "abs" | "fabs" => {
            select(Expr::binary(BinaryOp::Less, argument.clone(), number(0.0)), number(-1.0), number(1.0))
        }
        "min" | "max" => {
            select(Expr::binary(BinaryOp::Equal, argument.clone(), call.clone()), number(1.0), number(0.0))
        }
        _ => {
            let step = 1e-3 * of_argument("fabs") + number(1e-6);
            let [above, below] = [step.clone(), -step.clone()].map(|step| {
                let mut arguments = arguments.to_vec();
                arguments[at] = argument.clone() + step;
                Expr::call(name, arguments, span)
            });
            (above - below) / (2.0 * step)
        }
    }
}
