//! Builds the programs that the benchmark times.

use anyhow::{Context, Result, ensure};
use exa_build::{Options, Spec};
use std::path::PathBuf;
use std::process::{Command, Output};

use super::output::{self, Sample};
use super::{Steady, Workload, folder};

const TRIAD_ELEMENTS: usize = 1 << 25;
/// Two arrays are read, and one of them is written back.
pub const TRIAD_BYTES: f64 = (3 * 8 * TRIAD_ELEMENTS) as f64;

pub enum Peer {
    /// The same spec without the pass `chain`.
    Unchained,
    ByHand,
    Hypre,
    SciPy,
}

pub struct Contender {
    pub name: &'static str,
    pub sample: Box<dyn FnMut() -> Result<Sample>>,
}

impl Contender {
    fn new(name: &'static str, mut command: Command, threads: usize) -> Contender {
        // exa asks for huge pages, so all get them.
        command.env("OMP_NUM_THREADS", threads.to_string()).env("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
        let sample = move || {
            let Output { stdout, stderr, .. } = succeed(&mut command)?;
            let [stdout, stderr] = [&stdout, &stderr].map(|bytes| String::from_utf8_lossy(bytes));
            output::read(&stdout).with_context(|| format!("{name} printed no result:\n{stdout}{stderr}"))
        };
        Contender { name, sample: Box::new(sample) }
    }
}

pub fn exa(workload: &Workload, threads: usize, disabled_passes: &[&str]) -> Result<Contender> {
    let mut files =
        std::fs::read_dir(folder().join("specs"))?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.file_stem().is_some_and(|stem| stem == workload.spec));
    let options = Options {
        disabled_passes: disabled_passes.iter().map(|name| name.to_string()).collect(),
        ..Options::default()
    };
    let program = Spec::from_files(&files)?.check(&options)?;
    let platform = exa_build::platform("host")?;
    let Some(steady) = workload.steady else {
        let mut command = Command::new(crate::cache()?.executable(&program, &platform)?);
        command.args(["--cells", workload.cells]);
        return Ok(Contender::new("exa", command, threads));
    };
    let library = crate::cache()?.library(&program, &platform, &mut |_| {})?;
    // SAFETY: exa has generated and compiled this library.
    let spec = unsafe { exa_rt::Spec::load(&library.path, &library.symbol) }?;
    let (cells, repeats, mut is_first) = (workload.counts(), workload.repeats(), true);
    // Each run gives the same bits, so one residual speaks for all.
    let sample = move || steady.sample(spec, &cells, threads, repeats, std::mem::take(&mut is_first));
    Ok(Contender { name: "exa", sample: Box::new(sample) })
}

pub fn triad(threads: usize) -> Result<Contender> {
    let mut command = Command::new(compile("c++", "triad.cpp", &["-fopenmp"])?);
    command.arg(TRIAD_ELEMENTS.to_string());
    Ok(Contender::new("the triad", command, threads))
}

impl Peer {
    pub fn name(&self) -> &'static str {
        match self {
            Peer::Unchained => "exa without chains",
            Peer::ByHand => "scheduled by hand",
            Peer::Hypre => "hypre",
            Peer::SciPy => "SciPy's sine transform",
        }
    }

    /// Fails if the peer is not installed.
    pub fn prepare(&self, workload: &Workload, threads: usize) -> Result<Contender> {
        let mut command;
        match self {
            Peer::Unchained => return Ok(Contender { name: self.name(), ..exa(workload, threads, &["chain"])? }),
            Peer::ByHand => {
                command = Command::new(compile("c++", "vcycle_by_hand.cpp", &["-std=c++17", "-fopenmp"])?);
                command.arg(workload.counts()[0].ilog2().to_string());
            }
            Peer::Hypre => {
                let Steady { name, tolerance, .. } = workload.steady.context("it runs no programs")?;
                let driver = compile("mpicc", "hypre_struct.c", &["-I/usr/include/hypre", "-lHYPRE", "-lm"])?;
                command = Command::new("mpirun");
                command.args(["-n", &threads.to_string()]).arg(driver).args([name, workload.cells]);
                command.args(["--tol", &tolerance.to_string(), "--repeat", &workload.repeats().to_string()]);
                // The ranks already fill the cores.
                return Ok(Contender::new(self.name(), command, 1));
            }
            Peer::SciPy => {
                succeed(Command::new("python3").args(["-c", "import scipy"]))?;
                command = Command::new("python3");
                command.arg(folder().join("peers/scipy_dst.py")).args([workload.cells, &threads.to_string()]);
            }
        }
        Ok(Contender::new(self.name(), command, threads))
    }
}

fn compile(compiler: &str, file: &str, flags: &[&str]) -> Result<PathBuf> {
    let built = crate::output_folder().join("peers");
    std::fs::create_dir_all(&built)?;
    let program = built.join(file).with_extension("");
    let mut command = Command::new(compiler);
    succeed(
        command.args(["-O3", "-march=native", "-o"]).arg(&program).arg(folder().join("peers").join(file)).args(flags),
    )?;
    Ok(program)
}

fn succeed(command: &mut Command) -> Result<Output> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(output)
}
