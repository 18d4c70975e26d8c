//! The format that a file's extension names.

use super::{Fault, Outcome};
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    #[cfg(feature = "csv")]
    Csv,
    #[cfg(feature = "npy")]
    Npy,
    #[cfg(feature = "png")]
    Png,
    #[cfg(feature = "vti")]
    Vti,
}

impl Format {
    pub(super) const READABLE: &[&str] = &["npy", "csv", "png"];
    pub(super) const WRITABLE: &[&str] = &["npy", "csv", "png", "vti"];

    pub(super) fn of(path: &Path, allowed: &[&str]) -> Outcome<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        if !allowed.contains(&extension.as_str()) {
            return Err(Fault::argument(format_args!("the extension must be one of .{}", allowed.join(", ."))));
        }
        match extension.as_str() {
            #[cfg(feature = "csv")]
            "csv" => Ok(Self::Csv),
            #[cfg(feature = "npy")]
            "npy" => Ok(Self::Npy),
            #[cfg(feature = "png")]
            "png" => Ok(Self::Png),
            #[cfg(feature = "vti")]
            "vti" => Ok(Self::Vti),
            _ => Err(Fault::argument(format_args!("this format needs the feature `{extension}` of exa-rt"))),
        }
    }

    pub(super) fn max_axes(self) -> usize {
        match self {
            #[cfg(feature = "vti")]
            Self::Vti => 3,
            #[allow(unreachable_patterns)]
            _ => crate::MAX_AXES,
        }
    }
}
