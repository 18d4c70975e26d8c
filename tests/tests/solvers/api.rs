//! The generated Rust types, on real solvers.

use std::f64::consts::PI;
use std::ops::ControlFlow;

use exa_rt::ErrorKind;
use exa_tests::{awkward::Awkward, bump::Bump, cells::Cells, plate::Plate, relative_error, ring::Ring};

#[test]
fn a_hand_written_cycle_converges_with_second_order_on_any_depth() {
    let error = |cells| {
        let mut solver = Cells::new(cells).unwrap();
        solver.assemble().unwrap();
        (0..30).for_each(|_| solver.cycle().unwrap());
        (solver.info().levels, solver.largest_error().unwrap())
    };
    let [(few, coarse), (more, fine)] = [[48, 48], [96, 96]].map(error);
    assert_eq!((few, more), (5, 6));
    assert!(fine < 2e-4 && (3.7..4.3).contains(&(coarse / fine)), "errors {coarse} and {fine}");
    assert_eq!(error([2, 2]).0, 1);
}

#[test]
fn a_grid_that_cannot_be_halved_is_refused_with_one_that_can() {
    let error = Cells::new([255, 100]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    assert!(error.to_string().ends_with("each count must be a multiple of 2, as in 256x104"), "{error}");
}

#[test]
fn impossible_grids_are_errors() {
    assert_eq!(Bump::new([0, 4, 4]).unwrap_err().kind(), ErrorKind::InvalidArgument);
    for cells in [[40_000; 3], [1 << 29; 3], [1 << 40, 1, 1]] {
        assert_eq!(Bump::new(cells).unwrap_err().kind(), ErrorKind::OutOfMemory, "{cells:?}");
    }
    assert!(Plate::builder([8, 8]).width(-1.0).build().unwrap_err().to_string().contains("bound"));
}

#[test]
fn a_periodic_axis_has_as_many_nodes_as_cells() {
    let mut ring = Ring::new([37, 20]).unwrap();
    assert_eq!(ring.u().shape(), [37, 21]);
    ring.f_points().fill(ring.f_mut(), |[x, y]| (2.0 * PI * x).cos() * (PI * y).sin());
    assert_eq!(ring.iterate().unwrap(), 1);
    let eigenvalue = |wavenumber: f64, cells: f64| (2.0 * cells * (wavenumber / cells / 2.0).sin()).powi(2);
    let factor = 1.0 + eigenvalue(2.0 * PI, 37.0) + eigenvalue(PI, 20.0);
    assert!(relative_error(ring.u().iter().copied(), ring.f().iter().map(|f| f / factor)) < 1e-12);
}

#[test]
fn zeroing_all_fields_spares_what_the_host_has_just_written() {
    let mut ring = Ring::builder([16, 16]).capture_output().build().unwrap();
    ring.application().unwrap();
    let answer = ring.u().to_owned();
    ring.application().unwrap();
    assert_eq!(ring.take_output(), "2 steps \n2 steps \n");
    ring.u_mut().assign(&(answer * 1e6));
    ring.application().unwrap();
    assert_eq!(ring.take_output(), "2 steps \n");
    ring.u_mut().fill(f64::NAN);
    ring.application().unwrap();
    assert_eq!(ring.take_output(), "1000 steps \n");
}

#[test]
fn names_and_text_stay_what_they_are() {
    let mut solver = Awkward::builder([4, 2]).errno(3.0).build().unwrap();
    assert_eq!(solver.double()[[3, 0]], 3.0 * 0.875);
    // Eight cells with a mean y of a half, and indices that sum to 16.
    assert_eq!(solver.this(2, 0.25).unwrap(), 8.0 * (1.0 + 0.25) + 16.0);
    assert_eq!(solver.greeting("Zoë").unwrap(), r#"say "hi" \ ??/ %s */ Zoë1.51"#);
}

#[test]
fn what_would_crash_c_is_an_error() {
    let mut solver = Awkward::new([2, 2]).unwrap();
    assert_eq!((solver.quotient(-7, 2).unwrap(), solver.quotient(i32::MIN, -1).unwrap()), (-3, i32::MIN));
    assert_eq!(solver.quotient(1, 0).unwrap_err().to_string(), "awkward.exa:30: an Int is divided by zero");
    assert!(solver.descend(-1).unwrap_err().to_string().contains("calls itself"));
    assert_eq!(solver.descend(900).unwrap(), 900);
    assert!(solver.leave(0).is_ok() && solver.leave(3).unwrap_err().to_string().contains("status 3"));
}

#[test]
fn each_solver_draws_its_own_random_numbers() {
    let mut solvers = [(); 2].map(|()| Awkward::new([2, 2]).unwrap());
    for drawn in [1804289383.0, 846930886.0, 1681692777.0] {
        assert!(solvers.iter_mut().all(|solver| solver.draw().unwrap() == drawn / 2147483647.0));
    }
}

#[test]
fn a_solve_can_be_watched_and_cancelled() {
    let (mut cube, mut seen) = (Bump::builder([64; 3]).threads(2).build().unwrap(), Vec::new());
    let cancelled = cube.solve_with(|progress| {
        seen.push(progress.residual);
        if progress.iteration < 2 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    assert_eq!(cancelled.unwrap_err().kind(), ErrorKind::Cancelled);
    assert!(seen.len() == 3 && (seen[0] - 1.0).abs() < 1e-12 && seen[2] < 0.1 * seen[1], "{seen:?}");
    assert!(cube.solve().unwrap().residual < 1e-8);
}

#[test]
fn threaded_solvers_run_side_by_side() {
    let solve = || {
        let mut cube = Bump::builder([48; 3]).threads(3).build().unwrap();
        cube.solve().unwrap();
        cube
    };
    let cubes: Vec<_> =
        (0..6).map(|_| std::thread::spawn(solve)).collect::<Vec<_>>().into_iter().map(|t| t.join().unwrap()).collect();
    assert!(cubes.iter().all(|cube| cube.u() == cubes[0].u() && cube.u()[[24, 24, 24]] > 0.1));
}
