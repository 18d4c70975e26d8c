//! Times workloads beside their peers. The contenders take turns, so a busy spell of the machine hits them alike, and
//! each answer is checked against ours. `docs/performance.md` has the method.

mod contenders;
mod output;
mod steady;

use anyhow::{Context, Result, ensure};
use std::path::Path;

use contenders::{Contender, Peer};
use steady::Steady;

const ROUNDS: usize = 5;

struct Workload {
    /// The stem of its files in `bench/specs`.
    spec: &'static str,
    cells: &'static str,
    peers: &'static [Peer],
    /// Unless it is a program that times itself.
    steady: Option<Steady>,
}

const fn program(spec: &'static str, cells: &'static str, peers: &'static [Peer]) -> Workload {
    Workload { spec, cells, peers, steady: None }
}

const fn poisson(spec: &'static str, cells: &'static str, peers: &'static [Peer], peak: Option<f64>) -> Workload {
    Workload { spec, cells, peers, steady: Some(Steady { name: "poisson", tolerance: 1e-8, peak }) }
}

const fn diffusion(spec: &'static str, cells: &'static str, name: &'static str, tolerance: f64, peak: f64) -> Workload {
    Workload { spec, cells, peers: &[Peer::Hypre], steady: Some(Steady { name, tolerance, peak: Some(peak) }) }
}

const BOTH: &[Peer] = &[Peer::Hypre, Peer::SciPy];

const WORKLOADS: &[Workload] = &[
    program("vcycle3d", "32x32x32", &[Peer::ByHand]),
    program("vcycle3d", "64x64x64", &[Peer::ByHand]),
    program("vcycle3d", "256x256x256", &[Peer::ByHand, Peer::Unchained]),
    program("vcycle3d", "512x512x512", &[Peer::ByHand]),
    program("jacobi3d", "256x256x256", &[Peer::Unchained]),
    program("neumann3d", "256x256x256", &[Peer::Unchained]),
    program("ninepoint2d", "4096x4096", &[Peer::Unchained]),
    poisson("poisson3d", "64x64x64", &[Peer::Hypre], Some(0.78272797)),
    poisson("poisson3d", "300x200x150", &[Peer::Hypre], Some(0.78222468)),
    poisson("poisson3d", "256x256x256", BOTH, Some(0.78241720)),
    poisson("poisson2d", "256x256", &[Peer::Hypre], Some(1.5145063)),
    poisson("poisson2d", "4096x4096", BOTH, Some(1.5144943)),
    diffusion("diffusion3d", "192x192x192", "smooth", 1e-8, 0.057471653),
    diffusion("diffusion2d", "2048x2048", "smooth", 1e-8, 0.068399778),
    diffusion("diffusion3d", "192x192x192", "jump", 1e-8, 0.033092394),
    // In double precision its residual stalls near 5e-7.
    diffusion("diffusion2d", "2048x2048", "jump", 1e-6, 0.038369546),
    poisson("poisson3d", "128x128x128", &[], None),
    poisson("poisson3d", "251x263x257", &[], None),
    poisson("poisson3d", "512x512x512", &[], None),
];

impl Workload {
    fn name(&self) -> &str {
        self.steady.map_or(self.spec, |steady| steady.name)
    }

    fn counts(&self) -> Vec<usize> {
        self.cells.split('x').map(|count| count.parse().expect("the counts are numbers")).collect()
    }

    /// A small solve is repeated within a run, so that it is timed with warm caches.
    fn repeats(&self) -> usize {
        if self.counts().iter().product::<usize>() < 1_000_000 { 20 } else { 1 }
    }
}

pub fn run(words: &[&str]) -> Result<()> {
    let name = |workload: &Workload| format!("{} {}", workload.name(), workload.cells);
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
    let shown =
        |seconds: f64| format!("{:.*} ms", usize::from(seconds < 0.1) + usize::from(seconds < 0.002), 1e3 * seconds);
    let ours = format!("| {} | {} | {}", workload.name(), workload.cells.replace('x', "×"), shown(seconds[0]));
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
    while round < if best[0] < 0.05 { 4 * ROUNDS } else { ROUNDS } {
        let samples = field.iter_mut().map(|contender| (contender.sample)()).collect::<Result<Vec<_>>>()?;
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
