//! A side made of a user's closures and layers.

mod context;
mod instance;
mod layer;
mod models;
mod taps;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

pub use context::Context;
use instance::Instance;
use layer::Closure;
pub use layer::{Layer, ShownState};
pub use models::{ModelPort, Tokens};
use taps::TapTypes;

use super::live_calls::LiveCalls;
use super::{Build, Call, CallId, Called, Description, Gradients, Host, InstanceId, Side};
use crate::value::{Answer, DType, Fault, FaultKind, Map, Misread, Precision, State, Tensor, Value};

type Constructor = dyn Fn(&Context) -> Answer<Box<dyn Layer>>;

/// Your Rust code as a side.
///
/// ```
/// use nnparity::Port;
/// use nnparity::ndarray::ArrayD;
///
/// fn port() -> Port {
///     Port::new("my layers").forward("LeakyReLU", |cx| {
///         let slope = cx.arg_or("negative_slope", 0.01)?;
///         let x: ArrayD<f32> = cx.input(0)?;
///         Ok(x.mapv(|x| if x > 0.0 { x } else { slope * x }))
///     })
/// }
/// ```
///
/// A name serves `module_name` and `functional_name` alike. Registering it again replaces it.
#[must_use]
pub struct Port {
    description: Description,
    constructors: Map<Box<Constructor>>,
    tap_types: TapTypes,
    instances: HashMap<InstanceId, Instance>,
    /// Which instance made each call that a backward pass may follow.
    callers: LiveCalls<()>,
    last_id: u64,
}

impl Port {
    /// A port with nothing in it, for cases in f32. Reports and recordings show its `name`, which
    /// should include a version, as in `mine 1.2`.
    pub fn new(name: &str) -> Self {
        Self {
            description: Description {
                name: name.to_owned(),
                dtypes: vec![DType::F32],
                marks_reads: true,
                ..Description::default()
            },
            constructors: Map::new(),
            tap_types: TapTypes::default(),
            instances: HashMap::new(),
            callers: LiveCalls::default(),
            last_id: 0,
        }
    }

    /// Declares the types of case that it runs, instead of f32. [`Context::dtype`] tells them apart.
    pub fn dtypes(mut self, dtypes: impl IntoIterator<Item = DType>) -> Self {
        self.description.dtypes = dtypes.into_iter().collect();
        self
    }

    /// Declares a coarser arithmetic inside than the types of its cases. A case's own `precision` comes first.
    pub fn precision(mut self, precision: Precision) -> Self {
        self.description.precision = Some(precision);
        self
    }

    /// Declares that it works in place wherever PyTorch does, and says so with [`Context::overwrite`].
    /// Arguments are then compared after each call.
    pub fn in_place(mut self) -> Self {
        self.description.changes_arguments = true;
        self
    }

