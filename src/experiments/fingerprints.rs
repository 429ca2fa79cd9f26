//! A few numbers for each experiment, by which a replay can tell that the subject made that mistake.

use super::{Bench, number_at};
use crate::execute::{Results, sign};
use crate::plan::Trial;
use crate::side::{Wire, body};
use crate::value::{Answer, DType, Fault, Places, Tensor, Value};

/// So many sums of an output's elements, each with other signs. Recordings hold them, so this never changes.
const SUMS: usize = 8;

/// How far from the right number a mistake with a number is made. Recordings hold these too.
const SAMPLED: [f64; 6] = [-1.0, -0.5, -0.25, 0.25, 0.5, 1.0];

type Sketch = [f64; SUMS];

/// How a mistake with a number moves the sketch, at each of [`SAMPLED`].
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Curve(Vec<Sketch>);

impl Curve {
    /// By the cubic through the four nearest samples, among which is no move at the right number.
    pub fn at(&self, far: f64) -> Sketch {
        let mut samples: Vec<_> = SAMPLED.into_iter().zip(&self.0).chain([(0.0, &[0.0; SUMS])]).collect();
        samples.sort_by(|a, b| (a.0 - far).abs().total_cmp(&(b.0 - far).abs()));
        samples.truncate(4);
        let weight = |own: f64| -> f64 {
            let others = samples.iter().filter(|(other, _)| *other != own);
            others.map(|(other, _)| (far - other) / (own - other)).product()
        };
        std::array::from_fn(|i| samples.iter().map(|(own, moves)| weight(*own) * moves[i]).sum())
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Fingerprints {
    /// The words of each experiment that changed the output, with how far it moved the sketch.
    pub mistakes: Vec<(String, Sketch)>,
    /// The words of each that has a number to fit, the right number, and its moves.
    pub fits: Vec<(String, f64, Curve)>,
}

/// Sums of the last step's output. Of a model that decodes, only each call's last position counts, since a port need
/// give no other.
pub(crate) fn sketch(trial: &Trial, results: &Results) -> Option<Sketch> {
    let mut outputs: Vec<Tensor> =
        results.steps.last()?.output.floating_tensors().into_iter().cloned().collect();
    if let (Some(run), [output]) = (trial.model.as_ref().filter(|run| run.task.decodes()), &mut outputs[..]) {
        let &[rows, length, _] = output.shape() else { return None };
        let ends = run.call_ends();
        let counts = (0..rows * length).map(|place| ends.contains(&(place % length + 1))).collect();
        *output = Places { shape: vec![rows, length], counts }.gathered(output);
    }
    let numbers = outputs.iter().flat_map(Tensor::reals).enumerate();
    let add = |sums: Sketch, (i, x): (usize, f64)| std::array::from_fn(|sum| sums[sum] + sign(i, sum) * x);
    Some(numbers.fold([0.0; SUMS], add)).filter(|sums| sums.iter().all(|sum| sum.is_finite()))
}

impl Fingerprints {
    /// Experiments that move the sketch by no more than `noise` are left out, and so are fits unless `with_fits`.
    pub fn of(bench: &mut Bench<'_, '_>, rounded: &Results, noise: f64, with_fits: bool) -> Answer<Self> {
        let (trial, mut found) = (bench.trial.clone(), Self::default());
        let Some(right) = sketch(&trial, rounded) else { return Ok(found) };
        for experiment in bench.table()?.iter().filter(|experiment| !experiment.is_narrow) {
            let mut moved = |number: f64| {
                let sums = bench.run(&[(experiment, number)])?.and_then(|results| sketch(&trial, &results));
                Ok::<Option<Sketch>, Fault>(sums.map(|sums| std::array::from_fn(|i| sums[i] - right[i])))
            };
            let shows = |moves: &Sketch| moves.iter().map(|x| x * x).sum::<f64>().sqrt() > noise;
            let words = experiment.words.clone();
            match experiment.right {
                None => found.mistakes.extend(moved(0.0)?.filter(shows).map(|moves| (words, moves))),
                Some(number) if with_fits => {
                    let each = SAMPLED.into_iter().map(|far| moved(number_at(number, far)));
                    let all = each.collect::<Answer<Option<Vec<_>>>>()?.filter(|all| all.iter().any(shows));
                    found.fits.extend(all.map(|all| (words, number, Curve(all))));
                }
                Some(_) => {}
            }
        }
        Ok(found)
    }

    pub fn pack(&self) -> Value {
        let fits = self.fits.iter().flat_map(|(_, _, curve)| &curve.0);
        let moves: Vec<f64> =
            self.mistakes.iter().map(|(_, moves)| moves).chain(fits).flatten().copied().collect();
        let moves =
            Tensor::from_numbers(DType::F32, &[moves.len()], moves).expect("the shape is their count");
        body([
            ("mistakes", Value::List(self.mistakes.iter().map(|(words, _)| words.pack()).collect())),
            (
                "fits",
                Value::Map(
                    self.fits.iter().map(|(words, right, _)| (words.clone(), (*right).into())).collect(),
                ),
            ),
            ("moves", moves.into()),
        ])
    }

    pub fn unpack(packed: &Value) -> Answer<Self> {
        let moves = Tensor::field(packed, "moves")?.reals();
        let mut moves = moves.as_chunks::<SUMS>().0.iter().copied();
        let mut next = || moves.next().ok_or_else(|| Fault::broke("it lacks some of its fingerprints"));
        let mistakes =
            Vec::<String>::field(packed, "mistakes")?.into_iter().map(|words| Ok((words, next()?)));
        let mistakes = mistakes.collect::<Answer<_>>()?;
        let fits = packed.at("fits")?.to::<crate::value::Map<f64>>()?.into_iter();
        let mut curve = || SAMPLED.iter().map(|_| next()).collect::<Answer<_>>().map(Curve);
        let fits = fits.map(|(words, right)| Ok((words, right, curve()?))).collect::<Answer<_>>()?;
        Ok(Self { mistakes, fits })
    }
}
