//! The files that make up one spec.

use crate::{Error, Options, Program, files};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// In the order in which the compiler gets the files of one stem.
pub(crate) const EXTENSIONS: [&str; 6] = ["exa", "exa1", "exa2", "exa3", "exa4", KNOWLEDGE];
const KNOWLEDGE: &str = "knowledge";

/// The name becomes part of file names, which most systems limit to 255 bytes.
const MAX_NAME_LENGTH: usize = 100;

/// The files of one spec.
#[derive(Clone, Debug)]
pub struct Spec {
    name: String,
    files: Vec<PathBuf>,
}

impl Spec {
    /// The files form one spec whatever their stems, named after the first that is not a knowledge file. A file
    /// beside that one with the same stem joins them, unless one with its extension is among them.
    pub fn from_files(given: &[PathBuf]) -> Result<Spec, Error> {
        for file in given {
            if file.metadata().map_err(Error::io("read", file))?.is_dir() {
                return Err(Error::new(format_args!("`{}` is a folder; name the files of one spec", file.display())));
            }
            if !is_spec_file(file) {
                let (file, extensions) = (file.display(), EXTENSIONS.join("`, `."));
                return Err(Error::new(format_args!("`{file}` is not a spec file: those end in `.{extensions}`")));
            }
        }
        let Some(main) = given.iter().find(|file| !is_knowledge(file)) else {
            return Err(Error::new("a spec needs an `.exa` file, or one of `.exa1` to `.exa4`"));
        };
        let is_given = |extension: &str| given.iter().any(|file| file.extension() == Some(OsStr::new(extension)));
        let siblings = EXTENSIONS.iter().filter(|extension| !is_given(extension));
        let siblings = siblings.map(|extension| main.with_extension(extension)).filter(|file| file.is_file());
        Ok(Spec { name: name_of(main)?, files: given.iter().cloned().chain(siblings).collect() })
    }

    /// The file stem, with `_` for each character that is not an ASCII letter or digit, and before a leading digit.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Without those that they import.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Runs the compiler, without generating C++.
    pub fn check(&self, options: &Options) -> Result<Program, Error> {
        self.check_noting_inputs(options, &mut Vec::new())
    }

    /// Adds each file that the compiler asks for to `inputs`, also if the spec has errors.
    pub(crate) fn check_noting_inputs(&self, options: &Options, inputs: &mut Vec<PathBuf>) -> Result<Program, Error> {
        let start = Instant::now();
        let mut read = |path: &Path| {
            inputs.push(path.to_owned());
            files::read_input(path)
        };
        let exa_ir::Compilation { program, diagnostics, dumps, .. } = exa_ir::compile(&self.files, &mut read, options);
        let Some(validated) = program else { return Err(Error(diagnostics)) };
        Ok(Program { name: self.name.clone(), validated, warnings: diagnostics, dumps, check_time: start.elapsed() })
    }
}

pub(crate) fn is_spec_file(path: &Path) -> bool {
    path.extension().is_some_and(|found| EXTENSIONS.iter().any(|extension| found == *extension))
}

pub(crate) fn is_knowledge(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == KNOWLEDGE)
}

fn name_of(file: &Path) -> Result<String, Error> {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let mut name: String = stem.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    if name.starts_with(|c: char| c.is_ascii_digit()) {
        name.insert(0, '_');
    }
    if name.len() > MAX_NAME_LENGTH {
        let file = file.display();
        return Err(Error::new(format_args!("the name of `{file}` is longer than {MAX_NAME_LENGTH} characters")));
    }
    Ok(name)
}
