//! One processor, with its features switched and its patterns chosen.

use flatsel_dag::{DivergenceSources, Function, NodeId};
use flatsel_matcher::{Data, FeatureSet, Instruction, Match, Matcher, Observer, closest_name};

use crate::hooks::Hooks;
use crate::llc_names::{other_features, split_target_id};
use crate::select::RequiredRecords;
use crate::{AddressOperand, OffsetRange, Patterns, Segment};

/// A processor or feature that cannot be had.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TargetError {
    /// No `Processor` record has this name.
    #[error("unknown processor `{}`{}", name.escape_debug(), suggest(suggestion))]
    UnknownProcessor {
        /// The name given.
        name: String,
        /// A known name that is close to it.
        suggestion: Option<String>,
    },
    /// No `Feature` record has this name.
    #[error("unknown feature `{}`{}", name.escape_debug(), suggest(suggestion))]
    UnknownFeature {
        /// The name given.
        name: String,
        /// A known name that is close to it.
        suggestion: Option<String>,
    },
    /// The patterns lack something that selection needs.
    #[error("the patterns cannot be used: {0}")]
    Patterns(String),
}

fn suggest(name: &Option<String>) -> String {
    name.as_ref().map_or_else(String::new, |name| format!("; did you mean `{name}`?"))
}

include!(concat!(env!("OUT_DIR"), "/features.rs"));

macro_rules! traits {
    ($($field:ident: $feature:ident,)*) => {
        /// The features that this crate asks about, by what they mean to it.
        #[derive(Clone, Copy)]
        pub(crate) struct Traits { $(pub $field: bool,)* }

        impl Traits {
            fn new(enabled: &[bool]) -> Self {
                Self { $($field: enabled[Feature::$feature as usize],)* }
            }
        }
    };
}

traits! {
    gfx8: Gfx8Insts,
    gfx9: Gfx9Insts,
    gfx10: Gfx10Insts,
    av_data: Gfx90aInsts,
    wave64: Wavefrontsize64,
    aligned_tuples: VgprAlign2,
    scratch_instructions: FlatScratchInsts,
    architected_scratch: ArchitectedFlatScratch,
    scratch_enabled: EnableFlatScratch,
    flat_for_global: FlatForGlobal,
    unaligned_mode: UnalignedAccessMode,
    unaligned_scratch: UnalignedScratchAccess,
    signed_scratch: SignedScratchOffsets,
    scale_offset: ScaleOffset,
    signed_lane_offset: SignedGvsOffset,
    addressable_scratch: GloballyAddressableScratch,
    negative_unaligned_scratch_bug: NegativeUnalignedScratchOffsetBug,
    swizzle_bug: FlatScratchSvsSwizzleBug,
    lds_misaligned_bug: LdsMisalignedBug,
    cu_mode: Cumode,
    supports_ecc: SrameccSupport,
    ecc: Sramecc,
    scalar_subword_loads: ScalarSubwordLoads,
    prefetch: VmemPrefInsts,
    agent_scope_remote_atomics: AgentScopeFineGrainedRemoteMemoryAtomics,
    emulated_system_atomics: EmulatedSystemScopeAtomics,
    fadd_keeps_denormals: MemoryAtomicFaddF32DenormalSupport,
}

/// A processor with its features, and the patterns that apply to it.
#[derive(Clone)]
pub struct Subtarget {
    patterns: Patterns,
    processor: u32,
    features: FeatureSet,
    /// By [`Feature`].
    enabled: [bool; Feature::ALL.len()],
    matcher: Matcher,
    offsets: [OffsetRange; 3],
    pub(crate) outside_hsa: bool,
    pub(crate) traits: Traits,
    pub(crate) hooks: Hooks,
    pub(crate) required: RequiredRecords,
}

impl Subtarget {
    /// A processor such as `gfx942` or `gfx90a:xnack+`, with features switched as in `+enable-flat-scratch,-sramecc`.
    pub fn new(patterns: &Patterns, processor: &str, switches: &str) -> Result<Self, TargetError> {
        Self::check_features(patterns, switches)?;
        Self::with_known_features(patterns, processor, switches)
    }

    /// Checks that every feature among `switches` has a record, or is one of llc's.
    pub fn check_features(patterns: &Patterns, switches: &str) -> Result<(), TargetError> {
        for (name, _) in parse_switches(switches) {
            if patterns.find_feature(name).is_none() && other_features().all(|other| other != name) {
                let known = patterns.records("Feature").filter_map(|feature| feature.string("Name"));
                let suggestion =
                    closest_name(name, known.chain(other_features().map(|name| -> &str { name }))).map(str::to_owned);
                return Err(TargetError::UnknownFeature { name: name.to_owned(), suggestion });
            }
        }
        Ok(())
    }

