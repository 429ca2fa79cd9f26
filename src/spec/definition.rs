//! The one spelling of what a case asks of its reference. Recordings hold its hash, so any change here
//! makes every user's recordings stale. A key at its default is left out, so that keys can be added.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::{
    Arguments, Case, Fill, Invocation, Lined, Model, Origin, Recipe, StateSource, StepKeys, TensorRecipe,
};
use crate::value::{DType, Kind, Layout, Map, Mode, Value};

pub(super) fn definition(case: &Case) -> String {
    let speller = Speller { folder: case.source.path.parent().unwrap_or(Path::new("")) };
    let path = |path: &Option<Lined<PathBuf>>| path.as_ref().map(|path| speller.path(&path.value));
    let function = |name: &Option<Lined<String>>| name.as_ref().map(|name| name.value.clone());
    let flag = |is_set: bool| is_set.then(|| "true".to_owned());
    let list = |items: &[Recipe]| (!items.is_empty()).then(|| speller.list(items));
    let kind = match case.kind {
        Kind::Module => "module_name",
        Kind::Function => "functional_name",
        Kind::Constructor => "constructor",
        Kind::Model => "transformers",
    };
    let mode = |mode: &Option<Mode>| match mode {
        None => "built",
        Some(Mode::Train) => "train",
        Some(Mode::Eval) => "eval",
    };
    let keys = [
        (kind, Some(case.target.value.clone())),
        ("script", path(&case.script)),
        ("load", path(&case.load)),
        ("custom", flag(case.custom)),
        ("constructor_args", Some(speller.arguments(&case.constructor))),
        ("cpp_constructor_args", case.reference_constructor.as_ref().map(|args| speller.arguments(args))),
        ("constructor_args_fn", function(&case.constructor_args_fn)),
        ("state", Some(speller.state(&case.state.value))),
        ("inputs", list(&case.inputs)),
        ("target", case.loss_target.as_ref().map(|target| speller.value(target))),
        ("extra_args", list(&case.extra_args)),
        ("kwargs", (!case.kwargs.is_empty()).then(|| speller.named(&case.kwargs))),
        ("input_fn", function(&case.input_fn)),
        ("target_fn", function(&case.target_fn)),
        ("kwargs_fn", function(&case.kwargs_fn)),
        ("call", (!case.call.is_empty()).then(|| case.call.clone())),
        ("dtype", case.dtype.map(|dtype| dtype.to_string())),
        ("layout", (case.layout != Layout::Contiguous).then(|| case.layout.name().to_owned())),
        ("steps", (case.steps != [None]).then(|| case.steps.iter().map(mode).collect::<Vec<_>>().join(" "))),
        ("seed", (case.seed != 0).then(|| case.seed.to_string())),
        ("no_grad", flag(case.no_grad)),
        ("grad_output", case.grad_output.as_ref().map(|upstream| speller.list(&upstream.value))),
        ("raises", flag(case.raises)),
        (
            "step_keys",
            (!case.step_keys.is_empty()).then(|| case.step_keys.iter().map(|it| speller.step(it)).collect()),
        ),
        ("select", case.select.as_ref().map(ToString::to_string)),
        ("mask", function(&case.mask)),
        ("model", case.model.as_ref().map(spell_model)),
    ];
    let mut text = String::new();
    for (key, value) in &keys {
        if let Some(value) = value {
            text.extend([key, ": ", value, "\n"]);
        }
    }
    text
}

/// Rust promises nothing about how it prints floats and escapes strings; JSON is spelt one way.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn real(x: f64) -> String {
    if x.is_nan() { "nan".to_owned() } else { format!("{:#x}", x.to_bits()) }
}

struct Speller<'a> {
    folder: &'a Path,
}

