//! Faults in a set of patterns: ambiguous ties, patterns that never win, and accesses that none covers.

use flatsel::amdgpu::{Family, Patterns, family_of};
use flatsel::dag::{AddressSpace, RmwOp, Type};
use flatsel::matcher::{Pattern, PatternId, Trace};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir_text::{AddressForm, NATIVE, Text, Value};
use crate::patterns::{by_record, emitted};
use crate::shape::Shape;
use crate::suite::{Configuration, Outcome, Trial, Verdict, Witness, candidates, read, search};

/// What is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Two patterns match one node with equal rank, so only their order in the files decides.
    Tie,
    /// A pattern loses on every processor.
    Shadowed,
    /// No pattern covers a legal access.
    Hole,
    /// A pattern matches nothing that reaches selection. It does no harm.
    Unreachable,
    /// A pattern's instructions do not do what its witness does.
    Wrong,
    /// The evaluator cannot judge a pattern's instructions.
    Unjudged,
}

impl Fault {
    /// Whether it fails a check, and is not just worth a warning.
    pub fn is_error(self) -> bool {
        !matches!(self, Self::Unreachable | Self::Unjudged)
    }
}

/// One fault, with its evidence.
pub struct Finding<'c> {
    /// Its kind.
    pub fault: Fault,
    /// The fault in a sentence.
    pub message: String,
    /// The patterns involved, each with its part.
    pub patterns: Vec<(PatternId, &'static str)>,
    /// A function that shows it.
    pub witness: Option<Witness<'c>>,
}

/// Every fault of `patterns`, on the processors of [`Configuration::all`].
pub fn check<'c>(patterns: &Patterns, configurations: &'c [Configuration]) -> Vec<Finding<'c>> {
    let mut findings = ties(patterns, configurations);
    let tied: FxHashSet<_> = findings.iter().map(|tie| patterns.pattern(tie.patterns[0].0).name()).collect();
    for variants in by_record(patterns).into_iter().filter(|variants| !tied.contains(variants[0].name())) {
        findings.extend(never_wins(patterns, variants[0], search(configurations, &variants)));
    }
    findings.extend(holes(configurations));
    findings
}

fn title(pattern: Pattern<'_>) -> String {
    emitted(pattern).join(" + ")
}

/// What the evaluator has against a pattern's witness, if anything.
pub fn judge<'c>(pattern: Pattern<'_>, witness: &Witness<'c>) -> Option<Finding<'c>> {
    let (fault, message, witness) = match witness.evaluate() {
        Verdict::Agrees => return None,
        Verdict::Differs(how) => {
            (Fault::Wrong, format!("the pattern for {} is wrong: {how}", title(pattern)), Some(witness.clone()))
        }
        Verdict::Unknown(why) => {
            (Fault::Unjudged, format!("the evaluator cannot judge the pattern for {}: {why}", title(pattern)), None)
        }
    };
    Some(Finding { fault, message, patterns: vec![(pattern.id(), "this pattern")], witness })
}

/// Why a pattern has no witness, unless it has one.
pub fn never_wins<'c>(patterns: &Patterns, pattern: Pattern<'_>, outcome: Outcome<'c>) -> Option<Finding<'c>> {
    let mut involved = vec![(pattern.id(), "this pattern never wins")];
    let (fault, why, witness) = match outcome {
        Outcome::Wins(_) => return None,
        Outcome::Shadowed(winner, witness) => {
            involved.push((winner, "this one wins instead"));
            let winner = patterns.pattern(winner);
            let ranks = match (winner.complexity(), pattern.complexity()) {
                (above, below) if above > below => format!("complexity {above} beats {below}"),
                (both, _) if winner.layer() > pattern.layer() => format!("at complexity {both}, the later file wins"),
                (both, _) => format!("at complexity {both}, it is shorter or comes first"),
            };
            (
                Fault::Shadowed,
                format!("is shadowed on every processor, as by {}: {ranks}", title(winner)),
                Some(witness),
            )
        }
        Outcome::Unmatched(None) => (Fault::Unreachable, "has a shape that no witness can be written for".into(), None),
        Outcome::Unmatched(witness) => {
            (Fault::Unreachable, "does not match its own shape once that is legalised and combined".into(), witness)
        }
        Outcome::Unavailable => {
            let needs: Vec<_> = pattern.requirement().names().collect();
            (Fault::Unreachable, format!("needs {}, which no processor has", needs.join(" and ")), None)
        }
    };
    Some(Finding { fault, message: format!("the pattern for {} {why}", title(pattern)), patterns: involved, witness })
}

