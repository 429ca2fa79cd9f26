//! One draw of a plan: all that a side needs to run it.

use super::ties::Replacements;
use super::{Focus, Key, ModelRun, Part};
use crate::side::{Build, Call};
use crate::value::{Answer, Args, DType, Layout, Map, Precision, State, Tensor, Value};

/// Its tensors are row-major. `layout` is applied on their way to a side.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Trial {
    /// As the subject gets it, but with the reference's state names.
    pub build: Build,
    /// From `cpp_constructor_args`.
    pub reference_args: Option<Args>,
    /// With `state: initial`, the subject keeps its own state, and `build.state` is the reference's.
    pub shares_state: bool,
    /// Whether parameters are read back after each call. State that has a buffer always is.
    pub reads_parameters: bool,
    /// With `quantized`, what the subject is given. `build.state` is then what it holds after rounding that.
    pub original_state: Option<State>,
    /// The subject's arithmetic, if that is coarser than the type.
    pub precision: Option<Precision>,
    pub layout: Layout,
    pub steps: Vec<Step>,
    pub focus: Focus,
    pub model: Option<ModelRun>,
    /// What the user should know of how it was drawn.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Step {
    pub call: Call,
    /// What the spec calls each tensor argument (`inputs.0`, `target`), by the name that sides know.
    pub labels: Map<String>,
    /// One gradient for each floating tensor of the output; `None` for no backward pass.
    pub upstream: Option<Vec<Tensor>>,
    /// With `select`, the shapes of the tensors in that part of the reference's output, once they are known.
    pub selected_shapes: Option<Vec<Vec<usize>>>,
}

impl Step {
    pub fn new(call: Call, labels: Map<String>) -> Self {
        Self { call, labels, upstream: None, selected_shapes: None }
    }

    /// Whether an argument is a part of what the step before returned.
    pub fn takes_result(&self) -> bool {
        self.call.args.values.values().any(Value::names_result)
    }

    /// The tensor arguments by label.
    pub fn arguments(&self) -> Map<Tensor> {
        let tensors = self.call.args.tensors().into_iter();
        tensors
            .map(|(name, tensor)| (self.labels.get(&name).cloned().unwrap_or(name), tensor.clone()))
            .collect()
    }

    pub fn names(&self) -> Names {
        Names(self.arguments().into_iter().filter(|(_, tensor)| tensor.requires_grad()).collect())
    }
}

/// Spells the keys of one step for files, where no two may be alike. A parameter can have the name of an
/// argument, as `inputs.0`. Its gradient is then `grad.state.inputs.0`.
pub(crate) struct Names(Map<Tensor>);

impl Names {
    /// The key under a name of its own.
    pub fn unique(&self, key: &Key) -> Key {
        match key.part == Part::ParameterGradient && self.0.contains_key(&key.path) {
            true => key.part.at(format!("state.{}", key.path)),
            false => key.clone(),
        }
    }

    /// The key of a gradient, from the path of its [`unique`](Self::unique) name.
    pub fn gradient(&self, path: &str) -> Key {
        if self.0.contains_key(path) {
            return Part::ArgumentGradient.at(path);
        }
        let parameter = path.strip_prefix("state.").filter(|name| self.0.contains_key(*name));
        Part::ParameterGradient.at(parameter.unwrap_or(path))
    }
}

/// Where in a trial a tensor is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place<'a> {
    Constructor,
    State,
    /// With its label.
    Argument(&'a str),
    Upstream,
}

impl Trial {
    /// With all of its outputs compared, in row-major order.
    pub fn new(build: Build, steps: Vec<Step>) -> Self {
        Self {
            build,
            reference_args: None,
            shares_state: true,
            reads_parameters: false,
            original_state: None,
            precision: None,
            layout: Layout::Contiguous,
            steps,
            focus: Focus::default(),
            model: None,
            notes: Vec::new(),
        }
    }

    /// The trial with each tensor replaced. Those that were one tensor stay so.
    pub fn map_tensors(&self, change: &mut dyn FnMut(Place<'_>, &Tensor) -> Answer<Tensor>) -> Answer<Self> {
        let mut replacements = Replacements::default();
        let mut once = |place: Place<'_>, tensor: &Tensor| {
            let changed = replacements.of(tensor, || change(place, tensor));
            changed.map(|changed| changed.with_requires_grad(tensor.requires_grad()))
        };

        let mut trial = self.clone();
        for args in std::iter::once(&mut trial.build.args).chain(&mut trial.reference_args) {
            *args = args.map_tensors(&mut |tensor| once(Place::Constructor, tensor))?;
        }
        for tensor in trial.build.state.iter_mut().flat_map(|state| state.values_mut()) {
            *tensor = once(Place::State, tensor)?;
        }
        for step in &mut trial.steps {
            let mut labels = step.arguments().into_keys();
            let mut argument =
                |tensor: &Tensor| once(Place::Argument(&labels.next().unwrap_or_default()), tensor);
            step.call.args = step.call.args.map_tensors(&mut argument)?;
            for tensor in step.upstream.iter_mut().flatten() {
                *tensor = once(Place::Upstream, tensor)?;
            }
        }
        Ok(trial)
    }

