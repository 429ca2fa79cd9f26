//! Cuts the tokens of a whole model into calls, and joins what comes back by position.

use std::ops::Range;

use super::results::{Results, Stage, StepResults};
use super::taps::tap_tensors;
use super::{folding, greedy};
use crate::plan::{Key, Keyed, ModelRun, Step, Trial};
use crate::value::{Answer, DType, Fault, Places, Tensor, Value};

const MASK: &str = "attention_mask";
/// A port that does not read one of these cannot do the scenario.
const OPTIONAL: [&str; 2] = [MASK, "token_type_ids"];

/// The part of the tokens that one call has.
struct Piece {
    rows: Range<usize>,
    positions: Range<usize>,
    /// Of the tokens that an encoder gives to a decoder.
    source: Range<usize>,
}

pub(super) struct Sequence<'a> {
    trial: &'a Trial,
    run: &'a ModelRun,
    /// The rows, the positions, and the positions of the source.
    sizes: [usize; 3],
    /// Over the source if there is one, and else over the positions.
    real: Option<Places>,
    pieces: Vec<Piece>,
}

impl<'a> Sequence<'a> {
    pub fn new(trial: &'a Trial, run: &'a ModelRun) -> Self {
        let arguments = trial.steps[0].arguments();
        let (rows, length) = (arguments[0].shape()[0], run.calls.iter().sum());
        let has_source = arguments.contains_key("decoder_input_ids");
        let source = arguments.get("input_ids").filter(|_| has_source).map_or(0, |tokens| tokens.shape()[1]);
        let real = arguments.get(MASK).map(Places::of);
        let unpadded = |row: usize, whole: usize| {
            let counts = real.as_ref().map(|real| &real.counts[row * whole..][..whole]);
            let start = counts.and_then(|counts| counts.iter().position(|&counts| counts)).unwrap_or(0);
            start
                ..counts
                    .and_then(|counts| counts.iter().rposition(|&counts| counts))
                    .map_or(whole, |last| last + 1)
        };
        let alone = |row: usize| match has_source {
            true => Piece { rows: row..row + 1, positions: 0..length, source: unpadded(row, source) },
            false => Piece { rows: row..row + 1, positions: unpadded(row, length), source: 0..0 },
        };
        let together = |start: &mut usize, &count: &usize| {
            *start += count;
            Some(Piece { rows: 0..rows, positions: *start - count..*start, source: 0..source })
        };
        let calls = if run.calls.is_empty() { &[0][..] } else { &run.calls };
        let pieces = if run.as_a_port {
            calls.iter().scan(0, together).collect()
        } else {
            (0..rows).map(alone).collect()
        };
        Self { trial, run, sizes: [rows, length, source], real, pieces }
    }

    /// The trial with a step for each call.
    pub fn calls(&self) -> Trial {
        let whole = &self.trial.steps[0];
        let step = |piece: &Piece| {
            let mut call = whole.call.clone();
            if !self.run.as_a_port {
                call.args.values.shift_remove(MASK);
                call.args.values.insert("alone".to_owned(), true.into());
            }
            for (name, value) in &mut call.args.values {
                let Value::Tensor(tensor) = value else { continue };
                let rows = tensor.sliced(0, piece.rows.clone());
                let part = match name.as_str() {
                    "input_features" | "pixel_values" => rows,
                    "input_ids" | MASK if self.sizes[2] > 0 => rows.sliced(1, piece.source.clone()),
                    MASK => rows.sliced(1, 0..piece.positions.end),
                    _ => rows.sliced(1, piece.positions.clone()),
                };
                *tensor = part.duplicate();
            }
            Step::new(call, whole.labels.clone())
        };
        Trial { steps: self.pieces.iter().map(step).collect(), ..self.trial.clone() }
    }

    /// The results of the calls as those of one step.
    pub fn joined(&self, mut results: Results) -> Results {
        let (steps, given) = (std::mem::take(&mut results.steps), &self.trial.steps[0].call.args.values);
        let unread = OPTIONAL
            .iter()
            .find(|name| given.contains_key(**name) && results.unread_args.iter().any(|it| it == *name));
        if let Some((_, fault)) = results.fault.as_mut().filter(|_| self.run.as_a_port && !steps.is_empty()) {
            fault.message += &format!(" (in call {} of {})", steps.len() + 1, self.pieces.len());
        }
        if let (Some(name), true) = (unread, results.is_alive()) {
            results.fault = Some((Stage::Forward, Fault::unsupported(format_args!("it takes no `{name}`"))));
        }
        results.unread_args.retain(|name| name == "checkpoint");
        if results.fault.is_none() {
            match self.join(&steps) {
                Ok(step) => results.steps.push(step),
                Err(fault) => results.fail(Stage::Forward, fault),
            }
        }
        results
    }

