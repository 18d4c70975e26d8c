//! Runs commands side by side, as many as a job server allows.

use crate::Error;
use jobserver::Client;
use std::process::{Command, Stdio};
use std::sync::{OnceLock, mpsc};
use std::thread;

/// After the first few errors, a C++ compiler's output is only their echo.
const MAX_OUTPUT_LINES: usize = 40;

/// How many of a solver's compile and link steps are done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
}

pub(crate) type Job = Box<dyn FnOnce() -> Result<(), Error> + Send>;

/// Hands out the right to run one more job beside the first.
pub(crate) struct Jobs(Client);

impl Jobs {
    pub fn one_per_core() -> Result<Jobs, Error> {
        Jobs::at_most(thread::available_parallelism().map_or(1, usize::from))
    }

    /// Shares Cargo's limit with everything else that it builds. For build scripts only.
    pub fn of_cargo() -> Result<Jobs, Error> {
        static INHERITED: OnceLock<Option<Client>> = OnceLock::new();
        // SAFETY: Cargo leaves the descriptors that CARGO_MAKEFLAGS names open for a build script, and the client
        // works on duplicates of them.
        match INHERITED.get_or_init(|| unsafe { Client::from_env() }) {
            Some(client) => Ok(Jobs(client.clone())),
            None => Jobs::at_most(std::env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok()).unwrap_or(1)),
        }
    }

    fn at_most(jobs: usize) -> Result<Jobs, Error> {
        Client::new(jobs.saturating_sub(1)).map(Jobs).map_err(cannot_start)
    }

    /// Starts the jobs in order, and calls `on_done` on this thread after each. A failure lets no further job start.
    pub fn run(&self, jobs: Vec<Job>, on_done: &mut dyn FnMut()) -> Result<(), Error> {
        enum Event {
            Token(jobserver::Acquired),
            Done(Result<(), Error>),
        }

        let (sender, events) = mpsc::channel();
        let token_sender = sender.clone();
        let send_token = move |token: std::io::Result<_>| _ = token.map(|token| token_sender.send(Event::Token(token)));
        let helper = self.0.clone().into_helper_thread(send_token).map_err(cannot_start)?;
        (1..jobs.len()).for_each(|_| helper.request_token());

        let (mut waiting, mut tokens, mut running, mut outcome) = (jobs.into_iter(), Vec::new(), 0, Ok(()));
        loop {
            while outcome.is_ok()
                && running <= tokens.len()
                && let Some(job) = waiting.next()
            {
                let sender = sender.clone();
                match thread::Builder::new().spawn(move || _ = sender.send(Event::Done(job()))) {
                    Ok(_) => running += 1,
                    Err(error) => outcome = Err(cannot_start(error)),
                }
            }
            if running == 0 {
                return outcome;
            }
            tokens.truncate(running - 1);
            match events.recv().expect("this thread holds a sender") {
                Event::Token(token) => tokens.push(token),
                Event::Done(result) => {
                    running -= 1;
                    outcome = outcome.and(result);
                    on_done();
                }
            }
        }
    }
}

fn cannot_start(error: std::io::Error) -> Error {
    Error::new(format_args!("cannot start a compile job: {error}"))
}

/// Returns the command's standard output. `task` completes "cannot ..." in the error, which quotes its messages.
pub(crate) fn run_command(command: &mut Command, task: &str) -> Result<String, Error> {
    let program = command.get_program().display().to_string();
    let output = command.stdin(Stdio::null()).output();
    let output =
        output.map_err(|error| Error::new(format_args!("cannot {task}: `{program}` does not start: {error}")))?;
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    if output.status.success() {
        return Ok(stdout.into_owned());
    }
    let arguments: String = command.get_args().map(|argument| format!(" {}", argument.display())).collect();
    let lines: String = stderr.lines().chain(stdout.lines()).take(MAX_OUTPUT_LINES).flat_map(|l| ["\n  ", l]).collect();
    Err(Error::new(format_args!("cannot {task} ({})\n  $ {program}{arguments}{lines}", output.status)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::time::Duration;

    #[test]
    fn the_limit_is_reached_and_kept() {
        for limit in [1, 3] {
            let (running, peak) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
            let job = |_| -> Job {
                let (running, peak) = (running.clone(), peak.clone());
                Box::new(move || {
                    peak.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
                    let full = (0..5000).any(|_| {
                        thread::sleep(Duration::from_millis(2));
                        peak.load(SeqCst) >= limit
                    });
                    running.fetch_sub(1, SeqCst);
                    if full { Ok(()) } else { Err(Error::new("too few jobs ran at once")) }
                })
            };
            let mut done = 0;
            Jobs::at_most(limit).unwrap().run((0..12).map(job).collect(), &mut || done += 1).unwrap();
            assert_eq!((peak.load(SeqCst), done), (limit, 12));
        }
    }

    #[test]
    fn a_failure_stops_the_rest() {
        let jobs: Vec<Job> = vec![Box::new(|| Err(Error::new("first"))), Box::new(|| Ok(()))];
        let mut done = 0;
        let error = Jobs::at_most(1).unwrap().run(jobs, &mut || done += 1).unwrap_err();
        assert_eq!((error.to_string().as_str(), done), ("error: first", 1));
    }
}
