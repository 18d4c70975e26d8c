//! Finds out whether the compiler has OpenMP, and which library then has to be linked.

use super::{Product, Toolchain};
use crate::error::warning;
use crate::jobs::run_command;
use crate::{Error, Message, files};
use exa_backends::cpp::Role;
use std::path::{Path, PathBuf};

const PROBE: &str = "\
#include <omp.h>
#ifndef _OPENMP
#error no OpenMP
#endif
int main() { return omp_get_max_threads(); }
";

/// Proof that the compiler has OpenMP.
pub(crate) struct OpenMp;

/// Builds a small program in `folder`. Without OpenMP, it adds a warning.
pub(crate) fn probe(
    toolchain: &Toolchain,
    folder: &Path,
    warnings: &mut Vec<Message>,
) -> Result<Option<OpenMp>, Error> {
    let [source, object, program] =
        ["cpp", "o", "exe"].map(|extension| folder.join(format!("openmp-probe.{extension}")));
    files::write(&source, PROBE)?;
    let inputs = [object];
    let built = run_command(&mut toolchain.compile(&source, Role::Baseline, &inputs[0], true), "compile")
        .and_then(|_| run_command(&mut toolchain.link(&inputs, Product::Executable, &program, true), "link"));
    if built.is_ok() {
        return Ok(Some(OpenMp));
    }
    // A compiler that fails on everything, or a full disk, must not pass for a lack of OpenMP.
    files::write(&source, "int main() {}\n")?;
    run_command(&mut toolchain.compile(&source, Role::Baseline, &inputs[0], false), "compile an empty C++ program")?;
    let advice = if toolchain.tool.is_like_clang() { "install libomp (Debian: libomp-dev)" } else { "install libgomp" };
    warnings.push(warning(format_args!(
        "`{}` has no OpenMP, so solvers run on one thread; {advice}, or set CXX to another compiler",
        toolchain.tool.path().display()
    )));
    Ok(None)
}

impl OpenMp {
    /// The library for rustc to link, and the folder that holds it. MSVC's objects name theirs themselves.
    pub fn runtime(&self, toolchain: &Toolchain) -> Option<(&'static str, Option<PathBuf>)> {
        let ask = |option: &str| {
            let answer = run_command(toolchain.command(false).arg(option), "find the OpenMP library").ok()?;
            Some(PathBuf::from(answer.trim())).filter(|path| path.is_absolute())
        };
        if toolchain.tool.is_like_msvc() {
            None
        } else if toolchain.tool.is_like_clang() {
            // `-print-file-name` does not search there.
            Some(("omp", ask("-print-resource-dir").and_then(|folder| Some(folder.parent()?.parent()?.to_owned()))))
        } else {
            Some(("gomp", ask("-print-file-name=libgomp.spec").and_then(|file| Some(file.parent()?.to_owned()))))
        }
    }
}
