//! What PyTorch defines for each module and function: argument names, state and output shape.

#[cfg(feature = "script")]
mod axes;
#[cfg(feature = "cli")]
mod computation;
mod definition;
mod entry;
mod function_call;
mod given;
mod layers;
mod randomness;
mod shaped;
mod signature;
mod slot;
mod state;
#[cfg(test)]
mod tests;
mod training;
mod window;

use std::sync::LazyLock;

#[cfg(feature = "cli")]
pub(crate) use computation::Computation;
pub(crate) use entry::Entry;
#[cfg(feature = "script")]
pub(crate) use function_call::{FunctionCall, Operand};
pub(crate) use layers::Ranking;
pub(crate) use randomness::Randomness;
#[cfg(feature = "cli")]
pub(crate) use signature::Parameter;
pub(crate) use signature::{BindError, Signature};
#[cfg(feature = "cli")]
pub(crate) use state::changes_parameters;
pub(crate) use state::{Statistic, is_weight_argument, packs_gates};

use crate::value::Kind;

/// Every module, function and tensor operation, in the order of their names.
pub(crate) fn entries() -> &'static [Entry] {
    static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
        let mut entries = Vec::new();
        for (family, definitions) in layers::families() {
            entries.extend(definitions.iter().flat_map(|definition| definition.entries(family)));
        }
        entries.sort_by_key(|entry| entry.name);
        entries
    });
    &ENTRIES
}

pub(crate) fn find(kind: Kind, name: &str) -> Option<&'static Entry> {
    let position = entries().binary_search_by_key(&name, |entry| entry.name).ok()?;
    Some(&entries()[position]).filter(|entry| entry.kind == kind)
}
