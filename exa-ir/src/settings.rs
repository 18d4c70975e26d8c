//! Turns the caller's settings and exports into declarations, so that they are checked like the spec's own.

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::interface::SOLVE_OPTIONS;
use crate::knowledge::Knowledge;
use crate::options::Options;
use crate::source::{Dialect, Sources};
use crate::syntax::ast::{Decl, DeclKind};
use crate::syntax::parse;

pub fn declare(options: &Options, decls: &mut Vec<Decl>, sources: &mut Sources, diagnostics: &mut Diagnostics) {
    let run_time = run_time_names(decls);
    let mut text = String::new();
    for (name, value) in options.settings.iter().filter(|setting| !run_time.contains(&setting.0)) {
        let word = value.trim_matches(['"', '\'']);
        if !Knowledge::has_key(name) || !is_name(name) {
            let keys = Knowledge::keys();
            let unknown = Diagnostic::error(format!("cannot set `{name}`: it is no Param, option or knowledge entry"));
            let unknown = unknown.suggest(name, run_time.iter().chain(&keys).map(String::as_str));
            diagnostics.push(if run_time.is_empty() {
                unknown
            } else {
                unknown.help(format!("the spec has {}", run_time.join(", ")))
            });
        } else if word.contains(['"', '\n', '\r']) {
            diagnostics.push(Diagnostic::error(format!("the value of `{name}` cannot hold a quote or a line end")));
        } else if value.parse::<f64>().is_ok_and(f64::is_finite) || value.parse::<bool>().is_ok() {
            text += &format!("Knowledge {{ {name} = {value} }}\n");
        } else {
            text += &format!("Knowledge {{ {name} = \"{word}\" }}\n");
        }
    }
    for name in &options.exports {
        match is_name(name) {
            true => text += &format!("Export {name}\n"),
            false => diagnostics.push(Diagnostic::error(format!("`{name}` is not the name of a field"))),
        }
    }
    let file = sources.add("<options>".into(), text, Dialect::Exa);
    decls.extend(parse(sources, file, diagnostics));
}

fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The Params, and the options of each `Solve` with and without its name.
fn run_time_names(decls: &[Decl]) -> Vec<String> {
    let mut names = Vec::new();
    for decl in decls {
        let name = &decl.name.text;
        let full = match &decl.kind {
            DeclKind::Param { .. } => vec![name.clone()],
            DeclKind::Solve(solve) => {
                SOLVE_OPTIONS.iter().map(|option| format!("{}_{option}", solve.equations[0])).collect()
            }
            _ => continue,
        };
        let short = SOLVE_OPTIONS.iter().filter(|option| full.iter().any(|name| name.ends_with(&format!("_{option}"))));
        let new: Vec<_> = short.map(|option| option.to_string()).filter(|option| !names.contains(option)).collect();
        names.extend(new.into_iter().chain(full));
    }
    names
}
