//! Safe access to the solvers that exa generates.
//!
//! [`include_spec!`] brings in the typed API of a spec that `exa-build` compiled. That API is a thin layer over
//! [`Instance`], which serves any spec by index and name, and over the C interface in [`sys`].
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `npy`, `csv`, `png`, `vti`, or `files` for all four | the module `file` |
//! | `load` | `Spec::load`, for a solver in a shared library |
//! | `bindgen` | makes [`sys`] at build time, which needs libclang |

mod builder;
mod error;
mod field;
#[cfg(any(feature = "csv", feature = "npy", feature = "png", feature = "vti"))]
pub mod file;
mod host;
mod instance;
mod points;
mod report;
mod spec;
#[doc(hidden)]
pub mod typed;
mod value;

pub use builder::Builder;
pub use error::{Error, ErrorKind, Result};
pub use field::{AnyField, Field};
pub use instance::{Info, Instance};
pub use ndarray;
pub use points::Points;
pub use report::{Progress, Report, Stop};
pub use spec::{EntryInfo, EntryKind, FieldInfo, ParamInfo, Spec};
pub use value::{Element, Type, Value};

/// The C interface, as `exa.h` declares and documents it.
#[allow(missing_docs, non_camel_case_types, clippy::undocumented_unsafe_blocks)]
pub mod sys {
    #[cfg(feature = "bindgen")]
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
    #[cfg(not(feature = "bindgen"))]
    include!("bindings.rs");
}

/// The most axes that a domain can have.
pub const MAX_AXES: usize = sys::EXA_MAX_AXES as usize;

/// Makes the module of a spec that this crate's `build.rs` compiled: `heat`, with the type `Heat`, for `heat.exa`.
///
/// The module is `pub` unless another visibility is given, as in `include_spec!(pub(crate) heat)`. It can be renamed,
/// which a spec named like a keyword needs: `include_spec!(box as cube)`.
///
/// ```ignore
/// exa_rt::include_spec!(heat);
///
/// let mut plate = heat::Heat::new([300, 200])?;
/// plate.f_mut().fill(1.0);
/// let report = plate.solve()?;
/// println!("{report}: {}", plate.u()[[150, 100]]);
/// ```
#[macro_export]
macro_rules! include_spec {
    ($name:ident $(as $module:ident)?) => {
        $crate::include_spec!(pub $name $(as $module)?);
    };
    ($visibility:vis $name:ident) => {
        $crate::include_spec!($visibility $name as $name);
    };
    ($visibility:vis $name:ident as $module:ident) => {
        #[doc = concat!("The solver that exa generated from the spec `", stringify!($name), "`.")]
        #[allow(dead_code, non_snake_case, unreachable_pub)]
        // These judge names and sizes, which the spec chose.
        #[allow(
            clippy::disallowed_names,
            clippy::fn_params_excessive_bools,
            clippy::iter_not_returning_iterator,
            clippy::len_without_is_empty,
            clippy::many_single_char_names,
            clippy::should_implement_trait,
            clippy::similar_names,
            clippy::struct_field_names,
            clippy::too_many_arguments,
            clippy::too_many_lines,
            clippy::wrong_self_convention
        )]
        $visibility mod $module {
            use $crate as rt;

            include!(concat!(env!("OUT_DIR"), "/exa/", stringify!($name), ".rs"));

            // Here and not in the included file, so that it also compiles under `forbid(unsafe_code)`.
            fn spec() -> $crate::Result<$crate::Spec> {
                unsafe extern "C" {
                    #[link_name = solver_symbol!()]
                    fn table() -> *const $crate::sys::ExaSpec;
                }
                // SAFETY: only the build script names the symbol, and it linked the solver that exports it.
                unsafe { $crate::Spec::from_raw(table()) }
            }
        }
    };
}
