//! From a case to its trial: every tensor is drawn, read or transformed here, once for both sides.

mod headers;
mod seed;
mod state;
mod values;

pub(crate) use headers::opened;
pub(crate) use seed::Seed;
pub(crate) use state::{draw_state, given_state};
pub(crate) use values::{Drawer, Purpose};

use super::resolve::catalog_entry;
use super::trial::{Step, Trial};
use crate::side::{Build, Call};
use crate::spec::{Arguments, Case, Fill, Problem, StateSource};
use crate::value::{Answer, Args, DType, Fault, Kind, Map, Mode, Tensor, Value};

/// Calls one of a script's `*_fn` functions with a seed.
pub(crate) type Factory<'a> = dyn FnMut(&str, u64) -> Answer<Value> + 'a;

/// The trial without its state and upstream gradients, which need the reference. With no seed, its
/// tensors are placeholders.
pub(crate) fn draw_trial(
    case: &Case,
    dtype: DType,
    seed: Option<Seed>,
    factory: &mut Factory<'_>,
) -> Answer<Result<Trial, Problem>> {
    let mut made = |function: &Option<crate::spec::Lined<String>>| {
        let seed = |name: &str| seed.map_or(0, |seed| seed.with(name).number());
        function.as_ref().map(|name| factory(&name.value, seed(&name.value))).transpose()
    };
    let made = Made {
        args: made(&case.constructor_args_fn)?,
        inputs: made(&case.input_fn)?,
        target: made(&case.target_fn)?,
    };
    Ok(assemble(case, dtype, seed, &made))
}

/// What the `*_fn` keys gave.
struct Made {
    args: Option<Value>,
    inputs: Option<Value>,
    target: Option<Value>,
}

fn assemble(case: &Case, dtype: DType, seed: Option<Seed>, made: &Made) -> Result<Trial, Problem> {
    let signature = catalog_entry(case).map(|entry| &entry.constructor);
    let constructor =
        |given: &Arguments| Drawer::new(case, dtype, seed).args(given, "constructor_args", signature);

    let mut build = Build::new(case.kind, &case.target.value, dtype);
    build.args = match &made.args {
        None => constructor(&case.constructor)?,
        Some(made) => {
            let mut drawer = Drawer::new(case, dtype, seed);
            let mut keywords = drawer.args(&case.constructor, "constructor_args", None)?.values;
            let made = in_case_type(made, dtype, false);
            let positional = if let Value::Map(named) = made {
                keywords.extend(named);
                Vec::new()
            } else {
                spread(made)
            };
            drawer.bound(Args::new(positional, keywords), signature, case.line, |_| None)?
        }
    };
    build.script = case.script.as_ref().map(|script| script.value.clone());
    build.seed = seed.map_or(0, |seed| seed.with("build").number());

    // Every step has the same shapes, so one placeholder step stands for all.
    let modes = case.steps.iter().enumerate().take(if seed.is_some() { usize::MAX } else { 1 });
    let steps = modes.map(|(i, mode)| draw_step(case, dtype, seed.map(|seed| seed.with(i)), *mode, made));
    Ok(Trial {
        build,
        reference_args: case.reference_constructor.as_ref().map(constructor).transpose()?,
        shares_state: case.state.value != StateSource::Initial,
        watches_parameters: true,
        layout: case.layout,
        steps: steps.collect::<Result<_, _>>()?,
    })
}

