//! What a recording was made from, to tell when it is stale.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::check::resolve::each_recipe;
use crate::spec::{Case, Origin, Recipe, StateSource};
use crate::value::{Answer, Fault, Map};

pub(super) fn hex(hasher: Sha256) -> String {
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Entries of a recording's metadata: a hash of the case, and one of each file that it reads.
pub(super) fn hashes(case: &Case) -> Answer<Map<String>> {
    let mut hashes =
        Map::from([("sha256 of the case".to_owned(), hex(Sha256::new_with_prefix(&*case.definition)))]);
    let folder = case.source.path.parent().unwrap_or(Path::new(""));
    for path in files(case) {
        let hash = hash_file(path).map_err(|error| Fault::from(error).about(path.display()))?;
        let name: PathBuf =
            path.strip_prefix(folder).unwrap_or(path).iter().filter(|part| *part != ".").collect();
        hashes.insert(format!("sha256 of {}", name.display()), hash);
    }
    Ok(hashes)
}

/// What is no longer as it was recorded: `the case`, or a file's name.
pub(super) fn first_change(case: &Case, recorded: &Map<String>) -> Answer<Option<String>> {
    let changed = hashes(case)?.into_iter().find(|(name, hash)| recorded.get(name) != Some(hash));
    Ok(changed.map(|(name, _)| name.replacen("sha256 of ", "", 1)))
}

fn hash_file(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher) = (BufReader::with_capacity(1 << 16, File::open(path)?), Sha256::new());
    while let block @ [_, ..] = file.fill_buf()? {
        let length = block.len();
        hasher.update(block);
        file.consume(length);
    }
    Ok(hex(hasher))
}

fn files(case: &Case) -> Vec<&PathBuf> {
    let mut files: Vec<_> = case.script.iter().chain(&case.load).map(|file| &file.value).collect();
    let mut recipes: Vec<&Recipe> =
        case.inputs.iter().chain(&case.loss_target).chain(&case.extra_args).collect();
    recipes.extend(case.grad_output.iter().flat_map(|given| &given.value));
    let mut named = vec![&case.kwargs];
    for arguments in std::iter::once(&case.constructor).chain(&case.reference_constructor) {
        recipes.extend(&arguments.positional);
        named.push(&arguments.keywords);
    }
    match &case.state.value {
        StateSource::File(path) => files.push(path),
        StateSource::Given(tensors) => named.push(tensors),
        _ => {}
    }
    recipes.extend(named.into_iter().flat_map(|map| map.values()).map(|recipe| &recipe.value));
    while let Some(recipe) = recipes.pop() {
        each_recipe(recipe, &mut |recipe| {
            let Recipe::Tensor(tensor) = recipe else { return };
            if let Origin::File { path, .. } = &tensor.origin {
                files.push(path);
            }
            for step in &tensor.then {
                recipes.extend(&step.arguments.positional);
                recipes.extend(step.arguments.keywords.values().map(|keyword| &keyword.value));
            }
        });
    }
    files.sort();
    files.dedup();
    files
}
