//! A file that a field is read from.

use super::Outcome;
use super::format::Format;
use crate::value::with_element;
use crate::{Element, Instance, MAX_AXES, Result};
use ndarray::{ArrayViewMut, ArrayViewMutD, Dimension, IxDyn};
use std::path::{Path, PathBuf};

/// A file of values, opened and checked as far as that is possible without a field. It can be read many times.
#[derive(Debug)]
pub struct Input {
    path: PathBuf,
    source: Source,
}

#[derive(Debug)]
enum Source {
    #[cfg(feature = "csv")]
    Csv(super::csv::Table),
    #[cfg(feature = "npy")]
    Npy(super::npy::Array),
    #[cfg(feature = "png")]
    Png(super::png::Picture),
}

impl Input {
    /// Opens a `.npy`, `.csv` or `.png` file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Ok(Self { path: path.to_owned(), source: Source::open(path).map_err(|fault| fault.reading(path))? })
    }

    /// Fills `values`, which must have the file's shape. An unfit value leaves them partly filled.
    pub fn read<T: Element, D: Dimension>(&self, values: ArrayViewMut<'_, T, D>) -> Result<()> {
        self.source.read(values.into_dyn()).map_err(|fault| fault.reading(&self.path))
    }

    /// Fills the field that the spec names `field`.
    pub fn read_field(&self, solver: &mut impl AsMut<Instance>, field: &str) -> Result<()> {
        let instance = solver.as_mut();
        let (index, info) = instance.spec().find_field(field)?;
        with_element!(info.element, T => self.read(instance.view_mut::<T, IxDyn>(index)?))
    }
}

impl Source {
    fn open(path: &Path) -> Outcome<Self> {
        match Format::of(path, Format::READABLE)? {
            #[cfg(feature = "csv")]
            Format::Csv => super::csv::Table::open(path).map(Self::Csv),
            #[cfg(feature = "npy")]
            Format::Npy => super::npy::Array::open(path).map(Self::Npy),
            #[cfg(feature = "png")]
            Format::Png => super::png::Picture::open(path).map(Self::Png),
            #[cfg(feature = "vti")]
            Format::Vti => unreachable!("not among the readable formats"),
        }
    }

    fn read<T: Element>(&self, field: ArrayViewMutD<'_, T>) -> Outcome<()> {
        super::values::check_shape(field.shape(), MAX_AXES)?;
        match *self {
            #[cfg(feature = "csv")]
            Self::Csv(ref table) => table.read(field),
            #[cfg(feature = "npy")]
            Self::Npy(ref array) => array.read(field),
            #[cfg(feature = "png")]
            Self::Png(ref picture) => picture.read(field),
        }
    }
}
