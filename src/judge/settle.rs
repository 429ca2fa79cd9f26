//! Judges a subject until its verdict no longer hangs on luck.

use std::collections::HashSet;

use super::verdict::{Mismatch, Role, Status, Verdict};
use super::{fault_verdict, judge, prompts, quantized};
use crate::compare::Difference;
use crate::evidence::{Evidence, Reach, Source, first_unsteady};
use crate::execute::{Results, Session};
use crate::plan::{Plan, Trial};
use crate::side::{Artifact, Description};
use crate::spec::Quantized;
use crate::value::{Answer, Tensor};

/// How often a case is drawn when its draws cannot be judged.
pub(crate) const DRAWS: usize = 4;

/// A verdict, with what it rests on.
pub(crate) struct Outcome {
    pub verdict: Verdict,
    pub evidence: Evidence,
    pub subject: Results,
}

impl Outcome {
    /// The subject's and the reference's tensor, for a mismatch between them.
    pub fn tensors_of(&self, mismatch: &Mismatch) -> Option<[Tensor; 2]> {
        let sides = [&self.subject, &self.evidence.rounded];
        let [actual, wanted] =
            sides.map(|side| side.steps.get(mismatch.step_index())?.tensors().swap_remove(&mismatch.what));
        let places = self.subject.steps.get(mismatch.step_index())?.places.get(&mismatch.what);
        Some([actual?, wanted?].map(|tensor| places.map_or_else(|| tensor.clone(), |it| it.cleared(&tensor))))
    }
}

/// Whether another draw could give a better verdict.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Luck {
    Fair,
    /// The draw is too noisy to judge, or the subject passed only because a result jumps there.
    Bad,
}

/// Tries up to `draws` draws until one is fair. Gives the last result, its luck and how many were tried.
pub(crate) fn redraw<T>(
    draws: usize,
    mut attempt: impl FnMut(usize) -> Answer<(T, Luck)>,
) -> Answer<(T, Luck, usize)> {
    let mut tried = 0;
    loop {
        let (result, luck) = attempt(tried)?;
        tried += 1;
        if luck == Luck::Fair || tried == draws {
            return Ok((result, luck, tried));
        }
    }
}

pub(crate) fn settle(plan: &Plan, source: &mut dyn Source<'_>, subject: &mut Session<'_>) -> Answer<Outcome> {
    let can_redraw = source.reference().is_some() && subject.description.artifact != Some(Artifact::Answers);
    let (mut outcome, luck, tried) = redraw(if can_redraw { DRAWS } else { 1 }, |draw| {
        try_subject(plan, source.evidence(plan, draw)?, source, subject)
    })?;
    if luck == Luck::Bad && outcome.verdict.status == Status::Pass {
        outcome
            .verdict
            .note("some results jump at a kink or a tie, and there either side of the jump passes");
    } else if tried > 1 {
        outcome.verdict.note(format_args!(
            "this is draw {tried}: those before were too noisy, or too near a kink or tie, to judge"
        ));
    }
    let another = |draw| Ok(try_subject(plan, source.evidence(plan, draw)?, source, subject)?.0);
    let outcome = prompts::by_majority(outcome, can_redraw.then_some(another))?;
    if let Some(reason) = fails_in_transformers(plan, &outcome, source)? {
        return Ok(Outcome { verdict: Verdict::because(Status::Skipped, reason), ..outcome });
    }
    let outcome = called_again(plan, outcome, source, subject)?;
    with_disturbed_state(plan, outcome, source, subject)
}

/// Says so if the subject fails a scenario that transformers fails too, when it is called in the same way.
fn fails_in_transformers(
    plan: &Plan,
    outcome: &Outcome,
    source: &mut dyn Source<'_>,
) -> Answer<Option<&'static str>> {
    let Outcome { verdict, evidence, .. } = outcome;
    let is_unsound = verdict.status == Status::Mismatch
        && verdict.compared.forward
        && match source.reference() {
            Some(reference) => differs_from_itself(plan, evidence, reference)?,
            None => evidence.differs_from_itself,
        };
    Ok(is_unsound.then_some(
        "transformers itself gives other results in this scenario than in a plain pass, so it is left out",
    ))
}

