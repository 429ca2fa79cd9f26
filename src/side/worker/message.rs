//! Requests and replies as values, and the conversation that both ends of a socket hold.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use super::frame::malformed;
use super::socket::Socket;
use crate::side::{Artifact, Build, Call, CallId, Called, Description, Gradients, InstanceId};
use crate::value::{Answer, Args, DType, Fault, FaultKind, Kind, Map, Mode, Precision, Tensor, Value};

/// A type that travels as a [`Value`].
pub(crate) trait Wire: Sized {
    fn pack(&self) -> Value;
    fn unpack(value: &Value) -> Answer<Self>;

    /// Unpacks one entry of a map. One that is missing counts as none, so optional ones can be added.
    fn field(map: &Value, name: &str) -> Answer<Self> {
        let Value::Map(entries) = map else { return Err(unexpected("a map", map)) };
        Self::unpack(entries.get(name).unwrap_or(&Value::None))
            .map_err(|fault| fault.about(format_args!("`{name}`")))
    }
}

/// The body of a request.
pub(crate) fn body<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Map(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}

fn unexpected(expected: &str, found: &Value) -> Fault {
    Fault::broke(format_args!("expected {expected}, found {found}"))
}

macro_rules! plain {
    ($($type:ty, |$this:ident| $pack:expr, $pattern:pat => $unpack:expr;)+) => {$(
        impl Wire for $type {
            fn pack(&self) -> Value {
                let $this = self;
                $pack
            }
            fn unpack(value: &Value) -> Answer<Self> {
                let unpacked = if let $pattern = value { $unpack } else { None };
                unpacked.ok_or_else(|| unexpected(concat!("a `", stringify!($type), "`"), value))
            }
        }
    )+};
}

const KINDS: [(Kind, &str); 4] = [
    (Kind::Module, "module"),
    (Kind::Function, "function"),
    (Kind::Constructor, "constructor"),
    (Kind::Model, "model"),
];
const MODES: [(Mode, &str); 2] = [(Mode::Train, "train"), (Mode::Eval, "eval")];
const ARTIFACTS: [(Artifact, &str); 2] = [(Artifact::Exported, "exported"), (Artifact::Answers, "answers")];
const FAULTS: [(FaultKind, &str); 5] = [
    (FaultKind::Unsupported, "unsupported"),
    (FaultKind::Rejected, "rejected"),
    (FaultKind::Broke, "broke"),
    (FaultKind::Crashed, "crashed"),
    (FaultKind::TimedOut, "timed_out"),
];

fn word_for<T: PartialEq>(words: &[(T, &str)], thing: &T) -> Value {
    words.iter().find(|(known, _)| known == thing).map(|(_, word)| *word).into()
}

fn meaning<T: Copy>(words: &[(T, &str)], word: &str) -> Option<T> {
    words.iter().find(|(_, known)| *known == word).map(|(thing, _)| *thing)
}

plain! {
    (), |_nothing| Value::None, Value::None => Some(());
    bool, |flag| Value::Bool(*flag), Value::Bool(flag) => Some(*flag);
    u64, |n| Value::Int(*n as i64), Value::Int(n) => Some(*n as u64);
    usize, |n| (*n).into(), Value::Int(n) => (*n).try_into().ok();
    InstanceId, |id| id.0.pack(), Value::Int(n) => Some(InstanceId(*n as u64));
    CallId, |id| id.0.pack(), Value::Int(n) => Some(CallId(*n as u64));
    String, |text| text.as_str().into(), Value::Str(text) => Some(text.clone());
    PathBuf, |path| path.display().to_string().into(), Value::Str(text) => Some(text.into());
    Tensor, |tensor| tensor.clone().into(), Value::Tensor(tensor) => Some(tensor.clone());
    DType, |dtype| dtype.name().into(), Value::Str(name) => DType::from_name(name);
    Kind, |kind| word_for(&KINDS, kind), Value::Str(word) => meaning(&KINDS, word);
    Mode, |mode| word_for(&MODES, mode), Value::Str(word) => meaning(&MODES, word);
    Precision, |it| it.name().into(), Value::Str(name) => Precision::ALL.into_iter().find(|it| it.name() == name);
    Artifact, |it| word_for(&ARTIFACTS, it), Value::Str(word) => meaning(&ARTIFACTS, word);
    FaultKind, |kind| word_for(&FAULTS, kind), Value::Str(word) => meaning(&FAULTS, word);
}

