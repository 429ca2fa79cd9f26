//! The one interface that every side implements. `cpp/include/nnparity.h` is its C form.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::operations::{Observer, Operation, perform_each};
use crate::value::{Answer, Args, DType, Fault, Kind, Map, Mode, Precision, State, Tensor, Value};

/// An implementation of modules and functions that can be a case's subject or its reference.
///
/// Many instances are alive at once, and many calls of each.
pub trait Side {
    /// What the side offers.
    fn describe(&mut self) -> Answer<Description>;

    /// Makes an instance of a module or function.
    fn build(&mut self, build: &Build) -> Answer<InstanceId>;

    /// Gives an instance as if it were built anew from `build`, and ends the old one whatever happens.
    /// A side whose constructors are slow can implement this by loading the new state into the old instance.
    ///
    /// `build` differs from the one that made `instance` only in its `state`, which is never `None`
    /// after a state was given.
    fn rebuild(&mut self, instance: InstanceId, build: &Build) -> Answer<InstanceId> {
        self.release(instance)?;
        self.build(build)
    }

    /// Runs a forward pass.
    fn call(&mut self, instance: InstanceId, call: &Call, host: &mut dyn Host) -> Answer<Called>;

    /// The gradients of one call alone, given one upstream gradient for each of its output's
    /// [floating tensors](Value::floating_tensors). `None` declares that there is no backward pass.
    /// Comes at most once for a call.
    fn backward(
        &mut self,
        call: CallId,
        upstream: &[Tensor],
        host: &mut dyn Host,
    ) -> Answer<Option<Gradients>>;

    /// The instance's state as it is now. `None` declares that it is not shown.
    fn state(&mut self, instance: InstanceId) -> Answer<Option<State>>;

    /// Frees an instance and its calls.
    fn release(&mut self, instance: InstanceId) -> Answer<()>;

    /// Runs the operations in order, starting with `instance`, and gives `observer` one reply for each.
    /// The first fault ends the list. The caller must then release the current instance, unless it was a
    /// build or a release that failed, which leaves none.
    #[doc(hidden)]
    fn perform(
        &mut self,
        instance: Option<InstanceId>,
        operations: &[Operation],
        observer: &mut dyn Observer,
    ) -> Answer<()> {
        perform_each(self, instance, operations, observer)
    }
}

/// Names an instance to the side that built it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InstanceId(pub u64);

/// Names a call to the side or host that ran it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallId(pub u64);

/// What a side offers.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Description {
    /// The implementation and its version, such as `PyTorch 2.13.0`.
    pub name: String,
    /// The modules that it can build.
    pub modules: BTreeSet<String>,
    /// The functions and tensor operations that it can call.
    pub functions: BTreeSet<String>,
    /// The types of case that it can run.
    pub dtypes: Vec<DType>,
    /// Whether any of its modules has a backward pass.
    pub backward: bool,
    /// Whether any of its modules shows its state.
    pub state: bool,
    /// Whether it runs [`Build::graph`].
    pub graphs: bool,
    /// Whether it runs [`Build::script`] in Python.
    pub python: bool,
    /// Whether it works in place where PyTorch does. If not, arguments are not compared after a call.
    pub changes_arguments: bool,
    /// Whether it heeds [`Call::plain`].
    pub plain_arithmetic: bool,
    /// Whether [`Called::unread_state`] lists all that it has not read.
    pub marks_reads: bool,
    /// Whether it puts the last call's results into a call's arguments itself, which may be objects that cannot travel.
    pub(crate) keeps_outputs: bool,
    /// Its arithmetic inside, for the cases that declare none.
    pub precision: Option<Precision>,
    /// What it is, if it is no code that builds a module by name. It is then asked for any name.
    pub(crate) artifact: Option<Artifact>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Artifact {
    /// One exported model, with weights of its own and a flat list of outputs.
    Exported,
    /// Stored answers, which there are only for a case's first draw.
    Answers,
}

