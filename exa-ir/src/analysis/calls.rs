//! The call graph.

use std::collections::BTreeSet;

use crate::ir::{ExprKind, Program, RoutineId, for_each_node};

pub(super) fn called_by(program: &Program, routine: RoutineId) -> Vec<RoutineId> {
    let mut callees = Vec::new();
    for function in &program.routines[routine].variants {
        for_each_node(&function.body, |node| {
            if let ExprKind::Call(call) = node.kind() {
                callees.push(call.routine);
            }
        });
    }
    callees
}

/// The starting routines and all that `next` leads to from them.
pub(super) fn closure(
    start: impl IntoIterator<Item = RoutineId>,
    next: impl Fn(RoutineId) -> Vec<RoutineId>,
) -> BTreeSet<RoutineId> {
    let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(start));
    while let Some(routine) = pending.pop() {
        if reached.insert(routine) {
            pending.extend(next(routine));
        }
    }
    reached
}

/// The roots and all that they call, directly or not.
pub fn reachable(program: &Program, roots: impl IntoIterator<Item = RoutineId>) -> BTreeSet<RoutineId> {
    closure(roots, |routine| called_by(program, routine))
}

/// Routines such that each cycle of calls passes through one of them.
pub fn recursion_heads(program: &Program) -> BTreeSet<RoutineId> {
    fn search(program: &Program, routine: RoutineId, done: &mut Vec<Option<bool>>, found: &mut BTreeSet<RoutineId>) {
        match done[usize::from(routine)] {
            Some(true) => {}
            Some(false) => drop(found.insert(routine)),
            None => {
                done[usize::from(routine)] = Some(false);
                called_by(program, routine).into_iter().for_each(|callee| search(program, callee, done, found));
                done[usize::from(routine)] = Some(true);
            }
        }
    }
    let (mut done, mut found) = (vec![None; program.routines.ids().count()], BTreeSet::new());
    program.routines.ids().for_each(|routine| search(program, routine, &mut done, &mut found));
    found
}
