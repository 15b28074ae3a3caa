//! Puts questions to cvc5, in linear integer arithmetic or in bit-vectors.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use easy_smt::{Context, ContextBuilder, Response, SExpr};
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

use super::facts::Known;
use super::integers::{Formula, FormulaId, Polynomial, System, Unknown};
use super::terms::{Shape, Term, Terms};
use crate::isa::{BinaryOp, Comparison};

/// The context keeps every expression, so a new one is started after this many questions.
const QUESTIONS_PER_PROCESS: usize = 500;

/// The solver could not be run, or did not answer as one does.
#[derive(Debug, thiserror::Error)]
#[error("cannot run {}: {cause}", program.display())]
pub struct SolverError {
    program: PathBuf,
    cause: io::Error,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Answer {
    Impossible,
    /// With the values that were asked for.
    Possible(Vec<u64>),
    Unknown,
}

pub(super) struct Solver {
    program: PathBuf,
    context: Context,
    /// Unrolled code asks the same thing many times.
    answers: FxHashMap<SExpr, Answer>,
}

impl Solver {
    pub fn start(program: &Path) -> Result<Self, SolverError> {
        let arguments = ["--quiet", "--lang=smt2", "--produce-models"];
        let context = ContextBuilder::new().solver(program).solver_args(arguments).build();
        let context = context.map_err(|cause| SolverError { program: program.to_owned(), cause })?;
        let mut solver = Self { program: program.to_owned(), context, answers: FxHashMap::default() };
        let quiet = solver.option(":print-success", "false");
        solver.context.raw_send(quiet).map_err(|cause| SolverError { program: program.to_owned(), cause })?;
        Ok(solver)
    }

    fn apply(&self, head: &str, operands: impl IntoIterator<Item = SExpr>) -> SExpr {
        self.context.list([self.context.atom(head)].into_iter().chain(operands).collect())
    }

    fn option(&self, name: &str, value: &str) -> SExpr {
        self.apply("set-option", [name, value].map(|word| self.context.atom(word)))
    }

    fn define(&self, name: SExpr, sort: SExpr, value: SExpr) -> SExpr {
        self.apply("define-fun", [name, self.context.list(Vec::new()), sort, value])
    }

    fn ask(
        &mut self,
        logic: &str,
        commands: Vec<SExpr>,
        shown: Vec<SExpr>,
        limit: Duration,
    ) -> Result<Answer, SolverError> {
        let mut script = vec![
            self.apply("reset", []),
            self.option(":tlimit-per", &limit.as_millis().max(1).to_string()),
            self.apply("set-logic", [self.context.atom(logic)]),
        ];
        script.extend(commands);
        let key = self.context.list([&script[..], &shown].concat());
        if let Some(answer) = self.answers.get(&key) {
            return Ok(answer.clone());
        }
        let context = &mut self.context;
        let answer = script.into_iter().try_for_each(|command| context.raw_send(command)).and_then(|()| {
            Ok(match context.check()? {
                Response::Unsat => Answer::Impossible,
                Response::Unknown => Answer::Unknown,
                Response::Sat if shown.is_empty() => Answer::Possible(Vec::new()),
                Response::Sat => {
                    let values = context.get_value(shown)?;
                    Answer::Possible(values.iter().filter_map(|it| context.get_u64(it.1)).collect())
                }
            })
        });
        let answer = answer.map_err(|cause| SolverError { program: self.program.clone(), cause })?;
        self.answers.insert(key, answer.clone());
        if self.answers.len() == QUESTIONS_PER_PROCESS {
            *self = Self::start(&self.program)?;
        }
        Ok(answer)
    }

    fn integer(&self, value: &BigInt) -> SExpr {
        let magnitude = self.context.atom(value.magnitude().to_string());
        if *value < BigInt::ZERO { self.apply("-", [magnitude]) } else { magnitude }
    }

    /// Whether a system's assertions can all hold.
    pub fn integers(&mut self, system: &System, limit: Duration) -> Result<Answer, SolverError> {
        let (mut unknowns, mut formulas) = (BTreeSet::new(), BTreeSet::new());
        let mut asserted: BTreeSet<FormulaId> = system.assertions.iter().copied().collect();
        let mut pending = system.assertions.clone();
        while let Some(id) = pending.pop() {
            match &system.formulas[id] {
                _ if !formulas.insert(id) => {}
                Formula::Constant(_) => {}
                &Formula::Choice(condition, a, b) => pending.extend([condition, a, b]),
                Formula::NotPositive(polynomial) | Formula::Zero(polynomial) => {
                    for &unknown in polynomial.coefficients.keys().filter(|&&unknown| unknowns.insert(unknown)) {
                        pending.extend(&system.definitions[unknown]);
                        asserted.extend(&system.definitions[unknown]);
                    }
                }
            }
        }
        let context = &self.context;
        let unknown = |unknown: Unknown| context.atom(unknown.to_string());
        let formula = |formula: FormulaId| context.atom(formula.to_string());
        let compared = |relation: &str, polynomial: &Polynomial| {
            let monomials =
                polynomial.coefficients.iter().map(|(&it, own)| context.times(self.integer(own), unknown(it)));
            self.apply(
                relation,
                [context.plus_many(monomials.chain([self.integer(&polynomial.constant)])), context.numeral(0)],
            )
        };
        let mut commands = Vec::new();
        for id in unknowns {
            let (low, high) = &system.bounds[id];
            commands.push(self.apply("declare-const", [unknown(id), context.int_sort()]));
            commands
                .push(self.apply("assert", [self.apply("<=", [self.integer(low), unknown(id), self.integer(high)])]));
        }
        for id in formulas {
            let body = match &system.formulas[id] {
                Formula::Constant(value) => context.atom(value.to_string()),
                Formula::NotPositive(polynomial) => compared("<=", polynomial),
                Formula::Zero(polynomial) => compared("=", polynomial),
                &Formula::Choice(condition, a, b) => self.apply("ite", [condition, a, b].map(formula)),
            };
            commands.push(self.define(formula(id), context.bool_sort(), body));
        }
        commands.extend(asserted.into_iter().map(|id| self.apply("assert", [formula(id)])));
        self.ask("QF_LIA", commands, Vec::new(), limit)
    }

