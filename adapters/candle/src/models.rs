//! Whole models of transformers, with one helper for each task.

use std::ops::Deref;

use candle_core::{Device, Result, Tensor};
use candle_nn::VarBuilder;
use nnparity::{Context, Port};
use serde::de::DeserializeOwned;

use crate::call::Call;
use crate::error::Error;
use crate::tensor::{candle_dtype, from_candle, with_taps};

/// The folder that a model is loaded from. For anything else it dereferences to the [`Context`].
pub struct Checkpoint<'a, 'cx>(&'a Context<'cx>);

impl Checkpoint<'_, '_> {
    /// Its `config.json`, as your own type.
    pub fn config<T: DeserializeOwned>(&self) -> Result<T> {
        self.0.config().map_err(candle_core::Error::msg)
    }
}

impl<'cx> Deref for Checkpoint<'_, 'cx> {
    type Target = Context<'cx>;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

/// Adds whole models to a [`Port`], each under its `model_type`. They are called as those of
/// [`nnparity::ModelPort`] are, with candle's tensors. Tokens and masks are `u32`.
pub trait CandleModels: Sized {
    /// For any task. `forward` reads what it needs from the call, and is told how many tokens came before.
    fn whole_model<M: 'static>(
        self,
        model_type: &str,
        new: impl Fn(&Checkpoint, VarBuilder<'static>) -> Result<M> + 'static,
        forward: impl Fn(&mut M, &Call, usize) -> crate::Result<Tensor> + 'static,
    ) -> Self;

    /// A language model that predicts the next token.
    fn causal_lm<M: 'static>(
        self,
        model_type: &str,
        new: impl Fn(&Checkpoint, VarBuilder<'static>) -> Result<M> + 'static,
        forward: impl Fn(&mut M, &Tensor, usize) -> Result<Tensor> + 'static,
    ) -> Self {
        self.whole_model(model_type, new, move |model, call, offset| {
            Ok(forward(model, &call.tokens("input_ids")?, offset)?)
        })
    }

    /// An encoder of text, which gives the last hidden state. It also gets the mask, which is 0 at padding.
    fn encoder<M: 'static>(
        self,
        model_type: &str,
        new: impl Fn(&Checkpoint, VarBuilder<'static>) -> Result<M> + 'static,
        forward: impl Fn(&M, &Tensor, &Tensor) -> Result<Tensor> + 'static,
    ) -> Self {
        self.whole_model(model_type, new, move |model, call, _| {
            Ok(forward(model, &call.tokens("input_ids")?, &call.attention_mask()?)?)
        })
    }

    /// An encoder with a decoder. Each call gets all of the encoder's tokens, and then the decoder's new ones.
    fn seq2seq<M: 'static>(
        self,
        model_type: &str,
        new: impl Fn(&Checkpoint, VarBuilder<'static>) -> Result<M> + 'static,
        forward: impl Fn(&mut M, &Tensor, &Tensor, usize) -> Result<Tensor> + 'static,
    ) -> Self {
        self.whole_model(model_type, new, move |model, call, offset| {
            Ok(forward(model, &call.tokens("input_ids")?, &call.tokens("decoder_input_ids")?, offset)?)
        })
    }

    /// The same for speech, with features of the shape `[batch, bins, frames]`.
    fn speech<M: 'static>(
        self,
        model_type: &str,
        new: impl Fn(&Checkpoint, VarBuilder<'static>) -> Result<M> + 'static,
        forward: impl Fn(&mut M, &Tensor, &Tensor, usize) -> Result<Tensor> + 'static,
    ) -> Self {
        self.whole_model(model_type, new, move |model, call, offset| {
            Ok(forward(model, &call.tensor("input_features")?, &call.tokens("decoder_input_ids")?, offset)?)
        })
    }

    /// A model of images, with pixels of the shape `[batch, channels, height, width]`.
    fn image<M: 'static>(
        self,
        model_type: &str,
        new: impl Fn(&Checkpoint, VarBuilder<'static>) -> Result<M> + 'static,
        forward: impl Fn(&M, &Tensor) -> Result<Tensor> + 'static,
    ) -> Self {
        self.whole_model(model_type, new, move |model, call, _| {
            Ok(forward(model, &call.tensor("pixel_values")?)?)
        })
    }
}

impl CandleModels for Port {
    fn whole_model<M: 'static>(
        self,
        model_type: &str,
        new: impl Fn(&Checkpoint, VarBuilder<'static>) -> Result<M> + 'static,
        forward: impl Fn(&mut M, &Call, usize) -> crate::Result<Tensor> + 'static,
    ) -> Self {
        let load = move |cx: &Context| {
            let (files, dtype) = (cx.weight_files()?, candle_dtype(cx.dtype())?);
            // SAFETY: nothing writes to a checkpoint while a case uses it.
            let weights = unsafe { VarBuilder::from_mmaped_safetensors(&files, dtype, &Device::Cpu) };
            weights
                .and_then(|weights| new(&Checkpoint(cx), weights))
                .map_err(|error| Error::from(error).in_a_model())
        };
        nnparity::ModelPort::whole_model(with_taps(self), model_type, load, move |model, cx, offset| {
            from_candle(&forward(model, &Call::new(cx), offset).map_err(Error::in_a_model)?)
        })
    }
}

/// The arguments of a whole model.
impl Call<'_, '_> {
    /// An argument of whole numbers, as `u32`.
    pub fn tokens(&self, name: &str) -> crate::Result<Tensor> {
        Ok(self.tensor(name)?.to_dtype(candle_core::DType::U32)?)
    }

    /// It is all ones unless the scenario has padding.
    pub fn attention_mask(&self) -> crate::Result<Tensor> {
        self.tokens_or("attention_mask", Tensor::ones_like)
    }

    /// They are all zeros unless the scenario has two segments.
    pub fn token_type_ids(&self) -> crate::Result<Tensor> {
        self.tokens_or("token_type_ids", Tensor::zeros_like)
    }

    fn tokens_or(&self, name: &str, default: fn(&Tensor) -> Result<Tensor>) -> crate::Result<Tensor> {
        if self.arg_names().contains(&name) {
            self.tokens(name)
        } else {
            Ok(default(&self.tokens("input_ids")?)?)
        }
    }
}
