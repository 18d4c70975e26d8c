//! Decides how each sweep runs: as a row kernel or a plain loop, on threads, in vectors, in chains. Where the answer
//! is no, the plan keeps the reason.

use super::tabulate::is_costly;
use crate::analysis::{Dependences, Usage};
use crate::ir::*;
use crate::options::Options;

/// A kernel touches nothing but fields, its own variables and its reductions.
pub fn make_kernels(program: &mut Program, _: &Options) -> usize {
    plan_each(program, |sweep, usage, _| {
        let mut has_text = false;
        for_each_node(&sweep.body, |node| has_text |= node.ty() == Type::Text);
        // A kernel transfers a whole row before it stores any of it.
        let mut sources = usage.touches.iter().filter(|touch| touch.transfer.is_some());
        let overwrites_source =
            sources.any(|source| usage.stores().any(|store| store.access.may_share_storage(&source.access)));
        let is_kernel =
            !usage.has_effect && !has_text && !overwrites_source && usage.assigned.is_subset(&usage.declared);
        let off = || Obstacle { reason: "the pass is switched off".into(), span: sweep.span };
        let plan = Plan {
            threads: Err(off()),
            vectors: Err(off()),
            chain: Err(off()),
            slides: false,
            by_parity: false,
            is_unrolled: false,
            prefetches: false,
            produces: Vec::new(),
            retires: Vec::new(),
        };
        is_kernel.then_some((plan, true))
    })
}

/// Threads take whole rows, or on one axis parts of the only row.
pub fn thread(program: &mut Program, _: &Options) -> usize {
    plan_each(program, |sweep, usage, program| {
        let plan = sweep.plan.clone()?;
        let Dependences { within_rows, across_rows, .. } = Dependences::of(sweep, usage, program);
        let forbidden =
            sweep.forbids_threads.then(|| Obstacle { reason: "it says `sequentially`".into(), span: sweep.span });
        let threads =
            forbidden.or(if sweep.space.ranges.len() == 1 { within_rows } else { across_rows }).map_or(Ok(()), Err);
        Some((Plan { threads: threads.clone(), ..plan }, threads.is_ok()))
    })
}

pub fn vectorise(program: &mut Program, _: &Options) -> usize {
    plan_each(program, |sweep, usage, program| {
        let plan = sweep.plan.clone()?;
        let obstacle = Dependences::of(sweep, usage, program).within_rows.or_else(|| unsuited_to_vectors(sweep, usage));
        let vectors = obstacle.map_or(Ok(()), Err);
        Some((Plan { vectors: vectors.clone(), ..plan }, vectors.is_ok()))
    })
}

/// The solver forms the chains as it runs, from the sweeps that follow one another; see `support/scheduler.hpp`.
pub fn chain(program: &mut Program, _: &Options) -> usize {
    program.chains_exchanges = true;
    plan_each(program, |sweep, usage, program| {
        let plan = sweep.plan.clone()?;
        let Dependences { within_rows, across_rows, against_tiles } = Dependences::of(sweep, usage, program);
        let far = usage.touches.iter().find(|touch| touch.access.level.offset > sweep.space.level.offset + 1);
        let far = far.map(|touch| Obstacle { reason: "it reaches past the next level".into(), span: touch.span });
        let chain = match (against_tiles.or(far), plan.threads.clone()) {
            (Some(obstacle), _) => Err(obstacle),
            (None, Ok(())) => Ok(if within_rows.is_some() { Order::AlongRows } else { Order::Any }),
            (None, Err(obstacle)) => {
                (across_rows.as_ref() == Some(&obstacle)).then_some(Order::Forward).ok_or(obstacle)
            }
        };
        Some((Plan { chain: chain.clone(), ..plan }, chain.is_ok()))
    })
}

pub fn prefetch(program: &mut Program, _: &Options) -> usize {
    plan_each(program, |sweep, _, _| {
        let plan = sweep.plan.clone().filter(|plan| plan.chain.is_ok() && plan.vectors.is_ok())?;
        sweep
            .space
            .ranges
            .iter()
            .all(|range| range.length().is_none())
            .then_some((Plan { prefetches: true, ..plan }, true))
    })
}

/// Loads each vector of a row once, however many neighbours along x are read.
pub fn reuse_loads(program: &mut Program, _: &Options) -> usize {
    plan_each(program, |sweep, usage, _| {
        let plan = sweep.plan.clone().filter(|plan| !plan.by_parity)?;
        let is_neighbour = |access: &Access| access.scale == Scale::Same && access.offset[0] != 0;
        usage.touches.iter().any(|touch| is_neighbour(&touch.access)).then_some((Plan { slides: true, ..plan }, true))
    })
}

/// The loop's own instructions count only beside a short body, and a long one would take longer to compile.
pub fn unroll(program: &mut Program, _: &Options) -> usize {
    const MOST_NODES: usize = 48;
    plan_each(program, |sweep, _, _| {
        let plan = sweep.plan.clone().filter(|plan| plan.vectors.is_ok())?;
        let mut nodes = 0;
        for_each_node(&sweep.body, |_| nodes += 1);
        let is_cheap = !sweep.body.iter().any(|stmt| stmt.expr().is_none_or(is_costly));
        (nodes <= MOST_NODES && is_cheap).then_some((Plan { is_unrolled: true, ..plan }, true))
    })
}

fn unsuited_to_vectors(sweep: &Sweep, usage: &Usage) -> Option<Obstacle> {
    let because = |reason: &str, span| Some(Obstacle { reason: reason.into(), span });
    if sweep.forbids_vectors {
        return because("it says `novect`", sweep.span);
    }
    if sweep.space.ranges[0].length().is_some_and(|points| points < 4) {
        return because("its rows have too few points", sweep.span);
    }
    if sweep.body.iter().any(|stmt| stmt.any(&|inner| matches!(inner, Stmt::While(..) | Stmt::Break))) {
        return because("its points may each repeat a different number of times", sweep.span);
    }
    // A masked store writes back the lanes that it leaves out, so each vector in memory must belong to one row's thread.
    usage.stores().find_map(|store| {
        let elsewhere = |other: &Access| other.may_share_storage(&store.access) && other.offset != store.access.offset;
        let strays = store.access.scale != Scale::Same
            || store.access.offset[0] != 0
            || usage.stores().any(|other| elsewhere(&other.access));
        because("it writes beside its own point", store.span).filter(|_| strays)
    })
}

/// Sets the plans that `decide` gives, and counts those that it calls a success.
fn plan_each(program: &mut Program, decide: impl Fn(&Sweep, &Usage, &Program) -> Option<(Plan, bool)>) -> usize {
    let names = Program { fields: program.fields.clone(), grid: program.grid.clone(), ..Program::default() };
    let mut matches = 0;
    rewrite_sweeps(program, |sweep, _| {
        if let Some((plan, succeeded)) = decide(sweep, &Usage::of(&sweep.body), &names) {
            sweep.plan = Some(plan);
            matches += usize::from(succeeded);
        }
        Vec::new()
    });
    matches
}
