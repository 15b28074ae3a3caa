//! The options and processors that would give an access a better form.
//!
//! One is named only after selecting the function that way has shown a gain. Selecting is the cost of an explanation,
//! so a processor is tried only if it has something that bears on what an access lacks.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use flatsel::amdgpu::{AtomicStrategy, Mode, Segment};
use flatsel::dag::{AddressSpace, Attributes, Function, NodeId, Op, OriginId};
use flatsel::{Level, Options, SelectedAccess, Selection, Selector, Subtarget};

use crate::explain::{atomic_decisions, by_origin, unfolded};

/// How many steps are followed from an address towards its pointer.
const POINTER_STEPS: usize = 8;
/// The most that one instruction moves.
const WIDEST_BYTES: u32 = 16;

/// A way in which a selected access can be good.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Merit {
    Native,
    ScalarBase,
    FoldedOffset,
    OnePiece,
}

impl Merit {
    const ALL: [Self; 4] = [Self::Native, Self::ScalarBase, Self::FoldedOffset, Self::OnePiece];

    fn describe(self) -> &'static str {
        match self {
            Self::Native => "needs no expansion",
            Self::ScalarBase => "gets a scalar base",
            Self::FoldedOffset => "folds its whole offset",
            Self::OnePiece => "is one instruction",
        }
    }

    fn holds(self, selection: &Selection, origin: OriginId, pieces: &[SelectedAccess<'_>]) -> bool {
        let mut addresses = pieces.iter().filter_map(|piece| Some((piece.node, piece.address?)));
        match self {
            Self::Native => atomic_decisions(selection, origin).iter().all(|it| it.strategy == AtomicStrategy::Native),
            Self::ScalarBase => addresses.all(|(_, address)| address.mode != Mode::Vector),
            Self::FoldedOffset => addresses.all(|(node, address)| unfolded(selection, node, &address).is_none()),
            Self::OnePiece => pieces.len() == 1 || !Self::Native.holds(selection, origin, pieces),
        }
    }
}

