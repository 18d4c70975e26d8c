//! Multiplies once by each weight of a sum over fields, and by a reciprocal where the divisor is the same everywhere.
//!
//! Before: `r = w * u[-1] + c * u + w * u[1] - f / h`
//! After:  `r = w * (u[-1] + u[1]) + c * u - 1 / h * f`
//!
//! Terms of one weight keep their order, and parentheses stay, so a difference of neighbours remains exact.

use std::collections::HashMap;

use crate::analysis::Usage;
use crate::ir::*;
use crate::options::Options;

pub fn run(program: &mut Program, _: &Options) -> usize {
    let mut matches = 0;
    rewrite_sweeps(program, |sweep, _| {
        let usage = Usage::of(&sweep.body);
        if !usage.has_effect {
            let mut gatherer = Gatherer { usage: &usage, matches: &mut matches };
            rewrite_exprs(&mut sweep.body, &mut |expr| gatherer.expr(expr));
        }
        Vec::new()
    });
    matches
}

struct Gatherer<'a> {
    usage: &'a Usage,
    matches: &'a mut usize,
}

/// An expression, and whether it is subtracted.
type Signed = (Expr, bool);

impl Gatherer<'_> {
    fn expr(&mut self, expr: &Expr) -> Expr {
        if !expr.reads_field() {
            return expr.clone();
        }
        match expr.as_op().filter(|_| expr.ty().is_real()) {
            Some((Op::Add | Op::Sub, _)) => self.sum(expr).at(expr.span),
            Some((Op::Div, [dividend, divisor])) if self.usage.is_invariant(divisor) => {
                *self.matches += 1;
                let reciprocal = Expr::op(Op::Div, [Expr::number(1.0, expr.ty(), divisor.span), divisor.clone()]);
                Expr::op(Op::Mul, [reciprocal, self.expr(dividend)]).at(expr.span)
            }
            _ => expr.map_operands(|operand| self.expr(operand)),
        }
    }

    fn sum(&mut self, mut rest: &Expr) -> Expr {
        let mut terms = Vec::new();
        while let Some((op @ (Op::Add | Op::Sub), [left, right])) = rest.as_op().filter(|_| rest.reads_field()) {
            terms.push((self.expr(right), op == Op::Sub));
            rest = left;
        }
        terms.push((self.expr(rest), false));
        let (mut groups, mut places) = (Vec::<(Option<Expr>, Vec<Signed>)>::new(), HashMap::new());
        for term in terms.into_iter().rev() {
            let (weight, factor) = split(term);
            match *places.entry(weight.clone()).or_insert(groups.len()) {
                at if at == groups.len() => groups.push((weight, vec![factor])),
                at => {
                    *self.matches += usize::from(weight.is_some());
                    groups[at].1.push(factor);
                }
            }
        }
        let weighted = groups.into_iter().map(|(weight, factors)| {
            let (sum, is_negative) = added(factors);
            (weight.into_iter().fold(sum, |sum, weight| Expr::op(Op::Mul, [weight, sum])), is_negative)
        });
        match added(weighted.collect()) {
            (sum, true) => Expr::op(Op::Neg, [sum]),
            (sum, false) => sum,
        }
    }
}

/// The weight, if there is one, and what it multiplies.
fn split((term, is_negative): Signed) -> (Option<Expr>, Signed) {
    match term.as_op() {
        Some((Op::Neg, [inner])) => split((inner.clone(), !is_negative)),
        Some((Op::Mul, [weight, factor] | [factor, weight])) if factor.reads_field() && !weight.reads_field() => {
            let flips = weight.as_number().is_some_and(|value| value < 0.0);
            let weight = if flips { Expr::op(Op::Neg, [weight.clone()]) } else { weight.clone() };
            (Some(weight), (factor.clone(), is_negative != flips))
        }
        _ => (None, (term, is_negative)),
    }
}

/// The sum, with the sign of its first term taken out.
fn added(terms: Vec<Signed>) -> Signed {
    let join = |(sum, sign): Signed, (term, own): Signed| {
        (Expr::op(if own == sign { Op::Add } else { Op::Sub }, [sum, term]), sign)
    };
    terms.into_iter().reduce(join).expect("a sum has a term")
}
