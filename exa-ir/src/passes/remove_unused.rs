//! Drops the functions that no entry point calls, and with them the fields that only they use.

use crate::analysis::reachable;
use crate::interface::EntryKind;
use crate::ir::Program;
use crate::options::Options;

pub fn run(program: &mut Program, options: &Options) -> usize {
    if options.main_only {
        let has_application = program.entries.iter().any(|entry| entry.1 == EntryKind::Application);
        program
            .entries
            .retain(|entry| entry.1 == if has_application { EntryKind::Application } else { EntryKind::Solve });
    }
    let used = reachable(program, program.entries.iter().map(|entry| entry.0).chain([program.setup]));
    let unused = program.routines.ids().filter(|routine| !used.contains(routine));
    unused.map(|routine| std::mem::take(&mut program.routines[routine].variants).len()).sum()
}
