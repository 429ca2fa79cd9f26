//! A case as the text of a spec.

use std::path::Path;

use num_complex::Complex64;

use crate::spec::{
    Arguments, Case, Fill, Invocation, Lined, Origin, Recipe, StateRule, StateSource, TensorRecipe,
};
use crate::value::{DType, Kind, Layout, Map, Mode, Value};

/// Lowercase words that a spec does not read as text.
const NOT_TEXT: [&str; 10] = ["", "true", "false", "null", "yes", "no", "on", "off", "inf", "nan"];

/// A key with its value, or with none if it is to be left out.
type Field = (&'static str, Option<String>);

/// One entry of a spec that lies beside the case's own.
pub(super) fn case(case: &Case) -> String {
    let kind = match case.kind {
        Kind::Module => "module_name",
        Kind::Function => "functional_name",
        Kind::Constructor => "constructor",
        Kind::Model => "transformers",
    };
    let function = |name: &Option<Lined<String>>| name.as_ref().map(|name| text(&name.value));
    let flag = |is_set: bool| is_set.then(|| "true".to_owned());
    let [positional, keywords] = constructor(&case.constructor, case);
    let fields = [
        (kind, Some(text(&case.target.value))),
        match case.name.strip_prefix(&format!("{}_", case.target.value)) {
            Some(desc) => ("desc", Some(text(desc))),
            None => ("fullname", Some(text(&case.name))),
        },
        ("script", case.script.as_ref().map(|script| path(&script.value, case))),
        ("custom", flag(case.custom)),
        positional,
        keywords,
        ("constructor_args_fn", function(&case.constructor_args_fn)),
        ("state", state(case)),
        ("state_map", named(&case.state_map, state_rule)),
        (
            "ignore_state",
            (!case.ignore_state.is_empty()).then(|| list(case.ignore_state.iter().map(|name| text(name)))),
        ),
        ("select", case.select.as_ref().map(|select| text(&select.to_string()))),
        ("mask", function(&case.mask)),
        ("inputs", values(&case.inputs, case)),
        ("input_fn", function(&case.input_fn)),
        ("target", case.loss_target.as_ref().map(|target| value(target, case))),
        ("target_fn", function(&case.target_fn)),
        ("kwargs_fn", function(&case.kwargs_fn)),
        ("extra_args", values(&case.extra_args, case)),
        ("kwargs", named(&case.kwargs, |recipe| value(recipe, case))),
        ("call", (!case.call.is_empty()).then(|| text(&case.call))),
        ("dtype", case.dtype.map(|dtype| dtype.to_string())),
        ("layout", (case.layout != Layout::default()).then(|| case.layout.name().to_owned())),
        match case.steps[..] {
            [only] => ("mode", only.map(|only| mode(only).to_owned())),
            [None, ..] => ("steps", Some(case.steps.len().to_string())),
            _ => ("steps", Some(list(case.steps.iter().flatten().map(|step| mode(*step).to_owned())))),
        },
        ("seed", (case.seed != 0).then(|| case.seed.to_string())),
        ("no_grad", flag(case.no_grad)),
        ("grad_output", case.grad_output.as_ref().and_then(|given| values(&given.value, case))),
        ("tolerance", case.tolerance.map(|it| format!("{{rtol: {:?}, atol: {:?}}}", it.rtol, it.atol))),
        ("gradcheck", flag(case.gradcheck)),
        ("taps", (!case.taps.is_empty()).then(|| list(case.taps.iter().map(|name| text(name))))),
        ("scripted", case.scripted.map(|scripted| scripted.to_string())),
        ("save_load", flag(case.save_load)),
    ];
    format!("- {}", joined(fields, "\n  "))
}

pub(super) fn mode(mode: Mode) -> &'static str {
    if mode == Mode::Train { "train" } else { "eval" }
}

pub(super) fn value(recipe: &Recipe, case: &Case) -> String {
    let items = |items: &[Recipe]| list(items.iter().map(|item| value(item, case)));
    match recipe {
        Recipe::Plain(Value::Str(words)) => text(words),
        Recipe::Plain(Value::Float(number)) => real(*number),
        Recipe::Plain(Value::Tuple(_)) => "[]".to_owned(),
        Recipe::Plain(plain) => plain.to_string(),
        Recipe::List(all) => items(all),
        Recipe::Tuple(all) => format!("{{tuple: {}}}", items(all)),
        Recipe::Map(map) => {
            format!("{{mapping: {}}}", mapping(map.iter().map(|(key, item)| (key, value(item, case)))))
        }
        Recipe::Module(module) => {
            let [positional, keywords] = constructor(&module.arguments, case);
            braced([("module_name", Some(text(&module.name.value))), positional, keywords])
        }
        Recipe::Tensor(recipe) => tensor(recipe, case),
        Recipe::Result(path) => {
            format!("{{result: {}}}", text(format!("output.{}", path.value).trim_end_matches('.')))
        }
    }
}

fn values(recipes: &[Recipe], case: &Case) -> Option<String> {
    (!recipes.is_empty()).then(|| list(recipes.iter().map(|recipe| value(recipe, case))))
}

fn constructor(arguments: &Arguments, case: &Case) -> [Field; 2] {
    let positional = values(&arguments.positional, case);
    let key = if positional.is_some() { "constructor_kwargs" } else { "constructor_args" };
    [("constructor_args", positional), (key, named(&arguments.keywords, |recipe| value(recipe, case)))]
}

