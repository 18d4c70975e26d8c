//! Types and operators. Arithmetic is that of C.

use super::fields::Place;
use super::stencil::Stencil;
use super::{Checker, Scope};
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::*;
use crate::limits;
use crate::syntax::ast::{self, BinaryOp};

/// What an expression is before its use decides whether it is read, assigned or applied.
pub enum Operand<'a> {
    Value(Expr),
    Variable(VariableId),
    Field(Place<'a>),
    Stencil(Stencil),
}

impl<'a> Checker<'a> {
    pub(super) fn value(&mut self, expr: &'a ast::Expr, scope: Scope) -> Result<Expr> {
        let operand = self.operand(expr, scope)?;
        self.value_of(operand, expr.span)
    }

    pub(super) fn value_of(&mut self, operand: Operand<'a>, span: Span) -> Result<Expr> {
        match operand {
            Operand::Value(value) if value.ty() == Type::Unit => {
                Err(Diagnostic::error("this call gives no value").at(span))
            }
            Operand::Value(value)
                if value.size() > limits::EXPRESSION_SIZE || value.height() > limits::EXPANDED_HEIGHT =>
            {
                Err(too_large(span))
            }
            Operand::Value(value) => Ok(value),
            Operand::Variable(id) => Ok(self.read(id, span)),
            Operand::Field(place) if place.field.entries.is_none() || place.component.is_some() => {
                self.locate(&place).map(|access| self.load(access, place.span))
            }
            _ => Err(Diagnostic::error("a stencil is not a value").at(span).help("apply it to a field, as in `A * u`")),
        }
    }

    pub(super) fn value_as(&mut self, expr: &'a ast::Expr, ty: Type, scope: Scope) -> Result<Expr> {
        let value = self.value(expr, scope)?;
        self.convert(value, ty)
    }

    pub(super) fn constant_int(
        &mut self,
        expr: &'a ast::Expr,
        range: std::ops::RangeInclusive<i64>,
        scope: Scope,
    ) -> Result<i64> {
        self.value(expr, scope)?.as_int().filter(|value| range.contains(value)).ok_or_else(|| {
            Diagnostic::error(format!("expected a constant `Int` from {} to {}", range.start(), range.end()))
                .at(expr.span)
        })
    }

    pub(super) fn convert(&mut self, value: Expr, ty: Type) -> Result<Expr> {
        let (from, span) = (value.ty(), value.span);
        if from != ty && (from == Type::Text || ty == Type::Text || (ty == Type::Bool && !self.is_classic(span))) {
            let error = Diagnostic::error(format!("expected a `{ty}`, found a `{from}`")).at(span);
            return Err(if ty == Type::Bool && from != Type::Text {
                error.help("compare it, as in `a != 0`")
            } else {
                error
            });
        }
        if let Some(&division) = self.inexact_quotients.get(&span).filter(|_| ty.is_real() && value.as_int().is_some())
        {
            let trap = self.trap("this division of two `Int`s loses its remainder, and then becomes a Real", division);
            let fix = match self.is_classic(division) {
                true => {
                    "write one operand as a Real, such as `2.0`; a `Val` has the type of its value, not its declared one"
                }
                false => "write one operand as a Real, such as `2.0`, or `Int(...)` around the quotient if it is meant",
            };
            self.frame.diagnostics.push(trap.help(fix));
        }
        Ok(value.converted(ty))
    }

    /// Brings numbers to their widest type, which is at least `least`.
    pub(super) fn unify(&mut self, values: Vec<Expr>, least: Type) -> Result<Vec<Expr>> {
        if let Some(text) = values.iter().find(|value| value.ty() == Type::Text) {
            return Err(Diagnostic::error("expected a number, found a `String`").at(text.span));
        }
        // In `.exa` files a literal takes the precision of what it meets, so that one formula serves both.
        let is_literal = |value: &Expr| {
            value.as_number().is_some()
                && !self.is_classic(value.span)
                && self.sources.text(value.span).trim_start_matches('-').parse::<f64>().is_ok()
        };
        let widest = values.iter().map(Expr::ty).max().unwrap_or(least);
        let narrow = values.iter().filter(|value| !is_literal(value)).map(Expr::ty).max().filter(|ty| ty.is_real());
        let ty = narrow.unwrap_or(if widest.is_real() { widest } else { widest.max(least) });
        values.into_iter().map(|value| self.convert(value, ty)).collect()
    }

