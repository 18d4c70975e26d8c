//! Problems that are not symmetric, not linear, coupled, or of high order.

use std::f64::consts::PI;

use exa_rt::ErrorKind;

use crate::problems::{Problem, SQUARE, eigenvalue};

#[test]
fn a_mixed_derivative_and_advection() {
    let equation = "-laplace(u) - 0.5 * dx(dy(u)) + 20 * dx(u) == -2.5 + 20 * (y + 2 * x)";
    let walls = "east : dn(u) == y + 2 * x  north : dn(u) == x  all : u == x * y + x * x";
    Problem::new(SQUARE, "Node", walls, equation).solve(&[75, 60]).assert_is(1e-10, 25, |[x, y, _]| x * y + x * x);
}

#[test]
fn upwinding_takes_the_side_that_the_flow_comes_from() {
    let problem = Problem::new(
        &format!("{SQUARE} Param v = 1"),
        "Node",
        "west : u == 0  east : u == 1  all : dn(u) == 0",
        "-laplace(u) + upwind(v * dx(u)) == 0",
    );
    for v in [30.0, -30.0, 3000.0, -3000.0] {
        // The differences between neighbours form a geometric series.
        let ratio = (1.0 + f64::abs(v) / 50.0).powf(f64::signum(v));
        let exact = |[x, ..]: [f64; 3]| (ratio.powf(50.0 * x) - 1.0) / (ratio.powi(50) - 1.0);
        problem.solve_with(&[50, 20], &[("v", v)]).unwrap().assert_is(1e-10, 25, exact);
    }
}

#[test]
fn a_vortex_with_little_diffusion_keeps_within_its_wall_values() {
    let equation = "upwind(dot([sin(PI * x) * cos(PI * y), -cos(PI * x) * sin(PI * y)], grad(u))) == 1e-3 * laplace(u)";
    let answer = Problem::new(SQUARE, "Cell", "east, north : u == 1  all : u == 0", equation).solve(&[300, 300]);
    // Half a turn swaps the walls, so the centre lies at a half.
    assert!(
        (answer.u[[149, 149]] + answer.u[[150, 150]] - 1.0).abs() < 1e-9 && answer.report.iterations < 40,
        "{}",
        answer.report
    );
    assert!(answer.u.iter().all(|value| (-1e-9..1.0 + 1e-9).contains(value)));
}

#[test]
fn advection_in_an_insulated_box_needs_no_source_of_sum_zero() {
    let problem = Problem::new(
        SQUARE,
        "Cell",
        "all : dn(u) == 0",
        "-laplace(u) + 3 * dx(u) == PI ** 2 * cos(PI * x) - 3 * PI * sin(PI * x)",
    );
    problem.solve(&[100, 70]).assert_is(2e-4, 25, |[x, ..]| (PI * x).cos());
}

#[test]
fn high_orders_hold_up_to_the_walls() {
    let walls =
        "west : dn(u) == -3 * cos(phase)  north : u + dn(u) == sin(phase) + 2 * cos(phase)  all : u == sin(phase)";
    for (on, order) in [("Node", 4), ("Cell", 4), ("Node", 6), ("Cell", 6), ("Node", 8), ("Cell", 8)] {
        let others = format!("{SQUARE} Let phase = 3 * x + 2 * y  Field k on {on} = 2 + x * y");
        let equation =
            format!("order {order} {{ -div(k * grad(u)) == 13 * k * sin(phase) - (3 * y + 2 * x) * cos(phase) }}");
        let problem = Problem::new(&others, on, walls, &equation);
        let error = |cells: &[usize]| problem.solve(cells).error(|[x, y, _]| (3.0 * x + 2.0 * y).sin());
        // Finer grids would take order 8 down to rounding.
        let coarse = if order == 8 { 20 } else { 32 };
        let measured = (error(&[coarse; 2]) / error(&[2 * coarse; 2])).log2();
        assert!(measured > f64::from(order) - 0.5, "order {measured} for {order} on {on}");
        assert!(error(&[300, 200]) < 1e-8);
        assert_eq!(problem.solve_with(&[3, 16], &[]).err().unwrap().kind(), ErrorKind::InvalidArgument);
    }
}

