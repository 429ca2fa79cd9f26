//! Finds the cause from the output alone, among the mistakes of `experiments`: on the reference, or by fingerprints.

use super::hypotheses::{python, shortest};
use crate::evidence::Evidence;
use crate::execute::Results;
use crate::experiments::{Bench, Experiment, Fingerprints, number_at, sketch};
use crate::plan::Key;
use crate::value::{Answer, Tensor};

/// A mistake must leave no more than this many times the noise, or else this share of the difference.
const LEFT_OVER: [f64; 2] = [30.0, 0.002];
/// No other can do better than one that leaves this many times the noise.
const CERTAIN: f64 = 4.0;
/// A number that is fitted to fingerprints is read off a curve through a few points, so more is left.
const LEFT_BY_A_CURVE: f64 = 0.04;
/// How many of the mistakes that come nearest are tried together with each other one.
const FIRST_MISTAKES: usize = 3;

/// Gives those numbers of some results that are compared.
type Read<'a> = dyn Fn(&Results) -> Option<Vec<f64>> + 'a;

/// The numbers to reproduce, beside the reference's.
struct Aim {
    subject: Vec<f64>,
    reference: Vec<f64>,
    noise: f64,
    /// The size of the subject's own rounding, where it has declared a coarse precision.
    coarse_noise: f64,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn minus(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a - b).collect()
}

fn norm(numbers: &[f64]) -> f64 {
    dot(numbers, numbers).sqrt()
}

impl Aim {
    fn new(evidence: &Evidence, subject: &Results, step: usize, read: &Read<'_>) -> Option<Self> {
        let read = |results: &Results| {
            read(&Results { steps: vec![results.steps.get(step)?.clone()], ..Results::default() })
        };
        let (subject, reference) = (read(subject)?, read(&evidence.rounded)?);
        let exact = evidence.exact.as_ref().and_then(read);
        let noise = exact.map_or(0.0, |exact| norm(&minus(&reference, &exact)));
        let noise = noise.max(evidence.forward_dtype().epsilon().max(1e-12) * norm(&reference));
        // At a coarse precision, the reference's own run shows next to nothing of the subject's rounding.
        let sample = evidence.noise.as_ref().and_then(|noise| noise.get(step)?.get(&Key::OUTPUT));
        let share = sample.filter(|_| evidence.trial.precision.is_some()).and_then(|sample| {
            let whole = evidence.rounded.steps[step].output.to::<Tensor>().ok()?;
            Some(norm(&sample.reals()) / norm(&whole.reals()))
        });
        let coarse_noise = share.unwrap_or(0.0) * norm(&reference);
        let noise = if coarse_noise > 0.0 { coarse_noise / CERTAIN } else { noise };
        let aim = Self { subject, reference, noise, coarse_noise };
        // Any mistake with a fitted number would reproduce a single number, such as a loss.
        let can_tell = aim.subject.len() > 1 && aim.subject.len() == aim.reference.len();
        (can_tell && aim.gap().is_finite() && aim.gap() > 0.0).then_some(aim)
    }

    fn gap(&self) -> f64 {
        self.distance(&self.reference)
    }

    fn distance(&self, found: &[f64]) -> f64 {
        let distance = norm(&minus(&self.subject, found));
        if found.len() == self.subject.len() && distance.is_finite() { distance } else { f64::INFINITY }
    }

    fn limit(&self) -> f64 {
        let usual = (LEFT_OVER[0] * self.noise).max(LEFT_OVER[1] * self.gap()).min(self.gap() / 4.0);
        // A mistake in 8 bits is only a few times the noise, and nothing can explain the noise itself.
        usual.max((1.5 * self.coarse_noise).min(self.gap() / 2.0))
    }

    /// The words for a factor on the whole output that turns `found` into the subject's, if there is one.
    fn factor(&self, found: &[f64], width: Option<(&str, f64)>) -> Option<String> {
        let factor = dot(&self.subject, found) / dot(found, found);
        // The subject's noise is as much larger as its numbers are.
        let limit = (LEFT_OVER[0] * self.noise * factor.abs())
            .min(self.distance(found) / 4.0)
            .min(0.1 * norm(&self.subject));
        let holds =
            |factor: f64| self.distance(&found.iter().map(|x| x * factor).collect::<Vec<_>>()) <= limit;
        let named = width.and_then(|(name, width)| {
            let ways = [
                (width, "is multiplied by √NAME where it should be divided by it"),
                (width.recip(), "is divided by √NAME where it should be multiplied by it"),
                (width.sqrt(), "is √NAME times too large"),
                (width.sqrt().recip(), "is √NAME times too small"),
            ];
            ways.into_iter().find(|(factor, _)| holds(*factor)).map(|(_, words)| words.replace("NAME", name))
        });
        let words = named
            .or_else(|| shortest(factor, holds).map(|factor| format!("is multiplied by {}", python(factor))));
        words.filter(|_| factor != 0.0).map(|words| format!("the output {words}"))
    }

