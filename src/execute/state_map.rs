//! `state_map`: the reference's state under a subject's names and layouts, and back again.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use ndarray::{ArrayD, Axis, Slice};

use super::placeholders::with_placeholders_filled;
use super::results::{Results, Stage};
use crate::plan::{Criteria, Key, Keyed, Part, first_names};
use crate::spec::StateRule;
use crate::value::{Answer, Fault, Map, Number, State, Tensor, did_you_mean, for_element};

pub(super) struct StateMap {
    /// The reference's.
    state: State,
    /// By the subject's names.
    pieces: Map<Piece>,
}

/// Where one of the subject's tensors lies in one of the reference's.
struct Piece {
    from: String,
    /// An axis, and the indices along it.
    chunk: Option<(usize, Range<usize>)>,
    /// Two axes that are swapped after the chunk is taken.
    swapped: Option<[usize; 2]>,
    /// Its values, as a view of the reference's tensor.
    view: Tensor,
}

impl StateMap {
    pub fn new(rules: &Map<StateRule>, state: State) -> Answer<Self> {
        let mut pieces = Map::new();
        for (name, rule) in &with_placeholders_filled(rules, &state)? {
            let piece =
                Piece::new(rule, &state).map_err(|it| it.about(format_args!("`state_map.{name}`")))?;
            pieces.insert(name.clone(), piece);
        }
        let mut by_source: HashMap<&str, Vec<&Piece>> = HashMap::new();
        pieces.values().for_each(|piece| by_source.entry(&piece.from).or_default().push(piece));
        for (name, whole) in &state {
            let problem = match by_source.get(name.as_str()) {
                Some(own) if !cover(own, whole) => format!("leaves a chunk of `{name}` unmapped"),
                None if pieces.contains_key(name) => {
                    format!("reuses the name `{name}` but leaves that tensor unmapped")
                }
                _ => continue,
            };
            return Err(Fault::broke(format_args!("`state_map` {problem}")));
        }
        Ok(Self { state, pieces })
    }

    pub fn for_subject(&self) -> State {
        let sources: HashSet<&String> = self.pieces.values().map(|piece| &piece.from).collect();
        let mut mapped = self.state.clone();
        mapped.retain(|name, _| !sources.contains(name));
        // A tensor that is only renamed needs no copy, unless it would look tied to another.
        let mut given: HashSet<_> = mapped.values().map(Tensor::identity).collect();
        for (name, Piece { view, chunk, swapped, .. }) in &self.pieces {
            let is_shared = chunk.is_none() && swapped.is_none() && given.insert(view.identity());
            mapped.insert(name.clone(), if is_shared { view.clone() } else { view.duplicate() });
        }
        mapped
    }

    /// The subject's results under the reference's names.
    pub fn for_reference(&self, mut results: Results, criteria: &Criteria) -> Answer<Results> {
        let is_unmapped = |name: &&String| {
            !self.pieces.contains_key(*name)
                && !criteria.ignores(name)
                && self.state.get(*name).is_some_and(Tensor::requires_grad)
        };
        if let (Some(name), None) = (results.unread_state.iter().find(is_unmapped), &results.fault) {
            let fault =
                Fault::broke(format_args!("it never read `{name}`, which `state_map` leaves unmapped"));
            results.fault = Some((Stage::Build, fault));
        }
        for name in &mut results.unread_state {
            *name = self.pieces.get(name.as_str()).map_or_else(|| name.clone(), |piece| piece.from.clone());
        }
        for step in &mut results.steps {
            step.grads = step.grads.take().map(|grads| self.joined(grads)).transpose()?;
            step.state = step.state.take().map(|state| self.state_for_reference(state)).transpose()?;
        }
        Ok(results)
    }

    pub fn state_for_reference(&self, state: State) -> Answer<State> {
        let keyed = state.into_iter().map(|(name, tensor)| (Part::State.at(name), tensor)).collect();
        Ok(self.joined(keyed)?.into_iter().map(|(key, tensor)| (key.path, tensor)).collect())
    }

