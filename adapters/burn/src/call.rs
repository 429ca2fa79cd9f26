//! One call of a model: the case's tensors as burn's, and the way back for their gradients.

use std::any::Any;
use std::cell::RefCell;
use std::collections::HashSet;
use std::ops::Deref;

use burn::prelude::*;
use burn::tensor::Gradients;
use burn::tensor::kind::Basic;
use nnparity::{Answer, Context, Fault, FromValue, State, Value};

use crate::convert::{from_burn, require_rank, trimmed, upload};

/// A [`Context`] that gives burn tensors. Those whose gradient the case wants are tracked by autodiff.
pub struct Call<'a, 'b> {
    cx: &'a Context<'b>,
    device: Device,
    /// How many of the arguments are the constructor's.
    constructor_args: usize,
    /// The state that the call before this one left.
    pub(crate) carried: &'a State,
    pub(crate) read: RefCell<HashSet<String>>,
    pub(crate) leaves: RefCell<Vec<Leaf>>,
    pub(crate) readers: RefCell<Vec<StateReader>>,
}

/// Reads back the state of a loaded module.
type StateReader = Box<dyn FnOnce() -> Answer<State>>;

/// A tensor of the case whose gradient is wanted.
pub(crate) struct Leaf {
    name: String,
    given: nnparity::Tensor,
    tracked: Box<dyn Any>,
    gradient: fn(&dyn Any, &Gradients) -> Option<nnparity::Tensor>,
}

impl Leaf {
    pub fn report(&self, gradients: &Gradients, cx: &Context) -> Answer<()> {
        let Some(gradient) = (self.gradient)(&*self.tracked, gradients) else { return Ok(()) };
        cx.set_grad(&self.name, trimmed(&gradient, self.given.shape().len())?)
    }
}

impl<'a, 'b> Call<'a, 'b> {
    pub(crate) fn new(
        cx: &'a Context<'b>,
        device: Device,
        constructor_args: usize,
        carried: &'a State,
    ) -> Self {
        device.seed(cx.seed());
        let (read, leaves, readers) = Default::default();
        Self { cx, device, constructor_args, carried, read, leaves, readers }
    }

    /// burn's default device, with autodiff.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The call's positional argument at `index`, from 0.
    pub fn input<const D: usize, K: Basic + 'static>(&self, index: usize) -> Answer<Tensor<D, K>> {
        let given: nnparity::Tensor = self.cx.input(index)?;
        let name = self.cx.arg_names()[self.constructor_args + index];
        self.read.borrow_mut().insert(name.to_owned());
        require_rank(&given, D)?;
        self.leaf(name, &given, !given.is_contiguous())
    }

    /// A tensor argument by its name, or one inside an argument by its path: `attn_mask`, `hx.0`.
    pub fn tensor<const D: usize, K: Basic + 'static>(&self, name: &str) -> Answer<Tensor<D, K>> {
        let given = self.given(name)?;
        require_rank(&given, D)?;
        self.leaf(name, &given, !given.is_contiguous())
    }

    /// The same, or `None` if the argument is not given or is `null`.
    pub fn optional<const D: usize, K: Basic + 'static>(&self, name: &str) -> Answer<Option<Tensor<D, K>>> {
        self.has(name)?.then(|| self.tensor(name)).transpose()
    }

    pub(crate) fn has(&self, name: &str) -> Answer<bool> {
        Ok(self.value(name)? != Value::None)
    }

    /// An argument as the case gives it, with `null` for one that it does not.
    pub(crate) fn value(&self, name: &str) -> Answer<Value> {
        self.read.borrow_mut().insert(name.to_owned());
        self.cx.arg_or(name, Value::None)
    }

    pub(crate) fn given(&self, path: &str) -> Answer<nnparity::Tensor> {
        let name = path.split_once('.').map_or(path, |(name, _)| name);
        let value = self.value(name)?;
        let found = value.tensors(name).into_iter().find(|(inner, _)| inner == path);
        let missing = || Fault::unsupported(format_args!("{value} where burn takes the tensor `{path}`"));
        found.map(|(_, tensor)| tensor.clone()).ok_or_else(missing)
    }

    /// An argument of the constructor, even if one of the call has the same name.
    pub(crate) fn constructor_arg<T: FromValue>(&self, name: &str) -> Answer<Option<T>> {
        let is_given = self.cx.arg_names()[..self.constructor_args].contains(&name);
        if is_given { self.value(name)?.to() } else { Ok(None) }
    }

    /// A tensor given twice stays one tensor, so that it is burn that sums its gradients.
    pub(crate) fn leaf<const D: usize, K: Basic + 'static>(
        &self,
        name: &str,
        given: &nnparity::Tensor,
        transposed: bool,
    ) -> Answer<Tensor<D, K>> {
        let mut leaves = self.leaves.borrow_mut();
        let earlier = leaves.iter().filter(|leaf| leaf.given.is_same(given));
        if let Some(tensor) = earlier.filter_map(|leaf| leaf.tracked.downcast_ref::<Tensor<D, K>>()).next() {
            return Ok(tensor.clone());
        }
        let mut tensor = upload(given, transposed, &self.device)?;
        if let Some(float) = (&mut tensor as &mut dyn Any).downcast_mut::<Tensor<D>>()
            && given.requires_grad()
            && self.device.is_autodiff()
        {
            float.inplace(Tensor::require_grad);
            leaves.push(Leaf {
                name: name.to_owned(),
                given: given.clone(),
                tracked: Box::new(float.clone()),
                gradient: |tracked, gradients| {
                    tracked.downcast_ref::<Tensor<D>>()?.grad(gradients).map(from_burn)
                },
            });
        }
        Ok(tensor)
    }
}

impl<'b> Deref for Call<'_, 'b> {
    type Target = Context<'b>;

    fn deref(&self) -> &Context<'b> {
        self.cx
    }
}
