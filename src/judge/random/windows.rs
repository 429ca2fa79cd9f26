//! Fractional max pooling: the windows of each plane are found among those that an offset can give.

use super::sample::{Numbers, Wanted};
use super::tally::Coin;
use super::{Audit, Sample};
use crate::value::row_major_strides;

/// A plane that fits this many layouts is full of ties, and tells nothing about its offsets.
const MOST_FITS: usize = 64;

/// Where the windows can start along one spatial axis.
struct Axis {
    /// The starts that some offset gives, each with the share of offsets that do.
    layouts: Vec<(Vec<usize>, f64)>,
    stride: usize,
    last_start: usize,
}

impl Axis {
    fn new(size: usize, kernel: usize, count: usize, stride: usize) -> Self {
        let last_start = size - kernel;
        let step = last_start as f64 / (count.max(2) - 1) as f64;
        let start = |i: usize, offset: f64| match i + 1 == count {
            true => last_start,
            false => ((i as f64 + offset) * step) as usize - (offset * step) as usize,
        };
        // The starts change only at the offsets where one of those products is a whole number.
        let mut changes: Vec<f64> =
            (1..last_start).map(|whole| (whole as f64 / step).fract()).chain([0.0, 1.0]).collect();
        changes.sort_by(f64::total_cmp);
        let mut layouts: Vec<(Vec<usize>, f64)> = Vec::new();
        for range in changes.windows(2).filter(|range| range[1] - range[0] > 1e-10) {
            let starts: Vec<usize> = (0..count).map(|i| start(i, range[0].midpoint(range[1]))).collect();
            match layouts.iter_mut().find(|layout| layout.0 == starts) {
                Some(layout) => layout.1 += range[1] - range[0],
                None => layouts.push((starts, range[1] - range[0])),
            }
        }
        Self { layouts, stride, last_start }
    }

    /// How many of the first layouts come nearest to half of all offsets, and their share.
    fn half(&self) -> Option<(usize, f64)> {
        let splits = (1..self.layouts.len())
            .map(|n| (n, self.layouts[..n].iter().map(|layout| layout.1).sum::<f64>()));
        splits.min_by(|a, b| (a.1 - 0.5).abs().total_cmp(&(b.1 - 0.5).abs()))
    }
}

/// Every way to take one item from each list.
fn combinations(lists: impl Iterator<Item = Vec<usize>>) -> Vec<Vec<usize>> {
    lists.fold(vec![Vec::new()], |heads, list| {
        heads.iter().flat_map(|head| list.iter().map(move |&item| [&head[..], &[item]].concat())).collect()
    })
}

struct Pooling<'a> {
    sample: &'a Sample,
    axes: Vec<Axis>,
    /// One layout for each axis, in every way.
    choices: Vec<Vec<usize>>,
    /// The index of each output of a plane.
    outputs: Vec<Vec<usize>>,
    /// The places of a window's elements, from its first.
    members: Vec<usize>,
    area: usize,
}

impl Pooling<'_> {
    /// Where in a plane the window with these starts has its maximum: the first, or the last NaN.
    fn maximum(&self, plane: usize, starts: impl Iterator<Item = usize>) -> usize {
        let values = &self.sample.input.values[plane * self.area..];
        let corner: usize = starts.zip(&self.axes).map(|(start, axis)| start * axis.stride).sum();
        let places = self.members.iter().map(|member| corner + member);
        places.fold(
            corner,
            |best, next| if values[next] > values[best] || values[next].is_nan() { next } else { best },
        )
    }

    fn gives(&self, plane: usize, output: usize, place: usize) -> bool {
        let (sample, at) = (self.sample, plane * self.outputs.len() + output);
        sample.is_close(
            sample.output.values[at],
            Wanted { value: sample.input.values[plane * self.area + place], scale: 0.0 },
        )
    }

    /// The places of the maxima under a choice of layouts, if they explain all of the plane's results.
    fn fit(&self, plane: usize, choice: &[usize]) -> Option<Vec<usize>> {
        let place = |(output, index): (usize, &Vec<usize>)| {
            let starts = self
                .axes
                .iter()
                .zip(choice)
                .zip(index)
                .map(|((axis, &layout), &i)| axis.layouts[layout].0[i]);
            let place = self.maximum(plane, starts);
            let indexed =
                |indices: &Numbers| indices.values[plane * self.outputs.len() + output] == place as f64;
            (self.gives(plane, output, place) && self.sample.indices.as_ref().is_none_or(indexed))
                .then_some(place)
        };
        let places: Vec<usize> = self.outputs.iter().enumerate().map(place).collect::<Option<_>>()?;
        let Some((_, gradient)) = &self.sample.backward else { return Some(places) };
        let mut pairs = gradient.values[plane * self.area..].iter().zip(self.gradient(plane, &places));
        pairs.all(|(&actual, wanted)| self.sample.is_close(actual, wanted)).then_some(places)
    }

    /// For a plane that fits no layout, which rounding can cause: each maximum from a window nearby.
    fn approximate(&self, plane: usize) -> Vec<usize> {
        let place = |(output, index): (usize, &Vec<usize>)| {
            let usual = || self.axes.iter().zip(index).map(|(axis, &i)| axis.layouts[0].0[i]);
            let nearby = self.axes.iter().zip(usual()).map(|(axis, start)| {
                let reach = 2 + (2.0 * self.sample.dtype.epsilon() * axis.last_start as f64) as usize;
                (start.saturating_sub(reach)..=axis.last_start.min(start + reach)).collect()
            });
            let usual = self.maximum(plane, usual());
            let others =
                || combinations(nearby).into_iter().map(|starts| self.maximum(plane, starts.into_iter()));
            let gives = |place: &usize| self.gives(plane, output, *place);
            Some(usual).filter(gives).or_else(|| others().find(gives)).unwrap_or(usual)
        };
        self.outputs.iter().enumerate().map(place).collect()
    }

    fn gradient(&self, plane: usize, places: &[usize]) -> Vec<Wanted> {
        let mut sums = vec![Wanted::from(0.0); self.area];
        let upstream =
            self.sample.backward.iter().flat_map(|(upstream, _)| &upstream[plane * places.len()..]);
        for (&place, term) in places.iter().zip(upstream) {
            sums[place] = Wanted { value: sums[place].value + term, scale: sums[place].scale + term.abs() };
        }
        sums
    }

    fn has_ties(&self, plane: usize) -> bool {
        let mut values = self.sample.input.values[plane * self.area..][..self.area].to_vec();
        values.sort_by(f64::total_cmp);
        !values.is_sorted_by(|a, b| a < b)
    }
}

