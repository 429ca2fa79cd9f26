//! Plants the mistakes of `experiments` in the reference, for modules that the catalog does not know and for whole models.

use super::Fate;
use crate::engine::{Engine, Planting};
use crate::experiments::{Experiment, number_at};
use crate::spec::Case;
use crate::value::{Answer, Map};

/// How far a number that can be fitted is from the right one: 23% more, or else 0.15 more.
const FAR: f64 = 0.3;

/// `cases` are those of one module, or the scenarios of one model. A mistake that changes none of their results, and
/// that may therefore be none, has a fate of its own.
pub(crate) fn run(engine: &Engine, name: &str, cases: &[&Case], causes: bool) -> Answer<Vec<Fate>> {
    let mut fates: Map<Fate> = Map::new();
    for case in cases.iter().filter(|case| case.has_parity && !case.raises && case.skip.is_none()) {
        engine.plant(case, &mut |planting| {
            for experiment in planting.table()?.iter().filter(|experiment| !experiment.is_narrow) {
                let is_settled = |fate: &Fate| fate.caught && !matches!(fate.cause, Some((false, _)));
                if !fates.get(&experiment.words).is_some_and(is_settled) {
                    hunt(planting, name, experiment, causes, &mut fates)?;
                }
            }
            Ok(())
        })?;
    }
    Ok(fates.into_values().collect())
}

fn hunt(
    planting: &mut Planting<'_, '_>,
    name: &str,
    experiment: &Experiment,
    causes: bool,
    fates: &mut Map<Fate>,
) -> Answer<()> {
    let number = experiment.right.map_or(0.0, |right| number_at(right, FAR));
    let Some(results) = planting.run(experiment, number)? else { return Ok(()) };
    let rounded: f64 = format!("{number:.2e}").parse().unwrap_or(number);
    let fate = fates.entry(experiment.words.clone()).or_insert_with(|| Fate {
        entry: name.to_owned(),
        kind: if experiment.right.is_some() { "a wrong number" } else { "a wrong option, order or mask" },
        mistake: experiment.words.replace("{}", &format!("{rounded:?}")),
        has_effect: false,
        caught: false,
        cause: None,
    });
    if !planting.has_effect(experiment, number, &results)? {
        return Ok(());
    }
    fate.has_effect = true;
    if planting.catches(&results)? {
        fate.caught = true;
        if causes {
            let found = planting.causes(&results)?;
            let is_named =
                found.iter().any(|cause| crate::spec::fits(&experiment.words.replace("{}", "*"), cause));
            fate.cause = Some((is_named, found.into_iter().next()));
        }
    }
    Ok(())
}
