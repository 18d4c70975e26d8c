//! Reads the time and the answer from what a contender printed.

pub struct Sample {
    pub seconds: f64,
    /// The residual after each cycle, or the largest value of the solution.
    pub answer: Vec<f64>,
}

pub fn read(stdout: &str) -> Option<Sample> {
    if let Some(milliseconds) = number_after(stdout, "solve_ms ") {
        let answer = stdout.lines().map_while(|line| line.trim().parse().ok()).collect();
        return Some(Sample { seconds: milliseconds / 1e3, answer });
    }
    // Our time includes the coarse operators, so a peer's includes its set-up.
    let report: serde_json::Value = serde_json::from_str(stdout.lines().last()?).ok()?;
    Some(Sample {
        seconds: report["setup_s"].as_f64()? + report["solve_s"].as_f64()?,
        answer: vec![report["check"].as_f64()?],
    })
}

/// To the six digits that are printed. Rounding leaves a floor under residuals, which the first of them scales.
pub fn agree(ours: &[f64], theirs: &[f64]) -> bool {
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= 2e-5 * a.abs() + 1e-10 * ours[0].abs();
    ours.len() == theirs.len() && ours.iter().zip(theirs).all(is_close)
}

fn number_after(text: &str, label: &str) -> Option<f64> {
    text.split_once(label)?.1.split_whitespace().next()?.parse().ok()
}

#[test]
fn a_wrong_residual_is_noticed() {
    let ours = read("100\n1\n1e-9\nsolve_ms 250\n").unwrap();
    assert_eq!(ours.seconds, 0.25);
    assert!(agree(&ours.answer, &[100.0, 1.0, 2e-9]));
    assert!(!agree(&ours.answer, &[100.0, 1.001, 1e-9]) && !agree(&ours.answer, &[100.0, 1.0]));
}
