//! The text of each method. Every piece starts with a line break and ends with one.

use super::names::{self, Role, Stem};
use super::{Api, quoted};
use exa_ir::{EntryKind, HostEntry, HostField, HostParam, Type};

pub(super) fn construction(api: &Api) -> String {
    let (builder, axes) = (api.builder(), api.axes());
    let (grid, parameter, argument, slice) = match axes {
        0 => ("", String::new(), "", "&[]"),
        _ => (" with this many cells on each axis", format!("cells: [usize; {axes}]"), "cells", "&cells"),
    };
    let mut text = format!(
        "
    /// A solver{grid}, and the spec's initial values.
    ///
    /// # Errors
    ///
    /// See [`{builder}::build`].
    pub fn new({parameter}) -> rt::Result<Self> {{
        Self::builder({argument}).build()
    }}

    /// Like [`new`](Self::new), with a choice of threads, Params and more.
    pub fn builder({parameter}) -> {builder} {{
        {builder} {{ builder: rt::typed::builder(spec(), {slice}) }}
    }}
"
    );
    if axes > 0 {
        let default_cells = api.default_cells;
        text += &format!(
            "
    /// Cells per axis of the finest level in the spec's knowledge.
    #[allow(clippy::unreadable_literal)]
    pub const DEFAULT_CELLS: [usize; {axes}] = {default_cells:?};

    /// Cells per axis.
    #[must_use]
    pub fn cells(&self) -> [usize; {axes}] {{
        rt::typed::cells(&self.instance)
    }}
"
        );
    }
    text
}

pub(super) const COMMON: &str = "
    /// The domain's corners, and the memory, threads, levels and SIMD variant in use.
    #[must_use]
    pub fn info(&self) -> rt::Info {
        self.instance.info()
    }

    /// The solves of the latest call, also if it failed.
    #[must_use]
    pub fn last_report(&self) -> rt::Report {
        self.instance.last_report()
    }

    /// The relative residuals of the latest solve: the first guess's, then one for each iteration.
    #[must_use]
    pub fn residual_history(&self) -> &[f64] {
        self.instance.residual_history()
    }

    /// Calls `callback` at each iteration of every solve from now on. `Break` cancels the running call.
    pub fn on_progress(
        &mut self,
        callback: impl ::core::ops::FnMut(&rt::Progress<'_>) -> ::core::ops::ControlFlow<()> + ::core::marker::Send + 'static,
    ) {
        self.instance.on_progress(callback);
    }

    /// What the spec has printed since the last time, if the builder's `capture_output` asked to keep it.
    pub fn take_output(&mut self) -> ::std::string::String {
        self.instance.take_output()
    }
";

pub(super) const SOLVE: &str = "
    /// Runs each `Solve` in order. An unknown's values are the first guess.
    ///
    /// # Errors
    ///
    /// If one does not converge, meets a value that is not finite, or is cancelled.
    pub fn solve(&mut self) -> rt::Result<rt::Report> {
        self.instance.solve()
    }

    /// Like [`solve`](Self::solve), and calls `callback` at each iteration. `Break` cancels.
    ///
    /// # Errors
    ///
    /// As for [`solve`](Self::solve).
    pub fn solve_with(
        &mut self,
        callback: impl ::core::ops::FnMut(&rt::Progress<'_>) -> ::core::ops::ControlFlow<()>,
    ) -> rt::Result<rt::Report> {
        self.instance.solve_with(callback)
    }
";

pub(super) const BUILDER: &str = "
    /// The number of threads. The default is `OMP_NUM_THREADS`, or else one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { builder: self.builder.threads(threads) }
    }

    /// The kernel variant: `scalar`, `sse2`, `avx2`, `avx512` or `neon`. The default is the widest that was built and
    /// that this CPU runs.
    pub fn simd(self, variant: &str) -> Self {
        Self { builder: self.builder.simd(variant) }
    }

    /// Keeps what the spec prints for the solver's `take_output`. By default it goes to standard output.
    pub fn capture_output(self) -> Self {
        Self { builder: self.builder.capture_output() }
    }

    /// Hands what the spec prints to `callback`. An error from it ends the running call.
    pub fn on_print(
        self,
        callback: impl ::core::ops::FnMut(&str) -> ::std::io::Result<()> + ::core::marker::Send + 'static,
    ) -> Self {
        Self { builder: self.builder.on_print(callback) }
    }
";

pub(super) fn field(index: usize, field: &HostField, stem: &Stem) -> String {
    let (name, axes, generics) = (quoted(&field.name), field.on_nodes.len(), view_generics(field));
    let (view, view_mut, points) = (stem.plain(), stem.view_mut(), stem.points());
    let indices = ["x", "y", "z", "w"][..axes].join(", ");
    let place = match (field.on_nodes.contains(&true), field.on_nodes.contains(&false)) {
        (true, false) => "nodes",
        (false, true) => "cell centres",
        _ => "staggered points",
    };
    format!(
        "
    /// The field {name} on {place}, indexed `[{indices}]`.
    #[must_use]
    pub fn {view}(&self) -> rt::ndarray::ArrayView<'_, {generics}> {{
        rt::typed::view(&self.instance, {index})
    }}

    /// The field {name}, to change.
    pub fn {view_mut}(&mut self) -> rt::ndarray::ArrayViewMut<'_, {generics}> {{
        rt::typed::view_mut(&mut self.instance, {index})
    }}

    /// The coordinates of the points of {name}.
    #[must_use]
    pub fn {points}(&self) -> rt::Points<{axes}> {{
        rt::typed::points(&self.instance, {index})
    }}
