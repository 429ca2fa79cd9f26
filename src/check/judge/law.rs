//! Holds a random step of both sides against its law.

use super::step::StepJudge;
use crate::catalog::Law;
use crate::check::compare::{self, Difference};
use crate::check::random::{Audit, Sample};
use crate::check::resolve::{catalog_entry, inferred_output};
use crate::check::run::StepResults;
use crate::check::trial::Trial;
use crate::check::verdict::{Role, Standard};
use crate::side::Description;
use crate::spec::Case;
use crate::value::{Mode, Tensor};

pub(super) const ROLES: [Role; 2] = [Role::Subject, Role::Reference];

/// How each step is random. The reference's options decide it for both sides.
pub(super) fn laws(case: &Case, trial: &Trial) -> Vec<Option<Law>> {
    let entry = catalog_entry(case).filter(|_| ["", "forward"].contains(&case.call.as_str()));
    let constructor = trial.reference_args.as_ref().unwrap_or(&trial.build.args);
    let mut mode = Mode::Train;
    let laws = trial.steps.iter().map(|step| {
        mode = step.call.mode.unwrap_or(mode);
        entry?.law(constructor, &step.call.args, mode)
    });
    laws.collect()
}

impl StepJudge<'_> {
    /// `audits` are those of the [`ROLES`].
    pub(super) fn both_against_law(
        &mut self,
        law: &Law,
        subject: &StepResults,
        offer: &Description,
        audits: &mut [Audit; 2],
    ) {
        let (reference, step) = (self.reference, &self.evidence.trial.steps[self.index]);
        let sides = (Role::Subject, Standard::Reference);
        for (what, difference) in compare::structure("output", &subject.output, &reference.output, false) {
            self.differs(&what, difference, sides);
        }
        if let (Some(actual), Some(wanted)) = (&subject.state, &reference.state) {
            self.state(actual, wanted);
        }
        let Some(Ok(inferred)) = inferred_output(self.case, &self.evidence.trial, self.index) else { return };
        let label = step.labels.get("input").or(step.labels.get("logits")).cloned().unwrap_or_default();
        let Some(input) = self.arguments.get(&label).cloned() else { return };
        let in_place = reference.changed.contains_key(&label);

        for ((role, results), audit) in ROLES.into_iter().zip([subject, reference]).zip(audits) {
            if !compare::structure("", &results.output, &inferred, false).is_empty() {
                continue;
            }
            let pairing = (role, Standard::Rule);
            let after = results.changed.get(&label).unwrap_or(&input);
            let wanted = if in_place { results.output.tensors("")[0].1 } else { &input };
            if after != wanted && (role == Role::Reference || offer.changes_arguments) {
                let should = if in_place { "become the output" } else { "stay as it was" };
                self.differs(
                    &label,
                    Difference::Stated(format!("the {role}'s argument must {should}")),
                    pairing,
                );
            }

            let zeros = Tensor::placeholder(input.dtype(), input.shape()).ok();
            let grads = results.grads.as_ref().filter(|_| input.requires_grad());
            let mut gradient = grads.and_then(|grads| grads.get(&label).or(zeros.as_ref()));
            if let Some(unlike) =
                gradient.take_if(|found| (found.dtype(), found.shape()) != (input.dtype(), input.shape()))
            {
                let (actual, wanted) = (unlike.to_string(), input.to_string());
                self.differs(
                    &format!("grad.{label}"),
                    Difference::Unlike { aspect: "gradient", actual, wanted },
                    pairing,
                );
            }
            let backward = step.upstream.iter().flatten().next().zip(gradient);
            if let Some(sample) =
                Sample::new((&label, &input), &results.output, backward, self.case.tolerance)
            {
                audit.add(law, &sample);
            }
            let verdict = &mut self.findings.verdict;
            if role == Role::Subject {
                verdict.compared.forward = true;
                verdict.compared.backward |= backward.is_some();
            }
            if results.grads.is_none() && !self.case.no_grad {
                verdict.note(format_args!("forward only: the {role} has no backward pass"));
            }
        }
    }
}
