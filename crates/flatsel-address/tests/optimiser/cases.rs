//! Each file of `testdata/cases` names a processor, and expressions that its MIR must and must not match.

use fancy_regex::Regex;
use flatsel::{Options, Selector};

#[test]
fn every_case_holds() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata/cases");
    let mut checks = 0;
    for entry in std::fs::read_dir(folder).unwrap() {
        let text = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        let field = |key: &'static str| {
            text.lines().filter_map(move |line| line.strip_prefix("; ")?.strip_prefix(key)?.strip_prefix(": "))
        };
        let options =
            Options { features: field("attrs").collect(), ..Options::for_processor(field("cpu").next().unwrap()) };
        let mir = Selector::new(options).unwrap().select(crate::read(&text)).unwrap().to_string();
        for (key, is_wanted) in [("want", true), ("forbid", false)] {
            for expression in field(key) {
                let matches = Regex::new(expression).unwrap().is_match(&mir).unwrap();
                assert_eq!(matches, is_wanted, "{key} {expression}\n{mir}");
                checks += 1;
            }
        }
    }
    assert!(checks > 0);
}