    pub(super) fn operand(&mut self, expr: &'a ast::Expr, scope: Scope) -> Result<Operand<'a>> {
        self.spend(1, expr.span)?;
        if self.frame.depth > limits::EXPANDED_HEIGHT {
            return Err(too_large(expr.span));
        }
        self.frame.depth += 1;
        let operand = self.operand_of_any_depth(expr, scope);
        self.frame.depth -= 1;
        operand
    }

    fn operand_of_any_depth(&mut self, expr: &'a ast::Expr, scope: Scope) -> Result<Operand<'a>> {
        let span = expr.span;
        Ok(Operand::Value(match &*expr.kind {
            ast::ExprKind::Int(value) => Expr::int(*value, span),
            ast::ExprKind::Real(value) => Expr::number(*value, self.real, span),
            ast::ExprKind::Bool(value) => Expr::boolean(*value, span),
            ast::ExprKind::Text(text) => Expr::text(text.replace("\\n", "\n").replace("\\t", "\t"), span),
            ast::ExprKind::Access(access) => return self.access(access, scope),
            ast::ExprKind::Call(call) => return self.call_or_stencil_function(call, span, scope),
            ast::ExprKind::Not(inner) => Expr::op(Op::Not, [self.value_as(inner, Type::Bool, scope)?]).at(span),
            ast::ExprKind::Neg(inner) => match self.stencil_or_other(inner, scope)? {
                Operand::Stencil(stencil) => {
                    return self.scaled(stencil, Op::Mul, Expr::int(-1, span)).map(Operand::Stencil);
                }
                other => {
                    self.value_of(other, inner.span).and_then(|value| self.arithmetic(Op::Neg, vec![value], span))?
                }
            },
            ast::ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let (first, decides) = (self.value_as(left, Type::Bool, scope)?, f64::from(*op == BinaryOp::Or));
                let second = if first.as_number() == Some(decides) {
                    first.clone()
                } else {
                    self.value_as(right, Type::Bool, scope)?
                };
                Expr::op(if *op == BinaryOp::Or { Op::Or } else { Op::And }, [first, second]).at(span)
            }
            ast::ExprKind::Binary(op, left, right) => {
                match (self.stencil_or_other(left, scope)?, self.stencil_or_other(right, scope)?) {
                    (a @ Operand::Stencil(_), b) | (a, b @ Operand::Stencil(_)) => {
                        return self.stencil_arithmetic(*op, a, b, span);
                    }
                    (a, b) => {
                        let (a, b) = (self.value_of(a, left.span)?, self.value_of(b, right.span)?);
                        self.binary(*op, a, b, span)?
                    }
                }
            }
            ast::ExprKind::Complex(..) => return Err(Diagnostic::unsupported("complex values", span)),
            ast::ExprKind::Matrix(_) => return Err(Diagnostic::unsupported("vector and matrix values", span)),
            ast::ExprKind::Derivative(_) => {
                return Err(Diagnostic::error("a derivative sign can stand only in an operator of layer 1").at(span));
            }
        }))
    }

    /// Counts work against the limit for the whole spec, since macros and colours multiply their text.
    pub(super) fn spend(&mut self, steps: usize, span: Span) -> Result<()> {
        self.steps += steps;
        if self.steps > limits::EXPANSION_STEPS {
            return Err(Diagnostic::error(format!(
                "the spec expands to more than {} operations",
                limits::EXPANSION_STEPS
            ))
            .at(span));
        }
        Ok(())
    }

    pub(super) fn arithmetic(&mut self, op: Op, operands: Vec<Expr>, span: Span) -> Result<Expr> {
        let least = if matches!(op, Op::Math(_)) { self.real } else { Type::Int };
        let inexact = operands.iter().find_map(|operand| self.inexact_quotients.get(&operand.span).copied());
        let operands = self.unify(operands, least)?;
        let is_test = matches!(op, Op::Less | Op::LessEqual | Op::Equal | Op::NotEqual);
        let ty = if is_test { Type::Bool } else { operands[0].ty() };
        if let [a, b] = &operands[..]
            && let Some((a, b)) = a.as_int().zip(b.as_int())
            && overflows(op, a, b)
        {
            let trap = self.trap("this constant is too large for an `Int`", span);
            self.frame.diagnostics.push(trap.help("write one operand as a Real, such as `2.0`"));
        }
        let result = match (op, ty, operands.last().and_then(Expr::as_int)) {
            (Op::Div | Op::Rem, _, Some(0)) => return Err(Diagnostic::error("this divides an `Int` by zero").at(span)),
            (Op::Div | Op::Rem, _, Some(divisor)) if divisor > 0 || operands[0].as_int().is_some() => {
                if op == Op::Div && operands[0].as_int().is_some_and(|dividend| dividend % divisor != 0) {
                    self.inexact_quotients.insert(span, span);
                }
                Expr::new(ExprKind::Op(op), operands, ty, span)
            }
            (Op::Div, Type::Int, _) => Expr::new(ExprKind::Builtin(Builtin::Quotient), operands, ty, span),
            (Op::Rem, Type::Int, _) => Expr::new(ExprKind::Builtin(Builtin::Remainder), operands, ty, span),
            (Op::Rem, ..) => Expr::new(ExprKind::Op(Op::Math(Math::FMOD)), operands, ty, span),
            _ => Expr::new(ExprKind::Op(op), operands, ty, span),
        };
        self.inexact_quotients.extend(inexact.filter(|_| result.as_int().is_some()).map(|division| (span, division)));
        Ok(result)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, a: Expr, b: Expr, span: Span) -> Result<Expr> {
        use BinaryOp::*;
        let (op, operands) = match op {
            Add => (Op::Add, [a, b]),
            Sub => (Op::Sub, [a, b]),
            Mul | ElementMul => (Op::Mul, [a, b]),
            Div | ElementDiv => (Op::Div, [a, b]),
            Rem | ElementRem => (Op::Rem, [a, b]),
            Pow | ElementPow => return self.power(a, b, span),
            Less => (Op::Less, [a, b]),
            LessEqual => (Op::LessEqual, [a, b]),
            Greater => (Op::Less, [b, a]),
            GreaterEqual => (Op::LessEqual, [b, a]),
            Equal => (Op::Equal, [a, b]),
            NotEqual => (Op::NotEqual, [a, b]),
            And | Or => unreachable!("these take Bools, and may skip an operand"),
        };
        if matches!(op, Op::Equal | Op::NotEqual) && operands.iter().all(|operand| operand.ty() == Type::Text) {
            return Ok(match operands[0].as_text().zip(operands[1].as_text()) {
                Some((a, b)) => Expr::boolean((a == b) == (op == Op::Equal), span),
                None => Expr::op(op, operands).at(span),
            });
        }
        self.arithmetic(op, operands.into(), span)
    }

    fn power(&mut self, base: Expr, exponent: Expr, span: Span) -> Result<Expr> {
        if let Some((base, exponent)) = base.as_int().zip(exponent.as_int()) {
            let power = (base as f64).powf(exponent as f64);
            let is_whole = power.fract() == 0.0 && power.abs() <= i32::MAX.into();
            if is_whole || (self.is_classic(span) && power.abs() < 1.0) {
                self.inexact_quotients.extend((!is_whole).then_some((span, span)));
                return Ok(Expr::int(power as i64, span));
            }
        }
        let factors = exponent.as_number().filter(|count| count.fract() == 0.0 && (0.0..=6.0).contains(count));
        match factors.filter(|_| !base.has_effect() && base.as_int().is_none()) {
            Some(count) => {
                let base =
                    self.unify(vec![base], if exponent.ty().is_real() { self.real } else { Type::Int })?.remove(0);
                let product =
                    std::iter::repeat_n(base.clone(), count as usize).reduce(|a, b| Expr::op(Op::Mul, [a, b]));
                Ok(product.unwrap_or(Expr::number(1.0, base.ty(), span)).at(span))
            }
            None => self.arithmetic(Op::Math(Math::POW), vec![base, exponent], span),
        }
    }
}

fn overflows(op: Op, a: i64, b: i64) -> bool {
    let exact = match op {
        Op::Add => a.saturating_add(b),
        Op::Sub => a.saturating_sub(b),
        Op::Mul => a.saturating_mul(b),
        _ => return false,
    };
    i32::try_from(exact).is_err()
}

fn too_large(span: Span) -> Diagnostic {
    let (size, height) = (limits::EXPRESSION_SIZE, limits::EXPANDED_HEIGHT);
    Diagnostic::error(format!("this expands to more than {size} operations, or more than {height} in a row")).at(span)
}
