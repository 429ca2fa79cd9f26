//! The nnparity command line, with candle as the subject.

fn main() -> std::process::ExitCode {
    nnparity::Harness::new().subject("candle", nnparity_candle::port).cli()
}
