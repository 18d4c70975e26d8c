//! Chooses the templates for a problem, and supplies their words.

use super::definitions::{Definitions, STEMS};
use super::problem::{Problem, Row};
use super::template::Words;
use crate::diagnostic::{Diagnostic, Result};
use crate::interface::SOLVE_OPTIONS;
use crate::lower::Context;
use crate::lower::algebra::{is_zero, real};
use crate::lower::calculus::with_unknowns;
use crate::source::Dialect;
use crate::syntax::ast::*;
use crate::syntax::parse;
use crate::text::join;

const ITERATION: &str = include_str!("iteration.exa");
const DEFECT: &str = include_str!("defect.exa");
const GEOMETRIC: &str = include_str!("geometric.exa");
const AGGREGATION: &str = include_str!("aggregation.exa");
const CONJUGATE: &str = include_str!("conjugate.exa");
const ANDERSON: &str = include_str!("anderson.exa");
const DAMPING: &str = include_str!("damping.exa");
const OPERATOR: &str = include_str!("operator.exa");

/// By the number of axes. Over-relaxation helps red-black smoothing in more than one (Yavneh, 1996).
const RELAXATION: [f64; 3] = [1.0, 1.2, 1.3];
/// The steps that Anderson's method remembers.
const HISTORY: usize = 8;
const EXPORT_OPTION: &str = "export_operator";

pub fn solver(problem: &Problem, context: &mut Context, earlier: &[Decl]) -> Result<Vec<Decl>> {
    let (name, span) = (&problem.name.text, problem.name.span);
    let entry = format!("solve_{name}");
    if problem.declared.function(&entry).is_some() || earlier.iter().any(|decl| decl.name.text == entry) {
        return Err(Diagnostic::error(format!("there is a function `{entry}` already")).label(span, "this declares it"));
    }
    let (mut decls, exports_operator) = (options(problem)?, exports_operator(problem)?);
    let templates = [
        Some(DEFECT),
        Some(ITERATION),
        Some(if problem.is_plain { GEOMETRIC } else { AGGREGATION }),
        Some(if problem.is_symmetric { CONJUGATE } else { ANDERSON }),
        (!problem.is_linear).then_some(DAMPING),
        exports_operator.then_some(OPERATOR),
    ];
    let template = join(templates.into_iter().flatten(), "\n");
    let stems = template.split('$').skip(1).filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric()).next());
    let prefix = problem.declared.free_prefix(name, &Vec::from_iter(stems.chain(STEMS).chain(["lower", "reverse"])));
    let definitions = Definitions { problem, prefix: &prefix };
    let text = words(&definitions).expand(&template).replace('$', &prefix);
    let file = context.sources.add(format!("<{entry}>"), text, Dialect::Generated);
    decls.extend(definitions.decls(exports_operator));
    decls.extend(parse(context.sources, file, context.diagnostics));
    Ok(decls)
}

fn option<'p>(problem: &'p Problem, name: &str) -> Option<&'p Expr> {
    problem.solve.options.iter().find(|given| given.0.text == name).map(|given| &given.1)
}

fn options(problem: &Problem) -> Result<Vec<Decl>> {
    let (span, given) = (problem.name.span, &problem.solve.options);
    for (at, (option, _)) in given.iter().enumerate() {
        let known = SOLVE_OPTIONS.into_iter().chain([EXPORT_OPTION]);
        if !known.clone().any(|known| known == option.text) {
            return Err(Diagnostic::error(format!("unknown option `{option}`"))
                .at(option.span)
                .suggest(&option.text, known));
        }
        if given[..at].iter().any(|earlier| earlier.0.text == option.text) {
            return Err(Diagnostic::error(format!("`{option}` is given twice")).at(option.span));
        }
    }
    let defaults =
        [(Type::Double, ExprKind::Real(1e-8)), (Type::Int, ExprKind::Int(1000)), (Type::Bool, ExprKind::Bool(false))];
    let params = SOLVE_OPTIONS.iter().zip(defaults).map(|(name, (ty, default))| Decl {
        name: Name::new(format!("{}_{name}", problem.name), span),
        levels: None,
        kind: DeclKind::Param {
            ty: Some(ty),
            value: option(problem, name).cloned().unwrap_or(Expr::new(default, span)),
        },
    });
    Ok(params.collect())
}

fn exports_operator(problem: &Problem) -> Result<bool> {
    let Some(value) = option(problem, EXPORT_OPTION) else { return Ok(false) };
    match *value.kind {
        ExprKind::Bool(true) if !problem.is_linear => {
            Err(Diagnostic::error("only linear equations have an operator").at(value.span))
        }
        ExprKind::Bool(value) => Ok(value),
        _ => Err(Diagnostic::error(format!("`{EXPORT_OPTION}` is `true` or `false`")).at(value.span)),
    }
}

