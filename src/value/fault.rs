//! The ways in which a side can fail to answer.

use std::fmt;

use super::DType;

/// A result, or why there is none.
pub type Answer<T> = Result<T, Fault>;

/// Which kind of failure a [`Fault`] is. Each leads to another verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// The module, an option or the type is not implemented.
    Unsupported,
    /// The arguments are invalid, and PyTorch would raise too. Only this satisfies `raises: true`.
    Rejected,
    /// Anything else that went wrong.
    Broke,
    /// The side panicked, or its process died.
    Crashed,
    /// The side did not answer in time.
    TimedOut,
}

/// Why a side gave no result.
#[derive(Clone, Debug, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// What kind of failure it is.
    pub kind: FaultKind,
    /// What to tell the user.
    pub message: String,
    pub(crate) misread: Option<Misread>,
}

/// A value was not what its reader asked for. In the built-in sides that is the case's mistake; in a
/// user's code it may as well be the reader's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Misread {
    Value,
    /// A floating tensor, as this other floating type.
    Precision(DType),
}

/// Equal as any other process would see them.
impl PartialEq for Fault {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, &self.message) == (other.kind, &other.message)
    }
}

impl Fault {
    pub(crate) fn new(kind: FaultKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string(), misread: None }
    }

    /// An argument that must be given is not. That is a mistake in a spec or a script, so it is no rejection.
    pub(crate) fn missing_argument<'a>(name: &str, given: impl IntoIterator<Item = &'a str>) -> Self {
        let given: Vec<_> = given.into_iter().collect();
        let given = if given.is_empty() { "none".to_owned() } else { given.join(", ") };
        Self::broke(format_args!("the argument `{name}` is missing (given: {given})"))
    }

    /// The rejection of a value that is not of the type asked for.
    pub(crate) fn misread(message: impl fmt::Display) -> Self {
        Self { misread: Some(Misread::Value), ..Self::rejected(message) }
    }

    /// The module, an option or the type is not implemented.
    pub fn unsupported(message: impl fmt::Display) -> Self {
        Self::new(FaultKind::Unsupported, message)
    }

    /// The arguments are invalid, and PyTorch would raise too.
    pub fn rejected(message: impl fmt::Display) -> Self {
        Self::new(FaultKind::Rejected, message)
    }

    /// Anything else that went wrong.
    pub fn broke(message: impl fmt::Display) -> Self {
        Self::new(FaultKind::Broke, message)
    }

    /// The answer to a request for something that this build of the crate does not have.
    pub(crate) fn left_out(feature: &str) -> Self {
        Self::unsupported(format_args!(
            "nnparity was built without its feature `{feature}`; turn it on in Cargo.toml"
        ))
    }

    /// The same fault, saying first what it is about.
    pub(crate) fn about(self, subject: impl fmt::Display) -> Self {
        Self { message: format!("{subject}: {}", self.message), ..self }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// Lets `?` pass on any error as [`FaultKind::Broke`]. It is why `Fault` is no `Error` itself.
impl<E: std::error::Error> From<E> for Fault {
    fn from(error: E) -> Self {
        Self::broke(error)
    }
}

/// Returns a rejection with the formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::value::Fault::rejected(format_args!($($message)+)));
        }
    };
}
pub(crate) use require;
