//! Mistakes in attention that are only another order, or another size, of its weights.

use super::Experiment;
use super::kinds::{affine, change_state, kind_of, kinds, split};
use crate::value::{Answer, Fault, Map, State, Tensor};

/// What people call each projection, without any `_proj` or `_lin`.
const QUERY: [&str; 4] = ["q", "wq", "query", "to_q"];
const KEY: [&str; 4] = ["k", "wk", "key", "to_k"];
const FUSED: [&str; 5] = ["qkv", "wqkv", "to_qkv", "c_attn", "W_pack"];
const OUTPUT: [&str; 8] = ["o", "wo", "out", "output", "dense", "c", "proj", "to_out"];

/// One kind of attention layer.
#[derive(Clone)]
struct Attention {
    /// Its path, as a kind.
    path: String,
    /// How many rows the queries and the keys have.
    queries: usize,
    keys: usize,
    head_size: usize,
}

fn role(module: &str) -> &str {
    let name = split(module).1;
    ["_proj", "_lin", "_linear"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

fn is_norm(role: &str, of: &[&str]) -> bool {
    role.strip_suffix("norm")
        .is_some_and(|it| of.contains(&it.trim_end_matches("layer").trim_end_matches('_')))
}

/// Where the size of a head is not known, each that fits is tried.
pub(super) fn experiments(state: &State, head_size: Option<usize>) -> Vec<Experiment> {
    let kinds = kinds(state);
    let mut all = Vec::new();
    for (path, queries, keys) in kinds.keys().filter_map(|kind| sizes(&kinds, kind)) {
        let sizes = (2..=256).step_by(2).filter(|size| head_size.is_none_or(|known| known == *size));
        for size in sizes.filter(|&size| queries.is_multiple_of(size) && keys.is_multiple_of(size)) {
            let heads = if head_size.is_some() { String::new() } else { format!(" (with heads of {size})") };
            let place = if path.is_empty() { heads } else { format!(" in `{path}`{heads}") };
            all.extend(
                Attention { path: path.to_owned(), queries, keys, head_size: size }.experiments(&place),
            );
        }
    }
    all
}

/// If this is the weight of the queries: its layer, and the rows of the queries and of the keys.
fn sizes<'a>(kinds: &Map<&Tensor>, kind: &'a str) -> Option<(&'a str, usize, usize)> {
    let module = kind.strip_suffix(".weight")?;
    let (path, &[rows, width]) = (split(module).0, kinds[kind].shape()) else { return None };
    let sibling = |roles: &[&str]| {
        let is_such = |module: &str| split(module).0 == path && roles.contains(&role(module));
        kinds
            .iter()
            .find(|(kind, it)| it.shape().len() == 2 && is_such(split(kind).0))
            .map(|(_, it)| it.shape())
    };
    if QUERY.contains(&role(module)) {
        return Some((path, rows, sibling(&KEY)?[0]));
    }
    let queries = sibling(&OUTPUT).map_or(width, |shape| shape[1]);
    (FUSED.contains(&role(module)) && rows > queries).then(|| (path, queries, (rows - queries) / 2))
}

impl Attention {
    fn experiments(&self, place: &str) -> Vec<Experiment> {
        let (size, mut all) = (self.head_size, Vec::new());
        // RoPE may turn only the first part of each head.
        for turned in
            [size, size / 2, size / 4].into_iter().filter(|&turned| turned >= 4 && turned.is_multiple_of(2))
        {
            let from_pairs =
                move |i: usize| if i >= turned { i } else { 2 * (i % (turned / 2)) + i / (turned / 2) };
            let from_halves = move |i: usize| if i >= turned { i } else { i / 2 + i % 2 * (turned / 2) };
            let ways: [(&str, &dyn Fn(usize) -> usize); 2] = [
                ("neighbours, where the reference pairs", &from_pairs),
                ("halves, where the reference pairs", &from_halves),
            ];
            for ((way, source), other) in ways.into_iter().zip(["halves", "neighbours"]) {
                let order =
                    |rows: usize| (0..rows).map(|row| row / size * size + source(row % size)).collect();
                let part =
                    if turned < size { format!(" of each head's first {turned}") } else { String::new() };
                all.push(self.reordered(
                    format!("RoPE pairs {way} {other}{part}{place}"),
                    order(self.queries),
                    Some(order(self.keys)),
                ));
            }
        }
        let (shared, group) = (self.keys / size, self.queries / self.keys);
        if shared > 1 && group > 1 && self.queries.is_multiple_of(self.keys) {
            for (way, [a, b]) in
                [("tiled (0, 1, 0, 1)", [group, shared]), ("repeated (0, 0, 1, 1)", [shared, group])]
            {
                let order =
                    (0..self.queries).map(|row| (row / size % a * b + row / size / a) * size + row % size);
                all.push(self.reordered(
                    format!("the key heads are {way} where the reference has the other order{place}"),
                    order.collect(),
                    None,
                ));
            }
        }
        let heads = (self.queries / size) as f64;
        let scales = [
            ("are not divided by the root of the head size", size as f64),
            ("are scaled by the width, not the head size", heads.recip()),
        ];
        for (words, square) in scales.into_iter().filter(|(_, square)| *square != 1.0) {
            all.push(self.scaled(format!("the scores {words}{place}"), square.sqrt()));
        }
        all
    }

    /// The factor goes on the last thing that makes the queries, since a norm would undo an earlier one.
    fn scaled(&self, words: String, factor: f64) -> Experiment {
        let this = self.clone();
        Experiment::new(words, move |trial| {
            let mut names = trial.build.state.iter().flat_map(State::keys);
            let has_norm = names.any(|name| this.role_of(name).is_some_and(|role| is_norm(role, &QUERY)));
            change_state(trial, |name, tensor| match this.role_of(name)? {
                role if is_norm(role, &QUERY) => {
                    // A weight near zero is one that the norm adds one to.
                    let is_offset = split(name).1 == "weight"
                        && tensor.reals().iter().sum::<f64>() < 0.5 * tensor.numel() as f64;
                    Some(affine(tensor, factor, if is_offset { factor - 1.0 } else { 0.0 }))
                }
                _ if has_norm => None,
                role if QUERY.contains(&role) => Some(affine(tensor, factor, 0.0)),
                role if FUSED.contains(&role) => {
                    let count = tensor.numel() / tensor.shape().first()?.max(&1) * this.queries;
                    let each = tensor.reals().into_iter().enumerate();
                    let scaled = each.map(|(i, x)| if i < count { factor * x } else { x });
                    Some(Tensor::from_numbers(tensor.dtype(), tensor.shape(), scaled))
                }
                _ => None,
            })
        })
    }

    fn role_of<'a>(&self, name: &'a str) -> Option<&'a str> {
        let module = split(name).0;
        (kind_of(split(module).0) == self.path).then(|| role(module))
    }

    /// With an order for the keys too, the scores stay as they are but for RoPE. Without, the queries' heads move,
    /// and the output's columns must follow them.
    fn reordered(&self, words: String, queries: Vec<usize>, keys: Option<Vec<usize>>) -> Experiment {
        let this = self.clone();
        let change = move |name: &str, tensor: &Tensor| {
            let (role, rows) = (this.role_of(name)?, *tensor.shape().first()?);
            let (axis, order) = match &keys {
                _ if QUERY.contains(&role) || (is_norm(role, &QUERY) && rows == queries.len()) => {
                    (0, queries.clone())
                }
                Some(keys) if KEY.contains(&role) => (0, keys.clone()),
                // A norm of each head has as many weights as a head has.
                Some(keys) if is_norm(role, &QUERY) || is_norm(role, &KEY) => (0, keys.get(..rows)?.to_vec()),
                _ if FUSED.contains(&role) => {
                    let moved =
                        queries.iter().copied().chain(keys.iter().flatten().map(|row| row + queries.len()));
                    (0, moved.clone().chain(moved.count()..rows).collect())
                }
                None if OUTPUT.contains(&role) && tensor.shape().len() == 2 => (1, queries.clone()),
                _ => return None,
            };
            Some(fitting(tensor, axis, &order))
        };
        Experiment::new(words, move |trial| change_state(trial, &change))
    }
}

fn fitting(tensor: &Tensor, axis: usize, order: &[usize]) -> Answer<Tensor> {
    match tensor.shape()[axis] == order.len() {
        true => tensor.reordered(axis, order),
        false => Err(Fault::unsupported("the layers differ in size")),
    }
}
