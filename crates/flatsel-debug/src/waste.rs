//! Which accesses have a scalar base and which do not, in the author's terms. `report` and clang's remarks show this.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use flatsel::address::{Obstacle, Outcome};
use flatsel::amdgpu::TargetError;
use flatsel::dag::{Function, NodeId};
use flatsel::llvm::SourceLocation;
use flatsel::{Error, Module, Options, Selector, Stage, Worker};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::author::{Author, GAP};
use crate::edits::{self, Edit};

const NO_GAIN: &str = "no-gain";

/// Why an access keeps a vector address.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Reason {
    /// A name for programs, which keeps its meaning from release to release.
    pub code: &'static str,
    /// The same in words, with the value to blame.
    pub text: String,
}

impl Reason {
    pub(crate) fn of(outcome: &Outcome, author: &Author<'_>) -> Option<Self> {
        let Outcome::Kept { obstacle, culprit, .. } = outcome else { return None };
        let code = match obstacle {
            Obstacle::NoScalarBase => "no-scalar-base",
            Obstacle::DivergentPointer => "divergent-pointer",
            Obstacle::RunTimeStride => "run-time-stride",
            Obstacle::MayWrap => "may-wrap",
            Obstacle::UnboundedPhi => "unbounded-phi",
            Obstacle::Unbounded => "unbounded-index",
            Obstacle::MayBeNegative => "may-be-negative",
            Obstacle::NoGain => NO_GAIN,
        };
        let culprit = culprit.as_ref().map_or(String::new(), |name| author.translate(&format!(" ({name})")));
        Some(Self { code, text: format!("{obstacle}{culprit}") })
    }
}

/// An access whose address differs between lanes.
pub struct Finding {
    /// How many copies of it there are, as after unrolling.
    pub count: usize,
    /// Its place in the author's source.
    pub location: Option<SourceLocation>,
    /// What it does, such as `load of a[i]`.
    pub summary: String,
    /// How many loops are around it.
    pub loop_depth: u32,
    /// Why it has no scalar base, or none if it has one.
    pub reason: Option<Reason>,
    /// What would give it one.
    pub edits: Vec<Edit>,
}

pub(crate) fn loop_depth(function: &Function, id: NodeId) -> u32 {
    function[id].block().map_or(0, |block| function.cfg().loop_depth(block))
}

/// Finds what becomes of accesses in the last rewrite, which alone shows what ships.
pub struct Examiner<'a> {
    last: (Selector, &'a Module<'a>),
    /// The front end's IR, if the other has been through llc's IR passes, and its functions by name.
    source: Option<(Selector, &'a Module<'a>, ByName<'a>)>,
}

type ByName<'a> = FxHashMap<Cow<'a, str>, usize>;

impl<'a> Examiner<'a> {
    /// `options` are those of the rewrite of `module`. `source` is the front end's IR that `module` was made from.
    pub fn new(options: &Options, module: &'a Module<'a>, source: Option<&'a Module<'a>>) -> Result<Self, TargetError> {
        let selector = |stage| Selector::new(Options { stage, explain_addresses: true, ..options.clone() });
        let source = source.map(|source| {
            let functions = (0..source.function_count()).map(|index| (source.function_name(index), index)).collect();
            // An early rewrite leaves some gains to the late one, so it would not show all that an edit does.
            selector(Stage::BeforeLlc).map(|selector| (selector, source, functions))
        });
        Ok(Self { last: (selector(options.stage)?, module), source: source.transpose()? })
    }

    /// The accesses of the function numbered `index`. Those from one place that fare alike are one finding.
    pub fn findings(&self, index: usize) -> Result<Vec<Finding>, Error> {
        let (selector, module) = &self.last;
        let mut shipped = findings(&mut selector.worker(), module, index)?;
        // Where a rewrite gains nothing, there is no waste, and llc may well find the scalar base by itself.
        shipped.retain(|finding| finding.reason.as_ref().is_none_or(|reason| reason.code != NO_GAIN));
        let original = self.source.as_ref().filter(|_| shipped.iter().any(|it| it.location.is_some()));
        let original = original.and_then(|(selector, source, functions)| {
            findings(&mut selector.worker(), source, *functions.get(&module.function_name(index))?).ok()
        });
        let place = |finding: &Finding| finding.location.as_ref().map(ToString::to_string);
        // Of the copies of an access, such as a vectorised and a plain one, the last here has the most to say.
        let mut original = original.unwrap_or_default();
        original.sort_by_key(|it| (it.edits.len(), !it.summary.contains(GAP)));
        let original: FxHashMap<_, _> = original.iter().filter_map(|it| Some((place(it)?, it))).collect();

        let (mut groups, mut positions) = (Vec::<Finding>::new(), FxHashMap::<_, usize>::default());
        for mut finding in shipped {
            // The front end's IR is nearer to what the author wrote, so the words come from there.
            if let Some(&nearer) = place(&finding).and_then(|place| original.get(&place)) {
                finding.summary.clone_from(&nearer.summary);
                if finding.reason.is_some() && nearer.reason.is_some() {
                    (finding.reason, finding.edits) = (nearer.reason.clone(), nearer.edits.clone());
                }
            }
            let key = (place(&finding), finding.loop_depth, finding.reason.as_ref().map(|reason| reason.code));
            match positions.entry(key) {
                Entry::Occupied(position) => groups[*position.get()].count += 1,
                Entry::Vacant(position) => {
                    position.insert(groups.len());
                    groups.push(finding);
                }
            }
        }
        Ok(groups)
    }
}

fn findings(worker: &mut Worker<'_>, module: &Module<'_>, index: usize) -> Result<Vec<Finding>, Error> {
    let source = module.function_as_written(index)?;
    let report = worker.optimise_addresses(&mut source.clone())?;
    let author = Author::of(module, index, &source);
    let mut edits = edits::find(worker, &source, &author, &report);
    let mut findings = Vec::new();
    // A copy has an outcome for each of its addresses.
    for outcomes in report.accesses.chunk_by(|a, b| a.0 == b.0) {
        let access = outcomes[0].0;
        let is_divergent = |&it: &NodeId| source[it].ty().is_pointer() && source[it].is_divergent();
        let Some(origin) = source.origin(access).filter(|_| source.operands(access).iter().any(is_divergent)) else {
            continue;
        };
        findings.push(Finding {
            count: 1,
            location: origin.debug_location.and_then(|location| module.source_location(location)),
            summary: author.summary(access),
            loop_depth: loop_depth(&source, access),
            reason: outcomes.iter().find_map(|(_, outcome)| Reason::of(outcome, &author)),
            edits: edits.remove(&access).unwrap_or_default(),
        });
    }
    Ok(findings)
}
