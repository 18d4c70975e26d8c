//! Builds small packages with Cargo, as users would.
#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;
mod project;

use common::{assert_has, fail, parabola, succeed};
use project::{Project, peak_function, repository, scratch};
use std::fs;
use std::process::Command;

/// Builds, and returns whether Cargo ran the build script.
fn reruns(command: &mut Command) -> bool {
    succeed(command.arg("--verbose"))
        .stderr
        .lines()
        .any(|l| l.contains("Running") && l.ends_with("build-script-build`"))
}

/// A wide function that the linker could pick for a baseline caller would crash older CPUs.
fn assert_kernel_objects_export_only_their_entry(project: &Project) {
    let files = fs::read_dir(project.out_dirs()[0].join("exa/rod/cpp")).unwrap().map(|entry| entry.unwrap().path());
    let mut checked = 0;
    for object in files.filter(|path| path.extension().is_some_and(|extension| extension == "o")) {
        let name = object.file_name().unwrap().to_str().unwrap();
        let Some(simd) = exa_backends::Simd::ALL.into_iter().find(|simd| name.contains(simd.name())) else { continue };
        let symbols = succeed(Command::new("nm").args(["-g", "--defined-only", "-j"]).arg(&object)).stdout;
        let is_of_runtime = |symbol: &&str| ["__clang_call_terminate", "DW.ref.__gxx_personality_v0"].contains(symbol);
        let symbols: Vec<&str> = symbols.lines().filter(|symbol| !is_of_runtime(symbol)).collect();
        let is_entry = |symbol: &&str| symbol.starts_with("exa_rod_") && symbol.contains(simd.name());
        assert!(!symbols.is_empty() && symbols.iter().all(is_entry), "{name} exports {symbols:?}");
        checked += 1;
    }
    assert_eq!(checked, exa_build::platform("default").unwrap().node.cpu.simd.len());
}

#[test]
fn a_default_build_is_optimised_and_keeps_its_variants_apart() {
    let project = Project::new("defaults");
    let printed = succeed(project.cargo("run").env_remove("EXA_PLATFORM"));
    assert_eq!(printed.stdout, "1");
    assert!(!printed.stderr.contains("warning"), "{}", printed.stderr);
    for arguments in project.compilations() {
        ["-O2", "-fopenmp", "-ffp-contract=off"].iter().for_each(|flag| assert_has(&arguments, flag));
    }
    assert_kernel_objects_export_only_their_entry(&project);
}

