//! Computes once, before a sweep, what is the same at all its points.
//!
//! Before: `sweep { r = 1 / (h0 * h0) * u }`
//! After:  `Var c1 = 1 / (h0 * h0)  sweep { r = c1 * u }`

use std::collections::HashMap;

use crate::analysis::Usage;
use crate::ir::*;
use crate::options::Options;

pub fn run(program: &mut Program, _: &Options) -> usize {
    let mut matches = 0;
    rewrite_sweeps(program, |sweep, variables| {
        let usage = Usage::of(&sweep.body);
        let (mut before, mut hoisted) = (Vec::new(), HashMap::new());
        let mut hoist = |node: &Expr| {
            if usage.has_effect || node.operands().is_empty() || !usage.is_invariant(node) {
                return None;
            }
            let variable = *hoisted.entry(node.clone()).or_insert_with(|| {
                let variable = variables.local(format!("c{}", before.len() + 1), node.ty());
                before.push(Stmt::Declare(variable, node.clone()));
                variable
            });
            Some(Expr::leaf(ExprKind::Variable(variable), node.ty(), node.span))
        };
        rewrite_exprs(&mut sweep.body, &mut |expr| expr.replace(&mut hoist));
        matches += before.len();
        before
    });
    matches
}
