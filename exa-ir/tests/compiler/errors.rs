//! Each spec in `errors/` gives the diagnostics in the `.stderr` file beside it.

use std::path::Path;

use exa_ir::Options;
use expect_test::{expect, expect_file};

use crate::{compile, compile_files, messages};

#[test]
fn diagnostics_say_where_why_and_what_to_do() {
    let folder = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/errors")).unwrap();
    for path in folder.map(|entry| entry.unwrap().path()).filter(|path| path.extension().unwrap() != "stderr") {
        let (name, text) = (path.file_name().unwrap().to_str().unwrap(), std::fs::read_to_string(&path).unwrap());
        let compilation = compile(name, &text, &Options::default());
        assert_eq!(compilation.program.is_some(), name.starts_with("warn"), "{name}");
        expect_file![path.with_extension("stderr")].assert_eq(&messages(&compilation));
    }
}

fn titles(compilation: &exa_ir::Compilation) -> String {
    messages(compilation)
        .lines()
        .filter(|line| line.contains("error: ") || line.contains("help: "))
        .map(|line| format!("{}\n", line.trim()))
        .collect()
}

#[test]
fn imports_that_are_missing_or_circular() {
    let files: [(&str, &[u8]); 2] =
        [("a.exa", b"import '_b.exa'\nimport 'gone.exa'"), ("_b.exa", b"import './sub/../a.exa'")];
    expect![[r#"
        error: cannot read `gone.exa`: entity not found
        error: `./sub/../a.exa` imports itself
    "#]]
    .assert_eq(&titles(&compile_files(&files, &Options::default())));
}

#[test]
fn options_that_name_nothing() {
    let spec = "Domain d< [0] to [1] >  Param power = 1  Field u on Node";
    let with = |change: fn(&mut Options)| {
        let mut options = Options::default();
        change(&mut options);
        titles(&compile("a.exa", spec, &options))
    };
    let all = [
        with(|options| options.settings = vec![("powr".into(), "2".into()), ("power".into(), "2".into())]),
        with(|options| options.settings = vec![("maxLevel".into(), "many".into())]),
        with(|options| options.settings = vec![("discr_type".into(), "a\" } Param b = 1 //".into())]),
        with(|options| options.exports = vec!["power".into()]),
        with(|options| options.disabled_passes = vec!["remove_unused".into()]).lines().take(1).collect(),
    ];
    expect![[r#"
        error: cannot set `powr`: it is no Param, option or knowledge entry
        = help: did you mean `power`?
        = help: the spec has power
        error: `maxLevel` takes a whole number
        error: the value of `discr_type` cannot hold a quote or a line end
        error: `power` is not a field
        error: there is no optional pass `remove_unused`"#]]
    .assert_eq(&all.concat());
}

fn assert_says(file: &str, text: &str, expected: &str) {
    let found = messages(&compile(file, text, &Options::default()));
    assert!(found.contains(expected), "expected `{expected}` for `{text}` in: {found}");
}

#[test]
fn the_old_spellings_of_the_indices_cannot_be_declared() {
    for text in [
        "Function F { Var x : Real }",
        "Function F (x : Real) { }",
        "Function F { repeat 2 times count x { } }",
        "Globals { Val x : Real = 1.0 }",
        "Field x< global, L, None >",
    ] {
        assert_says("a.exa4", text, "error: `x` means the index `i0`");
    }
}

#[test]
fn values_that_would_silently_change() {
    let rod = "Domain d< [0] to [1] >  Field u on Node  Boundary u { all : u == 0 }";
    for (text, expected) in [
        ("Param p = 3  Globals { Val a : Real = 2 * b  Val b : Real = p }", "error: `b` does not have its value yet"),
        ("Function F { print(1.0 / (100000 * 100000)) }", "error: this constant is too large for an `Int`"),
        ("Param n : Int = 2.5", "error: expected a whole number"),
        ("Param n : Int = 1e10", "error: expected a whole number"),
        ("Equation e { laplace(u) == dx(i0) }  Solve e for u", "error: an index has no derivative"),
    ] {
        assert_says("a.exa", &format!("{rod}  {text}"), expected);
    }
}

#[test]
fn refusals_name_their_cause() {
    for (text, expected) in [
        ("Field g on Node = dx(u)", "derivatives outside an equation"),
        ("Function F (n : Int) { loop over u starting [n] { u = 1 } }", "variables in `starting`"),
        ("Function F { u = u / dot(u, 2 * u) }", "`dot` sums two plain fields"),
        ("Function F { break }", "not inside a `repeat`"),
        ("Function F { print(getKnowledge('mpi_enabled')) }", "does not set `mpi_enabled`"),
    ] {
        assert_says("a.exa", &format!("Domain d< [0] to [1] >  Field u on Node  {text}"), expected);
    }
}

#[test]
fn an_ignored_entry_has_no_type() {
    assert_eq!(messages(&compile("a.knowledge", "opt_share = 1  opt_share = 0.5", &Options::default())), "");
}
