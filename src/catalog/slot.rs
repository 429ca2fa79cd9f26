//! The parameters and buffers of a module, before any exists.

use super::given::Given;
use super::shaped::{Shaped, Size};
use crate::value::{Answer, DType, Fault, State, join_path};

/// More tensors than this, in a state or an output, are not listed.
const MOST_TENSORS: Size = 100_000;

#[derive(Clone)]
pub(super) struct Slot {
    pub name: String,
    /// False where PyTorch holds `None`, as for the bias with `bias=False`.
    pub present: bool,
    shape: Vec<Size>,
    /// `None` for the module's floating type.
    dtype: Option<DType>,
    trained: bool,
}

pub(super) fn parameter(name: &str, shape: &[Size]) -> Slot {
    Slot { name: name.to_owned(), present: true, shape: shape.to_vec(), dtype: None, trained: true }
}

pub(super) fn buffer(name: &str, shape: &[Size]) -> Slot {
    Slot { trained: false, ..parameter(name, shape) }
}

/// The weight and bias of a `Linear` at `path`.
pub(super) fn dense(path: &str, inputs: Size, outputs: Size, bias: bool) -> Vec<Slot> {
    let bias = parameter(&join_path(path, "bias"), &[outputs]).only_if(bias);
    vec![parameter(&join_path(path, "weight"), &[outputs, inputs]), bias]
}

/// The state of a module, as the one that holds it at `path` names it.
pub(super) fn nested(path: &str, part: &Given) -> Answer<Vec<Slot>> {
    let slots = part.slots().map_err(|fault| fault.about(format_args!("{path} ({})", part.entry.name)))?;
    Ok(slots.into_iter().map(|slot| Slot { name: join_path(path, &slot.name), ..slot }).collect())
}

/// A count of tensors, if it is small enough to list them.
pub(super) fn listable(count: Size) -> Answer<usize> {
    if count > MOST_TENSORS {
        return Err(Fault::unsupported(format_args!("{count} tensors are more than {MOST_TENSORS}")));
    }
    Ok(count.max(0) as usize)
}

pub(super) fn placeholders(slots: Vec<Slot>, dtype: DType) -> Answer<State> {
    let tensors = slots.into_iter().filter(|slot| slot.present).map(|slot| {
        let shaped = Shaped { dtype: slot.dtype.unwrap_or(dtype), shape: slot.shape };
        let tensor = shaped.placeholder().map_err(|fault| fault.about(&slot.name))?;
        Ok((slot.name, tensor.with_requires_grad(slot.trained)))
    });
    tensors.collect()
}

impl Slot {
    pub fn only_if(self, present: bool) -> Self {
        Self { present, ..self }
    }

    /// A floating type gives way to the module's.
    pub fn typed(self, dtype: DType) -> Self {
        if dtype.is_floating() { self } else { self.exactly(dtype) }
    }

    pub fn exactly(self, dtype: DType) -> Self {
        Self { dtype: Some(dtype), ..self }
    }
}

impl Given<'_> {
    /// The buffer that keeps a tensor given to the constructor.
    pub(super) fn kept(&self, name: &str) -> Answer<Slot> {
        Ok(match self.optional::<Shaped>(name)? {
            Some(tensor) => buffer(name, &tensor.shape).typed(tensor.dtype),
            None => buffer(name, &[]).only_if(false),
        })
    }
}
