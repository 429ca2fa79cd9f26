//! `gumbel_softmax`: which class wins, and how far apart the noise of two classes is.

use super::sample::Wanted;
use super::tally::Coin;
use super::{Audit, Sample};

/// The size of all but the rarest Gumbel noise, for estimates of rounding.
const NOISE: f64 = 5.0;

/// The classes of one sample.
struct Row {
    places: Vec<usize>,
    logits: Vec<f64>,
    shares: Vec<f64>,
    likeliest: usize,
    winner: usize,
}

fn largest(values: &[f64]) -> usize {
    (0..values.len()).reduce(|best, next| if values[next] > values[best] { next } else { best }).unwrap_or(0)
}

impl Row {
    fn top(&self) -> f64 {
        self.logits[self.likeliest]
    }

    /// Whether the softmax is defined; it is NaN otherwise.
    fn is_sound(&self) -> bool {
        self.top().is_finite() && !self.logits.iter().any(|logit| logit.is_nan())
    }

    fn wanted_output(&self, class: usize, hard: bool) -> Wanted {
        let (share, sum) = (self.shares[class], self.shares.iter().sum::<f64>());
        match (self.is_sound(), hard) {
            (false, _) => f64::NAN.into(),
            _ if self.logits[class] == f64::NEG_INFINITY || !(share / sum).is_finite() => 0.0.into(),
            (_, true) => Wanted { value: f64::from(u8::from(class == self.winner)), scale: 1.0 },
            (_, false) => (share.max(0.0) / sum).into(),
        }
    }

    /// That a class wins has the chance that the plain softmax gives it, at any temperature.
    fn wins(&self, class: usize, sample: &Sample, tau: f64) -> Option<Coin> {
        let weight = |logit: &f64| (logit - self.top()).exp();
        let chance = weight(&self.logits[class]) / self.logits.iter().map(weight).sum::<f64>();
        let near_ties = sample.dtype.epsilon() * (self.top().abs() + NOISE + tau);
        self.is_sound().then(|| Coin::new(chance, Some(class == self.winner)).doubted(near_ties))
    }

    /// The difference between the noise of two classes is logistic. Gives bounds on its quantile.
    fn noise_quantile(&self, [a, b]: [usize; 2], sample: &Sample, tau: f64) -> Option<(f64, f64)> {
        let (epsilon, tiny) = (2.0 * sample.dtype.epsilon(), sample.dtype.smallest_normal());
        let visible = self.logits[a].min(self.logits[b]) > self.top() + 0.5 * tau * tiny.ln();
        let error = epsilon * (self.logits[a].abs() + self.logits[b].abs() + NOISE);
        let bound = |sign: f64| {
            let log = |class: usize, sign: f64| {
                (self.shares[class] * (1.0 + sign * epsilon) + sign * tiny).max(0.0).ln()
            };
            let difference =
                tau * (log(a, sign) - log(b, -sign)) - (self.logits[a] - self.logits[b]) + sign * error;
            1.0 / (1.0 + (-difference).exp())
        };
        (self.is_sound() && visible).then(|| (bound(-1.0), bound(1.0)))
    }
}

