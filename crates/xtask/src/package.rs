//! Checks that what is published works away from the checkout: as packages, and from a git URL.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::shell;

const TOOL_PACKAGES: [&str; 2] = ["isel-dump", "toy-backend"];
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What the library must not bring into a program that embeds it.
const UNWANTED: [&str; 3] = ["clap", "anstream", "easy-smt"];

/// Packages the working tree, and installs from those packages and from the last commit.
pub fn run() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let scratch = scratch.path();
    // Cargo remembers the sources of each version by this folder's path, and in an old folder would check old ones.
    let built = scratch.join("target");
    let packages = built.join("package");
    shell::run(
        shell::cargo().args(["package", "--workspace", "--exclude=xtask", "--allow-dirty", "--target-dir"]).arg(&built),
    )?;
    let cargo = |folder: &Path| {
        let mut command = Command::new(env!("CARGO"));
        command.current_dir(folder).env("CARGO_TARGET_DIR", &built);
        command
    };

    let unpacked = scratch.join("from packages");
    unpack(&packages, &unpacked)?;
    for package in TOOL_PACKAGES {
        let source = format!("{package}-{VERSION}");
        shell::run(cargo(&unpacked).args(["install", "--debug", "--root=.", "--path", &source]))?;
    }
    check_tools(&unpacked)?;
    check_library(&unpacked, &format!("\"{VERSION}\""), cargo)?;
    check_c_library(&unpacked.join(format!("flatsel-c-{VERSION}")), &built, cargo)?;

    let cloned = scratch.join("from git");
    fs::create_dir(&cloned)?;
    let url = format!("file://{}", shell::root().canonicalize()?.display());
    shell::run(cargo(&cloned).args(["install", "--debug", "--locked", "--root=.", "--git", &url]).args(TOOL_PACKAGES))?;
    check_tools(&cloned)?;
    check_library(&cloned, &format!("{{ git = {url:?} }}"), cargo)?;
    println!("The tools and the libraries work, installed from packages and from git.");
    Ok(())
}

/// Unpacks each `.crate` file, and has Cargo take them in place of the registry's below `folder`.
fn unpack(packages: &Path, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder.join(".cargo"))?;
    let mut config = "[patch.crates-io]\n".to_owned();
    for entry in fs::read_dir(packages)? {
        let path = entry?.path();
        let name = path.file_name().and_then(|name| name.to_str()?.strip_suffix(&format!("-{VERSION}.crate")));
        if let Some(name) = name {
            // Every packaged file has one fixed date, which would make an earlier build look fresh.
            shell::run(Command::new("tar").args(["--extract", "--touch", "--file"]).arg(&path).current_dir(folder))?;
            if !["isel-dump", "flatsel-c"].contains(&name) {
                writeln!(config, "{name} = {{ path = \"{name}-{VERSION}\" }}")?;
            }
        }
    }
    Ok(fs::write(folder.join(".cargo/config.toml"), config)?)
}

/// Runs the main jobs of the tools that are installed in `folder`.
fn check_tools(folder: &Path) -> Result<()> {
    fs::copy(shell::root().join("testdata/kernels/saxpy.ll"), folder.join("saxpy.ll"))?;
    fs::write(folder.join("more.td"), "def : FlatLoadPat<FLAT_LOAD_DWORD, load_flat, i32>;\n")?;
    let jobs = [
        ("isel-dump", "--mcpu=gfx942 saxpy.ll", "GLOBAL_STORE_DWORD"),
        ("isel-dump", "--mcpu=gfx1100 --emit=mir --patterns=more.td saxpy.ll", "GLOBAL_LOAD_DWORD"),
        ("isel-dump", "--mcpu=gfx942 --emit=html saxpy.ll", "<script"),
        ("isel-dump", "explain --mcpu=gfx942 saxpy.ll", "GlobalSAddr"),
        ("isel-dump", "instructions --mcpu=gfx1200", "global_load_b32"),
        ("toyc", "--mcpu=gfx942 saxpy.ll", ".amdhsa_kernel saxpy"),
        ("toyc", "--mcpu=gfx1151 saxpy.ll -o saxpy.hsaco", ""),
        ("toyc", "run saxpy.hsaco i32:1 f32:2 f32[]:1 f32[]:5", "y = [7.0]"),
        ("toyc", "run --mcpu=gfx1200 saxpy.ll i32:2 f32:2 f32[]:1,2 f32[]:5,5", "y = [7.0, 9.0]"),
    ];
    // The installed tool carries the plugin's source.
    let mut flags = Command::new(folder.join("bin/isel-dump"));
    let cache = tempfile::tempdir()?;
    let flags = shell::output(flags.args(["clang-flags", "--clang=clang-22"]).env("XDG_CACHE_HOME", cache.path()))?;
    let mut clang = Command::new("clang-22");
    clang
        .args("--target=amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O3 -S -o -".split(' '))
        .args(flags.split_whitespace());
    let assembly = shell::output(clang.arg(shell::root().join("testdata/hip/tiles.cl")))?;
    let has_scalar_base = |line: &str| line.contains("global_load") && line.contains(", s[");
    ensure!(assembly.lines().any(has_scalar_base), "the installed plugin gave no scalar base");
    for (tool, arguments, expected) in jobs {
        let output =
            shell::output(Command::new(folder.join("bin").join(tool)).args(arguments.split(' ')).current_dir(folder))?;
        ensure!(output.contains(expected), "`{tool} {arguments}` did not print `{expected}`");
    }
    Ok(())
}

