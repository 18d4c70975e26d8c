//! The real command, on the specs beside this file.

mod inspect;
mod run;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use tempfile::TempDir;

/// An empty working directory with copies of the specs.
struct Folder(TempDir);

struct Printed {
    stdout: String,
    stderr: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for spec in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/command/specs").read_dir().unwrap() {
            let spec = spec.unwrap();
            fs::copy(spec.path(), folder.0.path().join(spec.file_name())).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into_owned()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-exa"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command.env("EXA_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache")).env("NO_COLOR", "1");
        command
    }

    fn succeeds(&self, line: &str) -> Printed {
        printed(self.command(line).output().unwrap(), 0)
    }

    /// Also checks what every failure promises: status 1, a message, and no new file.
    fn fails(&self, mut command: Command, message: &str) -> Printed {
        let files = || self.0.path().read_dir().unwrap().count();
        let before = files();
        let printed = printed(command.output().unwrap(), 1);
        let stderr = &printed.stderr;
        assert!(stderr.starts_with("error: ") && stderr.contains(message), "{command:?} printed:\n{stderr}");
        assert_eq!(files(), before, "{command:?} left a file");
        printed
    }
}

fn printed(output: Output, status: i32) -> Printed {
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{stderr}");
    Printed { stdout, stderr }
}
