//! `apply bc` and `communicate`.

use super::fields::FieldInfo;
use super::functions::RoutineKey;
use super::{Checker, Point, Scope};
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::*;
use crate::syntax::ast::{self, Condition, Layer, Name, Phase};

/// By order: the weights of the points from the wall inwards that give a boundary node no normal derivative.
const NEUMANN: [&[f64]; 3] = [&[0.0, 1.0], &[0.0, 4.0 / 3.0, -1.0 / 3.0], &[0.0, 18.0 / 11.0, -9.0 / 11.0, 2.0 / 11.0]];
/// By order: the weight of the wall's value in a ghost cell, and those of the cells from the wall inwards.
const DIRICHLET: [(f64, &[f64]); 2] = [(2.0, &[-1.0]), (8.0 / 3.0, &[-2.0, 1.0 / 3.0])];

impl<'a> Checker<'a> {
    pub(super) fn apply_condition(&mut self, access: &'a ast::Access) -> Result<Option<Stmt>> {
        let place = self.whole_field(access, self.here())?;
        let field = &place.field;
        field.slot(place.slot, access.span)?;
        if matches!(field.condition, Condition::None) {
            return Ok(None);
        }
        let slot = if field.slots == 1 { ast::Slot::Active } else { place.slot };
        let routine = self.routine(RoutineKey::Condition(field.name.text.clone(), slot), Some(field.name), true);
        Ok(Some(Stmt::Evaluate(self.call_of(
            Call { routine, level: field.level },
            Vec::new(),
            Type::Unit,
            access.span,
        ))))
    }

    /// The body of the routine that applies the condition of the field `name`.
    pub(super) fn boundary_condition(
        &mut self,
        name: &'a Name,
        slot: ast::Slot,
        function: &mut Function,
    ) -> Result<()> {
        let field = self.field_named(name, LevelRef::CURRENT)?;
        function.span = name.span;
        if let Condition::Value(value) = field.condition
            && let ast::ExprKind::Call(call) = &*value.kind
            && let Ok(routine) = self.call(call, value.span, self.here())
            && routine.ty() == Type::Unit
        {
            function.body.extend(routine.has_effect().then_some(Stmt::Evaluate(routine)));
            return Ok(());
        }
        let mut sides: Vec<(usize, i64)> = (0..self.axes).flat_map(|axis| [(axis, -1), (axis, 1)]).collect();
        if self.knowledge.int("comm_strategyFragment") == 26 {
            sides.sort_by_key(|&(axis, direction)| (direction, -direction * axis as i64));
        }
        sides.retain(|side| !self.knowledge.is_periodic(side.0));
        for (normal, direction) in sides {
            let outermost = if direction < 0 { Bound::at(0) } else { field.points[normal].plus(-1) };
            let range = |axis| match axis == normal {
                true => Range { start: outermost, end: outermost.plus(1) },
                false => field.layer(Layer::Ghost, axis, 0),
            };
            let slot = field.slot(slot, name.span)?;
            let point = Point { wall: Some((normal, direction)), ..field.point() };
            let stores = self.at_point(point, |checker| {
                field
                    .components
                    .iter()
                    .map(|&id| checker.wall_value(&field, id, slot, normal, direction))
                    .collect::<Result<_>>()
            })?;
            function.body.push(Stmt::Sweep(Box::new(field.sweep(
                (0..self.axes).map(range).collect(),
                stores,
                name.span,
            ))));
        }
        Ok(())
    }

