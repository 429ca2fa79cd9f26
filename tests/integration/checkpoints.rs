//! `state: {file: ...}` with checkpoints as people have them. `tests/fixtures/checkpoints/make.py` wrote these.

use crate::support::{Project, Run};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/checkpoints");

fn run(project: &Project, file: &str) -> Run {
    let case = "module_name: Linear, constructor_args: [32, 2], inputs: [{shape: [32], fill: 1}], dtype: f32";
    project.write(
        "a.yaml",
        &format!("- {{{case}, state: {{file: '{file}'}}, expect: {{output: {{values: [4066, -29]}}}}}}"),
    );
    project.nnparity("run a.yaml")
}

#[test]
fn every_format_gives_the_same_weights() {
    for (file, note) in [
        ("sharded", ""),
        ("sharded/model.safetensors.index.json", ""),
        ("compressed.npz", ""),
        ("quantised.gguf", ""),
        ("old.pt", ""),
        ("training.pth", "the prefix `state_dict.module.` was taken off"),
        ("larger.safetensors", "the module has no `pooler.weight`"),
    ] {
        run(&Project::with(&[]), &format!("{FOLDER}/{file}")).expect(0, &[note]);
    }
}

#[test]
fn a_missing_name_or_a_damaged_file_is_an_error() {
    let project = Project::with(&[("empty/README.md", "")]);
    run(&project, &format!("{FOLDER}/sharded/first.safetensors")).expect(1, &["`state` lacks `bias`"]);
    run(&project, "empty").expect(2, &["a.yaml:1", "holds no checkpoint"]);
    for name in ["compressed.npz", "quantised.gguf", "old.pt", "training.pth"] {
        let bytes = std::fs::read(format!("{FOLDER}/{name}")).unwrap();
        std::fs::write(project.path(name), &bytes[..bytes.len() / 2]).unwrap();
        run(&project, name).expect(2, &["a.yaml:1", name]);
    }
}

#[test]
fn pickled_code_is_never_run() {
    let project = Project::with(&[]);
    std::fs::write(project.path("a.pt"), b"\x80\x02cos\nsystem\nX\x09\x00\x00\x00touch ran\x85R.").unwrap();
    assert_ne!(run(&project, "a.pt").code, Some(0));
    assert!(!project.path("ran").exists());
}
