//! `solver.cpp`: the solver's state and functions, and its table for the C interface.

use exa_ir::analysis::{Storage, reachable, recursion_heads};
use exa_ir::ir::*;
use exa_ir::text::{Text, join};
use exa_ir::{EntryKind, Interface, Validated};

use super::expr::{Host, Writer, literal, string_literal, type_name};
use super::kernel_set::Kernels;
use super::namer::Names;
use super::{Target, in_namespace, kernel_table, levels};

pub fn write(validated: &Validated, target: &Target, names: &Names, kernels: &mut Kernels) -> Text {
    let program = validated.program();
    let (mut out, mut text) = (Text::default(), Text::default());
    out.line("#include \"interface.hpp\"");
    if uses_native_text(program) {
        out.line("// For the spec's native text.\n#include <iomanip>\n#include <iostream>\n#include <random>");
    }
    out.line("// After the system's headers.\n#include \"arguments.hpp\"\n");
    target
        .simd
        .iter()
        .for_each(|simd| out.line(format!("extern \"C\" const ExaKernel {}[];", kernel_table(target, *simd))));
    let solver = Solver { program, names, storage: Storage::of(program) };
    let mut class = Text::default();
    solver.class(&mut class, target, kernels);
    solver.grid_rule(&mut text, target);
    text.append(kernels.sweeps());
    text.append(class);
    spec_table(&mut text, validated.interface(), target);
    in_namespace(&mut out, text);
    out.gap();
    out.line(format!(
        "extern \"C\" EXA_EXPORT const ExaSpec* {}(void) {{ return &exa::table::kSpec; }}",
        target.symbol
    ));
    out
}

fn uses_native_text(program: &Program) -> bool {
    let mut found = false;
    for function in program.functions() {
        for_each_node(&function.body, |node| found |= node.is_native());
    }
    found
}

struct Solver<'a> {
    program: &'a Program,
    names: &'a Names,
    storage: Storage,
}

