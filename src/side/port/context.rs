//! Everything that a user's code reads from a case, and hands back beside its output.

use std::any::{Any, type_name};
use std::cell::RefCell;
use std::collections::{HashSet, VecDeque};

use crate::side::{Build, Call, Gradients, Host};
use crate::value::{
    Answer, DType, Fault, FromValue, Map, Mode, State, Tensor, TensorId, Value, did_you_mean,
};

/// What a case gives to your code: arguments, state and, in a backward pass, upstream gradients.
///
/// Each is read as the type that you ask for: `bool`, `i64`, `usize`, `f32`, `f64`, `String`, an ndarray
/// `Array`, a [`Tensor`] or a [`Value`], or an `Option`, `Vec` or `[T; N]` of those. A read that does not
/// fit ends the case as an `error`. Reads are noted, so that a mismatch can name what you never read.
pub struct Context<'a> {
    build: &'a Build,
    call: &'a Call,
    upstream: &'a [Tensor],
    host: RefCell<&'a mut dyn Host>,
    notes: RefCell<Notes>,
}

/// What the user's code did with a context.
#[derive(Default)]
pub(super) struct Notes {
    pub read_constructor_args: HashSet<String>,
    pub read_call_args: HashSet<String>,
    /// By identity, so that reading a tied tensor under one name counts for all its names.
    pub read_state: HashSet<TensorId>,
    pub read_method: bool,
    /// Whether the code asked for state when the harness gave none at all.
    pub lacked_state: bool,
    pub saved: VecDeque<Box<dyn Any>>,
    pub changed: Map<Tensor>,
    pub held: State,
    /// `None` outside a backward pass, and for a layer that has no backward pass.
    pub gradients: Option<Gradients>,
}

/// Arguments and state.
impl Context<'_> {
    /// An argument of the constructor or of the call, by PyTorch's name for it. A constructor's positional
    /// argument whose name is unknown goes by its index: `"0"`.
    pub fn arg<T: FromValue>(&self, name: &str) -> Answer<T> {
        let given = self.find_arg(name).ok_or_else(|| {
            let given = listed(name, self.arg_names());
            Fault::broke(format_args!("the case gives no argument `{name}`{given}; `arg_or` takes a default"))
        })?;
        read(given, "argument", name)
    }

    /// An argument, or your default if the case does not give it. The harness applies no default for you,
    /// so that a wrong one shows.
    pub fn arg_or<T: FromValue>(&self, name: &str, default: T) -> Answer<T> {
        self.find_arg(name).map_or(Ok(default), |given| read(given, "argument", name))
    }

    /// The call's positional argument at `index`, from 0, whatever its name.
    pub fn input<T: FromValue>(&self, index: usize) -> Answer<T> {
        let name = self.input_name(index)?;
        self.notes.borrow_mut().read_call_args.insert(name.to_owned());
        read(&self.call.args.values[index], "argument", name)
    }

    /// A parameter or buffer, by its `state_dict` name or by the name that `state_map` gives it.
    pub fn state<T: FromValue>(&self, name: &str) -> Answer<T> {
        if self.build.state.is_none() {
            self.notes.borrow_mut().lacked_state = true;
            return Err(Fault::unsupported(format_args!(
                "it reads the state `{name}` and was given none; with `state: initial`, or as the reference \
                 for a module of your own, a layer needs initial values (`state_or`) and `Layer::show_state`"
            )));
        }
        let given = self.find_state(name).ok_or_else(|| {
            let given = listed(name, self.state_names());
            Fault::broke(format_args!(
                "the case gives no state `{name}`{given}; `state_map` bridges other names"
            ))
        })?;
        read(&given, "state", name)
    }

    /// A parameter or buffer, or `default` if it is not given: `None` for a bias that may be missing, or
    /// the initial value.
    pub fn state_or<T: FromValue>(&self, name: &str, default: T) -> Answer<T> {
        self.find_state(name).map_or(Ok(default), |given| read(&given, "state", name))
    }

    /// While the module is built, shows a weight as the port really holds it, for a case with `quantized: true`.
    pub fn hold(&self, name: &str, values: impl Into<Tensor>) {
        self.notes.borrow_mut().held.insert(name.to_owned(), values.into().with_requires_grad(true));
    }

    /// The names of the arguments that the case gives, the constructor's first.
    pub fn arg_names(&self) -> Vec<&str> {
        self.build.args.iter().chain(self.call.args.iter()).map(|(name, _)| name).collect()
    }

    /// The names of the state that the case gives.
    pub fn state_names(&self) -> Vec<&str> {
        self.build.state.iter().flat_map(State::keys).map(String::as_str).collect()
    }
}