"
    )
}

pub(super) fn all_fields(api: &Api) -> String {
    if api.fields.is_empty() {
        return String::new();
    }
    let field_set = api.field_set();
    let lend = |stem: &Stem| format!("            {}: rt::typed::next_field(&mut fields),\n", stem.plain());
    let members: String = api.fields.iter().map(|(_, stem)| lend(stem)).collect();
    format!(
        "
    /// Lends all fields at once, so that some can be written while others are read.
    pub fn fields(&mut self) -> {field_set}<'_> {{
        let mut fields = self.instance.fields();
        {field_set} {{
{members}        }}
    }}
"
    )
}

pub(super) fn lent_field(field: &HostField, stem: &Stem) -> String {
    let (name, member, generics) = (quoted(&field.name), stem.plain(), view_generics(field));
    format!("    /// The field {name}.\n    pub {member}: rt::Field<'a, {generics}>,\n")
}

pub(super) fn param(index: usize, param: &HostParam, stem: &Stem) -> String {
    let (name, ty, getter, setter) = (quoted(&param.name), owned_type(param.ty), stem.plain(), stem.setter());
    let note = if param.fixed { ", which only the builder can set" } else { "" };
    let mut text = format!(
        "
    /// The Param {name}{note}.
    #[must_use]
    pub fn {getter}(&self) -> {ty} {{
        rt::typed::param(&self.instance, {index})
    }}
"
    );
    if !param.fixed {
        let is_float = matches!(param.ty, Type::F32 | Type::F64);
        let caution = if is_float { " A value that is not finite fails every call until it is replaced." } else { "" };
        text += &format!(
            "
    /// Sets the Param {name}.{caution}
    pub fn {setter}(&mut self, value: {ty}) {{
        rt::typed::set_param(&mut self.instance, {index}, value);
    }}
"
        );
    }
    text
}

pub(super) fn builder_param(param: &HostParam, stem: &Stem) -> String {
    let (name, quoted_name, ty, method) = (&param.name, quoted(&param.name), owned_type(param.ty), stem.plain());
    let initial = match param.ty {
        Type::Bool => (param.initial != 0.0).to_string(),
        Type::Int => param.initial.to_string(),
        Type::F32 => format!("{:?}", param.initial as f32),
        _ => format!("{:?}", param.initial),
    };
    format!(
        "
    /// Sets the Param {quoted_name}. The default is `{initial}`.
    pub fn {method}(self, value: {ty}) -> Self {{
        Self {{ builder: self.builder.param({name:?}, value) }}
    }}
"
    )
}

