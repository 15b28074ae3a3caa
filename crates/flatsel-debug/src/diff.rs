//! Whether two sets of patterns select and encode alike.
//!
//! It compares what the two do, and never how they are written: each selects the witnesses of both, on each processor.

use std::collections::BTreeSet;

use flatsel::Patterns;
use flatsel::amdgpu::real::{FlatPseudo, InstructionSet, OperandClass};
use flatsel::amdgpu::{InstrKind, Operand, Segment, Subtarget, TargetError};
use flatsel::dag::{AddressSpace, Function, Type};
use flatsel::matcher::{Pattern, PatternId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir_text::{AddressForm, Text};
use crate::patterns::by_record;
use crate::suite::{Configuration, Outcome, Trial, Witness, read, search};

/// What differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    /// Only one set has a processor.
    Processor,
    /// A processor has an instruction or a pattern in only one set.
    Predicate,
    /// A function gets other instructions.
    Winner,
    /// An instruction takes other registers.
    OperandClass,
    /// An instruction has other text or bytes.
    Encoding,
}

impl Kind {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Processor => "processor",
            Self::Predicate => "predicate",
            Self::Winner => "winner",
            Self::OperandClass => "operand class",
            Self::Encoding => "encoding",
        }
    }
}

/// The differences that have one cause, with the first as an example.
pub struct Difference {
    /// Their kind.
    pub kind: Kind,
    /// What the old set and the new one do in the example.
    pub sides: [String; 2],
    /// In each set, the pattern that the example selects.
    pub patterns: [Option<PatternId>; 2],
    /// The example as a whole module, unless no pattern leads to it.
    pub witness: Option<String>,
    /// Every instruction that it concerns.
    pub instructions: BTreeSet<String>,
    /// Every processor on which it shows.
    pub processors: BTreeSet<String>,
}

/// What two sets were compared on, and how they differ.
pub struct Comparison {
    /// How many processors, each alone or with some switches.
    pub configurations: usize,
    /// How many functions.
    pub functions: usize,
    /// The differences, by their kind.
    pub differences: Vec<Difference>,
}

/// A function on which a pattern of one of the sets wins.
struct Sample<'p> {
    text: String,
    source: Function,
    side: usize,
    pattern: Pattern<'p>,
}

/// One target instruction that was selected.
struct Selected {
    name: String,
    /// Its operands, with each register as the node that it was made for.
    operands: Vec<String>,
    pattern: Option<PatternId>,
}

struct Differ<'p> {
    sets: [&'p Patterns; 2],
    samples: Vec<Sample<'p>>,
    differences: Vec<Difference>,
    causes: FxHashMap<(Kind, String), usize>,
}

/// Compares two sets on the processors that `only` names or, if it is empty, on all.
pub fn diff(old: &Patterns, new: &Patterns, only: &[String]) -> Result<Comparison, TargetError> {
    let sets = [old, new];
    let mut differ = Differ { sets, samples: Vec::new(), differences: Vec::new(), causes: FxHashMap::default() };
    let (mut names, mut texts) = (Vec::new(), FxHashSet::default());
    for (side, set) in sets.into_iter().enumerate() {
        let mut configurations = Configuration::all(set)?;
        for sibling in set.records("Processor").filter(|it| it.bit("IsSibling")) {
            configurations.push(Configuration::new(set, sibling.name(), "")?);
        }
        configurations.retain(|it| only.is_empty() || only.iter().any(|name| name == it.target.name()));
        for variants in by_record(set) {
            if let Outcome::Wins(Witness { text, .. }) = search(&configurations, &variants)
                && let Some(source) = read(&text)
                && texts.insert((text.clone(), variants[0].requirement().names().collect::<Vec<_>>()))
            {
                differ.samples.push(Sample { text, source, side, pattern: variants[0] });
            }
        }
        for Configuration { switches, target } in configurations {
            let name = (target.name().to_owned(), switches);
            if !names.contains(&name) {
                names.push(name);
            }
        }
    }
    if let Some(unknown) = only.iter().find(|&name| names.iter().all(|it| it.0 != *name)) {
        Configuration::new(old, unknown, "")?;
    }
    let mut compared = Vec::new();
    for (processor, switches) in &names {
        match sets.map(|set| Configuration::new(set, processor, switches)) {
            [Ok(old), Ok(new)] => {
                let pair = [old, new];
                // A sibling that has the same features as a processor which was compared selects as that one does.
                let is_alike =
                    |other: &[Configuration; 2]| (0..2).all(|side| is_same(&other[side].target, &pair[side].target));
                differ.compare_instructions(&pair);
                if !compared.iter().any(is_alike) {
                    differ.compare_winners(&pair);
                }
                compared.push(pair);
            }
            found if switches.is_empty() => {
                let sides =
                    found.map(|it| if it.is_ok() { "has the processor" } else { "does not have it" }.to_owned());
                differ.note(Kind::Processor, sides[0].clone(), processor, None, || (sides, [None; 2], None));
            }
            _ => {}
        }
    }
    differ.differences.sort_by_key(|difference| difference.kind);
    Ok(Comparison { configurations: compared.len(), functions: differ.samples.len(), differences: differ.differences })
}

