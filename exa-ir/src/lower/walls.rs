//! A field's `Boundary`: its conditions, and the statements that set its fixed points and its ghosts.
//!
//! A ghost lies on the polynomial that meets the wall's condition and the nearest points, so differences need no other
//! form beside a wall and keep their order there.

use super::algebra::{if_zero, is_zero, real, select};
use super::calculus::{degree, derivative, unknown_in};
use super::declared::{Declared, assign, finest, loop_only, moved, spacing, steps_of};
use super::polynomial::{product, weights};
use crate::diagnostic::{Diagnostic, Result};
use crate::knowledge::Knowledge;
use crate::syntax::ast::*;

/// An axis, and -1 or 1.
pub type Side = (usize, i64);

/// `value * u + slope * dn(u) == data`, at the wall's own coordinates.
#[derive(Clone)]
pub struct Rule {
    pub value: Expr,
    pub slope: Expr,
    pub data: Expr,
}

#[derive(Clone)]
pub enum Scope {
    Side(Side),
    Where(Expr),
}

#[derive(Clone)]
pub struct Walls {
    pub field: Name,
    pub on_nodes: bool,
    pub axes: usize,
    /// The sides that are not periodic.
    pub sides: Vec<Side>,
    /// In the order of the text.
    pub rules: Vec<(Scope, Rule)>,
    /// How far the equations read past each of `sides`.
    layers: Vec<i64>,
    has_corners: bool,
    order: i64,
}

const TESTS: [[&str; 2]; 3] = [
    ["isOnWestBoundaryOf", "isOnEastBoundaryOf"],
    ["isOnSouthBoundaryOf", "isOnNorthBoundaryOf"],
    ["isOnBottomBoundaryOf", "isOnTopBoundaryOf"],
];

/// Whether the point is the field's outermost on this side.
pub fn wall_test(field: &Name, on_nodes: bool, axis: usize, direction: i64, axes: usize) -> Expr {
    let place = moved(&Access::new(field.clone()), &along(axis, if on_nodes { 0 } else { direction }, axes));
    Expr::call(TESTS[axis][usize::from(direction > 0)], vec![place.into()], field.span)
}

pub fn tested_side(expr: &Expr) -> Option<Side> {
    let name = expr.as_call()?.0;
    let at = TESTS.as_flattened().iter().position(|test| *test == name)?;
    Some((at / 2, if at % 2 == 0 { -1 } else { 1 }))
}

/// The formula as it is away from all walls.
pub fn in_the_interior(expr: &Expr) -> Expr {
    expr.replace(&mut |node| match node.as_call()? {
        ("select", [test, _, other]) => tested_side(test).map(|_| in_the_interior(other)),
        _ => None,
    })
}

impl Walls {
    /// With no `lines`, ghosts continue the field.
    pub fn new(field: &Name, lines: &[Wall], declared: &Declared, knowledge: &Knowledge) -> Result<Walls> {
        let on_nodes = match declared.localisation(&field.text).ok_or_else(|| declared.no_field(field))? {
            Localisation::Face(_) => {
                return Err(Diagnostic::unsupported("equations and walls for fields on faces", field.span));
            }
            localisation => localisation == Localisation::Node,
        };
        let walled = (0..knowledge.axes).filter(|axis| !knowledge.is_periodic(*axis));
        let sides: Vec<Side> = walled.flat_map(|axis| [(axis, -1), (axis, 1)]).collect();
        let named = named_sides(lines, knowledge)?;
        let mut walls = Walls {
            field: field.clone(),
            on_nodes,
            axes: knowledge.axes,
            layers: vec![0; sides.len()],
            sides,
            rules: Vec::new(),
            has_corners: false,
            order: 2,
        };
        for Wall { place, equation } in lines {
            let rule = rule(field, equation, declared)?;
            match place {
                Place::Where(condition) if is_zero(&rule.slope) => {
                    walls.rules.push((Scope::Where(declared.on_points_of(field, condition)?), rule));
                }
                Place::Where(condition) => {
                    return Err(Diagnostic::error("a region has no normal, so its condition cannot use `dn`")
                        .at(condition.span));
                }
                Place::Sides(written) => {
                    let covers = |name: &Name, own| {
                        if name.text == "all" { !named.contains(&own) } else { side(&name.text) == Some(own) }
                    };
                    for &(axis, direction) in
                        walls.sides.iter().filter(|own| written.iter().any(|name| covers(name, **own)))
                    {
                        let on_wall =
                            |expr: &Expr| if on_nodes { expr.clone() } else { declared.on_wall(expr, axis, direction) };
                        walls.rules.push((Scope::Side((axis, direction)), rule.map(on_wall)));
                    }
                }
            }
        }
        let ghosts = walls.sides.iter().map(|side| i64::from(walls.rule_on(*side).is_some() && !walls.is_fixed(*side)));
        walls.layers = ghosts.collect();
        Ok(walls)
    }

