//! The API for use without Cargo: finding specs, the cache, and the CMake project with its `main`.
#![cfg(target_os = "linux")]

mod common;

use common::{assert_has, fail, parabola, succeed, write};
use exa_build::{Cache, Library, Options, Platform, Program, Spec, check_all, platform};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

fn scratch() -> TempDir {
    tempfile::Builder::new().prefix("exa test ").tempdir().unwrap()
}

fn program(folder: &Path, name: &str, peak: u32) -> Program {
    Spec::from_files(&[write(folder, name, &parabola(peak))]).unwrap().check(&Options::default()).unwrap()
}

fn with_compiler(folder: &Path, attributes: &str) -> Platform {
    let cpu = r#"<node><cpu architecture="other" simd="scalar"/></node>"#;
    platform(write(folder, "site.xml", &format!("<platform>{cpu}<compiler language='c++' {attributes}/></platform>")))
        .unwrap()
}

/// The maximum of `u` that a project's `main` prints.
fn maximum(main: &mut Command) -> f64 {
    let stdout = succeed(main.args(["--cells", "64"])).stdout;
    let line = stdout.lines().find(|line| line.starts_with("u: ")).unwrap();
    (line.split(' ').nth(4).unwrap().parse::<f64>().unwrap() * 1e5).round() / 1e5
}

#[test]
fn files_of_one_stem_join_unless_others_are_given() {
    let folder = scratch();
    let [layer3, layer4, knowledge, other] = ["2d-heat.exa3", "2d-heat.exa4", "2d-heat.knowledge", "case.knowledge"]
        .map(|name| write(folder.path(), name, ""));
    let spec = Spec::from_files(std::slice::from_ref(&layer4)).unwrap();
    assert_eq!((spec.name(), spec.files()), ("_2d_heat", &[layer4.clone(), layer3.clone(), knowledge][..]));
    let spec = Spec::from_files(&[other.clone(), layer4.clone()]).unwrap();
    assert_eq!((spec.name(), spec.files()), ("_2d_heat", &[other, layer4, layer3][..]));
}

#[test]
fn what_is_no_spec_is_refused() {
    let folder = scratch();
    let error = |file: PathBuf| check_all(file, &Options::default()).err().unwrap().to_string();
    assert_has(&error(folder.path().to_owned()), "holds no `.exa`");
    assert_has(&error(folder.path().join("missing.exa")), "missing.exa`: No such file");
    assert_has(&error(write(folder.path(), "notes.txt", "")), "is not a spec file");
    assert_has(&error(write(folder.path(), "alone.knowledge", "")), "a spec needs an `.exa` file");
    assert_has(&error(write(folder.path(), &format!("{}.exa", "n".repeat(101)), "")), "longer than 100");
    std::os::unix::fs::symlink("/dev/zero", folder.path().join("endless.exa")).unwrap();
    assert_has(&error(folder.path().join("endless.exa")), "larger than 16 MiB");
}

