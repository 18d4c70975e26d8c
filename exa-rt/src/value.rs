//! The types of Params, arguments, results and field elements.

use crate::sys;
use std::borrow::Cow;
use std::fmt;

/// A scalar type of the language.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Type {
    Unit,
    Bool,
    I32,
    F32,
    F64,
    Text,
}

/// An argument or a result of a function, or the value of a Param.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Value<'a> {
    Unit,
    Bool(bool),
    I32(i32),
    F32(f32),
    F64(f64),
    Text(Cow<'a, str>),
}

impl Type {
    pub(crate) fn from_raw(raw: sys::ExaType) -> Self {
        match raw {
            sys::EXA_BOOL => Self::Bool,
            sys::EXA_I32 => Self::I32,
            sys::EXA_F32 => Self::F32,
            sys::EXA_F64 => Self::F64,
            sys::EXA_TEXT => Self::Text,
            _ => Self::Unit,
        }
    }
}

/// As Rust spells it.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unit => "()",
            Self::Bool => "bool",
            Self::I32 => "i32",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::Text => "String",
        })
    }
}

impl Value<'_> {
    /// The value's type.
    pub fn ty(&self) -> Type {
        match self {
            Self::Unit => Type::Unit,
            Self::Bool(_) => Type::Bool,
            Self::I32(_) => Type::I32,
            Self::F32(_) => Type::F32,
            Self::F64(_) => Type::F64,
            Self::Text(_) => Type::Text,
        }
    }

    /// The C interface passes every Bool, Int and Float as a double.
    pub(crate) fn to_number(&self) -> f64 {
        match *self {
            Self::Bool(value) => value.into(),
            Self::I32(value) => value.into(),
            Self::F32(value) => value.into(),
            Self::F64(value) => value,
            Self::Unit | Self::Text(_) => 0.0,
        }
    }

    pub(crate) fn from_number(ty: Type, number: f64) -> Self {
        match ty {
            Type::Bool => Self::Bool(number != 0.0),
            Type::I32 => Self::I32(number as i32),
            Type::F32 => Self::F32(number as f32),
            Type::F64 => Self::F64(number),
            Type::Unit | Type::Text => Self::Unit,
        }
    }
}

/// The type of a field's values: `f64`, `f32` or `i32`.
pub trait Element: sealed::Number + Copy + Default + Into<f64> + fmt::Debug + Send + Sync + 'static {
    /// The same type, as a value.
    const TYPE: Type;
}

/// Evaluates an expression with `$T` as the Rust type of a field's elements.
macro_rules! with_element {
    (@ $rust:ty, $T:ident => $expression:expr) => {{
        type $T = $rust;
        $expression
    }};
    ($element:expr, $T:ident => $expression:expr) => {
        match $element {
            $crate::Type::I32 => with_element!(@ i32, $T => $expression),
            $crate::Type::F32 => with_element!(@ f32, $T => $expression),
            _ => with_element!(@ f64, $T => $expression),
        }
    };
}
pub(crate) use with_element;

mod sealed {
    pub trait Number: Sized {
        type Bytes: AsRef<[u8]>;

        fn little_endian(self) -> Self::Bytes;

        /// The nearest value, and whether it may stand for `number`: a finite float, or an equal integer.
        fn from_f64(number: f64) -> (Self, bool);
    }
}

macro_rules! element {
    ($rust:ty, $variant:ident, $fits:expr) => {
        impl Element for $rust {
            const TYPE: Type = Type::$variant;
        }

        impl sealed::Number for $rust {
            type Bytes = [u8; size_of::<$rust>()];

            #[inline]
            fn little_endian(self) -> Self::Bytes {
                self.to_le_bytes()
            }

            #[inline]
            fn from_f64(number: f64) -> (Self, bool) {
                let fits: fn(Self, f64) -> bool = $fits;
                (number as Self, fits(number as Self, number))
            }
        }
    };
}

element!(f64, F64, |value, _| value.is_finite());
element!(f32, F32, |value, _| value.is_finite());
element!(i32, I32, |value, number| f64::from(value) == number);
