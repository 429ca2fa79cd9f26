//! Recordings: the reference's evidence on disk, so that a subject can be judged without the reference.

mod folder;
mod format;
mod once;
mod origin;
mod store;

pub(crate) use folder::{Recordings, Renew};

use super::draw::Seed;
use super::evidence::{Evidence, gather};
use super::judge::judge;
use super::settle::{DRAWS, Draw, Outcome, Party, is_settled, try_subject};
use super::spread::{Reach, Spread, has_spread, spread_at};
use super::trial::Trial;
use super::verdict::{Status, Verdict};
use crate::spec::{Case, StateSource};
use crate::value::{Answer, DType, Fault, Tensor};

/// A smooth gradient's two spreads differ by about four times; one that jumps, by thousands.
const JUMP: f64 = 100.0;

/// All that judging may ask of the reference about one case in one type.
struct Take {
    evidence: Evidence,
    rounding: Spread,
    kink: Spread,
}

impl Take {
    /// Runs the reference and judges it by itself, which shows whether it can judge another. Replay
    /// cannot draw again, so a draw that is too noisy or near a kink is passed over here.
    fn of(
        case: &Case,
        seed: Seed,
        draw: &mut Draw<'_>,
        reference: &mut Party<'_>,
    ) -> Answer<(Self, Verdict)> {
        let mut attempt = 0;
        loop {
            let seed = seed.with(attempt);
            let evidence = gather(case, draw(seed)?.traced(), seed, reference.side, reference.offer)?;
            let verdict = judge_itself(case, &evidence, reference)?;
            let mut take = Self { evidence, rounding: Spread::new(), kink: Spread::new() };
            if verdict.status == Status::Pass && has_spread(&take.evidence) {
                take.rounding = spread_at(case, &take.evidence, reference.side, Reach::Rounding, seed)?;
                if take.evidence.trial.build.dtype.real() == DType::F32 && !case.no_grad {
                    take.kink = spread_at(case, &take.evidence, reference.side, Reach::Kink, seed)?;
                }
            }
            let too_noisy = verdict.status == Status::Inconclusive && take.evidence.random.is_none();
            attempt += 1;
            if !(too_noisy || take.is_near_kink()) || attempt == DRAWS {
                return Ok((take, verdict));
            }
        }
    }

    fn is_near_kink(&self) -> bool {
        let largest = |spread: &Tensor| spread.reals().into_iter().fold(0.0, f64::max);
        self.kink.iter().zip(&self.rounding).any(|(kink, rounding)| {
            let mut gradients = kink.iter().filter(|(what, _)| what.starts_with("grad."));
            gradients.any(|(what, spread)| largest(spread) > JUMP * rounding.get(what).map_or(0.0, largest))
        })
    }

    fn replay(self, case: &Case, subject: &mut Party<'_>) -> Answer<Outcome> {
        let Self { evidence, rounding, kink } = self;
        let mut outcome = try_subject(case, evidence, subject, &mut Ok)?;
        let stored =
            &mut |_: &Evidence, reach| Ok(if reach == Reach::Kink { &kink } else { &rounding }.clone());
        if !is_settled(case, &mut outcome, subject.offer, stored)?
            && outcome.verdict.status == Status::Mismatch
        {
            let advice = "this draw is near a kink, so rounding may have flipped a gradient; to rule that out, \
                          record it again with another --seed";
            outcome.verdict.note(advice);
        }
        Ok(outcome)
    }
}

fn judge_itself(case: &Case, evidence: &Evidence, reference: &Party<'_>) -> Answer<Verdict> {
    let case = &Case { taps: Vec::new(), ..case.clone() };
    let mut verdict = judge(case, evidence, &evidence.rounded, reference.offer)?;
    verdict.mismatches.retain(|mismatch| mismatch.role == super::Role::Reference);
    if let (Some((stage, fault)), false) = (&evidence.rounded.fault, verdict.status == Status::Pass) {
        return Ok(super::judge::fault_verdict(super::Role::Reference, *stage, fault));
    }
    Ok(verdict)
}

impl Recordings {
    /// Records a case in `dtype`, unless the reference cannot judge it. One that leaves its type open is
    /// recorded in f32 as well, for subjects that have no f64.
    pub(super) fn record(
        &self,
        case: &Case,
        dtype: DType,
        seed: Seed,
        draw: &dyn Fn(DType, Seed) -> Answer<Trial>,
        reference: &mut Party<'_>,
    ) -> Answer<Verdict> {
        let offer = reference.offer;
        let mut take_in = |dtype| Take::of(case, seed, &mut |seed| draw(dtype, seed), reference);
        let (take, judged) = take_in(dtype)?;
        if judged.status != Status::Pass {
            return Ok(judged);
        }
        let (mut takes, mut verdict) = (vec![take], Verdict::pass());
        if case.dtype.is_none() && dtype == DType::F64 && offer.dtypes.contains(&DType::F32) {
            match take_in(DType::F32)? {
                (take, Verdict { status: Status::Pass, .. }) => takes.push(take),
                (_, judged @ Verdict { status: Status::Crashed | Status::Timeout, .. }) => return Ok(judged),
                (_, judged) => verdict.note(format_args!(
                    "recorded in f64 alone: in f32 it ended as `{}`",
                    judged.status.name()
                )),
            }
        }
        self.write(case, &takes, offer, &origin::imported_files(case, reference.side, offer)?)?;
        Ok(verdict)
    }

    /// Judges the subject by the case's recording in the type `dtype`, or else in its only type.
    pub(super) fn replay(&self, case: &Case, dtype: DType, subject: &mut Party<'_>) -> Answer<Outcome> {
        let recording = self.find(case)?;
        let dtype = recording.dtype(dtype);
        if !subject.offer.dtypes.contains(&dtype) {
            return Err(Fault::unsupported(format_args!(
                "the subject does not offer {dtype}, which it was recorded in"
            )));
        }
        if recording.weights_file(dtype).is_none() || !may_load_its_own(case) {
            return recording.take(case, dtype, true)?.replay(case, subject);
        }
        // Only running it shows whether the subject needs the weights. One that shows its state does.
        let mut outcome = recording.take(case, dtype, false)?.replay(case, subject)?;
        let results = &outcome.subject;
        let stands_alone = results.fault.is_none() && results.steps.iter().all(|step| step.state.is_none());
        if !(stands_alone && outcome.verdict.status == Status::Pass) {
            match recording.take(case, dtype, true) {
                Ok(take) => return take.replay(case, subject),
                Err(fault) if stands_alone => outcome.verdict.note(fault),
                Err(fault) => return Err(fault),
            }
        }
        outcome.verdict.note("the subject ran on weights of its own; the recorded ones were not read");
        Ok(outcome)
    }
}

/// Whether the case can be judged with no state at hand.
fn may_load_its_own(case: &Case) -> bool {
    let names_state =
        !(case.state_map.is_empty() && case.expect.grads.is_empty() && case.expect.state.is_empty());
    case.state.value == StateSource::Reference && !names_state
}

#[cfg(test)]
mod tests {
    use crate::value::Kind;
    use crate::{catalog, spec};

    #[test]
    fn every_module_of_the_catalog_has_a_committed_recording() {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recordings");
        let recordings = super::Recordings::open(&folder.join("torch"), Box::new(|_, _, _| String::new()));
        let mut cases: Vec<_> =
            spec::discover(&[folder]).unwrap().iter().flat_map(|file| file.read().cases).collect();
        cases.retain(|case| case.skip.is_none() && !case.raises && recordings.find(case).is_ok());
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
