//! YAML to cases. This is syntax only: names are looked up in `check`.

mod case;
mod recipe;
mod source;

pub(crate) use case::{Case, Chunk, Expect, Lined, Lower, OnlyWith, StateRule, StateSource, Tolerance};
pub(crate) use recipe::{Arguments, Fill, Invocation, Origin, Recipe, TensorRecipe};
pub(crate) use source::{Problem, Source};
