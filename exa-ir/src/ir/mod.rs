//! The typed loop program: scalar expressions in sweeps over boxes, on levels and sizes chosen at run time.
//!
//! A program is a value, so a checkpoint is a clone. Expressions are immutable and shared.

mod arena;
mod eval;
mod expr;
mod levels;
mod print;
mod stmt;
mod validate;
mod visit;

use std::collections::BTreeSet;

pub use crate::interface::Type;
pub use crate::source::{Sources, Span};
pub use arena::Arena;
pub use expr::{Access, Builtin, Call, Expr, ExprKind, Failure, Math, Op, Scale, Slot, Transfer, Value};
pub use levels::{Base, LevelRef, Position, Positions};
pub use stmt::{Bound, Congruence, Exchange, Obstacle, Order, Plan, Range, Space, Stmt, Sweep};
pub(crate) use validate::validate;
pub use visit::{for_each_expr, for_each_node, for_each_stmt, for_each_sweep};
pub(crate) use visit::{for_each_sweep_mut, rewrite_blocks, rewrite_exprs, rewrite_sweeps};

use crate::interface::EntryKind;
use arena::arena_id;

pub const MAX_AXES: usize = 4;

/// Whole steps along each axis.
pub type Offset = [i64; MAX_AXES];

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub sources: Sources,
    pub grid: Grid,
    pub fields: Arena<Field>,
    pub variables: Arena<Variable>,
    pub routines: Arena<Routine>,
    /// Runs once, at construction.
    pub setup: RoutineId,
    pub entries: Vec<(RoutineId, EntryKind)>,
    pub params: Vec<(VariableId, f64)>,
    pub exports: Vec<FieldId>,
    /// Fields of which the program asks how often they were written.
    pub counted_fields: BTreeSet<FieldId>,
    /// Fields whose rows hold their even points first, then their odd ones.
    pub split_fields: BTreeSet<FieldId>,
    /// Fields that a chain may keep in a ring of rows.
    pub ring_fields: BTreeSet<FieldId>,
    /// Periodic exchanges may be stages of chains.
    pub chains_exchanges: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Grid {
    /// None if the spec has no domain.
    pub axes: Vec<Axis>,
    pub coarsening: Coarsening,
    /// A bit for each finest level, counted from the coarsest, with which the program is valid.
    pub depths: u32,
}

#[derive(Clone, Debug)]
pub struct Axis {
    pub lower: Expr,
    pub upper: Expr,
    pub periodic: bool,
    /// On the knowledge's finest and coarsest level.
    pub default_cells: i64,
    pub coarsest_cells: i64,
    /// Adaptive coarsening ends at so many cells, and treats the axis as shorter by the root of its strength.
    pub fewest_cells: i64,
    pub strength: f64,
}

/// How the coarser levels follow from the cell counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Coarsening {
    /// Each level halves all counts exactly, down to no fewer cells than the knowledge's coarsest level has.
    #[default]
    Halving,
    /// Each level halves the counts of the axes with the finest spacing, rounding up.
    Adaptive,
    /// The program works out its size from the knowledge, so only those counts are right.
    Pinned,
}

/// One scalar at each point of each level that uses it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: String,
    pub element: Type,
    pub on_nodes: [bool; MAX_AXES],
    pub slots: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub is_global: bool,
}

/// A function of the spec. Which of its variants a call runs depends on the level.
#[derive(Clone, Debug, Default)]
pub struct Routine {
    pub name: String,
    /// Otherwise it is always called on the finest level.
    pub has_levels: bool,
    pub variants: Vec<Function>,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// Where this variant is called.
    pub positions: Positions,
    pub parameters: Vec<VariableId>,
    pub result: Type,
    pub body: Vec<Stmt>,
    pub span: Span,
}

impl Program {
    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.routines.iter().flat_map(|(_, routine)| &routine.variants)
    }

    /// A variant that the host calls. Those of other depths have the same signature.
    pub fn entry_variant(&self, routine: RoutineId) -> &Function {
        let finest = Call { routine, level: LevelRef::FINEST };
        self.callees(&finest, Positions::of_depths(self.grid.depths))
            .next()
            .expect("an entry exists on the finest level")
            .1
    }

    /// The variants that a call can reach from `positions`, each with its place among the routine's.
    pub fn callees(&self, call: &Call, positions: Positions) -> impl Iterator<Item = (usize, &Function)> + use<'_> {
        let reached = positions.image(call.level);
        self.routines[call.routine]
            .variants
            .iter()
            .enumerate()
            .filter(move |(_, callee)| !(callee.positions & reached).is_empty())
    }
}

impl Arena<Variable> {
    pub fn local(&mut self, name: impl Into<String>, ty: Type) -> VariableId {
        self.push(Variable { name: name.into(), ty, is_global: false })
    }
}

arena_id!(FieldId of Field);
arena_id!(VariableId of Variable);
arena_id!(RoutineId of Routine);
