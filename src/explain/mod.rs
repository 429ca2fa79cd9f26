//! Says where a mismatch begins and why. All of it reruns the sides, so it comes only after a failure.

mod blame;
mod coarser;
mod divergence;
mod edges;
mod hypotheses;
mod lab;
mod pattern;
mod search;

use divergence::Suspect;
use lab::Lab;
pub(crate) use search::{Search, by_fingerprints};

use crate::evidence::{Reach, Source};
use crate::execute::{Session, split_name};
use crate::experiments::Bench;
use crate::judge::{HeatMap, LayerError, Outcome, Status, Verdict};
use crate::plan::{Part, Plan};
use crate::value::Answer;

const MOST_OTHER_CAUSES: usize = 5;

/// What experiments show of a mismatch. It never changes the status.
#[derive(Default)]
pub(crate) struct Explanation {
    /// Each value that both sides have, once they were traced.
    layers: Option<Vec<LayerError>>,
    first_divergence: Option<String>,
    /// A picture of the first value that differs.
    heat_map: Option<HeatMap>,
    wrong_layers: Vec<String>,
    cause: Option<String>,
    notes: Vec<String>,
}

impl Explanation {
    pub fn add_to(self, verdict: &mut Verdict) {
        if let Some(layers) = self.layers {
            verdict.layers = layers;
        }
        verdict.first_divergence = self.first_divergence;
        verdict.heat_maps.extend(self.heat_map);
        verdict.wrong_layers = self.wrong_layers;
        verdict.cause = verdict.cause.take().or(self.cause);
        self.notes.iter().for_each(|note| verdict.note(note));
    }
}

pub(crate) fn explain(
    plan: &Plan,
    outcome: &Outcome,
    source: &mut dyn Source<'_>,
    subject: &mut Session<'_>,
) -> Explanation {
    let (verdict, mut found) = (&outcome.verdict, Explanation::default());
    let sides_differ = verdict.status == Status::Mismatch && verdict.between_sides().next().is_some();
    // No experiment can reproduce what is random, or differs from itself.
    if sides_differ
        && outcome.evidence.random.is_none()
        && verdict.cause.is_none()
        && let Err(fault) = investigate(plan, outcome, source, subject, &mut found)
    {
        found.notes.push(format!("the search for a cause stopped: {fault}"));
    }
    found
}

fn investigate(
    plan: &Plan,
    outcome: &Outcome,
    source: &mut dyn Source<'_>,
    subject: &mut Session<'_>,
    found: &mut Explanation,
) -> Answer<()> {
    let suspect = first_divergence(plan, outcome, source, subject, found)?;
    let Outcome { evidence, subject: results, verdict } = outcome;
    let wrong_output = verdict.between_sides().find(|mismatch| mismatch.what.part == Part::Output);
    let fingerprints = source.fingerprints(evidence).cloned();
    let mut causes = Vec::new();
    if let Some(reference) = source.reference() {
        if evidence.trial.model.is_none() {
            causes = in_the_lab(plan, outcome, suspect.as_ref(), subject, reference, found)?;
        }
        if let Some(mismatch) = wrong_output.filter(|_| causes.is_empty() && plan.target.entry.is_none()) {
            let bench = &mut Bench::new(&evidence.trial.until(mismatch.step_index()), reference);
            causes = Search::causes(bench, evidence, results)?;
            if bench.is_spent() && causes.is_empty() && evidence.trial.model.is_some() {
                found.notes.push(
                    "only a few causes could be tried at this size; `miniature: true` tries them all".into(),
                );
            }
        }
    } else {
        causes.extend(
            fingerprints
                .iter()
                .filter(|_| wrong_output.is_some())
                .flat_map(|it| by_fingerprints(evidence, results, it)),
        );
    }
    if causes.is_empty() {
        causes.extend(coarser::cause(plan, outcome, source, subject.description)?);
    }
    found.cause = causes.first().cloned();
    found
        .notes
        .extend(causes.iter().skip(1).take(MOST_OTHER_CAUSES).map(|other| format!("this fits too: {other}")));
    if found.cause.is_none() && evidence.trial.model.is_none() {
        found.notes.extend(pattern::describe(outcome));
    }
    match source.reference() {
        Some(reference) => found.notes.extend(blame::blame(plan, outcome, subject, reference)?),
        None if found.cause.is_some() => {}
        None => found
            .notes
            .push("the cause is unavailable against a recording: finding it reruns the reference".into()),
    }
    Ok(())
}

fn first_divergence(
    plan: &Plan,
    outcome: &Outcome,
    source: &mut dyn Source<'_>,
    subject: &mut Session<'_>,
    found: &mut Explanation,
) -> Answer<Option<Suspect>> {
    // Tracing a whole model takes long, and is of no use unless the subject shows its layers too.
    let trial = &outcome.evidence.trial;
    if trial.model.is_some() {
        let traced = subject.run_subject_as(plan, trial, trial.for_subject().with_trace(true), None)?;
        if traced.steps.iter().all(|step| step.taps.is_empty()) {
            return Ok(None);
        }
    }
    let mut traced = source.traced(outcome.evidence.clone())?;
    // The layers are judged as the results were, or rounding would be taken for the first divergence.
    if traced.rounded.steps.iter().any(|step| !step.taps.is_empty()) && plan.criteria.tolerance.is_none() {
        for reach in [Reach::Rounding, Reach::Jumps] {
            traced.add_noise(source.noise(plan, &traced, reach)?);
        }
    }
    divergence::locate(plan, outcome, &traced, subject, found)
}

/// The causes that hold for the layer that goes wrong first, or else for the whole case.
fn in_the_lab(
    plan: &Plan,
    outcome: &Outcome,
    suspect: Option<&Suspect>,
    subject: &mut Session<'_>,
    reference: &mut Session<'_>,
    found: &mut Explanation,
) -> Answer<Vec<String>> {
    let mut causes = Vec::from_iter(edges::cause(plan, outcome, subject, reference)?);
    if let (Some(suspect), true) = (suspect, causes.is_empty()) {
        let lab = match split_name(&suspect.call).1 {
            "" => Lab::for_layer(outcome, suspect, reference)?,
            _ => Some(Lab::for_input(outcome, suspect, reference)),
        };
        causes.extend(lab.into_iter().flat_map(|mut lab| hypotheses::causes(&mut lab)));
    }
    if causes.is_empty() {
        let mut lab = Lab::for_case(plan, outcome, reference);
        causes = hypotheses::causes(&mut lab);
        if lab.is_spent() && causes.is_empty() && found.first_divergence.is_none() {
            let advice =
                "only a few causes could be tried on the whole model; taps would narrow it to a layer";
            found.notes.push(advice.into());
        }
    }
    Ok(causes)
}
