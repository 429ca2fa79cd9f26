//! From a plan to a trial: every tensor is drawn, read or transformed here, once for both sides.

mod disturb;
mod dtype;
mod headers;
mod seed;
mod state;
mod values;

pub(super) use dtype::case_dtype;
use headers::opened;
pub(crate) use seed::Seed;
pub(crate) use state::replaced;
pub(super) use values::{Drawer, Purpose};

use super::ties::Replacements;
use super::{Focus, Plan, StateOrigin, Step, Trial, places_under};
use crate::side::{Build, Call};
use crate::spec::{Arguments, Case, Fill, Lined, Origin, Problem, Recipe, StepKeys};
use crate::value::{Answer, Args, DType, Fault, Kind, Map, Mode, Tensor, Value, join_path};

/// Calls one of a script's `*_fn` functions.
pub(crate) type Factory<'a> = dyn FnMut(&Build) -> Answer<Value> + 'a;

/// What the `*_fn` keys gave.
struct Made {
    args: Option<Value>,
    inputs: Option<Value>,
    target: Option<Value>,
    keywords: Map<Value>,
}

/// The recipes of a call's arguments.
pub(super) fn call_recipes(case: &Case) -> impl Iterator<Item = &Recipe> {
    let keywords = case.kwargs.values().map(|keyword| &keyword.value);
    let own = case.inputs.iter().chain(&case.loss_target).chain(&case.extra_args).chain(keywords);
    own.chain(case.step_keys.iter().flat_map(StepKeys::recipes))
}

impl Plan {
    /// A trial without its state and upstream gradients, whose shapes only the reference knows. With no
    /// seed, its tensors are placeholders and it has one step, unless its steps have keys of their own.
    pub fn draw(&self, seed: Option<Seed>, factory: &mut Factory<'_>) -> Answer<Trial> {
        self.draw_or_refuse(seed, factory)?.map_err(Fault::broke)
    }

    /// The outer error is a function's, and the inner one the spec's.
    pub(super) fn draw_or_refuse(
        &self,
        seed: Option<Seed>,
        factory: &mut Factory<'_>,
    ) -> Answer<Result<Trial, Problem>> {
        let case = &self.case;
        if let (Some(model), Some(seed)) = (&case.model, seed) {
            return self.draw_model(model, seed, factory).map(Ok);
        }
        let mut made = |function: &Option<Lined<String>>| {
            let Some(Lined { value: name, .. }) = function else { return Ok(None) };
            let (script, seed) =
                (self.target.script.clone(), seed.map_or(0, |seed| seed.with(name).number()));
            factory(&Build { script, seed, ..Build::new(Kind::Function, name, self.dtype) }).map(Some)
        };
        let (args, inputs, target) =
            (made(&case.constructor_args_fn)?, made(&case.input_fn)?, made(&case.target_fn)?);
        let keywords = match (&case.kwargs_fn, made(&case.kwargs_fn)?) {
            (_, Some(Value::Map(keywords))) => keywords,
            (Some(Lined { line, value: name }), Some(other)) if seed.is_some() => {
                let message = format!("`{name}` must return the keywords as a dict, but returned {other}");
                return Ok(Err(Problem::at(&case.source, *line, message)));
            }
            _ => Map::new(),
        };
        Ok(self.assemble(seed, &Made { args, inputs, target, keywords }))
    }

    /// Whether a function of the script makes some of the arguments.
    pub(super) fn calls_functions(&self) -> bool {
        let case = &self.case;
        [&case.constructor_args_fn, &case.input_fn, &case.target_fn, &case.kwargs_fn]
            .iter()
            .any(|function| function.is_some())
    }

    fn assemble(&self, seed: Option<Seed>, made: &Made) -> Result<Trial, Problem> {
        let (case, dtype) = (&self.case, self.dtype);
        let signature = self.target.entry.map(|entry| &entry.constructor);
        let constructor =
            |given: &Arguments| Drawer::new(case, dtype, seed).args(given, "constructor_args", signature);

        let mut build = self.target.build(dtype);
        build.args = match &made.args {
            None => constructor(&case.constructor)?,
            Some(made) => {
                let mut drawer = Drawer::new(case, dtype, seed);
                let mut keywords = drawer.args(&case.constructor, "constructor_args", None)?.values;
                let positional = match in_case_type(made, dtype, false) {
                    Value::Map(named) => {
                        keywords.extend(named);
                        Vec::new()
                    }
                    other => as_arguments(other),
                };
                drawer.bound(Args::new(positional, keywords), signature, case.line, |_| None)?
            }
        };
        build.seed = seed.map_or(0, |seed| seed.with("build").number());

        let count = if seed.is_some() || self.has_varied_steps() { self.steps } else { 1 };
        let steps = (0..count).map(|i| self.draw_step(i, seed.map(|seed| seed.with(i)), made));
        let reference_args = case.reference_constructor.as_ref().map(constructor).transpose()?;
        let mut trial = self.trial(build, reference_args, steps.collect::<Result<_, _>>()?);
        for i in 1..count {
            trial.steps[i - 1].call.keeps_output = trial.steps[i].takes_result();
        }
        if let Some(mask) = case.mask.as_ref().filter(|_| seed.is_some() || !self.calls_functions()) {
            trial
                .focus
                .check_mask(&trial.steps)
                .map_err(|fault| Problem::at(&case.source, mask.line, fault))?;
        }
        Ok(trial.with_trace(self.traced))
    }

