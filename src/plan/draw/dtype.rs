//! The type of a case that does not name one.

use super::{call_recipes, opened};
use crate::side::{Artifact, Description};
use crate::spec::{Case, Fill, Origin, Recipe};
use crate::value::DType;

/// The case's own type, or else the widest that its inputs and the sides allow.
pub(crate) fn case_dtype(case: &Case, sides: &[&Description]) -> DType {
    match case.dtype {
        Some(dtype) => dtype,
        None if call_recipes(case).flat_map(Recipe::walk).any(is_complex) => DType::C128,
        None if case.precision.is_none() && case.quantized.is_none() && sides.iter().all(suits_f64) => {
            DType::F64
        }
        None => DType::F32,
    }
}

/// Answers in files may have any type, but a port that writes them seldom has f64.
fn suits_f64(side: &&Description) -> bool {
    side.dtypes.contains(&DType::F64) && side.precision.is_none() && side.artifact != Some(Artifact::Answers)
}

fn is_complex(recipe: &Recipe) -> bool {
    let Recipe::Tensor(tensor) = recipe else { return false };
    let found = || match &tensor.origin {
        Origin::Values(values) => Some(values.dtype()),
        Origin::Drawn { fill: Fill::Constant(number), .. } if number.im != 0.0 => Some(DType::C128),
        Origin::File { path, key } => Some(opened(path).ok()?.placeholder(key.as_deref()).ok()?.dtype()),
        _ => None,
    };
    tensor.dtype.or_else(found).is_some_and(DType::is_complex)
}
