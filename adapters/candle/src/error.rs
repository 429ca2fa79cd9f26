//! What candle's errors mean to the harness.

use nnparity::{Fault, FaultKind};

/// How candle says that it has no kernel for a valid call.
const LACKS: [&str; 4] = ["unsupported", "not supported", "not implemented", "no cpu impl"];

/// A result, or why there is none.
pub type Result<T> = std::result::Result<T, Error>;

/// Lets `?` pass on both nnparity's faults and candle's errors.
///
/// An error of candle's is a rejection, which satisfies `raises: true`, unless it says that something is
/// not supported or not implemented, or that a weight is missing.
#[derive(Debug)]
pub struct Error(pub(crate) Fault);

impl Error {
    /// A whole model is only given valid input, so there an error of candle's rejects nothing.
    pub(crate) fn in_a_model(self) -> Fault {
        if self.0.kind == FaultKind::Rejected { Fault::broke(self.0.message) } else { self.0 }
    }
}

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
        let lowered = message.to_lowercase();
        let says = |words: &str| lowered.contains(words);
        Self(if says("cannot find tensor") {
            Fault::broke(&message)
        } else if LACKS.into_iter().any(says) {
            Fault::unsupported(&message)
        } else {
            Fault::rejected(&message)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_kernel_is_no_rejection() {
        let kind = |text: &str| Error::from(candle_core::Error::Msg(text.into())).0.kind;
        assert_eq!(kind("SDPA has no cpu impl"), FaultKind::Unsupported);
        assert_eq!(kind("bicubic is not implemented"), FaultKind::Unsupported);
        assert_eq!(kind("shape mismatch in matmul"), FaultKind::Rejected);
    }
}
