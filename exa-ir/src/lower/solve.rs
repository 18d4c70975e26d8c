//! From layer 2 to layer 3: each `Solve` becomes the multigrid method of `multigrid.exa`.

use super::Context;
use super::algebra::{Linear, names_unknown, quotient, real, sample};
use super::declared::{Declared, FINEST, finest, global_expr};
use super::derivatives::spacing;
use crate::diagnostic::{Diagnostic, Result};
use crate::interface::SOLVE_OPTIONS;
use crate::source::{Dialect, Span};
use crate::syntax::ast::*;
use crate::syntax::parse;

const TEMPLATE: &str = include_str!("multigrid.exa");

/// By the number of axes. Over-relaxation helps red-black smoothing in more than one (Yavneh, 1996).
const RELAXATION: [f64; 3] = [1.0, 1.15, 1.25];

pub fn lower(decls: Vec<Decl>, context: &mut Context) -> Vec<Decl> {
    let declared = Declared::new(&decls);
    let mut lowered = Vec::new();
    for decl in &decls {
        let span = decl.name.span;
        match &decl.kind {
            DeclKind::Solve(solve) => {
                let solver = Problem::new(solve, &decls, &declared, context)
                    .and_then(|problem| problem.solver(context, &lowered));
                lowered.extend(context.diagnostics.take(solver).unwrap_or_default());
            }
            DeclKind::GenerateSolver(_) => context.diagnostics.push(Diagnostic::unsupported("`generate solver`", span)),
            DeclKind::GenerateOperators(_) => {
                context.diagnostics.push(Diagnostic::unsupported("`generate operators`", span))
            }
            DeclKind::Equation { .. } => {}
            _ => lowered.push(decl.clone()),
        }
    }
    if let Some(solve) = decls.iter().find(|decl| matches!(decl.kind, DeclKind::Solve(_))) {
        let value = vec![Expr::new(ExprKind::Text("adaptive".into()), solve.name.span)];
        let name = Name::new("grid_coarsening", solve.name.span);
        let after_settings =
            lowered.iter().rposition(|decl| matches!(decl.kind, DeclKind::Setting { .. })).map_or(0, |at| at + 1);
        lowered.insert(after_settings, Decl { name, levels: None, kind: DeclKind::Setting { value, strict: true } });
    }
    lowered
}

/// A `Solve` that the method can take.
struct Problem<'a> {
    solve: &'a Solve,
    declared: &'a Declared<'a>,
    name: &'a Name,
    unknown: &'a Name,
    domain: &'a Name,
    is_single: bool,
    equation: Equation,
    operator: Linear,
    axes: usize,
}

impl<'a> Problem<'a> {
    fn new(solve: &'a Solve, decls: &'a [Decl], declared: &'a Declared, context: &Context) -> Result<Self> {
        let ([name], [unknown]) = (&solve.equations[..], &solve.unknowns[..]) else {
            return Err(Diagnostic::unsupported("coupled equations", solve.equations[0].span));
        };
        let equations = || {
            decls.iter().filter_map(|decl| {
                if let DeclKind::Equation { sides, .. } = &decl.kind { Some((&decl.name, sides)) } else { None }
            })
        };
        let sides = match equations().filter(|equation| equation.0.text == name.text).collect::<Vec<_>>()[..] {
            [(_, sides)] => sides,
            [.., (again, _)] => return Err(Diagnostic::error(format!("`{name}` is declared twice")).at(again.span)),
            [] => {
                let unknown = Diagnostic::error(format!("unknown equation `{name}`")).at(name.span);
                return Err(unknown.suggest(&name.text, equations().map(|equation| equation.0.text.as_str())));
            }
        };
        let Some(DeclKind::GridField { ty, localisation, domain: Some(domain), .. }) = declared.value(&unknown.text)
        else {
            return Err(declared.no_field(unknown));
        };
        let is_single = match ty.as_ref().unwrap_or(&Type::Real) {
            Type::Real => !context.knowledge.flag("useDblPrecision"),
            Type::Double => false,
            Type::Float => true,
            other => return Err(Diagnostic::unsupported(format!("solving for a field of `{other}`"), unknown.span)),
        };
        let axes = context.knowledge.axes;
        if *localisation != Localisation::Node || (0..axes).any(|axis| context.knowledge.is_periodic(axis)) {
            return Err(Diagnostic::unsupported("solving on cells or on a periodic domain", unknown.span));
        }
        let has_values = |decl: &Decl| {
            matches!(decl.kind, DeclKind::OnBoundary(Condition::Value(_))) && decl.name.text == unknown.text
        };
        if !decls.iter().any(has_values) {
            return Err(Diagnostic::error(format!(
                "`{unknown}` has no condition on: {}",
                SIDES[..axes].as_flattened().join(", ")
            ))
            .at(unknown.span)
            .help(format!("declare one, such as `Boundary {unknown} {{ all : {unknown} == 0 }}`")));
        }
        let equation = Equation { left: declared.expanded(&sides.left)?, right: declared.expanded(&sides.right)? };
        let operator = Linear::of(&equation, &unknown.text, axes)?;
        let problem = Problem { solve, declared, name, unknown, domain, is_single, equation, operator, axes };
        problem.require_poisson().map(|()| problem)
    }

