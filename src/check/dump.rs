//! `--dump`: a failing case's tensors, for a look in Python.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use super::run::Results;
use super::settle::Outcome;
use crate::spec::Case;
use crate::value::{Answer, Map, Tensor, files};

/// Writes one file, with keys such as `inputs.0`, `state.weight` and `subject.grad.weight`.
pub(crate) fn dump(case: &Case, outcome: &Outcome, folder: &Path) -> Answer<PathBuf> {
    let Outcome { evidence, subject, .. } = outcome;
    let trial = &evidence.trial;
    let mut tensors: Map<Tensor> = Map::new();
    let constructor = trial.build.args.tensors().into_iter();
    tensors.extend(constructor.map(|(name, tensor)| (format!("constructor_args.{name}"), tensor.clone())));
    let state = trial.build.state.iter().flatten();
    tensors.extend(state.map(|(name, tensor)| (format!("state.{name}"), tensor.clone())));

    let sides: [(&str, Option<&Results>); 3] = [
        ("subject.", Some(subject)),
        ("reference.", Some(&evidence.rounded)),
        ("exact.", evidence.exact.as_ref()),
    ];
    for (i, step) in trial.steps.iter().enumerate() {
        let prefix = if trial.steps.len() > 1 { format!("step{}.", i + 1) } else { String::new() };
        let upstream =
            step.upstream.iter().flatten().enumerate().map(|(n, t)| (format!("grad_output.{n}"), t.clone()));
        let results = sides
            .iter()
            .filter_map(|(side, results)| Some((side, results.as_ref()?.steps.get(i)?.tensors())));
        let results = results
            .flat_map(|(side, found)| found.into_iter().map(move |(what, t)| (format!("{side}{what}"), t)));
        let all = step.arguments().into_iter().chain(upstream).chain(results);
        tensors.extend(all.map(|(key, tensor)| (format!("{prefix}{key}"), tensor)));
    }

    std::fs::create_dir_all(folder)?;
    static IS_FIRST: AtomicBool = AtomicBool::new(true);
    if IS_FIRST.swap(false, Ordering::Relaxed) {
        files::remove_unfinished(folder)?;
    }
    let path = folder.join(format!("{}.safetensors", file_stem(&case.test_name())));
    files::write(&path, &tensors, &Map::from([("case".to_owned(), case.test_name())]))?;
    Ok(path)
}

/// A name that any file system takes. Where that loses something, a hash keeps names apart.
pub(crate) fn file_stem(test_name: &str) -> String {
    stem_with_hash(test_name, 10)
}

/// The name of an exported module, or of a recording of format 1. Two tests may have the same.
pub(crate) fn short_file_stem(test_name: &str) -> String {
    stem_with_hash(test_name, 3)
}

fn stem_with_hash(test_name: &str, hash_bytes: usize) -> String {
    use sha2::{Digest, Sha256};
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let readable: String =
        test_name.replace("::", ".").chars().map(|c| if plain(c) { c } else { '_' }).take(120).collect();
    // Some file systems ignore letter case, which tells `ELU` from `elu`.
    let hash: String =
        Sha256::digest(test_name)[..hash_bytes].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{}-{hash}", readable.trim_start_matches('.'))
}
