//! The keys of one entry as a case, before the keys that take lists are expanded.

use std::path::Path;
use std::sync::Arc;

use super::fields::Fields;
use super::node::{Node, Parsed, flaw};
use super::values::{Habits, Values};
use super::{
    Case, Fill, Lined, Origin, Quantized, Recipe, Source, StateSource, TensorRecipe, literal, model,
    sections, steps,
};
use crate::value::{DType, Kind, Layout, Mode, Precision, Value};

pub(super) fn values<'a>(fields: &Fields, source: &'a Source) -> Values<'a> {
    let is_users = ["script", "load", "custom"].iter().any(|key| fields.has(key));
    let folder = source.path.parent().unwrap_or(Path::new(""));
    Values { folder, habits: if is_users { Habits::Unquoted } else { Habits::All } }
}

/// The result is sound only if no flaw was added to `fields`.
pub(super) fn read(fields: &mut Fields, source: &Arc<Source>) -> Case {
    let line = fields.line;
    let values = values(fields, source);
    let model = model::read(fields, values);
    let is_script = fields.has("script") || fields.has("load");
    let text_or_values = if is_script { Values { habits: Habits::Off, ..values } } else { values };

    let (kind, target) = target(fields);
    rule_out_what_does_not_apply(fields, kind);
    let path = |node: &Node| Ok(node.lined(values.path(node)?));
    let function = |node: &Node| Ok(node.lined(name(node)?.to_owned()));
    let list = |node: &Node| values.list(node);
    let upstream = |node: &Node| Ok(node.lined(node.one_or_list(&|item| values.tensor(item))?));
    let constructor =
        values.arguments(line, [fields.get("constructor_args"), fields.get("constructor_kwargs")]);
    let keeps_state = matches!(kind, Kind::Constructor | Kind::Model) || fields.has("load");
    let default_state = if keeps_state { StateSource::Reference } else { StateSource::Random };
    let (steps, step_keys) = fields
        .read("steps", &|node| steps::read(node, values, text_or_values))
        .unwrap_or((vec![None], Vec::new()));
    // A model is named after the last part of its path.
    let stem = if model.is_some() { target.value.trim_end_matches('/').rsplit('/').next() } else { None };

    let mut case = Case {
        source: source.clone(),
        line,
        name: case_name(fields, stem.unwrap_or(&target.value)),
        definition: Arc::default(),
        target,
        kind,
        script: fields.read("script", &path),
        load: fields.read("load", &path),
        custom: fields.read("custom", &Node::flag).unwrap_or(false),
        constructor: fields.keep(constructor).unwrap_or_default(),
        reference_constructor: fields
            .read("cpp_constructor_args", &|node| values.arguments(line, [Some(node), None])),
        constructor_args_fn: fields.read("constructor_args_fn", &function),
        state: fields
            .read("state", &|node| Ok(node.lined(sections::state(node, values)?)))
            .unwrap_or(Lined { line, value: default_state }),
        state_map: fields.read("state_map", &sections::state_map).unwrap_or_default(),
        ignore_state: fields
            .read("ignore_state", &|node| node.one_or_list(&Node::string))
            .unwrap_or_default(),
        inputs: fields
            .read("inputs", &|node| text_or_values.list(node))
            .or_else(|| fields.read("input_size", &normal).map(|input| vec![input]))
            .unwrap_or_default(),
        loss_target: fields
            .read("target", &|node| values.value(node))
            .or_else(|| fields.read("target_size", &normal)),
        extra_args: fields.read("extra_args", &list).unwrap_or_default(),
        kwargs: fields.read("kwargs", &|node| values.keywords(node)).unwrap_or_default(),
        input_fn: fields.read("input_fn", &function),
        target_fn: fields.read("target_fn", &function),
        kwargs_fn: fields.read("kwargs_fn", &function),
        call: String::new(),
        dtype: model.as_ref().map(|_| DType::F32),
        layout: Layout::default(),
        steps,
        step_keys,
        select: fields.read("select", &steps::selection),
        mask: fields.read("mask", &function),
        seed: fields.read("seed", &Node::count).unwrap_or(0) as u64,
        no_grad: fields.read("no_grad", &Node::flag).unwrap_or(model.is_some()),
        grad_output: fields.read("grad_output", &upstream),
        expect: fields.read("expect", &|node| sections::expect(node, text_or_values)).unwrap_or_default(),
        raises: fields.read("raises", &Node::flag).unwrap_or(false),
        tolerance: fields.read("tolerance", &sections::tolerance),
        precision: fields
            .read("precision", &|node| node.choice("precision", &Precision::ALL.map(|it| (it.name(), it)))),
        quantized: fields.read("quantized", &|node| quantized(node, values)).flatten(),
        gradcheck: fields.read("gradcheck", &Node::flag).unwrap_or(false),
        taps: fields.read("taps", &|node| node.one_or_list(&Node::string)).unwrap_or_default(),
        has_parity: fields.read("has_parity", &Node::flag).unwrap_or(true),
        skip: skip(fields),
        only_with: fields.read("only_with", &sections::only_with).unwrap_or_default(),
        scripted: fields.read("scripted", &Node::flag),
        save_load: fields.read("save_load", &Node::flag).unwrap_or(false),
        lower: fields.read("lower", &|node| Ok(node.lined(sections::lower(node, values)?))),
        model,
    };
    case.model.iter_mut().for_each(|model| model.entry.clone_from(&case.name));
    if case.no_grad && !case.expect.grads.is_empty() {
        fields.refuse("expect", "has `grads`, which `no_grad: true` would leave unchecked");
    }
    case
}