pub(super) fn audit(audit: &mut Audit, sample: &Sample, tau: f64, hard: bool, dim: i64) {
    let mut shape = sample.input.shape.clone();
    shape.resize(shape.len().max(1), 1);
    let axis = dim.rem_euclid(shape.len() as i64) as usize;
    let (classes, stride) = (shape[axis], shape[axis + 1..].iter().product::<usize>());
    let firsts = (0..sample.input.values.len()).filter(|at| at / stride % classes == 0);
    let rows: Vec<Row> = firsts
        .map(|first| {
            let places: Vec<usize> = (0..classes).map(|class| first + class * stride).collect();
            let (logits, shares) =
                (gathered(&sample.input.values, &places), gathered(&sample.output.values, &places));
            Row { likeliest: largest(&logits), winner: largest(&shares), places, logits, shares }
        })
        .collect();
    let locate = |at: usize| (&rows[at / (stride * classes) * stride + at % stride], at / stride % classes);

    let rule =
        if hard { "each sample must be one-hot" } else { "each sample must be shares that add up to 1" };
    audit.hold(sample, &sample.output, rule, |at| locate(at).0.wanted_output(locate(at).1, hard));
    if let Some(row) = rows.iter().find(|row| row.is_sound() && row.shares[row.winner] <= 0.0) {
        audit.flag(
            &sample.output,
            format!("{rule}, but that at {:?} is empty", sample.output.index(row.places[0])),
        );
    }
    if hard {
        straight_through(audit, sample, &rows, tau);
    } else if let Some((upstream, gradient)) = &sample.backward {
        audit.hold(sample, gradient, "the gradient must be that of the output's own softmax", |at| {
            let (row, class) = locate(at);
            let terms = || row.places.iter().zip(&row.shares).map(|(&place, share)| upstream[place] * share);
            let (mean, size) = (terms().sum::<f64>(), terms().map(f64::abs).sum::<f64>());
            let weight = row.shares[class] / tau;
            Wanted { value: weight * (upstream[at] - mean), scale: weight * (upstream[at].abs() + size) }
        });
    }

    let wins = |class: fn(&Row) -> usize| rows.iter().map(move |row| row.wins(class(row), sample, tau));
    audit.tallies.count("the first class wins", wins(|_| 0).flatten());
    audit.tallies.count("the last class wins", wins(|row| row.places.len() - 1).flatten());
    if hard {
        shape[axis] = 1;
        audit.tallies.count_essential("the likeliest class wins", wins(|row| row.likeliest).flatten());
        audit.tallies.count_neighbours(&shape, wins(|row| row.likeliest).collect());
    } else {
        audit.tallies.count("the likeliest class wins", wins(|row| row.likeliest).flatten());
        // Each class is in one pair, which keeps the pairs independent.
        shape[axis] = classes / 2;
        let seconds = (0..sample.input.values.len()).map(locate).filter(|(_, class)| class % 2 == 1);
        let draws: Vec<_> =
            seconds.map(|(row, class)| row.noise_quantile([class - 1, class], sample, tau)).collect();
        audit.tallies.count_uniform("the difference between the noise of two classes", &shape, &draws);
    }
}

fn gathered(values: &[f64], places: &[usize]) -> Vec<f64> {
    places.iter().map(|&at| values[at]).collect()
}

/// A hard sample hides the soft one that its gradient comes from. That gradient still adds up to zero
/// over the classes, and does not vanish where two of them are close.
fn straight_through(audit: &mut Audit, sample: &Sample, rows: &[Row], tau: f64) {
    let Some((upstream, gradient)) = &sample.backward else { return };
    let unbalanced = rows.iter().filter(|row| row.is_sound()).find(|row| {
        let scale = row.places.iter().map(|&at| upstream[at].abs() / tau).sum();
        !sample.is_close(gathered(&gradient.values, &row.places).iter().sum(), Wanted { value: 0.0, scale })
    });
    let is_contested = |row: &&Row| {
        let pull = |class: usize| upstream[row.places[class]];
        (0..row.places.len()).any(|class| {
            row.top() - row.logits[class] < 2.0 && (pull(class) - pull(row.likeliest)).abs() > 0.1
        })
    };
    if let Some(row) = unbalanced {
        let index = gradient.index(row.places[0]);
        audit.flag(
            gradient,
            format!("the gradient must add up to 0 over the classes, but does not at {index:?}"),
        );
    } else if tau >= 0.1
        && rows.iter().filter(is_contested).count() >= 200
        && gradient.values.iter().all(|&x| x == 0.0)
    {
        audit.flag(
            gradient,
            "the soft sample's gradient must pass through the hard one, but there is none".to_owned(),
        );
    }
}