/// Whether a whole model's reference misses its own plain pass when it is called as a port is.
pub(crate) fn differs_from_itself(
    plan: &Plan,
    evidence: &Evidence,
    reference: &mut Session<'_>,
) -> Answer<bool> {
    let mut trial = evidence.trial.clone().with_trace(false);
    let is_padded = trial.steps.iter().any(|step| step.labels.contains_key("attention_mask"));
    let Some(run) = trial.model.as_mut().filter(|run| run.calls.len() > 1 || is_padded) else {
        return Ok(false);
    };
    run.as_a_port = true;
    let results = reference.run(&trial).unless_dead()?;
    Ok(judge(&plan.for_recording(false), evidence, &results, reference.description)?.status
        == Status::Mismatch)
}

fn try_subject(
    plan: &Plan,
    evidence: Evidence,
    source: &mut dyn Source<'_>,
    subject: &mut Session<'_>,
) -> Answer<(Outcome, Luck)> {
    let (reference, raises) = (&evidence.rounded, plan.criteria.raises);
    let worth_running = if raises { reference.is_alive() } else { !reference.steps.is_empty() };
    if let (Some((stage, fault)), true) = (&reference.fault, raises && !worth_running) {
        let verdict = fault_verdict(Role::Reference, *stage, fault);
        return Ok((Outcome { verdict, evidence, subject: Results::default() }, Luck::Fair));
    }
    let (evidence, loss) = match plan.quantized.as_ref().filter(|_| reference.fault.is_none()) {
        None => (evidence, None),
        Some(quantized) => match quantized::on_held_weights(quantized, plan, &evidence, source, subject)? {
            Ok(held) => held,
            Err(verdict) => {
                return Ok((Outcome { verdict, evidence, subject: Results::default() }, Luck::Fair));
            }
        },
    };
    let results = if worth_running { run_subject(plan, &evidence, subject)? } else { Results::default() };
    let (mut outcome, luck) = judge_results(plan, evidence, results, source, subject.description)?;
    outcome.verdict.quantization_loss = loss.inspect(|loss| outcome.verdict.note(loss));
    Ok((outcome, luck))
}

fn run_subject(plan: &Plan, evidence: &Evidence, subject: &mut Session<'_>) -> Answer<Results> {
    let mut results = subject.run_subject(plan, &evidence.trial)?;
    trace_named_taps(plan, &evidence.trial, &mut results, subject)?;
    // An exporter flattens tuples and dicts into one list.
    let is_flat = subject.description.artifact == Some(Artifact::Exported);
    for (step, wanted) in results.steps.iter_mut().zip(&evidence.rounded.steps).filter(|_| is_flat) {
        let flat = step.output.tensors("");
        if flat.len() == wanted.output.tensors("").len() {
            let mut flat = flat.into_iter().map(|(_, tensor)| tensor.clone());
            step.output =
                wanted.output.map_tensors(&mut |old| Ok(flat.next().unwrap_or_else(|| old.clone())))?;
        }
    }
    Ok(results)
}

fn judge_results(
    plan: &Plan,
    mut evidence: Evidence,
    results: Results,
    source: &mut dyn Source<'_>,
    description: &Description,
) -> Answer<(Outcome, Luck)> {
    // Only the subject's run shows whether it taps, and so whether the reference must be traced.
    if !plan.criteria.raises && results.steps.iter().any(|step| !step.taps.is_empty()) {
        evidence = source.traced(evidence)?;
    }
    let mut verdict = judge(plan, &evidence, &results, description)?;
    // One run of the reference is a small sample of the noise, so a miss is judged again by larger ones.
    let mut luck = Luck::Fair;
    for reach in [Reach::Rounding, Reach::Jumps] {
        let may_turn = evidence.has_noise() && plan.criteria.tolerance.is_none() && hangs_on_noise(&verdict);
        if may_turn && evidence.add_noise(source.noise(plan, &evidence, reach)?) {
            verdict = judge(plan, &evidence, &results, description)?;
            let is_excused = reach == Reach::Jumps && verdict.status == Status::Pass;
            luck = if is_excused || verdict.status == Status::Inconclusive { Luck::Bad } else { Luck::Fair };
        }
    }
    Ok((Outcome { verdict, evidence, subject: results }, luck))
}

