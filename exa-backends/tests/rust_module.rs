//! Gives generated modules to the Rust compiler, in a crate with strict lints. Nothing is linked.

use exa_ir::{EntryKind, HostEntry, HostField, HostParam, Interface, Type};
use std::fs;
use std::path::Path;
use std::process::Command;

const CRATE: &str = "\
//! A user's crate.
#![forbid(unsafe_code)]
#![deny(warnings, missing_docs, missing_debug_implementations, rust_2018_idioms, clippy::pedantic)]

exa_rt::include_spec!(heat);
exa_rt::include_spec!(pub(crate) result);
exa_rt::include_spec!(box as empty);
";

const USE: &str = "
/// # Errors
/// If a solve fails.
pub fn run() -> exa_rt::Result<f64> {
    fn shared<T: Send + Sync>(_: &T) {}

    let mut plate = heat::Heat::builder([30, 20]).threads(2).width(2.0).tolerance(1e-6).build()?;
    shared(&plate);
    plate.f_points().fill(plate.f_mut(), |[x, y]| x * y);
    plate.set_power(2.5);
    let fields = plate.fields();
    fields.u.write().assign(&fields.f.read());
    let mut history = Vec::new();
    plate.solve_with(|progress| {
        history.push(progress.residual);
        std::ops::ControlFlow::Continue(())
    })?;
    empty::Box::new()?.take_output();
    Ok(plate.solve()?.residual + plate.u()[[15, 10]])
}
";

const MISUSE: &str = "
fn outlives() -> f64 {
    let u = { let plate = heat::Heat::new([2, 2]).unwrap(); plate.u() };
    u[[0, 0]]
}

fn aliases(mut plate: heat::Heat) {
    plate.u_mut().assign(&plate.u());
}

fn writes_during_a_solve(mut plate: heat::Heat) {
    let mut f = plate.fields().f.write();
    plate.solve().unwrap();
    f.fill(0.0);
}
";

fn heat() -> Interface {
    let field = |name: &str| HostField { name: name.into(), element: Type::F64, on_nodes: vec![true; 2] };
    let param = |name: &str, ty, fixed| HostParam { name: name.into(), ty, initial: 1.0, fixed };
    let solve = HostEntry { name: "solve_heat".into(), kind: EntryKind::Solve, arguments: vec![], result: Type::Unit };
    Interface {
        default_cells: vec![1 << 20, 8],
        fields: vec![field("f"), field("u")],
        params: vec![
            param("power", Type::F64, false),
            param("width", Type::F64, true),
            param("heat_tolerance", Type::F64, false),
            param("heat_max_iterations", Type::Int, false),
        ],
        entries: vec![solve],
    }
}

/// Each awkward name as a field, a Param, a function and an argument.
fn awkward() -> Interface {
    let names = "type self Self gen crate _ _1 U u u_mut new build cells fields solve tolerance into clone len next \
                 iter from_str to_string as_ref is_empty drop default foo instance builder value spec rt RHS_2D";
    let types = [Type::Bool, Type::Int, Type::F32, Type::F64, Type::Text, Type::Unit];
    let mut interface = heat();
    let mut arguments = Vec::new();
    for (index, name) in names.split(' ').map(String::from).enumerate() {
        arguments.push((name.clone(), types[index % 5]));
        let on_nodes = vec![index % 2 == 0, true];
        interface.fields.push(HostField { name: name.clone(), element: types[1 + index % 3], on_nodes });
        interface.params.push(HostParam { name: name.clone(), ty: types[index % 4], initial: 0.0, fixed: index > 20 });
        let (kind, result) = (EntryKind::Function, types[index % 6]);
        interface.entries.push(HostEntry { name, kind, arguments: arguments.clone(), result });
    }
    interface
}

/// The errors and warnings of `cargo COMMAND`, one a line.
fn complaints(command: &str, edition: &str, name: &str, code: &str) -> Vec<String> {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rust-module");
    let folder = root.join(format!("{name}-{edition}"));
    let write = |file: &str, text: &str| {
        fs::create_dir_all(folder.join(file).parent().unwrap()).unwrap();
        fs::write(folder.join(file), text).unwrap();
    };
    for (spec, interface) in [("heat", heat()), ("result", awkward()), ("box", Interface::default())] {
        write(&format!("exa/{spec}.rs"), &exa_backends::rust::generate(&interface, spec, spec).unwrap());
    }
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let package = format!("name = \"{name}-{edition}\"\nedition = \"{edition}\"");
    let runtime = repository.join("exa-rt");
    write("Cargo.toml", &format!("[workspace]\n[package]\n{package}\n[dependencies]\nexa-rt.path = {runtime:?}\n"));
    write("Cargo.lock", &fs::read_to_string(repository.join("Cargo.lock")).unwrap());
    write("src/lib.rs", &format!("{CRATE}{code}"));

    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([command, "--offline", "--quiet", "--message-format=short"]).current_dir(&folder);
    let output = cargo.env("OUT_DIR", &folder).env("CARGO_TARGET_DIR", root.join("target")).output().unwrap();
    let lines: Vec<_> = String::from_utf8_lossy(&output.stderr).lines().map(String::from).collect();
    assert_eq!(output.status.success(), lines.is_empty(), "{lines:#?}");
    lines
}

#[test]
fn compiles_without_a_warning_in_both_editions() {
    for edition in ["2021", "2024"] {
        assert_eq!(complaints("check", edition, "plain", USE), [""; 0]);
    }
}

#[test]
#[ignore = "needs clippy"]
fn passes_pedantic_clippy() {
    assert_eq!(complaints("clippy", "2024", "linted", USE), [""; 0]);
}

#[test]
fn a_view_cannot_outlive_or_alias_its_solver() {
    let lines = complaints("check", "2024", "misuse", MISUSE);
    let codes: Vec<_> = lines.iter().filter_map(|line| Some(&line.split_once("error[")?.1[..5])).collect();
    assert_eq!(codes, ["E0597", "E0502", "E0499"], "{lines:#?}");
}
