//! What Cargo tells a build script, and what the script tells Cargo.

use crate::{Error, Message, files};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The package whose build script is running.
pub(crate) struct Package {
    pub folder: PathBuf,
    pub out_dir: PathBuf,
    pub target: String,
    /// Differs between any two packages that can end up in one binary.
    pub fingerprint: String,
}

/// The table `[package.metadata.exa]`.
#[derive(Default)]
pub(crate) struct Metadata {
    pub platform: Option<PathBuf>,
    pub cmake: Option<bool>,
}

impl Package {
    pub fn from_env() -> Result<Package, Error> {
        let required = |name: &str| {
            env::var_os(name).ok_or_else(|| Error::new(format_args!("{name} is not set; call this from a `build.rs`")))
        };
        let out_dir = PathBuf::from(required("OUT_DIR")?);
        // A registry's and a repository's copy of one version differ only in Cargo's hash, which names this folder.
        let unit = out_dir.parent().and_then(Path::file_name);
        Ok(Package {
            folder: required("CARGO_MANIFEST_DIR")?.into(),
            target: required("TARGET")?.display().to_string(),
            fingerprint: files::fingerprint((required("CARGO_PKG_NAME")?, required("CARGO_PKG_VERSION")?, unit)),
            out_dir,
        })
    }

    pub fn metadata(&self) -> Result<Metadata, Error> {
        let manifest = self.folder.join("Cargo.toml");
        watch(&manifest);
        // Running Cargo takes time, and fails for a package that is vendored into another workspace.
        let text = String::from_utf8_lossy(&files::read_input(&manifest).unwrap_or_default()).into_owned();
        if !text.contains("metadata")
            || !text.split(|c: char| !c.is_alphanumeric() && c != '-').any(|word| word == "exa")
        {
            return Ok(Metadata::default());
        }
        let invalid = |problem: &dyn std::fmt::Display| {
            Error::new(format_args!("in `[package.metadata.exa]` of `{}`: {problem}", manifest.display()))
        };
        let mut command = cargo_metadata::MetadataCommand::new();
        let workspace = command.manifest_path(&manifest).no_deps().exec().map_err(|error| invalid(&error))?;
        let package = workspace.packages.iter().find(|package| package.manifest_path == manifest);
        let Some(table) = package.and_then(|package| package.metadata.get("exa")) else {
            return Ok(Metadata::default());
        };

        let mut metadata = Metadata::default();
        for (key, value) in table.as_object().ok_or_else(|| invalid(&"it must be a table"))? {
            match key.as_str() {
                "platform" => {
                    metadata.platform =
                        Some(value.as_str().ok_or_else(|| invalid(&"`platform` takes a string"))?.into())
                }
                "cmake" => {
                    metadata.cmake = Some(value.as_bool().ok_or_else(|| invalid(&"`cmake` takes true or false"))?)
                }
                _ => return Err(invalid(&format_args!("unknown key `{key}`; the keys are `platform` and `cmake`"))),
            }
        }
        Ok(metadata)
    }
}

/// Reads a variable, and has Cargo run the script again when it changes. An empty one counts as unset.
pub(crate) fn variable(name: &str) -> Option<OsString> {
    println!("cargo::rerun-if-env-changed={name}");
    env::var_os(name).filter(|value| !value.is_empty())
}

/// Has Cargo run the script again when the file, or anything under the folder, changes.
pub(crate) fn watch(path: &Path) {
    // Cargo reads lines of UTF-8. For a name that is not one, the nearest folder above stands in.
    let printable = path.ancestors().filter_map(Path::to_str).find(|path| !path.contains(['\n', '\r']));
    println!("cargo::rerun-if-changed={}", printable.filter(|path| !path.is_empty()).unwrap_or("."));
}

pub(crate) fn warn(messages: &[Message]) {
    for message in messages {
        let text = message.plain.strip_prefix("warning: ").unwrap_or(&message.plain);
        text.lines().for_each(|line| println!("cargo::warning={line}"));
    }
}

/// Links a system library, also into the binaries of the packages that depend on this one.
pub(crate) fn link(library: &str, folder: Option<&Path>) {
    if let Some(folder) = folder {
        println!("cargo::rustc-link-search=native={}", folder.display());
    }
    println!("cargo::rustc-link-lib={library}");
}
