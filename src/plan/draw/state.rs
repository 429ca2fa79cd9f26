//! The state that both sides are given.

use std::collections::HashMap;

use super::{Drawer, Purpose, Seed};
use crate::catalog::Statistic;
use crate::plan::ties::Replacements;
use crate::plan::{Plan, StateOrigin, Trial};
use crate::spec::{Fill, Problem, StateSource};
use crate::value::files::read_checkpoint;
use crate::value::{Answer, Fault, Kind, Map, State, Tensor, TensorId, did_you_mean};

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

    /// The names, shapes and types of the state that both sides get, given what the reference `built`. The catalog
    /// stands in for a reference that shows none.
    pub fn state_to_draw(&self, built: Option<State>, trial: &Trial) -> Answer<Option<State>> {
        let (build, entry) = (&trial.build, self.target.entry.filter(|it| it.kind == Kind::Module));
        let Some(entry) = entry.filter(|entry| entry.takes_steps()) else {
            let drawn = entry.filter(|_| self.state == StateOrigin::Drawn);
            return Ok(built.or_else(|| drawn?.state(&build.args, build.dtype).ok()));
        };
        // The first values of all but the parameter are each side's own matter, unless the spec resumes a run.
        let mut state =
            entry.state_after(&build.args, &trial.steps[0].call.args, build.dtype).unwrap_or_default();
        let given = self.given_state(None).map_err(Fault::broke)?.unwrap_or_default();
        let resumes = given.keys().any(|name| name != "param");
        state.retain(|name, _| resumes || name == "param");
        replaced(&state, &mut |_, placeholder| Ok(placeholder.duplicate())).map(Some)
    }

    /// The case's state, with the names, shapes, types and ties of what the reference `built`.
    pub fn draw_state(
        &self,
        built: Option<State>,
        seed: Seed,
        notes: &mut Vec<String>,
    ) -> Answer<Option<State>> {
        let given = self.given_state(Some(seed)).map_err(Fault::broke)?;
        let state = match (built, given) {
            (Some(built), Some(given)) if self.state == StateOrigin::File => {
                fitted(&built, &under_own_names(&built, given, notes))?
            }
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
    let each = read_checkpoint(path, elements)?.into_iter();
    Ok(each
        .map(|(name, tensor)| (name, tensor.clone().with_requires_grad(tensor.dtype().is_floating())))
        .collect())
}

/// A checkpoint may hold more than the module, and may have a prefix such as `module.` before each name.
fn under_own_names(built: &State, file: State, notes: &mut Vec<String>) -> State {
    let prefixes = file.keys().flat_map(|name| {
        let ends = std::iter::once(0).chain(name.match_indices('.').map(|(dot, _)| dot + 1));
        ends.filter(|&end| built.contains_key(&name[end..])).map(|end| &name[..end])
    });
    let mut counts: Map<usize> = Map::from([(String::new(), 0)]);
    prefixes.for_each(|prefix| *counts.entry(prefix.to_owned()).or_default() += 1);
    let most = counts.values().copied().max().unwrap_or(0);
    // Between two copies, such as a model and its average, only the user can choose.
    let prefix = match counts.iter().filter(|(_, count)| **count == most).collect::<Vec<_>>()[..] {
        [(prefix, _)] => prefix.clone(),
        _ => String::new(),
    };
    if !prefix.is_empty() {
        notes.push(format!("the prefix `{prefix}` was taken off the checkpoint's names"));
    }
    let own_name =
        |name: &str| name.strip_prefix(&prefix).filter(|own| built.contains_key(*own)).map(str::to_owned);
    let others: Vec<&str> = file.keys().map(String::as_str).filter(|name| own_name(name).is_none()).collect();
    if !others.is_empty() && others.len() < file.len() {
        let more = if others.len() > 3 { format!(" and {} more", others.len() - 3) } else { String::new() };
        notes.push(format!(
            "the module has no `{}`{more}, which the checkpoint holds",
            others[..others.len().min(3)].join("`, `")
        ));
    }
    // With no name in common, the message about the first one helps more than that about a missing one.
    let fitting: State =
        file.iter().filter_map(|(name, tensor)| Some((own_name(name)?, tensor.clone()))).collect();
    if fitting.is_empty() { file } else { fitting }
}

/// Replaces each tensor, and a tied one once.
pub(crate) fn replaced(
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
