//! Turns PDE specs into C++ solvers and compiles them.
//!
//! A `build.rs` calls [`compile`], or [`Build`] for more than the defaults:
//!
//! ```no_run
//! exa_build::compile("specs");
//! ```
//!
//! A tool that runs outside Cargo checks a [`Spec`], and gets the resulting [`Program`] as a shared library from a
//! [`Cache`] or as a CMake project:
//!
//! ```no_run
//! # fn main() -> Result<(), exa_build::Error> {
//! use exa_build::{Cache, Options, Spec};
//!
//! let program = Spec::from_files(&["heat.exa".into()])?.check(&Options::default())?;
//! let library = Cache::from_env()?.library(&program, &exa_build::platform("host")?, &mut |_| {})?;
//! println!("{} exports {}", library.path.display(), library.symbol);
//! # Ok(()) }
//! ```

mod build;
mod cache;
mod cargo;
mod cmake_route;
mod discover;
mod error;
mod files;
mod jobs;
mod objects;
mod program;
mod spec;
mod toolchain;

use std::path::Path;

pub use build::Build;
pub use cache::{Cache, Library};
pub use error::Error;
pub use exa_backends::Simd;
pub use exa_backends::platform::Platform;
pub use exa_ir::{Dump, Interface, Message, Options};
pub use jobs::Progress;
pub use program::Program;
pub use spec::Spec;
pub use toolchain::has_compiler;

/// The target triple of the running program.
const OWN_TARGET: &str = env!("EXA_OWN_TARGET");

/// From `build.rs`: compiles a spec file, or each spec in a folder, for `exa_rt::include_spec!`.
///
/// Prints the diagnostics and fails the build if there is an error.
pub fn compile(path: impl AsRef<Path>) {
    Build::new(path).compile();
}

/// Checks the specs that [`compile`] would find at the path.
pub fn check_all(path: impl AsRef<Path>, options: &Options) -> Result<Vec<Program>, Error> {
    let found = discover::check_all(path.as_ref(), options, &mut Vec::new())?;
    Ok(found.programs.into_iter().map(|(_, program)| program).collect())
}

/// Outside a build script: `host` (this CPU's widest variant), `default` (any CPU of this architecture), a built-in
/// platform's name, or an XML file.
pub fn platform(choice: impl AsRef<Path>) -> Result<Platform, Error> {
    Ok(Platform::load(choice.as_ref(), OWN_TARGET, &mut files::read_input)?)
}
