//! The spec's functions, as members of the solver: plain loops, and calls of row kernels.

use std::collections::BTreeSet;

use exa_ir::analysis::Usage;
use exa_ir::ir::*;
use exa_ir::text::{Text, join};

use super::expr::{Writer, comment, string_literal, type_name};
use super::footprint::{Footprint, footprints};
use super::kernel;
use super::levels::{number, test};
use super::operands::{Operands, pointer_value};
use super::stmt::way;

impl Writer<'_> {
    pub fn function(mut self, name: &str, function: &Function, may_recurse: bool) -> Text {
        let routine = self.host.as_ref().expect("a function has a host").routine;
        let mut parameters = Vec::from_iter(routine.has_levels.then(|| "[[maybe_unused]] int level".to_string()));
        for &id in &function.parameters {
            parameters.push(format!("{} {}", type_name(self.program.variables[id].ty), self.declare(id)));
        }
        if function.span != Span::default() {
            self.out.line(comment(&self.program.sources, function.span));
        }
        self.out.open(format!("{} {name}({}) {{", type_name(function.result), parameters.join(", ")));
        if may_recurse {
            self.out.line(format!("const Runtime::Nesting nesting(rt, {});", string_literal(&routine.name)));
        }
        self.body(&function.body);
        self.settle();
        self.out.close("}");
        self.out
    }

    pub fn exchange(&self, Exchange { field, duplicates, downstream, filled, ghosts }: &Exchange) -> String {
        let (program, level) = (self.program, number(field.level));
        let on_nodes = program.fields[field.field].on_nodes;
        let wraps = (0..program.grid.axes.len())
            .map(|d| format!("{{{}, {}, {}, {}}}", on_nodes[d], duplicates[d], filled[d], ghosts[d]));
        format!(
            "exchange<{}>(rt.scheduler, {}, rt.levels[{level}], {level}, {{{}}}, {downstream}, {});",
            program.split_fields.contains(&field.field),
            pointer_value(field, program, self.names),
            join(wraps, ", "),
            program.chains_exchanges,
        )
    }

    pub fn sweep(&mut self, sweep: &Sweep) {
        let (usage, mark) = (Usage::of(&sweep.body), self.scope.mark());
        self.out.open(format!("{{  {}", comment(&self.program.sources, sweep.span)));
        let bounds = |bound: fn(&Range) -> Bound, missing: &str| {
            let written = |axis| {
                sweep.space.ranges.get(axis).map(|range| bound(range).to_expr(sweep.space.level, axis, sweep.span))
            };
            join((0..3).map(|axis| written(axis).map_or(missing.into(), |bound| self.expr(&bound))), ", ")
        };
        self.out.line(format!(
            "const Box box = {{{{{}}}, {{{}}}}};",
            bounds(|range| range.start, "0"),
            bounds(|range| range.end, "1")
        ));
        let written: BTreeSet<_> = usage.stores().map(|store| store.access.field).collect();
        for field in written.intersection(&self.program.counted_fields) {
            self.out.line(format!("fields.{}.times_written++;", self.names.fields[field]));
        }
        match &sweep.plan {
            Some(plan) => self.run_kernel(sweep, plan, &usage),
            None => self.plain_loop(sweep, &usage),
        }
        self.out.close("}");
        self.scope.release(mark);
    }

    fn run_kernel(&mut self, sweep: &Sweep, plan: &Plan, usage: &Usage) {
        let tabulated = kernel::placed(sweep, |op| matches!(op, Op::Tabulated(_))).into_iter().enumerate();
        let tables: Vec<_> = tabulated.map(|(number, part)| (part.clone(), self.fill_table(number, &part))).collect();
        let kernel = kernel::write(sweep, plan, usage, self, &tables);
        let values = join(kernel.operands.iter().map(|operand| &operand.value), ", ");
        let (partials, lifetimes) = (kernel.partials.clone(), self.lifetimes(plan, usage));
        let host = self.host.as_mut().expect("a sweep is in a function");
        let name = host.kernels.add(kernel, &format!("{}_{}", host.routine.name, sweep.name), self.names);
        self.out.line(format!("const arguments::{name} argument = {{{values}}};"));
        self.out.line(format!("rt.run(sweeps::{name}, argument, box, {}{lifetimes});", number(sweep.space.level)));
        for ((variable, op), partials) in usage.reductions.iter().zip(partials) {
            self.out.line(format!("rt.total<{}>({}, argument.{partials});", way(*op), self.variable(*variable)));
            self.unsettled.insert(*variable);
        }
        // Any callee may read a global.
        if plan.chain.is_err() || self.unsettled.iter().any(|id| self.program.variables[*id].is_global) {
            self.settle();
        }
    }

    /// Completes the reductions that are under way.
    pub fn settle(&mut self) {
        if !std::mem::take(&mut self.unsettled).is_empty() {
            self.out.line("rt.settled();");
        }
    }

    /// Whether the statement needs the result of a reduction that is under way, or could leave its variable's scope.
    pub fn must_settle_before(&self, stmt: &Stmt) -> bool {
        let is_unsettled = |id: VariableId| self.unsettled.contains(&id);
        let needs = |inner: &Stmt| {
            matches!(inner, Stmt::Break | Stmt::Return(_))
                || matches!(inner, Stmt::Assign(id, _) if is_unsettled(*id))
                || inner.expr().is_some_and(|expr| expr.any(&|node| node.as_variable().is_some_and(is_unsettled)))
        };
        !self.unsettled.is_empty() && !matches!(stmt, Stmt::Block(_)) && stmt.any(&needs)
    }

    /// Returns the table's name.
    fn fill_table(&mut self, number: usize, part: &Expr) -> String {
        let Some((Op::Tabulated(axis), _)) = part.as_op() else { unreachable!("only tabulated parts are listed") };
        let (name, ty) = (self.scope.take("table"), type_name(part.ty()));
        self.out.line(format!("{ty}* const {name} = rt.scheduler.table<{ty}>({number}, box, {axis});"));
        self.out.line(format!("{} {name}[i{axis}] = {};", along(axis), self.expr(part)));
        name
    }

    /// The last argument of `rt.run`, if a field's values begin or end with this sweep.
    fn lifetimes(&self, plan: &Plan, usage: &Usage) -> String {
        let positions = self.host.as_ref().expect("a sweep is in a function").positions;
        let (mut produced, mut retired) = (Vec::new(), Vec::new());
        for (at, Footprint { access, writes, .. }) in footprints(usage, self.program).iter().enumerate().take(64) {
            let bit = format!("{:#x}ull", 1u64 << at);
            if let Some((.., dead)) =
                plan.retires.iter().find(|end| !writes && (end.0, end.1) == (access.field, access.level))
            {
                let level =
                    if self.host.as_ref().is_some_and(|host| host.routine.has_levels) { "level" } else { "rt.finest" };
                let test = test(*dead, positions - *dead, level, "rt.finest");
                retired.push(if test == "true" { bit } else { format!("({test} ? {bit} : 0)") });
            } else if *writes && plan.produces.contains(&access.field) {
                produced.push(bit);
            }
        }
        let bits = |bits: &[String]| if bits.is_empty() { "0".into() } else { bits.join(" | ") };
        if produced.is_empty() && retired.is_empty() {
            String::new()
        } else {
            format!(", {{{}, {}}}", bits(&produced), bits(&retired))
        }
    }

    fn plain_loop(&mut self, sweep: &Sweep, usage: &Usage) {
        self.operands = Operands::new(sweep, usage, self.program, self.names, &mut self.scope);
        let declarations = self.operands.list.iter().map(|operand| operand.declared_as(&operand.value));
        let mut declarations: Vec<_> = declarations.collect();
        declarations.insert(0, "rt.settled();".into());
        self.settle();
        // A call in the body may start sweeps or advance a field, and then all this holds only for one point.
        if !usage.has_effect {
            declarations.drain(..).for_each(|line| self.out.line(line));
        }
        for axis in (0..sweep.space.ranges.len()).rev() {
            self.out.open(format!("{} {{", along(axis)));
        }
        for rule in &sweep.space.lattice {
            self.out.line(format!(
                "if (modulo({}, {}) != {}) continue;",
                weighted_indices(rule, 0),
                rule.modulus,
                rule.residue
            ));
        }
        declarations.into_iter().chain(self.operands.rows.clone()).for_each(|line| self.out.line(line));
        self.body(&sweep.body);
        sweep.space.ranges.iter().for_each(|_| self.out.close("}"));
    }
}

/// The congruence's sum over the axes from `first` on.
pub fn weighted_indices(rule: &Congruence, first: usize) -> String {
    let terms = rule.weights.iter().enumerate().skip(first).filter(|(_, weight)| **weight != 0);
    let terms: Vec<_> = terms
        .map(|(axis, weight)| if *weight == 1 { format!("i{axis}") } else { format!("{weight} * i{axis}") })
        .collect();
    if terms.is_empty() { "0".into() } else { terms.join(" + ") }
}

/// The head of a loop along one axis of `box`.
fn along(axis: usize) -> String {
    format!("for (Index i{axis} = box.begin[{axis}]; i{axis} < box.end[{axis}]; i{axis}++)")
}