    /// The same numbers in f64.
    pub fn widened(&self) -> Answer<Self> {
        self.widened_where(&|_, _| true)
    }

    /// The trial for the exact run. Its state stays in the case's type, because a side widens that as it
    /// loads it, and so the harness needs no second copy of a model.
    pub fn for_exact_run(&self) -> Answer<Self> {
        let dtype = self.build.dtype;
        let is_left = |place: Place<'_>, tensor: &Tensor| place == Place::State && tensor.dtype() == dtype;
        let mut trial = self.for_reference().widened_where(&|place, tensor| !is_left(place, tensor))?;
        trial.build.exact = true;
        Ok(trial)
    }

    fn widened_where(&self, widens: &dyn Fn(Place<'_>, &Tensor) -> bool) -> Answer<Self> {
        let mut trial = self.map_tensors(&mut |place, tensor| {
            Ok(if widens(place, tensor) { tensor.cast(tensor.dtype().widened()) } else { tensor.clone() })
        })?;
        trial.build.dtype = trial.build.dtype.widened();
        // A call may name a type, as in `sum(x, dtype=f32)`.
        for named in trial.steps.iter_mut().filter_map(|step| step.call.args.values.get_mut("dtype")) {
            if let Some(dtype) = named.to::<String>().ok().and_then(|name| DType::from_name(&name)) {
                *named = dtype.widened().name().into();
            }
        }
        Ok(trial)
    }

    /// The trial with its arguments and parameters in its layout.
    pub fn laid_out(&self) -> Answer<Self> {
        self.map_tensors(&mut |place, tensor| match place {
            Place::Argument(_) => Ok(self.layout.apply(tensor)),
            Place::State if tensor.requires_grad() => Ok(self.layout.apply(tensor)),
            _ => Ok(tensor.clone()),
        })
    }

    /// The trial with other seeds for whatever a side itself draws while it is called.
    pub fn reseeded(&self, salt: u64) -> Self {
        let mut trial = self.clone();
        trial.steps.iter_mut().for_each(|step| step.call.seed ^= salt);
        trial
    }

    /// The trial with sides asked to tap each submodule, or not to.
    pub fn with_trace(mut self, trace: bool) -> Self {
        self.steps.iter_mut().for_each(|step| step.call.trace = trace);
        self
    }

    /// The trial up to and including the step at `index`.
    pub fn until(&self, index: usize) -> Self {
        let mut trial = self.clone();
        trial.steps.truncate(index + 1);
        trial
    }

    /// Reading a large model's state back takes far longer than running the model, so it is avoided where
    /// nothing could come of it.
    pub fn reads_state(&self) -> bool {
        let only_parameters = |state: &State| !state.is_empty() && state.values().all(Tensor::requires_grad);
        self.model.is_none()
            && (self.reads_parameters || !self.build.state.as_ref().is_some_and(only_parameters))
    }

    /// The type whose rounding the subject may have.
    pub fn arithmetic(&self) -> DType {
        self.precision.map_or(self.build.dtype, Precision::like)
    }

    /// The trial as it was before the subject rounded its state.
    pub fn unquantized(&self) -> Self {
        let mut trial = self.clone();
        trial.build.state = trial.original_state.take().or(trial.build.state);
        trial
    }

    /// Whether each run takes so long that the reference should be asked only what is needed.
    pub fn is_large(&self) -> bool {
        self.build.state.iter().flat_map(State::values).map(Tensor::numel).sum::<usize>() > 50_000_000
    }

    pub fn is_traced(&self) -> bool {
        self.steps.iter().any(|step| step.call.trace)
    }

    pub fn reference_constructor(&self) -> &Args {
        self.reference_args.as_ref().unwrap_or(&self.build.args)
    }

    /// What the reference is given.
    pub fn for_reference(&self) -> Self {
        let mut trial = self.clone();
        if let Some(args) = trial.reference_args.take() {
            trial.build.args = args;
        }
        trial
    }

    /// What the subject is given. It has seeds of its own, so that two sides with one generator cannot
    /// hide that a module is random.
    pub fn for_subject(&self) -> Self {
        let mut trial = self.unquantized().reseeded(1).with_trace(false);
        trial.build.state = trial.build.state.filter(|_| self.shares_state && self.model.is_none());
        trial.model.iter_mut().for_each(|run| run.as_a_port = true);
        trial
    }
}
