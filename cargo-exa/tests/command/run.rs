use crate::Folder;
use exa_rt::file;
use exa_rt::ndarray::Array2;
use serde_json::{Value, json};

const PLATE: &str = "run plate.exa --cells 16x8";

fn with_source(value: f64) -> Folder {
    let folder = Folder::new();
    file::write(folder.path("f.npy"), Array2::from_elem([17, 9], value).view()).unwrap();
    folder
}

/// The greatest distance of a written `u` from the exact answer.
fn error(folder: &Folder, name: &str, width: f64) -> f64 {
    let mut u = Array2::<f64>::zeros([17, 9]);
    file::read(folder.path(name), u.view_mut()).unwrap();
    let exact = |(i, j)| (width * i as f64 / 16.0).powi(2) + 2.0 * (j as f64 / 8.0).powi(2);
    u.indexed_iter().map(|(index, value)| (value - exact(index)).abs()).fold(0.0, f64::max)
}

fn report(folder: &Folder, options: &str) -> Value {
    folder.succeeds(&format!("{PLATE} --in f=f.npy --report report.json {options}"));
    serde_json::from_str(&folder.read("report.json")).unwrap()
}

#[test]
fn a_solve_goes_from_files_to_files() {
    let folder = with_source(-6.0);
    let printed =
        folder.succeeds(&format!("{PLATE} --in f=f.npy --out u=u.npy --out u=u.csv --out u=u.png --out u=u.vti"));
    assert_eq!(printed.stdout, "");
    assert!(printed.stderr.starts_with("plate: converged after ") && printed.stderr.contains("16x8 cells"));
    assert!(error(&folder, "u.npy", 1.0) < 1e-9 && error(&folder, "u.csv", 1.0) < 1e-9);
    assert!(folder.read("u.png").contains("Viridis from 0.0 to 3.0"));
    assert!(folder.read("u.vti").contains(r#"Spacing="0.0625 0.125 1.0""#));
}

#[test]
fn params_are_set_without_compiling_again() {
    let folder = with_source(-3.0);
    folder.succeeds(&format!("{PLATE} --in f=f.npy --out u=u.npy"));
    let printed = folder.succeeds(&format!("{PLATE} --in f=f.npy --out u=u.npy --set power=2 --set width=2"));
    assert!(printed.stderr.contains("cached"), "{}", printed.stderr);
    assert!(error(&folder, "u.npy", 2.0) < 1e-9);
}

#[test]
fn the_report_follows_the_options() {
    let folder = with_source(-6.0);
    let tight = report(&folder, "--threads 1");
    for key in ["generate_s", "compile_s", "setup_s", "solve_s", "iterations", "residual", "memory_bytes"] {
        assert!(tight[key].as_f64().unwrap() > 0.0, "{key} in {tight}");
    }
    assert_eq!([&tight["cells"], &tight["threads"], &tight["steps"]], [&json!([16, 8]), &json!(1), &json!(0)]);
    // A warm start would need fewer iterations.
    assert_eq!(report(&folder, "--repeat 3")["iterations"], tight["iterations"]);
    assert!(report(&folder, "--set tolerance=1e-3")["iterations"].as_u64() < tight["iterations"].as_u64());
}

#[test]
fn the_plain_variant_gives_the_answer_too() {
    let folder = with_source(-6.0);
    assert_eq!(report(&folder, "--no-optimize --simd scalar --out u=u.npy")["simd"], "scalar");
    assert!(error(&folder, "u.npy", 1.0) < 1e-9);
}

#[test]
fn standard_output_is_what_the_spec_prints() {
    let folder = Folder::new();
    assert_eq!(folder.succeeds("run greeting.exa4 --repeat 2").stdout, "dimensions 2 \n");
    folder.fails(folder.command("run greeting.exa4 --cells 4x4"), "without a domain");
    let printed = folder.fails(folder.command("run greeting.exa4 --set dimensionality=1 --report report.json"), "3");
    assert_eq!(printed.stdout, "dimensions 1 \n");
}

#[test]
fn a_closed_pipe_is_an_error() {
    let folder = Folder::new();
    let mut command = folder.command("run greeting.exa4");
    command.stdout(std::io::pipe().unwrap().1);
    folder.fails(command, "cannot print the spec's output");
}

#[test]
fn a_failed_run_keeps_earlier_outputs() {
    let folder = with_source(-6.0);
    folder.write("u.csv", "earlier");
    for (options, message) in [
        ("--cells 16x8 --set max_iterations=1", "converge"),
        ("--cells 16x8 --set max_iterations=1.5", "max_iterations"),
        ("--cells 8x16", "it has shape [17, 9], but the field has shape [9, 17]"),
        ("--cells 4194304x4194304", "memory"),
    ] {
        let line = format!("run plate.exa --in f=f.npy --out u=u.csv --out u=u.npy --report report.json {options}");
        folder.fails(folder.command(&line), message);
        assert_eq!(folder.read("u.csv"), "earlier");
    }
}

#[test]
fn mistakes_are_found_before_the_compiler_is_needed() {
    let folder = with_source(0.0);
    folder.write("words.csv", "1,2\n3,four\n");
    for (options, message) in [
        ("", "no-such-compiler"),
        ("--cells 16x0", "`0` is not a count of cells"),
        ("--cells 4x4x4", "`--cells 4x4x4` is 3D, but the spec is 2D"),
        ("--threads 0", "--threads"),
        ("--set power", "expected a name, `=` and a value"),
        ("--set power=lots", "`--set power=lots` needs a finite number"),
        ("--set powder=1", "powder"),
        ("--disable-pass nonsense", "nonsense"),
        ("--platform nonsense", "nonsense"),
        ("--in f=absent.npy", "cannot read `absent.npy`"),
        ("--in f=words.csv", "line 2, column 2 holds `four`"),
        ("--in f=f.npy --in f=f.npy", "names the field `f` twice"),
        ("--out v=v.npy", "`v`"),
        ("--out u=u.txt", "the extension must be one of"),
        ("--out u=absent/u.npy", "its folder does not exist"),
        ("--out u=u.npy --out f=./u.npy", "two outputs go to"),
        ("--report absent/report.json", "its folder does not exist"),
    ] {
        let mut command = folder.command(&format!("run plate.exa {options}"));
        command.env("CXX", "no-such-compiler");
        folder.fails(command, message);
    }
}
