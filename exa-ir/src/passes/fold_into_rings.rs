//! Finds the fields that only carry values from one sweep to a few later ones. A chain that holds all of those sweeps
//! keeps such a field in a ring of rows, which stays in the cache and is never written to memory.
//!
//! Before: `sweep { r = f - A * u }  sweep@coarser { f@coarser = restrict(r) }`
//! After:  the first sweep produces `r`, and the second retires it.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::{Liveness, Usage};
use crate::ir::*;
use crate::options::Options;

pub fn run(program: &mut Program, _: &Options) -> usize {
    let liveness = Liveness::new(program);
    let mut boxes = candidates(program);
    let mut retired: BTreeMap<_, Vec<_>> = BTreeMap::new();
    boxes.retain(|&field, ranges| {
        let last_uses = liveness.last_uses(field, &|sweep, usage| produces(sweep, usage, field, ranges));
        last_uses.iter().for_each(|last| {
            retired.entry((last.function, last.sweep)).or_default().push((field, last.level, last.positions))
        });
        !last_uses.is_empty()
    });
    for routine in program.routines.ids() {
        for (variant, function) in program.routines[routine].variants.iter_mut().enumerate() {
            let mut numbers = 0..;
            for_each_sweep_mut(&mut function.body, &mut |sweep| {
                let (usage, number) = (Usage::of(&sweep.body), numbers.next().expect("the range has no end"));
                let produced = boxes.iter().filter(|(field, ranges)| produces(sweep, &usage, **field, ranges));
                let produced = produced.map(|(field, _)| *field).collect();
                if let Some(plan) = &mut sweep.plan {
                    (plan.produces, plan.retires) =
                        (produced, retired.remove(&((routine, variant), number)).unwrap_or_default());
                }
            });
        }
    }
    program.ring_fields = boxes.into_keys().collect();
    program.ring_fields.len()
}

/// Whether the sweep writes the field at each point of exactly this box, and reads none of it.
fn produces(sweep: &Sweep, usage: &Usage, field: FieldId, ranges: &[Range]) -> bool {
    let is_own_point =
        |access: &Access| access.field == field && access.scale == Scale::Same && access.offset == Offset::default();
    sweep.plan.as_ref().is_some_and(|plan| plan.chain.is_ok())
        && sweep.space.lattice.is_empty()
        && sweep.space.ranges == ranges
        && sweep.body.iter().any(|stmt| matches!(stmt, Stmt::Store(access, _) if is_own_point(access)))
        && usage
            .touches
            .iter()
            .all(|touch| touch.access.field != field || (touch.writes && is_own_point(&touch.access)))
}

/// Each field that a ring could hold, with the box that its first producer writes.
fn candidates(program: &Program) -> BTreeMap<FieldId, Vec<Range>> {
    let mut sweeps = Vec::new();
    let mut unsuited: BTreeSet<FieldId> = program.exports.iter().copied().collect();
    for function in program.functions().filter(|_| program.grid.axes.len() > 1) {
        for_each_stmt(&function.body, &mut |stmt| match stmt {
            Stmt::Sweep(sweep) => sweeps.push((sweep, Usage::of(&sweep.body))),
            Stmt::Exchange(exchange) => unsuited.extend([exchange.field.field]),
            _ => {}
        });
    }
    let mut boxes = BTreeMap::new();
    for (sweep, usage) in &sweeps {
        let ranges = &sweep.space.ranges;
        for field in usage.stores().map(|store| store.access.field).filter(|field| program.fields[*field].slots == 1) {
            if ranges.iter().all(|range| !range.start.from_cells && range.end.from_cells)
                && produces(sweep, usage, field, ranges)
            {
                boxes.entry(field).or_insert_with(|| ranges.clone());
            }
        }
    }
    // The rows of a ring share their ends, which is right if those are never read, or always zero.
    let mut past_row_ends = BTreeSet::new();
    for (sweep, usage) in &sweeps {
        for touch in &usage.touches {
            let Some(row) = boxes.get(&touch.access.field).map(|ranges| ranges[0]) else { continue };
            let (first, last) = touch.span(0, sweep.space.ranges[0], program.grid.coarsening);
            let end = if last.from_cells { row.end.offset } else { row.end.least() };
            past_row_ends.extend(
                (first.least() < row.start.offset || last.offset >= end).then_some((touch.access.field, touch.writes)),
            );
        }
    }
    boxes.retain(|&field, _| {
        !unsuited.contains(&field) && ![false, true].iter().all(|&writes| past_row_ends.contains(&(field, writes)))
    });
    boxes
}
