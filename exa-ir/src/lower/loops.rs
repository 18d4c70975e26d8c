//! From layer 3 to layer 4: statements on whole fields become loops.
//!
//! Before: `r = f - A * u`
//! After:  `communicate u  loop over r { r = f - A * u }  apply bc to r`

use super::Context;
use super::algebra::real;
use super::declared::Declared;
use super::fields::Fields;
use crate::diagnostic::{Diagnostic, Result};
use crate::source::{Dialect, Sources, Span};
use crate::syntax::ast::*;
use crate::syntax::for_each_block;

pub fn lower(decls: Vec<Decl>, context: &mut Context) -> Vec<Decl> {
    let declared = Declared::new(&decls);
    let fields = Fields { decls: &decls, declared: &declared, knowledge: context.knowledge };
    let initialisers = context.diagnostics.take(fields.initialisers()).unwrap_or_default();
    let reach = super::reach::farthest(&decls, &declared);
    let mut lowering = Lowering { fields: &fields, sources: context.sources, locals: Vec::new(), sums: 0 };
    let mut lowered = Vec::new();
    for mut decl in decls.iter().cloned().chain(initialisers) {
        let (name, span) = (&decl.name, decl.name.span);
        match &mut decl.kind {
            DeclKind::GridField { .. } => fields.declare(&decl, reach, &mut lowered),
            DeclKind::OnBoundary(_) | DeclKind::OverrideCondition(_) => {
                let has_field =
                    matches!(declared.value(&name.text), Some(DeclKind::GridField { .. } | DeclKind::FieldCopy(_)));
                context.diagnostics.extend((!has_field).then(|| declared.no_field(name)));
            }
            DeclKind::FieldCopy(_) => context.diagnostics.push(Diagnostic::unsupported("copies of fields", span)),
            DeclKind::Instance { .. } => context.diagnostics.push(Diagnostic::unsupported("function templates", span)),
            DeclKind::Template { .. } => {}
            kind => {
                match kind {
                    DeclKind::Global(binding) => lowering.settle(binding),
                    DeclKind::Function(function) => {
                        lowering.locals =
                            function.parameters.iter().map(|(name, _)| (name.text.clone(), None)).collect();
                        lowering.block(&mut function.body, false);
                    }
                    _ => {}
                }
                lowered.push(decl);
            }
        }
    }
    lowered
}

struct Lowering<'a> {
    fields: &'a Fields<'a>,
    sources: &'a Sources,
    /// The names in scope that hide a field, each with its text if it is a macro.
    locals: Vec<(String, Option<Expr>)>,
    sums: usize,
}

