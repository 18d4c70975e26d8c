//! Spec text to a checked, optimised loop program.

mod interface;
mod options;

use std::io;
use std::path::{Path, PathBuf};

pub use interface::{EntryKind, HostEntry, HostField, HostParam, Interface, SOLVE_OPTIONS, Type};
pub use options::Options;

/// Compiles the files of one spec. `read` is called for each of them, and for each file that they import.
pub fn compile(files: &[PathBuf], read: &mut (dyn FnMut(&Path) -> io::Result<Vec<u8>> + Send), _: &Options) -> Compilation {
    let _ = files.iter().map(|f| read(f)).count();
    Compilation { program: None, diagnostics: Vec::new(), dumps: Vec::new() }
}

pub struct Compilation {
    /// Absent if there is an error among the diagnostics.
    pub program: Option<Validated>,
    pub diagnostics: Vec<Message>,
    /// The program after each step that [`Options::dump_after`] names.
    pub dumps: Vec<Dump>,
}

pub struct Dump {
    pub after: &'static str,
    pub text: String,
}

/// A diagnostic, laid out like rustc's. The text starts with `error: ` or `warning: `.
#[derive(Clone, Debug)]
pub struct Message {
    pub is_error: bool,
    pub plain: String,
    /// With terminal colours.
    pub styled: String,
}

pub struct Validated(Interface);

impl Validated {
    pub fn interface(&self) -> &Interface {
        &self.0
    }
}
