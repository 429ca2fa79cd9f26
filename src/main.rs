//! The `nnparity` command.

fn main() -> std::process::ExitCode {
    nnparity::Harness::new().cli()
}
