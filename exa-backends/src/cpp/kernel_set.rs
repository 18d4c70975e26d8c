//! The distinct kernels of a program, and the files that hold them. Colours share a kernel, and so do the variants of
//! a function.

use std::collections::{HashMap, HashSet};

use exa_ir::text::{Text, join};

use super::in_namespace;
use super::kernel::Kernel;
use super::namer::Names;
use super::operands::Operand;
use crate::Simd;

#[derive(Default)]
pub struct Kernels {
    list: Vec<(String, Kernel)>,
    by_text: HashMap<String, usize>,
    taken: HashSet<String>,
    pub most_reductions: usize,
}

impl Kernels {
    /// Returns the kernel's name.
    pub fn add(&mut self, kernel: Kernel, wanted: &str, names: &Names) -> String {
        self.most_reductions = self.most_reductions.max(kernel.partials.len());
        let code = kernel.vector.iter().chain([&kernel.scalar]).flat_map(|body| body.lines());
        let text =
            format!("{} {}", kernel.traits, join(code.filter(|line| !line.trim_start().starts_with("//")), "\n"));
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

    /// What the scheduler needs to know of each kernel.
    pub fn sweeps(&self) -> Text {
        let mut out = Text::default();
        out.line("namespace touches {");
        for (name, kernel) in &self.list {
            out.open(format!("constexpr Touch {name}[] = {{"));
            kernel
                .touches
                .iter()
                .for_each(|(pointer, rest)| out.line(format!("{{offsetof(arguments::{name}, {pointer}), {rest}}},")));
            out.close(if kernel.touches.is_empty() { "{}};" } else { "};" });
        }
        out.line("}  // namespace touches\n\nnamespace sweeps {");
        for (number, (name, kernel)) in self.list.iter().enumerate() {
            out.line(format!(
                "constexpr Sweep {name} = {{{number}, {}, {}, touches::{name}}};",
                kernel.traits,
                kernel.touches.len()
            ));
        }
        out.line("}  // namespace sweeps\n");
        out
    }

    pub fn bodies(&self, in_vectors: bool) -> Text {
        let (mut out, mut text) = (Text::default(), Text::default());
        let headers: &[&str] = if in_vectors { &["row_transfer.hpp", "simd_math.hpp"] } else { &["common.hpp"] };
        headers.iter().for_each(|header| out.line(format!("#include \"{header}\"")));
        out.line("// After the system's headers.\n#include \"arguments.hpp\"");
        text.line("namespace bodies {");
        for (name, kernel) in &self.list {
            text.gap();
            text.line(&kernel.head);
            text.open(format!("void {name}(const void* raw, const Box& box, [[maybe_unused]] const ExaPass& pass) {{"));
            text.line(format!("[[maybe_unused]] const auto& argument = *static_cast<const arguments::{name}*>(raw);"));
            text.line(kernel.vector.as_ref().filter(|_| in_vectors).unwrap_or(&kernel.scalar).trim_end());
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
