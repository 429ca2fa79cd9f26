//! Whole models of transformers, with one helper for each task.

use std::ops::Deref;

use burn::prelude::*;
use nnparity::{Answer, Context, Port, State};

use crate::port::with_taps;
use crate::{Call, from_burn, to_burn};

/// Token numbers, or a mask, with a row for each sequence of a batch.
pub type Tokens = Tensor<2, Int>;

/// The folder that a model is loaded from. It dereferences to the [`Context`], which gives its `config`.
pub struct Checkpoint<'a, 'cx>(&'a Context<'cx>);

impl Checkpoint<'_, '_> {
    /// The module with the checkpoint's weights. Names and layouts of burn's own layers are translated.
    pub fn load<M: Module + 'static>(&self, module: M) -> Answer<M> {
        Call::new(self.0, Device::default(), 0, &State::new()).load_from(module, &self.0.weights()?)
    }
}

impl<'cx> Deref for Checkpoint<'_, 'cx> {
    type Target = Context<'cx>;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

/// Adds whole models to a [`Port`], each under its `model_type`. They are called as those of
/// [`nnparity::ModelPort`] are, with burn's tensors on its default device.
pub trait BurnModels: Sized {
    /// For any task. `forward` reads what it needs from the context, and is told how many tokens came before.
    fn whole_model<M: 'static, const D: usize>(
        self,
        model_type: &str,
        new: impl Fn(&Checkpoint, &Device) -> Answer<M> + 'static,
        forward: impl Fn(&mut M, &Context, usize) -> Answer<Tensor<D>> + 'static,
    ) -> Self;

    /// A language model that predicts the next token.
    fn causal_lm<M: 'static, const D: usize>(
        self,
        model_type: &str,
        new: impl Fn(&Checkpoint, &Device) -> Answer<M> + 'static,
        forward: impl Fn(&mut M, Tokens, usize) -> Tensor<D> + 'static,
    ) -> Self {
        self.whole_model(model_type, new, move |model, cx, offset| {
            Ok(forward(model, argument(cx, "input_ids")?, offset))
        })
    }

    /// An encoder of text, which gives the last hidden state. It also gets the mask, which is 0 at padding.
    fn encoder<M: 'static>(
        self,
        model_type: &str,
        new: impl Fn(&Checkpoint, &Device) -> Answer<M> + 'static,
        forward: impl Fn(&M, Tokens, Tokens) -> Tensor<3> + 'static,
    ) -> Self {
        self.whole_model(model_type, new, move |model, cx, _| {
            let tokens: Tokens = argument(cx, "input_ids")?;
            let is_padded = cx.arg_names().contains(&"attention_mask");
            let mask = if is_padded { argument(cx, "attention_mask")? } else { tokens.ones_like() };
            Ok(forward(model, tokens, mask))
        })
    }

    /// An encoder with a decoder. Each call gets all of the encoder's tokens, and then the decoder's new ones.
    fn seq2seq<M: 'static, const D: usize>(
        self,
        model_type: &str,
        new: impl Fn(&Checkpoint, &Device) -> Answer<M> + 'static,
        forward: impl Fn(&mut M, Tokens, Tokens, usize) -> Tensor<D> + 'static,
    ) -> Self {
        self.whole_model(model_type, new, move |model, cx, offset| {
            Ok(forward(model, argument(cx, "input_ids")?, argument(cx, "decoder_input_ids")?, offset))
        })
    }

    /// The same for speech, with features of the shape `[batch, bins, frames]`.
    fn speech<M: 'static, const D: usize>(
        self,
        model_type: &str,
        new: impl Fn(&Checkpoint, &Device) -> Answer<M> + 'static,
        forward: impl Fn(&mut M, Tensor<3>, Tokens, usize) -> Tensor<D> + 'static,
    ) -> Self {
        self.whole_model(model_type, new, move |model, cx, offset| {
            Ok(forward(model, argument(cx, "input_features")?, argument(cx, "decoder_input_ids")?, offset))
        })
    }

    /// A model of images, with pixels of the shape `[batch, channels, height, width]`.
    fn image<M: 'static, const D: usize>(
        self,
        model_type: &str,
        new: impl Fn(&Checkpoint, &Device) -> Answer<M> + 'static,
        forward: impl Fn(&M, Tensor<4>) -> Tensor<D> + 'static,
    ) -> Self {
        self.whole_model(model_type, new, move |model, cx, _| {
            Ok(forward(model, argument(cx, "pixel_values")?))
        })
    }
}

impl BurnModels for Port {
    fn whole_model<M: 'static, const D: usize>(
        self,
        model_type: &str,
        new: impl Fn(&Checkpoint, &Device) -> Answer<M> + 'static,
        forward: impl Fn(&mut M, &Context, usize) -> Answer<Tensor<D>> + 'static,
    ) -> Self {
        nnparity::ModelPort::whole_model(
            with_taps(self),
            model_type,
            move |cx| new(&Checkpoint(cx), &Device::default()),
            move |model, cx, offset| forward(model, cx, offset).map(from_burn),
        )
    }
}

fn argument<const D: usize, K: burn::tensor::kind::Basic>(cx: &Context, name: &str) -> Answer<Tensor<D, K>> {
    to_burn(&cx.arg(name)?, &Device::default())
}