    /// The trial with these parts, which were drawn or recorded.
    pub fn trial(&self, build: Build, reference_args: Option<Args>, steps: Vec<Step>) -> Trial {
        let mask = self.case.mask.as_ref().map(|mask| mask.value.clone());
        Trial {
            reference_args,
            shares_state: self.state != StateOrigin::Initial,
            reads_parameters: self.reads_parameters,
            layout: self.case.layout,
            precision: self.precision.filter(|precision| precision.is_coarser_than(build.dtype)),
            focus: Focus { select: self.case.select.clone(), mask },
            ..Trial::new(build, steps)
        }
    }

    /// The call of a step with these parts, which were drawn or recorded.
    pub fn call(&self, args: Args, mode: Option<Mode>, seed: u64) -> Call {
        Call {
            path: self.target.call.clone(),
            args,
            mode,
            grad: self.criteria.backward,
            seed,
            ..Call::default()
        }
    }

    fn draw_step(&self, index: usize, seed: Option<Seed>, made: &Made) -> Result<Step, Problem> {
        let (case, dtype, no_keys) = (&self.case, self.dtype, StepKeys::default());
        let own = case.step_keys.get(index).unwrap_or(&no_keys);
        let mut drawer = Drawer::new(case, dtype, seed);
        drawer.has_step_before = index > 0;
        let inputs = match (&own.inputs, &made.inputs) {
            (None, Some(made)) => as_arguments(in_case_type(made, dtype, true)),
            (own, _) => drawer.values(own.as_ref().unwrap_or(&case.inputs), "inputs", Purpose::Input)?,
        };
        drawer.remember("inputs", &Value::List(inputs.clone()));
        let target = match (own.loss_target.as_ref().or(case.loss_target.as_ref()), &made.target) {
            (Some(recipe), _) => Some(drawer.value(recipe, "target", Purpose::Argument)?),
            (None, made) => made.as_ref().map(|made| in_case_type(made, dtype, false)),
        };
        let extra = own.extra_args.as_ref().unwrap_or(&case.extra_args);
        let extra = drawer.values(extra, "extra_args", Purpose::Argument)?;
        let made_keywords = Value::Map(if own.kwargs.is_some() { Map::new() } else { made.keywords.clone() });
        let made_keywords = in_case_type(&made_keywords, dtype, false);
        drawer.remember("kwargs", &made_keywords);
        let mut kwargs: Map<Value> = made_keywords.to().expect("converting keeps a map a map");
        let written = own.kwargs.as_ref().unwrap_or(&case.kwargs);
        kwargs.extend(drawer.named(
            written.iter().map(|(key, it)| (key, &it.value)),
            "kwargs",
            Purpose::Argument,
        )?);

        let groups = [
            ("inputs", Value::List(inputs.clone())),
            ("target", target.clone().unwrap_or_default()),
            ("extra_args", Value::List(extra.clone())),
            ("kwargs", Value::Map(kwargs.clone())),
        ];
        let labels = groups.iter().flat_map(|(group, value)| value.tensors(group)).map(|(label, _)| label);

        let path = own.call.as_ref().unwrap_or(&self.target.call);
        let signature =
            self.target.entry.filter(|_| ["", "forward"].contains(&path.as_str())).map(|it| &it.call);
        let args = Args::new(inputs.into_iter().chain(target).chain(extra), kwargs);
        let args =
            drawer.bound(args, signature, own.line.max(case.line), |key| Some(written.get(key)?.line))?;
        let labels = args.tensors().into_iter().map(|(name, _)| name).zip(labels).collect();
        let call = self.call(args, case.steps[index], seed.map_or(0, |seed| seed.with("call").number()));
        Ok(Step::new(Call { path: path.clone(), ..call }, labels))
    }

    /// One gradient for each floating tensor of the reference's `output`. Places under the mask get none.
    pub fn draw_upstream(
        &self,
        trial: &Trial,
        index: usize,
        output: &Value,
        seed: Seed,
    ) -> Answer<Vec<Tensor>> {
        let mask = trial.focus.mask_of(&trial.steps[index]).map(|mask| trial.focus.selected_mask(&mask));
        let masked = |gradient: Tensor| match mask.as_ref().and_then(|mask| places_under(mask, &gradient)) {
            Some(places) => places.cleared(&gradient),
            None => gradient,
        };
        let upstream = self.whole_upstream(output, seed)?.into_iter().map(masked);
        let ranking =
            self.target.called_entry().and_then(|entry| entry.ranking(&trial.steps[index].call.args));
        match ranking.filter(|ranking| !ranking.is_sorted) {
            Some(ranking) => upstream.map(|gradient| even_along(ranking.axis, &gradient)).collect(),
            None => Ok(upstream.collect()),
        }
    }