    pub fn rule_on(&self, side: Side) -> Option<&Rule> {
        self.rules.iter().find(|(scope, _)| matches!(scope, Scope::Side(own) if *own == side)).map(|(_, rule)| rule)
    }

    /// Whether the side's points have given values.
    pub fn is_fixed(&self, side: Side) -> bool {
        self.on_nodes && self.rule_on(side).is_some_and(|rule| is_zero(&rule.slope))
    }

    /// Whether the rule gives values to some points, perhaps only for some Params or on a part of its wall.
    pub fn may_fix(&self, scope: &Scope, rule: &Rule) -> bool {
        matches!(scope, Scope::Where(_)) || (self.on_nodes && rule.slope.as_number().is_none_or(|slope| slope == 0.0))
    }

    pub fn test(&self, (axis, direction): Side) -> Expr {
        wall_test(&self.field, self.on_nodes, axis, direction, self.axes)
    }

    pub fn require_all_sides(&self) -> Result<()> {
        let open = self.sides.iter().filter(|side| self.rule_on(**side).is_none());
        let open: Vec<_> = open.map(|(axis, direction)| SIDES[*axis][usize::from(*direction > 0)]).collect();
        let field = &self.field;
        match &open[..] {
            [] => Ok(()),
            _ => Err(Diagnostic::error(format!("`{field}` has no condition on: {}", open.join(", ")))
                .at(field.span)
                .help(format!("give `Boundary {field}` a line such as `all : {field} == 0`"))),
        }
    }

    /// Makes ghosts for all that a formula reads, at points that are not on the `skipped` sides.
    pub fn serve(&mut self, formula: &Expr, order: i64, skipped: &[Side]) {
        self.order = self.order.max(order);
        self.note_reads(formula, skipped);
    }

    fn note_reads(&mut self, formula: &Expr, skipped: &[Side]) {
        formula.replace(&mut |node| {
            if let Some(("select", [test, at_wall, other])) = node.as_call()
                && let Some(side) = tested_side(test)
            {
                // An axis has two nodes or more, so none lies on both of its walls.
                let opposite = Vec::from_iter(self.on_nodes.then_some((side.0, -side.1)));
                self.note_reads(at_wall, &[skipped, &opposite].concat());
                self.note_reads(other, &[skipped, &[side]].concat());
                return Some(node.clone());
            }
            let access = unknown_in(node, &[&self.field])?;
            let beyond = |side: &Side| steps_of(access, side.0) * side.1 - i64::from(skipped.contains(side));
            self.layers.iter_mut().zip(&self.sides).for_each(|(layers, side)| *layers = beyond(side).max(*layers));
            self.has_corners |= self.sides.iter().filter(|side| beyond(side) > 0).count() > 1;
            None
        });
    }

    /// The points from the wall inwards that its ghosts are made of.
    fn stencil_points(&self, rule: Option<&Rule>) -> i64 {
        match rule {
            None => self.order + 1,
            Some(_) if self.order == 2 && !self.on_nodes => 1,
            Some(_) => self.order,
        }
    }

    /// The rule that the side's ghosts must meet, beyond continuing its points.
    fn ghost_rule(&self, side: Side) -> Option<&Rule> {
        self.rule_on(side).filter(|_| !self.is_fixed(side))
    }

    pub fn fewest_cells(&self, axis: usize) -> i64 {
        let sides = self.sides.iter().zip(&self.layers).filter(|(side, layers)| side.0 == axis && **layers > 0);
        let points = sides.map(|(side, _)| self.stencil_points(self.ghost_rule(*side).filter(|_| !self.has_corners)));
        points.max().unwrap_or(0) - i64::from(self.on_nodes)
    }

