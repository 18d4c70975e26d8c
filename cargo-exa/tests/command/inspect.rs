use crate::Folder;

#[test]
fn it_runs_as_a_subcommand_of_cargo_and_alone() {
    let folder = Folder::new();
    for line in ["exa check plate.exa", "check plate.exa"] {
        let printed = folder.succeeds(line);
        assert_eq!((printed.stdout.as_str(), printed.stderr.as_str()), ("", "plate: no errors\n"));
    }
    assert!(folder.succeeds("exa --help").stdout.contains("Usage: cargo exa <COMMAND>"));
    folder.fails(folder.command("chek plate.exa"), "'check'");
}

#[test]
fn check_points_at_the_mistake() {
    let folder = Folder::new();
    folder.write("typo.exa", &folder.read("plate.exa").replace("power * f", "power * g"));
    folder.fails(folder.command("check typo.exa"), "typo.exa:12");
    folder.fails(folder.command("check absent.exa"), "cannot read `absent.exa`");
}

#[test]
fn each_layer_prints_as_a_spec() {
    let folder = Folder::new();
    for layer in 1..=4 {
        let text = folder.succeeds(&format!("lower plate.exa --layer {layer}")).stdout;
        assert_eq!(text.contains("laplace("), layer == 1, "{text}");
        folder.write("lowered.exa", &text);
        folder.succeeds("check lowered.exa");
    }
}

#[test]
fn several_dumps_have_headings() {
    let folder = Folder::new();
    let text = folder.succeeds("lower plate.exa --dump-after parse --dump-after layer3").stdout;
    let headings: Vec<_> = text.lines().filter(|line| line.starts_with("// After ")).collect();
    assert_eq!(headings, ["// After parse", "// After layer3"]);
    folder.fails(folder.command("lower plate.exa --dump-after nonsense"), "nonsense");
}

#[test]
fn gen_writes_a_project_for_the_platform() {
    let folder = Folder::new();
    folder.succeeds("gen plate.exa");
    assert!(folder.read("plate-solver/CMakeLists.txt").contains("plate_solver"));
    folder.succeeds("gen plate.exa --platform aarch64 --out arm");
    assert!(folder.read("arm/CMakeLists.txt").contains("neon"));
    folder.fails(folder.command("gen plate.exa --out other --set power=2"), "`--set power` has no effect");
}

#[test]
fn platforms_are_listed_and_shown() {
    let folder = Folder::new();
    let list = folder.succeeds("platform list").stdout;
    assert!(list.lines().any(|line| line.starts_with("aarch64") && line.ends_with("(neon)")), "{list}");
    let shown = folder.succeeds("platform show h100").stdout;
    assert!(shown.lines().any(|line| line.starts_with("GPU ") && line.contains("sm_90")), "{shown}");
    folder.fails(folder.command("platform show h1000"), "h1000");
}
