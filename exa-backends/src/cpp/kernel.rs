//! Row kernels: a sweep's body for any box of its points, as a function of plain arguments.

use std::collections::{BTreeMap, HashMap, HashSet};

use exa_ir::analysis::Usage;
use exa_ir::ir::*;
use exa_ir::text::{Text, join};

use super::expr::{Vectors, Writer, comment, type_name};
use super::function::weighted_indices;
use super::in_namespace;
use super::namer::Names;
use super::operands::{Operand, Operands};
use super::stmt::way;
use crate::Simd;

/// Each takes three registers.
const MOST_WINDOWS: usize = 4;

pub struct Kernel {
    pub operands: Vec<Operand>,
    /// The operand of each reduction.
    pub partials: Vec<String>,
    head: String,
    scalar: String,
    /// If the sweep is vectorised.
    vector: Option<String>,
}

/// The distinct kernels of a program. Colours share one, and so do the variants of a function.
#[derive(Default)]
pub struct Kernels {
    list: Vec<(String, Kernel)>,
    by_text: HashMap<String, usize>,
    taken: HashSet<String>,
    pub most_reductions: usize,
}

pub fn write(sweep: &Sweep, plan: &Plan, usage: &Usage, caller: &Writer) -> Kernel {
    let body = |in_vectors| {
        let mut writer = KernelWriter { writer: Writer::new(caller.program, caller.names, None), sweep, usage };
        let (residues, partials) = writer.take_operands(caller);
        writer.rows(&residues, &partials, in_vectors);
        (writer.writer.out.finish(), writer.writer.operands.list, partials)
    };
    let (scalar, operands, partials) = body(false);
    let obstacles =
        [("threaded", &plan.threads), ("vectorised", &plan.vectors)].into_iter().filter_map(|(what, verdict)| {
            verdict.as_ref().err().map(|obstacle| format!("\n// Not {what}: {}.", obstacle.reason))
        });
    let head = comment(&caller.program.sources, sweep.span) + &join(obstacles, "");
    Kernel { operands, partials, head, scalar, vector: plan.vectors.is_ok().then(|| body(true).0) }
}

struct KernelWriter<'a> {
    writer: Writer<'a>,
    sweep: &'a Sweep,
    usage: &'a Usage,
}

