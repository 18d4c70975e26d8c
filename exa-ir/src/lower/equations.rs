//! From equations to layer 2: fields get a level and a domain, initial values become a function that runs at
//! construction, and derivatives differences.

use super::Context;
use super::algebra::real;
use super::declared::{Declared, assign, finest, function, global_expr, loop_only, on_finest};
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
            DeclKind::Equation { order, sides } => {
                let solve =
                    self.solves().find(|solve| solve.equations.iter().any(|equation| equation.text == name.text));
                let unknown = solve.map(|solve| &solve.unknowns[0]);
                let Some((unknown, localisation)) =
                    unknown.and_then(|name| Some((name, self.declared.localisation(&name.text)?)))
                else {
                    out.extend(solve.map(|_| decl.clone()));
                    return Ok(());
                };
                if !matches!(order, None | Some(2 | 4 | 6 | 8)) {
                    return Err(Diagnostic::error("the order is 2, 4, 6 or 8").at(span));
                }
                let differences = Differences {
                    declared: &self.declared,
                    knowledge: self.knowledge,
                    order: order.unwrap_or(2),
                    points: unknown,
                    on_nodes: localisation == Localisation::Node,
                };
                let [left, right] = [&sides.left, &sides.right].map(|side| {
                    self.declared.on_points_of(unknown, side).and_then(|side| differences.discretise(&side))
                });
                out.push(Decl {
                    kind: DeclKind::Equation { order: *order, sides: Equation { left: left?, right: right? } },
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

    fn initial_values(&self, out: &mut Vec<Decl>) -> Result<()> {
        let with_values = self.decls.iter().filter_map(|decl| match &decl.kind {
            DeclKind::GridField { domain: None, value: Some(value), .. } => Some((decl, value)),
            _ => None,
        });
        let mut body = Vec::new();
        for (decl, value) in self.declared.in_reading_order(with_values.collect())? {
            self.declared.on_points_of(&decl.name, value)?;
            if let Some(own) = self.declared.fields_read(value).iter().find(|read| read.name.text == decl.name.text) {
                return Err(Diagnostic::error(format!("the initial value of `{}` reads the field itself", decl.name))
                    .at(own.span));
            }
            let set = assign(finest(&decl.name), value.clone());
            body.push(loop_only(&decl.name, Layer::Duplicate, vec![0; self.knowledge.axes], vec![set], |_| {}));
        }
        let Some(span) = body.first().map(|stmt| stmt.span) else { return Ok(()) };
        match out.iter_mut().find(|decl| decl.name.text == SETUP_HOOK).map(|decl| &mut decl.kind) {
            Some(DeclKind::Function(own)) => drop(own.body.splice(0..0, body)),
            _ => out.push(function(Name::new(SETUP_HOOK, span), None, true, body)),
        }
        Ok(())
    }
}