impl Solver<'_> {
    fn everywhere(&self) -> Positions {
        Positions::of_depths(self.program.grid.depths)
    }

    fn grid_rule(&self, out: &mut Text, target: &Target) {
        let Grid { axes, coarsening, depths } = &self.program.grid;
        let finest = self.everywhere().image(LevelRef::FINEST);
        let uses_coarser_levels = self.storage.fields.values().any(|levels| !(*levels - finest).is_empty());
        let narrowest =
            self.storage.fields.keys().map(|id| self.program.fields[*id].element.bytes()).min().unwrap_or(8);
        out.open(format!(
            "constexpr GridRule kRule = {{{}, k{coarsening:?}, {depths:#x}, {uses_coarser_levels}, {}, {}, {{{}}}, {{",
            axes.len(),
            !self.program.split_fields.is_empty(),
            64 / narrowest,
            join(target.cache_bytes.map(|bytes| bytes.unwrap_or(0)), ", ")
        ));
        for (Axis { periodic, default_cells, coarsest_cells, fewest_cells, strength, .. }, halo) in
            axes.iter().zip(&self.storage.halos)
        {
            out.line(format!(
                "{{{periodic}, {default_cells}, {coarsest_cells}, {fewest_cells}, {strength:?}, {}, {}, {}}},",
                halo.below, halo.above, halo.at_least
            ));
        }
        out.close("}};");
        out.gap();
    }

    fn class(&self, out: &mut Text, target: &Target, kernels: &mut Kernels) {
        let (program, names) = (self.program, self.names);
        out.open("struct Solver {");
        self.state(out);
        let recursive = recursion_heads(program);
        for (id, routine) in program.routines.iter() {
            for (function, name) in routine.variants.iter().zip(&names.functions[&id]) {
                let host = Host { routine, positions: function.positions, kernels };
                out.gap();
                out.append(Writer::new(program, names, Some(host)).function(name, function, recursive.contains(&id)));
            }
        }
        out.gap();
        self.construction(out, target, kernels.most_reductions);
        self.host_access(out);
        out.close("};");
        out.gap();
    }

    fn state(&self, out: &mut Text) {
        out.line("Runtime rt;\nText result_text;");
        out.open("struct {");
        for (id, used) in &self.storage.fields {
            let Field { element, slots, .. } = &self.program.fields[*id];
            let test = levels::test(*used, self.everywhere() - *used, "level", "finest");
            let [level, finest] =
                ["level", "finest"].map(|name| if test.contains(name) { format!("int {name}") } else { "int".into() });
            let name = &self.names.fields[id];
            out.line(format!(
                "Field<{}> {name}{{{slots}, []({level}, {finest}) {{ return {test}; }}}};",
                type_name(*element)
            ));
        }
        out.close("} fields;");
        for (id, variable) in self.program.variables.iter().filter(|(_, variable)| variable.is_global) {
            out.line(format!("{} {}{{}};", type_name(variable.ty), self.names.globals[&id]));
        }
    }

    fn construction(&self, out: &mut Text, target: &Target, reductions: usize) {
        let writer = Writer::new(self.program, self.names, None);
        let mut widest_first = target.simd.to_vec();
        widest_first.sort_by(|a, b| b.cmp(a));
        out.open("explicit Solver(const ExaDescriptor& descriptor) : rt(kRule, {");
        for simd in widest_first {
            let checks: Vec<_> =
                simd.features().iter().map(|feature| format!("__builtin_cpu_supports(\"{feature}\")")).collect();
            let supported = if checks.is_empty() { "true".into() } else { checks.join(" && ") };
            out.line(format!(
                "{{\"{}\", []() -> bool {{ return {supported}; }}, {}}},",
                simd.name(),
                kernel_table(target, simd)
            ));
        }
        out.close("}, descriptor) {}");
        out.gap();
        out.open("void define_domain() {");
        for (axis, Axis { lower, upper, .. }) in self.program.grid.axes.iter().enumerate() {
            out.line(format!("rt.lower[{axis}] = {}, rt.upper[{axis}] = {};", writer.expr(lower), writer.expr(upper)));
        }
        out.line(format!(
            "rt.fields = {{{}}};",
            join(self.storage.fields.keys().map(|id| format!("&fields.{}", self.names.fields[id])), ", ")
        ));
        out.line(format!("rt.allocate({reductions});"));
        out.close("}");
        out.gap();
        out.line(format!("void initialise() {{ {}; }}", self.call_on_finest(self.program.setup, &[])));
        out.gap();
    }

    fn call_on_finest(&self, routine: RoutineId, arguments: &[String]) -> String {
        Writer::new(self.program, self.names, None).dispatch(
            &Call { routine, level: LevelRef::FINEST },
            self.everywhere(),
            arguments,
        )
    }

    fn host_access(&self, out: &mut Text) {
        let (program, names) = (self.program, self.names);
        let mut switch = |head: &str, cases: Vec<String>, otherwise: &str| {
            out.open(format!("{head} {{"));
            out.open("switch (index) {");
            cases.iter().enumerate().for_each(|(index, case)| out.line(format!("case {index}: return {case};")));
            out.line(format!("default: return{otherwise};"));
            out.close("}");
            out.close("}");
            out.gap();
        };
        switch(
            "AnyField* exported(Index index)",
            program.exports.iter().map(|id| format!("&fields.{}", names.fields[id])).collect(),
            " nullptr",
        );
        let params = program.params.iter().map(|param| format!("visit({})", names.globals[&param.0]));
        switch(
            "template <class ExaVisit>\nvoid param(Index index, [[maybe_unused]] ExaVisit visit)",
            params.collect(),
            "",
        );
        let entries = program.entries.iter().map(|entry| self.entry(entry.0)).collect();
        switch(
            "void enter(Index index, [[maybe_unused]] const ExaValue* argument, [[maybe_unused]] ExaValue& result)",
            entries,
            "",
        );
    }

    fn entry(&self, routine: RoutineId) -> String {
        let (program, function) = (self.program, self.program.entry_variant(routine));
        let argument = |(at, id): (usize, &VariableId)| match program.variables[*id].ty {
            Type::Text => format!("argument[{at}].text"),
            Type::Int => format!("to_int(argument[{at}].number)"),
            ty => format!("{}(argument[{at}].number)", type_name(ty)),
        };
        let call =
            self.call_on_finest(routine, &function.parameters.iter().enumerate().map(argument).collect::<Vec<_>>());
        let call = match function.result {
            Type::Unit => call,
            Type::Text => format!("result.text = (result_text = {call}).c_str()"),
            _ => format!("result.number = {call}"),
        };
        let is_threaded = |stmt: &Stmt| matches!(stmt, Stmt::Sweep(sweep) if sweep.plan.as_ref().is_some_and(|plan| plan.threads.is_ok() || plan.chain.is_ok()));
        let mut bodies = reachable(program, [routine])
            .into_iter()
            .flat_map(|id| &program.routines[id].variants)
            .flat_map(|f| &f.body);
        format!("rt.complete({}, [&] {{ {call}; }})", bodies.any(|stmt| stmt.any(&is_threaded)))
    }
}

