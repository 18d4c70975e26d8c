//! The one error type.

use crate::sys;
use std::ffi::c_char;
use std::fmt;

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure, with a message for people and a [kind](Self::kind) for programs. A solver stays usable after one.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Cell counts, a name, a value or a shape that the spec cannot take.
    InvalidArgument,
    /// The grid does not fit in memory.
    OutOfMemory,
    /// A solve stalled or ran out of iterations.
    NotConverged,
    /// The residual of a solve grew.
    Diverged,
    /// A solve met NaN or infinity.
    NotFinite,
    /// The data admit no solution.
    Incompatible,
    /// The progress callback asked to stop.
    Cancelled,
    /// The spec gave up: `exit` with a non-zero status, a division by zero, endless recursion.
    Failed,
    /// The solver cannot be loaded, or comes from another version of exa.
    Load,
    /// A file, or the spec's printed output, cannot be read or written.
    Io,
    /// A file's contents cannot be understood.
    InvalidData,
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }
}

/// Runs a function of the C interface, and turns its status and message into a result.
pub(crate) fn checked(function: impl FnOnce(&mut sys::ExaError) -> sys::ExaStatus) -> Result<()> {
    let mut error = sys::ExaError::default();
    let kind = match function(&mut error) {
        sys::EXA_OK => return Ok(()),
        sys::EXA_INVALID_ARGUMENT => ErrorKind::InvalidArgument,
        sys::EXA_OUT_OF_MEMORY => ErrorKind::OutOfMemory,
        sys::EXA_NOT_CONVERGED => ErrorKind::NotConverged,
        sys::EXA_DIVERGED => ErrorKind::Diverged,
        sys::EXA_NOT_FINITE => ErrorKind::NotFinite,
        sys::EXA_INCOMPATIBLE => ErrorKind::Incompatible,
        sys::EXA_CANCELLED => ErrorKind::Cancelled,
        _ => ErrorKind::Failed,
    };
    let bytes: Vec<u8> = error.message.into_iter().take_while(|&c| c != 0).flat_map(c_char::to_ne_bytes).collect();
    Err(Error::new(kind, String::from_utf8_lossy(&bytes)))
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Readable, because this is what `main` prints when it returns an error.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({:?})", self.message, self.kind)
    }
}

impl std::error::Error for Error {}
