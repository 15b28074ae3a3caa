//! `toyc`: compiles LLVM IR kernels to AMDGPU assembly, and runs them on a simulator.

mod source;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Parser, Subcommand};
use toy_backend::simulator::arguments::{self, TypedArgument, parse_sizes};
use toy_backend::simulator::{Argument, Launch, Program, Trace};
use toy_backend::{Options, Processor, compile};

use source::{Failure, Source};

/// Compiles LLVM IR kernels to AMDGPU assembly, with no help from LLVM.
#[derive(Parser)]
#[command(name = "toyc", version, args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// LLVM IR text, or - for standard input
    #[arg(required = true)]
    file: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    /// Write the assembly here, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Args)]
struct Settings {
    /// gfx942, gfx1100 or gfx1200. A kernel's "target-cpu" wins over it
    #[arg(long, value_name = "CPU")]
    mcpu: Option<Processor>,
    /// Take this kernel alone
    #[arg(long, value_name = "NAME", value_parser = parse_name)]
    function: Option<String>,
    /// 1 selects as LLVM does; 2 first chooses better addresses
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u8).range(1..=2))]
    level: u8,
}

#[derive(Subcommand)]
enum Command {
    /// Compile a kernel, run it on the simulator, and print its buffers
    #[command(after_help = arguments::HELP)]
    Run(Run),
}

#[derive(Args)]
struct Run {
    /// LLVM IR text, or assembly if the name ends in .s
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

fn compile_source(source: &Source, settings: &Settings) -> Result<String, Failure> {
    let options = Options {
        processor: settings.mcpu,
        kernel: settings.function.clone(),
        optimise_addresses: settings.level == 2,
    };
    let assembly = compile(&source.text, &options).map_err(|error| match error.span {
        Some(span) => source.failure(&error.message, span),
        None => error.into(),
    })?;
    if let Some(asked) = settings.mcpu.filter(|&asked| asked != assembly.processor) {
        anstream::eprintln!(
            "warning: \"target-cpu\"=\"{}\" wins over --mcpu={}",
            assembly.processor.name(),
            asked.name()
        );
    }
    Ok(assembly.text)
}

fn run(command: Run) -> Result<String, Failure> {
    let mut source = Source::read(&command.file)?;
    if command.file.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("s")) {
        source = Source {
            text: compile_source(&source, &command.settings)?.into(),
            name: format!("the assembly of {}", source.name),
        };
    }
    let program = Program::parse(&String::from_utf8_lossy(&source.lines())).map_err(|fault| source.fault(fault))?;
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
fn write_whole(path: &Path, text: &str) -> std::io::Result<()> {
    let existing = std::fs::metadata(path).ok().filter(std::fs::Metadata::is_file);
    let Some(existing) = existing else { return std::fs::write(path, text) };
    let path = path.canonicalize()?;
    let mut successor = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    successor.as_file().set_permissions(existing.permissions())?;
    successor.write_all(text.as_bytes())?;
    Ok(successor.persist(path).map(drop)?)
}

fn execute(cli: Cli) -> Result<(), Failure> {
    let text = match cli.command {
        Some(Command::Run(command)) => run(command)?,
        None => compile_source(&Source::read(&cli.file.unwrap_or_default())?, &cli.settings)?,
    };
    match cli.output.filter(|path| path != "-") {
        Some(path) => {
            write_whole(&path, &text).map_err(|error| format!("cannot write {}: {error}", path.display()).into())
        }
        None => match std::io::stdout().write_all(text.as_bytes()) {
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
