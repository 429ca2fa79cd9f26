//! `--report-html`: one page that holds its style, its script and the JSON report.

use std::io::{self, Write};

use super::Report;

pub(super) fn html(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    // With no `<` in it, users' text cannot end the element. The script only ever shows it as text.
    let data = serde_json::to_string(report)?.replace('<', "\\u003c");
    write!(
        out,
        include_str!("page.html"),
        style = include_str!("style.css"),
        data = data,
        script = concat!(
            include_str!("elements.js"),
            include_str!("layers.js"),
            include_str!("heat.js"),
            include_str!("cases.js")
        ),
    )
}
