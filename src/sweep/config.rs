//! Shrinks a whole model. Its sizes are as small as they go already, so only options are changed, one at a time.

use super::Judge;
use crate::judge::Status;
use crate::spec::{Case, Model};
use crate::value::{Map, Value};

/// Names the options without which the case passes, and writes the entry with only the options that it needs to fail.
/// `others` gives another value for each option that the model reads. A config that the reference refuses passes nothing.
pub(crate) fn shrunk_model(
    case: &Case,
    model: &Model,
    others: &Map<Value>,
    judge: Judge<'_>,
) -> (String, String) {
    let status = |config: &Map<Value>| {
        judge(&Case { model: Some(Model { config: config.clone(), ..model.clone() }), ..case.clone() }).status
    };
    let (failure, mut config) = (status(&model.config), model.config.clone());
    let mut triggers = Vec::new();
    for name in model.config.keys() {
        let mut fewer = config.clone();
        fewer.shift_remove(name);
        match status(&fewer) {
            Status::Pass => triggers.push(format!("without `{name}`")),
            found if found == failure => config = fewer,
            _ => {}
        }
    }
    for (name, value) in others.iter().filter(|(name, _)| !model.config.contains_key(*name)) {
        let mut other = config.clone();
        other.insert(name.clone(), value.clone());
        if status(&other) == Status::Pass {
            triggers.push(format!("with `{name}: {}`", value.to_json()));
        }
    }
    let trigger = match triggers.is_empty() {
        true => "no option was found that makes it pass".to_owned(),
        false => format!("it passes {}", triggers.join(", or ")),
    };
    // JSON is YAML too. The name seeds the weights, so it stays.
    let name = case.name.strip_suffix(model.scenario.name()).unwrap_or(&case.name).trim_end_matches('_');
    let fields = [
        ("transformers", Value::from(case.target.value.as_str())),
        ("fullname", name.into()),
        ("task", model.task.name().into()),
        ("miniature", model.miniature.into()),
        ("dtype", case.dtype.map(|dtype| dtype.name()).into()),
        ("seed", (case.seed as usize).into()),
        ("config", Value::Map(config)),
    ];
    (
        trigger,
        format!("---\n- {}", fields.map(|(key, value)| format!("{key}: {}", value.to_json())).join("\n  ")),
    )
}
