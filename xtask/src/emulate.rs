//! Runs solvers under qemu on the CPUs that a build machine is not: older x86 ones, and Arm.

use anyhow::{Context, Result, bail, ensure};
use exa_build::Program;
use std::path::Path;
use std::process::{Command, Output};

struct Cpu {
    name: &'static str,
    emulator: [&'static str; 3],
    platform: &'static str,
    /// The kernel variant that a solver must pick on it.
    simd: &'static str,
}

const CPUS: [Cpu; 3] = [
    Cpu { name: "Nehalem", emulator: ["qemu-x86_64", "-cpu", "Nehalem,check=off"], platform: "default", simd: "sse2" },
    Cpu { name: "Haswell", emulator: ["qemu-x86_64", "-cpu", "Haswell,check=off"], platform: "default", simd: "avx2" },
    Cpu { name: "Arm", emulator: ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"], platform: "aarch64", simd: "neon" },
];

/// Emulated floating point is slow, so larger grids are halved down to this many cells.
const MAX_CELLS: i64 = 40_000;

pub fn run() -> Result<()> {
    ensure!(cfg!(all(target_os = "linux", target_arch = "x86_64")), "this chore needs Linux on x86-64");
    let folder = crate::output_folder().join("emulate");
    std::fs::create_dir_all(&folder)?;
    for cpu in &CPUS {
        let found = Command::new(cpu.emulator[0]).arg("--version").output();
        found.with_context(|| format!("cannot run {} (Debian: qemu-user)", cpu.emulator[0]))?;
    }
    for cpu in CPUS.iter().filter(|cpu| cpu.platform == "default") {
        run_template(cpu, &folder)?;
        println!("The template runs on {}", cpu.name);
    }
    for (name, program) in crate::specs()? {
        compare_with_host(&program, &folder).with_context(|| name.clone())?;
        println!("{name} gives the host's results on {}", CPUS.map(|cpu| cpu.name).join(", "));
    }
    Ok(())
}

fn run_template(cpu: &Cpu, folder: &Path) -> Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--manifest-path"]).arg(crate::repository().join("template-project/Cargo.toml"));
    cargo.args(["--config", &format!("target.'cfg(all())'.runner = {:?}", cpu.emulator)]).env_remove("EXA_PLATFORM");
    let output = run_in(folder, &mut cargo)?;
    ensure!(output.status.success(), "the template fails on {}: {}", cpu.name, describe(&output));
    Ok(())
}

fn compare_with_host(program: &Program, folder: &Path) -> Result<()> {
    let build = |platform| anyhow::Ok(crate::cache()?.executable(program, &exa_build::platform(platform)?)?);
    let native = build("default")?;
    let mut arguments = smaller_grid(&program.interface().default_cells);
    let mut expected = run_in(folder, Command::new(&native).args(&arguments))?;
    if !expected.status.success() {
        // A spec that names its levels takes only some sizes.
        arguments.clear();
        expected = run_in(folder, &mut Command::new(&native))?;
    }
    ensure!(expected.status.code().is_some(), "it crashes on the host: {}", describe(&expected));

    for cpu in &CPUS {
        let mut command = Command::new(cpu.emulator[0]);
        let found = run_in(folder, command.args(&cpu.emulator[1..]).arg(build(cpu.platform)?).args(&arguments))?;
        if found.status != expected.status || !agree(&text(&expected.stdout), &text(&found.stdout)) {
            bail!("the host gives {}\nbut {} gives {}", describe(&expected), cpu.name, describe(&found));
        }
        let has_variant = !found.status.success() || text(&found.stderr).contains(&format!("simd {}", cpu.simd));
        ensure!(has_variant, "{} does not use the {} kernels: {}", cpu.name, cpu.simd, describe(&found));
    }
    Ok(())
}

/// The arguments that choose a grid of at most [`MAX_CELLS`].
fn smaller_grid(default_cells: &[i64]) -> Vec<String> {
    let mut cells = default_cells.to_vec();
    while cells.iter().copied().fold(1, i64::saturating_mul) > MAX_CELLS {
        cells.iter_mut().for_each(|count| *count = (*count + 1) / 2);
    }
    let text = cells.iter().map(i64::to_string).collect::<Vec<_>>().join("x");
    if cells == default_cells { Vec::new() } else { vec!["--cells".to_owned(), text] }
}

/// Whether two outputs match, apart from rounding and from lines that hold `time` or `_ms`, which specs use for timers.
fn agree(expected: &str, found: &str) -> bool {
    let is_timer = |line: &str| line.contains("_ms") || line.to_lowercase().contains("time");
    let is_result = |(a, b): &(&str, &str)| !(is_timer(a) && is_timer(b));
    expected.lines().count() == found.lines().count()
        && expected.lines().zip(found.lines()).filter(is_result).all(|(a, b)| lines_agree(a, b))
}

/// Variants differ in fused multiply-adds and in the order of sums. The line's largest number sets the scale, because
/// a mean can cancel to nearly nothing.
fn lines_agree(expected: &str, found: &str) -> bool {
    let [expected, found] = [expected, found].map(|line| line.split([' ', '\t', ',']).collect::<Vec<_>>());
    let number = |word: &str| word.parse::<f64>().ok().filter(|number| number.is_finite());
    let scale = expected.iter().filter_map(|word| number(word)).map(f64::abs).fold(0.0, f64::max);
    let is_close = |a, b| number(a).zip(number(b)).is_some_and(|(a, b)| (a - b).abs() <= 1e-5 * scale + 1e-10);
    expected.len() == found.len() && expected.iter().zip(&found).all(|(a, b)| a == b || is_close(a, b))
}

fn run_in(folder: &Path, command: &mut Command) -> Result<Output> {
    command.current_dir(folder).env("OMP_NUM_THREADS", "2").env("OMP_WAIT_POLICY", "passive");
    command.output().with_context(|| format!("cannot run {}", command.get_program().display()))
}

fn describe(output: &Output) -> String {
    format!("{}\n{}{}", output.status, text(&output.stdout), text(&output.stderr))
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_rounding_and_times_are_forgiven() {
        assert!(agree("u: max 0.78241720000001, 7 steps", "u: max 0.7824172, 7 steps"));
        assert!(agree("u: max 1 mean 1e-9\nsolve_ms 2", "u: max 1 mean -1e-9\nsolve_ms 457"));
        assert!(!agree("u: max 0.7824", "u: max 0.7826"));
        assert!(!agree("u: max 0.7824", "u: max nan"));
        assert!(!agree("7 iterations", "8 iterations"));
        assert!(!agree("u: max 1", "u: max 1\nf: max 1"));
    }
}
