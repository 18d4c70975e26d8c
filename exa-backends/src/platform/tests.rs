use super::*;
use expect_test::{Expect, expect};

/// Loads the first of `files`.
fn load(files: &[(&str, &str)]) -> Result<Platform, String> {
    let mut read = |path: &Path| match files.iter().find(|(name, _)| Path::new(name) == path) {
        Some((_, text)) => Ok(text.as_bytes().to_vec()),
        None => Err(io::ErrorKind::NotFound.into()),
    };
    Platform::load(files[0].0.as_ref(), "x86_64-unknown-linux-gnu", &mut read).map_err(|message| message.plain)
}

fn built_in(name: &str) -> Platform {
    load(&[(name, "")]).unwrap_or_else(|error| panic!("{error}"))
}

fn check_error(files: &[(&str, &str)], expected: Expect) {
    expected.assert_eq(&load(files).unwrap_err());
}

/// The title and the help of the error in a file that extends `x86-64` with `body`.
fn complaint(body: &str) -> String {
    let error = load(&[("p.xml", &format!("<platform extends='x86-64'>\n{body}\n</platform>"))]).unwrap_err();
    assert!(error.contains("--> p.xml:"), "{error}");
    let lines = error.lines().filter_map(|line| line.strip_prefix("error: ").or(line.trim().strip_prefix("= help: ")));
    lines.collect::<Vec<_>>().join("; ")
}

