//! The tools speak of the author's source, and the edits that they name make the shipped code better.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::{Project, manual, scalar_bases};

const MAKE_IR: &str = "clang++ -O3 -g --offload-arch=gfx1100 --offload-device-only -S -emit-llvm hints.hip -o hints.ll";

fn report(project: &Project) -> Value {
    serde_json::from_str(&project.sh(&format!("{MAKE_IR}; isel-dump report hints.ll --emit=json -- -O3")).out).unwrap()
}

/// The source with an edit made as its text says, for the access on `line`.
fn apply(source: &str, line: usize, edit: &Value) -> String {
    let mut lines: Vec<String> = source.lines().map(String::from).collect();
    let (code, subject) = (edit["code"].as_str().unwrap(), edit["subject"].as_str().unwrap());
    let above = |lines: &[String], text: &str| lines[..line].iter().rposition(|it| it.contains(text)).unwrap();
    match edit["kind"].as_str().unwrap() {
        "assume" => lines[line - 1] = format!("{{ {code} {} }}", lines[line - 1]),
        "annotate" => {
            let at = above(&lines, "__global__");
            lines[at] = lines[at].replace("__global__", &format!("__global__ {code}"));
        }
        _ => {
            let at = above(&lines, &format!(" {subject} = "));
            lines[at] = format!("{code} {}", lines[at].trim_start().split_once(' ').unwrap().1);
        }
    }
    lines.join("\n")
}

#[test]
#[ignore = "needs clang 22 and LLVM's headers: run cargo xtask oracle"]
fn each_kind_of_edit_improves_the_shipped_code() {
    let project = Project::new();
    let shipped = || {
        let script =
            "clang++ -O3 --offload-arch=gfx1100 --offload-device-only $(isel-dump clang-flags) -S hints.hip -o -";
        scalar_bases(&project.sh(script).out).0
    };
    let (source, before, bases_before) = (project.read("hints.hip"), report(&project), shipped());
    let (mut tried, mut cheaper) = (BTreeSet::new(), BTreeSet::new());
    for waste in before["waste"].as_array().unwrap() {
        let line = waste["original"].as_str().unwrap().split(':').nth(1).unwrap().parse().unwrap();
        for edit in waste["edits"].as_array().unwrap() {
            if tried.insert((edit["kind"].as_str().unwrap(), line)) {
                project.write("hints.hip", &apply(&source, line, edit));
                let cost = |report: &Value| report["totals"]["flatsel"]["cost"].as_f64().unwrap();
                assert!(shipped() > bases_before, "{edit}");
                cheaper.extend(edit["kind"].as_str().filter(|_| cost(&report(&project)) < cost(&before)));
            }
        }
    }
    assert_eq!(cheaper, ["annotate", "assume", "size_t", "unsigned"].into(), "{tried:?}");
}

#[test]
#[ignore = "needs clang 22 and LLVM's headers: run cargo xtask oracle"]
fn remarks_reports_and_explanations_use_the_authors_lines_and_names() {
    let project = Project::new();
    let [remarks, reports] = &manual("What did it gain")[..] else { panic!("the section has two blocks") };
    let remarks = project.sh(&format!("{remarks}{}", remarks.replace("hints.hip", "main.hip"))).err;
    for expected in [
        "main.hip:11:10: remark: the store to out[i] has a scalar base [-Rpass=flatsel]",
        "hints.hip:6:3: remark: the atomic on out[j] keeps a vector address",
    ] {
        assert_eq!(remarks.matches(expected).count(), 1, "{remarks}");
    }
    let printed = project.sh(reports).out;
    for expected in [
        "hints.hip:6:3: atomic on out[j] in gather<int> on gfx1100, loop depth 0",
        "`__builtin_assume(j >= 0 && j < (1 << 30));`",
        "against the baseline: 0 of 3 worse",
        "gather<int>(int*, int const*, int const*) on gfx1100: 2 accesses",
        "within 32 bits (j)",
    ] {
        assert!(printed.contains(expected), "{expected}\n{printed}");
    }
    assert!(!printed.contains("runtime.h") && !printed.contains("_Z"), "{printed}");
    assert!(project.sh("isel-dump --function=gather hints.ll").out.contains("; hints.hip:6"));
    assert!(project.run("isel-dump explain hints.ll --line=runtime.h:21").err.contains("no access comes from"));
}
