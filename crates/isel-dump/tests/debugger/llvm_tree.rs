//! `--patterns=DIR` on a tree like LLVM's: the small target of `testdata/llvm-target`, or a real one.

use std::path::Path;

use tempfile::TempDir;

use crate::{ROOT, output, run};

const FUNCTIONS: &str = "
define i32 @load(ptr addrspace(1) inreg %p, i32 %i) {
  %wide = zext i32 %i to i64
  %q = getelementptr i8, ptr addrspace(1) %p, i64 %wide
  %r = getelementptr i8, ptr addrspace(1) %q, i64 16
  %v = load i32, ptr addrspace(1) %r
  ret i32 %v
}
define i32 @signed(ptr addrspace(1) %p) {
  %v = load i8, ptr addrspace(1) %p
  %w = sext i8 %v to i32
  store volatile i32 %w, ptr addrspace(1) %p
  ret i32 %w
}
define <3 x float> @promoted(ptr addrspace(1) %p) {
  %v = load <3 x float>, ptr addrspace(1) %p, align 4
  ret <3 x float> %v
}";

const NAND: &str = "define i32 @nand(ptr addrspace(1) %p, i32 %x) {
  %v = atomicrmw nand ptr addrspace(1) %p, i32 %x monotonic, !amdgpu.no.remote.memory !{}
  ret i32 %v
}";

/// The small target, beside the installed headers.
fn small_tree() -> TempDir {
    let tree = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(Path::new(ROOT).join("testdata/llvm-target/lib"), tree.path().join("lib")).unwrap();
    std::os::unix::fs::symlink("/usr/include/llvm-22", tree.path().join("include")).unwrap();
    tree
}

#[test]
#[ignore = "needs llvm-22-dev: run cargo xtask oracle"]
fn a_tree_selects_and_encodes_and_is_cited_by_line() {
    let small = small_tree();
    let tree = std::env::var("FLATSEL_LLVM_TREE").unwrap_or_else(|_| small.path().display().to_string());
    let selected = run(&format!("-O1 --patterns={tree} --mcpu=gfx900 -"), FUNCTIONS);
    assert_eq!((selected.status, selected.err.as_str()), (0, ""));
    for wanted in ["GLOBAL_LOAD_DWORD_SADDR", "+ 16", "GLOBAL_LOAD_SBYTE", "GLOBAL_STORE_DWORD", "FLATInstructions.td:"]
    {
        assert!(selected.out.contains(wanted), "{wanted}\n{}", selected.out);
    }
    let encodings = |patterns: &str| {
        let listing = output(&format!("instructions {patterns} --mcpu=gfx900"), "");
        listing.lines().filter(|line| line.starts_with("global_load_dword v")).map(String::from).collect::<Vec<_>>()
    };
    let stock = encodings("");
    assert!(encodings(&format!("--patterns={tree}")).iter().filter(|line| stock.contains(line)).count() >= 2);
}

#[test]
#[ignore = "needs llvm-22-dev: run cargo xtask oracle"]
fn processors_have_the_features_that_the_tree_gives_them() {
    let tree = small_tree();
    let select = |flags: &str| run(&format!("--patterns={} {flags} -", tree.path().display()), NAND);
    assert!(select("--mcpu=gfx906").out.contains("GLOBAL_ATOMIC_NAND_RTN"));
    assert!(select("--mcpu=gfx900 --mattr=+nand-insts").out.contains("GLOBAL_ATOMIC_NAND_RTN"));
    // Without the instruction the atomic is a loop, and the small target has no compare-and-swap.
    assert!(select("--mcpu=gfx900").err.contains("no pattern covers"));
    assert!(select("--mcpu=gfx942").err.contains("unknown processor"));
}

#[test]
#[ignore = "needs llvm-22-dev: run cargo xtask oracle"]
fn a_further_file_uses_the_tree_s_classes_and_what_is_not_mapped_is_reported() {
    let tree = small_tree();
    let file = tree.path().join("patch.td");
    let select = |text: &str| {
        std::fs::write(&file, text).unwrap();
        run(&format!("--patterns={} --patterns={} --mcpu=gfx900 -", tree.path().display(), file.display()), FUNCTIONS)
    };
    let patch = "def lucky_load : PatFrag<(ops node:$ptr), (load_global node:$ptr), [{ return isLucky(N); }]>;
        defm GLOBAL_LOAD_LUCKY : Load<\"global_load_lucky\", 100, lucky_load>;\n";
    let unmapped = select(patch);
    for wanted in ["warning", "`lucky_load`", "2 records are left out", "patch.td:1"] {
        assert!(unmapped.err.contains(wanted), "{wanted}\n{}", unmapped.err);
    }
    assert!(unmapped.out.contains("GLOBAL_LOAD_DWORD_SADDR"));

    let mapped = select(&format!("{patch} def : FlatselNode<\"lucky_load\", \"load_global\">;"));
    assert_eq!(mapped.err, "");
    assert!(mapped.out.contains("GLOBAL_LOAD_LUCKY_SADDR") && mapped.out.contains("patch.td:2"), "{}", mapped.out);
}
