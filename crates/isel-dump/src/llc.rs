//! Runs LLVM's `llc`, the optional companion of `compare`, `compile` and `--prepare`.

use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use flatsel::Module;

use crate::cli::TargetArgs;
use crate::diagnostic::{Failure, printable};
use crate::input::Input;

/// How many lines of llc's complaint a message repeats.
const COMPLAINT_LINES: usize = 6;

/// An `llc`, with the processor and features that the command line asks for.
pub struct Llc {
    program: PathBuf,
    target: Vec<String>,
}

/// The LLVM program that `option` names, or else `stem-22` or `stem` on `PATH`.
pub fn find_program(named: Option<&Path>, stem: &str, option: &str) -> Result<PathBuf, Failure> {
    let on_path = |name: &str| {
        let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
        std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(&file)).find(|path| path.is_file())
    };
    named.map(Path::to_owned).or_else(|| on_path(&format!("{stem}-22"))).or_else(|| on_path(stem)).ok_or_else(|| {
        Failure::Message(format!(
            "found neither {stem}-22 nor {stem} on PATH: install LLVM 22, or name the program with {option}"
        ))
    })
}

impl Llc {
    /// The program that `--llc` names, or else `llc-22` or `llc` on `PATH`.
    pub fn find(named: Option<&Path>, target: &TargetArgs) -> Result<Self, Failure> {
        let program = find_program(named, "llc", "--llc")?;
        let processor = target.processor()?.map(|name| format!("-mcpu={name}"));
        Ok(Self {
            program,
            target: processor.into_iter().chain(target.mattr.iter().map(|it| format!("-mattr={it}"))).collect(),
        })
    }

    /// What llc writes when it is given `text`. `name` stands for the text in messages.
    pub fn run(&self, name: &str, text: &[u8], arguments: &[&str]) -> Result<Vec<u8>, Failure> {
        let has_triple = Module::parse(text).is_ok_and(|module| module.triple().is_some());
        let run = || -> io::Result<_> {
            let mut file = tempfile::tempfile()?;
            file.write_all(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text))?;
            file.rewind()?;
            let mut command = Command::new(&self.program);
            command.args((!has_triple).then_some("-mtriple=amdgcn-amd-amdhsa")).args(&self.target).args(arguments);
            command.args(["-o", "-"]).stdin(Stdio::from(file)).output()
        };
        let program = self.program.display();
        let output = run().map_err(|error| Failure::Message(format!("cannot run {program}: {error}")))?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let complaint = String::from_utf8_lossy(&output.stderr);
        let lines = complaint.lines().take_while(|line| !line.starts_with("PLEASE submit")).take(COMPLAINT_LINES);
        let lines: String = lines.map(|line| format!("\n{}", printable(line))).collect();
        Err(Failure::Message(format!("{program} failed on {name} ({}){lines}", output.status)))
    }

    /// The plain IR that llc's selector would get for `input`.
    pub fn prepare(&self, input: Input) -> Result<Input, Failure> {
        let is_wrapped = Module::parse(&input.bytes).is_ok_and(|module| module.is_yaml());
        if is_wrapped {
            return Ok(Input::new(&input.name, unwrap_yaml(&input.bytes)));
        }
        if input.name.ends_with(".isel.ll") {
            return Ok(input);
        }
        let wrapped = self.run(&input.name, &input.bytes, &["-stop-before=amdgpu-isel"])?;
        Ok(Input::new(&format!("{} (prepared)", input.name), unwrap_yaml(&wrapped)))
    }
}

/// The module in the first document, which is a block of text indented by two.
fn unwrap_yaml(yaml: &[u8]) -> Vec<u8> {
    let lines = yaml.split_inclusive(|&byte| byte == b'\n').skip_while(|line| !line.starts_with(b" "));
    let block = lines.take_while(|line| !line.starts_with(b"...") && !line.starts_with(b"---"));
    block.flat_map(|line| line.strip_prefix(b"  ").unwrap_or(line)).copied().collect()
}
