//! What a spec writes out: `expect`, which both sides must match at the last step, and `grad_output`.

use super::step::StepJudge;
use super::verdict::{Role, Standard};
use crate::compare::Difference;
use crate::execute::StepResults;
use crate::plan::{Expected, Key, Part, first_names};
use crate::value::{Answer, Fault, State, Tensor, Value, did_you_mean};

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
        let (criteria, reference) = (&self.plan.criteria, self.reference);
        let Expected { output, gradients, state: wanted_state } = self.plan.expected()?;
        let no_state = State::new();
        let state =
            reference.state.as_ref().or(self.evidence.trial.build.state.as_ref()).unwrap_or(&no_state);
        let gradients =
            gradients.into_iter().map(|(name, wanted)| Ok((self.gradient_key(&name, state)?, wanted)));
        let gradients = gradients.collect::<Answer<Vec<(Key, Tensor)>>>()?;
        if let Some(name) = wanted_state.keys().find(|name| !state.contains_key(*name)) {
            return Err(unknown_name("state", name, state.keys()));
        }

        for (role, results) in [(Role::Subject, subject), (Role::Reference, reference)] {
            let pairing = (role, Standard::Expectation);
            if let Some(output) = &output {
                self.values(&Key::OUTPUT, &results.output, output, pairing);
            }
            if let Some(difference) =
                criteria.shape.as_ref().and_then(|it| shape_difference(&results.output, it))
            {
                self.differs(&Part::Check.at("shape"), difference, pairing);
            }
            for (key, wanted) in &gradients {
                match &results.grads {
                    Some(found) => self.gradient(key, found.get(key), Some(wanted), pairing),
                    None => self.unchecked(role, "`expect.grads`", "ran no backward pass"),
                }
            }
            for (name, wanted) in &wanted_state {
                match results.state.as_ref().and_then(|state| state.get(name)) {
                    Some(actual) => self.tensors(&Part::State.at(name), actual, wanted, pairing),
                    None => self.unchecked(role, &format!("`expect.state.{name}`"), "does not show it"),
                }
            }
        }
        let mut sides = [(Role::Reference, reference), (Role::Subject, subject)].into_iter();
        if let (Some((role, _)), true) =
            (sides.find(|(_, side)| side.grads.is_none()), criteria.writes_upstream)
            && gradients.is_empty()
        {
            let reason = format!("`grad_output` asks for a backward pass, and the {role} has none");
            self.findings.unchecked.get_or_insert(reason);
        }
        Ok(())
    }

    /// The key under which sides give the gradient that `expect.grads` names.
    fn gradient_key(&self, name: &str, state: &State) -> Answer<Key> {
        let key = self.evidence.trial.steps[self.index].names().gradient(name);
        let (part, tensors) = match key.part {
            Part::ParameterGradient if state.contains_key(&key.path) => (key.part, state),
            _ => (Part::ArgumentGradient, &self.arguments),
        };
        let first = first_names(tensors).get(key.path.as_str()).map(|first| part.at(*first));
        first.ok_or_else(|| unknown_name("grads", name, self.arguments.keys().chain(state.keys())))
    }

    /// A written value that the subject cannot be held to fails the case. For the reference it is only noted.
    fn unchecked(&mut self, role: Role, what: &str, why: &str) {
        let sentence = format!("{what} was not checked on the {role}, which {why}");
        match role {
            Role::Subject => drop(self.findings.unchecked.get_or_insert(sentence)),
            Role::Reference => self.findings.verdict.note(sentence),
        }
    }
}

fn unknown_name<'a>(key: &str, name: &str, known: impl Iterator<Item = &'a String>) -> Fault {
    let hint = did_you_mean(name, known.map(String::as_str));
    Fault::broke(format_args!("`expect.{key}` names `{name}`, which this case does not have{hint}"))
}
