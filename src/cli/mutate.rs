//! `nnparity mutate`, a tool for those who work on a suite.

use super::parallel::with_progress;
use super::run::prepare;
use super::selection::Selection;
use super::{Ending, say};
use crate::catalog;
use crate::mutation::{self, Aims, Summary};
use crate::plan::Target;
use crate::runner::Defaults;
use crate::spec::Case;
use crate::value::Map;

pub(super) fn mutate(defaults: &Defaults, mut selection: Selection, aims: Aims) -> Ending {
    selection.options.in_process = true;
    let (runner, chosen) = prepare(defaults, &selection)?;
    let cases = || chosen.cases.iter().map(|(case, _)| case);
    let mut by_name: Map<Vec<&Case>> = Map::new();
    for (case, entry) in cases().filter_map(|case| Some((case, Target::of(case).entry?))) {
        by_name.entry(entry.name.to_owned()).or_default().push(case);
    }
    let own = |name| by_name.get(name).cloned().unwrap_or_default();
    let mut entries: Vec<(_, Vec<&Case>)> =
        catalog::entries().iter().map(|entry| (entry, own(entry.name))).collect();
    entries.retain(|(entry, cases)| !cases.is_empty() && entry.name != "SampleModule");

    let fates = with_progress(&entries, selection.options.jobs, |(entry, cases), _| {
        mutation::run(&runner.engine, entry, cases, aims).map_err(|fault| format!("{}: {fault}", entry.name))
    });
    let summary =
        Summary::new(fates.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect(), aims);
    say(summary.to_string().trim_end());
    Ok(summary.passes())
}
