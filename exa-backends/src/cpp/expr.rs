//! Expressions, on numbers or on vectors.

use std::collections::{HashMap, HashSet};

use exa_ir::ir::*;
use exa_ir::text::{Text, join};

use super::kernel_set::Kernels;
use super::levels::{number, plus, test};
use super::namer::{Names, Scope};
use super::operands::Operands;

/// Writes the body of one function or kernel.
pub struct Writer<'a> {
    pub program: &'a Program,
    pub names: &'a Names,
    pub scope: Scope<'a>,
    pub out: Text,
    /// The names of variables, and in a kernel of all else that it gets as a number.
    pub named: HashMap<ExprKind, String>,
    /// In a kernel: the parts that it reads from a table, with the table's name.
    pub tables: HashMap<Expr, String>,
    /// The parts that come from an object or a variable that is set up for the row.
    pub prepared: HashMap<Expr, String>,
    /// A variable that takes the value of each store.
    pub keeps_stored: Option<String>,
    /// The variables of the reductions that may still be waiting in a chain.
    pub unsettled: HashSet<VariableId>,
    /// Of the sweep that is being written.
    pub operands: Operands,
    /// The function, unless this writes a kernel.
    pub host: Option<Host<'a>>,
    pub vectors: Option<Vectors>,
}

pub struct Host<'a> {
    pub routine: &'a Routine,
    pub positions: Positions,
    pub kernels: &'a mut Kernels,
}

/// The state of a vector kernel.
#[derive(Default)]
pub struct Vectors {
    /// The variables that have a value for each lane.
    pub varying: HashSet<VariableId>,
    /// A vector holds the points `2 * pair + parity` and so on, not those from `i0` on.
    pub by_parity: bool,
    /// The lanes in which the enclosing conditions hold.
    pub condition: Option<String>,
}

/// Text, and how tightly its outermost operator binds.
struct Code(String, u8);

const UNARY: u8 = 7;
const PRIMARY: u8 = 8;

pub fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::Unit => "void",
        Type::Bool => "bool",
        Type::Int => "Int",
        Type::F32 => "float",
        Type::F64 => "double",
        Type::Text => "Text",
    }
}

