//! The debugger's commands, run as a user runs them.

mod commands;
mod compile;
mod docs;
#[cfg(unix)]
mod llvm_tree;
mod page;
mod processors;
mod promise;
mod rewrite;
mod verify;

use std::io::{Seek, Write};
use std::process::Command;

/// The repository, which every command runs in.
const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// A function whose names would do harm if they were taken for anything but text.
const HOSTILE: &str = r#"
define i32 @"</script><img src=x onerror=alert(1)>\22\1B[31m\5C"(ptr addrspace(1) %"<!--\0A\22];\1B") {
  %"</script>" = load i32, ptr addrspace(1) %"<!--\0A\22];\1B" ; </script><b id="injected">
  ret i32 %"</script>"
}
"#;

struct Run {
    status: i32,
    out: String,
    err: String,
}

fn isel_dump() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_isel-dump"));
    command.current_dir(ROOT).env_remove("CLICOLOR_FORCE");
    command
}

/// Runs a command line whose words are separated by spaces.
fn run(line: &str, input: &str) -> Run {
    piped(isel_dump().args(line.split_whitespace()), input)
}

/// Runs any program, with this as its standard input.
fn piped(command: &mut Command, input: &str) -> Run {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).and_then(|()| file.rewind()).unwrap();
    let output = command.stdin(file).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { status: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

/// The output of a command that must succeed.
fn output(line: &str, input: &str) -> String {
    let Run { status, out, err } = run(line, input);
    assert_eq!(status, 0, "{line}\n{out}{err}");
    out
}
