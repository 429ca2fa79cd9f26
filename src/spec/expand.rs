//! One case for each combination of the keys that were given as lists.

use std::collections::HashSet;

use super::fields::Fields;
use super::node::{Node, Parsed, flaw, shown};
use super::values::Values;
use super::{Case, Lined, Origin, Recipe, Scenario, keys, sections, tensor};
use crate::value::{DType, Kind, Layout, Mode, Value};

#[derive(Clone)]
enum Setting {
    Call(String),
    DType(DType),
    Mode(Mode),
    Layout(Layout),
    Keyword(String, Lined<Recipe>),
    Scenario(Scenario),
}

/// The values of one key, each with what it adds to a case's name.
type Axis = Vec<(String, Setting)>;

pub(super) struct Axes(Vec<Axis>);

impl Axes {
    pub fn read(fields: &mut Fields, case: &mut Case, values: Values) -> Self {
        for (key, value) in fields.read("options", &|node| values.keywords(node)).unwrap_or_default() {
            fields.keep(refuse_repeat(case, &key, value.line));
            Setting::Keyword(key, value).apply(case);
        }
        let layouts = Layout::ALL.map(|layout| (layout.name(), layout));
        let mut axes: Vec<Axis> = [
            fields
                .read("call", &|node| axis(node, &|path| sections::attribute_path(path).map(Setting::Call))),
            fields.read("dtype", &|node| {
                axis(node, &|name| tensor::dtype(name, &DType::FLOATING).map(Setting::DType))
            }),
            fields.read("mode", &|node| axis(node, &|name| keys::mode(name).map(Setting::Mode))),
            fields.read("layout", &|node| {
                axis(node, &|name| name.choice("layout", &layouts).map(Setting::Layout))
            }),
        ]
        .into_iter()
        .flatten()
        .collect();
        let matrix = |node: &Node| {
            node.entries()?
                .iter()
                .map(|(key, list)| keyword_axis(case, key, list, values))
                .collect::<Parsed<Vec<_>>>()
        };
        axes.extend(fields.read("matrix", &matrix).unwrap_or_default());
        let scenarios = case.model.as_ref().map(|model| model.scenarios().into_iter().map(Setting::Scenario));
        axes.extend(scenarios.map(|each| each.map(|setting| (setting.suffix(), setting)).collect()));
        Self(axes)
    }

    pub fn count(&self) -> usize {
        self.0.iter().fold(1, |count, axis| count.saturating_mul(axis.len()))
    }

    /// The last key varies fastest.
    pub fn expand(&self, base: Case) -> impl Iterator<Item = Case> {
        let count = self.count();
        std::iter::repeat_n(base, count).enumerate().map(move |(index, mut case)| {
            let mut period = count;
            for axis in &self.0 {
                period /= axis.len();
                let (suffix, setting) = &axis[index / period % axis.len()];
                case.name += suffix;
                setting.clone().apply(&mut case);
            }
            case
        })
    }
}

fn axis(node: &Node, read: &dyn Fn(&Node) -> Parsed<Setting>) -> Parsed<Axis> {
    if !node.is_list() {
        return Ok(vec![(String::new(), read(node)?)]);
    }
    let mut axis: Axis = node.list(read)?.into_iter().map(|setting| (setting.suffix(), setting)).collect();
    if axis.is_empty() {
        return node.refuse("an empty list gives no cases");
    }
    let mut seen = HashSet::new();
    if let Some((repeated, setting)) = axis.iter().find(|(suffix, _)| !seen.insert(suffix)) {
        if !setting.is_composite() {
            return node.refuse(format_args!("two values both name their case `...{}`", shown(repeated)));
        }
        // Tensors and modules differ in ways that their labels do not show.
        axis.iter_mut().enumerate().for_each(|(index, (suffix, _))| *suffix += &format!("_{index}"));
    }
    Ok(axis)
}