#[test]
fn specs_of_one_name_in_two_crates_stay_apart() {
    let project = Project::new("two-crates");
    let library = Project::new("two-crates-library");
    fs::remove_file(library.folder.join("src/main.rs")).unwrap();
    library.write("src/lib.rs", &peak_function("rod"));
    library.write("specs/rod.exa", &parabola(3));

    project.manifest("two-crates-library = { path = '../two-crates-library' }");
    project.write("specs/bar.exa", &parabola(2));
    let main = r#"fn main() { print!("{} {} {}", rod_peak(), bar_peak(), two_crates_library::rod_peak()); }"#;
    project.write("src/main.rs", &(peak_function("rod") + &peak_function("bar") + main));
    assert_eq!(project.output(), "1 2 3");

    // A binary without a build script gets OpenMP and the C++ library through the library crate.
    fs::remove_file(project.folder.join("build.rs")).unwrap();
    project.write("src/main.rs", r#"fn main() { print!("{}", two_crates_library::rod_peak()); }"#);
    assert_eq!(project.output(), "3");
}

#[test]
fn only_what_changed_is_rebuilt() {
    let project = Project::new("rebuilds");
    let peak = |value: u32| project.write("parts/rod.exa", &parabola(value));
    peak(1);
    project.write("specs/rod.exa", r#"import "../parts/rod.exa""#);
    let bar = project.write("specs/bar.exa", &parabola(5));
    assert_eq!(project.output(), "1");
    let all = project.compilations().len();

    project.write("README.md", "");
    project.write("parts/unused.exa", "");
    assert!(!reruns(project.cargo("build").env("UNRELATED", "1")));

    project.write("specs/bar.exa", &(parabola(5) + "\n// A comment."));
    assert!(reruns(&mut project.cargo("build")));
    assert_eq!(project.compilations(), [""; 0]);

    peak(4);
    assert_eq!(project.output(), "4");
    let compiled = project.compilations();
    assert!(!compiled.is_empty() && compiled.iter().all(|line| line.contains("/exa/rod/")), "{compiled:?}");

    succeed(project.cargo("build").env("CXXFLAGS", "-DCHANGED"));
    assert_eq!(project.compilations().len(), all);

    fs::rename(&bar, bar.with_file_name("new.exa")).unwrap();
    succeed(project.cargo("build").env("CXXFLAGS", "-DCHANGED"));
    let modules = project.out_dirs()[0].join("exa");
    assert!(modules.join("new.rs").exists() && !modules.join("bar.rs").exists());
}

#[test]
fn the_platform_comes_from_the_variable_the_script_or_the_manifest() {
    let project = Project::new("platforms");
    let describe = |name: &str, mark: &str| {
        let compiler = format!("<compiler language='c++' flags='-D{mark}'/>");
        project.write(
            &format!("hw/{name}.xml"),
            &format!("<platform><node><cpu extends='cpu.xml'/></node>{compiler}</platform>"),
        );
    };
    let built_with = |command: &mut Command, mark: &str| {
        succeed(command);
        assert_has(&project.compilations()[0], mark);
    };
    project.write("hw/cpu.xml", "<cpu architecture='other' simd='scalar'/>");
    ["manifest", "script", "variable"].iter().for_each(|name| describe(name, &format!("FROM_{name}")));

    project.manifest("[package.metadata.exa]\nplatform = 'hw/manifest.xml'");
    built_with(project.cargo("build").env_remove("EXA_PLATFORM"), "FROM_manifest");
    project.write("build.rs", r#"fn main() { exa_build::Build::new("specs").platform("hw/script.xml").compile(); }"#);
    built_with(project.cargo("build").env_remove("EXA_PLATFORM"), "FROM_script");
    built_with(project.cargo("build").env("EXA_PLATFORM", "hw/variable.xml"), "FROM_variable");

    project.write("hw/cpu.xml", "<cpu architecture='other' simd='scaler'/>");
    assert_has(&fail(project.cargo("build").env("EXA_PLATFORM", "hw/variable.xml")), "hw/cpu.xml:1:27");
    let foreign = if cfg!(target_arch = "aarch64") { "x86-64" } else { "aarch64" };
    assert_has(&fail(project.cargo("build").env("EXA_PLATFORM", foreign)), "pass a matching `--target`");
    project.manifest("[package.metadata.exa]\nplatfrom = 'host'");
    assert_has(&fail(&mut project.cargo("build")), "unknown key `platfrom`");
}

#[test]
fn mistakes_fail_the_build_without_a_panic() {
    let project = Project::new("mistakes");
    let error = |command: &mut Command, part: &str| {
        let stderr = fail(command);
        assert_has(&stderr, part);
        assert!(!stderr.contains("panicked"), "{stderr}");
    };
    error(project.cargo("build").env("CXX", "absent-c++"), "`absent-c++` was not found");
    error(project.cargo("build").env("CXX", "absent-c++"), "apt install g++");
    project.write("specs/old/Rod.exa", &parabola(1));
    error(&mut project.cargo("build"), "both give the module");
    project.write("specs/old/Rod.exa", &parabola(1).replace("* scale", "* scael"));
    error(&mut project.cargo("build"), "specs/old/Rod.exa:5:");

    let options = r#"exa_build::Options { settings: vec![("scale".into(), "2".into())], ..Default::default() }"#;
    let script = format!(r#"fn main() {{ exa_build::Build::new("specs/rod.exa").options({options}).compile(); }}"#);
    project.write("build.rs", &script);
    error(&mut project.cargo("build"), "is set at run time");
}

#[test]
fn documentation_builds_without_a_compiler() {
    let project = Project::new("documented");
    succeed(project.cargo("doc").arg("--no-deps").env("DOCS_RS", "1").env("CXX", "absent-c++"));
    assert!(scratch().join("target/doc/documented/rod/struct.Rod.html").exists());
    assert_eq!(project.output(), "1");
}

#[test]
fn a_compiler_without_openmp_gives_a_working_solver() {
    let project = Project::new("serial");
    project.compiler(r#"case "$*" in *-fopenmp*) exit 1;; esac; exec c++ "$@""#);
    let printed = succeed(&mut project.cargo("run"));
    assert_eq!(printed.stdout, "1");
    assert_has(&printed.stderr, "has no OpenMP");
}

#[test]
fn harmful_flags_in_the_environment_are_dropped_with_a_warning() {
    let project = Project::new("flags");
    let printed = succeed(project.cargo("run").env("CXXFLAGS", "-ffast-math -DKEPT -march=native -Ofast"));
    assert_eq!(printed.stdout, "1");
    let compilations = project.compilations().join("\n");
    assert_has(&compilations, "-DKEPT");
    for flag in ["-ffast-math", "-march=native", "-Ofast"] {
        assert_has(&printed.stderr, &format!("without `{flag}` from CXXFLAGS"));
        assert!(!compilations.contains(flag), "{compilations}");
    }
}

#[test]
fn cargo_limits_the_compilers_that_run_at_once() {
    let project = Project::new("jobs");
    project.compiler(r#"mkdir "$0.busy" || exit 1; c++ "$@"; status=$?; rmdir "$0.busy"; exit $status"#);
    assert_eq!(succeed(project.cargo("run").arg("--jobs=1")).stdout, "1");
    assert!(project.compilations().len() > 1);
}

#[test]
#[ignore = "needs clang++ and libomp"]
fn clang_builds_a_threaded_solver() {
    let project = Project::new("clang");
    project.compiler(r#"exec clang++ "$@""#);
    let printed = succeed(project.cargo("run").env_remove("EXA_PLATFORM"));
    assert_eq!(printed.stdout, "1");
    assert!(!printed.stderr.contains("warning"), "{}", printed.stderr);
    assert_has(&succeed(Command::new("ldd").arg(scratch().join("target/debug/clang"))).stdout, "libomp.so");
    assert_kernel_objects_export_only_their_entry(&project);
}

#[test]
#[ignore = "needs cmake"]
fn the_cmake_route_builds_and_rebuilds() {
    let project = Project::new("through-cmake");
    project.manifest("[package.metadata.exa]\ncmake = true");
    assert_has(&fail(project.cargo("build").env("CMAKE", "absent-cmake")), "`absent-cmake` was not found");
    assert_eq!(project.output(), "1");
    assert_has(&project.compilations()[0], "-fopenmp");
    project.write("specs/rod.exa", &(parabola(1) + "\n// A comment."));
    assert_eq!((project.output(), project.compilations()), ("1".into(), vec![]));

    project.write("specs/rod.exa", &parabola(2));
    let file = project.write("site.cmake", "add_compile_definitions(FROM_SITE)");
    assert_eq!(succeed(project.cargo("run").env("CMAKE_TOOLCHAIN_FILE", &file)).stdout, "2");
    assert_has(&project.compilations()[0], "-DFROM_SITE");
    project.write("site.cmake", "message(FATAL_ERROR \"a broken site\")");
    assert_has(&fail(project.cargo("build").env("CMAKE_TOOLCHAIN_FILE", &file)), "error: CMake cannot build");
}

#[test]
#[ignore = "needs git, and lets Cargo reach its registry"]
fn a_crate_elsewhere_can_depend_on_the_repository() {
    let elsewhere = tempfile::tempdir().unwrap();
    let mut project = Project::new("by-git");
    let url = format!("file://{}", repository().display());
    project.manifest_with(&|_| format!("git = {url:?}"), "");
    succeed(Command::new("cp").arg("-R").arg(&project.folder).arg(elsewhere.path()));
    project.folder = elsewhere.path().join("by-git");
    assert_eq!(succeed(project.cargo("run").env_remove("CARGO_NET_OFFLINE")).stdout, "1");
}
