//! Drives the HTML page in headless Chromium.

use std::process::Command;

use serde_json::{Value, json};

use crate::{HOSTILE, output};

/// Runs `steps` after the page's own script, and gives what they return.
fn drive(input: &str, flags: &[&str], steps: &str) -> Value {
    let helpers = "
        const one = (selector) => document.querySelector(selector);
        const press = (key) => document.activeElement.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}));
        const all = (selector) => [...document.querySelectorAll(selector)];
        const type = (text) => { one('#filter').value = text; one('#filter').dispatchEvent(new Event('input')); };
        const within = (inner, outer) => {
            const [a, b] = [inner, outer].map((node) => node.getBoundingClientRect());
            return a.top >= b.top - 1 && a.bottom <= b.bottom + 1 && a.left >= b.left - 1 && a.left < b.right;
        };
        const rowInView = () => within(one('[aria-selected=true]'), one('#accesses'));
        const linked = () => new Promise((done) => addEventListener('hashchange', done, {once: true}));
        const line = () => Number(one('#source .chosen .number').textContent);";
    let script = format!(
        "<script>{{{helpers} (async () => {{{steps}}})().catch(String)
            .then((result) => document.body.textContent = '@' + '@' + JSON.stringify(result) + '@' + '@')}}</script>"
    );
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("page.html");
    std::fs::write(&path, output("--emit=html --mcpu=gfx942 -", input) + &script).unwrap();
    let profile = format!("--user-data-dir={}", folder.path().display());
    // The sandbox cannot start as root, which is how CI runs.
    let options = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        "--dump-dom",
        "--virtual-time-budget=20000",
        &profile,
    ];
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
        json!([1000, 3, 5, 2001, true, 21, "#%3Cstdin%3E:21", 20, 1555, "1 of 1000 accesses", true])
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

/// A kernel with 300 accesses: 100 with a scalar base, 100 gathers, and in a loop 100 whose stride is not known.
fn kernel() -> String {
    let mut text = "define amdgpu_kernel void @k(ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %n) {
        entry: %t = call i32 @llvm.amdgcn.workitem.id.x()\n"
        .to_owned();
    for n in 0..100 {
        text += &format!(
            "%p{n} = getelementptr [1 x i32], ptr addrspace(1) %a, i32 %t, i32 {n}
             %j{n} = load volatile i32, ptr addrspace(1) %p{n}
             %q{n} = getelementptr i32, ptr addrspace(1) %b, i32 %j{n} ; {}
             store volatile i32 %t, ptr addrspace(1) %q{n}, !dbg !0\n",
            "wide ".repeat(80)
        );
    }
    text += "br label %loop\nloop: %i = phi i32 [ 0, %entry ], [ %next, %loop ]
        %wide = zext i32 %t to i64  %pitch = sext i32 %n to i64  %row = mul i64 %wide, %pitch  %sum0 = add i32 %i, %t\n";
    for n in 0..100 {
        text += &format!(
            "%sum{} = mul i32 %sum{n}, %j{n}
             %r{n} = getelementptr [1 x i32], ptr addrspace(1) %b, i64 %row, i32 {n}
             store volatile i32 %sum{0}, ptr addrspace(1) %r{n}, !dbg !1\n",
            n + 1
        );
    }
    text + "%next = add i32 %i, 1  %more = icmp ult i32 %next, %n  br i1 %more, label %loop, label %end\nend: ret void }
        !0 = !DILocation(line: 7, column: 3, scope: !2)
        !1 = !DILocation(line: 9, column: 5, scope: !2)
        !2 = distinct !DISubprogram(name: \"k\", file: !3)
        !3 = !DIFile(filename: \"src/scatter.hip\", directory: \"/\")"
}

#[test]
#[ignore = "needs Chromium: run cargo xtask oracle"]
fn the_page_leads_with_waste_and_counts_it() {
    let steps = "
        const counts = () => all('#counts button').map((button) => button.textContent);
        const seen = [one('#settings').textContent, one('#detail h2').textContent, counts(), one('#detail').textContent.includes('`')];
        for (const word of ['vaddr', 'stride', 'scatter.hip', 'stdin']) { type(word); seen.push(one('#summary').textContent); }
        type(''); all('#counts button').find((button) => button.title === 'unbounded-index').click(); seen.push(counts());
        press('Escape'); seen.push(one('#summary').textContent);
        one('#order').value = 'source'; one('#order').dispatchEvent(new Event('change'));
        return [...seen, one('[role=option] .mode').textContent];";
    let counts = [
        "vaddr 200",
        "saddr 100",
        "run-time-stride 100",
        "unbounded-index 100",
        "scatter.hip:9 100",
        "scatter.hip:7 100",
    ];
    let narrowed = ["vaddr 100", "unbounded-index 100", "scatter.hip:7 100"];
    assert_eq!(
        drive(&kernel(), &["--window-size=1400,900"], steps),
        json!([
            "-O2, a front end's IR",
            "src/scatter.hip:9:5",
            counts,
            false,
            "200 of 300 accesses",
            "100 of 300 accesses",
            "200 of 300 accesses",
            "300 accesses",
            narrowed,
            "300 accesses",
            "saddr"
        ])
    );
}

#[test]
#[ignore = "needs Chromium: run cargo xtask oracle"]
fn the_chosen_access_stays_in_view_in_every_pane() {
    let steps = "
        const seen = {};
        type('unbounded'); for (let n = 0; n < 25; n++) press('j');
        const kept = line();
        type('unboundex'); type('unbounded'); seen.corrected = line() === kept && rowInView();
        type('saddr'); type('unbounded'); seen.restored = line() === kept && rowInView();
        press('Escape'); seen.cleared = line() === kept && rowInView() && one('#filter').value === '';

        type('stride'); one('#source .access').click(); const clicked = line();
        seen.hidden = clicked === 4 && rowInView(); press('j'); seen.forwards = line() > clicked;
        one('#source').scrollLeft = 900; press('j'); seen.left = within(one('#source .chosen .number'), one('#source'));

        type('stride'); for (let n = 0; n < 40; n++) press('j');
        seen.reason = within(one('#reason'), one('#detail')) && within(one('#detail'), document.documentElement);
        const [root, address] = all('svg g');
        one('.drawing').scrollIntoView();
        seen.tree = address.textContent.includes('ptradd') && [root, address].every((node) => within(node, one('#detail')));

        type('unbounded'); press('j'); const store = line();
        all('svg g').find((node) => node.textContent.includes('= load')).dispatchEvent(new MouseEvent('click'));
        seen.followed = line() === store - 2 && rowInView();
        history.back(); await linked(); seen.back = line() === store;
        location.hash = '#999'; await linked(); seen.message = one('.message').textContent.includes('#999');
        return Object.keys(seen).filter((key) => !seen[key]);";
    for size in ["--window-size=800,700", "--window-size=1400,900"] {
        assert_eq!(drive(&kernel(), &[size], steps), json!([]), "{size}");
    }
}
