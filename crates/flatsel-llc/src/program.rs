//! Finds and runs other programs.

use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::Error;

/// How many lines of a program's complaint a message repeats.
const COMPLAINT_LINES: usize = 6;

/// What a program that succeeded has written.
pub(crate) struct Output {
    pub result: Vec<u8>,
    pub messages: String,
}

pub(crate) fn on_path(name: &str) -> Option<PathBuf> {
    let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(&file)).find(|path| path.is_file())
}

/// The LLVM program that the user has named with `option`, or else `stem-22` or `stem` on `PATH`.
pub(crate) fn find(named: Option<&Path>, stem: &str, option: &str) -> Result<PathBuf, Error> {
    named.map(Path::to_owned).or_else(|| on_path(&format!("{stem}-22"))).or_else(|| on_path(stem)).ok_or_else(|| {
        Error::Message(format!("found neither {stem}-22 nor {stem} on PATH: install LLVM 22, or use {option}"))
    })
}

/// Runs a command with `input` as its standard input.
pub(crate) fn run(command: &mut Command, input: &[u8]) -> Result<Output, Error> {
    let mut start = || -> io::Result<_> {
        let mut file = tempfile::tempfile()?;
        file.write_all(input)?;
        file.rewind()?;
        command.stdin(Stdio::from(file)).output()
    };
    let output = start();
    let program = command.get_program().display();
    let output = output.map_err(|error| Error::Message(format!("cannot run {program}: {error}")))?;
    let messages = String::from_utf8_lossy(&output.stderr).into_owned();
    if output.status.success() {
        return Ok(Output { result: output.stdout, messages });
    }
    let lines = messages.lines().take_while(|line| !line.starts_with("PLEASE submit")).take(COMPLAINT_LINES);
    let lines: String = lines.flat_map(|line| ["\n", line]).collect();
    Err(Error::Message(format!("{program} failed ({}){lines}", output.status)))
}

/// The major release in the answer to `--version`, where `label` stands before it.
pub(crate) fn major_version(answer: &str, label: &str) -> Option<u32> {
    answer.split_once(label)?.1.trim_start().split('.').next()?.parse().ok()
}
