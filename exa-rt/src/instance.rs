//! One solver with its own fields and Params.

use crate::error::checked;
use crate::host::{self, OnProgress, Printer, StoredOnProgress};
use crate::spec::{required, text};
use crate::{EntryInfo, EntryKind, Error, Progress, Report, Result, Spec, Stop, Type, Value, sys};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::ops::ControlFlow;
use std::{fmt, mem, ptr};

/// A solver of any spec, with its fields, Params and entry points addressed by their index in the [`Spec`].
///
/// Instances share nothing. One can move between threads, and several threads can read it at once.
pub struct Instance {
    spec: Spec,
    raw: *mut sys::ExaInstance,
    printer: Printer,
    on_progress: Option<StoredOnProgress>,
    last_report: Report,
    residuals: Vec<f64>,
    /// Values that a generated setter, which returns nothing, could not set. They fail every call until replaced.
    refused_params: BTreeMap<usize, Error>,
}

// SAFETY: `exa.h` lets an instance move between threads, and the callbacks are `Send`.
unsafe impl Send for Instance {}
// SAFETY: through `&self` only `describe`, `get_param` and a reading `acquire` run, which `exa.h` allows at the same
// time. The callbacks need not be `Sync`, because only `&mut self` reaches them.
unsafe impl Sync for Instance {}

/// The grid and the resources of an instance.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Info {
    /// Cells per axis.
    pub cells: Vec<usize>,
    /// The domain's lower corner.
    pub lower: Vec<f64>,
    /// The domain's upper corner.
    pub upper: Vec<f64>,
    /// The storage of all fields on all levels.
    pub memory_bytes: u64,
    /// The threads that it runs on.
    pub threads: usize,
    /// The depth of its grid hierarchy.
    pub levels: usize,
    /// The kernel variant that it runs.
    pub simd: &'static str,
}

impl Instance {
    /// # Safety
    ///
    /// The pointers in `descriptor` are as `exa.h` asks for `spec`.
    pub(crate) unsafe fn create(spec: Spec, descriptor: &sys::ExaDescriptor, mut printer: Printer) -> Result<Self> {
        // Owned from the start, so that it is freed if a callback's fault comes to light after `create` succeeded.
        let mut instance = Self {
            spec,
            raw: ptr::null_mut(),
            printer: Printer::Stdout,
            on_progress: None,
            last_report: Report::default(),
            residuals: Vec::new(),
            refused_params: BTreeMap::new(),
        };
        host::with_callbacks(&mut printer, None, |host| {
            let mut raw = ptr::null_mut();
            // SAFETY: the caller vouches for the descriptor, and the rest are live locals.
            checked(|error| unsafe { required(spec.table().create)(descriptor, host, &mut raw, error) })?;
            instance.raw = raw;
            Ok(())
        })?;
        instance.printer = printer;
        Ok(instance)
    }

    /// The spec that this is an instance of.
    pub fn spec(&self) -> Spec {
        self.spec
    }

    /// Its grid and resources.
    pub fn info(&self) -> Info {
        let (raw, axes) = (self.describe(), self.spec.axes());
        Info {
            cells: raw.cells[..axes].iter().map(|&cells| cells as usize).collect(),
            lower: raw.lower[..axes].to_vec(),
            upper: raw.upper[..axes].to_vec(),
            memory_bytes: raw.memory_bytes,
            threads: raw.threads as usize,
            levels: raw.levels as usize,
            // SAFETY: this name lives as long as the program.
            simd: unsafe { text(raw.simd) },
        }
    }

