//! What a solver tells of its work, during a call and after it.

use crate::sys;
use std::fmt;
use std::time::Duration;

/// The solves of one call.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// Cycles that started on the finest level, over all solves.
    pub iterations: u64,
    /// Of the last solve, relative to its right-hand side.
    pub residual: f64,
    /// Why the last solve stopped.
    pub stop: Stop,
    /// If the last solve's answer is fixed only up to a constant: the sum of the right-hand side, which no solution can
    /// match and which was left out, relative to the sum of its magnitudes. Otherwise 0.
    pub removed: f64,
    /// Of the whole call.
    pub time: Duration,
}

/// Why a solve stopped with success.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// The call finished no solve.
    #[default]
    NoSolve,
    /// The residual and the estimated error are within the tolerance.
    Tolerance,
    /// The corrections have shrunk to the rounding level, above the tolerance.
    Rounding,
}

/// The state of a running solve.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The function of the spec that reports.
    pub entry: &'a str,
    /// Iterations so far.
    pub iteration: u64,
    /// Relative to the right-hand side.
    pub residual: f64,
    /// The residual at which the solve hopes to stop.
    pub target: f64,
}

impl Report {
    pub(crate) fn from_raw(raw: &sys::ExaReport) -> Self {
        let stop = match raw.stop {
            sys::EXA_TOLERANCE => Stop::Tolerance,
            sys::EXA_ROUNDING => Stop::Rounding,
            _ => Stop::NoSolve,
        };
        let time = Duration::try_from_secs_f64(raw.seconds).unwrap_or_default();
        Self { iterations: raw.iterations as u64, residual: raw.residual, stop, removed: raw.removed, time }
    }

    pub(crate) fn followed_by(self, next: Self) -> Self {
        Self { iterations: self.iterations + next.iterations, time: self.time + next.time, ..next }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { iterations, residual, stop, removed, time } = *self;
        let outcome = match stop {
            Stop::NoSolve if iterations == 0 => return write!(f, "ran for {time:.1?}"),
            Stop::NoSolve => "stopped",
            Stop::Tolerance => "converged",
            Stop::Rounding => "converged to the rounding level",
        };
        let plural = if iterations == 1 { "" } else { "s" };
        write!(f, "{outcome} after {iterations} iteration{plural} in {time:.1?}, residual {residual:.2e}")?;
        // Rounding leaves a trace in any sum.
        if removed.abs() > 1e-12 {
            write!(f, "; the mean of the right-hand side, {removed:.1e} of its size, was removed")?;
        }
        Ok(())
    }
}

impl fmt::Display for Progress<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "iteration {}: residual {:.2e}", self.iteration, self.residual)
    }
}
