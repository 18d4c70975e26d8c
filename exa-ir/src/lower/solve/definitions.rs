//! The formulas and routines that the templates take as given. They keep the places of the user's text, for
//! diagnostics. For each unknown `u`:
//!
//! | Name | Meaning |
//! | --- | --- |
//! | `unknown_u` | The field, under a name that no variable of a template hides |
//! | `defect_u` | Right side minus left side |
//! | `trial_defect_u` | The same for the fields `trial_u`, which stand in for the unknowns |
//! | `fix_u()`, `fill_u()` | Set the points with given values, and the ghosts; likewise `fix_trial_u()` and `fill_trial_u()` |
//! | `volume_u` | The point's share of a cell, or 0 if its value is given |
//! | `pull_west_u` and so on | Minus the neighbour's weight in the preconditioner. Past a wall the neighbour is zero |
//! | `even_west_u` and so on | On uniform cells: the same, scaled and in single precision |
//! | `response_u_v` | How the equation of `u` changes if a constant is added to `v` |
//! | `probe_u` | Not zero if some of those weights are, for other values of the unknowns |
//!
//! `refresh()` sets the ghosts of the other fields that the equations read.

use super::problem::{Problem, Row};
use crate::lower::algebra::{if_zero, real, select};
use crate::lower::calculus::{derivative, unknown_in, with_unknowns};
use crate::lower::declared::{finest, function, global_expr, spacing};
use crate::lower::walls::{Rule, Scope, Side};
use crate::syntax::ast::*;

pub const STEMS: [&str; 11] =
    ["even", "unknown", "probe", "defect", "trial", "fix", "fill", "volume", "pull", "response", "image"];

pub struct Definitions<'a> {
    pub problem: &'a Problem<'a>,
    pub prefix: &'a str,
}

impl Definitions<'_> {
    pub fn decls(&self, exports_operator: bool) -> Vec<Decl> {
        let problem = self.problem;
        let (span, mut decls) = (problem.name.span, Vec::new());
        let named = |stem: &str| Name::new(format!("{}{stem}", self.prefix), span);
        let routine = |stem: &str, body| function(named(stem), None, true, body);
        decls.push(routine("refresh", problem.data.iter().flat_map(|walls| walls.filling()).collect()));
        for row in &problem.rows {
            let (u, defect) = (&row.walls.field.text, -self.widened(&row.formula));
            let trial = row.walls.for_field(named(&format!("trial_{u}")), |rule| rule.map(|part| self.on_trial(part)));
            // Between fixed walls the unknown itself holds all given values, which saves a field.
            let has_trial = !problem.is_plain || exports_operator;
            for (stem, walls, is_used) in [(u.clone(), &row.walls, true), (format!("trial_{u}"), &trial, has_trial)] {
                // Values that follow another unknown change with each step.
                let again = if row.follows(&problem.unknowns()) { walls.fixing() } else { Vec::new() };
                for (verb, body) in [("fix", walls.fixing()), ("fill", [again, walls.filling()].concat())] {
                    decls.push(routine(&format!("{verb}_{stem}"), if is_used { body } else { Vec::new() }));
                }
            }
            let given = if has_trial { self.on_trial(&defect) } else { self.on_walls_only(&defect) };
            let mut formulas = vec![(format!("trial_defect_{u}"), given), (format!("defect_{u}"), defect)];
            if exports_operator {
                let changed = |part: &Expr| {
                    derivative(part, &|node| unknown_in(node, &problem.unknowns()).map(|_| self.on_trial(node)))
                };
                let still = row.walls.for_field(trial.field, |rule| Rule { data: changed(&rule.data), ..rule.clone() });
                decls.push(routine(&format!("fill_image_{u}"), [still.fixing(), still.filling()].concat()));
                formulas.push((format!("image_{u}"), changed(&row.formula)));
            }
            formulas.push((format!("unknown_{u}"), finest(&row.walls.field).into()));
            formulas.push((format!("volume_{u}"), volume(row)));
            formulas.push((format!("probe_{u}"), self.probe(row)));
            for name in SIDES[..row.walls.axes].as_flattened().iter().filter(|_| problem.is_uniform) {
                let scale = Expr::from(Access::new(named(&format!("scale_{u}"))));
                formulas
                    .extend(side(name).map(|side| (format!("even_{name}_{u}"), narrowed(&pull(row, side), &scale))));
            }
            decls.extend(formulas.into_iter().map(|(stem, text)| global_expr(named(&stem), None, text)));
            // A plain problem's weights are evaluated anew on each level.
            let levels = problem.is_plain.then_some(Levels { set: LevelSet::All, span });
            decls.extend(
                self.weights(row).into_iter().map(|(stem, text)| global_expr(named(&stem), levels.clone(), text)),
            );
        }
        decls
    }

    /// All that the preconditioner's coefficients are computed from.
    pub fn inputs(&self) -> Vec<Expr> {
        let of_row = |row| self.weights(row).into_iter().map(|weight| weight.1).chain([volume(row)]);
        self.problem.rows.iter().flat_map(of_row).collect()
    }

    fn weights(&self, row: &Row) -> Vec<(String, Expr)> {
        let u = &row.walls.field;
        let sides = SIDES[..row.walls.axes].as_flattened().iter();
        let pulls = sides.filter_map(|name| Some((format!("pull_{name}_{u}"), pull(row, side(name)?))));
        pulls
            .chain(self.problem.unknowns().into_iter().map(|v| (format!("response_{u}_{v}"), row.response(v))))
            .collect()
    }

    fn probe(&self, row: &Row) -> Expr {
        let (span, unknowns) = (row.walls.field.span, self.problem.unknowns());
        // A slope, and a value at which few functions vanish.
        let arbitrary = |access: &Access| real(0.618 + 0.01 * access.offset.iter().flatten().sum::<i64>() as f64, span);
        let weights = self.weights(row).into_iter().filter(|_| !self.problem.is_linear);
        let sizes =
            weights.map(|(_, weight)| Expr::call("fabs", vec![with_unknowns(&weight, &unknowns, &arbitrary)], span));
        sizes.fold(real(0.0, span), |sum, size| sum + size)
    }

    /// In single precision the defect of the stored values is still computed in double, so it is not mere noise.
    fn widened(&self, formula: &Expr) -> Expr {
        let singles: Vec<_> =
            self.problem.rows.iter().filter(|row| row.is_single).map(|row| &row.walls.field).collect();
        with_unknowns(formula, &singles, &|access| Expr::call("Double", vec![access.clone().into()], access.span))
    }

    fn on_walls_only(&self, formula: &Expr) -> Expr {
        with_unknowns(formula, &self.problem.unknowns(), &|access| {
            let (value, zero) = (Expr::from(access.clone()), real(0.0, access.span));
            let is_on_wall = Expr::call("isOnBoundaryOf", vec![value.clone()], access.span);
            if access.offset.is_some() { select(is_on_wall, value, zero) } else { zero }
        })
    }

    fn on_trial(&self, formula: &Expr) -> Expr {
        with_unknowns(formula, &self.problem.unknowns(), &|access| {
            let name = Name::new(format!("{}trial_{}", self.prefix, access.name), access.name.span);
            Access { name, slot: None, ..access.clone() }.into()
        })
    }
}

