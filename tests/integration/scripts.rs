//! `check`, `graph`, `export` and `load` on scripts.

use std::fmt::Write;

use nnparity::{Args, Map, SavedModule, Value};

use crate::support::{Project, Run};

const HOOKS: [(&str, &str); 2] = [
    ("hooks.py", include_str!("../../specs/harness/script/hooks.py")),
    ("hooks.yaml", include_str!("../../specs/harness/script/hooks.yaml")),
];

const NET: &str = "from torch import nn
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(3, 4), nn.Linear(4, 2)
    def forward(self, x):
        return self.second(self.first(x).relu())
";

fn net(keys: &str) -> Project {
    Project::with(&[
        ("net.py", NET),
        ("net.yaml", &format!("- {{module_name: Net, script: net.py, {keys}}}")),
    ])
}

#[test]
fn check_infers_shapes_that_no_memory_could_hold() {
    net("input_size: [1000000, 1000000, 3], expect: {shape: [1000000, 1000000, 2]}")
        .nnparity("check net.yaml")
        .expect(0, &[]);
    net("input_size: [5, 3], expect: {shape: [5, 4]}").nnparity("check net.yaml").expect(1, &["[5, 2]"]);
    net("input_size: [5, 4]").nnparity("check net.yaml").expect(1, &["net.py:7: Linear: "]);
    net("input_size: [3], expect: {nodes: [relu, relu]}")
        .nnparity("check net.yaml")
        .expect(1, &["no `relu` after `relu`"]);
}

#[test]
fn a_misspelt_name_is_refused_with_the_scripts_own() {
    Project::with(&[("net.py", NET), ("net.yaml", "- {module_name: Nett, script: net.py, input_size: [3]}")])
        .nnparity("run net.yaml")
        .expect(2, &["net.yaml:1: nothing knows the module `Nett`; did you mean `Net`?"]);
}

#[test]
fn graph_prints_what_the_chosen_passes_leave() {
    let project = net("input_size: [5, 3]");
    project.nnparity("graph net.yaml").expect(0, &["%self.first.weight: f64[4, 3]", "f64[5, 4] = relu("]);
    project.nnparity("graph net.yaml --passes none").expect(0, &["graph Net.forward(%self, %x)"]);
    project.nnparity("graph net.yaml --passes inlin").expect(2, &["did you mean `inline`?"]);
}

#[test]
fn exported_hooks_give_their_outputs_without_the_script() {
    let project = Project::with(&HOOKS);
    let exported = project.nnparity("export hooks.yaml --out saved");
    exported.expect(0, &[]);
    std::fs::remove_file(project.path("hooks.py")).unwrap();

    let spec: serde_yaml::Value = serde_yaml::from_str(HOOKS[1].1).unwrap();
    let (cases, mut loading) = (spec["cases"].as_sequence().unwrap(), String::new());
    for (case, file) in cases.iter().zip(exported.stdout.lines()) {
        let mut case = case.as_mapping().unwrap().clone();
        case.retain(|key, _| !key.as_str().unwrap().starts_with("constructor"));
        case.insert("load".into(), file.into());
        writeln!(loading, "- {}", serde_json::to_string(&case).unwrap()).unwrap();
    }
    project.write("loading.yaml", &loading);
    project
        .nnparity("run loading.yaml --subject native --reference rust")
        .expect(0, &[&format!("{} pass", cases.len())]);

    for side in ["rust", "native"] {
        let mut module =
            SavedModule::open(project.path(exported.stdout.lines().nth(2).unwrap()), side).unwrap();
        let output = module.call("", Args::new(["a".into()], Map::new()), None);
        assert_eq!(output, Ok(Value::from("outer:inner(bare1)/Outer1")));
    }
}

#[test]
fn a_damaged_or_newer_file_is_refused_with_the_cause() {
    let project = net("input_size: [3]");
    let file = project.nnparity("export net.yaml --out .").expect(0, &[]).stdout.trim().to_owned();
    project.write("load.yaml", &format!("- {{load: {file}, input_size: [3], dtype: [f32, f64]}}"));
    project.nnparity("run load.yaml").expect(0, &["2 pass"]);

    let sound = std::fs::read(project.path(&file)).unwrap();
    let newer = [&sound[..16], &[9], &sound[17..]].concat();
    for (bytes, cause) in
        [(&sound[..999], "checksum"), (&newer, "newer nnparity"), (NET.as_bytes(), "no saved module")]
    {
        std::fs::write(project.path(&file), bytes).unwrap();
        project.nnparity("run load.yaml").expect(2, &["load.yaml:1", cause]);
    }
}

#[test]
fn a_script_reads_the_same_however_it_was_saved_or_says_what_is_wrong() {
    let spec =
        "- {script: m.py, functional_name: f, inputs: [{values: [1]}], expect: {output: {values: [6]}}}";
    let script = "# größe\ndef f(x):\n    if x.dim() == 0:\n        x = x + 1\n    return x * \\\n        2 * len('''a\nb''')\n";
    let project = Project::with(&[("a.yaml", spec)]);
    let run = |bytes: &[u8]| {
        std::fs::write(project.path("m.py"), bytes).unwrap();
        project.nnparity("run a.yaml")
    };
    for text in [script.replace('\n', "\r"), format!("\u{feff}{}", script.replace('\n', "\r\n"))] {
        run(text.as_bytes()).expect(0, &["1 pass"]);
    }
    run(&format!("\u{feff}{script}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
        .expect(0, &["1 pass"]);
    run(&script.chars().map(|c| c as u8).collect::<Vec<_>>())
        .expect(1, &["m.py:1: a byte here is not UTF-8"]);
    for (from, to, said) in [
        ("        x = x", "    x = x", "m.py:3: this is not valid Python: an indented block must follow"),
        ("    return x", "      return x", "m.py:5: this is not valid Python: its indentation fits no block"),
        ("x + 1", "x \u{2212} 1", "m.py:4: this is not valid Python: the character U+2212"),
        ("return x", "return\u{a0}x", "m.py:5: this is not valid Python: the character U+00A0"),
    ] {
        run(script.replace(from, to).as_bytes()).expect(1, &[said]);
    }
}

#[test]
fn save_load_writes_a_file_and_removes_it() {
    let project = net("input_size: [3], save_load: true");
    let run = || {
        let mut command = project.command(env!("CARGO_BIN_EXE_nnparity"));
        command.args(["run", "net.yaml", "--reference", "rust", "--in-process"]);
        Run::of(command.env("TMPDIR", project.path("temporary")))
    };
    run().expect(1, &["`save_load` needs a temporary folder"]);
    std::fs::create_dir(project.path("temporary")).unwrap();
    run().expect(0, &["1 pass"]);
    assert_eq!(std::fs::read_dir(project.path("temporary")).unwrap().count(), 0);
}

#[test]
fn a_part_that_a_script_lacks_is_unsupported() {
    let spec =
        "defaults: {module_name: TransformerEncoderLayer, constructor_args: [4, 2, 6], input_size: [3, 2, 4]}
cases:
  - {desc: whole, mode: eval}
  - {desc: part, mode: eval, call: dropout1}
";
    Project::with(&[("layer.yaml", spec)])
        .nnparity("run layer.yaml --scripted")
        .expect(1, &["1 pass, 1 unsupported", "calling a part of one of PyTorch's own layers"]);
}
