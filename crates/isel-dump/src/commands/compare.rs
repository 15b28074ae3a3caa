//! `isel-dump compare`

use std::fmt::Write;

use clap::builder::styling::{AnsiColor, Style};
use flatsel::{Error, Selection};
use flatsel_debug::compare::{Choice, Comparison, compare, read_mir};

use crate::cli::RunArgs;
use crate::diagnostic::{Failure, printable, report_error};
use crate::input::Input;
use crate::listing::without_attachments;
use crate::run::each_file;
use crate::{llc, setup};

const EXAMPLES: &str = "\
Examples:
  isel-dump compare --mcpu=gfx942 kernel.ll                       what -O2 gains over llc
  isel-dump compare --mcpu=gfx942 -O1 --differences kernels/*.ll  where -O1 departs from llc";

/// The arguments.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Show only the accesses on which the two differ
    #[arg(long)]
    differences: bool,
    #[command(flatten)]
    run: RunArgs,
}

/// Prints both choices for each access, and how many agree. A difference is no failure.
pub fn run(args: &Args) -> Result<(), Failure> {
    let selector = setup::selector(&args.run.target, &args.run.selection)?;
    let llc = llc::find(&args.run.target, &args.run.selection)?;
    let mut output = args.run.output.open()?;
    let style = if output.is_coloured() { AnsiColor::Yellow.on_default() } else { Style::new() };
    let (mut agreeing, mut total, mut compared) = (0, 0, false);
    let mut prepared = args.run.clone();
    prepared.selection.prepare = true;
    let outcome = each_file(&prepared, |file| {
        let (input, module) = (file.input, file.module);
        // With no processor, llc would go on with one that has no FLAT instructions.
        if let Some(Ok(first)) = file.functions.first().map(|&index| file.module.function(index)) {
            selector.worker().target(&first).map_err(|error| {
                report_error(input, &error);
                Failure::Reported
            })?;
        }
        let mir = llc.run(&input.bytes, &["-start-before=amdgpu-isel", "-stop-after=amdgpu-isel"]);
        let mir = mir.map_err(|error| llc::failure(input, error))?;
        let theirs = read_mir(&String::from_utf8_lossy(&mir));
        compared = true;
        let add = |index, outcome: Result<&Selection, &Error>, all: &mut Vec<_>| {
            let theirs = |selection: &Selection| theirs.get(&selection.function.name).map_or(&[][..], Vec::as_slice);
            if let (Ok(selection), Ok(source)) = (outcome, module.function(index)) {
                all.push(compare(&source, selection, theirs(selection)));
            }
        };
        file.each_selection(&selector, add, |comparisons| {
            comparisons.iter().try_for_each(|comparison| {
                (agreeing, total) = (agreeing + comparison.agreeing, total + comparison.total);
                output.write(render(input, comparison, args.differences, style))
            })
        })
    });
    let share = if total == 0 { String::new() } else { format!(" ({:.2}%)", 100.0 * agreeing as f64 / total as f64) };
    if compared {
        output.write(format!("{agreeing} of {total} FLAT-family instructions agree{share}\n"))?;
    }
    outcome.and_then(|()| output.finish())
}

fn render(input: &Input, comparison: &Comparison, only_differences: bool, different: Style) -> String {
    let rows: Vec<_> = comparison.rows.iter().filter(|row| !only_differences || !row.agrees()).collect();
    if rows.is_empty() && (only_differences || comparison.expanded == 0) {
        return String::new();
    }
    let cell = |choice: &Option<Choice>| choice.as_ref().map_or("-".into(), |choice| printable(&choice.to_string()));
    let width = rows.iter().map(|row| cell(&row.ours).len()).max().unwrap_or(0).max("flatsel".len());
    let Comparison { name, agreeing, total, .. } = comparison;
    let mut text =
        format!("{name} in {}: {agreeing} of {total} agree\n        {:width$}     llc\n", input.name, "flatsel");
    for rows in rows.chunk_by(|a, b| a.span == b.span) {
        let _ = match rows[0].span {
            Some(span) => {
                writeln!(text, "{:>5} | {}", input.line_at(span.start).0, without_attachments(&input.text(span)))
            }
            None => writeln!(text, "      | with no counterpart"),
        };
        for row in rows {
            let (mark, style) = if row.agrees() { ("= ", Style::new()) } else { ("!=", different) };
            let _ = writeln!(text, "        {style}{:width$}  {mark} {}{style:#}", cell(&row.ours), cell(&row.theirs));
        }
    }
    if comparison.expanded > 0 {
        let atomics = flatsel_debug::text::count(comparison.expanded, "atomic");
        let _ = writeln!(text, "        note: llc expanded {atomics} into a loop before any pattern could see it");
    }
    text + "\n"
}
