//! What the body of a sweep reads and writes.

use std::collections::{BTreeSet, HashSet};

use crate::ir::*;

/// One use of a field.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub access: Access,
    pub writes: bool,
    /// For a default transfer, which reads the points around `access`.
    pub transfer: Option<Transfer>,
    pub span: Span,
}

impl Touch {
    /// The least and the greatest offset at which it reaches along an axis. For a restriction these count from twice
    /// the sweep's index, and for a prolongation they are halved together with the index, as [`Scale`] says.
    pub fn offsets(&self, axis: usize, coarsening: Coarsening) -> (i64, i64) {
        let offset = self.access.offset[axis];
        let Some(transfer) = self.transfer else { return (offset, offset) };
        // Halving an odd count shifts the points against each other, which reaches one farther.
        let drift = i64::from(coarsening == Coarsening::Adaptive && !transfer.aggregates);
        let on_nodes = i64::from(transfer.on_nodes[axis]);
        match self.access.scale {
            Scale::Double => (offset - on_nodes - drift, offset + 1 + drift),
            _ => (2 * offset, 2 * offset + on_nodes.max(2 * drift)),
        }
    }

    /// The first and the last index that it reaches along an axis, from the points of `range`.
    pub fn span(&self, axis: usize, range: Range, coarsening: Coarsening) -> (Bound, Bound) {
        let scaled = |bound: Bound, steps: i64| match self.access.scale {
            Scale::Same => bound.plus(steps),
            Scale::Double => Bound { offset: 2 * bound.offset + steps, ..bound },
            Scale::Half => Bound { offset: (bound.offset + steps).div_euclid(2), ..bound },
        };
        let (least, most) = self.offsets(axis, coarsening);
        // Twice the half of an odd count, rounded up, is one more.
        let rounding = self.access.scale == Scale::Double && self.transfer.is_some_and(|transfer| transfer.aggregates);
        (scaled(range.start, least), scaled(range.end.plus(-1), most + i64::from(rounding)))
    }
}

#[derive(Debug, Default)]
pub struct Usage {
    /// In the order of the text, each once.
    pub touches: Vec<Touch>,
    pub declared: BTreeSet<VariableId>,
    pub assigned: BTreeSet<VariableId>,
    pub reductions: Vec<(VariableId, Op)>,
    /// It calls something, or returns from its function.
    pub has_effect: bool,
}

impl Usage {
    pub fn of(body: &[Stmt]) -> Usage {
        let mut usage = Usage::default();
        for_each_stmt(body, &mut |stmt| {
            if let Some(expr) = stmt.expr() {
                usage.has_effect |= expr.has_effect();
                expr.for_each(&mut |node| {
                    let (access, transfer) = match node.kind() {
                        ExprKind::Load(access) => (*access, None),
                        ExprKind::Transfer(transfer) => (transfer.source, Some(*transfer)),
                        _ => return,
                    };
                    usage.touches.push(Touch { access, writes: false, transfer, span: node.span });
                });
            }
            match stmt {
                Stmt::Store(access, value) => {
                    usage.touches.push(Touch { access: *access, writes: true, transfer: None, span: value.span })
                }
                Stmt::Declare(id, _) => drop(usage.declared.insert(*id)),
                Stmt::Assign(id, _) => drop(usage.assigned.insert(*id)),
                Stmt::Reduce(id, op, _) if !usage.reductions.contains(&(*id, *op)) => usage.reductions.push((*id, *op)),
                Stmt::Return(_) => usage.has_effect = true,
                _ => {}
            }
        });
        let mut seen = HashSet::new();
        usage.touches.retain(|touch| seen.insert((touch.access, touch.writes, touch.transfer)));
        usage
    }

    pub fn stores(&self) -> impl Iterator<Item = &Touch> {
        self.touches.iter().filter(|touch| touch.writes)
    }

    /// Whether the expression has one value throughout the sweep, which must have no effect.
    pub fn is_invariant(&self, expr: &Expr) -> bool {
        !expr.reads_field()
            && !expr.any(&|node| match node.kind() {
                ExprKind::Index(_) => true,
                ExprKind::Variable(id) => self.declared.contains(id) || self.assigned.contains(id),
                _ => false,
            })
    }
}
