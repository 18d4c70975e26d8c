//! The traversals of the syntax tree that the lowering steps share.

use super::ast::*;
use crate::diagnostic::Result;

impl Expr {
    /// The same node with each operand replaced.
    pub fn map_operands(&self, mut replace: impl FnMut(&Expr) -> Result<Expr>) -> Result<Expr> {
        let mut kind = (*self.kind).clone();
        let operands: Vec<&mut Expr> = match &mut kind {
            ExprKind::Call(call) => call.arguments.iter_mut().collect(),
            ExprKind::Neg(operand) | ExprKind::Not(operand) => vec![operand],
            ExprKind::Binary(_, left, right) | ExprKind::Complex(left, right) => vec![left, right],
            ExprKind::Matrix(rows) => rows.iter_mut().flatten().collect(),
            _ => return Ok(self.clone()),
        };
        for operand in operands {
            *operand = replace(operand)?;
        }
        Ok(Expr::new(kind, self.span))
    }

    /// Replaces the outermost nodes for which `replace` gives something.
    pub fn replace(&self, replace: &mut impl FnMut(&Expr) -> Option<Expr>) -> Expr {
        let replaced = replace(self).map_or_else(|| self.map_operands(|operand| Ok(operand.replace(replace))), Ok);
        replaced.expect("no operand fails")
    }

    /// Looks at no more than so many nodes, however many there are.
    pub fn is_larger_than(&self, nodes: u32) -> bool {
        let mut left = 0..nodes;
        self.find(&mut |_| left.next().is_none()).is_some()
    }

    /// The first node, outermost first, for which `holds` is true.
    pub fn find(&self, holds: &mut impl FnMut(&Expr) -> bool) -> Option<&Expr> {
        if holds(self) {
            return Some(self);
        }
        match &*self.kind {
            ExprKind::Call(call) => call.arguments.iter().find_map(|argument| argument.find(holds)),
            ExprKind::Neg(operand) | ExprKind::Not(operand) => operand.find(holds),
            ExprKind::Binary(_, left, right) | ExprKind::Complex(left, right) => {
                left.find(holds).or_else(|| right.find(holds))
            }
            ExprKind::Matrix(rows) => rows.iter().flatten().find_map(|element| element.find(holds)),
            _ => None,
        }
    }
}

/// Calls `visit` on each block that stands directly in the statement.
pub fn for_each_block(stmt: &mut Stmt, mut visit: impl FnMut(&mut Vec<Stmt>)) {
    match &mut stmt.kind {
        StmtKind::If(_, then, otherwise) => [then, otherwise].into_iter().for_each(visit),
        StmtKind::Loop(field_loop) => visit(&mut field_loop.body),
        StmtKind::OnLevels(_, body)
        | StmtKind::Repeat { body, .. }
        | StmtKind::While { body, .. }
        | StmtKind::OverFragments(_, body)
        | StmtKind::Coloured { body, .. } => visit(body),
        _ => {}
    }
}

/// What [`walk_spec`] meets.
pub enum Node<'a> {
    Access(&'a Access),
    Call(&'a Call),
    /// A whole expression, before its accesses and calls.
    Formula(&'a Expr),
    /// A name in a function, with its value.
    Local(&'a Name, &'a Expr),
}

/// Visits every formula, access and call in the declarations that layers 2 to 4 compile.
pub fn walk_spec(decls: &[Decl], visit: &mut dyn FnMut(Node)) {
    let mut walker = Walker(visit);
    for decl in decls {
        match &decl.kind {
            DeclKind::Function(function) => walker.block(&function.body),
            DeclKind::Domain { lower, upper, .. } => walker.exprs(lower.iter().chain(upper)),
            DeclKind::Global(Binding { value, .. }) | DeclKind::GridField { value, .. } => walker.exprs(value),
            DeclKind::Field { condition: Condition::Value(value), .. }
            | DeclKind::OnBoundary(Condition::Value(value))
            | DeclKind::OverrideCondition(Condition::Value(value))
            | DeclKind::Param { value, .. }
            | DeclKind::Stencil(Stencil::From(value)) => walker.exprs([value]),
            DeclKind::Stencil(Stencil::Entries(entries)) => {
                walker.exprs(entries.iter().map(|(Entry::Offset(_, weight) | Entry::Mapping { weight, .. })| weight));
            }
            _ => {}
        }
    }
}

struct Walker<'a>(&'a mut dyn FnMut(Node));

impl Walker<'_> {
    fn exprs<'a>(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        for expr in exprs {
            self.0(Node::Formula(expr));
            expr.find(&mut |node| {
                match &*node.kind {
                    ExprKind::Access(access) => self.0(Node::Access(access)),
                    ExprKind::Call(call) => self.0(Node::Call(call)),
                    _ => {}
                }
                false
            });
        }
    }

    fn block(&mut self, block: &[Stmt]) {
        block.iter().for_each(|stmt| self.statement(stmt));
    }

    fn statement(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Bind(name, _, binding) => {
                self.exprs(&binding.value);
                binding.value.iter().for_each(|value| self.0(Node::Local(name, value)));
            }
            StmtKind::Assign { target, value, condition, .. } => {
                self.0(Node::Access(target));
                self.exprs(condition.iter().chain([value]));
            }
            StmtKind::Call(call) => {
                self.0(Node::Call(call));
                self.exprs(&call.arguments);
            }
            StmtKind::Return(value) => self.exprs(value),
            StmtKind::If(condition, then, otherwise) => {
                self.exprs([condition]);
                self.block(then);
                self.block(otherwise);
            }
            StmtKind::While { condition, body, .. } => {
                self.exprs([condition]);
                self.block(body);
            }
            StmtKind::Coloured { colours, body, .. } => {
                self.exprs(colours);
                self.block(body);
            }
            StmtKind::OnLevels(_, body) | StmtKind::Repeat { body, .. } | StmtKind::OverFragments(_, body) => {
                self.block(body)
            }
            StmtKind::Loop(field_loop) => {
                let Loop { field, condition, starting, ending, stepping, before, after, body, .. } = &**field_loop;
                before.iter().chain(after).for_each(|exchange| self.0(Node::Access(&exchange.field)));
                self.0(Node::Access(field));
                self.exprs(condition.iter().chain(starting).chain(ending).chain(stepping));
                self.block(body);
            }
            StmtKind::ApplyCondition(field)
            | StmtKind::Advance(field)
            | StmtKind::Communicate(Communicate { field, .. }) => self.0(Node::Access(field)),
            StmtKind::Break | StmtKind::SolveLocally { .. } | StmtKind::SolveMatrixSystem(_) => {}
        }
    }
}
