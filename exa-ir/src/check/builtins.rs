//! The built-in functions.

use super::expr::Operand;
use super::functions::argument_count;
use super::symbols::Namespace;
use super::{Checker, Scope};
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::*;
use crate::knowledge::{Knowledge, Setting};
use crate::source::Dialect;
use crate::syntax::ast;

/// The built-ins whose operands have fixed types: the names, the operation, its operands and its result.
const PLAIN: [(&str, Builtin, &[Type], Type); 13] = [
    ("startTimer", Builtin::StartTimer, &[Type::Text], Type::Unit),
    ("stopTimer", Builtin::StopTimer, &[Type::Text], Type::Unit),
    ("getTotalTime getTotalFromTimer", Builtin::TotalTime, &[Type::Text], Type::F64),
    ("getMeanTime getMeanFromTimer", Builtin::MeanTime, &[Type::Text], Type::F64),
    ("getLastTime getLastFromTimer", Builtin::LastTime, &[Type::Text], Type::F64),
    ("printAllTimers", Builtin::PrintTimers, &[], Type::Unit),
    ("printAllTimersToFile", Builtin::WriteTimers, &[], Type::Unit),
    ("initFieldsWithZero", Builtin::ZeroFields, &[], Type::Unit),
    ("exit", Builtin::Exit, &[Type::Int], Type::Unit),
    ("setPrintPrecision", Builtin::SetPrecision, &[Type::Int], Type::Unit),
    ("reportProgress", Builtin::Progress, &[Type::Int, Type::F64, Type::F64], Type::Unit),
    ("reportSolve", Builtin::Report, &[Type::Int, Type::F64, Type::Bool], Type::Unit),
    ("reportRemoved", Builtin::ReportRemoved, &[Type::F64], Type::Unit),
];

const FAILURES: [(&str, Failure); 6] = [
    ("invalid argument", Failure::InvalidArgument),
    ("not converged", Failure::NotConverged),
    ("diverged", Failure::Diverged),
    ("not finite", Failure::NotFinite),
    ("incompatible", Failure::Incompatible),
    ("other", Failure::Other),
];

/// Their work is done at construction, or by a profiler that is not there.
const WITHOUT_EFFECT: &str = "initGlobals initDomain initGeometry destroyGlobals benchmarkStart benchmarkStop";

const OTHERS: &str = "min max fmin fmax abs exp10 ldexp dot dotProduct inverse compare \
    select Real Double Float Int print printWithReducedPrec \
    printJSON buildString failWith getKnowledge levels levelIndex levelString isOnBoundaryOf native timesWritten";

/// How the names of built-ins start that this version cannot compile.
const UNSUPPORTED: [(&str, &str); 6] = [
    ("evalAt integrateOver", "values and integrals on faces"),
    ("printField writeField readField printVtk", "field files"),
    ("Re Im real imag conj arg polar equal notEqual", "complex values"),
    (
        "cross crossProduct det deter determinant trace norm getElement setElement getSlice setSlice \
         classifyMatShape toMatrix",
        "vector and matrix values",
    ),
    ("getSetting getPlatform", "settings and platform parameters in a program"),
    ("laplace grad div upwind dx dy dz", "derivatives outside an equation"),
];

pub fn names() -> impl Iterator<Item = &'static str> {
    let listed = PLAIN.iter().map(|plain| plain.0).chain([WITHOUT_EFFECT, OTHERS]).flat_map(str::split_whitespace);
    listed.chain(Math::all().map(Math::name)).chain(super::stencil::FUNCTIONS)
}

fn among(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|known| known == name)
}

/// A statement that does nothing.
pub fn nothing(span: Span) -> Expr {
    Expr::zero(Type::Unit, span)
}

