//! What sets a case apart from the plainest call of its module.

use super::draft::Draft;
use super::yaml;
use crate::spec::Recipe;
use crate::value::{Layout, Mode, Value};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Trait {
    Type,
    Steps,
    Mode,
    Layout,
    /// The argument of this name is given, though it need not be.
    Option(String),
    /// The argument of this name is not drawn with mean 0 and deviation 1.
    Scale(String),
}

impl Draft {
    /// Options come in the order of their names.
    pub fn traits(&self) -> Vec<Trait> {
        let case = &self.settings;
        let settings = [
            (Trait::Type, case.dtype.is_some()),
            (Trait::Steps, case.steps.len() > 1),
            (Trait::Mode, case.steps.len() == 1 && case.steps[0].is_some()),
            (Trait::Layout, case.layout != Layout::default()),
        ];
        let mut traits: Vec<Trait> = settings.into_iter().filter_map(|(it, has)| has.then_some(it)).collect();
        let options = self.arguments.iter().filter(|it| it.is_optional());
        let mut options: Vec<String> = options.map(|option| option.name.clone()).collect();
        options.sort();
        traits.extend(options.into_iter().map(Trait::Option));
        self.clone().each_normal(&mut |name, mean, std| {
            traits.extend(((*mean, *std) != (0.0, 1.0)).then(|| Trait::Scale(name.to_owned())));
        });
        traits.dedup();
        traits
    }

    pub fn without(&self, lost: &Trait) -> Self {
        self.changed(|draft| match lost {
            Trait::Type => draft.settings.dtype = None,
            Trait::Steps => draft.settings.steps.truncate(1),
            Trait::Mode => draft.settings.steps.fill(None),
            Trait::Layout => draft.settings.layout = Layout::default(),
            Trait::Option(name) => draft.unset(name),
            Trait::Scale(scaled) => draft.each_normal(&mut |name, mean, std| {
                if name == scaled {
                    (*mean, *std) = (0.0, 1.0);
                }
            }),
        })
    }

    /// As a condition: `dtype f32`, `padding_mode = reflect`.
    pub fn describe(&self, shown: &Trait) -> String {
        let case = &self.settings;
        match shown {
            Trait::Type => format!("dtype {}", case.dtype.map_or("", |dtype| dtype.name())),
            Trait::Steps => "more than one step".to_owned(),
            Trait::Mode => format!("mode {}", yaml::mode(case.steps[0].unwrap_or(Mode::Train))),
            Trait::Layout => format!("layout {}", case.layout.name()),
            Trait::Option(name) => match self.argument(name).map(|option| &option.recipe) {
                Some(recipe) if label(recipe).is_some() => format!("{name} = {}", yaml::value(recipe, case)),
                _ => format!("{name} given"),
            },
            Trait::Scale(scaled) => {
                let mut text = String::new();
                self.clone().each_normal(&mut |name, mean, std| match (*mean, *std) {
                    _ if name != scaled => {}
                    (0.0, 1.0) => {}
                    (0.0, std) => text = format!("{name} drawn with std {std:?}"),
                    (mean, std) => text = format!("{name} drawn with mean {mean:?} and std {std:?}"),
                });
                text
            }
        }
    }

    /// What lists and a `matrix` would add to the name of this case: `_f32_groups_2_stride_2x3`.
    pub fn suffix(&self) -> String {
        let case = &self.settings;
        let part = |shown| match shown {
            Trait::Type => case.dtype.map(|dtype| format!("_{dtype}")),
            Trait::Steps => Some("_steps".to_owned()),
            Trait::Mode => case.steps[0].map(|mode| format!("_{}", yaml::mode(mode))),
            Trait::Layout => Some(format!("_{}", case.layout.name())),
            Trait::Option(name) => {
                let label = label(&self.argument(&name).filter(|option| !option.is_default())?.recipe);
                Some(format!("_{name}{}", label.map(|label| format!("_{label}")).unwrap_or_default()))
            }
            Trait::Scale(_) => None,
        };
        self.traits().into_iter().filter_map(part).collect()
    }
}

/// `None` for what holds a tensor, a module or free text.
fn label(recipe: &Recipe) -> Option<String> {
    match recipe {
        Recipe::Plain(Value::Str(text)) => {
            let is_word = text.len() < 40 && text.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
            is_word.then(|| text.clone())
        }
        Recipe::Plain(value) => Some(value.to_string().to_lowercase()),
        Recipe::List(items) | Recipe::Tuple(items) => {
            items.iter().map(label).collect::<Option<Vec<_>>>().map(|labels| labels.join("x"))
        }
        _ => None,
    }
}
