//! burn differs from the bundled suite in the known ways, and in no other.

fn main() -> std::process::ExitCode {
    nnparity::Harness::new().subject("burn", nnparity_burn::port).bundled().known("known.yaml").test()
}
