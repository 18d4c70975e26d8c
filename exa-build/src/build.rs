//! The build-script side: from specs to Rust modules and linked archives in `OUT_DIR`.

use crate::cargo::{self, Package};
use crate::cmake_route::Cmake;
use crate::jobs::Jobs;
use crate::objects::Plan;
use crate::program::platform_warnings;
use crate::toolchain::{Toolchain, probe_openmp};
use crate::{Error, Options, Platform, Program, Spec, discover, files};
use exa_backends::platform::LibraryName;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// The builder behind [`compile`](crate::compile), for use in a `build.rs`.
///
/// ```no_run
/// exa_build::Build::new("specs/poisson.exa").platform("hw/cluster.xml").compile();
/// ```
#[derive(Clone, Debug)]
pub struct Build {
    path: PathBuf,
    platform: Option<PathBuf>,
    options: Options,
    cmake: Option<bool>,
}

impl Build {
    /// `path` is a spec file or a folder of specs, relative to the package.
    pub fn new(path: impl AsRef<Path>) -> Build {
        Build { path: path.as_ref().to_owned(), platform: None, options: Options::default(), cmake: None }
    }

    /// `default`, `host`, a built-in platform's name, or an XML file relative to the package.
    ///
    /// This overrides `platform` in `[package.metadata.exa]`, and `EXA_PLATFORM` overrides both.
    pub fn platform(&mut self, choice: impl AsRef<Path>) -> &mut Build {
        self.platform = Some(choice.as_ref().to_owned());
        self
    }

    /// The compiler's options, for every spec. Dumps go to `$OUT_DIR/exa/NAME/dumps/`.
    ///
    /// ```no_run
    /// use exa_build::{Build, Options};
    ///
    /// let options = Options { exports: vec!["Residual".into()], ..Options::default() };
    /// Build::new("specs/vcycle.exa4").options(options).compile();
    /// ```
    pub fn options(&mut self, options: Options) -> &mut Build {
        self.options = options;
        self
    }

    /// Builds through the generated CMake project, which honours `CMAKE_TOOLCHAIN_FILE`. This overrides `cmake` in
    /// `[package.metadata.exa]`.
    pub fn cmake(&mut self, cmake: bool) -> &mut Build {
        self.cmake = Some(cmake);
        self
    }

    /// Prints the diagnostics and ends the build script if there is an error.
    pub fn compile(&self) {
        if let Err(error) = self.try_compile() {
            eprintln!("{error}");
            std::process::exit(1);
        }
    }

    /// Returns the diagnostics if there is an error. Otherwise warnings go to Cargo.
    pub fn try_compile(&self) -> Result<(), Error> {
        let package = Package::from_env()?;
        let solvers = self.check(&package)?;
        for solver in &solvers {
            solver.write_module()?;
        }
        // Documentation needs the modules, and links nothing.
        if cargo::variable("DOCS_RS").is_some() {
            return Ok(());
        }

        let metadata = package.metadata()?;
        let choice = cargo::variable("EXA_PLATFORM").map(PathBuf::from).or(self.platform.clone()).or(metadata.platform);
        let platform = Platform::load(&choice.unwrap_or("default".into()), &package.target, &mut |path| {
            cargo::watch(path);
            files::read_input(path)
        })?;
        let toolchain = Toolchain::for_cargo(&platform, &package.target)?;
        cargo::warn(&platform_warnings(&platform));
        cargo::warn(&toolchain.warnings);

        if self.cmake.or(metadata.cmake) == Some(true) {
            let cmake = Cmake::find(&toolchain, &platform, &package.target)?;
            solvers
                .iter()
                .try_for_each(|solver| cmake.build(&solver.program, &solver.symbol, &solver.folder.join("cmake")))
        } else {
            compile_directly(&solvers, &platform, &toolchain, &package)
        }
    }

    fn check(&self, package: &Package) -> Result<Vec<Solver>, Error> {
        let mut inputs = Vec::new();
        // A folder is watched for new specs, unless it holds the output, which changes in every build.
        if !self.path.canonicalize().is_ok_and(|path| package.out_dir.starts_with(path)) {
            inputs.push(self.path.clone());
        }
        let found = discover::check_all(&self.path, &self.options, &mut inputs);
        inputs.iter().for_each(|input| cargo::watch(input));
        let found = found?;
        cargo::warn(&found.warnings);

        let root = package.out_dir.join("exa");
        claim_names(found.programs.iter().map(|(spec, _)| spec), &root)?;
        let solver = |(_, program): (Spec, Program)| {
            refuse_run_time_settings(&program, &self.options)?;
            let symbol = format!("exa_{}_{}", program.name, package.fingerprint);
            Ok(Solver { folder: root.join(&program.name), symbol, program })
        };
        found.programs.into_iter().map(solver).collect()
    }
}

