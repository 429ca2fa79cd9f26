//! The `torch` side, as a user meets it.

use std::collections::HashSet;

use crate::support::{Project, Run};

const BOTH: &str = "run a.yaml --subject torch --reference torch --jobs 1";
const RELU: &str = "- {module_name: ReLU, input_size: [3]}\n";

fn with_python(project: &Project, python: &str) -> Run {
    let mut command = project.command(env!("CARGO_BIN_EXE_nnparity"));
    Run::of(command.args(BOTH.split(' ')).env("NNPARITY_PYTHON", python))
}

/// Each case's status and message.
fn outcomes(project: &Project, line: &str) -> Vec<(String, String)> {
    let text = |value: &serde_json::Value| value.as_str().unwrap_or_default().to_owned();
    project.reported(line).1.iter().map(|case| (text(&case["status"]), text(&case["message"]))).collect()
}

#[test]
fn a_missing_python_says_what_to_install() {
    let project = Project::with(&[("a.yaml", RELU)]);
    for python in ["no-such-python", "./a.yaml"] {
        with_python(&project, python).expect(2, &[python, "pip install torch", "NNPARITY_PYTHON"]);
    }
}

#[test]
#[ignore = "needs PyTorch"]
fn a_missing_torch_says_what_to_install() {
    let project = Project::with(&[("a.yaml", RELU), ("broken/torch.py", "import absent_library")]);
    let mut command = project.command(env!("CARGO_BIN_EXE_nnparity"));
    let run = Run::of(command.args(BOTH.split(' ')).env("PYTHONPATH", "broken"));
    run.expect(2, &["cannot import PyTorch", "absent_library", "-m pip install torch"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn a_prelude_that_fails_stops_the_run() {
    let project = Project::with(&[("a.yaml", RELU), ("first.py", "\n1 / 0\n")]);
    project.nnparity("run a.yaml --subject torch:absent.py").expect(2, &["`absent.py` is not a file"]);
    project.nnparity("run a.yaml --subject torch:first.py").expect(2, &["line 2", "ZeroDivisionError"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn catches_bugs_planted_by_a_prelude() {
    let prelude = "
import torch
from torch import nn
nn.Tanh.forward = lambda self, x: x.tanh().detach() + x - x.detach()
nn.Sigmoid.forward = lambda self, x: x.sigmoid_()
nn.PReLU.forward = lambda self, x: torch.prelu(x, self.weight.detach())
nn.Flatten.forward = lambda self, x: x.as_strided((2, 3), (3, 1))
";
    let spec = "
defaults: {input_size: [2, 3]}
cases:
  - {module_name: Tanh}
  - {module_name: Sigmoid}
  - {module_name: PReLU, inputs: [{values: [-1, 2]}]}
  - {module_name: Flatten, layout: [transposed, contiguous]}
";
    let project = Project::with(&[("a.yaml", spec), ("bugs.py", prelude)]);
    let (_, cases) = project.reported("run a.yaml --subject torch:bugs.py --reference torch --jobs 1");
    let first: Vec<_> = cases.iter().map(|case| case["mismatches"][0]["what"].as_str()).collect();
    assert_eq!(first, [Some("grad.inputs.0"), Some("inputs.0"), Some("grad.weight"), Some("output"), None]);
    assert_eq!(cases[4]["status"], "pass");
}

#[test]
#[ignore = "needs PyTorch"]
fn runs_classes_factories_and_functions_of_a_script() {
    let script = "
import dataclasses, os, torch
from torch import nn
from neighbour import WIDTH

with open('imports.log', 'a') as log:
    print(os.getpid(), file=log)

@dataclasses.dataclass
class Result:
    doubled: torch.Tensor
    cache: object

class Doubler(nn.Module):
    def forward(self, x):
        return {'result': Result(2 * x, object()), 'count': len(x)}

class ReLU(nn.Module):
    def forward(self, x):
        return -x

def tied():
    model = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.Dropout(), nn.Linear(WIDTH, WIDTH))
    model[2].weight = model[0].weight
    return model.eval()

def sizes():
    return {'in_features': WIDTH, 'out_features': 2}

def batch():
    return torch.randn(4, WIDTH)

def classes():
    return torch.randint(WIDTH, (4,))
";
    let spec = "
defaults: {script: models/net.py, scripted: false}
cases:
  - module_name: Doubler
    inputs: [{values: [1, 2]}]
    expect: {output: {result: {doubled: {values: [2, 4]}, cache: null}, count: 2}}
  - {module_name: ReLU, inputs: [{values: [1]}], expect: {output: {values: [-1]}}}
  - {constructor: tied, input_fn: batch, dtype: f32}
  - {module_name: Linear, constructor_args_fn: sizes, input_fn: batch, expect: {shape: [4, 2]}}
  - {module_name: CrossEntropyLoss, input_fn: batch, target_fn: classes}
  - {functional_name: cumsum, inputs: [{values: [1, 2]}, 0], expect: {output: {values: [1, 3]}}}
";
    let project = Project::with(&[
        ("a.yaml", spec),
        ("models/net.py", script),
        ("models/neighbour.py", "WIDTH = 3"),
        ("random.py", "raise SystemExit('the current folder hides the standard library')"),
    ]);
    project.nnparity(BOTH).expect(0, &["6 cases: 6 pass"]);
    let importers = project.read("imports.log");
    let workers: HashSet<_> = importers.lines().collect();
    assert!(workers.len() == importers.lines().count() && workers.len() <= 3, "{importers}");
    assert!(!project.path("models/__pycache__").exists());
}

#[test]
#[ignore = "needs PyTorch"]
fn scripts_in_two_folders_each_see_their_own_neighbours() {
    let script = "def scaled(x):\n    from settings import SCALE\n    return x * SCALE\n";
    let spec = "
defaults: {functional_name: scaled, inputs: [{values: [1]}], scripted: false}
cases:
  - {desc: first, script: a/net.py, expect: {output: {values: [2]}}}
  - {desc: second, script: b/net.py, expect: {output: {values: [3]}}}
  - {desc: first_again, script: a/net.py, expect: {output: {values: [2]}}}
";
    let settings = [("a/settings.py", "SCALE = 2"), ("b/settings.py", "SCALE = 3")];
    let files = [("a.yaml", spec), ("a/net.py", script), ("b/net.py", script), settings[0], settings[1]];
    Project::with(&files).nnparity(BOTH).expect(0, &["3 cases: 3 pass"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn a_mistake_in_a_script_is_no_rejection_and_shows_its_traceback() {
    // With the `*` import, only Python can tell which names the script lacks.
    let script = "
import sys, torch
from math import *
def misspelt(x):
    return x.relou()

def leaves(x):
    sys.exit(0)

def opaque(x):
    return torch.distributions.Normal(x, 1)

def refuses(x):
    raise ValueError('too short')
";
    let spec = "
defaults: {script: net.py, input_size: [3], raises: true, scripted: false}
cases:
  - {functional_name: misspelt}
  - {functional_name: leaves}
  - {functional_name: opaque, raises: false}
  - {functional_name: refuse}
  - {functional_name: relu, script: broken.py}
  - {functional_name: refuses}
";
    let project =
        Project::with(&[("a.yaml", spec), ("net.py", script), ("broken.py", "import absent_library")]);
    let outcomes = outcomes(&project, BOTH);
    let said = ["line 5, in misspelt", "SystemExit", "Normal", "did you mean `refuses`?", "absent_library"];
    for ((status, message), text) in outcomes.iter().zip(said) {
        assert!(status == "error" && message.contains(text), "{text:?} is not in: {message}");
        assert!(!message.contains("nnparity_worker"), "{message}");
    }
    assert_eq!(outcomes[5].0, "pass");
}

#[test]
#[ignore = "needs PyTorch"]
fn a_rejection_by_a_layer_takes_one_line() {
    let project =
        Project::with(&[("a.yaml", "- {module_name: Linear, constructor_args: [2, 2], input_size: [1, 3]}")]);
    let run = project.nnparity(BOTH);
    run.expect(1, &["RuntimeError: mat1 and mat2 shapes cannot be multiplied"]);
    assert!(!run.stdout.contains("Traceback"), "{}", run.stdout);
}
