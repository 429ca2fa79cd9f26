//! The nnparity command line, with candle as the subject.

use nnparity::{DType, Harness};
use nnparity_candle::port;

fn main() -> std::process::ExitCode {
    // A case that names no type runs in f64, which some of candle's kernels lack.
    Harness::new().side("candle-f32", || port().dtypes([DType::F32])).subject("candle", port).cli()
}