/// The merits that an access lacks, if it is of the FLAT family.
fn lacks(selection: &Selection, origin: OriginId, pieces: &[SelectedAccess<'_>]) -> Option<Vec<Merit>> {
    let is_flat = !pieces.is_empty() && pieces.iter().all(|piece| piece.address.is_some());
    is_flat.then(|| Merit::ALL.into_iter().filter(|merit| !merit.holds(selection, origin, pieces)).collect())
}

/// What could give an access a merit that it lacks.
#[derive(Clone, Copy, PartialEq)]
enum Prospect {
    /// Other instructions, which any processor may have.
    Instructions,
    /// Other address modes in this segment.
    Modes { segment: Segment, is_uniform: bool },
}

impl Prospect {
    fn of(merit: Merit, function: &Function, node: NodeId, pieces: &[SelectedAccess<'_>]) -> Option<Self> {
        let (Some(access), Some(address)) = (function.access(node), function.address(node)) else {
            return Some(Self::Instructions);
        };
        let segment = match access.space {
            AddressSpace::FLAT => Segment::Flat,
            AddressSpace::PRIVATE => Segment::Scratch,
            _ => Segment::Global,
        };
        let bytes = || pieces.iter().filter_map(|piece| Some(function.access(piece.node)?.bytes())).sum::<u32>();
        match merit {
            Merit::OnePiece if bytes() > WIDEST_BYTES => None,
            Merit::Native | Merit::OnePiece => Some(Self::Instructions),
            Merit::ScalarBase if segment != Segment::Scratch && has_divergent_pointer(function, address) => None,
            _ => Some(Self::Modes { segment, is_uniform: !function[address].is_divergent() }),
        }
    }

    /// Whether `other` has something here that `ours` has not.
    fn is_open(self, ours: &Subtarget, other: &Processor) -> bool {
        let Self::Modes { segment, is_uniform } = self else { return true };
        let (old, new) = (ours.offset_range(segment), other.target.offset_range(segment));
        let is_new = |&(its, only_uniform, feature): &(Segment, bool, u32)| {
            let feature = ours.patterns().record(feature);
            its == segment
                && (is_uniform || !only_uniform)
                && ours.features().contains(feature) != other.target.features().contains(feature)
        };
        new.min < old.min || new.max > old.max || other.advantages.iter().any(is_new)
    }
}

/// Whether an address is an offset from a pointer that each lane is given, or loads, for itself.
fn has_divergent_pointer(function: &Function, address: NodeId) -> bool {
    let base = |&id: &NodeId| (function[id].op() == Op::PtrAdd).then(|| function.operand(id, 0));
    let mut steps = std::iter::successors(Some(address), base).take(POINTER_STEPS).map(|id| &function[id]);
    steps.any(|node| matches!(node.op(), Op::Argument | Op::Load) && node.is_divergent())
}

/// The feature switches that give a segment other address modes. The flag marks one that serves only uniform addresses.
const ADVANTAGES: [(Segment, bool, &str); 14] = [
    (Segment::Flat, false, "+flat-gvs-mode"),
    (Segment::Global, false, "+flat-global-insts"),
    (Segment::Global, false, "+signed-gvs-offset"),
    (Segment::Global, false, "-signed-gvs-offset"),
    (Segment::Global, false, "+scale-offset"),
    // The width of the constant bus decides how a large constant is added, and either way may gain.
    (Segment::Global, true, "+gfx10-insts"),
    (Segment::Global, true, "-gfx10-insts"),
    (Segment::Scratch, false, "+flat-scratch-svs-mode"),
    (Segment::Scratch, false, "+signed-scratch-offsets"),
    (Segment::Scratch, false, "-signed-scratch-offsets"),
    (Segment::Scratch, false, "+scale-offset"),
    (Segment::Scratch, false, "-flat-scratch-svs-swizzle-bug"),
    (Segment::Scratch, false, "-negative-unaligned-scratch-offset-bug"),
    (Segment::Scratch, false, "-negative-scratch-offset-bug"),
];

struct Processor {
    selector: Selector,
    target: Arc<Subtarget>,
    /// Those of [`ADVANTAGES`] that it has, each with the number of its feature's record.
    advantages: Vec<(Segment, bool, u32)>,
}

impl Processor {
    fn new(name: &str, options: &Options) -> Option<Self> {
        let selector = Selector::new(Options { processor: Some(name.into()), ..options.clone() }).ok()?;
        let target = selector.default_target()?;
        let advantages = ADVANTAGES.into_iter().filter_map(|(segment, only_uniform, switch)| {
            let feature = options.patterns.find_feature(&switch[1..])?;
            (target.features().contains(feature) == switch.starts_with('+')).then_some((
                segment,
                only_uniform,
                feature.index(),
            ))
        });
        Some(Self { advantages: advantages.collect(), selector, target })
    }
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
pub(crate) struct Experiments {
    options: Options,
    flags: OnceLock<Vec<(&'static str, Selector)>>,
    processors: OnceLock<Vec<Processor>>,
}

impl Experiments {
    pub fn new(options: Options) -> Self {
        Self { options, flags: OnceLock::new(), processors: OnceLock::new() }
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

    fn processors(&self) -> &[Processor] {
        self.processors.get_or_init(|| {
            let records = self.options.patterns.records("Processor").filter(|it| !it.bit("IsSibling"));
            records.filter_map(|record| Processor::new(record.name(), &self.options)).collect()
        })
    }

    /// For each of `accesses`, the options and processors with which it gains a merit and loses none.
    pub fn run(
        &self,
        source: &Function,
        selection: &Selection,
        accesses: &BTreeMap<OriginId, Vec<SelectedAccess<'_>>>,
    ) -> BTreeMap<OriginId, Vec<String>> {
        let (mut lacking, mut prospects) = (BTreeMap::new(), Vec::new());
        for (&origin, pieces) in accesses {
            let Some(merits) = lacks(selection, origin, pieces).filter(|merits| !merits.is_empty()) else { continue };
            // The first and the last piece of a copy have its two addresses.
            for (&merit, node) in merits.iter().flat_map(|merit| [(merit, 0), (merit, pieces.len() - 1)]) {
                let prospect = Prospect::of(merit, &selection.function, pieces[node].node, pieces);
                prospects.extend(prospect.filter(|it| !prospects.contains(it)));
            }
            lacking.insert(origin, merits);
        }
        let mut hints: BTreeMap<_, Vec<String>> = BTreeMap::new();
        if prospects.is_empty() {
            return hints;
        }
        let gains = |selector: &Selector, function: Function| {
            let Ok(other) = selector.select(function) else { return Vec::new() };
            let gain = |(origin, pieces): (OriginId, Vec<_>)| {
                let (old, new) = (lacking.get(&origin)?, lacks(&other, origin, &pieces)?);
                let &gained = old.iter().find(|merit| !new.contains(merit))?;
                new.iter().all(|merit| old.contains(merit)).then_some((origin, gained))
            };
            by_origin(&other).into_iter().filter_map(gain).collect()
        };
        for (flag, selector) in self.flags() {
            for (origin, merit) in gains(selector, source.clone()) {
                // The promise is worth naming only where -O2 alone does not do it.
                hints.entry(origin).or_insert_with(|| vec![format!("{flag} it {}", merit.describe())]);
            }
        }
        let mut better: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for processor in self.processors() {
            if prospects.iter().any(|prospect| prospect.is_open(&selection.target, processor)) {
                for gain in gains(&processor.selector, for_any_processor(source)) {
                    better.entry(gain).or_default().push(processor.target.name());
                }
            }
        }
        for ((origin, merit), processors) in better {
            hints.entry(origin).or_default().push(format!("on {} it {}", processors.join(", "), merit.describe()));
        }
        hints
    }
}
