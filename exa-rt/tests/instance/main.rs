//! The safe layer, over a solver written in Rust.

mod mock;

use exa_rt::ndarray::{Ix2, Ix3, IxDyn, array};
use exa_rt::{Builder, ErrorKind, Instance, Result, Value};
use mock::{ECHO, FAIL, K, K_WRITES, POWER, SOLVE_A, U, WIDTH};
use std::ops::ControlFlow::{Break, Continue};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::{io, thread};

fn builder() -> Builder {
    mock::spec().builder(&[4, 2])
}

fn instance() -> Instance {
    builder().build().unwrap()
}

fn message<T>(result: Result<T>) -> String {
    result.err().expect("an error").to_string()
}

fn echo(instance: &mut Instance, text: &str) -> Result<Value<'static>> {
    instance.call(ECHO, &[Value::Text(text.into()), Value::Bool(true)])
}

#[test]
fn another_version_is_refused() {
    let error = mock::with_version(99).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Load);
    assert!(error.to_string().contains("version 99"), "{error}");
}

#[cfg(feature = "load")]
#[test]
fn a_missing_library_is_named() {
    // SAFETY: there is nothing to load.
    let error = unsafe { exa_rt::Spec::load("./no-such-solver.so".as_ref(), "solver") }.unwrap_err();
    assert!(error.to_string().starts_with("cannot load the solver `./no-such-solver.so`: "), "{error}");
}

#[test]
fn the_builder_reaches_the_solver() {
    let solver = builder().threads(3).param("width", 4).param("max_iterations", 7).build().unwrap();
    let info = solver.info();
    assert_eq!((info.cells, info.upper, info.threads, info.simd), (vec![4, 2], vec![5.0, 1.0], 3, "scalar"));
    let params: Vec<_> = (0..4).map(|index| solver.param(index).unwrap()).collect();
    assert_eq!(params, [Value::F64(5.0), Value::F64(4.0), Value::I32(7), Value::I32(7)]);
}

#[test]
fn mistakes_in_the_builder_are_named() {
    let spec = mock::spec();
    assert_eq!(message(spec.builder(&[4]).build()), "the spec `mock` is 2D, but the cell counts [4] are 1D");
    assert_eq!(message(builder().param("powder", 1).build()), "the spec `mock` has no Param `powder`");
    assert_eq!(message(builder().threads(5000).build()), "5000 threads are more than the limit of 1024");
    assert_eq!(message(builder().simd("a\0").build()), "the name of the SIMD variant holds a NUL");
    for cells in [100, usize::MAX] {
        assert_eq!(spec.builder(&[cells, 2]).build().unwrap_err().kind(), ErrorKind::OutOfMemory);
    }
}

#[test]
fn views_are_the_solvers_own_storage() {
    let mut solver = instance();
    solver.view_mut::<f64, Ix2>(U).unwrap()[[1, 2]] = 100.0;
    solver.set_param(POWER, 2.0).unwrap();
    solver.call(SOLVE_A, &[]).unwrap();
    let u = solver.view::<f64, IxDyn>(U).unwrap();
    assert_eq!((u.shape(), u[[1, 2]], u.sum()), (&[5, 3][..], 106.0, 106.0));
}

#[test]
fn wrong_types_and_indices_are_errors() {
    let mut solver = instance();
    assert_eq!(message(solver.view::<f64, Ix2>(K)), "the field `k` holds f32, not f64");
    assert_eq!(message(solver.view::<f64, Ix3>(U)), "the field `u` is 2D, not 3D");
    assert_eq!(message(solver.view::<f64, Ix2>(2)), "the spec `mock` has no exported field `2`");
    assert_eq!(message(solver.param(4)), "the spec `mock` has no Param `4`");
    assert_eq!(message(solver.set_param(WIDTH, 1)), "`width` is fixed");
    assert_eq!(message(solver.call(9, &[])), "the spec `mock` has no function `9`");
    assert_eq!(message(solver.call(ECHO, &[Value::I32(1)])), "`Echo` takes (String, bool), not (i32)");
    assert_eq!(message(echo(&mut solver, "a\0b")), "a string passed to `Echo` holds a NUL");
}

#[test]
fn a_value_that_a_generated_setter_cannot_set_fails_calls_until_it_is_replaced() {
    let mut solver = instance();
    exa_rt::typed::set_param(&mut solver, POWER, f64::NAN);
    assert_eq!([message(solver.solve()), message(solver.solve())], ["not finite"; 2]);
    exa_rt::typed::set_param(&mut solver, POWER, 1.0);
    assert_eq!(solver.solve().unwrap().iterations, 5);
}

#[test]
fn a_lent_field_that_is_only_read_does_not_count_as_changed() {
    let mut solver = instance();
    solver.view_mut::<f32, Ix2>(K).unwrap().fill(3.0);
    let [u, k] = solver.fields().collect::<Vec<_>>().try_into().unwrap();
    let (mut u, k) = (u.typed::<f64, Ix2>().unwrap().write(), k.typed::<f32, Ix2>().unwrap().read());
    u.fill(k.sum().into());
    assert_eq!(solver.view::<f64, Ix2>(U).unwrap()[[4, 2]], 24.0);
    assert_eq!(solver.call(K_WRITES, &[]), Ok(Value::I32(1)));
}

