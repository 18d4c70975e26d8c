//! What the lowering steps need to know of a name, and small pieces of tree that they build.

use std::collections::HashMap;

use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::source::Span;
use crate::syntax::ast::*;

pub const INDICES: [&str; 3] = ["i0", "i1", "i2"];
pub const FINEST: Level = Level { base: LevelBase::Finest, offset: 0 };

/// The first declaration of each name that an expression can use.
pub struct Declared<'a> {
    values: HashMap<&'a str, &'a Decl>,
    functions: HashMap<&'a str, &'a Function>,
    pub domain: Option<&'a Name>,
}

impl<'a> Declared<'a> {
    pub fn new(decls: &'a [Decl]) -> Self {
        let mut declared = Declared { values: HashMap::new(), functions: HashMap::new(), domain: None };
        for decl in decls.iter().rev() {
            use DeclKind::*;
            match &decl.kind {
                Domain { .. } => declared.domain = Some(&decl.name),
                Function(function) => drop(declared.functions.insert(&decl.name.text, function)),
                Param { .. }
                | Global(_)
                | FieldCopy(_)
                | Let(_)
                | Stencil(_)
                | Field { .. }
                | StencilField { .. }
                | GridField { .. } => {
                    declared.values.insert(&decl.name.text, decl);
                }
                _ => {}
            }
        }
        declared
    }

