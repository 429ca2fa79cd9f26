//! `lower`: the case's module, or one submodule, runs on a third side, its backend.

mod backends;
mod compile_spec;
mod split;

pub(crate) use backends::Backends;
use split::Split;

use super::prepared::Prepared;
use super::saving::{reloaded_module, with_module};
use super::{Adapter, Form, Variant, is_ported, is_saved_as_graph, needs_graph, require_no_port};
use crate::catalog;
use crate::judge::Mismatch;
use crate::plan::Plan;
use crate::script::Saved;
use crate::side::{Build, Description, Side};
use crate::spec::Lower;
use crate::value::{Answer, Kind};

/// The subject with a part on the backend, and what the two offer together. `outline` is the case's
/// build, whose tensors may be placeholders.
pub(crate) fn lowered<'a>(
    [(subject, of_subject), (backend, of_backend)]: [(&'a mut dyn Side, &'a Description); 2],
    plan: &'a Plan,
    lower: &'a Lower,
    variant: Variant,
    outline: &Build,
) -> Answer<Form<'a>> {
    let target = &plan.target;
    let prepare = move |build: &Build| lowered_build(plan, lower, variant, build);
    if lower.at.is_empty() {
        compile_spec::allow(lower, &target.call)?;
        let as_graph = if variant.is_saved() { is_saved_as_graph } else { needs_graph };
        let form = as_graph(target, of_backend).then_some(variant);
        let (whole, description) = Adapter::in_form(backend, of_backend, target, form);
        return Ok((Box::new(Prepared::new(whole, prepare)), description));
    }
    require_no_port(target, of_subject, variant)?;

    // Whoever needs the graph reports what is wrong with it.
    let class = target.outlined(outline).and_then(|mut program| program.class_at(&lower.at)).ok();
    let is_port = class.as_ref().is_some_and(|(name, is_scripts)| {
        *is_scripts && !of_backend.python && is_ported(of_backend, Kind::Module, name)
    });
    let layer =
        class.filter(|(_, is_scripts)| !is_scripts).and_then(|(name, _)| catalog::find(Kind::Module, &name));
    let may_work_in_place = layer.is_some_and(|layer| layer.constructor.parameter("inplace").is_some());

    // Python needs no graph, and so may run what is outside the subset.
    let form = |side: &Description| (!side.python || target.load.is_some()).then_some(variant);
    let forms = (form(of_subject), form(of_backend).filter(|_| !is_port));
    let (rest, description) = Adapter::in_form(subject, of_subject, target, forms.0);
    let (part, _) = Adapter::in_form(backend, of_backend, target, forms.1);
    let split = Split::new(rest, split::Part { side: part, lower, is_port, may_work_in_place }, plan);
    Ok((Box::new(Prepared::new(split, prepare)), description))
}

/// The build with its compile spec. All that has been through a file is taken from that file.
fn lowered_build(plan: &Plan, lower: &Lower, variant: Variant, build: &Build) -> Answer<Build> {
    let Some(mut loaded) = loaded_module(plan, lower, variant, build)? else {
        return Ok(Build { compile_spec: lower.compile_spec.clone(), ..build.clone() });
    };
    let compile_spec = loaded.compile_specs.get(&lower.at).cloned().unwrap_or_default();
    let build = if variant.is_saved() { with_module(build, &mut loaded)? } else { build.clone() };
    Ok(Build { compile_spec, ..build })
}

/// The file that gives the compile spec: a new one, or the one that the case loads.
fn loaded_module(plan: &Plan, lower: &Lower, variant: Variant, build: &Build) -> Answer<Option<Saved>> {
    if variant.is_saved() {
        return reloaded_module(plan, build).map(Some);
    }
    let loaded = plan.target.load.as_deref().map(Saved::read).transpose()?;
    // A module may also be lowered for the first time after it was loaded.
    Ok(loaded.filter(|loaded| loaded.compile_specs.contains_key(&lower.at)))
}

/// How the compile spec differs from the case's, once it has been through a file.
pub(crate) fn compile_spec_mismatch(
    plan: &Plan,
    variant: Variant,
    build: &Build,
) -> Answer<Option<Mismatch>> {
    let Some(lower) = plan.forms.lower.as_ref().filter(|_| variant.is_lowered() && !plan.criteria.raises)
    else {
        return Ok(None);
    };
    let loaded = loaded_module(plan, lower, variant, build)?;
    Ok(loaded.and_then(|loaded| compile_spec::difference(lower, &loaded)))
}
