//! YAML to cases. This is syntax only: names are looked up in `check`.
//!
//! Bytes become text (`text`), text a tree (`scan`, `yaml`), and the tree cases (`document`, `keys`,
//! `expand`).

mod case;
mod definition;
mod document;
mod expand;
mod fields;
mod file;
mod keys;
mod known;
mod literal;
mod model;
mod node;
mod pattern;
mod recipe;
mod scan;
#[cfg(feature = "cli")]
mod schema;
mod sections;
mod source;
mod steps;
mod tensor;
#[cfg(test)]
mod tests;
mod text;
mod values;
mod yaml;

pub(crate) use case::{
    Case, Chunk, Expect, Lined, Lower, OnlyWith, Quantized, StateRule, StateSource, Tolerance,
};
pub(crate) use file::{Reading, SpecFile, bundled, bundled_models, discover};
pub(crate) use known::{KnownDifference, read_known};
#[cfg(feature = "cli")]
pub(crate) use model::TASKS;
pub(crate) use model::{Model, ModelOrigin, Scenario, Task};
pub(crate) use pattern::{Patterns, fits};
pub(crate) use recipe::{Arguments, Fill, Invocation, Origin, Recipe, TensorRecipe};
#[cfg(feature = "cli")]
pub(crate) use schema::schema;
pub(crate) use source::{Problem, Source};
pub(crate) use steps::StepKeys;
pub(crate) use text::plain_text;