#[test]
fn imported_and_hidden_files_are_not_specs() {
    let folder = scratch();
    let spec = parabola(1).replace("Boundary u { all : u == 0 }", r#"import "../parts/walls.exa""#);
    write(folder.path(), "rods/a.exa", &spec);
    write(folder.path(), "rods/b.exa", &spec);
    write(folder.path(), "parts/walls.exa", "Boundary u { all : u == 0 }");
    write(folder.path(), "rods/.#a.exa", "an editor's lock");
    let programs = check_all(folder.path(), &Options::default()).unwrap();
    assert_eq!(programs.iter().map(Program::name).collect::<Vec<_>>(), ["a", "b"]);
}

#[test]
fn every_spec_with_errors_is_reported() {
    let folder = scratch();
    write(folder.path(), "a.exa", &parabola(1).replace("* scale", "* first"));
    write(folder.path(), "b.exa", &parabola(1).replace("* scale", "* second"));
    write(folder.path(), "c.knowledge", "");
    let error = check_all(folder.path(), &Options::default()).err().unwrap().to_string();
    ["`first`", "`second`", "c.knowledge` is unused"].iter().for_each(|part| assert_has(&error, part));
}

#[test]
fn the_cache_compiles_each_solver_once() {
    let folder = scratch();
    let (cache, host) = (Cache::at(folder.path()).unwrap(), platform("host").unwrap());
    let mut steps = Vec::new();
    let mut get =
        |peak| cache.library(&program(folder.path(), "rod.exa", peak), &host, &mut |s| steps.push(s)).unwrap();
    let (first, again) = (get(1), get(1));
    assert!(!first.was_cached && again.was_cached && first.path == again.path);
    assert!(steps.iter().map(|step| step.done).eq(0..=steps[0].total), "{steps:?}");
    assert_has(&succeed(Command::new("nm").arg("-D").arg(&first.path)).stdout, &format!(" T {}\n", first.symbol));

    let edited = program(folder.path(), "rod.exa", 2);
    let libraries: Vec<Library> = std::thread::scope(|scope| {
        let threads = [(); 3].map(|()| scope.spawn(|| cache.library(&edited, &host, &mut |_| {}).unwrap()));
        threads.map(|thread| thread.join().unwrap()).into()
    });
    assert!(libraries.iter().all(|library| library.path == libraries[0].path && library.path != first.path));
    let count = |name: &str| fs::read_dir(folder.path().join(name)).unwrap().count();
    assert_eq!((count("exa-solvers"), count("exa-work")), (2, 0));
}

#[test]
fn a_compiler_that_is_missing_or_fails_is_named() {
    let folder = scratch();
    let (cache, program) = (Cache::at(folder.path()).unwrap(), program(folder.path(), "rod.exa", 1));
    let error = |platform: &Platform| cache.library(&program, platform, &mut |_| {}).unwrap_err().to_string();
    let missing = with_compiler(folder.path(), "command='absent-c++'");
    assert!(!exa_build::has_compiler(&missing));
    assert_has(&error(&missing), "`absent-c++` was not found");
    assert_has(&error(&with_compiler(folder.path(), "flags='-fno-such-flag'")), "cannot compile an empty C++ program");
    let foreign = platform(if cfg!(target_arch = "aarch64") { "x86-64" } else { "aarch64" }).unwrap();
    assert_has(&error(&foreign), "cannot run on this machine");
    assert!(!folder.path().join("exa-solvers").exists());
}

#[test]
fn main_solves_and_checks_its_arguments() {
    let folder = scratch();
    let program = program(folder.path(), "rod.exa", 2);
    let path = Cache::at(folder.path()).unwrap().executable(&program, &with_compiler(folder.path(), "")).unwrap();
    let main = |arguments: &[&str]| {
        let mut command = Command::new(&path);
        command.args(arguments);
        command
    };
    assert_eq!(maximum(&mut main(&[])), 2.0);
    assert_eq!(maximum(&mut main(&["--set", "scale=1.5", "--threads", "3", "--simd", "scalar"])), 3.0);
    let repeated = succeed(&mut main(&["--cells", "32", "--repeat", "3", "--threads", "1"]));
    assert_eq!(repeated.stdout.matches("solve_bend: ").count(), 1);
    assert_has(&repeated.stderr, "rod: cells 32,");
    assert_has(&succeed(&mut main(&["--help"])).stdout, "scale = 1");
    for (arguments, message) in [
        (&["--cells", "8x8"][..], "does not fit the spec's 1 axes"),
        (&["--cells", "-3"], "`-3` is not a whole number"),
        (&["--threads"], "--threads needs a value"),
        (&["--set", "scael=2"], "no Param `scael`"),
        (&["--set", "scale=nan"], "not a finite number"),
        (&["--simd", "mmx"], "mmx"),
        (&["--fast"], "unknown option `--fast`"),
    ] {
        assert_has(&fail(&mut main(arguments)), message);
    }
}

#[test]
fn a_project_replaces_only_its_own_files() {
    let folder = scratch();
    let (ours, theirs) = (folder.path().join("ours"), folder.path().join("theirs"));
    let (program, h100) = (program(folder.path(), "rod.exa", 1), platform("h100").unwrap());
    program.write_cmake_project(&platform("cluster").unwrap(), &ours).unwrap();
    assert_has(&program.write_cmake_project(&h100, &ours).unwrap()[0].plain, "no CUDA back end");
    let lists = write(&theirs, "CMakeLists.txt", "project(theirs)");
    assert_has(&program.write_cmake_project(&h100, &theirs).unwrap_err().to_string(), "exa did not write it");
    assert_eq!(fs::read_to_string(lists).unwrap(), "project(theirs)");
    assert_eq!(fs::read_dir(theirs).unwrap().count(), 1);
}

#[test]
#[ignore = "needs cmake"]
fn cmake_builds_the_project() {
    let folder = scratch();
    let cmake = |arguments: &[&str]| {
        let mut command = Command::new("cmake");
        command.args(arguments).current_dir(folder.path().join("project"));
        command
    };
    // `all` is also a target that CMake reserves.
    let program = program(folder.path(), "all.exa", 3);
    program.write_cmake_project(&platform("default").unwrap(), &folder.path().join("project")).unwrap();
    succeed(&mut cmake(&["-B", "build", "-DCMAKE_CXX_FLAGS=-ffast-math"]));
    succeed(&mut cmake(&["--build", "build", "--parallel", "2"]));
    assert_eq!(maximum(&mut Command::new(folder.path().join("project/build/bin/all"))), 3.0);

    let foreign = platform(if cfg!(target_arch = "aarch64") { "x86-64" } else { "aarch64" }).unwrap();
    program.write_cmake_project(&foreign, &folder.path().join("project")).unwrap();
    assert_has(&fail(&mut cmake(&["-B", "foreign"])), "This solver needs g++ or clang++ for");
}
