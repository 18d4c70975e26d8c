//! What the lowering steps need to know of a name, and small pieces of tree that they build.

use std::collections::HashMap;

use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::source::Span;
use crate::syntax::ast::*;

pub const FINEST: Level = Level { base: LevelBase::Finest, offset: 0 };

/// The first declaration of each name that an expression can use.
pub struct Declared<'a> {
    values: HashMap<&'a str, &'a Decl>,
    functions: HashMap<&'a str, &'a Function>,
    pub domain: Option<&'a Name>,
    corners: [&'a [Expr]; 2],
}

impl<'a> Declared<'a> {
    pub fn new(decls: &'a [Decl]) -> Self {
        let mut declared =
            Declared { values: HashMap::new(), functions: HashMap::new(), domain: None, corners: [&[]; 2] };
        for decl in decls.iter().rev() {
            use DeclKind::*;
            match &decl.kind {
                Domain { lower, upper, .. } => {
                    (declared.domain, declared.corners) = (Some(&decl.name), [&lower[..], upper])
                }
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

    pub fn localisation(&self, field: &str) -> Option<Localisation> {
        let DeclKind::GridField { localisation, .. } = self.value(field)? else { return None };
        Some(*localisation)
    }

    /// The expression, expanded, if all fields in it have the points of `field`.
    pub fn on_points_of(&self, field: &Name, expr: &Expr) -> Result<Expr> {
        let expanded = self.expanded(expr)?;
        let own = self.localisation(&field.text);
        let lies_elsewhere =
            |access: &Access| own.zip(self.localisation(&access.name.text)).is_some_and(|(a, b)| a != b);
        match expanded.find(&mut |node| node.as_access().is_some_and(lies_elsewhere)) {
            Some(other) => Err(Diagnostic::unsupported("formulas that mix fields on nodes and on cells", other.span)),
            None => Ok(expanded),
        }
    }

    /// The error for a name that should be a field's.
    pub fn no_field(&self, name: &Name) -> Diagnostic {
        let fields = self.values.keys().copied().filter(|name| self.is_field(name));
        Diagnostic::error(format!("`{name}` is not a declared field")).at(name.span).suggest(&name.text, fields)
    }

    /// `name_`, with as many more `_` as it takes for no declared name to go on from it with one of the stems.
    pub fn free_prefix(&self, name: &str, stems: &[&str]) -> String {
        let mut prefix = format!("{name}_");
        let goes_on = |taken: &str, prefix: &str| {
            taken.strip_prefix(prefix).is_some_and(|rest| stems.contains(&rest.split('_').next().unwrap_or(rest)))
        };
        while self.values.keys().chain(self.functions.keys()).any(|taken| goes_on(taken, &prefix)) {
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
            None => AXES[..3].contains(&name) || is_index(name) || name.contains("Pos") || name.contains("Cen"),
        }
    }

    /// The first part of an expanded expression that differs from point to point.
    pub fn varying_part<'e>(&self, expr: &'e Expr) -> Option<&'e Expr> {
        expr.find(&mut |node| node.as_access().is_some_and(|access| self.varies(access)))
    }

    /// The expression at the point `offset` away. It must be expanded.
    pub fn shifted(&self, expr: &Expr, offset: &[i64]) -> Expr {
        expr.replace(&mut |node| {
            node.as_access().filter(|access| self.varies(access)).map(|access| moved(access, offset).into())
        })
    }

    /// The expression half a cell along an axis, where the fields still have the values of the cell.
    pub fn on_wall(&self, expr: &Expr, axis: usize, direction: i64) -> Expr {
        self.with_coordinate(expr, axis, |at| at.clone() + 0.5 * direction as f64 * spacing(axis, at.span))
    }

    /// The expression with a periodic axis' coordinate brought back into the domain.
    pub fn wrapped(&self, expr: &Expr, axis: usize) -> Expr {
        let [Some(lower), Some(upper)] = self.corners.map(|corner| corner.get(axis)) else { return expr.clone() };
        let length = upper.clone() - lower.clone();
        self.with_coordinate(expr, axis, |at| {
            let turns = (at.clone() - lower.clone() + 0.25 * spacing(axis, at.span)) / length.clone();
            at.clone() - length.clone() * Expr::call("floor", vec![turns], at.span)
        })
    }

    fn with_coordinate(&self, expr: &Expr, axis: usize, change: impl Fn(&Expr) -> Expr) -> Expr {
        let is_coordinate = |access: &&Access| access.name.text == AXES[axis] && self.value(AXES[axis]).is_none();
        expr.replace(&mut |node| node.as_access().filter(is_coordinate).map(|_| change(node)))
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
                Ok(access.offset.as_ref().map_or(text.clone(), |offset| self.shifted(&text, offset)))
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

pub fn is_index(name: &str) -> bool {
    ["i0", "i1", "i2"].contains(&name) || name.starts_with("vf_index_")
}

pub fn spacing(axis: usize, span: Span) -> Expr {
    Expr::name(format!("vf_gridWidth_{}", AXES[axis]), span)
}

pub fn steps_of(access: &Access, axis: usize) -> i64 {
    access.offset.as_ref().and_then(|offset| offset.get(axis)).copied().unwrap_or(0)
}

pub fn moved(access: &Access, offset: &[i64]) -> Access {
    let axes = offset.len().max(access.offset.as_ref().map_or(0, Vec::len));
    let sum: Offset = (0..axes).map(|axis| steps_of(access, axis) + offset.get(axis).unwrap_or(&0)).collect();
    Access { offset: sum.iter().any(|steps| *steps != 0).then_some(sum), ..access.clone() }
}

/// A loop over one layer of a field, which `adjust` may change further.
pub fn loop_only(
    field: &Name,
    layer: Layer,
    direction: Offset,
    body: Vec<Stmt>,
    adjust: impl FnOnce(&mut Loop),
) -> Stmt {
    let span = body.first().map_or(field.span, |stmt| stmt.span);
    let mut head =
        Loop { only: Some(Region { layer, direction, on_boundary: false }), ..Loop::over(finest(field), body) };
    adjust(&mut head);
    Stmt { kind: StmtKind::Loop(Box::new(head)), span }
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
