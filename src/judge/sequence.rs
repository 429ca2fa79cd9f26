//! What only a whole model has: errors along the sequence, and greedy tokens.

use super::step::{SIDES, StepJudge};
use crate::compare::{Difference, Limits};
use crate::execute::{BEST, StepResults};
use crate::plan::{Key, ModelRun, Part};
use crate::value::{Places, Tensor};

/// Two tokens are a near tie if their logits are within this many times the noise of each other.
const NEAR_TIE: f64 = 16.0;

impl StepJudge<'_> {
    pub(super) fn sequence(&mut self, run: &ModelRun, subject: &StepResults) {
        let Some(places) = subject.places.get(&Key::OUTPUT).filter(|places| places.shape.len() == 2) else {
            return;
        };
        if let Some(ratios) = self.error_by_position(subject, places) {
            let output_differs = self.findings.verdict.mismatches.iter().any(|it| it.what == Key::OUTPUT);
            let first = ratios.iter().position(|ratio| ratio.is_some_and(|ratio| ratio > 1.0));
            let is_first = |&position: &usize| ratios[..position].iter().all(Option::is_none);
            if let Some(position) = first.filter(|_| output_differs && ratios.iter().flatten().count() > 1) {
                let call = run.call_ends().into_iter().position(|end| position < end);
                let call = call
                    .filter(|_| run.calls.len() > 1)
                    .map(|call| format!(", in call {} of {}", call + 1, run.calls.len()));
                let earlier = if is_first(&position) { "" } else { "; those before it match" };
                let call = call.unwrap_or_default();
                self.findings
                    .verdict
                    .note(format_args!("it differs from position {position} on{call}{earlier}"));
            }
            self.findings.verdict.positions = ratios;
        }
        if let Some(sentence) = self.other_greedy_token(subject, places) {
            self.differs(&Part::Check.at("tokens"), Difference::Stated(sentence), SIDES);
        }
    }

    /// The worst row's error at each position as a share of its limit, where the subject gave that position.
    fn error_by_position(&self, subject: &StepResults, places: &Places) -> Option<Vec<Option<f64>>> {
        let (actual, rounded) = (subject.output.to::<Tensor>().ok()?, self.rounded.get(&Key::OUTPUT)?);
        let exact = self.exact.as_ref().and_then(|exact| exact.get(&Key::OUTPUT)).unwrap_or(rounded);
        let sampled = self.evidence.noise.as_ref().and_then(|noise| noise.first()?.get(&Key::OUTPUT));
        let &[_, length, width] = Some(actual.shape()).filter(|shape| *shape == exact.shape())? else {
            return None;
        };
        let [actual, rounded, exact] = [&actual, rounded, exact].map(Tensor::reals);
        let sampled = sampled.map_or_else(|| vec![0.0; exact.len()], Tensor::reals);
        let norm = |row: usize, number: &dyn Fn(usize) -> f64| {
            (row * width..(row + 1) * width).map(|i| number(i).powi(2)).sum::<f64>().sqrt()
        };
        let (limits, mut ratios) = (Limits::of(self.evidence.forward_dtype()), vec![None; length]);
        for row in (0..places.counts.len()).filter(|&row| places.counts[row]) {
            let noise = norm(row, &|i| rounded[i] - exact[i]).max(norm(row, &|i| sampled[i]));
            let ratio = norm(row, &|i| actual[i] - exact[i])
                / limits.limit(noise, norm(row, &|i| exact[i]), 1, width);
            let worst: &mut f64 = ratios[row % length].get_or_insert(0.0);
            *worst = if ratio.is_nan() { f64::INFINITY } else { worst.max(ratio) };
        }
        Some(ratios)
    }

    fn other_greedy_token(&self, subject: &StepResults, places: &Places) -> Option<String> {
        let exact =
            self.evidence.exact.as_ref().and_then(|exact| exact.steps.first()).unwrap_or(self.reference);
        let [actual, rounded, exact] =
            [subject, self.reference, exact].map(|it| Some(it.best_tokens.as_ref()?.reals()));
        let (actual, rounded, exact) =
            (actual?, rounded?, exact.filter(|it| it.len() == 2 * BEST * places.counts.len())?);
        let step = self.evidence.forward_dtype().epsilon();
        let differs = |&place: &usize| {
            let [actual, rounded, exact] =
                [&actual, &rounded, &exact].map(|all| all[place * 2 * BEST..][..2 * BEST].as_chunks::<2>().0);
            let noise = rounded
                .iter()
                .zip(exact)
                .map(|(a, b)| (a[1] - b[1]).abs())
                .fold(step * exact[0][1].abs(), f64::max);
            // A token that is not among the best is no likelier than the last of them.
            let chosen = exact.iter().find(|it| it[0] == actual[0][0]).unwrap_or(&exact[BEST - 1]);
            exact[0][1] - chosen[1] > NEAR_TIE * noise
        };
        let wrong: Vec<usize> =
            (0..places.counts.len()).filter(|&place| places.counts[place]).filter(differs).collect();
        let (first, compared) = (*wrong.first()?, places.counts.iter().filter(|counts| **counts).count());
        Some(format!(
            "{} of {compared} greedy tokens differ, near ties aside; first at position {}: subject {}, reference {}",
            wrong.len(),
            first % places.shape[1],
            actual[first * 2 * BEST],
            exact[first * 2 * BEST]
        ))
    }
}
