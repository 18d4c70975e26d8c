//! The spec as a whole: its grid, what happens at construction, and what the host can see and call.

use super::functions::RoutineKey;
use super::symbols::Namespace;
use super::{Checker, SETUP_HOOK};
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::interface::EntryKind;
use crate::ir::*;
use crate::syntax::ast::{self, Decl, DeclKind};

impl<'a> Checker<'a> {
    pub(super) fn whole_spec(&mut self, diagnostics: &mut Diagnostics) {
        let finest = self.symbols.finest;
        self.program.setup = self.routine(RoutineKey::Setup, None, false);
        if self.knowledge.text("grid_coarsening") == "adaptive" {
            self.program.grid.coarsening = Coarsening::Adaptive;
        }
        let mut roots = vec![self.program.setup];
        for (id, decl) in self.decls.iter().enumerate() {
            self.enter(Position { level: finest, finest }, false);
            diagnostics.take(self.declaration(id, decl, &mut roots));
            diagnostics.extend(std::mem::take(&mut self.frame.diagnostics));
        }
        self.explore(&roots, 1 << finest, |diagnostic| diagnostics.push(diagnostic));
        self.check_unreached(diagnostics);
        if diagnostics.has_errors() {
            return;
        }
        let mut depths = 1 << finest;
        if !self.keeps_depth && !self.symbols.names_absolute_levels {
            depths = !self.explore(&roots, !depths, drop);
        }
        // A branch that only another depth takes may have asked for a level's number.
        self.program.grid.depths =
            if self.keeps_depth || self.symbols.names_absolute_levels { 1 << finest } else { depths };
        self.collect_variants(self.program.grid.depths);
        for &root in &roots[1..] {
            self.program.entries.push((root, entry_kind(&self.program, root)));
            diagnostics.take(self.require_one_signature(root));
        }
    }

    /// With few levels the finest may run another declaration, but the host's method stays the same.
    fn require_one_signature(&self, entry: RoutineId) -> Result<()> {
        let program = &self.program;
        let signature =
            |f: &Function| (f.result, f.parameters.iter().map(|id| program.variables[*id].ty).collect::<Vec<_>>());
        let (first, call) = (program.entry_variant(entry), Call { routine: entry, level: LevelRef::FINEST });
        match program
            .callees(&call, Positions::of_depths(program.grid.depths))
            .find(|(_, other)| signature(other) != signature(first))
        {
            Some((_, other)) => {
                Err(Diagnostic::error("this function has other parameters or another result than its namesake")
                    .at(other.span)
                    .label(first.span, "either can be the one on the finest level")
                    .help("give them different names"))
            }
            None => Ok(()),
        }
    }

