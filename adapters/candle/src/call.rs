//! One call of a model: what goes in, what comes out, and the gradients between them.

use std::cell::RefCell;
use std::ops::Deref;

use candle_core::Tensor;
use candle_core::backprop::GradStore;
use nnparity::{Answer, Context, Fault, Map, Value};

use crate::error::Result;
use crate::tensor::{Leaf, from_candle};

/// A call's arguments as candle tensors, whose gradients are compared. For anything else it dereferences
/// to the [`Context`].
pub struct Call<'a, 'cx> {
    cx: &'a Context<'cx>,
    arguments: RefCell<Vec<(Place, Leaf)>>,
}

enum Place {
    Index(usize),
    Path(String),
}

impl<'a, 'cx> Call<'a, 'cx> {
    pub(crate) fn new(cx: &'a Context<'cx>) -> Self {
        Self { cx, arguments: RefCell::default() }
    }

    /// The positional argument at `index`, from 0.
    pub fn input(&self, index: usize) -> Result<Tensor> {
        self.load(Place::Index(index), &self.cx.input(index)?)
    }

    /// A tensor by its argument's name, or by its path inside one: `attention_mask`, `hx.0`.
    pub fn tensor(&self, path: &str) -> Result<Tensor> {
        let name = path.split('.').next().unwrap_or(path);
        let value: Value = self.cx.arg(name)?;
        let found = value.tensors(name).into_iter().find(|(inner, _)| inner == path);
        let missing = || Fault::broke(format_args!("`{path}` is no tensor: `{name}` is {value}"));
        self.load(Place::Path(path.to_owned()), found.ok_or_else(missing)?.1)
    }

    /// A tensor that is given twice is one variable, so that it is candle that sums its gradients.
    fn load(&self, place: Place, source: &nnparity::Tensor) -> Result<Tensor> {
        let mut arguments = self.arguments.borrow_mut();
        if let Some((_, leaf)) = arguments.iter().find(|(_, leaf)| leaf.source.is_same(source)) {
            return Ok(leaf.tensor.clone());
        }
        let leaf = Leaf::new(source, source.requires_grad())?;
        arguments.push((place, leaf.clone()));
        Ok(leaf.tensor)
    }

    pub(crate) fn into_tape(self, output: Output) -> Tape {
        Tape { arguments: self.arguments.into_inner(), output }
    }
}

impl<'cx> Deref for Call<'_, 'cx> {
    type Target = Context<'cx>;

    fn deref(&self) -> &Self::Target {
        self.cx
    }
}

/// What a model returns: a tensor, a pair or `Vec` of outputs, or a dict as an array of names and outputs.
pub struct Output(Tree);

enum Tree {
    Tensor(Tensor),
    Tuple(Vec<Output>),
    Dict(Map<Output>),
}

impl From<Tensor> for Output {
    fn from(tensor: Tensor) -> Self {
        Self(Tree::Tensor(tensor))
    }
}

impl<A: Into<Self>, B: Into<Self>> From<(A, B)> for Output {
    fn from((a, b): (A, B)) -> Self {
        Self(Tree::Tuple(vec![a.into(), b.into()]))
    }
}

impl<T: Into<Self>> From<Vec<T>> for Output {
    fn from(items: Vec<T>) -> Self {
        Self(Tree::Tuple(items.into_iter().map(Into::into).collect()))
    }
}

impl<T: Into<Self>, const N: usize> From<[(&str, T); N]> for Output {
    fn from(entries: [(&str, T); N]) -> Self {
        Self(Tree::Dict(entries.into_iter().map(|(name, item)| (name.to_owned(), item.into())).collect()))
    }
}

impl Output {
    pub(crate) fn value(&self) -> Answer<Value> {
        Ok(match &self.0 {
            Tree::Tensor(tensor) => from_candle(tensor)?.into(),
            Tree::Tuple(items) => Value::Tuple(items.iter().map(Self::value).collect::<Answer<_>>()?),
            Tree::Dict(items) => Value::Map(
                items.iter().map(|(name, item)| Ok((name.clone(), item.value()?))).collect::<Answer<_>>()?,
            ),
        })
    }

    pub(crate) fn tensors(&self) -> Vec<&Tensor> {
        match &self.0 {
            Tree::Tensor(tensor) => vec![tensor],
            Tree::Tuple(items) => items.iter().flat_map(Self::tensors).collect(),
            Tree::Dict(items) => items.values().flat_map(Self::tensors).collect(),
        }
    }
}

/// What a call leaves for its backward pass.
pub(crate) struct Tape {
    arguments: Vec<(Place, Leaf)>,
    output: Output,
}

impl Tape {
    /// Runs candle's backward pass and sets the arguments' gradients. The rest are the weights'.
    pub fn backward(&self, cx: &Context) -> Result<GradStore> {
        // candle starts from ones, so the upstream gradients enter as factors.
        let floating = self.output.tensors().into_iter().filter(|tensor| tensor.dtype().is_float());
        let mut terms = Vec::new();
        for (index, output) in floating.enumerate() {
            let upstream = crate::to_candle(&cx.upstream(index)?)?;
            terms.push(output.mul(&upstream)?.sum_all()?.to_dtype(candle_core::DType::F64)?);
        }
        if terms.is_empty() {
            return Ok(GradStore::default());
        }
        let mut gradients = Tensor::stack(&terms, 0)?.backward()?;
        for (place, leaf) in &self.arguments {
            match (place, leaf.take_gradient(&mut gradients)?) {
                (Place::Index(index), Some(gradient)) => cx.set_input_grad(*index, gradient)?,
                (Place::Path(path), Some(gradient)) => cx.set_grad(path, gradient)?,
                (_, None) => {}
            }
        }
        Ok(gradients)
    }
}
