//! Values and arguments whose tensors are variables on a tape.

use super::Var;
use crate::value::{Answer, Args, DType, Fault, FromValue, Map, Tensor, Value, require};

/// A [`Value`] whose tensors are variables.
#[derive(Clone)]
pub(crate) enum Operand {
    /// None, a boolean, a number or a string.
    Plain(Value),
    Tensor(Var),
    List(Vec<Operand>),
    Tuple(Vec<Operand>),
    Map(Map<Operand>),
}

type Convert<'a, From, To> = &'a mut dyn FnMut(&From) -> Answer<To>;

impl Operand {
    pub const NONE: Self = Self::Plain(Value::None);

    pub fn from_value(value: &Value, convert: Convert<Tensor, Var>) -> Answer<Self> {
        let mut each =
            |items: &[Value]| items.iter().map(|item| Self::from_value(item, convert)).collect::<Answer<_>>();
        Ok(match value {
            Value::Tensor(tensor) => Self::Tensor(convert(tensor)?),
            Value::List(items) => Self::List(each(items)?),
            Value::Tuple(items) => Self::Tuple(each(items)?),
            Value::Map(map) => Self::Map(Operands::from_values(map, convert)?.0),
            plain => Self::Plain(plain.clone()),
        })
    }

    pub fn to_value(&self) -> Answer<Value> {
        let each = |items: &[Self]| items.iter().map(Self::to_value).collect::<Answer<_>>();
        Ok(match self {
            Self::Plain(value) => value.clone(),
            Self::Tensor(var) => var.to_tensor()?.into(),
            Self::List(items) => Value::List(each(items)?),
            Self::Tuple(items) => Value::Tuple(each(items)?),
            Self::Map(map) => Value::Map(
                map.iter().map(|(key, item)| Ok((key.clone(), item.to_value()?))).collect::<Answer<_>>()?,
            ),
        })
    }

    /// Every variable inside, in order.
    pub fn vars(&self) -> Vec<&Var> {
        match self {
            Self::Plain(_) => Vec::new(),
            Self::Tensor(var) => vec![var],
            Self::List(items) | Self::Tuple(items) => items.iter().flat_map(Self::vars).collect(),
            Self::Map(map) => map.values().flat_map(Self::vars).collect(),
        }
    }

    /// Replaces every variable inside, in order.
    pub fn replace_vars(&mut self, replace: &mut dyn FnMut(&Var) -> Var) {
        match self {
            Self::Plain(_) => {}
            Self::Tensor(var) => *var = replace(var),
            Self::List(items) | Self::Tuple(items) => {
                items.iter_mut().for_each(|item| item.replace_vars(replace))
            }
            Self::Map(map) => map.values_mut().for_each(|item| item.replace_vars(replace)),
        }
    }

    pub fn tensor(&self) -> Answer<Var> {
        match self {
            Self::Tensor(var) => Ok(var.clone()),
            _ => Err(Fault::rejected(format_args!("expected a tensor, found {}", self.to_value()?))),
        }
    }
}

impl From<Var> for Operand {
    fn from(var: Var) -> Self {
        Self::Tensor(var)
    }
}

/// Named arguments. Each getter rejects a value of the wrong kind, and fails for one that is missing.
#[derive(Clone, Default)]
pub(crate) struct Operands(pub Map<Operand>);

/// No size, stride or padding may be larger, so that arithmetic on a few of them cannot overflow.
pub(super) const LARGEST_SIZE: usize = i32::MAX as usize;

impl Operands {
    fn from_values(values: &Map<Value>, convert: Convert<Tensor, Var>) -> Answer<Self> {
        let converted =
            values.iter().map(|(name, value)| Ok((name.clone(), Operand::from_value(value, convert)?)));
        Ok(Self(converted.collect::<Answer<_>>()?))
    }

    pub fn from_args(args: &Args, convert: Convert<Tensor, Var>) -> Answer<Self> {
        Self::from_values(&args.values, convert)
    }

    pub(super) fn with(mut self, name: &str, operand: impl Into<Operand>) -> Self {
        self.0.insert(name.to_owned(), operand.into());
        self
    }

    pub(super) fn with_value(self, name: &str, value: impl Into<Value>) -> Self {
        self.with(name, Operand::Plain(value.into()))
    }

    /// The argument, unless it is left out or is none.
    pub(super) fn given(&self, name: &str) -> Option<&Operand> {
        self.0.get(name).filter(|operand| !matches!(operand, Operand::Plain(Value::None)))
    }

    pub(super) fn operand(&self, name: &str) -> Answer<&Operand> {
        self.0.get(name).ok_or_else(|| Fault::missing_argument(name, self.0.keys().map(String::as_str)))
    }

