//! The program as text, for dumps and tests.

use std::fmt::{Display, Formatter, Result};

use super::*;
use crate::text::{Text, join};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str(match self {
            Type::Unit => "Unit",
            Type::Bool => "Bool",
            Type::Int => "Int",
            Type::F32 => "Float",
            Type::F64 => "Double",
            Type::Text => "String",
        })
    }
}

/// `name + 1`, `name` or `name - 1`.
fn shifted(name: &str, offset: i64) -> String {
    match offset {
        0 => name.into(),
        1.. => format!("{name} + {offset}"),
        _ => format!("{name} - {}", -offset),
    }
}

impl Display for LevelRef {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match (self.base, self.offset) {
            (Base::Current, 0) => Ok(()),
            (Base::Current, -1) => f.write_str("@coarser"),
            (Base::Current, 1) => f.write_str("@finer"),
            (base, 0) => write!(f, "@{}", format!("{base:?}").to_lowercase()),
            (base, offset) => write!(f, "@({})", shifted(&format!("{base:?}").to_lowercase(), offset)),
        }
    }
}

impl Display for Bound {
    fn fmt(&self, f: &mut Formatter) -> Result {
        if self.from_cells { f.write_str(&shifted("n", self.offset)) } else { self.offset.fmt(f) }
    }
}

impl Display for Congruence {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let terms = self.weights.iter().enumerate().filter(|(_, weight)| **weight != 0);
        let terms =
            terms.map(|(axis, weight)| if *weight == 1 { format!("i{axis}") } else { format!("{weight} * i{axis}") });
        write!(f, "({}) % {} == {}", join(terms, " + "), self.modulus, self.residue)
    }
}

impl Op {
    /// The sign of an operator that stands between its operands, and how tightly it binds, as in C.
    pub fn infix(self) -> Option<(&'static str, u8)> {
        Some(match self {
            Op::Or => ("||", 1),
            Op::And => ("&&", 2),
            Op::Equal => ("==", 3),
            Op::NotEqual => ("!=", 3),
            Op::Less => ("<", 4),
            Op::LessEqual => ("<=", 4),
            Op::Add => ("+", 5),
            Op::Sub => ("-", 5),
            Op::Mul => ("*", 6),
            Op::Div => ("/", 6),
            Op::Rem => ("%", 6),
            _ => return None,
        })
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let mut out = Text::default();
        self.split_fields.iter().for_each(|field| out.line(format!("split {}", self.fields[*field].name)));
        for (_, routine) in self.routines.iter() {
            for function in routine.variants.iter().filter(|function| !function.body.is_empty()) {
                let parameters = join(function.parameters.iter().map(|id| &self.variables[*id].name), ", ");
                let deepest = function.positions.iter().next().unwrap_or_default().finest;
                let levels: Vec<_> = function.positions.iter().take_while(|at| at.finest == deepest).collect();
                let name = |at: &Position| match 2 * at.level < at.finest {
                    true => shifted("coarsest", at.level),
                    false => shifted("finest", at.level - at.finest),
                };
                let runs = levels.chunk_by(|a, b| a.level == b.level + 1).rev().map(|run| match run {
                    [last, .., first] => format!("{} to {}", name(first), name(last)),
                    _ => name(&run[0]),
                });
                let levels = if routine.has_levels { format!("@({})", join(runs, ", ")) } else { String::new() };
                out.gap();
                self.print_block(&mut out, format!("Function {}{levels}({parameters})", routine.name), &function.body);
            }
        }
        f.write_str(&out.finish())
    }
}

impl Program {
    fn print_block(&self, out: &mut Text, head: String, body: &[Stmt]) {
        out.open(format!("{head} {{").trim_start());
        body.iter().for_each(|stmt| self.print_stmt(out, stmt));
        out.close("}");
    }

    fn print_stmt(&self, out: &mut Text, stmt: &Stmt) {
        let name = |id: &VariableId| &self.variables[*id].name;
        let value = stmt.expr().map_or(String::new(), |expr| self.show(expr));
        match stmt {
            Stmt::Declare(id, _) => out.line(format!("Var {} = {value}", name(id))),
            Stmt::Assign(id, _) => out.line(format!("{} = {value}", name(id))),
            Stmt::Reduce(id, op, _) => out.line(format!("reduce {} by {op:?}: {value}", name(id))),
            Stmt::Store(access, _) => out.line(format!("{} = {value}", self.show_access(access))),
            Stmt::Evaluate(_) => out.line(value),
            Stmt::If(_, then, otherwise) => {
                self.print_block(out, format!("if {value}"), then);
                if !otherwise.is_empty() {
                    self.print_block(out, "else".into(), otherwise);
                }
            }
            Stmt::While(_, body) => self.print_block(out, format!("while {value}"), body),
            Stmt::Repeat(times, body) => self.print_block(out, format!("repeat {times}"), body),
            Stmt::Block(body) => self.print_block(out, String::new(), body),
            Stmt::Break => out.line("break"),
            Stmt::Return(_) => out.line(format!("return {value}").trim_end()),
            Stmt::Advance(field, level) => out.line(format!("advance {}{level}", self.fields[*field].name)),
            Stmt::Exchange(exchange) => out.line(format!("exchange {}", self.show_access(&exchange.field))),
            Stmt::Sweep(sweep) => {
                let Space { level, ranges, lattice } = &sweep.space;
                let ranges = join(ranges.iter().map(|range| format!("{}..{}", range.start, range.end)), ", ");
                let lattice = join(lattice.iter().map(|rule| format!(" where {rule}")), "");
                sweep.plan.iter().flat_map(|plan| self.describe(plan)).for_each(|fact| out.line(format!("// {fact}")));
                self.print_block(out, format!("sweep{level} [{ranges}]{lattice}"), &sweep.body);
            }
        }
    }

