//! What candle's errors mean to the harness.

use nnparity::Fault;

/// A result, or why there is none.
pub type Result<T> = std::result::Result<T, Error>;

/// Lets `?` pass on both nnparity's faults and candle's errors.
///
/// An error of candle's is a rejection, which satisfies `raises: true`, unless it says that something is
/// not supported or that a weight is missing.
#[derive(Debug)]
pub struct Error(pub(crate) Fault);

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self(fault)
    }
}

impl From<candle_core::Error> for Error {
    fn from(error: candle_core::Error) -> Self {
        // Most of these have no variant of their own, so only the text tells them apart.
        let message = match error {
            candle_core::Error::WithBacktrace { inner, .. } => inner.to_string(),
            error => error.to_string(),
        };
        let says = |words: &str| message.contains(words);
        Self(if says("cannot find tensor") {
            Fault::broke(&message)
        } else if says("unsupported") || says("not supported") {
            Fault::unsupported(&message)
        } else {
            Fault::rejected(&message)
        })
    }
}
