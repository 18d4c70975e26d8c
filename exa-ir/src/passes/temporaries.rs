//! Names parts of an expression: those that it repeats, and those nested deeper than C++ compilers accept.
//!
//! Before: `r = (u - v) * (u - v)`
//! After:  `Var t = u - v  r = t * t`
//!
//! A part without an effect cannot fail, so it may be computed even if a `select` would have skipped it.

use std::collections::HashMap;

use crate::ir::*;
use crate::options::Options;

/// clang stops at 256 brackets, and an operation prints with up to three.
pub(super) const MOST_NESTING: u32 = 48;

pub fn share_subexpressions(program: &mut Program, _: &Options) -> usize {
    name_parts(program, |expr, in_sweep| {
        let mut uses = HashMap::new();
        if in_sweep {
            count_uses(expr, &mut uses);
        }
        Box::new(move |part, _| uses.get(part).is_some_and(|count| *count > 1))
    })
}

pub fn limit_nesting(program: &mut Program, _: &Options) -> usize {
    name_parts(program, |_, _| Box::new(|_, height| height >= MOST_NESTING))
}

fn is_placed(expr: &Expr) -> bool {
    expr.as_op().is_some_and(|(op, _)| op.is_placement())
}

/// The parts of a repeated part count once.
fn count_uses(expr: &Expr, uses: &mut HashMap<Expr, usize>) {
    if !expr.operands().is_empty()
        && *uses.entry(expr.clone()).and_modify(|count| *count += 1).or_insert(1) == 1
        && !is_placed(expr)
    {
        expr.operands().iter().for_each(|operand| count_uses(operand, uses));
    }
}

/// Says of a part, and of its height once its own parts are named, whether to name it.
type Choice = Box<dyn Fn(&Expr, u32) -> bool>;

fn name_parts(program: &mut Program, choose: fn(&Expr, bool) -> Choice) -> usize {
    let before = program.variables.ids().count();
    for function in program.routines.values_mut().flat_map(|routine| &mut routine.variants) {
        name_in_block(&mut function.body, false, choose, &mut program.variables);
    }
    program.variables.ids().count() - before
}

fn name_in_block(
    block: &mut Vec<Stmt>,
    in_sweep: bool,
    choose: fn(&Expr, bool) -> Choice,
    variables: &mut Arena<Variable>,
) {
    for mut stmt in std::mem::take(block) {
        let inside = in_sweep || matches!(stmt, Stmt::Sweep(_));
        stmt.blocks_mut().into_iter().for_each(|inner| name_in_block(inner, inside, choose, variables));
        let mut declarations = Vec::new();
        if let Some(expr) = stmt.expr_mut() {
            // A call could change what a part reads, so beside one a part is named only if it has to be.
            let choice = choose(expr, in_sweep && !expr.has_effect());
            *expr = Naming { choice, named: HashMap::new(), declarations: &mut declarations, variables }.part(expr).0;
        }
        match stmt {
            Stmt::While(condition, body) if !declarations.is_empty() => {
                let span = condition.span;
                declarations.extend([Stmt::If(condition, Vec::new(), vec![Stmt::Break]), Stmt::Block(body)]);
                block.push(Stmt::While(Expr::boolean(true, span), declarations));
            }
            _ => block.extend(declarations.into_iter().chain([stmt])),
        }
    }
}

struct Naming<'a> {
    choice: Choice,
    named: HashMap<Expr, Expr>,
    declarations: &'a mut Vec<Stmt>,
    variables: &'a mut Arena<Variable>,
}

impl Naming<'_> {
    /// The rewritten part and its height.
    fn part(&mut self, part: &Expr) -> (Expr, u32) {
        if let Some(name) = self.named.get(part) {
            return (name.clone(), 0);
        }
        if is_placed(part) {
            return (part.clone(), 0);
        }
        let mut height = 0;
        let rewritten = part.map_operands(|operand| {
            let (operand, below) = self.part(operand);
            height = height.max(below + 1);
            operand
        });
        if part.has_effect() || !(self.choice)(part, height) {
            return (rewritten, height);
        }
        let variable = self.variables.local("t", part.ty());
        self.declarations.push(Stmt::Declare(variable, rewritten));
        let name = Expr::leaf(ExprKind::Variable(variable), part.ty(), part.span);
        self.named.insert(part.clone(), name.clone());
        (name, 0)
    }
}
