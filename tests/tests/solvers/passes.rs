//! Each optional pass changes the code for one spec, and with or without it the answer is that of plain loops.

use exa_build::Options;
use exa_tests::{cache, check, load_for_host, optimised, plain, relative_error, values};

const SPEC: &str = "
    Knowledge { maxLevel = 9 }
    Domain d< [0, 0] to [1, 1] >
    Layout Nodes< Real, Node >@finest { ghostLayers = [1, 1] }
    Field u< d, Nodes, None >@finest
    Field k< d, Nodes, None >@finest
    Field flux< d, Nodes, None >@finest
    Field out< d, Nodes, None >@finest
    Export out
    Param w = 0.25
    private Function Mean (a : Real, b : Real) : Real { return 1 * a * b / (a + b) }
    Function Application {
      loop over k only dup [0, 0] { k = 2 + sin(9 * x) * cos(7 * y) }
      repeat 2 times { color with { (i0 + i1) % 2, loop over u { u = w * u@west + w * u@east + sqrt(w) * u@north + x } } }
      loop over flux { flux = Mean(k, k@east) - Mean(k, k@west) + (u - k) ** 2 }
      loop over out { out = flux@north + flux@south }
      loop over out { out = w * (out@west + out@south + out) }
      Var sum : Real
      loop over out { sum += out }
      loop over out { out += 1e-6 * sum }
    }";

#[test]
fn each_pass_fires_and_keeps_the_answer() {
    let outcome = |options: &Options| {
        let program = check("all.exa", SPEC, options);
        let code = cache().library(&program, &exa_build::platform("host").unwrap(), &mut |_| {}).unwrap().path;
        let mut solver = load_for_host(&program).builder(&[300, 200]).build().unwrap();
        solver.run().unwrap();
        (code, values(&solver, "out"))
    };
    let ((_, expected), (with_all, found)) = (outcome(&plain()), outcome(&optimised()));
    assert!(relative_error(found, expected.clone()) < 1e-13);
    for pass in exa_ir::optional_passes() {
        let (without, found) = outcome(&Options { disabled_passes: vec![pass.into()], ..optimised() });
        assert_ne!(without, with_all, "`{}` changes nothing", pass);
        assert!(relative_error(found, expected.clone()) < 1e-13, "without `{}`", pass);
    }
}
