//! `--report-json`. Fields are only ever added.

use serde_json::{Value, json};

use super::{Report, Row};
use crate::check::{Difference, Mismatch, Standard};

const FORMAT: u32 = 1;

pub(crate) fn json(report: &Report) -> String {
    let cases: Vec<Value> = report.rows.iter().map(case).collect();
    let document =
        json!({"format": FORMAT, "subject": report.subject, "reference": report.reference, "cases": cases});
    format!("{document:#}\n")
}

fn case(row: &Row) -> Value {
    let verdict = &row.verdict;
    json!({
        "name": row.name,
        "file": row.file.to_string_lossy(),
        "line": row.line,
        "target": row.target,
        "status": verdict.status.name(),
        "fails": row.fails,
        "message": row.message,
        "reason": verdict.reason,
        "notes": verdict.notes,
        "mismatches": verdict.mismatches.iter().map(mismatch).collect::<Vec<_>>(),
        "compared": {
            "forward": verdict.compared.forward,
            "backward": verdict.compared.backward,
            "state": verdict.compared.state,
        },
        "error_ratio": verdict.error_ratio,
        "first_divergence": verdict.first_divergence,
        "wrong_layers": verdict.wrong_layers,
        "layers": verdict.layers.iter().map(|layer| json!({"name": layer.name, "error_ratio": layer.ratio})).collect::<Vec<_>>(),
        "cause": verdict.cause,
        "seconds": {"subject": verdict.seconds.subject, "reference": verdict.seconds.reference},
    })
}

fn mismatch(mismatch: &Mismatch) -> Value {
    let against = match mismatch.standard {
        Standard::Reference => "reference",
        Standard::Expectation => "expect",
        Standard::Rule => "rule",
    };
    let mut entry = json!({"what": mismatch.what, "step": mismatch.step, "side": mismatch.role.to_string(), "against": against});
    if let Difference::Elements(elements) = &mismatch.difference {
        entry["count"] = json!(elements.count);
        entry["index"] = json!(elements.index);
        entry["error"] = json!(elements.excess.map(|excess| excess.error));
        entry["limit"] = json!(elements.excess.map(|excess| excess.limit));
    }
    entry
}