impl Speller<'_> {
    /// Relative to the spec, wherever that is run from.
    fn path(&self, path: &Path) -> String {
        let parts = path.strip_prefix(self.folder).unwrap_or(path).iter().filter(|part| *part != ".");
        quoted(&parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"))
    }

    fn state(&self, state: &StateSource) -> String {
        match state {
            StateSource::Random => "random".to_owned(),
            StateSource::Reference => "reference".to_owned(),
            StateSource::Initial => "initial".to_owned(),
            StateSource::Given(tensors) => self.named(tensors),
            StateSource::File(path) => self.path(path),
        }
    }

    fn step(&self, keys: &StepKeys) -> String {
        let parts = [
            keys.call.as_deref().map(quoted),
            keys.inputs.as_ref().map(|inputs| self.list(inputs)),
            keys.loss_target.as_ref().map(|target| self.value(target)),
            keys.extra_args.as_ref().map(|extra| self.list(extra)),
            keys.kwargs.as_ref().map(|kwargs| self.named(kwargs)),
        ];
        format!("({})", parts.map(Option::unwrap_or_default).join("; "))
    }

    fn list(&self, items: &[Recipe]) -> String {
        format!("[{}]", items.iter().map(|item| self.value(item)).collect::<Vec<_>>().join(", "))
    }

    fn entry(&self, key: &str, value: &Recipe) -> String {
        format!("{}: {}", quoted(key), self.value(value))
    }

    /// In order of name.
    fn named(&self, map: &Map<Lined<Recipe>>) -> String {
        let mut entries: Vec<_> = map.iter().map(|(key, value)| self.entry(key, &value.value)).collect();
        entries.sort();
        format!("{{{}}}", entries.join(", "))
    }

    fn arguments(&self, arguments: &Arguments) -> String {
        self.list(&arguments.positional) + &self.named(&arguments.keywords)
    }

    fn invocation(&self, invocation: &Invocation) -> String {
        format!("{}({})", invocation.name.value, self.arguments(&invocation.arguments))
    }

    fn value(&self, recipe: &Recipe) -> String {
        match recipe {
            Recipe::Plain(Value::Float(x)) => real(*x),
            Recipe::Plain(Value::Str(text)) => quoted(text),
            Recipe::Plain(value) => value.to_string(),
            Recipe::List(items) | Recipe::Tuple(items) => self.list(items),
            Recipe::Map(map) => {
                format!(
                    "{{{}}}",
                    map.iter().map(|(key, value)| self.entry(key, value)).collect::<Vec<_>>().join(", ")
                )
            }
            Recipe::Module(module) => self.invocation(module),
            Recipe::Tensor(tensor) => self.tensor(tensor),
            Recipe::Result(path) => format!("result {}", quoted(&path.value)),
        }
    }

    fn tensor(&self, tensor: &TensorRecipe) -> String {
        let mut parts = vec![match &tensor.origin {
            Origin::Drawn { shape, fill } => format!("{shape:?} {}", spell_fill(*fill)),
            Origin::Values(values) => {
                // `1` and `1.0` are one element, unless the type is an exact one.
                let is_exact = tensor.dtype.is_some_and(|dtype| !dtype.is_floating());
                let is_integer = values.dtype() == DType::I64;
                let values = if is_integer && !is_exact { &values.cast(DType::F64) } else { values };
                let digest: String =
                    Sha256::digest(values.bytes()).iter().map(|byte| format!("{byte:02x}")).collect();
                format!("{:?} {} {digest}", values.shape(), values.dtype())
            }
            Origin::File { path, key } => {
                format!("{} {}", self.path(path), quoted(key.as_deref().unwrap_or("")))
            }
            Origin::SameAs(path) => format!("same_as {}", quoted(path)),
        }];
        parts.extend(tensor.dtype.map(|dtype| dtype.to_string()));
        parts.extend(tensor.requires_grad.map(|flag| format!("requires_grad {flag}")));
        parts.extend(tensor.then.iter().map(|step| self.invocation(step)));
        format!("<{}>", parts.join(", "))
    }
}

fn spell_model(model: &Model) -> String {
    let mut config = Value::Map(model.config.clone()).to_json();
    config.sort_all_objects();
    let size = if model.miniature { "miniature" } else { "whole" };
    format!("{} {size} {} {config}", model.task.name(), model.scenario.name())
}

fn spell_fill(fill: Fill) -> String {
    match fill {
        Fill::Normal { mean, std } => format!("randn {} {}", real(mean), real(std)),
        Fill::Uniform { low, high } => format!("rand {} {}", real(low), real(high)),
        Fill::Integers { low, high } => format!("randint {low} {high}"),
        Fill::Arange => "arange".to_owned(),
        Fill::Constant(number) => format!("fill {} {}", real(number.re), real(number.im)),
    }
}