impl Lowering<'_> {
    /// Decides what ExaStencils' `Val` is, so that the tree means the same in any kind of file.
    fn settle(&self, binding: &mut Binding) {
        if binding.kind == BindingKind::ClassicVal {
            let inlines = self.fields.knowledge.flag("experimental_l4_inlineValueDeclarations");
            binding.kind = if inlines { BindingKind::Expr } else { BindingKind::Val };
        }
    }

    fn is_field(&self, access: &Access) -> bool {
        self.fields.declared.is_field(&access.name.text)
            && !self.locals.iter().any(|local| local.0 == access.name.text)
            && (self.sources.dialect(access.span) != Dialect::Classic(4))
    }

    fn block(&mut self, block: &mut Vec<Stmt>, at_point: bool) {
        let outer = self.locals.len();
        for mut stmt in std::mem::take(block) {
            if !at_point {
                self.move_test_inside(&mut stmt);
                self.hoist_sums(&mut stmt, block);
            }
            let at_point = at_point || matches!(stmt.kind, StmtKind::Loop(_));
            for_each_block(&mut stmt, |inner| self.block(inner, at_point));
            match &mut stmt.kind {
                StmtKind::Bind(name, _, binding) => {
                    self.settle(binding);
                    self.locals
                        .push((name.text.clone(), binding.value.clone().filter(|_| binding.kind == BindingKind::Expr)));
                    block.push(stmt);
                }
                StmtKind::Assign { target, value, condition, .. } if !at_point && self.is_field(target) => {
                    let field = Access { offset: None, entry: None, subscripts: Vec::new(), ..target.clone() };
                    let (span, condition) = (stmt.span, condition.take());
                    block.extend(self.exchanges(condition.iter().chain([&*value]), span));
                    let head = Loop { condition, ..Loop::over(field.clone(), vec![stmt]) };
                    block.push(Stmt { kind: StmtKind::Loop(Box::new(head)), span });
                    if self
                        .fields
                        .conditions(&field.name.text)
                        .iter()
                        .any(|(_, condition)| !matches!(condition, Condition::None))
                    {
                        block.push(Stmt { kind: StmtKind::ApplyCondition(field), span });
                    }
                }
                _ => block.push(stmt),
            }
        }
        self.locals.truncate(outer);
    }

    /// On one patch only a periodic axis has anything to exchange.
    fn exchanges<'e>(&'e self, read: impl Iterator<Item = &'e Expr>, span: Span) -> Vec<Stmt> {
        let knowledge = self.fields.knowledge;
        if !(0..knowledge.axes).any(|axis| knowledge.is_periodic(axis)) {
            return Vec::new();
        }
        let mut texts: Vec<&Expr> = read.collect();
        for (name, text) in self.locals.iter().rev() {
            let mut is_use = |node: &Expr| node.as_access().is_some_and(|access| access.name.text == *name);
            texts.extend(text.as_ref().filter(|_| texts.iter().any(|user| user.find(&mut is_use).is_some())));
        }
        let fields = texts.into_iter().flat_map(|text| self.fields.declared.fields_read(text));
        let exchange =
            |field| Communicate { phase: None, layers: Vec::new(), field, condition: None, downstream: false };
        let visible = fields.filter(|field| !self.locals.iter().any(|local| local.0 == field.name.text));
        visible.map(|field| Stmt { kind: StmtKind::Communicate(exchange(field)), span }).collect()
    }

    /// The operands, if the expression is a `dot` of two fields.
    fn summed<'e>(&self, expr: &'e Expr) -> Option<[&'e Access; 2]> {
        let ExprKind::Call(Call { name, arguments, .. }) = &*expr.kind else { return None };
        let ("dot", None, [a, b]) = (name.text.as_str(), self.fields.declared.function("dot"), &arguments[..]) else {
            return None;
        };
        Some([a.as_access()?, b.as_access()?]).filter(|fields| fields.iter().all(|field| self.is_field(field)))
    }

    /// A loop's test needs its sums anew before each pass.
    fn move_test_inside(&self, stmt: &mut Stmt) {
        if let StmtKind::While { until, condition, body } = &mut stmt.kind
            && condition.find(&mut |node| self.summed(node).is_some()).is_some()
        {
            let span = condition.span;
            let test = std::mem::replace(condition, Expr::new(ExprKind::Bool(true), span));
            let done = if std::mem::take(until) { test } else { Expr::new(ExprKind::Not(test), span) };
            let leave = vec![Stmt { kind: StmtKind::Break, span }];
            body.insert(0, Stmt { kind: StmtKind::If(done, leave, Vec::new()), span });
        }
    }

    /// Computes each `dot` of two fields in the statement's own expressions before the statement.
    fn hoist_sums(&mut self, stmt: &mut Stmt, before: &mut Vec<Stmt>) {
        let exprs: Vec<&mut Expr> = match &mut stmt.kind {
            StmtKind::Bind(_, _, Binding { kind, value: Some(value), .. }) if *kind != BindingKind::Expr => vec![value],
            StmtKind::Assign { value, .. } | StmtKind::Return(Some(value)) | StmtKind::If(value, ..) => vec![value],
            StmtKind::Call(call) => call.arguments.iter_mut().collect(),
            _ => Vec::new(),
        };
        for expr in exprs {
            *expr = self.without_sums(expr, before).expect("the rewrite has no failing case");
        }
    }

    fn without_sums(&mut self, expr: &Expr, before: &mut Vec<Stmt>) -> Result<Expr> {
        let span = expr.span;
        if let Some([field, other]) = self.summed(expr) {
            self.sums += 1;
            let sum = Access::new(Name::new(format!("exa_dot_{}", self.sums), span));
            let zero = Binding { kind: BindingKind::Var, ty: Some(Type::Real), value: Some(real(0.0, span)) };
            let value = Expr::binary(BinaryOp::Mul, field.clone().into(), other.clone().into());
            let add = Stmt {
                kind: StmtKind::Assign { target: sum.clone(), op: Some(BinaryOp::Add), value, condition: None },
                span,
            };
            let head = Loop {
                reductions: vec![Reduction { op: "+", target: sum.clone() }],
                ..Loop::over(field.clone(), vec![add])
            };
            before.extend(
                [StmtKind::Bind(sum.name.clone(), None, zero), StmtKind::Loop(Box::new(head))]
                    .map(|kind| Stmt { kind, span }),
            );
            return Ok(sum.into());
        }
        expr.map_operands(|operand| self.without_sums(operand, before))
    }
}
