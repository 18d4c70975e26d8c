//! What kind of problem a `Solve` poses.

use crate::diagnostic::{Diagnostic, Result};
use crate::knowledge::Knowledge;
use crate::limits;
use crate::lower::algebra::{are_equal, evaluate, is_zero, real};
use crate::lower::calculus::{degree, depends_on, derivative, unknown_in};
use crate::lower::declared::{Declared, steps_of};
use crate::lower::walls::{Rule, Scope, Side, Walls, in_the_interior};
use crate::syntax::ast::*;

pub struct Problem<'a> {
    pub solve: &'a Solve,
    pub declared: &'a Declared<'a>,
    pub knowledge: &'a Knowledge,
    /// That of the first equation.
    pub name: &'a Name,
    pub rows: Vec<Row>,
    /// The other fields that the equations read beside a point.
    pub data: Vec<Walls>,
    pub on_nodes: bool,
    pub is_linear: bool,
    /// The preconditioner's operator is the equation's own, and symmetric.
    pub is_symmetric: bool,
    /// It is also the same at all points, which are nodes between fixed walls.
    pub is_plain: bool,
    /// Likewise, but on cells, and with any walls that are the same all over.
    pub is_uniform: bool,
}

/// An unknown with its equation.
pub struct Row {
    pub walls: Walls,
    /// Left side minus right side.
    pub formula: Expr,
    pub order: i64,
    pub is_single: bool,
}

impl<'a> Problem<'a> {
    pub fn new(
        solve: &'a Solve,
        decls: &[Decl],
        declared: &'a Declared,
        boundaries: &[Walls],
        knowledge: &'a Knowledge,
    ) -> Result<Self> {
        let (name, unknowns) = (&solve.equations[0], Vec::from_iter(&solve.unknowns));
        require_square(solve)?;
        let walls_of = |field: &Name| match boundaries.iter().find(|walls| walls.field.text == field.text) {
            Some(walls) => Ok(walls.clone()),
            None => Walls::new(field, &[], declared, knowledge),
        };
        let mut formulas = Vec::new();
        for name in &solve.equations {
            let (Equation { left, right }, order) = super::equation(name, decls)?;
            formulas.push((
                name,
                Expr::binary(BinaryOp::Sub, declared.expanded(left)?, declared.expanded(right)?),
                order,
            ));
        }
        let mut rows = Vec::new();
        let walls = unknowns.iter().map(|unknown| walls_of(unknown)).collect::<Result<Vec<_>>>()?;
        for (walls, (_, formula, order)) in walls.into_iter().zip(paired(formulas, &unknowns)?) {
            let unknown = &walls.field;
            walls.require_all_sides()?;
            declared.on_points_of(unknowns[0], &Access::new(unknown.clone()).into())?;
            for (scope, _) in &walls.rules {
                if let Scope::Where(condition) = scope
                    && depends_on(condition, &unknowns)
                {
                    return Err(Diagnostic::error("a held region cannot depend on an unknown").at(condition.span));
                }
            }
            rows.push(Row { is_single: is_single(unknown, declared, knowledge)?, walls, formula, order });
        }
        rows.iter().try_for_each(|row| row.require_moderate_size(&unknowns))?;
        let followers: Vec<_> = rows.iter().filter(|row| row.follows(&unknowns)).map(|row| &row.walls.field).collect();
        if let Some(Row { walls: Walls { field, .. }, .. }) = rows.iter().find(|row| row.follows(&followers)) {
            let title = format!("a fixed value of `{field}` depends on an unknown whose own depends on another");
            return Err(Diagnostic::error(title).at(field.span).help("solve these conditions for the unknowns"));
        }
        let mut data: Vec<Walls> = Vec::new();
        for field in rows.iter().flat_map(|row| fields_read_beside(&row.formula, declared)) {
            if !unknowns
                .iter()
                .copied()
                .chain(data.iter().map(|walls| &walls.field))
                .any(|known| known.text == field.text)
            {
                data.push(walls_of(&field)?);
            }
        }
        for (formula, order, fixed) in
            Vec::from_iter(rows.iter().map(|row| (row.formula.clone(), row.order, row.fixed_sides())))
        {
            rows.iter_mut()
                .map(|row| &mut row.walls)
                .chain(&mut data)
                .for_each(|walls| walls.serve(&formula, order, &fixed));
        }
        let is_linear = rows.iter().all(|row| {
            let mut rules = row.walls.rules.iter().map(|(_, rule)| rule);
            let is_linear_wall = |value, slope, data| {
                degree(value, &unknowns) + degree(slope, &unknowns) == 0 && degree(data, &unknowns) < 2
            };
            degree(&row.formula, &unknowns) < 2
                && rules.all(|rule| is_linear_wall(&rule.value, &rule.slope, &rule.data))
        });
        let on_nodes = rows[0].walls.on_nodes;
        let mut problem = Problem {
            solve,
            declared,
            knowledge,
            name,
            rows,
            data,
            on_nodes,
            is_linear,
            is_symmetric: false,
            is_plain: false,
            is_uniform: false,
        };
        problem.is_symmetric = is_linear && problem.has_symmetric_star();
        let is_constant = problem.is_symmetric && problem.has_constant_weights();
        problem.is_plain = is_constant && problem.rows[0].fixed_sides().len() == 2 * knowledge.axes;
        problem.is_uniform = is_constant && !on_nodes;
        Ok(problem)
    }

