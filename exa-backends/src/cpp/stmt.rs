//! Statements, on numbers or on vectors. In vectors, a condition that differs from lane to lane becomes a mask.

use std::collections::BTreeSet;

use exa_ir::ir::*;

use super::expr::{Writer, comment, type_name};

/// The type in `common.hpp` that reduces this way.
pub fn way(op: Op) -> &'static str {
    match op {
        Op::Mul => "Product",
        Op::Min => "Least",
        Op::Max => "Greatest",
        _ => "Sum",
    }
}

impl Writer<'_> {
    pub fn body(&mut self, body: &[Stmt]) {
        let (mut changed, mut has_native_text) = (BTreeSet::new(), false);
        for_each_stmt(body, &mut |stmt| {
            if let Stmt::Assign(id, _) | Stmt::Reduce(id, ..) = stmt {
                changed.insert(*id);
            }
            has_native_text |= stmt.expr().is_some_and(|expr| expr.has_effect() && expr.any(&Expr::is_native));
        });
        // Native text may assign any variable.
        changed.extend(self.program.variables.ids().take_while(|_| has_native_text));
        self.block(body, &changed);
    }

    fn block(&mut self, block: &[Stmt], changed: &BTreeSet<VariableId>) {
        let mark = self.scope.mark();
        block.iter().for_each(|stmt| self.statement(stmt, changed));
        if block.iter().any(|stmt| matches!(stmt, Stmt::Declare(id, _) if self.unsettled.contains(id))) {
            self.settle();
        }
        self.scope.release(mark);
    }

    /// A block that may run any number of times. It ends with the same reductions under way as it starts with.
    fn optional_block(&mut self, block: &[Stmt], changed: &BTreeSet<VariableId>) {
        let before = std::mem::take(&mut self.unsettled);
        self.block(block, changed);
        self.settle();
        self.unsettled = before;
    }

    fn braced(&mut self, head: &str, block: &[Stmt], changed: &BTreeSet<VariableId>) {
        self.out.open(format!("{head} {{").trim_start());
        if head.is_empty() {
            self.block(block, changed)
        } else {
            self.optional_block(block, changed)
        }
        self.out.close("}");
    }

    fn statement(&mut self, stmt: &Stmt, changed: &BTreeSet<VariableId>) {
        if self.must_settle_before(stmt) {
            self.settle();
        }
        if let (Stmt::Store(_, value) | Stmt::Reduce(_, _, value), None) = (stmt, &self.host) {
            self.out.line(comment(&self.program.sources, value.span));
        }
        if self.vectors.is_some() && self.vector_statement(stmt, changed) {
            return;
        }
        let value = stmt.expr().map_or(String::new(), |expr| self.expr(expr));
        let line = match stmt {
            Stmt::Declare(id, initial) => {
                let constant = if changed.contains(id) { "" } else { "const " };
                format!("{constant}{} {} = {value};", type_name(initial.ty()), self.declare(*id))
            }
            Stmt::Assign(id, _) => format!("{} = {value};", self.variable(*id)),
            Stmt::Reduce(id, op, _) => format!("{0} = {1}::of({0}, {value});", self.variable(*id), way(*op)),
            Stmt::Store(access, _) => {
                format!(
                    "{} = {}{value};",
                    self.operands.element(access),
                    self.keeps_stored.as_ref().map_or(String::new(), |name| format!("{name} = "))
                )
            }
            Stmt::Evaluate(_) => format!("{value};"),
            Stmt::Break => "break;".into(),
            Stmt::Return(None) => "return;".into(),
            Stmt::Return(_) => format!("return {value};"),
            Stmt::If(_, then, otherwise) => {
                self.out.open(format!("if ({value}) {{"));
                self.optional_block(then, changed);
                if !otherwise.is_empty() {
                    self.out.reopen("} else {");
                    self.optional_block(otherwise, changed);
                }
                return self.out.close("}");
            }
            Stmt::While(_, body) => return self.braced(&format!("while ({value})"), body, changed),
            Stmt::Block(body) => return self.braced("", body, changed),
            Stmt::Repeat(times, body) => {
                let mark = self.scope.mark();
                let pass = self.scope.take("repetition");
                self.braced(&format!("for (Int {pass} = 0; {pass} < {times}; {pass}++)"), body, changed);
                return self.scope.release(mark);
            }
            Stmt::Advance(field, level) => {
                format!("fields.{}.advance({});", self.names.fields[field], super::levels::number(*level))
            }
            Stmt::Exchange(exchange) => self.exchange(exchange),
            Stmt::Sweep(sweep) => return self.sweep(sweep),
        };
        self.out.line(line);
    }

    /// Writes the statement if it has to do with lanes.
    fn vector_statement(&mut self, stmt: &Stmt, changed: &BTreeSet<VariableId>) -> bool {
        let condition = self.vectors.as_ref().and_then(|vectors| vectors.condition.clone());
        let lanes = condition.as_ref().map_or("lanes".into(), |condition| format!("lanes & {condition}"));
        let line = match stmt {
            Stmt::Declare(id, initial) if changed.contains(id) || self.varies(initial) => {
                let (value, constant) = (self.vector(initial), if changed.contains(id) { "" } else { "const " });
                self.vectors.iter_mut().for_each(|vectors| vectors.varying.extend([*id]));
                format!("{constant}auto {} = {value};", self.declare(*id))
            }
            Stmt::Assign(id, value) => match (self.variable(*id), self.vector(value), condition) {
                (name, value, Some(condition)) => format!("{name} = select({condition}, {value}, {name});"),
                (name, value, None) => format!("{name} = {value};"),
            },
            Stmt::Reduce(id, op, term) => {
                format!("accumulate<{}>({}, {}, {lanes});", way(*op), self.variable(*id), self.vector(term))
            }
            Stmt::Store(access, value) => match (self.vector_address(access), self.vector(value)) {
                (Some(address), value) => format!("store({address}, {value}, {lanes});"),
                (None, value) => format!(
                    "store_split({}, i0, {}, {value}, {lanes});",
                    self.operands.row(access),
                    self.operands.strides(access)
                ),
            },
            Stmt::If(test, then, otherwise) if self.varies(test) => {
                let holds = self.scope.take("holds");
                self.out.line(format!("const L::Mask {holds} = {};", self.expr(test)));
                let outer = condition.as_ref().map_or(String::new(), |outer| format!("{outer} & "));
                for (branch, sign) in [(then, ""), (otherwise, "~")].into_iter().filter(|branch| !branch.0.is_empty()) {
                    self.vectors
                        .iter_mut()
                        .for_each(|vectors| vectors.condition = Some(format!("{outer}{sign}{holds}")));
                    self.braced("", branch, changed);
                }
                self.vectors.iter_mut().for_each(|vectors| vectors.condition.clone_from(&condition));
                return true;
            }
            _ => return false,
        };
        self.out.line(wrapped(&line));
        true
    }
}

/// Breaks a long statement before operators and after commas. It holds no string.
fn wrapped(line: &str) -> String {
    const WIDTH: usize = 110;
    let (mut text, mut rest) = (String::new(), line);
    while let Some(at) = rest
        .get(..WIDTH)
        .and_then(|start| start.rfind("), ").map(|at| at + 2).max(start.rfind(") + ").map(|at| at + 1)))
    {
        text += &format!("{}\n      ", &rest[..at]);
        rest = &rest[at + 1..];
    }
    text + rest
}
