//! Recurrent cells, and the layers that run them over a sequence.

use super::dropout::{dropout, probability};
use super::prelude::*;

#[derive(Clone, Copy, PartialEq)]
enum Cell {
    Elman,
    Gru,
    Lstm,
}

use Cell::*;

pub(super) fn register(r: &mut Registry) {
    const INPUTS: &[&str] = &["input", "hx"];
    r.general_module("RNNCell", |c| cell(c, Elman)).taking(INPUTS).built_by(|m| build_cell(m, Elman));
    r.general_module("GRUCell", |c| cell(c, Gru)).taking(INPUTS).built_by(|m| build_cell(m, Gru));
    r.general_module("LSTMCell", |c| cell(c, Lstm)).taking(INPUTS).built_by(|m| build_cell(m, Lstm));
    r.general_module("RNN", |c| layers(c, Elman)).taking(INPUTS).built_by(|m| build_layers(m, Elman));
    r.general_module("GRU", |c| layers(c, Gru)).taking(INPUTS).built_by(|m| build_layers(m, Gru));
    r.general_module("LSTM", |c| layers(c, Lstm)).taking(INPUTS).built_by(|m| build_layers(m, Lstm));
}

/// The width of each part of the state: the output, and an LSTM's memory.
fn state_widths(args: &Operands, kind: Cell) -> Answer<Vec<usize>> {
    let (hidden, projected) = (args.size("hidden_size", 0)?, args.get_or("proj_size", 0)?);
    Ok(if kind == Lstm { vec![if projected > 0 { projected } else { hidden }, hidden] } else { vec![hidden] })
}

/// The parameters of one cell, whose names end in `suffix`.
fn build_weights(m: &mut Builder, kind: Cell, inputs: usize, suffix: &str) -> Answer<()> {
    let (hidden, outputs) = (m.size("hidden_size", 0)?, state_widths(m, kind)?[0]);
    let rows = match kind {
        Elman => hidden,
        Gru => 3 * hidden,
        Lstm => 4 * hidden,
    };
    let mut shapes = vec![("weight_ih", vec![rows, inputs]), ("weight_hh", vec![rows, outputs])];
    if m.get_or("bias", true)? {
        shapes.extend([("bias_ih", vec![rows]), ("bias_hh", vec![rows])]);
    }
    if outputs != hidden {
        shapes.push(("weight_hr", vec![outputs, hidden]));
    }
    shapes.iter().try_for_each(|(name, shape)| {
        m.parameter(&format!("{name}{suffix}"), shape, Initial::for_fan_in(hidden))
    })
}

fn build_cell(m: &mut Builder, kind: Cell) -> Answer<()> {
    build_weights(m, kind, m.size("input_size", 0)?, "")
}

/// The number of layers, and the suffix of each direction.
fn stacking(args: &Operands) -> Answer<(usize, &'static [&'static str])> {
    let directions: &[&str] = if args.get_or("bidirectional", false)? { &["", "_reverse"] } else { &[""] };
    Ok((args.sizes_from("num_layers", 1, 1)?[0], directions))
}

fn build_layers(m: &mut Builder, kind: Cell) -> Answer<()> {
    probability(m, "dropout", 0.0)?;
    require!(kind == Lstm || !m.0.contains_key("proj_size"), "only an LSTM has a projection");
    require!(
        m.get_or("proj_size", 0)? < m.size("hidden_size", 1)?,
        "`proj_size` must be below `hidden_size`"
    );
    let (layers, directions) = stacking(m)?;
    for layer in 0..layers {
        let inputs =
            if layer == 0 { m.size("input_size", 1)? } else { directions.len() * state_widths(m, kind)?[0] };
        directions
            .iter()
            .try_for_each(|direction| build_weights(m, kind, inputs, &format!("_l{layer}{direction}")))?;
    }
    Ok(())
}

/// The parts of `hx`, or zeros, each with these axes before its width.
fn initial_state(c: &Call, kind: Cell, x: &Var, leading: &[usize]) -> Answer<Vec<Var>> {
    let shapes: Vec<_> = state_widths(c, kind)?.iter().map(|&width| [leading, &[width]].concat()).collect();
    let parts = match c.given("hx") {
        None => return shapes.iter().map(|shape| Var::full(x.dtype(), shape, 0.0)).collect(),
        Some(_) if kind == Lstm => c.tensors("hx")?,
        Some(_) => vec![c.tensor("hx")?],
    };
    require!(parts.len() == shapes.len(), "`hx` must hold the output and the memory");
    for (part, shape) in parts.iter().zip(&shapes) {
        part.require_shape("hx", shape)?;
        part.require_type_of(x)?;
    }
    Ok(parts)
}

