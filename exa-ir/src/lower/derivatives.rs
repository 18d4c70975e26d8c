//! Replaces derivatives by differences.
//!
//! Before: `laplace(u)`
//! After:  `(u@[1] - u + (u@[-1] - u)) / vf_gridWidth_x ** 2`
//!
//! Neighbours are subtracted before anything is scaled, which is exact for a smooth field. So a residual keeps its
//! digits however fine the grid is.

use super::algebra::{if_zero, real, select};
use super::declared::{Declared, is_index, spacing};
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

    /// Splits a product into a weight and a core, which is a derivative that `is_wanted` or a sum that holds one.
    fn factored<'e>(&self, expr: &'e Expr, is_wanted: &impl Fn(usize) -> bool) -> Option<(Expr, &'e Expr)> {
        let of = |part| self.factored(part, is_wanted);
        match &*expr.kind {
            ExprKind::Neg(inner) => of(inner).map(|(weight, core)| (-weight, core)),
            ExprKind::Binary(BinaryOp::Mul, a, b) => of(b)
                .map(|(weight, core)| (a.clone() * weight, core))
                .or_else(|| of(a).map(|(weight, core)| (weight * b.clone(), core))),
            ExprKind::Binary(BinaryOp::Div, a, b) => of(a).map(|(weight, core)| (weight / b.clone(), core)),
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, a, b) => {
                of(a).or_else(|| of(b)).map(|_| (real(1.0, expr.span), expr))
            }
            _ => self.first_derivative(expr).filter(|(axis, _)| is_wanted(*axis)).map(|_| (real(1.0, expr.span), expr)),
        }
    }

    /// The derivative of the operand. That of a flux along the same axis is compact.
    fn along(&self, operand: &Expr, axis: usize, depth: u32) -> Result<Expr> {
        let Some((weight, core)) = self.factored(operand, &|own| own == axis).filter(|_| depth == 1) else {
            return self.central(&self.differences(operand, depth)?, axis, 1);
        };
        let weight = self.differences(&weight, depth)?;
        let of_core = || match self.first_derivative(core) {
            Some((_, inner)) => self.central(&self.differences(inner, depth + 1)?, axis, 2),
            None => core.map_operands(|term| self.along(term, axis, depth)),
        };
        if self.declared.varying_part(&weight).is_none() {
            Ok(weight * of_core()?)
        } else if self.order == 2 {
            self.flux_balance(&weight, core, axis)
        } else {
            Ok(self.central(&weight, axis, 1)? * self.differences(core, depth)? + weight * of_core()?)
        }
    }

    /// The flux on the face in this direction, counted outwards, times the spacing.
    fn rise(&self, flux: &Expr, axis: usize, direction: i64) -> Result<Expr> {
        let mean = |expr: &Expr| {
            let own = self.differences(expr, 1)?;
            Ok(match self.declared.varying_part(&own) {
                Some(_) => {
                    0.5 * (self.neighbour(&own, axis, direction.min(0))?
                        + self.neighbour(&own, axis, direction.max(0))?)
                }
                None => own,
            })
        };
        let Some((weight, core)) = self.factored(flux, &|own| own == axis) else {
            return Ok(direction as f64 * spacing(axis, flux.span) * mean(flux)?);
        };
        let rise = match self.first_derivative(core) {
            Some((_, inner)) => {
                self.differences(inner, 2).and_then(|inner| Ok(self.neighbour(&inner, axis, direction)? - inner))?
            }
            None => core.map_operands(|term| self.rise(term, axis, direction))?,
        };
        Ok(mean(&weight)? * rise)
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
    fn flux_balance(&self, weight: &Expr, flux: &Expr, axis: usize) -> Result<Expr> {
        let (span, is_periodic) = (weight.span, self.knowledge.is_periodic(axis));
        let weight = &if is_periodic { self.declared.wrapped(weight, axis) } else { weight.clone() };
        // The preconditioner does not follow the changes of a long formula, such as one in the gradient.
        let is_frozen = weight.is_larger_than(24) && self.declared.function("frozen").is_none();
        let mark = |face: Expr| if is_frozen { Expr::call("frozen", vec![face], span) } else { face };
        let through_face = |direction: i64| {
            let [a, b] = [direction.min(0), direction.max(0)].map(|steps| self.neighbour(weight, axis, steps));
            let (a, b) = (a?, b?);
            Ok(mark(if_zero(&(a.clone() + b.clone()), real(0.0, span), 2.0 * a.clone() * (b.clone() / (a + b)))))
        };
        let inflow = |direction: i64| {
            let (inner, rise) = (through_face(direction)?, self.rise(flux, axis, direction)?);
            if is_periodic {
                return Ok(inner * rise);
            }
            let at_wall = wall_test(self.points, self.on_nodes, axis, direction, self.knowledge.axes);
            if !self.on_nodes {
                return Ok(select(at_wall, mark(self.declared.on_wall(weight, axis, direction)), inner) * rise);
            }
            // A wall node balances half a cell, so both of its fluxes count twice.
            let within = self.rise(flux, axis, -direction)?;
            let doubled = mark(weight.clone()) * (rise.clone() - within.clone()) + through_face(-direction)? * within;
            Ok(select(at_wall, doubled, inner * rise))
        };
        Ok([1, -1].into_iter().map(inflow).sum::<Result<Expr>>()? / self.spacing_to_the(2, axis, flux))
    }

    /// `factor` multiplies the expression.
    fn upwind(&self, expr: &Expr, depth: u32, factor: Expr) -> Result<Expr> {
        let span = expr.span;
        if self.order > 2 {
            return Err(
                Diagnostic::error(format!("`upwind` is of first order, so order {} cannot hold", self.order)).at(span)
            );
        }
        let Some((weight, core)) = self.factored(expr, &|_| true) else {
            return Err(
                Diagnostic::error("`upwind` takes a speed times a derivative, as in `upwind(v * dx(u))`").at(span)
            );
        };
        let speed = factor * weight;
        if let ExprKind::Binary(op, a, b) = &*core.kind {
            let other = if *op == BinaryOp::Sub { -speed.clone() } else { speed.clone() };
            return Ok(self.upwind(a, depth, speed)? + self.upwind(b, depth, other)?);
        }
        let (axis, operand) = self.first_derivative(core).expect("a core is a sum or a derivative");
        let (speed, operand) = (self.differences(&speed, depth)?, self.differences(operand, depth)?);
        let (behind, ahead) = (self.neighbour(&operand, axis, -1)?, self.neighbour(&operand, axis, 1)?);
        let is_forward = Expr::binary(BinaryOp::Greater, speed.clone(), real(0.0, span));
        Ok(speed * select(is_forward, operand.clone() - behind, ahead - operand) / spacing(axis, span))
    }

    fn spacing_to_the(&self, power: usize, axis: usize, near: &Expr) -> Expr {
        let width = spacing(axis, near.span);
        if power == 1 { width } else { Expr::binary(BinaryOp::Pow, width, Expr::new(ExprKind::Int(2), near.span)) }
    }

    fn neighbour(&self, operand: &Expr, axis: usize, steps: i64) -> Result<Expr> {
        let is_index = |access: &Access| is_index(&access.name.text) && self.declared.varies(access);
        if let Some(index) = operand.find(&mut |node| node.as_access().is_some_and(is_index)) {
            let error = Diagnostic::error("an index has no derivative").at(index.span);
            return Err(error.help("use the coordinates `x`, `y` and `z`"));
        }
        if operand.is_larger_than(limits::DIFFERENTIATED_SIZE) {
            let title = format!("a derivative takes at most {} operations", limits::DIFFERENTIATED_SIZE);
            let error = Diagnostic::error(title).at(operand.span);
            return Err(error.help("store a part of the formula in a field"));
        }
        Ok(self.declared.shifted(operand, &along(axis, steps, self.knowledge.axes)))
    }
}
