//! Typed scalar expressions. Two are equal if they compute the same thing in the same way, wherever they were written.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::{FieldId, LevelRef, MAX_AXES, Offset, RoutineId, Span, Type, VariableId, eval};

#[derive(Clone, Debug)]
pub struct Expr {
    node: Arc<Node>,
    pub span: Span,
}

#[derive(Debug)]
struct Node {
    kind: ExprKind,
    operands: Vec<Expr>,
    ty: Type,
    hash: u64,
    size: u32,
    height: u32,
    reads_field: bool,
    has_effect: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ExprKind {
    Constant(Value),
    Variable(VariableId),
    /// The sweep's index along an axis.
    Index(usize),
    Cells(LevelRef, usize),
    Spacing(LevelRef, usize),
    /// The domain's lower bound.
    Origin(usize),
    Load(Access),
    /// A weighted sum of the points of a neighbouring level that lie around this one.
    Transfer(Transfer),
    Op(Op),
    Call(Call),
    Builtin(Builtin),
}

/// A constant. A number of any type is kept as a double, which holds each of them exactly.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Number { bits: u64 },
    Text(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Access {
    pub field: FieldId,
    pub level: LevelRef,
    pub slot: Slot,
    pub scale: Scale,
    pub offset: Offset,
}

/// How a sweep's index `i` and an access's offset `o` give the field's index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scale {
    /// `i + o`
    Same,
    /// `2 i + o`
    Double,
    /// `(i + o) / 2`, rounded down
    Half,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Slot {
    /// So many after the active one.
    Relative(i64),
    Fixed(i64),
}

impl Access {
    /// Whether the two can name the same copy of a field. Within a sweep, equal levels have equal names.
    pub fn may_share_storage(&self, other: &Access) -> bool {
        let comparable = std::mem::discriminant(&self.slot) == std::mem::discriminant(&other.slot);
        self.field == other.field && self.level == other.level && (self.slot == other.slot || !comparable)
    }
}

/// A default restriction, whose source has the scale `Double`, or prolongation, with `Half`. The weights follow
/// from the cell counts, so an axis may also keep its cells, or halve an odd number. The source's offset counts its own points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Transfer {
    pub source: Access,
    pub on_nodes: [bool; MAX_AXES],
    /// A coarse cell is the sum of the cells `2 * i` and `2 * i + 1`, even if their count is odd.
    pub aggregates: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub routine: RoutineId,
    pub level: LevelRef,
}

/// Operations that cannot fail and have no effect. Operands have one type, apart from `Select`'s first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Neg,
    Add,
    Sub,
    Mul,
    /// An `Int` is divided only by a positive constant; see [`Builtin::Quotient`].
    Div,
    Rem,
    /// `a * b + c`, rounded once where the CPU can.
    Fma,
    Min,
    Max,
    Less,
    LessEqual,
    Equal,
    NotEqual,
    Not,
    /// These three evaluate only the operands that they need.
    And,
    Or,
    Select,
    /// To the expression's type. A Real is truncated to an `Int`, and clamped to its range.
    Convert,
    Math(Math),
    /// Its operand, which varies along this axis alone, so a kernel reads it from a table.
    Tabulated(usize),
    /// Its operand, which a kernel has computed already for the point before along x.
    Carried,
}

impl Op {
    /// Whether it only says where its operand is computed. Passes must not move parts of that operand out.
    pub fn is_placement(self) -> bool {
        matches!(self, Op::Tabulated(_) | Op::Carried)
    }
}

/// A function of C's mathematics library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Math(pub(super) usize);

