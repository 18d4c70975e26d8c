//! A compiled spec: the table that a solver exports.

use crate::{Builder, Error, ErrorKind, Result, Type, sys};
use std::ffi::{CStr, c_char};
use std::fmt;

/// A compiled spec, from which any number of [instances](crate::Instance) can be built.
///
/// A position in [`fields`](Self::fields), [`params`](Self::params) or [`entries`](Self::entries) is the index that
/// an instance takes.
#[derive(Clone, Copy)]
pub struct Spec(&'static sys::ExaSpec);

// SAFETY: the table is constant, as is everything that it points to.
unsafe impl Send for Spec {}
// SAFETY: as for `Send`.
unsafe impl Sync for Spec {}

/// An exported field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldInfo {
    /// As the spec spells it.
    pub name: &'static str,
    /// `F64`, `F32` or `I32`.
    pub element: Type,
    /// Values at each point.
    pub components: usize,
    /// Per axis: on nodes, or on cell centres.
    pub on_nodes: [bool; crate::MAX_AXES],
}

/// A number that the host can set.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ParamInfo {
    /// As the spec spells it.
    pub name: &'static str,
    /// `Bool`, `I32`, `F32` or `F64`.
    pub ty: Type,
    /// A domain bound or an initial value uses it, so only a [`Builder`] can set it.
    pub fixed: bool,
    /// The value that the spec gives it.
    pub initial: f64,
}

/// A function that the host can call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EntryInfo {
    /// As the spec spells it.
    pub name: &'static str,
    /// The declaration that it comes from.
    pub kind: EntryKind,
    /// The type that it returns.
    pub result: Type,
    arguments: &'static [sys::ExaType],
}

/// The declaration that an entry point comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EntryKind {
    /// Any other function.
    Function,
    /// `Function Application`.
    Application,
    /// `Solve e for u`, named `solve_e`.
    Solve,
}

impl EntryInfo {
    /// The types that it takes.
    pub fn arguments(&self) -> impl ExactSizeIterator<Item = Type> + use<> {
        self.arguments.iter().map(|&raw| Type::from_raw(raw))
    }
}

impl Spec {
    /// Takes the table that a solver's exported function returns, unless it is of another version.
    ///
    /// # Safety
    ///
    /// `table` points to a table that keeps the promises of `exa.h` for the version in its first member, for as long
    /// as the program runs.
    pub unsafe fn from_raw(table: *const sys::ExaSpec) -> Result<Self> {
        // SAFETY: every version starts with this member. The rest may be shorter than ours, so no reference yet.
        let version = unsafe { table.cast::<u32>().read() };
        if version != sys::EXA_ABI_VERSION {
            let message = format!(
                "the solver has version {version} of exa's C interface, but exa-rt has version {}: \
                 use the same release of exa-build and exa-rt",
                sys::EXA_ABI_VERSION
            );
            return Err(Error::new(ErrorKind::Load, message));
        }
        // SAFETY: the layout is ours, and the caller vouches for the contents.
        Ok(Self(unsafe { &*table }))
    }

    /// Loads the solver that a shared library exports as `symbol`. The library is never unloaded, because OpenMP's
    /// threads outlive the solver.
    ///
    /// # Safety
    ///
    /// Loading runs the library's code: it must be one that exa built, and `symbol` its exported function.
    #[cfg(feature = "load")]
    pub unsafe fn load(library: &std::path::Path, symbol: &str) -> Result<Self> {
        let failed = |error: libloading::Error| {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            Error::new(ErrorKind::Load, format!("cannot load the solver `{}`: {cause}", library.display()))
        };
        // SAFETY: the caller vouches for the library, and `exa.h` gives the function's type.
        unsafe {
            let library = std::mem::ManuallyDrop::new(libloading::Library::new(library).map_err(failed)?);
            let table = library.get::<unsafe extern "C" fn() -> *const sys::ExaSpec>(symbol).map_err(failed)?;
            Self::from_raw(table())
        }
    }

    /// Starts an instance with this many cells on each axis.
    pub fn builder(self, cells: &[usize]) -> Builder {
        Builder::new(Ok(self), cells)
    }