    /// How a kernel runs, and why not faster.
    pub fn describe(&self, plan: &Plan) -> Vec<String> {
        let verdict = |what: &str, obstacle: Option<&Obstacle>| {
            obstacle.map_or(what.into(), |why| format!("not {what}: {}", why.reason))
        };
        let is_pipelined = plan.threads.is_err() && plan.chain.is_ok();
        let mut facts = vec![
            verdict(if is_pipelined { "threaded, but pipelined" } else { "threaded" }, plan.threads.as_ref().err()),
            verdict("vectorised", plan.vectors.as_ref().err()),
            verdict("chained", plan.chain.as_ref().err()),
        ];
        let flags = [
            (plan.slides, "slides along x"),
            (plan.by_parity, "by parity"),
            (plan.is_unrolled, "unrolled"),
            (plan.prefetches, "prefetches"),
        ];
        facts.extend(flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1.into()));
        facts.extend(plan.produces.iter().map(|field| format!("produces {}", self.fields[*field].name)));
        facts.extend(
            plan.retires.iter().map(|(field, level, _)| format!("retires {}{level}", self.fields[*field].name)),
        );
        facts
    }

    pub fn show_access(&self, access: &Access) -> String {
        let slot = match access.slot {
            Slot::Relative(0) => String::new(),
            Slot::Relative(steps) => format!("<+{steps}>"),
            Slot::Fixed(slot) => format!("<{slot}>"),
        };
        let offset = &access.offset[..self.grid.axes.len()];
        let offset =
            if access.offset == Offset::default() { String::new() } else { format!("[{}]", join(offset, ", ")) };
        format!("{}{slot}{}{offset}", self.fields[access.field].name, access.level)
    }

    pub fn show(&self, expr: &Expr) -> String {
        let binds = |expr: &Expr| expr.as_op().and_then(|(op, _)| op.infix()).map_or(u8::MAX, |infix| infix.1);
        let operand = |at: usize, least: u8| {
            let operand = &expr.operands()[at];
            if binds(operand) >= least { self.show(operand) } else { format!("({})", self.show(operand)) }
        };
        let call =
            |name: &str| format!("{name}({})", join(expr.operands().iter().map(|operand| self.show(operand)), ", "));
        match expr.kind() {
            ExprKind::Constant(Value::Text(text)) => format!("{text:?}"),
            ExprKind::Constant(Value::Number { bits }) => match (f64::from_bits(*bits), expr.ty()) {
                (value, Type::Bool) => (value != 0.0).to_string(),
                (value, Type::Int) => value.to_string(),
                (value, Type::F32) => format!("{:?}f", value as f32),
                (value, _) => format!("{value:?}"),
            },
            ExprKind::Variable(id) => self.variables[*id].name.clone(),
            ExprKind::Index(axis) => format!("i{axis}"),
            ExprKind::Cells(level, axis) => format!("n{axis}{level}"),
            ExprKind::Spacing(level, axis) => format!("h{axis}{level}"),
            ExprKind::Origin(axis) => format!("origin{axis}"),
            ExprKind::Load(access) => self.show_access(access),
            ExprKind::Transfer(Transfer { source, .. }) => {
                format!(
                    "{}({})",
                    if source.scale == Scale::Half { "prolong" } else { "restrict" },
                    self.show_access(source)
                )
            }
            ExprKind::Op(op) => match (op, op.infix()) {
                (_, Some((sign, binds))) => format!("{} {sign} {}", operand(0, binds), operand(1, binds + 1)),
                (Op::Neg, _) => format!("-{}", operand(0, u8::MAX)),
                (Op::Not, _) => format!("!{}", operand(0, u8::MAX)),
                (Op::Convert, _) => call(&expr.ty().to_string()),
                (Op::Math(math), _) => call(math.name()),
                (Op::Tabulated(axis), _) => call(&format!("table{axis}")),
                _ => call(&format!("{op:?}").to_lowercase()),
            },
            ExprKind::Call(Call { routine, level }) if self.routines[*routine].has_levels => {
                call(&format!("{}{level}", self.routines[*routine].name))
            }
            ExprKind::Call(callee) => call(&self.routines[callee.routine].name),
            ExprKind::Builtin(builtin) => call(&format!("{builtin:?}")),
        }
    }
}
