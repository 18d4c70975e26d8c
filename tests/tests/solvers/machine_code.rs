//! What the C++ compiler makes of the kernels.
#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use std::process::Command;

use exa_tests::{cache, check_files, optimised, spec_files};

#[test]
fn the_smoother_computes_in_whole_registers() {
    let program = check_files(&spec_files("bump"), &optimised());
    for (platform, register) in [("x86-64", "%xmm"), ("x86-64-v3", "%ymm"), ("x86-64-v4", "%zmm")] {
        let library = cache().library(&program, &exa_build::platform(platform).unwrap(), &mut |_| {}).unwrap();
        let listing =
            Command::new("objdump").args(["-d", "-C", "--no-show-raw-insn"]).arg(&library.path).output().unwrap();
        let listing = String::from_utf8(listing.stdout).unwrap();
        // A kernel has the name of the first function that runs it.
        let name = "bodies::poisson_cycle_poisson_correction_u_2(";
        let is_smoother = |function: &&str| function.lines().next().is_some_and(|head| head.contains(name));
        let instructions: Vec<_> = listing.split("\n\n").filter(is_smoother).flat_map(str::lines).collect();
        let count = |suffix: &str, operand: &str| {
            let is_arithmetic =
                |word: &str| ["add", "mul"].iter().any(|name| word.contains(name)) && word.ends_with(suffix);
            instructions
                .iter()
                .filter(|line| line.split_whitespace().nth(1).is_some_and(is_arithmetic) && line.contains(operand))
                .count()
        };
        assert!(
            count("ps", register) >= 6 && count("ps", register) == count("ps", "") && count("ss", "") == 0,
            "{platform}"
        );
    }
}
