//! What is known about each access. The explanation, the JSON and the HTML page all show this.

use serde::Serialize;

use crate::edits::Edit;
use crate::waste::Reason;

/// One function.
#[derive(Default, Serialize)]
pub struct Function {
    /// Its name, without the `@`.
    pub name: String,
    /// The line that it starts on.
    pub line: usize,
    /// The processor that it was selected for.
    pub processor: Option<String>,
    /// Its name in full as its author wrote it, if that is a C++ or Rust symbol.
    pub demangled: Option<String>,
    /// Why it was not selected.
    pub error: Option<String>,
    /// Its accesses, in source order.
    pub accesses: Vec<Access>,
}

/// One load, store, atomic or memory intrinsic of the source.
#[derive(Serialize)]
pub struct Access {
    /// Its line.
    pub line: usize,
    /// Its text.
    pub source: String,
    /// `file:line:column` in the original program, from debug information.
    pub original: Option<String>,
    /// What it does in that program's terms, such as `load of a[i]`, if debug information names variables.
    pub summary: Option<String>,
    /// How many loops are around it.
    pub loop_depth: u32,
    /// Why the address optimiser left it a vector address.
    pub reason: Option<Reason>,
    /// The edits to that program which would give it a scalar base.
    pub edits: Vec<Edit>,
    /// What the address optimiser did with it, or what stood in its way.
    pub optimiser: Vec<String>,
    /// What happened to it before matching.
    pub notes: Vec<String>,
    /// What would give it a better form.
    pub hints: Vec<String>,
    /// The instructions that it became.
    pub pieces: Vec<Piece>,
}

/// One instruction that accesses memory.
#[derive(Default, Serialize)]
pub struct Piece {
    /// `FLAT`, `scalar`, `LDS` or `buffer`.
    pub family: &'static str,
    /// Why it is not of the FLAT family.
    pub reason: Option<String>,
    /// The pseudo.
    pub instruction: Option<String>,
    /// The whole instruction, as MIR.
    pub mir: Option<String>,
    /// `vaddr`, `saddr` or `svs`.
    pub mode: Option<&'static str>,
    /// The immediate offset.
    pub offset: Option<i64>,
    /// The cache policy, before the memory model adds to it.
    pub cpol: Option<i64>,
    /// What goes into the address registers.
    pub address: Option<String>,
    /// Why a constant stayed in those registers.
    pub unfolded: Option<String>,
    /// The rank of the pattern that won.
    pub pattern: Option<usize>,
    /// The higher-ranked patterns for this kind of access.
    pub losers: Vec<Loser>,
    /// The other higher-ranked patterns, by the check that they fail.
    pub excluded: Vec<Excluded>,
    /// The top of its expression. The root is first, and operands follow their user.
    pub tree: Vec<Node>,
}

/// A pattern that ranks above the winner.
#[derive(Serialize)]
pub struct Loser {
    /// Its rank.
    pub pattern: usize,
    /// The check that it failed, with values.
    pub reason: String,
}

/// Patterns that fail one check.
#[derive(Clone, Serialize)]
pub struct Excluded {
    /// How many.
    pub count: usize,
    /// What the access has, where they need something else.
    pub reason: String,
}

/// A node of an expression.
#[derive(Serialize)]
pub struct Node {
    /// Its name and operation.
    pub label: String,
    /// Its type, if it has a value.
    #[serde(rename = "type")]
    pub ty: Option<String>,
    /// Whether it differs between lanes.
    pub divergent: bool,
    /// Whether the instruction does its work.
    pub matched: bool,
    /// The line that it comes from.
    pub line: Option<usize>,
    /// The positions of its operands in the tree.
    pub operands: Vec<usize>,
    /// Whether it has operands that are left out.
    pub elided: bool,
}
