//! `isel-dump explain`

use std::fmt::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::builder::styling::{AnsiColor, Style};
use flatsel::dag::Quoted;
use flatsel::matcher::Pattern;
use flatsel_debug::explain::{Explainer, SourceText};
use flatsel_debug::patterns::{complexity_sum, places, title};
use flatsel_debug::report::{Access, Function, Piece};
use flatsel_debug::text::count;

use crate::cli::RunArgs;
use crate::diagnostic::{Failure, printable};
use crate::listing::without_attachments;
use crate::run::{File, each_file};
use crate::setup;

const EXAMPLES: &str = "\
Examples:
  isel-dump explain --mcpu=gfx942 kernel.ll --function=saxpy
  isel-dump explain --mcpu=gfx942 -O1 kernel.ll --line=12     why llc chooses as it does";

/// The arguments.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Only the accesses on this line of the IR
    #[arg(long, value_name = "N")]
    line: Option<usize>,
    /// List every pattern that ranks higher, even those for other kinds of access
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    run: RunArgs,
}

/// Prints the explanations. With `--line`, it fails if no access is there.
pub fn run(args: &Args) -> Result<(), Failure> {
    let mut explainer = Explainer::new(setup::options(&args.run.target, &args.run.selection)?)?;
    (explainer.lists_all, explainer.gives_trees) = (args.all, false);
    let selector = explainer.selector();
    let patterns: Vec<_> = selector.options().patterns.patterns().map(|pattern| (pattern, OnceLock::new())).collect();
    let mut output = args.run.output.open()?;
    let (coloured, found) = (output.is_coloured(), AtomicBool::new(false));
    each_file(&args.run, |file| {
        let File { input, module, .. } = *file;
        if let Some(line) = args.line {
            file.functions.retain(|&index| {
                let span = module.function_span(index);
                (input.line(span)..=input.line_at(span.end).0).contains(&line)
            });
        }
        file.heading = Some(input.provenance(module));
        file.print_each(selector, &mut output, |index, selection, text| {
            let function =
                explainer.function(input, module, index, selection, &|line| args.line.is_none_or(|it| it == line));
            if args.line.is_none() || !function.accesses.is_empty() {
                found.store(true, Ordering::Relaxed);
                Printer { text, patterns: &patterns, coloured }.function(&input.name, &function);
            }
        })
    })?;
    match args.line {
        Some(line) if !found.into_inner() => {
            Err(Failure::Message(format!("no access starts on line {line}; the listing shows the line of each")))
        }
        _ => output.finish(),
    }
}

struct Printer<'a> {
    text: &'a mut String,
    /// By rank, each with its two lines once they are needed.
    patterns: &'a [(Pattern<'a>, OnceLock<[String; 2]>)],
    coloured: bool,
}

impl Printer<'_> {
    /// One line, with `label` in a column of its own.
    fn line(&mut self, indent: usize, label: &str, style: Style, text: &str) {
        self.text.extend(std::iter::repeat_n(' ', indent));
        if self.coloured {
            let _ = write!(self.text, "{style}{label}{style:#}");
        } else {
            self.text.push_str(label);
        }
        self.text.extend([&printable(text), "\n"]);
    }

    fn function(&mut self, file: &str, function: &Function) {
        let (processor, accesses) =
            (function.processor.as_deref().unwrap_or_default(), count(function.accesses.len(), "access"));
        self.line(
            0,
            &format!("@{}", Quoted(&function.name)),
            Style::new().bold(),
            &format!(" on {processor}: {accesses}"),
        );
        function.accesses.iter().for_each(|access| self.access(file, access));
        self.text.push('\n');
    }

    fn access(&mut self, file: &str, access: &Access) {
        self.text.push('\n');
        self.line(0, &format!("{file}:{}: ", access.line), Style::new().bold(), &without_attachments(&access.source));
        access.original.iter().for_each(|original| self.line(2, "from     ", Style::new(), original));
        for (index, line) in access.optimiser.iter().enumerate() {
            self.line(2, if index == 0 { "-O2      " } else { "         " }, Style::new(), line);
        }
        access.notes.iter().for_each(|note| self.line(2, "note     ", Style::new(), note));
        access.pieces.iter().for_each(|piece| self.piece(piece));
        access.hints.iter().for_each(|hint| self.line(2, "better   ", AnsiColor::Cyan.on_default(), hint));
    }

    fn piece(&mut self, piece: &Piece) {
        let result =
            piece.mir.as_deref().map(|mir| mir.split(", implicit").next().unwrap_or(mir)).or(piece.reason.as_deref());
        self.line(2, "becomes  ", Style::new().bold(), result.unwrap_or_default());
        piece.address.iter().for_each(|address| self.line(2, "address  ", Style::new(), address));
        piece
            .unfolded
            .iter()
            .for_each(|why| self.line(2, "offset   ", Style::new(), &format!("not folded whole: {why}")));
        for loser in &piece.losers {
            self.pattern("lost     ", AnsiColor::Red, loser.pattern);
            self.line(11, "", Style::new(), &loser.reason);
        }
        piece.pattern.into_iter().for_each(|winner| self.pattern("won      ", AnsiColor::Green, winner));
        if !piece.excluded.is_empty() {
            let groups: Vec<_> =
                piece.excluded.iter().map(|group| format!("{} because {}", group.count, group.reason)).collect();
            self.line(2, "others   ", Style::new(), &format!("rank higher but lose: {}", groups.join(", ")));
        }
    }

    fn pattern(&mut self, label: &str, colour: AnsiColor, rank: usize) {
        let (pattern, lines) = &self.patterns[rank];
        let [ranking, place] = lines.get_or_init(|| {
            [
                format!("{}, complexity {} = {}", title(*pattern), pattern.complexity(), complexity_sum(*pattern)),
                printable(&format!("{} at {}", pattern.class(), places(*pattern).join(" ← "))),
            ]
        });
        self.line(2, label, colour.on_default(), ranking);
        self.line(11, place, Style::new().dimmed(), "");
    }
}
