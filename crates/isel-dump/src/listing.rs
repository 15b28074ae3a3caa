//! `--emit=listing`: each access of the source, with what became of it.

use std::fmt::Write;

use clap::builder::styling::{AnsiColor, Style};
use flatsel::amdgpu::{Address, AddressOperand, AtomicStrategy, Mode};
use flatsel::dag::{Function, NodeId, Op, OriginId, Quoted};
use flatsel::{Module, SelectedAccess, Selection};

use crate::diagnostic::printable;
use crate::input::Input;

/// How many operators deep an unnamed value is spelled out.
const EXPRESSION_DEPTH: u32 = 3;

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
    let (name, cpu) = (Quoted(&function.name), selection.target.name());
    let _ = writeln!(
        out,
        "{bold}@{name}{bold:#} on {cpu}: {count} FLAT-family instruction{plural}, {scalar} with a scalar base"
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
fn without_attachments(text: &str) -> String {
    let matters = |attachment: &&str| {
        ["amdgpu.", "invariant.", "nontemporal", "noalias.addrspace"].iter().any(|name| attachment.starts_with(name))
    };
    let mut parts = text.split(", !");
    parts.next().into_iter().chain(parts.filter(matters)).collect::<Vec<_>>().join(", !")
}

/// The registers and the immediate of an address: `s[%base] + v[%i << 2] + 16`.
pub fn describe_address(function: &Function, address: &Address<'_>) -> String {
    let register = |bank: char, operand: AddressOperand| match operand {
        AddressOperand::Node(id) => format!("{bank}[{}]", expression(function, id, EXPRESSION_DEPTH)),
        AddressOperand::Plus(id, constant) => {
            format!("{bank}[{}{}]", expression(function, id, EXPRESSION_DEPTH), addend(constant))
        }
        AddressOperand::Constant(constant) => format!("{bank}[{constant}]"),
        AddressOperand::Unfolded(_) => String::new(),
    };
    let scale = if address.is_scaled() { " * size" } else { "" };
    let registers = [address.scalar.map(|it| register('s', it)), address.vector.map(|it| register('v', it) + scale)];
    registers.into_iter().flatten().collect::<Vec<_>>().join(" + ") + &addend(address.offset)
}

fn addend(constant: i64) -> String {
    match constant {
        0 => String::new(),
        1.. => format!(" + {constant}"),
        _ => format!(" - {}", constant.unsigned_abs()),
    }
}

/// A value by its name in the source, or else by how it is made of values that have one.
fn expression(function: &Function, id: NodeId, depth: u32) -> String {
    let op = function[id].op();
    if op.is_floating() || function.value_name(id).is_some() {
        return function.label(id);
    }
    if depth == 0 {
        return "…".to_owned();
    }
    let operand = |index: usize| expression(function, function.operand(id, index), depth - 1);
    let grouped = |index: usize| match operand(index) {
        text if text.contains(' ') && !text.ends_with(')') => format!("({text})"),
        text => text,
    };
    match op {
        Op::Bitcast | Op::LaneCopy => expression(function, function.operand(id, 0), depth - 1),
        Op::Add | Op::PtrAdd => format!("{} + {}", operand(0), operand(1)),
        Op::Sub => format!("{} - {}", operand(0), grouped(1)),
        Op::Mul | Op::MulU24 | Op::MulI24 => format!("{} * {}", grouped(0), grouped(1)),
        Op::Shl => format!("({} << {})", grouped(0), grouped(1)),
        _ if function.operands(id).len() > 3 || function.operands(id).is_empty() => function.describe(id),
        _ => format!("{}({})", op.name(), (0..function.operands(id).len()).map(operand).collect::<Vec<_>>().join(", ")),
    }
}
