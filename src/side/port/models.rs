//! Whole models of transformers as part of a port, with one helper for each task.

use std::path::PathBuf;
use std::rc::Rc;

use ndarray::{Array2, Array3, Array4};
use serde::de::DeserializeOwned;

use super::{Context, Layer, Port};
use crate::value::{Answer, DType, Fault, State, Tensor, Value, files};

/// Token numbers, with a row for each sequence of a batch.
pub type Tokens = Array2<i64>;

/// Adds whole models to a [`Port`], each under its `model_type`.
///
/// `new` loads one from the case's [checkpoint](Context::checkpoint). A model that decodes is then called with the new
/// tokens alone, and with how many came before them. It returns the logits of each position, or of the last.
/// For a padded scenario it must read `attention_mask`, which only [`whole_model`](Self::whole_model) lets it do.
///
/// ```
/// use nnparity::ndarray::{Array2, Axis};
/// use nnparity::{ModelPort, Port};
///
/// let port = Port::new("mine").causal_lm(
///     "bigram",
///     |cx| cx.weights()?["table"].to_array::<f32>(),
///     |table, tokens, _offset| Ok(table.select(Axis(0), &[tokens[[0, tokens.ncols() - 1]] as usize])),
/// );
/// ```
pub trait ModelPort: Sized {
    /// For any task. `forward` reads what it needs from the context, and is told how many tokens came before.
    fn whole_model<M: 'static, T: Into<Value>>(
        self,
        model_type: &str,
        new: impl Fn(&Context) -> Answer<M> + 'static,
        forward: impl Fn(&mut M, &Context, usize) -> Answer<T> + 'static,
    ) -> Self;

    /// A language model that predicts the next token.
    fn causal_lm<M: 'static, T: Into<Value>>(
        self,
        model_type: &str,
        new: impl Fn(&Context) -> Answer<M> + 'static,
        forward: impl Fn(&mut M, &Tokens, usize) -> Answer<T> + 'static,
    ) -> Self {
        self.whole_model(model_type, new, move |model, cx, offset| {
            forward(model, &cx.arg("input_ids")?, offset)
        })
    }

    /// An encoder of text, which gives the last hidden state. It also gets the mask, which is 0 at padding.
    fn encoder<M: 'static, T: Into<Value>>(
        self,
        model_type: &str,
        new: impl Fn(&Context) -> Answer<M> + 'static,
        forward: impl Fn(&mut M, &Tokens, &Tokens) -> Answer<T> + 'static,
    ) -> Self {
        self.whole_model(model_type, new, move |model, cx, _| {
            let tokens: Tokens = cx.arg("input_ids")?;
            forward(model, &tokens, &cx.arg_or("attention_mask", Tokens::ones(tokens.dim()))?)
        })
    }

    /// An encoder with a decoder. Each call gets all of the encoder's tokens, and then the decoder's new ones.
    fn seq2seq<M: 'static, T: Into<Value>>(
        self,
        model_type: &str,
        new: impl Fn(&Context) -> Answer<M> + 'static,
        forward: impl Fn(&mut M, &Tokens, &Tokens, usize) -> Answer<T> + 'static,
    ) -> Self {
        self.whole_model(model_type, new, move |model, cx, offset| {
            forward(model, &cx.arg("input_ids")?, &cx.arg("decoder_input_ids")?, offset)
        })
    }

    /// The same for speech, with features of the shape `[batch, bins, frames]`.
    fn speech<M: 'static, T: Into<Value>>(
        self,
        model_type: &str,
        new: impl Fn(&Context) -> Answer<M> + 'static,
        forward: impl Fn(&mut M, &Array3<f32>, &Tokens, usize) -> Answer<T> + 'static,
    ) -> Self {
        self.whole_model(model_type, new, move |model, cx, offset| {
            forward(model, &in_f32(cx, "input_features")?, &cx.arg("decoder_input_ids")?, offset)
        })
    }

    /// A model of images, with pixels of the shape `[batch, channels, height, width]`.
    fn image<M: 'static, T: Into<Value>>(
        self,
        model_type: &str,
        new: impl Fn(&Context) -> Answer<M> + 'static,
        forward: impl Fn(&mut M, &Array4<f32>) -> Answer<T> + 'static,
    ) -> Self {
        self.whole_model(model_type, new, move |model, cx, _| forward(model, &in_f32(cx, "pixel_values")?))
    }
}

fn in_f32<T: crate::value::FromValue>(cx: &Context, name: &str) -> Answer<T> {
    Value::from(cx.arg::<Tensor>(name)?.cast(DType::F32)).to()
}

impl ModelPort for Port {
    fn whole_model<M: 'static, T: Into<Value>>(
        self,
        model_type: &str,
        new: impl Fn(&Context) -> Answer<M> + 'static,
        forward: impl Fn(&mut M, &Context, usize) -> Answer<T> + 'static,
    ) -> Self {
        let forward: Rc<Forward<M>> =
            Rc::new(move |model, cx, seen| forward(model, cx, seen).map(Into::into));
        self.add(
            model_type,
            Box::new(move |cx| Ok(Box::new(Model { model: new(cx)?, forward: forward.clone(), seen: 0 }))),
        )
    }
}

type Forward<M> = dyn Fn(&mut M, &Context, usize) -> Answer<Value>;

struct Model<M> {
    model: M,
    forward: Rc<Forward<M>>,
    /// How many tokens the earlier calls had.
    seen: usize,
}

impl<M> Layer for Model<M> {
    fn forward(&mut self, cx: &Context) -> Answer<Value> {
        let output = (self.forward)(&mut self.model, cx, self.seen)?;
        let tokens = cx.arg::<Tensor>("decoder_input_ids").or_else(|_| cx.arg("input_ids"));
        self.seen += tokens.map_or(0, |tokens| tokens.shape()[1]);
        Ok(output)
    }
}

/// A whole model's checkpoint.
impl Context<'_> {
    /// The folder with `config.json` and the weights, as they are on the Hub.
    pub fn checkpoint(&self) -> Answer<PathBuf> {
        self.arg::<String>("checkpoint").map(PathBuf::from)
    }

    /// The checkpoint's `config.json`, as your own type.
    pub fn config<T: DeserializeOwned>(&self) -> Answer<T> {
        let read = |path| Ok(serde_json::from_slice(&std::fs::read(path)?)?);
        let about =
            |fault: Fault| Fault::broke(fault).about("`config.json` does not fit the port's type for it");
        read(self.checkpoint()?.join("config.json")).map_err(about)
    }

    /// The checkpoint's safetensors files.
    pub fn weight_files(&self) -> Answer<Vec<PathBuf>> {
        files::checkpoint_files(&self.checkpoint()?)
    }

    /// The checkpoint's tensors by name, the floating ones in the case's type.
    pub fn weights(&self) -> Answer<State> {
        let mut weights = files::read_checkpoint(&self.checkpoint()?, true)?;
        weights.values_mut().filter(|it| it.dtype().is_floating()).for_each(|it| *it = it.cast(self.dtype()));
        Ok(weights)
    }
}
