//! A Cargo package that uses exa, made for one test.

use crate::common::{parabola, succeed, write};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Project {
    pub folder: PathBuf,
    name: String,
}

/// The spaces put every test's sources, compiler and `OUT_DIR` in a path that needs quoting.
pub fn scratch() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("nested cargo builds")
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Rust that includes `specs/NAME.exa`, and defines `NAME_peak()` as the rounded maximum of its solution.
pub fn peak_function(name: &str) -> String {
    let type_name = name[..1].to_uppercase() + &name[1..];
    format!(
        "exa_rt::include_spec!({name});
         pub fn {name}_peak() -> f64 {{
             let mut rod = {name}::{type_name}::new([64]).unwrap();
             rod.solve().unwrap();
             (rod.u()[[32]] * 1e5).round() / 1e5
         }}\n"
    )
}

impl Project {
    /// A binary that solves `specs/rod.exa` and prints `1`. Nothing of it has been built.
    pub fn new(name: &str) -> Project {
        let project = Project { folder: scratch().join(name), name: name.to_owned() };
        _ = fs::remove_dir_all(&project.folder);
        project.manifest("");
        project.write("build.rs", r#"fn main() { exa_build::compile("specs"); }"#);
        project.write("specs/rod.exa", &parabola(1));
        project.write("src/main.rs", &(peak_function("rod") + r#"fn main() { print!("{}", rod_peak()); }"#));
        // The repository's versions are downloaded already.
        fs::copy(repository().join("Cargo.lock"), project.folder.join("Cargo.lock")).unwrap();
        project.compiler(r#"exec c++ "$@""#);
        project.out_dirs().iter().for_each(|folder| fs::remove_dir_all(folder.parent().unwrap()).unwrap());
        project
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        write(&self.folder, name, text)
    }

    /// `extra` continues the table `[dependencies]`.
    pub fn manifest(&self, extra: &str) {
        self.manifest_with(&|name| format!("path = {:?}", repository().join(name)), &format!("{extra}\n[workspace]"));
    }

    pub fn manifest_with(&self, source: &dyn Fn(&str) -> String, extra: &str) {
        let (name, build, runtime) = (&self.name, source("exa-build"), source("exa-rt"));
        let text = format!(
            "[package]\nname = '{name}'\nedition = '2024'\n\
             [build-dependencies]\nexa-build = {{ {build} }}\n[dependencies]\nexa-rt = {{ {runtime} }}\n{extra}"
        );
        self.write("Cargo.toml", &text);
    }

    /// Makes `CXX` a shell script that logs its arguments and then runs `script`.
    pub fn compiler(&self, script: &str) {
        let path = self.write("tools/c++", &format!("#!/bin/sh\necho \"$*\" >> \"$0.log\"\n{script}\n"));
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// The compiler's arguments for each unit of a solver that was compiled since the last call.
    pub fn compilations(&self) -> Vec<String> {
        let path = self.folder.join("tools/c++.log");
        let log = fs::read_to_string(&path).unwrap_or_default();
        fs::write(path, "").unwrap();
        log.lines().filter(|line| line.contains("/cpp/") || line.contains("/solver/")).map(String::from).collect()
    }

    /// Builds for the platform `host`, which has the fewest units, in a target folder that all tests share.
    pub fn cargo(&self, subcommand: &str) -> Command {
        let mut command = Command::new(env!("CARGO"));
        command.arg(subcommand).current_dir(&self.folder).env("CARGO_TARGET_DIR", scratch().join("target"));
        command.env("CARGO_NET_OFFLINE", "true").env("CARGO_TERM_COLOR", "never").env("CARGO_PROFILE_DEV_DEBUG", "0");
        command.env("CXX", self.folder.join("tools/c++")).env_remove("CXXFLAGS").env("EXA_PLATFORM", "host");
        command
    }

    /// Builds and runs, and returns what the binary prints.
    #[track_caller]
    pub fn output(&self) -> String {
        succeed(&mut self.cargo("run")).stdout
    }

    pub fn out_dirs(&self) -> Vec<PathBuf> {
        let units = fs::read_dir(scratch().join("target/debug/build")).into_iter().flatten().flatten();
        let is_ours = |unit: &fs::DirEntry| unit.file_name().to_str().unwrap().rsplit_once('-').unwrap().0 == self.name;
        units.filter(is_ours).map(|unit| unit.path().join("out")).filter(|out| out.exists()).collect()
    }
}
