//! `run`: from a spec's files to its output files. Whatever can fail early does so before the C++ compiler starts.

use crate::arguments::Run;
use crate::progress::Status;
use crate::{inspect, terminal};
use anyhow::{Context, Result, bail, ensure};
use exa_backends::Simd;
use exa_build::{Cache, Library, Options, Platform, Program};
use exa_rt::file::{Input, Output, Staged};
use exa_rt::{Info, Instance, Report, Spec, Stop};
use indicatif::BinaryBytes;
use std::collections::HashSet;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

pub fn run(arguments: &Run) -> Result<()> {
    check_repeats(arguments)?;
    let outputs = open_each(&arguments.outputs, |path| Output::new(path))?;
    arguments.report.as_deref().map(Staged::check).transpose()?;
    let platform = platform(arguments)?;

    let exports = arguments.inputs.iter().chain(&arguments.outputs).map(|(field, _)| field.clone()).collect();
    let program =
        inspect::compile(&arguments.source, &Options { exports, main_only: true, ..arguments.source.options() })?;
    let job = Job::new(arguments, &program)?;
    outputs.iter().try_for_each(|(_, output)| output.check_axes(job.cells.len()))?;

    let library = build(&program, &platform)?;
    // SAFETY: exa-build has compiled this library, and names its exported function.
    let spec = unsafe { Spec::load(&library.path, &library.symbol) }?;
    let (instance, timing) = job.fastest(spec)?;
    let info = instance.info();

    let status = Status::new("Writing".to_owned());
    let staged = outputs.iter().map(|(field, output)| output.stage_field(&instance, field));
    let mut staged = staged.collect::<Result<Vec<_>, _>>()?;
    if let Some(path) = &arguments.report {
        staged.push(Staged::new(path, json_report(&library, &timing, &info).as_bytes())?);
    }
    staged.into_iter().try_for_each(Staged::commit)?;
    status.finish();
    terminal::note(summary(program.name(), &library, &timing, &info));
    Ok(())
}

