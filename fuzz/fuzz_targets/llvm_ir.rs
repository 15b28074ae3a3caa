//! Any bytes as LLVM IR: through the reader, selection at both levels, the IR writer and the toy backend.

#![no_main]

use std::sync::LazyLock;

use flatsel::{Level, Module, Options, Selector};
use toy_backend::Processor;

static SELECTORS: LazyLock<Vec<Selector>> = LazyLock::new(|| {
    let settings = [
        ("gfx700", Level::O1, false),
        ("gfx900", Level::O2, true),
        ("gfx942", Level::O2, false),
        ("gfx1100", Level::O1, false),
        ("gfx1250", Level::O2, false),
    ];
    let selector = |(processor, level, assume_32bit_offsets)| {
        Selector::new(Options { level, assume_32bit_offsets, ..Options::for_processor(processor) }).unwrap()
    };
    settings.map(selector).into()
});

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let Ok(module) = Module::parse(text) else { return };
    // One setting for each input keeps runs short, and its length is easy for the fuzzer to change.
    let mut worker = SELECTORS[text.len() % SELECTORS.len()].worker();
    let mut selected = Vec::new();
    worker.select_each(&module, &Vec::from_iter(0..module.function_count()), |index, outcome| {
        let Ok(selection) = outcome else { return };
        std::hint::black_box((selection.to_string(), selection.function.to_string(), selection.accesses().count()));
        selected.push(index);
    });
    let is_valid = selected.len() == module.function_count();
    std::hint::black_box(selected.into_iter().filter(|&index| worker.patch(&module, index).is_ok()).count());
    if !is_valid {
        return;
    }
    let processor = Some(Processor::ALL[text.len() % Processor::ALL.len()]);
    let options = toy_backend::Options { processor, kernel: None, optimise_addresses: true };
    std::hint::black_box(toy_backend::compile(text, &options).is_ok());
});
