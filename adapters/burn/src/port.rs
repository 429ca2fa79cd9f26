//! burn code as the layers of a `Port`.

use std::rc::Rc;

use burn::prelude::*;
use nnparity::{Answer, Context, Layer, Port, ShownState, State, Value};

use crate::call::Leaf;
use crate::{Call, Output, from_burn, to_burn};

/// Adds burn models to a [`Port`]. They run on burn's default device, and gradients come from its autodiff.
/// `tap!` takes their floating tensors.
pub trait BurnPort {
    /// Adds a module. `new` makes it for each call, the case's state is [loaded](Call::load), and `forward`
    /// calls it. Running statistics carry over from call to call.
    fn model<M: Module + 'static, O: Into<Output>>(
        self,
        name: &str,
        new: impl Fn(&Call) -> Answer<M> + 'static,
        forward: impl Fn(&M, &Call) -> Answer<O> + 'static,
    ) -> Port;

    /// Adds a function, or a module that has no state.
    fn function<O: Into<Output>>(self, name: &str, forward: impl Fn(&Call) -> Answer<O> + 'static) -> Port;
}

impl BurnPort for Port {
    fn model<M: Module + 'static, O: Into<Output>>(
        self,
        name: &str,
        new: impl Fn(&Call) -> Answer<M> + 'static,
        forward: impl Fn(&M, &Call) -> Answer<O> + 'static,
    ) -> Port {
        self.function(name, move |call| forward(&call.load(new(call)?)?, call))
    }

    fn function<O: Into<Output>>(self, name: &str, forward: impl Fn(&Call) -> Answer<O> + 'static) -> Port {
        let forward: Forward = Rc::new(move |call| forward(call).map(Into::into));
        with_taps(self).layer(name, move |cx| Ok(Training::new(forward.clone(), cx)))
    }
}

/// Lets `tap!` take burn's floating tensors.
pub(crate) fn with_taps(port: Port) -> Port {
    let ranks = [tappable::<1>, tappable::<2>, tappable::<3>, tappable::<4>, tappable::<5>, tappable::<6>];
    ranks.into_iter().fold(port, |port, tappable| tappable(port))
}

fn tappable<const D: usize>(port: Port) -> Port {
    port.tappable(|tensor: &Tensor<D>| Ok(from_burn(tensor.clone())), |old, new| to_burn(new, &old.device()))
}

pub(crate) type Forward = Rc<dyn Fn(&Call) -> Answer<Output>>;

/// Runs without autodiff, where a backend may take other kernels.
pub(crate) struct Inference {
    forward: Forward,
    constructor_args: usize,
    state: State,
}

impl Inference {
    pub fn new(forward: Forward, cx: &Context) -> Self {
        Self { forward, constructor_args: cx.arg_names().len(), state: State::new() }
    }

    fn run(&mut self, cx: &Context, device: Device) -> Answer<(Output, Vec<Leaf>)> {
        let call = Call::new(cx, device, self.constructor_args, &self.state);
        let output = (self.forward)(&call)?;
        let (readers, leaves) = (call.readers.take(), call.leaves.take());
        drop(call);
        for read in readers {
            self.state.extend(read()?);
        }
        Ok((output, leaves))
    }
}

impl Layer for Inference {
    fn forward(&mut self, cx: &Context) -> Answer<Value> {
        Ok(self.run(cx, Device::default())?.0.value)
    }

    fn show_state(&self, shown: &mut ShownState) -> Answer<()> {
        for (name, tensor) in &self.state {
            if tensor.requires_grad() {
                shown.parameter(name, tensor.clone());
            } else {
                shown.buffer(name, tensor.clone());
            }
        }
        Ok(())
    }
}

/// Runs with autodiff.
pub(crate) struct Training(Inference);

impl Training {
    pub fn new(forward: Forward, cx: &Context) -> Self {
        Self(Inference::new(forward, cx))
    }
}

impl Layer for Training {
    fn forward(&mut self, cx: &Context) -> Answer<Value> {
        let (output, leaves) = self.0.run(cx, Device::default().autodiff())?;
        let value = output.value.clone();
        cx.save((output, leaves));
        Ok(value)
    }

    fn backward(&mut self, cx: &Context) -> Answer<()> {
        let (output, leaves): (Output, Vec<Leaf>) = cx.saved()?;
        let Some(gradients) = output.backward(cx)? else { return Ok(()) };
        leaves.iter().try_for_each(|leaf| leaf.report(&gradients, cx))
    }

    fn show_state(&self, shown: &mut ShownState) -> Answer<()> {
        self.0.show_state(shown)
    }
}
