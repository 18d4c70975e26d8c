//! Rules of the language with answers worked out by hand. Each program runs with and without optimisation.

use exa_build::Options;
use exa_tests::{check, check_files, load_for_host, optimised, output_of, plain, relative_error, spec_files, values};

fn assert_prints(file_name: &str, text: &str, expected: &[&str]) {
    for options in [optimised(), plain()] {
        let output = output_of(&check(file_name, text, &options));
        assert_eq!(output.lines().map(str::trim_end).collect::<Vec<_>>(), expected, "optimised: {}", options.optimize);
    }
}

#[test]
fn exa_files_are_read_as_mathematics() {
    let text = r#"
        Let half = 1/2
        Param n : Int = 3
        Let third = 1 / n
        Function Application {
          Var a : Real = 1
          Val twice : Real = 2 * a
          a = 5
          print(-2 ** 2, 2 ** 3 ** 2, 2 ** -1, half, third, twice, -7 / 2, -7 % 2, Int(7 / 2) * 1.0, a % 3)
          print(min(3, 1.5, 2), max(1, 2), abs(-3), ldexp(3, 2), exp10(2), 1 < 2, 1e6, 1234567.0, 1 / 0.0)
        }"#;
    assert_prints("a.exa", text, &["-4 512 0.5 0.5 0.333333 2 -3 -1 3 2", "1.5 2 3 12 100 1 1e+06 1.23457e+06 inf"]);
}

#[test]
fn exa4_files_are_read_as_exastencils_reads_them() {
    let text = r#"
        Knowledge { minLevel = 2  maxLevel = 4  domain_rect_numFragsPerBlock_x = 3 }
        Globals { Var visits@all : Int = levels@current ( ) }
        Function Name@all { print ( "any", levels ( ), visits ) @(all but 2) { Name@coarser ( ) } }
        Function Name@3 { visits@coarser += 10  print ( "three" ) Name@(current - 1) ( ) }
        Function Application {
          Var t : Real = 1.0
          Val v : Real = 2 * t
          t = 5.0
          Var sum : Int
          loop over fragments with reduction ( + : sum ) { sum += 1 + fragmentIdx }
          repeat 5 times count k { if ( k == 3 ) { break } }
          repeat until true { k = 0 }
          print ( v, 2 ** 3 / 16, 2 ** -1, sum, k, getKnowledge ( "maxLevel" ) )
          Name@finest ( )
          printWithReducedPrec ( 1.23456e-11 )  printWithReducedPrec ( 1.23456e-9 )  printWithReducedPrec ( -1.0 )
        }"#;
    assert_prints(
        "a.exa4",
        text,
        &["10 0 0 6 3 4", "any 4 4", "three", "any 2 12", "1.2e-11", "1.235e-09", "EFFECTIVELY ZERO"],
    );
}

const LINE: &str = "
    Knowledge { maxLevel = 3 }
    Layout Nodes< Real, Node > { duplicateLayers = [1] with communication  ghostLayers = [2] with communication }
    Layout Cells< Real, Cell > { ghostLayers = [2] with communication }
    Function Show (value : Real) { print(value) }";

#[test]
fn loops_visit_the_points_that_the_language_says() {
    let text = format!(
        "{LINE}
        Domain d< [0] to [8] >
        Field u< d, Nodes, None >
        Field c< d, Cells, None >
        Function Application {{
          Var s : String
          loop over u {{ buildString(s, s, i0) }}                                     buildString(s, s, ' ')
          loop over c stepping [3] {{ buildString(s, s, i0) }}                        buildString(s, s, ' ')
          loop over u starting [-2] ending [5] {{ buildString(s, s, i0) }}            buildString(s, s, ' ')
          loop over u only ghost [1] {{ buildString(s, s, i0) }}                      buildString(s, s, ' ')
          color with {{ i0 % 3, loop over u where i0 > 1 {{ buildString(s, s, i0) }} }}  buildString(s, s, ' ')
          loop over c@(finest - 2) {{ buildString(s, s, x, ';') }}
          print(s)
          // Each point sees the one before it, already written.
          loop over u {{ u = u@[-1] + 1 }}
          loop over u where i0 == 7 {{ Show(u) }}
        }}"
    );
    assert_prints("a.exa", &text, &["1234567 036 -1012 910 364725 2;6;", "7"]);
}

