//! `isel-dump explain`

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::builder::styling::{AnsiColor, Style};
use flatsel::llvm::SourceLocation;
use flatsel::matcher::Pattern;
use flatsel_debug::explain::{Explainer, SourceText};
use flatsel_debug::patterns::{complexity_sum, places, title};
use flatsel_debug::report::{Access, Function, Piece};
use flatsel_debug::symbols::display_name;
use flatsel_debug::text::count;

use crate::cli::RunArgs;
use crate::diagnostic::{Failure, printable};
use crate::listing::without_attachments;
use crate::run::{File, each_file};
use crate::setup;

const EXAMPLES: &str = "\
Examples:
  isel-dump explain --mcpu=gfx942 kernel.ll --function=saxpy
  isel-dump explain --mcpu=gfx942 -O1 kernel.ll --line=12     why llc chooses as it does
  isel-dump explain kernel.ll --line=kernel.hip:17            if the IR was made with -g";

/// The arguments.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Only the accesses on this line of the IR, or with a file's name, of the original program
    #[arg(long, value_name = "[FILE:]N")]
    line: Option<Line>,
    /// List every pattern that ranks higher, even those for other kinds of access
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    run: RunArgs,
}

#[derive(Clone)]
enum Line {
    Ir(usize),
    Original(PathBuf, u32),
}

impl std::str::FromStr for Line {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.rsplit_once(':') {
            Some((file, line)) => Ok(Self::Original(file.trim_start_matches("./").into(), line.parse()?)),
            None => text.parse().map(Self::Ir),
        }
    }
}

impl Line {
    /// A file may be named by any end of its path.
    fn has(&self, ir_line: usize, location: Option<&SourceLocation>) -> bool {
        match self {
            Self::Ir(line) => *line == ir_line,
            Self::Original(file, line) => {
                location.is_some_and(|it| it.line == *line && Path::new(&it.directory).join(&it.file).ends_with(file))
            }
        }
    }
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
        if let Some(Line::Ir(line)) = args.line {
            file.functions.retain(|&index| {
                let span = module.function_span(index);
                (input.line(span)..=input.line_at(span.end).0).contains(&line)
            });
        }
        file.heading = Some(input.provenance(module));
        file.print_each(selector, &mut output, |index, selection, text| {
            let is_wanted = |line, at: Option<&SourceLocation>| args.line.as_ref().is_none_or(|it| it.has(line, at));
            let function = explainer.function(input, module, index, selection, &is_wanted);
            if args.line.is_none() || !function.accesses.is_empty() {
                found.store(true, Ordering::Relaxed);
                Printer { text, patterns: &patterns, coloured }.function(&input.name, &function);
            }
        })
    })?;
    Err(Failure::Message(match args.line.as_ref().filter(|_| !found.into_inner()) {
        None => return output.finish(),
        Some(Line::Ir(line)) => format!("no access starts on line {line}; the listing shows the line of each"),
        Some(Line::Original(file, line)) => format!(
            "no access comes from {}:{line}; the listing shows the place of each, if the IR was made with -g",
            file.display()
        ),
    }))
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
        let processor = function.processor.as_deref().unwrap_or_default();
        let rest = format!(" on {processor}: {}", count(function.accesses.len(), "access"));
        self.line(0, &display_name(&function.name), Style::new().bold(), &rest);
        for access in &function.accesses {
            self.access(file, access);
        }
        self.text.push('\n');
    }

    /// A line for each text, each with the label.
    fn lines<'t>(&mut self, label: &str, style: Style, texts: impl IntoIterator<Item = &'t String>) {
        for text in texts {
            self.line(2, label, style, text);
        }
    }

    fn access(&mut self, file: &str, access: &Access) {
        self.text.push('\n');
        let (place, instruction) = (format!("{file}:{}: ", access.line), without_attachments(&access.source));
        if let (Some(original), Some(summary)) = (&access.original, &access.summary) {
            self.line(0, &format!("{}: ", printable(original)), Style::new().bold(), summary);
            self.line(2, "IR       ", Style::new(), &(place + &instruction));
        } else {
            self.line(0, &place, Style::new().bold(), &instruction);
            self.lines("from     ", Style::new(), &access.original);
        }
        for (index, line) in access.optimiser.iter().enumerate() {
            self.line(2, if index == 0 { "-O2      " } else { "         " }, Style::new(), line);
        }
        self.lines("note     ", Style::new(), &access.notes);
        for piece in &access.pieces {
            self.piece(piece);
        }
        self.lines("better   ", AnsiColor::Cyan.on_default(), &access.hints);
    }

    fn piece(&mut self, piece: &Piece) {
        let result =
            piece.mir.as_deref().map(|mir| mir.split(", implicit").next().unwrap_or(mir)).or(piece.reason.as_deref());
        self.line(2, "becomes  ", Style::new().bold(), result.unwrap_or_default());
        self.lines("address  ", Style::new(), &piece.address);
        if let Some(why) = &piece.unfolded {
            self.line(2, "offset   ", Style::new(), &format!("not folded whole: {why}"));
        }
        for loser in &piece.losers {
            self.pattern("lost     ", AnsiColor::Red, loser.pattern);
            self.line(11, "", Style::new(), &loser.reason);
        }
        if let Some(winner) = piece.pattern {
            self.pattern("won      ", AnsiColor::Green, winner);
        }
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
