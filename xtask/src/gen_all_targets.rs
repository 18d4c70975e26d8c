//! Writes a CMake project for every spec and every platform in `hw/`, and compiles those whose compiler is present.

use anyhow::{Context, Result};
use exa_build::Platform;

pub fn run() -> Result<()> {
    let (specs, cache, projects) = (crate::specs()?, crate::cache()?, crate::output_folder().join("projects"));
    for platform_name in Platform::built_in_names() {
        let platform = exa_build::platform(platform_name)?;
        let can_compile = exa_build::has_compiler(&platform);
        for (name, program) in &specs {
            program.write_cmake_project(&platform, &projects.join(platform_name).join(name))?;
            if can_compile {
                cache.executable(program, &platform).with_context(|| format!("{name} for {platform_name}"))?;
            }
        }
        let done = if can_compile { "generated and compiled" } else { "generated; there is no compiler for it" };
        println!("{platform_name:12} {} specs {done}", specs.len());
        platform.limitations().iter().for_each(|sentence| println!("{:12} {sentence}", ""));
    }
    println!("The projects are in {}", projects.display());
    Ok(())
}
