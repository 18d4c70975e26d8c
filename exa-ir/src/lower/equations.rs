//! From equations to layer 2: fields get a level and a domain, walls become a boundary routine, initial values a
//! function that runs at construction, and derivatives differences.

use super::Context;
use super::algebra::{Linear, negated, quotient, real};
use super::declared::{Declared, assign, finest, function, global_expr, on_finest};
use super::derivatives::Differences;
use crate::check::SETUP_HOOK;
use crate::diagnostic::{Diagnostic, Result};
use crate::knowledge::Knowledge;
use crate::syntax::ast::*;

pub fn lower(mut decls: Vec<Decl>, context: &mut Context) -> Vec<Decl> {
    let original = decls.clone();
    let declared = Declared::new(&original);
    for decl in decls.iter_mut().filter(|decl| !context.sources.dialect(decl.name.span).is_classic()) {
        for expr in formulas(&mut decl.kind) {
            *expr = in_reals(expr, &declared).expect("the rewrite has no failing case");
        }
    }
    let lowering = Lowering { decls: &decls, declared: Declared::new(&decls), knowledge: context.knowledge };
    let mut lowered = Vec::new();
    for decl in &decls {
        context.diagnostics.take(lowering.declaration(decl, &mut lowered));
    }
    context.diagnostics.take(lowering.initial_values(&mut lowered));
    lowered.sort_by_key(|decl| matches!(decl.kind, DeclKind::Export));
    lowered
}

/// The expressions of a declaration that are read as mathematics.
fn formulas(kind: &mut DeclKind) -> Vec<&mut Expr> {
    match kind {
        DeclKind::Domain { lower, upper, .. } => lower.iter_mut().chain(upper).collect(),
        DeclKind::Let(value)
        | DeclKind::Param { value, ty: None | Some(Type::Real | Type::Double | Type::Float) }
        | DeclKind::GridField { value: Some(value), domain: None, .. } => vec![value],
        DeclKind::Equation { sides, .. } => vec![&mut sides.left, &mut sides.right],
        DeclKind::Boundary(walls) => {
            walls.iter_mut().flat_map(|wall| [&mut wall.equation.left, &mut wall.equation.right]).collect()
        }
        DeclKind::Solve(solve) => {
            solve.options.iter_mut().filter(|o| o.0.text == "tolerance").map(|o| &mut o.1).collect()
        }
        _ => Vec::new(),
    }
}

/// Makes each whole number a Real, so that `1/2` is a half and no product overflows.
fn in_reals(expr: &Expr, declared: &Declared) -> Result<Expr> {
    let ty = match &*expr.kind {
        ExprKind::Int(value) => return Ok(real(*value as f64, expr.span)),
        ExprKind::Binary(BinaryOp::Pow, base, exponent) if exponent.as_number().is_some() => {
            return Ok(Expr::new(
                ExprKind::Binary(BinaryOp::Pow, in_reals(base, declared)?, exponent.clone()),
                expr.span,
            ));
        }
        ExprKind::Call(call) if call.name.text == "Real" => {
            return expr.map_operands(|e| e.map_operands(|e| in_reals(e, declared)));
        }
        ExprKind::Call(call) if call.name.text == "Int" => Some(&Type::Int),
        ExprKind::Call(call) => declared.function(&call.name.text).and_then(|function| function.result.as_ref()),
        ExprKind::Access(Access { name, .. }) => match declared.value(&name.text) {
            Some(
                DeclKind::Param { ty, .. } | DeclKind::GridField { ty, .. } | DeclKind::Global(Binding { ty, .. }),
            ) => ty.as_ref(),
            None if ["nx", "ny", "nz", "i0", "i1", "i2"].contains(&name.text.as_str()) => Some(&Type::Int),
            _ => None,
        },
        _ => None,
    };
    let rewritten = expr.map_operands(|operand| in_reals(operand, declared))?;
    Ok(if ty == Some(&Type::Int) { Expr::call("Real", vec![rewritten], expr.span) } else { rewritten })
}

struct Lowering<'a> {
    decls: &'a [Decl],
    declared: Declared<'a>,
    knowledge: &'a Knowledge,
}