    pub fn unknowns(&self) -> Vec<&Name> {
        self.rows.iter().map(|row| &row.walls.field).collect()
    }

    fn has_symmetric_star(&self) -> bool {
        let ([row], axes) = (&self.rows[..], self.knowledge.axes) else { return false };
        let is_far = |access: &Access| (0..axes).map(|axis| steps_of(access, axis).abs()).sum::<i64>() > 1;
        let is_mutual = |axis| {
            let [lower, upper] = [-1, 1].map(|direction| in_the_interior(&row.pull((axis, direction))));
            are_equal(&self.declared.shifted(&lower, &along(axis, 1, axes)), &upper)
        };
        row.order == 2
            && row.formula.find(&mut |node| unknown_in(node, &self.unknowns()).is_some_and(is_far)).is_none()
            && (0..axes).all(is_mutual)
    }

    fn has_constant_weights(&self) -> bool {
        let (row, axes) = (&self.rows[0], self.knowledge.axes);
        let free = row.walls.rules.iter().filter(|(scope, rule)| !row.walls.may_fix(scope, rule));
        let of_walls = free.flat_map(|(_, rule)| [rule.value.clone(), rule.slope.clone()]);
        let mut weights =
            (0..axes).map(|axis| row.pull((axis, 1))).chain([row.response(&row.walls.field)]).chain(of_walls);
        !row.has_held_points() && weights.all(|weight| self.declared.varying_part(&weight).is_none())
    }

    /// Whether a constant may be free to add to this unknown. The values of Params and fields then decide.
    pub fn may_float(&self, row: &Row) -> bool {
        let unknown = &row.walls.field;
        let is_blind = |other: &Row| {
            let is_own = other.walls.field.text == unknown.text;
            let mut in_walls = other.walls.rules.iter().flat_map(|(_, rule)| [&rule.value, &rule.slope, &rule.data]);
            (is_blind_to(&other.formula, unknown) || (is_own && self.is_linear))
                && !in_walls.any(|part| depends_on(part, &[unknown]))
        };
        let rules = row.walls.sides.iter().filter_map(|side| row.walls.rule_on(*side));
        self.rows.iter().all(is_blind)
            && rules.into_iter().all(|rule| rule.value.as_number().is_none_or(|value| value == 0.0))
    }

