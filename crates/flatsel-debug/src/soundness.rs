//! Whether patterns are right: on each processor that has one, its instructions exist, have encodings of their own,
//! and do what its witnesses do.

use flatsel::Patterns;
use flatsel::amdgpu::Mir;
use flatsel::amdgpu::real::InstructionSet;
use flatsel::matcher::{Check, Instruction, Pattern, PatternId};
use flatsel_check::isa::{Hardware, Segment};
use flatsel_check::prove::{self, Prover, SolverError, Subject};
use flatsel_check::{is_lacking, meaning};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::check::{Fault, Finding, judge};
use crate::patterns::{flat_instructions, title};
use crate::suite::{Configuration, Outcome, Trial, Witness, read, search};

/// Judges patterns one after another, and remembers what need not be tried again.
pub struct Soundness<'c> {
    /// Each processor with its instructions.
    targets: Vec<(&'c Configuration, Option<InstructionSet<'c>>)>,
    prover: Option<Prover>,
    /// The ways of forming an address whose offset limits have been tried.
    swept: FxHashSet<String>,
}

/// Whether one of a record's variants wins on a function.
fn wins(variants: &[Pattern<'_>], witness: &Witness<'_>) -> bool {
    let Some(source) = read(&witness.text) else { return false };
    let machine = Trial::run(&source, &witness.configuration.target).machine;
    let is_own = |winner: PatternId| variants.iter().any(|variant| variant.id() == winner);
    machine.is_ok_and(|machine| machine.instructions().iter().any(|it| it.pattern.is_some_and(is_own)))
}

/// The multiples of `step` at and just past each end of the immediates of any segment, and one small negative one.
fn offset_limits(hardware: Hardware, step: i64) -> Vec<i64> {
    let mut offsets = vec![0, -step];
    for range in [Segment::Flat, Segment::Global, Segment::Scratch].map(|segment| hardware.offsets(segment)) {
        let (low, high) = (*range.start(), range.end() / step * step);
        offsets.extend([low - step, low, high, high + step]);
    }
    offsets.sort_unstable();
    offsets.dedup();
    offsets
}

impl<'c> Soundness<'c> {
    /// With a prover, each witness's address is also proved for all operands, on every processor.
    pub fn new(configurations: &'c [Configuration], prover: Option<Prover>) -> Self {
        let targets = configurations.iter().map(|it| (it, InstructionSet::new(&it.target).ok())).collect();
        Self { targets, prover, swept: FxHashSet::default() }
    }

    /// The first fault of a record, whose `variants` win on `witness`.
    pub fn judge(
        &mut self,
        variants: &[Pattern<'_>],
        witness: &Witness<'c>,
    ) -> Result<Option<Finding<'c>>, SolverError> {
        let pattern = variants[0];
        let Some(instruction) = flat_instructions(pattern).last() else { return Ok(judge(pattern, witness)) };
        let (mut generations, mut warning) = (Vec::new(), None);
        for index in 0..self.targets.len() {
            let (configuration, set) = &self.targets[index];
            let (configuration, target) = (*configuration, &configuration.target);
            let hardware = Hardware::find(target.name());
            let unencoded = set.as_ref().and_then(|set| unencoded(set, &configuration.switches, pattern));
            let is_repeat = self.prover.is_none() && generations.contains(&hardware);
            if !configuration.has(pattern) || is_repeat && unencoded.is_none() {
                continue;
            }
            let mut witness = Witness { configuration, text: witness.text.clone() };
            if !wins(variants, &witness) {
                let Outcome::Wins(own) = search(std::slice::from_ref(configuration), variants) else { continue };
                witness = own;
            }
            if let Some((cause, message)) = unencoded {
                return Ok(Some(Finding::new(Fault::Unencoded, cause, message, pattern, Some(witness))));
            }
            let Some(model) = meaning(target, instruction.name()) else {
                let message =
                    format!("{} has no meaning that can be checked: give it a FlatMeaning", instruction.name());
                warning = Some(Finding::new(Fault::Meaningless, "meaning", message, pattern, None));
                continue;
            };
            generations.push(hardware);
            let mut witnesses = vec![witness];
            let checks = pattern.checks().map(|id| target.patterns().check(id));
            let selectors: Vec<_> = checks.filter(|it| matches!(it, Check::Selector(..))).collect();
            let arguments: Vec<Vec<_>> = pattern.steps().map(|step| step.1.collect()).collect();
            let addressing = format!("{hardware:?} {:?} {:?} {selectors:?} {arguments:?}", model.segment, model.form);
            if let Some(hardware) = hardware.filter(|_| self.prover.is_some() || self.swept.insert(addressing)) {
                let offsets = offset_limits(hardware, model.bytes().next_power_of_two().into());
                let moved: Vec<_> = offsets.into_iter().flat_map(|offset| witnesses[0].with_offset(offset)).collect();
                witnesses.extend(moved.into_iter().filter(|witness| wins(variants, witness)));
            }
            for (number, witness) in witnesses.iter().enumerate() {
                match self.prove(pattern, witness)?.or_else(|| judge(pattern, witness)) {
                    Some(finding) if finding.fault.is_error() => return Ok(Some(finding)),
                    // An extreme offset may leave too few valid inputs, which says nothing of the pattern.
                    Some(finding) if number == 0 && hardware.is_some() => warning = warning.or(Some(finding)),
                    _ => {}
                }
            }
        }
        Ok(warning)
    }

    fn prove(&mut self, pattern: Pattern<'_>, witness: &Witness<'c>) -> Result<Option<Finding<'c>>, SolverError> {
        let (Some(prover), Some(source)) = (&mut self.prover, read(&witness.text)) else { return Ok(None) };
        let target = &witness.configuration.target;
        let Trial { prepared, machine: Ok(machine) } = Trial::run(&source, target) else { return Ok(None) };
        let mir = Mir { target, function: &prepared, machine: &machine };
        let verdicts = prover.prove(Subject { source: &source, mir, hints: &[], assume_32bit_offsets: false })?;
        Ok(verdicts.into_iter().find_map(|(_, verdict)| match verdict {
            prove::Verdict::Proved => None,
            prove::Verdict::Refuted(example) => {
                let how = example.to_string().replacen("\n  ", ", with ", 1).replace("\n  ", ", ");
                Some(Finding::wrong(pattern, &how, witness.clone()))
            }
            prove::Verdict::Unknown(why) => {
                let message = format!("the pattern for {} is not proved: {why}", title(pattern));
                Some(Finding::new(Fault::Unjudged, why, message, pattern, Some(witness.clone())))
            }
        }))
    }

    /// A finding for each two instructions that a processor encodes alike.
    pub fn shared_encodings(&self, patterns: &Patterns) -> Vec<Finding<'c>> {
        let (mut findings, mut reported) = (Vec::new(), FxHashSet::default());
        for (configuration, set) in self.targets.iter().filter_map(|(it, set)| Some((it, set.as_ref()?))) {
            let mut owners = FxHashMap::default();
            for (pseudo, real) in set.pseudos().iter().filter_map(|it| Some((it, it.real.as_ref()?))) {
                let &mut (first, mnemonic) =
                    owners.entry((pseudo.segment, real.opcode)).or_insert((pseudo, real.mnemonic));
                if mnemonic == real.mnemonic || !reported.insert((mnemonic, real.mnemonic)) {
                    continue;
                }
                let user = |opcode| patterns.patterns().find(|it| it.instructions().any(|it| it.opcode() == opcode));
                let users = [(pseudo, "this pattern selects one"), (first, "this one selects the other")];
                findings.push(Finding {
                    fault: Fault::Unencoded,
                    cause: format!("{mnemonic} {}", real.mnemonic),
                    message: format!(
                        "{} and {mnemonic} both have opcode {:#x} on {configuration}",
                        real.mnemonic, real.opcode
                    ),
                    patterns: users.into_iter().filter_map(|(it, part)| Some((user(it.opcode)?.id(), part))).collect(),
                    witness: None,
                    alike: Vec::new(),
                });
            }
        }
        findings
    }
}

/// Why a processor cannot run what a pattern emits: the kind of cause, and a sentence.
fn unencoded(set: &InstructionSet<'_>, switches: &str, pattern: Pattern<'_>) -> Option<(&'static str, String)> {
    let processor = set.subtarget().name();
    if !set.subtarget().matcher().meets(pattern.requirement()) {
        return None;
    }
    // A processor of the user's own, or a switch, may add what the hardware model does not know of.
    let is_stock = || switches.is_empty() && Patterns::stock().records("Processor").any(|it| it.name() == processor);
    let pseudo =
        |it: Instruction<'_>| set.pseudo(it.opcode()).filter(|_| !(is_lacking(processor, it.name()) && is_stock()));
    flat_instructions(pattern).find_map(|instruction| match pseudo(instruction) {
        None => Some(("missing", format!("{processor} selects {}, which it does not have", instruction.name()))),
        Some(pseudo) if pseudo.real.is_none() => {
            Some(("no row", format!("{processor} selects {}, which has no encoding there", instruction.name())))
        }
        Some(pseudo) => {
            let error = set.encode(&set.sample(pseudo)).err()?;
            Some(("no bytes", format!("{processor} selects an instruction that cannot be encoded: {error}")))
        }
    })
}
