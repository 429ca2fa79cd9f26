//! A case's state behind a `VarBuilder`.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use candle_core::backprop::GradStore;
use candle_core::{DType, Device, Error, Shape, Tensor, TensorId};
use candle_nn::var_builder::SimpleBackend;
use candle_nn::{Init, VarBuilder};
use nnparity::{Answer, Context, Map, ShownState};

use crate::tensor::{Leaf, candle_dtype, from_candle};

#[derive(Clone)]
pub(crate) struct Weights(Arc<Mutex<Store>>);

struct Store {
    /// Buffers are variables too, as in a `VarMap`: `BatchNorm` then updates them where we can see it.
    leaves: Map<Leaf>,
    loaded: HashSet<TensorId>,
    /// The case gives no state, so each tensor gets candle's initial value.
    initializes: bool,
}

impl Weights {
    pub fn new(cx: &Context) -> Answer<Self> {
        let mut leaves: Map<Leaf> = Map::new();
        for name in cx.state_names() {
            let source: nnparity::Tensor = cx.state(name)?;
            let tied = leaves.values().find(|leaf| leaf.source.is_same(&source)).cloned();
            leaves.insert(name.to_owned(), tied.map_or_else(|| Leaf::new(&source, true), Ok)?);
        }
        let store = Store { initializes: leaves.is_empty(), leaves, loaded: HashSet::new() };
        Ok(Self(Arc::new(Mutex::new(store))))
    }

    pub fn builder(&self, cx: &Context) -> Answer<VarBuilder<'static>> {
        Ok(VarBuilder::from_backend(Box::new(self.clone()), candle_dtype(cx.dtype())?, Device::Cpu))
    }

    pub fn set_gradients(&self, cx: &Context, gradients: &mut GradStore) -> Answer<()> {
        for (name, leaf) in &self.store().leaves {
            if let Some(gradient) = leaf.take_gradient(gradients)? {
                cx.set_grad(name, gradient)?;
            }
        }
        Ok(())
    }

    /// A parameter that the model never loaded is left out, so that the report names it. A buffer may well
    /// be a mask or a table that the model computes, so it is shown as it was given.
    pub fn show(&self, state: &mut ShownState) -> Answer<()> {
        let store = self.store();
        for (name, leaf) in &store.leaves {
            let value = || from_candle(&leaf.tensor).map(|value| value.cast(leaf.source.dtype()));
            match (leaf.source.requires_grad(), store.loaded.contains(&leaf.tensor.id())) {
                (true, true) => state.parameter(name, value()?),
                (true, false) => {}
                (false, false) if name.ends_with("num_batches_tracked") => {}
                (false, _) => state.buffer(name, value()?),
            }
        }
        Ok(())
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn initialize(&self, name: &str, initial: &Tensor) -> Answer<()> {
        let is_buffer = name.ends_with("running_mean") || name.ends_with("running_var");
        let leaf = Leaf::new(&from_candle(initial)?.with_requires_grad(!is_buffer), true)?;
        self.store().leaves.insert(name.to_owned(), leaf);
        Ok(())
    }
}

impl SimpleBackend for Weights {
    fn get(
        &self,
        shape: Shape,
        name: &str,
        init: Init,
        dtype: DType,
        device: &Device,
    ) -> Result<Tensor, Error> {
        let initializes = self.store().initializes;
        if initializes && !self.contains_tensor(name) {
            self.initialize(name, init.var(&shape, dtype, device)?.as_tensor()).map_err(Error::msg)?;
        }
        let tensor = self.get_unchecked(name, dtype, device)?;
        if tensor.shape() != &shape {
            let msg = format!("shape mismatch for {name}");
            return Err(Error::UnexpectedShape { msg, expected: shape, got: tensor.shape().clone() });
        }
        Ok(tensor)
    }

    fn get_unchecked(&self, name: &str, dtype: DType, device: &Device) -> Result<Tensor, Error> {
        let store = &mut *self.store();
        let leaf = store.leaves.get(name).ok_or_else(|| Error::CannotFindTensor { path: name.to_owned() })?;
        store.loaded.insert(leaf.tensor.id());
        leaf.tensor.to_device(device)?.to_dtype(dtype)
    }

    fn contains_tensor(&self, name: &str) -> bool {
        self.store().leaves.contains_key(name)
    }
}
