//! What the manual's examples do not show: failures, formats, hostile names and habits.

use std::io::Read;
use std::process::Stdio;

use serde_json::Value;

use crate::{HOSTILE, isel_dump, output, run};

const QUESTIONS: &str = "docs/examples/questions.ll";

fn json(line: &str, input: &str) -> Value {
    serde_json::from_str(&output(line, input)).unwrap()
}

fn each<'a>(value: &'a Value, field: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    value[field].as_array().unwrap().iter()
}

#[test]
fn every_higher_ranked_pattern_has_a_reason() {
    for processor in ["gfx803", "gfx942", "gfx1100", "gfx1250"] {
        let report = json(&format!("--emit=json --mcpu={processor} testdata/kernels/memory.ll {QUESTIONS}"), "");
        let functions = each(&report, "files").flat_map(|file| each(file, "functions"));
        let pieces = functions.flat_map(|it| each(it, "accesses")).flat_map(|it| each(it, "pieces"));
        let mut checked = 0;
        for piece in pieces.filter(|piece| piece["family"] == "FLAT") {
            let excluded: u64 = each(piece, "excluded").map(|group| group["count"].as_u64().unwrap()).sum();
            assert_eq!(piece["pattern"], excluded + each(piece, "losers").count() as u64, "{piece}");
            assert!(report["patterns"][piece["pattern"].to_string()]["complexity"].is_i64());
            assert!(
                each(piece, "losers")
                    .chain(each(piece, "excluded"))
                    .all(|it| it["reason"].as_str().unwrap().len() > 10)
            );
            checked += 1;
        }
        assert!(checked > 20);
    }
}

#[test]
fn explain_all_lists_as_many_losers_as_the_winners_rank() {
    let report = json(&format!("--emit=json --mcpu=gfx942 --function=far {QUESTIONS}"), "");
    let text = output(&format!("explain --all --mcpu=gfx942 --line=21 {QUESTIONS}"), "");
    let rank = &report["files"][0]["functions"][0]["accesses"][0]["pieces"][0]["pattern"];
    assert_eq!(*rank, text.matches("\n  lost ").count());
}

#[test]
fn explain_follows_divergence_to_its_source_and_gives_the_original_line() {
    let input = r#"
define i32 @f(ptr addrspace(1) inreg %rows) !dbg !1 {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %row = getelementptr ptr addrspace(1), ptr addrspace(1) %rows, i32 %i
  %p = load ptr addrspace(1), ptr addrspace(1) %row
  %v = load i32, ptr addrspace(1) %p, !dbg !2
  ret i32 %v
}
declare i32 @llvm.amdgcn.workitem.id.x()
!0 = !DIFile(filename: "rows.cl", directory: "/src")
!1 = distinct !DISubprogram(name: "f", file: !0, line: 1)
!2 = !DILocation(line: 7, column: 12, scope: !1)
"#;
    let text = output("explain -O1 --mcpu=gfx942 --line=6 -", input);
    assert!(text.contains("the base is divergent: %p ← %row ← %i ← workitem.id.x"), "{text}");
    assert!(text.contains("rows.cl:7:12"), "{text}");
}

#[test]
fn a_function_that_fails_is_in_the_report_beside_the_others() {
    let result =
        run("--emit=json --mcpu=gfx942 -", "define i32 @bad() {\n ret i32 %x\n}\ndefine void @good() {\n ret void\n}");
    let report: Value = serde_json::from_str(&result.out).unwrap();
    let functions = &report["files"][0]["functions"];
    assert_eq!((result.status, &report["version"], &functions[1]["error"]), (1, &1.into(), &Value::Null));
    assert!(functions[0]["error"].as_str().unwrap().starts_with("line 2: "));
}

#[test]
fn names_stay_text() {
    for command in ["", "--emit=dag", "--emit=dot", "--emit=json", "--emit=html", "explain", "--mcpu=gfx900"] {
        let text = output(&format!("{command} --mcpu=gfx942 -"), HOSTILE);
        assert!(!text.contains('\x1b'), "{command}");
    }
    let name = &json("--emit=json --mcpu=gfx942 -", HOSTILE)["files"][0]["functions"][0]["name"];
    assert_eq!(name, "</script><img src=x onerror=alert(1)>\"\x1b[31m\\");
    assert_eq!(output("--emit=html --mcpu=gfx942 -", HOSTILE).matches("</script>").count(), 2);
    for line in output("--emit=dot --mcpu=gfx942 -", HOSTILE).lines() {
        let quotes = line.replace("\\\\", "").replace("\\\"", "").matches('"').count();
        assert_eq!(quotes, if line.contains("label=") { 2 } else { 0 }, "{line}");
    }
}

#[test]
fn coverage_of_files_counts_patterns_selectors_and_lines() {
    let coverage = json(&format!("coverage --emit=json -O1 --mcpu=gfx942 --function=far {QUESTIONS}"), "");
    let reached: Vec<_> = each(&coverage, "patterns")
        .filter(|it| it["wins"] != 0)
        .map(|it| it["instructions"][0].as_str().unwrap())
        .collect();
    assert_eq!(reached, ["GLOBAL_LOAD_DWORD", "V_ADD_U64_PSEUDO"]);
    assert_eq!(coverage["selectors"]["GlobalSAddr"]["refused: divergent base"], 1);
    assert_eq!(coverage["selectors"]["GlobalOffset"]["accepted, offset not folded: offset out of range"], 1);
    assert!(coverage["lines"]["flat-patterns.td"].as_object().unwrap().values().any(|wins| wins == 1));
}

