//! The evaluator: runs a source function and what was made of it on the same random inputs, and compares them.
//!
//! The source side models poison, `undef` and undefined behaviour, and a run that meets the last is set aside as
//! invalid. In the candidate, `undef` is arbitrary bits that differ between lanes.
//! The machine side has the hardware's address rules, one value for the wave in each SGPR, and arbitrary bits
//! wherever a register is wider than its value.

mod control;
mod dag;
mod float;
mod inputs;
mod intrinsics;
mod machine;
mod memory;
mod undef;
mod value;
mod world;

use std::fmt;
use std::ops::{AddAssign, Range};

use flatsel_amdgpu::Mir;
use flatsel_dag::{Function, Span};

use crate::semantics::instructions::Flaw;
use crate::semantics::pointers::Roots;
use inputs::Inputs;
use machine::Program;
use world::{Side, World};

/// The most lanes that a run has.
const LANES: usize = 4;

/// What a source function is compared with.
#[derive(Clone, Copy)]
pub enum Candidate<'a> {
    /// Its selected instructions.
    Machine(Mir<'a>),
    /// Another finished function with the same parameters, such as its `--emit=llvm` form.
    Dag(&'a Function),
}

/// How one run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Results, memory and calls are the same wherever the source's are not poison.
    Agree,
    /// The inputs give the source undefined behaviour, or keep it running for too long.
    Invalid(&'static str),
    /// The inputs break the promise that offsets fit 32 bits, so the candidate may do anything.
    BrokenPromise(BrokenPromise),
    /// The candidate is wrong.
    Differ(Difference),
    /// A function uses this, which the evaluator has no model of.
    Unmodelled(String),
}

/// An access that lies outside the promised 4 GiB around the uniform pointer that it derives from.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("lane {lane} accesses offset {offset} from {root}, which breaks its promise, with {inputs}")]
pub struct BrokenPromise {
    /// The access.
    pub span: Span,
    /// The name of the pointer.
    pub root: String,
    /// The lane that makes the access.
    pub lane: usize,
    /// The offset of its first byte.
    pub offset: i64,
    /// The arguments and ids.
    pub inputs: String,
}

/// A run in which the candidate does not do what the source does.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{what}\n  with seed {seed}: {inputs}")]
pub struct Difference {
    /// What differs.
    pub what: String,
    /// The seed that repeats the run.
    pub seed: u64,
    /// The arguments and ids.
    pub inputs: String,
}

/// How many runs ended in each way, short of a difference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Those that were compared.
    pub agreed: u64,
    /// Those set aside as [`Outcome::Invalid`].
    pub invalid: u64,
    /// Those set aside as [`Outcome::BrokenPromise`].
    pub broke_promise: u64,
    /// Those set aside as [`Outcome::Unmodelled`].
    pub unmodelled: u64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.agreed += other.agreed;
        self.invalid += other.invalid;
        self.broke_promise += other.broke_promise;
        self.unmodelled += other.unmodelled;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { agreed, invalid, broke_promise, unmodelled } = self;
        write!(f, "{agreed} runs agree, {invalid} invalid, {broke_promise} break the promise, {unmodelled} unmodelled")
    }
}

/// Why a function did not run to its end.
#[derive(Clone)]
enum Stop {
    /// Undefined behaviour.
    Invalid(&'static str),
    Promise(BrokenPromise),
    Flaw(Flaw),
}

impl From<Flaw> for Stop {
    fn from(flaw: Flaw) -> Self {
        Self::Flaw(flaw)
    }
}

enum Compiled<'a> {
    Machine(Result<Program<'a>, Flaw>),
    Dag(&'a Function),
}

/// Compares one source function with one candidate.
pub struct Evaluator<'a> {
    source: &'a Function,
    roots: Roots,
    candidate: Compiled<'a>,
    assume_32bit_offsets: bool,
}

impl<'a> Evaluator<'a> {
    /// `source` is finished, and is a copy from before any stage changed it.
    pub fn new(source: &'a Function, candidate: Candidate<'a>) -> Self {
        let candidate = match candidate {
            Candidate::Machine(mir) => Compiled::Machine(Program::decode(mir)),
            Candidate::Dag(function) => Compiled::Dag(function),
        };
        Self { source, roots: Roots::of(source), candidate, assume_32bit_offsets: false }
    }

    /// Says whether the promise covers every uniform pointer. It always covers the parameters that make it.
    pub fn assume_32bit_offsets(self, assume_32bit_offsets: bool) -> Self {
        Self { assume_32bit_offsets, ..self }
    }

    /// One run for each seed, up to the first difference.
    pub fn check(&self, seeds: Range<u64>) -> Result<Tally, Difference> {
        let mut tally = Tally::default();
        for seed in seeds {
            match self.run(seed) {
                Outcome::Agree => tally.agreed += 1,
                Outcome::Invalid(_) => tally.invalid += 1,
                Outcome::BrokenPromise(_) => tally.broke_promise += 1,
                Outcome::Unmodelled(_) => tally.unmodelled += 1,
                Outcome::Differ(difference) => return Err(difference),
            }
        }
        Ok(tally)
    }

    /// One run, on the arguments, ids and memory that the seed gives.
    pub fn run(&self, seed: u64) -> Outcome {
        let inputs = Inputs::random(self.source, seed);
        let expected = match self.run_source(&inputs) {
            Ok(world) => world,
            Err(Stop::Invalid(why)) => return Outcome::Invalid(why),
            Err(Stop::Promise(broken)) => return Outcome::BrokenPromise(broken),
            Err(Stop::Flaw(Flaw::Illegal(what) | Flaw::Unmodelled(what))) => return Outcome::Unmodelled(what),
        };
        let side = if let Compiled::Dag(_) = self.candidate { Side::Rewritten } else { Side::Machine };
        let mut found = World::new(&inputs, side);
        let ended = match &self.candidate {
            Compiled::Dag(function) => dag::run(function, &mut found, None),
            Compiled::Machine(Ok(program)) => program.run(&mut found),
            Compiled::Machine(Err(flaw)) => Err(flaw.clone().into()),
        };
        let what = match ended {
            Ok(()) => expected.difference(&found),
            Err(Stop::Flaw(Flaw::Unmodelled(what))) => return Outcome::Unmodelled(what),
            Err(Stop::Flaw(Flaw::Illegal(what))) => Some(what),
            Err(Stop::Invalid(why)) => Some(format!("in the candidate alone, {why}")),
            Err(Stop::Promise(broken)) => Some(broken.to_string()),
        };
        let differ = |what| Outcome::Differ(Difference { what, seed, inputs: inputs.describe(self.source) });
        what.map_or(Outcome::Agree, differ)
    }

    /// A byte that lanes race for holds poison, from the start. Only a first run can tell which bytes those are.
    fn run_source<'i>(&self, inputs: &'i Inputs) -> Result<World<'i>, Stop> {
        let rules = Some(dag::Provenance { roots: &self.roots, assume_32bit_offsets: self.assume_32bit_offsets });
        let mut first = World::new(inputs, Side::Source);
        dag::run(self.source, &mut first, rules)?;
        let mut second = World::new(inputs, Side::Source);
        if !second.memory.spoil_races_of(&first.memory) {
            return Ok(first);
        }
        dag::run(self.source, &mut second, rules)?;
        Ok(second)
    }
}
