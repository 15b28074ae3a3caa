//! The report for people.

use std::fmt::Write;

use flatsel_debug::symbols::short_name;
use flatsel_debug::text::{count, printable};

use super::format::{Comparison, Kernel, Report, Waste};

/// How many rows of each kind fit on one screen with the rest.
const KERNEL_ROWS: usize = 15;
const WASTE_ROWS: usize = 5;
const NAME_COLUMNS: usize = 36;

pub fn render(report: &Report, shows_all: bool) -> String {
    let mut text = String::new();
    write_kernels(&mut text, &report.kernels, if shows_all { usize::MAX } else { KERNEL_ROWS });
    write_totals(&mut text, report);
    write_waste(&mut text, &report.waste, if shows_all { usize::MAX } else { WASTE_ROWS });
    if let Some(comparison) = &report.baseline {
        write_comparison(&mut text, comparison, &report.kernels);
    }
    text
}

fn clipped(name: &str) -> String {
    let name = printable(name);
    match name.char_indices().nth(NAME_COLUMNS) {
        Some(_) => name.chars().take(NAME_COLUMNS - 1).chain(['…']).collect(),
        None => name,
    }
}

fn change(kernel: &Kernel) -> f64 {
    100.0 * (kernel.flatsel.cost.max(1.0) / kernel.llc.cost.max(1.0) - 1.0)
}

/// Kernels that are worse come first, and then the others by how much they gain.
fn write_kernels(text: &mut String, kernels: &[Kernel], limit: usize) {
    let is_worse = |kernel: &Kernel| !kernel.flatsel.losses(&kernel.llc).is_empty();
    let mut sorted: Vec<&Kernel> = kernels.iter().collect();
    sorted.sort_by(|a, b| is_worse(b).cmp(&is_worse(a)).then(change(b).abs().total_cmp(&change(a).abs())));
    // The worse ones leave room for the best.
    let worse = sorted.iter().filter(|it| is_worse(it)).count();
    let kept = worse.min((limit / 3).max(limit.saturating_sub(kernels.len() - worse)));
    sorted.drain(kept..worse);
    sorted.truncate(limit);

    let pair = |old: Option<u64>, new: Option<u64>| match old.zip(new) {
        Some((old, new)) if old == new => old.to_string(),
        Some((old, new)) => format!("{old} → {new}"),
        None => "-".to_owned(),
    };
    let heading = ["kernel", "processor", "cost, llc → ours", "", "VGPRs", "SGPRs", "occupancy", "file"];
    let mut rows = vec![heading.map(String::from)];
    for kernel in &sorted {
        let Kernel { llc, flatsel, .. } = kernel;
        rows.push([
            clipped(&short_name(&kernel.name)),
            printable(&kernel.processor),
            format!("{} → {}", llc.cost, flatsel.cost),
            format!("{:+.1}%{}", change(kernel), if is_worse(kernel) { " worse" } else { "" }),
            pair(llc.vgprs, flatsel.vgprs),
            pair(llc.sgprs, flatsel.sgprs),
            pair(llc.occupancy, flatsel.occupancy),
            printable(kernel.file.rsplit('/').next().unwrap_or_default()),
        ]);
    }
    let widths: [usize; 8] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    for row in &rows {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        let _ = writeln!(text, "{}", cells.join("  ").trim_end());
    }
    if kernels.len() > sorted.len() {
        let _ = writeln!(text, "and {} more, which --all shows", kernels.len() - sorted.len());
    }
}

fn write_totals(text: &mut String, Report { totals, .. }: &Report) {
    let (kernels, same) = (count(totals.kernels, "kernel"), totals.kernels - totals.better - totals.worse);
    let _ = writeln!(text, "\n{kernels}: {} better, {same} the same, {} worse", totals.better, totals.worse);
    let _ = writeln!(
        text,
        "on average: cost {:+.1}% (vector {:+.1}%, scalar {:+.1}%), VGPRs {:+.1}%",
        totals.cost_change, totals.vector_change, totals.scalar_change, totals.vgpr_change
    );
    let (llc, ours) = (&totals.llc, &totals.flatsel);
    let _ = writeln!(
        text,
        "in all: cost {} → {}; global accesses with a scalar base {} of {} → {} of {}",
        llc.cost, ours.cost, llc.scalar_bases, llc.accesses, ours.scalar_bases, ours.accesses
    );
}

fn write_waste(text: &mut String, waste: &[Waste], limit: usize) {
    if waste.is_empty() {
        return;
    }
    let total = waste.iter().map(|it| it.count).sum();
    let _ = writeln!(text, "\n{} left with a vector address. These waste the most:", count(total, "access"));
    for it in waste.iter().take(limit) {
        let place = it.original.as_ref().unwrap_or(&it.file);
        let copies = if it.count > 1 { format!(", {} times", it.count) } else { String::new() };
        let (function, depth) = (clipped(&short_name(&it.function)), it.loop_depth);
        let head = format!("{place}: {} in {function} on {}, loop depth {depth}{copies}", it.summary, it.processor);
        let _ = writeln!(text, "{}\n    {}", printable(&head), printable(&it.reason.text));
        for edit in &it.edits {
            let _ = writeln!(text, "    better: {}", printable(&edit.text));
        }
    }
    if waste.len() > limit {
        let _ = writeln!(text, "and {} more places, which --all shows", waste.len() - limit);
    }
    if waste.iter().take(limit).any(|it| it.original.is_none()) {
        text.push_str("Make the IR with -g to see your own lines and variables, and the edits that would help.\n");
    }
}

fn write_comparison(text: &mut String, comparison: &Comparison, kernels: &[Kernel]) {
    let Comparison { compared, added, removed, worse } = comparison;
    let _ = writeln!(text, "\nagainst the baseline: {} of {compared} worse, {added} new, {removed} gone", worse.len());
    for regression in worse {
        let Kernel { name, processor, file, .. } = &kernels[regression.kernel];
        let line = format!("{} on {processor} in {file}: {}", short_name(name), regression.losses.join(", "));
        let _ = writeln!(text, "    {}", printable(&line));
    }
}
