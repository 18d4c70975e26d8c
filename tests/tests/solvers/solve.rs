//! What `Solve` promises.

use std::f64::consts::PI;

use exa_rt::{ErrorKind, Stop};
use exa_tests::{bump::Bump, plate::Plate, relative_error, rod::Rod};

fn error_of(plate: &Plate) -> f64 {
    let exact = |[x, y]: [f64; 2]| plate.scale() * (x * x + 2.0 * y * y + x * y / 2.0);
    let u = plate.u();
    relative_error(u.iter().copied(), u.indexed_iter().map(|((i, j), _)| exact(plate.u_points().at([i, j]))))
}

#[test]
fn a_bump_in_a_cube_has_the_peak_that_a_direct_solver_finds() {
    for (cells, peak) in [([64; 3], 0.78272797), ([300, 200, 150], 0.78222468), ([256; 3], 0.78241720)] {
        let mut cube = Bump::new(cells).unwrap();
        let report = cube.solve().unwrap();
        let largest = cube.u().fold(0.0, |a: f64, b| a.max(*b));
        assert!((largest - peak).abs() < 1e-8, "{largest} on {cells:?}");
        assert!(report.iterations <= 8 && report.residual <= 1e-8, "{report} on {cells:?}");
    }
}

#[test]
fn any_cell_counts_and_any_aspect_ratio_take_few_iterations() {
    for cells in [[1, 1], [2, 2], [2, 3], [5, 7], [127, 129], [1000, 3], [3, 2500], [250, 333], [4099, 65]] {
        for width in [2.0, 1e-3, 300.0] {
            let mut plate = Plate::builder(cells).width(width).tolerance(1e-12).build().unwrap();
            let report = plate.solve().unwrap();
            assert!(error_of(&plate) < 1e-10, "error {} on {cells:?}, width {width}", error_of(&plate));
            assert!(report.iterations <= 13, "{report} on {cells:?}, width {width}");
        }
    }
}

#[test]
fn the_reported_residual_is_the_true_one() {
    let mut plate = Plate::builder([40, 20]).scale(0.0).tolerance(1e-4).build().unwrap();
    let report = plate.solve().unwrap();
    let u = plate.u();
    let at = |i: usize, j: usize| {
        -6.0 + 400.0 * (u[[i - 1, j]] + u[[i + 1, j]] + u[[i, j - 1]] + u[[i, j + 1]] - 4.0 * u[[i, j]])
    };
    let squares: f64 = (1..40).flat_map(|i| (1..20).map(move |j| at(i, j).powi(2))).sum();
    let residual = (squares / (39.0 * 19.0 * 36.0)).sqrt();
    assert!(residual <= 1e-4 && (report.residual / residual - 1.0).abs() < 1e-6, "{report}, but it is {residual}");
}

#[test]
fn data_of_any_size_is_solved_alike() {
    let mut plate = Plate::new([70, 45]).unwrap();
    for scale in [1e-250, 1e-30, 1.0, 1e30, 1e250] {
        plate.set_scale(scale);
        plate.set_power(scale);
        plate.u_mut().fill(0.0);
        assert_eq!(plate.solve().unwrap().stop, Stop::Tolerance);
        assert!(error_of(&plate) < 1e-7, "error {} at the scale {scale}", error_of(&plate));
    }
}

#[test]
fn a_changed_coefficient_is_used_and_a_good_guess_saves_work() {
    let mut plate = Plate::new([100, 50]).unwrap();
    let cold = plate.solve().unwrap().iterations;
    plate.set_absorption(1e4);
    assert!(cold > 3 && plate.solve().unwrap().iterations == 1);
    plate.set_power(0.0);
    plate.solve().unwrap();
    // Far from the walls, absorption * (u - quadratic) is the quadratic's Laplacian.
    assert!((plate.u()[[50, 25]] - (0.5 + 6e-4)).abs() < 1e-7);
}

#[test]
fn a_large_wall_value_does_not_hide_the_error() {
    let mut plate = Plate::builder([512, 512]).tolerance(1e-5).build().unwrap();
    plate.solve().unwrap();
    assert!(error_of(&plate) < 1e-4);
}

#[test]
fn a_guess_decays_when_there_is_no_data() {
    let mut plate = Plate::builder([33, 31]).scale(0.0).power(0.0).build().unwrap();
    assert_eq!(plate.solve().unwrap().iterations, 0);
    plate.u_mut().fill(1.0);
    assert!(plate.solve().unwrap().iterations < 12 && plate.u().iter().all(|value| value.abs() < 1e-7));
}

#[test]
fn a_tolerance_below_rounding_ends_at_rounding() {
    let mut plate = Plate::builder([1500, 700]).tolerance(0.0).build().unwrap();
    assert_eq!(plate.solve().unwrap().stop, Stop::Rounding);
    assert!(error_of(&plate) < 1e-13, "{}", error_of(&plate));
}

#[test]
fn single_precision_goes_as_far_as_it_can() {
    for cells in [1000, 1_000_003] {
        let mut rod = Rod::new([cells]).unwrap();
        assert_eq!(rod.solve().unwrap().stop, Stop::Rounding);
        let exact = (0..=cells).map(|i| (PI * i as f64 / cells as f64).sin());
        assert!(relative_error(rod.deflection().iter().map(|&value| value.into()), exact) < 1e-5);
    }
}

#[test]
fn a_negative_absorption_is_solved_also_past_the_first_resonance() {
    for absorption in [-9.0, -12.0, -15.0] {
        let mut plate = Plate::builder([64, 32]).absorption(absorption).tolerance(1e-11).build().unwrap();
        plate.solve().unwrap();
        assert!(error_of(&plate) < 1e-9, "{} at {absorption}", error_of(&plate));
    }
}

#[test]
fn each_failure_has_its_kind_and_leaves_the_solver_usable() {
    type Spoil = fn(&mut Plate);
    let faults: [(Spoil, ErrorKind, &str); 5] = [
        (|plate| plate.set_max_iterations(1), ErrorKind::NotConverged, "converge"),
        (|plate| plate.f_mut()[[7, 9]] = f64::NAN, ErrorKind::NotFinite, "finite"),
        (|plate| plate.f_mut()[[7, 9]] = f64::INFINITY, ErrorKind::NotFinite, "finite"),
        (|plate| plate.set_absorption(-5000.0), ErrorKind::NotConverged, "converge"),
        (|plate| plate.set_tolerance(-1.0), ErrorKind::InvalidArgument, "negative"),
    ];
    for (spoil, kind, word) in faults {
        let mut plate = Plate::new([64, 32]).unwrap();
        spoil(&mut plate);
        let error = plate.solve().unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(word), "{error}");
        plate.f_mut().fill(-6.0);
        plate.set_absorption(0.0);
        plate.set_tolerance(1e-9);
        plate.set_max_iterations(100);
        plate.solve().unwrap();
        assert!(error_of(&plate) < 1e-7, "after: {error}");
    }
}

#[test]
fn the_bits_are_the_same_on_any_number_of_threads() {
    let solved = |threads| {
        let mut cube = Bump::builder([67, 90, 51]).threads(threads).build().unwrap();
        (cube.solve().unwrap().residual, cube.u().to_owned())
    };
    let alone = solved(1);
    assert!([2, 3, 7].into_iter().all(|threads| solved(threads) == alone));
}
