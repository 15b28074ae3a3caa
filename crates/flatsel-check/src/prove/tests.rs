//! The simplifier and the translation to integers are trusted, so they are tested against plain numbers.

use fastrand::Rng;

use super::terms::{Shape, Symbolic, Term, Terms};
use super::{facts, integers};
use crate::isa::{BinaryOp, Bits, Concrete, Domain};
use crate::semantics::nodes::Exact;

const WIDTH: u32 = 4;

/// Random values and conditions over two inputs. The same seed makes the same ones in any domain.
fn expressions<D: Exact>(seed: u64, inputs: [Bits<D>; 2]) -> (Vec<Bits<D>>, Vec<Bits<D>>) {
    use BinaryOp::{Add, And, Ashr, Lshr, Mul, Or, Shl, Sub, Udiv, Urem, Xor};
    let (rng, domain) = (&mut Rng::with_seed(seed), inputs[0].domain());
    let (mut values, mut conditions) = (inputs.to_vec(), vec![inputs[0].ult(inputs[1])]);
    for _ in 0..rng.usize(2..12) {
        let mut pick = |from: &[Bits<D>]| from[from.len() - 1 - rng.usize(..from.len().min(4))];
        let (a, b, c, d) = (pick(&values), pick(&values), pick(&conditions), pick(&conditions));
        let b = if rng.bool() { b } else { a.constant(rng.u64(..)) };
        let (op, signed, cut) = (rng.choice([Add, Sub, Mul]).unwrap(), rng.bool(), rng.u32(1..WIDTH));
        let any = rng.choice([Add, Sub, Mul, And, Or, Xor, Shl, Lshr, Ashr, Udiv, Urem]).unwrap();
        let half = |x: Bits<D>, high: bool| if high { x.extract(cut, WIDTH - cut) } else { x.zext(cut) };
        values.push(match rng.u32(..9) {
            0..3 => a.binary(any, b),
            3 => c.select(a, b),
            4 => half(a, rng.bool()).resize(WIDTH, signed),
            5 => half(a, true).binary(any, half(b, true)).concat(half(a, false).binary(any, half(b, false))),
            6 => a
                .resize(2 * WIDTH, signed)
                .binary(any, b.resize(2 * WIDTH, rng.bool()))
                .extract(rng.u32(..=WIDTH), WIDTH),
            7 => a | c.zext(WIDTH),
            _ => a.binary(op, b),
        });
        conditions.push(match rng.u32(..10) {
            0 | 1 => domain.fits(op, signed, a, b),
            2 => a.ult(b),
            3 => !a.slt(b),
            4 => a.equals(b),
            5 => (a & b).is_zero(),
            6 => !a.extract(rng.choice([0, WIDTH - 1]).unwrap(), 1),
            7 => c.select(d, domain.bits(1, signed.into())),
            _ => c.binary(rng.choice([And, Or, Xor]).unwrap(), !d),
        });
    }
    (values, conditions)
}

fn all_inputs() -> impl Iterator<Item = [Bits<Concrete>; 2]> {
    (0..1 << (2 * WIDTH)).map(|bits| [bits, bits >> WIDTH].map(|bits| Concrete.bits(WIDTH, bits)))
}

fn value(terms: &Terms, term: Term, inputs: [Bits<Concrete>; 2]) -> Bits<Concrete> {
    match terms.shape(term) {
        Shape::Variable(number) => inputs[number],
        shape => shape.apply(Concrete, terms.get(term).width(), |it| value(terms, it, inputs)).unwrap(),
    }
}

#[test]
fn simplifying_keeps_a_terms_value() {
    for seed in 0..1500 {
        let terms = Terms::default();
        let (values, conditions) = expressions(seed, [(); 2].map(|()| terms.variable(WIDTH)));
        for inputs in all_inputs().skip(seed as usize % 37).step_by(37) {
            let (numbers, truths) = expressions(seed, inputs);
            for (term, number) in values.iter().chain(&conditions).zip(numbers.iter().chain(&truths)) {
                for term in terms.as_bitwise(*term).into_iter().chain([*term]) {
                    assert_eq!(value(&terms, term.term(), inputs).term(), number.term(), "seed {seed}, {inputs:?}");
                }
            }
        }
    }
}

/// Claims that the last value is not one that it takes, with the conditions as they then are. `is_proof` must not
/// find that a proof.
fn false_claims_stay_unproved(seeds: u64, mut is_proof: impl FnMut(&integers::System) -> bool) {
    for seed in 0..seeds {
        let (terms, rng) = (Terms::default(), &mut Rng::with_seed(!seed));
        let (values, conditions) = expressions(seed, [(); 2].map(|()| terms.variable(WIDTH)));
        let (numbers, truths) = expressions(seed, all_inputs().nth(rng.usize(..1 << (2 * WIDTH))).unwrap());
        let as_found = |(&condition, truth): (&Symbolic<'_>, &Bits<Concrete>)| (condition.term(), truth.is_true());
        let assumed = conditions.iter().zip(&truths).map(as_found).filter(|_| rng.bool());
        let known =
            facts::split(&terms, assumed.map(|(term, holds)| if holds { terms.get(term) } else { !terms.get(term) }));
        let (last, number) = (values[values.len() - 1], numbers[numbers.len() - 1]);
        let claim = !last.equals(last.constant(number.term()));
        let system = integers::negation(&terms, &known, claim.term(), u32::MAX);
        assert!(system.is_some_and(|system| !is_proof(&system)), "seed {seed}");
    }
}

#[test]
fn the_integers_alone_prove_nothing_false() {
    false_claims_stay_unproved(1500, |_| false);
}

#[test]
#[ignore = "needs cvc5: run cargo xtask oracle"]
fn the_integers_prove_nothing_false_with_the_solver() {
    let mut solver = super::Solver::start("cvc5".as_ref()).unwrap();
    let limit = std::time::Duration::from_secs(5);
    false_claims_stay_unproved(400, |system| {
        solver.integers(system, limit).unwrap() == super::solver::Answer::Impossible
    });
}

#[test]
fn regrouped_sums_cancel_without_a_solver() {
    let terms = Terms::default();
    let (base, a, b) = (terms.variable(64), terms.variable(32), terms.variable(32));
    let claim = (base + (a + b).sext(64) * 12).equals(base + a.sext(64) * 12 + b.sext(64) * 12).term();
    let no_wrap = facts::split(&terms, [(&terms).fits(BinaryOp::Add, true, a, b)]);
    assert!(integers::negation(&terms, &no_wrap, claim, u32::MAX).is_none());
    assert!(integers::negation(&terms, &facts::Known::new(), claim, u32::MAX).is_some());
}