impl<'a> Checker<'a> {
    pub(super) fn builtin(&mut self, call: &'a ast::Call, span: Span, scope: Scope) -> Result<Expr> {
        let (name, arguments) = (call.name.text.as_str(), &call.arguments[..]);
        let takes = |least, most| argument_count(call, least..=most, span);
        let effect = |builtin, operands| Ok(Expr::new(ExprKind::Builtin(builtin), operands, Type::Unit, span));
        if let Some((_, builtin, types, result)) = PLAIN.into_iter().find(|plain| among(plain.0, name)) {
            takes(types.len(), types.len())?;
            let operands = arguments.iter().zip(types).map(|(argument, ty)| self.plain_argument(argument, *ty, scope));
            return Ok(Expr::new(ExprKind::Builtin(builtin), operands.collect::<Result<_>>()?, result, span));
        }
        if let Some(side) = name.strip_prefix("isOn").and_then(|rest| rest.strip_suffix("BoundaryOf"))
            && (side.is_empty() || ast::side(&side.to_lowercase()).is_some())
        {
            takes(1, 1)?;
            return self.is_on_boundary(&arguments[0], ast::side(&side.to_lowercase()), scope);
        }
        match name {
            _ if among(WITHOUT_EFFECT, name) => Ok(nothing(span)),
            "print" => {
                let pieces =
                    self.values(arguments, scope)?.into_iter().flat_map(|value| [value, Expr::text(" ", span)]);
                effect(Builtin::Print, pieces.chain([Expr::text("\n", span)]).collect())
            }
            "printWithReducedPrec" => {
                takes(1, 1)?;
                let zero = Expr::number(self.knowledge.real("testing_zeroThreshold"), Type::F64, span);
                let digits = Expr::int(self.knowledge.int("testing_maxPrecision"), span);
                effect(Builtin::PrintReduced, vec![self.value_as(&arguments[0], Type::F64, scope)?, zero, digits])
            }
            "printJSON" if arguments.len() % 2 == 1 => effect(Builtin::WriteJson, self.values(arguments, scope)?),
            "printJSON" => {
                Err(Diagnostic::error("`printJSON` takes a file name, then pairs of keys and values").at(span))
            }
            "failWith" => {
                takes(2, usize::MAX)?;
                let kind = self.constant_text(&arguments[0], scope)?;
                let failure = FAILURES.iter().find(|failure| failure.0 == kind).ok_or_else(|| {
                    let kinds = crate::text::join(FAILURES.iter().map(|failure| format!("{:?}", failure.0)), ", ");
                    Diagnostic::error(format!("expected one of {kinds}")).at(arguments[0].span)
                })?;
                effect(Builtin::Fail(failure.1), self.values(&arguments[1..], scope)?)
            }
            "buildString" | "compare" => {
                Err(Diagnostic::error(format!("`{name}` is a statement, and gives no value")).at(span))
            }
            "timesWritten" => {
                takes(1, 1)?;
                let Operand::Field(place) = self.operand(&arguments[0], scope)? else {
                    return Err(Diagnostic::error("expected a field").at(arguments[0].span));
                };
                let field = place.field.components[0];
                self.program.counted_fields.insert(field);
                Ok(Expr::leaf(ExprKind::Builtin(Builtin::TimesWritten(field)), Type::F64, span))
            }
            "native" => takes(1, 1).and_then(|()| self.native_expression(&arguments[0], span, scope)),
            "getKnowledge" => takes(1, 2).and_then(|()| self.knowledge_value(&arguments[0], span, scope)),
            "levels" | "levelIndex" | "levelString" => {
                takes(0, 0)?;
                let level = self.level(&call.name, call.level, scope)?;
                let number = self.level_number(level) - if name == "levelIndex" { self.symbols.min_level } else { 0 };
                Ok(if name == "levelString" { Expr::text(number.to_string(), span) } else { Expr::int(number, span) })
            }
            _ => self.numeric_builtin(call, span, scope),
        }
    }