    /// Lets `tap!` take values of a type other than an ndarray `Array`, such as a framework's tensor.
    ///
    /// `read` shows a value. `replace` makes one like the first, with the numbers of the tensor, which has
    /// the type and shape that `read` gave.
    ///
    /// ```
    /// use nnparity::{Port, Tensor};
    ///
    /// struct Matrix {
    ///     shape: [usize; 2],
    ///     elements: Vec<f32>,
    /// }
    ///
    /// let port = Port::new("my model").tappable(
    ///     |matrix: &Matrix| Tensor::new(&matrix.shape, &matrix.elements),
    ///     |old, new| Ok(Matrix { shape: old.shape, elements: new.to_vec()? }),
    /// );
    /// ```
    pub fn tappable<T: 'static>(
        mut self,
        read: impl Fn(&T) -> Answer<Tensor> + 'static,
        replace: impl Fn(&T, &Tensor) -> Answer<T> + 'static,
    ) -> Self {
        self.tap_types.add(read, replace);
        self
    }

    /// Adds a function or module that has only a forward pass. It returns an ndarray array, a [`Tensor`],
    /// or anything else that converts to a [`Value`].
    pub fn forward<T: Into<Value>>(
        self,
        name: &str,
        forward: impl Fn(&Context) -> Answer<T> + 'static,
    ) -> Self {
        let closure = Closure(Rc::new(move |cx| forward(cx).map(Into::into)));
        self.add(name, Box::new(move |_| Ok(Box::new(closure.clone()))))
    }

    /// Adds a module or function that has a backward pass, or state that changes. `new` makes it, from the
    /// constructor's arguments and the state.
    pub fn layer<L: Layer + 'static>(
        mut self,
        name: &str,
        new: impl Fn(&Context) -> Answer<L> + 'static,
    ) -> Self {
        (self.description.backward, self.description.state) = (true, true);
        self.add(name, Box::new(move |cx| Ok(Box::new(new(cx)?))))
    }

    fn add(mut self, name: &str, constructor: Box<Constructor>) -> Self {
        self.constructors.insert(name.to_owned(), constructor);
        self
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    fn instance(&mut self, id: InstanceId) -> Answer<&mut Instance> {
        self.instances.get_mut(&id).ok_or_else(|| Fault::broke("there is no such instance"))
    }

    /// Turns a failed read in the user's code into an error with advice. It must not count as a rejection,
    /// since only a rejection that the user wrote may satisfy `raises`.
    fn explain(&self, fault: Fault) -> Fault {
        let Some(misread) = fault.misread else { return fault };
        let declared: Vec<&str> = self.description.dtypes.iter().map(|dtype| dtype.name()).collect();
        let advice = match misread {
            Misread::Precision(read) if self.description.dtypes.contains(&read) => format!(
                "; this port declares {}, so choose the type to read by `Context::dtype`",
                declared.join(", ")
            ),
            Misread::Precision(read) => format!(
                "; this port declares {}: to get {read}, call `.dtypes([DType::{read:?}])` on the `Port`",
                declared.join(", ")
            ),
            Misread::Value => String::new(),
        };
        Fault::new(FaultKind::Broke, fault.message + &advice)
    }
}

impl Side for Port {
    fn describe(&mut self) -> Answer<Description> {
        if self.description.dtypes.is_empty()
            || !self.description.dtypes.iter().all(|dtype| dtype.is_floating())
        {
            return Err(Fault::broke(
                "`Port::dtypes` takes one or more floating types; integer inputs need none",
            ));
        }
        let names: BTreeSet<String> = self.constructors.keys().cloned().collect();
        Ok(Description { modules: names.clone(), functions: names, ..self.description.clone() })
    }

    fn build(&mut self, build: &Build) -> Answer<InstanceId> {
        let lacks = |what: &dyn std::fmt::Display| Fault::unsupported(format_args!("the port has no {what}"));
        if build.graph.is_some() || !build.delegated.is_empty() {
            return Err(lacks(&"way to run graphs or hand over submodules"));
        }
        if !self.description.dtypes.contains(&build.dtype) {
            return Err(lacks(&format_args!("type {}; declare it with `Port::dtypes`", build.dtype)));
        }
        let new =
            self.constructors.get(&build.name).ok_or_else(|| lacks(&format_args!("`{}`", build.name)))?;
        let instance =
            Instance::new(build, new, self.tap_types.clone()).map_err(|fault| self.explain(fault))?;
        let id = InstanceId(self.next_id());
        self.instances.insert(id, instance);
        Ok(id)
    }

    fn call(&mut self, instance: InstanceId, call: &Call, host: &mut dyn Host) -> Answer<Called> {
        let id = CallId(self.next_id());
        let called = self.instance(instance)?.forward(id, call, host).map_err(|fault| self.explain(fault))?;
        if !called.changed.is_empty() && !self.description.changes_arguments {
            return Err(Fault::broke("`Context::overwrite` is compared only after `Port::in_place`"));
        }
        if call.grad {
            self.callers.insert(instance, id, ());
        }
        Ok(called)
    }

    fn backward(
        &mut self,
        call: CallId,
        upstream: &[Tensor],
        host: &mut dyn Host,
    ) -> Answer<Option<Gradients>> {
        let (caller, ()) =
            self.callers.remove(call).ok_or_else(|| Fault::broke("no such call awaits a backward pass"))?;
        self.instance(caller)?.backward(call, upstream, host).map_err(|fault| self.explain(fault))
    }

    fn state(&mut self, instance: InstanceId) -> Answer<Option<State>> {
        self.instance(instance)?.state().map_err(|fault| self.explain(fault))
    }

    fn release(&mut self, instance: InstanceId) -> Answer<()> {
        self.callers.release(instance);
        self.instances.remove(&instance);
        Ok(())
    }
}
