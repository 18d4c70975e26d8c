//! Finds the variables that a sweep only accumulates into. It goes by what the body does, not by the `reduction`
//! clause, so a missing or wrong clause cannot change a result.
//!
//! Before: `sweep { sum = sum + u * u }`
//! After:  `sweep { reduce sum by Add: u * u }`

use crate::analysis::Usage;
use crate::ir::*;
use crate::options::Options;

pub fn run(program: &mut Program, _: &Options) -> usize {
    let mut matches = 0;
    rewrite_sweeps(program, |sweep, _| {
        let usage = Usage::of(&sweep.body);
        for &variable in usage.assigned.difference(&usage.declared).filter(|_| !usage.has_effect) {
            let mut body = sweep.body.clone();
            rewrite_blocks(&mut body, &mut |block| {
                for stmt in block {
                    if let Stmt::Assign(target, value) = stmt
                        && let Some((op, term)) = accumulated(value, variable).filter(|_| *target == variable)
                    {
                        *stmt = Stmt::Reduce(variable, op, term.at(value.span));
                    }
                }
            });
            let (after, mut is_read) = (Usage::of(&body), false);
            for_each_node(&body, |node| is_read |= node.as_variable() == Some(variable));
            let ways = after.reductions.iter().filter(|reduction| reduction.0 == variable).count();
            if ways == 1 && !is_read && !after.assigned.contains(&variable) {
                sweep.body = body;
                matches += 1;
            }
        }
        Vec::new()
    });
    matches
}

/// The operation and the term, if the value is the variable combined with a term.
fn accumulated(value: &Expr, variable: VariableId) -> Option<(Op, Expr)> {
    let is_variable = |expr: &Expr| expr.as_variable() == Some(variable);
    let (op, operands) = value.as_op()?;
    match (op, operands) {
        // A single-precision sum of double-precision terms.
        (Op::Convert, [wide]) if value.ty() == Type::F32 && wide.ty() == Type::F64 => {
            let (op, [a, b]) = wide.as_op()? else { return None };
            let [a, b] = [a, b].map(|operand| match operand.as_op() {
                Some((Op::Convert, [narrow])) if is_variable(narrow) => narrow.clone(),
                _ => operand.clone().converted(Type::F32),
            });
            accumulated(&Expr::op(op, [a, b]), variable)
        }
        (Op::Sub, [a, b]) if is_variable(a) => Some((Op::Add, Expr::op(Op::Neg, [b.clone()]))),
        (Op::Add | Op::Mul | Op::Min | Op::Max, [a, b] | [b, a]) if is_variable(a) => Some((op, b.clone())),
        (Op::Add | Op::Sub | Op::Mul | Op::Min | Op::Max, [a, b]) => {
            let (inner, term) = accumulated(a, variable)?;
            (inner == op || (inner, op) == (Op::Add, Op::Sub)).then(|| (inner, Expr::op(op, [term, b.clone()])))
        }
        _ => None,
    }
}
