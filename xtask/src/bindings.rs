//! Renews the checked-in bindings of `exa.h`. `exa-rt`'s build script makes them, so bindgen is set up in one place
//! and compiled only for this chore.

use anyhow::{Context, Result, ensure};
use cargo_metadata::Message;
use std::fs;
use std::process::{Command, Stdio};

const CHECKED_IN: &str = "exa-rt/src/bindings.rs";

pub fn renew() -> Result<()> {
    fs::write(CHECKED_IN, generate()?).with_context(|| format!("cannot write `{CHECKED_IN}`"))
}

pub fn check() -> Result<()> {
    let checked_in = fs::read_to_string(CHECKED_IN).with_context(|| format!("cannot read `{CHECKED_IN}`"))?;
    ensure!(
        checked_in.lines().eq(generate()?.lines()),
        "`{CHECKED_IN}` differs from exa.h: run `cargo xtask bindings`"
    );
    Ok(())
}

fn generate() -> Result<String> {
    let cargo = Command::new(env!("CARGO"))
        .args(["check", "--package=exa-rt", "--features=bindgen", "--message-format=json-render-diagnostics"])
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run cargo")?;
    // The script's output counts even if the crate then fails to compile against it.
    let out_dir = Message::parse_stream(&cargo.stdout[..]).flatten().find_map(|message| match message {
        Message::BuildScriptExecuted(script) if script.package_id.repr.contains("/exa-rt#") => Some(script.out_dir),
        _ => None,
    });
    let out_dir = out_dir.context("bindgen did not run; it needs libclang (Debian: `apt-get install libclang-dev`)")?;
    Ok(fs::read_to_string(out_dir.join("bindings.rs"))?)
}
