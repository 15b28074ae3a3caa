//! `toyc`: compiles LLVM IR kernels for AMD GPUs, and runs them on a simulator.

mod source;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use toy_backend::simulator::arguments::{self, TypedArgument, parse_sizes};
use toy_backend::simulator::{Argument, Launch, Program, Trace};
use toy_backend::{Options, Output, Processor, Registers, compile_to};

use source::{Failure, Source};

/// Compiles LLVM IR kernels to AMDGPU assembly or code objects, with no help from LLVM.
#[derive(Parser)]
#[command(name = "toyc", version, args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// LLVM IR as text or bitcode, or - for standard input
    #[arg(required = true)]
    file: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    /// Write here, not to standard output: a code object to a .hsaco file, an object to a .o file, else assembly
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Args)]
struct Settings {
    /// gfx942, gfx950, or one of gfx11 or gfx120x. A kernel's "target-cpu" wins over it
    #[arg(long, value_name = "CPU")]
    mcpu: Option<Processor>,
    /// Take this kernel alone
    #[arg(long, value_name = "NAME", value_parser = parse_name)]
    function: Option<String>,
    /// 1 selects as LLVM does; 2 first chooses better addresses
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..=2))]
    level: u8,
    /// Spill rather than use more VGPRs than this
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(i64::from(Registers::FEWEST_VGPRS)..))]
    max_vgprs: Option<u32>,
    /// Spill rather than use more SGPRs than this
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(i64::from(Registers::FEWEST_SGPRS)..))]
    max_sgprs: Option<u32>,
    /// Follow every value through the register allocation with an independent checker
    #[arg(long)]
    check_allocation: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Compile a kernel, run it on the simulator, and print its buffers
    #[command(after_help = arguments::HELP)]
    Run(Run),
}

#[derive(Args)]
struct Run {
    /// LLVM IR, assembly if the name ends in .s, or a code object if it ends in .hsaco
    file: PathBuf,
    /// One for each of the kernel's arguments, such as i32:4 or 'f32[]:1,2,3,4'
    arguments: Vec<TypedArgument>,
    #[command(flatten)]
    settings: Settings,
    /// The number of workgroups
    #[arg(long, value_name = "X[,Y[,Z]]", default_value = "1", value_parser = parse_sizes)]
    groups: [u32; 3],
    /// The number of work-items in a workgroup
    #[arg(long, value_name = "X[,Y[,Z]]", default_value = "64", value_parser = parse_sizes)]
    group_size: [u32; 3],
    /// The bytes of LDS to add for an array of unstated size
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    dynamic_lds: u32,
    /// Let unwritten registers read as garbage, as llc's code needs
    #[arg(long)]
    allow_unwritten: bool,
    /// Also print how many instructions ran, summed over all waves
    #[arg(long)]
    count: bool,
    /// Stop a workgroup that runs more instructions than this
    #[arg(long, value_name = "COUNT", default_value_t = Launch::DEFAULT_STEP_LIMIT)]
    step_limit: u64,
}

/// A name may be written as in IR, with its `@`.
fn parse_name(text: &str) -> Result<String, std::convert::Infallible> {
    Ok(text.strip_prefix('@').unwrap_or(text).to_owned())
}

/// Reads IR as text or as bitcode. Of a bundle it takes the module for the chosen processor.
fn read_ir(path: &Path, processor: Option<Processor>) -> Result<Source, Failure> {
    let Source { name, text } = Source::read(path)?;
    let mut parts = flatsel_llc::unpack(text, None).map_err(|error| format!("{name}: {error}"))?;
    if parts.len() > 1 {
        parts.retain(|part| {
            part.target.as_deref().and_then(|id| id.split(':').next()) == processor.map(Processor::name)
        });
    }
    let part = parts.pop().ok_or_else(|| format!("{name} is a bundle: choose one of its processors with --mcpu"))?;
    Ok(Source { name, text: part.text })
}

fn compile_file(path: &Path, settings: &Settings, output: Output) -> Result<Vec<u8>, Failure> {
    let source = read_ir(path, settings.mcpu)?;
    let options = Options {
        processor: settings.mcpu,
        kernel: settings.function.clone(),
        optimise_addresses: settings.level == 2,
    };
    let registers =
        Registers { max_vgprs: settings.max_vgprs, max_sgprs: settings.max_sgprs, check: settings.check_allocation };
    let (bytes, processor) =
        compile_to(output, &source.text, &options, registers).map_err(|error| match error.span {
            Some(span) => source.failure(&error.message, span),
            None => error.into(),
        })?;
    if let Some(asked) = settings.mcpu.filter(|&asked| asked != processor) {
        anstream::eprintln!("warning: \"target-cpu\"=\"{}\" wins over --mcpu={}", processor.name(), asked.name());
    }
    Ok(bytes)
}

