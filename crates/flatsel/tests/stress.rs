//! `llvm-stress` writes valid functions in shapes that no front end gives. Each must be selected.

use std::process::Command;

use flatsel::{Level, Module, Options, Selector};

#[test]
#[ignore = "needs llvm-stress-22: run cargo xtask oracle"]
fn every_stress_function_is_selected() {
    let settings = [("gfx700", Level::O1), ("gfx942", Level::O2), ("gfx1100", Level::O1), ("gfx1250", Level::O2)];
    let selectors =
        settings.map(|(name, level)| Selector::new(Options { level, ..Options::for_processor(name) }).unwrap());
    for seed in 0..std::env::var("STRESS_SEEDS").map_or(100, |count| count.parse().unwrap()) {
        let output = Command::new("llvm-stress-22")
            .args([&format!("--seed={seed}"), "--size=200"])
            .output()
            .expect("llvm-stress-22");
        let module = Module::parse(&output.stdout).unwrap_or_else(|error| panic!("seed {seed}: {error:?}"));
        assert_eq!(module.function_count(), 1);
        for (selector, (name, _)) in selectors.iter().zip(settings) {
            let selection = selector
                .select_module(&module)
                .remove(0)
                .unwrap_or_else(|error| panic!("seed {seed} on {name}: {error:?}"));
            assert_eq!(selection.function.verify(), Ok(()), "seed {seed} on {name}");
            assert!(selection.to_string().contains("body:"));
        }
    }
}