    /// The hierarchy follows the spacing alone, which suits a multiple of the Laplacian plus one of the unknown.
    fn require_poisson(&self) -> Result<()> {
        let span = self.equation.left.span.to(self.equation.right.span);
        let terms = &self.operator.terms;
        if terms.is_empty() {
            return Err(Diagnostic::error(format!("`{}` does not contain `{}`", self.name, self.unknown)).at(span));
        }
        if let Some(part) = terms.values().find_map(|weight| self.declared.varying_part(weight)) {
            return Err(Diagnostic::unsupported("coefficients that vary in space", part.span));
        }
        let strength = |axis, steps| {
            Some(sample(terms.get(&along(axis, steps, self.axes))?) * sample(&spacing(axis, span)).powi(2))
        };
        let strengths: Option<Vec<f64>> =
            (0..self.axes).flat_map(|axis| [strength(axis, -1), strength(axis, 1)]).collect();
        let is_even = strengths.is_some_and(|all| all.iter().all(|one| (one - all[0]).abs() < 1e-12 * all[0].abs()));
        if !is_even || terms.len() != 2 * self.axes + 1 || !terms.contains_key(&vec![0; self.axes]) {
            let form = format!("`a * laplace({0}) + b * {0} == f`", self.unknown);
            return Err(Diagnostic::unsupported("this kind of equation", span)
                .help(format!("it solves {form} for constant a and b")));
        }
        Ok(())
    }

