//! The line on standard error that shows long work going on. It is drawn only on a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};
use std::fmt;
use std::io::{self, Write};
use std::time::Duration;

const TICK: Duration = Duration::from_millis(100);
/// Work that ends sooner shows nothing.
const DELAY: Duration = Duration::from_millis(300);
const BAR_WIDTH: usize = 14;
const STEPS: u64 = 1000;

/// Clears its line when the last clone is dropped.
#[derive(Clone)]
pub struct Status(ProgressBar);

impl Status {
    pub fn new(activity: String) -> Self {
        let head = move |state: &ProgressState, line: &mut dyn fmt::Write| {
            if state.elapsed() >= DELAY {
                let _ = write!(line, "{activity} {}{:.0} s", bar(state), state.elapsed().as_secs_f64());
            }
        };
        let style = ProgressStyle::with_template("{head} {wide_msg}").expect("a valid template").with_key("head", head);
        let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(TICK);
        }
        Self(bar)
    }

    pub fn compiled(&self, progress: exa_build::Progress) {
        self.set_share(progress.done as f64 / progress.total as f64);
    }

    /// The bar counts the digits gained, which multigrid gains at a steady rate.
    pub fn solved(&self, progress: &exa_rt::Progress<'_>) {
        if self.0.elapsed() >= DELAY {
            self.set_share(progress.residual.ln() / progress.target.ln());
            self.0.set_message(progress.to_string());
        }
    }

    /// Writes to standard output without tearing the line.
    pub fn print(&self, text: &str) -> io::Result<()> {
        self.0.suspend(|| io::stdout().write_all(text.as_bytes()))
    }

    pub fn finish(&self) {
        self.0.finish_and_clear();
    }

    fn set_share(&self, share: f64) {
        self.0.set_length(STEPS);
        self.0.set_position((share.clamp(0.0, 1.0) * STEPS as f64) as u64);
    }
}

/// Empty until the work reports how far it is.
fn bar(state: &ProgressState) -> String {
    let filled = "=".repeat((state.fraction() * BAR_WIDTH as f32) as usize);
    state.len().map(|_| format!("[{filled:BAR_WIDTH$}] ")).unwrap_or_default()
}