fn quantized(node: &Node, values: Values) -> Parsed<Option<Lined<Quantized>>> {
    Ok(match node.flag() {
        Ok(is_shown) => is_shown.then(|| node.lined(Quantized::Shown)),
        Err(_) if node.scalar().is_some_and(|text| text.contains('.')) => {
            Some(node.lined(Quantized::File(values.path(node)?)))
        }
        Err(_) => return node.expected("`true`, or the path of a GGUF file"),
    })
}

/// Part of a test's name.
fn name(node: &Node) -> Parsed<&str> {
    let text = node.text()?.trim();
    if text.contains(char::is_control) || text.len() > 1000 {
        return node.expected("a name of one line and at most 1,000 bytes");
    }
    Ok(text)
}

fn target(fields: &mut Fields) -> (Kind, Lined<String>) {
    type BareName = fn(&str) -> &str;
    let ways: [(&str, Kind, BareName); 6] = [
        ("transformers", Kind::Model, |name| name),
        ("module_name", Kind::Module, literal::module_name),
        ("functional_name", Kind::Function, literal::function_name),
        ("constructor", Kind::Constructor, |name| name),
        ("fullname", Kind::Module, |name| literal::module_name(name.split('_').next().unwrap_or(name))),
        ("load", Kind::Module, |path| {
            Path::new(path).file_stem().and_then(|stem| stem.to_str()).unwrap_or(path)
        }),
    ];
    let Some((key, kind, bare)) = ways.into_iter().find(|(key, ..)| fields.has(key)) else {
        // An unknown key is probably one of these, misspelt, and has its own message.
        if fields.flaws.is_empty() {
            fields.flaws.push(flaw(
                fields.line,
                "a case needs `module_name`, `functional_name`, `transformers` or `fullname`",
            ));
        }
        return (Kind::Module, Lined::default());
    };
    let target = fields.read(key, &|node| match bare(name(node)?) {
        "" => node.expected("the name of a module or function first"),
        name => Ok(node.lined(name.to_owned())),
    });
    (kind, target.unwrap_or_default())
}

fn case_name(fields: &mut Fields, target: &str) -> String {
    let text = |node: &Node| Ok(if node.scalar() == Some("") { None } else { Some(name(node)?.to_owned()) });
    match (fields.read("fullname", &text).flatten(), fields.read("desc", &text).flatten()) {
        (Some(fullname), _) => fullname,
        (None, Some(desc)) => format!("{target}_{desc}"),
        (None, None) => target.to_owned(),
    }
}

/// A key that would have no effect is a mistake: the case would test something else than its author thinks.
fn rule_out_what_does_not_apply(fields: &mut Fields, kind: Kind) {
    let constructor_keys =
        ["constructor_args", "constructor_kwargs", "cpp_constructor_args", "constructor_args_fn"];
    let is_set = |fields: &Fields, key| fields.get(key).is_some_and(|node| node.flag() == Ok(true));
    if kind == Kind::Function {
        for key in constructor_keys {
            fields.rule_out(key, "is for modules; a function takes `extra_args` and `kwargs`");
        }
        for key in ["state", "state_map", "ignore_state", "call", "load", "quantized"] {
            fields.rule_out(key, "is for modules, and this case has `functional_name`");
        }
    }
    if !fields.has("script") {
        for key in ["constructor", "constructor_args_fn", "input_fn", "target_fn", "kwargs_fn"] {
            fields.refuse(key, "names a function in a Python file; say which with `script`");
        }
        if fields.has("load") {
            for key in constructor_keys.into_iter().chain(["matrix", "options"]) {
                fields.rule_out(key, "does not go with `load`: the saved module is built already");
            }
        }
    }
    if is_set(fields, "raises") {
        fields.rule_out("expect", "does not go with `raises: true`: a rejected call has no result");
    }
    if is_set(fields, "gradcheck") {
        for key in [
            "expect",
            "tolerance",
            "taps",
            "state_map",
            "cpp_constructor_args",
            "lower",
            "precision",
            "quantized",
        ] {
            fields.rule_out(
                key,
                "does not go with `gradcheck: true`, which only checks gradients against finite differences",
            );
        }
    }
    if is_set(fields, "no_grad") {
        fields.rule_out("grad_output", "does not go with `no_grad: true`");
    }
    let has_only_modes =
        |steps: &Node| steps.is_list() && steps.items().is_ok_and(|it| !it.iter().any(Node::is_map));
    if fields.get("steps").is_some_and(has_only_modes) {
        fields.rule_out("mode", "does not go with a list of `steps`, which gives each step its mode");
    }
}

pub(super) fn normal(shape: &Node) -> Parsed<Recipe> {
    let origin = Origin::Drawn { shape: shape.shape()?, fill: Fill::Normal { mean: 0.0, std: 1.0 } };
    let tensor =
        TensorRecipe { line: shape.line, origin, dtype: None, requires_grad: None, then: Vec::new() };
    Ok(Recipe::Tensor(Box::new(tensor)))
}

pub(super) fn mode(node: &Node) -> Parsed<Mode> {
    node.choice("mode", &[("train", Mode::Train), ("eval", Mode::Eval)])
}

fn skip(fields: &mut Fields) -> Option<String> {
    let reason = fields.read("skip", &|node| match (node.flag(), node.literal()) {
        (Ok(false), _) | (_, Some(Value::Int(0))) => Ok(None),
        (Ok(true), _) => Ok(Some("skip: true".to_owned())),
        _ => Ok(Some(node.text()?.trim().to_owned())),
    });
    let is_tested = fields.read("test_cpp_api_parity", &Node::flag).unwrap_or(true);
    reason.flatten().or_else(|| (!is_tested).then(|| "test_cpp_api_parity: false".to_owned()))
}