    /// A factor that is most of the difference is named even if it is not all of it.
    fn hiding_factor(&self) -> Option<String> {
        let factor = dot(&self.subject, &self.reference) / dot(&self.reference, &self.reference);
        let left = self.distance(&self.reference.iter().map(|x| x * factor).collect::<Vec<_>>());
        let is_most = left < 0.1 * self.gap().min(norm(&self.subject));
        let rounded = format!("{factor:.1e}").parse().ok().filter(|_| is_most)?;
        Some(format!(
            "the output is multiplied by about {}, which hides a further difference",
            python(rounded)
        ))
    }

    /// Those that come nearest, if that is near enough. Several may do, where they change the output alike.
    fn nearest(&self, mut found: Vec<(f64, String)>, limit: f64) -> Vec<String> {
        let least = found.iter().map(|(distance, _)| *distance).fold(f64::INFINITY, f64::min);
        found.retain(|(distance, _)| *distance <= limit && *distance <= 1.5 * least + self.noise);
        found.into_iter().map(|(_, words)| words).collect()
    }
}

fn width(evidence: &Evidence) -> Option<(&'static str, f64)> {
    evidence.trial.model.as_ref()?.checkpoint.width()
}

/// The mistakes whose fingerprints are the subject's, the likeliest first.
pub(crate) fn by_fingerprints(
    evidence: &Evidence,
    subject: &Results,
    fingerprints: &Fingerprints,
) -> Vec<String> {
    let read = |results: &Results| sketch(&evidence.trial, results).map(Vec::from);
    let Some(aim) = Aim::new(evidence, subject, evidence.trial.steps.len() - 1, &read) else {
        return Vec::new();
    };
    let moved = |by: &[f64]| aim.reference.iter().zip(by).map(|(sum, by)| sum + by).collect::<Vec<_>>();
    let all: Vec<_> = fingerprints.mistakes.iter().map(|(words, moves)| (words, moved(moves))).collect();
    let mut causes = aim.nearest(
        all.iter().map(|(words, sums)| (aim.distance(sums), (*words).clone())).collect(),
        aim.limit(),
    );
    if causes.is_empty() {
        causes.extend(aim.factor(&aim.reference, width(evidence)));
    }
    if causes.is_empty() {
        let both = |(words, sums): &(&String, Vec<f64>)| {
            Some(format!("{}; and {words}", aim.factor(sums, width(evidence))?))
        };
        causes.extend(all.iter().find_map(both));
    }
    if causes.is_empty() {
        let fitted = fingerprints.fits.iter().map(|(words, right, moves)| {
            let curve = |far: f64| moved(&moves.at(far));
            let each = (-1000..=1000)
                .map(|step| f64::from(step) / 1000.0)
                .map(|far| (aim.distance(&curve(far)), far));
            let (distance, far) = each.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
            let read_off = number_at(*right, far);
            let is_as_good = |rounded: f64| (rounded - read_off).abs() <= 0.05 * (read_off - right).abs();
            let number = shortest(read_off, is_as_good).unwrap_or(*right);
            (distance, words.replace("{}", &format!("about {}", python(number))))
        });
        causes = aim.nearest(fitted.collect(), LEFT_BY_A_CURVE * aim.gap());
    }
    if causes.is_empty() {
        causes.extend(aim.hiding_factor());
    }
    causes
}

pub(crate) struct Search<'b, 'a, 'r> {
    bench: &'b mut Bench<'a, 'r>,
    aim: Aim,
    read: Box<Read<'static>>,
}

impl<'b, 'a, 'r> Search<'b, 'a, 'r> {
    /// The mistakes with which the reference gives the subject's output at the bench's last step.
    pub fn causes(
        bench: &'b mut Bench<'a, 'r>,
        evidence: &Evidence,
        subject: &Results,
    ) -> Answer<Vec<String>> {
        let step = bench.trial.steps.len() - 1;
        let places = subject.steps.get(step).and_then(|step| step.places.get(&Key::OUTPUT).cloned());
        let read = Box::new(move |results: &Results| {
            let outputs = results.steps.last()?.output.floating_tensors().into_iter();
            Some(
                outputs
                    .flat_map(|it| {
                        places.as_ref().map_or_else(|| it.reals(), |places| places.gathered(it).reals())
                    })
                    .collect(),
            )
        });
        let Some(aim) = Aim::new(evidence, subject, step, &read) else { return Ok(Vec::new()) };
        let table = bench.table()?;
        Self { bench, aim, read }.among(&table, width(evidence))
    }

