//! Times workloads beside their peers. The contenders take turns, so a busy spell of the machine hits them alike, and
//! each answer is checked against ours. `docs/performance.md` has the method.

mod contenders;
mod output;

use anyhow::{Context, Result, ensure};
use std::path::Path;

use contenders::{Contender, Peer};

const ROUNDS: usize = 5;

struct Workload {
    /// The stem of its files in `bench/specs`.
    spec: &'static str,
    cells: &'static str,
    peers: &'static [Peer],
}

const POISSON: &[Peer] = &[Peer::Hypre("poisson", "1e-8"), Peer::SciPy];

const WORKLOADS: &[Workload] = &[
    Workload { spec: "vcycle3d", cells: "32x32x32", peers: &[Peer::ByHand] },
    Workload { spec: "vcycle3d", cells: "64x64x64", peers: &[Peer::ByHand] },
    Workload { spec: "vcycle3d", cells: "256x256x256", peers: &[Peer::ByHand, Peer::Unchained] },
    Workload { spec: "vcycle3d", cells: "512x512x512", peers: &[Peer::ByHand] },
    Workload { spec: "jacobi3d", cells: "256x256x256", peers: &[Peer::Unchained] },
    Workload { spec: "neumann3d", cells: "256x256x256", peers: &[Peer::Unchained] },
    Workload { spec: "ninepoint2d", cells: "4096x4096", peers: &[Peer::Unchained] },
    Workload { spec: "poisson3d", cells: "256x256x256", peers: POISSON },
    Workload { spec: "poisson2d", cells: "4096x4096", peers: POISSON },
];

pub fn run(words: &[&str]) -> Result<()> {
    let name = |workload: &Workload| format!("{} {}", workload.spec, workload.cells);
    let is_chosen = |workload: &&Workload| words.is_empty() || words.iter().any(|word| name(workload).contains(word));
    let chosen: Vec<_> = WORKLOADS.iter().filter(is_chosen).collect();
    ensure!(!chosen.is_empty(), "the workloads are {}", WORKLOADS.iter().map(name).collect::<Vec<_>>().join(", "));

    let cores = std::thread::available_parallelism()?.get();
    let threads =
        std::env::var("OMP_NUM_THREADS").map_or(Ok(cores), |count| count.parse()).context("OMP_NUM_THREADS")?;
    let triad = fastest(&mut [contenders::triad(threads)?])?[0];
    println!("{threads} threads; a triad moves {:.0} GB/s.\n", contenders::TRIAD_BYTES / triad / 1e9);
    println!(
        "| Workload | Cells | exa | Peer | Its time | Its time ÷ exa's |\n| --- | --- | ---: | --- | ---: | ---: |"
    );
    for workload in chosen {
        compare(workload, threads).with_context(|| name(workload))?;
    }
    Ok(())
}

fn compare(workload: &Workload, threads: usize) -> Result<()> {
    let mut field = vec![contenders::exa(workload, threads, &[])?];
    for peer in workload.peers {
        match peer.prepare(workload, threads) {
            Ok(contender) => field.push(contender),
            Err(error) => eprintln!("{} is left out: {error:#}", peer.name()),
        }
    }
    let seconds = fastest(&mut field)?;
    let shown = |seconds: f64| format!("{:.*} ms", if seconds < 0.1 { 1 } else { 0 }, 1e3 * seconds);
    let ours = format!("| {} | {} | {}", workload.spec, workload.cells.replace('x', "×"), shown(seconds[0]));
    for (peer, theirs) in field.iter().zip(&seconds).skip(1) {
        println!("{ours} | {} | {} | {:.2} |", peer.name, shown(*theirs), theirs / seconds[0]);
    }
    if field.len() == 1 {
        println!("{ours} | | | |");
    }
    Ok(())
}

/// Each contender's best time. Short runs get more rounds, since one interruption spoils them.
fn fastest(field: &mut [Contender]) -> Result<Vec<f64>> {
    let mut best = vec![f64::INFINITY; field.len()];
    let mut round = 0;
    while round < if best[0] < 0.05 { 10 * ROUNDS } else { ROUNDS } {
        let samples = field.iter_mut().map(Contender::sample).collect::<Result<Vec<_>>>()?;
        for ((sample, best), contender) in samples.iter().zip(&mut best).zip(&*field) {
            let (ours, theirs) = (&samples[0].answer, &sample.answer);
            ensure!(output::agree(ours, theirs), "exa gives {ours:?}, but {} gives {theirs:?}", contender.name);
            *best = best.min(sample.seconds);
        }
        round += 1;
    }
    Ok(best)
}

fn folder() -> &'static Path {
    Path::new("xtask/bench")
}
