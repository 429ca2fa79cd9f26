//! Recurrent layers. candle's have one layer and one direction, and take the batch first.

use candle_nn::rnn::{GRUState, LSTMState};
use candle_nn::{GRU, GRUConfig, LSTM, LSTMConfig, RNN, VarBuilder};

use super::*;

pub(super) const MAPPINGS: &[Mapping<Output>] = &[
    ("GRU", |g| sequence(g, &gru(g, g.weights.clone())?)),
    ("LSTM", |g| sequence(g, &lstm(g, g.weights.clone())?)),
    ("GRUCell", |g| cell(g, &gru(g, cell_weights(g))?)),
    ("LSTMCell", |g| cell(g, &lstm(g, cell_weights(g))?)),
];

fn cell_weights(g: &Given) -> VarBuilder<'static> {
    g.weights.clone().rename_f(|name| name.trim_end_matches("_l0").to_owned())
}

fn gru(g: &Given, weights: VarBuilder) -> Result<GRU> {
    let config = if g.get_or("bias", true)? { GRUConfig::default() } else { GRUConfig::default_no_bias() };
    let (inputs, hidden) = sizes(g)?;
    Ok(candle_nn::gru(inputs, hidden, config, weights)?)
}

fn lstm(g: &Given, weights: VarBuilder) -> Result<LSTM> {
    let config = if g.get_or("bias", true)? { LSTMConfig::default() } else { LSTMConfig::default_no_bias() };
    let (inputs, hidden) = sizes(g)?;
    Ok(candle_nn::lstm(inputs, hidden, config, weights)?)
}

fn sizes(g: &Given) -> Result<(usize, usize)> {
    g.only(&["num_layers"], 1_i64)?;
    g.only(&["proj_size"], 0_i64)?;
    g.only(&["bidirectional"], false)?;
    Ok((g.get("input_size")?, g.get("hidden_size")?))
}

type Reshape<'a> = &'a dyn Fn(&Tensor) -> candle_core::Result<Tensor>;

/// A layer's state, which PyTorch calls `hx`.
trait Hidden: Sized {
    fn read(g: &Given, reshape: Reshape) -> Result<Self>;
    fn output(&self, reshape: Reshape) -> Result<Output>;
}

impl Hidden for GRUState {
    fn read(g: &Given, reshape: Reshape) -> Result<Self> {
        Ok(Self { h: reshape(&g.tensor("hx")?)? })
    }

    fn output(&self, reshape: Reshape) -> Result<Output> {
        Ok(reshape(&self.h)?.into())
    }
}

impl Hidden for LSTMState {
    fn read(g: &Given, reshape: Reshape) -> Result<Self> {
        Ok(Self::new(reshape(&g.tensor("hx.0")?)?, reshape(&g.tensor("hx.1")?)?))
    }

    fn output(&self, reshape: Reshape) -> Result<Output> {
        Ok((reshape(&self.h)?, reshape(&self.c)?).into())
    }
}

fn initial<R: RNN<State: Hidden>>(
    g: &Given,
    layer: &R,
    batch: &Tensor,
    reshape: Reshape,
) -> Result<R::State> {
    if g.has("hx") { Hidden::read(g, reshape) } else { Ok(layer.zero_state(batch.dim(0)?)?) }
}

fn cell<R: RNN<State: Hidden>>(g: &Given, layer: &R) -> Result<Output> {
    let is_batch = g.input()?.rank() != 1;
    let to_batch = |x: &Tensor| if is_batch { Ok(x.clone()) } else { x.unsqueeze(0) };
    let batch = to_batch(&g.input()?)?;
    let state = layer.step(&batch, &initial(g, layer, &batch, &to_batch)?)?;
    state.output(&|x| if is_batch { Ok(x.clone()) } else { x.squeeze(0) })
}

fn sequence<R: RNN<State: Hidden>>(g: &Given, layer: &R) -> Result<Output> {
    let input = g.input()?;
    let (is_batch, batch_first) = (input.rank() != 2, g.get_or("batch_first", false)?);
    let swapped = |x: &Tensor| if batch_first { Ok(x.clone()) } else { x.transpose(0, 1) };
    let batch = if is_batch { swapped(&input)? } else { input.unsqueeze(0)? };

    // PyTorch's state has an axis for its one layer, which a lone sample's can use for the batch.
    let start = initial(g, layer, &batch, &|x| if is_batch { x.squeeze(0) } else { Ok(x.clone()) })?;
    let states = layer.seq_init(&batch, &start)?;
    // GRU joins the steps into the last axis, where LSTM gives them an axis of their own.
    let shape = (batch.dim(0)?, states.len(), g.get::<usize>("hidden_size")?);
    let steps = layer.states_to_tensor(&states)?.reshape(shape)?;
    let last =
        states.last().unwrap_or(&start).output(&|x| if is_batch { x.unsqueeze(0) } else { Ok(x.clone()) })?;
    Ok((if is_batch { swapped(&steps)? } else { steps.squeeze(0)? }, last).into())
}
