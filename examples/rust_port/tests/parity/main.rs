//! Runs this crate's own specs, and every bundled case for the layers that it has.

mod port;

fn main() -> std::process::ExitCode {
    nnparity::Harness::new().subject("port", port::port).specs("specs").bundled().test()
}
