//! Each pass fires where it should, and not where it must not. `tests/` checks that the answers stay.

use exa_ir::Options;
use expect_test::{Expect, expect};

use crate::{compile, messages};

const FIELDS: &str = "
    Domain d< [0, 0] to [1, 1] >
    Layout L< Real, Node > { ghostLayers = [1, 1] }
    Field u< d, L, None >  Field v< d, L, None >  Field s< d, L, None >[2]
    Param w = 1
    private Function Ramp (a : Real) : Real { Var b : Real = 2 * a  if (a < 0) { return 0 }  return b }
    private Function Noisy (a : Real) : Real { print(a)  return a }";

/// The body of `F` after the passes, with all other optional ones switched off.
fn after(passes: &[&str], body: &str) -> String {
    let others = exa_ir::optional_passes().filter(|name| !passes.contains(name));
    let last = passes.last().unwrap();
    let options = Options { disabled_passes: others.map(String::from).collect(), ..crate::dumping(last) };
    let compilation = compile("a.exa", &format!("{FIELDS} Function F@finest {{ {body} }}"), &options);
    assert!(
        compilation.passes.iter().any(|pass| pass.name == *last && pass.matches > 0),
        "no match\n{}",
        messages(&compilation)
    );
    let lines = compilation.dumps[0].text.lines().skip_while(|line| !line.starts_with("Function F")).skip(1);
    lines.take_while(|line| *line != "}").map(|line| format!("{}\n", &line[2..])).collect()
}

fn check(pass: &str, body: &str, expected: Expect) {
    expected.assert_eq(&after(&[pass], body));
}

