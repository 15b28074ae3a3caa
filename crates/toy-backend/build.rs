//! Compiles `patterns/toy.td` together with flatsel's stock patterns, into one table.

use std::error::Error;
use std::path::Path;

use flatsel_matcher::{Source, SourceMap, compile};

/// A stock file, or else one of this crate's.
fn read(name: &str) -> Result<Source, String> {
    match flatsel_patterns::file(name) {
        Some(text) => Ok(Source::new(name, text)),
        None => std::fs::read_to_string(Path::new("patterns").join(name))
            .map(|text| Source::new(name, text))
            .map_err(|error| error.to_string()),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=patterns");
    let mut sources = SourceMap::default();
    let roots = vec![read(flatsel_patterns::ROOT)?, read("toy.td")?];
    let table = compile(&mut sources, roots, |name, _| read(name), None)
        .unwrap_or_else(|error| panic!("{}", error.render(&sources)));
    Ok(table.write_to(Path::new(&std::env::var("OUT_DIR")?))?)
}
