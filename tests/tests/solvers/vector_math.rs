//! The elementary functions on vectors, against Rust's own.

use exa_rt::ndarray::Ix1;
use exa_tests::{check, load, optimised, values};

type Function = fn(f64) -> f64;

const FUNCTIONS: [(&str, Function); 9] = [
    ("exp", f64::exp),
    ("expm1", f64::exp_m1),
    ("log", f64::ln),
    ("sin", f64::sin),
    ("cos", f64::cos),
    ("tan", f64::tan),
    ("sinh", f64::sinh),
    ("cosh", f64::cosh),
    ("tanh", f64::tanh),
];

#[test]
fn each_is_right_to_four_units_of_rounding_over_all_numbers() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut inputs = vec![0.0, 1.0, f64::NAN, f64::INFINITY, f64::MAX, f64::MIN_POSITIVE, 5e-324, 708.0, 709.7, 745.0];
    inputs.extend((1..500).map(|turns| f64::from(turns * turns) * std::f64::consts::FRAC_PI_2));
    for decades in [1.0, 8.0, 300.0] {
        inputs.extend((0..5000).map(|_| 10f64.powf(decades * (2.0 * random.f64() - 1.0))));
    }
    inputs.extend(inputs.clone().iter().map(|value| -value));

    let functions = FUNCTIONS.map(|(name, _)| format!("Function Take_{name} {{ loop over b {{ b = {name}(a) }} }}\n"));
    let text = format!("Domain d< [0] to [1] >  Field a on Cell  Field b on Cell\n{}", functions.concat());
    let platform = exa_build::platform("default").unwrap();
    let spec = load(&check("math.exa", &text, &optimised()), &platform);
    let solvers = platform.node.cpu.simd.iter().map(|simd| spec.builder(&[inputs.len()]).simd(simd.name()).build());
    let solvers: Vec<_> = solvers.flatten().collect();
    assert!(!solvers.is_empty());
    for mut solver in solvers {
        let mut a = solver.view_mut::<f64, Ix1>(spec.find_field("a").unwrap().0).unwrap();
        a.iter_mut().zip(&inputs).for_each(|(stored, input)| *stored = *input);
        for (name, exact) in FUNCTIONS {
            solver.call(spec.find_entry(&format!("Take_{name}")).unwrap().0, &[]).unwrap();
            for (input, got) in inputs.iter().zip(values(&solver, "b")) {
                let want = exact(*input);
                let is_close = (got - want).abs() <= 4.0 * f64::EPSILON * want.abs();
                assert!(
                    is_close || got == want || (got.is_nan() && want.is_nan()),
                    "{name}({input:e}) = {got:e}, not {want:e}"
                );
            }
        }
    }
}