#[test]
fn boundary_conditions_of_each_order_extrapolate_as_documented() {
    let text = format!(
        "{LINE}
        Knowledge {{ discr_defaultDirichletOrder = 2 }}
        Domain d< [0] to [8] >
        Field c< d, Cells, x * x >
        Field first< d, Nodes, Neumann >
        Field third< d, Nodes, Neumann(3) >
        Function Application {{
          loop over c {{ c = x * x }}
          loop over first {{ first = x  third = 5 + x * x * x }}
          apply bc to c  apply bc to first  apply bc to third
          loop over c only dup [0] where i0 == 0 {{ print(c@[-1], c@[8], c@[9], first, first@[8], third) }}
        }}"
    );
    assert_prints("a.exa", &text, &["0.25 72.25 0 1 7 5"]);
}

#[test]
fn periodic_exchange_and_slots() {
    let text = format!(
        "{LINE}
        Domain d< [0] to [8] > periodic x
        Field u< d, Nodes, 99 >[3]
        Field c< d, Cells, 99 >
        Function Application {{
          loop over u {{ u<next> = 10 + i0  u<previous> = -1 }}
          loop over c {{ c = i0 }}
          advance u
          communicate u  communicate c  apply bc to u
          Var count : Int
          loop over u with reduction (+ : count) {{ count += 1 }}
          loop over u where i0 == 0 {{ print(u@[-2], u, u@[10], u<0>, u<next>, c@[-2], c@[9], count) }}
        }}"
    );
    assert_prints("a.exa", &text, &["16 18 12 0 -1 6 1 8"]);
}

#[test]
fn stencil_algebra_and_mappings_agree_with_the_default_transfers() {
    let text = "
        Knowledge { maxLevel = 5 }
        Domain d< [0, 0] to [1, 1] >
        Field u on Node of d = sin(9 * x) + x * exp(y)
        Stencil Line { [i0] from [2 * i0 - 1] with 0.25  [i0] from [2 * i0] with 0.5  [i0] from [2 * i0 + 1] with 0.25 }
        Stencil Down from kron(Line, Line)
        Stencil Up from 4 * transpose(Down)
        Stencil R from default restriction on Node with 'linear'
        Stencil Sum from default restriction on Node with 'integral_linear'
        Stencil P from default prolongation on Node with 'linear'
        Stencil D { west => -1.0  center => 1.0 }
        Stencil DD from transpose(D) * D
        Function Compare@finest {
          Var largest : Real
          Var size : Real
          loop over u@coarser { largest = max(largest, fabs(Down * u - R * u), fabs(Sum * u - 4 * R * u))  size += R * u }
          loop over u { largest = max(largest, fabs(Up * u@coarser - P * u@coarser)) }
          print(largest < 1e-14, size > 100, DD:west, diag(DD))
        }
        Function Application { InitFields()  Compare() }";
    assert_prints("a.exa", text, &["1 1 -1 2"]);
}

#[test]
fn every_function_of_mathematics_works_in_vectors() {
    let functions = "sqrt fabs trunc floor ceil round cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh";
    let of_one = functions.split(' ').map(|name| format!("{name}(a)"));
    let of_two = ["pow", "fmod", "hypot", "copysign", "atan2"].map(|name| format!("{name}(a, 0.3)"));
    let sum = of_one.chain(of_two).chain(["acosh(1 + a)".into(), "Int(9 * a)".into()]).collect::<Vec<_>>().join(" + ");
    for (precision, tolerance) in [(true, 1e-14), (false, 1e-6)] {
        let text = format!(
            "Knowledge {{ useDblPrecision = {precision} }}  Domain d< [0] to [1] >  Field a on Cell = x  Field b on Cell = {sum}"
        );
        let [fast, slow] = [optimised(), plain()].map(|options| {
            values(&load_for_host(&check("a.exa", &text, &options)).builder(&[1001]).build().unwrap(), "b")
        });
        assert!(relative_error(fast, slow) < tolerance);
    }
}

#[test]
fn a_long_formula_compiles() {
    let text = format!(
        "Domain d< [0] to [1] >  Field a on Cell = 1  Field b on Cell = 0 {}
        Function Application {{ loop over b where i0 == 0 {{ print(b) }} }}",
        (1..=700).map(|weight| format!("+ {weight} * a")).collect::<String>()
    );
    assert_prints("a.exa", &text, &["245350"]);
}

#[test]
fn native_text_runs_with_consent() {
    let text =
        r#"Function Application { Var n : Real = 2  native("n += std::min(1.0, 5.0)")  print(n + native("n * n")) }"#;
    assert_eq!(output_of(&check("a.exa4", text, &Options { allow_native: true, ..optimised() })), "12 \n");
}