    fn join(&self, steps: &[StepResults]) -> Answer<StepResults> {
        let outputs: Option<Vec<&Tensor>> = steps.iter().map(|step| main_output(&step.output)).collect();
        let Some((output, places)) = outputs.and_then(|outputs| self.placed(&outputs)) else {
            // The comparison then says how its form differs.
            return Ok(StepResults { output: steps[0].output.clone(), ..StepResults::default() });
        };
        let mut joined =
            StepResults { places: Keyed::from([(Key::OUTPUT, places)]), ..StepResults::default() };
        joined.best_tokens =
            self.run.has_greedy_tokens().then(|| greedy::best_tokens(&output)).transpose()?;
        joined.output = if self.run.folded { folding::folded(&output)? } else { output }.into();

        for (name, value) in &steps[0].taps {
            let first = |step: &'_ StepResults| {
                tap_tensors(name, step.taps.get(name)?).first().map(|(key, it)| (key.clone(), (*it).clone()))
            };
            let found: Vec<(Key, Tensor)> = steps.iter().filter_map(first).collect();
            let tensors: Vec<&Tensor> = found.iter().map(|(_, tensor)| tensor).collect();
            // A tap that does not lie along the tokens is kept as `None`, and is not compared.
            let value = match self.placed(&tensors) {
                Some((tensor, places)) => {
                    joined.places.insert(found[0].0.clone(), places);
                    tensor.into()
                }
                None if name.ends_with(":module") || self.sizes[0] * self.run.calls.len() <= 1 => {
                    value.clone()
                }
                None => Value::None,
            };
            joined.taps.insert(name.clone(), value);
        }
        Ok(joined)
    }

    /// One tensor from those of the calls, with the places that they fill. A port may widen its results, so all are
    /// at least f32.
    fn placed(&self, parts: &[&Tensor]) -> Option<(Tensor, Places)> {
        let dtype = match parts.first()?.dtype() {
            own if own.is_floating() => {
                if self.trial.build.dtype == DType::F64 {
                    DType::F64
                } else {
                    DType::F32
                }
            }
            own => own,
        };
        let mut whole: Option<(Vec<u8>, Vec<usize>, Places)> = None;
        for (piece, part) in self.pieces.iter().zip(parts) {
            let (grid, positions, rest) = self.place(piece, part.shape())?;
            let block = rest.iter().product::<usize>() * dtype.size();
            let count = grid.iter().product::<usize>();
            let empty = || {
                (
                    vec![0; count * block],
                    rest.to_vec(),
                    Places { shape: grid.clone(), counts: vec![false; count] },
                )
            };
            let (bytes, first_rest, places) = whole.get_or_insert_with(empty);
            if *first_rest != rest || places.shape != grid || block == 0 {
                return None;
            }
            let (part, width) = (part.cast(dtype), count / self.sizes[0]);
            let targets = piece
                .rows
                .clone()
                .flat_map(|row| positions.clone().map(move |position| row * width + position));
            let real = self.real.as_ref().filter(|real| real.shape == grid);
            for (place, values) in targets.zip(part.bytes().chunks_exact(block)) {
                if real.is_none_or(|real| real.counts[place]) {
                    bytes[place * block..][..block].copy_from_slice(values);
                    places.counts[place] = true;
                }
            }
        }
        let (bytes, rest, places) = whole?;
        Some((Tensor::from_bytes(dtype, &[&places.shape[..], &rest].concat(), &bytes).ok()?, places))
    }

    /// Where a call's tensor lies: the leading axes of the whole, its positions there, and its remaining axes.
    fn place<'s>(
        &self,
        piece: &Piece,
        shape: &'s [usize],
    ) -> Option<(Vec<usize>, Range<usize>, &'s [usize])> {
        let ([rows, length, source], Range { start, end }) = (self.sizes, piece.positions.clone());
        if length == 0 {
            return Some((vec![rows], 0..1, shape.strip_prefix(&[piece.rows.len()])?));
        }
        // A port of one row may drop the batch axis, and one that gives only the last position that axis too.
        let (count, rest) = match *shape {
            [own, count, _] if own == piece.rows.len() => (count, &shape[2..]),
            [own, _] if own == piece.rows.len() => (1, &shape[1..]),
            [count, _] if piece.rows.len() == 1 => (count, &shape[1..]),
            [_] if piece.rows.len() == 1 => (1, shape),
            _ => return None,
        };
        let decodes = self.run.task.decodes() && self.run.as_a_port;
        match count {
            _ if count == end - start => Some((vec![rows, length], start..end, rest)),
            _ if count == piece.source.len() => Some((vec![rows, source], piece.source.clone(), rest)),
            _ if decodes && (count == 1 || count == end) => {
                Some((vec![rows, length], end - count..end, rest))
            }
            _ => None,
        }
    }
}

/// A port may return its cache, or more results, beside the one that is compared.
fn main_output(output: &Value) -> Option<&Tensor> {
    let named = ["logits", "last_hidden_state"].into_iter().find_map(|name| output.at(name).ok());
    named.unwrap_or(output).floating_tensors().first().copied()
}
