//! Sets our instructions beside those in another selector's MIR.

use std::collections::VecDeque;
use std::hash::Hash;

use flatsel::Selection;
use flatsel::amdgpu::{InstrKind, Operand};
use flatsel::dag::{Function, Quoted, Span};
use rustc_hash::FxHashMap;

/// A memory instruction, by what a comparison looks at.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Choice {
    /// The pseudo, or for one of ours outside the FLAT family, its family.
    pub name: String,
    /// The offset and the cache policy of a FLAT-family instruction.
    pub immediates: Vec<i64>,
}

impl Choice {
    /// Whether it is of the FLAT family.
    pub fn is_flat(&self) -> bool {
        ["FLAT_", "GLOBAL_", "SCRATCH_", "CLUSTER_"].iter().any(|prefix| self.name.starts_with(prefix))
    }
}

impl std::fmt::Display for Choice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)?;
        let mut named = ["offset", "cpol"].into_iter().zip(&self.immediates).filter(|&(_, &value)| value != 0);
        named.try_for_each(|(name, value)| write!(f, " {name}:{value}"))
    }
}

/// A memory instruction, with what ties it to the source.
#[derive(Clone)]
pub struct Instruction {
    /// What it is.
    pub choice: Choice,
    /// The name of its pointer in the IR, without the `%`.
    pointer: Option<String>,
    writes: bool,
}

fn parse(line: &str) -> Option<Instruction> {
    let (instruction, memory) = line.split_once(" :: ").unwrap_or((line, ""));
    let mut words =
        instruction.split([' ', ',']).skip_while(|word| !word.starts_with(|c: char| c.is_ascii_uppercase()));
    let mut choice = Choice { name: words.next()?.to_owned(), immediates: Vec::new() };
    if choice.is_flat() {
        choice.immediates = words.filter_map(|word| word.parse().ok()).collect();
    }
    let pointer = memory.split_once("%ir.").map(|(_, rest)| value_name(rest).to_owned());
    let writes = memory.split(['(', ' ']).any(|word| word == "store");
    (choice.is_flat() || !memory.is_empty()).then_some(Instruction { choice, pointer, writes })
}

/// The name that `text` starts with.
fn value_name(text: &str) -> &str {
    match text.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => text.split([' ', ',', ')']).next(),
    }
    .unwrap_or_default()
}

/// The memory instructions of each function in some MIR, by the function's name.
pub fn read_mir(mir: &str) -> FxHashMap<String, Vec<Instruction>> {
    let mut functions = FxHashMap::default();
    for document in
        mir.split("\n---\n").filter_map(|document| document.trim_start_matches("---\n").strip_prefix("name:"))
    {
        let (name, body) =
            (document.lines().next().unwrap_or_default().trim(), document.split_once("\nbody:").unwrap_or_default().1);
        let name = match name.strip_prefix('\'').and_then(|name| name.strip_suffix('\'')) {
            Some(quoted) => quoted.replace("''", "'"),
            // A double-quoted YAML scalar is close enough to a JSON string for names that are not binary.
            None => serde_json::from_str(name).unwrap_or_else(|_| name.to_owned()),
        };
        functions.insert(name, body.lines().filter_map(parse).collect());
    }
    functions
}

/// One of our instructions, one of theirs, or a pair.
pub struct Row {
    /// The source instruction, where one of ours tells it.
    pub span: Option<Span>,
    /// Our instruction.
    pub ours: Option<Choice>,
    /// Theirs.
    pub theirs: Option<Choice>,
}

/// How one function compares.
pub struct Comparison {
    /// The function, as IR names it.
    pub name: String,
    /// Its rows, in source order, and then the instructions that only they have.
    pub rows: Vec<Row>,
    /// The FLAT-family instructions that both have, with the same immediates.
    pub agreeing: usize,
    /// The FLAT-family instructions of the side that has more.
    pub total: usize,
    /// How many atomics llc's IR passes had made loops of, so that no pattern saw them.
    pub expanded: usize,
}

impl Row {
    /// Whether both chose the same, or neither chose the FLAT family.
    pub fn agrees(&self) -> bool {
        self.ours == self.theirs || ![&self.ours, &self.theirs].into_iter().flatten().any(Choice::is_flat)
    }
}