fn state(case: &Case) -> Option<String> {
    match &case.state.value {
        StateSource::Random => (case.kind == Kind::Constructor).then(|| "random".to_owned()),
        StateSource::Reference => Some("reference".to_owned()),
        StateSource::Initial => Some("initial".to_owned()),
        StateSource::Given(tensors) => named(tensors, |recipe| value(recipe, case)),
        StateSource::File(file) => Some(braced([("file", Some(path(file, case)))])),
    }
}

fn state_rule(rule: &StateRule) -> String {
    let chunk = rule.chunk.map(|it| format!("{{index: {}, count: {}, dim: {}}}", it.index, it.count, it.dim));
    let transpose = rule.transpose.map(|axes| format!("{axes:?}"));
    braced([("from", Some(text(&rule.from))), ("transpose", transpose), ("chunk", chunk)])
}

fn tensor(recipe: &TensorRecipe, case: &Case) -> String {
    let origin = match &recipe.origin {
        Origin::Drawn { shape, fill } => format!("shape: {shape:?}{}", drawn(*fill)),
        Origin::Values(values) if values.numel() == 0 => format!("values: [], shape: {:?}", values.shape()),
        Origin::Values(values) => {
            format!("values: {}", nested(&values.numbers(), values.shape(), values.dtype()))
        }
        Origin::File { path: file, key } => {
            joined([("file", Some(path(file, case))), ("key", key.as_deref().map(text))], ", ")
        }
        Origin::SameAs(label) => format!("same_as: {label}"),
    };
    let step = |Invocation { name, arguments }: &Invocation| {
        braced([
            ("functional_name", Some(text(&name.value))),
            ("extra_args", values(&arguments.positional, case)),
            ("kwargs", named(&arguments.keywords, |recipe| value(recipe, case))),
        ])
    };
    let rest = [
        ("dtype", recipe.dtype.map(|dtype| dtype.to_string())),
        ("requires_grad", recipe.requires_grad.map(|flag| flag.to_string())),
        ("then", (!recipe.then.is_empty()).then(|| list(recipe.then.iter().map(step)))),
    ];
    let rest = joined(rest, ", ");
    format!("{{{origin}{}{rest}}}", if rest.is_empty() { "" } else { ", " })
}

fn drawn(fill: Fill) -> String {
    match fill {
        Fill::Normal { mean: 0.0, std: 1.0 } => String::new(),
        Fill::Normal { mean: 0.0, std } => format!(", std: {std:?}"),
        Fill::Normal { mean, std } => format!(", mean: {mean:?}, std: {std:?}"),
        Fill::Uniform { low, high } => format!(", fill: rand, low: {low:?}, high: {high:?}"),
        Fill::Integers { low, high } => format!(", fill: randint, low: {low}, high: {high}"),
        Fill::Arange => ", fill: arange".to_owned(),
        Fill::Constant(number) => {
            format!(", fill: {}", element(number, if number.im == 0.0 { DType::F64 } else { DType::C128 }))
        }
    }
}

fn nested(numbers: &[Complex64], shape: &[usize], dtype: DType) -> String {
    match shape {
        [] => element(numbers[0], dtype),
        [length, inner @ ..] => {
            list(numbers.chunks(numbers.len() / length).map(|row| nested(row, inner, dtype)))
        }
    }
}

fn element(number: Complex64, dtype: DType) -> String {
    match dtype {
        DType::Bool => (number.re != 0.0).to_string(),
        _ if dtype.is_complex() => format!("\"{:?}{:+?}j\"", number.re, number.im),
        _ if dtype.is_floating() => real(number.re),
        _ => (number.re as i64).to_string(),
    }
}

fn real(number: f64) -> String {
    format!("{number:?}").replace("inf", ".inf").replace("NaN", ".nan")
}

fn text(text: &str) -> String {
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let lowercase = text.to_lowercase();
    let is_special = NOT_TEXT.contains(&&*lowercase) || ["None", "Infinity"].contains(&text);
    if is_word && !is_special { text.to_owned() } else { serde_json::Value::from(text).to_string() }
}

fn path(path: &Path, case: &Case) -> String {
    let folder = case.source.path.parent().unwrap_or(Path::new(""));
    text(&path.strip_prefix(folder).unwrap_or(path).to_string_lossy())
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}

fn mapping<'a>(entries: impl Iterator<Item = (&'a String, String)>) -> String {
    format!(
        "{{{}}}",
        entries.map(|(key, item)| format!("{}: {item}", text(key))).collect::<Vec<_>>().join(", ")
    )
}

fn named<T>(map: &Map<Lined<T>>, write: impl Fn(&T) -> String) -> Option<String> {
    (!map.is_empty()).then(|| mapping(map.iter().map(|(key, item)| (key, write(&item.value)))))
}

fn joined(fields: impl IntoIterator<Item = Field>, separator: &str) -> String {
    let given = fields.into_iter().filter_map(|(key, value)| Some(format!("{key}: {}", value?)));
    given.collect::<Vec<_>>().join(separator)
}

fn braced(fields: impl IntoIterator<Item = Field>) -> String {
    format!("{{{}}}", joined(fields, ", "))
}
