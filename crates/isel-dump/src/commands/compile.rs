//! `isel-dump compile`

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use flatsel::{Level, Module};
use flatsel_llc::Job;

use crate::cli::{SelectionArgs, TargetArgs};
use crate::diagnostic::{Failure, printable, relay, report_warnings, warn};
use crate::input::Input;
use crate::output::Output;
use crate::rewrite::warn_of_unwritten;
use crate::setup::FunctionFilter;
use crate::{llc, setup};

const EXAMPLES: &str = "\
Examples:
  isel-dump compile --mcpu=gfx942 kernel.ll -o kernel.s
  isel-dump compile --mcpu=gfx942 --assume-32bit-offsets kernel.ll -o kernel.hsaco
  isel-dump compile --mcpu=gfx1100 kernel.ll -o kernel.o -- -verify-machineinstrs";

/// The arguments.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A front end's LLVM IR, as text or bitcode; - is standard input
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
    /// Keep the IR after the early rewrite, after llc's IR passes, and after the late rewrite in this folder
    #[arg(long, value_name = "FOLDER")]
    save_temps: Option<PathBuf>,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    selection: SelectionArgs,
    /// More arguments for llc, which each of its runs gets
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
}

/// Refuses what would make the two runs of llc differ from one, or from what the addresses were chosen for.
pub fn check_llc_arguments(selection: &SelectionArgs, llc_arguments: &[String]) -> Result<(), Failure> {
    if selection.prepare {
        return Err(Failure::Usage("this command runs llc's IR passes itself: leave out --prepare".into()));
    }
    for argument in llc_arguments {
        let advice = match argument.trim_start_matches('-').split('=').next().unwrap_or_default() {
            _ if !argument.starts_with('-') => continue,
            "mcpu" | "mattr" | "filetype" | "o" => "give it before the `--`",
            "start-before" | "start-after" | "stop-before" | "stop-after" | "run-pass" => {
                "this command stops and starts llc itself"
            }
            _ => continue,
        };
        return Err(Failure::Usage(format!("llc cannot be given {}: {advice}", printable(argument))));
    }
    Ok(())
}

/// Fails if llc's IR passes have run on a module, because running them again would break it.
pub fn require_front_end(input: &Input, module: &Module<'_>) -> Result<(), Failure> {
    if input.is_prepared(module) {
        return Err(Failure::Message(format!(
            "{} has been through llc's IR passes, and running them again would break it: give this command the front \
             end's IR, or use --emit=llvm and compile the result as you would have compiled this file",
            input.name
        )));
    }
    Ok(())
}

/// Compiles one file through llc, with better addresses.
pub fn run(args: &Args) -> Result<(), Failure> {
    check_llc_arguments(&args.selection, &args.llc_arguments)?;
    let file_type = args.file_type()?;
    let input = Input::read_one(&args.file, &args.target, &args.selection)?;
    let module = input.parse()?;
    require_front_end(&input, &module)?;
    report_warnings(&input, &module);
    let mut filter = FunctionFilter::new(&args.selection.function);
    filter.pick(&module);
    filter.finish()?;
    let selector = setup::selector(&args.target, &args.selection)?;
    let job = Job {
        options: selector.options(),
        llc_arguments: &args.llc_arguments,
        file_type: match file_type {
            FileType::Asm => flatsel_llc::FileType::Assembly,
            FileType::Obj | FileType::Hsaco => flatsel_llc::FileType::Object,
        },
        is_wanted: &|name| filter.accepts(name),
    };
    if job.options.level != Level::O1 && !job.llc_optimises() {
        warn("llc is asked to optimise below -O2, so the addresses stay as they are");
    }
    let llc = llc::find(&args.target, &args.selection)?;
    let compiled = job.run(&llc, &input.bytes).map_err(|error| llc::failure(&input, error))?;
    relay(&compiled.messages);
    warn_of_unwritten(&input, compiled.unwritten);
    if let (Some(folder), Some(steps)) = (&args.save_temps, &compiled.steps) {
        std::fs::create_dir_all(folder)
            .map_err(|error| Failure::Message(format!("cannot make {}: {error}", folder.display())))?;
        for (name, text) in ["early.ll", "prepared.ll", "late.ll"].into_iter().zip(steps) {
            Output::write_whole(Some(&folder.join(name)), text)?;
        }
    }
    if file_type != FileType::Hsaco {
        return Output::write_whole(args.output.as_deref(), compiled.code);
    }
    let (code, messages) =
        flatsel_llc::link(args.lld.as_deref(), &compiled.code).map_err(|error| llc::failure(&input, error))?;
    relay(&messages);
    Output::write_whole(args.output.as_deref(), code)
}
