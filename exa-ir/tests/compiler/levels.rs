//! A function has one variant for each distinct meaning, and the hierarchy any depth that the program allows.

use exa_ir::Options;
use exa_ir::ir::{Coarsening, Program};
use expect_test::expect;

use crate::{compile, dump};

pub const CYCLE: &str = "
Domain global< [0.0] to [1.0] >
Layout L< Real, Node >@all { ghostLayers = [1] }
Field u< global, L, 0.0 >@(all but finest)
Field u< global, L, 1.0 >@finest
Stencil P from default prolongation on Node with 'linear'
Function Smooth@all { loop over u { u = 0.5 * u@east } }
Function Cycle@all { Smooth ( ) Cycle@coarser ( ) loop over u { u += P * u@coarser } @finest { apply bc to u } }
Function Cycle@coarsest { Smooth ( ) }
";

fn program(text: &str) -> Program {
    compile("a.exa4", text, &Options::default()).program.unwrap().program().clone()
}

#[test]
fn variants_follow_meaning_and_not_levels() {
    expect![[r#"
        Function Smooth@(coarsest to finest)() {
          sweep [1..n] {
            u = 0.5 * u[1]
          }
        }

        Function Cycle@(finest)() {
          Smooth()
          Cycle@coarser()
          sweep [1..n] {
            u = u + prolong(u@coarser)
          }
          apply_bc_u()
        }

        Function Cycle@(coarsest + 1 to finest - 1)() {
          Smooth()
          Cycle@coarser()
          sweep [1..n] {
            u = u + prolong(u@coarser)
          }
        }

        Function Cycle@(coarsest)() {
          Smooth()
        }

        Function apply_bc_u@(finest)() {
          sweep [0..1] {
            u = 1.0
          }
          sweep [n..n + 1] {
            u = 1.0
          }
        }
    "#]]
    .assert_eq(&dump("a.exa4", CYCLE, "check"));
}

#[test]
fn a_depth_at_which_the_program_has_an_error_is_left_out() {
    assert_eq!(program(CYCLE).grid.depths, u32::MAX);
    assert_eq!(program(&format!("{CYCLE} Function Two {{ Smooth@(finest - 2) ( ) }}")).grid.depths, !0b11);
}

#[test]
fn a_program_that_knows_its_levels_keeps_their_number() {
    for knowing in ["Smooth@3 ( )", "print ( levels@finest ( ) )", "print ( getKnowledge ( 'maxLevel' ) )"] {
        let grid = program(&format!("{CYCLE} Function F {{ {knowing} }}")).grid;
        assert_eq!((grid.depths, grid.coarsening == Coarsening::Pinned), (1 << 6, knowing.contains("Knowledge")));
    }
}

#[test]
fn storage_covers_every_access_and_only_the_levels_in_use() {
    let text = format!(
        "{CYCLE} Field r< global, L, None >
        Function F@finest {{ loop over r starting [-3] {{ r = u@[-1] }}  loop over r@coarser {{ r@coarser = u@[5] }} }}"
    );
    let program = program(&text);
    let storage = exa_ir::analysis::Storage::of(&program);
    assert_eq!((storage.halos[0].below, storage.halos[0].above), (3, 4));
    let r = program.fields.iter().find(|(_, field)| field.name == "r").unwrap().0;
    assert!(storage.fields[&r].iter().all(|at| at.level >= at.finest - 1));
}

#[test]
fn a_param_that_construction_reads_is_fixed() {
    let text = "Domain d< [0] to [length] >  Param length = 1  Param hidden = 2  Param free = 3
        Function Twice : Real { return 2 * hidden }  Let start = Twice()  Field u on Node = start";
    let interface = compile("a.exa", text, &Options::default()).program.unwrap().interface().clone();
    assert_eq!(interface.params.iter().map(|param| param.fixed).collect::<Vec<_>>(), [true, true, false]);
}
