//! The subject ran with other options.

use num_complex::Complex64;

use super::{matches, numbers, python, shortest, weights};
use crate::explain::lab::{Found, Lab};
use crate::plan::{Key, Trial};
use crate::side::{Build, Call};
use crate::value::{Args, Kind, Map, Mode, Value};

/// The values that PyTorch's string options take, each row those of one option.
const CHOICES: &[&[&str]] = &[
    &["none", "tanh"],
    &["mean", "sum", "none", "batchmean", "max"],
    &["zeros", "reflect", "replicate", "circular", "constant", "border", "reflection"],
    &["nearest", "nearest-exact", "linear", "bilinear", "bicubic", "trilinear", "area"],
    &["relu", "tanh", "gelu"],
    &["same", "valid"],
    &["backward", "forward", "ortho"],
    &["ij", "xy"],
    &["cos", "linear"],
];

/// A function, the value of its `approximate` if it has one, and its name in words.
const ACTIVATIONS: &[(&str, Option<&str>, &str)] = &[
    ("gelu", Some("none"), "the exact GELU, with erf"),
    ("gelu", Some("tanh"), "the tanh form of GELU"),
    ("relu", None, "ReLU"),
    ("silu", None, "SiLU"),
    ("sigmoid", None, "a sigmoid"),
    ("tanh", None, "tanh"),
];

/// An argument of the constructor or the call.
#[derive(Clone)]
struct Setting {
    /// Its key among the arguments, which for a script's class may be a position.
    key: String,
    name: String,
    of_call: bool,
    /// As given, else the default.
    value: Value,
    /// Whether it was given and has a default.
    can_be_left_out: bool,
}

impl Setting {
    /// `None` leaves it out.
    fn set(&self, trial: &mut Trial, value: Option<Value>) {
        let change = |args: &mut Args| match value.clone() {
            Some(value) => drop(args.values.insert(self.key.clone(), value)),
            None => {
                args.positional =
                    args.values.get_index_of(&self.key).map_or(args.positional, |i| i.min(args.positional));
                args.values.shift_remove(&self.key);
            }
        };
        match self.of_call {
            true => trial.steps.iter_mut().for_each(|step| change(&mut step.call.args)),
            false => change(&mut trial.build.args),
        }
        // State that is a copy of an option, such as a loss's class weights, would bring the option back.
        if let (Some(state), Value::Tensor(_), false) = (&mut trial.build.state, &self.value, self.of_call) {
            state.shift_remove(&self.key);
        }
    }

    fn confirms(&self, lab: &mut Lab<'_>, value: Value) -> Option<String> {
        let shown = if let Value::Float(x) = value { python(x) } else { value.to_string() };
        lab.confirms(|trial| self.set(trial, Some(value)))
            .then(|| format!("{} with {}={shown}", matches(lab), self.name))
    }
}

/// What was given, and then what the catalog or the script says could have been. An option that has already
/// been named as a cause is left out.
fn settings(lab: &Lab<'_>) -> Vec<Setting> {
    let call = lab.trial.steps.last().map(|step| step.call.args.clone()).unwrap_or_default();
    let mut settings = Vec::new();
    for (args, of_call) in
        [(&lab.trial.build.args, false), (&call, true)].into_iter().filter(|_| lab.prefix.is_empty())
    {
        let signature = lab.entry.map(|entry| if of_call { &entry.call } else { &entry.constructor });
        let in_script =
            lab.script_parameters.iter().filter(|_| of_call == (lab.trial.build.kind == Kind::Function));
        let mut defaults: Map<Option<Value>> = match signature {
            None => in_script
                .map(|(name, it)| (name.clone(), Some(it.clone()).filter(|it| *it != Value::None)))
                .collect(),
            Some(signature) => {
                let usable = signature.parameters().iter().filter(|it| !it.deprecated);
                usable.map(|it| (it.name.to_owned(), it.default.clone())).collect()
            }
        };
        let names: Vec<String> = defaults.keys().cloned().collect();
        for (i, (key, value)) in args.iter().enumerate() {
            let name = names.get(i).filter(|_| key == i.to_string()).map_or(key, String::as_str).to_owned();
            let has_default = defaults.shift_remove(&name).flatten().is_some();
            let can_be_left_out = if signature.is_some() { has_default } else { i >= args.positional };
            settings.push(Setting {
                key: key.to_owned(),
                name,
                of_call,
                value: value.clone(),
                can_be_left_out,
            });
        }
        defaults.retain(|name, _| !["device", "dtype"].contains(&name.as_str()));
        settings.extend(defaults.into_iter().filter_map(|(name, default)| {
            Some(Setting { key: name.clone(), name, of_call, value: default?, can_be_left_out: false })
        }));
    }
    settings.retain(|setting| !lab.named_options.contains(&setting.name));
    settings
}

