//! Records a reference, and judges a subject by a recording.

use crate::evidence::{Evidence, Live, Recorded, Recordings, Source, Surroundings};
use crate::execute::Session;
use crate::judge::{DRAWS, Luck, Outcome, Role, Status, Verdict, fault_verdict, judge, redraw, settle};
use crate::plan::{Plan, StateOrigin};
use crate::side::Description;
use crate::value::{Answer, DType, Fault};

/// Records a case, unless the reference cannot judge it. One that leaves its type open is recorded in f32
/// as well, for subjects that have no f64.
pub(super) fn record(plan: &Plan, live: &mut Live<'_>, recordings: &Recordings) -> Answer<Verdict> {
    let plan = &plan.for_recording();
    let (recorded, judged) = best_draw(plan, live)?;
    if judged.status != Status::Pass {
        return Ok(judged);
    }
    let (mut all, mut verdict) = (vec![recorded], Verdict::pass());
    let has_f32 = live.reference.description.dtypes.contains(&DType::F32);
    if plan.has_open_dtype() && plan.dtype == DType::F64 && has_f32 {
        match best_draw(&plan.in_dtype(DType::F32), live)? {
            (recorded, Verdict { status: Status::Pass, .. }) => all.push(recorded),
            (_, judged @ Verdict { status: Status::Crashed | Status::Timeout, .. }) => return Ok(judged),
            (_, judged) => verdict
                .note(format_args!("recorded in f64 alone: in f32 it ended as `{}`", judged.status.name())),
        }
    }
    recordings.write(&plan.provenance(), &all, &mut live.reference)?;
    Ok(verdict)
}

/// A replay cannot draw again, so a draw that is too noisy or near a jump is passed over here.
fn best_draw(plan: &Plan, live: &mut Live<'_>) -> Answer<(Recorded, Verdict)> {
    let (best, ..) = redraw(DRAWS, |draw| {
        let evidence = live.evidence(plan, draw)?;
        let verdict = judge_itself(plan, &evidence, live.reference.description)?;
        let recorded = match verdict.status {
            Status::Pass => Recorded::with_noise(evidence, plan, live)?,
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
            disturbed.map(|it| Recorded::with_noise(it, plan, live).map(Box::new)).transpose()?;
    }
    Ok((recorded, verdict))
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
    let plan = plan.in_dtype(recording.dtype(plan.dtype));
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