    fn solver(&self, context: &mut Context, earlier: &[Decl]) -> Result<Vec<Decl>> {
        let (name, span) = (&self.name.text, self.name.span);
        let entry = format!("solve_{name}");
        if self.declared.function(&entry).is_some() || earlier.iter().any(|decl| decl.name.text == entry) {
            return Err(
                Diagnostic::error(format!("there is a function `{entry}` already")).label(span, "this declares it")
            );
        }
        let words: Vec<&str> =
            TEMPLATE.split('$').filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric()).next()).collect();
        let prefix = self.declared.free_prefix(name, &words);
        let mut text = TEMPLATE.replace("$DOMAIN", &self.domain.text).replace("$SOLVE", &entry).replace("$NAME", name);
        for option in SOLVE_OPTIONS {
            text = text.replace(&format!("${}", option.to_uppercase()), &format!("{name}_{option}"));
        }
        let file = context.sources.add(format!("<{entry}>"), text.replace('$', &prefix), Dialect::Generated);
        let mut decls = self.options()?;
        decls.extend(self.definitions(&prefix, Span { file, start: 0, end: 0 })?);
        decls.extend(parse(context.sources, file, context.diagnostics));
        Ok(decls)
    }

    fn options(&self) -> Result<Vec<Decl>> {
        let span = self.name.span;
        for (at, (option, _)) in self.solve.options.iter().enumerate() {
            let known = SOLVE_OPTIONS.into_iter().chain(["remove_mean"]);
            if !known.clone().any(|known| known == option.text) {
                return Err(Diagnostic::error(format!("unknown option `{option}`"))
                    .at(option.span)
                    .suggest(&option.text, known));
            }
            if self.solve.options[..at].iter().any(|earlier| earlier.0.text == option.text) {
                return Err(Diagnostic::error(format!("`{option}` is given twice")).at(option.span));
            }
        }
        let defaults = [(Type::Double, real(1e-8, span)), (Type::Int, Expr::new(ExprKind::Int(100), span))];
        let params = SOLVE_OPTIONS.iter().zip(defaults).map(|(option, (ty, default))| {
            let value = self
                .solve
                .options
                .iter()
                .find(|given| given.0.text == *option)
                .map_or(default, |given| given.1.clone());
            Decl {
                name: Name::new(format!("{}_{option}", self.name), span),
                levels: None,
                kind: DeclKind::Param { ty: Some(ty), value },
            }
        });
        Ok(params.collect())
    }

    /// What the template lists as given. They keep the places of the user's text, for diagnostics.
    fn definitions(&self, prefix: &str, generated: Span) -> Result<Vec<Decl>> {
        let span = self.name.span;
        let named = |suffix: &str| Name::new(format!("{prefix}{suffix}"), span);
        // In single precision the defect of the stored values is still computed in double, so it is not mere noise.
        let widened = |value: Expr| if self.is_single { Expr::call("Double", vec![value], span) } else { value };
        let only_walls = |value: Expr| match value.as_access().is_some_and(|access| access.offset.is_some()) {
            true => {
                let on_wall = Expr::call("isOnBoundaryOf", vec![value.clone()], generated);
                Expr::call("select", vec![on_wall, widened(value), real(0.0, span)], generated)
            }
            false => real(0.0, span),
        };
        let defect = Expr::binary(BinaryOp::Sub, self.equation.right.clone(), self.equation.left.clone());
        let indices = (0..self.axes).map(|axis| Expr::name(format!("i{axis}"), generated));
        let epsilon = if self.is_single { f32::EPSILON.into() } else { f64::EPSILON };
        let definitions = [
            ("unknown", finest(self.unknown).into()),
            ("defect", self.with_unknown(&defect, &widened)?),
            ("data", self.with_unknown(&defect, &only_walls)?),
            ("colour", indices.reduce(|a, b| Expr::binary(BinaryOp::Add, a, b)).expect("there is an axis")),
            ("relaxation", real(RELAXATION[self.axes - 1], span)),
            ("rounding", real(4.0 * epsilon, span)),
        ];
        let mut decls: Vec<_> =
            definitions.into_iter().map(|(suffix, text)| global_expr(named(suffix), None, text)).collect();
        let everywhere = Some(Levels { set: LevelSet::All, span });
        decls.push(global_expr(
            named("diagonal"),
            everywhere.clone(),
            self.operator.terms[&vec![0; self.axes]].clone(),
        ));
        let scale = Expr::from(Access { level: Some(FINEST), ..Access::new(named("diagonal")) });
        let entries = self.operator.terms.iter().map(|(offset, weight)| {
            Entry::Offset(offset.clone(), Expr::call("Float", vec![quotient(weight.clone(), scale.clone())], generated))
        });
        decls.push(Decl {
            name: named("A"),
            levels: everywhere,
            kind: DeclKind::Stencil(Stencil::Entries(entries.collect())),
        });
        Ok(decls)
    }

    fn with_unknown(&self, expr: &Expr, replace: &impl Fn(Expr) -> Expr) -> Result<Expr> {
        if names_unknown(expr, &self.unknown.text) {
            return Ok(replace(expr.clone()));
        }
        expr.map_operands(|operand| self.with_unknown(operand, replace))
    }
}
