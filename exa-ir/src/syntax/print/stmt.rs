//! Statements.

use super::expr::{bracketed, maybe};
use crate::syntax::ast::*;
use crate::text::{Text, join};

pub fn block(out: &mut Text, head: impl std::fmt::Display, body: &[Stmt]) {
    out.open(format!("{head} {{"));
    statements(out, body);
    out.close("}");
}

fn statements(out: &mut Text, body: &[Stmt]) {
    body.iter().for_each(|stmt| statement(out, stmt));
}

pub fn binding(name: &Name, levels: &Option<Levels>, binding: &Binding) -> String {
    let (keyword, ty) = match binding.kind {
        BindingKind::Var => ("Var", &binding.ty),
        BindingKind::Val => ("Val", &binding.ty),
        BindingKind::ClassicVal | BindingKind::Expr => ("Expr", &None),
    };
    format!("{keyword} {name}{}{}{}", maybe("", levels), maybe(" : ", ty), maybe(" = ", &binding.value))
}

fn flag(is_set: bool, text: &str) -> &str {
    if is_set { text } else { "" }
}

fn statement(out: &mut Text, stmt: &Stmt) {
    match &stmt.kind {
        StmtKind::Bind(name, levels, bound) => out.line(binding(name, levels, bound)),
        StmtKind::Assign { target, op, value, condition } => {
            out.line(format!("{target} {}= {value}{}", op.map_or("", BinaryOp::text), maybe(" where ", condition)));
        }
        StmtKind::Call(call) => out.line(call),
        StmtKind::Return(value) => out.line(format!("return{}", maybe(" ", value))),
        StmtKind::Break => out.line("break"),
        StmtKind::If(condition, then, otherwise) => {
            out.open(format!("if ({condition}) {{"));
            statements(out, then);
            if !otherwise.is_empty() {
                out.reopen("} else {");
                statements(out, otherwise);
            }
            out.close("}");
        }
        StmtKind::OnLevels(levels, body) => block(out, levels, body),
        StmtKind::Repeat { times, counter, contraction, body } => {
            let contracts = flag(!contraction.is_empty(), " with contraction ");
            let contraction = join(contraction.iter().map(bracketed), ", ");
            block(out, format!("repeat {times} times{}{contracts}{contraction}", maybe(" count ", counter)), body);
        }
        StmtKind::While { until, condition, body } => {
            block(out, format!("repeat {} {condition}", if *until { "until" } else { "while" }), body);
        }
        StmtKind::Loop(field_loop) => block(out, loop_head(field_loop), &field_loop.body),
        StmtKind::OverFragments(reductions, body) => {
            block(out, format!("loop over fragments{}", join(reductions, "")), body)
        }
        StmtKind::Coloured { modular, colours, body } => {
            out.open(if *modular { "color with {" } else { "repeat with {" });
            colours.iter().for_each(|colour| out.line(format!("{colour},")));
            statements(out, body);
            out.close("}");
        }
        StmtKind::ApplyCondition(field) => out.line(format!("apply bc to {field}")),
        StmtKind::Advance(field) => out.line(format!("advance {field}")),
        StmtKind::Communicate(exchange) => out.line(format!("{}communicate {}", phase(exchange), exchanged(exchange))),
        StmtKind::SolveLocally { at, jacobi, relax, equations } => {
            let jacobi = flag(*jacobi, " with jacobi");
            out.open(format!("solve locally{}{jacobi}{} {{", maybe(" at ", at), maybe(" relax ", relax)));
            equations.iter().for_each(|(unknown, equation)| out.line(format!("{unknown} => {equation}")));
            out.close("}");
        }
        StmtKind::SolveMatrixSystem(operands) => out.line(format!("solveMatSys {}", join(operands, ", "))),
    }
}

fn loop_head(field_loop: &Loop) -> String {
    let mut head = format!("loop over {}", field_loop.field);
    if let Some(Region { layer, direction, on_boundary }) = &field_loop.only {
        head += &format!(" only {} {}{}", layer.text(), bracketed(direction), flag(*on_boundary, " on boundary"));
    }
    head += &maybe(" where ", &field_loop.condition);
    let Loop { starting, ending, stepping, before, after, .. } = field_loop;
    for (word, index) in [(" starting ", starting), (" ending ", ending), (" stepping ", stepping)] {
        head += &maybe(word, &(!index.is_empty()).then(|| bracketed(index)));
    }
    head += flag(field_loop.sequentially, " sequentially");
    head += flag(field_loop.novect, " novect");
    for (word, exchanges) in [("precomm", before), ("postcomm", after)] {
        head.extend(exchanges.iter().map(|exchange| format!(" {word} {}{}", phase(exchange), exchanged(exchange))));
    }
    head + &join(&field_loop.reductions, "")
}

fn phase(exchange: &Communicate) -> String {
    exchange.phase.map_or(String::new(), |phase| format!("{} ", phase.text()))
}

fn exchanged(Communicate { layers, field, condition, downstream, .. }: &Communicate) -> String {
    let layer = |(layer, range): &(Layer, Vec<Offset>)| {
        format!("{} {}{}", layer.text(), join(range.iter().map(bracketed), " to "), flag(!range.is_empty(), " "))
    };
    let (of, downstream) = (flag(!layers.is_empty(), "of "), flag(*downstream, " downstream"));
    format!("{}{of}{field}{}{downstream}", join(layers.iter().map(layer), ""), maybe(" where ", condition))
}
