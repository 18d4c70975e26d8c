//! One grammar and one tree for all four layers, the equations and knowledge files.

pub mod ast;
mod lexer;
mod parse;
mod print;
mod walk;

pub use parse::parse;
pub use print::print;
pub use walk::{Node, for_each_block, walk_spec};
