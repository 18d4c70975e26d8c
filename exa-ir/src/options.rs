//! The choices that a caller makes for one compilation.

#[derive(Clone, Debug)]
pub struct Options {
    /// Off: plain scalar loops in source order, on one thread.
    pub optimize: bool,
    /// Optional passes to leave out. An unknown name is an error.
    pub disabled_passes: Vec<String>,
    /// Lowering steps and passes after which to print the program; `all` names every one.
    pub dump_after: Vec<String>,
    /// `NAME=VALUE` pairs. A knowledge entry overrides the spec's. A Param or a `Solve` option is left for the host to
    /// set at run time, and changes nothing in the program. Any other name is an error.
    pub settings: Vec<(String, String)>,
    /// Fields to export besides those that the spec exports.
    pub exports: Vec<String>,
    /// Keep only the entry points that running the spec needs: `Application`, or else each `Solve`.
    pub main_only: bool,
    /// Let `native("...")` paste C++ text into the solver, which gives up memory safety.
    pub allow_native: bool,
    /// Validate the program after each pass, not only after the last, and panic at the pass that breaks it.
    pub validate_each_pass: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            optimize: true,
            disabled_passes: Vec::new(),
            dump_after: Vec::new(),
            settings: Vec::new(),
            exports: Vec::new(),
            main_only: false,
            allow_native: false,
            validate_each_pass: false,
        }
    }
}
