//! Scripts: a subset of Python compiled to graphs, and all that is done with those.
//!
//! The interpreter knows only Python's plainest parts. PyTorch's semantics (modules, hooks, in-place
//! operations, indexing) are in `library/`, which is written in the subset and travels with each program.

mod array;
mod builtins;
mod compile;
mod encoding;
mod entry;
mod exchange;
mod files;
#[cfg(feature = "cli")]
mod gaps;
mod graph;
mod heap;
mod interpreter;
mod listing;
mod numbers;
mod passes;
mod prune;
mod saved;
mod shapes;
mod source;

pub(crate) use array::{Backend, Layer, Ran, Selection};
pub(crate) use compile::{defined_names, parameters_of};
pub(crate) use entry::Invocation;
pub(crate) use files::imported_files;
pub(crate) use graph::Program;
pub(crate) use passes::PASSES;
pub(crate) use saved::Saved;
#[cfg(all(test, feature = "cli"))]
pub(crate) use saved::sealed;
pub(crate) use shapes::{Shapes, depends_on_data};
pub(crate) use source::Script;
