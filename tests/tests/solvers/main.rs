//! Compiled specs against known answers, and against themselves without optimisation.

mod api;
mod language;
mod machine_code;
mod passes;
mod random_programs;
mod random_sweeps;
mod solve;
mod vector_math;
