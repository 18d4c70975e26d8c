//! The spec's functions, as members of the solver: plain loops, and calls of row kernels.

use exa_ir::analysis::Usage;
use exa_ir::ir::*;
use exa_ir::text::{Text, join};

use super::expr::{Writer, comment, string_literal, type_name};
use super::kernel;
use super::levels::number;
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
        self.out.close("}");
        self.out
    }

    pub fn exchange(&self, Exchange { field, duplicates, downstream, filled, ghosts }: &Exchange) -> String {
        let (axes, stored) = (self.program.grid.axes.len(), &self.program.fields[field.field]);
        let wraps = (0..axes).map(|axis| format!("{{{}, {}, {}}}", duplicates[axis], filled[axis], ghosts[axis]));
        format!(
            "exchange(reinterpret_cast<char*>({}), {}, rt.levels[{}], {{{}}}, {{{}}}, {downstream});",
            pointer_value(field, self.program, self.names),
            stored.element.bytes(),
            number(field.level),
            join(&stored.on_nodes[..axes], ", "),
            join(wraps, ", "),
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
        match &sweep.plan {
            Some(plan) => self.run_kernel(sweep, plan, &usage),
            None => self.plain_loop(sweep, &usage),
        }
        self.out.close("}");
        self.scope.release(mark);
    }

    fn run_kernel(&mut self, sweep: &Sweep, plan: &Plan, usage: &Usage) {
        let kernel = kernel::write(sweep, plan, usage, self);
        let values = join(kernel.operands.iter().map(|operand| &operand.value), ", ");
        let partials = kernel.partials.clone();
        let host = self.host.as_mut().expect("a sweep is in a function");
        let name = host.kernels.add(kernel, &format!("{}_{}", host.routine.name, sweep.name), self.names);
        self.out.line(format!("const arguments::{name} argument = {{{values}}};"));
        self.out.line(format!(
            "rt.run(kernel::{name}, &argument, box, {});",
            if plan.threads.is_ok() { "kThreaded" } else { "kInOrder" }
        ));
        for ((variable, op), partials) in usage.reductions.iter().zip(partials) {
            self.out.line(format!(
                "{0} = rt.total<{1}>({0}, argument.{partials});",
                self.variable(*variable),
                way(*op)
            ));
        }
    }

    fn plain_loop(&mut self, sweep: &Sweep, usage: &Usage) {
        self.operands = Operands::new(sweep, usage, self.program, self.names, &mut self.scope);
        let declarations = self.operands.list.iter().map(|operand| operand.declared_as(&operand.value));
        let mut declarations: Vec<_> = declarations.collect();
        // A call in the body may advance a field, and then the pointers hold only for one point.
        if !usage.has_effect {
            declarations.drain(..).for_each(|line| self.out.line(line));
        }
        for axis in (0..sweep.space.ranges.len()).rev() {
            self.out.open(format!("for (Index i{axis} = box.begin[{axis}]; i{axis} < box.end[{axis}]; i{axis}++) {{"));
        }
        for rule in &sweep.space.lattice {
            self.out.line(format!(
                "if (modulo({}, {}) != {}) continue;",
                weighted_indices(rule, 0),
                rule.modulus,
                rule.residue
            ));
        }
        declarations
            .into_iter()
            .chain(self.operands.declare_row(sweep.space.level))
            .for_each(|line| self.out.line(line));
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
