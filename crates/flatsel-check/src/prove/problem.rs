//! What a model hands to the search: goals, and the facts and invariants that may prove them.

use flatsel_dag::{BlockId, NodeId};
use rustc_hash::FxHashMap;

use super::paths::{Evidence, Paths, Scope};
use super::symbols::Symbols;
use super::terms::{Symbolic, Term};
use crate::isa::Condition;
use crate::semantics::instructions::Flaw;

/// Something to prove.
#[derive(Clone)]
pub(super) struct Goal<'t> {
    pub claim: Symbolic<'t>,
    /// What may be assumed for this goal alone.
    pub given: Symbolic<'t>,
    /// Where it must hold.
    pub scope: Scope,
    /// What other accesses promise that is likely to help.
    pub promises: Symbolic<'t>,
    /// The terms that went into the claim. Their variables may have cancelled in it.
    pub made_from: Vec<Symbolic<'t>>,
}

impl<'t> Goal<'t> {
    pub fn new(claim: Symbolic<'t>, given: Symbolic<'t>, scope: Scope) -> Self {
        Self { claim, given, scope, promises: claim.domain().truth(true), made_from: vec![claim] }
    }
}

/// What is wrong if a goal fails.
#[derive(Clone, Copy)]
pub(super) enum Fault<'t> {
    /// The two values of the obligation differ.
    Differs,
    /// They differ once each use of a value that may be `undef` is another one. The source's value is then the first
    /// term, wherever the second holds.
    DiffersByUndef(Symbolic<'t>, Symbolic<'t>),
    /// The value is poison, and the source's is not.
    Poison,
    /// An added instruction has undefined behaviour.
    Undefined,
    Breaks(Condition),
}

/// One goal of an obligation.
pub(super) struct Claim<'t> {
    pub fault: Fault<'t>,
    pub goal: Goal<'t>,
    /// The value that was found, and the source's.
    pub compared: [Symbolic<'t>; 2],
    /// What those values are: "address", say.
    pub noun: &'static str,
}

/// What must be proved of an instruction, or why nothing can be.
pub(super) type Obligation<'t> = Result<Vec<Claim<'t>>, Flaw>;

/// A claim about loop phis, with the goals that prove it by induction: one for each edge into the loop's header.
pub(super) struct Invariant<'t> {
    pub claim: Symbolic<'t>,
    pub goals: Vec<Goal<'t>>,
    pub origin: Origin,
    /// With which kind of fact it is offered to a proof.
    pub evidence: Evidence,
    /// It is offered where the first of these variables occurs, if the others do too.
    pub about: Vec<Term>,
    /// An equation in the claim, by its two sides. Where it holds, the second can stand for the first.
    pub equation: Option<[Symbolic<'t>; 2]>,
}

/// Where an invariant comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    /// One variable stands for this phi and for the source's. If they may differ, the model must be built again.
    SharedPhi(NodeId),
    /// The optimiser offers it, so it is likely to hold.
    Hint,
    /// It is one of several guesses.
    Guess,
}

pub(super) struct Problem<'a, 't> {
    pub symbols: &'a Symbols<'t>,
    pub paths: Paths<'t>,
    pub invariants: Vec<Invariant<'t>>,
    /// For a loop of the source, that a lane gets to the end of its body and goes round again.
    pub repeats: FxHashMap<BlockId, Symbolic<'t>>,
}
