//! Runs a `Solve` through the Rust API, and checks its answer with a residual that is computed here.

use anyhow::{Result, ensure};
use exa_rt::ndarray::{ArrayView3, Axis, IxDyn};
use exa_rt::{Instance, Spec};

use super::output::Sample;

#[derive(Clone, Copy)]
pub struct Steady {
    /// `poisson`, `smooth` or `jump`, as hypre's driver names them.
    pub name: &'static str,
    pub tolerance: f64,
    /// The largest value of the solution, by other solvers.
    pub peak: Option<f64>,
}

impl Steady {
    /// The best of so many solves, each by a new solver.
    pub fn sample(
        self,
        spec: Spec,
        cells: &[usize],
        threads: usize,
        repeats: usize,
        checks_residual: bool,
    ) -> Result<Sample> {
        let mut sample = Sample { seconds: f64::INFINITY, answer: Vec::new() };
        for repeat in 0..repeats {
            let builder = spec.builder(cells).threads(threads).param("tolerance", self.tolerance);
            let mut solver = if self.name == "jump" { builder.param("jump", 1.0) } else { builder }.build()?;
            sample.seconds = sample.seconds.min(solver.solve()?.time.as_secs_f64());
            let peak = view(&solver, "u")?.fold(0.0, |a: f64, b| a.max(*b));
            ensure!(self.peak.is_none_or(|known| (peak / known - 1.0).abs() < 2e-7), "the solution's peak is {peak}");
            if checks_residual && repeat == 0 {
                let residual = self.residual(&solver, cells)?;
                ensure!(residual <= self.tolerance, "the residual is {residual:e}");
            }
            sample.answer = vec![peak];
        }
        Ok(sample)
    }

    /// Relative to the right-hand side.
    fn residual(self, solver: &Instance, cells: &[usize]) -> Result<f64> {
        let on_nodes = self.name == "poisson";
        let (u, data) = (view(solver, "u")?, view(solver, if on_nodes { "f" } else { "k" })?);
        let (mut squares, mut source_squares) = (0.0, 0.0);
        for ((k, j, i), &own) in u.t().indexed_iter() {
            let index = [i, j, k];
            if on_nodes && index.iter().zip(cells).any(|(at, count)| at % count == 0) {
                continue;
            }
            let source = if on_nodes { data[index] } else { 1.0 };
            let inflow = |(axis, step): (usize, isize)| {
                let mut beside = index;
                beside[axis] = beside[axis].wrapping_add_signed(step);
                let flow = match u.get(beside) {
                    Some(other) if on_nodes => other - own,
                    Some(other) => 2.0 / (1.0 / data[index] + 1.0 / data[beside]) * (other - own),
                    None => -2.0 * data[index] * own,
                };
                flow * (cells[axis] as f64).powi(2)
            };
            squares +=
                (source + (0..cells.len()).flat_map(|axis| [(axis, -1), (axis, 1)]).map(inflow).sum::<f64>()).powi(2);
            source_squares += source * source;
        }
        Ok(f64::sqrt(squares / source_squares))
    }
}

/// A field of two axes gets a third.
fn view<'a>(solver: &'a Instance, field: &str) -> Result<ArrayView3<'a, f64>> {
    let view = solver.view::<f64, IxDyn>(solver.spec().find_field(field)?.0)?;
    Ok(if view.ndim() == 2 { view.insert_axis(Axis(2)) } else { view }.into_dimensionality()?)
}
