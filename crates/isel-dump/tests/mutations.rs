//! Makes mechanical changes to the stock patterns, and counts how many of those that change behaviour are caught.
//!
//! `cargo xtask mutate` runs many. Whether one changes behaviour is decided without the commands under test: by what
//! is selected for generated functions, and by the list of encodings.

use std::path::Path;
use std::process::{Command, Output};

use flatsel_check::generate::{Generator, Style};

const STOCK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../patterns");
const FILES: [&str; 5] =
    ["flat-patterns.td", "flat-pattern-classes.td", "flat-instructions.td", "flat-encodings.td", "fragments.td"];
const PROCESSORS: [&str; 5] = ["gfx900", "gfx942", "gfx1100", "gfx1200", "gfx1250"];

/// Words that a careless edit could put in each other's place.
const CONFUSABLE: &[&[&str]] = &[
    &["UBYTE", "SBYTE", "USHORT", "SSHORT", "DWORD"],
    &["DWORDX2", "DWORDX3", "DWORDX4"],
    &["BYTE", "SHORT"],
    &["ADD", "SUB", "AND", "OR", "XOR", "SMIN", "UMIN", "SMAX", "UMAX", "INC", "DEC", "SWAP"],
    &["FMIN", "FMAX"],
    &["extloadi8", "extloadi16"],
    &["sextloadi8", "sextloadi16"],
    &["truncstorei8", "truncstorei16"],
    &["lo", "hi"],
    &["i16", "i32", "i64"],
    &["flat", "global"],
    &["FlatOffset", "GlobalOffset"],
    &["GlobalSAddr", "GlobalSAddrGLC"],
    &["ScratchOffset", "ScratchSAddr"],
    &["offset", "cpol"],
    &["GFX9", "GFX10", "GFX11", "GFX12"],
];

/// Every change of one word, number or line, as a file, its new text and a description.
fn mutants() -> Vec<(&'static str, String, String)> {
    let mut all = Vec::new();
    for file in FILES {
        let text = std::fs::read_to_string(Path::new(STOCK).join(file)).unwrap();
        let mut start = 0;
        for (number, line) in text.split_inclusive('\n').enumerate() {
            let code = line.split("//").next().unwrap();
            let mut add = |at: usize, old: &str, new: &str| {
                let changed = [&text[..start + at], new, &text[start + at + old.len()..]].concat();
                all.push((file, changed, format!("{file}:{}: `{}` becomes `{}`", number + 1, old.trim(), new.trim())));
            };
            let mut at = 0;
            for word in code.split(|c: char| !c.is_ascii_alphanumeric()) {
                for group in CONFUSABLE {
                    if let Some(index) = group.iter().position(|it| *it == word) {
                        add(at, word, group[(index + 1) % group.len()]);
                    }
                }
                let hexadecimal = word.strip_prefix("0x").and_then(|it| i64::from_str_radix(it, 16).ok());
                if let Some(value) = hexadecimal.or(word.parse().ok()) {
                    add(at, word, &(value + 1).to_string());
                }
                at += word.len() + 1;
            }
            let statement = code.trim();
            if statement.starts_with("defm") && statement.ends_with(';') {
                add(0, code, "\n");
            }
            if let Some((binding, _)) =
                code.split_once(" in").filter(|it| it.0.contains("let ") && it.0.contains("Predicate"))
            {
                add(0, binding, "let AddedComplexity = 0");
            }
            start += line.len();
        }
    }
    all
}

fn isel_dump(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_isel-dump")).args(arguments).output().unwrap()
}

/// What a folder of patterns selects and encodes on a processor. There is nothing if it does not load.
fn behaviour(patterns: &str, processor: &str, functions: &str) -> Option<Vec<Vec<u8>>> {
    let (patterns, processor) = (format!("--patterns={patterns}"), format!("--mcpu={processor}"));
    let listing = isel_dump(&["instructions", &patterns, &processor]);
    let selected = || isel_dump(&["--emit=mir", "-O1", &patterns, &processor, functions]).stdout;
    (!listing.stdout.is_empty()).then(|| vec![listing.stdout, selected()])
}

#[test]
#[ignore = "slow: run cargo xtask oracle, or cargo xtask mutate"]
fn mutations_that_change_behaviour_are_caught() {
    let setting = |name: &str, default: u64| std::env::var(name).map_or(default, |value| value.parse().unwrap());
    let (wanted, seed) = (setting("MUTATION_COUNT", 3), setting("MUTATION_SEED", 1));
    let folder = tempfile::tempdir().unwrap();
    let (copy, functions) = (folder.path().join("patterns"), folder.path().join("functions.ll"));
    std::fs::create_dir(&copy).unwrap();
    for entry in std::fs::read_dir(STOCK).unwrap().map(Result::unwrap).filter(|it| it.path().is_file()) {
        std::fs::copy(entry.path(), copy.join(entry.file_name())).unwrap();
    }
    std::fs::write(&functions, Generator::new(Style::Matrix, seed).module(0..2000)).unwrap();
    let (patterns, functions) = (copy.to_str().unwrap(), functions.to_str().unwrap());
    let before = PROCESSORS.map(|processor| behaviour(patterns, processor, functions));
    assert!(before.iter().all(Option::is_some));

    let mut mutants = mutants();
    fastrand::Rng::with_seed(seed).shuffle(&mut mutants);
    let (mut by_check, mut by_diff, mut missed, mut refused, mut harmless) = (0, 0, 0, 0, 0);
    for (file, text, description) in mutants {
        if by_check + by_diff + missed == wanted {
            break;
        }
        std::fs::write(copy.join(file), text).unwrap();
        let mut after =
            PROCESSORS.iter().zip(&before).map(|(name, before)| (name, before, behaviour(patterns, name, functions)));
        match after.find(|(_, before, after)| *before != after) {
            None => harmless += 1,
            Some((_, _, None)) => refused += 1,
            Some((processor, ..)) => {
                let processor = format!("--mcpu={processor}");
                let fails = |arguments: &[&str]| isel_dump(arguments).status.code() == Some(1);
                let (count, verdict) = if fails(&["check", "--patterns", patterns, &processor]) {
                    (&mut by_check, "check")
                } else if fails(&["diff", "stock", patterns, &processor]) {
                    (&mut by_diff, "diff")
                } else {
                    (&mut missed, "MISSED")
                };
                *count += 1;
                println!("{verdict:6} {description}");
            }
        }
        std::fs::copy(Path::new(STOCK).join(file), copy.join(file)).unwrap();
    }
    let changed = by_check + by_diff + missed;
    println!(
        "{changed} mutations change behaviour: check fails on {by_check}, diff shows {by_diff} more, {missed} are missed. \
         {refused} others do not load, and {harmless} change nothing that was tried."
    );
    assert!(changed == wanted && missed * 100 <= changed);
}
