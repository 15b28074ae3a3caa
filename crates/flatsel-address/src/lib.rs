//! The address optimiser. It rewrites addresses so that ordinary selection finds better modes for them.
//!
//! Each address becomes a linear form, which is split into a uniform base, a lane offset that provably fits 32 bits,
//! and an immediate. The stages run in this order, and only the last one edits the function:
//!
//! | Stage | Gives |
//! | --- | --- |
//! | `ranges` | The bounds of a value at a point |
//! | `forms` | A value as a sum of terms |
//! | `plan` | Proposals: ways to compute each address, as expressions in the side `arena` |
//! | `cost` | The proposal that wins for each address, if any does |
//! | `materialise` | Nodes for the winners |
//!
//! This crate may not know about pseudos or processors. A [`Target`] tells it the addressing modes and their costs.

mod arena;
mod candidates;
mod checks;
mod cost;
mod forms;
mod llc;
mod materialise;
mod plan;
mod ranges;
mod report;
mod roots;
mod target;

use flatsel_dag::{Editor, Function};
use smallvec::SmallVec;

use self::arena::Arena;
use self::candidates::Candidate;
use self::checks::Check;
use self::cost::CostModel;
pub use self::forms::{RULES, Rule};
pub use self::llc::Stage;
use self::materialise::Materialiser;
use self::plan::{Planner, Plans};
use self::ranges::RangeAnalysis;
use self::report::{Describer, Lemmas};
pub use self::report::{Lemma, Obstacle, Outcome, Report, Term};
pub use self::target::{Arithmetic, Modes, Registers, Target};

/// What the optimiser may rely on, and what it should give back.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// That every access lies at an offset in [0, 4 GiB) from the uniform pointer that it derives from. A parameter
    /// can promise that for itself.
    pub promise: bool,
    /// Whether an access that breaks a promise should trap. Only IR that is written for llc gets the checks.
    pub check: bool,
    /// Whether to fill in the [`Report`], which takes time.
    pub explain: bool,
    /// What takes the function next.
    pub stage: Stage,
}

/// Rewrites the addresses of a finished function. Those accesses, and any that had a scalar base already, get the mark
/// [`SETTLED_ADDRESS`](flatsel_dag::Hints::SETTLED_ADDRESS).
pub fn optimise(function: &mut Function, target: &dyn Target, settings: Settings) -> Report {
    let mut report = Report::default();
    let (mut candidates, mut uniform) = (SmallVec::<[Candidate; 4]>::new(), SmallVec::<[Candidate; 4]>::new());
    for id in function.cfg().order().iter().flat_map(|&block| function.block_nodes(block)) {
        candidates::for_each(function, target, settings.stage, id, |candidate| {
            match function[candidate.address].is_divergent() {
                true => candidates.push(candidate),
                false => uniform.push(candidate),
            }
        });
    }
    for candidate in &uniform {
        if settings.explain {
            report.accesses.push((candidate.access, Outcome::AlreadyBest));
        }
        // Unless it is settled, LLVM's selectors add such a constant to a uniform address with vector instructions.
        if candidate.is_far_below(function) {
            candidate.settle(&mut Editor::new(function));
        }
    }
    let mut checks = Vec::new();
    if settings.check && settings.stage.is_for_llc() {
        checks = Check::all(&Arena::of(function, target, settings.stage), settings, candidates.iter().chain(&uniform));
    }
    if !candidates.is_empty() || !checks.is_empty() {
        improve(function, target, settings, &candidates, &checks, &mut report);
    }
    report.accesses.sort_by_key(|(id, outcome)| (*id, *outcome == Outcome::AlreadyBest));
    report
}

fn improve(
    function: &mut Function,
    target: &dyn Target,
    settings: Settings,
    candidates: &[Candidate],
    checks: &[Check],
    report: &mut Report,
) {
    let plans = plan(function, target, settings, candidates);
    let chosen = CostModel::choose(&plans, candidates, target, settings);
    if settings.explain {
        report.accesses.extend(outcomes(&plans, &chosen, target, settings, candidates));
    }
    // A scalar base that the source has already must survive the later stages too.
    let addresses: SmallVec<[_; 4]> = (candidates.iter().zip(chosen))
        .filter(|(candidate, chosen)| chosen.is_some() || candidate.registers.base.is_some())
        .map(|(candidate, chosen)| (candidate, chosen.map_or(candidate.address, |it| it.address)))
        .collect();
    let Plans { arena, lemmas, .. } = plans;
    let exprs = arena.into_exprs();
    let mut materialiser = Materialiser::new(function, exprs);
    materialiser.build(addresses.iter().map(|&(_, address)| address).chain(lemmas.element_phis()));
    report.lemmas = lemmas.renumbered(|id| materialiser.node(id));
    materialiser.insert_checks(checks);
    for (candidate, address) in addresses {
        materialiser.set_address(candidate, address);
    }
    materialiser.finish();
}

fn plan<'f>(function: &'f Function, target: &'f dyn Target, settings: Settings, candidates: &[Candidate]) -> Plans<'f> {
    let arena = Arena::of(function, target, settings.stage);
    let ranges = RangeAnalysis::new(&arena, Lemmas::new(settings.explain));
    Planner::new(arena, ranges, target, settings).run(candidates)
}

/// What became of each address. Planning edits nothing, so it can run again to see what the promise would change.
fn outcomes(
    plans: &Plans<'_>,
    chosen: &[Option<&plan::Proposal>],
    target: &dyn Target,
    settings: Settings,
    candidates: &[Candidate],
) -> Vec<(flatsel_dag::NodeId, Outcome)> {
    let describer = Describer { arena: &plans.arena };
    let outcome = |index: usize| describer.outcome(&candidates[index], plans.blames[index], chosen[index]);
    let mut outcomes: Vec<_> = (0..candidates.len()).map(|index| (candidates[index].access, outcome(index))).collect();
    if !settings.promise && outcomes.iter().any(|(_, outcome)| matches!(outcome, Outcome::Kept { .. })) {
        let promised =
            plan(plans.arena.function, target, Settings { promise: true, explain: false, ..settings }, candidates);
        let chosen = CostModel::choose(&promised, candidates, target, settings);
        for ((_, outcome), chosen) in outcomes.iter_mut().zip(chosen) {
            if let Outcome::Kept { promise_helps, .. } = outcome {
                *promise_helps = chosen.is_some_and(|it| it.registers.base.is_some());
            }
        }
    }
    outcomes
}
