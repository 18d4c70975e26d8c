//! What a host changes between solves, and what it can take from them.

use std::ops::ControlFlow;

use exa_rt::ErrorKind;
use exa_rt::ndarray::Array2;
use exa_tests::{relative_error, vessel::Vessel};

const CELLS: [usize; 2] = [70, 45];

#[test]
fn after_each_change_the_answer_is_that_of_a_new_solver() {
    let changes: [fn(&mut Vessel); 6] = [
        |vessel| vessel.f_mut().fill(3.0),
        |vessel| vessel.set_inlet(-2.0),
        |vessel| vessel.set_transfer(1e5),
        |vessel| vessel.k_mut().indexed_iter_mut().for_each(|((i, _), k)| *k *= if i < 30 { 1e3 } else { 1.0 }),
        |vessel| vessel.held_mut()[[40, 20]] = 5.0,
        |vessel| vessel.stiffen().unwrap(),
    ];
    let mut used = Vessel::new(CELLS).unwrap();
    used.solve().unwrap();
    for count in 1..=changes.len() {
        let mut fresh = Vessel::new(CELLS).unwrap();
        changes[..count].iter().for_each(|change| change(&mut fresh));
        changes[count - 1](&mut used);
        used.u_mut().fill(0.0);
        // A stale preconditioner would still find the answer, but not with the same bits.
        assert_eq!(used.solve().unwrap().residual, fresh.solve().unwrap().residual, "change {count}");
        assert_eq!(used.u(), fresh.u());
    }
    assert_eq!(used.solve().unwrap().iterations, 1);
}

#[test]
fn the_history_runs_from_the_guess_to_the_report_and_a_callback_can_cancel() {
    let mut vessel = Vessel::new(CELLS).unwrap();
    let stop = |progress: &exa_rt::Progress| {
        if progress.iteration < 2 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    assert_eq!(vessel.solve_with(stop).unwrap_err().kind(), ErrorKind::Cancelled);
    let cancelled = vessel.residual_history().to_vec();
    assert!(cancelled.len() == 3 && (cancelled[0] - 1.0).abs() < 1e-12);
    let report = vessel.solve().unwrap();
    let history = vessel.residual_history();
    assert_eq!(
        (history.len() as u64, history[0], history.last()),
        (report.iterations + 1, cancelled[2], Some(&report.residual))
    );
}

#[test]
fn the_hosts_own_conjugate_gradients_work_with_the_operator_and_the_cycle() {
    let mut vessel = Vessel::builder(CELLS).inlet(0.0).build().unwrap();
    vessel.f_mut().fill(1.0);
    vessel.solve().unwrap();
    let expected = vessel.u().to_owned();
    // The walls' data are no part of the operator.
    vessel.set_inlet(9.0);
    let mut through = |method: fn(&mut Vessel) -> exa_rt::Result<()>, input: &Array2<f64>| {
        vessel.u_input_mut().assign(input);
        method(&mut vessel).unwrap();
        vessel.u_output().to_owned()
    };
    let (mut answer, mut residual) = (Array2::<f64>::zeros(CELLS), Array2::<f64>::ones(CELLS));
    let (mut heading, mut image) = (answer.clone(), answer.clone());
    for _ in 0..12 {
        let correction = through(Vessel::precondition_flow, &residual);
        heading = &correction - (&correction * &image).sum() / (&heading * &image).sum().max(1e-300) * &heading;
        image = through(Vessel::apply_flow, &heading);
        let length = (&heading * &residual).sum() / (&heading * &image).sum();
        answer.scaled_add(length, &heading);
        residual.scaled_add(-length, &image);
    }
    assert!(relative_error(answer, expected) < 1e-9);
}

/// In a process of its own, since other tests allocate at the same time.
#[test]
#[cfg(target_os = "linux")]
fn ten_thousand_solves_take_no_more_memory() {
    if std::env::var_os("EXA_TEST_ALONE").is_none() {
        let mut alone = std::process::Command::new(std::env::current_exe().unwrap());
        let output = alone.arg("ten_thousand_solves").env("EXA_TEST_ALONE", "1").output().unwrap();
        return assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    }
    let resident_pages =
        || std::fs::read_to_string("/proc/self/statm").unwrap().split(' ').nth(1).unwrap().parse::<u64>().unwrap();
    let mut vessel = Vessel::new([24, 17]).unwrap();
    let mut solve = |rounds| {
        for round in 0..rounds {
            vessel.f_mut().fill(f64::from(round).sin());
            vessel.set_transfer(f64::from(1 + round / 10 % 7));
            assert!(vessel.solve().unwrap().iterations > 0);
        }
        resident_pages()
    };
    let (before, after) = (solve(100), solve(10_000));
    assert!(after <= before + 16, "from {before} to {after} pages");
}
