//! Compiles the stock patterns, and generates enums of the selectors, predicates and features that they name.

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
    let features: Vec<&str> = table.records("Feature").filter_map(|feature| feature.string("Name")).collect();
    std::fs::write(out.join("features.rs"), feature_enumeration(&features))?;
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}

/// `flat-global-insts` becomes `Feature::FlatGlobalInsts`.
fn feature_enumeration(names: &[&str]) -> String {
    let (mut variants, mut rows) = (String::new(), String::new());
    for name in names {
        let variant: String = name.split('-').map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect();
        variants += &format!("#[doc = \"`{name}`\"] {variant}, ");
        rows += &format!("({name:?}, Self::{variant}), ");
    }
    format!(
        "/// A feature of the stock patterns. Those of other tables are known by the same names.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Feature {{ {variants} }}
        impl Feature {{ const ALL: &[(&str, Self)] = &[{rows}]; }}\n"
    )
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
