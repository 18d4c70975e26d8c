//! Facts about a program that passes and back ends share.

mod calls;
mod dependence;
mod storage;
mod usage;

pub use calls::{reachable, recursion_heads};
pub use dependence::Dependences;
pub use storage::{Halo, Storage};
pub use usage::{Touch, Usage};