/// How the module is run.
impl Context<'_> {
    /// The type of floating inputs and state: one of the [port's](super::Port::dtypes).
    pub fn dtype(&self) -> DType {
        self.build.dtype
    }

    /// The type that a default such as RMSNorm's `eps` follows. It differs from [`dtype`](Self::dtype) when
    /// a reference is asked for the exact result of a narrower case.
    pub fn case_dtype(&self) -> DType {
        self.build.case_dtype
    }

    /// Whether the module is in training mode, as a new one is.
    pub fn is_training(&self) -> bool {
        self.call.mode != Some(Mode::Eval)
    }

    /// A seed for anything random.
    pub fn seed(&self) -> u64 {
        self.call.seed
    }

    /// The spec's `call`: a method or submodule, or empty for the module itself.
    pub fn method(&self) -> &str {
        self.notes.borrow_mut().read_method = true;
        &self.call.path
    }

    /// Shows an intermediate value, to find where a model first goes wrong. Go on with the value that comes
    /// back: the harness may have replaced it. Inside a model, which has no context, use `nnparity_tap::tap!`.
    pub fn tap<T: Into<Value> + FromValue>(&self, name: &str, value: T) -> Answer<T> {
        let value = value.into();
        let replacement = self.show(name, &value)?;
        read(&replacement.unwrap_or(value), "tap", name)
    }

    /// Gives the new value of a tensor argument that was changed [in place](super::Port::in_place).
    pub fn overwrite(&self, name: &str, tensor: impl Into<Tensor>) -> Answer<()> {
        if !self.tensor_names().iter().any(|given| given == name) {
            return Err(self.no_such_tensor(name, "the call has no tensor", Vec::new()));
        }
        self.notes.borrow_mut().changed.insert(name.to_owned(), tensor.into());
        Ok(())
    }
}

/// The backward pass.
impl Context<'_> {
    /// Keeps a value for this call's backward pass. Inputs need no saving: read them again.
    pub fn save(&self, value: impl Any) {
        self.notes.borrow_mut().saved.push_back(Box::new(value));
    }

    /// Takes back the first value of this type that the forward pass [saved](Self::save).
    pub fn saved<T: Any>(&self) -> Answer<T> {
        let saved = &mut self.notes.borrow_mut().saved;
        let found =
            saved.iter().position(|value| value.is::<T>()).and_then(|at| saved.remove(at)?.downcast().ok());
        let missing = || Fault::broke(format_args!("the forward pass left no saved `{}`", type_name::<T>()));
        found.map(|value| *value).ok_or_else(missing)
    }

    /// The gradient of the output's floating tensor at `index`, from 0.
    pub fn upstream<T: FromValue>(&self, index: usize) -> Answer<T> {
        self.in_backward("upstream")?;
        let count = self.upstream.len();
        let missing =
            || Fault::broke(format_args!("there is no upstream gradient {index}: the output has {count}"));
        let gradient = self.upstream.get(index).ok_or_else(missing)?;
        read(&gradient.clone().into(), "upstream gradient", &index.to_string())
    }

    /// Sets the gradient of a parameter, or of a tensor argument by its name: `weight`, `input`, `hx.0`.
    pub fn set_grad(&self, name: &str, gradient: impl Into<Tensor>) -> Answer<()> {
        self.record_grad(name, gradient.into())
    }

    /// Sets the gradient of the [input](Self::input) at `index`.
    pub fn set_input_grad(&self, index: usize, gradient: impl Into<Tensor>) -> Answer<()> {
        self.record_grad(self.input_name(index)?, gradient.into())
    }
}

