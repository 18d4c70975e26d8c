//! What a name in an expression stands for: a variable, a macro, a field, a stencil or something built in.

use super::expr::Operand;
use super::symbols::{Namespace, Symbol};
use super::{Checker, Scope, geometry};
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::*;
use crate::limits;
use crate::syntax::ast::{self, Binding, BindingKind, DeclKind, Name};

#[derive(Clone)]
pub struct Local<'a> {
    pub name: Name,
    pub meaning: Meaning<'a>,
}

#[derive(Clone)]
pub enum Meaning<'a> {
    Variable {
        id: VariableId,
        is_constant: bool,
    },
    Constant(Expr),
    Macro(&'a ast::Expr),
    /// Its declaration has this error, which each use repeats instead of causing another.
    Faulty(Diagnostic),
}

impl<'a> Checker<'a> {
    pub(super) fn variable(&mut self, name: &Name, ty: Type, is_global: bool) -> VariableId {
        let variable = Variable { name: name.text.clone(), ty, is_global };
        *self.variable_ids.entry((name.span, variable.clone())).or_insert_with(|| self.program.variables.push(variable))
    }

    pub(super) fn read(&self, variable: VariableId, span: Span) -> Expr {
        Expr::leaf(ExprKind::Variable(variable), self.program.variables[variable].ty, span)
    }

    pub(super) fn declare(&mut self, local: Local<'a>) -> Result<()> {
        let twice = self.frame.locals[self.frame.block_start..].iter().find(|old| old.name.text == local.name.text);
        let error = twice.map(|old| {
            let error = Diagnostic::error(format!("`{}` is declared twice", local.name)).at(local.name.span);
            error.label(old.name.span, "first declared here")
        });
        self.frame.locals.push(local);
        error.map_or(Ok(()), Err)
    }

    pub(super) fn param(&mut self, name: &Name, ty: &Option<ast::Type>) -> Result<VariableId> {
        match self.scalar_type(ty.as_ref().unwrap_or(&ast::Type::Real), name.span)? {
            Type::Text => Err(Diagnostic::error("a Param is a number or a Bool").at(name.span)),
            ty => Ok(self.variable(name, ty, true)),
        }
    }

    pub(super) fn binding_type(&self, name: &Name, binding: &Binding) -> Result<Type> {
        self.scalar_type(binding.ty.as_ref().unwrap_or(&ast::Type::Real), name.span)
    }

    pub(super) fn initial_value(&mut self, name: &Name, binding: &'a Binding, scope: Scope) -> Result<Expr> {
        let ty = self.binding_type(name, binding)?;
        binding.value.as_ref().map_or(Ok(Expr::zero(ty, name.span)), |value| self.value_as(value, ty, scope))
    }

    /// A variable with levels is one variable for each of them.
    fn global(&mut self, name: &Name, binding: &Binding, level: Option<LevelRef>) -> Result<VariableId> {
        let text = level.map_or(name.text.clone(), |level| format!("{name}_{}", self.level_number(level)));
        Ok(self.variable(&Name::new(text, name.span), self.binding_type(name, binding)?, true))
    }

    pub(super) fn initialise_global(
        &mut self,
        id: usize,
        name: &'a Name,
        binding: &'a Binding,
        out: &mut Vec<Stmt>,
    ) -> Result<()> {
        let symbol = self.symbols.named(Namespace::Value, &name.text).iter().find(|symbol| symbol.id == id);
        let Some(&Symbol { positions, .. }) = symbol.filter(|_| binding.kind != BindingKind::Expr) else {
            return Ok(());
        };
        let finest = self.symbols.finest;
        let on = |set: Positions| (0..=finest).filter(move |&level| set.contains(Position { level, finest }));
        let levels: Vec<_> = match positions {
            Some(set) => on(set).map(|offset| Some(LevelRef { base: Base::Coarsest, offset })).collect(),
            None => vec![None],
        };
        for level in levels {
            let value = self.initial_value(name, binding, Scope { level, ..self.here() })?;
            self.require_initialised(&value, out);
            out.push(Stmt::Assign(self.global(name, binding, level)?, value));
        }
        Ok(())
    }

    fn require_initialised(&mut self, value: &Expr, earlier: &[Stmt]) {
        value.for_each(&mut |node| {
            if let Some(id) = node.as_variable()
                && !self.program.params.iter().any(|param| param.0 == id)
                && !earlier.iter().any(|stmt| matches!(stmt, Stmt::Assign(set, _) if *set == id))
            {
                let title = format!("`{}` does not have its value yet", self.program.variables[id].name);
                let trap = self.trap(title, node.span).help("globals get their values in the order of the text");
                self.frame.diagnostics.push(trap);
            }
        });
    }

    /// Adds a written offset, of which components past the last axis are dropped.
    pub(super) fn add_offset(&self, mut shift: Offset, offset: &Option<ast::Offset>, span: Span) -> Result<Offset> {
        for (axis, steps) in offset.iter().flatten().enumerate() {
            if axis < self.axes {
                shift[axis] += steps;
            } else if *steps != 0 && !self.is_classic(span) {
                return Err(Diagnostic::error(format!("the domain has only {} axes", self.axes)).at(span));
            }
        }
        if shift.iter().any(|steps| steps.abs() > limits::OFFSET) {
            return Err(Diagnostic::error(format!("an offset is at most {} points", limits::OFFSET)).at(span));
        }
        Ok(shift)
    }

