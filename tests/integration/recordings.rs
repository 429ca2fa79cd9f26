//! `nnparity record` and `recording:DIR`.

use std::collections::HashSet;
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
    assert_eq!([&facts["nnparity_recording"], &facts["side"], &facts["case"]], ["2", "rust", "a::Linear"]);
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
    let format = b"\"nnparity_recording\":\"2";
    let mut newer = whole.clone();
    newer[whole.windows(format.len()).position(|bytes| bytes == format).unwrap() + format.len() - 1] = b'3';
    for (bytes, said) in
        [(&whole[..whole.len() - 1], "is damaged"), (&[], "is damaged"), (&newer, "has format 3")]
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

    let mut bytes = fs::read(&large[0]).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(&large[0], bytes).unwrap();
    project.nnparity(&format!("{REPLAY} --subject {}", heavy.side)).expect(1, &["3 error", "is damaged"]);

    fs::remove_file(&large[0]).unwrap();
    project
        .nnparity(&format!("{REPLAY} --subject {}", light.side))
        .expect(1, &["2 pass, 1 mismatch", "weights of its own"]);
    project
        .nnparity(&format!("{REPLAY} --subject {}", heavy.side))
        .expect(1, &["3 error", "needs its weights"]);
}

#[test]
fn one_flipped_bit_in_the_data_or_in_a_fact_is_damage() {
    let project = recorded(LINEAR);
    let path = files(&project).remove(0);
    let whole = fs::read(&path).unwrap();
    let end_of = |text: &str| {
        whole.windows(text.len()).position(|bytes| bytes == text.as_bytes()).unwrap() + text.len() - 1
    };
    let facts = [
        "\"checksum",
        "nnparity_recording",
        "nnparity_recording\":\"2",
        "\"dtypes\":\"f64",
        "\"rust",
        "of the case",
    ];
    for at in facts.map(end_of).into_iter().chain([whole.len() - 1]) {
        let mut bytes = whole.clone();
        bytes[at] ^= 1;
        fs::write(&path, bytes).unwrap();
        project.nnparity(REPLAY).expect(1, &["damaged", "1 error"]);
    }
}

#[test]
fn two_cases_never_share_a_file() {
    // The first two names have the same first 24 bits of hash.
    let long = "x".repeat(300);
    let names = ["七帯", "丛席", "up", "UP", &format!("{long}1"), &format!("{long}2")];
    let case = |(size, name)| format!("- {{module_name: ReLU, desc: {name}, input_size: [{size}, 2]}}\n");
    let project = Project::with(&[("specs/a.yaml", &(1..).zip(names).map(case).collect::<String>())]);
    project.write("specs/specs/a.yaml", &case((9, "up")));
    for _ in 0..2 {
        project.nnparity(RECORD).expect(0, &["7 recorded"]);
    }
    let folded: HashSet<_> =
        files(&project).iter().map(|path| path.to_str().unwrap().to_lowercase()).collect();
    assert_eq!(folded.len(), 7);
    project.nnparity(REPLAY).expect(0, &["7 pass"]);
}

#[test]
fn the_next_run_clears_what_an_interrupted_one_left() {
    let project = recorded(LINEAR);
    project.write("rec/.nnparity-unfinished-a1B2c3", "half a file");
    project.write("rec/.gitattributes", "");
    let writer = fs::File::open(project.path("rec")).unwrap();
    writer.lock_shared().unwrap();
    project.nnparity(RECORD).expect(0, &[]);
    assert_eq!(files(&project).len(), 3, "a file that another run is writing must stay");
    writer.unlock().unwrap();
    project.nnparity(RECORD).expect(0, &[]);
    assert_eq!(files(&project).len(), 2);
    assert!(project.path("rec/.gitattributes").exists());
}

#[test]
#[ignore = "needs PyTorch"]
fn a_change_in_an_imported_file_makes_a_recording_stale() {
    let script = "import importlib, pathlib, sys, torch\n\
        sys.path.insert(0, str(pathlib.Path(__file__).parents[1] / 'lib'))\n\
        import far, near, pack.inner\n\
        from .relative import A\n\
        class Faulty(torch.nn.Module):\n  def forward(self, x):\n    import late\n    \
        importlib.import_module('comp' + 'uted')\n    \
        pathlib.Path(__file__).with_name('config.json').read_text()\n    return x + 0\n";
    let imported = [
        ("specs/near.py", "import deep\n"),
        ("specs/deep.py", ""),
        ("specs/pack/__init__.py", ""),
        ("specs/pack/inner.py", "from . import sibling\n"),
        ("specs/pack/sibling.py", ""),
        ("specs/relative.py", "A = 1\n"),
        ("specs/late.py", ""),
        ("specs/computed.py", ""),
        ("specs/config.json", "{}\n"),
        ("lib/far.py", ""),
        ("setup/prelude.py", "import patches\n"),
        ("setup/patches.py", ""),
    ];
    let spec = "- {module_name: Other, script: other.py, input_size: [3]}\n\
                - {module_name: Faulty, script: m.py, input_size: [3]}";
    let project = Project::with(&[
        ("old/specs/a.yaml", spec),
        ("old/specs/m.py", script),
        ("old/specs/unrelated.py", ""),
    ]);
    project.write("old/specs/other.py", "import unrelated\nfrom torch.nn import Tanh as Other\n");
    imported.iter().for_each(|(name, text)| project.write(&format!("old/{name}"), text));
    project
        .nnparity("record old/specs --reference torch:old/setup/prelude.py --out old/rec --jobs 1")
        .expect(0, &["2 recorded"]);

    fs::rename(project.path("old"), project.path("new")).unwrap();
    let write = |name: &str, text: &str| project.write(&format!("new/{name}"), &text.replace('\n', "\r\n"));
    imported.iter().for_each(|(name, text)| write(name, text));
    write("specs/m.py", script);
    write("specs/unrelated.py", "changed = True\n");
    let library = faulty(&[]);
    let replay = || {
        let mut command = project.command(env!("CARGO_BIN_EXE_nnparity"));
        command.env("NNPARITY_PYTHON", "no-python").args(["run", "new/specs", "--filter", "Faulty"]);
        Run::of(command.args(["--reference", "recording:new/rec", "--subject", &library.side]))
    };
    replay().expect(0, &["1 pass"]);
    for (name, text) in imported {
        let shown = name.strip_prefix("specs/").map_or_else(|| format!("../{name}"), str::to_owned);
        write(name, "changed = True\n");
        replay().expect(1, &[&format!("is stale: {shown} has changed")]);
        fs::remove_file(project.path(&format!("new/{name}"))).unwrap();
        replay().expect(1, &[&format!("is stale: {shown} is gone")]);
        write(name, text);
    }
}

#[test]
fn a_parameter_may_be_named_like_an_argument() {
    let script = "import torch\nfrom torch import nn\nclass M(nn.Module):\n    def __init__(self):\n        \
                  super().__init__()\n        self.inputs = nn.ParameterList([nn.Parameter(torch.ones(3))])\n    \
                  def forward(self, x):\n        return x * self.inputs[0]\n";
    let spec = "- {module_name: M, script: m.py, input_size: [2, 3]}";
    let project = Project::with(&[("m.py", script), ("a.yaml", spec)]);
    project.nnparity("run a.yaml").expect(0, &["1 pass"]);
    project.nnparity("record a.yaml --reference native --out rec").expect(0, &["1 recorded"]);
    project.nnparity("run a.yaml --reference recording:rec").expect(0, &["1 pass"]);
}
