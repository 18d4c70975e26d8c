//! With the feature `bindgen`, makes the bindings of `exa.h`. `cargo xtask bindings` checks in the same text.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "bindgen")]
    {
        const HEADER: &str = "include/exa.h";
        println!("cargo::rerun-if-changed={HEADER}");
        let out_dir = std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR");
        bindgen::builder()
            .header(HEADER)
            .allowlist_item("(Exa|EXA_).*")
            .derive_default(true)
            .use_core()
            .formatter(bindgen::Formatter::Prettyplease)
            // One text must serve every target and every version of bindgen.
            .layout_tests(false)
            .disable_header_comment()
            .raw_line("// Made from exa.h by `cargo xtask bindings`. Do not edit.")
            .generate()
            .expect("bindgen reads exa.h")
            .write_to_file(std::path::Path::new(&out_dir).join("bindings.rs"))
            .expect("OUT_DIR is writable");
    }
}
