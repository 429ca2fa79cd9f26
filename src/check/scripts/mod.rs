//! Cases that involve a graph: who runs a script, and the further forms in which a subject is tried.

mod adapter;
mod inference;
mod layers;
mod lowering;
mod prepared;
mod programs;
mod saving;
#[cfg(feature = "cli")]
pub(crate) mod verbs;

use std::fmt;

pub(crate) use adapter::Adapter;
pub(crate) use inference::{inferred_output, inferred_state, nodes_mismatch};
pub(crate) use lowering::{Backends, compile_spec_mismatch, lowered};
pub(crate) use programs::{evaluate, is_scripts_own, names_in_script};
pub(crate) use saving::saved_and_loaded;

use super::resolve::{catalog_entry, offers};
use crate::catalog;
use crate::side::Description;
use crate::spec::Case;
use crate::value::{Answer, Fault, Kind};

/// A form in which a side runs a case.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Variant {
    Eager,
    /// As a graph, after all the passes.
    Scripted,
    /// Built in a new worker from a file.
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

/// Whether the side has a module of its own for the case, such as a port of the script's class. A graph
/// would pass that module by.
fn has_port(case: &Case, offer: &Description) -> bool {
    let is_named = !offer.python && !needs_graph(case, offer);
    is_named && is_ported(offer, case.kind, &case.target.value) && catalog_entry(case).is_none()
}

/// Whether the side is given a saved module's graph. If not, it is asked by name and given the saved state.
fn is_saved_as_graph(case: &Case, offer: &Description) -> bool {
    needs_graph(case, offer) || (offer.graphs && !has_port(case, offer))
}

/// Refuses a form that needs a graph, if that graph would run in the harness instead of the side's port.
fn require_no_port(case: &Case, offer: &Description, form: Variant) -> Answer<()> {
    if has_port(case, offer) && !offer.graphs {
        return Err(Fault::unsupported(format_args!(
            "it has its own `{}` and runs no graphs, so that cannot be {form}",
            case.target.value
        )));
    }
    Ok(())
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