    pub(super) fn get<T: FromValue>(&self, name: &str) -> Answer<T> {
        self.operand(name)?.to_value()?.to().map_err(about(name))
    }

    pub(super) fn get_or<T: FromValue>(&self, name: &str, default: T) -> Answer<T> {
        if self.0.contains_key(name) { self.get(name) } else { Ok(default) }
    }

    pub(super) fn optional<T: FromValue>(&self, name: &str) -> Answer<Option<T>> {
        self.get_or(name, None)
    }

    /// A list or a tuple, where PyTorch does not take a lone number for one.
    pub(super) fn sequence<T: FromValue>(&self, name: &str) -> Answer<Vec<T>> {
        let is_sequence = matches!(self.operand(name)?, Operand::List(_) | Operand::Tuple(_));
        require!(is_sequence, "`{name}` must be a list or a tuple");
        self.get(name)
    }

    pub(super) fn optional_sequence<T: FromValue>(&self, name: &str) -> Answer<Option<Vec<T>>> {
        self.given(name).map(|_| self.sequence(name)).transpose()
    }

    /// One of the listed strings. The first is the default.
    pub(super) fn choice(&self, name: &str, choices: &[&'static str]) -> Answer<&'static str> {
        let given: String = self.get_or(name, choices[0].to_owned())?;
        let found = choices.iter().copied().find(|choice| *choice == given);
        found.ok_or_else(|| {
            Fault::rejected(format_args!("`{name}` must be one of {choices:?}, not {given:?}"))
        })
    }

    pub(super) fn dtype(&self) -> Answer<Option<DType>> {
        let named = |name: String| {
            DType::from_name(&name)
                .ok_or_else(|| Fault::rejected(format_args!("`{name}` is no type")))
                .and_then(super::computable)
        };
        self.optional("dtype")?.map(named).transpose()
    }

    /// A size for each of `rank` axes, each at least `least`. One number stands for all.
    pub(super) fn sizes(&self, name: &str, rank: usize, least: usize) -> Answer<Vec<usize>> {
        let sizes: Vec<usize> = self.get(name)?;
        require!(
            sizes.len() == rank || sizes.len() == 1,
            "`{name}` needs one value or {rank}, not {sizes:?}"
        );
        let fit = sizes.iter().all(|size| (least..=LARGEST_SIZE).contains(size));
        require!(fit, "`{name}` must be from {least} to {LARGEST_SIZE}, not {sizes:?}");
        Ok(if sizes.len() == 1 { vec![sizes[0]; rank] } else { sizes })
    }

    /// The same for an argument whose default is its least value, such as a stride or a padding.
    pub(super) fn sizes_from(&self, name: &str, rank: usize, least: usize) -> Answer<Vec<usize>> {
        if self.0.contains_key(name) { self.sizes(name, rank, least) } else { Ok(vec![least; rank]) }
    }

    pub(super) fn size(&self, name: &str, least: usize) -> Answer<usize> {
        Ok(self.sizes(name, 1, least)?[0])
    }

    pub(super) fn tensor(&self, name: &str) -> Answer<Var> {
        self.operand(name)?.tensor().map_err(about(name))
    }

    pub(super) fn optional_tensor(&self, name: &str) -> Answer<Option<Var>> {
        self.given(name).map(|_| self.tensor(name)).transpose()
    }

    /// A tensor of a real floating type.
    pub(super) fn real(&self, name: &str) -> Answer<Var> {
        let var = self.tensor(name)?;
        require!(var.is_real(), "`{name}` must hold real floating numbers, but is {var}");
        Ok(var)
    }

    /// A tensor, if it is given, that must have this shape and the type of `like`.
    pub(super) fn shaped(&self, name: &str, shape: &[usize], like: &Var) -> Answer<Option<Var>> {
        let Some(var) = self.optional_tensor(name)? else { return Ok(None) };
        var.require_shape(name, shape)?;
        var.widened().require_type_of(&like.widened())?;
        Ok(Some(var))
    }

    /// Rejects a wish for the gradient of arguments that PyTorch does not differentiate by.
    pub(super) fn require_constant(&self, names: &[&str]) -> Answer<()> {
        for name in names {
            let wanted = self.optional_tensor(name)?.is_some_and(|var| var.requires_grad());
            require!(!wanted, "`{name}` has no gradient: set `requires_grad: false`");
        }
        Ok(())
    }

    pub(super) fn tensors(&self, name: &str) -> Answer<Vec<Var>> {
        match self.operand(name)? {
            Operand::List(items) | Operand::Tuple(items) => items.iter().map(Operand::tensor).collect(),
            _ => Err(Fault::rejected("expected a list of tensors")),
        }
        .map_err(about(name))
    }
}

fn about(name: &str) -> impl Fn(Fault) -> Fault {
    move |fault| fault.about(format_args!("argument `{name}`"))
}
