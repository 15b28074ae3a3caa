//! The listing with several `--mcpu` values: each access, with a row for each processor.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::ControlFlow;

use flatsel::amdgpu::AtomicStrategy;
use flatsel::dag::{Function, Quoted, Span};
use flatsel::{Error, Options, Selection, Selector, Worker};
use flatsel_debug::address::describe_address;
use flatsel_debug::experiments::for_any_processor;

use crate::cli::{RunArgs, TargetArgs};
use crate::diagnostic::{Failure, printable, report_error};
use crate::input::Input;
use crate::listing::without_attachments;
use crate::run::{File, each_file};
use crate::setup;

/// Runs the command. A table of one processor would be no table, so the functions' own processors are set aside.
pub fn run(args: &RunArgs) -> Result<(), Failure> {
    let options = setup::options(&TargetArgs { mcpu: Vec::new(), ..args.target.clone() }, &args.selection)?;
    let selector = |name: &String| Selector::new(Options { processor: Some(name.clone()), ..options.clone() });
    let selectors = args.target.mcpu.iter().map(selector).collect::<Result<Vec<_>, _>>()?;
    let mut output = args.output.open()?;
    each_file(args, |file| {
        let File { input, module, .. } = *file;
        let work = |_: &mut Worker<'_>, batch: &[usize]| {
            let (mut text, mut errors) = (String::new(), Vec::new());
            for &index in batch {
                match module.function(index) {
                    Ok(function) => write_table(&mut text, input, &function, &selectors, &mut errors),
                    Err(error) => errors.push(error.into()),
                }
            }
            (text, errors)
        };
        let mut outcome = Ok(());
        let stopped = selectors[0].for_each(module, &file.functions, work, |(text, errors)| {
            for error in &errors {
                outcome = Err(Failure::Reported);
                file.progress.pause(|| report_error(input, error));
            }
            file.progress.pause(|| output.write(text)).err().map_or(ControlFlow::Continue(()), ControlFlow::Break)
        });
        stopped.break_value().map_or(outcome, Err)
    })?;
    output.finish()
}

/// The instruction and the address of each piece of each access.
fn cells(selection: &Selection) -> Vec<(Span, String, String)> {
    let function = &selection.function;
    let expansions = selection.report.atomics.iter().filter(|decision| decision.strategy != AtomicStrategy::Native);
    let expansions = expansions.filter_map(|it| {
        Some((function.origins()[it.origin?].span, format!("({})", it.strategy.describe()), String::new()))
    });
    let pieces = selection.accesses().filter_map(|access| {
        let (instruction, address) = match &access.address {
            Some(address) => (address.instruction.name().to_owned(), describe_address(function, address)),
            None => (format!("({})", access.family.name()), String::new()),
        };
        Some((access.origin?.span, instruction, address))
    });
    expansions.chain(pieces).collect()
}

fn write_table(text: &mut String, input: &Input, function: &Function, selectors: &[Selector], errors: &mut Vec<Error>) {
    let mut rows: BTreeMap<Span, Vec<(&str, String, String)>> = BTreeMap::new();
    for selector in selectors {
        let processor = selector.options().processor.as_deref().unwrap_or_default();
        match selector.select(for_any_processor(function)) {
            Ok(selection) => {
                for (span, name, address) in cells(&selection) {
                    rows.entry(span).or_default().push((processor, name, address));
                }
            }
            Err(error) => errors.push(error),
        }
    }
    let all = || rows.values().flatten();
    let first = all().map(|row| row.0.len()).max().unwrap_or(0);
    let second = all().filter(|row| !row.2.is_empty()).map(|row| row.1.len()).max().unwrap_or(0);
    let _ = writeln!(text, "@{}", Quoted(&function.name));
    for (&span, rows) in &rows {
        let _ = writeln!(text, "{:>5} | {}", input.line_at(span.start).0, without_attachments(&input.text(span)));
        for (processor, name, address) in rows {
            let _ = writeln!(
                text,
                "{}",
                printable(format!("        {processor:first$}  {name:second$}  {address}").trim_end())
            );
        }
    }
    text.push('\n');
}
