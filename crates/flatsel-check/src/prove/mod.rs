//! The prover: shows with cvc5 that each selected access goes to its source's address, whenever that is not poison,
//! and that the hardware's conditions on its operands hold.
//!
//! It trusts the divergence analysis, the hardware model, that each source access is valid, and a promise. What the
//! optimiser says about loops is only a hint, which is proved by induction before it is relied on.

mod facts;
mod integers;
mod model;
mod search;
mod solver;
mod terms;
#[cfg(test)]
mod tests;
mod turns;

use std::fmt;
use std::path::Path;
use std::time::Duration;

use flatsel_address::Lemma;
use flatsel_amdgpu::Mir;
use flatsel_dag::Function;
use rustc_hash::FxHashSet;

use self::model::{Duty, Model};
use self::search::{Finding, Search};
use self::solver::Solver;
pub use self::solver::SolverError;
use self::terms::Terms;
use crate::semantics::instructions::{self, Flaw};

/// What to prove.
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
        self.inputs.iter().try_for_each(|(name, value)| write!(f, "\n  {name} = {value:#x}"))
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
        // Proofs first assume every invariant. If one that they used cannot be proved, they start again without it.
        let mut rejected = FxHashSet::default();
        loop {
            let terms = Terms::default();
            let model = Model::build(&terms, subject, hardware, &rejected);
            let mut search = Search::new(&model, &mut self.solver, self.time_limit);
            let verdicts = model.duties.iter().map(|(index, duty)| Ok((*index, verdict(&mut search, duty)?)));
            let verdicts = verdicts.collect::<Result<_, SolverError>>()?;
            let failed = search.unproved_invariants()?;
            if failed.is_empty() {
                return Ok(verdicts);
            }
            drop(model);
            rejected.extend(failed);
        }
    }
}

fn flawed(flaw: &Flaw) -> Verdict {
    match flaw {
        Flaw::Illegal(fault) => Verdict::Refuted(Counterexample { fault: fault.clone(), inputs: Vec::new() }),
        Flaw::Unmodelled(what) => Verdict::Unknown(format!("there is no model of {what}")),
    }
}

fn verdict<'t>(search: &mut Search<'_, 't>, duty: &Duty<'t>) -> Result<Verdict, SolverError> {
    let (addresses, goals) = match duty {
        Duty::Prove { addresses, goals } => (addresses, goals),
        Duty::Flawed(flaw) => return Ok(flawed(flaw)),
    };
    let mut verdict = Verdict::Proved;
    for (condition, goal) in goals {
        match search.decide(goal, addresses)? {
            Finding::Proved => {}
            Finding::Unknown(why) => verdict = Verdict::Unknown(why.to_owned()),
            Finding::Refuted([found, expected], inputs) => {
                let fault = match condition {
                    Some(condition) => format!("the access to {expected:#x} breaks a rule: {condition}"),
                    None => format!("the instruction accesses {found:#x}, and the source {expected:#x}"),
                };
                return Ok(Verdict::Refuted(Counterexample { fault, inputs }));
            }
        }
    }
    Ok(verdict)
}
