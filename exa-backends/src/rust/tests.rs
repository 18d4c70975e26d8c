use super::generate;
use exa_ir::{EntryKind, HostEntry, HostField, HostParam, Interface, Type};
use expect_test::{Expect, expect};

fn param(name: &str, ty: Type, fixed: bool) -> HostParam {
    HostParam { name: name.into(), ty, initial: 1.0, fixed }
}

fn entry(name: &str, kind: EntryKind, arguments: &[(&str, Type)], result: Type) -> HostEntry {
    HostEntry { name: name.into(), kind, arguments: arguments.iter().map(|&(n, ty)| (n.into(), ty)).collect(), result }
}

/// Compares the public items, without those that every solver has.
fn check(interface: &Interface, expected: Expect) {
    let common = generate(&Interface::default(), "heat", "symbol").unwrap();
    let text = generate(interface, "heat", "symbol").unwrap();
    let own = text.lines().filter(|line| line.trim().starts_with("pub ") && !common.contains(line));
    expected.assert_eq(&own.map(|line| line.trim().trim_end_matches(" {").to_owned() + "\n").collect::<String>());
}

#[test]
fn an_equation_gives_views_params_and_solves() {
    let interface = Interface {
        default_cells: vec![8, 4],
        fields: vec![HostField { name: "u".into(), element: Type::F32, on_nodes: vec![true; 2] }],
        params: vec![param("width", Type::F64, true), param("heat_tolerance", Type::F64, false)],
        entries: vec![entry("solve_heat", EntryKind::Solve, &[], Type::Unit)],
    };
    check(
        &interface,
        expect![[r#"
        pub fn new(cells: [usize; 2]) -> rt::Result<Self>
        pub fn builder(cells: [usize; 2]) -> HeatBuilder
        pub const DEFAULT_CELLS: [usize; 2] = [8, 4];
        pub fn cells(&self) -> [usize; 2]
        pub fn u(&self) -> rt::ndarray::ArrayView<'_, f32, rt::ndarray::Ix2>
        pub fn u_mut(&mut self) -> rt::ndarray::ArrayViewMut<'_, f32, rt::ndarray::Ix2>
        pub fn u_points(&self) -> rt::Points<2>
        pub fn fields(&mut self) -> HeatFields<'_>
        pub fn width(&self) -> f64
        pub fn heat_tolerance(&self) -> f64
        pub fn set_heat_tolerance(&mut self, value: f64)
        pub fn set_tolerance(&mut self, value: f64)
        pub fn solve_heat(&mut self) -> rt::Result<rt::Report>
        pub fn solve(&mut self) -> rt::Result<rt::Report>
        pub fn solve_with(
        pub fn width(self, value: f64) -> Self
        pub fn heat_tolerance(self, value: f64) -> Self
        pub fn tolerance(self, value: f64) -> Self
        pub struct HeatFields<'a>
        pub u: rt::Field<'a, f32, rt::ndarray::Ix2>,
    "#]],
    );
}

#[test]
fn functions_become_typed_methods() {
    let arguments = [("N", Type::Int), ("n", Type::Bool), ("self", Type::Text)];
    let entries = vec![
        entry("Solve", EntryKind::Function, &[], Type::Unit),
        entry("Loop", EntryKind::Function, &arguments, Type::Text),
        entry("New", EntryKind::Function, &[("x", Type::F32)], Type::F64),
    ];
    check(
        &Interface { entries, ..Interface::default() },
        expect![[r#"
        pub fn solve(&mut self) -> rt::Result<()>
        pub fn loop_(&mut self, n_2: i32, n: bool, self_: &str) -> rt::Result<::std::string::String>
        pub fn new_2(&mut self, x: f32) -> rt::Result<f64>
    "#]],
    );
}

#[test]
fn a_function_named_solve_yields_to_a_solve_declaration() {
    let entries =
        vec![entry("Solve", EntryKind::Function, &[], Type::Unit), entry("solve_e", EntryKind::Solve, &[], Type::Unit)];
    check(
        &Interface { entries, ..Interface::default() },
        expect![[r#"
        pub fn solve_2(&mut self) -> rt::Result<()>
        pub fn solve_e(&mut self) -> rt::Result<rt::Report>
        pub fn solve(&mut self) -> rt::Result<rt::Report>
        pub fn solve_with(
    "#]],
    );
}

#[test]
fn names_stay_text() {
    let interface = Interface { params: vec![param("a\"`\nb", Type::Int, false)], ..Interface::default() };
    let text = generate(&interface, "heat", "symbol").unwrap();
    assert!(text.contains(r#"/// The Param `a\"\'\nb`."#), "{text}");
    assert!(text.contains(r#"self.builder.param("a\"`\nb", value)"#), "{text}");
}

#[test]
fn an_argument_without_a_value_is_refused() {
    let entries = vec![entry("F", EntryKind::Function, &[("nothing", Type::Unit)], Type::Unit)];
    let error = generate(&Interface { entries, ..Interface::default() }, "heat", "symbol").unwrap_err();
    assert_eq!(error, "`F` cannot be called from Rust: it takes an argument of type Unit");
}