    /// The same walls for another field, with each formula changed.
    pub fn for_field(&self, field: Name, change: impl Fn(&Rule) -> Rule) -> Walls {
        let rules = self.rules.iter().map(|(scope, rule)| (scope.clone(), change(rule))).collect();
        Walls { field, rules, ..self.clone() }
    }

    /// Sets the points that have given values.
    pub fn fixing(&self) -> Vec<Stmt> {
        let own = finest(&self.field);
        let fix = |(scope, rule): &(Scope, Rule)| {
            let value = rule.data.clone() / rule.value.clone();
            let (direction, value) = match scope {
                Scope::Side(side) if self.may_fix(scope, rule) => {
                    (along(side.0, side.1, self.axes), if_zero(&rule.slope, value, own.clone().into()))
                }
                Scope::Side(_) => return None,
                Scope::Where(condition) => (vec![0; self.axes], select(condition.clone(), value, own.clone().into())),
            };
            Some(loop_only(&self.field, Layer::Wall, direction, vec![assign(own.clone(), value)], |_| {}))
        };
        self.rules.iter().filter_map(fix).collect()
    }

    /// Sets the ghosts beside the walls, then those beyond two walls, then those around periodic axes.
    pub fn filling(&self) -> Vec<Stmt> {
        let span = self.field.span;
        let int = |value: i64| Expr::new(ExprKind::Int(value), span);
        let sides = || self.sides.iter().copied().zip(self.layers.iter().copied()).filter(|(_, layers)| *layers > 0);
        let mut body: Vec<_> =
            sides().map(|(side, layers)| self.ghosts(side, layers, self.ghost_rule(side), |_| {})).collect();
        for (side, layers) in sides().filter(|_| self.has_corners) {
            let before: Vec<_> = sides().filter(|(other, _)| other.0 < side.0).collect();
            let Some(widest) = before.iter().map(|(_, layers)| *layers).max() else { continue };
            let is_ghost = before.iter().map(|&((axis, direction), _)| {
                let inwards = along(axis, -direction * i64::from(self.on_nodes), self.axes);
                Expr::call(
                    TESTS[axis][usize::from(direction > 0)],
                    vec![moved(&finest(&self.field), &inwards).into()],
                    span,
                )
            });
            let condition = is_ghost.reduce(|a, b| Expr::binary(BinaryOp::Or, a, b));
            let wider = (0..self.axes)
                .map(|axis| int(if before.iter().any(|(other, _)| other.0 == axis) { -widest } else { 0 }));
            body.push(self.ghosts(side, layers, None, |head| {
                (head.starting, head.ending, head.condition) = (wider.clone().collect(), wider.collect(), condition);
            }));
        }
        let exchange = Communicate {
            phase: None,
            layers: Vec::new(),
            field: finest(&self.field),
            condition: None,
            downstream: true,
        };
        body.extend((self.sides.len() < 2 * self.axes).then_some(Stmt { kind: StmtKind::Communicate(exchange), span }));
        body
    }

    fn ghosts(
        &self,
        (axis, direction): Side,
        layers: i64,
        rule: Option<&Rule>,
        adjust: impl FnOnce(&mut Loop),
    ) -> Stmt {
        let span = self.field.span;
        let inwards = |steps: i64| moved(&finest(&self.field), &along(axis, -direction * steps, self.axes));
        // Places count cells inwards from the outermost point.
        let places: Vec<f64> = (0..self.stencil_points(rule)).map(|steps| steps as f64).collect();
        let own = Expr::from(inwards(0));
        let rise = |at: f64, derivative: usize| -> Expr {
            let terms = weights(&places, at, derivative).into_iter().zip(0..).skip(1);
            terms
                .map(|(weight, steps)| weight * (Expr::from(inwards(steps)) - own.clone()))
                .fold(real(0.0, span), |a, b| a + b)
        };
        // The multiple of the polynomial that is zero at all those points which makes the condition hold.
        let amount = rule.map_or(real(0.0, span), |Rule { value, slope: own_slope, data }| {
            let (wall, slope) = (if self.on_nodes { 0.0 } else { -0.5 }, own_slope.clone() / spacing(axis, span));
            let missing = data.clone() - value.clone() * (own.clone() + rise(wall, 0)) + slope.clone() * rise(wall, 1);
            let weight = product(&places, wall, 0) * value.clone() - product(&places, wall, 1) * slope;
            if self.on_nodes { if_zero(own_slope, real(0.0, span), missing / weight) } else { missing / weight }
        });
        let set = |layer: i64| {
            let at = -layer as f64;
            assign(
                inwards(-layer),
                Expr { span, ..own.clone() + (rise(at, 0) + product(&places, at, 0) * amount.clone()) },
            )
        };
        loop_only(&self.field, Layer::Wall, along(axis, direction, self.axes), (1..=layers).map(set).collect(), adjust)
    }
}

