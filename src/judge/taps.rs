//! Holds every value that the subject tapped against the reference's.

use super::step::{SIDES, StepJudge};
use crate::compare::Difference;
use crate::execute::{StepResults, tap_tensors, with_batch_axis_as_in};
use crate::plan::{Keyed, Part};
use crate::value::{Answer, Fault, Map, Tensor, Value, did_you_mean};

impl StepJudge<'_> {
    /// With `faulted`, the subject may not have reached all its taps.
    pub(super) fn taps(&mut self, subject: &StepResults, faulted: bool) -> Answer<()> {
        let reference = self.reference;
        for (name, value) in subject.taps.iter().filter(|(name, _)| !name.ends_with(":module")) {
            let is_model = self.evidence.trial.model.is_some();
            if is_model && [Some(value), reference.taps.get(name)].contains(&Some(&Value::None)) {
                self.findings
                    .verdict
                    .note("taps that do not lie along the tokens are compared only in a single call");
                continue;
            }
            let Some(wanted) = reference.taps.get(name) else {
                if !self.evidence.has_all_taps && !self.plan.criteria.taps.contains(name) {
                    self.findings.verdict.note(
                        "the recording lacks some of the subject's taps; `record --taps` keeps them all",
                    );
                    continue;
                }
                let hint = did_you_mean(name, reference.taps.keys().map(String::as_str));
                return Err(Fault::broke(format_args!(
                    "the subject tapped `{name}`, but the reference has no such value{hint}\n\
                     `nnparity inspect` lists the reference's calls"
                )));
            };
            let own = tap_tensors(name, value);
            let others: Keyed<&Tensor> = tap_tensors(name, wanted).into_iter().collect();
            for (key, tensor) in &own {
                match others.get(key) {
                    Some(other) => {
                        self.tensors(key, &with_batch_axis_as_in(tensor, other.shape())?, other, SIDES)
                    }
                    None => {
                        let (actual, wanted) = (value.to_string(), wanted.to_string());
                        self.differs(key, Difference::Unlike { aspect: "structure", actual, wanted }, SIDES);
                    }
                }
            }
            if own.is_empty() {
                self.values(&Part::Tap.at(name), value, wanted, SIDES);
            }
        }
        match self.plan.criteria.taps.iter().find(|name| !faulted && !subject.taps.contains_key(*name)) {
            None => Ok(()),
            Some(name) => Err(never_tapped(name, &subject.taps)),
        }
    }
}

fn never_tapped(name: &str, tapped: &Map<Value>) -> Fault {
    let hint = match tapped.is_empty() {
        true => ", nor anything else; is the feature that switches `tap!` on enabled?".to_owned(),
        false => did_you_mean(name, tapped.keys().map(String::as_str)),
    };
    Fault::broke(format_args!("the subject never tapped `{name}`{hint}"))
}
