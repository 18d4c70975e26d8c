//! Finds the specs at a path, and checks them.

use crate::error::warning;
use crate::spec::{is_knowledge, is_spec_file};
use crate::{Error, Message, Options, Program, Spec};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// The specs at a path, with the warnings about them.
pub(crate) struct Found {
    pub programs: Vec<(Spec, Program)>,
    pub warnings: Vec<Message>,
}

/// Checks a spec file, or each spec under a folder. Adds each file that it reads to `inputs`, also if it fails.
pub(crate) fn check_all(path: &Path, options: &Options, inputs: &mut Vec<PathBuf>) -> Result<Found, Error> {
    let files = if path.is_dir() { spec_files_under(path)? } else { vec![path.to_owned()] };
    let mut stems = BTreeMap::<PathBuf, Vec<PathBuf>>::new();
    for file in files {
        stems.entry(file.with_extension("")).or_default().push(file);
    }
    let (lone_knowledge, groups): (Vec<_>, Vec<_>) =
        stems.into_values().partition(|files| path.is_dir() && files.iter().all(|file| is_knowledge(file)));
    if groups.is_empty() {
        return Err(Error::new(format_args!("`{}` holds no `.exa` or `.exa1` to `.exa4` file", path.display())));
    }

    let mut candidates = Vec::new();
    for files in groups {
        let (spec, mut read) = (Spec::from_files(&files)?, Vec::new());
        let outcome = spec.check_noting_inputs(options, &mut read);
        candidates.push(Candidate { own: identities(spec.files()), read: identities(&read), spec, outcome });
        inputs.append(&mut read);
    }

    let (mut programs, mut messages) = (Vec::new(), Vec::new());
    let unread = lone_knowledge.iter().filter(|files| !candidates.iter().any(|c| identities(files).is_subset(&c.read)));
    for file in unread.flatten() {
        messages.push(warning(format_args!("`{}` is unused: no spec has its stem or imports it", file.display())));
    }
    let is_part: Vec<bool> = candidates.iter().map(|c| candidates.iter().any(|other| c.is_part_of(other))).collect();
    for (Candidate { spec, outcome, .. }, _) in candidates.into_iter().zip(is_part).filter(|(_, is_part)| !is_part) {
        match outcome {
            Ok(program) => {
                messages.extend_from_slice(program.warnings());
                programs.push((spec, program));
            }
            Err(error) => messages.extend(error.0),
        }
    }
    // Specs that import the same file report the same faults in it.
    let mut seen = BTreeSet::new();
    messages.retain(|message| seen.insert(message.plain.clone()));
    if messages.iter().any(|message| message.is_error) {
        return Err(Error(messages));
    }
    Ok(Found { programs, warnings: messages })
}

/// Files of one stem. Only compiling all candidates shows which of them are imported.
struct Candidate {
    spec: Spec,
    outcome: Result<Program, Error>,
    own: BTreeSet<PathBuf>,
    read: BTreeSet<PathBuf>,
}

impl Candidate {
    /// Files that import each other both stay specs, so that neither is dropped without a word.
    fn is_part_of(&self, other: &Candidate) -> bool {
        self.own.is_subset(&other.read) && !other.own.is_subset(&self.read)
    }
}

fn identities(files: &[PathBuf]) -> BTreeSet<PathBuf> {
    files.iter().filter_map(|file| file.canonicalize().ok()).collect()
}

/// Skips hidden files, such as editors' locks, and build folders.
fn spec_files_under(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.depth() == 0 || !(is_hidden || entry.path().join("CACHEDIR.TAG").exists())
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_wanted) {
        let entry = entry.map_err(|error| Error::new(format_args!("cannot search `{}`: {error}", folder.display())))?;
        if is_spec_file(entry.path()) && !entry.path().is_dir() {
            files.push(entry.path().to_owned());
        }
    }
    Ok(files)
}
