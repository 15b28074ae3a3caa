//! Runs the evaluator on generated functions, spread over every kind of processor.
//!
//! ```text
//! cargo run --release -p flatsel-check --example evaluate -- matrix|rich O1|O2|promise FUNCTIONS [SEED]
//! ```

#[path = "../tests/judges/campaign.rs"]
mod campaign;

use std::process::ExitCode;

use campaign::{Campaign, Mode};
use flatsel_check::generate::Style;

fn settings(arguments: &[String]) -> Option<Campaign> {
    let style = match arguments.first()?.as_str() {
        "matrix" => Style::Matrix,
        "rich" => Style::Rich,
        _ => return None,
    };
    let mode = match arguments.get(1)?.as_str() {
        "O1" => Mode::O1,
        "O2" => Mode::O2,
        "promise" => Mode::Promise,
        _ => return None,
    };
    let seed = arguments.get(3).map_or(Some(1), |seed| seed.parse().ok())?;
    Some(Campaign { style, mode, seed, functions: arguments.get(2)?.parse().ok()? })
}

fn main() -> ExitCode {
    let Some(campaign) = settings(&std::env::args().skip(1).collect::<Vec<_>>()) else {
        eprintln!("usage: evaluate matrix|rich O1|O2|promise FUNCTIONS [SEED]");
        return ExitCode::from(2);
    };
    let mut report = campaign.evaluate();
    report.failures.sort_by_key(String::len);
    for (index, failure) in report.failures.iter().enumerate().take(25) {
        println!("{}", if index < 5 { failure } else { failure.lines().next().unwrap_or_default() });
    }
    println!("{} functions compared, {} wrong; {}", report.compared, report.failures.len(), report.tally);
    if report.failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