fn ties<'c>(patterns: &Patterns, configurations: &'c [Configuration]) -> Vec<Finding<'c>> {
    // Patterns tie when all that ranks them is equal. Their first check is of the root's operation.
    let mut equals: FxHashMap<_, Vec<(Pattern<'_>, Shape)>> = FxHashMap::default();
    let mut reported = FxHashSet::default();
    let mut findings = Vec::new();
    for later in patterns.patterns() {
        let rank = (later.complexity(), later.layer(), later.instructions().count(), later.checks().next());
        let group = equals.entry(rank).or_default();
        for (earlier, shape) in group.iter().filter(|(earlier, _)| earlier.name() != later.name()) {
            if reported.contains(later.name()) {
                break;
            }
            // Two ways to the same instructions are not ambiguous. At worst one is shadowed.
            let Some(both) = shape.and(patterns, later).filter(|_| earlier.result() != later.result()) else {
                continue;
            };
            let shared: Vec<_> = configurations.iter().filter(|it| it.has(*earlier) && it.has(later)).collect();
            let witness =
                candidates(patterns, later, &both).take_while(|_| !shared.is_empty()).find_map(|(text, source)| {
                    let shows = |it: &&&Configuration| {
                        Trial::run(&source, &it.target).winners_against(later, &it.target).contains(&earlier.id())
                    };
                    shared.iter().find(shows).map(|&configuration| Witness { configuration, text })
                });
            if let Some(witness) = witness {
                reported.insert(later.name());
                let (first, second, complexity) = (title(*earlier), title(later), later.complexity());
                findings.push(Finding {
                    fault: Fault::Tie,
                    message: format!("the patterns for {first} and {second} tie at complexity {complexity}, so only their order decides"),
                    patterns: vec![(later.id(), "this pattern loses"), (earlier.id(), "this one wins, because it comes first")],
                    witness: Some(witness),
                });
            }
        }
        group.push((later, Shape::of(patterns, later)));
    }
    findings
}

fn holes(configurations: &[Configuration]) -> Vec<Finding<'_>> {
    let mut findings: Vec<(Finding<'_>, Vec<&str>)> = Vec::new();
    let mut by_access = FxHashMap::default();
    for text in legal_accesses() {
        let source = read(&text).expect("the accesses are valid IR");
        for configuration in configurations {
            let target = &configuration.target;
            let Trial { prepared, machine: Err(error) } = Trial::run(&source, target) else { continue };
            let uncovered = |&node: &_| {
                family_of(target, &prepared, node) == Some(Family::Flat)
                    && target.match_node(&prepared, node, &mut ()).is_none()
            };
            let node = prepared.placed_nodes().find(uncovered);
            let access = error.message.replace(&format!(" on {}", target.name()), "");
            let index = *by_access.entry(access.clone()).or_insert(findings.len());
            if index == findings.len() {
                let nearest = node.and_then(|node| {
                    let mut trace = Trace::default();
                    target.match_node(&prepared, node, &mut trace);
                    Some((trace.nearest(target.patterns(), &prepared, node).first()?.0, "this pattern comes nearest"))
                });
                let witness = Some(Witness { configuration, text: text.clone() });
                findings.push((
                    Finding { fault: Fault::Hole, message: access, patterns: Vec::from_iter(nearest), witness },
                    Vec::new(),
                ));
            }
            if !findings[index].1.contains(&target.name()) {
                findings[index].1.push(target.name());
            }
        }
    }
    findings
        .iter_mut()
        .for_each(|(finding, processors)| finding.message += &format!(" (on {})", processors.join(", ")));
    findings.into_iter().map(|(finding, _)| finding).collect()
}

/// A function for each kind of load, store and atomic. A divergent address needs the most general pattern.
fn legal_accesses() -> Vec<String> {
    let words = [Type::I8, Type::I16, Type::I32, Type::I64];
    let halves = Type::I16.vector(2);
    let floats = [Type::F16, Type::F32, Type::F64, Type::F16.vector(2), Type::BF16.vector(2)];
    let mut all = Vec::new();
    for space in [AddressSpace::FLAT, AddressSpace::GLOBAL, AddressSpace::CONSTANT, AddressSpace::PRIVATE] {
        let mut add = |write: &dyn Fn(&mut Text, &Value) -> Option<Value>| {
            let mut text = Text::default();
            let address = text.address(Type::pointer(space), AddressForm::Divergent);
            let result = write(&mut text, &address);
            all.push(text.finish("access", result));
        };
        let plain = words.into_iter().chain(floats).chain([Type::dwords(3), Type::dwords(4)]).map(|ty| (ty, false));
        for (ty, is_atomic) in plain.chain(words.map(|ty| (ty, true))) {
            add(&|text, address| Some(text.load(address, ty, is_atomic)));
            for (extension, wide) in
                ["zext", "sext"].into_iter().flat_map(|op| [(op, Type::I16), (op, Type::I32), (op, halves)])
            {
                if ty.is_int() && ty.bits() <= 16 {
                    for lane in 0..wide.lanes() {
                        add(&|text, address| {
                            let loaded = text.load(address, ty, is_atomic);
                            let value = text.cast(extension, loaded, wide.element());
                            Some(if wide == halves { text.insert_half(value, lane) } else { text.keep_narrow(value) })
                        });
                    }
                }
            }
            for from in [ty, Type::I16, Type::I32]
                .into_iter()
                .filter(|&from| from == ty || ty.is_int() && from.bits() > ty.bits())
            {
                if space != AddressSpace::CONSTANT {
                    add(&|text, address| {
                        let data = text.argument(from, false);
                        let data = text.keep_narrow(data);
                        let data = text.cast("trunc", data, ty);
                        Some(text.store(address, data, is_atomic))
                    });
                }
            }
        }
        for keeps_result in [true, false].into_iter().filter(|_| space != AddressSpace::CONSTANT) {
            for ty in words {
                add(&|text, address| Some(text.compare_and_swap(address, ty)).filter(|_| keeps_result));
            }
            for &op in RmwOp::ALL {
                for &ty in if op.is_float() { &floats[..] } else { &words[1..] } {
                    add(&|text, address| {
                        let data = text.argument(ty, false);
                        Some(text.emit(ty, format!("atomicrmw {} {address}, {data} {NATIVE}", op.name())))
                            .filter(|_| keeps_result)
                    });
                }
            }
        }
    }
    all
}
