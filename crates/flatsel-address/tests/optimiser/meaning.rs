//! The evaluator compares random functions with their optimised DAGs and their `--emit=llvm` forms.
//!
//! `FLATSEL_FUNCTIONS` and `FLATSEL_SEED` make a longer or another run.

use flatsel_check::evaluate::{Candidate, Evaluator};
use flatsel_check::generate::{Generator, Style};

const PROCESSORS: [&str; 5] = ["gfx900", "gfx942", "gfx1100", "gfx1200", "gfx1250"];
const RUNS: u64 = 8;

fn campaign(functions: u64, generate: impl Fn(u64, &str) -> String) {
    let setting = |name: &str, default: u64| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (functions, first) = (setting("FLATSEL_FUNCTIONS", functions), setting("FLATSEL_SEED", 1) << 32);
    let settings = PROCESSORS.iter().flat_map(|&processor| [false, true].map(|promise| (processor, promise)));
    let selectors: Vec<_> =
        settings.map(|(processor, promise)| (processor, promise, crate::selector(processor, promise))).collect();
    let mut compared = 0;
    for (seed, (processor, promise, selector)) in (first..first + functions).zip(selectors.iter().cycle()) {
        let text = generate(seed, processor);
        let (source, written) = (crate::read(&text), crate::emitted(selector, &text));
        let mut optimised = source.clone();
        selector.worker().optimise_addresses(&mut optimised).unwrap();
        assert_eq!(optimised.verify(), Ok(()), "{text}\n{optimised}");
        let mut agreed = 0;
        for candidate in [&optimised, &crate::read(&written)] {
            let evaluator = Evaluator::new(&source, Candidate::Dag(candidate)).assume_32bit_offsets(*promise);
            match evaluator.check(seed * 64..seed * 64 + RUNS) {
                Ok(tally) => agreed += tally.agreed,
                Err(difference) => {
                    panic!("{processor}, promise {promise}: {difference}\n{text}\n{written}\n{optimised}")
                }
            }
        }
        compared += u64::from(agreed > 0 && written != text);
    }
    println!("{compared} of {functions} functions were rewritten and had a valid run");
    assert!(compared * 8 > functions);
}

#[test]
fn functions_with_loops_and_guards_keep_their_meaning() {
    campaign(60, |seed, processor| Generator::new(Style::Rich, seed).for_processor(processor).module(0..1));
}

#[test]
fn index_arithmetic_keeps_its_meaning() {
    campaign(200, |seed, _| crate::indices::kernel(seed));
}