/// Pairs the instructions of a selection with `theirs`. `source` is the function as it was read.
pub fn compare(source: &Function, selection: &Selection, theirs: &[Instruction]) -> Comparison {
    // Their MIR names the pointer of each access as the IR does, while ours may have been rewritten.
    let mut pointers = FxHashMap::default();
    for id in source.placed_nodes() {
        let pointer = source.operands(id).iter().copied().find(|&it| source[it].ty().is_pointer());
        if let Some(name) = source.address(id).or(pointer).and_then(|it| source.value_name(it)) {
            pointers.insert(source.origin_id(id), name);
        }
    }
    let mut ours: Vec<(Option<Span>, Instruction)> = Vec::new();
    for access in selection.accesses() {
        let choice = match access.instruction.kind {
            InstrKind::Target(opcode) => {
                let immediate = |operand: &Operand| if let Operand::Immediate(it) = operand { Some(*it) } else { None };
                let immediates = selection.machine.inputs(access.instruction).iter().filter_map(immediate).collect();
                Some(Choice { name: selection.target.patterns().instruction(opcode).name().to_owned(), immediates })
            }
            _ => None,
        };
        let other = || Choice { name: format!("({})", access.family.name()), immediates: Vec::new() };
        let instruction = Instruction {
            choice: choice.filter(Choice::is_flat).unwrap_or_else(other),
            pointer: pointers.get(&selection.function.origin_id(access.node)).map(|&name| name.to_owned()),
            writes: selection.function.orders_memory(access.node) && !selection.function[access.node].op().is_load(),
        };
        ours.push((access.origin.map(|origin| origin.span), instruction));
    }
    ours.sort_by_key(|&(span, _)| span);

    let mut pairing =
        Pairing { ours: &ours, theirs, partners: vec![None; ours.len()], taken: vec![false; theirs.len()] };
    pairing.pair_by(|it| Some((it.pointer.clone()?, it.choice.clone())));
    pairing.pair_by(|it| Some(it.choice.clone()));
    pairing.pair_by(|it| Some((it.pointer.clone()?, it.writes)));
    let Pairing { partners, taken, .. } = pairing;

    let paired = ours.iter().zip(partners).map(|((span, ours), partner)| Row {
        span: *span,
        ours: Some(ours.choice.clone()),
        theirs: partner.map(|index| theirs[index].choice.clone()),
    });
    let left = theirs.iter().zip(taken).filter(|(it, taken)| !taken && it.choice.is_flat());
    let rows: Vec<_> =
        paired.chain(left.map(|(it, _)| Row { span: None, ours: None, theirs: Some(it.choice.clone()) })).collect();
    let flat = |side: fn(&Row) -> &Option<Choice>| {
        rows.iter().filter(|row| side(row).as_ref().is_some_and(Choice::is_flat)).count()
    };
    let total = flat(|row| &row.ours).max(flat(|row| &row.theirs));
    let agreeing = flat(|row| if row.agrees() { &row.ours } else { &None });
    // LLVM's AtomicExpand gives its loops this name, and our own expansions have none.
    let function = &selection.function;
    let expanded = function.blocks().filter(|&block| function.block_name(block).starts_with("atomicrmw.start")).count();
    Comparison { name: format!("@{}", Quoted(&function.name)), rows, agreeing, total, expanded }
}

struct Pairing<'a> {
    ours: &'a [(Option<Span>, Instruction)],
    theirs: &'a [Instruction],
    partners: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl Pairing<'_> {
    /// Pairs, in order, the instructions that are still single and have equal keys.
    fn pair_by<Key: Eq + Hash>(&mut self, key: impl Fn(&Instruction) -> Option<Key>) {
        let mut waiting: FxHashMap<Key, VecDeque<usize>> = FxHashMap::default();
        for (index, theirs) in self.theirs.iter().enumerate().filter(|&(index, _)| !self.taken[index]) {
            if let Some(key) = key(theirs) {
                waiting.entry(key).or_default().push_back(index);
            }
        }
        for ((_, ours), partner) in self.ours.iter().zip(&mut self.partners).filter(|(_, partner)| partner.is_none()) {
            *partner = key(ours).and_then(|key| waiting.get_mut(&key)?.pop_front());
            if let Some(index) = *partner {
                self.taken[index] = true;
            }
        }
    }
}
