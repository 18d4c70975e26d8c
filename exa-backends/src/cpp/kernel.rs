//! Row kernels: a sweep's body for any box of its points, as a function of plain arguments.

use std::collections::BTreeMap;

use exa_ir::analysis::Usage;
use exa_ir::ir::*;
use exa_ir::text::join;

use super::expr::{Vectors, Writer, comment, type_name};
use super::footprint::{footprints, traits};
use super::function::weighted_indices;
use super::operands::{Operand, Operands, row_of};
use super::stmt::way;

/// Each takes three registers.
const MOST_WINDOWS: usize = 4;

pub struct Kernel {
    pub operands: Vec<Operand>,
    /// The operand of each reduction.
    pub partials: Vec<String>,
    /// For the scheduler; see `footprint.rs`.
    pub touches: Vec<(String, String)>,
    pub traits: String,
    pub head: String,
    pub scalar: String,
    /// If the sweep is vectorised.
    pub vector: Option<String>,
}

/// The distinct parts of the body that carry this placement, outermost first.
pub fn placed(sweep: &Sweep, is_wanted: fn(Op) -> bool) -> Vec<Expr> {
    let mut found = Vec::new();
    for_each_expr(&sweep.body, |expr| {
        expr.replace(&mut |node| {
            node.as_op().filter(|(op, _)| is_wanted(*op))?;
            found.extend((!found.contains(node)).then(|| node.clone()));
            Some(node.clone())
        });
    });
    found
}

/// `tables` has the caller's name for each tabulated part.
pub fn write(sweep: &Sweep, plan: &Plan, usage: &Usage, caller: &Writer, tables: &[(Expr, String)]) -> Kernel {
    let program = caller.program;
    let body = |in_vectors| {
        let mut kernel = KernelWriter { writer: Writer::new(program, caller.names, None), sweep, plan, usage };
        let (residues, partials) = kernel.take_operands(caller, tables);
        kernel.rows(&residues, &partials, in_vectors);
        (kernel.writer.out.finish(), kernel.writer.operands, partials)
    };
    let (scalar, operands, partials) = body(false);
    let mut facts = program.describe(plan);
    facts.retain(|fact| fact.starts_with("not "));
    Kernel {
        touches: footprints(usage, program)
            .iter()
            .map(|footprint| footprint.touch(sweep, &operands, program))
            .collect(),
        traits: traits(plan, usage, &operands),
        head: comment(&program.sources, sweep.span) + &join(facts.iter().map(|fact| format!("\n// It is {fact}.")), ""),
        operands: operands.list,
        partials,
        scalar,
        vector: plan.vectors.is_ok().then(|| body(true).0),
    }
}

struct KernelWriter<'a> {
    writer: Writer<'a>,
    sweep: &'a Sweep,
    plan: &'a Plan,
    usage: &'a Usage,
}

/// A transfer, with the type that computes it for a row and the name of its scratch line.
type RowTransfer = (Transfer, String, String);