/// What each run starts from.
struct Job<'a> {
    arguments: &'a Run,
    cells: Vec<usize>,
    params: Vec<(&'a str, f64)>,
    inputs: Vec<(&'a str, Input)>,
}

struct Timing {
    /// Allocation, initial values and input files.
    setup: Duration,
    report: Report,
}

impl<'a> Job<'a> {
    fn new(arguments: &'a Run, program: &Program) -> Result<Self> {
        let default_cells: Vec<_> = program.interface().default_cells.iter().map(|&cells| cells as usize).collect();
        let axes = default_cells.len();
        let cells = match arguments.cells.as_ref().map(|cells| cells.0.as_slice()) {
            None => default_cells,
            Some(&[each]) => vec![each; axes.max(1)],
            Some(cells) => cells.to_vec(),
        };
        ensure!(axes > 0 || cells.is_empty(), "`--cells` has no meaning for a spec without a domain");
        ensure!(cells.len() == axes, "`--cells {}` is {}D, but the spec is {axes}D", by(&cells), cells.len());

        let settings = arguments.source.settings.iter().filter(|(name, _)| inspect::is_run_time(program, name));
        let params = settings.map(|(name, value)| Ok((name.as_str(), number(name, value)?))).collect::<Result<_>>()?;
        Ok(Self { arguments, cells, params, inputs: open_each(&arguments.inputs, |path| Input::open(path))? })
    }

    /// The instance of the last run, and the timing of the fastest.
    fn fastest(&self, spec: Spec) -> Result<(Instance, Timing)> {
        let (mut instance, mut best) = self.run(spec, 1)?;
        for count in 2..=self.arguments.repeat.get() {
            // First, so that only one grid is in memory.
            drop(instance);
            let timing;
            (instance, timing) = self.run(spec, count)?;
            if timing.report.time < best.report.time {
                best = timing;
            }
        }
        Ok((instance, best))
    }

    fn run(&self, spec: Spec, count: usize) -> Result<(Instance, Timing)> {
        let Run { threads, simd, repeat, .. } = self.arguments;
        let of_all = if repeat.get() > 1 { format!(" ({count} of {repeat})") } else { String::new() };
        let status = Status::new(format!("Running {}{of_all}", spec.name()));

        let mut builder = spec.builder(&self.cells).threads(threads.unwrap_or(0) as usize);
        builder = self.params.iter().fold(builder, |builder, &(name, value)| builder.param(name, value));
        if let Some(variant) = simd {
            builder = builder.simd(variant);
        }
        let printer = status.clone();
        builder = builder.on_print(move |text| if count == 1 { printer.print(text) } else { Ok(()) });

        let start = Instant::now();
        let mut instance = builder.build()?;
        self.inputs.iter().try_for_each(|(field, input)| input.read_field(&mut instance, field))?;
        let setup = start.elapsed();

        let observer = status.clone();
        instance.on_progress(move |progress| {
            observer.solved(progress);
            ControlFlow::Continue(())
        });
        let result = instance.run();
        status.finish();
        let flushed = io::stdout().flush().context("cannot print the spec's output");
        let report = result?;
        flushed.map(|()| (instance, Timing { setup, report }))
    }
}

fn check_repeats(arguments: &Run) -> Result<()> {
    let mut fields = HashSet::new();
    if let Some((field, _)) = arguments.inputs.iter().find(|(field, _)| !fields.insert(field)) {
        bail!("`--in` names the field `{field}` twice");
    }
    let mut places = HashSet::new();
    for path in arguments.outputs.iter().map(|(_, path)| Path::new(path)).chain(arguments.report.as_deref()) {
        ensure!(places.insert(std::path::absolute(path)?), "two outputs go to `{}`", path.display());
    }
    Ok(())
}

fn open_each<T>(pairs: &[(String, String)], open: impl Fn(&str) -> exa_rt::Result<T>) -> Result<Vec<(&str, T)>> {
    pairs.iter().map(|(field, path)| Ok((field.as_str(), open(path)?))).collect()
}

fn number(name: &str, value: &str) -> Result<f64> {
    let value = value.trim();
    let number = value.parse::<bool>().map(f64::from).or(value.parse::<f64>()).ok().filter(|number| number.is_finite());
    number.with_context(|| format!("`--set {name}={value}` needs a finite number, `true` or `false`"))
}

fn platform(arguments: &Run) -> Result<Platform> {
    let mut platform = exa_build::platform(arguments.platform.as_deref().unwrap_or(Path::new("host")))?;
    let cpu = &mut platform.node.cpu;
    if let Some(simd) = Simd::ALL.into_iter().find(|simd| arguments.simd.as_deref() == Some(simd.name())) {
        let exists = simd == Simd::Scalar || cpu.architecture.simd().contains(&simd);
        ensure!(exists, "`--simd {}` is not a variant for {}", simd.name(), cpu.architecture.name());
        cpu.simd = vec![simd];
    }
    Ok(platform)
}

fn build(program: &Program, platform: &Platform) -> Result<Library> {
    let status = Status::new(format!("Compiling {}", program.name()));
    let library = Cache::from_env()?.library(program, platform, &mut |progress| status.compiled(progress))?;
    status.finish();
    terminal::messages(&library.warnings);
    Ok(library)
}

fn json_report(library: &Library, timing: &Timing, info: &Info) -> String {
    let Timing { setup, report } = timing;
    let json = serde_json::json!({
        "generate_s": library.generate_time.as_secs_f64(),
        "compile_s": library.compile_time.as_secs_f64(),
        "setup_s": setup.as_secs_f64(),
        "solve_s": report.time.as_secs_f64(),
        "iterations": report.iterations,
        "residual": (report.stop != Stop::NoSolve).then_some(report.residual),
        "removed": report.removed,
        "steps": 0,
        "memory_bytes": info.memory_bytes,
        "cells": info.cells,
        "levels": info.levels,
        "threads": info.threads,
        "simd": info.simd,
    });
    format!("{json:#}\n")
}

fn summary(name: &str, library: &Library, timing: &Timing, info: &Info) -> String {
    let grid = if info.cells.is_empty() { String::new() } else { format!("{} cells, ", by(&info.cells)) };
    let threads = if info.threads == 1 { "1 thread".to_owned() } else { format!("{} threads", info.threads) };
    let compiled =
        if library.was_cached { "cached".to_owned() } else { format!("compiled in {:.1?}", library.compile_time) };
    let (report, memory, simd, setup) = (timing.report, BinaryBytes(info.memory_bytes), info.simd, timing.setup);
    format!("{name}: {report}\n  {grid}{memory}, {threads}, {simd}; {compiled}, set up in {setup:.1?}")
}

fn by(cells: &[usize]) -> String {
    cells.iter().map(usize::to_string).collect::<Vec<_>>().join("x")
}
