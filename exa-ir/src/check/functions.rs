//! Finds the variants of each function: a fixed point over the call graph and all depths of the hierarchy.

use super::names::{Local, Meaning};
use super::symbols::{Namespace, Symbol};
use super::{Checker, Frame, Scope};
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::ir::*;
use crate::syntax::ast::{self, DeclKind, Name};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RoutineKey {
    Setup,
    Declared(String),
    /// `apply bc`, which is a function so that its callers are the same for every kind of condition.
    Condition(String, ast::Slot),
}

/// What is known of one routine so far.
pub struct Instances<'a> {
    key: RoutineKey,
    name: Option<&'a Name>,
    needed: Positions,
    checked: Vec<Instance>,
}

struct Instance {
    function: Function,
    calls: Vec<Call>,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Checker<'a> {
    pub(super) fn routine(&mut self, key: RoutineKey, name: Option<&'a Name>, has_levels: bool) -> RoutineId {
        *self.routine_ids.entry(key.clone()).or_insert_with(|| {
            let shown = match &key {
                RoutineKey::Setup => "set_up".into(),
                RoutineKey::Declared(name) => name.clone(),
                RoutineKey::Condition(field, ast::Slot::Active) => format!("apply_bc_{field}"),
                RoutineKey::Condition(field, slot) => {
                    format!("apply_bc_{field}_{}", slot.to_string().trim_matches(['<', '>']))
                }
            };
            self.instances.push(Instances { key, name, needed: Positions::default(), checked: Vec::new() });
            self.program.routines.push(Routine { name: shown, has_levels, variants: Vec::new() })
        })
    }

    pub(super) fn declared_routine(&mut self, symbol: Symbol<'a>) -> RoutineId {
        let name = &symbol.decl.name;
        self.routine(RoutineKey::Declared(name.text.clone()), Some(name), symbol.positions.is_some())
    }

    /// Checks all that the roots reach when called on the finest level, for each of `depths`. Returns those that fail.
    pub(super) fn explore(&mut self, roots: &[RoutineId], depths: u32, mut report: impl FnMut(Diagnostic)) -> u32 {
        let finest = Positions::of_depths(depths).image(LevelRef::FINEST);
        let mut pending: std::collections::VecDeque<_> = roots.iter().map(|root| (*root, finest)).collect();
        let mut failed = 0;
        while let Some((routine, positions)) = pending.pop_front() {
            let at = usize::from(routine);
            let mut missing = positions - self.instances[at].needed;
            self.instances[at].needed = self.instances[at].needed | positions;
            for next in 0.. {
                let Some(position) = missing.iter().next() else { break };
                if next == self.instances[at].checked.len() {
                    let instance = self.instantiate(routine, position);
                    self.instances[at].checked.push(instance);
                }
                let instance = &self.instances[at].checked[next];
                let served = missing & instance.function.positions;
                missing = missing - served;
                if !served.is_empty() {
                    instance.diagnostics.iter().cloned().for_each(&mut report);
                    failed |= if instance.diagnostics.iter().any(Diagnostic::is_error) { served.depths() } else { 0 };
                    pending.extend(instance.calls.iter().map(|call| (call.routine, served.image(call.level))));
                }
            }
        }
        failed
    }

    /// Looks for errors in the functions that nothing calls.
    pub(super) fn check_unreached(&mut self, diagnostics: &mut Diagnostics) {
        let reference = Positions::of_depths(1 << self.symbols.finest);
        for (id, decl) in self.decls.iter().enumerate() {
            let named = self.symbols.named(Namespace::Function, &decl.name.text);
            let Some(&symbol) = named.iter().find(|symbol| symbol.id == id) else { continue };
            let routine = self.declared_routine(symbol);
            let declared = symbol.positions.unwrap_or(reference) & reference;
            if let Some(position) = declared.iter().next()
                && (declared & self.instances[usize::from(routine)].needed).is_empty()
            {
                diagnostics.extend(self.instantiate(routine, position).diagnostics);
            }
        }
    }

    /// Keeps of each variant the positions that are reached, and merges those that came out equal.
    pub(super) fn collect_variants(&mut self, depths: u32) {
        for (routine, instances) in self.program.routines.values_mut().zip(std::mem::take(&mut self.instances)) {
            let mut unserved = instances.needed & Positions::of_depths(depths);
            for Instance { mut function, .. } in instances.checked {
                function.positions = function.positions & unserved;
                unserved = unserved - function.positions;
                let same = |old: &&mut Function| old.span == function.span && old.body == function.body;
                match routine.variants.iter_mut().find(same) {
                    Some(old) => old.positions = old.positions | function.positions,
                    None if function.positions.is_empty() => {}
                    None => routine.variants.push(function),
                }
            }
        }
    }

    /// Starts a frame in which nothing is known yet.
    pub(super) fn enter(&mut self, position: Position, has_levels: bool) {
        let level = has_levels.then_some(LevelRef::CURRENT);
        self.frame = Frame { position, region: Positions::of_depths(u32::MAX), level, ..Frame::default() };
    }

