//! `--emit=listing`: each access of the source, with what became of it.

use std::fmt::Write;

use clap::builder::styling::{AnsiColor, Style};
use flatsel::amdgpu::{AtomicStrategy, Mode};
use flatsel::dag::OriginId;
use flatsel::{Module, SelectedAccess, Selection};
use flatsel_debug::address::describe_address;
use flatsel_debug::symbols::display_name;

use crate::diagnostic::printable;
use crate::input::Input;

/// Appends the listing of one function.
pub fn write(out: &mut String, input: &Input, module: &Module<'_>, selection: &Selection, coloured: bool) {
    let styled = |style: Style| if coloured { style } else { Style::new() };
    let (bold, dim) = (styled(Style::new().bold()), styled(Style::new().dimmed()));
    let function = &selection.function;
    let mut accesses: Vec<SelectedAccess<'_>> = selection.accesses().collect();
    accesses.sort_by_key(|access| access.origin.map(|origin| origin.span));

    let modes = || accesses.iter().filter_map(|access| Some(access.address?.mode));
    let (count, scalar) = (modes().count(), modes().filter(|&mode| mode != Mode::Vector).count());
    let plural = if count == 1 { "" } else { "s" };
    let (name, cpu) = (display_name(&function.name), selection.target.name());
    let _ = writeln!(
        out,
        "{bold}{name}{bold:#} on {cpu}: {count} FLAT-family instruction{plural}, {scalar} with a scalar base"
    );

    let width = accesses.iter().filter_map(|access| Some(access.address?.instruction.name().len())).max().unwrap_or(0);
    let origin_of = |access: &SelectedAccess<'_>| function.origin_id(access.node);
    for pieces in accesses.chunk_by(|a, b| origin_of(a) == origin_of(b)) {
        if let Some(origin) = pieces[0].origin {
            let _ = write!(
                out,
                "{dim}{:>5} |{dim:#} {}",
                input.line_at(origin.span.start).0,
                without_attachments(&input.text(origin.span))
            );
            if let Some(at) = origin.debug_location.and_then(|location| module.source_location(location)) {
                let _ = write!(out, "  {dim}; {}:{}{dim:#}", printable(&at.file), at.line);
            }
            out.push('\n');
        }
        write_decisions(out, selection, origin_of(&pieces[0]));
        for access in pieces {
            let Some(address) = access.address else {
                let _ = writeln!(out, "        {dim}{}{dim:#}", access.family);
                continue;
            };
            let colour =
                styled(if address.mode == Mode::Vector { AnsiColor::Yellow } else { AnsiColor::Green }.on_default());
            let pattern = selection.target.patterns().pattern(address.pattern);
            let (instruction, mode) = (address.instruction.name(), address.mode.name());
            let _ = write!(
                out,
                "        {colour}{instruction:width$}  {mode:5}{colour:#}  {}",
                describe_address(function, &address)
            );
            let _ = writeln!(out, "  {dim}[{}, {}]{dim:#}", pattern.class(), printable(&pattern.place().to_string()));
        }
    }
    out.push('\n');
}

fn write_decisions(out: &mut String, selection: &Selection, origin: Option<OriginId>) {
    let all = &selection.report.atomics;
    let own = all[all.partition_point(|decision| decision.origin < origin)..]
        .iter()
        .take_while(|decision| decision.origin == origin);
    for decision in own.filter(|decision| decision.strategy != AtomicStrategy::Native) {
        let _ = writeln!(out, "        {}: {}", decision.strategy.describe(), decision.reason.describe());
    }
}

/// An instruction without the metadata that says nothing about its selection.
pub fn without_attachments(text: &str) -> String {
    let matters = |attachment: &&str| {
        ["amdgpu.", "invariant.", "nontemporal", "noalias.addrspace"].iter().any(|name| attachment.starts_with(name))
    };
    let mut parts = text.split(", !");
    parts.next().into_iter().chain(parts.filter(matters)).collect::<Vec<_>>().join(", !")
}
