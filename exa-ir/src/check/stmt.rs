//! Statements. An error is noted and its statement left out, so that the rest is checked too.

use super::Checker;
use super::expr::Operand;
use super::names::{Local, Meaning};
use super::symbols::Namespace;
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::*;
use crate::limits;
use crate::syntax::ast::{self, BinaryOp, Binding, BindingKind, Name, StmtKind};

/// A condition that `color with` or `repeat with` puts on the loops directly inside it: an expression, with the value
/// that it must have if it is not a condition itself.
pub type Colour<'a> = (&'a ast::Expr, Option<i64>);

impl<'a> Checker<'a> {
    pub(super) fn block(&mut self, block: &'a [ast::Stmt]) -> Vec<Stmt> {
        self.scoped(|checker, out| checker.statements(block, &[], out))
    }

    pub(super) fn scoped(&mut self, fill: impl FnOnce(&mut Self, &mut Vec<Stmt>)) -> Vec<Stmt> {
        let outer = std::mem::replace(&mut self.frame.block_start, self.frame.locals.len());
        let mut out = Vec::new();
        fill(self, &mut out);
        self.frame.locals.truncate(std::mem::replace(&mut self.frame.block_start, outer));
        out
    }

    fn statements(&mut self, block: &'a [ast::Stmt], colours: &[Colour<'a>], out: &mut Vec<Stmt>) {
        for stmt in block {
            if self.steps > limits::EXPANSION_STEPS && self.frame.diagnostics.iter().any(Diagnostic::is_error) {
                return;
            }
            let checked = self.spend(1, stmt.span).and_then(|()| self.statement(stmt, colours, out));
            self.frame.diagnostics.extend(checked.err());
        }
    }

    /// A condition with an error counts as unknown, so that what depends on it is still checked.
    pub(super) fn condition(&mut self, condition: &'a ast::Expr) -> Expr {
        self.value_as(condition, Type::Bool, self.here()).unwrap_or_else(|error| {
            self.frame.diagnostics.push(error);
            Expr::leaf(ExprKind::Builtin(Builtin::Rand), Type::Bool, condition.span)
        })
    }

    fn statement(&mut self, stmt: &'a ast::Stmt, colours: &[Colour<'a>], out: &mut Vec<Stmt>) -> Result<()> {
        let span = stmt.span;
        match &stmt.kind {
            StmtKind::Bind(_, Some(levels), _) => {
                return Err(Diagnostic::unsupported("levels on a local name", levels.span));
            }
            StmtKind::Bind(name, None, binding) => self.bind(name, binding, out)?,
            StmtKind::Assign { condition: Some(condition), .. } => {
                return Err(
                    Diagnostic::error("`where` can follow only an assignment to a whole field").at(condition.span)
                );
            }
            StmtKind::Assign { target, op, value, .. } => out.push(self.assignment(target, *op, value, span)?),
            StmtKind::Call(call) => out.extend(self.call_statement(call, span)?),
            StmtKind::Return(value) => out.push(Stmt::Return(match (value, self.frame.result.unwrap_or(Type::Unit)) {
                (None, Type::Unit) => None,
                (Some(value), Type::Unit) => {
                    let error = Diagnostic::error("this function has no result").at(value.span);
                    return Err(error.help("declare one after its parameters, as in `: Real`"));
                }
                (Some(value), ty) => Some(self.value_as(value, ty, self.here())?),
                (None, ty) => return Err(Diagnostic::error(format!("this function must return a `{ty}`")).at(span)),
            })),
            StmtKind::Break if self.frame.loops == 0 => {
                let title = match self.frame.point {
                    Some(_) => "`break` leaves a `repeat`, and cannot leave a loop over a field",
                    None => "this `break` is not inside a `repeat`",
                };
                return Err(Diagnostic::error(title).at(span));
            }
            StmtKind::Break => out.push(Stmt::Break),
            StmtKind::If(condition, then, otherwise) => {
                let condition = self.condition(condition);
                match condition.as_number() {
                    Some(holds) => append_block(out, self.block(if holds != 0.0 { then } else { otherwise })),
                    None => out.push(Stmt::If(condition, self.block(then), self.block(otherwise))),
                }
            }
            StmtKind::OnLevels(levels, body) => {
                if self.frame.level.is_none() {
                    return Err(Diagnostic::error("a level block needs a function with levels").at(levels.span));
                }
                if self.symbols.positions(levels).map(|set| self.is_among(set))? {
                    self.statements(body, colours, out);
                }
            }
            StmtKind::Repeat { times, counter, contraction, body } => {
                if contraction.iter().flatten().any(|steps| *steps != 0)
                    && (0..self.axes).any(|d| self.knowledge.is_periodic(d))
                {
                    return Err(Diagnostic::unsupported("contraction on a periodic domain", span));
                }
                match counter {
                    Some(counter) => self.counted(*times, counter, body, out)?,
                    None => out.push(Stmt::Repeat(*times, self.loop_body(body))),
                }
            }
            StmtKind::While { until, condition, body } => {
                let condition = self.condition(condition);
                out.push(Stmt::While(
                    if *until { Expr::op(Op::Not, [condition]) } else { condition },
                    self.loop_body(body),
                ));
            }
            StmtKind::Coloured { modular, colours: own, body } => {
                for colour in self.colours(*modular, own, span)? {
                    let all = [colours, &colour].concat();
                    append_block(out, self.scoped(|checker, out| checker.statements(body, &all, out)));
                }
            }
            StmtKind::SolveLocally { .. } => return Err(Diagnostic::unsupported("`solve locally`", span)),
            StmtKind::SolveMatrixSystem(_) => return Err(Diagnostic::unsupported("vector and matrix values", span)),
            _ if self.frame.point.is_some() => {
                return Err(
                    Diagnostic::error("this acts on a whole field, so it cannot stand in a loop over one").at(span)
                );
            }
            StmtKind::Loop(field_loop) => self.field_loop(field_loop, colours, span, out)?,
            StmtKind::OverFragments(_, body) => self.over_fragments(body, span, out),
            StmtKind::ApplyCondition(field) => out.extend(self.apply_condition(field)?),
            StmtKind::Communicate(exchange) => self.communicate(exchange, out)?,
            StmtKind::Advance(field) => {
                let field = self.whole_field(field, self.here())?.field;
                out.extend(
                    field.components.iter().filter(|_| field.slots > 1).map(|id| Stmt::Advance(*id, field.level)),
                );
            }
        }
        Ok(())
    }

    fn bind(&mut self, name: &Name, binding: &'a Binding, out: &mut Vec<Stmt>) -> Result<()> {
        if let Some(text) = binding.value.as_ref().filter(|_| binding.kind == BindingKind::Expr) {
            return self.declare(Local { name: name.clone(), meaning: Meaning::Macro(text) });
        }
        let value = self.initial_value(name, binding, self.here());
        let is_constant = binding.kind != BindingKind::Var;
        let meaning = match (&value, self.binding_type(name, binding)) {
            (_, Err(error)) => Meaning::Faulty(error),
            (Ok(value), _) if is_constant && matches!(value.kind(), ExprKind::Constant(_)) => {
                Meaning::Constant(value.clone())
            }
            (_, Ok(ty)) => {
                let id = self.variable(name, ty, false);
                out.extend(value.clone().map(|value| Stmt::Declare(id, value)));
                Meaning::Variable { id, is_constant }
            }
        };
        self.declare(Local { name: name.clone(), meaning }).and(value.map(drop))
    }

    fn assignment(
        &mut self,
        target: &'a ast::Access,
        op: Option<BinaryOp>,
        value: &'a ast::Expr,
        span: Span,
    ) -> Result<Stmt> {
        let old = match self.access(target, self.here())? {
            Operand::Value(_) | Operand::Stencil(_) => {
                return Err(Diagnostic::error(format!("`{}` cannot be assigned", target.name))
                    .label(target.span, "only a `Var` or a field can"));
            }
            place => self.value_of(place, target.span)?,
        };
        let mut value = self.value(value, self.here())?;
        if let Some(op) = op {
            value = self.binary(op, old.clone(), value, span)?;
        }
        let value = self.convert(value, old.ty())?.at(span);
        Ok(match old.kind() {
            ExprKind::Load(access) => Stmt::Store(*access, value),
            _ => Stmt::Assign(old.as_variable().expect("a place is a field or a variable"), value),
        })
    }

    fn call_statement(&mut self, call: &'a ast::Call, span: Span) -> Result<Option<Stmt>> {
        let is_builtin = self.symbols.named(Namespace::Function, &call.name.text).is_empty();
        Ok(match (call.name.text.as_str(), &call.arguments[..]) {
            ("native", [text]) if is_builtin => Some(self.native_statement(text, span)?),
            ("compare", _) if is_builtin => Some(self.comparison(call, span)?),
            ("buildString", [target, pieces @ ..]) if is_builtin => match self.operand(target, self.here())? {
                Operand::Variable(id) if self.program.variables[id].ty == Type::Text => {
                    let pieces = self.values(pieces, self.here())?;
                    Some(Stmt::Assign(id, Expr::new(ExprKind::Builtin(Builtin::Join), pieces, Type::Text, span)))
                }
                _ => return Err(Diagnostic::error("expected a `String` variable").at(target.span)),
            },
            _ => match self.call_or_stencil_function(call, span, self.here())? {
                Operand::Value(value) if value.has_effect() => Some(Stmt::Evaluate(value)),
                _ => None,
            },
        })
    }

    fn loop_body(&mut self, body: &'a [ast::Stmt]) -> Vec<Stmt> {
        self.frame.loops += 1;
        let body = self.block(body);
        self.frame.loops -= 1;
        body
    }

    fn counted(
        &mut self,
        times: i64,
        counter: &'a ast::Access,
        body: &'a [ast::Stmt],
        out: &mut Vec<Stmt>,
    ) -> Result<()> {
        let (name, zero) = (&counter.name, Expr::int(0, counter.span));
        let is_declared = self.frame.locals.iter().any(|local| local.name.text == name.text)
            || !self.symbols.named(Namespace::Value, &name.text).is_empty();
        let id = match is_declared.then(|| self.access(counter, self.here())).transpose()? {
            None => self.declare_int(name, out)?,
            Some(Operand::Variable(id)) if self.program.variables[id].ty == Type::Int => {
                out.push(Stmt::Assign(id, zero));
                id
            }
            Some(_) => return Err(Diagnostic::error("a counter is an `Int` variable").at(counter.span)),
        };
        let body = self.loop_body(body);
        out.push(self.count_up(id, times, body, counter.span));
        Ok(())
    }

    fn declare_int(&mut self, name: &Name, out: &mut Vec<Stmt>) -> Result<VariableId> {
        let id = self.variable(name, Type::Int, false);
        out.push(Stmt::Declare(id, Expr::int(0, name.span)));
        self.declare(Local { name: name.clone(), meaning: Meaning::Variable { id, is_constant: false } }).map(|()| id)
    }

    fn count_up(&self, counter: VariableId, end: i64, mut body: Vec<Stmt>, span: Span) -> Stmt {
        body.push(Stmt::Assign(counter, self.read(counter, span).plus(1)));
        Stmt::While(Expr::op(Op::Less, [self.read(counter, span), Expr::int(end, span)]), body)
    }

    /// One process holds the whole grid, so work on fields happens once. Anything else counts the knowledge's fragments.
    fn over_fragments(&mut self, body: &'a [ast::Stmt], span: Span, out: &mut Vec<Stmt>) {
        let [blocks, fragments] =
            ["domain_numBlocks", "domain_numFragmentsPerBlock"].map(|key| self.knowledge.int(key));
        let once = self.block(body);
        let may_touch_fields = |stmt: &Stmt| {
            matches!(stmt, Stmt::Sweep(_) | Stmt::Advance(..) | Stmt::Exchange(_))
                || matches!(stmt, Stmt::Evaluate(call) if matches!(call.kind(), ExprKind::Call(_)))
        };
        if (blocks, fragments) == (1, 1) || once.iter().any(|stmt| stmt.any(&may_touch_fields)) {
            return append_block(out, once);
        }
        let per_block = self.scoped(|checker, out| {
            let index = checker.declare_int(&Name::new("fragmentIdx", span), out).expect("the scope is new");
            let body = checker.block(body);
            out.push(checker.count_up(index, fragments.min(i32::MAX.into()), body, span));
        });
        out.push(Stmt::Repeat(blocks, per_block));
    }

    /// Each colour in order. With several expressions the first varies fastest.
    fn colours(&mut self, modular: bool, written: &'a [ast::Expr], span: Span) -> Result<Vec<Vec<Colour<'a>>>> {
        if !modular {
            return Ok(written.iter().map(|condition| vec![(condition, None)]).collect());
        }
        let mut colours = vec![Vec::new()];
        for expr in written {
            let ast::ExprKind::Binary(BinaryOp::Rem, _, modulus) = &*expr.kind else {
                return Err(Diagnostic::error("a colour has the form `expression % count`").at(expr.span));
            };
            let modulus = self.constant_int(modulus, 1..=limits::COLOURS, self.here())?;
            if modulus * colours.len() as i64 > limits::COLOURS {
                return Err(Diagnostic::error(format!("more than {} colours", limits::COLOURS)).at(span));
            }
            let with = |value| colours.iter().map(move |faster| [faster, &[(expr, Some(value))][..]].concat());
            colours = (0..modulus).flat_map(with).collect();
        }
        Ok(colours)
    }
}

/// Keeps the braces only if they end the life of a variable.
fn append_block(out: &mut Vec<Stmt>, block: Vec<Stmt>) {
    if block.iter().any(|stmt| matches!(stmt, Stmt::Declare(..))) {
        out.push(Stmt::Block(block))
    } else {
        out.extend(block)
    }
}