    fn instantiate(&mut self, routine: RoutineId, position: Position) -> Instance {
        let Instances { key, name, .. } = &self.instances[usize::from(routine)];
        let (key, name) = (key.clone(), *name);
        self.enter(position, self.program.routines[routine].has_levels);
        let mut function = Function {
            positions: Positions::default(),
            parameters: Vec::new(),
            result: Type::Unit,
            body: Vec::new(),
            span: Span::default(),
        };
        let checked = match (key, name) {
            (RoutineKey::Declared(_), Some(name)) => self.declared_function(name, &mut function),
            (RoutineKey::Condition(_, slot), Some(name)) => self.boundary_condition(name, slot, &mut function),
            _ => self.setup(&mut function),
        };
        self.frame.diagnostics.extend(checked.err());
        let Frame { region, calls, diagnostics, .. } = std::mem::take(&mut self.frame);
        Instance { function: Function { positions: region, ..function }, calls, diagnostics }
    }

    fn declared_function(&mut self, name: &'a Name, function: &mut Function) -> Result<()> {
        let decl = self.lookup_on(Namespace::Function, name, LevelRef::CURRENT)?.decl;
        let DeclKind::Function(declared) = &decl.kind else { unreachable!("only functions are in this namespace") };
        function.span = decl.name.span;
        function.result = self.result_type(declared, function.span)?;
        self.frame.result = Some(function.result);
        for (name, ty) in &declared.parameters {
            let variable = self.variable(name, self.scalar_type(ty, name.span)?, false);
            self.declare(Local {
                name: name.clone(),
                meaning: Meaning::Variable { id: variable, is_constant: false },
            })?;
            function.parameters.push(variable);
        }
        function.body = self.block(&declared.body);
        if function.result != Type::Unit && !always_returns(&function.body) {
            if !self.frame.diagnostics.iter().any(Diagnostic::is_error) {
                let missing = self.trap(format!("`{name}` can end without returning a value"), function.span);
                self.frame.diagnostics.push(missing);
            }
            function.body.push(Stmt::Return(Some(Expr::zero(function.result, function.span))));
        }
        Ok(())
    }

    pub(super) fn result_type(&self, function: &ast::Function, span: Span) -> Result<Type> {
        function.result.as_ref().map_or(Ok(Type::Unit), |ty| self.scalar_type(ty, span))
    }

    pub(super) fn call_of(&mut self, call: Call, arguments: Vec<Expr>, result: Type, span: Span) -> Expr {
        if !self.frame.calls.contains(&call) {
            self.frame.calls.push(call);
        }
        Expr::new(ExprKind::Call(call), arguments, result, span)
    }

    /// A call of a declared function, or else of a built-in one.
    pub(super) fn call(&mut self, call: &'a ast::Call, span: Span, scope: Scope) -> Result<Expr> {
        let found = self.lookup_unless_built_in(Namespace::Function, &call.name, call.level, scope)?;
        let Some((symbol, level)) = found else { return self.builtin(call, span, scope) };
        let DeclKind::Function(declared) = &symbol.decl.kind else {
            unreachable!("only functions are in this namespace")
        };
        if call.offset.is_some() {
            return Err(Diagnostic::error("a call of a declared function cannot have an offset").at(span));
        }
        let count = declared.parameters.len();
        argument_count(call, count..=count, span)
            .map_err(|error| error.label(symbol.decl.name.span, "declared here"))?;
        let mut arguments = Vec::new();
        for (argument, (name, ty)) in call.arguments.iter().zip(&declared.parameters) {
            arguments.push(self.value_as(argument, self.scalar_type(ty, name.span)?, scope)?);
        }
        let result = self.result_type(declared, symbol.decl.name.span)?;
        let callee = Call { routine: self.declared_routine(symbol), level: level.unwrap_or(LevelRef::FINEST) };
        Ok(self.call_of(callee, arguments, result, span))
    }
}

pub fn argument_count(call: &ast::Call, wanted: std::ops::RangeInclusive<usize>, span: Span) -> Result<()> {
    let given = call.arguments.len();
    let count = match (*wanted.start(), *wanted.end()) {
        _ if wanted.contains(&given) => return Ok(()),
        (1, 1) => "1 argument".into(),
        (least, usize::MAX) => format!("{least} or more arguments"),
        (least, most) if least == most => format!("{least} arguments"),
        (least, most) => format!("{least} to {most} arguments"),
    };
    Err(Diagnostic::error(format!("`{}` takes {count}, but is given {given}", call.name)).at(span))
}

fn always_returns(block: &[Stmt]) -> bool {
    block.iter().any(|stmt| match stmt {
        Stmt::Return(_) => true,
        Stmt::If(_, then, otherwise) => always_returns(then) && always_returns(otherwise),
        Stmt::Block(body) => always_returns(body),
        Stmt::While(condition, _) => condition.as_number() == Some(1.0) && !stmt.any(&|inner| *inner == Stmt::Break),
        Stmt::Evaluate(call) => matches!(call.kind(), ExprKind::Builtin(Builtin::Exit | Builtin::Fail(_))),
        _ => false,
    })
}