#[test]
fn a_spec_printed_at_any_layer_gives_the_same_bits() {
    for (stem, cells, field) in [("plate", [31, 20], "u"), ("ring", [20, 14], "u"), ("cells", [24, 16], "u")] {
        let solved = |program: &exa_build::Program| {
            let mut solver = load_for_host(program).builder(&cells).capture_output().build().unwrap();
            solver.run().unwrap();
            values(&solver, field)
        };
        let dump_after = ["layer2", "layer3", "layer4"].map(String::from).to_vec();
        let original = check_files(&spec_files(stem), &Options { dump_after, ..plain() });
        let expected = solved(&original);
        assert!(expected.iter().any(|value| *value != 0.0));
        for dump in original.dumps() {
            assert_eq!(solved(&check("again.exa", &dump.text, &plain())), expected, "{stem} after {}", dump.after);
        }
    }
}

#[test]
fn solves_agree_without_optimisation_and_without_each_pass() {
    let solved = |options: &Options| {
        let mut solver =
            load_for_host(&check_files(&spec_files("bump"), options)).builder(&[37, 64, 21]).build().unwrap();
        (solver.run().unwrap().iterations, values(&solver, "u"))
    };
    let (iterations, expected) = solved(&plain());
    for pass in ["fold_constants", "narrow_spaces", "find_reductions", "hoist_invariants", "make_kernels", "vectorise"]
    {
        let (count, found) = solved(&Options { disabled_passes: vec![pass.into()], ..optimised() });
        assert!(count == iterations && relative_error(found, expected.clone()) < 1e-10, "without {pass}");
    }
}

#[test]
fn a_stencil_is_divided_as_reals_are() {
    let text = "Domain d< [0] to [1] >  Field u on Cell = 1  Stencil A { [0] => 1 }
        Function Application { Var k : Int = 2  loop over u where i0 == 0 { print(-A / k * u, 3 * A / 2 * u) } }";
    assert_prints("a.exa", text, &["-0.5 1.5"]);
}

#[test]
fn whole_field_statements_wrap_all_that_they_read() {
    for (formula, expected) in [
        ("B * u", "2"),
        ("A * A * A * u", "3"),
        ("A * u@[1]", "2"),
        ("e@[1]", "2"),
        ("M * u", "3"),
        ("s@[1] + s<next>@[1]", "11"),
    ] {
        let text = format!(
            "Knowledge {{ maxLevel = 3 }}  Domain d< [0] to [1] > periodic x
            Field u on Cell = i0 + 1  Field v on Cell  Field s on Cell 2 times
            Stencil A {{ [1] => 1 }}  Stencil B from A * A  Stencil M {{ [i0] from [i0 + 3] with 1 }}
            Function Application {{
              Expr e = u@[1]
              s = 1  s<next> = 10  v = {formula}
              loop over v where i0 == 7 {{ print(v) }}
            }}"
        );
        assert_eq!(output_of(&check("a.exa", &text, &plain())).trim(), expected, "{formula}");
    }
}

#[test]
fn exa4_files_treat_numbers_as_small_matrices() {
    let text = "Knowledge { maxLevel = 2 }  Domain global< [0] to [1] >
        Layout L< Real, Node > { }  Field u< global, L, None >
        Stencil S { [0] => vf_nodePos_x }
        Function Application {
          loop over u@finest where i0 == 1 {
            u@finest = 3.0
            print ( dot ( u@finest, u@finest ), inverse ( diag ( S@finest ) ), inverse ( 2 ) )
            print ( diag ( S@finest@[1] ), S@finest@[1]:[0] )
          }
          compare ( 1.0, 1.05, 0.1 )  compare ( 1.0, 2, 0.1 )
        }";
    assert_prints("a.exa4", text, &["9 4 0.5", "0.25 0.5", "[Test] comparison failed: 1 vs 2"]);
}

#[test]
fn a_loop_can_test_a_sum_over_a_field() {
    let text = "Knowledge { maxLevel = 2 }  Domain d< [0] to [1] >  Field u on Cell = 8
        Function Application {
          repeat until dot(u, u) < 5 { u = u / 2 }
          print(dot(u, u))
          repeat while dot(u, u) < 20 { u += 1 }
          print(dot(u, u))
        }";
    assert_prints("a.exa", text, &["4", "36"]);
}

#[test]
fn words_that_start_statements_can_name_variables() {
    let text = "Function Span (begin : Int, finish : Int) : Int { return finish - begin }
        Function Application { Var repeat : Int  repeat = Span(2, 5)  repeat += 1  print(repeat) }";
    assert_prints("a.exa", text, &["4"]);
}

#[test]
fn another_slot_of_the_unknown_is_data() {
    let text = "Knowledge { maxLevel = 1 }  Domain d< [0] to [1] >  Field u on Node 2 times
        Boundary u { all : u == 0 }
        Equation step { (u - u<previous>) / 0.125 == laplace(u) }
        Solve step for u
        Function Application { u = 1  advance u  solve_step()  loop over u { print(u) } }";
    assert_prints("a.exa", text, &["0.5"]);
}
