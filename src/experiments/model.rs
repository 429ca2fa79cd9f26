//! Mistakes with a whole model's config, masks and positions. The reference lists them, and plants them.

use super::Experiment;
use crate::execute::Session;
use crate::plan::{ModelRun, Trial};
use crate::side::{Build, Wire};
use crate::value::{Answer, Args, DType, Kind, Map, Value};

const DESCRIBE_MISTAKES: &str = "nnparity.mistakes";

fn described(run: &ModelRun, reference: &mut Session<'_>) -> Answer<Value> {
    let args = Args::new([run.checkpoint.config.as_str().into(), run.task.name().into()], Map::new());
    reference.call_function(&Build { args, ..Build::new(Kind::Function, DESCRIBE_MISTAKES, DType::F32) })
}

/// Also gives the size of a head.
pub(super) fn experiments(
    run: &ModelRun,
    reference: &mut Session<'_>,
) -> Answer<(Vec<Experiment>, Option<usize>)> {
    let described = described(run, reference)?;
    let mut all = Vec::new();
    for listed in Vec::<Value>::field(&described, "experiments")? {
        let (words, mistakes) =
            (String::field(&listed, "words")?, Vec::<Map<Value>>::field(&listed, "mistakes")?);
        let (is_fitted, is_cached) = (bool::field(&listed, "fitted")?, bool::field(&listed, "cached")?);
        if run.calls.len() < 2 && mistakes.iter().any(|mistake| mistake["later"] == Value::Bool(true)) {
            continue;
        }
        let right = is_fitted.then(|| mistakes[0]["value"].to()).transpose()?;
        let plant = move |trial: &mut Trial, number: f64| {
            let mut mistakes = mistakes.clone();
            mistakes[0].extend(is_fitted.then(|| ("value".to_owned(), number.into())));
            let planted = trial.steps[0].call.args.values.entry("mistakes".to_owned()).or_default();
            let earlier = planted.items().unwrap_or_default().iter().cloned();
            *planted = Value::List(earlier.chain(mistakes.into_iter().map(Value::Map)).collect());
            trial.model.iter_mut().for_each(|run| run.as_a_port |= is_cached);
            Ok(())
        };
        all.push(Experiment { right, ..Experiment::fitted(words, 0.0, plant) });
    }
    Ok((all, Some(usize::field(&described, "head_size")?).filter(|&size| size > 0)))
}

/// For each option that the model reads, another value that its config could have.
#[cfg(feature = "cli")]
pub(crate) fn other_values(run: &ModelRun, reference: &mut Session<'_>) -> Answer<Map<Value>> {
    Wire::field(&described(run, reference)?, "options")
}