fn keyword_axis(case: &Case, key: &str, list: &Node, values: Values) -> Parsed<Axis> {
    // `(2, 2)` could be two values or one.
    if list.scalar().is_some() || list.is_map() {
        return list.expected(&format!("a list in [ ] of the values of `{}`", shown(key)));
    }
    refuse_repeat(case, key, list.line)?;
    axis(list, &|value| Ok(Setting::Keyword(key.to_owned(), value.lined(values.keyword(key, value)?))))
}

fn refuse_repeat(case: &Case, key: &str, line: usize) -> Parsed<()> {
    let mut constructors = [&case.constructor].into_iter().chain(&case.reference_constructor);
    let given = match case.kind {
        Kind::Function => case.kwargs.get(key),
        _ => constructors.find_map(|arguments| arguments.keywords.get(key)),
    };
    given.map_or(Ok(()), |given| {
        Err(flaw(line, format_args!("`{key}` already has a value on line {}; keep one of them", given.line)))
    })
}

impl Setting {
    fn suffix(&self) -> String {
        match self {
            Self::Call(path) if path.is_empty() => String::new(),
            Self::Call(path) => format!("_{path}"),
            Self::DType(dtype) => format!("_{dtype}"),
            Self::Mode(Mode::Train) => "_train".to_owned(),
            Self::Mode(Mode::Eval) => "_eval".to_owned(),
            Self::Layout(layout) => format!("_{}", layout.name()),
            Self::Keyword(key, value) => format!("_{key}_{}", label(&value.value)),
            Self::Scenario(scenario) => format!("_{}", scenario.name()),
        }
    }

    fn is_composite(&self) -> bool {
        matches!(self, Self::Keyword(_, Lined { value, .. }) if is_composite(value))
    }

    fn apply(self, case: &mut Case) {
        match self {
            Self::Call(path) => case.call = path,
            Self::DType(dtype) => case.dtype = Some(dtype),
            Self::Mode(mode) => case.steps.iter_mut().for_each(|step| _ = step.get_or_insert(mode)),
            Self::Scenario(scenario) => case.model.iter_mut().for_each(|model| model.scenario = scenario),
            Self::Layout(layout) => case.layout = layout,
            Self::Keyword(key, value) if case.kind == Kind::Function => _ = case.kwargs.insert(key, value),
            Self::Keyword(key, value) => {
                for arguments in [&mut case.constructor].into_iter().chain(&mut case.reference_constructor) {
                    arguments.keywords.insert(key.clone(), value.clone());
                }
            }
        }
    }
}

fn is_composite(recipe: &Recipe) -> bool {
    match recipe {
        Recipe::Plain(_) | Recipe::Result(_) => false,
        Recipe::List(items) | Recipe::Tuple(items) => items.iter().any(is_composite),
        Recipe::Map(_) | Recipe::Module(_) | Recipe::Tensor(_) => true,
    }
}

/// The same for every spelling of a value, because a case's name seeds its tensors.
fn label(recipe: &Recipe) -> String {
    let sizes = |shape: &[usize]| shape.iter().map(usize::to_string).collect::<Vec<_>>().join("x");
    match recipe {
        Recipe::Plain(Value::Str(text)) => text.replace(char::is_control, "_"),
        Recipe::Plain(value) => value.to_string().to_lowercase(),
        Recipe::List(items) | Recipe::Tuple(items) => items.iter().map(label).collect::<Vec<_>>().join("x"),
        Recipe::Map(_) => "mapping".to_owned(),
        Recipe::Result(_) => "result".to_owned(),
        Recipe::Module(module) => module.name.value.clone(),
        Recipe::Tensor(tensor) => match &tensor.origin {
            Origin::Drawn { shape, .. } => format!("tensor{}", sizes(shape)),
            Origin::Values(values) => format!("tensor{}", sizes(values.shape())),
            Origin::File { .. } | Origin::SameAs(_) => "tensor".to_owned(),
        },
    }
}
