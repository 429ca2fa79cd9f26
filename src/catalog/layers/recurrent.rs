//! Recurrent layers and their cells.

use super::*;

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        layers(
            "RNN(input_size, hidden_size, num_layers=1, nonlinearity='tanh', bias=True, batch_first=False, \
             dropout=0.0, bidirectional=False, *, @placement)",
        ),
        layers(
            "GRU(input_size, hidden_size, num_layers=1, bias=True, batch_first=False, dropout=0.0, \
             bidirectional=False, *, @placement)",
        ),
        layers(
            "LSTM(input_size, hidden_size, num_layers=1, bias=True, batch_first=False, dropout=0.0, \
             bidirectional=False, proj_size=0, @placement)",
        ),
        cell("RNNCell(input_size, hidden_size, bias=True, nonlinearity='tanh', @placement)"),
        cell("GRUCell(input_size, hidden_size, bias=True, @placement)"),
        cell("LSTMCell(input_size, hidden_size, bias=True, @placement)"),
    ]
}

fn layers(heading: &'static str) -> Definition {
    module(heading).forward("input, hx=None").state(stacked_weights).output(sequence).random(|given, mode| {
        Ok(Randomness::buried_dropout(
            given.get("dropout")?,
            mode == Mode::Train && given.positive("num_layers")? > 1,
        ))
    })
}

fn cell(heading: &'static str) -> Definition {
    module(heading)
        .forward("input, hx=None")
        .state(|given| weights(given, "", given.get("input_size")?))
        .output(step)
}

fn gates(given: &Given) -> Size {
    match given.entry.name.trim_end_matches("Cell") {
        "LSTM" => 4,
        "GRU" => 3,
        _ => 1,
    }
}

fn directions(given: &Given) -> Answer<Size> {
    Ok(1 + Size::from(given.flag("bidirectional")?))
}

/// The width of the hidden state, after any projection.
fn width(given: &Given) -> Answer<Size> {
    given.optional("proj_size")?.filter(|&size| size != 0).map_or_else(|| given.get("hidden_size"), Ok)
}

fn weights(given: &Given, suffix: &str, inputs: Size) -> Answer<Vec<Slot>> {
    let (hidden, width, bias) = (given.get::<Size>("hidden_size")?, width(given)?, given.flag("bias")?);
    let rows = gates(given) * hidden;
    let named = |name, shape: &[Size]| parameter(&format!("{name}{suffix}"), shape);
    Ok(vec![
        named("weight_ih", &[rows, inputs]),
        named("weight_hh", &[rows, width]),
        named("bias_ih", &[rows]).only_if(bias),
        named("bias_hh", &[rows]).only_if(bias),
        named("weight_hr", &[width, hidden]).only_if(width != hidden),
    ])
}

fn stacked_weights(given: &Given) -> Answer<Vec<Slot>> {
    let (hidden, directions) = (given.positive("hidden_size")?, directions(given)?);
    let projection = given.optional("proj_size")?.unwrap_or(0);
    require!((0..hidden).contains(&projection), "`proj_size` must be from 0 to below `hidden_size`");
    given.probability("dropout")?;
    let mut slots = Vec::new();
    for layer in 0..listable(given.positive("num_layers")?)? {
        let inputs = if layer == 0 { given.get("input_size")? } else { directions * width(given)? };
        for direction in &["", "_reverse"][..directions as usize] {
            slots.extend(weights(given, &format!("_l{layer}{direction}"), inputs)?);
        }
    }
    Ok(slots)
}

/// The batch axis of a sequence with two or three axes, if it has one, and its length.
pub(super) fn batch_and_length(given: &Given, sequence: &Shaped) -> Answer<(Vec<Size>, Size)> {
    let mut batch = sequence.split_last(1).0.to_vec();
    let length = batch.remove(usize::from(batch.len() == 2 && given.flag("batch_first")?));
    Ok((batch, length))
}

/// The state after the last step, which any `hx` must be shaped like. An LSTM's is a pair.
fn carried(given: &Given, input: &Shaped, leading: &[Size]) -> Answer<Value> {
    expect_features("input", input, given.get("input_size")?)?;
    let mut state = input.resized(&[leading, &[width(given)?]])?;
    if gates(given) == 4 {
        state = (state, input.resized(&[leading, &[given.get("hidden_size")?]])?).into();
    }
    if let Some(initial) = given.optional::<Vec<Shaped>>("hx")? {
        let expected: Vec<Shaped> = state.to()?;
        let fits = initial.iter().map(|part| &part.shape).eq(expected.iter().map(|part| &part.shape));
        require!(fits, "`hx` must be like {state}, but is {}", given.get::<Value>("hx")?);
    }
    Ok(state)
}

fn step(given: &Given) -> Answer<Value> {
    let input = given.ranked("input", &[1, 2])?;
    carried(given, &input, input.split_last(1).0)
}

fn sequence(given: &Given) -> Answer<Value> {
    let (input, directions) = (given.ranked("input", &[2, 3])?, directions(given)?);
    let (batch, length) = batch_and_length(given, &input)?;
    require!(length > 0, "the sequence {input} has no steps");
    let state = carried(given, &input, &[vec![directions * given.positive("num_layers")?], batch].concat())?;
    Ok((input.with_size(input.rank() - 1, directions * width(given)?)?, state).into())
}
