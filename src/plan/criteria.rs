//! What a case demands of the sides.

use super::draw::{Drawer, Purpose, Seed};
use super::{Plan, Target};
use crate::catalog::Entry;
use crate::spec::{Case, Lined, Recipe, Tolerance, fits};
use crate::value::{Answer, Fault, Map, Tensor, Value};

#[derive(Clone, Debug)]
pub(crate) struct Criteria {
    /// Both sides must reject the case.
    pub raises: bool,
    pub backward: bool,
    /// Replaces the limit that the reference's noise would give.
    pub tolerance: Option<Tolerance>,
    /// The taps that the subject must make.
    pub taps: Vec<String>,
    /// Patterns of the state that the subject need not hold.
    pub ignored_state: Vec<String>,
    pub has_parity: bool,
    /// The subject is held against finite differences, and not against the reference.
    pub gradcheck: bool,
    /// The shape of the output's first tensor.
    pub shape: Option<Vec<usize>>,
    /// Whether the spec writes out `grad_output`, and so demands a backward pass.
    pub writes_upstream: bool,
    /// Whether it writes out `expect.output`.
    pub writes_output: bool,
    /// Whether `expect` names any gradient or state.
    pub names_tensors: bool,
}

impl Criteria {
    pub fn ignores(&self, state_name: &str) -> bool {
        self.ignored_state.iter().any(|pattern| fits(pattern, state_name))
    }

    pub(super) fn of(case: &Case, target: &Target) -> Self {
        Self {
            raises: case.raises,
            backward: !case.no_grad && !target.entry.is_some_and(Entry::is_for_training),
            tolerance: case.tolerance,
            taps: case.taps.clone(),
            ignored_state: case.ignore_state.clone(),
            has_parity: case.has_parity,
            gradcheck: case.gradcheck,
            shape: case.expect.shape.as_ref().map(|shape| shape.value.clone()),
            writes_upstream: case.grad_output.is_some(),
            writes_output: case.expect.output.is_some(),
            names_tensors: !(case.expect.grads.is_empty() && case.expect.state.is_empty()),
        }
    }
}

/// The values under `expect`, which hold for the last step.
pub(crate) struct Expected {
    pub output: Option<Value>,
    /// By the name that follows `grad.` in a report.
    pub gradients: Map<Tensor>,
    pub state: Map<Tensor>,
}

impl Plan {
    /// They are the same for every draw and every seed.
    pub fn expected(&self) -> Answer<Expected> {
        let expect = &self.case.expect;
        let mut drawer = Drawer::new(&self.case, self.dtype, Some(Seed::of(&self.case, 0)));
        let output = expect.output.as_ref().map(|it| drawer.value(&it.value, "output", Purpose::Expected));
        let mut tensors = |key: &str, recipes: &Map<Lined<Recipe>>| {
            let each = recipes.iter().map(|(name, Lined { line, value })| {
                let tensor =
                    drawer.only_tensor(value, *line, &format!("expect.{key}.{name}"), Purpose::Expected);
                Ok((name.clone(), tensor.map_err(Fault::broke)?))
            });
            each.collect::<Answer<_>>()
        };
        Ok(Expected {
            output: output.transpose().map_err(Fault::broke)?,
            gradients: tensors("grads", &expect.grads)?,
            state: tensors("state", &expect.state)?,
        })
    }
}