    fn whole_upstream(&self, output: &Value, seed: Seed) -> Answer<Vec<Tensor>> {
        let outputs = output.floating_tensors();
        let Some(given) = &self.case.grad_output else {
            let normal = Fill::Normal { mean: 0.0, std: 1.0 };
            let each = outputs.iter().enumerate();
            return each.map(|(i, it)| seed.with(i).tensor(it.dtype(), it.shape(), normal)).collect();
        };
        let mut drawer = Drawer::new(&self.case, self.dtype, Some(seed));
        let values = drawer.values(&given.value, "grad_output", Purpose::Argument).map_err(Fault::broke)?;
        let gradients: Vec<Tensor> = Value::List(values).to()?;
        let written: Vec<_> = gradients.iter().map(Tensor::shape).collect();
        let needed: Vec<_> = outputs.iter().map(|output| output.shape()).collect();
        if written != needed {
            return Err(Fault::broke(format_args!(
                "`grad_output` has the shapes {written:?}, but the output's floating tensors have {needed:?}"
            )));
        }
        Ok(gradients.iter().zip(outputs).map(|(gradient, output)| gradient.cast(output.dtype())).collect())
    }

    /// The labels of the tensor arguments whose values the spec chose exactly.
    pub fn written_arguments(&self) -> Vec<String> {
        fn collect(recipe: &Recipe, label: String, labels: &mut Vec<String>) {
            match recipe {
                Recipe::List(items) | Recipe::Tuple(items) => {
                    items
                        .iter()
                        .enumerate()
                        .for_each(|(i, item)| collect(item, join_path(&label, i), labels));
                }
                Recipe::Map(items) => {
                    items.iter().for_each(|(key, item)| collect(item, join_path(&label, key), labels));
                }
                Recipe::Tensor(tensor) => match tensor.origin {
                    Origin::Drawn { fill: Fill::Normal { .. } | Fill::Uniform { .. }, .. }
                    | Origin::File { .. } => {}
                    _ => labels.push(label),
                },
                Recipe::Plain(_) | Recipe::Module(_) | Recipe::Result(_) => {}
            }
        }
        let case = &self.case;
        let mut labels = Vec::new();
        let own = StepKeys {
            inputs: Some(case.inputs.clone()),
            loss_target: case.loss_target.clone(),
            extra_args: Some(case.extra_args.clone()),
            kwargs: Some(case.kwargs.clone()),
            ..StepKeys::default()
        };
        for keys in std::iter::once(&own).chain(&case.step_keys) {
            for (group, recipes) in [("inputs", &keys.inputs), ("extra_args", &keys.extra_args)] {
                let each = recipes.iter().flatten().enumerate();
                each.for_each(|(i, recipe)| collect(recipe, join_path(group, i), &mut labels));
            }
            keys.loss_target.iter().for_each(|recipe| collect(recipe, "target".to_owned(), &mut labels));
            let keywords = keys.kwargs.iter().flatten();
            keywords.for_each(|(key, recipe)| collect(&recipe.value, join_path("kwargs", key), &mut labels));
        }
        labels
    }
}

/// The first slice throughout, for an output that each side may order in its own way.
fn even_along(axis: usize, gradient: &Tensor) -> Answer<Tensor> {
    let mut strides = gradient.strides().to_vec();
    strides.get_mut(axis).into_iter().for_each(|stride| *stride = 0);
    let (storage, offset) = (gradient.storage().clone(), gradient.offset());
    Ok(Tensor::view_of(storage, gradient.dtype(), gradient.shape(), &strides, offset)?.duplicate())
}

/// A function may return a list of arguments, or a single one.
fn as_arguments(made: Value) -> Vec<Value> {
    made.items().map_or_else(|| vec![made.clone()], <[Value]>::to_vec)
}

/// A copy of what a function made, with its floating tensors in the case's type.
fn in_case_type(made: &Value, dtype: DType, gradients: bool) -> Value {
    let mut replacements = Replacements::default();
    let converted = made.map_tensors(&mut |tensor| {
        replacements.of(tensor, || {
            let own = tensor.dtype();
            let dtype = match own {
                _ if own.is_complex() => dtype.complex(),
                _ if own.is_floating() => dtype,
                _ => own,
            };
            let requires_grad = own.is_floating() && (gradients || tensor.requires_grad());
            Ok(tensor.cast(dtype).duplicate().with_requires_grad(requires_grad))
        })
    });
    converted.expect("converting cannot fail")
}
