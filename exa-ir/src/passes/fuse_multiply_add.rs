//! Places the fused multiply-adds. The C++ compiler may place none, so a point gets the same bits whichever lane, tail
//! or thread computes it. Coordinates are left alone, so that a test such as `x < 0.5` is the same on every CPU.
//!
//! Before: `r = f - w * u`
//! After:  `r = fma(-w, u, f)`

use crate::ir::*;
use crate::options::Options;

pub fn run(program: &mut Program, _: &Options) -> usize {
    let mut matches = 0;
    rewrite_sweeps(program, |sweep, _| {
        rewrite_exprs(&mut sweep.body, &mut |expr| expr.rewrite(&mut |node| fused(node).inspect(|_| matches += 1)));
        Vec::new()
    });
    matches
}

fn fused(node: &Expr) -> Option<Expr> {
    let (op @ (Op::Add | Op::Sub), [left, right]) =
        node.as_op().filter(|_| node.ty().is_real() && !node.has_effect())?
    else {
        return None;
    };
    let signed = |expr: &Expr| if op == Op::Sub { Expr::op(Op::Neg, [expr.clone()]) } else { expr.clone() };
    let operands = match (factors(left), factors(right)) {
        // `a * b - c * d` must stay zero where the two products are equal.
        (Some((a, _)), Some((c, _))) if op == Op::Sub && a.reads_field() && c.reads_field() => return None,
        (_, Some((a, b))) => [signed(a), b.clone(), left.clone()],
        (Some((a, b)), None) => [a.clone(), b.clone(), signed(right)],
        (None, None) => return None,
    };
    Some(Expr::op(Op::Fma, operands).at(node.span))
}

fn factors(expr: &Expr) -> Option<(&Expr, &Expr)> {
    let (Op::Mul, [a, b]) = expr.as_op().filter(|_| expr.reads_field())? else { return None };
    Some((a, b))
}
