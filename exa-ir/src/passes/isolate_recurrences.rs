//! Moves the point that a Gauss-Seidel sweep has just written to the end of its formula. All else can then be computed
//! ahead, and each point waits for a single multiply-add of the one before.
//!
//! Before: `u = w * (f + (u[-1] + u[1]))`
//! After:  `u = fma(w, u[-1], w * (f + u[1]))`

use crate::ir::*;
use crate::options::Options;

pub fn run(program: &mut Program, _: &Options) -> usize {
    let mut matches = 0;
    rewrite_sweeps(program, |sweep, _| {
        let mut step = Offset::default();
        step[0] = 1;
        if let (Some(_), true, [Stmt::Store(written, value)]) =
            (&sweep.plan, sweep.space.admits(step), &mut sweep.body[..])
        {
            let before = Expr::leaf(ExprKind::Load(*written), value.ty(), value.span).shifted(-1);
            if let Some(Linear { weight: Some(weight), rest: Some(rest) }) =
                split(value, &before).filter(|_| value.ty().is_real())
            {
                *value = Expr::op(Op::Fma, [weight, before, rest]).at(value.span);
                matches += 1;
            }
        }
        Vec::new()
    });
    matches
}

/// `weight * unknown + rest`, where a missing part is zero.
struct Linear {
    weight: Option<Expr>,
    rest: Option<Expr>,
}

impl Linear {
    fn map(self, change: impl Fn(Expr) -> Expr) -> Linear {
        Linear { weight: self.weight.map(&change), rest: self.rest.map(&change) }
    }
}

/// None if the expression is not linear in the unknown.
fn split(expr: &Expr, unknown: &Expr) -> Option<Linear> {
    if expr == unknown {
        return Some(Linear { weight: Some(Expr::number(1.0, expr.ty(), expr.span)), rest: None });
    }
    let parts = expr.operands().iter().map(|operand| split(operand, unknown)).collect::<Option<Vec<_>>>()?;
    if parts.iter().all(|part| part.weight.is_none()) {
        return Some(Linear { weight: None, rest: Some(expr.clone()) });
    }
    let ((op, operands), mut parts) = (expr.as_op()?, parts.into_iter());
    let negated = |part| Expr::op(Op::Neg, [part]);
    match (op, parts.next()?, parts.next()) {
        (Op::Neg, a, _) => Some(a.map(negated)),
        (Op::Add | Op::Sub, a, Some(b)) => {
            let join = |a, b: Option<Expr>| match (a, b) {
                (Some(a), Some(b)) => Some(Expr::op(op, [a, b])),
                (a, b) => a.or(if op == Op::Sub { b.map(negated) } else { b }),
            };
            Some(Linear { weight: join(a.weight, b.weight), rest: join(a.rest, b.rest) })
        }
        (Op::Mul | Op::Div, a, Some(Linear { weight: None, .. })) => {
            Some(a.map(|part| Expr::op(op, [part, operands[1].clone()])))
        }
        (Op::Mul, Linear { weight: None, .. }, Some(b)) => {
            Some(b.map(|part| Expr::op(op, [operands[0].clone(), part])))
        }
        _ => None,
    }
}
