//! Platform descriptions, and the text that a checked program becomes. It does not know how compilers are run.

pub mod cmake;
pub mod cpp;
pub mod flags;
pub mod platform;
pub mod rust;
mod simd;

pub use simd::Simd;