    /// Puts the pieces of gradients or of state back together.
    fn joined(&self, tensors: Keyed<Tensor>) -> Answer<Keyed<Tensor>> {
        let firsts = first_names(&self.state);
        let mut groups: Keyed<Vec<(Option<&Piece>, Tensor)>> = Keyed::new();
        for (key, tensor) in tensors {
            let piece = self.pieces.get(&key.path).filter(|_| key.part != Part::ArgumentGradient);
            let key = match piece {
                None => key,
                Some(piece) if tensor.shape() != piece.view.shape() => {
                    let (name, shape) = (&key.path, piece.view.shape());
                    return Err(Fault::broke(format_args!(
                        "the subject gave `{name}` as {tensor}, but `state_map` makes it {shape:?}"
                    )));
                }
                // A gradient goes by the first name of a tied parameter.
                Some(piece) if key.is_gradient() => key.part.at(firsts[piece.from.as_str()]),
                Some(piece) => key.part.at(&piece.from),
            };
            groups.entry(key).or_default().push((piece, tensor));
        }
        groups.into_iter().map(|(key, group)| Ok((key.clone(), self.whole(&key, &group)?))).collect()
    }

    /// Gradients that overlap add up. A tensor with no piece is the whole under its own name.
    fn whole(&self, key: &Key, group: &[(Option<&Piece>, Tensor)]) -> Answer<Tensor> {
        let (given, dtype) = match (group, self.state.get(&key.path)) {
            ([.., (_, last)], Some(given)) if group.iter().any(|(piece, _)| piece.is_some()) => {
                (given, last.dtype())
            }
            _ => return Ok(group[0].1.clone()),
        };
        let pieces: Option<Vec<&Piece>> =
            group.iter().map(|(piece, tensor)| piece.filter(|piece| piece.view == *tensor)).collect();
        if !key.is_gradient() && pieces.is_some_and(|unchanged| cover(&unchanged, given)) {
            return Ok(given.clone());
        }
        for_element!(dtype, T => {
            let mut whole = ArrayD::from_elem(given.shape(), T::narrow(0.0.into()));
            for (piece, tensor) in group {
                let mut place = whole.view_mut();
                if let Some((axis, indices)) = piece.and_then(|piece| piece.chunk.clone()) {
                    place.slice_axis_inplace(Axis(axis), Slice::from(indices));
                }
                if let Some([a, b]) = piece.and_then(|piece| piece.swapped) {
                    place.swap_axes(a, b);
                }
                if place.shape() != tensor.shape() {
                    return Err(Fault::broke(format_args!("the subject gave `{key}` as {tensor}, not as {given}")));
                }
                place.zip_mut_with(&tensor.cast(dtype).view::<T>()?, |sum, &term| {
                    *sum = if key.is_gradient() { T::narrow(sum.widen() + term.widen()) } else { term };
                });
            }
            Ok(whole.into())
        })
    }
}

/// Whether each element of `whole` lies in one of the pieces. Chunks leave none out only if those along
/// one axis reach from end to end.
fn cover(pieces: &[&Piece], whole: &Tensor) -> bool {
    let mut chunks: Vec<_> = pieces.iter().filter_map(|piece| piece.chunk.clone()).collect();
    chunks.sort_by_key(|(_, indices)| indices.start);
    let mut reached = vec![0; whole.shape().len()];
    for (axis, indices) in &chunks {
        if indices.start <= reached[*axis] {
            reached[*axis] = indices.end.max(reached[*axis]);
        }
    }
    chunks.len() < pieces.len() || reached.iter().zip(whole.shape()).any(|(reached, size)| reached == size)
}

impl Piece {
    fn new(rule: &StateRule, state: &State) -> Answer<Self> {
        let whole = state.get(&rule.from).ok_or_else(|| {
            let hint = did_you_mean(&rule.from, state.keys().map(String::as_str));
            Fault::broke(format_args!("the reference has no state `{}`{hint}", rule.from))
        })?;
        let rank = whole.shape().len() as i64;
        let axis = |dim: i64| match (-rank..rank).contains(&dim) {
            true => Ok(dim.rem_euclid(rank) as usize),
            false => Err(Fault::broke(format_args!("`{}` is {whole}, with no axis {dim}", rule.from))),
        };
        let mut piece = Self { from: rule.from.clone(), chunk: None, swapped: None, view: whole.clone() };
        if let Some(chunk) = rule.chunk {
            let (axis, count) = (axis(chunk.dim)?, chunk.count);
            let length = whole.shape()[axis] / count;
            if length * count != whole.shape()[axis] {
                return Err(Fault::broke(format_args!("{whole} does not split into {count} equal chunks")));
            }
            let indices = chunk.index * length..(chunk.index + 1) * length;
            piece.view = whole.sliced(axis, indices.clone());
            piece.chunk = Some((axis, indices));
        }
        if let Some([a, b]) = rule.transpose {
            let [a, b] = [axis(a)?, axis(b)?];
            (piece.view, piece.swapped) = (piece.view.swap_axes(a, b), Some([a, b]));
        }
        Ok(piece)
    }
}
