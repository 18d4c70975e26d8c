//! The repository's chores.

mod bench;
mod bindings;
mod emulate;
mod gen_all_targets;

use anyhow::{Result, bail};
use exa_build::{Cache, Options, Program};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const USAGE: &str = "\
Usage: cargo xtask CHORE

Chores:
  bench [WORD]...     Time the workloads whose names hold a WORD, or all, beside the peers that are installed
  bindings [--check]  Renew the checked-in bindings of exa.h, or check that they are current
  emulate             Check the template and every spec on older x86 CPUs and on Arm, under qemu
  gen-all-targets     Generate every spec for every platform in hw/, and compile where there is a compiler
  help                Print this text";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let text = format!("{error:#}");
            eprintln!("error: {}", text.strip_prefix("error: ").unwrap_or(&text));
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: &[&str]) -> Result<()> {
    std::env::set_current_dir(repository())?;
    match arguments {
        ["bench", words @ ..] => bench::run(words),
        ["bindings"] => bindings::renew(),
        ["bindings", "--check"] => bindings::check(),
        ["emulate"] => emulate::run(),
        ["gen-all-targets"] => gen_all_targets::run(),
        [] | ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!("no such chore: `{}`\n\n{USAGE}", arguments.join(" ")),
    }
}

/// The root of the checkout, which is also the working directory of every chore.
fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the repository")
}

/// Where chores put their output.
fn output_folder() -> PathBuf {
    repository().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into())).join("xtask")
}

/// Shared by the chores, so that each distinct solver is compiled once.
fn cache() -> Result<Cache> {
    Ok(Cache::at(&output_folder().join("cache"))?)
}

/// Every spec in the repository, with a name that starts with its crate's folder.
fn specs() -> Result<Vec<(String, Program)>> {
    let mut specs = Vec::new();
    for package in ["template-project", "tests"] {
        let programs = exa_build::check_all(Path::new(package).join("specs"), &Options::default())?;
        specs.extend(programs.into_iter().map(|program| (format!("{package}/{}", program.name()), program)));
    }
    Ok(specs)
}
