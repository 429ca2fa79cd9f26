//! candle differs from the bundled suite in the known ways, and in no other.

fn main() -> std::process::ExitCode {
    nnparity::Harness::new().subject("candle", nnparity_candle::port).bundled().known("known.yaml").test()
}
