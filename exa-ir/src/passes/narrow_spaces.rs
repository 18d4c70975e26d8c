//! Moves tests of the indices from a sweep's body into its space. Colours and strides become congruences, from which
//! the dependence analysis learns that neighbours are not written.
//!
//! Before: `sweep [0..n, 0..n] { if (i0 > 0 && (i0 + i1) % 2 == 1) { ... } }`
//! After:  `sweep [1..n, 0..n] where (i0 + i1) % 2 == 1 { ... }`

use crate::ir::*;
use crate::limits;
use crate::options::Options;

pub fn run(program: &mut Program, _: &Options) -> usize {
    let mut matches = 0;
    rewrite_sweeps(program, |sweep, _| {
        while let [Stmt::If(condition, then, otherwise)] = &mut sweep.body[..]
            && otherwise.is_empty()
            && !condition.has_effect()
        {
            let mut tests = Vec::new();
            conjuncts(condition, &mut tests);
            let before = tests.len();
            tests.retain(|test| narrow(&mut sweep.space, test).is_none());
            matches += before - tests.len();
            match tests.into_iter().reduce(|a, b| Expr::op(Op::And, [a, b])) {
                Some(rest) => {
                    *condition = rest;
                    break;
                }
                None => sweep.body = std::mem::take(then),
            }
        }
        Vec::new()
    });
    matches
}

fn conjuncts(condition: &Expr, out: &mut Vec<Expr>) {
    match condition.as_op() {
        Some((Op::And, operands)) => operands.iter().for_each(|operand| conjuncts(operand, out)),
        _ => out.push(condition.clone()),
    }
}

/// Makes the space say what the test says, if it can.
fn narrow(space: &mut Space, test: &Expr) -> Option<()> {
    let (op, [left, right]) = test.as_op()? else { return None };
    match op {
        Op::Equal => congruence(space, left, right.as_int()).or_else(|| congruence(space, right, left.as_int())),
        Op::Less | Op::LessEqual => {
            let ExprKind::Index(axis) = *right.kind() else { return None };
            let least = left.as_int().filter(|bound| bound.abs() <= limits::OFFSET)? + i64::from(op == Op::Less);
            let start = &mut space.ranges[axis].start;
            (!start.from_cells).then(|| start.offset = start.offset.max(least))
        }
        _ => None,
    }
}

fn congruence(space: &mut Space, remainder: &Expr, value: Option<i64>) -> Option<()> {
    let (Op::Rem, [dividend, modulus]) = remainder.as_op()? else { return None };
    let modulus = modulus.as_int().filter(|modulus| *modulus <= limits::OFFSET)?;
    let value = value.filter(|value| (0..modulus).contains(value))?;
    let (weights, constant) = affine(dividend)?;
    // C's remainder of a negative number is negative, so it equals no other residue than zero.
    let least =
        constant + space.ranges.iter().zip(weights).map(|(range, weight)| weight * range.start.least()).sum::<i64>();
    if value != 0 && (least < 0 || weights.iter().any(|weight| *weight < 0)) {
        return None;
    }
    let rule = Congruence {
        weights: weights.map(|w| w.rem_euclid(modulus)),
        modulus,
        residue: (value - constant).rem_euclid(modulus),
    };
    // A row kernel steps along axis 0 with one stride.
    let strides = |rule: &Congruence| rule.weights[0] != 0;
    let fits = rule.weights != Offset::default()
        && rule.weights[0] <= 1
        && !(strides(&rule) && space.lattice.iter().any(strides));
    fits.then(|| space.lattice.push(rule))
}

/// The weight of each index and the constant, if they are small enough that the sum cannot overflow on a real grid.
fn affine(expr: &Expr) -> Option<(Offset, i64)> {
    let combine = |a: (Offset, i64), b: (Offset, i64), factor: i64| {
        (std::array::from_fn(|d| a.0[d] + factor * b.0[d]), a.1 + factor * b.1)
    };
    let form = match (expr.kind(), expr.operands()) {
        (ExprKind::Index(axis), _) => (std::array::from_fn(|d| i64::from(d == *axis)), 0),
        (ExprKind::Op(Op::Add), [a, b]) => combine(affine(a)?, affine(b)?, 1),
        (ExprKind::Op(Op::Sub), [a, b]) => combine(affine(a)?, affine(b)?, -1),
        (ExprKind::Op(Op::Mul), [a, b]) => match a.as_int() {
            Some(factor) => combine(Default::default(), affine(b)?, factor),
            None => combine(Default::default(), affine(a)?, b.as_int()?),
        },
        _ => (Offset::default(), expr.as_int()?),
    };
    (form.0.iter().all(|weight: &i64| weight.abs() <= 16) && form.1.abs() <= 1 << 20).then_some(form)
}
