//! `steps`, and the keys that say which part of a call's output counts.

use super::node::{Node, Parsed, about};
use super::values::Values;
use super::{Lined, Recipe, keys, sections};
use crate::value::{Index, Map, Mode, Selection};

const MAX_STEPS: usize = 10_000;
const KEYS: [&str; 7] = ["call", "mode", "inputs", "input_size", "target", "extra_args", "kwargs"];

/// What one step gives in place of the case's own keys.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct StepKeys {
    pub line: usize,
    pub call: Option<String>,
    pub inputs: Option<Vec<Recipe>>,
    pub loss_target: Option<Recipe>,
    pub extra_args: Option<Vec<Recipe>>,
    pub kwargs: Option<Map<Lined<Recipe>>>,
}

impl StepKeys {
    pub fn recipes(&self) -> impl Iterator<Item = &Recipe> {
        let keywords = self.kwargs.iter().flat_map(|kwargs| kwargs.values()).map(|keyword| &keyword.value);
        self.inputs
            .iter()
            .flatten()
            .chain(&self.loss_target)
            .chain(self.extra_args.iter().flatten())
            .chain(keywords)
    }
}

/// The mode of each step, and the keys of each if any has its own. `inputs` reads what may be text.
pub(super) fn read(
    node: &Node,
    values: Values,
    inputs: Values,
) -> Parsed<(Vec<Option<Mode>>, Vec<StepKeys>)> {
    let (modes, mut own): (Vec<_>, Vec<_>) = match node.is_list() {
        true => node.list(&|item| step(item, values, inputs))?.into_iter().unzip(),
        false => (vec![None; node.count()?.min(MAX_STEPS + 1)], Vec::new()),
    };
    if !(1..=MAX_STEPS).contains(&modes.len()) {
        return node.refuse("a case has from 1 to 10,000 steps");
    }
    if own.iter().all(|keys: &StepKeys| keys.line == 0) {
        own.clear();
    }
    Ok((modes, own))
}

fn step(node: &Node, values: Values, inputs: Values) -> Parsed<(Option<Mode>, StepKeys)> {
    if !node.is_map() {
        return Ok((Some(keys::mode(node)?), StepKeys::default()));
    }
    node.only_keys(&KEYS)?;
    if let (Some(_), Some(second)) = (node.get("inputs"), node.get("input_size")) {
        return second.refuse("`input_size` does not go with `inputs`; keep one of them");
    }
    fn field<T>(step: &Node, key: &str, read: impl Fn(&Node) -> Parsed<T>) -> Parsed<Option<T>> {
        step.get(key).map(read).transpose().map_err(|flaw| about(key, flaw))
    }
    let sized = field(node, "input_size", keys::normal)?.map(|input| vec![input]);
    let own = StepKeys {
        line: node.line,
        call: field(node, "call", sections::attribute_path)?,
        inputs: field(node, "inputs", |list| inputs.list(list))?.or(sized),
        loss_target: field(node, "target", |value| values.value(value))?,
        extra_args: field(node, "extra_args", |list| values.list(list))?,
        kwargs: field(node, "kwargs", |keywords| values.keywords(keywords))?,
    };
    Ok((field(node, "mode", keys::mode)?, own))
}

/// The path in `{result: output.1}`, below the output.
pub(super) fn result_path(node: &Node) -> Parsed<String> {
    let text = node.text()?.trim();
    match text
        .strip_prefix("output")
        .and_then(|rest| if rest.is_empty() { Some("") } else { rest.strip_prefix('.') })
    {
        Some(path) => Ok(path.to_owned()),
        None => node.expected("`output`, or a part of it such as `output.1`"),
    }
}

pub(super) fn selection(node: &Node) -> Parsed<Selection> {
    let advice = "a path with indices as in numpy, such as `logits[:, -1]`, `0` or \"[:, 0]\" in quotes";
    node.scalar().and_then(parse_selection).map_or_else(|| node.expected(advice), Ok)
}

fn parse_selection(text: &str) -> Option<Selection> {
    let (path, indices) = match text.trim().split_once('[') {
        Some((path, rest)) => (path, rest.strip_suffix(']')?.split(',').map(index).collect::<Option<_>>()?),
        None => (text.trim(), Vec::new()),
    };
    let is_path = !path.contains(|c: char| c.is_whitespace() || "()],:".contains(c));
    let rests = indices.iter().filter(|index| **index == Index::Rest).count();
    (is_path && rests < 2 && !text.trim().is_empty()).then(|| Selection { path: path.to_owned(), indices })
}

fn index(text: &str) -> Option<Index> {
    let bound = |text: &str| if text.is_empty() { Some(None) } else { text.parse().ok().map(Some) };
    match text.split(':').map(str::trim).collect::<Vec<_>>()[..] {
        ["..."] => Some(Index::Rest),
        [at] => at.parse().ok().map(Index::At),
        [start, end] | [start, end, ""] => Some(Index::Range(bound(start)?, bound(end)?, 1)),
        [start, end, step] => {
            Some(Index::Range(bound(start)?, bound(end)?, step.parse().ok().filter(|&n| n > 0)?))
        }
        _ => None,
    }
}
