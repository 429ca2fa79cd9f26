//! Modules that hold others, and the harness's own sample.

use super::*;

const SAMPLE_SHAPE: [Size; 2] = [3, 4];

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        module("Identity(*args, **kwargs)").output(|given| given.get("input")).random(|_, _| Ok(None)),
        module("Sequential(*args)").state(sequential_state).output(sequential),
        module("SampleModule(has_parity, has_submodule)").forward("x").state(sample_state).output(sample),
    ]
}

/// The state of the modules that the constructor was given.
pub(super) fn held_state(given: &Given) -> Answer<Vec<Slot>> {
    let mut slots = Vec::new();
    for (name, module) in given.module_arguments() {
        slots.extend(nested(name, &given.part(&module)?)?);
        listable(slots.len() as Size)?;
    }
    Ok(slots)
}

fn sequential_state(given: &Given) -> Answer<Vec<Slot>> {
    for (_, layer) in given.constructor.iter() {
        require!(matches!(layer, Value::Map(_)), "expected a module, found {layer}");
    }
    held_state(given)
}

fn sequential(given: &Given) -> Answer<Value> {
    given.module_arguments().iter().try_fold(given.get("input")?, |value, (name, layer)| {
        let output = given.part(layer)?.output_for(&Args::new([value], Default::default()));
        output.map_err(|fault| fault.about(format_args!("{name} ({})", layer.name)))
    })
}

fn sample_state(given: &Given) -> Answer<Vec<Slot>> {
    let inner = parameter("submodule.param", &SAMPLE_SHAPE).only_if(given.get("has_submodule")?);
    Ok(vec![parameter("param", &SAMPLE_SHAPE), inner])
}

fn sample(given: &Given) -> Answer<Value> {
    given.tensor("x")?.with(&Shaped { dtype: given.dtype, shape: SAMPLE_SHAPE.to_vec() })?.value()
}
