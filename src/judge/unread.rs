//! What a subject was given and never looked at, as the likely cause of a mismatch.

use super::Mismatch;
use crate::catalog::Entry;
use crate::compare::{Difference, Limits};
use crate::execute::Results;
use crate::plan::Plan;
use crate::side::Build;
use crate::value::{Args, DType, Value};

/// Such a miss is far likelier to come from careless arithmetic than from an argument that was left out.
pub(super) fn is_of_rounding_size(mismatch: &Mismatch, dtype: DType) -> bool {
    let Difference::Elements(found) = &mismatch.difference else { return false };
    let step = Limits::of(dtype).epsilon;
    found.excess.is_some_and(|excess| excess.ratio() * step < 10.0 * step.max(f32::EPSILON.into()))
}

pub(super) fn likely_cause(plan: &Plan, build: &Build, subject: &Results) -> Option<String> {
    let entry = plan.target.entry.filter(|_| build.state.is_some());
    let is_implied = |name: &str| entry.is_some_and(|entry| shows_in_state(entry, &build.args, name));
    let arguments = subject.unread_args.iter().filter(|name| !is_implied(name));
    let names: Vec<String> = arguments
        .chain(subject.unread_state.iter().filter(|name| !plan.criteria.ignores(name)))
        .map(|name| format!("`{name}`"))
        .collect();
    (!names.is_empty()).then(|| format!("likely cause: the subject never read {}", names.join(", ")))
}

/// Whether the state's names and shapes tell the argument, as a weight does `in_features`. A subject
/// need not read such a one.
fn shows_in_state(entry: &Entry, args: &Args, name: &str) -> bool {
    let outline = |args: &Args| {
        let state = entry.state(args, DType::F32).ok()?;
        Some(state.into_iter().map(|(name, tensor)| (name, tensor.shape().to_vec())).collect::<Vec<_>>())
    };
    let mut other = args.clone();
    // A weight shows `groups` only beside the input's channels.
    let Some(value) = other.values.get_mut(name).filter(|_| name != "groups") else { return false };
    *value = another(value);
    outline(&other).is_some_and(|changed| Some(changed) != outline(args))
}

/// Doubling keeps a size divisible by whatever divided it.
fn another(value: &Value) -> Value {
    match value {
        Value::Bool(flag) => Value::Bool(!flag),
        Value::Int(size) => Value::Int(size.saturating_mul(2)),
        Value::List(sizes) | Value::Tuple(sizes) => Value::List(sizes.iter().map(another).collect()),
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::Kind;

    #[test]
    fn sizes_show_in_the_state_and_options_do_not() {
        let sizes =
            [("in_channels", 4_i64), ("out_channels", 4), ("kernel_size", 3), ("stride", 3), ("groups", 2)];
        let keywords =
            sizes.map(|(name, size)| (name, size.into())).into_iter().chain([("bias", false.into())]);
        let args = Args::new([], keywords.map(|(name, value)| (name.to_owned(), value)).collect());
        let entry = crate::catalog::find(Kind::Module, "Conv2d").unwrap();
        let shown: Vec<_> = args.values.keys().filter(|name| shows_in_state(entry, &args, name)).collect();
        assert_eq!(shown, ["in_channels", "out_channels", "kernel_size", "bias"]);
    }
}
