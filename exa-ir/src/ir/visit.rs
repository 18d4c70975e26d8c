//! The traversals that analyses, passes and back ends share.

use super::{Arena, Expr, Program, Stmt, Sweep, Variable};

impl Stmt {
    /// The expression that the statement itself evaluates.
    pub fn expr(&self) -> Option<&Expr> {
        use Stmt::*;
        match self {
            Declare(_, e) | Assign(_, e) | Reduce(_, _, e) | Store(_, e) | Evaluate(e) | If(e, ..) | While(e, _) => {
                Some(e)
            }
            Return(value) => value.as_ref(),
            _ => None,
        }
    }

    pub fn expr_mut(&mut self) -> Option<&mut Expr> {
        use Stmt::*;
        match self {
            Declare(_, e) | Assign(_, e) | Reduce(_, _, e) | Store(_, e) | Evaluate(e) | If(e, ..) | While(e, _) => {
                Some(e)
            }
            Return(value) => value.as_mut(),
            _ => None,
        }
    }

    pub fn blocks(&self) -> Vec<&[Stmt]> {
        match self {
            Stmt::If(_, then, otherwise) => vec![then, otherwise],
            Stmt::While(_, body) | Stmt::Repeat(_, body) | Stmt::Block(body) => vec![body],
            Stmt::Sweep(sweep) => vec![&sweep.body],
            _ => Vec::new(),
        }
    }

    pub fn blocks_mut(&mut self) -> Vec<&mut Vec<Stmt>> {
        match self {
            Stmt::If(_, then, otherwise) => vec![then, otherwise],
            Stmt::While(_, body) | Stmt::Repeat(_, body) | Stmt::Block(body) => vec![body],
            Stmt::Sweep(sweep) => vec![&mut sweep.body],
            _ => Vec::new(),
        }
    }

    /// Whether `holds` is true of the statement or of one inside it.
    pub fn any(&self, holds: &impl Fn(&Stmt) -> bool) -> bool {
        holds(self) || self.blocks().into_iter().flatten().any(|stmt| stmt.any(holds))
    }
}

/// Visits each statement at any depth, in the order of the text.
pub fn for_each_stmt<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.blocks().into_iter().for_each(|inner| for_each_stmt(inner, visit));
    }
}

pub fn for_each_sweep<'a>(block: &'a [Stmt], mut visit: impl FnMut(&'a Sweep)) {
    for_each_stmt(block, &mut |stmt| {
        if let Stmt::Sweep(sweep) = stmt {
            visit(sweep);
        }
    });
}

/// Visits the expression of each statement.
pub fn for_each_expr<'a>(block: &'a [Stmt], mut visit: impl FnMut(&'a Expr)) {
    for_each_stmt(block, &mut |stmt| stmt.expr().into_iter().for_each(&mut visit));
}

/// Visits each node of each expression.
pub fn for_each_node<'a>(block: &'a [Stmt], mut visit: impl FnMut(&'a Expr)) {
    for_each_expr(block, |expr| expr.for_each(&mut visit));
}

/// Offers each block to `rule`, the inner ones first.
pub fn rewrite_blocks(block: &mut Vec<Stmt>, rule: &mut impl FnMut(&mut Vec<Stmt>)) {
    block.iter_mut().flat_map(Stmt::blocks_mut).for_each(|inner| rewrite_blocks(inner, rule));
    rule(block);
}

/// Replaces the expression of each statement.
pub fn rewrite_exprs(block: &mut [Stmt], rule: &mut impl FnMut(&Expr) -> Expr) {
    for stmt in block {
        stmt.expr_mut().into_iter().for_each(|expr| *expr = rule(expr));
        stmt.blocks_mut().into_iter().for_each(|inner| rewrite_exprs(inner, rule));
    }
}

/// Offers each sweep to `rule`. The statements that it returns go in front of the sweep, in a block with it.
pub fn rewrite_sweeps(program: &mut Program, mut rule: impl FnMut(&mut Sweep, &mut Arena<Variable>) -> Vec<Stmt>) {
    for function in program.routines.values_mut().flat_map(|routine| &mut routine.variants) {
        rewrite_blocks(&mut function.body, &mut |block| {
            for stmt in block {
                let Stmt::Sweep(sweep) = stmt else { continue };
                let mut before = rule(sweep, &mut program.variables);
                if !before.is_empty() {
                    before.push(std::mem::replace(stmt, Stmt::Break));
                    *stmt = Stmt::Block(before);
                }
            }
        });
    }
}

/// Visits each sweep in the order of the text.
pub fn for_each_sweep_mut(block: &mut [Stmt], visit: &mut impl FnMut(&mut Sweep)) {
    for stmt in block {
        match stmt {
            Stmt::Sweep(sweep) => visit(sweep),
            _ => stmt.blocks_mut().into_iter().for_each(|inner| for_each_sweep_mut(inner, visit)),
        }
    }
}