macro_rules! records {
    ($($type:ty { $($field:ident),+ })+) => {$(
        impl Wire for $type {
            fn pack(&self) -> Value {
                body([$((stringify!($field), self.$field.pack())),+])
            }
            fn unpack(value: &Value) -> Answer<Self> {
                Ok(Self { $($field: Wire::field(value, stringify!($field))?),+ })
            }
        }
    )+};
}

records! {
    Args { values, positional }
    Description { name, modules, functions, dtypes, backward, state, graphs, python, changes_arguments, plain_arithmetic, marks_reads, keeps_outputs, precision, artifact }
    Build { kind, name, args, state, dtype, case_dtype, exact, seed, script, graph, delegated, compile_spec, example_calls }
    Call { path, args, mode, grad, trace, seed, plain, precision, keeps_output }
    Called { id, output, changed, unread_args, unread_state }
    Gradients { arguments, parameters, frozen }
}

impl Wire for Value {
    fn pack(&self) -> Value {
        self.clone()
    }
    fn unpack(value: &Value) -> Answer<Self> {
        Ok(value.clone())
    }
}

impl<T: Wire> Wire for Option<T> {
    fn pack(&self) -> Value {
        self.as_ref().map_or(Value::None, T::pack)
    }
    fn unpack(value: &Value) -> Answer<Self> {
        if matches!(value, Value::None) { Ok(None) } else { T::unpack(value).map(Some) }
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn pack(&self) -> Value {
        Value::List(self.iter().map(T::pack).collect())
    }
    fn unpack(value: &Value) -> Answer<Self> {
        value.items().ok_or_else(|| unexpected("a list", value))?.iter().map(T::unpack).collect()
    }
}

impl Wire for BTreeSet<String> {
    fn pack(&self) -> Value {
        Value::List(self.iter().map(String::pack).collect())
    }
    fn unpack(value: &Value) -> Answer<Self> {
        Vec::unpack(value).map(Self::from_iter)
    }
}

impl<T: Wire> Wire for Map<T> {
    fn pack(&self) -> Value {
        Value::Map(self.iter().map(|(key, item)| (key.clone(), item.pack())).collect())
    }
    fn unpack(value: &Value) -> Answer<Self> {
        let Value::Map(map) = value else { return Err(unexpected("a map", value)) };
        map.iter().map(|(key, item)| Ok((key.clone(), T::unpack(item)?))).collect()
    }
}

/// The word of a message that carries one operation's reply, and gets no answer.
pub(super) const REPLY: &str = "reply";

pub(super) fn send(socket: &mut Socket<'_>, word: &str, body: Value) -> io::Result<()> {
    socket.send(&[word.into(), body])
}

/// A word, a body, and any further values.
pub(super) fn receive(socket: &mut Socket<'_>) -> io::Result<(String, Value, Vec<Value>)> {
    let mut values = socket.receive()?.into_iter();
    match (values.next(), values.next()) {
        (Some(Value::Str(word)), Some(body)) => Ok((word, body, values.collect())),
        _ => Err(malformed("it is not a word and a body")),
    }
}

pub(super) fn send_answer(socket: &mut Socket<'_>, answer: Answer<Value>) -> io::Result<()> {
    match answer {
        Ok(result) => send(socket, "ok", result),
        Err(fault) => socket.send(&[fault.kind.pack(), fault.message.into()]),
    }
}

/// Deals with a message that is no answer, and gives the answer to it if it needs one.
pub(super) type Handler<'a> = dyn FnMut(&str, &Value) -> io::Result<Option<Answer<Value>>> + 'a;

/// Sends a request and waits for its answer. Messages that come first go to `handle`.
pub(super) fn ask(
    socket: &mut Socket<'_>,
    request: &[Value],
    handle: &mut Handler<'_>,
) -> io::Result<Answer<Value>> {
    socket.send(request)?;
    loop {
        let (word, body, _) = receive(socket)?;
        if word == "ok" {
            return Ok(Ok(body));
        }
        if let Some(kind) = meaning(&FAULTS, &word) {
            return Ok(String::unpack(&body).and_then(|message| Err(Fault::new(kind, message))));
        }
        if let Some(answer) = handle(&word, &body)? {
            send_answer(socket, answer)?;
        }
    }
}
