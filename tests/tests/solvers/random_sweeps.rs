//! Random programs give the answers of plain loops: in every kernel variant, and with the same bits on any number of
//! threads. `EXA_TEST_SEEDS=N` tries N seeds for each shape.

use std::process::Command;

use exa_build::Platform;
use exa_rt::{Instance, Spec};
use exa_tests::{cache, check, load, load_for_host, optimised, plain, relative_error, values};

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

/// Each program with its seed.
fn programs(shape: &Shape, first_seed: u64) -> impl Iterator<Item = (u64, String)> {
    let count = std::env::var("EXA_TEST_SEEDS").map_or(1, |count| count.parse().unwrap());
    let seeds = (0..count).map(move |round| first_seed + 100 * round);
    seeds.map(|seed| (seed, Writer { shape, random: fastrand::Rng::with_seed(seed) }.program(CHAINS)))
}

/// With caches so small that even these grids are cut into tiles.
fn cramped(base: &str, compiler: &str) -> Platform {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("cramped.xml");
    let cpu = r#"<cpu architecture="other" simd="scalar"><cache level="2" size="64 KiB"/></cpu>"#;
    let text = format!(r#"<platform><node>{cpu}</node><compiler language="c++" {compiler}/></platform>"#);
    std::fs::write(&path, text).unwrap();
    let (mut platform, base) = (exa_build::platform(&path).unwrap(), exa_build::platform(base).unwrap().node.cpu);
    (platform.node.cpu.architecture, platform.node.cpu.simd) = (base.architecture, base.simd);
    platform
}

fn tolerance(shape: &Shape) -> f64 {
    if shape.is_double { 1e-12 } else { 2e-4 }
}

fn agree(shape: &Shape, seed: u64, sizes: &[&[usize]], variants: &str) {
    for (round, (seed, text)) in programs(shape, seed).enumerate() {
        let mut platform = if round % 2 == 0 { cramped(variants, "") } else { exa_build::platform(variants).unwrap() };
        if variants == "default" {
            platform.node.cpu.simd.push(exa_build::Simd::Scalar);
        }
        let slow = load_for_host(&check("random.exa", &text, &plain()));
        let fast = load(&check("random.exa", &text, &optimised()), &platform);
        let names: Vec<_> = platform.node.cpu.simd.iter().map(|simd| simd.name()).collect();
        for cells in sizes {
            if let Err(fault) = compare(slow, fast, &names, cells, tolerance(shape)) {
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
        let mut solvers = [1, 2, 3, 4, 5, 6, 7].map(|threads| build(threads).unwrap());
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
    agree(
        &Shape { axes: 2, is_adaptive: true, ..NODES },
        3,
        &[&[5, 3], &[17, 90], &[301, 415], &[4403, 37]],
        "default",
    );
}

#[test]
fn periodic_cells_in_2d_in_single_precision_in_every_variant() {
    let shape = Shape { axes: 2, on_nodes: false, is_periodic: true, is_double: false, ..NODES };
    agree(&shape, 4, &[&[4, 2], &[32, 32], &[2200, 70]], "default");
}

#[test]
fn periodic_nodes_in_3d() {
    agree(&Shape { is_periodic: true, ..NODES }, 5, &[&[4, 4, 4], &[30, 44, 92]], "host");
}

#[test]
fn nodes_in_1d() {
    agree(&Shape { axes: 1, is_adaptive: true, ..NODES }, 6, &[&[3], &[2048], &[130_001]], "host");
}

#[test]
#[ignore = "needs the compiler's sanitizers"]
fn under_address_sanitizer() {
    let sanitized = cramped("host", "flags='-O1 -fsanitize=address,undefined -fno-sanitize-recover=all'");
    let cases = [
        (Shape { is_adaptive: true, ..NODES }, ["3x5x3", "33x53x71"]),
        (Shape { on_nodes: false, is_periodic: true, is_double: false, ..NODES }, ["2x2x2", "32x50x78"]),
        (Shape { axes: 2, is_periodic: true, ..NODES }, ["4x2", "2302x54"]),
    ];
    for (number, (shape, sizes)) in cases.iter().enumerate() {
        for (seed, text) in programs(shape, 7 + number as u64) {
            let build =
                |options, platform| cache().executable(&check("random.exa", &text, &options), platform).unwrap();
            let host = exa_build::platform("host").unwrap();
            let (slow, fast) = (build(plain(), &host), build(optimised(), &sanitized));
            for (cells, threads) in sizes.iter().flat_map(|cells| ["1", "2", "7"].map(|threads| (cells, threads))) {
                let [expected, found] = [&slow, &fast].map(|program| {
                    let output = Command::new(program).args(["--cells", cells, "--threads", threads]).output().unwrap();
                    assert!(
                        output.status.success(),
                        "{text}\nseed {seed}: {}",
                        String::from_utf8_lossy(&output.stderr)
                    );
                    let printed = String::from_utf8(output.stdout).unwrap();
                    printed.lines().map_while(|line| line.trim().parse().ok()).collect::<Vec<f64>>()
                });
                assert_eq!(found.len(), CHAINS * FIELDS.len());
                // The plain sum in single precision loses most digits.
                assert!(
                    relative_error(found, expected) < 100.0 * tolerance(shape),
                    "{text}\nseed {seed}, {cells} cells"
                );
            }
        }
    }
}

#[test]
fn threads_do_not_race_where_slabs_meet_tiles() {
    let text = "
        Domain d< [0, 0] to [1, 1] >
        Field u on Node
        Function Application {
          loop over u { u = sin(9 * x + 5 * y) }
          repeat 10 times { color with { (i0 + i1) % 2, loop over u { u = (u@west + u@east + u@south + u@north) / 5 } } }
        }";
    let spec = load(&check("race.exa", text, &optimised()), &cramped("host", ""));
    let [mut alone, mut crowd] = [1, 7].map(|threads| spec.builder(&[4403, 90]).threads(threads).build().unwrap());
    alone.run().unwrap();
    let expected = values(&alone, "u");
    for _ in 0..50 {
        crowd.run().unwrap();
        assert!(values(&crowd, "u") == expected);
    }
}

#[test]
#[ignore = "needs clang++ and libomp"]
fn with_clang() {
    let shape = Shape { axes: 2, is_adaptive: true, ..NODES };
    for (seed, text) in programs(&shape, 10) {
        let (platform, slow) =
            (cramped("default", "command='clang++'"), load_for_host(&check("random.exa", &text, &plain())));
        let names: Vec<_> = platform.node.cpu.simd.iter().map(|simd| simd.name()).collect();
        let fast = load(&check("random.exa", &text, &optimised()), &platform);
        assert_eq!(compare(slow, fast, &names, &[301, 215], tolerance(&shape)), Ok(()), "{text}\nseed {seed}");
    }
}