    /// The value of a Param.
    pub fn param(&self, index: usize) -> Result<Value<'static>> {
        let param = self.spec.param(index).ok_or_else(|| self.spec.lacks("Param", index))?;
        // SAFETY: the instance is live and the index is in range.
        let number = unsafe { required(self.spec.table().get_param)(self.raw, index as u32) };
        Ok(Value::from_number(param.ty, number))
    }

    /// Changes a Param that is not fixed, to a finite value that its type can hold.
    pub fn set_param(&mut self, index: usize, value: impl Into<f64>) -> Result<()> {
        self.spec.param(index).ok_or_else(|| self.spec.lacks("Param", index))?;
        // SAFETY: the instance is live and borrowed exclusively, and the index is in range.
        checked(|error| unsafe { required(self.spec.table().set_param)(self.raw, index as u32, value.into(), error) })?;
        self.refused_params.remove(&index);
        Ok(())
    }

    pub(crate) fn set_param_or_fail_later(&mut self, index: usize, value: f64) {
        if let Err(error) = self.set_param(index, value) {
            self.refused_params.insert(index, error);
        }
    }

    /// Calls an entry point with arguments of exactly its types.
    pub fn call(&mut self, entry: usize, arguments: &[Value<'_>]) -> Result<Value<'static>> {
        self.call_with(entry, arguments, None)
    }

    /// Runs each `Solve` in order.
    pub fn solve(&mut self) -> Result<Report> {
        self.call_each(EntryKind::Solve, None)
    }

    /// Runs each `Solve` in order, with a progress callback that may borrow. It stands in for that of
    /// [`on_progress`](Self::on_progress).
    pub fn solve_with(&mut self, mut callback: impl FnMut(&Progress<'_>) -> ControlFlow<()>) -> Result<Report> {
        self.call_each(EntryKind::Solve, Some(&mut callback))
    }

    /// Calls `Application` if the spec has one, and otherwise each `Solve` in order.
    pub fn run(&mut self) -> Result<Report> {
        let has = |kind| self.spec.entries().any(|entry| entry.kind == kind);
        match [EntryKind::Application, EntryKind::Solve].into_iter().find(|&kind| has(kind)) {
            Some(kind) => self.call_each(kind, None),
            None => Err(Error::invalid(format!(
                "there is nothing to run: the spec `{}` has neither a `Solve` nor a function `Application`",
                self.spec.name()
            ))),
        }
    }

    /// The solves of the latest call, also if it failed.
    pub fn last_report(&self) -> Report {
        self.last_report
    }

    /// The relative residuals of the latest solve, also if it failed: the first guess's, then one for each iteration.
    pub fn residual_history(&self) -> &[f64] {
        &self.residuals
    }

    /// Calls `callback` at each iteration of every solve from now on. `Break` ends the running call with
    /// [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled). A panic in it ends the call too, and then resumes.
    pub fn on_progress(&mut self, callback: impl FnMut(&Progress<'_>) -> ControlFlow<()> + Send + 'static) {
        self.on_progress = Some(Box::new(callback));
    }

    /// What the spec has printed since the last time, if [`Builder::capture_output`](crate::Builder::capture_output)
    /// asked to keep it.
    pub fn take_output(&mut self) -> String {
        match &mut self.printer {
            Printer::Captured(text) => mem::take(text),
            Printer::Stdout | Printer::Callback(_) => String::new(),
        }
    }

    fn call_each(&mut self, kind: EntryKind, mut on_progress: Option<&mut OnProgress<'_>>) -> Result<Report> {
        let mut total = Report::default();
        for (index, _) in self.spec.entries().enumerate().filter(|(_, entry)| entry.kind == kind) {
            let result = self.call_with(index, &[], on_progress.as_deref_mut());
            total = total.followed_by(self.last_report);
            self.last_report = total;
            result?;
        }
        Ok(total)
    }

    fn call_with(
        &mut self,
        index: usize,
        arguments: &[Value<'_>],
        on_progress: Option<&mut OnProgress<'_>>,
    ) -> Result<Value<'static>> {
        self.last_report = Report::default();
        if let Some(error) = self.refused_params.values().next() {
            return Err(error.clone());
        }
        let entry = self.spec.entry(index).ok_or_else(|| self.spec.lacks("function", index))?;
        let (arguments, _texts) = raw_arguments(&entry, arguments)?;
        let (call, raw) = (required(self.spec.table().call), self.raw);
        let (mut result, mut report) = (sys::ExaValue::default(), sys::ExaReport::default());
        let function = |host: &sys::ExaHost| {
            // SAFETY: the instance is live and borrowed exclusively, so no view of it exists. The index is in range,
            // the arguments have the entry's types, and `_texts` keeps their strings alive.
            checked(|error| unsafe {
                call(raw, index as u32, arguments.as_ptr(), host, &mut result, &mut report, error)
            })
        };
        let (residuals, mut has_solved) = (&mut self.residuals, false);
        let (mut given, stored) = (on_progress, &mut self.on_progress);
        let mut record = |progress: &Progress<'_>| {
            residuals.truncate(progress.iteration as usize);
            residuals.push(progress.residual);
            has_solved = true;
            match (&mut given, &mut *stored) {
                (Some(callback), _) => callback(progress),
                (None, Some(callback)) => callback(progress),
                (None, None) => ControlFlow::Continue(()),
            }
        };
        let status = host::with_callbacks(&mut self.printer, Some(&mut record), function);
        self.last_report = Report::from_raw(&report);
        if self.last_report.stop != Stop::NoSolve {
            self.residuals.truncate(if has_solved { usize::MAX } else { 0 });
            self.residuals.push(report.residual);
        }
        status?;
        Ok(match entry.result {
            // SAFETY: a text result ends in a NUL and is valid until the next call.
            Type::Text => Value::Text(unsafe { CStr::from_ptr(result.text) }.to_string_lossy().into_owned().into()),
            ty => Value::from_number(ty, result.number),
        })
    }

    pub(crate) fn describe(&self) -> sys::ExaInstanceInfo {
        let mut info = sys::ExaInstanceInfo::default();
        // SAFETY: the instance is live.
        unsafe { required(self.spec.table().describe)(self.raw, &mut info) };
        info
    }

    pub(crate) fn raw(&self) -> *mut sys::ExaInstance {
        self.raw
    }
}

/// The arguments as C takes them, and the strings that they point into.
fn raw_arguments(entry: &EntryInfo, arguments: &[Value<'_>]) -> Result<(Vec<sys::ExaValue>, Vec<CString>)> {
    if !entry.arguments().eq(arguments.iter().map(Value::ty)) {
        let wanted: Vec<_> = entry.arguments().map(|ty| ty.to_string()).collect();
        let given: Vec<_> = arguments.iter().map(|value| value.ty().to_string()).collect();
        return Err(Error::invalid(format!(
            "`{}` takes ({}), not ({})",
            entry.name,
            wanted.join(", "),
            given.join(", ")
        )));
    }
    let (mut values, mut texts) = (Vec::new(), Vec::new());
    for argument in arguments {
        let mut value = sys::ExaValue { number: argument.to_number(), text: ptr::null() };
        if let Value::Text(text) = argument {
            let holds_nul = |_| Error::invalid(format!("a string passed to `{}` holds a NUL", entry.name));
            texts.push(CString::new(text.as_bytes()).map_err(holds_nul)?);
            value.text = texts[texts.len() - 1].as_ptr();
        }
        values.push(value);
    }
    Ok((values, texts))
}

impl Drop for Instance {
    fn drop(&mut self) {
        if !self.raw.is_null() {
            // SAFETY: the instance is live, and every view of it has ended.
            unsafe { required(self.spec.table().destroy)(self.raw) };
        }
    }
}

impl AsRef<Instance> for Instance {
    fn as_ref(&self) -> &Instance {
        self
    }
}

impl AsMut<Instance> for Instance {
    fn as_mut(&mut self) -> &mut Instance {
        self
    }
}

impl fmt::Debug for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Instance").field("spec", &self.spec).field("info", &self.info()).finish_non_exhaustive()
    }
}
