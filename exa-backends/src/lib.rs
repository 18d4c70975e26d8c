//! Platform descriptions, and the text that a checked program becomes. It does not know how compilers are run.

pub mod cpp;
pub mod rust;
mod simd;

pub use simd::Simd;
