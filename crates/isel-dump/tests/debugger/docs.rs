//! Runs the `console` blocks of the manual. Each line shown must appear, in order; `...` stands for any text.

use crate::{ROOT, run};

const PAGES: [&str; 4] = ["guide.md", "isel-dump.md", "patterns.md", "json.md"];

fn matches(shown: &str, line: &str) -> bool {
    let mut parts = shown.split("...");
    let rest = line.strip_prefix(parts.next().unwrap_or_default());
    parts
        .fold(rest, |rest, part| Some(rest?.split_once(part)?.1))
        .is_some_and(|rest| rest.is_empty() || shown.ends_with("..."))
}

/// Returns how many commands it ran.
fn run_pages(with_llc: bool) -> usize {
    let mut count = 0;
    for page in PAGES {
        let text = std::fs::read_to_string(format!("{ROOT}/docs/{page}")).unwrap();
        let blocks = text.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
        for session in blocks.flat_map(|block| block.split("\n$ isel-dump").skip(1)) {
            let (command, shown) = session.split_once('\n').unwrap_or((session, ""));
            if ["compare", "--prepare", "report"].iter().any(|word| command.contains(word)) != with_llc {
                continue;
            }
            let result = run(command, "");
            assert_eq!(result.status != 0, shown.starts_with("error"), "{page}:{command}\n{}", result.err);
            let printed = result.err + &result.out;
            let mut lines = printed.lines();
            for shown in shown.lines().filter(|line| line.trim() != "...") {
                assert!(
                    lines.any(|line| matches(shown, line)),
                    "{page}:{command}\ndoes not print\n{shown}\nbut\n{printed}"
                );
            }
            count += 1;
        }
    }
    count
}

#[test]
fn the_manual_shows_what_the_commands_print() {
    assert!(run_pages(false) >= 10);
}

#[test]
#[ignore = "needs llc-22: run cargo xtask oracle"]
fn the_manual_shows_what_the_commands_with_llc_print() {
    assert!(run_pages(true) >= 2);
}
