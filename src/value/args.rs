//! The arguments of a constructor or a call.

use super::{Answer, Fault, FromValue, Map, Tensor, Value};

/// Only the arguments that a case gave: each side applies its own defaults.
///
/// For what PyTorch defines, each goes by PyTorch's name. A positional argument with no known name
/// goes by its index: `"0"`, `"1"`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Args {
    pub(crate) values: Map<Value>,
    /// The first this many were given by position.
    pub(crate) positional: usize,
}

impl Args {
    /// Arguments given by position, then by keyword.
    pub fn new(positional: impl IntoIterator<Item = Value>, keywords: Map<Value>) -> Self {
        let mut values: Map<Value> = (0..).map(|i: usize| i.to_string()).zip(positional).collect();
        let positional = values.len();
        values.extend(keywords);
        Self { values, positional }
    }

    /// Every argument with its name, the positional ones first.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.values.iter().map(|(name, value)| (name.as_str(), value))
    }

    /// The arguments that were given by position.
    pub fn positional(&self) -> impl Iterator<Item = &Value> {
        self.values.values().take(self.positional)
    }

    /// An argument that must be there.
    pub fn get<T: FromValue>(&self, name: &str) -> Answer<T> {
        let missing = || Fault::missing_argument(name, self.values.keys().map(String::as_str));
        let value = self.values.get(name).ok_or_else(missing)?;
        value.to().map_err(|fault| fault.about(format_args!("argument `{name}`")))
    }

    /// An argument, or `default` if it was not given.
    pub fn get_or<T: FromValue>(&self, name: &str, default: T) -> Answer<T> {
        if self.values.contains_key(name) { self.get(name) } else { Ok(default) }
    }

    /// An argument, or `None` if it was not given or is `null`.
    pub fn optional<T: FromValue>(&self, name: &str) -> Answer<Option<T>> {
        self.get_or(name, None)
    }

    /// Every tensor inside, in order, under the name that its gradient goes by: `input`, `hx.0`.
    pub fn tensors(&self) -> Vec<(String, &Tensor)> {
        self.iter().flat_map(|(name, value)| value.tensors(name)).collect()
    }

    /// The same arguments with each tensor replaced.
    pub(crate) fn map_tensors(&self, change: &mut dyn FnMut(&Tensor) -> Answer<Tensor>) -> Answer<Self> {
        let values = self.iter().map(|(name, value)| Ok((name.to_owned(), value.map_tensors(change)?)));
        Ok(Self { values: values.collect::<Answer<_>>()?, positional: self.positional })
    }
}

/// A module given as an argument, such as a layer of a `Sequential`. It travels as a map.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModuleArg {
    /// The module's class.
    pub name: String,
    /// Its constructor's arguments.
    pub args: Args,
}

impl FromValue for ModuleArg {
    fn from_value(value: &Value) -> Answer<Self> {
        match value {
            Value::Map(map) if map.contains_key("module_name") => {
                let fields = Args { values: map.clone(), positional: 0 };
                let args = Args { values: fields.get("args")?, positional: fields.get("positional")? };
                Ok(Self { name: fields.get("module_name")?, args })
            }
            _ => Err(Fault::misread(format_args!("expected a module, found {value}"))),
        }
    }
}

impl From<ModuleArg> for Value {
    fn from(module: ModuleArg) -> Self {
        Self::Map(Map::from([
            ("module_name".to_owned(), module.name.into()),
            ("args".to_owned(), module.args.values.into()),
            ("positional".to_owned(), module.args.positional.into()),
        ]))
    }
}
