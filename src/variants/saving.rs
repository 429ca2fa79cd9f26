//! `save_load`: a module is written to a file, and built from what is read back.

use std::collections::HashMap;

use super::prepared::Prepared;
use super::{Adapter, Form, Variant, is_saved_as_graph};
use crate::plan::Plan;
use crate::script::Saved;
use crate::side::{Build, Pool, Side};
use crate::value::files::{self, TensorFile};
use crate::value::{Answer, Fault, Map, State};

/// The subject after it was saved and loaded. `loader` is a new worker, and `savers` are the subject's
/// other workers.
pub(super) fn saved_and_loaded<'a>(loader: &'a mut dyn Side, savers: &'a Pool, plan: &'a Plan) -> Form<'a> {
    let (target, description) = (&plan.target, savers.description());
    let as_graph = is_saved_as_graph(target, description);
    let (side, description) =
        Adapter::in_form(loader, description, target, as_graph.then_some(Variant::Saved));
    let load = move |build: &Build| {
        if as_graph {
            return with_module(build, &mut reloaded_module(plan, build)?);
        }
        let state = state_to_save(&mut savers.lease(&plan.name)?, build)?;
        Ok(Build { state: state.as_ref().map(reloaded_state).transpose()?, ..build.clone() })
    };
    (Box::new(Prepared::new(side, load)), description)
}

/// The module of a build, with the build's state if it has any.
pub(crate) fn saved_module(plan: &Plan, build: &Build) -> Answer<Saved> {
    let mut program = plan.target.program(build)?;
    build.state.iter().try_for_each(|state| program.set_state(state))?;
    let compile_specs = plan.forms.lower.iter().map(|it| (it.at.clone(), it.compile_spec.clone())).collect();
    Ok(Saved { name: build.name.clone(), dtype: build.dtype, program: program.pruned(), compile_specs })
}

/// The module of a build, after it was written to a `.nnp` file and read back.
pub(super) fn reloaded_module(plan: &Plan, build: &Build) -> Answer<Saved> {
    let (bytes, folder) = (saved_module(plan, build)?.to_bytes(), temporary_folder()?);
    let path = folder.path().join("module.nnp");
    std::fs::write(&path, bytes).map_err(|error| Fault::from(error).about(path.display()))?;
    Saved::read(&path)
}

/// The build with a loaded module's graph, and with its state for a side that is asked by name.
pub(super) fn with_module(build: &Build, module: &mut Saved) -> Answer<Build> {
    Ok(Build { graph: Some(module.program.encode()), state: Some(module.program.state()?), ..build.clone() })
}

/// The state that a new instance shows. Whatever it does not show is saved as it was given.
fn state_to_save(side: &mut dyn Side, build: &Build) -> Answer<Option<State>> {
    let instance = side.build(build)?;
    let shown = side.state(instance)?;
    side.release(instance)?;
    let (Some(given), Some(shown)) = (&build.state, &shown) else { return Ok(shown.or(build.state.clone())) };

    // Names that were tied must stay so, even where the side shows a copy under each.
    let mut saved = HashMap::new();
    let state = given.iter().map(|(name, given)| {
        let own = || shown.get(name).unwrap_or(given).clone().with_requires_grad(given.requires_grad());
        (name.clone(), saved.entry(given.identity()).or_insert_with(own).clone())
    });
    Ok(Some(state.collect()))
}

/// The state after it was written to a `.safetensors` file and read back. That format does not say which
/// tensors are tied or trained, so both are kept from `state`.
fn reloaded_state(state: &State) -> Answer<State> {
    let folder = temporary_folder()?;
    let path = folder.path().join("state.safetensors");
    files::write(&path, state, &Map::new())?;
    let (file, mut read, mut loaded) = (TensorFile::open(&path)?, HashMap::new(), State::new());
    for (name, saved) in state {
        let tensor = file.read(Some(name))?.with_requires_grad(saved.requires_grad());
        loaded.insert(name.clone(), read.entry(saved.identity()).or_insert(tensor).clone());
    }
    Ok(loaded)
}

fn temporary_folder() -> Answer<tempfile::TempDir> {
    tempfile::tempdir().map_err(|error| Fault::from(error).about("`save_load` needs a temporary folder"))
}