/// A race or a stale buffer need not show in the first call, so the subject must also pass an equal second one.
fn called_again(
    plan: &Plan,
    first: Outcome,
    source: &mut dyn Source<'_>,
    subject: &mut Session<'_>,
) -> Answer<Outcome> {
    let (status, trial) = (first.verdict.status, &first.evidence.trial);
    let is_random = !first.evidence.has_noise() || plan.randomness(trial).iter().any(Option::is_some);
    if is_random
        || first.subject.fault.is_some()
        || first.subject.steps.len() < plan.steps
        || ![Status::Pass, Status::Mismatch].contains(&status)
    {
        return Ok(first);
    }
    let results = run_subject(plan, &first.evidence, subject)?;
    if results.fault.is_none() && results.steps == first.subject.steps {
        return Ok(first);
    }
    let unsteady = first_unsteady(&first.subject, &results, first.evidence.working_dtype());
    let mut outcome = first;
    if status == Status::Pass {
        let evidence = Evidence { noise: None, ..outcome.evidence.clone() };
        let (second, _) = judge_results(plan, evidence, results, source, subject.description)?;
        if second.verdict.status != Status::Pass {
            outcome = second;
            outcome.verdict.note("this is the subject's second run; its first, on the same numbers, passed");
        }
    }
    outcome.verdict.cause = unsteady
        .filter(|_| outcome.verdict.status == Status::Mismatch)
        .map(|key| format!("the subject differs from itself: two equal runs gave two values of `{key}`"));
    Ok(outcome)
}

/// A subject that takes the reference's own state must also pass with that state disturbed.
fn with_disturbed_state(
    plan: &Plan,
    mut first: Outcome,
    source: &mut dyn Source<'_>,
    subject: &mut Session<'_>,
) -> Answer<Outcome> {
    let names = first.evidence.trial.build.state.as_ref().map_or(0, |state| state.len());
    let is_judged =
        first.verdict.status == Status::Pass && !plan.criteria.raises && first.evidence.has_noise();
    if !is_judged
        || first.subject.unread_state.len() >= names
        || matches!(plan.quantized, Some(Quantized::File(_)))
    {
        return Ok(first);
    }
    let Some(evidence) = source.disturbed(plan, &first.evidence)? else { return Ok(first) };
    let has_results = evidence.rounded.fault.is_none();
    let (mut second, _) = try_subject(&plan.without_expectations(), evidence, source, subject)?;
    // A side that does not say what it reads may have weights of its own.
    let is_unmoved = !subject.description.marks_reads && second.subject.steps == first.subject.steps;
    match second.verdict.status {
        Status::Pass => {}
        Status::Mismatch if is_unmoved => {
            first.verdict.note("the subject seems to run on weights of its own")
        }
        status if status == Status::Inconclusive || !has_results => {
            first.verdict.note("with its state disturbed, the reference gave nothing to judge by");
        }
        _ => {
            second
                .verdict
                .note("this is with the state disturbed; the reference's own state hides the difference");
            return Ok(second);
        }
    }
    Ok(first)
}

/// A subject that makes no taps by hand can still trace the ones that the case names. Tracing can change how
/// it runs, as with compiled code, so only those taps come from that run.
fn trace_named_taps(
    plan: &Plan,
    trial: &Trial,
    results: &mut Results,
    subject: &mut Session<'_>,
) -> Answer<()> {
    let named: HashSet<&String> = plan.criteria.taps.iter().collect();
    if named.is_empty() || results.fault.is_some() || results.steps.iter().any(|step| !step.taps.is_empty()) {
        return Ok(());
    }
    let traced = subject.run_subject_as(plan, trial, trial.for_subject().with_trace(true), None)?;
    for (step, mut traced) in results.steps.iter_mut().zip(traced.unless_dead()?.steps) {
        traced.taps.retain(|name, _| named.contains(name));
        step.taps = traced.taps;
    }
    Ok(())
}

/// Whether more noise could turn the verdict.
pub(super) fn hangs_on_noise(verdict: &Verdict) -> bool {
    let is_over_limit = |mismatch: &Mismatch| match &mismatch.difference {
        Difference::Elements(found) => found.excess.is_some() || !found.dtype.is_floating(),
        _ => false,
    };
    match verdict.status {
        Status::Mismatch => verdict.reason.is_none() && verdict.mismatches.iter().all(is_over_limit),
        Status::Inconclusive => verdict.is_too_noisy,
        _ => false,
    }
}