    fn numeric_builtin(&mut self, call: &'a ast::Call, span: Span, scope: Scope) -> Result<Expr> {
        let name = call.name.text.as_str();
        let math = Math::all().find(|math| math.name() == name);
        let (least, most) = match name {
            "min" | "max" | "fmin" | "fmax" => (1, usize::MAX),
            "select" => (3, 3),
            "ldexp" | "dot" | "dotProduct" => (2, 2),
            "abs" | "inverse" | "exp10" | "Real" | "Double" | "Float" | "Int" => (1, 1),
            _ => math
                .map(|math| (math.operand_count(), math.operand_count()))
                .ok_or_else(|| self.no_such_function(call))?,
        };
        argument_count(call, least..=most, span)?;
        let mut values = self.values(&call.arguments, scope)?;
        let power_of = |checker: &mut Self, base: i64, exponent| {
            checker.arithmetic(Op::Math(Math::POW), vec![Expr::int(base, span), exponent], span)
        };
        match name {
            "min" | "max" | "fmin" | "fmax" => {
                let op = if name.ends_with("min") { Op::Min } else { Op::Max };
                let extreme = self.unify(values, Type::Int)?.into_iter().reduce(|a, b| Expr::op(op, [a, b]));
                Ok(extreme.expect("there is an argument").at(span))
            }
            "select" => {
                let mut operands = vec![self.convert(values.remove(0), Type::Bool)?];
                let is_alike = values[0].ty() == values[1].ty();
                operands.extend(if is_alike { values } else { self.unify(values, Type::Int)? });
                let ty = operands[1].ty();
                Ok(Expr::new(ExprKind::Op(Op::Select), operands, ty, span))
            }
            "abs" if values[0].ty() == Type::Int => {
                let magnitude =
                    self.arithmetic(Op::Math(Math::FABS), vec![values.remove(0).converted(Type::F64)], span)?;
                Ok(magnitude.converted(Type::Int))
            }
            // Above layer 4 the writer may expect a sum over the grid.
            "dot" if values.iter().any(Expr::reads_field) && self.sources.dialect(span) != Dialect::Classic(4) => {
                let error = Diagnostic::error("`dot` sums two plain fields, in a statement outside any loop over one");
                Err(error.at(span).help("store each operand in a field; the product at one point is `a * b`"))
            }
            "dot" | "dotProduct" => self.arithmetic(Op::Mul, values, span),
            "inverse" => {
                let value = self.unify(values, self.real)?.remove(0);
                Ok(Expr::op(Op::Div, [Expr::number(1.0, value.ty(), span), value]).at(span))
            }
            "exp10" => power_of(self, 10, values.remove(0)),
            "ldexp" => {
                let exponent = self.convert(values.remove(1), Type::Int)?;
                values.push(power_of(self, 2, exponent)?);
                self.arithmetic(Op::Mul, values, span)
            }
            "Real" | "Double" | "Float" | "Int" => {
                let types = [("Double", Type::F64), ("Float", Type::F32), ("Int", Type::Int)];
                let ty = types.iter().find(|ty| ty.0 == name).map_or(self.real, |ty| ty.1);
                Ok(self.convert(values.remove(0), ty)?.at(span))
            }
            _ => self.arithmetic(Op::Math(math.unwrap_or(Math::FABS)), values, span),
        }
    }

    /// `compare(a, b, tolerance)` prints both if they differ by more.
    pub(super) fn comparison(&mut self, call: &'a ast::Call, span: Span) -> Result<Stmt> {
        argument_count(call, 3..=4, span)?;
        let values = self.values(&call.arguments[..3], self.here())?;
        let [a, b, tolerance] = [0, 1, 2].map(|at| values[at].clone());
        let difference = self.arithmetic(Op::Sub, vec![a.clone(), b.clone()], span)?;
        let distance = self.arithmetic(Op::Math(Math::FABS), vec![difference], span)?;
        let agree = self.arithmetic(Op::LessEqual, vec![distance, tolerance], span)?;
        let text = |text| Expr::text(text, span);
        let pieces = vec![text("[Test] comparison failed: "), a, text(" vs "), b, text("\n")];
        let print = Expr::new(ExprKind::Builtin(Builtin::Print), pieces, Type::Unit, span);
        Ok(Stmt::If(Expr::op(Op::Not, [agree]), vec![Stmt::Evaluate(print)], Vec::new()))
    }