fn is_same(a: &Subtarget, b: &Subtarget) -> bool {
    let has = |target: &Subtarget| -> Vec<bool> {
        target.patterns().records("Feature").map(|feature| target.features().contains(feature)).collect()
    };
    has(a) == has(b) && SEGMENTS.iter().all(|it| limits(a, it.0) == limits(b, it.0))
}

const SEGMENTS: [(Segment, AddressSpace); 3] = [
    (Segment::Flat, AddressSpace::FLAT),
    (Segment::Global, AddressSpace::GLOBAL),
    (Segment::Scratch, AddressSpace::PRIVATE),
];

fn limits(target: &Subtarget, segment: Segment) -> [i64; 2] {
    let range = target.offset_range(segment);
    [range.min, range.max]
}

fn selected(source: &Function, target: &Subtarget) -> Result<Vec<Selected>, String> {
    let machine = Trial::run(source, target).machine.map_err(|error| error.message)?;
    let (mut makers, mut all) = (FxHashMap::default(), Vec::new());
    for instruction in machine.instructions() {
        let operand = |operand: &Operand| match *operand {
            Operand::Reg(register) => format!("{:?}", makers.get(&register)),
            Operand::Part(register, part) => format!("{:?} {part:?}", makers.get(&register)),
            Operand::Immediate(value) => value.to_string(),
            other => format!("{other:?}"),
        };
        if let InstrKind::Target(opcode) = instruction.kind {
            let name = target.patterns().instruction(opcode).name().to_owned();
            let operands = machine.inputs(instruction).iter().map(operand).collect();
            all.push(Selected { name, operands, pattern: instruction.pattern });
        }
        for result in machine.results(instruction) {
            if let Operand::Reg(register) = *result {
                makers.insert(register, instruction.node);
            }
        }
    }
    Ok(all)
}

impl Selected {
    /// Its name and its immediates, with `_` for each register.
    fn text(&self) -> String {
        let operands: Vec<&str> =
            self.operands.iter().map(|it| if it.parse::<i64>().is_ok() { it } else { "_" }).collect();
        format!("{} {}", self.name, operands.join(", "))
    }
}

fn classes(pseudo: &FlatPseudo<'_>) -> [(&'static str, String); 4] {
    let describe = |class: OperandClass| {
        let (file, others) = (format!("{:?}", class.file).to_uppercase(), if class.or_agpr { " or AGPRs" } else { "" });
        let alignment = if class.alignment > 1 { format!(", aligned to {}", class.alignment) } else { String::new() };
        format!("{} bits of {file}s{others}{alignment}", class.bits)
    };
    let all = [("vdst", pseudo.vdst), ("vaddr", pseudo.vaddr), ("vdata", pseudo.vdata), ("saddr", pseudo.saddr)];
    all.map(|(name, class)| (name, class.map_or_else(|| "nothing".to_owned(), describe)))
}

