//! Symmetric problems with every kind of wall and coefficient.

use std::f64::consts::PI;

use exa_rt::ErrorKind;

use crate::problems::{CUBE, Problem, SQUARE, eigenvalue};

#[test]
fn odd_and_stretched_cells_cost_few_more_iterations() {
    let others = format!("{CUBE} Solve e for u");
    let problem =
        Problem::new(&others, "Cell", "all : u == 0", "-laplace(u) == 1 + sin(1e5 * (x + 2 * y + 3 * z) ** 2)");
    for cells in [[64, 64, 64], [61, 67, 59], [97, 33, 50], [400, 40, 4], [6, 20, 600], [65, 65, 1], [1, 1, 1]] {
        let report = problem.solve(&cells).report;
        assert!(report.iterations <= 10 && report.residual <= 1e-8, "{report} on {cells:?}");
    }
}

#[test]
fn periodic_axes_take_any_count() {
    for on in ["Cell", "Node"] {
        let problem = Problem::new(
            &format!("{SQUARE} periodic x"),
            on,
            "all : u == 0",
            "-laplace(u) == cos(2 * PI * x) * sin(PI * y)",
        );
        for [nx, ny] in [[97, 61], [3, 50], [400, 300]] {
            let gain = eigenvalue(2.0 * PI, nx) + eigenvalue(PI, ny);
            problem.solve(&[nx, ny]).assert_is(1e-10, 15, |[x, y, _]| (2.0 * PI * x).cos() * (PI * y).sin() / gain);
        }
    }
}

#[test]
fn a_formula_for_the_coefficient_wraps_around_a_periodic_axis() {
    let solved = |others: &str, k: &str| {
        let equation = format!("-div({k} * grad(u)) + u == x");
        Problem::new(&format!("Domain d< [0] to [1] > periodic x  {others}"), "Cell", "", &equation).solve(&[50]).u
    };
    let (stored, written) = (solved("Field k on Cell = 1 + 9 * x", "k"), solved("", "(1 + 9 * x)"));
    assert!(exa_tests::relative_error(written, stored) < 1e-11);
}

#[test]
fn an_insulated_box_has_mean_zero_and_names_a_source_that_cannot_leave() {
    for on in ["Cell", "Node"] {
        let equation = "-laplace(u) == cos(PI * x) * cos(PI * y) + excess";
        let problem = Problem::new(&format!("{SQUARE} Param excess = 0"), on, "all : dn(u) == 0", equation);
        let exact = |[x, y, _]: [f64; 3]| (PI * x).cos() * (PI * y).cos() / (eigenvalue(PI, 50) + eigenvalue(PI, 30));
        let solve = |params: &[(&str, f64)]| problem.solve_with(&[50, 30], params);
        solve(&[]).unwrap().assert_is(1e-10, 12, exact);
        let slight = solve(&[("excess", 0.001)]).unwrap();
        slight.assert_is(1e-10, 12, exact);
        assert!(
            (slight.report.removed - 0.001 * PI * PI / 4.0).abs() < 1e-4
                && slight.report.to_string().contains("removed")
        );
        assert_eq!(solve(&[("excess", 1.0)]).err().unwrap().kind(), ErrorKind::Incompatible);
        solve(&[("excess", 1.0), ("remove_mean", 1.0)]).unwrap().assert_is(1e-10, 12, exact);
    }
}

#[test]
fn robin_walls_follow_the_discrete_rules() {
    let walls = "west : u + dn(u) == 0  east : u + dn(u) == 6  all : dn(u) == 0";
    // Half cells are exact for a parabola. The mean of an inner and a ghost cell overshoots it by h * h / 4.
    for (on, shift) in [("Cell", 0.25 / 1600.0), ("Node", 0.0)] {
        Problem::new(SQUARE, on, walls, "laplace(u) == 2")
            .solve(&[40, 25])
            .assert_is(1e-10, 12, |[x, ..]| 1.0 + x + x * x - shift);
    }
}