#[test]
fn written_witnesses_reach_every_pattern_by_themselves() {
    let folder = tempfile::tempdir().unwrap();
    let suite = isel_dump().args(["coverage", "--witnesses"]).arg(folder.path()).output().unwrap();
    let files = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let again = isel_dump().args(["coverage", "-O1"]).args(files).output().unwrap();
    assert!(suite.status.success() && again.status.success());
    assert!(again.stdout.ends_with(&suite.stdout), "{}", String::from_utf8_lossy(&suite.stdout));
}

#[test]
fn a_pattern_that_never_wins_fails_check_and_coverage_at_the_users_line() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my patterns.td");
    let pattern = "let AddedComplexity = -9 in def : FlatLoadPat<FLAT_LOAD_DWORD, load_flat, i32>;";
    std::fs::write(&path, format!("\u{feff}include \"AMDGPU.td\"\r\n{pattern}\r\n")).unwrap();
    for command in ["check", "coverage"] {
        let result = isel_dump().args([command, "--patterns"]).arg(&path).output().unwrap();
        let text = String::from_utf8(result.stdout).unwrap();
        assert_eq!(result.status.code(), Some(1), "{text}");
        assert!(
            text.contains("is shadowed") && text.contains("my patterns.td:2:") && text.contains("define i32 @"),
            "{text}"
        );
    }
}

#[test]
fn mistakes_get_a_status_and_a_cause() {
    for (line, status, cause) in [
        ("explain --mcpu=gfx942 --line=2 docs/examples/questions.ll", 1, "no access starts on line 2"),
        ("explain --mcpu=gfx942 --function=gahter docs/examples/questions.ll", 1, "did you mean `gather`?"),
        ("instructions --mcpu=gfx9420", 1, "did you mean `gfx942`?"),
        ("explian docs/examples/questions.ll", 2, "did you mean `explain`?"),
        ("coverage --function=far", 2, "<FILE>"),
        ("tree --patterns=docs/examples/extension.td --patterns=patterns", 1, "only the first --patterns"),
        ("instructions", 2, "--mcpu"),
        ("patterns --instruction=GLOBAL_LAOD_DWORD", 1, "did you mean `GLOBAL_LOAD_DWORD`?"),
        ("--emit=mir --mcpu=gfx900,gfx942 docs/examples/questions.ll", 2, "several --mcpu values"),
        ("compare --llc=no-such-llc --mcpu=gfx942 docs/examples/questions.ll", 1, "cannot run no-such-llc"),
    ] {
        let result = run(line, "");
        assert_eq!((result.status, result.out.as_str()), (status, ""), "{line}");
        assert!(result.err.contains(cause), "{line}\n{}", result.err);
    }
}

#[test]
fn json_stays_one_document_across_files_that_fail_or_are_empty() {
    let file = "docs/examples/questions.ll";
    let result = run(&format!("--emit=json --mcpu=gfx942 - {file} missing.ll testdata/errors/syntax.ll {file}"), "");
    let report: serde_json::Value = serde_json::from_str(&result.out).unwrap();
    let counts = report["files"].as_array().unwrap().iter().map(|file| file["functions"].as_array().unwrap().len());
    assert_eq!((result.status, counts.collect::<Vec<_>>()), (1, vec![0, 3, 2, 3]));
}

#[test]
fn the_tree_is_a_graph_too() {
    let graph = output("tree --emit=dot --mcpu=gfx942 --instruction=SCRATCH_STORE_DWORDX3", "");
    assert!(graph.starts_with("digraph") && graph.contains("ScratchSVAddr") && !graph.contains("GLOBAL_"), "{graph}");
}

#[test]
fn options_may_precede_the_subcommand_and_shells_get_completions() {
    assert_eq!(output("-mcpu=gfx803 instructions", ""), output("instructions --mcpu gfx803", ""));
    assert!(output("completions bash", "").contains("--assume-32bit-offsets"));
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let mut child = isel_dump().arg("patterns").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let result = child.wait_with_output().unwrap();
    assert_eq!((result.status.code(), result.stderr), (Some(0), Vec::new()));
}

#[test]
fn a_copy_and_an_unused_access_get_one_consistent_account() {
    let text = "define amdgpu_kernel void @k(ptr addrspace(1) %a, ptr addrspace(1) %b) {
        %t = call i32 @llvm.amdgcn.workitem.id.x()  %q = getelementptr [32 x i8], ptr addrspace(1) %b, i32 %t
        %j = load i32, ptr addrspace(1) %q  %p = getelementptr [32 x i8], ptr addrspace(1) %a, i32 %j
        call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) align 16 %q, ptr addrspace(1) align 16 %p, i64 32, i1 false)
        %unused = load i32, ptr addrspace(1) %p
        ret void }";
    let copy = output("explain --mcpu=gfx942 --line=4 -", text);
    assert!(
        copy.contains("it loads 16 + 16 bytes and stores 16 + 16 bytes") && copy.contains("if you can promise"),
        "{copy}"
    );
    let unused = output("explain --mcpu=gfx942 --line=5 -", text);
    assert!(unused.contains("no instruction of its own") && !unused.contains("vector address"), "{unused}");
}
