//! `report` as a gate.

use serde_json::Value;

use crate::{Project, ROOT};

#[test]
#[ignore = "needs clang 22: run cargo xtask oracle"]
fn a_kernel_that_is_worse_than_its_baseline_fails_the_run() {
    let project = Project::new();
    let bitcode = "clang++ -O3 --offload-arch=gfx942 --offload-arch=gfx1100 --offload-device-only --gpu-bundle-output \
                   -c -emit-llvm main.hip -o main.bc";
    project.sh(&format!("{bitcode}; isel-dump report main.bc --emit=json -o old.json"));
    let old: Value = serde_json::from_str(&project.read("old.json")).unwrap();
    assert_eq!((&old["totals"]["kernels"], &old["totals"]["better"]), (&2.into(), &2.into()), "{old}");
    assert!(old["kernels"][0]["flatsel"]["occupancy"].is_u64() && old["kernels"][0]["llc"]["sgprs"].is_u64());

    project.sh(&format!("sed -i '/__builtin_assume/d' main.hip; {bitcode}"));
    let run = project.run("isel-dump report main.bc --baseline=old.json");
    assert!(!run.succeeded && run.out.contains("tiles on gfx942 in main.bc (gfx942): cost"), "{}{}", run.out, run.err);
    assert!(!project.run("set -o pipefail; isel-dump report main.bc --baseline=old.json | true").succeeded);
}

#[test]
#[ignore = "needs llc-22: run cargo xtask oracle"]
fn a_baseline_of_version_1_is_read_and_nothing_else_passes_for_one() {
    let project = Project::new();
    let stored = std::fs::read_to_string(format!("{ROOT}/testdata/report/version-1.json")).unwrap();
    let against = |baseline: &str| {
        project.write("old.json", baseline);
        project.run(&format!("isel-dump report --mcpu=gfx942 {ROOT}/testdata/kernels/saxpy.ll --baseline=old.json"))
    };
    for text in [stored.clone(), format!("\u{feff}{}", stored.replace('\n', "\r\n"))] {
        let run = against(&text);
        assert!(run.succeeded && run.out.contains("0 of 1 worse, 0 new, 0 gone"), "{}{}", run.out, run.err);
    }
    for (text, message) in [
        (stored.replace("\"version\": 1", "\"version\": 99"), "it is of version 99"),
        (stored.replace("gfx942", "gfx900"), "nothing was checked"),
        ("{\"version\":1,\"files\":[]}".into(), "make one with"),
    ] {
        let run = against(&text);
        assert!(!run.succeeded && run.err.contains(message), "{}", run.err);
    }
}
