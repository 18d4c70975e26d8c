//! The C++ compiler for a platform, and the commands that run it.

mod ambient_flags;
mod openmp;

use crate::error::warning;
use crate::{Error, Message, OWN_TARGET, Platform, files};
use exa_backends::cpp::Role;
use exa_backends::platform::{Architecture, Language};
use exa_backends::{Simd, flags};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) use openmp::probe as probe_openmp;

/// What a compiler reads by itself, and changes its output by.
const COMPILER_VARIABLES: [&str; 7] =
    ["CPATH", "CPLUS_INCLUDE_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX", "LIBRARY_PATH", "SDKROOT", "INCLUDE"];

/// Whether this machine has a C++ compiler, or a cross compiler, for the platform.
pub fn has_compiler(platform: &Platform) -> bool {
    Toolchain::standalone(platform).is_ok_and(|toolchain| toolchain.locate().is_ok())
}

pub(crate) struct Toolchain {
    /// Knows the target's archiver and C++ library.
    pub cc: cc::Build,
    tool: cc::Tool,
    /// The compiler, or a wrapper such as ccache.
    program: OsString,
    /// From the target and the environment.
    arguments: Vec<OsString>,
    solver_flags: Vec<String>,
    pub warnings: Vec<Message>,
}

impl Toolchain {
    /// For a build script. Tells Cargo about the variables that choose the compiler and its flags.
    pub fn for_cargo(platform: &Platform, target: &str) -> Result<Toolchain, Error> {
        if !fits(platform, target) {
            let (name, architecture) = (&platform.name, platform.node.cpu.architecture.name());
            return Err(Error::new(format_args!(
                "platform `{name}` has the architecture `{architecture}`, but Cargo builds for `{target}`\n  \
                 = help: pass a matching `--target` to Cargo, or choose another platform"
            )));
        }
        Toolchain::new(cc::Build::new(), platform, target)
    }

    /// For use without Cargo. A platform of another architecture gets the cross compiler for this operating system.
    pub fn standalone(platform: &Platform) -> Result<Toolchain, Error> {
        let target = match OWN_TARGET.split_once('-') {
            Some((_, system)) if !fits(platform, OWN_TARGET) => {
                format!("{}-{system}", platform.node.cpu.architecture.name())
            }
            _ => OWN_TARGET.to_owned(),
        };
        let mut cc = cc::Build::new();
        cc.host(OWN_TARGET)
            .target(&target)
            .out_dir(std::env::temp_dir())
            .cargo_metadata(false)
            .inherit_rustflags(false);
        Toolchain::new(cc, platform, &target)
    }

    fn new(mut cc: cc::Build, platform: &Platform, target: &str) -> Result<Toolchain, Error> {
        cc.cpp(true).std("c++17").opt_level(flags::OPT_LEVEL).debug(false).warnings(false).cargo_warnings(false);
        if let Some(command) = platform.compiler(Language::Cpp).and_then(|compiler| compiler.command.as_ref()) {
            cc.compiler(command);
        }
        let tool = cc.try_get_compiler()?;
        if tool.is_like_msvc() && platform.node.cpu.simd != [Simd::Scalar] {
            let name = &platform.name;
            return Err(Error::new(format_args!("platform `{name}` has SIMD sets, and MSVC compiles only `scalar`")));
        }
        let command = tool.to_command();
        let mut arguments: Vec<OsString> = command.get_args().map(OsString::from).collect();
        let dropped = ambient_flags::drop_harmful(&mut arguments, Architecture::of_target(target));
        let solver_flags = if tool.is_like_msvc() { flags::for_msvc(platform) } else { flags::for_solver(platform) };
        let (program, warnings) = (command.get_program().to_owned(), dropped.iter().map(warning).collect());
        Ok(Toolchain { cc, tool, program, arguments, solver_flags, warnings })
    }

    /// The compiler's file, or an error that says how to get one.
    pub fn locate(&self) -> Result<PathBuf, Error> {
        which::which(self.tool.path()).map_err(|_| {
            let name = self.tool.path().display().to_string();
            let install = match name.strip_suffix("-g++").filter(|prefix| prefix.ends_with("-linux-gnu")) {
                Some(prefix) => format!("`apt install g++-{}` on Debian and Ubuntu", prefix.replace('_', "-")),
                None if cfg!(target_os = "macos") => "`xcode-select --install`".to_owned(),
                None if cfg!(windows) => "the Visual Studio Build Tools, with the C++ workload".to_owned(),
                None => "`apt install g++` on Debian and Ubuntu, `dnf install gcc-c++` on Fedora".to_owned(),
            };
            Error::new(format_args!(
                "the C++ compiler `{name}` was not found, and exa needs one for C++17\n  \
                 = help: install one: {install}\n  \
                 = help: or name another in `CXX`, or in the platform's `<compiler>`, which comes first"
            ))
        })
    }

    /// Changes whenever the same source might compile to something else.
    pub fn fingerprint(&self) -> String {
        let file = self.locate().ok().and_then(|path| path.canonicalize().ok());
        let version = file.as_ref().and_then(|file| file.metadata().ok()).map(|m| (m.len(), m.modified().ok()));
        let variables = COMPILER_VARIABLES.map(std::env::var_os);
        files::fingerprint((file, version, variables, &self.program, &self.arguments, &self.solver_flags))
    }

    /// The flags of the target and the environment, without those that only solvers get.
    pub fn ambient_flags(&self) -> impl Iterator<Item = &OsString> {
        self.tool.args().iter().filter(|flag| self.arguments.contains(flag))
    }

    pub fn compile(&self, source: &Path, role: Role, object: &Path, openmp: bool) -> Command {
        let mut command = self.command(openmp);
        command.args(flags::for_unit(role)).arg("-c").arg(source);
        self.add_output(&mut command, "-Fo", object);
        command
    }

    pub fn link(&self, inputs: &[PathBuf], product: Product, output: &Path, openmp: bool) -> Command {
        let mut command = self.command(openmp);
        command.args(inputs);
        self.add_output(&mut command, "-Fe", output);
        match product {
            Product::Executable => &mut command,
            Product::SharedLibrary { symbol } if self.tool.is_like_msvc() => {
                command.args(["-LD", "-link", &format!("-EXPORT:{symbol}")])
            }
            // OpenMP's idle threads would crash if unloading the solver took their code away.
            Product::SharedLibrary { .. } if cfg!(target_os = "linux") => command.args(["-shared", "-Wl,-z,nodelete"]),
            Product::SharedLibrary { .. } => command.arg("-shared"),
        };
        command
    }

    fn command(&self, openmp: bool) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).args(&self.solver_flags).envs(self.tool.get_envs());
        command.args(openmp.then_some(if self.tool.is_like_msvc() { "-openmp" } else { "-fopenmp" }));
        command
    }

    fn add_output(&self, command: &mut Command, msvc_option: &str, path: &Path) {
        if self.tool.is_like_msvc() {
            command.arg(OsString::from_iter([msvc_option.as_ref(), path.as_os_str()]));
        } else {
            command.arg("-o").arg(path);
        }
    }
}

#[derive(Clone, Copy, Hash)]
pub(crate) enum Product<'a> {
    SharedLibrary { symbol: &'a str },
    Executable,
}

/// Whether code for the platform runs on the target. `other` has only scalar kernels, which run anywhere.
pub(crate) fn fits(platform: &Platform, target: &str) -> bool {
    [Architecture::Other, Architecture::of_target(target)].contains(&platform.node.cpu.architecture)
}
