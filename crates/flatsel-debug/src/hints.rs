//! What would give an access a better form.
//!
//! A change to the source follows from the selector's own reason for refusing. A change of option or processor is
//! suggested only after selecting the function that way has shown a gain.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use flatsel::amdgpu::{AtomicStrategy, Mode, Refusal, Segment};
use flatsel::dag::{Attributes, Function, Op, OriginId};
use flatsel::matcher::Pattern;
use flatsel::{Level, Options, SelectedAccess, Selection, Selector, Subtarget};

use crate::address::spell;
use crate::divergence;
use crate::explain::{atomic_decisions, by_origin, unfolded};
use crate::suite::Configuration;

/// The change to the source that answers a refusal.
pub(crate) fn remedy(refusal: Refusal, function: &Function, access: &SelectedAccess<'_>) -> Option<String> {
    let label = |id| spell(function, id);
    let is_scratch = access.address.is_some_and(|address| address.segment == Segment::Scratch);
    Some(match refusal {
        // A scratch address is one register either way.
        Refusal::DivergentBase { .. } if is_scratch => return None,
        Refusal::DivergentBase { base } => {
            // The last pointer on the way to the cause is the one that would have to be uniform.
            let pointer = divergence::chain(function, base)
                .0
                .into_iter()
                .rfind(|&id| function[id].ty().is_pointer())
                .unwrap_or(base);
            match function[pointer].op() {
                Op::Add | Op::PtrAdd => {
                    "add the lane's whole offset to a uniform pointer in one step, as an extended 32-bit value".into()
                }
                Op::Argument => format!("if {} is the same in every lane, mark it inreg", label(pointer)),
                _ => format!(
                    "if {} is the same in every lane, pass it through llvm.amdgcn.readfirstlane",
                    label(pointer)
                ),
            }
        }
        Refusal::WideOffset { .. } => {
            "bound the index, with a range, an llvm.assume or a mask, so that the byte offset fits in 32 bits".into()
        }
        Refusal::InAnotherBlock { value } => format!("extend {} to 64 bits in the block of the access", label(value)),
        Refusal::WrongExtension { index } => format!("bound {} to 0..2^31, or extend it with zext nneg", label(index)),
        Refusal::OffsetOutOfRange { .. } | Refusal::ConstantBus { .. } => {
            "move the large part of the constant into a base that neighbouring accesses share".into()
        }
        Refusal::NotInbounds { sum } => {
            format!("compute {} with getelementptr inbounds, or use a global pointer", label(sum))
        }
        Refusal::MayBeNegative { register } if function[register].constant().is_some() => return None,
        Refusal::MayBeNegative { register } => {
            format!("add with nuw, or bound {} so that its sign bit is known to be 0", label(register))
        }
        Refusal::Swizzle => "make the uniform or the divergent part of the address a known multiple of 4".into(),
        Refusal::ConstantAddress | Refusal::NotUniformPlusDivergent { .. } | Refusal::Other(_) => return None,
    })
}

/// The ways in which a selected access can be good.
const MERITS: [&str; 4] = ["needs no expansion", "gets a scalar base", "folds its whole offset", "is one instruction"];

