//! Compiles the stock patterns, and generates enums of the selectors and predicates that they name.

use std::error::Error;
use std::path::PathBuf;

use flatsel_matcher::{Source, SourceMap, compile};

fn main() -> Result<(), Box<dyn Error>> {
    let stock =
        |name: &str| flatsel_patterns::file(name).map(|text| Source::new(name, text)).ok_or("no such stock file");
    let mut sources = SourceMap::default();
    let table = compile(&mut sources, vec![stock(flatsel_patterns::ROOT)?], |name, _| Ok(stock(name)?), None)
        .unwrap_or_else(|error| panic!("{}", error.render(&sources)));

    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    table.write_to(&out)?;
    let hooks = enumeration("Selector", table.selectors()) + &enumeration("NodePredicate", table.node_predicates());
    std::fs::write(out.join("hooks.rs"), hooks)?;
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}

fn enumeration<'a>(name: &str, records: impl Iterator<Item = &'a str>) -> String {
    let records: Vec<&str> = records.collect();
    let variants = records.join(", ");
    let rows: String = records.iter().map(|record| format!("({record:?}, Self::{record}), ")).collect();
    format!(
        "#[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum {name} {{ {variants} }}
        impl {name} {{ pub(crate) const ALL: &[(&str, Self)] = &[{rows}]; }}\n"
    )
}
