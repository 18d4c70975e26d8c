//! Text in, text out. `UPDATE_EXPECT=1 cargo test` renews the expected text; read the diff.

mod errors;
mod input;
mod levels;
mod passes;
mod syntax;

use std::path::{Path, PathBuf};

use exa_ir::{Compilation, Options};

/// The files whose names do not start with `_` form the spec; the others can be imported.
fn compile_files(files: &[(&str, &[u8])], options: &Options) -> Compilation {
    let named: Vec<PathBuf> = files.iter().filter(|file| !file.0.starts_with('_')).map(|file| file.0.into()).collect();
    let mut read = |path: &Path| {
        let found = files.iter().find(|file| Some(file.0.as_ref()) == path.file_name());
        found.map(|file| file.1.to_vec()).ok_or(std::io::ErrorKind::NotFound.into())
    };
    exa_ir::compile(&named, &mut read, &Options { validate_each_pass: true, ..options.clone() })
}

fn compile(file: &str, text: &str, options: &Options) -> Compilation {
    compile_files(&[(file, text.as_bytes())], options)
}

fn messages(compilation: &Compilation) -> String {
    compilation.diagnostics.iter().map(|message| format!("{}\n\n", message.plain)).collect()
}

fn dumping(step: &str) -> Options {
    Options { dump_after: vec![step.into()], ..Options::default() }
}

fn dump(file: &str, text: &str, step: &str) -> String {
    let compilation = compile(file, text, &dumping(step));
    compilation.dumps.first().unwrap_or_else(|| panic!("{}", messages(&compilation))).text.clone()
}
