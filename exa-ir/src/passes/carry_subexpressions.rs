//! Finds costly parts that a kernel computes again at the next point along x, such as the flux through a face.
//!
//! Before: `r = k * k[1] / (k + k[1]) + k * k[-1] / (k + k[-1])`
//! After:  `r = k * k[1] / (k + k[1]) + carried(k[-1] * k / (k[-1] + k))`

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::tabulate::is_costly;
use super::temporaries::MOST_NESTING;
use crate::analysis::Usage;
use crate::ir::*;
use crate::options::Options;

pub fn run(program: &mut Program, _: &Options) -> usize {
    let mut matches = 0;
    rewrite_sweeps(program, |sweep, _| {
        if sweep.plan.is_none() || sweep.space.lattice.iter().any(|rule| rule.weights[0] != 0) {
            return Vec::new();
        }
        let usage = Usage::of(&sweep.body);
        let mut before = HashMap::new();
        for_each_node(&sweep.body, |node| {
            if can_be_carried(node, &usage) {
                let shifted = node.shifted(-1);
                before.entry(Form::of(&shifted)).or_insert(shifted);
            }
        });
        let mut carried = |node: &Expr| {
            let shifted = before.get(&can_be_carried(node, &usage).then(|| Form::of(node))?)?;
            matches += 1;
            Some(Expr::op(Op::Carried, [shifted.clone()]))
        };
        rewrite_exprs(&mut sweep.body, &mut |expr| expr.replace(&mut carried));
        Vec::new()
    });
    matches
}

/// It must be the same function of its fields at each point, and those must not change during the sweep.
fn can_be_carried(expr: &Expr, usage: &Usage) -> bool {
    let changes = |node: &Expr| match node.kind() {
        ExprKind::Load(access) => {
            access.scale != Scale::Same || usage.stores().any(|store| store.access.may_share_storage(access))
        }
        ExprKind::Variable(id) => usage.declared.contains(id),
        kind => matches!(kind, ExprKind::Index(0) | ExprKind::Transfer(_)),
    };
    expr.reads_field() && expr.ty().is_real() && expr.height() < MOST_NESTING && is_costly(expr) && !expr.any(&changes)
}

/// An expression apart from the order of the factors of its products, and of the two terms of its sums.
#[derive(PartialEq, Eq, Hash)]
struct Form(ExprKind, Type, Vec<Form>);

impl Form {
    fn of(expr: &Expr) -> Form {
        let op = expr.as_op().map(|(op, _)| op);
        let mut operands = Vec::new();
        for form in expr.operands().iter().map(Form::of) {
            if op == Some(Op::Mul) && form.0 == *expr.kind() { operands.extend(form.2) } else { operands.push(form) }
        }
        if matches!(op, Some(Op::Add | Op::Mul)) {
            operands.sort_by_cached_key(|form| {
                let mut hasher = DefaultHasher::new();
                form.hash(&mut hasher);
                hasher.finish()
            });
        }
        Form(expr.kind().clone(), expr.ty(), operands)
    }
}
