//! The weights of differences and extrapolations, from the polynomial through equally spaced points.

/// A derivative at `at` of the product of `x - root` over the roots.
pub fn product(roots: &[f64], at: f64, derivative: usize) -> f64 {
    // The coefficients in powers of `x - at`. They are small whole numbers or halves, so they are exact.
    let mut coefficients = vec![1.0];
    for root in roots {
        coefficients.push(0.0);
        for power in (0..coefficients.len()).rev() {
            coefficients[power] =
                coefficients[power] * (at - root) + power.checked_sub(1).map_or(0.0, |below| coefficients[below]);
        }
    }
    coefficients.get(derivative).unwrap_or(&0.0) * (1..=derivative).product::<usize>() as f64
}

/// For each point, the weight of its value in that derivative at `at` of the polynomial through all points.
pub fn weights(points: &[f64], at: f64, derivative: usize) -> Vec<f64> {
    let weight = |point: &f64| {
        let others: Vec<f64> = points.iter().copied().filter(|other| other != point).collect();
        product(&others, at, derivative) / product(&others, *point, 0)
    };
    points.iter().map(weight).collect()
}

#[test]
fn the_weights_are_those_of_the_textbooks() {
    let five = [-2.0, -1.0, 0.0, 1.0, 2.0];
    assert_eq!(weights(&five, 0.0, 2), [-1.0 / 12.0, 4.0 / 3.0, -2.5, 4.0 / 3.0, -1.0 / 12.0]);
    assert_eq!(weights(&five[2..], -1.0, 0), [3.0, -3.0, 1.0]);
}