impl KernelWriter<'_> {
    /// Returns the names of the congruences' residues and of the reductions' partial results.
    fn take_operands(&mut self, caller: &Writer) -> (Vec<String>, Vec<String>) {
        let Writer { program, names, scope, operands, named, .. } = &mut self.writer;
        *operands = Operands::new(self.sweep, self.usage, program, names, scope);
        for_each_node(&self.sweep.body, |node| {
            let wanted = match node.kind() {
                ExprKind::Variable(id) if !self.usage.declared.contains(id) => program.variables[*id].name.clone(),
                ExprKind::Cells(_, axis) => format!("cells_{axis}"),
                ExprKind::Spacing(_, axis) => format!("spacing_{axis}"),
                ExprKind::Origin(axis) => format!("origin_{axis}"),
                _ => return,
            };
            named.entry(node.kind().clone()).or_insert_with(|| {
                let name = scope.take(&wanted);
                operands.add(type_name(node.ty()), name.clone(), caller.expr(node));
                name
            });
        });
        let mut add = |ty, wanted: &str, value| {
            let name = scope.take(wanted);
            operands.add(ty, name.clone(), value);
            name
        };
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
            self.writer.out.line(operand.declared_as(&format!("argument.{}", operand.name)));
        }
        let scratch = if in_vectors { self.start_vectors() } else { Vec::new() };
        let writer = &mut self.writer;
        writer.out.open(
            "for_each_row(box, [&](Index begin, Index end, [[maybe_unused]] Index i1, [[maybe_unused]] Index i2) {",
        );
        writer.operands.declare_row(space.level).into_iter().for_each(|line| writer.out.line(line));
        for (variable, op) in reductions {
            let (name, start) = (
                writer.declare(*variable),
                format!("neutral<{}, {}>()", way(*op), type_name(writer.program.variables[*variable].ty)),
            );
            writer.out.line(if in_vectors {
                format!("auto {name} = L::splat({start});")
            } else {
                format!("auto {name} = {start};")
            });
        }
        let (mut stripe, mut tests) = (None, Vec::new());
        for (rule, residue) in space.lattice.iter().zip(residues) {
            match rule.weights[0] {
                0 => tests.push(format!("modulo({}, {}) == {residue}", weighted_indices(rule, 1), rule.modulus)),
                _ => {
                    stripe = Some((
                        rule.modulus,
                        format!("Stripe<{}>{{{residue} - ({})}}", rule.modulus, weighted_indices(rule, 1)),
                    ))
                }
            }
        }
        if !tests.is_empty() {
            writer.out.open(format!("if ({}) {{", tests.join(" && ")));
        }
        if in_vectors {
            self.vector_loop(stripe.map(|stripe| stripe.1), scratch);
        } else {
            let (first, step) = stripe.map_or(("begin".into(), "++".into()), |(by, stripe)| {
                (stripe + ".first_from(begin)", format!(" += {by}"))
            });
            writer.out.open(format!("for (Index i0 = {first}; i0 < end; i0{step}) {{"));
            writer.body(&self.sweep.body);
            writer.out.close("}");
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

    /// Chooses the lanes, and returns each transfer with its type and its scratch line.
    fn start_vectors(&mut self) -> Vec<(Transfer, String, String)> {
        let (writer, mut widest) = (&mut self.writer, Type::F32);
        let varying = self.usage.declared.iter().copied().collect();
        writer.vectors = Some(Vectors { varying, ..Vectors::default() });
        for_each_stmt(&self.sweep.body, &mut |stmt| {
            let is_wide = |node: &Expr| node.ty() == Type::F64 && writer.varies(node);
            let sets_wide = |value: &Expr| value.ty() == Type::F64 && !matches!(stmt, Stmt::Declare(..));
            if stmt.expr().is_some_and(|value| sets_wide(value) || value.any(&is_wide)) {
                widest = Type::F64;
            }
        });
        writer.vectors = Some(Vectors::default());
        writer.out.line(format!("using L = Lanes<{}>;", type_name(widest)));
        let transfers = self.usage.touches.iter().filter_map(|touch| touch.transfer).map(|transfer| {
            let element = type_name(writer.program.fields[transfer.source.field].element);
            let (ty, scratch) = (
                format!("RowTransfer<{}, {element}, L>", writer.operands.transfer(&transfer).0),
                writer.scope.take("scratch"),
            );
            writer.out.line(format!("{ty}::Scratch {scratch};"));
            (transfer, ty, scratch)
        });
        transfers.collect()
    }

    fn vector_loop(&mut self, stripe: Option<String>, transfers: Vec<(Transfer, String, String)>) {
        let (windows, writer) = (self.windows(), &mut self.writer);
        let (mut prepared, mut slides) = (HashMap::new(), Vec::new());
        for (transfer, ty, scratch) in transfers {
            let name = writer.scope.take(&format!("{}_here", writer.program.fields[transfer.source.field].name));
            writer.out.line(format!(
                "const {ty} {name}({}, begin, end, i1, i2, {scratch});",
                writer.operands.transfer(&transfer).1
            ));
            prepared.insert(ExprKind::Transfer(transfer), format!("{name}.at(i0)"));
        }
        for (row, loads) in windows {
            let field = &writer.program.fields[row.field];
            let name = writer.scope.take(&format!("{}_row", field.name));
            writer.out.line(format!("L::Window<{}> {name}({}, begin);", type_name(field.element), writer.row_of(&row)));
            prepared
                .extend(loads.iter().map(|load| (ExprKind::Load(*load), format!("{name}.at<{}>(i0)", load.offset[0]))));
            slides.push(format!("{name}.slide(i0);"));
        }
        writer.vectors.iter_mut().for_each(|vectors| vectors.prepared.clone_from(&prepared));
        let stripe = stripe.map_or(String::new(), |stripe| stripe + ", ");
        writer.out.open(format!(
            "L::for_each_vector(begin, end, {stripe}[&](Index i0, [[maybe_unused]] auto lanes) EXA_IN_PLACE {{"
        ));
        slides.into_iter().for_each(|line| writer.out.line(line));
        writer.body(&self.sweep.body);
        writer.out.close("});");
    }

    /// The rows that are read at several places along x, each with those loads. A written row comes first, as a load
    /// that straddles the last store would stall.
    fn windows(&self) -> Vec<(Access, Vec<Access>)> {
        let is_stored = |access: &Access| {
            self.usage
                .stores()
                .any(|store| store.access.may_share_storage(access) && store.access.offset == access.offset)
        };
        let mut rows: BTreeMap<Access, Vec<Access>> = BTreeMap::new();
        for touch in
            self.usage.touches.iter().filter(|touch| touch.access.scale == Scale::Same && !is_stored(&touch.access))
        {
            let mut row = touch.access;
            row.offset[0] = 0;
            rows.entry(row).or_default().push(touch.access);
        }
        let mut windows: Vec<_> = rows.into_iter().filter(|(row, loads)| loads.len() > 1 || is_stored(row)).collect();
        windows.sort_by_key(|(row, loads)| (!is_stored(row), std::cmp::Reverse(loads.len())));
        windows.truncate(MOST_WINDOWS);
        windows
    }
}