struct Solver {
    program: Program,
    symbol: String,
    /// Holds its C++, objects and archive. Its Rust module is the `.rs` file of the same name.
    folder: PathBuf,
}

impl Solver {
    fn write_module(&self) -> Result<(), Error> {
        let name = self.program.name();
        let module = exa_backends::rust::generate(self.program.interface(), name, &self.symbol)
            .map_err(|problem| Error::new(format_args!("in the spec `{name}`: {problem}")))?;
        files::write(&self.folder.with_extension("rs"), &module)?;

        let dumps = self.folder.join("dumps");
        files::remove_where(&dumps, |_| true);
        let mut numbered = self.program.dumps().iter().enumerate();
        numbered.try_for_each(|(index, dump)| {
            files::write(&dumps.join(format!("{index:02}-{}.txt", dump.after)), &dump.text)
        })
    }

    /// Archives the objects, unless they are those of the last time.
    fn archive(&self, objects: &[PathBuf], cc: &cc::Build) -> Result<PathBuf, Error> {
        let (stamp, contents) = (self.folder.join("archived.txt"), files::fingerprint(objects));
        let archive = self.folder.join(format!("lib{}.a", self.symbol));
        if !archive.exists() || !files::holds(&stamp, &contents) {
            files::write(&stamp, "")?;
            cc.clone().out_dir(&self.folder).try_create_archive(&self.symbol, objects)?;
            files::write(&stamp, &contents)?;
        }
        Ok(archive)
    }
}

fn compile_directly(
    solvers: &[Solver],
    platform: &Platform,
    toolchain: &Toolchain,
    package: &Package,
) -> Result<(), Error> {
    toolchain.locate()?;
    let mut warnings = Vec::new();
    let openmp = match platform.uses(LibraryName::OpenMp) {
        true => probe_openmp(toolchain, &package.out_dir.join("exa"), &mut warnings)?,
        false => None,
    };
    cargo::warn(&warnings);

    let mut plan = Plan::new(toolchain, openmp.is_some());
    let mut objects = Vec::new();
    for solver in solvers {
        objects.push(plan.add(&solver.program.generate(platform, &solver.symbol), &solver.folder.join("cpp"))?);
    }
    Jobs::of_cargo()?.run(plan.into_jobs(), &mut || {})?;

    for (solver, objects) in solvers.iter().zip(&objects) {
        cc::try_emit_link_directives(&toolchain.cc, solver.archive(objects, &toolchain.cc)?)?;
    }
    if let Some((library, folder)) = openmp.and_then(|openmp| openmp.runtime(toolchain)) {
        cargo::link(library, folder.as_deref());
    }
    Ok(())
}

/// Keeps two specs from sharing a module, over all calls in this build script. The first call also removes the
/// modules of an earlier run's other specs, so that one that is gone can no longer be included.
fn claim_names<'a>(specs: impl Iterator<Item = &'a Spec>, root: &Path) -> Result<(), Error> {
    static CLAIMED: Mutex<BTreeMap<String, PathBuf>> = Mutex::new(BTreeMap::new());
    let mut claimed = CLAIMED.lock().unwrap_or_else(PoisonError::into_inner);
    let is_first_call = claimed.is_empty();
    let mut modules = Vec::new();
    for spec in specs {
        let file = &spec.files()[0];
        // Some file systems do not tell `Heat.rs` from `heat.rs`.
        if let Some(other) = claimed.insert(spec.name().to_lowercase(), file.clone()).filter(|other| other != file) {
            let (other, file, name) = (other.display(), file.display(), spec.name());
            return Err(Error::new(format_args!("`{other}` and `{file}` both give the module `{name}`; rename one")));
        }
        modules.push(root.join(spec.name()).with_extension("rs"));
    }
    if is_first_call {
        files::remove_where(root, |path| path.is_file() && !modules.iter().any(|module| module == path));
    }
    Ok(())
}

/// The compiler leaves such a setting for the host to apply, and in a build script no host would.
fn refuse_run_time_settings(program: &Program, options: &Options) -> Result<(), Error> {
    let is_param = |name: &str| program.interface().params.iter().any(|param| param.name == name);
    match options.settings.iter().find(|(name, _)| is_param(name) || exa_ir::SOLVE_OPTIONS.contains(&name.as_str())) {
        Some((name, _)) => Err(Error::new(format_args!(
            "`{name}` of the spec `{}` is set at run time, so `Options::settings` cannot change it",
            program.name
        ))),
        None => Ok(()),
    }
}