#[test]
fn a_coefficient_is_of_second_order_up_to_the_walls() {
    let walls = "east, north : dn(u) == exp(x + y)  west : 2 * u + dn(u) == exp(x + y)  all : u == exp(x + y)";
    for on in ["Cell", "Node"] {
        let problem =
            Problem::new(SQUARE, on, walls, "div((1 + x * y) * grad(u)) == (2 + 2 * x * y + x + y) * exp(x + y)");
        let [coarse, fine] = [30, 60].map(|cells| problem.solve(&[cells, cells]).error(|[x, y, _]| (x + y).exp()));
        assert!((coarse / fine - 4.0).abs() < 0.2 && fine < 2e-4, "{coarse:e} and {fine:e} on {on}");
    }
}

#[test]
fn two_materials_meet_with_one_flux_at_any_scale() {
    let others = format!("{SQUARE} Param size = 1  Param wall = 1  Field k on Cell = size * select(x < 0.37, 1, 1000)");
    let problem =
        Problem::new(&others, "Cell", "west : u == 0  east : u == wall  all : dn(u) == 0", "div(k * grad(u)) == 0");
    let flux = 1.0 / (0.37 + 0.63 / 1000.0);
    for (size, wall) in [(1.0, 1.0), (1e-30, 1e30), (1e30, 1e30), (1e-30, 1e-30), (1e100, 1e-200)] {
        let answer = problem.solve_with(&[100, 45], &[("size", size), ("wall", wall)]).unwrap();
        answer.assert_is(1e-9, 15, |[x, ..]| wall * if x < 0.37 { flux * x } else { 1.0 - flux * (1.0 - x) / 1000.0 });
    }
}

#[test]
fn islands_of_a_large_coefficient_have_the_peak_that_hypre_finds() {
    let others = format!(
        "{CUBE} Field k on Cell = select(sin(7 * PI * x) * sin(5 * PI * y) * sin(6 * PI * z) > 0.3, 1e4, 1)  Solve e for u"
    );
    let problem = Problem::new(&others, "Cell", "all : u == 0", "-div(k * grad(u)) == 1");
    let answer = problem.solve(&[192; 3]);
    let peak = answer.u.fold(0.0, |a: f64, b| a.max(*b));
    assert!((peak - 0.033092394).abs() < 1e-8 && answer.report.iterations <= 20, "{peak}; {}", answer.report);
    // Here the first small level joins islands.
    assert!(problem.solve(&[100; 3]).report.iterations <= 30);
}

#[test]
fn one_held_point_fixes_the_constant_and_ignores_its_source() {
    for on in ["Cell", "Node"] {
        let others = format!("{SQUARE} Param gain = 1  Let is_held = i0 == 23 && i1 == 51");
        let equation = "-laplace(u) == gain * cos(PI * x) * cos(PI * y) + select(is_held, 1e4, 0)";
        let problem =
            Problem::new(&others, on, "all : dn(u) == 0  where is_held : u == 1 + cos(PI * x) * cos(PI * y)", equation);
        let answer = problem.solve_with(&[90, 70], &[("gain", eigenvalue(PI, 90) + eigenvalue(PI, 70))]).unwrap();
        answer.assert_is(1e-10, 15, |[x, y, _]| 1.0 + (PI * x).cos() * (PI * y).cos());
    }
}

#[test]
fn an_obstacle_parts_two_channels_and_keeps_its_values() {
    let others =
        format!("{SQUARE} Field k on Cell = select(i1 == 40, 0, 1)  Function exa_setup {{ loop over u {{ u = 7 }} }}");
    let walls = "west : u == 0  east : u == select(y < 0.405, 1, -3)  all : dn(u) == 0";
    let answer = Problem::new(&others, "Cell", walls, "div(k * grad(u)) == select(k == 0, 1, 0)").solve(&[131, 100]);
    answer.assert_is(1e-10, 15, |[x, y, _]| {
        if y < 0.4 {
            x
        } else if y < 0.41 {
            7.0
        } else {
            -3.0 * x
        }
    });
}

#[test]
fn a_thin_insulated_plate_on_nodes() {
    let plate = "Domain d< [0, 0, 0] to [1, 1, 0.001] >";
    let problem = Problem::new(plate, "Node", "west : u == 0  all : dn(u) == 0", "-laplace(u) == 1");
    for cells in [[50, 40, 1], [50, 40, 5]] {
        problem.solve(&cells).assert_is(1e-9, 12, |[x, ..]| x - x * x / 2.0);
    }
}

