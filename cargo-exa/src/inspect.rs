//! The commands that stop before the C++ compiler: `check`, `lower` and `gen`.

use crate::arguments::{Gen, Lower, Source};
use crate::terminal;
use anyhow::{Result, bail};
use exa_build::{Options, Program, Spec};

pub fn check(source: &Source) -> Result<()> {
    let program = compile(source, &source.options())?;
    terminal::note(format_args!("{}: no errors", program.name()));
    Ok(())
}

pub fn lower(arguments: &Lower) -> Result<()> {
    let dump_after = match (arguments.dump_after.as_slice(), arguments.layer) {
        ([], 1) => vec!["parse".to_owned()],
        ([], layer) => vec![format!("layer{layer}")],
        (named, _) => named.to_vec(),
    };
    let options = Options { dump_after, ..arguments.source.options() };
    match compile(&arguments.source, &options)?.dumps() {
        [] => bail!("there is nothing to print: `{}` does not run with these options", options.dump_after.join("`, `")),
        [only] => terminal::result(&only.text),
        several => {
            let headed: Vec<_> = several.iter().map(|dump| format!("// After {}\n{}", dump.after, dump.text)).collect();
            terminal::result(&headed.join("\n"))
        }
    }
}

pub fn generate(arguments: &Gen) -> Result<()> {
    let platform = exa_build::platform(&arguments.platform)?;
    let program = compile(&arguments.source, &arguments.source.options())?;
    if let Some((name, _)) = arguments.source.settings.iter().find(|(name, _)| is_run_time(&program, name)) {
        bail!("`--set {name}` has no effect on generated code: the program that calls the solver sets `{name}`");
    }
    let folder = arguments.out.clone().unwrap_or_else(|| format!("{}-solver", program.name()).into());
    terminal::messages(&program.write_cmake_project(&platform, &folder)?);
    terminal::note(format_args!("wrote the CMake project `{}`", folder.display()));
    Ok(())
}

/// Checks a spec and prints its warnings.
pub fn compile(source: &Source, options: &Options) -> Result<Program> {
    let program = Spec::from_files(&source.files)?.check(options)?;
    terminal::messages(program.warnings());
    Ok(program)
}

/// Whether a setting is one that the compiler leaves to the host: a Param or a `Solve` option.
pub fn is_run_time(program: &Program, name: &str) -> bool {
    exa_ir::SOLVE_OPTIONS.contains(&name) || program.interface().params.iter().any(|param| param.name == name)
}