pub(super) fn audit(audit: &mut Audit, sample: &Sample, kernel: &[usize]) {
    if sample.output.values.is_empty() {
        return;
    }
    let (planes, sizes) = sample.input.shape.split_at(sample.input.shape.len() - kernel.len());
    let (counts, strides) = (&sample.output.shape[planes.len()..], row_major_strides(sizes));
    let every = |sizes: &[usize]| combinations(sizes.iter().map(|&size| (0..size).collect()));
    let axes: Vec<Axis> =
        (0..kernel.len()).map(|i| Axis::new(sizes[i], kernel[i], counts[i], strides[i])).collect();
    let pooling = Pooling {
        sample,
        choices: every(&axes.iter().map(|axis| axis.layouts.len()).collect::<Vec<_>>()),
        outputs: every(counts),
        members: every(kernel)
            .iter()
            .map(|index| index.iter().zip(&strides).map(|(i, stride)| i * stride).sum())
            .collect(),
        area: sizes.iter().product(),
        axes,
    };
    // The chance that rounding moves a start, in a side that computes them in the input's type.
    let moved = 4.0
        * sample.dtype.epsilon()
        * sizes.iter().zip(counts).map(|(size, count)| size * count).sum::<usize>() as f64;

    let (mut places, mut gradients, mut judged) = (Vec::new(), Vec::new(), Vec::new());
    let (mut misfits, mut offsets) = (Vec::new(), Vec::new());
    for plane in 0..planes.iter().product() {
        let fits = pooling.choices.iter().filter_map(|choice| Some((choice, pooling.fit(plane, choice)?)));
        let fits: Vec<_> = fits.take(MOST_FITS).collect();
        let found = fits.first().map_or_else(|| pooling.approximate(plane), |fit| fit.1.clone());
        gradients.extend(pooling.gradient(plane, &found));
        places.extend(found);
        // Among equal values, a moved window may have chosen another.
        judged.push(!fits.is_empty() || !pooling.has_ties(plane));
        misfits.push(Coin::new(0.0, Some(fits.is_empty())).doubted(moved.min(1.0)));
        offsets.extend(pooling.axes.iter().enumerate().map(|(i, axis)| {
            let (split, share) = axis.half()?;
            let early = fits.iter().filter(|fit| fit.0[i] < split).count();
            let known = (1..MOST_FITS).contains(&fits.len()) && [0, fits.len()].contains(&early);
            Some(Coin::new(share, known.then_some(early > 0)).doubted(moved / 4.0))
        }));
    }

    let (area, outputs) = (pooling.area, pooling.outputs.len());
    audit.hold(sample, &sample.output, "each output must be the maximum of a window near its place", |at| {
        sample.input.values[at / outputs * area + places[at]].into()
    });
    if let Some(indices) = &sample.indices {
        audit.hold(sample, indices, "each index must point at its maximum", |at| Wanted {
            value: if judged[at / outputs] { places[at] as f64 } else { indices.values[at] },
            scale: 0.0,
        });
    }
    if let Some((_, gradient)) = &sample.backward {
        audit.hold(sample, gradient, "the gradient must go to the output's own maxima", |at| {
            if judged[at / area] { gradients[at] } else { gradient.values[at].into() }
        });
    }
    audit.tallies.count("a plane's windows are not those of any offset", misfits);
    for axis in (0..kernel.len()).filter(|&axis| pooling.axes[axis].layouts.len() > 1) {
        let coins = offsets.iter().skip(axis).step_by(kernel.len()).flatten().copied();
        audit.tallies.count_essential(&format!("a plane's offset along spatial axis {axis} is low"), coins);
    }
    audit.tallies.count_neighbours(&[planes, &[kernel.len()]].concat(), offsets);
}