/// Operations that use the solver's state, or can fail.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    /// The operands as text, one after another.
    Join,
    Print,
    /// The value, the threshold for zero and the most digits.
    PrintReduced,
    /// The file, then keys and values.
    WriteJson,
    Precision,
    SetPrecision,
    /// The next number of the GNU C library's `rand`.
    Rand,
    Seed,
    StartTimer,
    StopTimer,
    TotalTime,
    MeanTime,
    LastTime,
    PrintTimers,
    WriteTimers,
    ZeroFields,
    /// `Int` division that checks its divisor.
    Quotient,
    Remainder,
    Exit,
    Fail(Failure),
    /// The iteration, the residual and the target. The host may cancel here.
    Progress,
    /// The iterations, the residual, and whether rounding ended the solve.
    Report,
    /// The part of the right-hand side that a solve left out.
    ReportRemoved,
    /// A number that grows whenever the field may have changed.
    TimesWritten(FieldId),
    /// C++ text, by the user's opt-in.
    Native(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Failure {
    InvalidArgument,
    NotConverged,
    Diverged,
    NotFinite,
    Incompatible,
    Other,
}

impl Expr {
    pub fn new(kind: ExprKind, operands: Vec<Expr>, ty: Type, span: Span) -> Expr {
        if let ExprKind::Op(op) = kind
            && let Some(folded) = eval::fold(op, &operands, ty, span)
        {
            return folded;
        }
        let mut hasher = DefaultHasher::new();
        (&kind, &operands, ty).hash(&mut hasher);
        let node = Node {
            hash: hasher.finish(),
            size: operands.iter().fold(1, |size: u32, operand| size.saturating_add(operand.size())),
            height: operands.iter().map(|operand| operand.height() + 1).max().unwrap_or(0),
            reads_field: matches!(kind, ExprKind::Load(_) | ExprKind::Transfer(_))
                || operands.iter().any(Expr::reads_field),
            has_effect: matches!(kind, ExprKind::Call(_) | ExprKind::Builtin(_))
                || operands.iter().any(Expr::has_effect),
            kind,
            operands,
            ty,
        };
        Expr { node: Arc::new(node), span }
    }

    pub fn leaf(kind: ExprKind, ty: Type, span: Span) -> Expr {
        Expr::new(kind, Vec::new(), ty, span)
    }

    pub fn number(value: f64, ty: Type, span: Span) -> Expr {
        Expr::leaf(ExprKind::Constant(Value::Number { bits: value.to_bits() }), ty, span)
    }

    pub fn int(value: i64, span: Span) -> Expr {
        Expr::number(value as f64, Type::Int, span)
    }

    pub fn boolean(value: bool, span: Span) -> Expr {
        Expr::number(value.into(), Type::Bool, span)
    }

    pub fn text(text: impl Into<String>, span: Span) -> Expr {
        Expr::leaf(ExprKind::Constant(Value::Text(text.into())), Type::Text, span)
    }

    pub fn zero(ty: Type, span: Span) -> Expr {
        if ty == Type::Text { Expr::text("", span) } else { Expr::number(0.0, ty, span) }
    }

    pub fn index(axis: usize, span: Span) -> Expr {
        Expr::leaf(ExprKind::Index(axis), Type::Int, span)
    }

    /// An operation whose type follows from its last operand, and whose place is that of its first.
    pub fn op<const N: usize>(op: Op, operands: [Expr; N]) -> Expr {
        let is_test = matches!(op, Op::Less | Op::LessEqual | Op::Equal | Op::NotEqual);
        let (ty, span) = (if is_test { Type::Bool } else { operands[N - 1].ty() }, operands[0].span);
        Expr::new(ExprKind::Op(op), operands.into(), ty, span)
    }

    pub fn converted(self, ty: Type) -> Expr {
        let span = self.span;
        if self.ty() == ty { self } else { Expr::new(ExprKind::Op(Op::Convert), vec![self], ty, span) }
    }

    /// `self + steps`, for an `Int`.
    pub fn plus(self, steps: i64) -> Expr {
        let step = Expr::int(steps.abs(), self.span);
        if steps == 0 { self } else { Expr::op(if steps < 0 { Op::Sub } else { Op::Add }, [self, step]) }
    }

    pub fn at(self, span: Span) -> Expr {
        Expr { span, ..self }
    }

    pub fn kind(&self) -> &ExprKind {
        &self.node.kind
    }

    pub fn operands(&self) -> &[Expr] {
        &self.node.operands
    }

    pub fn ty(&self) -> Type {
        self.node.ty
    }

    /// The number of nodes, with shared ones counted each time.
    pub fn size(&self) -> u32 {
        self.node.size
    }

    pub fn height(&self) -> u32 {
        self.node.height
    }

    pub fn reads_field(&self) -> bool {
        self.node.reads_field
    }

    /// Whether it holds a call or a built-in, so that evaluating it twice or not at all may show.
    pub fn has_effect(&self) -> bool {
        self.node.has_effect
    }

    pub fn is_native(&self) -> bool {
        matches!(self.kind(), ExprKind::Builtin(Builtin::Native(_)))
    }

    pub fn as_op(&self) -> Option<(Op, &[Expr])> {
        if let ExprKind::Op(op) = self.kind() { Some((*op, self.operands())) } else { None }
    }

    pub fn as_variable(&self) -> Option<VariableId> {
        if let ExprKind::Variable(variable) = self.kind() { Some(*variable) } else { None }
    }

    pub fn as_number(&self) -> Option<f64> {
        if let ExprKind::Constant(Value::Number { bits }) = self.kind() { Some(f64::from_bits(*bits)) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        self.as_number().filter(|_| self.ty() == Type::Int).map(|value| value as i64)
    }

    pub fn as_text(&self) -> Option<&str> {
        if let ExprKind::Constant(Value::Text(text)) = self.kind() { Some(text) } else { None }
    }

    /// The same operation on other operands.
    pub fn map_operands(&self, replace: impl FnMut(&Expr) -> Expr) -> Expr {
        let operands: Vec<Expr> = self.operands().iter().map(replace).collect();
        if operands.iter().zip(self.operands()).all(|(new, old)| Arc::ptr_eq(&new.node, &old.node)) {
            return self.clone();
        }
        Expr::new(self.kind().clone(), operands, self.ty(), self.span)
    }

    /// Offers each node to `rule`, operands first.
    pub fn rewrite(&self, rule: &mut impl FnMut(&Expr) -> Option<Expr>) -> Expr {
        let node = self.map_operands(|operand| operand.rewrite(rule));
        rule(&node).unwrap_or(node)
    }

    /// Offers each node to `rule`, outermost first, and does not look into what it replaces.
    pub fn replace(&self, rule: &mut impl FnMut(&Expr) -> Option<Expr>) -> Expr {
        rule(self).unwrap_or_else(|| self.map_operands(|operand| operand.replace(rule)))
    }

    /// The value `steps` further along x, for an expression whose loads are on the sweep's level.
    pub fn shifted(&self, steps: i64) -> Expr {
        self.replace(&mut |node| match *node.kind() {
            ExprKind::Load(mut access) => {
                access.offset[0] += steps;
                Some(Expr::leaf(ExprKind::Load(access), node.ty(), node.span))
            }
            ExprKind::Index(0) => Some(node.clone().plus(steps)),
            _ => None,
        })
    }

    /// Visits each node, outermost first.
    pub fn for_each<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.operands().iter().for_each(|operand| operand.for_each(visit));
    }

    pub fn any(&self, holds: &impl Fn(&Expr) -> bool) -> bool {
        holds(self) || self.operands().iter().any(|operand| operand.any(holds))
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Expr) -> bool {
        let (a, b) = (&self.node, &other.node);
        Arc::ptr_eq(a, b) || (a.hash == b.hash && a.ty == b.ty && a.kind == b.kind && a.operands == b.operands)
    }
}

impl Eq for Expr {}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.node.hash);
    }
}

impl Type {
    pub fn is_real(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    /// The size of a field's element.
    pub fn bytes(self) -> usize {
        if self == Type::F64 { 8 } else { 4 }
    }
}
