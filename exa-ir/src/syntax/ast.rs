//! The syntax tree. Each lowering step takes one layer's constructs out of it; what is left always prints as a spec.

use std::rc::Rc;

use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

impl Name {
    pub fn new(text: impl Into<String>, span: Span) -> Name {
        Name { text: text.into(), span }
    }
}

#[derive(Clone, Debug)]
pub struct Decl {
    /// For a declaration that has no name, its first word.
    pub name: Name,
    pub levels: Option<Levels>,
    pub kind: DeclKind,
}

#[derive(Clone, Debug)]
pub enum DeclKind {
    Import(String),
    /// A parameter. `strict` outside knowledge files, where an unknown name is an error.
    Setting {
        value: Vec<Expr>,
        strict: bool,
    },
    Domain {
        lower: Vec<Expr>,
        upper: Vec<Expr>,
        periodic: Vec<Name>,
    },
    Param {
        ty: Option<Type>,
        value: Expr,
    },
    Global(Binding),
    Export,
    Function(Function),
    Template {
        parameters: Vec<Name>,
        function: Function,
    },
    Instance {
        template: Name,
        arguments: Vec<Expr>,
    },
    Stencil(Stencil),
    Equation {
        order: Option<i64>,
        sides: Equation,
    },

    // Layer 4.
    Layout {
        ty: Type,
        localisation: Localisation,
        options: Vec<LayoutOption>,
    },
    Field {
        domain: Name,
        layout: Name,
        condition: Condition,
        slots: Option<i64>,
    },
    StencilField {
        field: Name,
        stencil: Name,
    },

    // Layers 2 and 3. A field without a domain is one of the equations'.
    GridField {
        ty: Option<Type>,
        localisation: Localisation,
        domain: Option<Name>,
        slots: Option<i64>,
        value: Option<Expr>,
    },
    FieldCopy(Access),
    OnBoundary(Condition),
    OverrideCondition(Condition),
    GenerateOperators(Vec<GeneratedOperators>),
    GenerateSolver(GeneratedSolver),

    // Layer 1.
    ContinuousField {
        domain: Name,
        value: Option<Expr>,
    },
    ContinuousBoundary {
        domain: Name,
        condition: Condition,
    },
    Operator(Expr),
    Discretise(Hint),

    // The equations.
    Let(Expr),
    Boundary(Vec<Wall>),
    Solve(Solve),
}

