//! Selects generated functions and has the evaluator judge them.

use std::error::Error;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use flatsel::{Level, Module, Options, Selector};
use flatsel_check::evaluate::{Candidate, Evaluator, Tally};
use flatsel_check::generate::{Generator, Style};

/// Every way of forming addresses, and the switches that change which instructions are used.
pub const TARGETS: &[(&str, &str)] = &[
    ("gfx700", ""),
    ("gfx803", ""),
    ("gfx900", "+enable-flat-scratch"),
    ("gfx906", "-sramecc,-unaligned-access-mode"),
    ("gfx908", ""),
    ("gfx90a", "+enable-flat-scratch"),
    ("gfx942", ""),
    ("gfx950", "-sramecc"),
    ("gfx1010", "+enable-flat-scratch"),
    ("gfx1030", "+enable-flat-scratch"),
    ("gfx1100", ""),
    ("gfx1151", "-real-true16,+wavefrontsize64"),
    ("gfx1200", ""),
    ("gfx1200", "+real-true16"),
    ("gfx1250", ""),
    ("gfx1250", "+real-true16"),
];

/// Each function runs until it has agreed this often, or has had its share of tries.
const AGREEMENTS: u64 = 8;
const TRIES: u64 = 96;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    O1,
    O2,
    /// `-O2 --assume-32bit-offsets`.
    Promise,
}

impl Mode {
    pub fn selector(self, (processor, features): (&str, &str)) -> Selector {
        let options = Options {
            features: features.to_owned(),
            level: if self == Self::O1 { Level::O1 } else { Level::O2 },
            assume_32bit_offsets: self == Self::Promise,
            ..Options::for_processor(processor)
        };
        Selector::new(options).unwrap()
    }
}

pub struct Campaign {
    pub style: Style,
    pub mode: Mode,
    pub seed: u64,
    pub functions: u64,
}

#[derive(Default)]
pub struct Report {
    /// The functions that had a valid run.
    pub compared: u64,
    pub tally: Tally,
    pub failures: Vec<String>,
}

impl Campaign {
    pub fn evaluate(&self) -> Report {
        let selectors: Vec<Selector> = TARGETS.iter().map(|&target| self.mode.selector(target)).collect();
        let mut report = Report::default();
        for (number, (selector, target)) in (0..self.functions).zip(selectors.iter().zip(TARGETS).cycle()) {
            let text = Generator::new(self.style, self.seed).for_processor(target.0).module(number..number + 1);
            let verdict = catch_unwind(AssertUnwindSafe(|| judge(selector, &text, number * TRIES)));
            match verdict.unwrap_or_else(|_| Err("a panic".into())) {
                Ok(tally) => {
                    report.compared += u64::from(tally.agreed > 0);
                    report.tally += tally;
                }
                Err(why) => report.failures.push(format!("function {number} on {target:?}: {why}\n{text}")),
            }
        }
        report
    }
}

/// Judges the first function of a module: its instructions and, where that differs, its `--emit=llvm` form.
pub fn judge(selector: &Selector, text: &str, first_seed: u64) -> Result<Tally, Box<dyn Error>> {
    let module = Module::parse(text.as_bytes())?;
    let source = module.function(0)?;
    let selection = selector.select(source.clone())?;
    let compare = |candidate: Candidate<'_>, shown: &dyn Display| -> Result<Tally, String> {
        let evaluator =
            Evaluator::new(&source, candidate).assume_32bit_offsets(selector.options().assume_32bit_offsets);
        let mut tally = Tally::default();
        for seed in first_seed..first_seed + TRIES {
            tally += evaluator.check(seed..seed + 1).map_err(|difference| format!("{difference}\n{shown}"))?;
            if tally.agreed == AGREEMENTS {
                break;
            }
        }
        Ok(tally)
    };
    let mut tally = compare(Candidate::Machine(selection.mir()), &selection.function)?;
    let patched = String::from_utf8(module.patched([selector.worker().patch(&module, 0)?]))?;
    if patched != text {
        let rewritten = Module::parse(patched.as_bytes())?.function(0)?;
        tally += compare(Candidate::Dag(&rewritten), &patched).map_err(|why| format!("--emit=llvm: {why}"))?;
    }
    Ok(tally)
}
