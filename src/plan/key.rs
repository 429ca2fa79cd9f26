//! The names of results.

use std::fmt;

use crate::value::{Tensor, Value};

/// What kind of result a [`Key`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    Output,
    /// An argument as it is after the call.
    Argument,
    ArgumentGradient,
    ParameterGradient,
    State,
    Tap,
    /// A check of something that is no tensor, such as `raises` or `shape`.
    Check,
}

/// One result of a step. It is displayed as reports name it: `output.0`, `grad.weight`, `tap.blocks.0`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub part: Part,
    /// A path into the output, an argument's label, or the name of a state tensor, a tap or a check.
    pub path: String,
}

/// Values by key, in the order in which they were inserted.
pub(crate) type Keyed<T> = indexmap::IndexMap<Key, T>;

impl Part {
    pub fn at(self, path: impl Into<String>) -> Key {
        Key { part: self, path: path.into() }
    }
}

impl Key {
    /// The whole output.
    pub const OUTPUT: Self = Self { part: Part::Output, path: String::new() };

    pub fn is_gradient(&self) -> bool {
        matches!(self.part, Part::ArgumentGradient | Part::ParameterGradient)
    }

    /// Whether the backward pass computes it, as it does a tapped gradient too.
    pub fn is_backward(&self) -> bool {
        self.is_gradient() || (self.part == Part::Tap && self.path.contains(":grad"))
    }

    /// The key of something inside this result.
    pub fn join(&self, path: &str) -> Self {
        let dot = if self.path.is_empty() || path.is_empty() { "" } else { "." };
        self.part.at(format!("{}{dot}{path}", self.path))
    }

    /// Each tensor of this result's value, with a key of its own.
    pub fn tensors<'a>(&self, value: &'a Value) -> Vec<(Self, &'a Tensor)> {
        value.tensors("").into_iter().map(|(path, tensor)| (self.join(&path), tensor)).collect()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.part {
            Part::Output => "output",
            Part::ArgumentGradient | Part::ParameterGradient => "grad",
            Part::State => "state",
            Part::Tap => "tap",
            Part::Argument | Part::Check => "",
        };
        let dot = if prefix.is_empty() || self.path.is_empty() { "" } else { "." };
        write!(f, "{prefix}{dot}{}", self.path)
    }
}
