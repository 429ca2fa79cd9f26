//! What a user implements for a module with a backward pass or changing state.

use std::rc::Rc;

use super::Context;
use crate::value::{Answer, State, Tensor, Value};

/// One instance of your module. Add it with [`Port::layer`](super::Port::layer).
///
/// ```
/// use nnparity::ndarray::{Array1, Array2, Axis};
/// use nnparity::{Answer, Context, Layer, Port, Value};
///
/// struct Scale(Array1<f32>);
///
/// impl Layer for Scale {
///     fn forward(&mut self, cx: &Context) -> Answer<Value> {
///         let x: Array2<f32> = cx.input(0)?;
///         Ok((x * &self.0).into())
///     }
///
///     fn backward(&mut self, cx: &Context) -> Answer<()> {
///         let (x, dy): (Array2<f32>, Array2<f32>) = (cx.input(0)?, cx.upstream(0)?);
///         cx.set_input_grad(0, &dy * &self.0)?;
///         cx.set_grad("weight", (dy * x).sum_axis(Axis(0)))
///     }
/// }
///
/// let port = Port::new("my layers").layer("Scale", |cx| Ok(Scale(cx.state("weight")?)));
/// ```
pub trait Layer {
    /// The output of one call.
    fn forward(&mut self, cx: &Context) -> Answer<Value>;

    /// Sets the gradients of one call alone, given that call's context. One that is not set counts as zero.
    /// Without this method, cases are compared forward only.
    ///
    /// A layer may be called again before an earlier call's backward pass, so keep what a call leaves
    /// for it in [`Context::save`] and not in `self`.
    fn backward(&mut self, cx: &Context) -> Answer<()> {
        cx.declare_no_backward();
        Ok(())
    }

    /// Shows all of the layer's state, so that it is compared after each call. Without this method it is
    /// not, and a wrong running mean goes unseen.
    fn show_state(&self, _state: &mut ShownState) -> Answer<()> {
        Ok(())
    }
}

/// Takes a layer's tensors under their `state_dict` names.
#[derive(Debug)]
pub struct ShownState(pub(super) State);

impl ShownState {
    /// Shows a tensor that is trained.
    pub fn parameter(&mut self, name: &str, tensor: impl Into<Tensor>) {
        self.0.insert(name.to_owned(), tensor.into().with_requires_grad(true));
    }

    /// Shows a tensor that has no gradient, such as a running mean.
    pub fn buffer(&mut self, name: &str, tensor: impl Into<Tensor>) {
        self.0.insert(name.to_owned(), tensor.into().with_requires_grad(false));
    }
}

type Forward = dyn Fn(&Context) -> Answer<Value>;

#[derive(Clone)]
pub(super) struct Closure(pub Rc<Forward>);

impl Layer for Closure {
    fn forward(&mut self, cx: &Context) -> Answer<Value> {
        self.0(cx)
    }
}
