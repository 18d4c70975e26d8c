//! Prints the tree as an `.exa` file that means the same.

mod expr;
mod stmt;

use super::ast::*;
use crate::text::{Text, join};
use expr::{bracketed, maybe, quoted};
use stmt::{binding, block};

pub fn print(decls: &[Decl]) -> String {
    let mut out = Text::default();
    let same_kind = |a: &Decl, b: &Decl| std::mem::discriminant(&a.kind) == std::mem::discriminant(&b.kind);
    for group in decls.chunk_by(same_kind) {
        out.gap();
        let block = match group[0].kind {
            DeclKind::Setting { .. } => Some("Knowledge {"),
            DeclKind::Global(_) => Some("Globals {"),
            DeclKind::Discretise(_) => Some("DiscretizationHints {"),
            _ => None,
        };
        block.into_iter().for_each(|head| out.open(head));
        group.iter().for_each(|decl| declaration(&mut out, decl));
        block.into_iter().for_each(|_| out.close("}"));
    }
    out.finish()
}

fn lines(out: &mut Text, head: String, lines: impl IntoIterator<Item = String>) {
    out.open(format!("{head} {{"));
    lines.into_iter().for_each(|line| out.line(line));
    out.close("}");
}

fn declaration(out: &mut Text, decl: &Decl) {
    let (name, levels) = (&decl.name, maybe("", &decl.levels));
    let line = match &decl.kind {
        DeclKind::Import(path) => format!("import {}", quoted(path)),
        DeclKind::Setting { value, .. } if value.len() == 1 => format!("{name} = {}", value[0]),
        DeclKind::Setting { value, .. } => format!("{name} = {{{}}}", join(value, ", ")),
        DeclKind::Domain { lower, upper, periodic } => {
            let periodic = maybe(" periodic ", &(!periodic.is_empty()).then(|| join(periodic, ", ")));
            format!("Domain {name}< {} to {} >{periodic}", bracketed(lower), bracketed(upper))
        }
        DeclKind::Param { ty, value } => format!("Param {name}{} = {value}", maybe(" : ", ty)),
        DeclKind::Global(bound) => binding(name, &decl.levels, bound),
        DeclKind::Export => format!("Export {name}"),
        DeclKind::Function(declared) => {
            let private = if declared.private { "private " } else { "" };
            return function(out, format!("{private}Function {name}{levels}"), declared);
        }
        DeclKind::Template { parameters, function: declared } => {
            return function(out, format!("FunctionTemplate {name}< {} >", join(parameters, ", ")), declared);
        }
        DeclKind::Instance { template, arguments } => {
            format!("Instantiate {template}< {} > as {name}{levels}", join(arguments, ", "))
        }
        DeclKind::Stencil(declared) => return stencil(out, format!("Stencil {name}{levels}"), declared),
        DeclKind::Equation { order, sides } => {
            format!("Equation {name}{levels}{} {{ {sides} }}", maybe(" order ", order))
        }
        DeclKind::Layout { ty, localisation, options } => {
            let option = |LayoutOption { name, value, communicates }: &LayoutOption| {
                format!("{name} = {}{}", bracketed(value), if *communicates { " with communication" } else { "" })
            };
            return lines(out, format!("Layout {name}< {ty}, {localisation} >{levels}"), options.iter().map(option));
        }
        DeclKind::Field { domain, layout, condition, slots } => {
            format!(
                "Field {name}< {domain}, {layout}, {condition} >{}{levels}",
                maybe("", &slots.map(|n| bracketed([n])))
            )
        }
        DeclKind::StencilField { field, stencil } => format!("StencilField {name}< {field} => {stencil} >{levels}"),
        DeclKind::GridField { ty, localisation, domain, slots, value } => {
            let (ty, domain) = (maybe(" with ", ty), maybe(" of ", domain));
            let slots = maybe(" ", &slots.map(|slots| format!("{slots} times")));
            format!("Field {name}{levels}{ty} on {localisation}{domain}{slots}{}", maybe(" = ", value))
        }
        DeclKind::FieldCopy(original) => format!("Field {name}{levels} from {original}"),
        DeclKind::OnBoundary(condition) => format!("Field {name}{levels} on boundary = {condition}"),
        DeclKind::OverrideCondition(condition) => format!("override bc for {name}{levels} with {condition}"),
        DeclKind::GenerateOperators(entries) => {
            return lines(out, format!("generate operators{levels}"), entries.iter().map(generated_operators));
        }
        DeclKind::GenerateSolver(solver) => return generated_solver(out, solver),
        DeclKind::ContinuousField { domain, value } => {
            format!("Field {name}{levels} \\in {domain}{}", maybe(" = ", value))
        }
        DeclKind::ContinuousBoundary { domain, condition } => {
            format!("Field {name}{levels} \\in \\partial {domain} = {condition}")
        }
        DeclKind::Operator(value) => format!("Operator {name}{levels} = {value}"),
        DeclKind::Discretise(Hint { rename, method, on, order, direction }) => {
            let (rename, method) = (maybe(" => ", rename), maybe(" with ", &method.as_deref().map(quoted)));
            let place = maybe(" on ", on) + &maybe(" order ", order) + &maybe(" direction ", direction);
            format!("{name}{levels}{rename}{method}{place}")
        }
        DeclKind::Let(value) => format!("Let {name} = {value}"),
        DeclKind::Boundary(walls) => {
            let wall = |Wall { place, equation }: &Wall| match place {
                Place::Sides(sides) => format!("{} : {equation}", join(sides, ", ")),
                Place::Where(condition) => format!("where {condition} : {equation}"),
            };
            return lines(out, format!("Boundary {name}"), walls.iter().map(wall));
        }
        DeclKind::Solve(Solve { equations, unknowns, options }) => {
            let listed = join(options.iter().map(|(name, value)| format!("{name} = {value}")), ", ");
            let options = maybe(" with ", &(!options.is_empty()).then(|| format!("{{ {listed} }}")));
            format!("Solve {} for {}{options}", join(equations, ", "), join(unknowns, ", "))
        }
    };
    out.line(line);
}

