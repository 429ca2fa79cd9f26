//! The nnparity command line, with candle as the subject.

use nnparity::{DType, Harness};
use nnparity_candle::port;

fn main() -> std::process::ExitCode {
    // A case that names no type runs in f64, which some of candle's kernels lack.
    let harness = Harness::new().side("candle-f32", || port().dtypes([DType::F32]));
    #[cfg(feature = "transformers")]
    let harness = harness.side("candle-quantized", nnparity_candle::quantized_port);
    harness.subject("candle", port).cli()
}