#[derive(Clone, Debug)]
pub struct Function {
    /// Not offered to the host.
    pub private: bool,
    pub parameters: Vec<(Name, Type)>,
    pub result: Option<Type>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub kind: BindingKind,
    pub ty: Option<Type>,
    pub value: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingKind {
    Var,
    /// A constant of its declared type.
    Val,
    /// ExaStencils' `Val`: a macro that ignores its declared type, unless the knowledge says otherwise.
    ClassicVal,
    Expr,
}

#[derive(Clone, Debug)]
pub enum Stencil {
    Entries(Vec<Entry>),
    Default { restricts: bool, localisation: Localisation, rule: Name },
    From(Expr),
    Template { localisation: Localisation, domain: Name, entries: Vec<(Offset, Option<Expr>)> },
}

#[derive(Clone, Debug)]
pub enum Entry {
    Offset(Offset, Expr),
    Mapping { to: Vec<Expr>, from: Vec<Expr>, weight: Expr },
}

#[derive(Clone, Debug)]
pub struct Equation {
    pub left: Expr,
    pub right: Expr,
}

#[derive(Clone, Debug)]
pub struct LayoutOption {
    pub name: Name,
    pub value: Offset,
    pub communicates: bool,
}

#[derive(Clone, Debug)]
pub enum Condition {
    None,
    Neumann(Option<i64>),
    /// A Dirichlet value, or a call of a boundary routine.
    Value(Expr),
}

#[derive(Clone, Debug)]
pub struct GeneratedOperators {
    pub unknown: Access,
    pub equation: EquationRef,
    pub stores: Vec<(Access, Name, Option<Levels>)>,
}

#[derive(Clone, Debug)]
pub enum EquationRef {
    Named(Access),
    Inline(Equation),
}

#[derive(Clone, Debug)]
pub struct GeneratedSolver {
    /// Each unknown with its equation.
    pub unknowns: Vec<(Name, Name)>,
    pub modifiers: Vec<Modifier>,
    /// Each stage's loop base and unknowns.
    pub stages: Vec<(Access, Vec<Access>)>,
}

#[derive(Clone, Debug)]
pub struct Modifier {
    pub target: Name,
    pub levels: Option<Levels>,
    pub action: ModifierAction,
}

#[derive(Clone, Debug)]
pub enum ModifierAction {
    Prepend(Vec<Stmt>),
    Append(Vec<Stmt>),
    Replace(Vec<Stmt>),
    Substitute(Access),
}

/// One line of layer 1's discretisation hints.
#[derive(Clone, Debug, Default)]
pub struct Hint {
    pub rename: Option<Name>,
    pub method: Option<String>,
    /// A localisation or a domain.
    pub on: Option<Name>,
    pub order: Option<i64>,
    pub direction: Option<i64>,
}

/// One line of a `Boundary`.
#[derive(Clone, Debug)]
pub struct Wall {
    pub place: Place,
    pub equation: Equation,
}

#[derive(Clone, Debug)]
pub enum Place {
    Sides(Vec<Name>),
    Where(Expr),
}

#[derive(Clone, Debug)]
pub struct Solve {
    pub equations: Vec<Name>,
    pub unknowns: Vec<Name>,
    pub options: Vec<(Name, Expr)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Localisation {
    Node,
    Cell,
    Face(usize),
}

impl Localisation {
    pub fn is_node_like(self, axis: usize) -> bool {
        self == Localisation::Node || self == Localisation::Face(axis)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Real,
    Double,
    Float,
    Int,
    Bool,
    String,
    Complex(Box<Type>),
    Matrix { element: Box<Type>, rows: i64, columns: i64 },
}

/// A level named in the source: a base and a distance from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Level {
    pub base: LevelBase,
    pub offset: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LevelBase {
    /// The offset is the level's number.
    Zero,
    Coarsest,
    Finest,
    Current,
}

#[derive(Clone, Debug)]
pub struct Levels {
    pub set: LevelSet,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LevelSet {
    All,
    One(Level),
    Range(Level, Level),
    Union(Vec<LevelSet>),
    But(Box<LevelSet>, Box<LevelSet>),
}

/// Whole steps along the axes; missing components are zero.
pub type Offset = Vec<i64>;

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    Bind(Name, Option<Levels>, Binding),
    /// `condition` is layer 3's `where`.
    Assign {
        target: Access,
        op: Option<BinaryOp>,
        value: Expr,
        condition: Option<Expr>,
    },
    Call(Call),
    Return(Option<Expr>),
    Break,
    If(Expr, Vec<Stmt>, Vec<Stmt>),
    OnLevels(Levels, Vec<Stmt>),
    Repeat {
        times: i64,
        counter: Option<Access>,
        contraction: Vec<Offset>,
        body: Vec<Stmt>,
    },
    While {
        until: bool,
        condition: Expr,
        body: Vec<Stmt>,
    },
    Loop(Box<Loop>),
    OverFragments(Vec<Reduction>, Vec<Stmt>),
    /// `color with` if `modular`, else `repeat with`.
    Coloured {
        modular: bool,
        colours: Vec<Expr>,
        body: Vec<Stmt>,
    },
    ApplyCondition(Access),
    Advance(Access),
    Communicate(Communicate),
    SolveLocally {
        at: Option<Access>,
        jacobi: bool,
        relax: Option<Expr>,
        equations: Vec<(Access, Equation)>,
    },
    SolveMatrixSystem([Expr; 3]),
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub field: Access,
    pub only: Option<Region>,
    pub condition: Option<Expr>,
    pub reductions: Vec<Reduction>,
    pub starting: Vec<Expr>,
    pub ending: Vec<Expr>,
    pub stepping: Vec<Expr>,
    pub sequentially: bool,
    pub novect: bool,
    pub before: Vec<Communicate>,
    pub after: Vec<Communicate>,
    pub body: Vec<Stmt>,
}

impl Loop {
    pub fn over(field: Access, body: Vec<Stmt>) -> Loop {
        Loop {
            field,
            only: None,
            condition: None,
            reductions: Vec::new(),
            starting: Vec::new(),
            ending: Vec::new(),
            stepping: Vec::new(),
            sequentially: false,
            novect: false,
            before: Vec::new(),
            after: Vec::new(),
            body,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Region {
    pub layer: Layer,
    pub direction: Offset,
    pub on_boundary: bool,
}

#[derive(Clone, Debug)]
pub struct Reduction {
    /// `+`, `*`, `min` or `max`.
    pub op: &'static str,
    pub target: Access,
}

#[derive(Clone, Debug)]
pub struct Communicate {
    pub phase: Option<Phase>,
    /// Each kind of layer, with the first and last to exchange. None means all.
    pub layers: Vec<(Layer, Vec<Offset>)>,
    pub field: Access,
    pub condition: Option<Expr>,
    pub downstream: bool,
}

/// Declares an enum with the spelling of each variant, for the parser and the printer to share.
macro_rules! spelled {
    ($name:ident { $($variant:ident = $text:literal),* $(,)? }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($variant),* }

        impl $name {
            pub fn from_text(text: &str) -> Option<Self> {
                match text { $($text => Some(Self::$variant),)* _ => None }
            }

            pub fn text(self) -> &'static str {
                match self { $(Self::$variant => $text),* }
            }
        }
    };
}

spelled!(Layer { All = "all", Ghost = "ghost", Duplicate = "dup", Inner = "inner", Wall = "wall" });
spelled!(Phase { Begin = "begin", Finish = "finish" });
spelled!(BinaryOp {
    Or = "||", And = "&&",
    Less = "<", LessEqual = "<=", Greater = ">", GreaterEqual = ">=", Equal = "==", NotEqual = "!=",
    Add = "+", Sub = "-", Mul = "*", Div = "/", Rem = "%", Pow = "**",
    ElementMul = ".*", ElementDiv = "./", ElementRem = ".%", ElementPow = ".**",
});

/// How tightly operators bind, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binds {
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Negation,
    Power,
    Primary,
}

impl BinaryOp {
    /// How tightly the operator binds, and the least that its left and right operands need without parentheses.
    pub fn binds(self) -> (Binds, Binds, Binds) {
        use BinaryOp::*;
        match self {
            Or => (Binds::Or, Binds::Or, Binds::And),
            And => (Binds::And, Binds::And, Binds::Not),
            Less | LessEqual | Greater | GreaterEqual | Equal | NotEqual => (Binds::Comparison, Binds::Sum, Binds::Sum),
            Add | Sub => (Binds::Sum, Binds::Sum, Binds::Product),
            Mul | Div | Rem | ElementMul | ElementDiv | ElementRem => (Binds::Product, Binds::Product, Binds::Negation),
            Pow | ElementPow => (Binds::Power, Binds::Primary, Binds::Negation),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Rc<ExprKind>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Int(i64),
    Real(f64),
    Bool(bool),
    Text(String),
    Access(Access),
    Call(Call),
    Neg(Expr),
    Not(Expr),
    Binary(BinaryOp, Expr, Expr),
    Complex(Expr, Expr),
    /// Row by row.
    Matrix(Vec<Vec<Expr>>),
    /// Layer 1's `\partial_{xx}`, or `\Delta` if there are no axes.
    Derivative(Option<String>),
}

#[derive(Clone, Debug)]
pub struct Access {
    pub name: Name,
    pub slot: Option<Slot>,
    pub level: Option<Level>,
    pub offset: Option<Offset>,
    /// `S:[1, 0]`.
    pub entry: Option<Offset>,
    pub subscripts: Vec<Subscript>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Active,
    Next,
    Previous,
    Fixed(i64),
}

#[derive(Clone, Debug)]
pub enum Subscript {
    At(Expr),
    Slice(Option<Expr>, Option<Expr>),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub name: Name,
    pub level: Option<Level>,
    pub offset: Option<Offset>,
    pub arguments: Vec<Expr>,
}

impl Access {
    pub fn new(name: Name) -> Access {
        Access { span: name.span, name, slot: None, level: None, offset: None, entry: None, subscripts: Vec::new() }
    }
}

impl From<Access> for Expr {
    fn from(access: Access) -> Expr {
        let span = access.span;
        Expr::new(ExprKind::Access(access), span)
    }
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Expr {
        Expr { kind: Rc::new(kind), span }
    }

    pub fn name(text: impl Into<String>, span: Span) -> Expr {
        Access::new(Name::new(text, span)).into()
    }

    pub fn call(name: &str, arguments: Vec<Expr>, span: Span) -> Expr {
        Expr::new(ExprKind::Call(Call { name: Name::new(name, span), level: None, offset: None, arguments }), span)
    }

    pub fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
        let span = left.span.to(right.span);
        Expr::new(ExprKind::Binary(op, left, right), span)
    }

    pub fn as_access(&self) -> Option<&Access> {
        match &*self.kind {
            ExprKind::Access(access) => Some(access),
            _ => None,
        }
    }

    /// The function's name and the arguments.
    pub fn as_call(&self) -> Option<(&str, &[Expr])> {
        match &*self.kind {
            ExprKind::Call(call) => Some((&call.name.text, &call.arguments)),
            _ => None,
        }
    }

    /// The value of a literal number, which may be negated.
    pub fn as_number(&self) -> Option<f64> {
        match &*self.kind {
            ExprKind::Int(value) => Some(*value as f64),
            ExprKind::Real(value) => Some(*value),
            ExprKind::Neg(inner) => inner.as_number().map(|value| -value),
            _ => None,
        }
    }
}

/// The names of the axes.
pub const AXES: [&str; 4] = ["x", "y", "z", "w"];
/// The names of the lower and upper side of each axis.
pub const SIDES: [[&str; 2]; 3] = [["west", "east"], ["south", "north"], ["bottom", "top"]];

/// The axis and the direction, -1 or 1, of a side.
pub fn side(name: &str) -> Option<(usize, i64)> {
    let at = SIDES.as_flattened().iter().position(|side| *side == name)?;
    Some((at / 2, if at % 2 == 0 { -1 } else { 1 }))
}

/// `steps` along one of `axes` axes.
pub fn along(axis: usize, steps: i64, axes: usize) -> Offset {
    (0..axes).map(|d| if d == axis { steps } else { 0 }).collect()
}
