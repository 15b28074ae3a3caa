//! The address optimiser. It rewrites addresses so that ordinary selection finds better modes for them.
//!
//! Each address becomes a linear form, which is split into a uniform base, a lane offset that provably fits 32 bits,
//! and an immediate. Accesses with one lane offset are rewritten together, if the cost model shows a gain.
//!
//! This crate may not know about pseudos or processors. A [`Target`] tells it the addressing modes and their costs.

mod bounds;
mod build;
mod candidates;
mod choose;
mod cost;
mod definedness;
mod describe;
mod dispatch;
mod form;
mod guards;
mod idioms;
mod interval;
mod layout;
mod normalise;
mod phis;
mod plan;
mod reasons;
mod registers;
mod report;
mod rules;
mod saturate;
mod target;
mod wide;

use std::cell::OnceCell;
use std::sync::Arc;

use cranelift_entity::EntityRef;
use flatsel_dag::{BlockId, Cfg, Editor, Function, LoopId, NodeId, Op};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use self::bounds::Bounds;
use self::build::Recipe;
use self::candidates::Candidate;
use self::definedness::Definedness;
use self::form::{Form, Sum};
use self::guards::{Guards, Place};
use self::layout::Proposal;
use self::normalise::{Query, View};
use self::plan::{Anchor, Blame};
use self::reasons::Reasons;
use self::registers::Registers;
pub use self::report::{Lemma, Obstacle, Outcome, Report, Term};
pub use self::rules::{RULES, Rule};
pub use self::target::{Modes, Target};

/// How many bounds are remembered from one access to the next. More would leave the cache, and cost more to look up
/// than to work out again.
const BOUNDS_KEPT: usize = 3000;

/// Rewrites the addresses of a finished function. Those accesses, and any that had a scalar base already, get the mark
/// [`SETTLED_ADDRESS`](flatsel_dag::Hints::SETTLED_ADDRESS).
///
/// `promise` says that every access lies at an offset in [0, 4 GiB) from the uniform pointer that it derives from.
/// A parameter can promise that for itself.
pub fn optimise(function: &mut Function, target: &Target, promise: bool) {
    run(function, target, promise, false);
}

/// Does what [`optimise`] does, and says why.
pub fn explain(function: &mut Function, target: &Target, promise: bool) -> Report {
    let promised = (!promise).then(|| run(&mut function.clone(), target, true, true));
    let mut report = run(function, target, promise, true);
    for (id, outcome) in &mut report.accesses {
        if let Outcome::Kept { promise_helps, .. } = outcome {
            let other = promised.as_ref().and_then(|report| report.access(*id));
            *promise_helps = matches!(other, Some(Outcome::Rewritten { lane_offset: Some(_), .. }));
        }
    }
    report
}

/// The state of one run. Its methods stand in the files of the stages that they belong to.
struct Optimiser<'f> {
    dag: Editor<'f>,
    cfg: Arc<Cfg>,
    target: Target,
    promise: bool,
    /// Whether there is a promise about any pointer.
    promises_anything: bool,
    /// The nodes below this number were there at the start.
    source_nodes: usize,
    /// How many uses each of those had.
    uses: SmallVec<[u32; 32]>,
    guards: Guards,
    registers: Registers,
    definedness: Definedness,
    /// How many more values may be looked at for the present address.
    fuel: u32,
    /// Bounds, each with how deep the search for it could go.
    known_bounds: FxHashMap<(NodeId, Place), (Bounds, u32)>,
    known_forms: FxHashMap<(NodeId, View, Query), Form>,
    phi_forms: FxHashMap<(NodeId, View, bool, Option<NodeId>), Option<Form>>,
    /// The loop phis that have scalar twins, and those twins.
    inductions: FxHashSet<NodeId>,
    saturated: FxHashMap<NodeId, Option<(NodeId, Reasons)>>,
    /// For pointers, what is left of them without their offsets.
    stripped: FxHashMap<NodeId, NodeId>,
    /// By root pointer and lanes.
    anchors: FxHashMap<(NodeId, Sum), Vec<Anchor>>,
    /// The new bases that each loop keeps alive, with the window of constants that each serves.
    loop_bases: FxHashMap<LoopId, Vec<(Sum, i64)>>,
    made: FxHashMap<Recipe, NodeId>,
    /// For each block, the nodes of the source that nothing moves.
    fixed_nodes: OnceCell<Vec<Vec<NodeId>>>,
    /// The last phi made in each block.
    last_twins: FxHashMap<BlockId, NodeId>,
    report: Option<Report>,
}