    /// The stem of the spec's files.
    pub fn name(self) -> &'static str {
        // SAFETY: a name in the table.
        unsafe { text(self.0.name) }
    }

    /// The number of axes; 0 if the spec has no domain.
    pub fn axes(self) -> usize {
        self.0.axes as usize
    }

    /// Cells per axis of the knowledge's finest level.
    pub fn default_cells(self) -> Vec<usize> {
        self.0.default_cells[..self.axes()].iter().map(|&cells| cells as usize).collect()
    }

    /// The exported fields.
    pub fn fields(self) -> impl Iterator<Item = FieldInfo> {
        (0..).map_while(move |index| self.field(index))
    }

    /// The Params, with the options of each `Solve e` as `e_tolerance` and so on.
    pub fn params(self) -> impl Iterator<Item = ParamInfo> {
        (0..).map_while(move |index| self.param(index))
    }

    /// The functions that the host can call.
    pub fn entries(self) -> impl Iterator<Item = EntryInfo> {
        (0..).map_while(move |index| self.entry(index))
    }

    /// The exported field with this index.
    pub fn field(self, index: usize) -> Option<FieldInfo> {
        // SAFETY: a list in the table, with its length.
        let raw = unsafe { list(self.0.fields, self.0.field_count) }.get(index)?;
        Some(FieldInfo {
            // SAFETY: a name in the table.
            name: unsafe { text(raw.name) },
            element: Type::from_raw(raw.element),
            components: raw.components as usize,
            on_nodes: raw.on_nodes.map(|flag| flag != 0),
        })
    }

    /// The Param with this index.
    pub fn param(self, index: usize) -> Option<ParamInfo> {
        // SAFETY: a list in the table, with its length.
        let raw = unsafe { list(self.0.params, self.0.param_count) }.get(index)?;
        // SAFETY: a name in the table.
        let name = unsafe { text(raw.name) };
        Some(ParamInfo { name, ty: Type::from_raw(raw.element), fixed: raw.fixed != 0, initial: raw.initial })
    }

    /// The entry point with this index.
    pub fn entry(self, index: usize) -> Option<EntryInfo> {
        // SAFETY: a list in the table, with its length.
        let raw = unsafe { list(self.0.entries, self.0.entry_count) }.get(index)?;
        let kind = match raw.kind {
            sys::EXA_APPLICATION => EntryKind::Application,
            sys::EXA_SOLVE => EntryKind::Solve,
            _ => EntryKind::Function,
        };
        // SAFETY: a name and a list in the table.
        let (name, arguments) = unsafe { (text(raw.name), list(raw.arguments, raw.argument_count)) };
        Some(EntryInfo { name, kind, result: Type::from_raw(raw.result), arguments })
    }

    /// The exported field with this name, and its index.
    pub fn find_field(self, name: &str) -> Result<(usize, FieldInfo)> {
        self.fields()
            .enumerate()
            .find(|(_, field)| field.name == name)
            .ok_or_else(|| self.lacks("exported field", name))
    }

    /// The entry point with this name, and its index.
    pub fn find_entry(self, name: &str) -> Result<(usize, EntryInfo)> {
        self.entries().enumerate().find(|(_, entry)| entry.name == name).ok_or_else(|| self.lacks("function", name))
    }

    /// The index of the Param with this name, or else of that option in every `Solve`. Empty if it is neither.
    pub fn find_params(self, name: &str) -> Vec<usize> {
        let find = |name: &str| self.params().position(|param| param.name == name);
        if let Some(index) = find(name) {
            return vec![index];
        }
        if !SOLVE_OPTIONS.contains(&name) {
            return Vec::new();
        }
        let solves = self.entries().filter(|entry| entry.kind == EntryKind::Solve);
        solves.filter_map(|solve| find(&format!("{}_{name}", solve.name.strip_prefix("solve_")?))).collect()
    }

    pub(crate) fn lacks(self, what: &str, name: impl fmt::Display) -> Error {
        Error::invalid(format!("the spec `{}` has no {what} `{name}`", self.name()))
    }

    pub(crate) fn table(self) -> &'static sys::ExaSpec {
        self.0
    }
}

/// Each is a Param `e_OPTION` of a `Solve e`.
const SOLVE_OPTIONS: [&str; 3] = ["tolerance", "max_iterations", "remove_mean"];

/// A function of the table. C cannot say in a type that it is never null.
pub(crate) fn required<F>(function: Option<F>) -> F {
    function.expect("a solver's table has every function")
}

/// # Safety
///
/// `name` ends in a NUL and stays unchanged for `'a`.
pub(crate) unsafe fn text<'a>(name: *const c_char) -> &'a str {
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(name) }.to_str().unwrap_or("?")
}

/// # Safety
///
/// `first` points to `count` constant items. It may be null if there are none.
unsafe fn list<T>(first: *const T, count: u32) -> &'static [T] {
    // SAFETY: the caller's promise.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count as usize) } }
}

impl fmt::Debug for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Spec").field(&self.name()).finish()
    }
}