    pub(super) fn access(&mut self, access: &'a ast::Access, scope: Scope) -> Result<Operand<'a>> {
        let ast::Access { name, span, .. } = access;
        let scope = Scope { shift: self.add_offset(scope.shift, &access.offset, *span)?, ..scope };
        let local = self.frame.locals[..scope.visible].iter().rposition(|local| local.name.text == name.text);
        let operand = if let Some(at) = local {
            match self.frame.locals[at].meaning.clone() {
                Meaning::Variable { id, is_constant } => self.stored(id, is_constant, *span),
                Meaning::Faulty(error) => return Err(error),
                Meaning::Constant(value) => Operand::Value(value.at(*span)),
                Meaning::Macro(text) => self.expand(name, text, *span, Scope { visible: at, ..scope })?,
            }
        } else if let Some((symbol, level)) =
            self.lookup_unless_built_in(Namespace::Value, name, access.level, scope)?
        {
            self.declared_value(access, symbol, level, Scope { level: level.or(scope.level), visible: 0, ..scope })?
        } else {
            let value = self.predefined(access, scope)?;
            let locals = self.frame.locals[..scope.visible].iter().map(|local| local.name.text.as_str());
            Operand::Value(value.ok_or_else(|| self.unknown(Namespace::Value, name, locals.chain(geometry::NAMES)))?)
        };
        self.select_part(operand, access, scope)
    }

    fn stored(&self, id: VariableId, is_constant: bool, span: Span) -> Operand<'a> {
        if is_constant { Operand::Value(self.read(id, span)) } else { Operand::Variable(id) }
    }

    fn expand(&mut self, name: &Name, text: &'a ast::Expr, span: Span, scope: Scope) -> Result<Operand<'a>> {
        Ok(match self.expanding(name, text.span, |checker| checker.operand(text, scope))? {
            Operand::Value(value) if !self.inexact_quotients.contains_key(&value.span) => {
                Operand::Value(value.at(span))
            }
            other => other,
        })
    }

    fn declared_value(
        &mut self,
        access: &'a ast::Access,
        symbol: Symbol<'a>,
        level: Option<LevelRef>,
        scope: Scope,
    ) -> Result<Operand<'a>> {
        let (name, span) = (&symbol.decl.name, access.span);
        Ok(match (&symbol.decl.kind, level) {
            (DeclKind::Param { ty, .. }, _) => Operand::Value(self.param(name, ty).map(|id| self.read(id, span))?),
            (DeclKind::Global(binding @ Binding { value: Some(text), .. }), _) if binding.kind == BindingKind::Expr => {
                self.expand(name, text, span, scope)?
            }
            (DeclKind::Global(binding), _) => {
                let is_constant = binding.kind != BindingKind::Var;
                if is_constant {
                    let key = (symbol.id, scope.level);
                    if !self.frame.constants.contains_key(&key) {
                        let value =
                            self.expanding(name, name.span, |checker| checker.initial_value(name, binding, scope))?;
                        self.frame.constants.insert(key, value);
                    }
                    let value = self.frame.constants[&key].clone();
                    if matches!(value.kind(), ExprKind::Constant(_)) {
                        return Ok(Operand::Value(value.at(span)));
                    }
                }
                let id = self.global(name, binding, level)?;
                self.stored(id, is_constant, span)
            }
            (DeclKind::Stencil(stencil), Some(_)) => {
                Operand::Stencil(self.expanding(name, name.span, |checker| checker.stencil(stencil, name.span, scope))?)
            }
            (_, level) => {
                let field = self.field(symbol, level.unwrap_or(LevelRef::FINEST))?;
                Operand::Field(super::fields::Place {
                    field,
                    slot: ast::Slot::Active,
                    offset: scope.shift,
                    component: None,
                    span,
                })
            }
        })
    }

    /// Applies the slot, the entry and the subscripts that are written on an access.
    fn select_part(&mut self, operand: Operand<'a>, access: &'a ast::Access, scope: Scope) -> Result<Operand<'a>> {
        let ast::Access { name, slot, entry, subscripts, span, .. } = access;
        let not_a = |what: &str| Err(Diagnostic::error(format!("`{name}` is not {what}")).at(*span));
        let entry = entry.is_some().then(|| self.add_offset(Offset::default(), entry, *span)).transpose()?;
        match (operand, entry, &subscripts[..]) {
            (Operand::Field(mut place), ..) => {
                place.slot = slot.unwrap_or(place.slot);
                place.component = match (entry, &subscripts[..]) {
                    (None, []) => place.component,
                    (Some(entry), []) => Some(place.field.component_at(entry, *span)?),
                    (None, [ast::Subscript::At(index)]) if place.field.components.len() > 1 => {
                        let last = place.field.components.len() as i64 - 1;
                        Some(self.constant_int(index, 0..=last, Scope { visible: self.here().visible, ..scope })?
                            as usize)
                    }
                    _ if place.field.components.len() > 1 => {
                        return Err(Diagnostic::unsupported("vector and matrix values", *span));
                    }
                    _ => return not_a("a vector").map_err(|error: Diagnostic| error.help(OFFSET_HELP)),
                };
                Ok(Operand::Field(place))
            }
            _ if slot.is_some() => not_a("a field, so it has no slots"),
            (operand, None, []) => Ok(operand),
            (Operand::Stencil(stencil), Some(entry), []) => stencil.weight_at(entry, *span).map(Operand::Value),
            (_, Some(_), _) => not_a("a stencil, so it has no entries"),
            _ => not_a("a vector or a matrix"),
        }
    }
}

const OFFSET_HELP: &str = "a neighbouring point is written `u@[1, 0]`";