/// The first setting for which `experiment` holds. The lab keeps the others.
fn each_setting(
    lab: &mut Lab<'_>,
    mut experiment: impl FnMut(&mut Lab<'_>, &Setting) -> Option<String>,
) -> Option<String> {
    let mut found = Vec::new();
    for setting in settings(lab) {
        if let Some(words) = experiment(lab, &setting) {
            lab.named_options.push(setting.name);
            found.push(words);
        }
    }
    let mut found = found.into_iter();
    let first = found.next();
    lab.also_found.extend(found);
    first
}

pub(super) fn ignored(lab: &mut Lab<'_>) -> Option<String> {
    each_setting(lab, |lab, setting| {
        (setting.can_be_left_out && lab.confirms(|trial| setting.set(trial, None))).then_some(())?;
        let signature = lab.entry.map(|entry| if setting.of_call { &entry.call } else { &entry.constructor });
        let default = signature.and_then(|signature| signature.parameter(&setting.name)?.default.clone());
        let default = default.map(|value| format!(" (the default is {value})")).unwrap_or_default();
        Some(format!("{} with {} ignored{default}", matches(lab), setting.name))
    })
}

/// A real option of a script or an optimiser at a value that takes it out of the formula, as 1 does a factor and infinity a cap.
pub(super) fn without_effect(lab: &mut Lab<'_>) -> Option<String> {
    lab.entry.is_none_or(|entry| entry.is_for_training()).then_some(())?;
    each_setting(lab, |lab, setting| {
        matches!(setting.value, Value::Float(_)).then_some(())?;
        [1.0, 0.0].into_iter().find_map(|neutral| setting.confirms(lab, neutral.into())).or_else(|| {
            let holds = [1e30, 1e4]
                .into_iter()
                .any(|huge| lab.confirms(|trial| setting.set(trial, Some(huge.into()))));
            holds.then(|| format!("{} with {} so large that it has no effect", matches(lab), setting.name))
        })
    })
}

/// A flag, a word or an integer at another value.
pub(super) fn another_choice(lab: &mut Lab<'_>) -> Option<String> {
    each_setting(lab, |lab, setting| {
        let small = [0, 1, 2, 3, 4, -1].map(Value::Int);
        let mut others: Vec<Value> = match &setting.value {
            Value::Bool(flag) => vec![(!flag).into()],
            Value::Str(word) => {
                let rows = CHOICES.iter().filter(|row| row.contains(&word.as_str()));
                rows.flat_map(|row| row.iter().map(|&word| word.into())).collect()
            }
            Value::Int(n) => {
                [n.saturating_add(1), n.saturating_sub(1)].map(Value::Int).into_iter().chain(small).collect()
            }
            Value::None if setting.name == "norm" => vec!["forward".into(), "ortho".into()],
            Value::None if setting.name == "indexing" => vec!["xy".into()],
            Value::None => [true.into()].into_iter().chain(small).collect(),
            Value::List(items) | Value::Tuple(items) if matches!(items[..], [Value::Int(_), ..]) => {
                [Value::List(vec![items[0].clone(); items.len()])].into_iter().chain(small).collect()
            }
            _ => Vec::new(),
        };
        // Only an axis counts from the end. A negative size that happens to fit would mislead.
        let is_axis = setting.name.contains("dim") || setting.name == "ignore_index";
        others.retain(|other| *other != setting.value && (is_axis || !matches!(other, Value::Int(..0))));
        others.into_iter().find_map(|value| setting.confirms(lab, value))
    })
}

pub(super) fn axes_swapped(lab: &mut Lab<'_>) -> Option<String> {
    settings(lab).into_iter().find_map(|setting| {
        let items = setting
            .value
            .items()
            .filter(|items| matches!(items, [Value::Int(_) | Value::Float(_), _, ..]))?;
        let reversed = Value::List(items.iter().rev().cloned().collect());
        Some(format!("{}: its axes are swapped", setting.confirms(lab, reversed)?))
    })
}

pub(super) fn two_swapped(lab: &mut Lab<'_>) -> Option<String> {
    let is_number = |value: &Value| matches!(value, Value::Int(_) | Value::Float(_));
    let mut numeric = settings(lab);
    numeric.retain(|setting| {
        setting.value.items().map_or(is_number(&setting.value), |items| items.iter().all(is_number))
    });
    let mut pairs =
        numeric.iter().enumerate().flat_map(|(i, a)| numeric[i + 1..].iter().map(move |b| (a, b)));
    let (a, b) = pairs.find(|(a, b)| {
        a.value != b.value
            && lab.confirms(|trial| {
                a.set(trial, Some(b.value.clone()));
                b.set(trial, Some(a.value.clone()));
            })
    })?;
    Some(format!("{} with {} and {} swapped", matches(lab), a.name, b.name))
}

pub(super) fn wrong_mode(lab: &mut Lab<'_>) -> Option<String> {
    let modes = [(Mode::Eval, "eval"), (Mode::Train, "train")];
    let (_, name) = modes.into_iter().find(|&(mode, _)| {
        lab.confirms(|trial| trial.steps.iter_mut().for_each(|step| step.call.mode = Some(mode)))
    })?;
    Some(format!("{} in {name} mode", matches(lab)))
}

/// For a layer of any class that keeps its input's shape, such as a model's own GELU.
pub(super) fn another_activation(lab: &mut Lab<'_>) -> Option<String> {
    lab.entry.is_none_or(|entry| ["activation", "container"].contains(&entry.family)).then_some(())?;
    let step = lab.trial.steps.last()?.clone();
    let [(_, input)] = &step.call.args.tensors()[..] else { return None };
    lab.reference.get(&Key::OUTPUT).filter(|output| output.shape() == input.shape())?;
    let functions = &lab.description.functions;
    let mut offered = ACTIVATIONS.iter().filter(|(function, ..)| functions.contains(*function));
    let (.., words) = offered.find(|(function, form, _)| {
        let mut values = Map::from([("input".to_owned(), Value::from((*input).clone()))]);
        values.extend(form.map(|form| ("approximate".to_owned(), form.into())));
        lab.confirms(|trial| {
            trial.build = Build::new(Kind::Function, function, trial.build.dtype);
            trial.steps = vec![step.clone()];
            trial.steps[0].labels = Map::from([("input".to_owned(), "inputs.0".to_owned())]);
            trial.steps[0].call =
                Call { args: Args { values, positional: 1 }, grad: step.call.grad, ..Call::default() };
        })
    })?;
    Some(format!("the subject computes {words}"))
}

/// Fits a real option, such as `eps`.
pub(super) fn another_number(lab: &mut Lab<'_>) -> Option<String> {
    // One number fits any one result, so the gradients must then agree as well.
    let (to_reproduce, count) =
        (lab.to_reproduce.clone(), lab.wrong_pairs()?.iter().map(|pair| pair.1.numel()).sum::<usize>());
    if count < 3 {
        // Rounding to a half type would hide that they do not.
        (lab.trial.build.dtype.size() > 2).then_some(())?;
        lab.to_reproduce =
            lab.subject.keys().filter(|what| lab.reference.contains_key(*what)).cloned().collect();
    }
    let enough =
        lab.to_reproduce.iter().filter_map(|what| lab.subject.get(what)).map(|t| t.numel()).sum::<usize>()
            >= 3;
    let found = each_setting(lab, |lab, setting| {
        enough.then_some(())?;
        let start = match setting.value {
            Value::Float(x) if x.is_finite() => x,
            Value::Int(n) => n as f64,
            Value::None if setting.name == "eps" => lab.trial.build.dtype.epsilon(),
            Value::None => 1.0,
            _ => return None,
        };
        let usual = [1e-5, 1e-6, 1e-3, 1e-8, 1e-12, 0.0].into_iter().filter(|_| setting.name.contains("eps"));
        let holds = |lab: &mut Lab<'_>, x: f64| lab.confirms(|trial| setting.set(trial, Some(x.into())));
        let x = usual.into_iter().find(|&x| holds(lab, x)).or_else(|| {
            // If all rows have about one variance, some `eps` mimics any rescaling.
            if setting.name.contains("eps")
                && numbers::factor_or_offset(lab).or_else(|| weights::scaled(lab)).is_some()
            {
                return None;
            }
            let fitted = fit(lab, setting, start)?;
            shortest(fitted, |x| holds(lab, x))
        })?;
        // Where the results only jump with the option, a whole range of values fits, and none is the cause.
        let is_pinned =
            !lab.is_backward() || x == 0.0 || ![0.95, 1.05].iter().any(|near| holds(lab, x * near));
        setting.confirms(lab, x.into()).filter(|_| is_pinned)
    });
    lab.to_reproduce = to_reproduce;
    found
}

/// The value that brings the reference nearest to the subject, by the secant method.
fn fit(lab: &mut Lab<'_>, setting: &Setting, start: f64) -> Option<f64> {
    let residual = |lab: &Lab<'_>, found: &Found| -> Option<Vec<Complex64>> {
        let differences = lab.wrong.iter().map(|what| {
            let (subject, found) = (lab.subject.get(what)?, found.get(what)?);
            (subject.shape() == found.shape())
                .then(|| subject.numbers().into_iter().zip(found.numbers()).map(|(a, b)| a - b))
        });
        Some(
            differences
                .collect::<Option<Vec<_>>>()?
                .into_iter()
                .flatten()
                .map(|z| if z.is_finite() { z } else { 0.0.into() })
                .collect(),
        )
    };
    let mut before = (start, residual(lab, &lab.reference)?);
    let mut x = if start == 0.0 { 0.1 } else { start * 1.25 };
    for _ in 0..24 {
        let mut trial = lab.trial.clone();
        setting.set(&mut trial, Some(x.into()));
        let Some(now) = lab.attempt(&trial).and_then(|found| residual(lab, &found)) else {
            // Outside the option's range, or not a real option at all.
            if before.0 == start && x.abs() > start.abs() {
                x = if start == 0.0 { return None } else { start * 0.75 };
                continue;
            }
            x = (x + before.0) / 2.0;
            (before.0 != start).then_some(())?;
            continue;
        };
        let changes: Vec<Complex64> = now.iter().zip(&before.1).map(|(now, before)| now - before).collect();
        let along: f64 = now.iter().zip(&changes).map(|(now, change)| (now.conj() * change).re).sum();
        let next = x - (x - before.0) * along / changes.iter().map(Complex64::norm_sqr).sum::<f64>();
        if !next.is_finite() || (next - x).abs() <= 1e-12 * x.abs() {
            break;
        }
        // An option that is positive mostly has to stay so.
        (before, x) = ((x, now), if start > 0.0 && next <= 0.0 { x / 10.0 } else { next });
    }
    Some(x)
}
