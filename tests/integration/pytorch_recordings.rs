//! Both built-in sides against what PyTorch did, with no Python.

use std::path::Path;

use crate::support::{Project, Run};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn replay(subject: &str) {
    let mut command = Project::with(&[]).command(env!("CARGO_BIN_EXE_nnparity"));
    command.current_dir(root()).env("NNPARITY_PYTHON", "no-python");
    command.args([
        "run",
        "tests/recordings",
        "--subject",
        subject,
        "--reference",
        "recording:tests/recordings/torch",
    ]);
    assert_eq!(Run::of(&mut command).expect(0, &[]).stderr, "");
}

#[test]
fn the_rust_side_matches_pytorch() {
    replay("rust");
}

#[test]
fn the_native_side_matches_pytorch() {
    replay("native");
}

#[test]
fn they_stay_under_3_mb() {
    let files = root().join("tests/recordings/torch").read_dir().unwrap();
    assert!(files.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>() < 3_000_000);
}