/// The kind of file that a name stands for.
fn output_named(path: &Path) -> Option<Output> {
    match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "s" => Some(Output::Assembly),
        "o" | "obj" => Some(Output::Object),
        "hsaco" | "co" | "so" => Some(Output::CodeObject),
        _ => None,
    }
}

/// The program to run, and the text that its faults point into.
fn load(path: &Path, settings: &Settings) -> Result<(Program, Source), Failure> {
    let bytes = match output_named(path) {
        Some(Output::Assembly) => {
            let source = Source::read(path)?;
            let program = Program::parse(&String::from_utf8_lossy(&source.lines()));
            return Ok((program.map_err(|fault| source.fault(fault))?, source));
        }
        Some(_) => Source::read(path)?.text,
        None => compile_file(path, settings, Output::CodeObject)?,
    };
    let program = Program::load(&bytes).map_err(|fault| format!("{}: {fault}", path.display()))?;
    let source = Source { name: format!("the code of {}", path.display()), text: program.listing().into() };
    Ok((program, source))
}

fn run(command: Run) -> Result<String, Failure> {
    let (program, source) = load(&command.file, &command.settings)?;
    let names: Vec<_> = program.kernel_names().collect();
    let kernel = match (&command.settings.function, &names[..]) {
        (Some(name), _) => name.as_str(),
        (None, [only]) => only,
        (None, []) => return Err(format!("{} has no kernel", source.name).into()),
        (None, _) => return Err(format!("choose a kernel with --function: {}", names.join(", ")).into()),
    };
    let mut launch = Launch {
        dynamic_lds: command.dynamic_lds,
        allow_unwritten: command.allow_unwritten,
        step_limit: command.step_limit,
        ..Launch::new(
            command.groups,
            command.group_size,
            command.arguments.iter().map(|typed| typed.argument.clone()).collect(),
        )
    };
    let trace = program.run(kernel, &mut launch).map_err(|fault| source.fault(fault))?;
    let mut report = String::new();
    for (index, (argument, parameter)) in launch.arguments.iter().zip(program.parameters(kernel)?).enumerate() {
        if let Argument::Buffer(bytes) = argument {
            let name =
                if parameter.name.is_empty() { format!("argument {}", index + 1) } else { parameter.name.clone() };
            report += &format!("{name} = [{}]\n", command.arguments[index].element.show(bytes));
        }
    }
    if command.count {
        let Trace { steps, vector, scalar, memory, .. } = trace;
        report += &format!("executed: {vector} vector, {scalar} scalar, {memory} memory, {steps} in all\n");
    }
    Ok(report)
}

/// A file is replaced only once its successor is whole. A device or a pipe is written as it is.
///
/// Nothing is synced to the disk, which would take a third of a small kernel's time.
fn write_whole(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let existing = std::fs::metadata(path).ok().filter(std::fs::Metadata::is_file);
    let Some(existing) = existing else { return std::fs::write(path, bytes) };
    let path = path.canonicalize()?;
    let mut successor = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    successor.as_file().set_permissions(existing.permissions())?;
    successor.write_all(bytes)?;
    Ok(successor.persist(path).map(drop)?)
}

fn execute(cli: Cli) -> Result<(), Failure> {
    let bytes = match cli.command {
        Some(Command::Run(command)) => run(command)?.into_bytes(),
        None => {
            let output = cli.output.as_deref().and_then(output_named).unwrap_or(Output::Assembly);
            compile_file(&cli.file.unwrap_or_default(), &cli.settings, output)?
        }
    };
    match cli.output.filter(|path| path != "-") {
        Some(path) => {
            write_whole(&path, &bytes).map_err(|error| format!("cannot write {}: {error}", path.display()).into())
        }
        None => match std::io::stdout().write_all(&bytes) {
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(()),
        },
    }
}

#[global_allocator]
static ALLOCATOR: flatsel_alloc::HugePages = flatsel_alloc::HugePages;

fn main() -> ExitCode {
    // llc spells it with one dash.
    let words = std::env::args_os().map(|word| match word.to_str() {
        Some(text) if text == "-mcpu" || text.starts_with("-mcpu=") => format!("-{text}").into(),
        _ => word,
    });
    match execute(Cli::parse_from(words)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure(report)) => {
            anstream::eprintln!("{report}");
            ExitCode::FAILURE
        }
    }
}
