//! Compiled solvers, kept under a fingerprint of their C++, their compiler and its flags.
//!
//! There are no locks. Each build works in a folder of its own, and one rename publishes its one file, so a reader
//! finds a whole solver or none, whatever other processes do and wherever they are killed.

use crate::jobs::{Jobs, run_command};
use crate::objects::Plan;
use crate::program::platform_warnings;
use crate::toolchain::{Product, Toolchain, fits, probe_openmp};
use crate::{Error, Message, OWN_TARGET, Platform, Program, Progress, files};
use exa_backends::cmake;
use exa_backends::platform::LibraryName;
use std::cmp::Reverse;
use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

const MAX_BYTES: u64 = 256 << 20;
/// A solver that was handed out this recently may be about to be loaded, so it stays even in a full cache.
const IN_USE: Duration = Duration::from_secs(10 * 60);
/// A work folder this old belongs to a build that failed or was killed.
const ABANDONED: Duration = Duration::from_secs(6 * 60 * 60);

/// A folder of compiled solvers that any number of processes can share. Past 256 MiB, the longest unused go.
pub struct Cache {
    solvers: PathBuf,
    work: PathBuf,
}

/// A compiled solver.
#[derive(Debug)]
pub struct Library {
    pub path: PathBuf,
    /// The name of its `const ExaSpec* SYMBOL(void)`.
    pub symbol: String,
    /// About the platform and the C++ compiler. Those about the spec are in [`Program::warnings`].
    pub warnings: Vec<Message>,
    /// From the spec's text to C++, including [`Spec::check`](crate::Spec::check).
    pub generate_time: Duration,
    /// Compiling the C++, or finding it in the cache.
    pub compile_time: Duration,
    pub was_cached: bool,
}

impl Cache {
    /// The cache in `EXA_CACHE_DIR`, or else in the user's cache folder.
    pub fn from_env() -> Result<Cache, Error> {
        let folder = variable("EXA_CACHE_DIR").or_else(|| Some(user_cache_folder()?.join("exa")));
        Cache::at(&folder.ok_or_else(|| Error::new("there is no home folder for the cache; set EXA_CACHE_DIR"))?)
    }

    /// The cache in a folder, which is created when needed.
    pub fn at(folder: &Path) -> Result<Cache, Error> {
        let folder = std::path::absolute(folder).map_err(Error::io("keep a cache in", folder))?;
        // The folder may hold other things, and the cache deletes only in these.
        Ok(Cache { solvers: folder.join("exa-solvers"), work: folder.join("exa-work") })
    }

