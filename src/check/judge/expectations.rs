//! `expect`: values that both sides must match at the last step.

use super::step::StepJudge;
use crate::check::compare::Difference;
use crate::check::draw::{Drawer, Purpose, Seed};
use crate::check::run::StepResults;
use crate::check::verdict::{Role, Standard};
use crate::spec::{Lined, Recipe};
use crate::value::{Answer, Fault, Map, Tensor, Value, did_you_mean};

/// How the first tensor of an output differs from `expect.shape`, if it does.
pub(crate) fn shape_difference(output: &Value, wanted: &[usize]) -> Option<Difference> {
    let shape = output.tensors("").first().map(|(_, tensor)| tensor.shape().to_vec());
    let actual = shape.as_ref().map_or("no tensor".to_owned(), |shape| format!("{shape:?}"));
    (shape.as_deref() != Some(wanted)).then(|| Difference::Unlike {
        aspect: "shape",
        actual,
        wanted: format!("{wanted:?}"),
    })
}

impl StepJudge<'_> {
    pub(super) fn both_against_expectations(&mut self, subject: &StepResults) -> Answer<()> {
        let (case, reference) = (self.case, self.reference);
        let mut drawer = Drawer::new(case, self.evidence.trial.build.dtype, Some(Seed::of(case, 0)));
        let output = case
            .expect
            .output
            .as_ref()
            .map(|recipe| drawer.value(&recipe.value, "output", Purpose::Expected));
        let output = output.transpose().map_err(Fault::broke)?;

        let state = reference
            .state
            .as_ref()
            .or(self.evidence.trial.build.state.as_ref())
            .cloned()
            .unwrap_or_default();
        let mut differentiable = self.arguments.clone();
        differentiable.extend(state.clone());
        let grads = expected(&mut drawer, "grads", &case.expect.grads, &differentiable)?;
        let state = expected(&mut drawer, "state", &case.expect.state, &state)?;

        for (role, results) in [(Role::Subject, subject), (Role::Reference, reference)] {
            let pairing = (role, Standard::Expectation);
            if let Some(output) = &output {
                self.values("output", &results.output, output, pairing);
            }
            if let Some(difference) =
                case.expect.shape.as_ref().and_then(|s| shape_difference(&results.output, &s.value))
            {
                self.differs("shape", difference, pairing);
            }
            for (name, wanted) in &grads {
                let first = differentiable.iter().find(|(_, other)| other.is_same(&differentiable[name]));
                let name = first.map_or(name, |(name, _)| name);
                match &results.grads {
                    Some(found) => self.gradient(name, found.get(name), Some(wanted), pairing),
                    None => self.findings.verdict.note(format_args!(
                        "`expect.grads` was not checked on the {role}, which ran no backward pass"
                    )),
                }
            }
            for (name, wanted) in &state {
                match results.state.as_ref().and_then(|state| state.get(name)) {
                    Some(actual) => self.tensors(&format!("state.{name}"), actual, wanted, pairing),
                    None => self.findings.verdict.note(format_args!(
                        "`expect.state.{name}` was not checked on the {role}, which does not show it"
                    )),
                }
            }
        }
        Ok(())
    }
}

fn expected(
    drawer: &mut Drawer<'_>,
    key: &str,
    recipes: &Map<Lined<Recipe>>,
    known: &Map<Tensor>,
) -> Answer<Map<Tensor>> {
    let tensors = recipes.iter().map(|(name, recipe)| {
        if !known.contains_key(name) {
            let hint = did_you_mean(name, known.keys().map(String::as_str));
            return Err(Fault::broke(format_args!(
                "`expect.{key}` names `{name}`, which this case does not have{hint}"
            )));
        }
        let tensor = drawer.only_tensor(
            &recipe.value,
            recipe.line,
            &format!("expect.{key}.{name}"),
            Purpose::Expected,
        );
        Ok((name.clone(), tensor.map_err(Fault::broke)?))
    });
    tensors.collect()
}
