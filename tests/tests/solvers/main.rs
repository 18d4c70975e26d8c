//! Compiled specs against known answers, and against themselves without optimisation.

mod api;
mod language;
mod machine_code;
mod passes;
mod problems;
mod random_programs;
mod random_sweeps;
mod solve;
mod solve_general;
mod solve_host;
mod solve_walls;
mod vector_math;