impl KernelWriter<'_> {
    /// Returns the names of the congruences' residues and of the reductions' partial results.
    fn take_operands(&mut self, caller: &Writer, tables: &[(Expr, String)]) -> (Vec<String>, Vec<String>) {
        let Writer { program, names, scope, operands, named, tables: own_tables, .. } = &mut self.writer;
        *operands = Operands::new(self.sweep, self.usage, program, names, scope);
        let mut add = |ty: &str, wanted: &str, value| {
            let name = scope.take(wanted);
            operands.add(ty, name.clone(), value);
            name
        };
        for (part, table) in tables {
            own_tables.insert(part.clone(), add(&format!("const {}*", type_name(part.ty())), "table", table.clone()));
        }
        let mut take_number = |node: &Expr| {
            let wanted = match node.kind() {
                ExprKind::Variable(id) if !self.usage.declared.contains(id) => program.variables[*id].name.clone(),
                ExprKind::Cells(_, axis) => format!("cells_{axis}"),
                ExprKind::Spacing(_, axis) => format!("spacing_{axis}"),
                ExprKind::Origin(axis) => format!("origin_{axis}"),
                _ => return own_tables.contains_key(node).then(|| node.clone()),
            };
            named.entry(node.kind().clone()).or_insert_with(|| add(type_name(node.ty()), &wanted, caller.expr(node)));
            None
        };
        for_each_expr(&self.sweep.body, |expr| drop(expr.replace(&mut take_number)));
        let residues =
            self.sweep.space.lattice.iter().map(|rule| add("Index", "colour", rule.residue.to_string())).collect();
        let partials = self.usage.reductions.iter().enumerate().map(|(at, (variable, _))| {
            add(
                "Partials",
                &format!("partial_{}", program.variables[*variable].name),
                format!("rt.partials({at}, box)"),
            )
        });
        (residues, partials.collect())
    }

    fn rows(&mut self, residues: &[String], partials: &[String], in_vectors: bool) {
        let (space, reductions) = (&self.sweep.space, &self.usage.reductions);
        // Copies, which no store to a field can alias.
        for operand in &self.writer.operands.list {
            let unused = if operand.ty == "Strides" && space.ranges.len() == 1 { "[[maybe_unused]] " } else { "" };
            self.writer.out.line(format!("{unused}{}", operand.declared_as(&format!("argument.{}", operand.name))));
        }
        let transfers = if in_vectors { self.start_vectors() } else { Vec::new() };
        let writer = &mut self.writer;
        let part = if reductions.is_empty() && transfers.is_empty() { "row" } else { "segment" };
        writer.out.open(format!("for_each_{part}(box, [&](Index begin, Index end, [[maybe_unused]] Index i1, [[maybe_unused]] Index i2) EXA_IN_PLACE {{"));
        for (variable, op) in reductions {
            let start = format!("neutral<{}, {}>()", way(*op), type_name(writer.program.variables[*variable].ty));
            let (name, start) =
                (writer.declare(*variable), if in_vectors { format!("L::splat({start})") } else { start });
            writer.out.line(format!("auto {name} = {start};"));
        }
        let (mut stripe, mut tests) = (None, Vec::new());
        for (rule, residue) in space.lattice.iter().zip(residues) {
            let (modulus, across) = (rule.modulus, weighted_indices(rule, 1));
            match rule.weights[0] {
                0 => tests.push(format!("modulo({across}, {modulus}) == {residue}")),
                _ => stripe = Some((modulus, format!("Stripe<{modulus}>{{{residue} - ({across})}}"))),
            }
        }
        if !tests.is_empty() {
            writer.out.open(format!("if ({}) {{", tests.join(" && ")));
        }
        writer.operands.rows.iter().for_each(|line| writer.out.line(line));
        if in_vectors {
            self.vector_loop(stripe.map(|stripe| stripe.1), transfers)
        } else {
            self.scalar_loop(stripe)
        }
        let writer = &mut self.writer;
        if !tests.is_empty() {
            writer.out.close("}");
        }
        for ((variable, op), partial) in reductions.iter().zip(partials) {
            let name = writer.variable(*variable);
            let total = if in_vectors { format!("combine_lanes<{}>({name})", way(*op)) } else { name.into() };
            writer.out.line(format!("{partial}.at(begin, i1, i2) = {total};"));
        }
        writer.out.close("});");
    }

    fn scalar_loop(&mut self, stripe: Option<(i64, String)>) {
        let writer = &mut self.writer;
        // What a Gauss-Seidel sweep has just written stays in a register.
        if let (true, None, [body @ .., Stmt::Store(written, value)]) =
            (self.plan.slides, &stripe, &self.sweep.body[..])
            && self.usage.stores().count() == 1
            && written.scale == Scale::Same
            && !body.iter().any(|stmt| stmt.any(&|inner| matches!(inner, Stmt::Store(..))))
            && let before = Expr::leaf(ExprKind::Load(*written), value.ty(), value.span).shifted(-1)
            && value.any(&|node| *node == before)
        {
            let (name, first) = (writer.scope.take("before"), writer.expr(&before));
            writer.out.line(format!("Index i0 = begin;\nauto {name} = {first};"));
            writer.prepared.insert(before, name.clone());
            writer.out.open("for (; i0 < end; i0++) {");
            writer.keeps_stored = Some(name);
        } else {
            let (first, step) = stripe.map_or(("begin".into(), "++".into()), |(by, stripe)| {
                (stripe + ".first_from(begin)", format!(" += {by}"))
            });
            writer.out.open(format!("for (Index i0 = {first}; i0 < end; i0{step}) {{"));
        }
        writer.body(&self.sweep.body);
        writer.out.close("}");
    }

    /// Chooses the lanes, and declares what lasts for all rows.
    fn start_vectors(&mut self) -> Vec<RowTransfer> {
        let (writer, mut widest) = (&mut self.writer, Type::F32);
        writer.vectors = Some(Vectors { varying: self.usage.declared.iter().copied().collect(), ..Vectors::default() });
        for_each_stmt(&self.sweep.body, &mut |stmt| {
            let is_wide = |node: &Expr| node.ty() == Type::F64 && writer.varies(node);
            let sets_wide = |value: &Expr| value.ty() == Type::F64 && !matches!(stmt, Stmt::Declare(..));
            if stmt.expr().is_some_and(|value| sets_wide(value) || value.any(&is_wide)) {
                widest = Type::F64;
            }
        });
        writer.vectors = Some(Vectors { by_parity: self.plan.by_parity, ..Vectors::default() });
        let unrolling = if self.plan.is_unrolled { ", 2" } else { "" };
        writer.out.line(format!("using L = Lanes<{}{unrolling}>;", type_name(widest)));
        for touch in self.usage.touches.iter().filter(|touch| touch.transfer.is_none()) {
            writer.operands.add_first_row(touch.access, &mut writer.scope).inspect(|line| writer.out.line(line));
        }
        if self.plan.prefetches {
            // Of a colour's rows and vectors, only some are worked on.
            let sparse = self.sweep.space.lattice.iter().filter(|rule| rule.weights[0] == 0 || self.plan.by_parity);
            let spread: i64 = sparse.map(|rule| rule.modulus).take(4).product();
            writer.out.line(format!("Fetcher fetcher(*pass.fetches, box, {spread} * L::kCount);"));
        }
        let transfers = self.usage.touches.iter().filter_map(|touch| touch.transfer).map(|transfer| {
            let (element, is_split) = (
                writer.program.fields[transfer.source.field].element,
                writer.operands.pointer(&transfer.source).is_split,
            );
            let ty = format!(
                "RowTransfer<{}, {}, {is_split}, L>",
                writer.operands.transfer(&transfer, element).0,
                type_name(element)
            );
            let scratch = writer.scope.take("scratch");
            writer.out.line(format!("{ty}::Scratch {scratch};"));
            (transfer, ty, scratch)
        });
        transfers.collect()
    }

    fn vector_loop(&mut self, stripe: Option<String>, transfers: Vec<RowTransfer>) {
        let (by_parity, span) = (self.plan.by_parity, self.sweep.span);
        let (windows, carried) =
            (self.windows(), if by_parity { Vec::new() } else { placed(self.sweep, |op| op == Op::Carried) });
        let (writer, mut each_vector) = (&mut self.writer, Vec::new());
        if self.plan.prefetches {
            writer.out.line("fetcher.start_row();");
            each_vector.push("fetcher.step();".to_string());
        }
        let own_level = self
            .usage
            .touches
            .iter()
            .map(|touch| &touch.access)
            .find(|access| writer.operands.first_row(access).is_some());
        let strides = own_level.map(|access| writer.operands.strides(access).to_string());
        if let Some(strides) = &strides {
            writer.out.line(format!("const Index row = i1 * {strides}.y + i2 * {strides}.z;"));
            each_vector.push(match by_parity {
                true => {
                    "[[maybe_unused]] const Index at = precomputed(own + pair), at_other = precomputed(other + pair);"
                        .into()
                }
                false => "[[maybe_unused]] const Index at = precomputed(row + i0);".into(),
            });
        }
        let mut carries = Vec::new();
        for part in &carried {
            let (carry, first) = (writer.scope.take("carry"), writer.expr(part));
            writer.out.line(format!(
                "L::Carry<{}> {carry}([&](Index i0) {{ {}return {first}; }}(round_down(begin, L::kCount)));",
                type_name(part.ty()),
                if strides.is_some() { "[[maybe_unused]] const Index at = row + i0; " } else { "" }
            ));
            carries.push(carry);
        }
        for (transfer, ty, scratch) in transfers {
            let field = &writer.program.fields[transfer.source.field];
            let (name, source) = (
                writer.scope.take(&format!("{}_here", field.name)),
                writer.operands.transfer(&transfer, field.element).1,
            );
            writer.out.line(format!("const {ty} {name}({source}, begin, end, i1, i2, {scratch});"));
            let value = format!("{name}.at({})", if by_parity { "pair, parity" } else { "i0" });
            writer.prepared.insert(Expr::leaf(ExprKind::Transfer(transfer), field.element, span), value);
        }
        for (row, loads) in windows {
            let (element, name) = (
                writer.program.fields[row.field].element,
                writer.scope.take(&format!("{}_window", writer.operands.row(&row))),
            );
            writer.out.line(format!("L::Window<{}> {name}({}, begin);", type_name(element), writer.operands.row(&row)));
            let load = |load: &Access| {
                (Expr::leaf(ExprKind::Load(*load), element, span), format!("{name}.at<{}>(i0)", load.offset[0]))
            };
            writer.prepared.extend(loads.iter().map(load));
            each_vector.push(format!("{name}.slide(i0);"));
        }
        for (part, carry) in carried.into_iter().zip(carries) {
            let name = writer.scope.take("before");
            each_vector.push(format!(
                "const auto {name} = {carry}.shift_in({});",
                writer.expr(&part.operands()[0].shifted(1))
            ));
            writer.prepared.insert(part, name);
        }
        let head = if by_parity {
            match &stripe {
                Some(stripe) => writer.out.line(format!("const Index parity = {stripe}.residue & 1;")),
                None => writer.out.open("for (Index parity = 0; parity < 2; parity++) {"),
            }
            if let Some(strides) = strides {
                writer.out.line(format!(
                    "const Index own = row + split(parity, {strides}), other = row + split(parity + 1, {strides});"
                ));
            }
            "_of_parity(begin, end, parity, [&](Index pair".into()
        } else {
            format!(
                "(begin, end, {}[&]([[maybe_unused]] Index i0",
                stripe.clone().map_or(String::new(), |stripe| stripe + ", ")
            )
        };
        writer.out.open(format!("L::for_each_vector{head}, [[maybe_unused]] auto lanes) EXA_IN_PLACE {{"));
        each_vector.into_iter().for_each(|line| writer.out.line(line));
        writer.body(&self.sweep.body);
        writer.out.close("});");
        if by_parity && stripe.is_none() {
            writer.out.close("}");
        }
    }

    /// The rows that are read at several places along x, each with those loads. A written row comes first, as a load
    /// that straddles the last store would stall.
    fn windows(&self) -> Vec<(Access, Vec<Access>)> {
        let is_stored = |access: &Access| {
            self.usage
                .stores()
                .any(|store| store.access.may_share_storage(access) && store.access.offset == access.offset)
        };
        let can_slide = |access: &Access| {
            self.plan.slides && access.scale == Scale::Same && !self.writer.operands.pointer(access).is_split
        };
        let mut rows: BTreeMap<Access, Vec<Access>> = BTreeMap::new();
        for access in
            self.usage.touches.iter().map(|touch| touch.access).filter(|access| can_slide(access) && !is_stored(access))
        {
            rows.entry(row_of(access)).or_default().push(access);
        }
        let mut windows: Vec<_> = rows.into_iter().filter(|(row, loads)| loads.len() > 1 || is_stored(row)).collect();
        windows.sort_by_key(|(row, loads)| (!is_stored(row), std::cmp::Reverse(loads.len())));
        windows.truncate(MOST_WINDOWS);
        windows
    }
}