fn packed(mut state: Vec<Var>) -> Operand {
    if state.len() == 1 {
        state.remove(0).into()
    } else {
        Operand::Tuple(state.into_iter().map(Into::into).collect())
    }
}

/// What the input (`ih`) or the state (`hh`) adds to the gates.
fn project(c: &Call, x: &Var, source: &str, suffix: &str) -> Answer<Var> {
    x.linear(
        &c.tensor(&format!("weight_{source}{suffix}"))?,
        c.optional_tensor(&format!("bias_{source}{suffix}"))?,
    )
}

/// The next state, given what the input adds to the gates.
fn step(c: &Call, kind: Cell, from_input: &Var, state: &[Var], suffix: &str) -> Answer<Vec<Var>> {
    let (from_state, axis) = (project(c, &state[0], "hh", suffix)?, from_input.rank() - 1);
    let gates = from_input.add(&from_state)?;
    Ok(match kind {
        Elman if c.choice("nonlinearity", &["tanh", "relu"])? == "relu" => vec![gates.relu()?],
        Elman => vec![gates.tanh()?],
        Gru => {
            let (reset, update) = (gates.part(axis, 0, 3)?.sigmoid()?, gates.part(axis, 1, 3)?.sigmoid()?);
            let new = from_input.part(axis, 2, 3)?.add(&reset.mul(&from_state.part(axis, 2, 3)?)?)?.tanh()?;
            vec![state[0].sub(&new)?.mul(&update)?.add(&new)?]
        }
        Lstm => {
            let [input, forget, new, output] = [0, 1, 2, 3].map(|gate| gates.part(axis, gate, 4));
            let memory = forget?.sigmoid()?.mul(&state[1])?.add(&input?.sigmoid()?.mul(&new?.tanh()?)?)?;
            let hidden = output?.sigmoid()?.mul(&memory.tanh()?)?;
            match c.optional_tensor(&format!("weight_hr{suffix}"))? {
                Some(projection) => vec![hidden.linear(&projection, None)?, memory],
                None => vec![hidden, memory],
            }
        }
    })
}

fn cell(c: &Call, kind: Cell) -> Answer<Operand> {
    let x = c.tensor("input")?;
    x.require_rank(&[1, 2])?;
    let state = initial_state(c, kind, &x, &x.shape()[..x.rank() - 1])?;
    Ok(packed(step(c, kind, &project(c, &x, "ih", "")?, &state, "")?))
}

/// Runs one cell along axis 0. Returns its outputs and its last state.
fn scan(c: &Call, kind: Cell, x: &Var, mut state: Vec<Var>, suffix: &str) -> Answer<(Var, Vec<Var>)> {
    let (from_inputs, length) = (project(c, x, "ih", suffix)?, x.shape()[0]);
    let mut outputs = vec![state[0].clone(); length];
    for i in 0..length {
        let time = if suffix.ends_with("_reverse") { length - 1 - i } else { i };
        state = step(c, kind, &from_inputs.at(0, time)?, &state, suffix)?;
        outputs[time] = state[0].clone();
    }
    Ok((Var::stack(&outputs, 0)?, state))
}

fn layers(c: &Call, kind: Cell) -> Answer<Operand> {
    let (input, (layers, directions)) = (c.tensor("input")?, stacking(c)?);
    input.require_rank(&[2, 3])?;
    let batch_first = input.rank() == 3 && c.get_or("batch_first", false)?;
    let mut x = if batch_first { input.transpose(0, 1)? } else { input };
    require!(x.shape()[0] > 0, "the sequence is empty");
    let last = x.rank() - 1;
    let initial = initial_state(c, kind, &x, &[&[layers * directions.len()], &x.shape()[1..last]].concat())?;
    let mut finals = vec![Vec::new(); initial.len()];
    for layer in 0..layers {
        if layer > 0 && c.get("training")? {
            x = dropout(c, &x, c.get_or("dropout", 0.0)?, None)?;
        }
        let mut outputs = Vec::new();
        for direction in directions {
            let state = initial.iter().map(|part| part.at(0, finals[0].len())).collect::<Answer<_>>()?;
            let (output, state) = scan(c, kind, &x, state, &format!("_l{layer}{direction}"))?;
            finals.iter_mut().zip(state).for_each(|(finals, part)| finals.push(part));
            outputs.push(output);
        }
        x = Var::cat(&outputs, last)?;
    }
    let finals = finals.iter().map(|parts| Var::stack(parts, 0)).collect::<Answer<_>>()?;
    Ok(Operand::Tuple(vec![if batch_first { x.transpose(0, 1)? } else { x }.into(), packed(finals)]))
}