#[test]
fn points_lie_on_nodes_or_centres() {
    let mut solver = instance();
    let (nodes, centres) = (solver.points::<2>(U).unwrap(), solver.points::<2>(K).unwrap());
    assert_eq!(nodes.along(0), array![1.0, 1.5, 2.0, 2.5, 3.0]);
    assert_eq!((centres.at([0, 1]), centres.shape(), centres.spacing()), ([1.25, 0.75], [4, 2], [0.5, 0.5]));
    nodes.fill(solver.view_mut(U).unwrap(), |[x, y]| 10.0 * x + y);
    let u = solver.view::<f64, Ix2>(U).unwrap();
    assert_eq!([u[[0, 0]], u[[3, 1]], u[[4, 2]]], [10.0, 25.5, 31.0]);
}

#[test]
fn each_status_has_its_kind() {
    use ErrorKind::*;
    let mut solver = instance();
    let kinds = [InvalidArgument, OutOfMemory, NotConverged, Diverged, NotFinite, Incompatible, Cancelled, Failed];
    for (status, kind) in (1..).zip(kinds) {
        let error = solver.call(FAIL, &[Value::I32(status)]).unwrap_err();
        assert_eq!((error.kind(), error.to_string()), (kind, "as asked".to_owned()));
    }
}

#[test]
fn solve_adds_up_its_solves() {
    let mut solver = instance();
    assert_eq!(solver.run().unwrap().to_string(), "converged after 5 iterations in 500.0ms, residual 1.00e-2");
    solver.call(SOLVE_A, &[]).unwrap();
    assert!(solver.last_report().to_string().starts_with("converged to the rounding level after 3 iterations"));
}

#[test]
fn progress_is_reported_and_can_cancel() {
    let mut solver = instance();
    let (sender, stored) = mpsc::channel();
    solver.on_progress(move |progress| sender.send(progress.iteration).map_or(Break(()), Continue));

    let mut seen = Vec::new();
    let cancelled = solver.solve_with(|progress| {
        seen.push(format!("{} {}", progress.entry, progress.iteration));
        if seen.len() == 4 { Break(()) } else { Continue(()) }
    });
    assert_eq!(cancelled.unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(seen, ["solve_a 1", "solve_a 2", "solve_a 3", "solve_b 1"]);
    assert_eq!(solver.last_report().iterations, 4);

    solver.solve().unwrap();
    assert_eq!(stored.try_iter().collect::<Vec<_>>(), [1, 2, 3, 1, 2]);
}

#[test]
fn a_panic_in_a_callback_resumes_after_the_call() {
    let mut solver = instance();
    let payload = catch_unwind(AssertUnwindSafe(|| solver.solve_with(|_| panic!("enough")))).unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&"enough"));
    assert_eq!(solver.solve().unwrap().iterations, 5);
}

#[test]
fn output_can_be_captured() {
    let mut solver = builder().simd("from create, ").capture_output().build().unwrap();
    assert_eq!(echo(&mut solver, "ü"), Ok(Value::Text("üü".into())));
    assert_eq!([solver.take_output(), solver.take_output()], ["from create, ü", ""]);
}

#[test]
fn a_failed_print_is_an_error_and_leaks_nothing() {
    let full = || builder().on_print(|_| Err(io::Error::other("disk full")));
    assert_eq!(message(echo(&mut full().build().unwrap(), "text")), "cannot print the spec's output: disk full");
    assert_eq!(full().simd("from create").build().unwrap_err().kind(), ErrorKind::Io);
    assert_eq!(mock::LIVE.get(), 0);
}

#[test]
#[ignore = "a child process of the two tests below"]
fn prints_until_it_fails() {
    let mut solver = instance();
    let failed = (0..1 << 16).any(|_| echo(&mut solver, "a line from the spec\n").is_err());
    if failed {
        std::process::exit(7);
    }
}

fn printing_child() -> Command {
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--ignored", "--exact", "prints_until_it_fails"]).env_remove("RUST_TEST_NOCAPTURE");
    child
}

#[test]
fn the_test_harness_captures_what_a_spec_prints() {
    let output = printing_child().output().unwrap();
    let stdout = String::from_utf8(output.stdout).unwrap();
    assert!(stdout.contains("1 passed") && !stdout.contains("from the spec"), "{stdout}");
}

#[test]
fn a_closed_pipe_is_an_error_and_no_panic() {
    let mut child = printing_child().arg("--nocapture").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = io::BufRead::lines(io::BufReader::new(child.stdout.take().unwrap()));
    assert!(lines.any(|line| line.unwrap().contains("from the spec")));
    drop(lines);
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr).as_ref()), (Some(7), ""));
}

#[test]
fn an_instance_moves_to_a_thread_and_is_read_from_several() {
    let mut solver = instance();
    let solver = thread::spawn(move || solver.solve().map(|_| solver)).join().unwrap().unwrap();
    let read = || solver.view::<f64, Ix2>(U).unwrap().sum();
    let sums = thread::scope(|scope| [scope.spawn(read), scope.spawn(read)].map(|reader| reader.join().unwrap()));
    assert_eq!(sums, [25.0; 2]);
}

#[cfg(feature = "vti")]
#[test]
fn a_vti_file_has_the_fields_name_and_place() {
    let folder = tempfile::tempdir().unwrap();
    let written = |field| {
        let path = folder.path().join("field.vti");
        exa_rt::file::Output::new(&path).unwrap().write_field(&instance(), field).unwrap();
        String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned()
    };
    for (field, data) in [("u", r#"<PointData Scalars="u">"#), ("k", r#"<CellData Scalars="k">"#)] {
        let text = written(field);
        assert!(text.contains(r#"WholeExtent="0 4 0 2 0 0" Origin="1.0 0.0 0.0" Spacing="0.5 0.5 1.0""#), "{text}");
        assert!(text.contains(data), "{text}");
    }
}