fn abi_type(ty: Type) -> &'static str {
    match ty {
        Type::Unit => "EXA_UNIT",
        Type::Bool => "EXA_BOOL",
        Type::Int => "EXA_I32",
        Type::F32 => "EXA_F32",
        Type::F64 => "EXA_F64",
        Type::Text => "EXA_TEXT",
    }
}

fn spec_table(out: &mut Text, Interface { default_cells, fields, params, entries }: &Interface, target: &Target) {
    out.line("namespace table {");
    out.gap();
    // C++ has no empty arrays, so each ends in an element that does not count.
    let mut array = |head: &str, items: Vec<String>| {
        out.open(format!("constexpr {head}[] = {{"));
        items.iter().map(String::as_str).chain(["{}"]).for_each(|item| out.line(format!("{item},")));
        out.close("};");
    };
    let field = |field: &exa_ir::HostField| {
        format!(
            "{{{}, {}, 1, {{{}}}}}",
            string_literal(&field.name),
            abi_type(field.element),
            join(&field.on_nodes, ", ")
        )
    };
    array("ExaFieldInfo kFields", fields.iter().map(field).collect());
    let param = |param: &exa_ir::HostParam| {
        format!(
            "{{{}, {}, {}, {}}}",
            string_literal(&param.name),
            abi_type(param.ty),
            param.fixed,
            literal(param.initial, Type::F64)
        )
    };
    array("ExaParamInfo kParams", params.iter().map(param).collect());
    array(
        "ExaType kArguments",
        entries.iter().flat_map(|entry| &entry.arguments).map(|argument| abi_type(argument.1).into()).collect(),
    );
    let mut first_argument = 0;
    let entry = |entry: &exa_ir::HostEntry| {
        let kind = match entry.kind {
            EntryKind::Function => "EXA_FUNCTION",
            EntryKind::Application => "EXA_APPLICATION",
            EntryKind::Solve => "EXA_SOLVE",
        };
        let (name, count) = (string_literal(&entry.name), entry.arguments.len());
        first_argument += count;
        format!("{{{name}, {kind}, {}, {count}, kArguments + {}}}", abi_type(entry.result), first_argument - count)
    };
    array("ExaEntryInfo kEntries", entries.iter().map(entry).collect());
    out.gap();
    out.line("extern const ExaSpec kSpec;\nusing Functions = Interface<Solver, kSpec>;");
    out.open("const ExaSpec kSpec = {");
    out.line(format!(
        "EXA_ABI_VERSION, {}, {}, {{{}}},",
        default_cells.len(),
        string_literal(target.name),
        join(default_cells, ", ")
    ));
    out.line(format!("{}, {}, {}, kFields, kParams, kEntries,", fields.len(), params.len(), entries.len()));
    let functions = ["create", "destroy", "describe", "acquire", "get_param", "set_param", "call"];
    out.line(join(functions.map(|name| format!("Functions::{name},")), " "));
    out.close("};");
    out.gap();
    out.line("}  // namespace table");
}
