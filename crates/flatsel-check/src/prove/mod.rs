//! The prover: shows with cvc5 that selected instructions, or a rewritten function, access what the source does.
//!
//! It trusts the hardware model, that each source access is valid, and a promise. It has its own analysis of
//! uniformity. Whatever it is told or guesses about loops is proved by induction before it is relied on.

mod facts;
mod guesses;
mod integers;
mod iterations;
mod lane;
mod machine;
mod paths;
mod problem;
mod refinement;
mod search;
mod solver;
mod source;
mod symbols;
mod terms;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::Path;
use std::time::Duration;

use flatsel_address::Lemma;
use flatsel_amdgpu::{Mir, Subtarget};
use flatsel_dag::{Function, NodeId};
use rustc_hash::FxHashSet;

use self::problem::{Claim, Fault, Obligation};
pub use self::refinement::Mismatch;
use self::search::{Finding, Search};
use self::solver::Solver;
pub use self::solver::SolverError;
use self::symbols::Symbols;
use self::terms::Terms;
use crate::semantics::instructions::{self, Flaw};

/// A function and the instructions that were selected for it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// The finished function, as it was before any stage changed it.
    pub source: &'a Function,
    /// What was selected for it.
    pub mir: Mir<'a>,
    /// Guesses about loops. A wrong one can cost a proof, but cannot make one.
    pub hints: &'a [Lemma],
    /// Whether the promise covers every uniform pointer. It always covers the parameters that make it.
    pub assume_32bit_offsets: bool,
}

/// A function and another that is to take its place.
#[derive(Clone, Copy)]
pub struct Refinement<'a> {
    /// The finished function, as it was read.
    pub source: &'a Function,
    /// The same with other address computations, such as its `--emit=llvm` form.
    pub rewritten: &'a Function,
    /// The processor, which decides what differs between the lanes of a wave.
    pub target: &'a Subtarget,
    /// Whether the promise covers every uniform pointer. It always covers the parameters that make it.
    pub assume_32bit_offsets: bool,
}

/// What the prover found out about a node of a rewritten function.
#[derive(Clone, Debug)]
pub struct NodeVerdict {
    /// The node: an access, or anything else that is not proved.
    pub node: NodeId,
    /// The source's node that it stands for.
    pub partner: Option<NodeId>,
    /// Whether it computes its operands otherwise than that node does.
    pub is_changed: bool,
    /// Whether it refines that node.
    pub verdict: Verdict,
}

/// What the prover found out about an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It is right for every input.
    Proved,
    /// It is wrong.
    Refuted(Counterexample),
    /// Neither could be shown, for this reason.
    Unknown(String),
}

/// How an instruction goes wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Counterexample {
    /// What is wrong.
    pub fault: String,
    /// Inputs of one lane that show it, by name. There are none when it is wrong for all.
    pub inputs: Vec<(String, u64)>,
}

/// Writes the fault, and then a line for each input.
impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.fault)?;
        for (name, value) in &self.inputs {
            write!(f, "\n  {name} = {value:#x}")?;
        }
        Ok(())
    }
}

/// Proves functions, one at a time, with a solver process of its own.
pub struct Prover {
    solver: Solver,
    time_limit: Duration,
}

impl Prover {
    /// Starts `cvc5`, which is a path or a name to look for on `PATH`. `time_limit` is for each query.
    pub fn new(cvc5: &Path, time_limit: Duration) -> Result<Self, SolverError> {
        Ok(Self { solver: Solver::start(cvc5)?, time_limit })
    }

