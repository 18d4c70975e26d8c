//! Failures and warnings, in the form of the compiler's diagnostics.

use exa_ir::Message;
use std::path::Path;
use std::{fmt, io};

/// One or more diagnostics. `Display` prints their plain text, each starting with `error: ` or `warning: `.
#[derive(Clone)]
pub struct Error(pub(crate) Vec<Message>);

impl Error {
    pub fn messages(&self) -> &[Message] {
        &self.0
    }

    pub(crate) fn new(text: impl fmt::Display) -> Error {
        message(true, text).into()
    }

    /// For `map_err`, as in `Error::io("write", path)`.
    pub(crate) fn io(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
        move |error| Error::new(format_args!("cannot {action} `{}`: {error}", path.display()))
    }
}

pub(crate) fn warning(text: impl fmt::Display) -> Message {
    message(false, text)
}

fn message(is_error: bool, text: impl fmt::Display) -> Message {
    let (level, colour) = if is_error { ("error", 91) } else { ("warning", 93) };
    Message { is_error, plain: format!("{level}: {text}"), styled: format!("\x1b[1;{colour}m{level}\x1b[0m: {text}") }
}

impl From<Message> for Error {
    fn from(message: Message) -> Error {
        Error(vec![message])
    }
}

impl From<cc::Error> for Error {
    fn from(error: cc::Error) -> Error {
        Error::new(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.iter().map(|message| message.plain.trim_end()).collect::<Vec<_>>().join("\n\n"))
    }
}

/// The same as `Display`, so that `unwrap` and a `main` that returns the error stay readable.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
