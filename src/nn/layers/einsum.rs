//! Sums of products in Einstein's notation, as matrix products from left to right.

use std::collections::{BTreeMap, BTreeSet};

use super::prelude::*;
use crate::nn::ops::result_type;

pub(super) fn register(r: &mut Registry) {
    r.function("einsum", einsum);
}

/// A letter's code. The axes under an ellipsis count back from -1.
type Label = i64;

/// A tensor with a label for each axis.
struct Term(Var, Vec<Label>);

/// The labels of a term whose ellipsis, if it has one, stands for this many axes.
fn labels(term: &str, unnamed: usize) -> Answer<Vec<Label>> {
    let letters = |part: &str| {
        require!(part.bytes().all(|code| code.is_ascii_alphabetic()), "{term:?} is no term of an equation");
        Ok(part.bytes().map(Label::from).collect::<Vec<_>>())
    };
    match term.split_once("...") {
        Some((before, after)) => {
            Ok([letters(before)?, (-(unnamed as Label)..0).collect(), letters(after)?].concat())
        }
        None => letters(term),
    }
}

impl Term {
    /// A label that is repeated picks a diagonal.
    fn new(mut x: Var, text: &str) -> Answer<Self> {
        let mut labels = labels(text, (x.rank() + "...".len()).saturating_sub(text.len()))?;
        require!(labels.len() == x.rank(), "the term {text:?} does not fit {x}");
        let twins = |all: &[Label]| {
            (0..all.len()).find_map(|b| Some((all[..b].iter().position(|&a| a == all[b])?, b)))
        };
        while let Some((a, b)) = twins(&labels) {
            let size = x.shape()[a];
            require!(x.shape()[b] == size, "the term {text:?} repeats a letter for two sizes of {x}");
            let order: Vec<usize> =
                [a, b].into_iter().chain((0..x.rank()).filter(|&i| i != a && i != b)).collect();
            let square = x.permute(&order)?.regroup(0..2, &[size * size])?;
            x = square.index_select(0, (0..size).map(|at| at * (size + 1)).collect())?;
            labels = order[1..].iter().map(|&axis| labels[axis]).collect();
        }
        Ok(Self(x, labels))
    }

    /// The tensor with these of its axes, in this order. The others are summed.
    fn arranged(&self, wanted: &[Label]) -> Answer<Var> {
        let axis = |label: &Label| self.1.iter().position(|own| own == label);
        let summed: Vec<usize> = (0..self.1.len()).filter(|&at| !wanted.contains(&self.1[at])).collect();
        let order = [summed.clone(), wanted.iter().filter_map(axis).collect()].concat();
        let front: Vec<usize> = (0..summed.len()).collect();
        self.0.permute(&order)?.sum(&front)?.without(&front)
    }

    /// The product, with only the labels that are `needed` later.
    fn times(&self, other: &Self, needed: &BTreeSet<Label>, sizes: &BTreeMap<Label, usize>) -> Answer<Self> {
        let group = |of_self: bool, of_other: bool, is_needed: bool| -> Vec<Label> {
            let role =
                |label: &Label| [self.1.contains(label), other.1.contains(label), needed.contains(label)];
            sizes.keys().copied().filter(|label| role(label) == [of_self, of_other, is_needed]).collect()
        };
        let (batch, inner) = (group(true, true, true), group(true, true, false));
        let (rows, columns) = (group(true, false, true), group(false, true, true));
        let shape = |labels: &[Label]| labels.iter().map(|label| sizes[label]).collect::<Vec<_>>();
        let matrices = |term: &Self, groups: [&[Label]; 3]| {
            let whole = term.arranged(&groups.concat())?.expand(&shape(&groups.concat()))?;
            whole.reshape(&groups.map(|group| shape(group).iter().product()))
        };
        let product =
            matrices(self, [&batch, &rows, &inner])?.matmul(&matrices(other, [&batch, &inner, &columns])?)?;
        let labels = [batch, rows, columns].concat();
        Ok(Self(product.reshape(&shape(&labels))?, labels))
    }
}

fn einsum(c: &Call) -> Answer<Var> {
    if matches!(c.given("equation"), Some(Operand::Tensor(_))) {
        return Err(Fault::unsupported("subscripts that are given as lists"));
    }
    let (equation, operands) = (c.get::<String>("equation")?.replace(' ', ""), c.tensors("operands")?);
    let (texts, result) =
        equation.split_once("->").map_or((&*equation, None), |(left, right)| (left, Some(right)));
    require!(
        texts.split(',').count() == operands.len(),
        "{equation:?} is not for {} operands",
        operands.len()
    );
    let dtype = result_type(&operands.iter().collect::<Vec<_>>());
    let terms = operands.iter().zip(texts.split(',')).map(|(x, text)| Term::new(x.cast(dtype), text));
    let mut terms = terms.collect::<Answer<Vec<_>>>()?;

    let mut sizes = BTreeMap::new();
    for (&label, &size) in terms.iter().flat_map(|Term(x, labels)| labels.iter().zip(x.shape())) {
        let known = sizes.entry(label).or_insert(size);
        require!(*known == size || *known == 1 || size == 1, "the sizes {known} and {size} do not broadcast");
        *known = if *known == 1 { size } else { *known };
    }
    let stands_once = |label: &Label| texts.bytes().filter(|&code| Label::from(code) == *label).count() <= 1;
    let kept = match result {
        Some(result) => labels(result, sizes.range(..0).count())?,
        None => sizes.keys().copied().filter(stands_once).collect(),
    };
    let distinct: BTreeSet<&Label> = kept.iter().filter(|label| sizes.contains_key(label)).collect();
    require!(
        distinct.len() == kept.len(),
        "each letter of the result must stand there once, and in some term"
    );

    let mut product = terms.remove(0);
    for (at, term) in terms.iter().enumerate() {
        let later = terms[at + 1..].iter().flat_map(|later| &later.1);
        product = product.times(term, &kept.iter().chain(later).copied().collect(), &sizes)?;
    }
    product.arranged(&kept)
}
