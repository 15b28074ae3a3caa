//! The command without a subcommand, and selection as a whole against llc.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use flatsel_check::generate::{Generator, Style};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const ISEL_DUMP: &str = env!("CARGO_BIN_EXE_isel-dump");
const LOAD: &str = "define i32 @load(ptr %p) { %v = load i32, ptr %p  ret i32 %v }\n";

fn run(program: &str, args: &[&str], input: &str) -> Output {
    let mut command = Command::new(program);
    command.args(args).current_dir(ROOT).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("cannot start {program}: {error}"));
    // A program that fails early does not read its input.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    child.wait_with_output().unwrap()
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

/// Each file in `testdata/errors` is a test.
#[test]
fn bad_input_gets_a_message_with_its_place() {
    let folder = format!("{ROOT}/testdata/errors");
    insta::glob!(&folder, "*.ll", |path| {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let output = run(ISEL_DUMP, &["--mcpu=gfx942", &format!("testdata/errors/{name}.ll")], "");
        assert_eq!(output.status.code(), Some(1));
        let filters = vec![(r"\.td:\d+", ".td")];
        insta::with_settings!({ snapshot_path => &folder, prepend_module_to_snapshot => false, snapshot_suffix => "", omit_expression => true, filters => filters }, {
            insta::assert_snapshot!(name, format!("{}{}", text(&output.stderr), text(&output.stdout)));
        });
    });
}

#[test]
fn the_target_is_never_guessed() {
    for (args, status, message) in [
        (&["-"][..], 1, "--mcpu"),
        (&["--mcpu=gfx942x", "-"], 1, "did you mean `gfx942`"),
        (&["-mcpu=gfx942", "-mattr=-sram-ecc", "-"], 1, "did you mean `sramecc`"),
        (&["--mcpu=gfx942", "--function=laod", "-"], 1, "did you mean `load`"),
        (&["--mcpu=gfx942", "-O4", "-"], 2, "possible values"),
    ] {
        let output = run(ISEL_DUMP, args, LOAD);
        assert_eq!(output.status.code(), Some(status), "{args:?}");
        assert!(text(&output.stderr).contains(message), "{args:?}: {}", text(&output.stderr));
    }
}

#[test]
fn a_function_s_processor_wins_with_one_warning() {
    let own = LOAD.replace(") {", ") \"target-cpu\"=\"gfx1100\" {");
    let output = run(ISEL_DUMP, &["--mcpu=gfx942", "-"], &(own.clone() + &own.replace("@load", "@again")));
    assert!(output.status.success());
    assert_eq!(text(&output.stdout).matches("on gfx1100").count(), 2);
    assert_eq!(text(&output.stderr).matches("warning").count(), 1);
}

#[test]
fn a_failing_run_leaves_the_output_file_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out put.mir");
    let write =
        |input: &str| run(ISEL_DUMP, &["--mcpu=gfx942", "--emit=mir", "-", "-o", path.to_str().unwrap()], input).status;
    assert!(write(LOAD).success());
    let good = std::fs::read_to_string(&path).unwrap();
    assert!(good.contains("FLAT_LOAD_DWORD"));
    assert!(!write(&format!("{LOAD} define void @broken() {{ ret i32 %x }}")).success());
    assert_eq!(std::fs::read_to_string(&path).unwrap(), good);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn the_readme_shows_what_its_first_command_prints() {
    let readme = std::fs::read_to_string(format!("{ROOT}/README.md")).unwrap();
    let args = readme.lines().find_map(|line| line.strip_prefix("cargo run --release --bin isel-dump -- ")).unwrap();
    let output = run(ISEL_DUMP, &args.split(' ').collect::<Vec<_>>(), "");
    assert!(output.status.success());
    for line in text(&output.stdout).lines() {
        // A pattern's line number moves with every edit above it.
        assert!(readme.contains(line.split(".td:").next().unwrap()), "{line}");
    }
}

/// The number of instructions on which `isel-dump compare` finds that both agree, and the number in all.
fn agreement(target: &str, path: &Path, input: &str) -> (u32, u32, String) {
    let (processor, features) = target.split_once(':').unwrap_or((target, ""));
    let args = ["compare", "-O1", "--differences", "--mcpu", processor, "--mattr", features, path.to_str().unwrap()];
    let output = run(ISEL_DUMP, &args, input);
    assert!(output.status.success(), "{args:?}: {}", text(&output.stderr));
    let report = text(&output.stdout);
    let score: Vec<&str> = report.lines().last().unwrap().split(' ').collect();
    (score[0].parse().unwrap(), score[2].parse().unwrap(), report.to_owned())
}

#[test]
#[ignore = "needs llc-22: run cargo xtask oracle"]
fn llc_agrees_with_the_snapshots() {
    let mut compared = 0;
    for path in std::fs::read_dir(format!("{ROOT}/testdata/select")).unwrap().map(|entry| entry.unwrap().path()) {
        let source = std::fs::read_to_string(&path).unwrap();
        let Some(targets) =
            source.lines().find_map(|line| line.strip_prefix("; cpu:")).filter(|_| !source.contains("; differs:"))
        else {
            continue;
        };
        for target in targets.split_whitespace() {
            let (same, all, report) = agreement(target, &path, "");
            assert_eq!(same, all, "{} on {target}:\n{report}", path.display());
            compared += all;
        }
    }
    assert!(compared > 400, "{compared}");
}

#[test]
#[ignore = "needs llc-22: run cargo xtask oracle"]
fn llc_agrees_on_random_accesses() {
    let targets = "gfx700 gfx803 gfx900:+enable-flat-scratch gfx906:-sramecc gfx908 gfx90a gfx942 gfx950 \
                   gfx1010:+enable-flat-scratch gfx1030 gfx1100 gfx1151:-real-true16 gfx1200:+real-true16 gfx1250";
    for (target, seed) in targets.split_whitespace().zip(1..) {
        let module =
            Generator::new(Style::Matrix, seed).for_processor(target.split(':').next().unwrap()).module(0..600);
        let (same, all, report) = agreement(target, Path::new("-"), &module);
        assert!(all > 300 && same * 1000 >= all * 995, "{target}:\n{report}");
    }
}

#[test]
#[ignore = "needs llc-22: run cargo xtask oracle"]
fn llc_s_verifier_accepts_every_function_that_is_selected_entirely() {
    for (processor, level) in
        ["gfx700", "gfx900", "gfx942", "gfx1100", "gfx1250"].into_iter().zip(["-O1", "-O2"].into_iter().cycle())
    {
        let module = Generator::new(Style::Matrix, 7).for_processor(processor).module(0..800);
        let output = run(ISEL_DUMP, &["--mcpu", processor, level, "--emit=mir", "-"], &module);
        let whole: Vec<&str> =
            text(&output.stdout).split_inclusive("\n...\n").filter(|it| !it.contains(" G_")).collect();
        assert!(
            whole.len() >= if matches!(processor, "gfx942" | "gfx1100") { 720 } else { 400 },
            "{processor}: {}",
            whole.len()
        );
        let cpu = format!("-mcpu={processor}");
        let args =
            ["-mtriple=amdgcn-amd-amdhsa", &cpu, "-x=mir", "-run-pass=none", "-verify-machineinstrs", "-filetype=null"];
        let verified = run("llc-22", &args, &whole.concat());
        assert!(verified.status.success(), "{processor}: {}", text(&verified.stderr));
    }
}
