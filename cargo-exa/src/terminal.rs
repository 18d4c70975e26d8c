//! Text for the user. Results go to standard output; all else goes to standard error, in colour on a terminal.

use anyhow::{Context, Error, Result};
use exa_build::Message;
use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

pub fn result(text: &str) -> Result<()> {
    let mut stdout = io::stdout();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        // The reader, such as `head`, has all that it wants.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

pub fn note(text: impl Display) {
    // There is nowhere left to report a failure.
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn messages(messages: &[Message]) {
    for message in messages {
        let text = message.styled.trim_end();
        note(format_args!("{text}{}", if text.contains('\n') { "\n" } else { "" }));
    }
}

pub fn error(error: &Error) {
    match error.downcast_ref::<exa_build::Error>() {
        Some(diagnostics) => messages(diagnostics.messages()),
        None => note(format_args!("\x1b[1;91merror\x1b[0m: {error:#}")),
    }
}