    /// Finds or compiles a shared library for this machine. `progress` is called on this thread, and only if there is
    /// something to compile.
    pub fn library(
        &self,
        program: &Program,
        platform: &Platform,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Library, Error> {
        if !fits(platform, OWN_TARGET) {
            return Err(Error::new(format_args!(
                "platform `{}` has the architecture `{}`, so its solvers cannot run on this machine\n  \
                 = help: `cargo exa gen` writes a project to build for it",
                platform.name,
                platform.node.cpu.architecture.name()
            )));
        }
        self.get(program, platform, Product::SharedLibrary { symbol: &program.plain_symbol() }, progress)
    }

    /// Finds or compiles the program of the spec's CMake project, without CMake. The platform may be of another
    /// architecture if [`has_compiler`](crate::has_compiler) says so.
    pub fn executable(&self, program: &Program, platform: &Platform) -> Result<PathBuf, Error> {
        Ok(self.get(program, platform, Product::Executable, &mut |_| {})?.path)
    }

    fn get(
        &self,
        program: &Program,
        platform: &Platform,
        product: Product,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Library, Error> {
        let start = Instant::now();
        let symbol = program.plain_symbol();
        let mut sources = program.generate(platform, &symbol);
        let suffix = match product {
            Product::SharedLibrary { .. } => env::consts::DLL_SUFFIX,
            Product::Executable => {
                sources.push(cmake::main_program(&symbol));
                env::consts::EXE_SUFFIX
            }
        };
        let generate_time = program.check_time + start.elapsed();

        let start = Instant::now();
        let toolchain = Toolchain::standalone(platform)?;
        toolchain.locate()?;
        let mut warnings = [platform_warnings(platform), toolchain.warnings.clone()].concat();
        let texts: Vec<_> = sources.iter().map(|file| (&file.name, &file.text)).collect();
        let key = files::fingerprint((env!("CARGO_PKG_VERSION"), toolchain.fingerprint(), product, texts));
        let entry = |openmp: bool| {
            self.solvers.join(format!("{}-{key}{}{suffix}", program.name, if openmp { "" } else { "-serial" }))
        };

        // A threaded solver proves that the compiler has OpenMP, so the usual hit needs no probe.
        let mut openmp = platform.uses(LibraryName::OpenMp);
        let mut was_cached = mark_used(&entry(openmp));
        if !was_cached {
            self.trim(MAX_BYTES);
            let work = WorkFolder::create(&self.work)?;
            openmp = openmp && probe_openmp(&toolchain, &work.0, &mut warnings)?.is_some();
            was_cached = mark_used(&entry(openmp));
            if !was_cached {
                let mut plan = Plan::new(&toolchain, openmp);
                let objects = plan.add(&sources, &work.0)?;
                let mut state = Progress { done: 0, total: objects.len() + 1 };
                progress(state);
                let mut step = || {
                    state.done += 1;
                    progress(state);
                };
                if let Err(error) = Jobs::one_per_core()?.run(plan.into_jobs(), &mut step) {
                    // The message points into these files, so they stay until they count as abandoned.
                    work.keep();
                    return Err(error);
                }
                let linked = work.0.join(format!("linked{suffix}"));
                run_command(&mut toolchain.link(&objects, product, &linked, openmp), "link the solver")?;
                self.publish(&linked, &entry(openmp))?;
                step();
            }
        }
        Ok(Library { path: entry(openmp), symbol, warnings, generate_time, compile_time: start.elapsed(), was_cached })
    }

    fn publish(&self, file: &Path, entry: &Path) -> Result<(), Error> {
        files::create_folder(&self.solvers)?;
        // Without the sync, a power cut could leave the name without the contents.
        let synced = File::options().read(true).write(cfg!(windows)).open(file).and_then(|file| file.sync_all());
        let moved = synced.and_then(|()| fs::rename(file, entry));
        // Windows refuses to replace the equal library that another process has published and loaded meanwhile.
        if entry.exists() { Ok(()) } else { moved.map_err(Error::io("write", entry)) }
    }

    fn trim(&self, max_bytes: u64) {
        files::remove_where(&self.work, |folder| age(folder) > ABANDONED);
        let mut entries: Vec<(Duration, u64, PathBuf)> = files::list(&self.solvers)
            .filter_map(|path| Some((age(&path), path.metadata().ok()?.len(), path)))
            .collect();
        entries.sort_by_key(|(age, ..)| Reverse(*age));
        let mut total: u64 = entries.iter().map(|(_, bytes, _)| bytes).sum();
        for (_, bytes, path) in entries {
            if total > max_bytes && age(&path) > IN_USE && fs::remove_file(&path).is_ok() {
                total -= bytes;
            }
        }
    }
}

/// Whether the entry exists. Its modification time records its last use, where the cache is writable.
fn mark_used(entry: &Path) -> bool {
    _ = File::options()
        .read(true)
        .write(cfg!(windows))
        .open(entry)
        .and_then(|file| file.set_modified(SystemTime::now()));
    entry.metadata().is_ok_and(|metadata| metadata.len() > 0)
}

fn age(path: &Path) -> Duration {
    path.metadata()
        .and_then(|metadata| metadata.modified())
        .ok()
        .and_then(|time| time.elapsed().ok())
        .unwrap_or_default()
}

/// Removed when dropped.
struct WorkFolder(PathBuf);

impl WorkFolder {
    fn create(parent: &Path) -> Result<WorkFolder, Error> {
        let path = parent.join(files::unique_name());
        fs::create_dir_all(&path).map(|()| WorkFolder(path)).map_err(|error| {
            let parent = parent.display();
            Error::new(format_args!("cannot write to `{parent}`: {error}\n  = help: EXA_CACHE_DIR moves the cache"))
        })
    }

    fn keep(self) {
        std::mem::forget(self);
    }
}

impl Drop for WorkFolder {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}

fn user_cache_folder() -> Option<PathBuf> {
    if cfg!(windows) {
        return variable("LOCALAPPDATA");
    }
    let in_home = || Some(env::home_dir()?.join(if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" }));
    variable("XDG_CACHE_HOME").filter(|folder| folder.is_absolute()).or_else(in_home)
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn backdate(path: &Path, minutes: u64) {
        File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_secs(60 * minutes)).unwrap();
    }

    fn names(folder: &Path) -> Vec<String> {
        let mut names: Vec<_> =
            files::list(folder).map(|path| path.file_name().unwrap().display().to_string()).collect();
        names.sort();
        names
    }

    #[test]
    fn the_longest_unused_solvers_go_first() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(folder.path()).unwrap();
        for (name, minutes) in [("old", 300), ("older", 400), ("reused", 500), ("recent", 60)] {
            files::write(&cache.solvers.join(name), "ten bytes.").unwrap();
            backdate(&cache.solvers.join(name), minutes);
        }
        assert!(mark_used(&cache.solvers.join("reused")));
        cache.trim(30);
        assert_eq!(names(&cache.solvers), ["old", "recent", "reused"]);
        cache.trim(0);
        assert_eq!(names(&cache.solvers), ["reused"], "a solver in use stays");
    }

    #[test]
    fn only_abandoned_work_is_removed() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::at(folder.path()).unwrap();
        for (name, minutes) in [("killed", 24 * 60), ("running", 1)] {
            files::write(&cache.work.join(name).join("unit.cpp"), "").unwrap();
            backdate(&cache.work.join(name), minutes);
        }
        cache.trim(MAX_BYTES);
        assert_eq!(names(&cache.work), ["running"]);
    }
}