pub(super) fn option_setter(api: &Api, option: &str) -> String {
    let params = api.option_params(option);
    let Some((first, _)) = params.first() else { return String::new() };
    let ty = owned_type(first.ty);
    let calls: String = params.iter().map(|(_, stem)| format!("        self.{}(value);\n", stem.setter())).collect();
    format!(
        "
    /// Sets `{option}` in every `Solve`.
    pub fn set_{option}(&mut self, value: {ty}) {{
{calls}    }}
"
    )
}

pub(super) fn builder_option(api: &Api, option: &str) -> String {
    let params = api.option_params(option);
    let Some((first, _)) = params.first() else { return String::new() };
    let ty = owned_type(first.ty);
    let calls: String = params.iter().map(|(_, stem)| format!(".{}(value)", stem.plain())).collect();
    format!(
        "
    /// Sets `{option}` in every `Solve`.
    pub fn {option}(self, value: {ty}) -> Self {{
        self{calls}
    }}
"
    )
}

pub(super) fn entry(index: usize, entry: &HostEntry, stem: &Stem) -> String {
    match entry.kind {
        EntryKind::Solve => solve(index, entry, stem),
        EntryKind::Function | EntryKind::Application => function(index, entry, stem),
    }
}

fn solve(index: usize, entry: &HostEntry, stem: &Stem) -> String {
    let (equation, method) = (quoted(entry.name.strip_prefix("solve_").unwrap_or(&entry.name)), stem.plain());
    format!(
        "
    /// Solves {equation} alone.
    ///
    /// # Errors
    ///
    /// As for [`solve`](Self::solve).
    pub fn {method}(&mut self) -> rt::Result<rt::Report> {{
        rt::typed::solve(&mut self.instance, {index})
    }}
"
    )
}

fn function(index: usize, entry: &HostEntry, stem: &Stem) -> String {
    let (name, method, result) = (quoted(&entry.name), stem.plain(), owned_type(entry.result));
    let argument_names: Vec<_> = entry.arguments.iter().map(|(name, _)| (name.as_str(), Role::Plain)).collect();
    let (mut parameters, mut values) = (String::new(), Vec::new());
    for (stem, &(_, ty)) in names::stems(&argument_names, &[]).iter().zip(&entry.arguments) {
        let argument = stem.plain();
        parameters += &format!(", {argument}: {}", if ty == Type::Text { "&str" } else { owned_type(ty) });
        values.push(match ty {
            Type::Unit => "rt::Value::Unit".to_owned(),
            Type::Bool => format!("rt::Value::Bool({argument})"),
            Type::Int => format!("rt::Value::I32({argument})"),
            Type::F32 => format!("rt::Value::F32({argument})"),
            Type::F64 => format!("rt::Value::F64({argument})"),
            Type::Text => format!("rt::Value::Text({argument}.into())"),
        });
    }
    let values = values.join(", ");
    format!(
        "
    /// Calls the function {name}.
    ///
    /// # Errors
    ///
    /// If it gives up, or a solve in it fails.
    pub fn {method}(&mut self{parameters}) -> rt::Result<{result}> {{
        rt::typed::call(&mut self.instance, {index}, &[{values}])
    }}
"
    )
}

fn view_generics(field: &HostField) -> String {
    format!("{}, rt::ndarray::Ix{}", owned_type(field.element), field.on_nodes.len())
}

fn owned_type(ty: Type) -> &'static str {
    match ty {
        Type::Unit => "()",
        Type::Bool => "bool",
        Type::Int => "i32",
        Type::F32 => "f32",
        Type::F64 => "f64",
        Type::Text => "::std::string::String",
    }
}
