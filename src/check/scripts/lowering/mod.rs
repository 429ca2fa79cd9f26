//! `lower`: the case's module, or one submodule, runs on a third side, its backend.

mod backends;
mod compile_spec;
mod split;

use std::borrow::Cow;

pub(crate) use backends::Backends;
use split::Split;

use super::inference::outlined;
use super::programs::saved;
use super::{Adapter, Variant, is_ported};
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
    // Python needs no graph, and so may run what is outside the subset.
    let needs_graph = |party: &Party| variant == Variant::LoweredAndSaved || !party.offer.python;
    let form = |party: &Party| (needs_graph(party) || case.load.is_some()).then_some(variant);

    if lower.at.is_empty() {
        compile_spec::allow(lower, &case.call)?;
        let has_graph = catalog::find(case.kind, &case.target.value).is_some() || backend.offer.python;
        let is_port = !has_graph && is_ported(backend.offer, case.kind, &case.target.value);
        let form = if is_port || variant == Variant::Lowered { Variant::Eager } else { variant };
        let (whole, offer) = Adapter::new(backend, case, form);
        return Ok((Box::new(whole.compiled_with(&lower.compile_spec)), offer));
    }

    // Whoever needs the graph reports what is wrong with it.
    let class = outlined(case, outline).and_then(|mut program| program.class_at(&lower.at)).ok();
    let is_port = class.as_ref().is_some_and(|(name, is_scripts)| {
        *is_scripts && !backend.offer.python && is_ported(backend.offer, Kind::Module, name)
    });
    let layer =
        class.filter(|(_, is_scripts)| !is_scripts).and_then(|(name, _)| catalog::find(Kind::Module, &name));
    let may_work_in_place = layer.is_some_and(|layer| layer.constructor.parameter("inplace").is_some());

    let forms = (form(&subject), form(&backend).filter(|_| !is_port));
    let (rest, offer) = Adapter::in_form(subject, case, forms.0);
    let part = Adapter::in_form(backend, case, forms.1).0.compiled_with(&lower.compile_spec);
    Ok((
        Box::new(Split::new(rest, split::Part { side: part, lower, is_port, may_work_in_place }, case)),
        offer,
    ))
}

/// How the compile spec differs once it has been through a file: the one that the case loads, or a new one.
pub(crate) fn compile_spec_mismatch(
    case: &Case,
    lower: &Lower,
    variant: Variant,
    build: &Build,
) -> Answer<Option<Mismatch>> {
    let loaded = match (&case.load, variant) {
        (_, Variant::LoweredAndSaved) => Some(Saved::from_bytes(&saved(case, build)?.to_bytes())?),
        // A module may also be lowered for the first time after it was loaded.
        (Some(file), _) => {
            Some(Saved::read(&file.value)?).filter(|it| it.compile_specs.contains_key(&lower.at))
        }
        _ => None,
    };
    Ok(loaded.and_then(|loaded| compile_spec::difference(lower, &loaded)))
}