#[test]
fn built_in_platforms_have_their_kernels() {
    let line = |name| format!("{name} {:?} {}\n", built_in(name).node.cpu.simd, built_in(name).limitations().len());
    expect![[r#"
        x86-64 [Sse2] 0
        x86-64-v2 [Sse2] 0
        x86-64-v3 [Avx2] 0
        x86-64-v4 [Avx512] 0
        aarch64 [Neon] 0
        h100 [Sse2, Avx2, Avx512] 1
        cluster [Avx512] 1
    "#]]
    .assert_eq(&Platform::built_in_names().map(line).collect::<String>());
}

#[test]
fn the_cluster_is_composed_from_devices() {
    let cluster = built_in("cluster");
    let cpu = &cluster.node.cpu;
    assert_eq!((cluster.node.count.get(), cpu.count.get(), cpu.cores.unwrap().get()), (64, 2, 96));
    assert_eq!((cpu.caches[2].size, cpu.caches[2].shared_by.get()), (Bytes(32 << 20), 8));
    assert_eq!(cluster.network.as_ref().unwrap().bandwidth, Some(Bandwidth(50e9)));
    assert!(cluster.uses(LibraryName::Mpi) && cluster.uses(LibraryName::OpenMp));
    assert!(cluster.limitations()[0].contains("no MPI back end"));
    assert!(built_in("h100").limitations()[0].contains("no CUDA back end"));
}

#[test]
fn the_default_follows_the_target() {
    let simd = |target| Platform::for_target(target).node.cpu.simd;
    assert_eq!(simd("x86_64-unknown-linux-gnu"), [Simd::Sse2, Simd::Avx2, Simd::Avx512]);
    assert_eq!(simd("aarch64-apple-darwin"), [Simd::Neon]);
    assert_eq!(simd("x86_64-pc-windows-msvc"), [Simd::Scalar]);
    assert_eq!(simd("riscv64gc-unknown-linux-gnu"), [Simd::Scalar]);
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
fn the_host_has_the_widest_set_that_the_kernel_reports() {
    let cpuinfo = std::fs::read_to_string("/proc/cpuinfo").unwrap();
    let runs = |simd: &&Simd| simd.features().iter().all(|name| cpuinfo.split_whitespace().any(|word| word == *name));
    assert_eq!(Platform::host().node.cpu.simd, [*Architecture::X86_64.simd().iter().rfind(runs).unwrap()]);
}

#[test]
fn a_file_overrides_only_what_it_names() {
    let site = r#"<platform extends="cluster">
        <node count="4"><cpu extends="parts/cpu.xml"><cache level="2" size="2 MiB"/></cpu></node>
        <library name="mpi" enabled="false"/>
    </platform>"#;
    let cpu = r#"<cpu extends="base.xml" simd="avx512 avx2"/>"#;
    let base = r#"<cpu extends="devices/epyc-9654" cores="48"/>"#;
    let platform = load(&[("hw/site.xml", site), ("hw/parts/cpu.xml", cpu), ("hw/parts/base.xml", base)]).unwrap();
    let cpu = &platform.node.cpu;
    assert_eq!((platform.node.count.get(), cpu.cores.unwrap().get()), (4, 48));
    assert_eq!(cpu.count.get(), 1, "`extends` replaces the inherited element");
    assert_eq!(cpu.simd, [Simd::Avx2, Simd::Avx512]);
    let caches: Vec<_> = cpu.caches.iter().map(|cache| (cache.size.0 >> 10, cache.line.unwrap().0)).collect();
    assert_eq!(caches, [(32, 64), (2048, 64), (32768, 64)]);
    assert_eq!(platform.node.memory, built_in("cluster").node.memory);
    assert!(platform.limitations().is_empty());
}

#[test]
fn a_bom_and_crlf_are_fine() {
    let text = "\u{feff}<?xml version=\"1.0\"?>\r\n<platform extends=\"x86-64\">\r\n\t<compiler language=\"c++\"\r\n \
                flags=\"-g\r\n-O3\"/>\r\n</platform>\r\n";
    assert_eq!(load(&[("p.xml", text)]).unwrap().compilers[0].flags, ["-g", "-O3"]);
}

#[test]
fn an_error_points_into_the_file_that_has_it() {
    let site = r#"<platform><node><cpu extends="cpu.xml"/></node></platform>"#;
    let cpu = "\u{feff}<cpu extends='devices/x86-64'>\r\n  <cache level='1' size='32 Kib'/>\r\n</cpu>";
    check_error(
        &[("site.xml", site), ("cpu.xml", cpu)],
        expect![[r#"
        error: unknown unit `Kib`
         --> cpu.xml:2:20
          |
        2 |   <cache level='1' size='32 Kib'/>
          |                    ^^^^^^^^^^^^^
          |
          = help: did you mean `KiB`?"#]],
    );
}

#[test]
fn a_cycle_is_named() {
    check_error(
        &[("a.xml", "<platform extends='b.xml'/>"), ("b.xml", "<platform extends='x/../a.xml'/>")],
        expect![[r#"
        error: a file extends itself: a.xml -> b.xml -> a.xml
         --> b.xml:1:11
          |
        1 | <platform extends='x/../a.xml'/>
          |           ^^^^^^^^^^^^^^^^^^^^"#]],
    );
}

#[test]
fn a_misspelt_platform_gets_a_suggestion() {
    check_error(
        &[("x86_64-v3", "")],
        expect![[r#"
        error: unknown platform `x86_64-v3`
         |
         = help: did you mean `x86-64-v3`?"#]],
    );
}

#[test]
fn mistakes_are_explained() {
    let bodies = [
        "<nod/>",
        "<node><cpu><cahce/></cpu></node>",
        "<node><cpu coers='4'/></node>",
        "<node><cpu cores='0'/></node>",
        "<node><cpu extend='devices/x86-64'/></node>",
        "<node><cpu simd='avx-512'/></node>",
        "<node><cpu simd='neon'/></node>",
        "<node><cpu simd=' '/></node>",
        "<node><cpu architecture='x86-64'/></node>",
        "<node><cpu/><cpu/></node>",
        "<node><cpu><cache level='1'/></cpu></node>",
        "<node><cpu extends='devices/epyc9654'/></node>",
        "<node><cpu extends='devices/h100-sxm'/></node>",
        "<node><cpu extends='missing.xml'/></node>",
        "<node><gpu architecture='9.0'/></node>",
        "<node><memory size='64'/></node>",
        "<node><memory size='1,5 GB'/></node>",
        "<node><memory size='-1 GB'/></node>",
        "<node><memory size='1e30 GB'/></node>",
        "<node><memory size='64 KB'/></node>",
        "<node><memory>64 GiB</memory></node>",
        "<network bandwidth='100 Gb/s'/>",
        "<network><link/></network>",
        "<library name='mpi' enabled='no'/>",
        "<compiler language='c++' flags='-DX=$(id)'/>",
        "<compiler language='c++' language='cuda'/>",
        "<node count=4/>",
        "<node count='&é;'/>",
        "<node>",
        "</platform><platform>",
    ];
    expect![[r#"
        unknown element `nod`; did you mean `node`?
        unknown element `cahce`; did you mean `cache`?
        unknown attribute `coers`; did you mean `cores`?
        `cores` must be a whole number from 1 to 4294967295
        unknown attribute `extend`; did you mean `extends`?
        unknown SIMD set `avx-512`; did you mean `avx512`?
        architecture `x86_64` has no `neon`; it has `sse2 avx2 avx512`
        `simd` is empty
        unknown value `x86-64`; did you mean `x86_64`?
        `<node>` already has this `<cpu>`; for several equal ones, write `count="2"`
        the attribute `size` is missing
        unknown built-in description `devices/epyc9654`; did you mean `devices/epyc-9654`?
        `<built-in devices/h100-sxm>` describes a `<gpu>`, not a `<cpu>`
        cannot read `missing.xml`: entity not found
        unknown GPU architecture `9.0`; write the compute capability like `sm_90`
        `64` is not a positive number with a unit; write it like `2.5 KiB`
        `1,5 GB` is not a positive number with a unit; write it like `2.5 KiB`
        `-1 GB` is not a positive number with a unit; write it like `2.5 KiB`
        a size must be from 1 B to 16 EiB
        unknown unit `KB`; write `KiB` for 1024 bytes, or `kB` for 1000
        unexpected text; values are attributes, as in `<memory size="64 GiB"/>`
        unknown unit `Gb/s`; write `Gbit/s` for bits, or `GB/s` for bytes
        unknown element `link`; no element belongs here
        unknown value `no`; expected one of `true`, `false`
        a flag cannot hold '$'; flags are separated by spaces, and consist of letters, digits and `-_+=,.:/@`
        this attribute is given twice
        an attribute's value goes in quotes
        malformed XML: at 1..3: unrecognized entity `é`
        malformed XML: expected `</node>`, but `</platform>` was found
        a file describes one platform or one device, and this is a second
    "#]]
    .assert_eq(&bodies.map(|body| complaint(body) + "\n").concat());
}

#[test]
fn input_past_a_limit_is_refused() {
    assert!(complaint(&"<node>".repeat(5000)).contains("nested more than 8 deep"));
    assert!(complaint(&"<node/>".repeat(5000)).contains("more than 32"));
    assert!(load(&[("p.xml", &" ".repeat(1 << 20))]).unwrap_err().contains("at most 64 KiB"));
    let endless = Platform::load("p.xml".as_ref(), "", &mut |_| Ok(b"<platform extends='deeper/p.xml'/>".to_vec()));
    assert!(endless.unwrap_err().plain.contains("more than 64 files"));
}

#[test]
fn a_file_with_any_character_dropped_or_cut_there_never_panics() {
    let text = "<platform extends='x86-64'><!-- é --><network latency='1 µs'/>\u{a0}<node count=\"2\"/></platform>";
    for (at, character) in text.char_indices() {
        assert!(load(&[("p.xml", &text[..at])]).is_err());
        _ = load(&[("p.xml", &[&text[..at], &text[at + character.len_utf8()..]].concat())]);
    }
}