fn volume(row: &Row) -> Expr {
    let (walls, number) = (&row.walls, |value| real(value, row.walls.field.span));
    let factor = |(scope, rule): &(Scope, Rule)| match scope {
        Scope::Where(condition) => select(condition.clone(), number(0.0), number(1.0)),
        Scope::Side(side) if walls.on_nodes => {
            select(walls.test(*side), if_zero(&rule.slope, number(0.0), number(0.5)), number(1.0))
        }
        Scope::Side(_) => number(1.0),
    };
    walls.rules.iter().map(factor).fold(number(1.0), |product, factor| product * factor)
}

/// Puts the ghost of second order in the place of the neighbour past a wall.
fn pull(row: &Row, side @ (axis, direction): Side) -> Expr {
    let (walls, plain) = (&row.walls, row.pull(side));
    let (width, opposite) = (spacing(axis, plain.span), (axis, -direction));
    let free = |side| walls.rule_on(side).filter(|_| !walls.is_fixed(side));
    let mut pull = plain.clone();
    if walls.on_nodes && free(opposite).is_some() {
        pull = pull + select(walls.test(opposite), row.pull(opposite), real(0.0, plain.span));
    }
    let Some(Rule { value, slope, .. }) = free(side).cloned() else { return pull };
    let leak = if walls.on_nodes { 2.0 * width * value / slope } else { value.clone() / (slope / width + 0.5 * value) };
    select(walls.test(side), leak * plain, pull)
}

/// Converts the choices and not their result, so that a kernel holds no number in double precision.
fn narrowed(weight: &Expr, scale: &Expr) -> Expr {
    match weight.as_call() {
        Some(("select", [test, a, b])) => select(test.clone(), narrowed(a, scale), narrowed(b, scale)),
        _ => Expr::call("Float", vec![weight.clone() / scale.clone()], weight.span),
    }
}
