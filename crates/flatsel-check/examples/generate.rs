//! Prints a module of generated functions.
//!
//! ```text
//! cargo run -p flatsel-check --example generate -- matrix|rich|runnable SEED FIRST COUNT
//! ```

use std::process::ExitCode;

use flatsel_check::generate::{Generator, Style};

fn module(arguments: &[String]) -> Option<String> {
    let [style, seed, first, count] = arguments else { return None };
    let style = match style.as_str() {
        "matrix" => Style::Matrix,
        "rich" => Style::Rich,
        "runnable" => Style::Runnable,
        _ => return None,
    };
    let (first, count): (u64, u64) = (first.parse().ok()?, count.parse().ok()?);
    Some(Generator::new(style, seed.parse().ok()?).module(first..first.checked_add(count)?))
}

fn main() -> ExitCode {
    let Some(module) = module(&std::env::args().skip(1).collect::<Vec<_>>()) else {
        eprintln!("usage: generate matrix|rich|runnable SEED FIRST COUNT");
        return ExitCode::from(2);
    };
    print!("{module}");
    ExitCode::SUCCESS
}
