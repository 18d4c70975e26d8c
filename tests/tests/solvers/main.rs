//! Compiled specs against known answers, and against themselves without optimisation.

mod api;
mod language;
mod machine_code;
mod random_programs;
mod random_sweeps;
mod solve;
