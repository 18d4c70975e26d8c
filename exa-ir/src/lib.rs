//! Spec text to a checked, optimised loop program. This crate knows nothing of C++, Cargo or the file system.
//!
//! ```text
//! load -> syntax -> lower (equations, layers 2 and 3) -> check (layer 4) -> ir -> passes
//! ```

pub mod analysis;
mod check;
mod diagnostic;
mod interface;
pub mod ir;
mod knowledge;
pub mod limits;
mod load;
mod lower;
mod options;
mod passes;
mod settings;
mod source;
mod syntax;
pub mod text;
mod validated;

use std::io;
use std::path::{Path, PathBuf};

pub use diagnostic::Message;
pub use interface::{EntryKind, HostEntry, HostField, HostParam, Interface, SOLVE_OPTIONS, Type};
pub use options::Options;
pub use passes::PassRecord;
pub use validated::Validated;

use diagnostic::{Diagnostic, Diagnostics};
use knowledge::Knowledge;
use source::Sources;

#[derive(Default)]
pub struct Compilation {
    /// Absent if there is an error among the diagnostics.
    pub program: Option<Validated>,
    pub diagnostics: Vec<Message>,
    /// The program after each step that [`Options::dump_after`] names.
    pub dumps: Vec<Dump>,
    /// The passes that ran, in order.
    pub passes: Vec<PassRecord>,
}

pub struct Dump {
    pub after: &'static str,
    pub text: String,
}

/// Compiles the files of one spec. `read` is called for each of them, and for each file that they import.
pub fn compile(
    files: &[PathBuf],
    read: &mut (dyn FnMut(&Path) -> io::Result<Vec<u8>> + Send),
    options: &Options,
) -> Compilation {
    with_deep_stack(|| {
        let mut run = Run {
            options,
            sources: Sources::default(),
            diagnostics: Diagnostics::default(),
            result: Compilation::default(),
        };
        let program = run.all_steps(files, read);
        Compilation { program, diagnostics: run.diagnostics.render(&run.sources), ..run.result }
    })
}

/// Runs `work` with a stack that holds the recursion over any tree within the [`limits`].
pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(limits::STACK_BYTES).spawn_scoped(scope, work);
        thread
            .expect("cannot start the compiler's thread")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// The names that [`Options::dump_after`] takes, in the order in which they run.
pub fn step_names() -> impl Iterator<Item = &'static str> {
    let lowering = lower::STEPS.iter().map(|step| step.0);
    ["parse"].into_iter().chain(lowering).chain(["check"]).chain(passes::all().map(|pass| pass.name))
}

struct Run<'a> {
    options: &'a Options,
    sources: Sources,
    diagnostics: Diagnostics,
    result: Compilation,
}

impl Run<'_> {
    fn all_steps(&mut self, files: &[PathBuf], read: load::Read) -> Option<Validated> {
        self.check_options();
        let mut decls = load::load(files, read, &mut self.sources, &mut self.diagnostics);
        self.succeeded()?;
        settings::declare(self.options, &mut decls, &mut self.sources, &mut self.diagnostics);
        self.dump("parse", || syntax::print(&decls));
        let mut knowledge = Knowledge::collect(&decls, &mut self.diagnostics);
        for (name, step) in lower::STEPS {
            self.succeeded()?;
            decls = step(
                decls,
                &mut lower::Context {
                    knowledge: &knowledge,
                    sources: &mut self.sources,
                    diagnostics: &mut self.diagnostics,
                },
            );
            self.succeeded()?;
            self.dump(name, || syntax::print(&decls));
        }
        // A lowering step may have added settings.
        knowledge = Knowledge::collect(&decls, &mut self.diagnostics);
        let mut program = check::check(&decls, &knowledge, &self.sources, self.options, &mut self.diagnostics);
        self.succeeded()?;
        self.dump("check", || program.to_string());
        self.result.passes =
            passes::run(&mut program, self.options, &mut |name, program| self.dump(name, || program.to_string()));
        let internal = |fault| Diagnostic::error(format!("internal error, not a fault of the spec: {fault}"));
        self.diagnostics.take(Validated::new(program).map_err(internal))
    }

    fn succeeded(&self) -> Option<()> {
        (!self.diagnostics.has_errors()).then_some(())
    }

    /// A pass that runs several times keeps its last dump.
    fn dump(&mut self, after: &'static str, text: impl FnOnce() -> String) {
        if self.options.dump_after.iter().any(|name| name == after || name == "all") {
            self.result.dumps.retain(|dump| dump.after != after);
            self.result.dumps.push(Dump { after, text: text() });
        }
    }

    fn check_options(&mut self) {
        let optional: Vec<_> = optional_passes().collect();
        let steps: Vec<_> = step_names().chain(["all"]).collect();
        for (given, known, kind) in
            [(&self.options.disabled_passes, optional, "optional pass"), (&self.options.dump_after, steps, "step")]
        {
            for name in given.iter().filter(|name| !known.contains(&name.as_str())) {
                self.diagnostics.push(
                    Diagnostic::error(format!("there is no {kind} `{name}`"))
                        .help(format!("they are {}", known.join(", "))),
                );
            }
        }
    }
}

/// The passes that [`Options::disabled_passes`] can name.
pub fn optional_passes() -> impl Iterator<Item = &'static str> {
    passes::all().filter(|pass| !pass.is_required).map(|pass| pass.name)
}
