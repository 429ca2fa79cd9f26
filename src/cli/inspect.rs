//! `nnparity inspect`: the names that taps and `state_map` can use.

use super::run::prepare;
use super::selection::Selection;
use super::{Ending, say};
use crate::execute::{StepResults, split_name};
use crate::plan::first_names;
use crate::runner::Defaults;
use crate::value::{ModuleArg, State};

pub(super) fn inspect(defaults: &Defaults, selection: &Selection) -> Ending {
    let (runner, chosen) = prepare(defaults, selection)?;
    let mut well = !chosen.cases.is_empty();
    for (case, _) in &chosen.cases {
        let lines = match runner.engine.trace(case) {
            Ok(results) => [calls(&results), state(&results.state.clone().unwrap_or_default())].concat(),
            Err(fault) => {
                well = false;
                vec![format!("error: {fault}")]
            }
        };
        say(&format!("{}\n  {}\n", case.test_name(), lines.join("\n  ")));
    }
    Ok(well)
}

/// In the order in which they end.
fn calls(results: &StepResults) -> Vec<String> {
    let outputs = || results.taps.iter().filter(|(name, _)| split_name(name).1.is_empty());
    let width = outputs().map(|(name, _)| name.chars().count()).max().unwrap_or_default();
    let lines = outputs().map(|(name, output)| {
        let tap = |suffix| results.taps.get(&format!("{name}{suffix}"));
        let input = tap(":in").map(|input| format!("{input} -> ")).unwrap_or_default();
        let class = tap(":module").and_then(|module| module.to::<ModuleArg>().ok());
        format!(
            "call   {name:width$}  {input}{output}  {}",
            class.map(|class| class.name).unwrap_or_default()
        )
    });
    lines.map(|line| line.trim_end().to_owned()).chain([format!("output {}", results.output)]).collect()
}

fn state(state: &State) -> Vec<String> {
    let width = state.keys().map(|name| name.chars().count()).max().unwrap_or_default();
    let firsts = first_names(state);
    let lines = state.iter().map(|(name, tensor)| {
        let remark = match firsts[name.as_str()] {
            first if first != name => format!("  tied to {first}"),
            _ if tensor.requires_grad() => String::new(),
            _ => "  buffer".to_owned(),
        };
        format!("state  {name:width$}  {tensor}{remark}")
    });
    lines.collect()
}
