//! Levels in C++, where `level` is the function's own and `finest` the highest.

use exa_ir::ir::{Base, Function, LevelRef, Position, Positions};
use exa_ir::text::join;

/// `name + 1`, `name` or `name - 1`.
pub fn plus(name: &str, steps: i64) -> String {
    match steps {
        0 => name.into(),
        1.. => format!("{name} + {steps}"),
        _ => format!("{name} - {}", -steps),
    }
}

pub fn number(level: LevelRef) -> String {
    match level.base {
        Base::Coarsest => level.offset.to_string(),
        Base::Current => plus("level", level.offset),
        Base::Finest => plus("rt.finest", level.offset),
    }
}

/// Tells a variant from the others of its function.
pub fn label(function: &Function) -> &'static str {
    let all = |holds: fn(Position) -> bool| function.positions.iter().all(holds);
    match () {
        _ if all(|at| at.level == 0) => "coarsest",
        _ if all(|at| at.level == at.finest) => "finest",
        _ if all(|at| at.level < at.finest) => "coarse",
        _ => "fine",
    }
}

/// A test of `level` and `finest` that holds at `wanted` and fails at `others`. Elsewhere it may do either.
pub fn test(wanted: Positions, others: Positions, level: &str, finest: &str) -> String {
    const FAR: i64 = Positions::DEPTHS as i64;
    // Limits on the distance from the coarsest level and on that from the finest.
    let within = |[least, most, least_below, most_below]: [i64; 4]| {
        Positions::from_masks(|finest| Positions::span(least.max(finest - most_below), most.min(finest - least_below)))
    };
    let (mut uncovered, mut terms) = (wanted, Vec::new());
    while let Some(at) = { uncovered }.iter().next() {
        let mut limits = [at.level, at.level, at.finest - at.level, at.finest - at.level];
        for (limit, loosest) in [(1, FAR), (3, FAR), (2, 0), (0, 0)] {
            let with = |value| std::array::from_fn(|each| if each == limit { value } else { limits[each] });
            let mut candidates = (0..=FAR).map(|steps| (loosest - steps).abs());
            limits = with(candidates.find(|value| (within(with(*value)) & others).is_empty()).unwrap_or(limits[limit]));
        }
        uncovered = uncovered - within(limits);
        let [least, most, least_below, most_below] = limits;
        let parts = [
            (least > 0).then(|| format!("{level} >= {least}")),
            (most < FAR).then(|| format!("{level} {} {most}", if most == 0 { "==" } else { "<=" })),
            (least_below > 0).then(|| format!("{level} <= {}", plus(finest, -least_below))),
            (most_below < FAR).then(|| {
                format!("{level} {} {}", if most_below == 0 { "==" } else { ">=" }, plus(finest, -most_below))
            }),
        ];
        terms.push(join(parts.into_iter().flatten(), " && "));
    }
    match &terms[..] {
        [] => "false".into(),
        [only] if only.is_empty() => "true".into(),
        [only] => only.clone(),
        _ => join(terms.iter().map(|term| format!("({term})")), " || "),
    }
}
