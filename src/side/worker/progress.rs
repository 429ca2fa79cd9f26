//! A list of operations and its replies, as values. Both ends of a socket follow the list in step.

use super::message::Wire;
use crate::side::{Operation, Reply};
use crate::value::{Answer, Fault, Map, State, Tensor, Value};

impl Wire for Operation {
    fn pack(&self) -> Value {
        match self {
            Self::Build(build) => ("build", build.pack()),
            Self::Call(call) => ("call", call.pack()),
            Self::State => ("state", Value::None),
            Self::Backward(upstream) => ("backward", upstream.pack()),
            Self::Release => ("release", Value::None),
        }
        .into()
    }

    fn unpack(value: &Value) -> Answer<Self> {
        let unknown = || Fault::broke(format_args!("{value} is no operation"));
        let Some([Value::Str(word), body]) = value.items() else { return Err(unknown()) };
        Ok(match word.as_str() {
            "build" => Self::Build(Wire::unpack(body)?),
            "call" => Self::Call(Wire::unpack(body)?),
            "state" => Self::State,
            "backward" => Self::Backward(Wire::unpack(body)?),
            "release" => Self::Release,
            _ => return Err(unknown()),
        })
    }
}

/// How far a list has come.
pub(super) struct Progress<'a> {
    remaining: &'a [Operation],
    /// The state of the latest build. Both ends have it, so what is unchanged need not travel back.
    given: Option<&'a State>,
}

impl<'a> Progress<'a> {
    pub fn new(operations: &'a [Operation]) -> Self {
        Self { remaining: operations, given: None }
    }

    /// The operation whose reply comes next.
    pub fn current(&self) -> Option<&'a Operation> {
        self.remaining.first()
    }

    fn advance(&mut self) -> Option<&'a Operation> {
        let operation = self.remaining.split_off_first()?;
        if let Operation::Build(build) = operation {
            self.given = build.state.as_ref();
        }
        Some(operation)
    }

    fn given(&self, name: &str) -> Option<&'a Tensor> {
        self.given?.get(name)
    }

    pub fn pack(&mut self, reply: Reply) -> Value {
        self.advance();
        let entry = |(name, now): (String, Tensor)| {
            let is_unchanged = self.given(&name).is_some_and(|given| given.is_same(&now));
            (name, if is_unchanged { now.requires_grad().into() } else { now.into() })
        };
        match reply {
            Reply::Built(instance) => instance.pack(),
            Reply::Called(called) => called.pack(),
            Reply::State(state) => {
                state.map(|state| Value::Map(state.into_iter().map(entry).collect())).into()
            }
            Reply::Gradients(gradients) => gradients.pack(),
            Reply::Released => Value::None,
        }
    }

    pub fn unpack(&mut self, reply: &Value) -> Answer<Reply> {
        Ok(match self.current().ok_or_else(|| Fault::broke("it answers no operation"))? {
            Operation::Build(_) => Reply::Built(Wire::unpack(reply)?),
            Operation::Call(_) => Reply::Called(Wire::unpack(reply)?),
            Operation::State => {
                Reply::State(Option::unpack(reply)?.map(|state| self.state(state)).transpose()?)
            }
            Operation::Backward(_) => Reply::Gradients(Wire::unpack(reply)?),
            Operation::Release => Reply::Released,
        })
        .inspect(|_| _ = self.advance())
    }

    fn state(&self, entries: Map<Value>) -> Answer<State> {
        let entry = |(name, now): (String, Value)| {
            let tensor = match (&now, self.given(&name)) {
                (Value::Bool(is_parameter), Some(given)) => given.clone().with_requires_grad(*is_parameter),
                _ => Tensor::unpack(&now)?,
            };
            Ok((name, tensor))
        };
        entries.into_iter().map(entry).collect()
    }
}
