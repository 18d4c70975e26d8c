//! A small spec, and helpers for files and commands.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A spec whose discrete solution is exactly `u = peak * 4 x (1 - x)`, with its maximum at the middle node.
pub fn parabola(peak: u32) -> String {
    format!(
        "Domain line< [0] to [1] >
         Param scale = 1
         Field u on Node
         Boundary u {{ all : u == 0 }}
         Equation bend {{ -laplace(u) == 8 * {peak} * scale }}
         Solve bend for u"
    )
}

pub fn write(folder: &Path, name: &str, text: &str) -> PathBuf {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    path
}

#[derive(Debug)]
pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

#[track_caller]
pub fn succeed(command: &mut Command) -> Printed {
    run(command, true)
}

/// Returns the standard error.
#[track_caller]
pub fn fail(command: &mut Command) -> String {
    run(command, false).stderr
}

#[track_caller]
fn run(command: &mut Command, expect_success: bool) -> Printed {
    let output = command.env("OMP_WAIT_POLICY", "passive").output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let is_expected = output.status.code().is_some() && output.status.success() == expect_success;
    assert!(is_expected, "{command:?}: {}\n{stdout}\n{stderr}", output.status);
    Printed { stdout, stderr }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected `{part}` in:\n{text}");
}
