//! Records the target triple: outside a build script, nothing else tells the `cc` crate which machine this is.

fn main() {
    println!("cargo::rustc-env=EXA_OWN_TARGET={}", std::env::var("TARGET").expect("Cargo sets TARGET"));
    println!("cargo::rerun-if-changed=build.rs");
}