    fn no_such_function(&self, call: &ast::Call) -> Diagnostic {
        let name = call.name.text.as_str();
        let starts = |start: &str| name == start || (start.len() > 5 && name.starts_with(start));
        match UNSUPPORTED.iter().find(|group| group.0.split_whitespace().any(starts)) {
            Some((_, what)) => Diagnostic::unsupported(what, call.name.span),
            None => self.unknown(Namespace::Function, &call.name, names().map(|name| -> &str { name })),
        }
    }

    pub(super) fn values(&mut self, arguments: &'a [ast::Expr], scope: Scope) -> Result<Vec<Expr>> {
        arguments.iter().map(|argument| self.value(argument, scope)).collect()
    }

    /// A timer may be named by a bare word.
    fn plain_argument(&mut self, argument: &'a ast::Expr, ty: Type, scope: Scope) -> Result<Expr> {
        match (self.value_as(argument, ty, scope), argument.as_access()) {
            (Err(_), Some(word)) if ty == Type::Text => Ok(Expr::text(&word.name.text, word.span)),
            (value, _) => value,
        }
    }

    pub(super) fn constant_text(&mut self, argument: &'a ast::Expr, scope: Scope) -> Result<String> {
        let text = self.value(argument, scope)?.as_text().map(String::from);
        text.ok_or_else(|| Diagnostic::error("expected a constant string").at(argument.span))
    }

    fn knowledge_value(&mut self, argument: &'a ast::Expr, span: Span, scope: Scope) -> Result<Expr> {
        let key = self.constant_text(argument, scope)?;
        if Knowledge::gives_size(&key) {
            if self.program.grid.coarsening == Coarsening::Adaptive {
                let error =
                    Diagnostic::error(format!("`{key}` does not give the grid of a spec with a `Solve`")).at(span);
                return Err(error.help("the cell counts are `nx`, `ny` and `nz`"));
            }
            (self.program.grid.coarsening, self.keeps_depth) = (Coarsening::Pinned, true);
        }
        Ok(match self.knowledge.get(&key) {
            Some(Setting::Bool(value)) => Expr::boolean(*value, span),
            Some(Setting::Int(value)) => Expr::int(*value, span),
            Some(Setting::Real(value)) => Expr::number(*value, self.real, span),
            Some(Setting::Text(value)) => Expr::text(value, span),
            None if Knowledge::has_key(&key) => {
                let error = Diagnostic::error(format!("the knowledge does not set `{key}`")).at(argument.span);
                return Err(error.help("an entry that only tunes ExaStencils' code has no default"));
            }
            None => {
                let unknown = Diagnostic::error(format!("the knowledge has no entry `{key}`")).at(argument.span);
                return Err(unknown.suggest(&key, Knowledge::keys().iter().map(String::as_str)));
            }
        })
    }

    fn is_on_boundary(&mut self, argument: &'a ast::Expr, side: Option<(usize, i64)>, scope: Scope) -> Result<Expr> {
        let span = argument.span;
        let Operand::Field(place) = self.operand(argument, scope)? else {
            return Err(Diagnostic::error("expected a field").at(span));
        };
        self.point(span)?;
        let mut outside = Expr::boolean(false, span);
        for axis in (0..self.axes).filter(|axis| !self.knowledge.is_periodic(*axis)) {
            let (index, layers) = (Expr::index(axis, span).plus(place.offset[axis]), place.field.duplicates[axis]);
            let end = place.field.points[axis].plus(-layers).to_expr(place.field.level, axis, span);
            let tests = [
                (-1, Expr::op(Op::Less, [index.clone(), Expr::int(layers, span)])),
                (1, Expr::op(Op::LessEqual, [end, index])),
            ];
            for (direction, test) in tests {
                if side.is_none_or(|side| side == (axis, direction)) {
                    outside = Expr::op(Op::Or, [outside, test]);
                }
            }
        }
        Ok(outside)
    }
}
