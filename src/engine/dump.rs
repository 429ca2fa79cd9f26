//! `--dump`: a failing case's tensors, for a look in Python.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::execute::Results;
use crate::judge::Outcome;
use crate::value::files::{self, file_stem};
use crate::value::{Answer, Map, Tensor};

/// Writes one file, with keys such as `inputs.0`, `state.weight` and `subject.grad.weight`.
pub(super) fn dump(test_name: &str, outcome: &Outcome, folder: &Path) -> Answer<PathBuf> {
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
        let names = &step.names();
        let results = results.flat_map(|(side, found)| {
            found.into_iter().map(move |(key, tensor)| (format!("{side}{}", names.unique(&key)), tensor))
        });
        let all = step.arguments().into_iter().chain(upstream).chain(results);
        tensors.extend(all.map(|(key, tensor)| (format!("{prefix}{key}"), tensor)));
    }

    std::fs::create_dir_all(folder)?;
    static IS_FIRST: AtomicBool = AtomicBool::new(true);
    if IS_FIRST.swap(false, Ordering::Relaxed) {
        files::remove_unfinished(folder)?;
    }
    if let Some(checkpoint) = trial.model.as_ref().map(|run| &run.checkpoint).filter(|it| it.is_miniature()) {
        files::copy_checkpoint(&checkpoint.folder, &folder.join(file_stem(test_name)))?;
    }
    let path = folder.join(format!("{}.safetensors", file_stem(test_name)));
    files::write(&path, &tensors, &Map::from([("case".to_owned(), test_name.to_owned())]))?;
    Ok(path)
}
