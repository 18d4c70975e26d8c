//! Files as people save them, and files that nobody should write.

use exa_ir::Options;

use crate::{compile, compile_files, dumping, messages};

const SPEC: &str = "// Wärme\nDomain d< [0, 0] to [1, 1] >\nField u on Node\nBoundary u { all : u == x }\n\
    Equation e { laplace(u) == 1 }\nSolve e for u with { tolerance = 1e-6 }\n";

#[test]
fn line_ends_marks_and_blanks_do_not_matter() {
    let program = |bytes: &[u8]| compile_files(&[("a.exa", bytes)], &dumping("check")).dumps.remove(0).text;
    let latin1: Vec<u8> = SPEC.chars().map(|character| character as u8).collect();
    let saved = [
        SPEC.replace('\n', "\r\n"),
        SPEC.replace('\n', "\r"),
        format!("\u{feff}{SPEC}"),
        SPEC.replace(' ', "\t"),
        SPEC.replace(' ', "\u{a0}"),
        SPEC.replace('\n', " \n\n").trim_end().into(),
    ];
    assert!(
        saved.map(String::into_bytes).iter().chain([&latin1]).all(|bytes| program(bytes) == program(SPEC.as_bytes()))
    );
    let utf16: Vec<u8> = SPEC.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(messages(&compile_files(&[("a.exa", &utf16)], &Options::default())).contains("save it as UTF-8"));
}

#[test]
fn the_last_setting_wins_and_a_file_imported_twice_counts_once() {
    let files: [(&str, &[u8]); 4] = [
        ("a.exa4", b"import '_lib.exa4'  import './_lib.exa4'  Knowledge { domain_fragmentLength_x = 3 }"),
        ("a.knowledge", b"maxLevel = 9  import '_base.knowledge'  domain_fragmentLength_x = 7  omp_numThreads = 4"),
        ("_base.knowledge", b"maxLevel = 2  dimensionality = 1"),
        ("_lib.exa4", b"Domain global< [0] to [1] >"),
    ];
    let cells = |options: &Options| compile_files(&files, options).program.unwrap().interface().default_cells.clone();
    assert_eq!(cells(&Options::default()), [12]);
    assert_eq!(cells(&Options { settings: vec![("maxLevel".into(), "4".into())], ..Options::default() }), [48]);
}

#[test]
fn input_past_a_limit_is_refused() {
    let function =
        |body: String| format!("Domain d< [0] to [1] >  Field u on Node  Function F {{ Var a : Real  {body} }}");
    let doubling = |word: &str| (1..60).map(|n| format!("{word} e{n} = e{0} + e{0}\n", n - 1)).collect::<String>();
    let cases = [
        (function(format!("a = {}1", "(".repeat(100_000))), "nesting"),
        (function(format!("a = {}1", "-".repeat(100_000))), "nesting"),
        (function(format!("a = 2{}", " ** 2".repeat(100_000))), "nesting"),
        (function("if (true) { ".repeat(100_000)), "nesting"),
        (function(format!("a = 1{}", " + a".repeat(100_000))), "operators in a row"),
        (function(format!("Expr e0 = a  {}  a = e59", doubling("Expr"))), "expands to more than"),
        (SPEC.replace("== 1", "== e59") + "Let e0 = x\n" + &doubling("Let"), "too many operations"),
        (function("color with { i0 % 100, i0 % 100, u = 1 }".into()), "colours"),
        (function("loop over u { u = u@[2000000000] }".into()), "offset"),
        (" ".repeat(17 << 20), "larger than"),
    ];
    for (text, cause) in cases {
        let found = messages(&compile("a.exa", &text, &Options::default()));
        assert!(found.contains(cause), "expected `{cause}` in: {}", &found[..found.len().min(500)]);
    }
}

#[test]
fn a_spec_with_tokens_swapped_or_lost_never_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut accepted, mut refused) = (0, 0);
    for (name, text) in [("a.exa", SPEC), ("a.exa4", crate::levels::CYCLE), ("a.exa", crate::syntax::EVERYTHING)] {
        let words: Vec<&str> = text.split_inclusive([' ', '\n', '@', '(', ',']).collect();
        for _ in 0..200 {
            let mut changed = words.clone();
            changed[random.usize(..words.len())] = if random.bool() { "" } else { words[random.usize(..words.len())] };
            let compilation = compile(name, &changed.concat(), &Options::default());
            assert!(!messages(&compilation).contains("internal error"), "{}", changed.concat());
            *if compilation.program.is_some() { &mut accepted } else { &mut refused } += 1;
        }
    }
    assert!(accepted > 30 && refused > 200, "{accepted} accepted, {refused} refused");
}

#[test]
fn constants_that_build_on_one_another_are_not_expanded() {
    let chain: String = (1..60).map(|n| format!("Val a{n} : Real = a{0} * a{0}\n", n - 1)).collect();
    let text = format!("Param p = 1  Globals {{ Val a0 : Real = p  {chain} }}  Function F {{ print(a59) }}");
    assert_eq!(messages(&compile("a.exa", &text, &Options::default())), "");
}