fn words(definitions: &Definitions) -> Words {
    let (problem, knowledge) = (definitions.problem, definitions.problem.knowledge);
    let per_axis = |number: &dyn Fn(usize) -> i64| format!("[{}]", join((0..knowledge.axes).map(number), ", "));
    let axis = |axis: usize| {
        let fewest =
            problem.rows.iter().map(|row| &row.walls).chain(&problem.data).map(|walls| walls.fewest_cells(axis)).max();
        Words::default()
            .word("axis", AXES[axis])
            .word("low", SIDES[axis][0])
            .word("high", SIDES[axis][1])
            .word("below", per_axis(&|other| -i64::from(other == axis)))
            .word("above", per_axis(&|other| i64::from(other == axis)))
            .flag("ring", knowledge.is_periodic(axis))
            .list("fewest", fewest.filter(|cells| *cells > 1).map(|cells| Words::default().word("cells", cells)))
    };
    // Work fields lie on cells, which aggregate simply, and take in the last node of an axis with walls as one more.
    let (points, extent) = match (problem.is_plain, problem.on_nodes) {
        (false, true) => (
            format!("only dup {} ending {}", per_axis(&|_| 0), per_axis(&|axis| knowledge.is_periodic(axis).into())),
            format!("ending {}", per_axis(&|axis| -i64::from(!knowledge.is_periodic(axis)))),
        ),
        _ => Default::default(),
    };
    let epsilon = if problem.rows.iter().any(|row| row.is_single) { f32::EPSILON.into() } else { f64::EPSILON };
    let words = Words::default()
        .word("name", problem.name)
        .word("first", &problem.rows[0].walls.field)
        .word("domain", problem.declared.domain.map_or("", |domain| &domain.text))
        .word("place", if problem.on_nodes { "Node" } else { "Cell" })
        .word("work", if problem.is_plain { "Node" } else { "Cell" })
        .word("points", points)
        .word("extent", extent)
        .word("everywhere", format!("only dup {}", per_axis(&|_| 0)))
        .word("relaxation", format!("{:?}", RELAXATION[knowledge.axes - 1]))
        .word("rounding", format!("{:?}", 4.0 * epsilon))
        .word("history", HISTORY)
        .list("slot", (0..HISTORY).map(|slot| Words::default().word("slot", slot)))
        .list("axis", (0..knowledge.axes).map(axis))
        .list("unknown", (0..problem.rows.len()).map(|at| unknown(problem, at)))
        .list("backwards", (0..problem.rows.len()).rev().map(|at| unknown(problem, at)))
        .list(
            "way",
            ["lower", "reverse"]
                .iter()
                .take(if problem.is_symmetric { 1 } else { 2 })
                .map(|way| Words::default().word("way", way)),
        )
        .list(
            "turn",
            [("down", 0), ("up", 1)].map(|(turn, colour)| Words::default().word("turn", turn).word("colour", colour)),
        )
        .flag("periodic", (0..knowledge.axes).any(|axis| knowledge.is_periodic(axis)))
        .list(
            "move",
            ["step", "correction"]
                .iter()
                .take(1 + usize::from(problem.is_plain))
                .map(|field| Words::default().word("move", field)),
        )
        .word("stored", if problem.is_uniform { "(all but finest)" } else { "all" })
        .flag("uniform", problem.is_uniform)
        .flag("plain", problem.is_plain)
        .flag("symmetric", problem.is_symmetric)
        .flag("nonlinear", !problem.is_linear)
        .flag("floating", problem.rows.iter().any(|row| problem.may_float(row)));
    watched(words, definitions)
}

fn unknown(problem: &Problem, at: usize) -> Words {
    let (row, others) = (&problem.rows[at], |rows: &[Row]| {
        Vec::from_iter(rows.iter().map(|row| Words::default().word("v", &row.walls.field)))
    });
    let later = problem.rows[at + 1..].iter().map(|row| Words::default().word("w", &row.walls.field));
    let is_linked =
        |other: &&Row| other.walls.field.text != row.walls.field.text && !is_zero(&row.response(&other.walls.field));
    let column = |other: &Row| Words::default().word("v", &other.walls.field).flag("linked", is_linked(&other));
    Words::default()
        .word("u", &row.walls.field)
        .word("type", if row.is_single { "Float" } else { "Double" })
        .list("link", problem.rows.iter().filter(is_linked).map(column))
        .list("other", problem.rows.iter().filter(|other| other.walls.field.text != row.walls.field.text).map(column))
        .list("later", others(&problem.rows[at + 1..]))
        .list("below", later)
        .flag("floats", problem.may_float(row))
        .flag(
            "zeroed",
            !problem.is_linear
                || row.has_held_points()
                || problem.solve.options.iter().any(|option| option.0.text == EXPORT_OPTION),
        )
}

/// Lists the numbers and the fields on which the set-up depends. What a function reads is unknown.
fn watched(words: Words, definitions: &Definitions) -> Words {
    let (problem, declared) = (definitions.problem, definitions.problem.declared);
    let (mut numbers, mut fields, mut is_opaque) = (Vec::new(), Vec::new(), !problem.is_linear);
    for input in definitions.inputs() {
        with_unknowns(&input, &problem.unknowns(), &|access| real(0.0, access.span)).replace(&mut |node| {
            is_opaque |= node.as_call().is_some_and(|(name, _)| declared.function(name).is_some() || name == "native");
            match (crate::lower::walls::tested_side(node), node.as_access()) {
                (Some(_), _) => return Some(node.clone()),
                (_, Some(Access { name, level, .. })) => match declared.value(&name.text) {
                    Some(DeclKind::Param { .. } | DeclKind::Global(_)) if level.is_none() => {
                        numbers.push(name.text.clone())
                    }
                    Some(DeclKind::Field { .. } | DeclKind::GridField { .. }) => fields.push(name.text.clone()),
                    other => is_opaque |= other.is_some(),
                },
                _ => {}
            }
            None
        });
    }
    let [numbers, fields] = [numbers, fields].map(|names| {
        std::collections::BTreeSet::from_iter(names)
            .into_iter()
            .map(|name| Words::default().word("input", name))
            .collect::<Vec<_>>()
    });
    words.list("number", numbers).list("field", fields).word("opaque", is_opaque)
}
