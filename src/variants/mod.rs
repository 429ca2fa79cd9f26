//! The forms in which a side can run a case: by name, as a graph, saved and loaded, or lowered to a backend.
//! Each form is a side that wraps the real one.

mod adapter;
mod layers;
mod lowering;
mod prepared;
mod saving;

use std::borrow::Cow;
use std::fmt;

pub(crate) use adapter::Adapter;
pub(crate) use lowering::{Backends, compile_spec_mismatch, lowered};
#[cfg(feature = "cli")]
pub(crate) use saving::saved_module;

use crate::catalog::{self, Entry};
use crate::plan::{Plan, Target, Trial, offers};
use crate::side::{Description, Pool, Side};
use crate::value::{Answer, Fault, Kind};

/// A side in one form, and what it offers in that form.
pub(crate) type Form<'a> = (Box<dyn Side + 'a>, Cow<'a, Description>);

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

/// The subject in a form that needs no backend. `pool` holds the subject's other workers, and `outline`
/// draws the case with placeholders.
pub(crate) fn subject_as<'a>(
    variant: Variant,
    side: &'a mut dyn Side,
    pool: &'a Pool,
    plan: &'a Plan,
    outline: &dyn Fn() -> Answer<Trial>,
) -> Answer<Form<'a>> {
    if variant == Variant::Saved {
        return Ok(saving::saved_and_loaded(side, pool, plan));
    }
    let (mut subject, description) = Adapter::new(side, pool.description(), plan, variant);
    if variant == Variant::Scripted {
        subject = subject.for_calls_with(&outline()?.steps[0].call.args);
    }
    Ok((Box::new(subject), description))
}

/// Whether the side is given the case as a graph, and not by name.
pub(crate) fn needs_graph(target: &Target, description: &Description) -> bool {
    target.load.is_some()
        || (!description.python && !is_ported(description, target.kind, &target.name) && target.is_in_script)
}

/// Whether the side has a module of its own for the case, such as a port of the script's class. A graph
/// would pass that module by.
fn has_port(target: &Target, description: &Description) -> bool {
    let is_named = !description.python && !needs_graph(target, description);
    is_named && is_ported(description, target.kind, &target.name) && target.entry.is_none()
}

/// Whether the side is given a saved module's graph. If not, it is asked by name and given the saved state.
fn is_saved_as_graph(target: &Target, description: &Description) -> bool {
    let has_graph = !has_port(target, description) && !target.entry.is_some_and(Entry::is_for_training);
    needs_graph(target, description) || (description.graphs && has_graph)
}

/// Refuses a form that needs a graph, if that graph would run in the harness instead of the side's port.
fn require_no_port(target: &Target, description: &Description, form: Variant) -> Answer<()> {
    if has_port(target, description) && !description.graphs {
        return Err(Fault::unsupported(format_args!(
            "it has its own `{}` and runs no graphs, so that cannot be {form}",
            target.name
        )));
    }
    Ok(())
}

/// What a side with graphs offers under a catalog name is built in, and is no port of a script's class.
fn is_ported(description: &Description, kind: Kind, name: &str) -> bool {
    offers(description, kind, name) && !(description.graphs && catalog::find(kind, name).is_some())
}

/// The forms that must match too, once the eager one has. `always_scripted` is `--scripted`.
pub(crate) fn further_variants(
    plan: &Plan,
    description: &Description,
    always_scripted: bool,
) -> Vec<Variant> {
    let (target, forms) = (&plan.target, &plan.forms);
    let lowers = forms.lower.is_some();
    let is_script = target.script.is_some() && needs_graph(target, description);
    let by_default = always_scripted || (description.graphs && (is_script || lowers));
    // A graph is optimised for one call's arguments. A whole model has none, and neither has an optimiser.
    let has_graph = plan.model().is_none() && !target.entry.is_some_and(Entry::is_for_training);
    let by_default = by_default && !plan.has_varied_steps() && has_graph;
    let wanted = [
        (Variant::Scripted, forms.scripted.unwrap_or(by_default)),
        (Variant::Saved, forms.save_load),
        (Variant::Lowered, lowers),
        (Variant::LoweredAndSaved, lowers && forms.save_load),
    ];
    wanted.into_iter().filter_map(|(variant, wanted)| wanted.then_some(variant)).collect()
}
