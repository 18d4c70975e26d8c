//! Facts about a program that passes and back ends share.

mod calls;
mod dependence;
mod liveness;
mod storage;
mod usage;

pub use calls::{reachable, recursion_heads};
pub use dependence::Dependences;
pub(crate) use liveness::Liveness;
pub use storage::{Halo, Storage};
pub use usage::{Touch, Usage};
