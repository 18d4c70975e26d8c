//! Stores the even and the odd points of a row apart, for fields that are swept in two colours along x. A half sweep
//! then fills whole vectors, and leaves the other colour's cache lines alone. The host's fields keep their order.
//!
//! Before: `sweep where (i0 + i1) % 2 == 0 { u = f + u[-1, 0] }`
//! After:  `u` and `f` are split, and the sweep runs by parity.

use std::collections::BTreeSet;

use crate::analysis::Usage;
use crate::ir::*;
use crate::options::Options;

pub fn run(program: &mut Program, _: &Options) -> usize {
    let mut whole: BTreeSet<FieldId> = program.exports.iter().copied().collect();
    let mut kernels = Vec::new();
    for function in program.functions() {
        for_each_sweep(&function.body, |sweep| {
            let usage = Usage::of(&sweep.body);
            let crosses_levels =
                usage.touches.iter().filter(|touch| touch.access.scale != Scale::Same && touch.transfer.is_none());
            whole.extend(crosses_levels.map(|touch| touch.access.field));
            kernels.extend(Kernel::of(sweep, &usage));
        });
    }
    // A coloured sweep over a mix of both layouts would be slower than before.
    spread(&mut whole, kernels.iter().filter(|kernel| kernel.is_coloured));
    kernels.retain(|kernel| kernel.fields.is_disjoint(&whole));
    let mut split =
        kernels.iter().filter(|kernel| kernel.is_coloured).flat_map(|kernel| kernel.fields.iter().copied()).collect();
    spread(&mut split, kernels.iter());
    rewrite_sweeps(program, |sweep, _| {
        let by_parity =
            Kernel::of(sweep, &Usage::of(&sweep.body)).is_some_and(|kernel| kernel.fields.is_subset(&split));
        sweep.plan.iter_mut().for_each(|plan| plan.by_parity = by_parity);
        Vec::new()
    });
    program.split_fields = split;
    program.split_fields.len()
}

/// A sweep that could run by parity.
struct Kernel {
    /// Those that it loads and stores. A transfer reads either layout.
    fields: BTreeSet<FieldId>,
    is_coloured: bool,
}

impl Kernel {
    fn of(sweep: &Sweep, usage: &Usage) -> Option<Kernel> {
        let stride = sweep.space.lattice.iter().find(|rule| rule.weights[0] != 0).map(|rule| rule.modulus);
        let fields: BTreeSet<_> =
            usage.touches.iter().filter(|touch| touch.transfer.is_none()).map(|touch| touch.access.field).collect();
        let fits = sweep.plan.as_ref()?.vectors.is_ok() && matches!(stride, None | Some(2)) && !fields.is_empty();
        fits.then_some(Kernel { fields, is_coloured: stride.is_some() })
    }
}

/// Adds the fields that share a kernel with one in the set, until there are no more.
fn spread<'a>(set: &mut BTreeSet<FieldId>, kernels: impl Iterator<Item = &'a Kernel> + Clone) {
    loop {
        let before = set.len();
        for kernel in kernels.clone() {
            if !kernel.fields.is_disjoint(set) {
                set.extend(&kernel.fields);
            }
        }
        if set.len() == before {
            return;
        }
    }
}
