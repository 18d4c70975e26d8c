//! The C++ back end.

use crate::Simd;
use exa_ir::Validated;

/// What g++ and clang++ need for every unit, beside C++17, optimisation, OpenMP and the unit's [`Simd::features`].
/// The generator places each FMA itself, and `Int` arithmetic wraps.
pub const GNU_FLAGS: [&str; 4] = ["-ffp-contract=off", "-fwrapv", "-fno-math-errno", "-Wno-psabi"];

/// What the C++ is generated for.
pub struct Target<'a> {
    /// The spec's name.
    pub name: &'a str,
    /// The one function that the solver exports, and the prefix of its other linker symbols. A C identifier that no
    /// other solver in the same binary has.
    pub symbol: &'a str,
    /// The kernel variants, of which the solver picks the widest that the CPU runs.
    pub simd: &'a [Simd],
}

/// A generated file. All files of a solver go in one folder, and need no include path or macro.
#[derive(Clone, Debug)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Not compiled on its own. `exa.h` is one.
    Header,
    /// Compiled for the architecture's baseline, with OpenMP if there is any.
    Baseline,
    /// Compiled with the features of an instruction set.
    Kernels(Simd),
}

pub fn generate(_: &Validated, _: &Target) -> Vec<SourceFile> {
    Vec::new()
}
