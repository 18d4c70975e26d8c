//! Stencils as values of the checker: their arithmetic, and their expansion into sums of shifted reads.
//!
//! Before: `r = f - D * u`, where `D` is `{ [-1] => -0.5, [1] => 0.5 }`
//! After:  `r = f - (-0.5 * u[-1] + 0.5 * u[1])`

use super::expr::Operand;
use super::fields::Place;
use super::functions::argument_count;
use super::symbols::Namespace;
use super::{Checker, Scope};
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::*;
use crate::limits;
use crate::syntax::ast::{self, BinaryOp, Entry};

pub const FUNCTIONS: [&str; 5] = ["diag", "diag_inv", "frozen", "transpose", "kron"];

#[derive(Clone)]
pub struct Stencil {
    /// Multiplies the whole sum.
    factor: Option<Expr>,
    form: Form,
}

#[derive(Clone)]
enum Form {
    /// With the number of axes that the entries name.
    Taps(Vec<Tap>, usize),
    Default {
        scale: Scale,
        localisation: ast::Localisation,
        rule: Rule,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum Rule {
    Linear,
    Integral,
    Aggregate,
}

#[derive(Clone)]
struct Tap {
    /// None in the offset form, where the levels of loop and field give the scale.
    scale: Option<Scale>,
    offset: Offset,
    weight: Expr,
}

pub fn no_entry(span: Span) -> Diagnostic {
    Diagnostic::error("the stencil has no entry at this offset").at(span)
}

impl Stencil {
    fn of(taps: Vec<Tap>, axes: usize) -> Stencil {
        Stencil { factor: None, form: Form::Taps(taps, axes) }
    }

    pub fn weight_at(self, offset: Offset, span: Span) -> Result<Expr> {
        let Form::Taps(taps, _) = self.form else { return Err(no_entry(span)) };
        let weights = taps.into_iter().filter(|tap| tap.offset == offset).map(|tap| tap.weight);
        let weight = weights.reduce(|a, b| widened(Op::Add, a, b)).ok_or_else(|| no_entry(span))?;
        Ok(self.factor.into_iter().fold(weight, |weight, factor| widened(Op::Mul, factor, weight)).at(span))
    }

    /// The entries, with the factor multiplied in.
    fn taps(self, span: Span) -> Result<(Vec<Tap>, usize)> {
        let Form::Taps(taps, axes) = self.form else {
            return Err(Diagnostic::unsupported("combining a default transfer with another stencil", span));
        };
        let scale = |tap: Tap| Tap {
            weight: self.factor.iter().fold(tap.weight, |w, f| widened(Op::Mul, f.clone(), w)),
            ..tap
        };
        Ok((taps.into_iter().map(scale).collect(), axes))
    }
}

fn widened(op: Op, a: Expr, b: Expr) -> Expr {
    let ty = a.ty().max(b.ty());
    Expr::op(op, [a.converted(ty), b.converted(ty)])
}

impl<'a> Checker<'a> {
    pub(super) fn stencil(&mut self, stencil: &'a ast::Stencil, span: Span, scope: Scope) -> Result<Stencil> {
        match stencil {
            ast::Stencil::Entries(entries) if entries.is_empty() || entries.len() > limits::STENCIL_ENTRIES => {
                Err(Diagnostic::error(format!("a stencil has 1 to {} entries", limits::STENCIL_ENTRIES)).at(span))
            }
            ast::Stencil::Entries(entries) => {
                let named = |entry: &Entry| match entry {
                    Entry::Offset(offset, _) => offset.len(),
                    Entry::Mapping { from, .. } => from.len(),
                };
                let taps = entries.iter().map(|entry| self.tap(entry, scope)).collect::<Result<_>>()?;
                Ok(Stencil::of(taps, entries.iter().map(named).max().unwrap_or(0).min(self.axes)))
            }
            ast::Stencil::Default { restricts, localisation, rule } => {
                let rule = match rule.text.as_str() {
                    "integral_linear" if *restricts => Rule::Integral,
                    "linear" | "integral_linear" => Rule::Linear,
                    "aggregate" if *localisation == ast::Localisation::Cell => Rule::Aggregate,
                    _ => {
                        let title = "expected \"linear\", \"integral_linear\" or, on cells, \"aggregate\"";
                        return Err(Diagnostic::error(title).at(rule.span));
                    }
                };
                let scale = if *restricts { Scale::Double } else { Scale::Half };
                Ok(Stencil { factor: None, form: Form::Default { scale, localisation: *localisation, rule } })
            }
            ast::Stencil::From(expr) => self.stencil_operand(expr, scope),
            ast::Stencil::Template { .. } => Err(Diagnostic::unsupported("stencil templates", span)),
        }
    }

    fn tap(&mut self, entry: &'a Entry, scope: Scope) -> Result<Tap> {
        let (Entry::Offset(_, weight) | Entry::Mapping { weight, .. }) = entry;
        let (scale, offset) = match entry {
            Entry::Offset(offset, _) => (None, offset.clone()),
            Entry::Mapping { to, from, .. } => {
                let maps = to.iter().zip(from).enumerate().map(|(axis, (to, from))| index_map(axis, to, from));
                let maps = maps.collect::<Option<Vec<_>>>().filter(|maps| !maps.is_empty() && to.len() == from.len());
                let maps = maps.filter(|maps| maps.iter().all(|map| map.0 == maps[0].0)).ok_or_else(|| {
                    Diagnostic::error(
                        "this entry does not map each index to `i + k`, `2 * i + k` or `(i + k) / 2` alike",
                    )
                    .at(from.first().unwrap_or(weight).span)
                })?;
                (Some(maps[0].0), maps.iter().map(|map| map.1).collect())
            }
        };
        let offset = self.add_offset(Offset::default(), &Some(offset), weight.span)?;
        let value = self.value(weight, scope)?;
        Ok(Tap { scale, offset, weight: self.unify(vec![value], self.real)?.remove(0) })
    }

    /// Like `operand`, but a stencil field counts as a stencil.
    pub(super) fn stencil_or_other(&mut self, expr: &'a ast::Expr, scope: Scope) -> Result<Operand<'a>> {
        let operand = self.operand(expr, scope)?;
        let Operand::Field(place @ Place { component: None, .. }) = &operand else { return Ok(operand) };
        let Some(entries) = &place.field.entries else { return Ok(operand) };
        let mut taps = Vec::new();
        for (component, offset) in entries.iter().enumerate() {
            let access = self.locate(&Place { component: Some(component), ..place.clone() })?;
            taps.push(Tap { scale: None, offset: *offset, weight: self.load(access, place.span) });
        }
        Ok(Operand::Stencil(Stencil::of(taps, self.axes)))
    }

    fn stencil_operand(&mut self, expr: &'a ast::Expr, scope: Scope) -> Result<Stencil> {
        match self.stencil_or_other(expr, scope)? {
            Operand::Stencil(stencil) => Ok(stencil),
            _ => Err(Diagnostic::error("expected a stencil").at(expr.span)),
        }
    }

    pub(super) fn scaled(&mut self, stencil: Stencil, op: Op, by: Expr) -> Result<Stencil> {
        let span = by.span;
        let factor = match stencil.factor {
            None if op == Op::Mul => self.unify(vec![by], Type::Int)?.remove(0),
            old => {
                let old = old.unwrap_or(Expr::int(1, span));
                // Weights are Reals, so `-A / 2` keeps its remainder.
                let old = if op == Op::Div && !old.ty().is_real() { self.convert(old, self.real)? } else { old };
                self.arithmetic(op, vec![old, by], span)?
            }
        };
        Ok(Stencil { factor: Some(factor), ..stencil })
    }

    pub(super) fn stencil_arithmetic(
        &mut self,
        op: BinaryOp,
        a: Operand<'a>,
        b: Operand<'a>,
        span: Span,
    ) -> Result<Operand<'a>> {
        let wrong = || Diagnostic::error(format!("`{}` cannot combine these", op.text())).at(span);
        let stencil = match (op, a, b) {
            (BinaryOp::Mul, Operand::Stencil(stencil), Operand::Field(place)) => {
                return self.apply(stencil, &place, span).map(Operand::Value);
            }
            (BinaryOp::Mul, Operand::Stencil(outer), Operand::Stencil(inner)) => {
                self.product(outer, inner, false, span)?
            }
            (BinaryOp::Add | BinaryOp::Sub, Operand::Stencil(a), Operand::Stencil(b)) => {
                let b = if op == BinaryOp::Sub { self.scaled(b, Op::Mul, Expr::int(-1, span))? } else { b };
                let ((a, a_axes), (b, b_axes)) = (a.taps(span)?, b.taps(span)?);
                Stencil::of(merged(a.into_iter().chain(b)), a_axes.max(b_axes))
            }
            (BinaryOp::Mul, factor, Operand::Stencil(stencil)) => {
                self.value_of(factor, span).and_then(|factor| self.scaled(stencil, Op::Mul, factor))?
            }
            (BinaryOp::Mul | BinaryOp::Div, Operand::Stencil(stencil), factor) => {
                let factor = self.value_of(factor, span)?;
                if factor.reads_field() {
                    let error = Diagnostic::error("a stencil applies to a field, not to an expression").at(factor.span);
                    return Err(error.help("apply it to each field, or store the expression in a field first"));
                }
                self.scaled(stencil, if op == BinaryOp::Mul { Op::Mul } else { Op::Div }, factor)?
            }
            _ => return Err(wrong().help("apply the stencil to a field first, as in `(A * u)`")),
        };
        Ok(Operand::Stencil(stencil))
    }

    /// `inner`, then `outer`. In a Kronecker product the axes of `inner` follow those of `outer`.
    fn product(&mut self, outer: Stencil, inner: Stencil, kronecker: bool, span: Span) -> Result<Stencil> {
        let ((outer, outer_axes), (inner, inner_axes)) = (outer.taps(span)?, inner.taps(span)?);
        let axes = if kronecker { outer_axes + inner_axes } else { outer_axes.max(inner_axes) };
        if axes > self.axes || outer.len() * inner.len() > limits::STENCIL_ENTRIES {
            return Err(Diagnostic::error("this product has too many axes or entries").at(span));
        }
        let mut taps = Vec::new();
        for (a, b) in outer.iter().flat_map(|a| inner.iter().map(move |b| (a, b))) {
            let maps = |tap: &Tap| tap.scale.filter(|scale| *scale != Scale::Same);
            if maps(a) != maps(b) || (maps(a).is_some() && !kronecker) {
                return Err(Diagnostic::unsupported("products of stencils that map between levels", span));
            }
            let mut moved = b.offset;
            moved.rotate_right(if kronecker { outer_axes } else { 0 });
            let offset = self.add_offset(a.offset, &Some(moved.into()), span)?;
            taps.push(Tap { scale: maps(a), offset, weight: widened(Op::Mul, a.weight.clone(), b.weight.clone()) });
        }
        Ok(Stencil::of(merged(taps.into_iter()), axes))
    }

    fn apply(&mut self, stencil: Stencil, place: &Place<'a>, span: Span) -> Result<Expr> {
        let sum = match stencil.form {
            Form::Default { scale, localisation, rule } => self.transfer(scale, localisation, rule, place, span)?,
            Form::Taps(taps, _) => {
                let terms = taps.into_iter().map(|tap| self.term(tap, place, span)).collect::<Result<Vec<_>>>()?;
                terms.into_iter().reduce(|sum, term| widened(Op::Add, sum, term)).expect("a stencil has entries")
            }
        };
        stencil.factor.into_iter().try_fold(sum, |sum, factor| self.arithmetic(Op::Mul, vec![factor, sum], span))
    }

    fn term(&mut self, tap: Tap, place: &Place<'a>, span: Span) -> Result<Expr> {
        let mut access = self.locate(place)?;
        if tap.scale.is_some_and(|scale| scale != access.scale) {
            return Err(wrong_level(tap.scale.unwrap_or(Scale::Same), place));
        }
        let per_step = if tap.scale.is_none() && access.scale == Scale::Half { 2 } else { 1 };
        access.offset = std::array::from_fn(|axis| access.offset[axis] + per_step * tap.offset[axis]);
        let term = self.arithmetic(Op::Mul, vec![tap.weight, self.load(access, place.span)], span)?;
        if tap.scale != Some(Scale::Half) {
            return Ok(term);
        }
        // The entry counts only where it lands on a coarse point.
        let lands = |axis: usize| {
            let parity = Expr::op(Op::Rem, [Expr::index(axis, span).plus(tap.offset[axis]), Expr::int(2, span)]);
            Expr::op(Op::Equal, [parity, Expr::int(0, span)])
        };
        let everywhere = (0..self.axes).map(lands).fold(Expr::boolean(true, span), |a, b| Expr::op(Op::And, [a, b]));
        Ok(Expr::op(Op::Select, [everywhere, term.clone(), Expr::zero(term.ty(), span)]))
    }

    fn transfer(
        &mut self,
        scale: Scale,
        on: ast::Localisation,
        rule: Rule,
        place: &Place<'a>,
        span: Span,
    ) -> Result<Expr> {
        let (source, level) = (self.locate_unscaled(place)?, self.point(span)?.level);
        if source.scale != scale || source.level.offset - level.offset > 1 {
            return Err(wrong_level(scale, place));
        }
        let ty = self.program.fields[source.field].element;
        if !ty.is_real() {
            return Err(Diagnostic::error("a default transfer needs a field of Reals").at(place.span));
        }
        let on_nodes = std::array::from_fn(|axis| axis < self.axes && on.is_node_like(axis));
        let mean = Expr::leaf(
            ExprKind::Transfer(Transfer { source, on_nodes, aggregates: rule == Rule::Aggregate }),
            ty,
            span,
        );
        let cells = |level, axis| Expr::leaf(ExprKind::Cells(level, axis), Type::Int, span).converted(ty);
        let ratios = (0..self.axes)
            .filter(|_| rule == Rule::Integral)
            .map(|axis| Expr::op(Op::Div, [cells(source.level, axis), cells(level, axis)]));
        let volume = ratios.reduce(|a, b| Expr::op(Op::Mul, [a, b]));
        Ok(volume.into_iter().fold(mean, |mean, volume| Expr::op(Op::Mul, [volume, mean])))
    }

    /// ExaStencils takes the diagonal of a plain stencil at the loop's point, whatever its offset.
    fn diagonal_scope(&self, stencil: &'a ast::Expr, scope: Scope) -> Result<Scope> {
        let is_plain = |access: &&'a ast::Access| {
            let declared = self.symbols.named(Namespace::Value, &access.name.text);
            declared.iter().any(|symbol| matches!(symbol.decl.kind, ast::DeclKind::Stencil(_)))
        };
        let Some(access) = stencil.as_access().filter(is_plain).filter(|access| self.is_classic(access.span)) else {
            return Ok(scope);
        };
        let written = self.add_offset(Offset::default(), &access.offset, access.span)?;
        Ok(Scope { shift: written.map(|steps| -steps), ..scope })
    }

    pub(super) fn call_or_stencil_function(
        &mut self,
        call: &'a ast::Call,
        span: Span,
        scope: Scope,
    ) -> Result<Operand<'a>> {
        let name = call.name.text.as_str();
        if !FUNCTIONS.contains(&name) || !self.symbols.named(Namespace::Function, name).is_empty() {
            return self.call(call, span, scope).map(Operand::Value);
        }
        let count = if name == "kron" { 2 } else { 1 };
        argument_count(call, count..=count, span)?;
        if name == "frozen" {
            return self.operand(&call.arguments[0], scope);
        }
        let scope = if name.starts_with("diag") { self.diagonal_scope(&call.arguments[0], scope)? } else { scope };
        let stencil = self.stencil_operand(&call.arguments[0], scope)?;
        Ok(match name {
            "kron" => {
                let inner = self.stencil_operand(&call.arguments[1], scope)?;
                Operand::Stencil(self.product(stencil, inner, true, span)?)
            }
            "transpose" => {
                let (taps, axes) = stencil.taps(span)?;
                let reverse = |scale| [Scale::Same, Scale::Half, Scale::Double][scale as usize];
                let turned =
                    |tap: Tap| Tap { scale: tap.scale.map(reverse), offset: tap.offset.map(|steps| -steps), ..tap };
                Operand::Stencil(Stencil::of(taps.into_iter().map(turned).collect(), axes))
            }
            _ => {
                let centre = stencil.weight_at(Offset::default(), span)?;
                Operand::Value(if name == "diag" {
                    centre
                } else {
                    Expr::op(Op::Div, [Expr::number(1.0, centre.ty(), span), centre])
                })
            }
        })
    }
}

