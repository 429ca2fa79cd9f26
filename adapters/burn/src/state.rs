//! The case's state into a burn module, and back out of it.

use std::collections::{BTreeMap, HashSet};

use burn::module::{Flag, ModuleMapper, ModuleVisitor, Param, Parameter};
use burn::prelude::*;
use burn::tensor::kind::Basic;
use nnparity::{Answer, Fault, Map, State};

use crate::Call;
use crate::convert::{from_burn, require_rank};
use crate::names::{Path, Source};

impl Call<'_, '_> {
    /// The module with the case's state and mode. Names and layouts of burn's own layers are translated.
    /// Its state is compared after the call.
    pub fn load<M: Module + 'static>(&self, module: M) -> Answer<M> {
        let given = self.state_names().into_iter().map(str::to_owned).collect();
        let mut loader = Loader::new(self, given, None);
        let module = module.map(&mut loader);
        loader.done?;
        let mut reader = Reader { path: loader.path, given: loader.given, parts: Map::new() };
        // A clone shares the running statistics, and `valid` brings them up to date.
        let (clone, parameters) = (module.clone(), loader.parameters);
        self.readers.borrow_mut().push(Box::new(move || {
            clone.valid().visit(&mut reader);
            reader.state(&parameters)
        }));
        Ok(module)
    }

    /// The module with a whole model's weights, in evaluation mode.
    pub(crate) fn load_from<M: Module>(&self, module: M, weights: &State) -> Answer<M> {
        let mut loader = Loader::new(self, weights.keys().cloned().collect(), Some(weights));
        let module = module.map(&mut loader);
        loader.done.map(|()| module)
    }
}

struct Loader<'a, 'b, 'c> {
    call: &'a Call<'b, 'c>,
    path: Path,
    given: Vec<String>,
    /// A whole model's, in place of the case's state.
    weights: Option<&'a State>,
    /// The names of what is trained.
    parameters: HashSet<String>,
    done: Answer<()>,
}

impl<'a, 'b, 'c> Loader<'a, 'b, 'c> {
    fn new(call: &'a Call<'b, 'c>, given: Vec<String>, weights: Option<&'a State>) -> Self {
        Self { call, path: Path::default(), given, weights, parameters: HashSet::new(), done: Ok(()) }
    }

    fn map<const D: usize, K: Basic + 'static>(&mut self, param: Param<Tensor<D, K>>) -> Param<Tensor<D, K>>
    where
        Tensor<D, K>: Parameter,
    {
        match self.load(&param) {
            Ok(tensor) => Param::initialized(param.id, tensor),
            Err(fault) => {
                self.done = self.done.clone().and(Err(fault));
                param
            }
        }
    }

