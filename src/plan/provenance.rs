//! What a case is made from, which tells a recording whose it is and when it is stale.

use std::path::PathBuf;
use std::sync::Arc;

use super::Plan;
use super::draw::call_recipes;
use crate::spec::{Case, Model, ModelOrigin, Origin, Recipe, Source, StateSource};
use crate::value::files::checkpoint_files;

pub(crate) struct Provenance {
    pub test_name: String,
    /// The test names that it would have in runs of the folders further up, nearest first.
    pub longer_test_names: Vec<String>,
    pub source: Arc<Source>,
    /// The keys that decide what the reference computes, in a spelling that never changes.
    pub definition: Arc<str>,
    pub script: Option<PathBuf>,
    /// Every file that the case names.
    pub files: Vec<PathBuf>,
}

impl Plan {
    pub fn provenance(&self) -> Provenance {
        Provenance::of(&self.case)
    }
}

impl Provenance {
    pub fn of(case: &Case) -> Self {
        Self {
            test_name: case.test_name(),
            longer_test_names: case.longer_test_names(),
            source: case.source.clone(),
            definition: case.definition.clone(),
            script: case.script.as_ref().map(|script| script.value.clone()),
            files: files(case),
        }
    }
}

fn files(case: &Case) -> Vec<PathBuf> {
    let mut files: Vec<_> = case.script.iter().chain(&case.load).map(|file| file.value.clone()).collect();
    let constructors = std::iter::once(&case.constructor).chain(&case.reference_constructor);
    let mut recipes: Vec<&Recipe> =
        call_recipes(case).chain(constructors.flat_map(|it| it.recipes())).collect();
    recipes.extend(case.grad_output.iter().flat_map(|given| &given.value));
    // A folder that cannot be read stands for itself, and is then reported.
    let checkpoint = |path: &PathBuf| checkpoint_files(path).unwrap_or_else(|_| vec![path.clone()]);
    if let Some(Model { origin: ModelOrigin::Folder(folder), miniature, .. }) = &case.model {
        files.push(folder.join("config.json"));
        files.extend(if *miniature { Vec::new() } else { checkpoint(folder) });
    }
    match &case.state.value {
        StateSource::File(path) => files.extend(checkpoint(path)),
        StateSource::Given(tensors) => recipes.extend(tensors.values().map(|recipe| &recipe.value)),
        _ => {}
    }
    while let Some(outer) = recipes.pop() {
        for recipe in outer.walk() {
            let Recipe::Tensor(tensor) = recipe else { continue };
            if let Origin::File { path, .. } = &tensor.origin {
                files.push(path.clone());
            }
            recipes.extend(tensor.then.iter().flat_map(|step| step.arguments.recipes()));
        }
    }
    files.sort();
    files.dedup();
    files
}
