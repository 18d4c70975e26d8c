//! Builds a solver through its CMake project, for sites whose toolchain is set up for CMake.

use crate::toolchain::Toolchain;
use crate::{Error, Platform, Program, cargo, files};
use exa_backends::cmake::{LINK_LIST, library_target};
use exa_backends::platform::LibraryName;
use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

const PROFILE: &str = "Release";

pub(crate) struct Cmake<'a> {
    toolchain: &'a Toolchain,
    platform: &'a Platform,
    /// CMake cannot change the compiler or the generator of a build folder, so each set-up gets its own.
    setup: String,
}

impl<'a> Cmake<'a> {
    pub fn find(toolchain: &'a Toolchain, platform: &'a Platform, target: &str) -> Result<Self, Error> {
        let settings = ["CMAKE", "CMAKE_TOOLCHAIN_FILE", "CMAKE_GENERATOR", "CMAKE_PREFIX_PATH"];
        let settings = settings.map(|name| setting(name, target));
        let [program, toolchain_file, ..] = &settings;
        let program = program.clone().unwrap_or_else(|| "cmake".into());
        if which::which(&program).is_err() {
            return Err(Error::new(format_args!(
                "this build goes through CMake, and `{}` was not found\n  \
                 = help: install it (`apt install cmake` on Debian and Ubuntu), or name it in `CMAKE`",
                program.display()
            )));
        }
        let toolchain_file = toolchain_file.as_ref().map(Path::new).inspect(|file| cargo::watch(file));
        if toolchain_file.is_none() {
            toolchain.locate()?;
        }
        let contents = toolchain_file.and_then(|file| files::read_input(file).ok());
        let setup = files::fingerprint((toolchain.fingerprint(), &settings, contents));
        Ok(Cmake { toolchain, platform, setup })
    }

    /// Builds the library in `folder`, and tells Cargo to link it.
    pub fn build(&self, program: &Program, symbol: &str, folder: &Path) -> Result<(), Error> {
        let (project, output) = (folder.join("project"), folder.join(&self.setup));
        files::remove_where(folder, |path| path != project && path != output);
        program.write_project(self.platform, symbol, &project)?;
        files::create_folder(&output)?;

        let openmp = self.platform.uses(LibraryName::OpenMp);
        let flags: Vec<OsString> = self.toolchain.ambient_flags().cloned().collect();
        let mut config = cmake::Config::new(&project);
        config.out_dir(&output).profile(PROFILE).build_target(&library_target(&program.name));
        config.init_cxx_cfg(self.toolchain.cc.clone()).define("CMAKE_CXX_FLAGS", flags.join(" ".as_ref()));
        config.define("EXA_OPENMP", if openmp { "ON" } else { "OFF" });
        // The `cmake` crate reports failure only by a panic.
        catch_unwind(AssertUnwindSafe(|| config.build())).map_err(|_| {
            Error::new(format_args!("CMake cannot build `{}`; its messages are above", project.display()))
        })?;

        let list = output.join("build").join(PROFILE).join(LINK_LIST);
        let text = std::fs::read_to_string(&list).map_err(Error::io("read", &list))?;
        let mut inputs = text.lines().map(PathBuf::from);
        cc::try_emit_link_directives(&self.toolchain.cc, inputs.next().unwrap_or_default())?;
        let libraries: Vec<PathBuf> = inputs.collect();
        if openmp && libraries.is_empty() && !cfg!(target_env = "msvc") {
            cargo::warn(&[crate::error::warning("CMake found no OpenMP, so the solver runs on one thread")]);
        }
        for library in &libraries {
            let file = library.file_stem().unwrap_or_default().to_string_lossy();
            // Rust links the thread library itself.
            if let Some(name) = file.strip_prefix("lib").filter(|name| *name != "pthread") {
                cargo::link(name, library.parent());
            }
        }
        Ok(())
    }
}

/// One of the variables that the `cmake` crate reads, in its order of spellings. It does not tell Cargo about them.
fn setting(name: &str, target: &str) -> Option<OsString> {
    let kind = if target == crate::OWN_TARGET { "HOST" } else { "TARGET" };
    let underscored = target.replace('-', "_");
    let spellings =
        [format!("{name}_{target}"), format!("{name}_{underscored}"), format!("{kind}_{name}"), name.into()];
    spellings.iter().find_map(|spelling| cargo::variable(spelling))
}
