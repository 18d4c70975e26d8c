//! Files that appear whole or not at all.

use super::{Fault, Outcome};
use crate::Result;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// A finished file under a temporary name beside its place. Dropping it removes it, and leaves the place untouched.
#[derive(Debug)]
#[must_use = "the file is removed unless it is committed"]
pub struct Staged {
    temporary: TempPath,
    place: PathBuf,
}

impl Staged {
    /// Stages a file with these contents.
    pub fn new(path: &Path, contents: &[u8]) -> Result<Self> {
        Self::fill(path, |file| Ok(file.write_all(contents)?))
    }

    /// Checks that a file can be made at `path`, and leaves nothing.
    pub fn check(path: &Path) -> Result<()> {
        Self::new(path, &[]).map(drop)
    }

    /// Gives the file its name, in one step that replaces any earlier file.
    pub fn commit(self) -> Result<()> {
        self.temporary.persist(&self.place).map_err(|failed| Fault::from(failed.error).writing(&self.place))
    }

    pub(super) fn fill(path: &Path, contents: impl FnOnce(&mut dyn Write) -> Outcome<()>) -> Result<Self> {
        let staged = || {
            let (file, staged) = Self::create(path)?;
            let mut file = BufWriter::with_capacity(1 << 18, file);
            contents(&mut file)?;
            file.flush()?;
            Ok(staged)
        };
        staged().map_err(|fault: Fault| fault.writing(path))
    }

    fn create(path: &Path) -> io::Result<(File, Self)> {
        let earlier = match fs::metadata(path) {
            Ok(earlier) if earlier.is_file() => Some(earlier),
            Ok(_) => return Err(io::Error::other("it exists and is not a plain file")),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        // A link stays, and the file that it points to is replaced.
        let place = if earlier.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
        let folder = place.parent().filter(|folder| folder.is_dir());
        let folder = folder.ok_or_else(|| io::Error::other("its folder does not exist"))?;
        // Opened like any new file, because tempfile's own are readable by their owner alone.
        let file = tempfile::Builder::new().prefix(".exa-").make_in(folder, |path| File::create_new(path))?;
        if let Some(earlier) = earlier {
            file.as_file().set_permissions(earlier.permissions())?;
        }
        let (file, temporary) = file.into_parts();
        Ok((file, Self { temporary, place }))
    }
}
