//! Compiles and solves a small spec for the unknown `u` on the unit box.

use exa_rt::ndarray::{ArrayD, IxDyn};
use exa_rt::{Instance, Report, Spec};
use exa_tests::{check, load_for_host, optimised};

pub const SQUARE: &str = "Domain d< [0, 0] to [1, 1] >";
pub const CUBE: &str = "Domain d< [0, 0, 0] to [1, 1, 1] >";

#[derive(Clone, Copy)]
pub struct Problem {
    pub spec: Spec,
    on_nodes: bool,
}

pub struct Answer {
    pub report: Report,
    pub u: ArrayD<f64>,
    /// A point's coordinates.
    pub places: ArrayD<[f64; 3]>,
}

impl Problem {
    /// `others` holds the domain and all else. A `Solve` is added unless it has one.
    pub fn new(others: &str, on: &str, walls: &str, equation: &str) -> Problem {
        let solve = if others.contains("Solve") { "" } else { "Solve e for u with { tolerance = 1e-12 }" };
        let equation = if equation.contains('{') { equation.into() } else { format!("{{ {equation} }}") };
        let text = format!("{others}\nField u on {on}\nBoundary u {{ {walls} }}\nEquation e {equation}\n{solve}");
        Problem { spec: load_for_host(&check("problem.exa", &text, &optimised())), on_nodes: on == "Node" }
    }

    pub fn solve(self, cells: &[usize]) -> Answer {
        self.solve_with(cells, &[]).unwrap_or_else(|error| panic!("{error} on {cells:?}"))
    }

    pub fn solve_with(self, cells: &[usize], params: &[(&str, f64)]) -> exa_rt::Result<Answer> {
        let builder =
            params.iter().fold(self.spec.builder(cells), |builder, (name, value)| builder.param(name, *value));
        let mut solver: Instance = builder.build()?;
        let report = solver.solve()?;
        let u = solver.view::<f64, IxDyn>(self.spec.find_field("u")?.0)?.to_owned();
        let along = |index: &IxDyn, axis: usize| {
            cells
                .get(axis)
                .map_or(0.0, |count| (index[axis] as f64 + if self.on_nodes { 0.0 } else { 0.5 }) / *count as f64)
        };
        Ok(Answer {
            report,
            places: ArrayD::from_shape_fn(u.raw_dim(), |index| [0, 1, 2].map(|axis| along(&index, axis))),
            u,
        })
    }
}

impl Answer {
    /// The largest error, relative to the largest value.
    pub fn error(&self, exact: impl Fn([f64; 3]) -> f64) -> f64 {
        exa_tests::relative_error(self.u.iter().copied(), self.places.iter().map(|place| exact(*place)))
    }

    #[track_caller]
    pub fn assert_is(&self, tolerance: f64, most_iterations: u64, exact: impl Fn([f64; 3]) -> f64) {
        let (error, report) = (self.error(exact), self.report);
        assert!(
            error <= tolerance && report.iterations <= most_iterations,
            "error {error:e} on {:?}; {report}",
            self.u.shape()
        );
    }
}

/// Of the negated three-point second derivative on so many cells.
pub fn eigenvalue(wavenumber: f64, cells: usize) -> f64 {
    (2.0 * cells as f64 * (wavenumber / 2.0 / cells as f64).sin()).powi(2)
}