fn run(function: &mut Function, target: &Target, promise: bool, reports: bool) -> Report {
    let cfg = function.cfg().clone();
    let mut report = Report::default();
    let (mut candidates, mut assumptions, mut far_below) = (SmallVec::<[_; 4]>::new(), Vec::new(), Vec::new());
    for id in cfg.order().iter().flat_map(|&block| function.block_nodes(block)) {
        if function[id].op() == Op::Assume {
            assumptions.push(id);
        }
        candidates::for_each(function, target, id, |candidate| {
            if function[candidate.address].is_divergent() {
                return candidates.push(candidate);
            }
            report.accesses.extend(reports.then_some((id, Outcome::AlreadyBest)));
            if candidate.is_far_below(function) {
                far_below.push(candidate);
            }
        });
    }
    // Unless it is settled, LLVM's selectors add such a constant to a uniform address with vector instructions.
    far_below.iter().for_each(|candidate| candidate.settle(&mut Editor::new(function)));
    if !candidates.is_empty() {
        let mut optimiser = Optimiser::new(function, &assumptions, *target, promise);
        optimiser.report = reports.then_some(report);
        optimiser.improve(&candidates);
        report = optimiser.report.take().unwrap_or_default();
    }
    report.accesses.sort_by_key(|(id, outcome)| (*id, *outcome == Outcome::AlreadyBest));
    let mut seen = FxHashSet::default();
    report.lemmas.retain(|lemma| seen.insert(lemma.clone()));
    report
}

impl<'f> Optimiser<'f> {
    fn new(function: &'f mut Function, assumptions: &[NodeId], target: Target, promise: bool) -> Self {
        Self {
            cfg: function.cfg().clone(),
            target,
            promise,
            promises_anything: promise || function.parameters().iter().any(|(it, _)| it.offsets_fit_32_bits),
            source_nodes: function.node_count(),
            uses: (0..function.node_count()).map(|index| function.use_count(NodeId::new(index))).collect(),
            guards: Guards::of(function, assumptions),
            registers: Registers::of(function),
            definedness: Definedness::of(function),
            fuel: 0,
            known_bounds: FxHashMap::default(),
            known_forms: FxHashMap::default(),
            phi_forms: FxHashMap::default(),
            inductions: FxHashSet::default(),
            saturated: FxHashMap::default(),
            stripped: FxHashMap::default(),
            anchors: FxHashMap::default(),
            loop_bases: FxHashMap::default(),
            made: build::reusable_nodes(function),
            fixed_nodes: OnceCell::new(),
            last_twins: FxHashMap::default(),
            report: None,
            dag: Editor::new(function),
        }
    }

    /// How many uses a node has. For one of the source, what was built does not count.
    fn use_count(&self, id: NodeId) -> u32 {
        self.uses.get(id.index()).copied().unwrap_or_else(|| self.dag.use_count(id))
    }

    fn improve(&mut self, candidates: &[Candidate]) {
        let mut proposals: SmallVec<[Proposal; 2]> = SmallVec::new();
        let mut obstacles: SmallVec<[Blame; 4]> = SmallVec::new();
        for (index, candidate) in candidates.iter().enumerate() {
            if self.known_bounds.len() > BOUNDS_KEPT {
                self.known_bounds.clear();
            }
            let mut propose = |round, plan| proposals.push(Proposal::new(index, candidate, round, plan));
            obstacles.push(self.plan(candidate, &mut propose));
        }
        self.lay_out(&mut proposals, candidates);
        let chosen = self.choose(&proposals, candidates);
        if self.report.is_some() {
            self.report_outcomes(candidates, &obstacles, &chosen);
        }
        for (candidate, proposal) in candidates.iter().zip(chosen) {
            let address = proposal.map_or(candidate.address, |it| it.address);
            // An earlier change may have taken away the last use of either.
            let is_gone = |id: NodeId| self.dag[id].block().is_none() && !self.dag[id].op().is_floating();
            if is_gone(candidate.access) || is_gone(address) {
                continue;
            }
            // A scalar base that the source has already must survive the later stages too.
            if proposal.is_some() || self.selected(candidate, address).base.is_some() {
                self.dag.set_operand(candidate.access, candidate.operand, address);
                candidate.settle(&mut self.dag);
            }
        }
        self.sweep();
    }

    /// Removes what was built and not used, and the induction variables that only feed themselves.
    fn sweep(&mut self) {
        if !self.last_twins.is_empty() {
            let mut is_live = vec![false; self.dag.node_count()];
            let mut pending: Vec<NodeId> = self.dag.placed_nodes().filter(|&id| self.dag.has_effects(id)).collect();
            while let Some(id) = pending.pop() {
                if !std::mem::replace(&mut is_live[id.index()], true) {
                    pending.extend(self.dag.operands(id));
                }
            }
            let dead: Vec<NodeId> = self.dag.placed_nodes().filter(|id| !is_live[id.index()]).collect();
            for phi in dead.into_iter().filter(|&id| self.dag[id].op() == Op::Phi).collect::<Vec<_>>() {
                self.dag.set_incoming(phi, &[]);
            }
        }
        if self.dag.node_count() > self.source_nodes {
            self.dag.remove_dead_nodes();
        }
    }
}
