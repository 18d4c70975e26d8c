//! The options that C++ compilers get for generated code, whichever tool runs them.

use crate::cpp::{GNU_FLAGS, Role};
use crate::platform::{Language, Platform};

/// The optimisation level. The kernels are vectorised already, so level 3 only adds compile time.
pub const OPT_LEVEL: u32 = 2;

/// What g++ and clang++ get for every unit, after the flags of the environment, which they override.
pub fn for_solver(platform: &Platform) -> Vec<String> {
    followed_by_own(&GNU_FLAGS, platform)
}

/// What MSVC gets in place of [`for_solver`].
pub fn for_msvc(platform: &Platform) -> Vec<String> {
    followed_by_own(&["-EHsc", "-fp:precise", "-utf-8"], platform)
}

/// For one unit, after [`for_solver`].
pub fn for_unit(role: Role) -> Vec<String> {
    match role {
        Role::Kernels(simd) => simd.features().iter().map(|feature| format!("-m{feature}")).collect(),
        Role::Header | Role::Baseline => Vec::new(),
    }
}

fn followed_by_own(flags: &[&str], platform: &Platform) -> Vec<String> {
    let own = platform.compiler(Language::Cpp).into_iter().flat_map(|compiler| compiler.flags.iter().cloned());
    flags.iter().copied().map(String::from).chain(own).collect()
}