fn function(out: &mut Text, head: String, function: &Function) {
    let parameters = join(function.parameters.iter().map(|(name, ty)| format!("{name} : {ty}")), ", ");
    out.gap();
    block(out, format!("{head} ({parameters}){}", maybe(" : ", &function.result)), &function.body);
}

fn stencil(out: &mut Text, head: String, stencil: &Stencil) {
    match stencil {
        Stencil::Entries(entries) => {
            let entry = |entry: &Entry| match entry {
                Entry::Offset(offset, weight) => format!("{} => {weight}", bracketed(offset)),
                Entry::Mapping { to, from, weight } => {
                    format!("{} from {} with {weight}", bracketed(to), bracketed(from))
                }
            };
            lines(out, head, entries.iter().map(entry));
        }
        Stencil::Default { restricts, localisation, rule } => {
            let kind = if *restricts { "restriction" } else { "prolongation" };
            out.line(format!("{head} from default {kind} on {localisation} with {}", quoted(&rule.text)));
        }
        Stencil::From(value) => out.line(format!("{head} from {value}")),
        Stencil::Template { localisation, domain, entries } => {
            let entries =
                entries.iter().map(|(offset, value)| format!("{} =>{}", bracketed(offset), maybe(" ", value)));
            lines(out, format!("{head} from StencilTemplate on {localisation} of {domain}"), entries);
        }
    }
}

fn generated_operators(GeneratedOperators { unknown, equation, stores }: &GeneratedOperators) -> String {
    let equation = match equation {
        EquationRef::Named(name) => format!("is {name}"),
        EquationRef::Inline(equation) => format!("{{ {equation} }}"),
    };
    let stores = stores.iter().map(|(field, stencil, levels)| format!("{field} => {stencil}{}", maybe("", levels)));
    format!("equation for {unknown} {equation} store in {{ {} }}", join(stores, ", "))
}

fn generated_solver(out: &mut Text, solver: &GeneratedSolver) {
    let unknowns = solver.unknowns.iter().map(|(unknown, equation)| format!("{unknown} in {equation}"));
    out.open(format!("generate solver for {} modifiers {{", join(unknowns, " and ")));
    for Modifier { target, levels, action } in &solver.modifiers {
        let target = quoted(&target.text) + &maybe(" ", levels);
        match action {
            ModifierAction::Prepend(body) => block(out, format!("prepend to {target}"), body),
            ModifierAction::Append(body) => block(out, format!("append to {target}"), body),
            ModifierAction::Replace(body) => block(out, format!("replace {target}"), body),
            ModifierAction::Substitute(with) => out.line(format!("replace {target} with {with}")),
        }
    }
    out.close("}");
    for (base, unknowns) in &solver.stages {
        out.line(format!("smootherStage {{ loopBase {base} solveFor {{ {} }} }}", join(unknowns, " ")));
    }
}
