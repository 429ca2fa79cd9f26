//! A case with its arguments in one list, each under its name, so that any of them can be changed.

use std::mem::take;

use crate::catalog::{Parameter, Signature};
use crate::plan::{Plan, Target};
use crate::spec::{Case, Expect, Fill, Lined, Origin, Recipe, TensorRecipe};
use crate::value::{Args, DType, Map, Tensor, Value};

/// The key of a case that holds an argument.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Place {
    Constructor,
    ConstructorKeyword,
    Input,
    Target,
    Extra,
    Keyword,
}

impl Place {
    pub fn keyword(self) -> Self {
        match self {
            Self::Constructor | Self::ConstructorKeyword => Self::ConstructorKeyword,
            _ => Self::Keyword,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Argument {
    pub place: Place,
    /// PyTorch's name for it, else a label such as `inputs.0`.
    pub name: String,
    pub recipe: Recipe,
    parameter: Option<&'static Parameter>,
}

impl Argument {
    pub fn default(&self) -> Option<&'static Value> {
        self.parameter?.default.as_ref()
    }

    /// Outside the catalog, only trying shows whether a keyword may be left out.
    pub fn is_optional(&self) -> bool {
        self.parameter.map_or(self.place == self.place.keyword(), |known| known.default.is_some())
    }

    pub fn is_default(&self) -> bool {
        match (&self.recipe, self.default()) {
            (Recipe::Plain(Value::Int(given)), Some(Value::Float(default))) => *given as f64 == *default,
            (Recipe::Plain(given), Some(default)) => given == default,
            (Recipe::List(items) | Recipe::Tuple(items), Some(default)) => {
                !items.is_empty() && items.iter().all(|item| *item == Recipe::Plain(default.clone()))
            }
            _ => false,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Draft {
    /// The case without its arguments.
    pub settings: Case,
    pub arguments: Vec<Argument>,
}

impl Draft {
    /// Leaves out `expect`, which holds only for the case as it was.
    pub fn of(case: &Case) -> Self {
        let entry = Target::of(case).entry;
        let constructor = entry.map(|entry| &entry.constructor);
        let call = entry.filter(|_| case.call.is_empty()).map(|entry| &entry.call);
        let mut settings = Case { expect: Expect::default(), ..case.clone() };

        let labelled = |place, key: &str, recipes: Vec<Recipe>| -> Vec<_> {
            recipes.into_iter().enumerate().map(|(i, recipe)| (place, format!("{key}.{i}"), recipe)).collect()
        };
        let for_constructor =
            labelled(Place::Constructor, "constructor_args", take(&mut settings.constructor.positional));
        let mut for_call = labelled(Place::Input, "inputs", take(&mut settings.inputs));
        for_call.extend(settings.loss_target.take().map(|target| (Place::Target, "target".into(), target)));
        for_call.extend(labelled(Place::Extra, "extra_args", take(&mut settings.extra_args)));

        let mut arguments = by_position(for_constructor, constructor);
        let keywords = take(&mut settings.constructor.keywords);
        arguments.extend(by_keyword(Place::ConstructorKeyword, keywords, constructor));
        arguments.extend(by_position(for_call, call));
        arguments.extend(by_keyword(Place::Keyword, take(&mut settings.kwargs), call));
        Self { settings, arguments }
    }

    pub fn case(&self) -> Case {
        let mut case = self.settings.clone();
        for Argument { place, name, recipe, .. } in self.arguments.iter().cloned() {
            let lined = |value| Lined { line: self.settings.line, value };
            match place {
                Place::Constructor => case.constructor.positional.push(recipe),
                Place::ConstructorKeyword => _ = case.constructor.keywords.insert(name, lined(recipe)),
                Place::Input => case.inputs.push(recipe),
                Place::Target => case.loss_target = Some(recipe),
                Place::Extra => case.extra_args.push(recipe),
                Place::Keyword => _ = case.kwargs.insert(name, lined(recipe)),
            }
        }
        case
    }

    /// The bytes that its tensors take, unless the catalog refuses it or its output is empty.
    pub fn weight(&self) -> Option<u128> {
        let plan = Plan::new(&self.case(), &[], 0);
        let outline = plan.outline().ok()?;
        let output = outline.output.transpose().ok()?.unwrap_or_default();
        let samples = || [Place::ConstructorKeyword, Place::Keyword].map(|place| self.samples(place));
        let is_valid = output.tensors("").iter().all(|(_, tensor)| tensor.numel() > 0)
            && plan.target.entry.is_none_or(|entry| entry.is_in_domain(samples));
        is_valid.then_some(outline.footprint.tensors())
    }

    /// The constructor's or the call's arguments, with the elements that are known before a draw.
    fn samples(&self, keyword: Place) -> Args {
        let own = self.arguments.iter().filter(|argument| argument.place.keyword() == keyword);
        Args::new([], own.map(|argument| (argument.name.clone(), sample(&argument.recipe))).collect())
    }

    pub fn argument(&self, name: &str) -> Option<&Argument> {
        self.arguments.iter().find(|argument| argument.name == name)
    }

    pub fn changed(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut draft = self.clone();
        change(&mut draft);
        draft
    }

    /// Gives an argument of another case to this one.
    pub fn set(&mut self, new: &Argument) {
        match self.arguments.iter_mut().find(|own| own.name == new.name) {
            Some(own) => own.recipe = new.recipe.clone(),
            None => self.arguments.push(Argument { place: new.place.keyword(), ..new.clone() }),
        }
    }

    /// Leaves an argument out, or spells its default if others follow it by position.
    pub fn unset(&mut self, name: &str) {
        let Some(index) = self.arguments.iter().position(|own| own.name == name) else { return };
        let (own, next) = (&self.arguments[index], self.arguments.get(index + 1).map(|next| next.place));
        let keyword = own.place.keyword();
        let is_followed =
            own.place != keyword && next.is_some_and(|n| n != keyword && n.keyword() == keyword);
        match own.default().filter(|_| is_followed) {
            Some(default) => self.arguments[index].recipe = Recipe::Plain(default.clone()),
            None => _ = self.arguments.remove(index),
        }
    }

    /// Visits every plain value and tensor, at any depth, with the name of the argument that holds it.
    pub fn each_leaf(&mut self, visit: &mut dyn FnMut(&str, &mut Recipe)) {
        for Argument { name, recipe, .. } in &mut self.arguments {
            each_leaf(recipe, &mut |leaf| visit(name, leaf));
        }
    }

    /// Visits the mean and the deviation of every tensor that is drawn from a normal distribution.
    pub fn each_normal(&mut self, visit: &mut dyn FnMut(&str, &mut f64, &mut f64)) {
        self.each_leaf(&mut |name, leaf| {
            if let Recipe::Tensor(tensor) = leaf
                && let TensorRecipe { origin: Origin::Drawn { fill: Fill::Normal { mean, std }, .. }, .. } =
                    &mut **tensor
            {
                visit(name, mean, std);
            }
        });
    }
}

fn sample(recipe: &Recipe) -> Value {
    match recipe {
        Recipe::Plain(value) => value.clone(),
        Recipe::List(items) | Recipe::Tuple(items) => Value::List(items.iter().map(sample).collect()),
        Recipe::Tensor(tensor) => match &tensor.origin {
            Origin::Values(values) => values.clone().into(),
            Origin::Drawn { shape, .. } => {
                Tensor::placeholder(DType::F64, shape).map_or(Value::None, Value::from)
            }
            _ => Value::None,
        },
        _ => Value::None,
    }
}

fn each_leaf(recipe: &mut Recipe, visit: &mut dyn FnMut(&mut Recipe)) {
    match recipe {
        Recipe::List(items) | Recipe::Tuple(items) => {
            items.iter_mut().for_each(|item| each_leaf(item, visit))
        }
        Recipe::Map(items) => items.values_mut().for_each(|item| each_leaf(item, visit)),
        Recipe::Module(module) => {
            let keywords = module.arguments.keywords.values_mut().map(|keyword| &mut keyword.value);
            module.arguments.positional.iter_mut().chain(keywords).for_each(|item| each_leaf(item, visit));
        }
        Recipe::Plain(_) | Recipe::Tensor(_) | Recipe::Result(_) => visit(recipe),
    }
}

fn by_position(given: Vec<(Place, String, Recipe)>, signature: Option<&'static Signature>) -> Vec<Argument> {
    let mut parameters = signature.into_iter().flat_map(Signature::parameters).filter(|p| !p.keyword_only);
    let named = |(place, label, recipe)| {
        let parameter = parameters.next();
        Argument { place, name: parameter.map_or(label, |known| known.name.to_owned()), recipe, parameter }
    };
    given.into_iter().map(named).collect()
}

fn by_keyword(
    place: Place,
    given: Map<Lined<Recipe>>,
    signature: Option<&'static Signature>,
) -> impl Iterator<Item = Argument> {
    given.into_iter().map(move |(name, recipe)| {
        let parameter = signature.and_then(|signature| signature.parameter(&name));
        Argument { place, name, recipe: recipe.value, parameter }
    })
}
