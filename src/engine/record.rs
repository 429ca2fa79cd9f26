//! Records a reference, and judges a subject by a recording.

use std::collections::HashSet;

use super::attempt::Attempt;
use crate::evidence::{Evidence, Live, Recorded, Recordings, Source, Surroundings};
use crate::execute::{Session, split_name};
use crate::experiments::{Bench, Fingerprints, sketch};
use crate::judge::{
    DRAWS, Luck, Outcome, Role, Status, Verdict, differs_from_itself, fault_verdict, judge, redraw, settle,
};
use crate::plan::{Plan, StateOrigin};
use crate::side::{Description, Pool};
use crate::value::{Answer, DType, Fault};
use crate::variants::Variant;

/// Taps of no more bytes than this are all kept, since they cost next to nothing. A whole model's never are.
const FEW_TAPS: usize = 128 << 10;

pub(super) struct Recorder<'a, 'e> {
    pub recordings: &'a Recordings,
    /// The reference's name.
    pub side: &'a str,
    /// Whether the user has asked for every tap.
    pub all_taps: bool,
    /// A subject whose taps are to be kept.
    pub subject: Option<&'a Pool>,
    pub attempt: &'a Attempt<'e>,
}

impl Recorder<'_, '_> {
    /// Records a case, unless the reference cannot judge it. One that leaves its type open is recorded in f32
    /// as well, for subjects that have no f64.
    pub fn record(&self, plan: &Plan, live: &mut Live<'_>) -> Answer<Verdict> {
        let (recorded, judged) = self.best_draw(plan, live)?;
        if judged.status != Status::Pass {
            return Ok(judged);
        }
        let (mut all, mut verdict) = (vec![recorded], Verdict::pass());
        let has_f32 = live.reference.description.dtypes.contains(&DType::F32);
        if plan.has_open_dtype() && plan.dtype == DType::F64 && has_f32 {
            match self.best_draw(&plan.in_dtype(DType::F32), live)? {
                (recorded, Verdict { status: Status::Pass, .. }) => all.push(recorded),
                (_, judged @ Verdict { status: Status::Crashed | Status::Timeout, .. }) => return Ok(judged),
                (_, judged) => verdict.note(format_args!(
                    "recorded in f64 alone: in f32 it ended as `{}`",
                    judged.status.name()
                )),
            }
        }
        if plan.model().is_none() && all.iter().any(|recorded| !recorded.evidence.has_all_taps) {
            verdict
                .note("only the taps that the spec or the subject names are kept; `--taps` keeps them all");
        }
        self.recordings.write(&plan.provenance(), &all, self.side, &mut live.reference)?;
        Ok(verdict)
    }

    /// A replay cannot draw again, so a draw that is too noisy or near a jump is passed over here.
    fn best_draw(&self, case: &Plan, live: &mut Live<'_>) -> Answer<(Recorded, Verdict)> {
        let plan = &case.for_recording(false);
        let (best, ..) = redraw(DRAWS, |draw| {
            let evidence = live.evidence(plan, draw)?;
            let verdict = judge_itself(plan, &evidence, live.reference.description)?;
            let recorded = match verdict.status {
                Status::Pass => self.with_taps_and_noise(case, evidence, live)?,
                _ => Recorded::new(evidence),
            };
            let too_noisy = verdict.status == Status::Inconclusive && recorded.evidence.random.is_none();
            let jumps = recorded.jumps.iter().any(|step| !step.is_empty());
            Ok(((recorded, verdict), if too_noisy || jumps { Luck::Bad } else { Luck::Fair }))
        })?;
        let (mut recorded, verdict) = best;
        if verdict.status == Status::Pass && !plan.criteria.raises && recorded.evidence.has_noise() {
            let disturbed = live.disturbed(plan, &recorded.evidence)?.filter(|it| it.rounded.fault.is_none());
            recorded.disturbed =
                disturbed.map(|it| self.with_taps_and_noise(case, it, live).map(Box::new)).transpose()?;
            recorded.fingerprints = fingerprints(plan, &recorded.evidence, &mut live.reference)?;
            let mut evidence = recorded.evidence.clone();
            [&recorded.rounding, &recorded.jumps]
                .into_iter()
                .for_each(|noise| _ = evidence.add_noise(noise.clone()));
            recorded.evidence.differs_from_itself =
                differs_from_itself(plan, &evidence, &mut live.reference)?;
        }
        Ok((recorded, verdict))
    }

    fn with_taps_and_noise(
        &self,
        plan: &Plan,
        mut evidence: Evidence,
        live: &mut Live<'_>,
    ) -> Answer<Recorded> {
        let mut wanted: HashSet<String> = plan.criteria.taps.iter().cloned().collect();
        if let Some(pool) = self.subject {
            let run = self.attempt.with_subject(pool, plan, Variant::Eager, |plan, side, description| {
                Session::new(side, description).run_subject(plan, &evidence.trial)
            });
            wanted.extend(
                run.into_iter().flat_map(|results| results.steps).flat_map(|step| step.taps.into_keys()),
            );
        }
        if plan.model().is_none() || self.all_taps || !wanted.is_empty() {
            evidence = live.traced(evidence)?;
        }
        let taps =
            evidence.rounded.steps.iter().flat_map(|step| step.taps.values()).flat_map(|tap| tap.tensors(""));
        let bytes: usize = taps.map(|(_, tensor)| tensor.numel() * tensor.dtype().size()).sum();
        evidence.has_all_taps = self.all_taps || (plan.model().is_none() && bytes <= FEW_TAPS);
        // A layer's input tells whether it is wrong by itself.
        let layers: HashSet<&str> = wanted.iter().map(|name| split_name(name).0).collect();
        let steps = evidence
            .rounded
            .steps
            .iter_mut()
            .chain(evidence.exact.iter_mut().flat_map(|exact| &mut exact.steps));
        for step in steps.filter(|_| !evidence.has_all_taps) {
            step.taps.retain(|name, _| layers.contains(split_name(name).0));
        }
        Recorded::with_noise(evidence, &plan.for_recording(false), live)
    }
}

