//! Turns PDE specs into C++ solvers.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use exa_ir::{Dump, Interface, Message, Options};

/// From `build.rs`: compiles a spec file, or each spec in a folder.
pub fn compile(path: impl AsRef<Path>) {
    Build::new(path).compile();
}

/// The builder behind [`compile`].
pub struct Build;

impl Build {
    pub fn new(_: impl AsRef<Path>) -> Self {
        Self
    }

    /// Prints diagnostics and fails the build if there is an error.
    pub fn compile(&mut self) {}
}

/// One or more diagnostics. `Display` prints their plain text, each starting with `error: ` or `warning: `.
#[derive(Clone, Debug)]
pub struct Error(Vec<Message>);

impl Error {
    pub fn messages(&self) -> &[Message] {
        &self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|message| writeln!(f, "{}", message.plain))
    }
}

impl std::error::Error for Error {}

fn unfinished<T>() -> Result<T, Error> {
    let plain = String::from("error: exa-build is not finished");
    Err(Error(vec![Message { is_error: true, styled: plain.clone(), plain }]))
}

pub struct Platform;

/// `host` (this CPU's widest variant), `default` (any CPU of this architecture), a name in `hw/`, or an XML file.
pub fn platform(_choice: impl AsRef<Path>) -> Result<Platform, Error> {
    Ok(Platform)
}

/// The files of one spec.
pub struct Spec;

impl Spec {
    /// The files form one spec whatever their stems. Files beside them with the same stem join it.
    pub fn from_files(_files: &[PathBuf]) -> Result<Spec, Error> {
        Ok(Spec)
    }

    pub fn name(&self) -> &str {
        ""
    }

    /// Runs the compiler, without generating C++.
    pub fn check(&self, _: &Options) -> Result<Program, Error> {
        unfinished()
    }
}

/// A spec without errors.
pub struct Program(Interface);

impl Program {
    pub fn name(&self) -> &str {
        ""
    }

    pub fn interface(&self) -> &Interface {
        &self.0
    }

    pub fn warnings(&self) -> &[Message] {
        &[]
    }

    pub fn dumps(&self) -> &[Dump] {
        &[]
    }

    /// Writes a standalone CMake project with a `main`, and returns warnings about the platform.
    pub fn write_cmake_project(&self, _: &Platform, _folder: &Path) -> Result<Vec<Message>, Error> {
        unfinished()
    }
}

/// Solvers compiled as shared libraries.
pub struct Cache;

impl Cache {
    /// The cache in `EXA_CACHE_DIR`, or else in the user's cache folder.
    pub fn from_env() -> Result<Cache, Error> {
        Ok(Cache)
    }

    /// Finds or compiles the library. `progress` is called on this thread, and only if there is something to compile.
    pub fn library(&self, _: &Program, _: &Platform, _progress: &mut dyn FnMut(Progress)) -> Result<Library, Error> {
        unfinished()
    }
}

/// How many of a library's compile and link steps are done.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
}

/// A solver as a shared library.
#[derive(Debug)]
pub struct Library {
    pub path: PathBuf,
    /// The name of its `const ExaSpec* SYMBOL(void)`.
    pub symbol: String,
    /// About the platform and the C++ compiler. Those about the spec are in [`Program::warnings`].
    pub warnings: Vec<Message>,
    /// From the spec's text to C++, including [`Spec::check`].
    pub generate_time: Duration,
    /// Compiling the C++, or finding it in the cache.
    pub compile_time: Duration,
    pub was_cached: bool,
}