fn wrong_level(scale: Scale, place: &Place) -> Diagnostic {
    let wanted = match scale {
        Scale::Same => "the loop's own level",
        Scale::Double => "the level above the loop's",
        Scale::Half => "the level below the loop's",
    };
    Diagnostic::error(format!("this stencil reads a field on {wanted}")).at(place.span)
}

/// Adds the weights of entries at one position.
fn merged(taps: impl Iterator<Item = Tap>) -> Vec<Tap> {
    let (mut sum, mut places) = (Vec::<Tap>::new(), std::collections::HashMap::new());
    for tap in taps {
        match *places.entry((tap.scale, tap.offset)).or_insert(sum.len()) {
            at if at < sum.len() => sum[at].weight = widened(Op::Add, sum[at].weight.clone(), tap.weight),
            _ => sum.push(tap),
        }
    }
    sum
}

/// The scale and offset of `[i] from [m(i)]` along one axis. `m` is evaluated in real arithmetic.
pub fn index_map(axis: usize, to: &ast::Expr, from: &ast::Expr) -> Option<(Scale, i64)> {
    let index = format!("i{axis}");
    let (slope, intercept) = affine(from, &index).filter(|_| affine(to, &index) == Some((1.0, 0.0)))?;
    let (scale, offset) = match slope {
        1.0 => (Scale::Same, intercept),
        2.0 => (Scale::Double, intercept),
        0.5 => (Scale::Half, 2.0 * intercept),
        _ => return None,
    };
    (offset.fract() == 0.0).then_some((scale, (offset as i32).into()))
}

/// The slope and the intercept.
fn affine(expr: &ast::Expr, index: &str) -> Option<(f64, f64)> {
    match &*expr.kind {
        ast::ExprKind::Access(access) => (access.name.text == index).then_some((1.0, 0.0)),
        ast::ExprKind::Neg(inner) => affine(inner, index).map(|(slope, intercept)| (-slope, -intercept)),
        ast::ExprKind::Binary(op, left, right) => match (op, affine(left, index)?, affine(right, index)?) {
            (BinaryOp::Add, a, b) => Some((a.0 + b.0, a.1 + b.1)),
            (BinaryOp::Sub, a, b) => Some((a.0 - b.0, a.1 - b.1)),
            (BinaryOp::Mul, (0.0, factor), a) | (BinaryOp::Mul, a, (0.0, factor)) => Some((a.0 * factor, a.1 * factor)),
            (BinaryOp::Div, a, (0.0, divisor)) => Some((a.0 / divisor, a.1 / divisor)),
            _ => None,
        },
        _ => expr.as_number().map(|value| (0.0, value)),
    }
}