/// Which of [`MERITS`] an access has, if it is of the FLAT family.
fn merits(selection: &Selection, origin: OriginId, pieces: &[SelectedAccess<'_>]) -> Option<[bool; 4]> {
    let addresses: Vec<_> = pieces.iter().map(|piece| Some((piece.node, piece.address?))).collect::<Option<_>>()?;
    let is_native =
        atomic_decisions(selection, origin).iter().all(|decision| decision.strategy == AtomicStrategy::Native);
    (!pieces.is_empty()).then(|| {
        [
            is_native,
            addresses.iter().all(|(_, address)| address.mode != Mode::Vector),
            addresses.iter().all(|(node, address)| unfolded(selection, *node, address).is_none()),
            pieces.len() == 1 || !is_native,
        ]
    })
}

/// `function` without the attributes that tie it to a processor.
pub fn for_any_processor(function: &Function) -> Function {
    let mut function = function.clone();
    let others = function
        .attributes
        .iter()
        .flat_map(|all| &all.0)
        .filter(|(key, _)| key != "target-cpu" && key != "target-features");
    function.attributes = Some(Arc::new(Attributes(others.cloned().collect())));
    function
}

/// Selectors that differ from the user's in one way.
pub(crate) struct Alternatives {
    options: Options,
    flags: OnceLock<Vec<(&'static str, Selector)>>,
    processors: OnceLock<Vec<Selector>>,
    configurations: OnceLock<Vec<Configuration>>,
}

impl Alternatives {
    pub fn new(options: &Options) -> Self {
        Self {
            options: options.clone(),
            flags: OnceLock::new(),
            processors: OnceLock::new(),
            configurations: OnceLock::new(),
        }
    }

    fn flags(&self) -> &[(&'static str, Selector)] {
        self.flags.get_or_init(|| {
            let optimised = Options { level: Level::O2, ..self.options.clone() };
            let promised = Options { assume_32bit_offsets: true, ..optimised.clone() };
            let all = [
                (self.options.level == Level::O1, "with -O2", optimised),
                (!self.options.assume_32bit_offsets, "with --assume-32bit-offsets, if you can promise that,", promised),
            ];
            all.into_iter()
                .filter(|it| it.0)
                .filter_map(|(_, flag, options)| Some((flag, Selector::new(options).ok()?)))
                .collect()
        })
    }

    fn processors(&self) -> &[Selector] {
        self.processors.get_or_init(|| {
            let names = self.options.patterns.records("Processor").filter(|it| !it.bit("IsSibling"));
            names
                .filter_map(|it| {
                    Selector::new(Options { processor: Some(it.name().into()), ..self.options.clone() }).ok()
                })
                .collect()
        })
    }

    /// Why `target` lacks a pattern, and the switch or else the processors that have it.
    pub fn unavailable(&self, pattern: Pattern<'_>, target: &Subtarget) -> String {
        let all = self.configurations.get_or_init(|| Configuration::all(&self.options.patterns).unwrap_or_default());
        let having = || all.iter().filter(|configuration| configuration.has(pattern));
        let plain: Vec<_> = having().filter(|it| it.switches.is_empty()).map(|it| it.target.name()).collect();
        let place = match having().find(|it| it.target.name() == target.name()) {
            Some(own) if own.switches.is_empty() => "; it applies with the default features".into(),
            Some(own) => format!("; it applies with --mattr={}", own.switches),
            None if plain.is_empty() => String::new(),
            None => format!("; it applies on {}", plain.join(", ")),
        };
        format!(
            "{} does not meet {}{place}",
            target.name(),
            pattern.requirement().unmet(target.features()).join(" or ")
        )
    }

    /// For each of `accesses`, the options and processors with which it gains a merit and loses none.
    pub fn run(
        &self,
        source: &Function,
        selection: &Selection,
        accesses: &BTreeMap<OriginId, Vec<SelectedAccess<'_>>>,
    ) -> BTreeMap<OriginId, Vec<String>> {
        let now = accesses.iter().filter_map(|(&origin, pieces)| Some((origin, merits(selection, origin, pieces)?)));
        let lacking: BTreeMap<_, _> = now.filter(|(_, merits)| merits.contains(&false)).collect();
        let mut hints: BTreeMap<_, Vec<String>> = BTreeMap::new();
        if lacking.is_empty() {
            return hints;
        }
        let gains = |selector: &Selector, function: Function| {
            let Ok(other) = selector.select(function) else { return Vec::new() };
            let gain = |(origin, pieces): (OriginId, Vec<_>)| {
                let (old, new) = (lacking.get(&origin)?, merits(&other, origin, &pieces)?);
                let gained = (0..MERITS.len()).find(|&merit| new[merit] && !old[merit])?;
                (0..MERITS.len()).all(|merit| new[merit] || !old[merit]).then_some((origin, gained))
            };
            by_origin(&other).into_iter().filter_map(gain).collect()
        };
        for (flag, selector) in self.flags() {
            for (origin, merit) in gains(selector, source.clone()) {
                // The promise is worth naming only where -O2 alone does not do it.
                hints.entry(origin).or_insert_with(|| vec![format!("{flag} it {}", MERITS[merit])]);
            }
        }
        let mut better: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for selector in self.processors() {
            for gain in gains(selector, for_any_processor(source)) {
                better.entry(gain).or_default().extend(selector.options().processor.as_deref());
            }
        }
        for ((origin, merit), processors) in better {
            hints.entry(origin).or_default().push(format!("on {} it {}", processors.join(", "), MERITS[merit]));
        }
        hints
    }
}
