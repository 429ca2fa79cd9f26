//! One verdict as the text that a user acts on.

use num_complex::Complex64;

use super::{plain, plain_line};
use crate::compare::{Difference, Elements, Measure};
use crate::judge::{Mismatch, Standard, Verdict};
use crate::spec::Case;
use crate::value::{DType, Map};

/// A wrong layer early in a model makes every gradient differ; the rest are only named.
const MISMATCHES_IN_FULL: usize = 6;

/// `rerun` is the command that runs this case alone, if it failed.
pub(crate) fn message(case: &Case, verdict: &Verdict, rerun: Option<&str>) -> String {
    let mut lines = vec![plain_line(&format!("--> {}:{}", case.source.path.display(), case.line))];
    // What follows the first divergence only inherits its error.
    let in_full = if verdict.first_divergence.is_some() { 1 } else { MISMATCHES_IN_FULL };
    let mismatches = attributed(&verdict.mismatches);
    let (shown, rest) = mismatches.split_at(mismatches.len().min(in_full));
    lines.extend(verdict.reason.clone());
    lines.extend(shown.iter().map(|(mismatch, who)| describe(mismatch, who)));
    if !rest.is_empty() {
        let names: Vec<String> =
            rest.iter().take(12).map(|(mismatch, _)| mismatch.what.to_string()).collect();
        let ellipsis = if rest.len() > names.len() { ", ..." } else { "" };
        lines.push(format!("and {} more: {}{ellipsis}", rest.len(), names.join(", ")));
    }
    lines.extend(verdict.first_divergence.iter().map(|layer| format!("first divergence: {layer}")));
    if !verdict.wrong_layers.is_empty() {
        lines
            .push(format!("wrong even when fed the reference's values: {}", verdict.wrong_layers.join(", ")));
    }
    lines.extend(verdict.cause.iter().map(|cause| format!("cause: {cause}")));
    lines.extend(verdict.notes.iter().map(|note| format!("note: {note}")));
    lines.extend(rerun.map(|command| format!("rerun: {command}")));
    let body = lines.join("\n").replace('\n', "\n  ");
    plain(&format!("{}: {}\n  {body}", verdict.status.name(), plain_line(&case.test_name())))
}

/// `1 case`, `2 cases`
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Each mismatch with whose it is. One that both sides have is given once.
fn attributed(mismatches: &[Mismatch]) -> Vec<(&Mismatch, String)> {
    let mut found: Map<(&Mismatch, String)> = Map::new();
    for mismatch in mismatches {
        let entry = found.entry(describe(mismatch, "")).and_modify(|(_, who)| *who = "both sides".to_owned());
        entry.or_insert_with(|| (mismatch, mismatch.role.to_string()));
    }
    found.into_values().collect()
}

fn describe(mismatch: &Mismatch, role: &str) -> String {
    let Mismatch { what, step, standard, difference, .. } = mismatch;
    let step = step.map(|step| format!(" (step {step})")).unwrap_or_default();
    let standard = match standard {
        Standard::Reference => "reference",
        Standard::Expectation | Standard::Rule => "expected",
    };
    let details = match difference {
        Difference::Stated(sentence) => sentence.clone(),
        Difference::Unlike { aspect, actual, wanted } => {
            format!("the {aspect} differs: {role} {}, {standard} {}", shortened(actual), shortened(wanted))
        }
        Difference::Elements(elements) => describe_elements(elements, role, standard),
    };
    format!("{what}{step}: {details}")
}

fn describe_elements(elements: &Elements, role: &str, standard: &str) -> String {
    let Elements { dtype, shape, count, index, actual, wanted, exact, excess } = elements;
    let total = counted(shape.iter().product(), "element");
    let differ = if *count == 1 { "differs" } else { "differ" };
    let exact =
        exact.map(|exact| format!(" ({} in f64)", number(exact, dtype.widened()))).unwrap_or_default();
    let values = format!("{role} {}, {standard} {}{exact}", number(*actual, *dtype), number(*wanted, *dtype));
    let (which, limit) = match excess {
        None if dtype.is_floating() => ("first", "NaN and infinity must be in the same places".to_owned()),
        None => ("first", "they must be equal".to_owned()),
        Some(excess) => {
            let measure = match excess.measure {
                Measure::Element => "",
                Measure::L2Norm => " in the L2 norm",
                Measure::MaxNorm => " in the maximum norm",
                Measure::Row => " in the L2 norm of that row",
                Measure::ManyRows => " in the L2 norm of a row; a quarter of the rows are worse",
                Measure::Small => " for elements that are so small",
                Measure::Bias => " for one factor or offset throughout",
            };
            ("worst", format!("error {:.2e}, limit {:.2e}{measure}", excess.error, excess.limit))
        }
    };
    format!("{count} of {total} {differ} ({dtype}{shape:?})\n  {which} at {index:?}: {values}\n  {limit}")
}

/// With enough digits to show a difference that matters in the type.
fn number(z: Complex64, dtype: DType) -> String {
    let part = |x: f64| match dtype.real() {
        DType::F64 => format!("{:?}", format!("{x:.11e}").parse().unwrap_or(x)),
        _ => format!("{:?}", x as f32),
    };
    match dtype {
        DType::Bool if z.re == 0.0 || z.re == 1.0 => (z.re == 1.0).to_string(),
        _ if dtype.is_complex() || z.im != 0.0 => {
            format!("{}{}{}j", part(z.re), if z.im < 0.0 { "-" } else { "+" }, part(z.im.abs()))
        }
        _ if dtype.is_floating() => part(z.re),
        _ => z.re.to_string(),
    }
}

fn shortened(text: &str) -> String {
    text.char_indices().nth(300).map_or_else(|| text.to_owned(), |(end, _)| format!("{}...", &text[..end]))
}
