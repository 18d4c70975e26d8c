//! The callbacks of a running solver. A panic or a failed write in one stops here, and resumes in Rust afterwards.

use crate::{Error, ErrorKind, Progress, Result, spec, sys};
use std::any::Any;
use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};
use std::{fmt, io, slice};

pub(crate) type OnProgress<'a> = dyn FnMut(&Progress<'_>) -> ControlFlow<()> + 'a;
pub(crate) type StoredOnProgress = Box<dyn FnMut(&Progress<'_>) -> ControlFlow<()> + Send>;
type OnPrint = Box<dyn FnMut(&str) -> io::Result<()> + Send>;

/// Where the spec's printed text goes.
pub(crate) enum Printer {
    Stdout,
    Captured(String),
    Callback(OnPrint),
}

impl Printer {
    fn print(&mut self, text: &str) -> io::Result<()> {
        match self {
            Self::Stdout => print_to_stdout(text),
            Self::Callback(callback) => callback(text),
            Self::Captured(captured) => {
                captured.push_str(text);
                Ok(())
            }
        }
    }
}

/// Only `print!` reaches the test harness's capture, but it panics on a closed pipe. So the error is kept from it.
fn print_to_stdout(text: &str) -> io::Result<()> {
    struct Guarded<'a>(&'a str, Cell<bool>);

    impl fmt::Display for Guarded<'_> {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            self.1.set(f.write_str(self.0).is_ok());
            Ok(())
        }
    }

    let guarded = Guarded(text, Cell::new(false));
    print!("{guarded}");
    if guarded.1.get() { Ok(()) } else { Err(io::Error::other("standard output is closed or full")) }
}

/// Runs a function of the C interface with these callbacks.
pub(crate) fn with_callbacks(
    printer: &mut Printer,
    on_progress: Option<&mut OnProgress<'_>>,
    function: impl FnOnce(&sys::ExaHost) -> Result<()>,
) -> Result<()> {
    let mut context = Context { printer, on_progress, fault: None };
    let host = sys::ExaHost { context: (&raw mut context).cast(), print: Some(print), progress: Some(progress) };
    let result = function(&host);
    match context.fault {
        None => result,
        Some(Fault::Panic(payload)) => panic::resume_unwind(payload),
        Some(Fault::Print(error)) => Err(Error::new(ErrorKind::Io, format!("cannot print the spec's output: {error}"))),
    }
}

struct Context<'a, 'f> {
    printer: &'a mut Printer,
    on_progress: Option<&'a mut OnProgress<'f>>,
    fault: Option<Fault>,
}

enum Fault {
    Panic(Box<dyn Any + Send>),
    Print(io::Error),
}

impl Context<'_, '_> {
    /// Returns non-zero to cancel, as C expects.
    fn guard(&mut self, callback: impl FnOnce(&mut Self) -> io::Result<ControlFlow<()>>) -> i32 {
        if self.fault.is_none() {
            match panic::catch_unwind(AssertUnwindSafe(|| callback(self))) {
                Ok(Ok(flow)) => return flow.is_break().into(),
                Ok(Err(error)) => self.fault = Some(Fault::Print(error)),
                Err(payload) => self.fault = Some(Fault::Panic(payload)),
            }
        }
        1
    }
}

unsafe extern "C" fn print(context: *mut c_void, text: *const c_char, length: usize) -> i32 {
    if length == 0 {
        return 0;
    }
    // SAFETY: the solver hands back the context of `with_callbacks` on the calling thread, with `length` bytes.
    let (context, bytes) = unsafe { (&mut *context.cast::<Context>(), slice::from_raw_parts(text.cast(), length)) };
    context.guard(|context| context.printer.print(&String::from_utf8_lossy(bytes)).map(ControlFlow::Continue))
}

unsafe extern "C" fn progress(context: *mut c_void, raw: *const sys::ExaProgress) -> i32 {
    // SAFETY: as in `print`; the record and its name outlive this callback.
    let (context, raw, entry) = unsafe { (&mut *context.cast::<Context>(), &*raw, spec::text((*raw).entry)) };
    let progress = Progress { entry, iteration: raw.iteration as u64, residual: raw.residual, target: raw.target };
    context.guard(|context| Ok(context.on_progress.as_mut().map_or(ControlFlow::Continue(()), |call| call(&progress))))
}
