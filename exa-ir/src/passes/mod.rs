//! The optimiser: named rewrites of the loop program, in strategies that run once or until nothing changes.

mod carry_subexpressions;
mod find_reductions;
mod fold_constants;
mod fold_into_rings;
mod fuse_multiply_add;
mod gather_weights;
mod hoist_invariants;
mod inline_calls;
mod isolate_recurrences;
mod narrow_spaces;
mod remove_unused;
mod schedule;
mod split_colours;
mod tabulate;
mod temporaries;

use std::time::{Duration, Instant};

use crate::ir::{Program, validate};
use crate::options::Options;

pub struct Pass {
    pub name: &'static str,
    /// Returns the number of places that it changed.
    run: fn(&mut Program, &Options) -> usize,
    /// The back ends rely on it, so it also runs without optimisation.
    pub is_required: bool,
}

struct Strategy {
    passes: &'static [Pass],
    to_fixed_point: bool,
}

macro_rules! pass {
    ($module:ident) => {
        Pass { name: stringify!($module), run: $module::run, is_required: false }
    };
    ($module:ident :: $name:ident) => {
        Pass { name: stringify!($name), run: $module::$name, is_required: false }
    };
}

const STRATEGIES: &[Strategy] = &[
    Strategy { passes: &[pass!(inline_calls), pass!(fold_constants)], to_fixed_point: true },
    Strategy {
        passes: &[
            Pass { is_required: true, ..pass!(remove_unused) },
            pass!(narrow_spaces),
            pass!(find_reductions), // Before the sums change their shape.
            pass!(schedule::make_kernels),
            pass!(isolate_recurrences),
            pass!(gather_weights),
            pass!(fuse_multiply_add),
            pass!(hoist_invariants), // After the two above, which make reciprocals and negated weights.
            pass!(tabulate),
            pass!(carry_subexpressions),
            pass!(temporaries::share_subexpressions),
            Pass { is_required: true, ..pass!(temporaries::limit_nesting) },
        ],
        to_fixed_point: false,
    },
    Strategy {
        passes: &[
            pass!(schedule::thread),
            pass!(schedule::vectorise),
            pass!(schedule::chain),
            pass!(schedule::prefetch),
            pass!(split_colours),
            pass!(schedule::reuse_loads), // For the kernels that the split has left as they were.
            pass!(schedule::unroll),
            pass!(fold_into_rings),
        ],
        to_fixed_point: false,
    },
];

/// A strategy that still finds work after so many rounds stops; what is left is only slower.
const MOST_ROUNDS: usize = 16;

/// What one pass did, over all its rounds.
#[derive(Clone, Debug)]
pub struct PassRecord {
    pub name: &'static str,
    pub matches: usize,
    pub time: Duration,
}

pub fn all() -> impl Iterator<Item = &'static Pass> {
    STRATEGIES.iter().flat_map(|strategy| strategy.passes)
}

/// Runs the passes that the options leave on, and shows `after` the program when each is done.
pub fn run(program: &mut Program, options: &Options, after: &mut dyn FnMut(&'static str, &Program)) -> Vec<PassRecord> {
    let mut records = Vec::new();
    for strategy in STRATEGIES {
        let is_on = |pass: &&Pass| {
            pass.is_required || (options.optimize && !options.disabled_passes.iter().any(|name| name == pass.name))
        };
        let passes: Vec<&Pass> = strategy.passes.iter().filter(is_on).collect();
        let first = records.len();
        records.extend(passes.iter().map(|pass| PassRecord { name: pass.name, matches: 0, time: Duration::ZERO }));
        for _ in 0..MOST_ROUNDS {
            let mut changed = false;
            for (pass, record) in passes.iter().zip(&mut records[first..]) {
                let start = Instant::now();
                let matches = (pass.run)(program, options);
                record.matches += matches;
                record.time += start.elapsed();
                changed |= matches > 0;
                if matches > 0 && options.validate_each_pass {
                    assert_eq!(validate(program), Ok(()), "after `{}`", pass.name);
                }
                after(pass.name, program);
            }
            if !(changed && strategy.to_fixed_point) {
                break;
            }
        }
    }
    records
}
