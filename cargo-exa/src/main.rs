//! `cargo exa`: the command line.

mod arguments;
mod inspect;
mod platform;
mod progress;
mod run;
mod terminal;

use arguments::Command;
use clap::Parser;
use std::process::ExitCode;

fn main() -> ExitCode {
    let mut words: Vec<_> = std::env::args_os().collect();
    // Cargo passes on the name of the subcommand.
    if words.get(1).is_some_and(|word| word == "exa") {
        words.remove(1);
    }
    let command = match Command::try_parse_from(words) {
        Ok(command) => command,
        // Not clap's own exit, whose status is 2: every failure here has status 1.
        Err(usage) if usage.print().is_err() || usage.use_stderr() => return ExitCode::FAILURE,
        Err(_) => return ExitCode::SUCCESS,
    };
    let result = match &command {
        Command::Run(arguments) => run::run(arguments),
        Command::Check(source) => inspect::check(source),
        Command::Lower(arguments) => inspect::lower(arguments),
        Command::Gen(arguments) => inspect::generate(arguments),
        Command::Platform(command) => platform::run(command),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::error(&error);
            ExitCode::FAILURE
        }
    }
}