fn draw_step(
    case: &Case,
    dtype: DType,
    seed: Option<Seed>,
    mode: Option<Mode>,
    made: &Made,
) -> Result<Step, Problem> {
    let mut drawer = Drawer::new(case, dtype, seed);
    let inputs = match &made.inputs {
        Some(made) => spread(in_case_type(made, dtype, true)),
        None => drawer.values(&case.inputs, "inputs", Purpose::Input)?,
    };
    drawer.remember("inputs", &Value::List(inputs.clone()));
    let target = match (&made.target, &case.loss_target) {
        (Some(made), _) => Some(in_case_type(made, dtype, false)),
        (None, recipe) => {
            recipe.as_ref().map(|recipe| drawer.value(recipe, "target", Purpose::Argument)).transpose()?
        }
    };
    let extra = drawer.values(&case.extra_args, "extra_args", Purpose::Argument)?;
    let kwargs = drawer.named(
        case.kwargs.iter().map(|(key, recipe)| (key, &recipe.value)),
        "kwargs",
        Purpose::Argument,
    )?;

    let groups = [
        ("inputs", Value::List(inputs.clone())),
        ("target", target.clone().unwrap_or_default()),
        ("extra_args", Value::List(extra.clone())),
        ("kwargs", Value::Map(kwargs.clone())),
    ];
    let labels = groups.iter().flat_map(|(group, value)| value.tensors(group)).map(|(label, _)| label);

    let calls_forward = ["", "forward"].contains(&case.call.as_str());
    let signature = catalog_entry(case).filter(|_| calls_forward).map(|entry| &entry.call);
    let args = Args::new(inputs.into_iter().chain(target).chain(extra), kwargs);
    let args = drawer.bound(args, signature, case.line, |key| Some(case.kwargs.get(key)?.line))?;
    let labels: Map<String> = args.tensors().into_iter().map(|(name, _)| name).zip(labels).collect();

    let seed = seed.map_or(0, |seed| seed.with("call").number());
    let call = Call { path: case.call.clone(), args, mode, grad: !case.no_grad, seed, ..Call::default() };
    Ok(Step { call, labels, upstream: None })
}

/// A function's result as a list of arguments.
fn spread(made: Value) -> Vec<Value> {
    made.items().map_or_else(|| vec![made.clone()], <[Value]>::to_vec)
}

fn in_case_type(made: &Value, dtype: DType, gradients: bool) -> Value {
    let mut done: Vec<(Tensor, Tensor)> = Vec::new();
    let converted = made.map_tensors(&mut |tensor| {
        if let Some((_, same)) = done.iter().find(|(original, _)| original.is_same(tensor)) {
            return Ok(same.clone());
        }
        let own = tensor.dtype();
        let dtype = if own.is_complex() {
            dtype.complex()
        } else if own.is_floating() {
            dtype
        } else {
            own
        };
        let converted = tensor
            .cast(dtype)
            .duplicate()
            .with_requires_grad(own.is_floating() && (gradients || tensor.requires_grad()));
        done.push((tensor.clone(), converted.clone()));
        Ok(converted)
    });
    converted.expect("converting cannot fail")
}

/// One gradient for each floating tensor of the reference's `output`.
pub(crate) fn draw_upstream(case: &Case, output: &Value, dtype: DType, seed: Seed) -> Answer<Vec<Tensor>> {
    let outputs = output.floating_tensors();
    let Some(given) = &case.grad_output else {
        let normal = Fill::Normal { mean: 0.0, std: 1.0 };
        return outputs
            .iter()
            .enumerate()
            .map(|(i, t)| seed.with(i).tensor(t.dtype(), t.shape(), normal))
            .collect();
    };
    let values = Drawer::new(case, dtype, Some(seed)).values(&given.value, "grad_output", Purpose::Argument);
    let gradients: Vec<Tensor> = Value::List(values.map_err(Fault::broke)?).to()?;
    let fits = gradients.len() == outputs.len()
        && gradients.iter().zip(&outputs).all(|(g, t)| g.shape() == t.shape());
    if !fits {
        let shapes = |tensors: Vec<&Tensor>| tensors.iter().map(|t| t.shape().to_vec()).collect::<Vec<_>>();
        return Err(Fault::broke(format_args!(
            "`grad_output` has the shapes {:?}, but the output's floating tensors have {:?}",
            shapes(gradients.iter().collect()),
            shapes(outputs)
        )));
    }
    Ok(gradients.iter().zip(outputs).map(|(gradient, output)| gradient.cast(output.dtype())).collect())
}

/// The state that the catalog gives a module, for a reference that does not show its own.
pub(crate) fn catalog_state(case: &Case, build: &Build) -> Option<crate::State> {
    catalog_entry(case).filter(|entry| entry.kind == Kind::Module)?.state(&build.args, build.dtype).ok()
}
