//! The grammar of the command line. Its comments are the help text.

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, value_parser};
use exa_backends::Simd;
use exa_build::Options;
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// Turns PDE specs into tuned solvers
#[derive(Parser)]
#[command(name = "cargo-exa", bin_name = "cargo exa", version)]
pub enum Command {
    /// Compile a spec, and call its `Application` or else each `Solve`
    Run(Run),
    /// Report a spec's errors and warnings, without compiling C++
    Check(Source),
    /// Print a spec as it is at a lower layer, or after a pass
    Lower(Lower),
    /// Write a standalone CMake project with a `main`
    Gen(Gen),
    /// List or show platform descriptions
    #[command(subcommand)]
    Platform(Platform),
}

/// A spec, and how to compile it.
#[derive(Args)]
pub struct Source {
    /// The files of one spec: .exa, or .exa1 to .exa4 and .knowledge
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Set a Param, a `Solve` option such as tolerance, or a knowledge entry
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = pair)]
    pub settings: Vec<(String, String)>,
    /// Generate plain scalar loops in source order
    #[arg(long)]
    no_optimize: bool,
    /// Leave out one optional pass
    #[arg(long, value_name = "NAME")]
    disable_pass: Vec<String>,
    /// Let `native("...")` paste C++ into the solver, which gives up memory safety
    #[arg(long)]
    allow_native: bool,
}

#[derive(Args)]
pub struct Run {
    /// Cells per axis, as in 300x200x150 [default: the knowledge's finest level]
    #[arg(long, value_name = "NXxNYxNZ", value_parser = cells)]
    pub cells: Option<Cells>,
    /// Read a field's values from a .npy, .csv or .png file
    #[arg(long = "in", value_name = "FIELD=FILE", value_parser = pair)]
    pub inputs: Vec<(String, String)>,
    /// Write a field to a .npy, .csv, .png or .vti file
    #[arg(long = "out", value_name = "FIELD=FILE", value_parser = pair)]
    pub outputs: Vec<(String, String)>,
    /// The number of threads [default: OMP_NUM_THREADS, or one for each core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=exa_rt::sys::EXA_MAX_THREADS.into()))]
    pub threads: Option<u32>,
    /// The platform to compile for [default: host]
    #[arg(long, value_name = "NAME|FILE.xml")]
    pub platform: Option<PathBuf>,
    /// The kernel variant [default: the platform's widest that this CPU runs]
    #[arg(long, value_name = "VARIANT", value_parser = PossibleValuesParser::new(Simd::ALL.map(Simd::name)))]
    pub simd: Option<String>,
    /// Run N times from the initial values, and report the fastest
    #[arg(long, value_name = "N", default_value = "1")]
    pub repeat: NonZeroUsize,
    /// Write times, iterations, the residual and the memory as JSON
    #[arg(long, value_name = "FILE.json")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Args)]
pub struct Lower {
    /// The layer to print; 1 is the spec as parsed
    #[arg(long, value_name = "N", default_value = "4", value_parser = value_parser!(u8).range(1..=4))]
    pub layer: u8,
    /// Print the program after this step or pass instead; `all` names every one
    #[arg(long, value_name = "PASS", conflicts_with = "layer")]
    pub dump_after: Vec<String>,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Args)]
pub struct Gen {
    /// The project's folder [default: NAME-solver]
    #[arg(long, short, value_name = "FOLDER")]
    pub out: Option<PathBuf>,
    /// The platform to generate for
    #[arg(long, value_name = "NAME|FILE.xml", default_value = "default")]
    pub platform: PathBuf,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Subcommand)]
pub enum Platform {
    /// List the built-in platforms
    List,
    /// Show a platform, with everything that it takes from other files
    Show {
        /// A built-in platform or a platform file
        #[arg(value_name = "NAME|FILE.xml", default_value = "host")]
        platform: PathBuf,
    },
}

#[derive(Clone)]
pub struct Cells(pub Vec<usize>);

impl Source {
    pub fn options(&self) -> Options {
        Options {
            optimize: !self.no_optimize,
            disabled_passes: self.disable_pass.clone(),
            settings: self.settings.clone(),
            allow_native: self.allow_native,
            ..Options::default()
        }
    }
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((name, value)) if !name.trim().is_empty() && !value.is_empty() => Ok((name.trim().into(), value.into())),
        _ => Err("expected a name, `=` and a value"),
    }
}

fn cells(text: &str) -> Result<Cells, String> {
    let count = |word: &str| {
        let count = word.trim().parse::<NonZeroUsize>();
        count.map(usize::from).map_err(|error| format!("`{word}` is not a count of cells, as in 300x200: {error}"))
    };
    text.split(['x', 'X', '×']).map(count).collect::<Result<_, _>>().map(Cells)
}
