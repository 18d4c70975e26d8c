//! `CXXFLAGS` is set for all C++ on a machine, often by a distribution or a shell profile. Two kinds of flag in it
//! would quietly break what a solver promises, so only a platform file can ask for them.

use exa_backends::platform::Architecture;
use std::ffi::OsString;

const FAST_MATH: [&str; 14] = [
    "-Ofast",
    "-ffast-math",
    "-funsafe-math-optimizations",
    "-fassociative-math",
    "-freciprocal-math",
    "-ffinite-math-only",
    "-fno-signed-zeros",
    "-fno-honor-nans",
    "-fno-honor-infinities",
    "-fapprox-func",
    "-ffp-model=fast",
    "-ffp-model=aggressive",
    "-fp:fast",
    "/fp:fast",
];

/// The starts of the x86 flags that let the compiler use more than SSE2 in ordinary code.
const WIDER_X86: [&str; 14] = [
    "-march=",
    "-msse3",
    "-mssse3",
    "-msse4",
    "-mavx",
    "-mfma",
    "-mf16c",
    "-mbmi",
    "-mlzcnt",
    "-mpopcnt",
    "-mmovbe",
    "-mapx",
    "-arch:AVX",
    "/arch:AVX",
];

/// Removes those flags from a compiler's arguments, and returns a sentence about each.
pub(super) fn drop_harmful(arguments: &mut Vec<OsString>, architecture: Architecture) -> Vec<String> {
    let mut sentences = Vec::new();
    arguments.retain(|argument| {
        let flag = argument.to_string_lossy();
        let Some(harm) = harm(&flag, architecture) else { return true };
        // Any other source is the user's choice for this very build, such as `-C target-cpu`.
        let Some(variable) = variable_with(&flag) else { return true };
        sentences.push(format!(
            "solvers are compiled without `{flag}` from {variable}: {harm}; to use it, add it to the `flags` of a \
             platform file's `<compiler>`"
        ));
        false
    });
    sentences
}

fn harm(flag: &str, architecture: Architecture) -> Option<&'static str> {
    let is_wider = match architecture {
        Architecture::X86_64 => flag != "-march=x86-64" && WIDER_X86.iter().any(|start| flag.starts_with(start)),
        // Elsewhere, cross toolchains choose the ABI with `-march` and `-mcpu`.
        _ => matches!(flag, "-march=native" | "-mcpu=native"),
    };
    if FAST_MATH.contains(&flag) {
        Some("it changes results and hides NaNs")
    } else {
        is_wider.then_some("the program would crash on CPUs that the platform includes")
    }
}

/// The `cc` crate reads `CXX`, `CXXFLAGS` and `CPPFLAGS`, also with the target before or after the name.
fn variable_with(flag: &str) -> Option<String> {
    std::env::vars_os().find_map(|(name, value)| {
        let name = name.into_string().ok().filter(|name| name.contains("CXX") || name.contains("CPPFLAGS"))?;
        value.to_string_lossy().contains(flag).then_some(name)
    })
}
