//! The parser takes all layers, and the printer writes what parses to the same tree.

use expect_test::{expect, expect_file};

use crate::dump;

pub const EVERYTHING: &str = include_str!("everything.exa");

#[test]
fn every_construct_prints_as_text_that_prints_the_same() {
    let printed = dump("a.exa", EVERYTHING, "parse");
    expect_file!["everything.printed"].assert_eq(&printed);
    assert_eq!(dump("a.exa", &printed, "parse"), printed);
}

#[test]
fn layers_1_and_2_need_no_keywords() {
    let first =
        "Ω = (0, 1) × (-1, 1)\nu ∈ Ω = x\nu ∈ ∂Ω = Neumann\nop = -∆ + ∂_{xy}\nbalance: op * u = 0\nflow op * u == 1";
    let second = "global< [0] to [1] >\nu with Real on Node of global 2 times\nu on boundary = x\nA from Stencil { [0] => 1 }\ne { A * u = 0 }";
    expect![[r#"
        Domain Omega< [0, -1] to [1, 1] >

        Field u \in Omega = x

        Field u \in \partial Omega = Neumann

        Operator op = -\Delta + \partial_{xy}

        Equation balance { op * u == 0 }
        Equation flow { op * u == 1 }
        Domain global< [0] to [1] >

        Field u with Real on Node of global 2 times

        Field u on boundary = i0

        Stencil A {
          [0] => 1
        }

        Equation e { A * u == 0 }
    "#]]
    .assert_eq(&(dump("a.exa1", first, "parse") + &dump("a.exa2", second, "parse")));
}

#[test]
fn an_equation_passes_through_each_layer() {
    let text = "Domain d< [0] to [1] >  Let half = 1/2  Field f on Node = x  Field u on Node
        Boundary u { east : 2 * u == 1  all : u == half }  Equation e { -laplace(u) == f }  Solve e for u";
    expect![[r#"
        Domain d< [0.0] to [1.0] >

        Globals {
          Expr half = 1.0 / 2.0
        }

        Field f@finest on Node of d
        Field u@finest on Node of d

        Boundary u {
          east : 2.0 * u == 1.0
          all : u == half
        }

        Equation e { -((u@[1] - u + (u@[-1] - u)) / vf_gridWidth_x ** 2) == f }

        Solve e for u

        private Function exa_setup () {
          loop over f@finest only dup [0] {
            f@finest = x
          }
        }

        Export f
        Export u
    "#]]
    .assert_eq(&dump("a.exa", text, "layer2"));
    let [third, fourth] = ["layer3", "layer4"].map(|layer| dump("a.exa", text, layer));
    assert!(
        !third.contains("\nSolve")
            && !third.contains("Layout")
            && third.contains("e_source_u@coarser = e_restrict * e_remainder")
    );
    assert!(!fourth.contains(" on Node of") && fourth.contains("loop over e_source_u@coarser {"));
}
