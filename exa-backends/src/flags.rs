//! The options that g++ and clang++ get for generated code, whichever tool runs them.

use crate::cpp::{GNU_FLAGS, Role};
use crate::platform::{Language, Platform};

/// The optimisation level. The kernels are vectorised already, so level 3 only adds compile time.
pub const OPT_LEVEL: u32 = 2;

/// For every unit, after the flags of the environment, which they override.
pub fn for_solver(platform: &Platform) -> Vec<String> {
    let own = platform.compiler(Language::Cpp).into_iter().flat_map(|compiler| compiler.flags.iter().cloned());
    GNU_FLAGS.into_iter().map(String::from).chain(own).collect()
}

/// For one unit, after [`for_solver`].
pub fn for_unit(role: Role) -> Vec<String> {
    match role {
        Role::Kernels(simd) => simd.features().iter().map(|feature| format!("-m{feature}")).collect(),
        Role::Header | Role::Baseline => Vec::new(),
    }
}