/// Builds the C library from its package, and runs the package's C example against each kind of library.
fn check_c_library(package: &Path, built: &Path, cargo: impl Fn(&Path) -> Command) -> Result<()> {
    // The package's own lock file names the registry's crates, which the unpacked ones replace.
    fs::remove_file(package.join("Cargo.lock"))?;
    shell::run(cargo(package).arg("build"))?;
    for library in ["libflatsel_c.a", "libflatsel_c.so"] {
        let mut compiler = Command::new("cc");
        compiler.current_dir(package).args(["-Iinclude", "examples/example.c"]).arg(built.join("debug").join(library));
        shell::run(compiler.args(["-lm", "-o", "example"]))?;
        let output = shell::output(&mut Command::new(package.join("example")))?;
        ensure!(
            output == fs::read_to_string(package.join("examples/example.out"))?,
            "the C example printed:\n{output}"
        );
    }
    Ok(())
}

/// Runs the README's first Rust example in a new crate, which names flatsel by `dependency`.
fn check_library(folder: &Path, dependency: &str, cargo: impl Fn(&Path) -> Command) -> Result<()> {
    let readme = fs::read_to_string(shell::root().join("README.md"))?;
    let example = readme.split_once("```rust\n").and_then(|(_, rest)| rest.split_once("```"));
    let (example, _) = example.context("README.md has no Rust example")?;
    let main = match example.contains("fn main") {
        true => example.to_owned(),
        false => format!("fn main() -> Result<(), Box<dyn std::error::Error>> {{\n{example}Ok(())\n}}\n"),
    };
    let user = folder.join("user");
    fs::create_dir_all(user.join("src"))?;
    fs::write(user.join("src/main.rs"), main)?;
    fs::write(
        user.join("Cargo.toml"),
        format!("[package]\nname = \"user\"\nedition = \"2024\"\n\n[dependencies]\nflatsel = {dependency}\n"),
    )?;
    shell::run(cargo(&user).arg("run"))?;
    let tree = shell::output(cargo(&user).args(["tree", "--prefix=none", "--edges=normal,build"]))?;
    let unwanted: Vec<_> =
        tree.lines().filter(|line| line.split(' ').next().is_some_and(|name| UNWANTED.contains(&name))).collect();
    ensure!(unwanted.is_empty(), "the library depends on {}", unwanted.join(", "));
    // A JIT may leave every feature out.
    let lean = dependency.trim_matches(['{', '}']);
    let lean = if lean.contains('=') { lean.to_owned() } else { format!("version = {lean}") };
    let manifest = fs::read_to_string(user.join("Cargo.toml"))?;
    fs::write(
        user.join("Cargo.toml"),
        manifest.replace(dependency, &format!("{{ {lean}, default-features = false }}")),
    )?;
    fs::copy(shell::root().join("crates/flatsel/examples/jit.rs"), user.join("src/main.rs"))?;
    shell::run(cargo(&user).arg("check"))?;
    let tree = shell::output(cargo(&user).args(["tree", "--prefix=none", "--edges=normal"]))?;
    ensure!(
        ["egg ", "rayon ", "flatsel-llvm "].iter().all(|name| !tree.contains(name)),
        "without features it needs:\n{tree}"
    );
    Ok(())
}
