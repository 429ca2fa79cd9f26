//! How a spec describes values. Nothing here is drawn or read yet.

use std::path::PathBuf;

use num_complex::Complex64;

use super::Lined;
use crate::value::{DType, Map, Tensor, Value};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Recipe {
    /// `null`, a boolean, a number or a string.
    Plain(Value),
    List(Vec<Recipe>),
    Tuple(Vec<Recipe>),
    Map(Map<Recipe>),
    Module(Box<Invocation>),
    Tensor(Box<TensorRecipe>),
    /// What the same side returned in the step before, at this path below the output.
    Result(Lined<String>),
}

impl Recipe {
    /// This recipe, and then each one inside it.
    pub fn walk(&self) -> Vec<&Self> {
        let inside: Vec<&Self> = match self {
            Self::List(items) | Self::Tuple(items) => items.iter().collect(),
            Self::Map(items) => items.values().collect(),
            Self::Module(module) => module.arguments.recipes().collect(),
            Self::Plain(_) | Self::Tensor(_) | Self::Result(_) => Vec::new(),
        };
        std::iter::once(self).chain(inside.into_iter().flat_map(Self::walk)).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Arguments {
    /// Where they start, or the case does if there are none.
    pub line: usize,
    pub positional: Vec<Recipe>,
    pub keywords: Map<Lined<Recipe>>,
}

impl Arguments {
    pub fn recipes(&self) -> impl Iterator<Item = &Recipe> {
        self.positional.iter().chain(self.keywords.values().map(|keyword| &keyword.value))
    }
}

/// A nested module with its constructor's arguments, or a step of `then` with those after the tensor.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Invocation {
    pub name: Lined<String>,
    pub arguments: Arguments,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TensorRecipe {
    pub line: usize,
    pub origin: Origin,
    /// Only what the spec wrote.
    pub dtype: Option<DType>,
    pub requires_grad: Option<bool>,
    pub then: Vec<Invocation>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Origin {
    Drawn {
        shape: Vec<usize>,
        fill: Fill,
    },
    /// As exactly as written: bool if all are booleans, i64 if all are integers, c128 if one is
    /// complex, else f64.
    Values(Tensor),
    File {
        path: PathBuf,
        key: Option<String>,
    },
    /// The path of an earlier tensor argument: `inputs.0`, `target`, `kwargs.key`.
    SameAs(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fill {
    Normal {
        mean: f64,
        std: f64,
    },
    /// `low <= high`, both finite.
    Uniform {
        low: f64,
        high: f64,
    },
    /// `low < high`, and `high` is never drawn.
    Integers {
        low: i64,
        high: i64,
    },
    Arange,
    Constant(Complex64),
}
