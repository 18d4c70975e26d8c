//! Replaces a call of a function that only computes a value by that value, so that the loop around it can be a kernel.
//!
//! Before: `u = Ramp(x)`, where `Ramp(a)` is `{ if (a < 0) { return 0 }  return 2 * a }`
//! After:  `u = select(x < 0, 0, 2 * x)`

use std::collections::HashMap;

use crate::ir::*;
use crate::options::Options;

/// A larger formula stays a call.
const MOST_NODES: u32 = 2000;

pub fn run(program: &mut Program, _: &Options) -> usize {
    let mut matches = 0;
    for routine in program.routines.ids() {
        for variant in 0..program.routines[routine].variants.len() {
            let function = &program.routines[routine].variants[variant];
            let (mut body, positions) = (function.body.clone(), function.positions);
            rewrite_exprs(&mut body, &mut |expr| {
                if !expr.has_effect() {
                    return expr.clone();
                }
                expr.rewrite(&mut |node| inlined(node, positions, program).inspect(|_| matches += 1))
            });
            program.routines[routine].variants[variant].body = body;
        }
    }
    matches
}

fn inlined(node: &Expr, positions: Positions, program: &Program) -> Option<Expr> {
    let ExprKind::Call(call) = node.kind() else { return None };
    let [(_, callee)] = program.callees(call, positions).collect::<Vec<_>>()[..] else { return None };
    if node.ty() == Type::Unit || node.operands().iter().any(Expr::has_effect) {
        return None;
    }
    let values = callee.parameters.iter().copied().zip(node.operands().iter().cloned()).collect();
    Evaluation { level: call.level, steps: 0 }
        .result(callee.body.iter().rev().collect(), values)
        .map(|value| value.at(node.span))
}

/// Runs a body on formulas in place of numbers.
struct Evaluation {
    level: LevelRef,
    steps: u32,
}

impl Evaluation {
    /// `pending` holds the statements still to run, the next one last.
    fn result(&mut self, mut pending: Vec<&Stmt>, mut values: HashMap<VariableId, Expr>) -> Option<Expr> {
        while let Some(stmt) = pending.pop() {
            self.steps += 1;
            let value = stmt.expr().map(|expr| self.substituted(expr, &values));
            if self.steps > MOST_NODES
                || value.as_ref().is_some_and(|value| value.has_effect() || value.size() > MOST_NODES)
            {
                return None;
            }
            match stmt {
                Stmt::Return(_) => return value,
                Stmt::Declare(id, _) => drop(values.insert(*id, value?)),
                Stmt::Assign(id, _) => *values.get_mut(id)? = value?,
                Stmt::Block(body) => pending.extend(body.iter().rev()),
                Stmt::Repeat(times @ ..=64, body) => (0..*times).for_each(|_| pending.extend(body.iter().rev())),
                Stmt::If(_, then, otherwise) => {
                    let [a, b] =
                        [then, otherwise].map(|branch| pending.iter().copied().chain(branch.iter().rev()).collect());
                    let chosen =
                        Expr::op(Op::Select, [value?, self.result(a, values.clone())?, self.result(b, values)?]);
                    return (chosen.size() <= MOST_NODES).then_some(chosen);
                }
                _ => return None,
            }
        }
        None
    }

    fn substituted(&self, expr: &Expr, values: &HashMap<VariableId, Expr>) -> Expr {
        expr.replace(&mut |node| {
            let kind = match *node.kind() {
                ExprKind::Variable(id) => return values.get(&id).cloned(),
                ExprKind::Cells(level, axis) => ExprKind::Cells(level.seen_from(self.level), axis),
                ExprKind::Spacing(level, axis) => ExprKind::Spacing(level.seen_from(self.level), axis),
                _ => return None,
            };
            Some(Expr::leaf(kind, node.ty(), node.span))
        })
    }
}