    /// How strong the second derivative along an axis is beside that along x, with the Params' initial values.
    pub fn strength(&self, axis: usize) -> f64 {
        let along = |axis| {
            let of_row =
                |row: &Row| self.typical(&in_the_interior(&(row.pull((axis, -1)) + row.pull((axis, 1))))).abs();
            self.rows.iter().map(of_row).sum::<f64>()
        };
        Some(along(axis) / along(0)).filter(|ratio| ratio.is_normal()).unwrap_or(1.0)
    }

    /// A value of the formula for which all spacings, fields and functions are 1, and `upwind` adds nothing.
    fn typical(&self, formula: &Expr) -> f64 {
        evaluate(formula, &|leaf| match (
            leaf.as_call(),
            leaf.as_access().and_then(|access| self.declared.value(&access.name.text)),
        ) {
            (Some(("select", [_, a, b])), _) if a.as_number().is_some() && b.as_number().is_some() => 0.0,
            (Some(("select", [.., other])), _) => self.typical(other),
            (_, Some(DeclKind::Param { value, .. })) => evaluate(value, &|_| 1.0),
            _ => 1.0,
        })
    }
}

impl Row {
    pub fn fixed_sides(&self) -> Vec<Side> {
        self.walls.sides.iter().copied().filter(|side| self.walls.is_fixed(*side)).collect()
    }

    /// Whether Params or fields decide which points have given values.
    pub fn has_held_points(&self) -> bool {
        let is_open = |(scope, rule): &(Scope, Rule)| {
            matches!(scope, Scope::Where(_)) || (self.walls.may_fix(scope, rule) && !is_zero(&rule.slope))
        };
        self.walls.rules.iter().any(is_open)
    }

    /// Whether some given value depends on one of these unknowns.
    pub fn follows(&self, unknowns: &[&Name]) -> bool {
        let mut fixing = self.walls.rules.iter().filter(|(scope, rule)| self.walls.may_fix(scope, rule));
        fixing.any(|(_, rule)| depends_on(&rule.data, unknowns) || depends_on(&rule.value, unknowns))
    }

    /// As [`derivative`], with the `frozen` parts fixed.
    fn weight(&self, unknown: &Name, seed: impl Fn(&Access) -> f64) -> Expr {
        derivative(&self.formula, &|node| match node.as_call() {
            Some(("frozen", _)) => Some(real(0.0, node.span)),
            _ => unknown_in(node, &[unknown]).map(|access| real(seed(access), node.span)),
        })
    }

    /// How the formula changes if a constant is added to an unknown.
    pub fn response(&self, unknown: &Name) -> Expr {
        self.weight(unknown, |_| 1.0)
    }

    /// Minus the neighbour's weight on this side, in the compact stencil that acts on parabolas as the formula does.
    pub fn pull(&self, (axis, direction): Side) -> Expr {
        self.weight(&self.walls.field, |access| {
            (-steps_of(access, axis) * (steps_of(access, axis) + direction)) as f64 / 2.0
        })
    }

    fn require_moderate_size(&self, unknowns: &[&Name]) -> Result<()> {
        let pulls = (0..self.walls.axes).map(|axis| self.pull((axis, 1)));
        let mut weights = unknowns.iter().map(|unknown| self.response(unknown)).chain(pulls);
        if weights.any(|weight| weight.is_larger_than(limits::WEIGHT_SIZE)) {
            let title =
                format!("an unknown's weight in this equation takes more than {} operations", limits::WEIGHT_SIZE);
            return Err(Diagnostic::error(title).at(self.formula.span).help("write its longest terms as functions"));
        }
        Ok(())
    }
}

/// Whether the formula is sure to stay the same if a constant is added to the unknown.
fn is_blind_to(formula: &Expr, unknown: &Name) -> bool {
    is_zero(&derivative(formula, &|node| unknown_in(node, &[unknown]).map(|_| real(1.0, node.span))))
}

