//! What is fixed when an instance is made.

use crate::host::Printer;
use crate::{Error, ErrorKind, Instance, MAX_AXES, Result, Spec, sys};
use std::ffi::CString;
use std::{fmt, io, ptr};

/// The settings of a new [`Instance`]. Mistakes in them are reported by [`build`](Self::build).
#[must_use]
pub struct Builder {
    spec: Result<Spec>,
    cells: Vec<usize>,
    threads: usize,
    simd: Option<String>,
    params: Vec<(String, f64)>,
    printer: Printer,
}

impl Builder {
    pub(crate) fn new(spec: Result<Spec>, cells: &[usize]) -> Self {
        Self { spec, cells: cells.to_vec(), threads: 0, simd: None, params: Vec::new(), printer: Printer::Stdout }
    }

    /// The number of threads. The default, 0, is OpenMP's: `OMP_NUM_THREADS`, or else one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// The kernel variant: `scalar`, `sse2`, `avx2`, `avx512` or `neon`. The default is the widest that was built and
    /// that this CPU runs.
    pub fn simd(self, variant: &str) -> Self {
        Self { simd: Some(variant.to_owned()), ..self }
    }

    /// Sets a Param, fixed or not, or an option such as `tolerance` in every `Solve`.
    pub fn param(mut self, name: &str, value: impl Into<f64>) -> Self {
        self.params.push((name.to_owned(), value.into()));
        self
    }

    /// Keeps what the spec prints for [`Instance::take_output`]. By default it goes to standard output.
    pub fn capture_output(self) -> Self {
        Self { printer: Printer::Captured(String::new()), ..self }
    }

    /// Hands what the spec prints to `callback`. An error from it ends the running call with [`ErrorKind::Io`].
    pub fn on_print(self, callback: impl FnMut(&str) -> io::Result<()> + Send + 'static) -> Self {
        Self { printer: Printer::Callback(Box::new(callback)), ..self }
    }

    /// Allocates the fields and computes their initial values.
    pub fn build(self) -> Result<Instance> {
        let spec = self.spec?;
        if self.threads > sys::EXA_MAX_THREADS as usize {
            let limit = sys::EXA_MAX_THREADS;
            return Err(Error::invalid(format!("{} threads are more than the limit of {limit}", self.threads)));
        }
        let params = param_values(spec, &self.params)?;
        let simd = self.simd.map(CString::new).transpose();
        let simd = simd.map_err(|_| Error::invalid("the name of the SIMD variant holds a NUL"))?;
        let descriptor = sys::ExaDescriptor {
            size: size_of::<sys::ExaDescriptor>() as u32,
            threads: self.threads as u32,
            cells: cell_counts(spec, &self.cells)?,
            params: params.as_ptr(),
            simd: simd.as_ref().map_or(ptr::null(), |name| name.as_ptr()),
        };
        // SAFETY: `params` has a value for each Param, and it and `simd` outlive the call.
        unsafe { Instance::create(spec, &descriptor, self.printer) }
    }
}

fn cell_counts(spec: Spec, cells: &[usize]) -> Result<[i64; MAX_AXES]> {
    if cells.len() != spec.axes() {
        let (name, axes) = (spec.name(), spec.axes());
        return Err(Error::invalid(match axes {
            0 => format!("the spec `{name}` has no domain, so it takes no cell counts"),
            _ => format!("the spec `{name}` is {axes}D, but the cell counts {cells:?} are {}D", cells.len()),
        }));
    }
    let mut counts = [0; MAX_AXES];
    for (count, &wanted) in counts.iter_mut().zip(cells) {
        let too_large = |_| Error::new(ErrorKind::OutOfMemory, format!("{cells:?} cells are too large for any memory"));
        *count = wanted.try_into().map_err(too_large)?;
    }
    Ok(counts)
}

fn param_values(spec: Spec, settings: &[(String, f64)]) -> Result<Vec<f64>> {
    let mut values: Vec<f64> = spec.params().map(|param| param.initial).collect();
    for (name, value) in settings {
        let indices = spec.find_params(name);
        if indices.is_empty() {
            return Err(spec.lacks("Param", name));
        }
        indices.into_iter().for_each(|index| values[index] = *value);
    }
    Ok(values)
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("spec", &self.spec)
            .field("cells", &self.cells)
            .field("threads", &self.threads)
            .field("simd", &self.simd)
            .field("params", &self.params)
            .finish_non_exhaustive()
    }
}