    fn declaration(&mut self, id: usize, decl: &'a Decl, roots: &mut Vec<RoutineId>) -> Result<()> {
        let declared = |checker: &Self, namespace| {
            checker.symbols.named(namespace, &decl.name.text).iter().copied().find(|symbol| symbol.id == id)
        };
        match &decl.kind {
            DeclKind::Domain { lower, upper, .. } => self.domain(decl, lower, upper)?,
            DeclKind::Param { ty, value } => {
                let variable = self.param(&decl.name, ty)?;
                let (ty, written) = (self.program.variables[variable].ty, self.value(value, self.here())?);
                let initial = self.convert(written.clone(), ty)?.as_number();
                if ty == Type::Int && initial != written.as_number() {
                    return Err(Diagnostic::error("expected a whole number that an `Int` holds").at(value.span));
                }
                let initial = initial.filter(|value| value.is_finite()).ok_or_else(|| {
                    let error = Diagnostic::error("a Param starts as a finite constant").at(value.span);
                    error.help("for a value that follows from other Params, use `Let`")
                })?;
                self.program.params.push((variable, initial));
            }
            DeclKind::Function(function) if !function.private => {
                let on_finest = declared(self, Namespace::Function)
                    .filter(|symbol| symbol.positions.is_none_or(|set| set.contains(self.frame.position)));
                roots.extend(on_finest.map(|symbol| self.declared_routine(symbol)));
            }
            DeclKind::Field { .. } | DeclKind::StencilField { .. } => {
                let reference = Positions::of_depths(1 << self.symbols.finest);
                let levels = declared(self, Namespace::Value).and_then(|symbol| symbol.positions).unwrap_or_default();
                if let Some(position) = (levels & reference).iter().next() {
                    self.enter(position, true);
                    self.field_named(&decl.name, LevelRef::CURRENT)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn domain(&mut self, decl: &Decl, lower: &'a [ast::Expr], upper: &'a [ast::Expr]) -> Result<()> {
        let span = decl.name.span;
        if !self.program.grid.axes.is_empty() {
            return Err(Diagnostic::error("a spec has one domain").label(span, "this is a second"));
        }
        if lower.len() != upper.len() || lower.len() < self.axes || (lower.len() > self.axes && !self.is_classic(span))
        {
            let error =
                Diagnostic::error(format!("each corner of the domain needs {} coordinates", self.axes)).at(span);
            let set_at = self.knowledge.place("dimensionality").filter(|place| *place != span);
            return Err(set_at.into_iter().fold(error, |error, place| error.label(place, "because of this")));
        }
        let [default_cells, coarsest_cells] =
            ["maxLevel", "minLevel"].map(|key| self.knowledge.cells(self.knowledge.int(key)));
        for axis in 0..self.axes {
            let [lower, upper] = [&lower[axis], &upper[axis]].map(|bound| self.domain_bound(bound));
            let (lower, upper) = (lower?, upper?);
            if lower.as_number().zip(upper.as_number()).is_some_and(|(a, b)| !(a < b && (b - a).is_finite())) {
                return Err(Diagnostic::error("the upper bound of a domain must lie above the lower").at(upper.span));
            }
            let (periodic, default_cells) = (self.knowledge.is_periodic(axis), default_cells[axis]);
            self.program.grid.axes.push(Axis {
                lower,
                upper,
                periodic,
                default_cells,
                coarsest_cells: coarsest_cells[axis],
                fewest_cells: self.knowledge.int("grid_fewestCells").clamp(periodic.into(), 2),
                strength: self.knowledge.real(&format!("grid_strength_{}", ast::AXES[axis])).clamp(1e-30, 1e30),
            });
        }
        Ok(())
    }

    fn domain_bound(&mut self, bound: &'a ast::Expr) -> Result<Expr> {
        let value = self.value_as(bound, Type::F64, self.here())?;
        let params: Vec<_> = self.decls.iter().filter(|decl| matches!(decl.kind, DeclKind::Param { .. })).collect();
        let comes_later = |node: &Expr| match node.kind() {
            ExprKind::Variable(id) => !params.iter().any(|param| param.name.text == self.program.variables[*id].name),
            kind => !matches!(kind, ExprKind::Constant(_) | ExprKind::Op(_) | ExprKind::Cells(LevelRef::FINEST, _)),
        };
        if value.any(&comes_later) {
            return Err(
                Diagnostic::error("a domain's bounds can use only numbers, Params and cell counts").at(bound.span)
            );
        }
        Ok(value)
    }

    /// The body of the routine that runs at construction. It is checked at each depth, and so are the exports.
    pub(super) fn setup(&mut self, function: &mut Function) -> Result<()> {
        for (id, decl) in self.decls.iter().enumerate() {
            let done = match &decl.kind {
                DeclKind::Global(binding) => self.initialise_global(id, &decl.name, binding, &mut function.body),
                DeclKind::Export => self.export(&decl.name),
                _ => Ok(()),
            };
            self.frame.diagnostics.extend(done.err());
        }
        if let Some(&hook) = self.symbols.named(Namespace::Function, SETUP_HOOK).first() {
            let span = hook.decl.name.span;
            let is_plain =
                matches!(&hook.decl.kind, DeclKind::Function(f) if f.parameters.is_empty() && f.result.is_none());
            if !is_plain || hook.positions.is_some() {
                return Err(Diagnostic::error(format!("`{SETUP_HOOK}` has no levels, parameters or result")).at(span));
            }
            let call = Call { routine: self.declared_routine(hook), level: LevelRef::FINEST };
            function.body.push(Stmt::Evaluate(self.call_of(call, Vec::new(), Type::Unit, span)));
        }
        Ok(())
    }

    fn export(&mut self, name: &'a ast::Name) -> Result<()> {
        let field = self.field_named(name, LevelRef::FINEST)?;
        let id = field.scalar(name.span)?;
        if field.points[..self.axes].iter().any(|points| !points.from_cells) {
            return Err(Diagnostic::unsupported("exporting a field with `innerPoints`", name.span));
        }
        if !self.program.exports.contains(&id) {
            if self.frame.position.finest != self.symbols.finest {
                return Err(
                    Diagnostic::error("at this depth another kind of field is on the finest level").at(name.span)
                );
            }
            self.program.exports.push(id);
        }
        Ok(())
    }
}

fn entry_kind(program: &Program, entry: RoutineId) -> EntryKind {
    let reports = |stmt: &Stmt| stmt.expr().is_some_and(|expr| *expr.kind() == ExprKind::Builtin(Builtin::Report));
    let (routine, function) = (&program.routines[entry], program.entry_variant(entry));
    match function.parameters.is_empty() {
        true if routine.name == "Application" => EntryKind::Application,
        true if routine.name.starts_with("solve_") && function.body.iter().any(|stmt| stmt.any(&reports)) => {
            EntryKind::Solve
        }
        _ => EntryKind::Function,
    }
}
