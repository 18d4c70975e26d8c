//! Replaces derivatives by differences.
//!
//! Before: `laplace(u)`
//! After:  `(u@[1] - u + (u@[-1] - u)) / vf_gridWidth_x ** 2`
//!
//! Neighbours are subtracted before anything is scaled, which is exact for a smooth field. So a residual keeps its
//! digits however fine the grid is.

use super::algebra::{real, select};
use super::declared::{Declared, INDICES, spacing};
use super::polynomial::weights;
use super::walls::wall_test;
use crate::diagnostic::{Diagnostic, Result};
use crate::knowledge::Knowledge;
use crate::limits;
use crate::syntax::ast::*;

const ALONG: [&str; 3] = ["dx", "dy", "dz"];
const OTHERS: [&str; 4] = ["laplace", "div", "grad", "upwind"];

pub struct Differences<'a> {
    pub declared: &'a Declared<'a>,
    pub knowledge: &'a Knowledge,
    pub order: i64,
    /// A field with the equation's points.
    pub points: &'a Name,
    pub on_nodes: bool,
}

impl Differences<'_> {
    /// For an expanded expression.
    pub fn discretise(&self, expr: &Expr) -> Result<Expr> {
        self.differences(&self.along_axes(expr)?, 0)
    }

    /// The operator and its operand, if the expression is one.
    fn operator<'e>(&self, expr: &'e Expr) -> Option<(&'e str, &'e [Expr])> {
        let is_ours =
            |name| (ALONG.contains(&name) || OTHERS.contains(&name)) && self.declared.function(name).is_none();
        expr.as_call().filter(|(name, _)| is_ours(*name))
    }

    /// The axis and the operand of a `dx`, `dy` or `dz`.
    fn first_derivative<'e>(&self, expr: &'e Expr) -> Option<(usize, &'e Expr)> {
        let (name, operands) = self.operator(expr)?;
        Some((ALONG.iter().position(|known| *known == name)?, operands.first()?))
    }

    fn is_vector(&self, expr: &Expr) -> bool {
        match &*expr.kind {
            ExprKind::Neg(inner) => self.is_vector(inner),
            ExprKind::Binary(_, a, b) => self.is_vector(a) || self.is_vector(b),
            kind => matches!(kind, ExprKind::Matrix(_)) || matches!(self.operator(expr), Some(("grad", _))),
        }
    }

    /// Writes `laplace`, `div`, `grad` and `dot` out in `dx`, `dy` and `dz`.
    fn along_axes(&self, expr: &Expr) -> Result<Expr> {
        let (span, axes) = (expr.span, 0..self.knowledge.axes);
        let along = |axis: usize, operand: Expr| Expr::call(ALONG[axis], vec![operand], span);
        let sum =
            |term: &dyn Fn(usize) -> Result<Expr>| Ok(Expr { span, ..axes.clone().map(term).sum::<Result<_>>()? });
        match (self.operator(expr), expr.as_call()) {
            (Some((name, operands)), _) if operands.len() != 1 => {
                Err(Diagnostic::error(format!("`{name}` takes 1 argument")).at(span))
            }
            (Some(("laplace", [operand])), _) => {
                let operand = self.along_axes(operand)?;
                sum(&|axis| Ok(along(axis, along(axis, operand.clone()))))
            }
            (Some(("div", [flux])), _) => sum(&|axis| Ok(along(axis, self.component(flux, axis)?))),
            (_, Some(("dot", [a, b]))) if self.is_vector(a) || self.is_vector(b) => {
                sum(&|axis| Ok(self.component(a, axis)? * self.component(b, axis)?))
            }
            (Some(("grad", _)), _) => Err(Diagnostic::error("a gradient is a vector")
                .at(span)
                .help("take its `div`, or its `dot` with another")),
            (Some((name, _)), _) if ALONG[axes.end..].contains(&name) => {
                Err(Diagnostic::error(format!("the domain has no axis for `{name}`")).at(span))
            }
            _ => expr.map_operands(|operand| self.along_axes(operand)),
        }
    }

    fn component(&self, vector: &Expr, axis: usize) -> Result<Expr> {
        use BinaryOp::*;
        let (span, axes) = (vector.span, self.knowledge.axes);
        match (&*vector.kind, self.operator(vector)) {
            (_, Some(("grad", [operand]))) => Ok(Expr::call(ALONG[axis], vec![self.along_axes(operand)?], span)),
            (ExprKind::Matrix(rows), _) if rows.concat().len() == axes => self.along_axes(&rows.concat()[axis]),
            (ExprKind::Neg(_) | ExprKind::Binary(Add | Sub, ..), _) => {
                vector.map_operands(|part| self.component(part, axis))
            }
            (ExprKind::Binary(op @ (Mul | Div), a, b), _)
                if self.is_vector(a) != self.is_vector(b) && (self.is_vector(a) || *op == Mul) =>
            {
                vector.map_operands(|part| {
                    if self.is_vector(part) { self.component(part, axis) } else { self.along_axes(part) }
                })
            }
            _ => {
                Err(Diagnostic::error(format!("expected a vector of {axes} components, such as `k * grad(u)`"))
                    .at(span))
            }
        }
    }

    /// `depth` counts the derivatives around the expression.
    fn differences(&self, expr: &Expr, depth: u32) -> Result<Expr> {
        match (self.first_derivative(expr), self.operator(expr)) {
            (_, Some(_)) if depth == 2 => {
                Err(Diagnostic::error("a wall's condition fixes derivatives only up to the second")
                    .at(expr.span)
                    .help("name the inner expression as an unknown, with its own `Equation` and `Boundary`"))
            }
            (Some((axis, operand)), _) => Ok(Expr { span: expr.span, ..self.along(operand, axis, depth + 1)? }),
            (_, Some((_, operands))) => self.upwind(&operands[0], depth + 1, real(1.0, expr.span)),
            _ => expr.map_operands(|operand| self.differences(operand, depth)),
        }
    }

    /// The weight, the axis and the operand, if the expression is a multiple of a derivative that `is_wanted`.
    fn multiple<'e>(&self, expr: &'e Expr, is_wanted: &impl Fn(usize) -> bool) -> Option<(Expr, usize, &'e Expr)> {
        let scaled = |part, scale: &dyn Fn(Expr) -> Expr| {
            self.multiple(part, is_wanted).map(|(weight, axis, operand)| (scale(weight), axis, operand))
        };
        match &*expr.kind {
            ExprKind::Neg(inner) => scaled(inner, &|weight| -weight),
            ExprKind::Binary(BinaryOp::Mul, a, b) => {
                scaled(b, &|weight| a.clone() * weight).or_else(|| scaled(a, &|weight| weight * b.clone()))
            }
            ExprKind::Binary(BinaryOp::Div, a, b) => scaled(a, &|weight| weight / b.clone()),
            _ => self
                .first_derivative(expr)
                .filter(|(axis, _)| is_wanted(*axis))
                .map(|(axis, operand)| (real(1.0, expr.span), axis, operand)),
        }
    }

    /// The derivative of the operand. That of a flux along the same axis is compact.
    fn along(&self, operand: &Expr, axis: usize, depth: u32) -> Result<Expr> {
        match (&*operand.kind, self.multiple(operand, &|own| own == axis).filter(|_| depth == 1)) {
            (ExprKind::Neg(_) | ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, ..), _) => {
                operand.map_operands(|part| self.along(part, axis, depth))
            }
            // A factor that is the same everywhere may stand before a sum of fluxes.
            (ExprKind::Binary(BinaryOp::Mul, a, b), None) if self.declared.varying_part(a).is_none() => {
                Ok(self.differences(a, depth)? * self.along(b, axis, depth)?)
            }
            (_, None) => self.central(&self.differences(operand, depth)?, axis, 1),
            (_, Some((weight, _, inner))) => {
                let (weight, inner) = (self.differences(&weight, depth)?, self.differences(inner, depth + 1)?);
                if self.declared.varying_part(&weight).is_none() {
                    Ok(weight * self.central(&inner, axis, 2)?)
                } else if self.order == 2 {
                    self.flux_balance(&weight, &inner, axis)
                } else {
                    let slopes = self.central(&weight, axis, 1)? * self.central(&inner, axis, 1)?;
                    Ok(weight * self.central(&inner, axis, 2)? + slopes)
                }
            }
        }
    }

    fn central(&self, operand: &Expr, axis: usize, derivative: usize) -> Result<Expr> {
        let reach = self.order / 2;
        let all = weights(&Vec::from_iter((-reach..=reach).map(|steps| steps as f64)), 0.0, derivative);
        let term = |steps: i64| {
            let [above, below] = [steps, -steps].map(|steps| self.neighbour(operand, axis, steps));
            let pair =
                if derivative == 1 { above? - below? } else { (above? - operand.clone()) + (below? - operand.clone()) };
            Ok(all[(reach + steps) as usize] * pair)
        };
        Ok((1..=reach).map(term).sum::<Result<Expr>>()? / self.spacing_to_the(derivative, axis, operand))
    }

    /// What flows in through the two faces, whose coefficient is the harmonic mean. A wall's own is evaluated on it.
    fn flux_balance(&self, weight: &Expr, operand: &Expr, axis: usize) -> Result<Expr> {
        let (span, is_periodic) = (weight.span, self.knowledge.is_periodic(axis));
        let weight = &if is_periodic { self.declared.wrapped(weight, axis) } else { weight.clone() };
        let through_face = |direction: i64| {
            let [a, b] = [direction.min(0), direction.max(0)].map(|steps| self.neighbour(weight, axis, steps));
            let (a, b, zero) = (a?, b?, real(0.0, span));
            let is_cut = Expr::binary(BinaryOp::Equal, a.clone() + b.clone(), zero.clone());
            Ok(select(is_cut, zero, 2.0 * a.clone() * (b.clone() / (a + b))))
        };
        let inflow = |direction: i64| {
            let (inner, beyond) = (through_face(direction)?, self.neighbour(operand, axis, direction)?);
            let rise = beyond.clone() - operand.clone();
            if is_periodic {
                return Ok(inner * rise);
            }
            let at_wall = wall_test(self.points, self.on_nodes, axis, direction, self.knowledge.axes);
            if !self.on_nodes {
                return Ok(select(at_wall, self.declared.on_wall(weight, axis, direction), inner) * rise);
            }
            // A wall node balances half a cell, so both of its fluxes count twice.
            let within = self.neighbour(operand, axis, -direction)?;
            let doubled =
                weight.clone() * (beyond - within.clone()) + through_face(-direction)? * (within - operand.clone());
            Ok(select(at_wall, doubled, inner * rise))
        };
        Ok([1, -1].into_iter().map(inflow).sum::<Result<Expr>>()? / self.spacing_to_the(2, axis, operand))
    }

    /// `sign` multiplies the expression.
    fn upwind(&self, expr: &Expr, depth: u32, sign: Expr) -> Result<Expr> {
        let span = expr.span;
        if self.order > 2 {
            return Err(
                Diagnostic::error(format!("`upwind` is of first order, so order {} cannot hold", self.order)).at(span)
            );
        }
        match (&*expr.kind, self.multiple(expr, &|_| true)) {
            (_, Some((speed, axis, operand))) => {
                let (speed, operand) = (self.differences(&(sign * speed), depth)?, self.differences(operand, depth)?);
                let (behind, ahead) = (self.neighbour(&operand, axis, -1)?, self.neighbour(&operand, axis, 1)?);
                let is_forward = Expr::binary(BinaryOp::Greater, speed.clone(), real(0.0, span));
                Ok(speed * select(is_forward, operand.clone() - behind, ahead - operand) / spacing(axis, span))
            }
            (ExprKind::Binary(BinaryOp::Add, a, b), _) => {
                Ok(self.upwind(a, depth, sign.clone())? + self.upwind(b, depth, sign)?)
            }
            (ExprKind::Binary(BinaryOp::Sub, a, b), _) => {
                Ok(self.upwind(a, depth, sign.clone())? + self.upwind(b, depth, -sign)?)
            }
            (ExprKind::Binary(BinaryOp::Mul, a, b), _) => self.upwind(b, depth, sign * a.clone()),
            _ => {
                Err(Diagnostic::error("`upwind` takes a speed times a derivative, as in `upwind(v * dx(u))`").at(span))
            }
        }
    }

    fn spacing_to_the(&self, power: usize, axis: usize, near: &Expr) -> Expr {
        let width = spacing(axis, near.span);
        if power == 1 { width } else { Expr::binary(BinaryOp::Pow, width, Expr::new(ExprKind::Int(2), near.span)) }
    }

    fn neighbour(&self, operand: &Expr, axis: usize, steps: i64) -> Result<Expr> {
        let is_index = |access: &Access| INDICES.contains(&access.name.text.as_str()) && self.declared.varies(access);
        if let Some(index) = operand.find(&mut |node| node.as_access().is_some_and(is_index)) {
            let error = Diagnostic::error("an index has no derivative").at(index.span);
            return Err(error.help("use the coordinates `x`, `y` and `z`"));
        }
        let mut sizes = 0..limits::EXPRESSION_SIZE / 64;
        if operand.find(&mut |_| sizes.next().is_none()).is_some() {
            let error =
                Diagnostic::error(format!("a derivative takes at most {} operations", sizes.end)).at(operand.span);
            return Err(error.help("store a part of the formula in a field"));
        }
        Ok(self.declared.shifted(operand, &along(axis, steps, self.knowledge.axes)))
    }
}