#[test]
fn the_levels_follow_a_strong_axis() {
    let problem = Problem::new(
        &format!("{SQUARE} Param a = 1000"),
        "Node",
        "all : u == x * x + y * y",
        "dx(dx(u)) + a * dy(dy(u)) == 2 + 2 * a",
    );
    problem.solve(&[200, 200]).assert_is(1e-10, 10, |[x, y, _]| x * x + y * y);
}

#[test]
fn a_rod_of_millions_of_cells() {
    let problem =
        Problem::new("Domain d< [0] to [1] >", "Node", "all : u == 0", "-laplace(u) == PI ** 2 * sin(PI * x)");
    problem.solve(&[2_000_003]).assert_is(1e-11, 30, |[x, ..]| (PI * x).sin());
}

#[test]
fn a_source_that_an_obstacle_seals_off_is_no_success() {
    let others = format!("{SQUARE} Field k on Cell = select(abs(x - 0.5) < 0.06, 0, 1)  Param left = 1");
    let problem =
        Problem::new(&others, "Cell", "all : dn(u) == 0", "-div(k * grad(u)) == select(x < 0.5, left, -left)");
    for cells in [[20, 20], [30, 7], [64, 64]] {
        let error = problem.solve_with(&cells, &[]).err().unwrap();
        assert!(matches!(error.kind(), ErrorKind::NotConverged | ErrorKind::Diverged), "{error}");
    }
}

#[test]
fn a_rough_guess_does_not_make_small_data_incompatible() {
    let others = format!("{SQUARE} Function exa_setup {{ loop over u {{ u = sin(1e4 * x * y) }} }}");
    let answer =
        Problem::new(&others, "Cell", "all : dn(u) == 0", "-laplace(u) == 1e-6 * cos(PI * x)").solve(&[64, 64]);
    assert!(
        answer.report.removed.abs() < 1e-12
            && answer.error(|[x, ..]| 1e-6 * (PI * x).cos() / eigenvalue(PI, 64)) < 1e-6
    );
}

#[test]
fn a_fluid_at_rest_has_no_flux_across_a_jump() {
    for on in ["Cell", "Node"] {
        let others = format!("{SQUARE} Field k on {on} = select(x + y < 0.83, 1, 1000)");
        let walls = "north : u == 0  south : dn(u) == 9  all : dn(u) == 0";
        let problem = Problem::new(&others, on, walls, "div(k * (grad(u) + [0, 9])) == 0");
        problem.solve(&[40, 30]).assert_is(1e-10, 15, |[_, y, _]| 9.0 * (1.0 - y));
    }
}

#[test]
fn a_wall_node_is_fixed_where_its_condition_loses_the_derivative() {
    let walls = "west : select(y < 0.5, u - y * y, dn(u) + 1) == 0  all : u + b * dn(u) == x + y * y + b * slope";
    let others = format!("{SQUARE} Param b = 0  Let slope = select(y == 0, 0, select(y > 0.999, 2, 1))");
    Problem::new(&others, "Node", walls, "laplace(u) == 2")
        .solve(&[16, 16])
        .assert_is(1e-10, 15, |[x, y, _]| x + y * y);
}

#[test]
fn the_specs_names_leave_the_method_alone() {
    let text = "
        Domain d< [0] to [1] > periodic x
        Param nx = 1  Param i0 = 1  Param step = 1
        Field size on Cell  Field data on Cell  Field energy on Cell
        Equation a { step * size - laplace(size) == nx + i0 }
        Equation b { data - laplace(data) == size }
        Equation c { energy - laplace(energy) == data }
        Solve a for size
        Solve b, c for data, energy";
    let spec = exa_tests::load_for_host(&exa_tests::check("names.exa", text, &exa_tests::optimised()));
    let mut solver = spec.builder(&[64]).build().unwrap();
    solver.solve().unwrap();
    assert!(exa_tests::relative_error(exa_tests::values(&solver, "energy"), [2.0; 64]) < 1e-7);
}
