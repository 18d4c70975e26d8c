//! From layer 2 to layer 3: each `Boundary` becomes a routine, and each `Solve` a method put together from the
//! templates in this folder. `docs/architecture.md` says which equations get which.

mod definitions;
mod method;
mod problem;
mod template;

use super::Context;
use super::declared::{Declared, function, on_finest};
use super::walls::Walls;
use crate::diagnostic::{Diagnostic, Result};
use crate::source::Span;
use crate::syntax::ast::*;
use problem::Problem;

pub fn lower(decls: Vec<Decl>, context: &mut Context) -> Vec<Decl> {
    let declared = Declared::new(&decls);
    let mut boundaries: Vec<Walls> = Vec::new();
    for decl in &decls {
        if let DeclKind::Boundary(lines) = &decl.kind {
            let walls = match boundaries.iter().find(|first| first.field.text == decl.name.text) {
                Some(first) => Err(Diagnostic::error(format!("`{}` has two boundaries", decl.name))
                    .at(decl.name.span)
                    .label(first.field.span, "the first")),
                None => Walls::new(&decl.name, lines, &declared, context.knowledge),
            };
            boundaries.extend(context.diagnostics.take(walls));
        }
    }
    if context.diagnostics.has_errors() {
        return Vec::new();
    }
    let (mut lowered, mut problems) = (Vec::new(), Vec::new());
    for decl in &decls {
        let span = decl.name.span;
        match &decl.kind {
            DeclKind::Solve(solve) => {
                let problem = Problem::new(solve, &decls, &declared, &boundaries, context.knowledge);
                let Some(problem) = context.diagnostics.take(problem) else { continue };
                let solver = method::solver(&problem, context, &lowered);
                lowered.extend(context.diagnostics.take(solver).unwrap_or_default());
                problems.push(problem);
            }
            DeclKind::GenerateSolver(_) => context.diagnostics.push(Diagnostic::unsupported("`generate solver`", span)),
            DeclKind::GenerateOperators(_) => {
                context.diagnostics.push(Diagnostic::unsupported("`generate operators`", span))
            }
            DeclKind::Equation { .. } | DeclKind::Boundary(_) => {}
            _ => lowered.push(decl.clone()),
        }
    }
    lowered.extend(boundaries.iter().flat_map(|walls| condition(walls, &declared)));
    let after_settings =
        lowered.iter().rposition(|decl| matches!(decl.kind, DeclKind::Setting { .. })).map_or(0, |at| at + 1);
    lowered.splice(after_settings..after_settings, hierarchy(&problems, context));
    lowered
}

/// What `apply bc` does.
fn condition(walls: &Walls, declared: &Declared) -> [Decl; 2] {
    let (field, span) = (&walls.field, walls.field.span);
    let routine = Name::new(declared.free_prefix(&field.text, &["walls"]) + "walls", span);
    let kind = DeclKind::OnBoundary(Condition::Value(Expr::call(&routine.text, Vec::new(), span)));
    let body = [walls.fixing(), walls.filling()].concat();
    [Decl { name: field.clone(), levels: on_finest(span), kind }, function(routine, None, true, body)]
}

/// The settings for the one hierarchy that all solves share.
fn hierarchy(problems: &[Problem], context: &Context) -> Vec<Decl> {
    let Some(span) = problems.first().map(|problem| problem.name.span) else { return Vec::new() };
    let setting = |name: &str, value, span: Span| Decl {
        name: Name::new(name, span),
        levels: None,
        kind: DeclKind::Setting { value: vec![Expr::new(value, span)], strict: true },
    };
    let fewest = problems.iter().map(|problem| if problem.is_plain { 2 } else { i64::from(!problem.on_nodes) }).min();
    let mut settings = vec![
        setting("grid_coarsening", ExprKind::Text("adaptive".into()), span),
        setting("grid_fewestCells", ExprKind::Int(fewest.unwrap_or(2)), span),
    ];
    for (axis, name) in AXES.iter().enumerate().take(context.knowledge.axes) {
        let key = format!("grid_strength_{name}");
        let strength =
            problems.iter().map(|problem| problem.strength(axis).powf(1.0 / problems.len() as f64)).product::<f64>();
        if (strength - 1.0).abs() > 1e-6 && context.knowledge.place(&key).is_none() {
            settings.push(setting(&key, ExprKind::Real(strength), span));
        }
    }
    settings
}

/// With its order.
fn equation<'a>(name: &Name, decls: &'a [Decl]) -> Result<(&'a Equation, i64)> {
    let equations = || {
        decls.iter().filter_map(|decl| match &decl.kind {
            DeclKind::Equation { sides, order } => Some((&decl.name, (sides, order.unwrap_or(2)))),
            _ => None,
        })
    };
    match equations().filter(|equation| equation.0.text == name.text).collect::<Vec<_>>()[..] {
        [(_, found)] => Ok(found),
        [.., (again, _)] => Err(Diagnostic::error(format!("`{name}` is declared twice")).at(again.span)),
        [] => {
            let unknown = Diagnostic::error(format!("unknown equation `{name}`")).at(name.span);
            Err(unknown.suggest(&name.text, equations().map(|equation| equation.0.text.as_str())))
        }
    }
}
