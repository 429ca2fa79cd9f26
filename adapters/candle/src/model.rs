//! candle models as layers of a port.

use std::rc::Rc;

use candle_core::ModuleT;
use candle_nn::VarBuilder;
use nnparity::{Answer, Context, Layer, Port, ShownState, Value};

use crate::call::{Call, Output, Tape};
use crate::error::Result;
use crate::tensor::with_taps;
use crate::weights::Weights;

/// Adds candle code to a [`Port`], with gradients from candle's autograd, and lets `tap!` take its tensors.
pub trait CandlePort: Sized {
    /// Adds a `Module` or `ModuleT`. `new` makes it from the constructor's arguments and the case's state.
    fn module<M: ModuleT + 'static>(
        self,
        name: &str,
        new: impl Fn(&Context, VarBuilder<'static>) -> Result<M> + 'static,
    ) -> Self {
        self.model(name, new, |module, call| Ok(module.forward_t(&call.input(0)?, call.is_training())?))
    }

    /// Adds a function, or a module without state.
    fn function<O: Into<Output>>(self, name: &str, function: impl Fn(&Call) -> Result<O> + 'static) -> Self {
        self.model(name, |_, _| Ok(()), move |(), call| function(call))
    }

    /// Adds a model with any inputs and outputs, which `forward` calls.
    fn model<M: 'static, O: Into<Output>>(
        self,
        name: &str,
        new: impl Fn(&Context, VarBuilder<'static>) -> Result<M> + 'static,
        forward: impl Fn(&M, &Call) -> Result<O> + 'static,
    ) -> Self {
        self.model_mut(name, new, move |model, call| forward(model, call))
    }

    /// The same for one that changes as it is called, as one with a cache does.
    fn model_mut<M: 'static, O: Into<Output>>(
        self,
        name: &str,
        new: impl Fn(&Context, VarBuilder<'static>) -> Result<M> + 'static,
        forward: impl Fn(&mut M, &Call) -> Result<O> + 'static,
    ) -> Self;
}

impl CandlePort for Port {
    fn model_mut<M: 'static, O: Into<Output>>(
        self,
        name: &str,
        new: impl Fn(&Context, VarBuilder<'static>) -> Result<M> + 'static,
        forward: impl Fn(&mut M, &Call) -> Result<O> + 'static,
    ) -> Self {
        let forward: Rc<Forward<M>> = Rc::new(move |model, call| forward(model, call).map(Into::into));
        with_taps(self).layer(name, move |cx| {
            let weights = Weights::new(cx)?;
            let model = new(cx, weights.builder(cx)?).map_err(|error| error.0)?;
            Ok(Model { model, weights, forward: forward.clone() })
        })
    }
}

type Forward<M> = dyn Fn(&mut M, &Call) -> Result<Output>;

struct Model<M> {
    model: M,
    weights: Weights,
    forward: Rc<Forward<M>>,
}

impl<M> Layer for Model<M> {
    fn forward(&mut self, cx: &Context) -> Answer<Value> {
        let call = Call::new(cx);
        let output = (self.forward)(&mut self.model, &call).map_err(|error| error.0)?;
        let value = output.value()?;
        cx.save(call.into_tape(output));
        Ok(value)
    }

    fn backward(&mut self, cx: &Context) -> Answer<()> {
        let mut gradients = cx.saved::<Tape>()?.backward(cx).map_err(|error| error.0)?;
        self.weights.set_gradients(cx, &mut gradients)
    }

    fn show_state(&self, state: &mut ShownState) -> Answer<()> {
        self.weights.show(state)
    }
}
