//! `nnparity mutate`: which likely mistakes would these cases miss?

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

pub(super) fn mutate(defaults: &Defaults, mut selection: Selection, mut aims: Aims) -> Ending {
    // The built-in sides need no isolation, and are several times faster without it.
    selection.options.in_process |= selection.options.subject.is_none() && defaults.subject == "rust";
    // Recorded models name a cause at no cost.
    aims.causes |= selection.options.models;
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
    // The scenarios and types of a model count together, and so do the cases of a script's class.
    let mut others: Map<Vec<&Case>> = Map::new();
    for case in cases().filter(|case| Target::of(case).entry.is_none()) {
        others
            .entry(case.model.as_ref().map_or(&case.target.value, |model| &model.entry).clone())
            .or_default()
            .push(case);
    }
    let more = with_progress(&Vec::from_iter(others), selection.options.jobs, |(name, cases), _| {
        mutation::table::run(&runner.engine, name, cases, aims.causes)
            .map_err(|fault| format!("{name}: {fault}"))
    });
    let fates = fates.into_iter().chain(more).collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
    let is_bundled_suite = chosen.cases.iter().all(|(case, bundled)| *bundled && case.model.is_none());
    let summary = Summary::new(fates, aims, is_bundled_suite);
    say(summary.to_string().trim_end());
    Ok(summary.passes())
}
