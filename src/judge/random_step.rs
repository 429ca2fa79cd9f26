//! Holds a random step of both sides against the distribution that the catalog gives for it.

use super::random::{Audit, Sample};
use super::step::{SIDES, StepJudge};
use super::verdict::{Role, Standard};
use crate::catalog::Randomness;
use crate::compare::{self, Difference};
use crate::execute::StepResults;
use crate::plan::{Key, Part};
use crate::side::Description;
use crate::value::{Answer, Tensor, Value};

pub(super) const ROLES: [Role; 2] = [Role::Subject, Role::Reference];

impl StepJudge<'_> {
    /// `audits` are those of the [`ROLES`].
    pub(super) fn both_against_distribution(
        &mut self,
        distribution: &Randomness,
        inferred: Option<&Answer<Value>>,
        subject: &StepResults,
        description: &Description,
        audits: &mut [Audit; 2],
    ) {
        let (reference, step) = (self.reference, &self.evidence.trial.steps[self.index]);
        for (path, difference) in compare::structure("", &subject.output, &reference.output, false) {
            self.differs(&Key::OUTPUT.join(&path), difference, SIDES);
        }
        if let (Some(actual), Some(wanted)) = (&subject.state, &reference.state) {
            self.state(actual, wanted);
        }
        let Some(Ok(inferred)) = inferred else { return };
        let label = ["input", "logits", "0"]
            .iter()
            .find_map(|name| step.labels.get(*name))
            .cloned()
            .unwrap_or_default();
        let Some(input) = self.arguments.get(&label).cloned() else { return };
        let in_place = reference.changed.contains_key(&label);

        for ((role, results), audit) in ROLES.into_iter().zip([subject, reference]).zip(audits) {
            if !compare::structure("", &results.output, inferred, false).is_empty() {
                continue;
            }
            let pairing = (role, Standard::Rule);
            let precision = self.evidence.trial.precision.filter(|_| role == Role::Subject);
            let after = results.changed.get(&label).unwrap_or(&input);
            let wanted = if in_place { results.output.tensors("")[0].1 } else { &input };
            if after != wanted && (role == Role::Reference || description.changes_arguments) {
                let should = if in_place { "become the output" } else { "stay as it was" };
                self.differs(
                    &Part::Argument.at(&label),
                    Difference::Stated(format!("the {role}'s argument must {should}")),
                    pairing,
                );
            }

            let key = Part::ArgumentGradient.at(&label);
            let zeros = Tensor::placeholder(input.dtype(), input.shape()).ok();
            let grads = results.grads.as_ref().filter(|_| input.requires_grad());
            let mut gradient = grads.and_then(|grads| grads.get(&key).or(zeros.as_ref()));
            if let Some(unlike) =
                gradient.take_if(|found| (found.dtype(), found.shape()) != (input.dtype(), input.shape()))
            {
                let (actual, wanted) = (unlike.to_string(), input.to_string());
                self.differs(&key, Difference::Unlike { aspect: "gradient", actual, wanted }, pairing);
            }
            let backward = step.upstream.iter().flatten().next().zip(gradient);
            if let Some(sample) = Sample::new(
                (&label, &input),
                &results.output,
                backward,
                self.plan.criteria.tolerance,
                precision,
            ) {
                audit.add(distribution, &sample);
            }
            let verdict = &mut self.findings.verdict;
            if role == Role::Subject {
                verdict.compared.forward = true;
                verdict.compared.backward |= backward.is_some();
            }
            if results.grads.is_none() && self.plan.criteria.backward {
                self.forward_only(role);
            }
        }
    }
}