    fn among(&mut self, table: &[Experiment], width: Option<(&str, f64)>) -> Answer<Vec<String>> {
        let (plain, fitted) = table.split_at(table.partition_point(|experiment| experiment.right.is_none()));
        let mut tried = self.each(None, plain)?;
        let mut causes = self.nearest(&tried);
        if causes.is_empty() {
            causes.extend(self.aim.factor(&self.aim.reference, width));
        }
        for experiment in fitted {
            if causes.is_empty() {
                causes.extend(self.fit(experiment)?);
            }
        }
        if causes.is_empty() {
            let both = |(experiment, found): &(&Experiment, Vec<f64>)| {
                Some(format!("{}; and {}", self.aim.factor(found, width)?, experiment.words))
            };
            causes.extend(tried.iter().find_map(both));
        }
        // One mistake may hide another.
        tried.retain(|(_, found)| self.aim.distance(found) < 0.98 * self.aim.gap());
        tried.sort_by(|a, b| self.aim.distance(&a.1).total_cmp(&self.aim.distance(&b.1)));
        for (first, _) in tried.iter().take(FIRST_MISTAKES) {
            if causes.is_empty() {
                let second = self.each(Some(first), plain)?;
                causes.extend(
                    self.nearest(&second).first().map(|second| format!("{}; and {second}", first.words)),
                );
            }
        }
        if causes.is_empty() {
            causes.extend(self.aim.hiding_factor());
        }
        Ok(causes)
    }

    fn run(&mut self, mistakes: &[(&Experiment, f64)]) -> Answer<Option<Vec<f64>>> {
        Ok(self.bench.run(mistakes)?.and_then(|results| (self.read)(&results)))
    }

    /// The output with each mistake, on top of a `first` one. It ends early at one that is certain.
    fn each<'t>(
        &mut self,
        first: Option<&Experiment>,
        all: &'t [Experiment],
    ) -> Answer<Vec<(&'t Experiment, Vec<f64>)>> {
        let mut tried = Vec::new();
        for experiment in all {
            let mistakes: Vec<_> = first.into_iter().chain([experiment]).map(|it| (it, 0.0)).collect();
            let Some(found) = self.run(&mistakes)? else { continue };
            let is_certain =
                self.aim.distance(&found) <= (CERTAIN * self.aim.noise).min(self.aim.gap() / 100.0);
            tried.push((experiment, found));
            if is_certain {
                break;
            }
        }
        Ok(tried)
    }

    fn nearest(&self, tried: &[(&Experiment, Vec<f64>)]) -> Vec<String> {
        let each =
            tried.iter().map(|(experiment, found)| (self.aim.distance(found), experiment.words.clone()));
        self.aim.nearest(each.collect(), self.aim.limit())
    }

    /// By secants, for as long as each step comes nearer.
    fn fit(&mut self, experiment: &Experiment) -> Answer<Option<String>> {
        let right = experiment.right.unwrap_or(0.0);
        let (mut best, mut far) = ((0.0, self.aim.reference.clone()), 0.25);
        let mut distance = self.aim.gap();
        for round in 0..12 {
            let Some(found) = self.run(&[(experiment, number_at(right, far))])? else { return Ok(None) };
            let (slope, wanted) = (minus(&found, &best.1), minus(&self.aim.subject, &best.1));
            let likeness = dot(&slope, &wanted) / (norm(&slope) * norm(&wanted));
            let next =
                best.0 + ((far - best.0) * dot(&slope, &wanted) / dot(&slope, &slope)).clamp(-3.0, 3.0);
            if self.aim.distance(&found) < distance {
                (distance, best) = (self.aim.distance(&found), (far, found));
            }
            let is_hopeless = !likeness.is_finite() || likeness.abs() < if round == 0 { 0.35 } else { 0.2 };
            if is_hopeless || distance <= CERTAIN * self.aim.noise {
                break;
            }
            far = next;
        }
        let limit = self.aim.limit().min(4.0 * distance + CERTAIN * self.aim.noise);
        let holds = |number: f64| {
            let found = self.run(&[(experiment, number)]).ok().flatten();
            found.is_some_and(|found| self.aim.distance(&found) <= limit)
        };
        let number = if distance <= limit { shortest(number_at(right, best.0), holds) } else { None };
        Ok(number.map(|number| experiment.words.replace("{}", &python(number))))
    }
}