    /// Sets the boundary node at the sweep's point, or the ghost cell beside it.
    fn wall_value(
        &mut self,
        field: &FieldInfo<'a>,
        id: FieldId,
        slot: Slot,
        normal: usize,
        direction: i64,
    ) -> Result<Stmt> {
        let (span, ty, on_nodes) = (field.name.span, self.program.fields[id].element, field.on_nodes[normal]);
        let inwards = |steps: i64| {
            let offset = std::array::from_fn(|axis| if axis == normal { -direction * steps } else { 0 });
            Access { field: id, level: field.level, slot, scale: Scale::Same, offset }
        };
        let (wall, weights) = match field.condition {
            Condition::Value(value) => {
                let order = self.knowledge.int("discr_defaultDirichletOrder") as usize;
                let (weight, weights) = if on_nodes { (1.0, &[][..]) } else { DIRICHLET[order - 1] };
                (Some((weight, self.value_as(value, ty, Scope { visible: 0, ..self.here() })?)), weights)
            }
            Condition::Neumann(order) => match order.unwrap_or(self.knowledge.int("discr_defaultNeumannOrder")) {
                order @ 1..=3 if on_nodes => (None, NEUMANN[order as usize - 1]),
                1 => (None, &[1.0][..]),
                _ => return Err(Diagnostic::error("`Neumann` has the orders 1 to 3 on nodes, and 1 on cells").at(span)),
            },
            Condition::None => unreachable!("there is no call for a field without a condition"),
        };
        let inner = weights.iter().zip(0..).filter(|(weight, _)| **weight != 0.0);
        let terms = wall.into_iter().chain(inner.map(|(weight, steps)| (*weight, self.load(inwards(steps), span))));
        let working = if ty.is_real() { ty } else { Type::F64 };
        let weighted = |(weight, value): (f64, Expr)| match weight {
            1.0 => value.converted(working),
            _ => Expr::op(Op::Mul, [Expr::number(weight, working, span), value.converted(working)]),
        };
        let sum = terms.map(weighted).reduce(|a, b| Expr::op(Op::Add, [a, b])).expect("each rule has a term");
        Ok(Stmt::Store(inwards(if on_nodes { 0 } else { -1 }), sum.converted(ty)))
    }

    /// On one patch only periodic axes have a neighbour.
    pub(super) fn communicate(&mut self, exchange: &'a ast::Communicate, out: &mut Vec<Stmt>) -> Result<()> {
        let place = self.whole_field(&exchange.field, self.here())?;
        let (field, span) = (&place.field, place.span);
        let selected = |kind| {
            let everything = exchange.layers.is_empty().then_some(&[][..]);
            everything.or(exchange
                .layers
                .iter()
                .find(|(layer, _)| *layer == kind || *layer == Layer::All)
                .map(|l| &l.1[..]))
        };
        let wraps = |axis| axis < self.axes && self.knowledge.is_periodic(axis);
        let duplicates = std::array::from_fn(|axis| {
            let has_copies = field.on_nodes[axis] && field.duplicates[axis] > 0;
            wraps(axis) && has_copies && field.communicates_duplicates && selected(Layer::Duplicate).is_some()
        });
        let filled = std::array::from_fn(|axis| {
            match selected(Layer::Ghost).filter(|_| wraps(axis) && field.communicates_ghosts) {
                Some([_, last]) => field.ghosts[axis].min(last.get(axis).map_or(0, |last| last + 1).max(0)),
                Some(_) => field.ghosts[axis],
                None => 0,
            }
        });
        let slot = field.slot(place.slot, span)?;
        if exchange.phase == Some(Phase::Begin) || (duplicates == [false; MAX_AXES] && filled == Offset::default()) {
            return Ok(());
        }
        if field.points[..self.axes].iter().any(|points| !points.from_cells) {
            return Err(Diagnostic::unsupported("`innerPoints` on a periodic domain", span));
        }
        // A `where` only spares messages: the points that it leaves out hold their copies already.
        out.extend(field.components.iter().map(|&id| {
            let whole = Access { field: id, level: field.level, slot, scale: Scale::Same, offset: Offset::default() };
            Stmt::Exchange(Exchange {
                field: whole,
                duplicates,
                downstream: exchange.downstream,
                filled,
                ghosts: field.ghosts,
            })
        }));
        Ok(())
    }
}
