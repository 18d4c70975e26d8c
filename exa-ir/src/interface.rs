//! What a host program sees of a spec. Positions in these lists are the indices of the C interface.

/// The type of a scalar value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    Unit,
    Bool,
    Int,
    F32,
    F64,
    Text,
}

/// The fields, Params and entry points of a spec.
#[derive(Clone, Debug, Default)]
pub struct Interface {
    /// Cells per axis of the knowledge's finest level. Empty if the spec has no domain.
    pub default_cells: Vec<i64>,
    pub fields: Vec<HostField>,
    pub params: Vec<HostParam>,
    pub entries: Vec<HostEntry>,
}

#[derive(Clone, Debug)]
pub struct HostField {
    pub name: String,
    /// `Int`, `F32` or `F64`.
    pub element: Type,
    /// Per axis: on nodes, or on cell centres.
    pub on_nodes: Vec<bool>,
}

#[derive(Clone, Debug)]
pub struct HostParam {
    pub name: String,
    /// `Bool`, `Int`, `F32` or `F64`.
    pub ty: Type,
    pub initial: f64,
    /// A domain bound or an initial value uses it, so it can be set only at construction.
    pub fixed: bool,
}

#[derive(Clone, Debug)]
pub struct HostEntry {
    pub name: String,
    pub kind: EntryKind,
    pub arguments: Vec<(String, Type)>,
    pub result: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    Function,
    Application,
    /// `Solve e for u`: named `solve_e`, with a Param `e_OPTION` for each of [`SOLVE_OPTIONS`].
    Solve,
}

/// The options of a `Solve` that the host can change.
pub const SOLVE_OPTIONS: [&str; 3] = ["tolerance", "max_iterations", "remove_mean"];
