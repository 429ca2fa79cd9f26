//! The `nnparity` command.

/// Small cases spend much of their time allocating. A library leaves this choice to its program.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    nnparity::Harness::new().cli()
}
