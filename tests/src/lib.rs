//! The specs of `specs/` as Rust types, and a way to compile more while a test runs.

use std::path::{Path, PathBuf};

use exa_build::{Cache, Options, Program};
use exa_rt::{Instance, Spec};

exa_rt::include_spec!(awkward);
exa_rt::include_spec!(bump);
exa_rt::include_spec!(cells);
exa_rt::include_spec!(plate);
exa_rt::include_spec!(ring);
exa_rt::include_spec!(rod);
exa_rt::include_spec!(vessel);

pub fn optimised() -> Options {
    Options { validate_each_pass: true, ..Options::default() }
}

pub fn plain() -> Options {
    Options { optimize: false, ..optimised() }
}

/// Checks the text as a file of this name.
pub fn check(file_name: &str, text: &str, options: &Options) -> Program {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(file_name);
    std::fs::write(&path, text).unwrap();
    check_files(&[path], options)
}

pub fn check_files(files: &[PathBuf], options: &Options) -> Program {
    exa_build::Spec::from_files(files).and_then(|spec| spec.check(options)).unwrap_or_else(|error| panic!("{error}"))
}

/// The files of a spec in `specs/`.
pub fn spec_files(stem: &str) -> Vec<PathBuf> {
    let folder = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("specs")).unwrap();
    folder.map(|entry| entry.unwrap().path()).filter(|path| path.file_stem().unwrap() == stem).collect()
}

pub fn cache() -> Cache {
    Cache::at(&Path::new(env!("OUT_DIR")).join("cache")).unwrap()
}

pub fn load(program: &Program, platform: &exa_build::Platform) -> Spec {
    let library = cache().library(program, platform, &mut |_| {}).unwrap_or_else(|error| panic!("{error}"));
    // SAFETY: exa has just generated and compiled this library.
    unsafe { Spec::load(&library.path, &library.symbol) }.unwrap()
}

/// Compiles the program for this CPU's widest vectors.
pub fn load_for_host(program: &Program) -> Spec {
    load(program, &exa_build::platform("host").unwrap())
}

/// What `Application` prints on the default grid.
pub fn output_of(program: &Program) -> String {
    let spec = load_for_host(program);
    let mut solver = spec.builder(&spec.default_cells()).capture_output().build().unwrap();
    solver.run().unwrap();
    solver.take_output()
}

/// The values of an exported field of Reals.
pub fn values(solver: &Instance, field: &str) -> Vec<f64> {
    let index = solver.spec().find_field(field).unwrap().0;
    match solver.view::<f64, exa_rt::ndarray::IxDyn>(index) {
        Ok(view) => view.iter().copied().collect(),
        Err(_) => {
            solver.view::<f32, exa_rt::ndarray::IxDyn>(index).unwrap().iter().map(|&value| value.into()).collect()
        }
    }
}

/// The largest difference, relative to the largest value of `want`. A NaN makes it infinite.
pub fn relative_error(got: impl IntoIterator<Item = f64>, want: impl IntoIterator<Item = f64>) -> f64 {
    let (got, want): (Vec<_>, Vec<_>) = (got.into_iter().collect(), want.into_iter().collect());
    assert_eq!(got.len(), want.len());
    let largest = want.iter().fold(f64::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
    let errors = got.iter().zip(&want).map(|(got, want)| (got - want).abs() / largest);
    errors.fold(0.0, |worst, error| if error.is_nan() { f64::INFINITY } else { worst.max(error) })
}
