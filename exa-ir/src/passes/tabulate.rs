//! Marks the costly parts of a kernel that vary along one axis alone. They are computed once per index, into a table.
//!
//! Before: `f = sin(3 * x) * cos(y) + x`
//! After:  `f = table0(sin(3 * x)) * table1(cos(y)) + x`

use super::temporaries::MOST_NESTING;
use crate::analysis::Usage;
use crate::ir::*;
use crate::options::Options;

pub fn run(program: &mut Program, _: &Options) -> usize {
    let mut matches = 0;
    rewrite_sweeps(program, |sweep, _| {
        let long: Vec<bool> = sweep.space.ranges.iter().map(|range| range.length().is_none()).collect();
        let usage = Usage::of(&sweep.body);
        let mut tabulated = |node: &Expr| {
            // A table pays only if another axis repeats it.
            let axis =
                only_axis(node, &usage).filter(|axis| (0..long.len()).any(|other| other != *axis && long[other]))?;
            matches += 1;
            Some(Expr::op(Op::Tabulated(axis), [node.clone()]))
        };
        if sweep.plan.is_some() {
            rewrite_exprs(&mut sweep.body, &mut |expr| expr.replace(&mut tabulated));
        }
        Vec::new()
    });
    matches
}

/// Whether computing the expression takes much longer than loading it.
pub(super) fn is_costly(expr: &Expr) -> bool {
    expr.any(&|node| match node.as_op() {
        Some((Op::Math(math), _)) => math != Math::FABS,
        Some((op, _)) => op == Op::Div && node.ty().is_real(),
        None => false,
    })
}

fn only_axis(expr: &Expr, usage: &Usage) -> Option<usize> {
    if expr.reads_field() || !expr.ty().is_real() || expr.height() >= MOST_NESTING || !is_costly(expr) {
        return None;
    }
    let (mut axes, mut is_local) = (Vec::new(), false);
    expr.for_each(&mut |node| match node.kind() {
        ExprKind::Index(axis) => axes.push(*axis),
        ExprKind::Variable(id) => is_local |= usage.declared.contains(id),
        _ => {}
    });
    axes.first().copied().filter(|first| !is_local && axes.iter().all(|axis| axis == first))
}
