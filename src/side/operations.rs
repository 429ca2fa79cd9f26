//! Lists of operations on one instance, which a side can be given all at once.

use std::borrow::Cow;
use std::collections::HashMap;

use super::{Build, Call, CallId, Called, Gradients, Host, InstanceId, Side};
use crate::value::{Answer, Args, Fault, Map, State, Tensor, Value};

/// One thing to do with the current instance: the one that the list began with, or the latest built.
#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant)]
pub enum Operation {
    /// [`Side::build`], or [`Side::rebuild`] if there is a current instance. For the exact run of a
    /// narrow case, the state may still have the case's type: it is widened before the side sees it.
    Build(Build),
    /// [`Side::call`].
    Call(Call),
    /// [`Side::state`]. A tensor that still has the values that the list's latest build gave it comes
    /// back as [that very tensor](Tensor::is_same), even if it was widened on the way.
    State,
    /// [`Side::backward`] for the list's latest call. The upstream gradients are cast to the types of
    /// that call's output. If their shapes differ from the output's, there is no backward pass.
    Backward(Vec<Tensor>),
    /// [`Side::release`].
    Release,
}

/// The result of the [`Operation`] in the same position.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, clippy::large_enum_variant)]
pub enum Reply {
    Built(InstanceId),
    Called(Called),
    State(Option<State>),
    Gradients(Option<Gradients>),
    Released,
}

/// A host that is also told the result of each operation.
pub trait Observer: Host {
    /// Comes after the operation's taps and before those of the next.
    fn reply(&mut self, reply: Reply);
}

/// Passes a side's requests to `host`, and its replies to `on_reply`.
pub(super) struct Relay<'a, H: ?Sized, F> {
    pub host: &'a mut H,
    pub on_reply: F,
}

impl<H: Host + ?Sized, F: FnMut(&mut H, Reply)> Observer for Relay<'_, H, F> {
    fn reply(&mut self, reply: Reply) {
        (self.on_reply)(self.host, reply);
    }
}

impl<H: Host + ?Sized, F> Host for Relay<'_, H, F> {
    fn tap(&mut self, name: &str, value: &Value) -> Answer<Option<Value>> {
        self.host.tap(name, value)
    }

    fn delegate(&mut self, path: &str, args: &Args) -> Answer<(CallId, Value)> {
        self.host.delegate(path, args)
    }

    fn delegate_backward(&mut self, call: CallId, upstream: &[Tensor]) -> Answer<Map<Tensor>> {
        self.host.delegate_backward(call, upstream)
    }
}

/// Runs the operations through the side's single requests.
pub(crate) fn perform_each<S: Side + ?Sized>(
    side: &mut S,
    mut instance: Option<InstanceId>,
    operations: &[Operation],
    observer: &mut dyn Observer,
) -> Answer<()> {
    let missing = |what: &str| Fault::broke(format_args!("an operation came before any {what}"));
    let mut latest: Option<(CallId, Value)> = None;
    let mut latest_build = None;
    for operation in operations {
        let current = instance.ok_or_else(|| missing("build"));
        let reply = match operation {
            Operation::Build(build) => {
                (latest, latest_build) = (None, Some(build));
                let build = with_widened_state(build);
                let built = match instance {
                    Some(old) => side.rebuild(old, &build)?,
                    None => side.build(&build)?,
                };
                instance = Some(built);
                Reply::Built(built)
            }
            Operation::Call(call) => {
                let called = side.call(current?, call, observer)?;
                latest = Some((called.id, called.output.clone()));
                Reply::Called(called)
            }
            Operation::State => {
                let mut state = side.state(current?)?;
                if let (Some(state), Some(build)) = (&mut state, latest_build) {
                    restore_unchanged(state, build);
                }
                Reply::State(state)
            }
            Operation::Backward(upstream) => {
                let (call, output) = latest.take().ok_or_else(|| missing("call"))?;
                Reply::Gradients(match fitted(upstream, &output) {
                    Some(upstream) => side.backward(call, &upstream, observer)?,
                    None => None,
                })
            }
            Operation::Release => {
                (instance, latest) = (None, None);
                side.release(current?)?;
                Reply::Released
            }
        };
        observer.reply(reply);
    }
    Ok(())
}

/// A tensor of a build's state, as the side gets it.
fn as_loaded(tensor: &Tensor, build: &Build) -> Tensor {
    if build.dtype == build.case_dtype { tensor.clone() } else { tensor.cast(tensor.dtype().widened()) }
}

fn with_widened_state(build: &Build) -> Cow<'_, Build> {
    if build.dtype == build.case_dtype {
        return Cow::Borrowed(build);
    }
    let mut widened = build.clone();
    // Tied tensors are widened once, so that they stay tied.
    let mut done = HashMap::new();
    for tensor in widened.state.iter_mut().flat_map(State::values_mut) {
        let wide = done.entry(tensor.identity()).or_insert_with(|| as_loaded(tensor, build));
        *tensor = wide.clone().with_requires_grad(tensor.requires_grad());
    }
    Cow::Owned(widened)
}

/// Puts the given tensors in the place of their unchanged copies, which need then be neither sent nor kept.
fn restore_unchanged(state: &mut State, build: &Build) {
    for (name, given) in build.state.iter().flatten() {
        if let Some(now) = state.get_mut(name)
            && *now == as_loaded(given, build)
        {
            *now = given.clone().with_requires_grad(now.requires_grad());
        }
    }
}

/// The upstream gradients in the output's types, or `None` if the output has other shapes. That is a
/// mismatch of the forward pass, which a backward pass would only hide behind an error.
pub(crate) fn fitted(upstream: &[Tensor], output: &Value) -> Option<Vec<Tensor>> {
    let outputs = output.floating_tensors();
    let fits = upstream.iter().map(Tensor::shape).eq(outputs.iter().map(|tensor| tensor.shape()));
    fits.then(|| {
        upstream.iter().zip(outputs).map(|(gradient, output)| gradient.cast(output.dtype())).collect()
    })
}
