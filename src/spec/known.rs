//! A file of known differences: what is excused, in which cases, and why.

use std::path::Path;
use std::sync::Arc;

use super::node::{Node, Parsed, about, unknown};
use super::{Lined, Problem, Source, file, yaml};

const CLASSES: [&str; 4] = ["wrong_value", "missing_gradient", "panic", "convention"];
/// What the name of a check starts with.
const CHECKS: [&str; 14] = [
    "output",
    "grad",
    "state",
    "tap",
    "inputs",
    "target",
    "extra_args",
    "kwargs",
    "raises",
    "shape",
    "nodes",
    "compile_spec",
    "error",
    "crash",
];

#[derive(Clone, Debug)]
pub(crate) struct KnownDifference {
    pub source: Arc<Source>,
    /// Test names or case names, in which `*` stands for any text.
    pub cases: Vec<Lined<String>>,
    /// The one check that is excused, with `*` likewise. `None` excuses every mismatch.
    pub what: Option<String>,
    pub reason: String,
    pub class: Option<&'static str>,
}

pub(crate) fn read_known(path: &Path) -> Result<Vec<KnownDifference>, Vec<Problem>> {
    let source = file::on_disk(path, path).source().map_err(|problem| vec![problem])?;
    let (mut known, mut flaws) = (Vec::new(), Vec::new());
    let documents =
        yaml::parse(&source.text, &mut flaws).map_err(|flaw| flaws.push(flaw)).unwrap_or_default();
    for document in documents.iter().filter(|document| !document.is_null() && !document.is_blank()) {
        let listed = if document.is_list() {
            document.items()
        } else {
            document.expected("a list of entries, each with `cases` and `reason`")
        };
        for node in listed.map_err(|flaw| flaws.push(flaw)).unwrap_or_default().iter() {
            known.extend(entry(node, &source).map_err(|flaw| flaws.push(flaw)));
        }
    }
    flaws.sort_by_key(|flaw| flaw.line);
    let problems: Vec<_> = flaws.iter().map(|flaw| Problem::at(&source, flaw.line, &flaw.value)).collect();
    if problems.is_empty() { Ok(known) } else { Err(problems) }
}

fn entry(node: &Node, source: &Arc<Source>) -> Parsed<KnownDifference> {
    node.only_keys(&["cases", "what", "reason", "class"])?;
    let named = node.required("cases")?;
    let cases =
        named.one_or_list(&|name| Ok(name.lined(words(name)?))).map_err(|flaw| about("cases", flaw))?;
    if cases.is_empty() {
        return named.refuse("`cases` names no case");
    }
    Ok(KnownDifference {
        source: source.clone(),
        cases,
        what: node.optional("what", check)?,
        reason: words(node.required("reason")?).map_err(|flaw| about("reason", flaw))?,
        class: node.optional("class", |class| class.choice("class", &CLASSES.map(|name| (name, name))))?,
    })
}

/// A name that no check has would excuse nothing, and nothing would say why.
fn check(node: &Node) -> Parsed<String> {
    let what = words(node)?;
    let (start, rest) = what.split_at(what.find(['.', '*']).unwrap_or(what.len()));
    if !CHECKS.iter().any(|&check| check == start || (rest.starts_with('*') && check.starts_with(start))) {
        return Err(unknown(node.line, "check", start, &CHECKS));
    }
    if what.ends_with('.')
        || what.contains(", ")
        || ["grad", "tap", "inputs", "extra_args", "kwargs"].contains(&&*what)
    {
        return node.expected("one name as a failure gives it, such as `output`, `grad.weight` or `grad.*`");
    }
    Ok(what)
}

fn words(node: &Node) -> Parsed<String> {
    match node.text()?.trim() {
        "" => node.expected("some text"),
        text => Ok(text.to_owned()),
    }
}
