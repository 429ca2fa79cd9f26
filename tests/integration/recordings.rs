//! `nnparity record` and `recording:DIR`.

use std::fs;
use std::path::PathBuf;

use crate::faulty::{Pair, faulty, project, statuses};
use crate::support::{Project, Run};

const RECORD: &str = "record --reference rust --out rec";
const REPLAY: &str = "run --reference recording:rec";
const LINEAR: &str = "- {module_name: Linear, constructor_args: [3, 2], input_size: [4, 3]}\n";

fn recorded(spec: &str) -> Project {
    let project = Project::with(&[("specs/a.yaml", spec)]);
    project.nnparity(RECORD).expect(0, &["rust into rec"]);
    project
}

fn files(project: &Project) -> Vec<PathBuf> {
    let mut files: Vec<_> =
        fs::read_dir(project.path("rec")).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

/// Runs the command that a failure gives, after which replay must pass.
fn renew(project: &Project, failed: &Run) {
    let command =
        failed.stdout.lines().find_map(|line| line.trim().strip_prefix("to record it: nnparity ")).unwrap();
    project.nnparity(command).expect(0, &["1 recorded"]);
    project.nnparity(REPLAY).expect(0, &[]);
}

#[test]
fn replay_gives_the_verdicts_of_a_live_run() {
    let faults = ["sound", "wrong_gradient", "wrong_both", "abort"];
    let (project, pair) = (project(&faults), Pair::new());
    let (_, live) = project.reported(&pair.run());
    project.nnparity(&format!("record --reference {} --out rec", pair.1.side)).expect(0, &["4 recorded"]);
    let Pair(subject, reference) = pair;
    drop(reference);
    let (_, replayed) = project.reported(&format!("{REPLAY} --subject {} --seed 5", subject.side));
    assert_eq!(statuses(&replayed), ["pass", "mismatch", "mismatch", "crashed"]);
    for (live, replayed) in live.iter().zip(&replayed) {
        assert_eq!(live["mismatches"], replayed["mismatches"]);
    }
}

#[test]
fn every_kind_of_case_is_replayed() {
    let project = recorded(
        "- {module_name: Linear, constructor_args: [3, 2], input_size: [4, 3], dtype: [f64, f32, bf16, c64], layout: transposed}\n\
         - {module_name: BatchNorm1d, constructor_args: [3], input_size: [5, 3], steps: [train, train, eval]}\n\
         - {module_name: ReLU, constructor_args: {inplace: true}, input_size: [9]}\n\
         - {module_name: Dropout, input_size: [4000]}\n\
         - {module_name: Hardtanh, constructor_args: [-.inf, 1], input_size: [0]}\n\
         - {functional_name: linear, inputs: [{shape: [2, 2]}, {same_as: inputs.0}]}\n\
         - {module_name: Linear, desc: bad, constructor_args: [3, 2], input_size: [4], raises: true}\n\
         - {module_name: ReLU, desc: mine, input_size: [2], only_with: {subject: rust, reference: rust}}\n\
         - {module_name: ReLU, desc: other, input_size: [2], only_with: {reference: torch}}\n",
    );
    let (run, cases) = project.reported(REPLAY);
    run.expect(0, &["11 pass, 1 skipped"]);
    assert_eq!(cases[4]["compared"], serde_json::json!({"forward": true, "backward": true, "state": true}));

    let contents = || files(&project).into_iter().map(|path| fs::read(path).unwrap()).collect::<Vec<_>>();
    let before = contents();
    project.nnparity(RECORD).expect(0, &[]);
    assert!(contents() == before, "recording again changed a file");
}

#[test]
fn a_file_has_the_documented_keys() {
    let project = recorded(LINEAR);
    let bytes = fs::read(&files(&project)[0]).unwrap();
    let file = safetensors::SafeTensors::deserialize(&bytes).unwrap();
    for key in [
        "f64.state.weight",
        "f32.steps.0.args.input",
        "f32.steps.0.grad_output.0",
        "f32.reference.0.output",
        "f32.exact.0.grad.bias",
    ] {
        assert!(file.names().contains(&key), "{key} is not in {:?}", file.names());
    }
    let header = safetensors::SafeTensors::read_metadata(&bytes).unwrap().1;
    let facts = header.metadata().as_ref().unwrap();
    assert_eq!([&facts["nnparity_recording"], &facts["side"], &facts["case"]], ["1", "rust", "a::Linear"]);
    assert!(facts["side_version"].contains(env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_missing_stale_or_damaged_recording_fails_with_the_command_that_renews_it() {
    let project = recorded(LINEAR);
    project.write(
        "specs/a.yaml",
        &format!(
            "# Only a comment and a tolerance.\n{}",
            LINEAR.replace('}', ", tolerance: {rtol: 1e-3, atol: 0}}")
        ),
    );
    project.nnparity(REPLAY).expect(0, &[]);

    project.write("specs/a.yaml", &LINEAR.replace("[4, 3]", "[5, 3]"));
    renew(&project, project.nnparity(REPLAY).expect(1, &["is stale: the case has changed"]));

    let path = files(&project).remove(0);
    let whole = fs::read(&path).unwrap();
    let format = b"\"nnparity_recording\":\"1";
    let mut newer = whole.clone();
    newer[whole.windows(format.len()).position(|bytes| bytes == format).unwrap() + format.len() - 1] = b'2';
    for (bytes, said) in
        [(&whole[..whole.len() - 1], "is damaged"), (&[], "is damaged"), (&newer, "has format 2")]
    {
        fs::write(&path, bytes).unwrap();
        project.nnparity(REPLAY).expect(1, &[said, "to record it: nnparity record specs"]);
    }
    fs::write(&path, whole).unwrap();

    project.write("specs/sub/b.yaml", LINEAR);
    renew(
        &project,
        project.nnparity(REPLAY).expect(1, &["error: sub/b::Linear", "rec holds no recording of it"]),
    );
    project.nnparity(&format!("{REPLAY} specs/sub/b.yaml")).expect(0, &["1 pass"]);
    project.nnparity("run --reference recording:absent").expect(1, &["absent holds no recording"]);
}

#[test]
fn a_changed_tensor_file_makes_a_recording_stale() {
    let project =
        Project::with(&[("specs/a.yaml", "- {module_name: ReLU, inputs: [{file: x.safetensors}]}")]);
    let save = |x: f64| {
        let bytes = x.to_le_bytes();
        let view = safetensors::tensor::TensorView::new(safetensors::Dtype::F64, vec![1], &bytes).unwrap();
        fs::write(project.path("specs/x.safetensors"), safetensors::serialize([("x", view)], None).unwrap())
            .unwrap();
    };
    save(1.0);
    project.nnparity(RECORD).expect(0, &[]);
    save(2.0);
    renew(&project, project.nnparity(REPLAY).expect(1, &["is stale: x.safetensors has changed"]));
}

#[test]
fn a_changed_script_makes_a_recording_stale() {
    let spec = "- {module_name: Faulty, script: m.py, input_size: [3]}\n\
                - {module_name: Faulty, desc: alone, input_size: [3], gradcheck: true}";
    let script = "import torch\nclass Faulty(torch.nn.Module):\n  def forward(self, x):\n    return x\n";
    let project = Project::with(&[("specs/a.yaml", spec), ("specs/m.py", script)]);
    let library = faulty(&[]);
    let record = format!("record --reference {} --out rec", library.side);
    project.nnparity(&record).expect(0, &["1 recorded, 1 skipped"]);
    let replay = format!("{REPLAY} --subject {}", library.side);
    project.nnparity(&replay).expect(0, &["2 pass"]);
    project.write("specs/m.py", &script.replace("return x", "return -x"));
    project.nnparity(&replay).expect(1, &["is stale: m.py has changed", "1 pass, 1 error"]);
}

#[test]
fn a_recording_that_no_case_uses_is_reported() {
    let project = recorded(&format!("{LINEAR}- {{module_name: ReLU, input_size: [2]}}"));
    assert_eq!(project.nnparity(&format!("{REPLAY} --filter Linear")).expect(0, &[]).stderr, "");
    project.write("specs/a.yaml", LINEAR);
    for line in [REPLAY, RECORD, &format!("{REPLAY} specs/a.yaml")] {
        project.nnparity(line).expect(0, &["warning: no case uses the recording rec/a.ReLU-"]);
    }
}

#[test]
fn what_the_reference_cannot_judge_is_not_recorded() {
    let project = project(&["abort", "null_result", "sound"]);
    let library = faulty(&[]);
    project
        .nnparity(&format!("record --reference {} --out rec", library.side))
        .expect(1, &["1 recorded, 1 error, 1 crashed"]);
    assert_eq!(files(&project).len(), 1);
    project.nnparity("run --subject recording:rec").expect(2, &["can only be the reference"]);
}

#[test]
fn large_weights_are_shared_and_read_only_for_a_subject_that_needs_them() {
    let project = project(&["sound_1", "sound_2", "wrong_both"]);
    project.write("specs/f.yaml", &project.read("specs/f.yaml").replace("[3]}", "[3], state: reference}"));
    let (heavy, light) = (faulty(&["-DSOUND", "-DHEAVY"]), faulty(&[]));
    project.nnparity(&format!("record --reference {} --out rec", heavy.side)).expect(0, &[]);
    let (large, small): (Vec<_>, Vec<_>) =
        files(&project).into_iter().partition(|path| path.metadata().unwrap().len() > 10_000);
    assert_eq!((large.len(), small.len()), (1, 3));

    let (run, cases) = project.reported(&format!("{REPLAY} --subject {}", heavy.side));
    assert_eq!(run.expect(0, &["3 pass"]).stderr, "");
    assert_eq!(cases[0]["compared"]["state"], true);

    fs::remove_file(&large[0]).unwrap();
    project
        .nnparity(&format!("{REPLAY} --subject {}", light.side))
        .expect(1, &["2 pass, 1 mismatch", "weights of its own"]);
    project
        .nnparity(&format!("{REPLAY} --subject {}", heavy.side))
        .expect(1, &["3 error", "needs its weights"]);
}
