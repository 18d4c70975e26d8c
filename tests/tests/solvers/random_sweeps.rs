//! Random programs give the answers of plain loops: in every kernel variant, and with the same bits on any number of
//! threads. `EXA_TEST_SEEDS=N` tries N seeds for each shape.

use exa_rt::{Instance, Spec};
use exa_tests::{check, load, load_for_host, optimised, plain, relative_error, values};

use crate::random_programs::{FIELDS, Shape, Writer};

const CHAINS: usize = 6;

fn results(solver: &mut Instance, chain: usize) -> Vec<f64> {
    let call = |solver: &mut Instance, name: &str| {
        solver.call(solver.spec().find_entry(name).unwrap().0, &[]).unwrap();
    };
    call(solver, "Reset");
    call(solver, &format!("Chain{chain}"));
    let shown = FIELDS.map(|field| {
        call(solver, &format!("Show_{field}"));
        values(solver, "out")
    });
    shown.concat()
}

fn agree(shape: &Shape, seed: u64, sizes: &[&[usize]], variants: &str) {
    let seeds = std::env::var("EXA_TEST_SEEDS").map_or(1, |count| count.parse().unwrap());
    for seed in (0..seeds).map(|round| seed + 100 * round) {
        let text = Writer { shape, random: fastrand::Rng::with_seed(seed) }.program(CHAINS);
        let mut platform = exa_build::platform(variants).unwrap();
        if variants == "default" {
            platform.node.cpu.simd.push(exa_build::Simd::Scalar);
        }
        let slow = load_for_host(&check("random.exa", &text, &plain()));
        let fast = load(&check("random.exa", &text, &optimised()), &platform);
        let names: Vec<_> = platform.node.cpu.simd.iter().map(|simd| simd.name()).collect();
        for cells in sizes {
            if let Err(fault) = compare(slow, fast, &names, cells, if shape.is_double { 1e-12 } else { 2e-4 }) {
                panic!("{text}\nseed {seed}, {cells:?} cells: {fault}");
            }
        }
    }
}

fn compare(slow: Spec, fast: Spec, variants: &[&str], cells: &[usize], tolerance: f64) -> Result<(), String> {
    let mut reference = slow.builder(cells).build().unwrap();
    let expected: Vec<_> = (0..CHAINS).map(|chain| results(&mut reference, chain)).collect();
    for variant in variants {
        let build = |threads| fast.builder(cells).simd(variant).threads(threads).build();
        if build(1).is_err_and(|error| error.to_string().contains("this CPU cannot")) {
            continue;
        }
        let mut solvers = [1, 2, 3, 7].map(|threads| build(threads).unwrap());
        for (chain, expected) in expected.iter().enumerate() {
            let [alone, others @ ..] = solvers.each_mut().map(|solver| results(solver, chain));
            let error = relative_error(alone.iter().copied(), expected.iter().copied());
            if error > tolerance || others.iter().any(|other| *other != alone) {
                return Err(format!(
                    "Chain{chain} in {variant} has the error {error:e}, or bits that depend on the threads"
                ));
            }
        }
    }
    Ok(())
}

const NODES: Shape = Shape { axes: 3, on_nodes: true, is_periodic: false, is_double: true, is_adaptive: false };

#[test]
fn nodes_in_3d() {
    agree(&NODES, 1, &[&[2, 2, 2], &[6, 14, 4], &[38, 46, 74]], "host");
}

#[test]
fn cells_in_3d_of_odd_sizes() {
    agree(
        &Shape { on_nodes: false, is_adaptive: true, ..NODES },
        2,
        &[&[3, 5, 3], &[45, 51, 61], &[130, 170, 5]],
        "host",
    );
}

#[test]
fn nodes_in_2d_of_odd_sizes_in_every_variant() {
    agree(&Shape { axes: 2, is_adaptive: true, ..NODES }, 3, &[&[5, 3], &[17, 90], &[301, 415]], "default");
}

#[test]
fn periodic_cells_in_2d_in_single_precision_in_every_variant() {
    let shape = Shape { axes: 2, on_nodes: false, is_periodic: true, is_double: false, ..NODES };
    agree(&shape, 4, &[&[4, 2], &[32, 32], &[1100, 126]], "default");
}

#[test]
fn periodic_nodes_in_3d() {
    agree(&Shape { is_periodic: true, ..NODES }, 5, &[&[4, 4, 4], &[30, 44, 92]], "host");
}

#[test]
fn nodes_in_1d() {
    agree(&Shape { axes: 1, is_adaptive: true, ..NODES }, 6, &[&[3], &[2048], &[130_001]], "host");
}