    fn load<const D: usize, K: Basic + 'static>(
        &mut self,
        param: &Param<Tensor<D, K>>,
    ) -> Answer<Tensor<D, K>>
    where
        Tensor<D, K>: Parameter,
    {
        let source = self.path.source(&self.given);
        // With no state given, a part of a packed tensor has nothing to be cut from.
        if self.given.is_empty() && source.part.1 > 1 {
            return Ok(param.val());
        }
        let stored = self.stored(&source, || {
            let own = param.val();
            let (trained, values) = (Parameter::is_require_grad(&own), in_pytorch(own, &source));
            values.with_requires_grad(trained)
        })?;
        if stored.requires_grad() {
            self.parameters.insert(source.name.clone());
        }
        require_rank(&stored, D).map_err(|fault| Fault::broke(format_args!("`{}`: {fault}", source.name)))?;
        // Stored the other way round, so that burn's weight is row-major when the case's is.
        let swapped = stored.is_contiguous() == source.transposed;
        let mut tensor: Tensor<D, K> = self.call.leaf(&source.name, &stored, swapped)?;
        if let (index, count @ 2..) = source.part {
            let length = tensor.dims()[0] / count;
            tensor = tensor.narrow(0, index * length, length);
        }
        if source.transposed {
            tensor = tensor.transpose();
        }
        // The lazy shape saves drawing initial values, but a column-major `Linear` reports it transposed.
        if tensor.shape() != param.lazy_shape() && tensor.shape() != param.val().shape() {
            let (name, shape) = (source.name, param.val().dims());
            return Err(Fault::broke(format_args!(
                "`{name}` is {stored}, which does not fit the module's {shape:?}"
            )));
        }
        Ok(tensor)
    }

    /// The case's tensor, unless an earlier call has changed it. If the case gives no state, the module's `own`.
    fn stored(&self, source: &Source, own: impl FnOnce() -> nnparity::Tensor) -> Answer<nnparity::Tensor> {
        if let Some(weights) = self.weights {
            let missing = || Fault::broke(format_args!("the checkpoint has no `{}`", source.name));
            return weights.get(&source.name).cloned().ok_or_else(missing);
        }
        let carried = self.call.carried.get(&source.name).cloned();
        if !self.given.is_empty() {
            let given: nnparity::Tensor = self.call.state(&source.name)?;
            return Ok(carried.filter(|carried| *carried != given).unwrap_or(given));
        }
        Ok(carried.unwrap_or_else(|| {
            let own = own();
            let dtype = if own.dtype().is_floating() { self.call.dtype() } else { own.dtype() };
            own.cast(dtype).with_requires_grad(own.requires_grad())
        }))
    }
}

impl ModuleMapper for Loader<'_, '_, '_> {
    fn enter_module(&mut self, name: &str, container_type: &str) {
        self.path.enter(name, container_type);
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.exit();
    }

    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        self.map(param)
    }

    fn map_int<const D: usize>(&mut self, param: Param<Tensor<D, Int>>) -> Param<Tensor<D, Int>> {
        self.map(param)
    }

    fn map_bool<const D: usize>(&mut self, param: Param<Tensor<D, Bool>>) -> Param<Tensor<D, Bool>> {
        self.map(param)
    }

    /// `Module::valid` would end autodiff too, and cases have gradients in either mode.
    fn map_flag(&mut self, flag: Param<Flag>) -> Param<Flag> {
        flag.with_value(self.weights.is_none() && self.call.is_training())
    }
}

struct Reader {
    path: Path,
    given: Vec<String>,
    parts: Map<BTreeMap<usize, nnparity::Tensor>>,
}

impl Reader {
    fn read<const D: usize, K: Basic>(&mut self, tensor: Tensor<D, K>) {
        let source = self.path.source(&self.given);
        let values = in_pytorch(tensor, &source);
        self.parts.entry(source.name).or_default().insert(source.part.0, values);
    }

    fn state(self, parameters: &HashSet<String>) -> Answer<State> {
        let mut state = State::new();
        for (name, parts) in self.parts {
            let Some(first) = parts.values().next() else { continue };
            let mut shape = first.shape().to_vec();
            shape[0] *= parts.len();
            let bytes: Vec<_> = parts.values().map(nnparity::Tensor::bytes).collect();
            let whole = nnparity::Tensor::from_bytes(first.dtype(), &shape, &bytes.concat())?;
            let trained = parameters.contains(&name);
            state.insert(name, whole.with_requires_grad(trained));
        }
        Ok(state)
    }
}

impl ModuleVisitor for Reader {
    fn enter_module(&mut self, name: &str, container_type: &str) {
        self.path.enter(name, container_type);
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.exit();
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        self.read(param.val());
    }

    fn visit_int<const D: usize>(&mut self, param: &Param<Tensor<D, Int>>) {
        self.read(param.val());
    }

    fn visit_bool<const D: usize>(&mut self, param: &Param<Tensor<D, Bool>>) {
        self.read(param.val());
    }
}

fn in_pytorch<const D: usize, K: Basic>(tensor: Tensor<D, K>, source: &Source) -> nnparity::Tensor {
    from_burn(if source.transposed { tensor.transpose() } else { tensor })
}
