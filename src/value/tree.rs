//! The one tagged type that carries options, inputs, outputs and graphs.

use std::fmt;

use super::{Answer, Map, Tensor};

/// Anything that goes into or comes out of a module.
#[derive(Clone, Debug, Default, PartialEq)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Value {
    #[default]
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(String),
    Tensor(Tensor),
    List(Vec<Value>),
    Tuple(Vec<Value>),
    Map(Map<Value>),
}

/// The one key of a map that stands for a part of the last call's output. Its value is the path.
const RESULT: &str = "nnparity.result";

/// `parent.child`, or just `child` at the root.
pub(crate) fn join_path(parent: &str, child: impl fmt::Display) -> String {
    if parent.is_empty() { child.to_string() } else { format!("{parent}.{child}") }
}

impl Value {
    /// The items of a list or tuple.
    pub fn items(&self) -> Option<&[Value]> {
        match self {
            Self::List(items) | Self::Tuple(items) => Some(items),
            _ => None,
        }
    }

    /// Every tensor inside, in order, with its path below `root`: `root.1.0`, `root.logits`.
    pub fn tensors(&self, root: &str) -> Vec<(String, &Tensor)> {
        match self {
            Self::Tensor(tensor) => vec![(root.to_owned(), tensor)],
            Self::List(items) | Self::Tuple(items) => {
                items.iter().enumerate().flat_map(|(i, item)| item.tensors(&join_path(root, i))).collect()
            }
            Self::Map(map) => {
                map.iter().flat_map(|(key, item)| item.tensors(&join_path(root, key))).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The floating tensors inside, in order: those of an output that take an upstream gradient.
    pub fn floating_tensors(&self) -> Vec<&Tensor> {
        let tensors = self.tensors("").into_iter().map(|(_, tensor)| tensor);
        tensors.filter(|tensor| tensor.dtype().is_floating()).collect()
    }

    /// The same structure with each tensor replaced.
    pub(crate) fn map_tensors(&self, change: &mut dyn FnMut(&Tensor) -> Answer<Tensor>) -> Answer<Self> {
        self.map_leaves(&mut |leaf| match leaf {
            Self::Tensor(tensor) => change(tensor).map(Self::Tensor),
            plain => Ok(plain.clone()),
        })
    }

    /// The value with a tensor for each real number, so that those can be compared as any result is.
    pub(crate) fn with_reals_as_tensors(&self) -> Self {
        let changed = self.map_leaves(&mut |leaf| match leaf {
            Self::Float(number) => Tensor::new(&[], &[*number]).map(Self::Tensor),
            other => Ok(other.clone()),
        });
        changed.expect("one number fits the empty shape")
    }

    /// Stands for what the same side returned at this path in the step before.
    pub(crate) fn result_at(path: &str) -> Self {
        Self::Map(Map::from([(RESULT.to_owned(), path.into())]))
    }

    /// Whether it holds a [`result_at`](Self::result_at).
    pub(crate) fn names_result(&self) -> bool {
        match self {
            Self::Map(map) => map.contains_key(RESULT) || map.values().any(Self::names_result),
            _ => self.items().is_some_and(|items| items.iter().any(Self::names_result)),
        }
    }

    /// The value with each [`result_at`](Self::result_at) replaced by a copy of that part of `output`.
    pub(crate) fn with_results(&self, output: &Self) -> Answer<Self> {
        self.map_leaves(&mut |leaf| match leaf {
            Self::Map(map) => {
                let path: String = map[RESULT].to()?;
                let part = output
                    .at(&path)
                    .map_err(|it| it.about(format_args!("the step before returned no `output.{path}`")));
                part?.map_tensors(&mut |tensor| Ok(tensor.duplicate().with_requires_grad(false)))
            }
            other => Ok(other.clone()),
        })
    }

    /// Plain data as JSON, which has no tensors and no infinity.
    pub(crate) fn to_json(&self) -> serde_json::Value {
        match self {
            Self::None | Self::Tensor(_) => serde_json::Value::Null,
            Self::Bool(flag) => (*flag).into(),
            Self::Int(number) => (*number).into(),
            Self::Float(number) => (*number).into(),
            Self::Str(text) => text.as_str().into(),
            Self::List(items) | Self::Tuple(items) => items.iter().map(Self::to_json).collect(),
            Self::Map(map) => map.iter().map(|(key, item)| (key, item.to_json())).collect(),
        }
    }

    fn map_leaves(&self, change: &mut dyn FnMut(&Self) -> Answer<Self>) -> Answer<Self> {
        let mut each =
            |items: &[Self]| items.iter().map(|item| item.map_leaves(change)).collect::<Answer<_>>();
        Ok(match self {
            Self::List(items) => Self::List(each(items)?),
            Self::Tuple(items) => Self::Tuple(each(items)?),
            Self::Map(map) if !map.contains_key(RESULT) => Self::Map(
                map.iter()
                    .map(|(key, item)| Ok((key.clone(), item.map_leaves(change)?)))
                    .collect::<Answer<_>>()?,
            ),
            leaf => change(leaf)?,
        })
    }
}

/// As a spec would have it, with tensors as type and shape.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let listed = |items: &[Self]| items.iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
        match self {
            Self::None => f.write_str("null"),
            Self::Bool(flag) => write!(f, "{flag}"),
            Self::Int(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number:?}"),
            Self::Str(text) => write!(f, "{text:?}"),
            Self::Tensor(tensor) => write!(f, "{tensor}"),
            Self::List(items) => write!(f, "[{}]", listed(items)),
            Self::Tuple(items) => write!(f, "({})", listed(items)),
            Self::Map(map) => {
                let entries: Vec<_> = map.iter().map(|(key, item)| format!("{key}: {item}")).collect();
                write!(f, "{{{}}}", entries.join(", "))
            }
        }
    }
}
