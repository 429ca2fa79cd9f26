//! Recurrent layers. burn's have one layer each, and a cell is one of them run for one step.

use burn::nn::activation::ActivationConfig;
use burn::nn::gru::{BiGruConfig, GruConfig};
use burn::nn::{BiLstmConfig, BiRnnConfig, LstmConfig, LstmState, RnnConfig, RnnState};

use super::*;

pub const TABLE: Table = &[
    ("RNN", |c| sequence(c, &["hx"], rnn)),
    ("GRU", |c| sequence(c, &["hx"], gru)),
    ("LSTM", |c| sequence(c, &["hx.0", "hx.1"], lstm)),
    ("RNNCell", |c| cell(c, &["hx"], rnn)),
    ("GRUCell", |c| cell(c, &["hx"], gru)),
    ("LSTMCell", |c| cell(c, &["hx.0", "hx.1"], lstm)),
];

/// Nothing, the hidden state, or that and the cell's. Each is `[directions, batch, hidden]`.
type States = Vec<Tensor<3>>;

/// From `[batch, steps, features]` and the first states to the same and the last.
type Run = fn(&Call, Tensor<3>, States) -> Answer<(Tensor<3>, States)>;

fn sequence(c: &Call, state_names: &[&str], run: Run) -> Answer<Output> {
    c.only("num_layers", 1_usize)?;
    c.only("proj_size", 0_usize)?;
    // It applies between layers.
    if !(0.0..=1.0).contains(&c.or("dropout", 0.0)?) {
        return c.unsupported("dropout");
    }
    let (rank, batch_first) = (c.rank_among(&[2, 3])?, c.or("batch_first", false)?);
    // An unbatched tensor gets its batch axis in front.
    let steps_first = |x: Tensor<3>| if rank == 3 && !batch_first { x.swap_dims(0, 1) } else { x };
    let directions_first = |state: Tensor<3>| if rank == 2 { state.swap_dims(0, 1) } else { state };
    let first = states(c, state_names, rank)?.into_iter().map(directions_first).collect();
    let (output, last) = run(c, steps_first(c.float("input")?), first)?;
    let last = gathered(last.into_iter().map(directions_first), rank)?;
    Ok((Output::from(steps_first(output)).trimmed(rank)?, last).into())
}

fn cell(c: &Call, state_names: &[&str], run: Run) -> Answer<Output> {
    let rank = c.rank_among(&[1, 2])?;
    let (_, last) = run(c, c.float::<2>("input")?.unsqueeze_dim(1), states(c, state_names, rank)?)?;
    gathered(last, rank)
}

fn states(c: &Call, names: &[&str], rank: usize) -> Answer<States> {
    let state = |name: &&str| if c.rank(name)? == rank { c.float(name) } else { c.unsupported("hx") };
    if c.has("hx")? { names.iter().map(state).collect() } else { Ok(States::new()) }
}

fn gathered(states: impl IntoIterator<Item = Tensor<3>>, rank: usize) -> Answer<Output> {
    let mut states =
        states.into_iter().map(|state| Output::from(state).trimmed(rank)).collect::<Answer<Vec<_>>>()?;
    Ok(if states.len() == 1 { states.remove(0) } else { states.into() })
}

/// The sizes of the input and the state, whether there is a bias, and whether there are two directions.
fn options(c: &Call) -> Answer<(usize, usize, bool, bool)> {
    c.in_device_type()?;
    Ok((c.get("input_size")?, c.get("hidden_size")?, c.or("bias", true)?, c.or("bidirectional", false)?))
}

/// Not `unsqueeze_dim(0)`, which panics on an empty batch and would be blamed on the layer.
fn one_direction(state: Tensor<2>) -> Tensor<3> {
    state.unsqueeze_dim(1).swap_dims(0, 1)
}

fn rnn(c: &Call, x: Tensor<3>, mut first: States) -> Answer<(Tensor<3>, States)> {
    let (inputs, hidden, bias, both_ways) = options(c)?;
    let activation = match c.text("nonlinearity", "tanh")?.as_str() {
        "tanh" => ActivationConfig::Tanh,
        "relu" => ActivationConfig::Relu,
        _ => return c.unsupported("nonlinearity"),
    };
    if both_ways {
        let module =
            BiRnnConfig::new(inputs, hidden, bias).with_hidden_activation(activation).init(c.device());
        let (output, last) = c.load(module)?.forward(x, first.pop().map(RnnState::new));
        return Ok((output, vec![last.hidden]));
    }
    let module = RnnConfig::new(inputs, hidden, bias).with_hidden_activation(activation).init(c.device());
    let (output, last) =
        c.load(module)?.forward(x, first.pop().map(|state| RnnState::new(state.squeeze_dim(0))));
    Ok((output, vec![one_direction(last.hidden)]))
}

fn gru(c: &Call, x: Tensor<3>, mut first: States) -> Answer<(Tensor<3>, States)> {
    let (inputs, hidden, bias, both_ways) = options(c)?;
    if both_ways {
        let (output, last) =
            c.load(BiGruConfig::new(inputs, hidden, bias).init(c.device()))?.forward(x, first.pop());
        return Ok((output, vec![last]));
    }
    let module = c.load(GruConfig::new(inputs, hidden, bias).init(c.device()))?;
    let output = module.forward(x, first.pop().map(|state| state.squeeze_dim(0)));
    // It returns no state, but that is the output's last step.
    let Some(last_step) = output.dims()[1].checked_sub(1) else { return c.unsupported("input") };
    let last = output.clone().narrow(1, last_step, 1).swap_dims(0, 1);
    Ok((output, vec![last]))
}

fn lstm(c: &Call, x: Tensor<3>, mut first: States) -> Answer<(Tensor<3>, States)> {
    let (inputs, hidden, bias, both_ways) = options(c)?;
    let first = first.pop().zip(first.pop()).map(|(cell, hidden)| LstmState::new(cell, hidden));
    let (output, last) = if both_ways {
        c.load(BiLstmConfig::new(inputs, hidden, bias).init(c.device()))?.forward(x, first)
    } else {
        let module = c.load(LstmConfig::new(inputs, hidden, bias).init(c.device()))?;
        let (output, last) = module.forward(x, first.map(|state| state.squeeze_dim(0)));
        (output, last.map_state(one_direction))
    };
    Ok((output, vec![last.hidden, last.cell]))
}