#[test]
fn a_function_without_effects_is_inlined() {
    check(
        "inline_calls",
        "loop over u { u = Ramp(Ramp(v)) + Noisy(v) + Ramp(Noisy(1)) }",
        expect![[r#"
        sweep [1..n, 1..n] {
          u = select(select(v < 0.0, 0.0, 2.0 * v) < 0.0, 0.0, 2.0 * select(v < 0.0, 0.0, 2.0 * v)) + Noisy(v) + Ramp(Noisy(1.0))
        }
    "#]],
    );
}

#[test]
fn identities_fold_but_a_product_with_zero_stays() {
    check(
        "fold_constants",
        "loop over u { u = 1.0 * v + -1.0 * u - 0.0 + (2 + 3) * (v / 1) + 0 * v }",
        expect![[r#"
        sweep [1..n, 1..n] {
          u = v - u + 5.0 * v + 0.0 * v
        }
    "#]],
    );
}

#[test]
fn colours_strides_and_lower_bounds_move_into_the_space() {
    let body = "color with { (i0 + i1) % 2, loop over u where i0 > 2 && v > 0 { u = 1 } }  loop over u stepping [1, 3] { u = 2 }
        loop over u starting [-2, 0] where i0 % 2 == 1 { u = 3 }";
    check(
        "narrow_spaces",
        body,
        expect![[r#"
        sweep [3..n, 1..n] where (i0 + i1) % 2 == 0 {
          if 0.0 < v {
            u = 1.0
          }
        }
        sweep [3..n, 1..n] where (i0 + i1) % 2 == 1 {
          if 0.0 < v {
            u = 1.0
          }
        }
        sweep [1..n, 1..n] where (i1) % 3 == 1 {
          u = 2.0
        }
        sweep [-1..n, 1..n] {
          if i0 % 2 == 1 {
            u = 3.0
          }
        }
    "#]],
    );
}

#[test]
fn only_a_variable_that_is_just_accumulated_is_a_reduction() {
    let body = "Var a : Real  Var b : Real  Var c : Real  Var e : Float
        loop over u with reduction (+ : b) { a = a - u + v  b += u  v = b  c = max(u, c)  e += u }";
    check(
        "find_reductions",
        body,
        expect![[r#"
        Var a = 0.0
        Var b = 0.0
        Var c = 0.0
        Var e = 0.0f
        sweep [1..n, 1..n] {
          reduce a by Add: -u + v
          b = b + u
          v = b
          reduce c by Max: u
          reduce e by Add: Float(u)
        }
    "#]],
    );
}

#[test]
fn equal_weights_multiply_once_and_differences_stay() {
    let body = "loop over u { u = w * v@west - 2 * v + v@east * w - 2 * v@north + (v@south - v) / w + u / v }";
    check(
        "gather_weights",
        body,
        expect![[r#"
        sweep [1..n, 1..n] {
          u = w * (v[-1, 0] + v[1, 0]) - 2.0 * (v + v[0, 1]) + 1.0 / w * (v[0, -1] - v) + u / v
        }
    "#]],
    );
}

#[test]
fn products_with_fields_are_fused_and_coordinates_are_not() {
    check(
        "fuse_multiply_add",
        "loop over u { u = v - w * u + (x * y + 1)  v = u * v - v * u }",
        expect![[r#"
        sweep [1..n, 1..n] {
          u = fma(-w, u, v) + (Double(i0) * h0 * (Double(i1) * h1) + 1.0)
          v = u * v - v * u
        }
    "#]],
    );
}

#[test]
fn invariants_leave_the_sweep() {
    let body = "loop over u { Var t : Real = v  u = sqrt(w) * t * t + sqrt(w) + v / vf_gridWidth_x ** 2 }";
    check(
        "hoist_invariants",
        body,
        expect![[r#"
        {
          Var c1 = sqrt(w)
          Var hx = h0
          Var c2 = hx * hx
          sweep [1..n, 1..n] {
            Var t = v
            u = c1 * t * t + c1 + v / c2
          }
        }
    "#]],
    );
}

#[test]
fn a_repeated_part_is_computed_once() {
    check(
        "share_subexpressions",
        "loop over u { u = (v - u) ** 3 + sin(v - u) }",
        expect![[r#"
        sweep [1..n, 1..n] {
          Var t = v - u
          u = t * t * t + sin(t)
        }
    "#]],
    );
}

#[test]
fn dependences_decide_on_threads_and_vectors() {
    let loops = [
        "loop over u { u = u + v@east }",
        "loop over u { u = u@west }",
        "loop over u { u = u@[1, -1] }",
        "loop over u where (i0 + i1) % 2 == 0 { u = u@west + u@north }",
        "loop over u where (i0 + i1) % 2 == 0 { u = u@[1, 1] }",
        "loop over s { s<next> = s@west + s@south }",
        "loop over s { s<0> = s@south }",
        "loop over u only dup [-1, 0] { u = u@east }",
        "loop over u { u@coarser += v }",
        "loop over u sequentially novect { u = 1 }",
        "loop over u { u = Noisy(v) }",
    ];
    let text = after(&["narrow_spaces", "make_kernels", "thread", "vectorise"], &loops.join("\n"));
    let verdicts = text
        .lines()
        .filter(|line| !line.starts_with(['}', 's']) && !line.contains("chained"))
        .map(|line| format!("{line}\n"));
    expect![[r#"
        // threaded
        // vectorised
          u = u + v[1, 0]
        // threaded
        // not vectorised: it reads `u[-1, 0]`, which another point writes as `u`
          u = u[-1, 0]
        // not threaded: it reads `u[1, -1]`, which another point writes as `u`
        // vectorised
          u = u[1, -1]
        // threaded
        // vectorised
          u = u[-1, 0] + u[0, 1]
        // not threaded: it reads `u[1, 1]`, which another point writes as `u`
        // vectorised
          u = u[1, 1]
        // threaded
        // vectorised
          s<+1> = s[-1, 0] + s[0, -1]
        // not threaded: it reads `s[0, -1]`, which another point writes as `s<0>`
        // vectorised
          s<0> = s[0, -1]
        // threaded
        // not vectorised: its rows have too few points
          u = u[1, 0]
        // not threaded: it reads `u@coarser`, which another point writes as `u@coarser`
        // not vectorised: it reads `u@coarser`, which another point writes as `u@coarser`
          u@coarser = u@coarser + v
        // not threaded: it says `sequentially`
        // not vectorised: it says `novect`
          u = 1.0
          u = Noisy(v)
    "#]]
    .assert_eq(&verdicts.collect::<String>());
}

/// The comments of the plans that hold one of these words, sweep by sweep.
fn plans(passes: &[&str], words: &[&str], loops: &[&str]) -> String {
    let passes = [&["narrow_spaces", "make_kernels", "thread", "vectorise"], passes].concat();
    let text = after(&passes, &loops.join("\n"));
    let is_shown =
        |line: &&str| line.starts_with("  ") || words.iter().any(|word| line.starts_with("//") && line.contains(word));
    text.lines().filter(is_shown).map(|line| format!("{}\n", line.trim_start())).collect()
}

#[test]
fn the_newest_point_of_a_recurrence_comes_last() {
    let body = "loop over u { u = w * (v + u@west + u@east) }  loop over u { u = v * u@west * u@west }";
    expect![[r#"
          u = fma(w * 1.0, u[-1, 0], w * (v + u[1, 0]))
          u = v * u[-1, 0] * u[-1, 0]
    "#]]
    .assert_eq(&plans(&["isolate_recurrences"], &[], &[body]));
}

#[test]
fn costly_parts_that_vary_along_one_axis_become_tables() {
    expect![[r#"
          u = table0(sin(Double(i0) * h0)) * table1(exp(Double(i1) * h1)) + Double(i0) * h0 + cos(Double(i0) * h0 * (Double(i1) * h1))
    "#]].assert_eq(&plans(&["tabulate"], &[], &["loop over u { u = sin(x) * exp(y) + x + cos(x * y) }"]));
}

#[test]
fn a_face_is_computed_once_for_both_of_its_points() {
    let loops =
        ["loop over u { u = v / (v + v@east) + v@west / (v + v@west) }", "loop over u { u = 1 / u + 1 / u@west }"];
    expect![[r#"
          u = v / (v + v[1, 0]) + carried(v[-1, 0] / (v[-1, 0] + v))
          u = 1.0 / u + 1.0 / u[-1, 0]
    "#]]
    .assert_eq(&plans(&["carry_subexpressions"], &[], &loops));
}

#[test]
fn sweeps_join_chains_unless_tiles_would_reorder_them() {
    let loops = [
        "loop over s { s<next> = s@[1, -1] }",
        "loop over u { u = u@west + u@south }",
        "loop over u { u = u@[1, -1] }",
        "loop over u sequentially { u = 1 }",
    ];
    expect![[r#"
        // chained
        s<+1> = s[1, -1]
        // not threaded, but pipelined: it reads `u[0, -1]`, which another point writes as `u`
        // chained
        u = u[-1, 0] + u[0, -1]
        // not chained: it reads `u[1, -1]`, which another point writes as `u`
        u = u[1, -1]
        // not chained: it says `sequentially`
        u = 1.0
    "#]]
    .assert_eq(&plans(&["chain"], &["chained", "pipelined"], &loops));
}

#[test]
fn only_a_sweep_over_the_whole_grid_prefetches() {
    let loops = ["loop over u { u = v }", "loop over u only dup [0, 1] { u = 1 }"];
    expect![[r#"
        // prefetches
        u = v
        u = 1.0
    "#]]
    .assert_eq(&plans(&["chain", "prefetch"], &["prefetches"], &loops));
}

#[test]
fn coloured_fields_and_those_beside_them_run_by_parity() {
    let loops =
        ["loop over u where (i0 + i1) % 2 == 0 { u = u@west }", "loop over v { v = u }", "loop over s { s = 1 }"];
    expect![[r#"
        // by parity
        u = u[-1, 0]
        // by parity
        v = u
        s = 1.0
    "#]]
    .assert_eq(&plans(&["split_colours"], &["parity"], &loops));
}

#[test]
fn neighbours_along_x_slide() {
    let loops = ["loop over u { u = v@west + v@east }", "loop over u { u = v@north }"];
    expect![[r#"
        // slides along x
        u = v[-1, 0] + v[1, 0]
        u = v[0, 1]
    "#]]
    .assert_eq(&plans(&["reuse_loads"], &["slides"], &loops));
}

#[test]
fn short_cheap_loops_are_unrolled() {
    expect![[r#"
        // unrolled
        u = 2.0 * v
        u = sin(v)
    "#]]
    .assert_eq(&plans(&["unroll"], &["unrolled"], &["loop over u { u = 2 * v }", "loop over u { u = sin(v) }"]));
}

#[test]
fn a_field_that_is_written_before_each_use_can_live_in_a_ring() {
    let loops = ["loop over v { v = u@west }", "loop over s { s = v }", "loop over u { u += v@north }"];
    expect![[r#"
        // produces v
        v = u[-1, 0]
        s = v
        // retires v
        u = u + v[0, 1]
    "#]]
    .assert_eq(&plans(&["chain", "fold_into_rings"], &["produces", "retires"], &loops));
}
