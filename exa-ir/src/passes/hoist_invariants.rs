//! Computes once, before a sweep, what is the same at all its points.
//!
//! Before: `sweep { r = 1 / (h0 * h0) * u }`
//! After:  `Var hx = h0  Var c1 = 1 / (hx * hx)  sweep { r = c1 * u }`

use std::collections::HashMap;

use crate::analysis::Usage;
use crate::ir::*;
use crate::options::Options;
use crate::syntax::ast::AXES;

pub fn run(program: &mut Program, _: &Options) -> usize {
    let mut matches = 0;
    rewrite_sweeps(program, |sweep, variables| {
        let usage = Usage::of(&sweep.body);
        let mut hoisted = Hoisted { variables, before: Vec::new(), known: HashMap::new(), count: 0 };
        let is_worth_it = |node: &Expr| !usage.has_effect && !node.operands().is_empty() && usage.is_invariant(node);
        rewrite_exprs(&mut sweep.body, &mut |expr| {
            expr.replace(&mut |node| is_worth_it(node).then(|| hoisted.name(node)))
        });
        matches += hoisted.count;
        hoisted.before
    });
    matches
}

struct Hoisted<'a> {
    variables: &'a mut Arena<Variable>,
    before: Vec<Stmt>,
    known: HashMap<Expr, VariableId>,
    count: usize,
}

impl Hoisted<'_> {
    fn name(&mut self, node: &Expr) -> Expr {
        if !self.known.contains_key(node) {
            // Spacings get names too, which keeps the formulas short enough to read.
            let is_spacing = |part: &Expr| matches!(part.kind(), ExprKind::Spacing(..));
            let value =
                node.map_operands(|operand| operand.replace(&mut |part| is_spacing(part).then(|| self.name(part))));
            self.count += usize::from(!is_spacing(node));
            let name = if let ExprKind::Spacing(_, axis) = node.kind() {
                format!("h{}", AXES[*axis])
            } else {
                format!("c{}", self.count)
            };
            let variable = self.variables.local(name, node.ty());
            self.before.push(Stmt::Declare(variable, value));
            self.known.insert(node.clone(), variable);
        }
        Expr::leaf(ExprKind::Variable(self.known[node]), node.ty(), node.span)
    }
}