impl Rule {
    pub fn map(&self, change: impl Fn(&Expr) -> Expr) -> Rule {
        Rule { value: change(&self.value), slope: change(&self.slope), data: change(&self.data) }
    }
}

fn rule(field: &Name, Equation { left, right }: &Equation, declared: &Declared) -> Result<Rule> {
    let span = left.span.to(right.span);
    let normal = Name::new("dn(u)", span);
    let formula =
        Expr::binary(BinaryOp::Sub, declared.on_points_of(field, left)?, declared.on_points_of(field, right)?);
    let formula = formula.replace(&mut |node| match node.as_call()? {
        ("dn", [operand]) => unknown_in(operand, &[field]).map(|_| Access::new(normal.clone()).into()),
        _ => None,
    });
    if let Some(other) = formula.find(&mut |node| matches!(node.as_call(), Some(("dn", _)))) {
        return Err(Diagnostic::error(format!("in this `Boundary`, `dn` takes `{field}` alone")).at(other.span));
    }
    let is_beside = |node: &Expr| unknown_in(node, &[field]).is_some_and(|access| access.offset.is_some());
    if degree(&formula, &[field, &normal]) > 1 || formula.find(&mut |node| is_beside(node)).is_some() {
        return Err(Diagnostic::error(format!("a condition must be linear in `{field}` and `dn({field})`")).at(span));
    }
    let [value, slope] =
        [field, &normal].map(|name| derivative(&formula, &|node| unknown_in(node, &[name]).map(|_| real(1.0, span))));
    if is_zero(&value) && is_zero(&slope) {
        return Err(Diagnostic::error(format!("this condition does not fix `{field}`")).at(span));
    }
    Ok(Rule { value, slope, data: Expr { span, ..-constant_part(&formula, &[field, &normal]) } })
}

/// A linear formula with its unknowns zero.
fn constant_part(formula: &Expr, unknowns: &[&Name]) -> Expr {
    let of = |operand: &Expr| constant_part(operand, unknowns);
    match &*formula.kind {
        _ if degree(formula, unknowns) == 0 => formula.clone(),
        ExprKind::Access(_) => real(0.0, formula.span),
        ExprKind::Neg(inner) => -of(inner),
        ExprKind::Binary(BinaryOp::Add, a, b) => of(a) + of(b),
        ExprKind::Binary(BinaryOp::Sub, a, b) => of(a) - of(b),
        ExprKind::Binary(BinaryOp::Mul, a, b) => of(a) * of(b),
        ExprKind::Binary(BinaryOp::Div, a, b) => of(a) / b.clone(),
        _ => formula.map_operands(|operand| Ok(of(operand))).expect("no operand fails"),
    }
}

fn named_sides(lines: &[Wall], knowledge: &Knowledge) -> Result<Vec<Side>> {
    let mut named = Vec::new();
    let known = SIDES[..knowledge.axes].as_flattened();
    for Name { text, span } in
        lines.iter().flat_map(|line| if let Place::Sides(sides) = &line.place { &sides[..] } else { &[] })
    {
        let title = match side(text).map(|side| side.0) {
            _ if named.contains(&text.as_str()) => format!("`{text}` has a condition already"),
            _ if text != "all" && !known.contains(&text.as_str()) => {
                format!("`{text}` is not a side; the domain has {} and `all`", known.join(", "))
            }
            Some(axis) if knowledge.is_periodic(axis) => format!("`{text}` is periodic, so it takes no condition"),
            _ => {
                named.push(text.as_str());
                continue;
            }
        };
        return Err(Diagnostic::error(title).at(*span));
    }
    Ok(named.into_iter().filter_map(side).collect())
}