pub fn string_literal(text: &str) -> String {
    let escaped = text.bytes().map(|byte| match byte {
        b'\n' => "\\n".into(),
        b'"' | b'\\' | b'?' => format!("\\{}", byte as char),
        b' '..=b'~' => (byte as char).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", join(escaped, ""))
}

pub fn literal(value: f64, ty: Type) -> String {
    let value = if ty == Type::F32 { f64::from(value as f32) } else { value };
    match ty {
        Type::Bool => (value != 0.0).to_string(),
        Type::Int if value == i32::MIN.into() => "Int(-2147483648)".into(),
        Type::Int => (value as i32).to_string(),
        _ if value.is_nan() => format!("{}(kNotANumber)", type_name(ty)),
        _ if value.is_infinite() => format!("{}({}kInfinity)", type_name(ty), if value < 0.0 { "-" } else { "" }),
        Type::F32 => format!("{:?}f", value as f32),
        _ => format!("{value:?}"),
    }
}

/// A line comment that quotes the source. It holds nothing that could end it or continue it on the next line.
pub fn comment(sources: &Sources, span: Span) -> String {
    let text = format!("{}: {}", sources.place(span), sources.line_text(span).chars().take(100).collect::<String>());
    let words = text
        .split(|c: char| c.is_whitespace() || c.is_control() || c == '\\' || c == '?')
        .filter(|word| !word.is_empty());
    format!("// {}", join(words, " ").trim_end_matches([' ', '{']))
}

impl<'a> Writer<'a> {
    pub fn new(program: &'a Program, names: &'a Names, host: Option<Host<'a>>) -> Self {
        let (scope, operands) = (names.scope(host.is_some()), Operands::default());
        Writer {
            program,
            names,
            scope,
            out: Text::default(),
            named: HashMap::new(),
            tables: HashMap::new(),
            prepared: HashMap::new(),
            keeps_stored: None,
            unsettled: HashSet::new(),
            operands,
            host,
            vectors: None,
        }
    }

    pub fn declare(&mut self, variable: VariableId) -> String {
        let name = self.scope.take(&self.program.variables[variable].name);
        self.named.insert(ExprKind::Variable(variable), name.clone());
        name
    }

    pub fn variable(&self, variable: VariableId) -> &str {
        self.named.get(&ExprKind::Variable(variable)).unwrap_or_else(|| &self.names.globals[&variable])
    }

    /// Whether the expression is a vector.
    pub fn varies(&self, expr: &Expr) -> bool {
        let Some(vectors) = &self.vectors else { return false };
        expr.reads_field()
            || expr.any(&|node| {
                *node.kind() == ExprKind::Index(0) || node.as_variable().is_some_and(|id| vectors.varying.contains(&id))
            })
    }

    pub fn expr(&self, expr: &Expr) -> String {
        self.code(expr).0
    }

    /// As a vector, even if all lanes are the same.
    pub fn vector(&self, expr: &Expr) -> String {
        if self.varies(expr) { self.expr(expr) } else { format!("L::splat({})", self.expr(expr)) }
    }

    fn code(&self, expr: &Expr) -> Code {
        if let Some(name) = self.prepared.get(expr).or_else(|| self.named.get(expr.kind())) {
            return Code(name.clone(), PRIMARY);
        }
        let by_parity = self.vectors.as_ref().map(|vectors| vectors.by_parity);
        let text = match expr.kind() {
            ExprKind::Op(Op::Tabulated(axis)) if self.tables.contains_key(expr) => {
                match (&self.tables[expr], axis, by_parity) {
                    (table, 0, Some(true)) => format!("L::load_doubled({table} + 2 * pair + parity)"),
                    (table, 0, Some(false)) => format!("L::load({table} + i0)"),
                    (table, ..) => format!("{table}[i{axis}]"),
                }
            }
            ExprKind::Op(op) if op.is_placement() => return self.code(&expr.operands()[0]),
            ExprKind::Op(op) => return self.operation(*op, expr),
            ExprKind::Constant(Value::Number { bits }) => {
                let text = literal(f64::from_bits(*bits), expr.ty());
                return Code(text.clone(), if text.starts_with('-') { UNARY } else { PRIMARY });
            }
            ExprKind::Constant(Value::Text(text)) => format!("Text({})", string_literal(text)),
            ExprKind::Variable(id) => self.variable(*id).into(),
            ExprKind::Index(0) if by_parity == Some(true) => "(2 * L::index(pair) + Int(parity))".into(),
            ExprKind::Index(0) if self.vectors.is_some() => "L::index(i0)".into(),
            ExprKind::Index(axis) => format!("Int(i{axis})"),
            ExprKind::Cells(LevelRef::FINEST, axis) => format!("rt.hierarchy.cells({axis})"),
            ExprKind::Cells(level, axis) => format!("rt.levels[{}].cells[{axis}]", number(*level)),
            ExprKind::Spacing(level, axis) => format!("rt.levels[{}].spacing[{axis}]", number(*level)),
            ExprKind::Origin(axis) => format!("rt.lower[{axis}]"),
            ExprKind::Load(access) if self.vectors.is_some() => self.vector_load(access),
            ExprKind::Load(access) => self.operands.element(access),
            ExprKind::Transfer(transfer) => {
                let ((direction, arguments), axes) =
                    (self.operands.transfer(transfer, expr.ty()), self.program.grid.axes.len());
                let indices = (0..3).map(|axis| if axis < axes { format!("i{axis}") } else { "0".into() });
                format!("transfer_at({direction}, {arguments}, {})", join(indices, ", "))
            }
            ExprKind::Call(call) => self.call(call, expr),
            ExprKind::Builtin(builtin) => self.builtin(builtin, expr),
        };
        Code(text, PRIMARY)
    }

    /// Where the vector of an access to the sweep's own level starts, if its lanes lie side by side in memory.
    pub fn vector_address(&self, access: &Access) -> Option<String> {
        let (row, offset, first) = (self.operands.row(access), access.offset[0], self.operands.first_row(access));
        match (self.vectors.as_ref()?.by_parity, self.operands.pointer(access).is_split, first) {
            (true, _, Some(first)) => Some(plus(
                &format!("{first} + {}", ["at", "at_other"][offset.rem_euclid(2) as usize]),
                offset.div_euclid(2),
            )),
            (true, ..) => {
                Some(format!("{row} + split({}, {}) + pair", plus("parity", offset), self.operands.strides(access)))
            }
            (false, false, Some(first)) => Some(format!("{first} + {}", plus("at", offset))),
            (false, false, None) => Some(format!("{row} + {}", plus("i0", offset))),
            (false, true, _) => None,
        }
    }

    fn vector_load(&self, access: &Access) -> String {
        let (row, offset) = (self.operands.row(access), access.offset[0]);
        match (access.scale, self.vector_address(access)) {
            (Scale::Same, Some(address)) => format!("L::load({address})"),
            (Scale::Same, None) => {
                format!("L::load_split({row}, {}, {})", plus("i0", offset), self.operands.strides(access))
            }
            (Scale::Double, _) => format!("L::load_doubled({row} + {})", plus("2 * i0", offset)),
            (Scale::Half, _) => format!("L::load_halved<{offset}>({row}, i0)"),
        }
    }

    fn operation(&self, op: Op, expr: &Expr) -> Code {
        let (operands, ty, in_lanes) = (expr.operands(), expr.ty(), self.varies(expr));
        let whole = |operand: &Expr| if in_lanes { self.vector(operand) } else { self.expr(operand) };
        // An arithmetic operator spreads a number over the lanes by itself.
        let operand = |at: usize, least: u8| match self.code(&operands[at]) {
            Code(text, _) if in_lanes && operands[at].ty() == Type::Bool && !self.varies(&operands[at]) => {
                format!("L::splat({text})")
            }
            Code(text, binds) if binds < least => format!("({text})"),
            Code(text, _) => text,
        };
        let call = |name: &str| Code(format!("{name}({})", join(operands.iter().map(whole), ", ")), PRIMARY);
        match (op, op.infix()) {
            (Op::And | Op::Or, Some((sign, binds))) => {
                let (sign, left_binds) =
                    (if in_lanes { &sign[..1] } else { sign }, operands[0].as_op().map(|inner| inner.0));
                Code(
                    format!("{} {sign} {}", operand(0, if left_binds == Some(op) { binds } else { 3 }), operand(1, 3)),
                    binds,
                )
            }
            (_, Some((sign, binds))) if ty == Type::Bool => {
                let test = format!("{} {sign} {}", operand(0, 5), operand(1, 5));
                if in_lanes { Code(format!("L::mask({test})"), PRIMARY) } else { Code(test, binds) }
            }
            (_, Some((sign, binds))) => Code(format!("{} {sign} {}", operand(0, binds), operand(1, binds + 1)), binds),
            (Op::Neg, _) => Code(format!("-{}", operand(0, PRIMARY)), UNARY),
            (Op::Not, _) => Code(format!("{}{}", if in_lanes { '~' } else { '!' }, operand(0, PRIMARY)), UNARY),
            (Op::Select, _) if !in_lanes => {
                Code(format!("{} ? {} : {}", operand(0, 1), operand(1, 1), operand(2, 1)), 0)
            }
            (Op::Convert, _) => match (operands[0].ty(), ty, in_lanes) {
                (Type::F32 | Type::F64, Type::Int, _) => call("to_int"),
                (_, _, false) => call(type_name(ty)),
                (_, Type::Bool, true) => Code(format!("L::mask({} != 0)", operand(0, 5)), PRIMARY),
                (Type::Bool, _, true) => Code(format!("convert<{}>(-{})", type_name(ty), operand(0, PRIMARY)), PRIMARY),
                (_, _, true) => call(&format!("convert<{}>", type_name(ty))),
            },
            (Op::Math(math), _) => call(math.name()),
            _ => call(&format!("{op:?}").to_lowercase()),
        }
    }

    /// Where the level decides which variant runs, a chain of tests picks it.
    pub fn dispatch(&self, call: &Call, from: Positions, arguments: &[String]) -> String {
        let level = number(call.level);
        let arguments =
            join(self.program.routines[call.routine].has_levels.then_some(&level).into_iter().chain(arguments), ", ");
        let (mut unserved, mut choices) = (from.image(call.level), Vec::new());
        for (variant, callee) in self.program.callees(call, from) {
            let served = unserved & callee.positions;
            unserved = unserved - served;
            let condition =
                if unserved.is_empty() { String::new() } else { test(served, unserved, &level, "rt.finest") + " ? " };
            choices.push(format!("{condition}{}({arguments})", self.names.functions[&call.routine][variant]));
        }
        if choices.len() == 1 { choices.remove(0) } else { format!("({})", choices.join(" : ")) }
    }

    fn call(&self, call: &Call, expr: &Expr) -> String {
        let arguments: Vec<_> = expr.operands().iter().map(|argument| self.expr(argument)).collect();
        self.dispatch(call, self.host.as_ref().expect("a kernel calls nothing").positions, &arguments)
    }

    fn builtin(&self, builtin: &Builtin, expr: &Expr) -> String {
        let operand = |operand: &Expr| operand.as_text().map_or_else(|| self.expr(operand), string_literal);
        let operands = join(expr.operands().iter().map(operand), ", ");
        let place = string_literal(&self.program.sources.place(expr.span));
        let method = match builtin {
            Builtin::Native(text) if expr.ty() == Type::Unit => return format!("rt.settled();\n{text}"),
            Builtin::Native(text) => return format!("(rt.settled(), {}({text}))", type_name(expr.ty())),
            Builtin::Precision => return "rt.precision".into(),
            Builtin::Join => return format!("rt.to_text({{{operands}}})"),
            Builtin::Print => return format!("rt.print({{{operands}}})"),
            Builtin::WriteJson => return format!("rt.write_json({{{operands}}})"),
            Builtin::Fail(failure) => return format!("fail({}, {{{operands}}})", status(*failure)),
            Builtin::Quotient => return format!("rt.quotient({place}, {operands})"),
            Builtin::Remainder => return format!("rt.remainder({place}, {operands})"),
            Builtin::Exit => return format!("rt.leave({place}, {operands})"),
            Builtin::Progress => {
                let function = &self.host.as_ref().expect("a kernel has no effect").routine.name;
                return format!("rt.progress({}, {operands})", string_literal(function));
            }
            Builtin::TimesWritten(field) => return format!("fields.{}.times_written", self.names.fields[field]),
            Builtin::ReportRemoved => "report_removed",
            Builtin::PrintReduced => "print_reduced",
            Builtin::SetPrecision => "set_precision",
            Builtin::Rand => "rand",
            Builtin::Seed => "seed",
            Builtin::StartTimer => "settled().start_timer",
            Builtin::StopTimer => "settled().stop_timer",
            Builtin::TotalTime => "total_time",
            Builtin::MeanTime => "mean_time",
            Builtin::LastTime => "last_time",
            Builtin::PrintTimers => "print_timers",
            Builtin::WriteTimers => "write_timers",
            Builtin::ZeroFields => "settled().zero_fields",
            Builtin::Report => "report_solve",
        };
        format!("rt.{method}({operands})")
    }
}

fn status(failure: Failure) -> &'static str {
    match failure {
        Failure::InvalidArgument => "EXA_INVALID_ARGUMENT",
        Failure::NotConverged => "EXA_NOT_CONVERGED",
        Failure::Diverged => "EXA_DIVERGED",
        Failure::NotFinite => "EXA_NOT_FINITE",
        Failure::Incompatible => "EXA_INCOMPATIBLE",
        Failure::Other => "EXA_FAILED",
    }
}
