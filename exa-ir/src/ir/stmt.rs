//! Statements, and the sweeps among them.

use super::{Access, Expr, ExprKind, FieldId, LevelRef, MAX_AXES, Offset, Op, Positions, Span, Type, VariableId};

#[derive(Clone, Debug, PartialEq)]
pub enum Stmt {
    /// The variable lives to the end of the block.
    Declare(VariableId, Expr),
    Assign(VariableId, Expr),
    /// `variable = variable op value`, for a variable that the sweep uses in no other way. Any grouping will do.
    Reduce(VariableId, Op, Expr),
    Store(Access, Expr),
    Evaluate(Expr),
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    While(Expr, Vec<Stmt>),
    Repeat(i64, Vec<Stmt>),
    Block(Vec<Stmt>),
    /// Leaves the innermost `While` or `Repeat`, which is never outside the sweep.
    Break,
    Return(Option<Expr>),
    Advance(FieldId, LevelRef),
    Exchange(Exchange),
    Sweep(Box<Sweep>),
}

/// Copies layers of a field around the periodic axes.
#[derive(Clone, Debug, PartialEq)]
pub struct Exchange {
    pub field: Access,
    /// Per axis, whether node 0 takes the value of node N; with `downstream` it is the other way round.
    pub duplicates: [bool; MAX_AXES],
    pub downstream: bool,
    /// Per axis, the ghost layers that are filled.
    pub filled: Offset,
    /// Per axis, the ghost layers that the field has. A copy covers those of the other axes.
    pub ghosts: Offset,
}

/// Runs its body at each point of a space. It means the sequential order, with axis 0 fastest.
#[derive(Clone, Debug, PartialEq)]
pub struct Sweep {
    /// Of the field that the source loops over.
    pub name: String,
    pub space: Space,
    pub body: Vec<Stmt>,
    pub span: Span,
    /// The source says `sequentially`, or `novect`.
    pub forbids_threads: bool,
    pub forbids_vectors: bool,
    /// None until the sweep is scheduled, and if it has to stay a plain loop in its function.
    pub plan: Option<Plan>,
}

/// The points of a box on one level that satisfy all congruences.
#[derive(Clone, Debug, PartialEq)]
pub struct Space {
    pub level: LevelRef,
    pub ranges: Vec<Range>,
    pub lattice: Vec<Congruence>,
}

/// Half open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub start: Bound,
    pub end: Bound,
}

/// An index: `offset`, plus the axis' cell count if `from_cells`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bound {
    pub from_cells: bool,
    pub offset: i64,
}

/// The weighted sum of the indices leaves `residue` when divided by `modulus`. All numbers are below the modulus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Congruence {
    pub weights: Offset,
    pub modulus: i64,
    pub residue: i64,
}

/// How a sweep runs as a row kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub threads: Result<(), Obstacle>,
    pub vectors: Result<(), Obstacle>,
    /// Whether it may wait for the sweeps after it, and run with them tile by tile.
    pub chain: Result<Order, Obstacle>,
    /// Neighbours along x come from registers.
    pub slides: bool,
    /// The even and the odd points of a row fill vectors of their own.
    pub by_parity: bool,
    /// Its loop takes two vectors in each turn.
    pub is_unrolled: bool,
    /// In a chain it fetches data for the tiles to come.
    pub prefetches: bool,
    /// Fields that can live in a ring, and of which it writes all points that matter.
    pub produces: Vec<FieldId>,
    /// Such fields that nothing reads after it, with the positions of its function at which that is so.
    pub retires: Vec<(FieldId, LevelRef, Positions)>,
}

/// Which of a sweep's own points must stay in order when it is cut into tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Any,
    AlongRows,
    /// A point depends only on points with no greater index on the two outermost axes, so tiles form a pipeline.
    Forward,
}

/// Why a sweep is not threaded or not vectorised.
#[derive(Clone, Debug, PartialEq)]
pub struct Obstacle {
    pub reason: String,
    pub span: Span,
}

impl Bound {
    pub fn at(offset: i64) -> Bound {
        Bound { from_cells: false, offset }
    }

    pub fn plus(self, steps: i64) -> Bound {
        Bound { offset: self.offset + steps, ..self }
    }

    /// Its value on the smallest grid, which has one cell.
    pub fn least(self) -> i64 {
        self.offset + i64::from(self.from_cells)
    }

    pub fn to_expr(self, level: LevelRef, axis: usize, span: Span) -> Expr {
        match self.from_cells {
            true => Expr::leaf(ExprKind::Cells(level, axis), Type::Int, span).plus(self.offset),
            false => Expr::int(self.offset, span),
        }
    }
}

impl Range {
    /// The number of points, if it is the same on every grid.
    pub fn length(self) -> Option<i64> {
        (self.start.from_cells == self.end.from_cells).then_some(self.end.offset - self.start.offset)
    }
}

impl Space {
    /// Whether two of its points can lie `distance` apart.
    pub fn admits(&self, distance: Offset) -> bool {
        let fits = |(range, steps): (&Range, i64)| range.length().is_none_or(|length| steps.abs() < length);
        self.ranges.iter().zip(distance).all(fits) && self.lattice.iter().all(|rule| rule.residue_of(distance) == 0)
    }
}

impl Congruence {
    pub fn residue_of(&self, point: Offset) -> i64 {
        self.weights.iter().zip(point).map(|(weight, index)| weight * index).sum::<i64>().rem_euclid(self.modulus)
    }
}