impl<'a> Context<'a> {
    pub(super) fn run<T>(
        build: &'a Build,
        call: &'a Call,
        upstream: &'a [Tensor],
        notes: Notes,
        host: &'a mut dyn Host,
        work: impl FnOnce(&Self) -> T,
    ) -> (T, Notes) {
        let cx = Self { build, call, upstream, host: RefCell::new(host), notes: RefCell::new(notes) };
        (work(&cx), cx.notes.into_inner())
    }

    /// Hands a tap to the host, and gives the replacement if there is one.
    pub(super) fn show(&self, name: &str, value: &Value) -> Answer<Option<Value>> {
        self.host.borrow_mut().tap(name, value)
    }

    pub(super) fn declare_no_backward(&self) {
        self.notes.borrow_mut().gradients = None;
    }

    fn find_arg(&self, name: &str) -> Option<&Value> {
        let notes = &mut *self.notes.borrow_mut();
        let (value, read) = match self.build.args.values.get(name) {
            Some(value) => (value, &mut notes.read_constructor_args),
            None => (self.call.args.values.get(name)?, &mut notes.read_call_args),
        };
        read.insert(name.to_owned());
        Some(value)
    }

    fn find_state(&self, name: &str) -> Option<Value> {
        let tensor = self.build.state.as_ref()?.get(name)?;
        self.notes.borrow_mut().read_state.insert(tensor.identity());
        Some(tensor.clone().into())
    }

    fn input_name(&self, index: usize) -> Answer<&str> {
        let args = &self.call.args;
        let (name, _) = args.iter().take(args.positional).nth(index).ok_or_else(|| {
            let given = listed("", args.iter().map(|(name, _)| name).collect());
            Fault::broke(format_args!(
                "the call has no input {index}, only {} by position{given}",
                args.positional
            ))
        })?;
        Ok(name)
    }

    fn tensor_names(&self) -> Vec<String> {
        self.call.args.tensors().into_iter().map(|(name, _)| name).collect()
    }

    fn no_such_tensor(&self, name: &str, cause: &str, state: Vec<&str>) -> Fault {
        let arguments = self.tensor_names();
        let given = listed(name, arguments.iter().map(String::as_str).chain(state).collect());
        Fault::broke(format_args!("{cause} `{name}`{given}"))
    }

    fn in_backward(&self, what: &str) -> Answer<()> {
        match self.notes.borrow().gradients {
            Some(_) => Ok(()),
            None => Err(Fault::broke(format_args!("{what} gradients belong in `Layer::backward`"))),
        }
    }

    fn record_grad(&self, name: &str, gradient: Tensor) -> Answer<()> {
        self.in_backward("set")?;
        let is_argument = self.tensor_names().iter().any(|given| given == name);
        if !is_argument && self.build.state.as_ref().is_some_and(|state| !state.contains_key(name)) {
            return Err(self.no_such_tensor(name, "a gradient was set for the unknown", self.state_names()));
        }
        let mut notes = self.notes.borrow_mut();
        let gradients = notes.gradients.get_or_insert_default();
        let of_its_kind = if is_argument { &mut gradients.arguments } else { &mut gradients.parameters };
        match of_its_kind.insert(name.to_owned(), gradient) {
            Some(_) => Err(Fault::broke(format_args!("the gradient of `{name}` was set twice; set the sum"))),
            None => Ok(()),
        }
    }
}

fn read<T: FromValue>(value: &Value, noun: &str, name: &str) -> Answer<T> {
    value.to().map_err(|fault| fault.about(format_args!("{noun} `{name}`")))
}

/// Lists the names that were given and suggests the nearest to `name`, as part of a message.
fn listed(name: &str, given: Vec<&str>) -> String {
    let more = if given.len() > 8 { ", ..." } else { "" };
    let names = if given.is_empty() { "none".to_owned() } else { given[..given.len().min(8)].join(", ") };
    let near = did_you_mean(name, given);
    format!(" (there are: {names}{more}{near})")
}