    /// As [`new`](Self::new), but features that have no record are passed over. Front ends list many that have no
    /// bearing on memory instructions.
    pub fn with_known_features(patterns: &Patterns, processor: &str, switches: &str) -> Result<Self, TargetError> {
        let (processor, own_switches) = split_target_id(processor);
        let processors = patterns.records("Processor");
        let Some(record) = processors.clone().find(|record| record.name() == processor) else {
            let suggestion = closest_name(processor, processors.map(Data::name)).map(str::to_owned);
            return Err(TargetError::UnknownProcessor { name: processor.to_owned(), suggestion });
        };
        let mut features = FeatureSet::of_processor(record);
        let all: Vec<(&str, Data<'_>)> =
            patterns.records("Feature").filter_map(|feature| Some((feature.string("Name")?, feature))).collect();
        for (name, on) in parse_switches(&own_switches).chain(parse_switches(switches)) {
            match all.iter().find(|(known, _)| *known == name) {
                Some(&(_, feature)) if on => features.insert(feature),
                Some(&(_, feature)) => features.remove(feature),
                None => {}
            }
        }
        let on: Vec<&str> = all.iter().filter(|&&(_, feature)| features.contains(feature)).map(|it| it.0).collect();
        let enabled = std::array::from_fn(|index| on.contains(&Feature::ALL[index].0));
        let traits = Traits::new(&enabled);

        let range = |min, max| OffsetRange { min: record.int(min).unwrap_or(0), max: record.int(max).unwrap_or(0) };
        let matcher = Matcher::new(patterns, &features);
        Ok(Self {
            offsets: [
                range("FlatMinOffset", "FlatMaxOffset"),
                range("GlobalMinOffset", "GlobalMaxOffset"),
                range("ScratchMinOffset", "ScratchMaxOffset"),
            ],
            hooks: Hooks::of(patterns)?,
            required: RequiredRecords::of(patterns, &traits)?,
            patterns: patterns.clone(),
            processor: record.index(),
            outside_hsa: false,
            features,
            enabled,
            matcher,
            traits,
        })
    }

    /// Says whether its code runs under a system other than `amdhsa`, such as `amdpal` or `mesa3d`.
    pub fn outside_hsa(self, outside_hsa: bool) -> Self {
        Self { outside_hsa, ..self }
    }

    /// Its patterns, and with them the whole table.
    #[inline]
    pub fn patterns(&self) -> &Patterns {
        &self.patterns
    }

    /// Its `Processor` record.
    pub fn processor(&self) -> Data<'_> {
        self.patterns.record(self.processor)
    }

    /// The processor's name.
    pub fn name(&self) -> &str {
        self.processor().name()
    }

    /// The features that are on.
    pub fn features(&self) -> &FeatureSet {
        &self.features
    }

    /// Whether a feature is on.
    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.enabled[feature as usize]
    }

    /// Whether the processor has an instruction.
    pub fn has_instruction(&self, instruction: Instruction<'_>) -> bool {
        self.matcher.meets(instruction.requirement())
    }

    /// Finishes a function for this processor, so that its divergence is what it is here.
    ///
    /// Until then a function assumes the worst of every processor, which is safe but loses scalar bases.
    pub fn adopt(&self, function: &mut Function) -> Result<(), flatsel_dag::Error> {
        function.finish_for(DivergenceSources { private_to_flat_casts: self.traits.addressable_scratch })
    }

    /// The number of lanes in a wave.
    pub fn wave_size(&self) -> u32 {
        if self.traits.wave64 { 64 } else { 32 }
    }

    /// Whether private memory is reached by SCRATCH instructions, and not by buffer ones.
    pub fn uses_flat_scratch(&self) -> bool {
        self.traits.scratch_instructions && (self.traits.architected_scratch || self.traits.scratch_enabled)
    }

    /// Whether a D16 load keeps the other half of its register.
    pub(crate) fn d16_preserves_other_half(&self) -> bool {
        self.traits.gfx9 && !(self.traits.supports_ecc && self.traits.ecc)
    }

    /// The immediate offsets that selection uses in a segment.
    #[inline]
    pub fn offset_range(&self, segment: Segment) -> OffsetRange {
        self.offsets[segment as usize]
    }

    /// The matcher for this processor, which takes this subtarget as its target.
    pub fn matcher(&self) -> &Matcher {
        &self.matcher
    }

    /// The pattern that wins on a node. Pass `&mut ()` to watch nothing.
    #[inline]
    pub fn match_node(
        &self,
        function: &Function,
        node: NodeId,
        observer: &mut impl Observer<Self>,
    ) -> Option<Match<AddressOperand>> {
        self.matcher.find(&self.patterns, self, function, node, observer)
    }
}

/// Each feature's name, and whether it is switched on. As in llc, one with no sign is.
fn parse_switches(switches: &str) -> impl Iterator<Item = (&str, bool)> {
    let words = switches.split(',').map(str::trim).filter(|word| !word.is_empty());
    words.map(|word| (word.strip_prefix(['+', '-']).unwrap_or(word), !word.starts_with('-')))
}
