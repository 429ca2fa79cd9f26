//! Plants mistakes around a right side, one at a time, to measure what a suite catches.
//! `docs/mutation.md` gives the method.

mod example;
mod field;
mod gradients;
mod mutant;
mod options;
mod planted;
mod state;
mod summary;
pub(crate) mod table;

use example::Example;
use mutant::Mutant;
use planted::Planted;
pub(crate) use summary::Summary;

use crate::catalog::Entry;
use crate::engine::Engine;
use crate::evidence::Evidence;
use crate::judge::Status;
use crate::plan::Plan;
use crate::spec::Case;
use crate::value::Answer;

#[derive(Clone, Copy)]
pub(crate) struct Aims {
    /// Whether to ask for the cause of each mismatch.
    pub causes: bool,
    /// Whether the port has no options, and so meets only the cases that give none.
    pub no_options: bool,
}

/// What became of one mutant.
pub(crate) struct Fate {
    /// The module, function or model.
    entry: String,
    kind: &'static str,
    /// Tells it from the entry's other mutants.
    mistake: String,
    /// Whether it is known to change a result. One that is not may be no mistake at all.
    has_effect: bool,
    caught: bool,
    /// If causes were asked for and it was caught: whether the one named is right, and what that is.
    cause: Option<(bool, Option<String>)>,
}

/// Runs every mutant of an entry on the entry's own cases, until one of them is a mismatch.
pub(crate) fn run(
    engine: &Engine,
    entry: &'static Entry,
    cases: &[&Case],
    Aims { causes, no_options }: Aims,
) -> Answer<Vec<Fate>> {
    // A case that fails anyway proves nothing.
    let mut passing: Vec<(Plan, Evidence)> = Vec::new();
    for case in cases.iter().filter(|case| case.has_parity && engine.obstacle(case).is_none()) {
        let plan = engine.plan(case);
        let outcome = engine.run_with(&plan, &mut engine.lease_subject()?, false).ok();
        passing.extend(outcome.filter(|it| it.verdict.status == Status::Pass).map(|it| (plan, it.evidence)));
    }
    passing.retain(|(_, evidence)| !no_options || Example::of(evidence).has_default_options(entry));
    // The simplest cases come first: they are the quickest, and their causes the easiest to find.
    passing.sort_by_key(|(plan, evidence)| {
        (plan.criteria.raises, Example::of(evidence).is_large(), !plan.has_open_dtype())
    });
    let valid = passing.iter().filter(|(plan, _)| !plan.criteria.raises);
    let examples: Vec<Example> = valid.map(|(_, evidence)| Example::of(evidence)).collect();

    let generators = [options::mutants, gradients::mutants, state::mutants, field::mutants];
    let mut fates = Vec::new();
    for mutant in
        generators.iter().skip(usize::from(no_options)).flat_map(|generate| generate(entry, &examples))
    {
        if mutant.applies(engine, &examples)? {
            fates.push(hunt(engine, entry, &mutant, &passing, causes)?);
        }
    }
    Ok(fates)
}

fn hunt(
    engine: &Engine,
    entry: &'static Entry,
    mutant: &Mutant,
    cases: &[(Plan, Evidence)],
    causes: bool,
) -> Answer<Fate> {
    let survived = Fate {
        entry: entry.name.to_owned(),
        kind: mutant.kind,
        mistake: mutant.mistake.clone(),
        has_effect: true,
        caught: false,
        cause: None,
    };
    for (plan, evidence) in
        cases.iter().filter(|(_, evidence)| !mutant.is_idle(entry, &Example::of(evidence)))
    {
        let mut subject = engine.lease_subject()?;
        let planted = &mut Planted::new(&mut subject, mutant);
        if engine.judge_again(plan, evidence, planted) != Ok(Status::Mismatch) {
            continue;
        }
        // A whole run may still put the difference down to rounding, and draw again.
        let verdict = engine.run_with(plan, planted, causes).map(|outcome| outcome.verdict);
        if let Some(verdict) = verdict.ok().filter(|verdict| verdict.status == Status::Mismatch) {
            let right = verdict.cause.as_ref().is_some_and(|cause| mutant.is_named_by(cause));
            return Ok(Fate { caught: true, cause: causes.then_some((right, verdict.cause)), ..survived });
        }
    }
    Ok(survived)
}
