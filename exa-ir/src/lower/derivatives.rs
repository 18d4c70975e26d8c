//! Replaces derivatives by central differences of second order.
//!
//! Before: `laplace(u)`
//! After:  `(u@[1] - u + (u@[-1] - u)) / vf_gridWidth_x ** 2`
//!
//! Neighbours are subtracted before anything is scaled, which is exact for a smooth field. So a residual keeps its
//! digits however fine the grid is.

use super::algebra::real;
use super::declared::{Declared, INDICES};
use crate::diagnostic::{Diagnostic, Result};
use crate::limits;
use crate::source::Span;
use crate::syntax::ast::*;

const OPERATORS: [&str; 7] = ["dx", "dy", "dz", "laplace", "div", "grad", "upwind"];

pub struct Differences<'a> {
    pub declared: &'a Declared<'a>,
    pub axes: usize,
}

pub fn spacing(axis: usize, span: Span) -> Expr {
    Expr::name(format!("vf_gridWidth_{}", AXES[axis]), span)
}

impl Differences<'_> {
    /// The operator and its operand, if the expression is one.
    fn operator<'e>(&self, expr: &'e Expr) -> Result<Option<(&'e str, &'e Expr)>> {
        let ExprKind::Call(Call { name, arguments, .. }) = &*expr.kind else { return Ok(None) };
        match &arguments[..] {
            _ if !OPERATORS.contains(&name.text.as_str()) || self.declared.function(&name.text).is_some() => Ok(None),
            [operand] => Ok(Some((&name.text, operand))),
            _ => Err(Diagnostic::error(format!("`{name}` takes 1 argument")).at(expr.span)),
        }
    }

    /// For an expanded expression.
    pub fn discretise(&self, expr: &Expr) -> Result<Expr> {
        let span = expr.span;
        let Some((name, operand)) = self.operator(expr)? else {
            return expr.map_operands(|operand| self.discretise(operand));
        };
        match name {
            "laplace" => self.laplace(operand, span),
            "div" => self.divergence(operand, span),
            "grad" => Err(Diagnostic::unsupported("`grad` outside `div`", span)),
            "upwind" => Err(Diagnostic::unsupported("`upwind`", span)),
            _ => {
                let axis = OPERATORS.iter().position(|known| *known == name).filter(|axis| *axis < self.axes);
                let axis =
                    axis.ok_or_else(|| Diagnostic::error(format!("the domain has no axis for `{name}`")).at(span))?;
                if let Some((_, inner)) = self.operator(operand)?.filter(|inner| inner.0 == name) {
                    return self.second(&self.discretise(inner)?, axis, span);
                }
                let [above, below] = self.neighbours(&self.discretise(operand)?, axis, span)?;
                let distance = Expr::binary(BinaryOp::Mul, real(2.0, span), spacing(axis, span));
                Ok(Expr::binary(BinaryOp::Div, Expr::binary(BinaryOp::Sub, above, below), distance))
            }
        }
    }

    fn laplace(&self, operand: &Expr, span: Span) -> Result<Expr> {
        let operand = self.discretise(operand)?;
        let first = self.second(&operand, 0, span);
        (1..self.axes)
            .fold(first, |sum, axis| Ok(Expr::binary(BinaryOp::Add, sum?, self.second(&operand, axis, span)?)))
    }

    /// Of a gradient, or of sums and constant multiples of gradients.
    fn divergence(&self, flux: &Expr, span: Span) -> Result<Expr> {
        let is_flux =
            |expr: &Expr| expr.find(&mut |node| matches!(self.operator(node), Ok(Some(("grad", _))))).is_some();
        match (self.operator(flux)?, &*flux.kind) {
            (Some(("grad", operand)), _) => self.laplace(operand, span),
            (_, ExprKind::Neg(_) | ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, ..)) => {
                flux.map_operands(|operand| self.divergence(operand, span))
            }
            (_, ExprKind::Binary(op @ (BinaryOp::Mul | BinaryOp::Div), a, b))
                if is_flux(a) != is_flux(b) && (is_flux(a) || *op == BinaryOp::Mul) =>
            {
                flux.map_operands(|operand| match self.declared.varying_part(operand) {
                    _ if is_flux(operand) => self.divergence(operand, span),
                    Some(part) => Err(Diagnostic::unsupported("coefficients that vary in space", part.span)),
                    None => self.discretise(operand),
                })
            }
            _ => Err(Diagnostic::error("`div` takes a gradient, as in `div(k * grad(u))`").at(flux.span)),
        }
    }

    fn second(&self, operand: &Expr, axis: usize, span: Span) -> Result<Expr> {
        let [up, down] =
            self.neighbours(operand, axis, span)?.map(|side| Expr::binary(BinaryOp::Sub, side, operand.clone()));
        let square = Expr::binary(BinaryOp::Pow, spacing(axis, span), Expr::new(ExprKind::Int(2), span));
        Ok(Expr { span, ..Expr::binary(BinaryOp::Div, Expr::binary(BinaryOp::Add, up, down), square) })
    }

    fn neighbours(&self, operand: &Expr, axis: usize, span: Span) -> Result<[Expr; 2]> {
        let is_index = |access: &Access| INDICES.contains(&access.name.text.as_str()) && self.declared.varies(access);
        if let Some(index) = operand.find(&mut |node| node.as_access().is_some_and(is_index)) {
            let error = Diagnostic::error("an index has no derivative").at(index.span);
            return Err(error.help("use the coordinates `x`, `y` and `z`"));
        }
        let mut size = 0;
        let beyond_reach = operand.find(&mut |node| {
            size += 1;
            let moves = |access: &Access| {
                access.offset.as_ref().is_some_and(|at| at.get(axis).is_some_and(|steps| *steps != 0))
            };
            size > limits::EXPRESSION_SIZE / 16 || node.as_access().is_some_and(moves)
        });
        if beyond_reach.is_some() {
            return Err(Diagnostic::unsupported("derivatives that reach past a point's neighbours", span));
        }
        let [above, below] = [1, -1].map(|steps| self.declared.shifted(operand, &along(axis, steps, self.axes)));
        Ok([above?, below?])
    }
}
