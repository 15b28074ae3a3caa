//! `isel-dump compile`

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::ValueEnum;
use flatsel::{Module, Selector};

use crate::cli::{SelectionArgs, TargetArgs};
use crate::diagnostic::{Failure, printable, report_error};
use crate::input::Input;
use crate::llc::{Llc, find_program};
use crate::output::Output;
use crate::setup::FunctionFilter;
use crate::{rewrite, setup};

/// llc is stopped and started again here: after its last IR pass that reshapes addresses, and before it orders
/// functions callee first.
const CUT: &str = "amdgpu-perf-hint";

const EXAMPLES: &str = "\
Examples:
  isel-dump compile --mcpu=gfx942 kernel.ll -o kernel.s
  isel-dump compile --mcpu=gfx942 --assume-32bit-offsets kernel.ll -o kernel.hsaco
  isel-dump compile --mcpu=gfx1100 kernel.ll -o kernel.o -- -verify-machineinstrs";

/// The arguments.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A front end's LLVM IR, as text; - is standard input
    #[arg(value_name = "FILE")]
    file: PathBuf,
    /// The file to write: .s, .o or .hsaco [default: assembly on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What to write, whatever the file is called
    #[arg(long, value_enum)]
    filetype: Option<FileType>,
    /// The linker of code objects [default: ld.lld-22 or ld.lld on PATH]
    #[arg(long, value_name = "PROGRAM")]
    lld: Option<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    selection: SelectionArgs,
    /// More arguments for llc, which both of its runs get
    #[arg(last = true, value_name = "LLC_ARGUMENT")]
    llc_arguments: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum FileType {
    /// Assembly
    Asm,
    /// A relocatable object
    Obj,
    /// A code object that the runtime can load
    Hsaco,
}

impl Args {
    fn file_type(&self) -> Result<FileType, Failure> {
        let named = self.output.as_deref().filter(|&path| path != Path::new("-") && !path.starts_with("/dev"));
        match (self.filetype, named.map(|path| path.extension().and_then(|it| it.to_str()))) {
            (Some(chosen), _) => Ok(chosen),
            (_, None | Some(Some("s" | "S" | "asm" | "amdgcn"))) => Ok(FileType::Asm),
            (_, Some(Some("o" | "obj"))) => Ok(FileType::Obj),
            (_, Some(Some("hsaco" | "co"))) => Ok(FileType::Hsaco),
            _ => Err(Failure::Usage("name the output .s, .o or .hsaco, or say which it is with --filetype".into())),
        }
    }

    /// Refuses what would make the two runs of llc differ from one, or from what the addresses were chosen for.
    fn check(&self) -> Result<(), Failure> {
        if self.selection.prepare {
            return Err(Failure::Usage("compile runs llc's IR passes itself: leave out --prepare".into()));
        }
        for argument in &self.llc_arguments {
            let advice = match argument.trim_start_matches('-').split('=').next().unwrap_or_default() {
                _ if !argument.starts_with('-') => continue,
                "mcpu" | "mattr" | "filetype" | "o" => "give it before the `--`",
                "start-before" | "start-after" | "stop-before" | "stop-after" | "run-pass" => {
                    "compile stops and starts llc itself"
                }
                "O0" => "llc has no pass to stop at when it does not optimise",
                _ => continue,
            };
            return Err(Failure::Usage(format!("llc cannot be given {}: {advice}", printable(argument))));
        }
        Ok(())
    }
}

/// Runs llc up to the cut, rewrites the addresses, and runs the rest of llc with the same arguments.
pub fn run(args: &Args) -> Result<(), Failure> {
    args.check()?;
    let file_type = args.file_type()?;
    let input = Input::read(&args.file)?;
    let module = input.parse()?;
    if module.is_prepared() {
        return Err(Failure::Message(format!(
            "{} has been through llc's IR passes, and running them again would break it: give compile the front \
             end's IR, or use --emit=llvm and compile the result as you would have compiled this file",
            input.name
        )));
    }
    let mut filter = FunctionFilter::new(&args.selection.function);
    filter.pick(&module);
    filter.finish()?;
    let selector = setup::selector(&args.target, &args.selection)?;
    let target = TargetArgs { mcpu: vec![processor(&selector, &input, &module)?], ..args.target.clone() };
    let llc = Llc::find(args.selection.llc.as_deref(), &target)?;
    let run = |text: &[u8], own: &[&str]| {
        let arguments: Vec<&str> = args.llc_arguments.iter().map(String::as_str).chain(own.iter().copied()).collect();
        llc.run(&input.name, text, &arguments)
    };

    let prepared =
        Input::new(&format!("{} (prepared)", input.name), run(&input.bytes, &[&format!("-stop-before={CUT}")])?);
    let module = prepared.parse()?;
    let patches =
        rewrite::patches(&selector, &prepared, &module, &FunctionFilter::new(&args.selection.function).pick(&module))?;
    let llc_type = if file_type == FileType::Asm { "-filetype=asm" } else { "-filetype=obj" };
    // A restarted llc knows a little less than one that runs through, so it is restarted only for a reason.
    let code = if patches.iter().all(|patch| patch.accesses() == 0) {
        run(&input.bytes, &[llc_type])?
    } else {
        run(&module.patched(patches), &[llc_type, &format!("-start-before={CUT}")])?
    };
    let code = if file_type == FileType::Hsaco { link(args.lld.as_deref(), &code)? } else { code };
    Output::write_whole(args.output.as_deref(), code)
}

/// The processor that the whole file is marked with: that of its first function.
fn processor(selector: &Selector, input: &Input, module: &Module<'_>) -> Result<String, Failure> {
    if module.function_count() == 0 {
        return selector.options().processor.clone().ok_or(Failure::Message("name a processor with --mcpu".into()));
    }
    let target = module.function(0).map_err(Into::into).and_then(|function| selector.worker().target(&function));
    target.map(|target| target.name().to_owned()).map_err(|error| {
        report_error(input, &error);
        Failure::Reported
    })
}

fn link(named: Option<&Path>, object: &[u8]) -> Result<Vec<u8>, Failure> {
    let linker = find_program(named, "ld.lld", "--lld")?;
    let run = || -> io::Result<_> {
        let folder = tempfile::tempdir()?;
        let (from, to) = (folder.path().join("kernel.o"), folder.path().join("kernel.hsaco"));
        std::fs::write(&from, object)?;
        let output = Command::new(&linker).arg("-shared").arg(&from).arg("-o").arg(&to).output()?;
        if output.status.success() {
            return std::fs::read(to);
        }
        Err(io::Error::other(printable(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default())))
    };
    run().map_err(|error| Failure::Message(format!("cannot link with {}: {error}", linker.display())))
}
