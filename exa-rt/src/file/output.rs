//! A file that a field is written to.

use super::format::Format;
use super::values::check_shape;
use super::{Outcome, Staged};
use crate::value::with_element;
use crate::{Element, Instance, Points, Result};
use ndarray::{ArrayView, ArrayViewD, Dimension, IxDyn};
use std::io::Write;
use std::path::{Path, PathBuf};

/// The place for a file of values, checked before the work that fills it.
///
/// ```no_run
/// # fn save(plate: exa_rt::Instance) -> exa_rt::Result<()> {
/// exa_rt::file::Output::new("u.vti")?.write_field(&plate, "u")
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Output {
    path: PathBuf,
    format: Format,
}

impl Output {
    /// Checks that the extension is `.npy`, `.csv`, `.png` or `.vti` and that the file can be made, and leaves nothing.
    pub fn new(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let format = Format::of(path, Format::WRITABLE).map_err(|fault| fault.writing(path))?;
        Staged::check(path)?;
        Ok(Self { path: path.to_owned(), format })
    }

    /// Checks that the format can hold a field with this many axes.
    pub fn check_axes(&self, axes: usize) -> Result<()> {
        check_shape(&vec![1; axes], self.format.max_axes()).map_err(|fault| fault.writing(&self.path))
    }

    /// Writes `values`.
    pub fn write<T: Element, D: Dimension>(&self, values: ArrayView<'_, T, D>) -> Result<()> {
        let points = Points::unit(values.shape());
        self.stage(values.into_dyn(), "values", &points)?.commit()
    }

    /// Writes the field that the spec names `field`, with its name and coordinates if the format holds them.
    pub fn write_field(&self, solver: &impl AsRef<Instance>, field: &str) -> Result<()> {
        self.stage_field(solver, field)?.commit()
    }

    /// Like [`write_field`](Self::write_field), but leaves the last step to the caller, so that several files can
    /// appear together or not at all.
    pub fn stage_field(&self, solver: &impl AsRef<Instance>, field: &str) -> Result<Staged> {
        let instance = solver.as_ref();
        let (index, info) = instance.spec().find_field(field)?;
        with_element!(info.element, T => self.stage(instance.view::<T, IxDyn>(index)?, field, &instance.points(index)?))
    }

    fn stage<T: Element>(&self, values: ArrayViewD<'_, T>, name: &str, points: &Points<3>) -> Result<Staged> {
        Staged::fill(&self.path, |file| self.encode(file, values, name, points))
    }

    fn encode<T: Element>(
        &self,
        file: &mut dyn Write,
        values: ArrayViewD<'_, T>,
        name: &str,
        points: &Points<3>,
    ) -> Outcome<()> {
        check_shape(values.shape(), self.format.max_axes())?;
        Ok(match self.format {
            #[cfg(feature = "csv")]
            Format::Csv => super::csv::write(file, values),
            #[cfg(feature = "npy")]
            Format::Npy => super::npy::write(file, values),
            #[cfg(feature = "png")]
            Format::Png => super::png::write(file, values),
            #[cfg(feature = "vti")]
            Format::Vti => super::vti::write(file, values, name, points),
        }?)
    }
}
