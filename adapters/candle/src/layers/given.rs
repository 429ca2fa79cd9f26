//! What a case gives to a mapping, and the ways to say that candle lacks something.

use std::collections::HashMap;
use std::fmt::Display;

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use nnparity::{Answer, Args, Fault, FromValue, Map, Value};

use crate::{Call, Result};

pub(super) fn lacks<T>(what: impl Display) -> Result<T> {
    Err(Fault::unsupported(format_args!("candle has no {what}")).into())
}

pub(super) fn require(holds: bool, otherwise_lacking: impl Display) -> Result<()> {
    if holds { Ok(()) } else { lacks(otherwise_lacking) }
}

#[derive(Clone)]
pub(super) struct Given {
    pub name: String,
    /// The constructor's arguments and the call's.
    pub args: Args,
    /// The tensors among them, by path.
    pub tensors: HashMap<String, Tensor>,
    /// A module's state, or a function's tensors.
    pub weights: VarBuilder<'static>,
    pub is_training: bool,
}

impl Given {
    pub fn new(name: &str, call: &Call, state: &VarBuilder<'static>) -> Result<Self> {
        let values = call.arg_names().into_iter().map(|name| Ok((name.to_owned(), call.arg(name)?)));
        let args = Args::new([], values.collect::<Answer<Map<Value>>>()?);
        let mut tensors = HashMap::new();
        for (path, tensor) in args.tensors() {
            let is_mask = path == "condition";
            require(is_mask == (tensor.dtype() == nnparity::DType::Bool), "boolean type")?;
            tensors.insert(path.clone(), call.tensor(&path)?);
        }
        let mut given = Self {
            name: name.to_owned(),
            args,
            tensors,
            weights: state.clone(),
            is_training: call.is_training(),
        };
        if !given.is_module() {
            given.weights = VarBuilder::from_tensors(given.tensors.clone(), state.dtype(), &Device::Cpu);
        }
        Ok(given)
    }

    pub fn is_module(&self) -> bool {
        self.name.starts_with(char::is_uppercase)
    }

    /// The 2 of `Conv2d`.
    pub fn spatial_axes(&self) -> usize {
        self.name.chars().find_map(|c| c.to_digit(10)).unwrap_or_default() as usize
    }

    pub fn dtype(&self) -> DType {
        self.weights.dtype()
    }

    /// An argument. One that candle's type cannot hold, such as a negative size, is unsupported.
    pub fn get<T: FromValue>(&self, name: &str) -> Result<T> {
        self.args.get(name).or_else(|fault| lacks(format_args!("call for this: {fault}")))
    }

    /// An argument, or `None` if it is not given or is `null`.
    pub fn optional<T: FromValue>(&self, name: &str) -> Result<Option<T>> {
        if self.has(name) { self.get(name).map(Some) } else { Ok(None) }
    }

    pub fn get_or<T: FromValue>(&self, name: &str, default: T) -> Result<T> {
        Ok(self.optional(name)?.unwrap_or(default))
    }

    pub fn has(&self, name: &str) -> bool {
        self.args.iter().any(|(given, value)| given == name && *value != Value::None)
    }

    /// Options that candle has at one value alone.
    pub fn only<T: FromValue + PartialEq + Display>(&self, names: &[&str], value: T) -> Result<()> {
        names.iter().try_for_each(|name| {
            let given: Vec<T> = self.get_or(name, Vec::new())?;
            require(given.iter().all(|item| *item == value), format_args!("`{name}` other than {value}"))
        })
    }

    /// Options that candle does not have.
    pub fn without(&self, names: &[&str]) -> Result<()> {
        names.iter().try_for_each(|name| require(!self.has(name), format_args!("`{name}`")))
    }

    pub fn tensor(&self, path: &str) -> Result<Tensor> {
        self.tensors
            .get(path)
            .cloned()
            .map_or_else(|| lacks(format_args!("call where `{path}` is no tensor")), Ok)
    }

    pub fn input(&self) -> Result<Tensor> {
        // RMSNorm alone calls it `x`.
        self.tensor(if self.has("x") { "x" } else { "input" })
    }

    pub fn optional_weight(&self, name: &str) -> Result<Option<Tensor>> {
        Ok(self.weights.contains_tensor(name).then(|| self.weights.get_unchecked(name)).transpose()?)
    }

    pub fn weight(&self) -> Result<Tensor> {
        self.optional_weight("weight")?.map_or_else(|| lacks("initial weights like PyTorch's"), Ok)
    }

    /// An axis of the input, which may count from the end.
    pub fn axis(&self, index: i64) -> Result<usize> {
        let input = self.input()?;
        require(input.rank() > 0, "axis in a scalar")?;
        Ok(input.normalize_axis(index)?)
    }

    /// Applies a layer that wants a batch of `rank` axes to the input, which may be a lone sample.
    pub fn batched(
        &self,
        rank: usize,
        layer: impl FnOnce(&Tensor) -> candle_core::Result<Tensor>,
    ) -> Result<Tensor> {
        let input = self.input()?;
        Ok(if input.rank() + 1 == rank { layer(&input.unsqueeze(0)?)?.squeeze(0)? } else { layer(&input)? })
    }
}