impl Kernels {
    /// Returns the kernel's name.
    pub fn add(&mut self, kernel: Kernel, wanted: &str, names: &Names) -> String {
        self.most_reductions = self.most_reductions.max(kernel.partials.len());
        let code = kernel.scalar.lines().filter(|line| !line.trim_start().starts_with("//"));
        let text = format!("{} {}", kernel.vector.is_some(), join(code, "\n"));
        let at = *self.by_text.entry(text).or_insert(self.list.len());
        if at == self.list.len() {
            let numbered = (1..).map(|number| if number == 1 { wanted.into() } else { format!("{wanted}_{number}") });
            let mut candidates = numbered.map(|name| names.scope(false).take(&name));
            let name = candidates.find(|name| self.taken.insert(name.clone())).expect("some number is free");
            self.list.push((name, kernel));
        }
        self.list[at].0.clone()
    }

    /// The header that the solver and the kernels share.
    pub fn arguments(&self) -> Text {
        let (mut out, mut text) = (Text::default(), Text::default());
        out.line("#pragma once\n\n#include \"names.hpp\"");
        text.line(format!(
            "namespace kernel {{\nenum {{ {} }};\n}}",
            join(self.list.iter().map(|kernel| &kernel.0), ", ")
        ));
        text.gap();
        text.line("namespace arguments {");
        for (name, kernel) in &self.list {
            text.open(format!("struct {name} {{"));
            kernel.operands.iter().for_each(|Operand { ty, name, .. }| text.line(format!("{ty} {name};")));
            text.close("};");
        }
        text.line("}  // namespace arguments");
        in_namespace(&mut out, text);
        out
    }

    pub fn bodies(&self, in_vectors: bool) -> Text {
        let (mut out, mut text) = (Text::default(), Text::default());
        out.line(format!(
            "#include \"{}\"\n// After the system's headers.\n#include \"arguments.hpp\"",
            if in_vectors { "row_transfer.hpp" } else { "common.hpp" }
        ));
        text.line("namespace bodies {");
        for (name, kernel) in &self.list {
            text.gap();
            text.line(&kernel.head);
            text.open(format!("void {name}(const void* raw, const Box& box) {{"));
            text.line(format!("[[maybe_unused]] const auto& argument = *static_cast<const arguments::{name}*>(raw);"));
            kernel
                .vector
                .as_ref()
                .filter(|_| in_vectors)
                .unwrap_or(&kernel.scalar)
                .lines()
                .for_each(|line| text.line(line));
            text.close("}");
        }
        text.gap();
        text.line("}  // namespace bodies");
        in_namespace(&mut out, text);
        out
    }

    /// The file that compiles the kernels in `header` for one instruction set.
    pub fn unit(&self, header: &str, simd: Simd, table: &str) -> Text {
        let mut out = Text::default();
        out.line(format!("#define EXA_VECTOR_BYTES {}\n#include \"{header}\"\n", simd.register_bytes()));
        out.open(format!("extern \"C\" const ExaKernel {table}[] = {{"));
        self.list.iter().for_each(|(name, _)| out.line(format!("exa::bodies::{name},")));
        out.line("nullptr,");
        out.close("};");
        out
    }
}
