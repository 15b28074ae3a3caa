//! Runs llc and the linker.

use std::path::{Path, PathBuf};
use std::process::Command;

use flatsel::Module;

use crate::Error;
use crate::program::{self, Output};

/// The oldest release that reads what flatsel writes.
const OLDEST_LLVM: u32 = 16;

/// An `llc`, with a processor and features for functions that name none of their own.
#[derive(Clone)]
pub struct Llc {
    program: PathBuf,
    version: u32,
    pub(crate) processor: Option<String>,
    features: String,
}

impl Llc {
    /// The program that is named, or else `llc-22` or `llc` on `PATH`. It must be of LLVM 16 or later.
    pub fn find(named: Option<&Path>, processor: Option<&str>, features: &str) -> Result<Self, Error> {
        let program = program::find(named, "llc", "--llc")?;
        let answer = program::run(Command::new(&program).arg("--version"), b"")?.result;
        let shown = program.display();
        match program::major_version(&String::from_utf8_lossy(&answer), "LLVM version") {
            None => Err(Error::Message(format!("{shown} is no llc: its --version names no release of LLVM"))),
            Some(version @ ..OLDEST_LLVM) => Err(Error::Message(format!(
                "{shown} is of LLVM {version}, and flatsel needs {OLDEST_LLVM} or later: name another with --llc"
            ))),
            Some(version) => {
                Ok(Self { program, version, processor: processor.map(String::from), features: features.to_owned() })
            }
        }
    }

    /// Its major release of LLVM.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// What llc writes when it is given `text`.
    pub fn run(&self, text: &[u8], arguments: &[&str]) -> Result<Vec<u8>, Error> {
        Ok(self.run_with_messages(text, arguments)?.result)
    }

    /// The plain IR that llc's selector would get for a front end's IR.
    pub fn prepare(&self, text: &[u8]) -> Result<Vec<u8>, Error> {
        let yaml = self.run(text, &["-stop-before=amdgpu-isel"])?;
        let plain = Module::parse(&yaml).map(|module| module.patched([]));
        plain.map_err(|error| Error::Prepared { text: yaml.clone(), errors: vec![error.into()] })
    }

    pub(crate) fn run_with_messages(&self, text: &[u8], arguments: &[&str]) -> Result<Output, Error> {
        let module = Module::parse(text)?;
        let features = self.features_for(&module)?;
        let mut command = Command::new(&self.program);
        command.args(module.triple().is_none().then_some("-mtriple=amdgcn-amd-amdhsa"));
        command.args(self.processor.iter().map(|name| format!("-mcpu={name}")));
        command.args((!features.is_empty()).then(|| format!("-mattr={features}")));
        command.args(arguments).args(["-o", "-"]);
        let output = program::run(&mut command, text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text))?;
        if output.result.is_empty() {
            let messages = output.messages.trim_end();
            return Err(Error::Message(format!("{} wrote nothing\n{messages}", self.program.display())));
        }
        Ok(output)
    }

    /// The switches to give llc. There `-mattr` wins over a function's `"target-features"`, while in flatsel the
    /// function wins, so a switch that functions overrule is left out.
    fn features_for(&self, module: &Module<'_>) -> Result<String, Error> {
        let switches: Vec<&str> = self.features.split(',').map(str::trim).filter(|it| !it.is_empty()).collect();
        if switches.is_empty() {
            return Ok(String::new());
        }
        let name = |switch: &str| switch.trim_start_matches(['+', '-']).to_owned();
        let attributes: Vec<_> = (0..module.function_count()).map(|index| module.function_attributes(index)).collect();
        let mut kept = Vec::new();
        for switch in switches {
            // For each function that sets this feature itself, whether it sets it the other way.
            let opposes = attributes.iter().map(|attributes| {
                let own = attributes.get("target-features")?.split(',').rfind(|own| name(own) == name(switch))?;
                Some(own.starts_with('-') != switch.starts_with('-'))
            });
            if !opposes.clone().any(|it| it == Some(true)) {
                kept.push(switch);
            } else if opposes.clone().any(|it| it.is_none()) {
                return Err(Error::Message(format!(
                    "the \"target-features\" of some functions overrule --mattr={switch}, and llc cannot apply it to \
                     the others alone: leave it out, or put it in their attributes"
                )));
            }
        }
        Ok(kept.join(","))
    }
}

/// Links an object into a code object, as clang does. Returns that, and the linker's warnings.
///
/// The linker is the one that is named, or else `ld.lld-22` or `ld.lld` on `PATH`.
pub fn link(named: Option<&Path>, object: &[u8]) -> Result<(Vec<u8>, String), Error> {
    let linker = program::find(named, "ld.lld", "--lld")?;
    let failed = |error: std::io::Error| Error::Message(format!("cannot link with {}: {error}", linker.display()));
    let folder = tempfile::tempdir().map_err(failed)?;
    let (from, to) = (folder.path().join("kernel.o"), folder.path().join("kernel.hsaco"));
    std::fs::write(&from, object).map_err(failed)?;
    let output =
        program::run(Command::new(&linker).args(["--no-undefined", "-shared"]).arg(from).arg("-o").arg(&to), b"")?;
    Ok((std::fs::read(to).map_err(failed)?, output.messages))
}
