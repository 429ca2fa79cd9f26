//! The `nnparity` command with this crate as its subject: `cargo run --example parity -- run`.

#[path = "../tests/parity/port.rs"]
mod port;

fn main() -> std::process::ExitCode {
    nnparity::Harness::new().subject("port", port::port).cli()
}