type Example = ([String; 2], [Option<PatternId>; 2], Option<String>);

impl Differ<'_> {
    fn note(
        &mut self,
        kind: Kind,
        cause: String,
        processor: &str,
        instruction: Option<&str>,
        example: impl FnOnce() -> Example,
    ) {
        let index = *self.causes.entry((kind, cause)).or_insert(self.differences.len());
        if index == self.differences.len() {
            let ((sides, patterns, witness), instructions, processors) = (example(), BTreeSet::new(), BTreeSet::new());
            self.differences.push(Difference { kind, sides, patterns, witness, instructions, processors });
        }
        self.differences[index].processors.insert(processor.to_owned());
        self.differences[index].instructions.extend(instruction.map(str::to_owned));
    }

    /// A function that selects an instruction, with the pattern that does so in each set.
    fn example(&self, pair: &[Configuration; 2], name: &str) -> ([Option<PatternId>; 2], Option<String>) {
        let emits = |sample: &&Sample<'_>| {
            pair[sample.side].has(sample.pattern) && sample.pattern.instructions().any(|it| it.name() == name)
        };
        let Some(sample) = self.samples.iter().find(emits) else { return ([None; 2], None) };
        let winner = |side: usize| {
            let all = selected(&sample.source, &pair[side].target).ok()?;
            all.into_iter().find(|it| it.name == name)?.pattern
        };
        ([0, 1].map(winner), Some(module(&pair[sample.side], &sample.text)))
    }

    fn compare_instructions(&mut self, pair: &[Configuration; 2]) {
        let processor = pair[0].target.name();
        let [old, new] = match [0, 1].map(|side| InstructionSet::new(&pair[side].target).map_err(|it| it.to_string())) {
            [Ok(old), Ok(new)] => [old, new],
            found => {
                let sides = found.map(|it| it.err().unwrap_or_else(|| "has its instructions".to_owned()));
                if sides[0] != sides[1] {
                    self.note(Kind::Encoding, sides.concat(), processor, None, || (sides, [None; 2], None));
                }
                return;
            }
        };
        let sets = [&old, &new];
        let names: BTreeSet<&str> =
            sets.iter().flat_map(|set| set.pseudos().iter().map(|it| set.name(it.opcode))).collect();
        for name in names {
            let mut found = Vec::new();
            match sets.map(|set| set.by_name(name)) {
                [Some(a), Some(b)] => {
                    for ((operand, a), (_, b)) in classes(a).into_iter().zip(classes(b)).filter(|(a, b)| a != b) {
                        found.push((
                            Kind::OperandClass,
                            format!("{a} {b}"),
                            [a, b].map(|it| format!("{name} takes {it} as {operand}")),
                        ));
                    }
                    // The sample's registers follow from the classes, so other classes may give other bytes.
                    let encoded = [(&old, a), (&new, b)].map(|(set, pseudo)| match set.encode(&set.sample(pseudo)) {
                        Ok(encoded) => encoded.to_string(),
                        Err(_) => format!("{name} has no encoding"),
                    });
                    let row = |it: &FlatPseudo<'_>| it.real.as_ref().map(|it| (it.opcode, it.mnemonic.to_owned()));
                    if row(a) != row(b) || found.is_empty() && encoded[0] != encoded[1] {
                        let opcodes = [a, b].map(|it| row(it).map(|it| it.0));
                        found.push((Kind::Encoding, format!("{opcodes:?}"), encoded));
                    }
                }
                has => {
                    let sides = has.map(|it| format!("{} {name}", if it.is_some() { "has" } else { "does not have" }));
                    let needs = self
                        .sets
                        .map(|set| set.find_instruction(name).map(|it| it.requirement().names().collect::<Vec<_>>()));
                    found.push((Kind::Predicate, format!("{} {needs:?}", has[0].is_some()), sides));
                }
            }
            for (kind, cause, sides) in found {
                let is_known =
                    self.causes.get(&(kind, cause.clone())).map(|&index| self.differences[index].witness.is_some());
                let (patterns, witness) =
                    if is_known == Some(true) { Default::default() } else { self.example(pair, name) };
                if is_known == Some(false) && witness.is_some() {
                    let first = &mut self.differences[self.causes[&(kind, cause.clone())]];
                    (first.sides, first.patterns, first.witness) = (sides.clone(), patterns, witness.clone());
                }
                self.note(kind, cause, processor, Some(name), || (sides, patterns, witness));
            }
        }
    }

    fn compare_winners(&mut self, pair: &[Configuration; 2]) {
        let samples = std::mem::take(&mut self.samples);
        let mut seen = FxHashSet::default();
        for sample in samples.iter().filter(|it| pair[it.side].has(it.pattern) && seen.insert(&it.text)) {
            self.compare_on(pair, &sample.text, &sample.source);
        }
        self.samples = samples;
        // Witnesses have a small offset, so a change of an immediate's range needs functions of its own.
        for (segment, space) in SEGMENTS {
            let ranges = pair.each_ref().map(|it| limits(&it.target, segment));
            let mut text = Text::default();
            let address = text.address(Type::pointer(space), AddressForm::Divergent);
            let loaded = text.load(&address, Type::I8, false);
            let load = Witness { configuration: &pair[0], text: text.finish("offset", Some(loaded)) };
            for offset in ranges.as_flattened().iter().filter(|_| ranges[0] != ranges[1]) {
                for witness in load.with_offset(*offset) {
                    if let Some(source) = read(&witness.text) {
                        self.compare_on(pair, &witness.text, &source);
                    }
                }
            }
        }
    }

    fn compare_on(&mut self, pair: &[Configuration; 2], text: &str, source: &Function) {
        let results = pair.each_ref().map(|it| selected(source, &it.target));
        let lists = results.each_ref().map(|it| it.as_deref().unwrap_or_default());
        // The access comes after what computes its operands, so the last difference says the most.
        let from_end = |side: usize, index: usize| lists[side].iter().rev().nth(index);
        let differs = |&index: &usize| {
            let [a, b] = [0, 1].map(|side| from_end(side, index).map(|it| (&it.name, &it.operands)));
            a != b
        };
        let Some(index) = (0..lists[0].len().max(lists[1].len())).find(differs) else { return };
        let found = [0, 1].map(|side| from_end(side, index));
        let patterns = found.map(|it| it?.pattern);
        let is_switched_off = |side: usize| {
            let Some(winner) = patterns[side].map(|id| self.sets[side].pattern(id)) else { return false };
            let other = &pair[1 - side];
            let mut alike = self.sets[1 - side]
                .patterns()
                .filter(|it| (it.source(), it.result()) == (winner.source(), winner.result()))
                .peekable();
            alike.peek().is_some() && alike.all(|it| !other.has(it))
        };
        let kind = if is_switched_off(0) || is_switched_off(1) { Kind::Predicate } else { Kind::Winner };
        let place = |side: usize| {
            patterns[side].and_then(|id| self.sets[side].pattern(id).places().next()).map(|it| it.to_string())
        };
        let cause = format!("{:?}", [place(0), place(1)]);
        let sides = [0, 1].map(|side| match (&results[side], found[side]) {
            (Err(error), _) => format!("fails: {error}"),
            (_, Some(instruction)) => format!("selects {}", instruction.text()),
            (_, None) => "selects no such instruction".to_owned(),
        });
        let name = found[0].or(found[1]).map(|it| it.name.as_str());
        self.note(kind, cause, pair[0].target.name(), name, || (sides, patterns, Some(module(&pair[0], text))));
    }
}

fn module(configuration: &Configuration, text: &str) -> String {
    Witness { configuration, text: text.to_owned() }.module(&format!("This shows it on {configuration}."))
}
