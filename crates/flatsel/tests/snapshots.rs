//! Each file in `testdata/select` is a test. Its `; cpu:` line lists processors, each with any features after a colon.
//! It is selected at `-O1`, and its snapshot shows each function's accesses, or its whole MIR after `; emit: mir`.
//!
//! Under `cargo xtask oracle`, `isel-dump`'s tests check these files against llc, unless `; differs:` says why not.

use std::fmt::Write;

use flatsel::amdgpu::{AtomicStrategy, Rule};
use flatsel::{Level, Module, Options, Selection, Selector};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/select");

fn summary(selection: &Selection) -> String {
    let expanded = selection.report.atomics.iter().filter(|it| it.strategy != AtomicStrategy::Native);
    let decisions = expanded.map(|it| format!("[{:?}: {:?}]", it.strategy, it.reason));
    let accesses = selection.accesses().map(|access| match access.address {
        Some(it) if it.policy != 0 => format!("{} {} cpol {}", it.instruction.name(), it.offset, it.policy),
        Some(it) => format!("{} {}", it.instruction.name(), it.offset),
        None => format!("{:?}", access.family),
    });
    format!("{}: {}\n", selection.function.name, decisions.chain(accesses).collect::<Vec<_>>().join(", "))
}

fn select(text: &str, disabled_rules: &[Rule], level: Level, show: fn(&Selection) -> String) -> String {
    let module = Module::parse(text.as_bytes()).unwrap();
    let mut out = String::new();
    for target in text.lines().find_map(|line| line.strip_prefix("; cpu:")).expect("a `; cpu:` line").split_whitespace()
    {
        let (processor, features) = target.split_once(':').unwrap_or((target, ""));
        let options = Options {
            features: features.into(),
            level,
            disabled_rules: disabled_rules.into(),
            ..Options::for_processor(processor)
        };
        writeln!(out, "== {target}").unwrap();
        for result in Selector::new(options).unwrap().select_module(&module) {
            out += &result.map_or_else(|error| format!("error: {error}\n"), |selection| show(&selection));
        }
    }
    out
}

#[test]
fn selection() {
    insta::glob!(FOLDER, "*.ll", |path| {
        let text = std::fs::read_to_string(path).unwrap();
        let show = if text.contains("; emit: mir") { Selection::to_string } else { summary };
        let name = path.file_stem().unwrap().to_str().unwrap();
        insta::with_settings!({ snapshot_path => FOLDER, prepend_module_to_snapshot => false, snapshot_suffix => "", omit_expression => true }, {
            insta::assert_snapshot!(name, select(&text, &[], Level::O1, show));
        });
    });
}

#[test]
fn each_rule_matters_and_selection_works_without_it() {
    let text = std::fs::read_to_string(format!("{FOLDER}/combines.ll")).unwrap();
    let with_all = [Level::O1, Level::O2].map(|level| select(&text, &[], level, Selection::to_string));
    for &rule in Rule::ALL {
        let without = [Level::O1, Level::O2].map(|level| select(&text, &[rule], level, Selection::to_string));
        assert_ne!(without, with_all, "{} changes nothing", rule.name());
        assert!(!without.concat().contains("error:"), "{} is needed", rule.name());
    }
}

#[test]
fn output_does_not_depend_on_the_number_of_threads() {
    let function = |n| {
        format!(
            "define i32 @f{n}(ptr addrspace(1) %p) {{ %q = getelementptr i8, ptr addrspace(1) %p, i64 {n}  %v = load i32, ptr addrspace(1) %q  ret i32 %v }}\n"
        )
    };
    let text: String = (0..3000).map(function).collect();
    let module = Module::parse(text.as_bytes()).unwrap();
    let run = |jobs| {
        let selector = Selector::new(Options { jobs, ..Options::for_processor("gfx942") }).unwrap();
        selector.select_module(&module).into_iter().map(|it| it.unwrap().to_string()).collect::<Vec<_>>()
    };
    assert_eq!(run(1), run(3));
}

#[test]
fn recycled_memory_leaves_no_trace() {
    let selector = Selector::new(Options::for_processor("gfx942")).unwrap();
    let mut worker = selector.worker();
    for name in ["combines", "atomic_narrow", "mir", "control_dependence", "copies"] {
        let text = std::fs::read(format!("{FOLDER}/{name}.ll")).unwrap();
        let module = Module::parse(&text).unwrap();
        let all: Vec<usize> = (0..module.function_count()).collect();
        worker.select_each(&module, &all, |index, reused| {
            let (reused, fresh) = (reused.unwrap(), selector.select(module.function(index).unwrap()).unwrap());
            assert_eq!(
                (reused.to_string(), reused.function.to_string()),
                (fresh.to_string(), fresh.function.to_string())
            );
        });
    }
}

#[test]
fn a_function_that_fails_at_any_stage_leaves_its_batch_alone() {
    let bodies = [
        "ret void",
        "ret i32 %x",
        "store atomic i32 0, ptr %p monotonic, align 1  ret void",
        "store i8 0, ptr %p  ret void",
    ];
    let text: String = (0..12).map(|n| format!("define void @f{n}(ptr %p) {{ {} }}\n", bodies[n % 4])).collect();
    let (module, selector) =
        (Module::parse(text.as_bytes()).unwrap(), Selector::new(Options::for_processor("gfx942")).unwrap());
    let mut outcomes = Vec::new();
    selector.worker().select_each(&module, &Vec::from_iter(0..12), |index, outcome| {
        outcomes.push(
            outcome
                .ok()
                .map(|selection| (selection.function.name == format!("f{index}"), selection.accesses().count())),
        );
    });
    assert_eq!(outcomes, [Some((true, 0)), None, None, Some((true, 1))].repeat(3));
}

#[test]
fn each_piece_of_a_long_vector_is_stored_from_its_own_element() {
    let elements: Vec<String> = (0..100).map(|n| format!("i64 {}", 1000 + n)).collect();
    let text = format!("define void @f(ptr %p) {{ store <100 x i64> <{}>, ptr %p  ret void }}", elements.join(", "));
    let function = Module::parse(text.as_bytes()).unwrap().function(0).unwrap();
    let selection = Selector::new(Options::for_processor("gfx942")).unwrap().select(function).unwrap();
    let function = &selection.function;
    let stored = selection.accesses().flat_map(|access| function.operands(function.operand(access.node, 0)));
    assert!(stored.map(|&element| function[element].constant().unwrap()).eq(1000..1100));
}
