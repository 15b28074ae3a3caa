//! Drives the HTML page in headless Chromium.

use std::process::Command;

use serde_json::{Value, json};

use crate::{HOSTILE, output};

/// Runs `steps` after the page's own script, and gives what they return.
fn drive(input: &str, flags: &[&str], steps: &str) -> Value {
    let helpers = "
        const one = (selector) => document.querySelector(selector);
        const press = (key) => document.activeElement.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}));
        const line = () => Number(one('#source .chosen .number').textContent);";
    let script = format!(
        "<script>{{{helpers} document.body.textContent = '@@' + JSON.stringify((() => {{{steps}}})()) + '@@'}}</script>"
    );
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("page.html");
    std::fs::write(&path, output("--emit=html -O1 --mcpu=gfx942 -", input) + &script).unwrap();
    let profile = format!("--user-data-dir={}", folder.path().display());
    // The sandbox cannot start as root, which is how CI runs.
    let options =
        ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom", &profile];
    let result = Command::new("chromium").args(options).args(flags).arg(&path).output().expect("chromium is installed");
    let dom = String::from_utf8(result.stdout).unwrap();
    serde_json::from_str(dom.split("@@").nth(1).unwrap_or_default())
        .unwrap_or_else(|_| panic!("the script failed:\n{dom:.2000}"))
}

#[test]
#[ignore = "needs Chromium: run cargo xtask oracle"]
fn a_thousand_accesses_follow_keys_clicks_and_the_filter() {
    let access = |n| {
        format!(
            "%p{n} = getelementptr i32, ptr addrspace(1) %base, i64 {n}\nstore volatile i32 %x, ptr addrspace(1) %p{n}\n"
        )
    };
    let input = format!(
        "define void @f(ptr addrspace(1) %base, i32 %x) {{\n{}ret void\n}}",
        (1..=1000).map(access).collect::<String>()
    );
    let steps = "
        const seen = [document.querySelectorAll('[role=option]').length, line()];
        press('j'); press('ArrowDown'); press('k'); seen.push(line());
        one('#accesses').focus(); press('End'); seen.push(line());
        const pane = one('#source').getBoundingClientRect(), row = one('#source .chosen').getBoundingClientRect();
        seen.push(row.top >= pane.top && row.bottom <= pane.bottom);
        document.querySelectorAll('#source .access')[9].click(); seen.push(line(), location.hash);
        document.querySelectorAll('svg .matched')[1].dispatchEvent(new MouseEvent('click'));
        seen.push(Number(one('#source .shown .number').textContent));
        press('/'); document.activeElement.value = '%p777'; document.activeElement.dispatchEvent(new Event('input'));
        return [...seen, line(), one('#summary').textContent, one('#detail .lost') !== null];";
    assert_eq!(
        drive(&input, &[], steps),
        json!([1000, 3, 5, 2001, true, 21, "#9", 20, 1555, "1 of 1000 accesses", true])
    );
}

#[test]
#[ignore = "needs Chromium: run cargo xtask oracle"]
fn names_stay_text_and_dark_mode_is_dark() {
    let steps = "return [one('img, #injected'), one('.function').textContent.includes('<img src=x'),
        performance.getEntriesByType('resource').length, getComputedStyle(document.body).backgroundColor];";
    assert_eq!(
        drive(HOSTILE, &["--blink-settings=preferredColorScheme=0"], steps),
        json!([null, true, 0, "rgb(21, 24, 29)"])
    );
}