    /// A verdict on each FLAT-family instruction and on any other that is illegal, with its number in
    /// [`instructions`](flatsel_amdgpu::MachineFunction::instructions).
    pub fn prove(&mut self, subject: Subject<'_>) -> Result<Vec<(usize, Verdict)>, SolverError> {
        let hardware = match instructions::hardware(subject.mir) {
            Ok(hardware) => hardware,
            Err(flaw) => {
                let accesses = subject.mir.machine.instructions().iter().enumerate().filter(|it| it.1.accesses_memory);
                return Ok(accesses.map(|(index, _)| (index, flawed(&flaw))).collect());
            }
        };
        // One variable first stands for a phi on both sides. Where that cannot be proved, the proofs start again.
        let mut unshared = FxHashSet::default();
        loop {
            let terms = Terms::default();
            let symbols = Symbols::new(&terms);
            let (problem, obligations) = machine::model(&symbols, subject, hardware, &unshared);
            let mut search = Search::new(&problem, &mut self.solver, self.time_limit);
            let verdicts = obligations.iter().map(|(index, it)| Ok((*index, verdict(&mut search, it)?)));
            let verdicts = verdicts.collect::<Result<_, SolverError>>()?;
            let failed = search.wrongly_shared_phis()?;
            if failed.is_empty() {
                return Ok(verdicts);
            }
            unshared.extend(failed);
        }
    }

    /// A verdict on each access of a rewritten function: that in every lane it goes where the source's could go. The
    /// verdicts rest on its other operands being right too, and any node for which that is not proved has its own.
    pub fn prove_rewritten(
        &mut self,
        subject: Refinement<'_>,
    ) -> Result<Result<Vec<NodeVerdict>, Mismatch>, SolverError> {
        let mut unshared = FxHashSet::default();
        loop {
            let terms = Terms::default();
            let symbols = Symbols::new(&terms);
            let (problem, obligations) = match refinement::model(&symbols, subject, &unshared) {
                Ok(model) => model,
                Err(mismatch) => return Ok(Err(mismatch)),
            };
            let mut search = Search::new(&problem, &mut self.solver, self.time_limit);
            search.rely_on_all_shared_phis();
            let failed = search.wrongly_shared_phis()?;
            if !failed.is_empty() {
                unshared.extend(failed);
                continue;
            }
            let mut verdicts = Vec::new();
            for it in &obligations {
                let (verdict, is_changed) =
                    (verdict(&mut search, &it.obligation)?, !it.obligation.as_ref().is_ok_and(Vec::is_empty));
                if it.is_access || verdict != Verdict::Proved {
                    verdicts.push(NodeVerdict { node: it.node, partner: it.partner, is_changed, verdict });
                }
            }
            return Ok(Ok(verdicts));
        }
    }
}

fn flawed(flaw: &Flaw) -> Verdict {
    match flaw {
        Flaw::Illegal(fault) => Verdict::Refuted(Counterexample { fault: fault.clone(), inputs: Vec::new() }),
        Flaw::Unmodelled(what) => Verdict::Unknown(format!("there is no model of {what}")),
    }
}

fn verdict<'t>(search: &mut Search<'_, 't>, obligation: &Obligation<'t>) -> Result<Verdict, SolverError> {
    let claims = match obligation {
        Ok(claims) => claims,
        Err(flaw) => return Ok(flawed(flaw)),
    };
    let mut verdict = Verdict::Proved;
    for claim in claims {
        match search.decide(claim)? {
            Finding::Proved => {}
            Finding::Unknown(why) => verdict = Verdict::Unknown(why.to_owned()),
            Finding::Refuted(values, inputs) => {
                return Ok(Verdict::Refuted(Counterexample { fault: describe(claim, values), inputs }));
            }
        }
    }
    Ok(verdict)
}

fn describe(&Claim { fault, noun, .. }: &Claim<'_>, [found, expected]: [u64; 2]) -> String {
    match fault {
        Fault::Differs if noun == "address" => {
            format!("the instruction accesses {found:#x}, and the source {expected:#x}")
        }
        Fault::Differs => format!("the {noun} is {found:#x}, and the source's is {expected:#x}"),
        Fault::DiffersByUndef(..) => {
            format!(
                "a value may be undef and differ at each use; the {noun} is then {found:#x}, which the source's cannot be"
            )
        }
        Fault::Poison => format!("the {noun} is poison, and the source's is {expected:#x}"),
        Fault::Undefined => format!("the {noun} is poison or {found:#x}, and the behaviour undefined"),
        Fault::Breaks(condition) => format!("the access to {expected:#x} breaks a rule: {condition}"),
    }
}
