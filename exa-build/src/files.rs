//! Reading inputs, and writing outputs whole or not at all.

use crate::Error;
use std::fs::{self, File};
use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

const MAX_INPUT_MIB: u64 = 16;

/// Reads a file that the user named, which may turn out to be endless.
pub(crate) fn read_input(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take((MAX_INPUT_MIB << 20) + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_INPUT_MIB << 20 {
        return Err(io::Error::other(format!("it is larger than {MAX_INPUT_MIB} MiB")));
    }
    Ok(bytes)
}

/// Leaves a file that already holds the text alone, so that tools that go by its time do not rebuild.
pub(crate) fn write(path: &Path, text: &str) -> Result<(), Error> {
    if holds(path, text) {
        return Ok(());
    }
    create_folder(path.parent().unwrap_or(Path::new("")))?;
    let partial = path.with_file_name(format!(".{}.partial", unique_name()));
    let written = fs::write(&partial, text).and_then(|()| fs::rename(&partial, path));
    written.inspect_err(|_| _ = fs::remove_file(&partial)).map_err(Error::io("write", path))
}

pub(crate) fn holds(path: &Path, text: &str) -> bool {
    read_input(path).is_ok_and(|bytes| bytes == text.as_bytes())
}

pub(crate) fn create_folder(path: &Path) -> Result<(), Error> {
    fs::create_dir_all(path).map_err(Error::io("create the folder", path))
}

/// What a folder holds, or nothing if it cannot be read.
pub(crate) fn list(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Removes leftovers from one of our own folders. One that stays only takes up space, so failure is not an error.
pub(crate) fn remove_where(folder: &Path, is_leftover: impl Fn(&Path) -> bool) {
    for path in list(folder).filter(|path| is_leftover(path)) {
        _ = if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
    }
}

/// 16 hexadecimal digits that stand for the value, and stay the same from run to run.
pub(crate) fn fingerprint(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// A file name that no other thread or process picks.
pub(crate) fn unique_name() -> String {
    format!("{:016x}", RandomState::new().hash_one(std::process::id()))
}
