//! The subject takes the step of a related optimiser.

use super::matches;
use crate::explain::lab::Lab;
use crate::plan::{Key, Part};
use crate::value::{Tensor, Value};

/// One element's averages of the gradient and of its square, the corrections of their biases, and `eps`.
#[derive(Clone, Copy)]
struct Moments {
    mean: f64,
    square: f64,
    first: f64,
    second: f64,
    eps: f64,
}

type Direction = fn(Moments) -> f64;

const ADAM: Direction = |m| m.mean / m.first / ((m.square / m.second).sqrt() + m.eps);
const NEARLY_ADAM: [(&str, Direction); 5] = [
    ("eps is added before the bias correction", |m| {
        m.mean / m.first * m.second.sqrt() / (m.square.sqrt() + m.eps)
    }),
    ("eps is added under the square root", |m| m.mean / m.first / (m.square / m.second + m.eps).sqrt()),
    ("there is no bias correction", |m| m.mean / (m.square.sqrt() + m.eps)),
    ("exp_avg has no bias correction", |m| m.mean / ((m.square / m.second).sqrt() + m.eps)),
    ("exp_avg_sq has no bias correction", |m| m.mean / m.first / (m.square.sqrt() + m.eps)),
];

fn option(lab: &Lab<'_>, name: &str) -> Option<Value> {
    let default = || lab.entry?.constructor.parameter(name)?.default.as_ref();
    lab.trial.build.args.values.get(name).or_else(default).cloned()
}

pub(super) fn coupled_decay(lab: &mut Lab<'_>) -> Option<String> {
    lab.entry.filter(|entry| entry.name == "AdamW")?;
    let decay = option(lab, "weight_decay").filter(|decay| decay.to() != Ok(0.0))?;
    let as_adam = lab.confirms(|trial| {
        trial.build.name = "Adam".to_owned();
        trial.build.args.values.insert("weight_decay".to_owned(), decay);
    });
    as_adam.then(|| format!("{} as Adam: weight_decay is added to the gradient", matches(lab)))
}

/// The steps before the wrong one matched, so only the last is taken again, from the reference's averages.
pub(super) fn another_formula(lab: &mut Lab<'_>) -> Option<String> {
    lab.entry.filter(|entry| ["Adam", "AdamW"].contains(&entry.name))?;
    let held = |name: &str| lab.reference.get(&Part::State.at(name)).map(Tensor::reals);
    let (mean, square) = (held("exp_avg")?, held("max_exp_avg_sq").or_else(|| held("exp_avg_sq"))?);
    let (step, output) = (*held("step")?.first()?, lab.reference.get(&Key::OUTPUT)?);
    let (lr, eps): (f64, f64) = (option(lab, "lr")?.to().ok()?, option(lab, "eps")?.to().ok()?);
    let [first, second] = option(lab, "betas")?.to::<[f64; 2]>().ok()?.map(|beta| 1.0 - beta.powf(step));
    let (words, _) = NEARLY_ADAM.iter().find(|(_, direction)| {
        let moved =
            output.reals().into_iter().zip(mean.iter().zip(&square)).map(|(param, (&mean, &square))| {
                let moments = Moments { mean, square, first, second, eps };
                param + lr * (ADAM(moments) - direction(moments))
            });
        Tensor::from_numbers(output.dtype(), output.shape(), moved).is_ok_and(|param| {
            let mut found = lab.reference.clone();
            found.extend([Key::OUTPUT, Part::State.at("param")].map(|key| (key, param.clone())));
            lab.reproduces(&found)
        })
    })?;
    Some((*words).to_owned())
}
