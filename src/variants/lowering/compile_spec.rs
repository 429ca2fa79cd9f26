//! What a compile spec allows, and whether a file gives it back.

use crate::judge::{Mismatch, Role, Standard};
use crate::plan::Part;
use crate::script::Saved;
use crate::spec::Lower;
use crate::value::{Answer, Fault, Value, did_you_mean, join_path};

/// Refuses a call from outside that the compile spec does not name. `path` starts at what was lowered.
pub(super) fn allow(lower: &Lower, path: &str) -> Answer<()> {
    let spec = &lower.compile_spec;
    if spec.contains_key(path) || spec.contains_key(&join_path(path, "forward")) {
        return Ok(());
    }
    let method = if path.is_empty() { "forward" } else { path };
    let hint = did_you_mean(method, spec.keys().map(String::as_str));
    Err(Fault::broke(format_args!(
        "`{}` is called, but was not lowered: `compile_spec` does not name `{method}`{hint}",
        join_path(&lower.at, method)
    )))
}

/// How the compile spec of a loaded module differs from the case's.
pub(super) fn difference(lower: &Lower, loaded: &Saved) -> Option<Mismatch> {
    let wanted = Value::from(lower.compile_spec.clone());
    let found = Value::from(loaded.compile_specs.get(&lower.at).cloned());
    let sentence = first_difference("compile_spec", Some(&found), Some(&wanted))?;
    Some(Mismatch::stated(Part::Check.at("compile_spec"), Role::Subject, Standard::Expectation, sentence))
}

fn first_difference(path: &str, found: Option<&Value>, wanted: Option<&Value>) -> Option<String> {
    if let (Some(Value::Map(found)), Some(Value::Map(wanted))) = (found, wanted) {
        let mut keys = wanted.keys().chain(found.keys());
        return keys.find_map(|key| first_difference(&join_path(path, key), found.get(key), wanted.get(key)));
    }
    let shown = |value: Option<&Value>| value.map_or("missing".to_owned(), Value::to_string);
    // As text, a NaN equals itself.
    (format!("{found:?}") != format!("{wanted:?}"))
        .then(|| format!("`{path}` is {} in the file, but {} in the case", shown(found), shown(wanted)))
}