/// What to make an instance of.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Build {
    /// What `name` stands for.
    pub kind: Kind,
    /// The module, function or constructor.
    pub name: String,
    /// The constructor's arguments.
    pub args: Args,
    /// Replaces the initial state; `None` keeps it.
    pub state: Option<State>,
    /// The type of floating state and of the arithmetic.
    pub dtype: DType,
    /// The case's type. It differs from `dtype` when a narrow case's exact result is asked for in f64;
    /// a default that depends on the type (RMSNorm's `eps`) follows this one.
    pub case_dtype: DType,
    /// Whether the exact result is asked for. A request for f32 inside the module then gives f64.
    pub(crate) exact: bool,
    /// For random initial values.
    pub seed: u64,
    /// A Python file in which names are looked up first.
    pub script: Option<PathBuf>,
    /// A program to run instead of a module called `name`.
    pub graph: Option<Value>,
    /// The paths of submodules to run through [`Host::delegate`].
    pub delegated: Vec<String>,
    /// If the case lowers to this side: each method that may be called, with its options.
    pub compile_spec: Map<Map<Value>>,
    /// Calls like those to come, from which a lazy module learns its shapes before it shows its state.
    pub(crate) example_calls: Vec<Call>,
}

impl Build {
    /// A request with no arguments that keeps the initial state.
    pub fn new(kind: Kind, name: &str, dtype: DType) -> Self {
        Self {
            kind,
            name: name.to_owned(),
            args: Args::default(),
            state: None,
            dtype,
            case_dtype: dtype,
            exact: false,
            seed: 0,
            script: None,
            graph: None,
            delegated: Vec::new(),
            compile_spec: Map::new(),
            example_calls: Vec::new(),
        }
    }
}

/// One forward pass.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Call {
    /// The method or submodule to call; empty for the module itself.
    pub path: String,
    /// Its arguments.
    pub args: Args,
    /// `None` leaves the instance's mode alone; a new one is training.
    pub mode: Option<Mode>,
    /// Whether a backward pass may follow.
    pub grad: bool,
    /// Whether to tap what goes into and out of each submodule, if the side can.
    pub trace: bool,
    /// For random modules.
    pub seed: u64,
    /// Asks a reference to compute as the least careful fair implementation would, in this call and its backward
    /// pass: with sums from left to right, rounding after each operation, and approximate functions.
    pub plain: bool,
    /// With `plain`, asks PyTorch to round as an implementation of this precision would.
    pub(crate) precision: Option<Precision>,
    /// Whether the next call may name a part of this one's output.
    pub(crate) keeps_output: bool,
}

/// The result of a forward pass.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Called {
    /// What to pass to [`Side::backward`].
    pub id: CallId,
    /// What the module returned.
    pub output: Value,
    /// The new values of the tensor arguments that the call changed, named as by [`Args::tensors`].
    pub changed: Map<Tensor>,
    /// Arguments, of the constructor or this call, that the side knows it has not read.
    pub unread_args: Vec<String>,
    /// Names in [`Build::state`] that the side knows it has not read.
    pub unread_state: Vec<String>,
}

impl Called {
    /// A call that changed no argument.
    pub fn new(id: CallId, output: Value) -> Self {
        Self { id, output, changed: Map::new(), unread_args: Vec::new(), unread_state: Vec::new() }
    }
}

/// The result of a backward pass. A gradient that is left out counts as zero. Where one tensor has
/// several names, the harness adds up what it gets for them.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Gradients {
    /// By the names of [`Args::tensors`].
    pub arguments: Map<Tensor>,
    /// By state name.
    pub parameters: Map<Tensor>,
    /// The parameters that the module itself keeps from training.
    pub(crate) frozen: Vec<String>,
}

/// What a side can ask of the harness during a call or a backward pass.
pub trait Host {
    /// Shows an intermediate value. If another comes back, the side goes on with that one.
    fn tap(&mut self, _name: &str, _value: &Value) -> Answer<Option<Value>> {
        Ok(None)
    }

    /// Calls a submodule that runs elsewhere; `path` may end in a method's name.
    fn delegate(&mut self, path: &str, _args: &Args) -> Answer<(CallId, Value)> {
        Err(Fault::broke(format_args!("`{path}` was delegated, but nothing else runs it")))
    }

    /// The gradients of a delegated call's arguments.
    fn delegate_backward(&mut self, _call: CallId, _upstream: &[Tensor]) -> Answer<Map<Tensor>> {
        Err(Fault::broke("a backward pass was delegated, but no call was"))
    }
}

/// A host that ignores taps and runs nothing.
pub(crate) struct NoHost;

impl Host for NoHost {}
