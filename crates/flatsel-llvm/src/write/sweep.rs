//! Removes the instructions that only the old addresses needed. llc would keep some of them, such as a pointer's
//! induction variable.

use flatsel_dag::{Function, Op, Span};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::names::incoming_labels;
use super::{Dialect, Edit};
use crate::error::Result;
use crate::lexer::{Lexer, Name, decimal};

/// The instructions that may go when nothing uses them.
const PURE: [&str; 18] = [
    "getelementptr",
    "add",
    "sub",
    "mul",
    "shl",
    "lshr",
    "ashr",
    "and",
    "or",
    "xor",
    "zext",
    "sext",
    "trunc",
    "bitcast",
    "ptrtoint",
    "inttoptr",
    "select",
    "phi",
];

/// Where names are written, each with the number of the instruction that defines it.
type Uses = SmallVec<[(Span, u32); 3]>;

struct Instruction {
    span: Span,
    /// Its name, if that is a number.
    number: Option<u64>,
    is_pure: bool,
    /// Whether it only describes values to a debugger.
    is_debug: bool,
}

/// The edits that remove what `edits` leave unused, and take it out of debug records, in the order of the text.
/// `labels` has the new label of each block whose name phis may no longer use.
pub(super) fn unused(
    function: &Function,
    text: Lexer<'_>,
    edits: &[Edit],
    dialect: Dialect,
    labels: &FxHashMap<String, Vec<u8>>,
) -> Result<Vec<Edit>> {
    let mut instructions = Vec::with_capacity(function.origins().len());
    let mut by_name: FxHashMap<Name<'_>, u32> = FxHashMap::default();
    by_name.reserve(function.origins().len());
    // Removing a number would change every later number that is not written out.
    let mut has_implicit_numbers = false;
    let mut after_terminator = None;
    for origin in function.origins().values() {
        let mut lexer = text.moved_to(origin.span.start);
        if let Some(mut between) = after_terminator.take().map(|end| text.moved_to(end)) {
            has_implicit_numbers |= between.skip_item().is_err() || between.peek() != b':';
        }
        let is_named = lexer.at_assignment();
        if is_named {
            by_name.insert(lexer.name()?, instructions.len() as u32);
            lexer.eat(b'=');
        } else if origin.value.expand().is_none_or(|value| function[value].op() != Op::Argument) {
            has_implicit_numbers |= !function.text(origin.name).is_empty();
        }
        let word = lexer.word();
        if matches!(
            word,
            b"br" | b"switch" | b"ret" | b"unreachable" | b"invoke" | b"callbr" | b"indirectbr" | b"resume"
        ) {
            after_terminator = Some(origin.span.end);
        }
        let is_debug =
            matches!(word, b"call" | b"tail") && memchr::memmem::find(text.slice(origin.span), b"@llvm.dbg.").is_some();
        instructions.push(Instruction {
            span: origin.span,
            number: None,
            is_pure: is_named && PURE.iter().any(|it| it.as_bytes() == word),
            is_debug,
        });
    }
    for (name, &index) in &by_name {
        instructions[index as usize].number = decimal(name);
    }

    let mut replaced: Vec<u32> =
        edits.iter().map(|it| it.0).filter(|it| it.start < it.end).map(|it| it.start).collect();
    replaced.sort_unstable();
    let used_in = |lexer: Lexer<'_>, span: Span| {
        let mut found = Uses::new();
        for_each_name(lexer, span, |at, name| found.extend(by_name.get(name).map(|&index| (at, index))))?;
        Ok::<_, Box<crate::Error>>(found)
    };
    let uses = instructions.iter().map(|it| used_in(text, it.span)).collect::<Result<Vec<_>>>()?;
    let live = |mut pending: Vec<usize>, skips_replaced: bool| {
        let mut is_live = vec![false; instructions.len()];
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_live[index], true) {
                pending.extend(
                    uses[index]
                        .iter()
                        .filter(|(at, _)| !skips_replaced || replaced.binary_search(&at.start).is_err())
                        .map(|it| it.1 as usize),
                );
            }
        }
        is_live
    };
    let all = || (0..instructions.len()).filter(|&index| !instructions[index].is_debug);
    let was_live = live(all().filter(|&index| !instructions[index].is_pure).collect(), false);
    let mut roots: Vec<usize> = all().filter(|&index| !instructions[index].is_pure || !was_live[index]).collect();
    for (_, line) in edits {
        roots.extend(
            used_in(Lexer::new(line, 0), Span { start: 0, end: line.len() as u32 })?.iter().map(|it| it.1 as usize),
        );
    }
    let is_live = live(roots, true);

    let mut removals = Vec::new();
    let mut done = instructions.first().map_or(0, |first| first.span.start);
    for (index, Instruction { span, number, is_debug, .. }) in instructions.iter().enumerate() {
        let debug_uses = used_in(text, Span { start: done, end: if *is_debug { span.end } else { span.start } })?;
        removals.extend(
            debug_uses.into_iter().filter(|it| !is_live[it.1 as usize]).map(|(at, _)| (at, b"poison".to_vec())),
        );
        if !is_live[index] && !is_debug {
            removals.push(match number {
                // A constant that nothing uses holds the number, where a gap would be an error or shift later ones.
                Some(number) if has_implicit_numbers || dialect.before_llvm_19 => {
                    (*span, placeholder(text, *span, *number, labels)?)
                }
                _ => (with_its_line(text.text(), *span), Vec::new()),
            });
        }
        done = span.end;
    }
    Ok(removals)
}

/// An instruction with no work to do, for the place of the one at `span`. Only a phi may stand among phis.
fn placeholder(text: Lexer<'_>, span: Span, number: u64, new_labels: &FxHashMap<String, Vec<u8>>) -> Result<Vec<u8>> {
    let mut lexer = text.moved_to(span.start);
    lexer.name()?;
    if !(lexer.eat(b'=') && lexer.eat_word("phi")) {
        return Ok(format!("%{number} = or i1 false, false").into_bytes());
    }
    let labels = incoming_labels(text, span)?;
    let inputs: Vec<_> = labels
        .into_iter()
        .map(|(at, name)| [&b"[ 0, "[..], new_labels.get(&name).map_or(text.slice(at), Vec::as_slice), b" ]"].concat())
        .collect();
    Ok([format!("%{number} = phi i32 ").into_bytes(), inputs.join(&b", "[..])].concat())
}

/// Gives each local name in a span, with its place.
fn for_each_name(text: Lexer<'_>, span: Span, mut visit: impl FnMut(Span, &[u8])) -> Result<()> {
    let mut lexer = text.moved_to(span.start);
    while lexer.position() < span.end {
        let start = lexer.position();
        match lexer.peek() {
            b'%' => {
                let name = lexer.name()?;
                visit(lexer.since(start), &name);
            }
            _ => lexer.skip_token(),
        }
    }
    Ok(())
}

/// A span with the line break before it, if it starts its line and ends it too.
fn with_its_line(text: &[u8], span: Span) -> Span {
    let before = &text[..span.start as usize];
    let above = &before[..before.len() - before.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count()];
    match above.strip_suffix(b"\n").filter(|_| matches!(text.get(span.end as usize), Some(b'\n' | b'\r'))) {
        Some(above) => Span { start: above.strip_suffix(b"\r").unwrap_or(above).len() as u32, ..span },
        None => span,
    }
}
