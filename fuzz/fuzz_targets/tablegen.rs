//! Any text as TableGen: through the evaluator, the pattern compiler, and selection with the result.
//!
//! The input can include any stock file. Most seeds take only the small ones, which keeps runs short.

#![no_main]

use flatsel::matcher::{Source, SourceMap};
use flatsel::{Module, Options, Patterns, Selector};

const KERNEL: &str = include_str!("../../testdata/kernels/saxpy.ll");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = str::from_utf8(bytes) else { return };
    let mut sources = SourceMap::default();
    let include = |name: &str, _: &str| Patterns::stock_file(name).ok_or_else(|| "no such file".to_owned());
    let patterns = match Patterns::compile(&mut sources, vec![Source::new("input.td", text.to_owned())], include) {
        Ok(patterns) => patterns,
        Err(error) => return drop(std::hint::black_box(error.render(&sources))),
    };
    if let Ok(selector) = Selector::new(Options { patterns, jobs: 1, ..Options::for_processor("gfx942") }) {
        for selection in selector.select_module(&Module::parse(KERNEL.as_bytes()).unwrap()).into_iter().flatten() {
            std::hint::black_box(selection.to_string());
        }
    }
});