    pub fn value(&self, name: &str) -> Option<&'a DeclKind> {
        self.values.get(name).map(|decl| &decl.kind)
    }

    pub fn function(&self, name: &str) -> Option<&'a Function> {
        self.functions.get(name).copied()
    }

    pub fn is_field(&self, name: &str) -> bool {
        matches!(
            self.value(name),
            Some(DeclKind::Field { .. } | DeclKind::GridField { .. } | DeclKind::StencilField { .. })
        )
    }

    /// The error for a name that should be a field's.
    pub fn no_field(&self, name: &Name) -> Diagnostic {
        let fields = self.values.keys().copied().filter(|name| self.is_field(name));
        Diagnostic::error(format!("`{name}` is not a declared field")).at(name.span).suggest(&name.text, fields)
    }

    /// `name`, or with as many `_` after it as it takes for no declared name to start with it and a `_`.
    pub fn free_prefix(&self, name: &str, suffixes: &[&str]) -> String {
        let is_taken = |name: String| self.value(&name).is_some() || self.function(&name).is_some();
        let mut prefix = format!("{name}_");
        while suffixes.iter().any(|suffix| is_taken(format!("{prefix}{suffix}"))) {
            prefix.push('_');
        }
        prefix
    }

    pub fn macro_text(&self, name: &str) -> Option<&'a Expr> {
        match self.value(name)? {
            DeclKind::Let(text) => Some(text),
            DeclKind::Global(Binding { kind: BindingKind::Expr | BindingKind::ClassicVal, value, .. }) => {
                value.as_ref()
            }
            _ => None,
        }
    }

    /// Whether the access can have another value at another point.
    pub fn varies(&self, access: &Access) -> bool {
        let name = access.name.text.as_str();
        match self.value(name) {
            Some(kind) => !matches!(kind, DeclKind::Param { .. } | DeclKind::Global(_)),
            None => {
                AXES[..3].contains(&name) || INDICES.contains(&name) || name.contains("Pos") || name.contains("Cen")
            }
        }
    }

    /// The first part of an expanded expression that differs from point to point.
    pub fn varying_part<'e>(&self, expr: &'e Expr) -> Option<&'e Expr> {
        expr.find(&mut |node| node.as_access().is_some_and(|access| self.varies(access)))
    }

    /// The expression at the point `offset` away. It must be expanded.
    pub fn shifted(&self, expr: &Expr, offset: &[i64]) -> Result<Expr> {
        let Some(access) = expr.as_access().filter(|access| self.varies(access)) else {
            return expr.map_operands(|operand| self.shifted(operand, offset));
        };
        let old = |axis: usize| access.offset.as_ref().and_then(|old| old.get(axis)).unwrap_or(&0);
        let axes = offset.len().max(access.offset.as_ref().map_or(0, Vec::len));
        let sum: Offset = (0..axes).map(|axis| old(axis) + offset.get(axis).unwrap_or(&0)).collect();
        Ok(Access { offset: sum.iter().any(|steps| *steps != 0).then_some(sum), ..access.clone() }.into())
    }

    /// The expression with each `Let` and `Expr` replaced by its text.
    pub fn expanded(&self, expr: &Expr) -> Result<Expr> {
        self.expand(expr, 0, &mut 0)
    }

    fn expand(&self, expr: &Expr, height: u32, size: &mut u32) -> Result<Expr> {
        *size += 1;
        if height > limits::EXPRESSION_HEIGHT || *size > limits::EXPRESSION_SIZE {
            let error = Diagnostic::error("this is defined in terms of itself, or expands to too many operations");
            return Err(error.at(expr.span));
        }
        match expr.as_access().and_then(|access| Some((access, self.macro_text(&access.name.text)?))) {
            Some((access, text)) => {
                let text = self.expand(text, height + 1, size)?;
                access.offset.as_ref().map_or(Ok(text.clone()), |offset| self.shifted(&text, offset))
            }
            None => expr.map_operands(|operand| self.expand(operand, height + 1, size)),
        }
    }

    /// The fields that the expression reads, also through macros and the weights of stencils, each with its level.
    pub fn fields_read(&self, expr: &Expr) -> Vec<Access> {
        let (mut found, mut seen, mut pending) = (Vec::new(), Vec::new(), vec![(expr, None)]);
        while let Some((text, outer)) = pending.pop() {
            text.find(&mut |node| {
                let Some(Access { name, level, slot, .. }) = node.as_access() else { return false };
                let level = match (*level, outer) {
                    (Some(Level { base: LevelBase::Current, offset }), Some(Level { base, offset: outer })) => {
                        Some(Level { base, offset: (offset + outer).clamp(-64, 64) })
                    }
                    (level, outer) => level.or(outer),
                };
                if !seen.contains(&(name.text.clone(), level, *slot)) {
                    seen.push((name.text.clone(), level, *slot));
                    found.extend(self.is_field(&name.text).then(|| Access {
                        level,
                        slot: *slot,
                        ..Access::new(name.clone())
                    }));
                    pending.extend(self.parts(&name.text).into_iter().map(|part| (part, level)));
                }
                false
            });
        }
        found
    }

    fn parts(&self, name: &str) -> Vec<&'a Expr> {
        match self.value(name) {
            Some(DeclKind::Stencil(Stencil::From(value))) => vec![value],
            Some(DeclKind::Stencil(Stencil::Entries(entries))) => {
                entries.iter().map(|(Entry::Offset(_, weight) | Entry::Mapping { weight, .. })| weight).collect()
            }
            _ => Vec::from_iter(self.macro_text(name)),
        }
    }

    /// Orders fields with their initial values so that each comes after the others that it reads.
    pub fn in_reading_order<'d>(&self, mut waiting: Vec<(&'d Decl, &'d Expr)>) -> Result<Vec<(&'d Decl, &'d Expr)>> {
        let mut reads: Vec<_> = waiting.iter().map(|(_, value)| self.fields_read(value)).collect();
        let mut ordered = Vec::new();
        while let Some((first, _)) = waiting.first() {
            let is_ready = |at: &usize| {
                let others =
                    || waiting.iter().map(|other| &other.0.name.text).filter(|name| **name != waiting[*at].0.name.text);
                reads[*at].iter().all(|read| others().all(|name| *name != read.name.text))
            };
            let ready = (0..waiting.len()).find(is_ready).ok_or_else(|| {
                Diagnostic::error("the initial values of these fields depend on one another").at(first.name.span)
            })?;
            reads.remove(ready);
            ordered.push(waiting.remove(ready));
        }
        Ok(ordered)
    }
}

pub fn on_finest(span: Span) -> Option<Levels> {
    Some(Levels { set: LevelSet::One(FINEST), span })
}

pub fn finest(name: &Name) -> Access {
    Access { level: Some(FINEST), ..Access::new(name.clone()) }
}

pub fn assign(target: Access, value: Expr) -> Stmt {
    Stmt { span: value.span, kind: StmtKind::Assign { target, op: None, value, condition: None } }
}

pub fn function(name: Name, levels: Option<Levels>, private: bool, body: Vec<Stmt>) -> Decl {
    Decl { name, levels, kind: DeclKind::Function(Function { private, parameters: Vec::new(), result: None, body }) }
}

pub fn global_expr(name: Name, levels: Option<Levels>, text: Expr) -> Decl {
    Decl { name, levels, kind: DeclKind::Global(Binding { kind: BindingKind::Expr, ty: None, value: Some(text) }) }
}
