//! The backward pass across the layers of a graph. A tracked tensor is known by its memory, which is
//! its alone.

use std::collections::HashMap;
use std::sync::Arc;

use num_complex::Complex64;

use crate::script::Selection;
use crate::side::{CallId, Host, InstanceId, NoHost, Side};
use crate::value::{Answer, Fault, Map, Storage, Tensor, Value};

#[derive(Default)]
pub(super) struct Tape {
    steps: Vec<Step>,
}

pub(super) struct Step {
    pub rule: Rule,
    pub arguments: Map<Tensor>,
    pub output: Value,
}

pub(super) enum Rule {
    Layer {
        name: String,
        instance: InstanceId,
        call: CallId,
        state: Map<Tensor>,
    },
    Delegated(CallId),
    Tap(String),
    /// A cast, or a selection.
    Derived(Option<Selection>),
}

#[derive(Default)]
pub(super) struct Sums(HashMap<*const Storage, Tensor>);

impl Sums {
    pub fn take(&mut self, tensor: &Tensor) -> Option<Tensor> {
        self.0.remove(&Arc::as_ptr(tensor.storage()))
    }

    fn add(&mut self, tensor: &Tensor, gradient: &Tensor) -> Answer<()> {
        if !tensor.requires_grad() {
            return Ok(());
        }
        if gradient.shape() != tensor.shape() {
            return Err(Fault::broke(format_args!("{gradient} was given as the gradient of {tensor}")));
        }
        let sum = match self.take(tensor) {
            None => gradient.cast(tensor.dtype()),
            Some(sum) => {
                let terms = sum.numbers().into_iter().zip(gradient.numbers());
                Tensor::from_numbers(sum.dtype(), sum.shape(), terms.map(|(a, b)| a + b))?
            }
        };
        self.0.insert(Arc::as_ptr(tensor.storage()), sum);
        Ok(())
    }

    fn add_named(&mut self, tensors: &Map<Tensor>, gradients: &Map<Tensor>) -> Answer<()> {
        gradients.iter().try_for_each(|(name, gradient)| {
            let unknown = || Fault::broke(format_args!("a gradient was given for the unknown `{name}`"));
            self.add(tensors.get(name).ok_or_else(unknown)?, gradient)
        })
    }
}

impl Tape {
    /// Gives the step's output, tracked.
    pub fn record(&mut self, mut step: Step) -> Answer<Value> {
        let track = |tensor: &Tensor| tensor.relocated().with_requires_grad(tensor.dtype().is_floating());
        step.output = step.output.map_tensors(&mut |tensor| Ok(track(tensor)))?;
        let output = step.output.clone();
        self.steps.push(step);
        Ok(output)
    }

    pub fn instances(&self) -> impl Iterator<Item = InstanceId> {
        self.steps.iter().filter_map(|step| match step.rule {
            Rule::Layer { instance, .. } => Some(instance),
            _ => None,
        })
    }

    /// `None` if a layer on the way has no backward pass.
    pub fn backward(
        &self,
        outputs: &[Tensor],
        upstream: &[Tensor],
        side: &mut dyn Side,
        host: &mut dyn Host,
    ) -> Answer<Option<Sums>> {
        let mut sums = Sums::default();
        outputs.iter().zip(upstream).try_for_each(|(output, gradient)| sums.add(output, gradient))?;
        for step in self.steps.iter().rev() {
            let mut reached = false;
            let gradient = step.output.map_tensors(&mut |output| {
                let sum = sums.take(output).inspect(|_| reached = true);
                sum.map_or_else(|| Tensor::placeholder(output.dtype(), output.shape()), Ok)
            })?;
            if !reached {
                continue;
            }
            let gradient = gradient.map_tensors(&mut |tensor| Ok(dense(tensor)))?;
            let upstream: Vec<_> = gradient.floating_tensors().into_iter().cloned().collect();
            let gradients = match &step.rule {
                Rule::Layer { name, call, state, .. } => {
                    let found =
                        side.backward(*call, &upstream, &mut NoHost).map_err(|fault| fault.about(name))?;
                    let Some(found) = found else { return Ok(None) };
                    sums.add_named(state, &found.parameters)?;
                    found.arguments
                }
                Rule::Delegated(call) => host.delegate_backward(*call, &upstream)?,
                Rule::Tap(name) => {
                    named_tensors(&host.tap(&format!("{name}:grad"), &gradient)?.unwrap_or(gradient))
                }
                Rule::Derived(None) => named_tensors(&gradient),
                Rule::Derived(Some(selection)) => {
                    named_tensors(&scatter(selection, &upstream[0], &step.arguments[0])?.into())
                }
            };
            sums.add_named(&step.arguments, &gradients)?;
        }
        Ok(Some(sums))
    }
}

fn dense(tensor: &Tensor) -> Tensor {
    if tensor.is_contiguous() { tensor.clone() } else { tensor.duplicate() }.with_requires_grad(false)
}

pub(super) fn named_tensors(value: &Value) -> Map<Tensor> {
    value.tensors("").into_iter().map(|(name, tensor)| (name, tensor.clone())).collect()
}

fn scatter(Selection { runs, length }: &Selection, gradient: &Tensor, source: &Tensor) -> Answer<Tensor> {
    let mut sums = vec![Complex64::ZERO; source.numel()];
    for (index, number) in gradient.numbers().into_iter().enumerate() {
        sums[runs[index / length] * length + index % length] += number;
    }
    Tensor::from_numbers(source.dtype(), source.shape(), sums)
}