fn require_square(Solve { equations, unknowns, .. }: &Solve) -> Result<()> {
    for names in [equations, unknowns] {
        if let Some(again) = (1..names.len()).find(|at| names[..*at].iter().any(|name| name.text == names[*at].text)) {
            return Err(Diagnostic::error(format!("`{}` is listed twice", names[again])).at(names[again].span));
        }
    }
    let title = match (equations.len(), unknowns.len()) {
        (a, b) if a != b => format!("a `Solve` needs one equation for each unknown, but has {a} for {b}"),
        (count, _) if count > limits::COUPLED_UNKNOWNS => {
            format!("a `Solve` has at most {} unknowns", limits::COUPLED_UNKNOWNS)
        }
        _ => return Ok(()),
    };
    Err(Diagnostic::error(title).at(equations[0].span.to(unknowns[unknowns.len() - 1].span)))
}

/// Orders the equations so that each stands at the unknown of which it has the most second derivatives.
fn paired<'n>(formulas: Vec<(&'n Name, Expr, i64)>, unknowns: &[&Name]) -> Result<Vec<(&'n Name, Expr, i64)>> {
    let fit = |formula: &Expr, unknown: &Name| {
        let curvature = |axis| {
            derivative(formula, &|node| {
                Some(real(steps_of(unknown_in(node, &[unknown])?, axis).pow(2) as f64, node.span))
            })
        };
        let axes = (0..3).filter(|axis| !is_zero(&curvature(*axis))).count();
        depends_on(formula, &[unknown]).then_some(axes)
    };
    let fits: Vec<Vec<_>> =
        unknowns.iter().map(|unknown| formulas.iter().map(|formula| fit(&formula.1, unknown)).collect()).collect();
    let Some((_, order)) = best_pairing(&fits, &[]) else {
        let at = (0..fits.len()).find(|at| fits[*at][*at].is_none()).expect("the written order fails too");
        let ((name, formula, _), unknown) = (&formulas[at], unknowns[at]);
        return Err(Diagnostic::error(format!("`{name}` does not contain `{unknown}`")).at(formula.span));
    };
    let is_saddle =
        |at: &usize| fits[*at][order[*at]] == Some(0) && is_blind_to(&formulas[order[*at]].1, unknowns[*at]);
    if let Some(at) = (0..order.len()).filter(is_saddle).min_by_key(|at| fits[*at].iter().max()) {
        let title =
            format!("no equation is elliptic in `{}`: it occurs only in first or mixed derivatives", unknowns[at]);
        return Err(Diagnostic::error(title).at(unknowns[at].span));
    }
    Ok(order.into_iter().map(|at| formulas[at].clone()).collect())
}

/// The greatest total fit with the equations that are not `taken`, and the equation for each unknown. Ties keep the order.
fn best_pairing(fits: &[Vec<Option<usize>>], taken: &[usize]) -> Option<(usize, Vec<usize>)> {
    let Some(row) = fits.get(taken.len()) else { return Some((0, taken.to_vec())) };
    let with = |at: usize| {
        let fit = row[at]?;
        best_pairing(fits, &[taken, &[at]].concat()).map(|(total, order)| (total + fit, order))
    };
    (0..row.len()).rev().filter(|at| !taken.contains(at)).filter_map(with).max_by_key(|pairing| pairing.0)
}

fn is_single(unknown: &Name, declared: &Declared, knowledge: &Knowledge) -> Result<bool> {
    let Some(DeclKind::GridField { ty, .. }) = declared.value(&unknown.text) else {
        return Err(declared.no_field(unknown));
    };
    match ty.as_ref().unwrap_or(&Type::Real) {
        Type::Real => Ok(!knowledge.flag("useDblPrecision")),
        Type::Double => Ok(false),
        Type::Float => Ok(true),
        other => Err(Diagnostic::unsupported(format!("solving for a field of `{other}`"), unknown.span)),
    }
}

fn fields_read_beside(formula: &Expr, declared: &Declared) -> Vec<Name> {
    let mut fields = Vec::new();
    formula.find(&mut |node| {
        let access = node
            .as_access()
            .filter(|access| access.offset.is_some() && declared.localisation(&access.name.text).is_some());
        fields.extend(access.map(|access| access.name.clone()));
        false
    });
    fields
}