impl Lowering<'_> {
    fn solves(&self) -> impl Iterator<Item = &Solve> {
        self.decls.iter().filter_map(|decl| if let DeclKind::Solve(solve) = &decl.kind { Some(solve) } else { None })
    }

    fn declaration(&self, decl: &Decl, out: &mut Vec<Decl>) -> Result<()> {
        let (name, span) = (&decl.name, decl.name.span);
        match &decl.kind {
            DeclKind::Let(text) => out.push(global_expr(name.clone(), None, text.clone())),
            DeclKind::GridField { ty, localisation, domain: None, slots, .. } => {
                if let Some(levels) = &decl.levels {
                    return Err(
                        Diagnostic::error("a field with levels names its domain, as in `on Node of d`").at(levels.span)
                    );
                }
                let domain =
                    self.declared.domain.ok_or_else(|| Diagnostic::error("a field needs a `Domain`").at(span))?;
                let (ty, domain) = (ty.clone(), Some(domain.clone()));
                let kind = DeclKind::GridField { ty, localisation: *localisation, domain, slots: *slots, value: None };
                out.push(Decl { name: name.clone(), levels: on_finest(span), kind });
                out.push(Decl { name: name.clone(), levels: None, kind: DeclKind::Export });
            }
            DeclKind::Boundary(walls) => self.boundary(name, walls, out)?,
            DeclKind::Equation { order, sides } => {
                let solve =
                    self.solves().find(|solve| solve.equations.iter().any(|equation| equation.text == name.text));
                let Some(solve) = solve else { return Ok(()) };
                match order {
                    None | Some(2) => {}
                    Some(4 | 6 | 8) => return Err(Diagnostic::unsupported("orders above 2", span)),
                    Some(_) => return Err(Diagnostic::error("the order is 2, 4, 6 or 8").at(span)),
                }
                let differences = Differences { declared: &self.declared, axes: self.knowledge.axes };
                let [left, right] = [&sides.left, &sides.right].map(|side| {
                    self.on_points_of(&solve.unknowns[0], side).and_then(|side| differences.discretise(&side))
                });
                out.push(Decl {
                    kind: DeclKind::Equation { order: None, sides: Equation { left: left?, right: right? } },
                    ..decl.clone()
                });
            }
            DeclKind::ContinuousField { .. }
            | DeclKind::ContinuousBoundary { .. }
            | DeclKind::Operator(_)
            | DeclKind::Discretise(_) => {
                return Err(Diagnostic::unsupported("ExaSlang's layer 1", span));
            }
            _ => out.push(decl.clone()),
        }
        Ok(())
    }

    fn localisation(&self, field: &str) -> Option<Localisation> {
        if let DeclKind::GridField { localisation, .. } = self.declared.value(field)? {
            Some(*localisation)
        } else {
            None
        }
    }

    /// The expression, expanded, if all fields in it have the points of `field`.
    fn on_points_of(&self, field: &Name, expr: &Expr) -> Result<Expr> {
        let expanded = self.declared.expanded(expr)?;
        let own = self.localisation(&field.text);
        let lies_elsewhere =
            |access: &Access| own.zip(self.localisation(&access.name.text)).is_some_and(|(a, b)| a != b);
        match expanded.find(&mut |node| node.as_access().is_some_and(lies_elsewhere)) {
            Some(other) => Err(Diagnostic::unsupported("formulas that mix fields on nodes and on cells", other.span)),
            None => Ok(expanded),
        }
    }

    /// Sets all points of the field on the side `direction`, or everywhere if that is zero.
    fn fill(field: &Name, direction: Offset, value: Expr) -> Stmt {
        let span = value.span;
        let only = Some(Region { layer: Layer::Duplicate, direction, on_boundary: false });
        Stmt {
            kind: StmtKind::Loop(Box::new(Loop {
                only,
                ..Loop::over(finest(field), vec![assign(finest(field), value)])
            })),
            span,
        }
    }

    fn initial_values(&self, out: &mut Vec<Decl>) -> Result<()> {
        let with_values = self.decls.iter().filter_map(|decl| match &decl.kind {
            DeclKind::GridField { domain: None, value: Some(value), .. } => Some((decl, value)),
            _ => None,
        });
        let mut body = Vec::new();
        for (decl, value) in self.declared.in_reading_order(with_values.collect())? {
            self.on_points_of(&decl.name, value)?;
            if let Some(own) = self.declared.fields_read(value).iter().find(|read| read.name.text == decl.name.text) {
                return Err(Diagnostic::error(format!("the initial value of `{}` reads the field itself", decl.name))
                    .at(own.span));
            }
            body.push(Self::fill(&decl.name, vec![0; self.knowledge.axes], value.clone()));
        }
        let Some(span) = body.first().map(|stmt| stmt.span) else { return Ok(()) };
        match out.iter_mut().find(|decl| decl.name.text == SETUP_HOOK).map(|decl| &mut decl.kind) {
            Some(DeclKind::Function(own)) => drop(own.body.splice(0..0, body)),
            _ => out.push(function(Name::new(SETUP_HOOK, span), None, true, body)),
        }
        Ok(())
    }

    fn boundary(&self, field: &Name, walls: &[Wall], out: &mut Vec<Decl>) -> Result<()> {
        let (span, axes) = (field.span, self.knowledge.axes);
        match self.localisation(&field.text).ok_or_else(|| self.declared.no_field(field))? {
            Localisation::Node => {}
            _ => return Err(Diagnostic::unsupported("a `Boundary` of a field that is not on nodes", span)),
        }
        if let Some(first) =
            out.iter().find(|decl| matches!(decl.kind, DeclKind::OnBoundary(_)) && decl.name.text == field.text)
        {
            return Err(Diagnostic::error(format!("`{field}` has two boundaries"))
                .at(span)
                .label(first.name.span, "the first"));
        }
        let named = self.named_sides(walls)?;
        let walled = SIDES[..axes].iter().enumerate().filter(|(axis, _)| !self.knowledge.is_periodic(*axis));
        let mut unnamed: Vec<&str> =
            walled.flat_map(|(_, sides)| *sides).filter(|side| !named.contains(side)).collect();
        let mut body = Vec::new();
        for Wall { place, equation } in walls {
            let Place::Sides(sides) = place else { unreachable!("`named_sides` refuses the other kind") };
            let value = self.fixed_value(field, equation)?;
            for written in sides {
                let sides =
                    if written.text == "all" { std::mem::take(&mut unnamed) } else { vec![written.text.as_str()] };
                let directions =
                    sides.into_iter().filter_map(side).map(|(axis, direction)| along(axis, direction, axes));
                body.extend(directions.map(|direction| Self::fill(field, direction, value.clone())));
            }
        }
        if !unnamed.is_empty()
            && self.solves().any(|solve| solve.unknowns.iter().any(|unknown| unknown.text == field.text))
        {
            return Err(Diagnostic::error(format!("`{field}` has no condition on: {}", unnamed.join(", ")))
                .at(span)
                .help(format!("add a line such as `all : {field} == 0` for the sides that are not named")));
        }
        let routine = Name::new(self.declared.free_prefix(&field.text, &["walls"]) + "walls", span);
        let kind = DeclKind::OnBoundary(Condition::Value(Expr::call(&routine.text, Vec::new(), span)));
        out.extend([Decl { name: field.clone(), levels: on_finest(span), kind }, function(routine, None, true, body)]);
        Ok(())
    }

    fn named_sides<'w>(&self, walls: &'w [Wall]) -> Result<Vec<&'w str>> {
        let mut named = Vec::new();
        for wall in walls {
            let sides = match &wall.place {
                Place::Sides(sides) => sides,
                Place::Where(condition) => return Err(Diagnostic::unsupported("held regions", condition.span)),
            };
            for Name { text, span } in sides {
                let known = SIDES[..self.knowledge.axes].as_flattened();
                let title = match side(text).map(|side| side.0) {
                    _ if named.contains(&text.as_str()) => format!("`{text}` has a condition already"),
                    _ if text != "all" && !known.contains(&text.as_str()) => {
                        format!("`{text}` is not a side; the domain has {} and `all`", known.join(", "))
                    }
                    Some(axis) if self.knowledge.is_periodic(axis) => {
                        format!("`{text}` is periodic, so it takes no condition")
                    }
                    _ => {
                        named.push(text.as_str());
                        continue;
                    }
                };
                return Err(Diagnostic::error(title).at(*span));
            }
        }
        Ok(named)
    }

    /// Solves a wall's equation for the field.
    fn fixed_value(&self, field: &Name, Equation { left, right }: &Equation) -> Result<Expr> {
        let span = left.span.to(right.span);
        let equation = Equation { left: self.on_points_of(field, left)?, right: self.on_points_of(field, right)? };
        let mut is_flux = |node: &Expr| matches!(&*node.kind, ExprKind::Call(call) if call.name.text == "dn");
        if let Some(flux) = equation.left.find(&mut is_flux).or(equation.right.find(&mut is_flux)) {
            return Err(Diagnostic::unsupported("conditions on the normal derivative", flux.span));
        }
        let Linear { mut terms, rest } = Linear::of(&equation, &field.text, self.knowledge.axes)?;
        match terms
            .remove(&vec![0; self.knowledge.axes])
            .filter(|weight| terms.is_empty() && weight.as_number() != Some(0.0))
        {
            Some(weight) => Ok(Expr { span, ..quotient(rest.map_or(real(0.0, span), negated), weight) }),
            None => Err(Diagnostic::error(format!("this condition does not fix `{field}`")).at(span)),
        }
    }
}