#[test]
fn nonlinear_reactions_from_a_guess_far_off() {
    let equation = "-laplace(u) + a * exp(u) == -4 * size + a * exp(size * (x * x + y * y))";
    let problem = Problem::new(
        &format!("{SQUARE} Param a = 10  Param size = 1"),
        "Node",
        "all : u == size * (x * x + y * y)",
        equation,
    );
    for size in [1.0, 6.0] {
        problem
            .solve_with(&[80, 50], &[("size", size)])
            .unwrap()
            .assert_is(1e-10, 60, |[x, y, _]| size * (x * x + y * y));
    }
    // At the first guess no term fixes the constant.
    Problem::new(SQUARE, "Cell", "all : dn(u) == 0", "u ** 3 - laplace(u) == 8").solve(&[40, 30]).assert_is(
        1e-10,
        30,
        |_| 2.0,
    );
}

#[test]
fn a_conductivity_that_depends_on_the_unknown() {
    let problem =
        Problem::new(SQUARE, "Node", "west : u == 0  east : u == 3  all : dn(u) == 0", "div((1 + u) * grad(u)) == 0");
    problem.solve(&[400, 20]).assert_is(1e-5, 60, |[x, ..]| (1.0 + 15.0 * x).sqrt() - 1.0);
}

#[test]
fn no_solution_is_no_success() {
    let problem =
        Problem::new(&format!("{SQUARE} Param heat = 1"), "Node", "all : u == 0", "-laplace(u) == heat * exp(u)");
    assert!(problem.solve_with(&[64, 64], &[("heat", 6.7)]).is_ok());
    let kind = problem.solve_with(&[64, 64], &[("heat", 20.0)]).err().unwrap().kind();
    assert!(matches!(kind, ErrorKind::NotConverged | ErrorKind::Diverged));
}

#[test]
fn plane_elasticity() {
    let others = format!(
        "{SQUARE} Field v on Node  Boundary v {{ all : v == x * y }}
        Equation g {{ -laplace(v) - 2 * (dx(dy(u)) + dy(dy(v))) == -2 }}
        Solve e, g for u, v with {{ tolerance = 1e-12 }}"
    );
    let problem =
        Problem::new(&others, "Node", "all : u == x * x + x * y", "-laplace(u) - 2 * (dx(dx(u)) + dx(dy(v))) == -8");
    problem.solve(&[70, 45]).assert_is(1e-10, 35, |[x, y, _]| x * x + x * y);
}

#[test]
fn strongly_coupled_equations_in_either_order() {
    let others = format!(
        "{SQUARE} Field v on Node  Boundary v {{ all : v == 0 }}
        Equation g {{ -laplace(v) == u - sin(PI * x) * sin(PI * y) }}
        Solve g, e for u, v with {{ tolerance = 1e-12 }}"
    );
    let gain = 1.0 / (1.0 + (eigenvalue(PI, 200) + eigenvalue(PI, 150)).powi(2) / 1e6);
    let answer = Problem::new(&others, "Node", "all : u == 0", "-laplace(u) + 1e6 * v == 0").solve(&[200, 150]);
    answer.assert_is(1e-10, 20, |[x, y, _]| gain * (PI * x).sin() * (PI * y).sin());
}

#[test]
fn a_guess_at_which_the_equation_degenerates_is_no_answer() {
    let problem = Problem::new(SQUARE, "Node", "all : u == 0", "-div(dot(grad(u), grad(u)) * grad(u)) == 1");
    assert_eq!(problem.solve_with(&[16, 16], &[]).err().unwrap().kind(), ErrorKind::NotConverged);
}

#[test]
fn an_obstacle_in_a_nonlinear_equation_keeps_its_values() {
    let others = format!("{SQUARE} Field k on Cell = select(hypot(x - 0.5, y - 0.5) < 0.2, 0, 1)");
    let answer = Problem::new(&others, "Cell", "all : u == 0", "-div(k * (1 + u * u) * grad(u)) == 1").solve(&[20, 20]);
    assert!(answer.u[[10, 10]] == 0.0 && answer.u[[10, 4]] > 0.01 && answer.report.residual < 1e-11);
}

#[test]
fn scherks_minimal_surface() {
    let walls = "all : u == log(cos(x) / cos(y))";
    let problem = Problem::new(SQUARE, "Node", walls, "div(grad(u) / sqrt(1 + dot(grad(u), grad(u)))) == 0");
    problem.solve(&[64, 64]).assert_is(1e-4, 100, |[x, y, _]| (x.cos() / y.cos()).ln());
}
