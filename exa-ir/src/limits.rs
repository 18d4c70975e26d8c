//! Sizes past which a spec is refused. All lie far above real use; `docs/language.md` lists them.

/// Bytes of all files of a spec together.
pub const SOURCE_BYTES: usize = 16 << 20;
/// Files that import one another in a chain.
pub const IMPORT_DEPTH: usize = 32;
/// Brackets and blocks inside one another.
pub const NESTING: usize = 200;
/// Height of an expression's tree, which grows by one with each term of a sum.
pub const EXPRESSION_HEIGHT: u32 = 4000;
/// The same once names and stencils are expanded.
pub const EXPANDED_HEIGHT: u32 = 12_000;
/// Operations in one expression once names, stencils and functions are expanded.
pub const EXPRESSION_SIZE: u32 = 200_000;
/// Steps of expansion in the whole spec.
pub const EXPANSION_STEPS: usize = 5_000_000;
/// Colours of one `color with`.
pub const COLOURS: i64 = 512;
/// Entries of one stencil.
pub const STENCIL_ENTRIES: usize = 10_000;
/// Offsets, ghost layers and changes to a loop's bounds.
pub const OFFSET: i64 = 1024;
/// Slots of one field.
pub const SLOTS: i64 = 64;
/// Cells along one axis: indices are `Int`s, and twice an index must be one too.
pub const CELLS_PER_AXIS: i64 = 1_000_000_000;
/// Diagnostics shown by one run.
pub const DIAGNOSTICS: usize = 50;
/// The compiler recurses over trees, on a thread of its own with a stack of this size.
pub const STACK_BYTES: usize = 256 << 20;
/// Of one `Solve`. The smoother eliminates them at each point.
pub const COUPLED_UNKNOWNS: usize = 6;
/// Operations in the operand of a derivative, which is written out for each neighbour.
pub const DIFFERENTIATED_SIZE: u32 = 1000;
/// Operations in the weight of an unknown in a discrete equation.
pub const WEIGHT_SIZE: u32 = 20_000;
