//! Cases that involve a graph: who runs a script, and the further forms in which a subject is tried.

mod adapter;
mod inference;
mod layers;
mod lowering;
mod programs;
#[cfg(feature = "cli")]
pub(crate) mod verbs;

use std::fmt;

pub(crate) use adapter::Adapter;
pub(crate) use inference::{inferred_output, inferred_state, nodes_mismatch};
pub(crate) use lowering::{Backends, compile_spec_mismatch, lowered};
pub(crate) use programs::{evaluate, is_scripts_own, names_in_script};

use super::resolve::offers;
use crate::catalog;
use crate::side::Description;
use crate::spec::Case;
use crate::value::Kind;

/// A form in which a side runs a case.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Variant {
    Eager,
    /// As a graph, after all the passes.
    Scripted,
    /// As a graph that went through a file, with its state.
    Saved,
    /// With the part that `lower` names on another side.
    Lowered,
    LoweredAndSaved,
}

impl Variant {
    pub fn is_saved(self) -> bool {
        matches!(self, Self::Saved | Self::LoweredAndSaved)
    }

    pub fn is_lowered(self) -> bool {
        matches!(self, Self::Lowered | Self::LoweredAndSaved)
    }
}

/// Ends the sentence "this is the subject ...".
impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Eager => "as it is",
            Self::Scripted => "scripted (as an optimised graph)",
            Self::Saved => "after it was saved and loaded",
            Self::Lowered => "lowered",
            Self::LoweredAndSaved => "lowered, after it was saved and loaded",
        })
    }
}

/// Whether the side is given the case as a graph, and not by name.
pub(crate) fn needs_graph(case: &Case, offer: &Description) -> bool {
    case.load.is_some()
        || (!offer.python && !is_ported(offer, case.kind, &case.target.value) && is_scripts_own(case))
}

/// What a side with graphs offers under a catalog name is built in, and is no port of a script's class.
fn is_ported(offer: &Description, kind: Kind, name: &str) -> bool {
    offers(offer, kind, name) && !(offer.graphs && catalog::find(kind, name).is_some())
}

/// The forms that must match too, once the eager one has. `always_scripted` is `--scripted`.
pub(crate) fn further_variants(case: &Case, offer: &Description, always_scripted: bool) -> Vec<Variant> {
    let lowers = case.lower.is_some();
    let is_script = case.script.is_some() && needs_graph(case, offer);
    let by_default = always_scripted || (offer.graphs && (is_script || lowers));
    let wanted = [
        (Variant::Scripted, case.scripted.unwrap_or(by_default)),
        (Variant::Saved, case.save_load),
        (Variant::Lowered, lowers),
        (Variant::LoweredAndSaved, lowers && case.save_load),
    ];
    wanted.into_iter().filter_map(|(variant, wanted)| wanted.then_some(variant)).collect()
}