/// Only a model's first scenario keeps the experiments that fit a number, which are half of all. Of a large
/// model, it alone keeps any.
fn fingerprints(
    plan: &Plan,
    evidence: &Evidence,
    reference: &mut Session<'_>,
) -> Answer<Option<Fingerprints>> {
    let exact = evidence.exact.as_ref().unwrap_or(&evidence.rounded);
    let Some((rounded, exact)) =
        sketch(&evidence.trial, &evidence.rounded).zip(sketch(&evidence.trial, exact))
    else {
        return Ok(None);
    };
    let noise = rounded.iter().zip(exact).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt();
    let with_fits = plan.model().is_none_or(|model| model.scenario.is_first());
    if evidence.trial.is_large() && !with_fits {
        return Ok(None);
    }
    Fingerprints::of(&mut Bench::new(&evidence.trial, reference), &evidence.rounded, 3.0 * noise, with_fits)
        .map(Some)
}

/// Judging the reference by its own evidence shows whether it can judge another side.
fn judge_itself(plan: &Plan, evidence: &Evidence, description: &Description) -> Answer<Verdict> {
    let mut verdict = judge(plan, evidence, &evidence.rounded, description)?;
    verdict.mismatches.retain(|mismatch| mismatch.role == Role::Reference);
    if let (Some((stage, fault)), false) = (&evidence.rounded.fault, verdict.status == Status::Pass) {
        return Ok(fault_verdict(Role::Reference, *stage, fault));
    }
    Ok(verdict)
}

/// Judges the subject by the case's recording in the plan's type, or else in the only type that it has.
/// Also gives the plan in that type, and the source that the outcome rests on.
pub(super) fn replay(
    plan: &Plan,
    recordings: &Recordings,
    subject: &mut Session<'_>,
    surroundings: &dyn Surroundings,
) -> Answer<(Plan, Outcome, Recorded)> {
    let recording = recordings.find(plan.provenance())?;
    let plan = plan.for_replay().in_dtype(recording.dtype(plan.dtype));
    if !subject.description.dtypes.contains(&plan.dtype) {
        let reason = format!("the subject does not offer {}, which it was recorded in", plan.dtype);
        return Err(Fault::unsupported(reason));
    }
    let mut judge_by = |mut recorded: Recorded| {
        surroundings.make_room(&plan, &recorded.evidence.trial)?;
        Ok((plan.clone(), settle(&plan, &mut recorded, subject)?, recorded))
    };
    let names_state = !plan.state_map.is_empty() || plan.criteria.names_tensors;
    let may_load_its_own = plan.state == StateOrigin::Reference && !names_state;
    if recording.weights_file(plan.dtype).is_none() || !may_load_its_own {
        return judge_by(recording.read(&plan, true)?);
    }

    // Only running it shows whether the subject needs the weights. One that shows its state does.
    let (_, mut outcome, recorded) = judge_by(recording.read(&plan, false)?)?;
    let results = &outcome.subject;
    let stands_alone = results.fault.is_none() && results.steps.iter().all(|step| step.state.is_none());
    if !(stands_alone && outcome.verdict.status == Status::Pass) {
        match recording.read(&plan, true) {
            Ok(with_weights) => return judge_by(with_weights),
            Err(fault) if stands_alone => outcome.verdict.note(fault),
            Err(fault) => return Err(fault),
        }
    }
    outcome.verdict.note("the subject ran on weights of its own; the recorded ones were not read");
    Ok((plan, outcome, recorded))
}

#[cfg(test)]
mod tests {
    use crate::plan::Provenance;
    use crate::value::Kind;
    use crate::{catalog, spec};

    #[test]
    fn every_module_of_the_catalog_has_a_committed_recording() {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recordings");
        let recordings = super::Recordings::open(&folder.join("torch"), Box::new(|_, _, _| String::new()));
        let mut cases: Vec<_> =
            spec::discover(&[folder]).unwrap().iter().flat_map(|file| file.read().cases).collect();
        cases.retain(|case| {
            case.skip.is_none() && !case.raises && recordings.find(Provenance::of(case)).is_ok()
        });
        let modules =
            catalog::entries().iter().filter(|entry| entry.kind == Kind::Module).map(|entry| entry.name);
        let missing: Vec<_> =
            modules.filter(|name| !cases.iter().any(|case| case.target.value == *name)).collect();
        assert!(
            missing.is_empty(),
            "add cases for {missing:?} to tests/recordings/modules.yaml, and record them"
        );
    }
}
