//! The state that both sides are given.

use std::collections::HashMap;

use super::{Drawer, Purpose, Seed};
use crate::catalog::Statistic;
use crate::plan::ties::Replacements;
use crate::plan::{Plan, StateOrigin};
use crate::side::Build;
use crate::spec::{Fill, Problem, StateSource};
use crate::value::files::TensorFile;
use crate::value::{Answer, Fault, Kind, State, Tensor, TensorId, did_you_mean};

impl Plan {
    /// The tensors that the spec gives for `state`, if it does.
    pub(in crate::plan) fn given_state(&self, seed: Option<Seed>) -> Result<Option<State>, Problem> {
        let case = &self.case;
        match &case.state.value {
            StateSource::Given(recipes) => {
                let mut drawer = Drawer::new(case, self.dtype, seed);
                let tensors = recipes.iter().map(|(name, recipe)| {
                    let label = format!("state.{name}");
                    Ok((
                        name.clone(),
                        drawer.only_tensor(&recipe.value, recipe.line, &label, Purpose::Input)?,
                    ))
                });
                tensors.collect::<Result<_, _>>().map(Some)
            }
            StateSource::File(path) => read_state(path, seed.is_some())
                .map(Some)
                .map_err(|fault| Problem::at(&case.source, case.state.line, fault)),
            _ => Ok(None),
        }
    }

    /// The state to draw for a reference that does not show its own, if the catalog knows it.
    pub fn catalog_state(&self, build: &Build) -> Option<State> {
        let entry =
            self.target.entry.filter(|it| it.kind == Kind::Module && self.state == StateOrigin::Drawn);
        entry?.state(&build.args, build.dtype).ok()
    }

    /// The case's state, with the names, shapes, types and ties of what the reference `built`.
    pub fn draw_state(&self, built: Option<State>, seed: Seed) -> Answer<Option<State>> {
        let given = self.given_state(Some(seed)).map_err(Fault::broke)?;
        let state = match (built, given) {
            (Some(built), Some(given)) => fitted(&built, &given)?,
            (Some(built), None) if self.state == StateOrigin::Drawn => {
                replaced(&built, &mut |name, tensor| random(name, tensor, seed.with("state").with(name)))?
            }
            (Some(built), None) => built,
            (None, Some(given)) if self.state == StateOrigin::Written => given,
            (None, Some(given)) => replaced(&given, &mut |_, tensor| {
                let is_real = tensor.dtype().is_floating() && !tensor.dtype().is_complex();
                Ok(if is_real { tensor.cast(self.dtype) } else { tensor.clone() })
            })?,
            (None, None) => return Ok(None),
        };
        Ok(Some(state))
    }
}

fn read_state(path: &std::path::Path, elements: bool) -> Answer<State> {
    let file = TensorFile::open(path)?;
    let mut state = State::new();
    for name in file.names() {
        let tensor = if elements { file.read(Some(name))? } else { file.placeholder(Some(name))? };
        let floating = tensor.dtype().is_floating();
        state.insert(name.to_string(), tensor.with_requires_grad(floating));
    }
    Ok(state)
}

/// Replaces each tensor, and a tied one once.
pub(super) fn replaced(
    state: &State,
    change: &mut dyn FnMut(&str, &Tensor) -> Answer<Tensor>,
) -> Answer<State> {
    let mut replacements = Replacements::default();
    let each = state.iter().map(|(name, tensor)| {
        let new = replacements.of(tensor, || change(name, tensor))?;
        Ok((name.clone(), new.with_requires_grad(tensor.requires_grad())))
    });
    each.collect()
}

fn random(name: &str, built: &Tensor, seed: Seed) -> Answer<Tensor> {
    usual_fill(name, built)
        .map_or_else(|| Ok(built.duplicate()), |fill| seed.tensor(built.dtype(), built.shape(), fill))
}

/// How such a tensor is drawn. `None` for one that must stay as the module built it, such as a mask.
pub(super) fn usual_fill(name: &str, built: &Tensor) -> Option<Fill> {
    Some(match (Statistic::at(name), built.shape()) {
        _ if !built.dtype().is_floating() => return None,
        (Some(Statistic::RunningVariance), _) => Fill::Uniform { low: 0.5, high: 1.5 },
        // A mean of zero would hide a side that ignores it.
        (Some(Statistic::RunningMean), _) => Fill::Normal { mean: 0.0, std: 0.5 },
        _ if !built.requires_grad() => return None,
        (_, [] | [_]) => Fill::Normal { mean: 0.0, std: 0.5 },
        (_, [_, fan_in @ ..]) => {
            Fill::Normal { mean: 0.0, std: (fan_in.iter().product::<usize>().max(1) as f64).sqrt().recip() }
        }
    })
}

/// The given tensors in the reference's types and ties. A checkpoint may hold a tied one under one name.
fn fitted(built: &State, given: &State) -> Answer<State> {
    if let Some(name) = given.keys().find(|name| !built.contains_key(*name)) {
        let hint = did_you_mean(name, built.keys().map(String::as_str));
        return Err(Fault::broke(format_args!(
            "`state` gives `{name}`, which the reference does not have{hint}"
        )));
    }
    let mut by_tensor: HashMap<TensorId, Vec<&Tensor>> = HashMap::new();
    for (name, tensor) in built {
        by_tensor.entry(tensor.identity()).or_default().extend(given.get(name));
    }
    replaced(built, &mut |name, wanted| {
        let mut tied = by_tensor[&wanted.identity()].iter().copied();
        let fault = match tied.next() {
            None => format!("`state` lacks `{name}`, a {wanted}; it must give every name"),
            Some(tensor) if tied.any(|other| other != tensor) => {
                format!("`state` gives `{name}` and a name that is tied to it different values")
            }
            Some(tensor)
                if tensor.shape() != wanted.shape()
                    || (tensor.dtype().is_complex() && !wanted.dtype().is_complex()) =>
            {
                format!("`state` gives `{name}` as {tensor}, but the reference has {wanted}")
            }
            Some(tensor) => return Ok(tensor.cast(wanted.dtype())),
        };
        Err(Fault::broke(fault))
    })
}
