//! Removes operations that change nothing, and branches that are never taken. Operations on constants alone are
//! evaluated whenever an expression is built.
//!
//! Before: `if (true) { r = 1.0 * f + -1.0 * u - 0.0 }`
//! After:  `r = f - u`

use crate::ir::*;
use crate::options::Options;

pub fn run(program: &mut Program, _: &Options) -> usize {
    let mut matches = 0;
    for function in program.routines.values_mut().flat_map(|routine| &mut routine.variants) {
        rewrite_exprs(&mut function.body, &mut |expr| {
            expr.rewrite(&mut |node| simplified(node).inspect(|_| matches += 1))
        });
        rewrite_blocks(&mut function.body, &mut |block| {
            for stmt in block {
                if let Stmt::If(condition, then, otherwise) = stmt
                    && let Some(holds) = condition.as_number()
                {
                    *stmt = Stmt::Block(std::mem::take(if holds != 0.0 { then } else { otherwise }));
                    matches += 1;
                }
            }
        });
    }
    matches
}

/// `0 * x` stays: it is not zero if `x` is a NaN.
fn simplified(node: &Expr) -> Option<Expr> {
    let (op, operands) = node.as_op()?;
    let negated = |expr: &Expr| expr.as_op().filter(|(op, _)| *op == Op::Neg).map(|(_, operands)| operands[0].clone());
    let (a, b) = (&operands[0], operands.last()?);
    Some(match (op, a.as_number(), b.as_number()) {
        (Op::Add, Some(0.0), _) | (Op::Mul, Some(1.0), _) => b.clone(),
        (Op::Add | Op::Sub | Op::Or, _, Some(0.0)) | (Op::Mul | Op::Div | Op::And, _, Some(1.0)) => a.clone(),
        (Op::Mul, Some(-1.0), _) => Expr::op(Op::Neg, [b.clone()]),
        (Op::Mul, _, Some(-1.0)) => Expr::op(Op::Neg, [a.clone()]),
        (Op::Neg, ..) => negated(a)?,
        (Op::Add, ..) => Expr::op(Op::Sub, [a.clone(), negated(b)?]),
        (Op::Sub, ..) => Expr::op(Op::Add, [a.clone(), negated(b)?]),
        (Op::Math(Math::POW), _, Some(0.5)) => Expr::op(Op::Math(Math::SQRT), [a.clone()]),
        _ => return None,
    })
}
