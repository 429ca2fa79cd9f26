//! `lower`: the case's module, or one submodule, runs on a third side, its backend.

mod backends;
mod compile_spec;
mod split;

use std::borrow::Cow;

pub(crate) use backends::Backends;
use split::Split;

use super::inference::outlined;
use super::prepared::Prepared;
use super::saving::{reloaded_module, with_module};
use super::{Adapter, Variant, is_ported, is_saved_as_graph, needs_graph, require_no_port};
use crate::catalog;
use crate::check::settle::Party;
use crate::check::verdict::Mismatch;
use crate::script::Saved;
use crate::side::{Build, Description, Side};
use crate::spec::{Case, Lower};
use crate::value::{Answer, Kind};

/// The subject with a part on the backend, and what the two offer together. `outline` is the case's
/// build, whose tensors may be placeholders.
pub(crate) fn lowered<'a>(
    [subject, backend]: [Party<'a>; 2],
    case: &'a Case,
    lower: &'a Lower,
    variant: Variant,
    outline: &Build,
) -> Answer<(Box<dyn Side + 'a>, Cow<'a, Description>)> {
    let prepare = move |build: &Build| lowered_build(case, lower, variant, build);
    if lower.at.is_empty() {
        compile_spec::allow(lower, &case.call)?;
        let as_graph = if variant.is_saved() { is_saved_as_graph } else { needs_graph };
        let form = as_graph(case, backend.offer).then_some(variant);
        let (whole, offer) = Adapter::in_form(backend, case, form);
        return Ok((Box::new(Prepared::new(whole, prepare)), offer));
    }
    require_no_port(case, subject.offer, variant)?;

    // Whoever needs the graph reports what is wrong with it.
    let class = outlined(case, outline).and_then(|mut program| program.class_at(&lower.at)).ok();
    let is_port = class.as_ref().is_some_and(|(name, is_scripts)| {
        *is_scripts && !backend.offer.python && is_ported(backend.offer, Kind::Module, name)
    });
    let layer =
        class.filter(|(_, is_scripts)| !is_scripts).and_then(|(name, _)| catalog::find(Kind::Module, &name));
    let may_work_in_place = layer.is_some_and(|layer| layer.constructor.parameter("inplace").is_some());

    // Python needs no graph, and so may run what is outside the subset.
    let form = |party: &Party| (!party.offer.python || case.load.is_some()).then_some(variant);
    let forms = (form(&subject), form(&backend).filter(|_| !is_port));
    let (rest, offer) = Adapter::in_form(subject, case, forms.0);
    let (part, _) = Adapter::in_form(backend, case, forms.1);
    let split = Split::new(rest, split::Part { side: part, lower, is_port, may_work_in_place }, case);
    Ok((Box::new(Prepared::new(split, prepare)), offer))
}

/// The build with its compile spec. All that has been through a file is taken from that file.
fn lowered_build(case: &Case, lower: &Lower, variant: Variant, build: &Build) -> Answer<Build> {
    let Some(mut loaded) = loaded_module(case, lower, variant, build)? else {
        return Ok(Build { compile_spec: lower.compile_spec.clone(), ..build.clone() });
    };
    let compile_spec = loaded.compile_specs.get(&lower.at).cloned().unwrap_or_default();
    let build = if variant.is_saved() { with_module(build, &mut loaded)? } else { build.clone() };
    Ok(Build { compile_spec, ..build })
}

/// The file that gives the compile spec: a new one, or the one that the case loads.
fn loaded_module(case: &Case, lower: &Lower, variant: Variant, build: &Build) -> Answer<Option<Saved>> {
    if variant.is_saved() {
        return reloaded_module(case, build).map(Some);
    }
    let loaded = case.load.as_ref().map(|file| Saved::read(&file.value)).transpose()?;
    // A module may also be lowered for the first time after it was loaded.
    Ok(loaded.filter(|loaded| loaded.compile_specs.contains_key(&lower.at)))
}

/// How the compile spec differs from the case's, once it has been through a file.
pub(crate) fn compile_spec_mismatch(
    case: &Case,
    lower: &Lower,
    variant: Variant,
    build: &Build,
) -> Answer<Option<Mismatch>> {
    let loaded = loaded_module(case, lower, variant, build)?;
    Ok(loaded.and_then(|loaded| compile_spec::difference(lower, &loaded)))
}
