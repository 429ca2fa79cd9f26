//! What a case is made from, which tells a recording whose it is and when it is stale.

use std::path::PathBuf;
use std::sync::Arc;

use super::Plan;
use super::draw::call_recipes;
use crate::spec::{Case, Origin, Recipe, Source, StateSource};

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
            files: files(case).into_iter().cloned().collect(),
        }
    }
}

fn files(case: &Case) -> Vec<&PathBuf> {
    let mut files: Vec<_> = case.script.iter().chain(&case.load).map(|file| &file.value).collect();
    let constructors = std::iter::once(&case.constructor).chain(&case.reference_constructor);
    let mut recipes: Vec<&Recipe> =
        call_recipes(case).chain(constructors.flat_map(|it| it.recipes())).collect();
    recipes.extend(case.grad_output.iter().flat_map(|given| &given.value));
    match &case.state.value {
        StateSource::File(path) => files.push(path),
        StateSource::Given(tensors) => recipes.extend(tensors.values().map(|recipe| &recipe.value)),
        _ => {}
    }
    while let Some(outer) = recipes.pop() {
        for recipe in outer.walk() {
            let Recipe::Tensor(tensor) = recipe else { continue };
            if let Origin::File { path, .. } = &tensor.origin {
                files.push(path);
            }
            recipes.extend(tensor.then.iter().flat_map(|step| step.arguments.recipes()));
        }
    }
    files.sort();
    files.dedup();
    files
}
