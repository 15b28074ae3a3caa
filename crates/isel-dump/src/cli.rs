//! The command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};
use flatsel::amdgpu::{Rule, split_target_id};
use flatsel::matcher::closest_name;
use flatsel::{Level, Options};

use crate::commands::Command;
use crate::diagnostic::Failure;
use crate::output::Output;

const EXAMPLES: &str = "\
Examples:
  isel-dump --mcpu=gfx942 kernel.ll                            list each access with its instruction
  isel-dump --mcpu=gfx1100 -O1 --emit=mir kernel.ll            LLVM 22's choices, as MIR
  isel-dump --mcpu=gfx900,gfx942,gfx1200 kernel.ll             the same accesses on three processors
  isel-dump explain --mcpu=gfx942 kernel.ll --line=12          why this access got its instruction
  isel-dump --mcpu=gfx942 --emit=html kernel.ll -o kernel.html  all of that, as a page
  isel-dump report build/*.ll                                  what a project gains, and where it could gain more
  clang++ -O3 --offload-arch=gfx942 $(isel-dump clang-flags) app.hip";

/// Selects FLAT, GLOBAL and SCRATCH instructions for AMDGPU LLVM IR.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, arg_required_else_help = true)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub dump: DumpArgs,
}

/// The same without subcommands, which take longer to set up than a small file takes to select.
/// Whatever this does not accept goes to [`Cli`], which has the help and the messages.
#[derive(Parser)]
struct Plain {
    #[command(flatten)]
    dump: DumpArgs,
}

/// The arguments of the command without a subcommand.
#[derive(Args)]
pub struct DumpArgs {
    /// What to print
    #[arg(long, value_enum, default_value_t = Emit::Listing)]
    pub emit: Emit,
    #[command(flatten)]
    pub run: RunArgs,
}

/// The arguments of every command that selects the functions of some files.
#[derive(Args, Clone)]
pub struct RunArgs {
    /// LLVM IR, as text or bitcode; - is standard input
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    pub target: TargetArgs,
    #[command(flatten)]
    pub selection: SelectionArgs,
}

/// The argument that says where results go.
#[derive(Args, Clone)]
pub struct OutputArgs {
    /// Write to this file, and not to standard output
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    path: Option<PathBuf>,
}

impl OutputArgs {
    /// Opens the destination.
    pub fn open(&self) -> Result<Output, Failure> {
        Output::open(self.path.as_deref())
    }

    /// Writes all that the destination is to hold.
    pub fn write_whole(&self, text: String) -> Result<(), Failure> {
        Output::write_whole(self.path.as_deref(), text)
    }
}

/// The arguments that choose a processor and its patterns.
#[derive(Args, Clone)]
pub struct TargetArgs {
    /// The processor or target id, for functions that have no "target-cpu"; with several, the listing is a table across them
    #[arg(long, value_name = "CPU", value_delimiter = ',')]
    pub mcpu: Vec<String>,
    /// Features to switch on or off, such as +enable-flat-scratch,-sramecc
    #[arg(long, value_name = "+A,-B", allow_hyphen_values = true)]
    pub mattr: Vec<String>,
    /// A .td file to add to the stock patterns, or a folder to use in their place
    #[arg(long, value_name = "FILE.td")]
    pub patterns: Vec<PathBuf>,
}

impl TargetArgs {
    /// The processor, for a command that takes one at most.
    pub fn processor(&self) -> Result<Option<&str>, Failure> {
        match &self.mcpu[..] {
            [first, rest @ ..] if rest.iter().any(|other| other != first) => {
                Err(Failure::Usage("several --mcpu values go only with the listing, without --prepare".into()))
            }
            all => Ok(all.first().map(|id| split_target_id(id).0)),
        }
    }

    /// The switches of `--mattr`, after those of a target id.
    pub fn features(&self) -> String {
        let own = self.mcpu.first().map(|id| split_target_id(id).1).filter(|switches| !switches.is_empty());
        own.iter().chain(&self.mattr).map(String::as_str).collect::<Vec<_>>().join(",")
    }
}

/// The arguments that say what the address optimiser may do. `clang-flags` hands them on to the plugin as they are.
#[derive(Args, Clone)]
pub struct OptimiserArgs {
    /// 1 makes LLVM 22's choices; 2 first finds better addresses; 3 is the same as 2
    #[arg(short = 'O', value_name = "LEVEL", default_value = "2", value_parser = level_parser(), overrides_with = "level")]
    pub level: Level,
    /// Promise that each access lies at an offset in [0, 4 GiB) from the uniform pointer that it derives from
    #[arg(long = "assume-32bit-offsets")]
    pub assume_32bit_offsets: bool,
    /// Compile as that promise does, but trap at an access that breaks it
    #[arg(long = "check-32bit-offsets", conflicts_with = "assume_32bit_offsets")]
    pub check_32bit_offsets: bool,
}

impl OptimiserArgs {
    /// The default options, with these settings.
    pub fn options(&self) -> Options {
        Options {
            level: self.level,
            assume_32bit_offsets: self.assume_32bit_offsets || self.check_32bit_offsets,
            check_32bit_offsets: self.check_32bit_offsets,
            ..Options::default()
        }
    }
}

/// The arguments that say what to select, and how.
#[derive(Args, Clone)]
pub struct SelectionArgs {
    #[command(flatten)]
    pub optimiser: OptimiserArgs,
    /// Only the function with this symbol or demangled name
    #[arg(long, value_name = "NAME")]
    pub function: Vec<String>,
    /// First run llc's IR passes, to see the IR that its selector gets
    #[arg(long)]
    pub prepare: bool,
    /// Whether llc's IR passes have run on the input [default: as their traces in it show]
    #[arg(long, value_enum, value_name = "KIND")]
    pub ir: Option<Ir>,
    /// The llc to run [default: llc-22 or llc on PATH]
    #[arg(long, value_name = "PROGRAM")]
    pub llc: Option<PathBuf>,
    /// Switch a combine off
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = rule_parser(), hide_short_help = true)]
    pub disable: Vec<Rule>,
    /// How many threads to use [default: one for each core]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<usize>,
}

/// How far IR has come.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Ir {
    /// As a front end writes it
    FrontEnd,
    /// As llc's selector gets it
    Prepared,
}

/// The forms of output.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Emit {
    /// Each access with its instruction, address mode and pattern
    Listing,
    /// Machine instructions, in LLVM's syntax
    Mir,
    /// The DAG that the patterns are matched on
    Dag,
    /// That DAG as a Graphviz graph, with each pattern's instructions
    Dot,
    /// Each access with its explanation, for programs
    Json,
    /// The same as one page to browse
    Html,
    /// The input with better addresses, to be compiled as the input would be; `compile` does it all for you
    Llvm,
}

fn level_parser() -> impl TypedValueParser<Value = Level> {
    PossibleValuesParser::new(["1", "2", "3"]).map(|level| if level == "1" { Level::O1 } else { Level::O2 })
}

fn rule_parser() -> impl TypedValueParser<Value = Rule> {
    let names = Rule::ALL.iter().map(|rule| PossibleValue::new(rule.name()).help(rule.summary()));
    PossibleValuesParser::new(names).try_map(|name| Rule::from_name(&name).ok_or("no such rule"))
}

impl Cli {
    /// Reads the arguments, or prints usage and exits.
    pub fn from_environment() -> Self {
        let mut arguments: Vec<_> = std::env::args_os().map(with_two_dashes).collect();
        // Options may stand before a subcommand, as long as they are written with `=`.
        let is_option = |argument: &OsString| {
            argument.to_str().is_some_and(|it| it.starts_with("--") && it.contains('=') || it.starts_with("-O"))
        };
        let is_subcommand = |word: &str| word == "help" || Command::has_subcommand(word);
        let options = arguments.iter().skip(1).take_while(|argument| is_option(argument)).count();
        if arguments.get(1 + options).and_then(|word| word.to_str()).is_some_and(is_subcommand) {
            arguments[1..=1 + options].rotate_right(1);
        } else if let Ok(Plain { dump }) = Plain::try_parse_from(&arguments) {
            if let Some(meant) = misspelt_subcommand(&dump.run.files[0]) {
                let message =
                    format!("there is no file or command `{}`; did you mean `{meant}`?", dump.run.files[0].display());
                Self::command().error(ErrorKind::InvalidSubcommand, message).exit();
            }
            return Self { command: None, dump };
        }
        Self::parse_from(arguments)
    }
}

/// The subcommand that a bare word is a slip for, if no file has that name.
fn misspelt_subcommand(path: &Path) -> Option<String> {
    let word = path.to_str().filter(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic()) && !path.exists())?;
    closest_name(word, Cli::command().get_subcommands().filter(|it| !it.is_hide_set()).map(clap::Command::get_name))
        .map(String::from)
}

/// llc spells these two options with one dash.
fn with_two_dashes(argument: OsString) -> OsString {
    let name = argument.to_str().map(|text| text.split_once('=').map_or(text, |(name, _)| name));
    if matches!(name, Some("-mcpu" | "-mattr")) {
        [OsString::from("-"), argument].into_iter().collect()
    } else {
        argument
    }
}
