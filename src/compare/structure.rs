//! Everything about two values but their real numbers and their tensors' elements: nesting, plain values, types and shapes.

use approx::relative_eq;

use super::Difference;
use crate::value::{Tensor, Value, join_path};

/// The differences, each with its path below `path`. With `written`, `wanted` comes from a spec, where
/// numbers have no type of their own.
pub(crate) fn structure(
    path: &str,
    actual: &Value,
    wanted: &Value,
    written: bool,
) -> Vec<(String, Difference)> {
    let unlike = |aspect, actual: String, wanted: String| {
        vec![(path.to_owned(), Difference::Unlike { aspect, actual, wanted })]
    };
    let children: Vec<(String, &Value, &Value)> = match (actual, wanted) {
        (Value::Tensor(a), Value::Tensor(b)) if !types_agree(a, b, written) => {
            return unlike("type", a.dtype().to_string(), b.dtype().to_string());
        }
        (Value::Tensor(a), Value::Tensor(b)) if a.shape() != b.shape() => {
            return unlike("shape", format!("{:?}", a.shape()), format!("{:?}", b.shape()));
        }
        (Value::Tensor(_), Value::Tensor(_)) => Vec::new(),
        (Value::List(a) | Value::Tuple(a), Value::List(b) | Value::Tuple(b)) if a.len() == b.len() => {
            a.iter().zip(b).enumerate().map(|(i, (a, b))| (i.to_string(), a, b)).collect()
        }
        (Value::Map(a), Value::Map(b)) if a.len() == b.len() && b.keys().all(|key| a.contains_key(key)) => {
            b.iter().map(|(key, b)| (key.clone(), &a[key], b)).collect()
        }
        _ if plainly_equal(actual, wanted, written) => Vec::new(),
        _ => {
            let same_kind = std::mem::discriminant(actual) == std::mem::discriminant(wanted);
            let plain = same_kind && actual.items().is_none() && !matches!(actual, Value::Map(_));
            return unlike(if plain { "value" } else { "structure" }, actual.to_string(), wanted.to_string());
        }
    };
    children.into_iter().flat_map(|(key, a, b)| structure(&join_path(path, key), a, b, written)).collect()
}

fn types_agree(actual: &Tensor, wanted: &Tensor, written: bool) -> bool {
    actual.dtype() == wanted.dtype() || (written && wanted.dtype().is_floating())
}

/// Two real numbers are results like any other, which the caller compares as tensors.
fn plainly_equal(actual: &Value, wanted: &Value, written: bool) -> bool {
    match (actual, wanted) {
        (Value::Float(_), Value::Float(_)) => true,
        (Value::Float(a), Value::Int(b)) if written => {
            relative_eq!(*a, *b as f64, epsilon = 0.0, max_relative = 1e-7)
        }
        _ => actual == wanted,
    }
}
