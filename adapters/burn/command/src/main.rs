//! nnparity's command line, with burn as the subject.

use std::process::ExitCode;

use nnparity::Harness;

fn main() -> ExitCode {
    Harness::new()
        .side("burn-inference", nnparity_burn::inference_port)
        .subject("burn", nnparity_burn::port)
        .cli()
}
