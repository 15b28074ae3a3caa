//! The tests that compare flatsel with other programs. They are the ones marked `#[ignore]`.

use std::path::Path;

use std::process::Command;

use anyhow::Result;

use crate::shell;

const TOOLS: &[(&str, &str)] = &[
    ("llc-16", "llvm-16"),
    ("llc-19", "llvm-19"),
    ("llc-22", "llvm-22"),
    ("opt-22", "llvm-22"),
    ("llvm-as-22", "llvm-22"),
    ("llvm-mc-22", "llvm-22"),
    ("llvm-readelf-22", "llvm-22"),
    ("llvm-stress-22", "llvm-22"),
    ("llvm-tblgen-22", "llvm-22"),
    ("clang-19", "clang-19"),
    ("clang-22", "clang-22"),
    ("cmake", "cmake"),
    ("python3", "python3-pip"),
    ("ld.lld-22", "lld-22"),
    ("gcc", "gcc"),
    ("python3", "python3"),
    ("cvc5", "cvc5"),
    ("chromium", "chromium"),
];

/// Runs them all, or those whose names contain `filter`.
pub fn run(filter: Option<&str>, llvm_tree: Option<&Path>) -> Result<()> {
    shell::require(TOOLS)?;
    let python_packages = shell::root().join("target/triton");
    if !python_packages.join("triton").is_dir() {
        let install = "-m pip install --quiet --no-deps --only-binary=:all: triton==3.6.0 --target";
        shell::run(Command::new("python3").args(install.split(' ')).arg(python_packages))?;
    }
    let mut cargo = shell::cargo();
    if let Some(tree) = llvm_tree {
        cargo.env("FLATSEL_LLVM_TREE", tree.canonicalize()?);
    }
    shell::run(cargo.args(["test", "--workspace", "--tests", "--no-fail-fast", "--", "--ignored"]).args(filter))
}
