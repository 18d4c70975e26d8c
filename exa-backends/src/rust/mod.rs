//! The Rust back end: a thin typed layer over `exa-rt`.

use exa_ir::Interface;

/// The text of the module that `exa_rt::include_spec!(name)` includes. `symbol` is the function that the solver
/// exports. An error is a message for the user.
pub fn generate(_interface: &Interface, _name: &str, _symbol: &str) -> Result<String, String> {
    Ok(String::new())
}
