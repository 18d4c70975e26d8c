//! Fields from and to files. The extension chooses the format, and each format is a feature of this crate.
//!
//! | Format | Read | Written |
//! | --- | --- | --- |
//! | `.npy` | any float, integer or bool type, byte order and layout | in the field's own type |
//! | `.csv` | a line for each x and a column for each y; in 3D a line for each x and y, and a column for each z | the same, without loss |
//! | `.png` | brightness from 0 to 1, with x to the right and y up | through a colour map; the middle z slice in 3D |
//! | `.vti` | no | VTK image data |
//!
//! A file is written whole or not at all. A value that is read must be finite and fit the field's type.

// Which of the helpers here are in use depends on the formats that are enabled.
#![cfg_attr(not(all(feature = "csv", feature = "npy", feature = "png", feature = "vti")), allow(unused))]

#[cfg(feature = "csv")]
mod csv;
mod format;
mod input;
#[cfg(feature = "npy")]
mod npy;
mod output;
#[cfg(feature = "png")]
mod png;
mod staged;
mod values;
#[cfg(feature = "vti")]
mod vti;

use crate::{Element, Error, ErrorKind, Result};
use ndarray::{ArrayView, ArrayViewMut, Dimension};
use std::path::Path;
use std::{fmt, io};

pub use input::Input;
pub use output::Output;
pub use staged::Staged;

/// Fills `values` from a file of the same shape. See [`Input`] for a solver's field by name.
///
/// ```no_run
/// # let mut f = exa_rt::ndarray::Array2::<f64>::zeros([65, 65]);
/// exa_rt::file::read("source.npy", f.view_mut())?;
/// # Ok::<(), exa_rt::Error>(())
/// ```
pub fn read<T: Element, D: Dimension>(path: impl AsRef<Path>, values: ArrayViewMut<'_, T, D>) -> Result<()> {
    Input::open(path)?.read(values)
}

/// Writes `values` to a file. A `.vti` file gets unit spacing; [`Output::write_field`] gives it the coordinates.
///
/// ```no_run
/// # let u = exa_rt::ndarray::Array2::<f64>::zeros([65, 65]);
/// exa_rt::file::write("u.png", u.view())?;
/// # Ok::<(), exa_rt::Error>(())
/// ```
pub fn write<T: Element, D: Dimension>(path: impl AsRef<Path>, values: ArrayView<'_, T, D>) -> Result<()> {
    Output::new(path)?.write(values)
}

/// An error without the file's name, which [`Input`] and [`Output`] add.
struct Fault(Error);

type Outcome<T> = std::result::Result<T, Fault>;

impl Fault {
    fn argument(message: impl fmt::Display) -> Self {
        Self(Error::invalid(message.to_string()))
    }

    fn data(message: impl fmt::Display) -> Self {
        Self(Error::new(ErrorKind::InvalidData, message.to_string()))
    }

    fn reading(self, path: &Path) -> Error {
        Error::new(self.0.kind(), format!("cannot read `{}`: {}", path.display(), self.0))
    }

    fn writing(self, path: &Path) -> Error {
        Error::new(self.0.kind(), format!("cannot write `{}`: {}", path.display(), self.0))
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self(Error::new(ErrorKind::Io, error.to_string()))
    }
}
