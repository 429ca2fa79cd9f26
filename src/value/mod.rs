//! Tensors, types and values: what every other part of the crate exchanges.

mod args;
pub(crate) mod binary;
mod convert;
mod dtype;
mod fault;
pub(crate) mod files;
mod flat;
mod indexing;
mod layout;
mod precision;
mod shared_file;
mod storage;
mod tensor;
mod tree;

pub use args::{Args, ModuleArg};
pub use convert::FromValue;
pub use dtype::{DType, Element};
pub(crate) use dtype::{Number, for_element};
pub use fault::{Answer, Fault, FaultKind};
pub(crate) use fault::{Misread, require};
pub(crate) use flat::{BLOCK, Flat};
pub(crate) use indexing::{Index, Places, Selection};
pub(crate) use layout::Layout;
pub use precision::Precision;
pub(crate) use shared_file::{FilePosition, MAX_KEPT_OPEN, SharedFile};
pub(crate) use storage::{LARGE, Sharer, Storage};
pub use tensor::Tensor;
pub(crate) use tensor::{TensorId, element_count, row_major_strides, span};
pub use tree::Value;
pub(crate) use tree::join_path;

/// Values by name, in the order in which they were inserted.
pub type Map<T> = indexmap::IndexMap<String, T>;

/// A module's tensors under their `state_dict` names. Parameters have
/// [`requires_grad`](Tensor::requires_grad), and tied ones are [the same tensor](Tensor::is_same).
pub type State = Map<Tensor>;

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A class: it is built, then called.
    Module,
    /// A function or tensor operation: it has no constructor arguments and no state.
    Function,
    /// A function in a script that returns the module.
    Constructor,
    /// A whole model of transformers, under its `model_type`. It is built from the folder `checkpoint`.
    Model,
}

/// Whether a module is training.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Mode {
    Train,
    Eval,
}

/// The known name that a misspelt one most likely meant.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lowercase = name.to_lowercase();
    let likeness = |other: &str| strsim::normalized_damerau_levenshtein(&lowercase, &other.to_lowercase());
    let scored = known.into_iter().map(|other| (likeness(other), other));
    scored
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .filter(|best| best.0 >= 0.4)
        .map(|best| best.1)
}

/// `; did you mean `x`?`, to end a message about a misspelt name, or nothing if no name is near.
pub(crate) fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    nearest(name, known).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
}
