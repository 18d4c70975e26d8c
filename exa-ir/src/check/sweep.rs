//! `loop over` a field: its range, and its conditions, which stay plain tests in the body until a pass reads them.

use super::fields::FieldInfo;
use super::stmt::Colour;
use super::{Checker, Point};
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::*;
use crate::limits;
use crate::syntax::ast::{self, BinaryOp, Layer, Loop};

impl FieldInfo<'_> {
    /// The indices of one layer on the side `direction`, or of it and all that it encloses if that is 0.
    pub fn layer(&self, layer: Layer, axis: usize, direction: i64) -> Range {
        let (zero, points) = (Bound::at(0), self.points[axis]);
        let (ghosts, duplicates) = (self.ghosts[axis], self.duplicates[axis]);
        let (start, end) = match (layer, direction) {
            (Layer::Inner, _) => (zero.plus(duplicates), points.plus(-duplicates)),
            (Layer::Duplicate, ..0) => (zero, zero.plus(duplicates)),
            (Layer::Wall, ..0) => (zero, zero.plus(1)),
            (Layer::Wall, 1..) => (points.plus(-1), points),
            (Layer::Duplicate | Layer::Wall, 0) => (zero, points),
            (Layer::Duplicate, 1..) => (points.plus(-duplicates), points),
            (_, ..0) => (zero.plus(-ghosts), zero),
            (_, 0) => (zero.plus(-ghosts), points.plus(ghosts)),
            (_, 1..) => (points, points.plus(ghosts)),
        };
        Range { start, end }
    }

    pub fn sweep(&self, ranges: Vec<Range>, body: Vec<Stmt>, span: Span) -> Sweep {
        let space = Space { level: self.level, ranges, lattice: Vec::new() };
        Sweep {
            name: self.name.text.clone(),
            space,
            body,
            span,
            forbids_threads: false,
            forbids_vectors: false,
            plan: None,
        }
    }
}

impl<'a> Checker<'a> {
    /// Runs `check` as the body of a sweep.
    pub(super) fn at_point<T>(&mut self, point: Point, check: impl FnOnce(&mut Self) -> T) -> T {
        let loops = std::mem::take(&mut self.frame.loops);
        self.frame.point = Some(point);
        let result = check(self);
        (self.frame.point, self.frame.loops) = (None, loops);
        result
    }

    pub(super) fn field_loop(
        &mut self,
        head: &'a Loop,
        colours: &[Colour<'a>],
        span: Span,
        out: &mut Vec<Stmt>,
    ) -> Result<()> {
        let field = self.whole_field(&head.field, self.here())?.field;
        let direction =
            self.add_offset(Offset::default(), &head.only.as_ref().map(|only| only.direction.clone()), span)?;
        let (ranges, mut tests) = self.ranges(head, &field, direction, span)?;
        head.before.iter().try_for_each(|exchange| self.communicate(exchange, out))?;
        let body = self.at_point(field.point(), |checker| {
            for reduction in &head.reductions {
                checker.access(&reduction.target, checker.here())?;
            }
            for (expr, value) in colours.iter().copied().chain(head.condition.iter().map(|condition| (condition, None)))
            {
                tests.push(match value {
                    Some(value) => {
                        let colour = checker.value(expr, checker.here())?;
                        checker.binary(BinaryOp::Equal, colour, Expr::int(value, span), expr.span)?
                    }
                    None => checker.condition(expr),
                });
            }
            let body = checker.block(&head.body);
            let test = tests.into_iter().reduce(|a, b| Expr::op(Op::And, [a, b]));
            Ok(test.into_iter().fold(body, |body, test| vec![Stmt::If(test, body, Vec::new())]))
        })?;
        let off_boundary = head.only.as_ref().is_some_and(|only| only.on_boundary)
            && (0..self.axes).any(|axis| direction[axis] != 0 && self.knowledge.is_periodic(axis));
        if !off_boundary {
            let sweep = field.sweep(ranges, body, span);
            out.push(Stmt::Sweep(Box::new(Sweep {
                forbids_threads: head.sequentially,
                forbids_vectors: head.novect,
                ..sweep
            })));
        }
        head.after.iter().try_for_each(|exchange| self.communicate(exchange, out))
    }

    /// The box, and the tests that `stepping` adds.
    fn ranges(
        &mut self,
        head: &'a Loop,
        field: &FieldInfo,
        direction: Offset,
        span: Span,
    ) -> Result<(Vec<Range>, Vec<Expr>)> {
        let flag = |key| self.knowledge.flag(key);
        let skips_boundary = !flag("experimental_disableIterationOffsets");
        let trims = !head.reductions.is_empty()
            && head.only.is_none()
            && flag("experimental_trimBoundsForReductionLoops")
            && !flag("data_genVariableFieldSizes");
        let (mut ranges, mut tests) = (Vec::new(), Vec::new());
        for (axis, &direction) in direction.iter().enumerate().take(self.axes) {
            let is_walled = field.on_nodes[axis] && !self.knowledge.is_periodic(axis) && skips_boundary;
            let layer =
                head.only.as_ref().map_or(if is_walled { Layer::Inner } else { Layer::Duplicate }, |only| only.layer);
            let Range { start, end } = field.layer(layer, axis, direction);
            let mut component = |index: &'a [ast::Expr], least, default| {
                let Some(expr) = index.get(axis) else { return Ok(default) };
                if self.value(expr, self.here())?.as_number().is_none() {
                    return Err(Diagnostic::unsupported("variables in `starting`, `ending` and `stepping`", expr.span));
                }
                self.constant_int(expr, least..=limits::OFFSET, self.here())
            };
            let mut start = start.plus(component(&head.starting, -limits::OFFSET, 0)?);
            let end = end.plus(-component(&head.ending, -limits::OFFSET, 0)?);
            let step = component(&head.stepping, 1, 1)?;
            if step > 1 {
                let distance = Expr::op(Op::Sub, [Expr::index(axis, span), start.to_expr(field.level, axis, span)]);
                tests.push(Expr::op(
                    Op::Equal,
                    [Expr::op(Op::Rem, [distance, Expr::int(step, span)]), Expr::int(0, span)],
                ));
            }
            if trims && field.duplicates[axis] > 0 {
                start.offset = start.offset.max(field.duplicates[axis]);
            }
            ranges.push(Range { start, end });
        }
        Ok((ranges, tests))
    }
}
