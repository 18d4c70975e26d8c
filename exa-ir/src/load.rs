//! Reads and parses the files of a spec, with each `import` replaced by what it names.

use std::io;
use std::path::{Component, Path, PathBuf};

use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::limits;
use crate::source::{Dialect, Sources};
use crate::syntax::ast::{Decl, DeclKind};
use crate::syntax::parse;

pub type Read<'a> = &'a mut (dyn FnMut(&Path) -> io::Result<Vec<u8>> + Send);

pub fn load(files: &[PathBuf], read: Read, sources: &mut Sources, diagnostics: &mut Diagnostics) -> Vec<Decl> {
    let mut known = Vec::new();
    for path in files {
        match Dialect::of_path(path) {
            Some(dialect) => known.push((path, dialect)),
            None => diagnostics.push(
                Diagnostic::error(format!("`{}` is not a spec file", path.display()))
                    .help("their names end in .exa, .exa1 to .exa4, or .knowledge"),
            ),
        }
    }
    // Later parameters win, and globals are initialised in order: knowledge first, then layer by layer.
    known.sort_by_key(|(_, dialect)| match dialect {
        Dialect::Knowledge => 0,
        Dialect::Classic(layer) => *layer,
        _ => u8::MAX,
    });
    let mut loader =
        Loader { read, sources, diagnostics, decls: Vec::new(), open: Vec::new(), done: Vec::new(), bytes: 0 };
    for (path, dialect) in known {
        let loaded = loader.file(path, dialect);
        loader.diagnostics.take(loaded);
    }
    loader.decls
}

struct Loader<'a, 'r> {
    read: Read<'r>,
    sources: &'a mut Sources,
    diagnostics: &'a mut Diagnostics,
    decls: Vec<Decl>,
    /// The chain of imports that leads here.
    open: Vec<PathBuf>,
    done: Vec<PathBuf>,
    bytes: usize,
}

impl Loader<'_, '_> {
    fn file(&mut self, path: &Path, dialect: Dialect) -> Result<()> {
        let shown = path.display();
        let identity = without_detours(path);
        if self.open.contains(&identity) {
            return Err(Diagnostic::error(format!("`{shown}` imports itself")));
        }
        if self.open.len() >= limits::IMPORT_DEPTH {
            return Err(Diagnostic::error(format!("imports are more than {} files deep", limits::IMPORT_DEPTH)));
        }
        // Declarations count once, however often they are imported; settings take effect wherever they stand.
        if dialect != Dialect::Knowledge && self.done.contains(&identity) {
            return Ok(());
        }
        let too_large = || Diagnostic::error(format!("the spec is larger than {} MiB", limits::SOURCE_BYTES >> 20));
        if self.bytes > limits::SOURCE_BYTES {
            return Err(too_large());
        }
        let bytes = (self.read)(path).map_err(|error| Diagnostic::error(format!("cannot read `{shown}`: {error}")))?;
        // Small files count as a page each, which bounds their number too.
        self.bytes += bytes.len().max(4096);
        if self.bytes > limits::SOURCE_BYTES {
            return Err(too_large());
        }
        if bytes.contains(&0) {
            return Err(
                Diagnostic::error(format!("`{shown}` is not UTF-8 text")).help("if it is UTF-16, save it as UTF-8")
            );
        }
        let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned();
        let file = self.sources.add(shown.to_string(), text, dialect);
        self.open.push(identity);
        for decl in parse(self.sources, file, self.diagnostics) {
            let DeclKind::Import(relative) = &decl.kind else {
                self.decls.push(decl);
                continue;
            };
            let imported = path.parent().unwrap_or(path).join(relative);
            let loaded = self.file(&imported, Dialect::of_path(&imported).unwrap_or(dialect));
            self.diagnostics.take(loaded.map_err(|error| error.at(decl.name.span)));
        }
        self.done.extend(self.open.pop());
        Ok(())
    }
}

/// `a/b/../c` as `a/c`, to tell when two imports name one file.
fn without_detours(path: &Path) -> PathBuf {
    let mut direct = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if direct.file_name().is_some() => drop(direct.pop()),
            other => direct.push(other),
        }
    }
    direct
}
