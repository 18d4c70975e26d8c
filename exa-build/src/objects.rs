//! Compiles generated units to object files, skipping those that are up to date.
//!
//! An object's name holds a fingerprint of all that it was made from, so it is up to date if it exists.

use crate::jobs::{Job, run_command};
use crate::toolchain::Toolchain;
use crate::{Error, files};
use exa_backends::cpp::{Role, SourceFile};
use std::cmp::Reverse;
use std::path::{Path, PathBuf};

/// The compilations that one or more solvers still need.
pub(crate) struct Plan<'a> {
    toolchain: &'a Toolchain,
    openmp: bool,
    /// Each with the bytes of C++ that it compiles.
    jobs: Vec<(usize, Job)>,
}

impl<'a> Plan<'a> {
    pub fn new(toolchain: &'a Toolchain, openmp: bool) -> Self {
        Plan { toolchain, openmp, jobs: Vec::new() }
    }

    /// Makes `folder` hold the sources and nothing out of date. Returns the objects that the jobs will leave there.
    pub fn add(&mut self, sources: &[SourceFile], folder: &Path) -> Result<Vec<PathBuf>, Error> {
        sources.iter().try_for_each(|file| files::write(&folder.join(&file.name), &file.text))?;
        let compiler = self.toolchain.fingerprint();
        let mut objects = Vec::new();
        for unit in sources.iter().filter(|file| file.role != Role::Header) {
            let texts = with_includes(unit, sources);
            let fingerprint = files::fingerprint((&compiler, self.openmp, &texts));
            let source = folder.join(&unit.name);
            let object = source.with_extension(format!("{fingerprint}.o"));
            if !object.exists() {
                let job = self.job(&source, unit.role, object.clone());
                self.jobs.push((texts.iter().map(|text| text.len()).sum(), job));
            }
            objects.push(object);
        }
        let is_source = |path: &Path| sources.iter().any(|file| path.ends_with(&file.name));
        files::remove_where(folder, |path| !is_source(path) && !objects.iter().any(|object| object == path));
        Ok(objects)
    }

    /// The largest first, so that no core waits for a late one.
    pub fn into_jobs(mut self) -> Vec<Job> {
        self.jobs.sort_by_key(|(bytes, _)| Reverse(*bytes));
        self.jobs.into_iter().map(|(_, job)| job).collect()
    }

    fn job(&self, source: &Path, role: Role, object: PathBuf) -> Job {
        let partial = object.with_extension(format!("{}.o", files::unique_name()));
        let mut command = self.toolchain.compile(source, role, &partial, self.openmp);
        let task = format!("compile `{}`", source.display());
        Box::new(move || {
            run_command(&mut command, &task)?;
            std::fs::rename(&partial, &object).map_err(Error::io("write", &object))
        })
    }
}

/// The texts of a unit and of the generated files that it includes, directly or not.
fn with_includes<'a>(unit: &'a SourceFile, sources: &'a [SourceFile]) -> Vec<&'a str> {
    let mut others: Vec<&SourceFile> = sources.iter().filter(|file| file.name != unit.name).collect();
    let (mut texts, mut next) = (vec![unit.text.as_str()], 0);
    while let Some(&text) = texts.get(next) {
        texts
            .extend(others.extract_if(.., |file| text.contains(&format!("\"{}\"", file.name))).map(|file| &*file.text));
        next += 1;
    }
    texts
}