    /// Whether the conditions can have these values, and if so what the terms in `shown` then are. They must have them
    /// for every value of the variables in `universal`, on which nothing that is shown depends.
    pub fn bit_vectors(
        &mut self,
        terms: &Terms,
        known: &Known,
        universal: &[Term],
        shown: &[Term],
        limit: Duration,
    ) -> Result<Answer, SolverError> {
        let context = &self.context;
        let name = |term: Term| context.atom(term.to_string());
        let bit = |value: bool| context.binary(1, u8::from(value));
        let (mut commands, mut bound, mut bindings) = (Vec::new(), Vec::new(), Vec::new());
        let mut quantified: BTreeSet<Term> = universal.iter().copied().collect();
        for term in terms.cone(known.keys().chain(shown).copied(), u32::MAX) {
            let width = terms.get(term).width();
            let sort = context.bit_vec_sort(context.numeral(width));
            let extended = |value: SExpr, by: u32, signed: bool| {
                let kind = context.atom(if signed { "sign_extend" } else { "zero_extend" });
                context.list(vec![self.apply("_", [kind, context.numeral(by)]), value])
            };
            let as_bit = |holds: SExpr| context.ite(holds, bit(true), bit(false));
            let body = match terms.shape(term) {
                Shape::Variable(_) if quantified.contains(&term) => {
                    bound.push(context.list(vec![name(term), sort]));
                    continue;
                }
                Shape::Variable(_) => {
                    commands.push(self.apply("declare-const", [name(term), sort]));
                    continue;
                }
                Shape::Constant(value) => context.binary(width as usize, value),
                Shape::Binary(op, a, b) => self.apply(operator(op), [name(a), name(b)]),
                Shape::Compare(op, a, b) => {
                    let relation = match op {
                        Comparison::Eq => "=",
                        Comparison::Ult => "bvult",
                        Comparison::Slt => "bvslt",
                    };
                    as_bit(self.apply(relation, [name(a), name(b)]))
                }
                Shape::Fits(op, signed, a, b) => {
                    let by = if op == BinaryOp::Mul { terms.get(a).width() } else { 1 };
                    let exact = self.apply(operator(op), [a, b].map(|it| extended(name(it), by, signed)));
                    as_bit(context.eq(exact, extended(self.apply(operator(op), [name(a), name(b)]), by, signed)))
                }
                Shape::Select(condition, a, b) => context.ite(context.eq(name(condition), bit(true)), name(a), name(b)),
                Shape::Extract(a, low) => context.extract((low + width - 1) as i32, low as i32, name(a)),
                Shape::Extend(a, signed) => extended(name(a), width - terms.get(a).width(), signed),
                Shape::Concat(high, low) => context.concat(name(high), name(low)),
            };
            if terms.shape(term).operands().iter().any(|it| quantified.contains(it)) {
                quantified.insert(term);
                bindings.push(context.list(vec![context.list(vec![name(term), body])]));
            } else {
                commands.push(self.define(name(term), sort, body));
            }
        }
        let mut for_all = context.true_();
        for (&term, &value) in known {
            let holds = context.eq(name(term), bit(value));
            if quantified.contains(&term) {
                for_all = context.and(for_all, holds);
            } else {
                commands.push(self.apply("assert", [holds]));
            }
        }
        let logic = if bound.is_empty() { "QF_BV" } else { "BV" };
        if !bound.is_empty() {
            let body = bindings.into_iter().rfold(for_all, |body, binding| self.apply("let", [binding, body]));
            commands.push(self.apply("assert", [self.apply("forall", [context.list(bound), body])]));
        }
        let shown = shown.iter().copied().map(name).collect();
        self.ask(logic, commands, shown, limit)
    }
}

fn operator(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "bvadd",
        BinaryOp::Sub => "bvsub",
        BinaryOp::Mul => "bvmul",
        BinaryOp::And => "bvand",
        BinaryOp::Or => "bvor",
        BinaryOp::Xor => "bvxor",
        BinaryOp::Shl => "bvshl",
        BinaryOp::Lshr => "bvlshr",
        BinaryOp::Ashr => "bvashr",
        BinaryOp::Udiv => "bvudiv",
        BinaryOp::Urem => "bvurem",
    }
}
