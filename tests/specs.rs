//! Every case in `specs/`, as a test of the Rust modules against the C++ reference.

fn main() -> std::process::ExitCode {
    nnparity::Harness::new().specs("specs").test()
}
