//! The report as one HTML page that needs nothing else.

use serde::Serialize;

use crate::report::{Report, json};

#[derive(Serialize)]
struct Data<'a> {
    report: &'a Report<'a>,
    texts: &'a [Vec<String>],
}

/// The page. `texts` holds the lines of each file of the report.
pub fn html(report: &Report<'_>, texts: &[Vec<String>]) -> String {
    let page = include_str!("page/page.html")
        .replace("/*STYLE*/", include_str!("page/page.css"))
        .replace("/*SCRIPT*/", include_str!("page/page.js"));
    // Without a `<`, nothing in the data can end its element or start a comment.
    page.replace("/*REPORT*/", &json(&Data { report, texts }).replace('<', "\\u003c"))
}
