//! The storage that a program needs. No access is checked at run time: every index that a sweep can form, on any grid,
//! lies inside what is allocated.

use std::collections::BTreeMap;

use super::{Touch, Usage};
use crate::ir::*;

/// All fields of a level share one shape. On an axis of `n` cells it holds the indices from `-below` up to, but
/// without, the greater of `n + above` and `at_least`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Halo {
    pub below: i64,
    pub above: i64,
    pub at_least: i64,
}

pub struct Storage {
    pub halos: Vec<Halo>,
    /// The levels on which each field is used.
    pub fields: BTreeMap<FieldId, Positions>,
}

impl Storage {
    pub fn of(program: &Program) -> Storage {
        let nodes = Halo { below: 0, above: 1, at_least: 0 };
        let mut storage = Storage { halos: vec![nodes; program.grid.axes.len()], fields: BTreeMap::new() };
        let finest = Positions::of_depths(program.grid.depths).image(LevelRef::FINEST);
        storage.fields.extend(program.exports.iter().map(|field| (*field, finest)));
        for field in &program.counted_fields {
            storage.fields.entry(*field).or_default();
        }
        for function in program.functions() {
            let mut used = std::collections::BTreeSet::new();
            for_each_stmt(&function.body, &mut |stmt| match stmt {
                Stmt::Advance(field, level) => drop(used.insert((*field, *level))),
                Stmt::Exchange(Exchange { field, ghosts, .. }) => {
                    used.insert((field.field, field.level));
                    for (halo, ghosts) in storage.halos.iter_mut().zip(ghosts) {
                        halo.cover(Bound::at(-ghosts), Bound { from_cells: true, offset: *ghosts });
                    }
                }
                Stmt::Sweep(sweep) => {
                    for touch in Usage::of(&sweep.body).touches {
                        used.insert((touch.access.field, touch.access.level));
                        for (axis, range) in sweep.space.ranges.iter().enumerate() {
                            storage.halos[axis].cover_touch(&touch, axis, *range, program.grid.coarsening);
                        }
                    }
                }
                _ => {}
            });
            for (field, level) in used {
                let levels = storage.fields.entry(field).or_default();
                *levels = *levels | function.positions.image(level);
            }
        }
        storage
    }
}

impl Halo {
    /// Makes room for the indices from `first` to `last`.
    fn cover(&mut self, first: Bound, last: Bound) {
        self.below = self.below.max(-first.least());
        let end = if last.from_cells { &mut self.above } else { &mut self.at_least };
        *end = (*end).max(last.offset + 1);
    }

    fn cover_touch(&mut self, touch: &Touch, axis: usize, range: Range, coarsening: Coarsening) {
        let (first, last) = touch.span(axis, range, coarsening);
        self.cover(first, last);
        // The axis of a transfer may also keep its cells.
        if touch.transfer.is_some() {
            let offset = touch.access.offset[axis];
            self.cover(range.start.plus(offset), range.end.plus(offset - 1));
        }
    }
}
