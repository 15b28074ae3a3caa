//! `isel-dump for-plugin`, which only the clang plugin runs. Its `shim.cpp` describes the reply.

use std::fmt::Write;
use std::io::Read;

use clap::ValueEnum;
use flatsel::{Error, Module, Options, Selector, Stage, Subtarget};
use flatsel_debug::symbols::short_name;
use flatsel_debug::waste::{Examiner, Finding};
use flatsel_llc::plugin::{BODY_PREFIX, shim_version};

use crate::cli::OptimiserArgs;
use crate::diagnostic::{Failure, printable};
use crate::output::Output;

/// The arguments.
#[derive(clap::Args)]
pub struct Args {
    /// The version of the shim that the plugin was built from
    #[arg(long)]
    shim: String,
    #[command(flatten)]
    optimiser: OptimiserArgs,
    /// Which rewrite this is
    #[arg(long, value_enum)]
    stage: Pass,
    /// The major release of LLVM
    #[arg(long)]
    llvm: u32,
    /// The target machine's processor
    #[arg(long)]
    processor: Option<String>,
    /// The target machine's features
    #[arg(long, allow_hyphen_values = true, default_value = "")]
    features: String,
    /// Say what becomes of each access
    #[arg(long)]
    remarks: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Pass {
    Early,
    Late,
    /// Early, with no late one to follow
    Only,
}

/// Rewrites the module on standard input. Whatever is wrong with it is a warning, and that part stays as it is.
pub fn run(args: &Args) -> Result<(), Failure> {
    let mut text = Vec::new();
    std::io::stdin().read_to_end(&mut text).map_err(|error| Failure::Message(error.to_string()))?;
    let reply = reply(args, &text);
    Output::write_whole(
        None,
        reply.unwrap_or_else(|cause| warning(&format!("addresses stay as they are: {cause}")).into()),
    )
}

fn warning(text: &str) -> String {
    format!("; warning {}\n", printable(text))
}

fn reply(args: &Args, request: &[u8]) -> Result<Vec<u8>, String> {
    if args.shim != shim_version() {
        return Err("the plugin is of another release of isel-dump; run `isel-dump clang-flags` again".into());
    }
    let end = memchr::memchr(0, request);
    let module = Module::parse(&request[..end.unwrap_or(request.len())])
        .map_err(|error| format!("flatsel cannot read this module: {error}"))?;
    let selector = Selector::new(args.options()).map_err(|error| error.to_string())?;
    let functions: Vec<usize> = (0..module.function_count()).collect();
    let rewrite = selector.rewrite(&module, &functions);

    let mut messages = String::new();
    if args.stage != Pass::Late {
        messages.extend(module.warnings().iter().map(|it| warning(&it.message)));
    }
    // Only the last rewrite speaks of functions, so that nothing is said twice and all of it is about what ships.
    if args.stage != Pass::Early {
        if let Some(error) = rewrite.errors.first() {
            messages += &warning(&describe_errors(&module, error, rewrite.errors.len() - 1));
        }
        if args.remarks {
            let source = end.and_then(|end| Module::parse(&request[end + 1..]).ok());
            let examiner = Examiner::new(selector.options(), &module, source.as_ref()).map_err(|it| it.to_string())?;
            write_remarks(&mut messages, &examiner, &module);
        }
    }
    Ok([messages.into_bytes(), module.patched_bodies(rewrite.patches, BODY_PREFIX)].concat())
}

impl Args {
    fn options(&self) -> Options {
        let stage = match self.stage {
            Pass::Early => Stage::Early,
            Pass::Late => Stage::Late,
            Pass::Only => Stage::BeforeLlc,
        };
        let options = self.optimiser.options();
        // A newer clang has features that flatsel has never heard of, and that is no mistake of the user's.
        let known = self.features.split(',').filter(|it| Subtarget::check_features(&options.patterns, it).is_ok());
        let features = known.collect::<Vec<_>>().join(",");
        let processor = self.processor.clone().filter(|name| name.starts_with("gfx"));
        // A build runs its compilers in parallel already.
        Options { processor, features, stage, jobs: 1, llvm_version: Some(self.llvm), ..options }
    }
}

fn describe_errors(module: &Module<'_>, first: &Error, others: usize) -> String {
    let index = (0..module.function_count()).rfind(|&index| module.function_span(index).start <= first.span().start);
    let name = short_name(&module.function_name(index.unwrap_or(0)));
    let others = if others == 0 { String::new() } else { format!(" and of {others} more") };
    format!("the addresses of `{name}`{others} stay as they are: {first}")
}

fn write_remarks(messages: &mut String, examiner: &Examiner<'_>, module: &Module<'_>) {
    for index in (0..module.function_count()).filter(|&index| !module.is_optnone(index)) {
        for Finding { location, summary, reason, edits, .. } in examiner.findings(index).unwrap_or_default() {
            let (kind, mut text) = match &reason {
                None => ("passed", format!("the {summary} has a scalar base")),
                Some(reason) => ("missed", format!("the {summary} keeps a vector address: {}", reason.text)),
            };
            text.extend(edits.iter().map(|edit| format!("; {}", edit.text)));
            let node = location.map_or("-".into(), |location| location.metadata.to_string());
            let _ = writeln!(messages, "; {kind} {index} {node} {}", printable(&text));
        }
    }
}
