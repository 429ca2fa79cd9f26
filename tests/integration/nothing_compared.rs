//! Cases that any subject would pass, and what a spec writes out that a subject cannot be held to.

use crate::support::Project;

const MODELS: &str = "\
import torch
from torch import nn

class Scaled(nn.Module):
    def __init__(self):
        super().__init__()
        self.variance = nn.Parameter(torch.ones(16))
        self.out = nn.Linear(16, 16)

    def forward(self, x):
        return self.out(x / self.variance.sqrt())

class Silent(nn.Module):
    def forward(self, x):
        return None

class Sliced(nn.Module):
    def forward(self, x):
        return x[:0]
";

fn status_and_reason(case: &str) -> [String; 2] {
    let project = Project::with(&[("m.py", MODELS), ("a.yaml", &format!("- {{{case}}}"))]);
    let (_, cases) = project.reported("run a.yaml");
    ["status", "reason"].map(|field| cases[0][field].as_str().unwrap_or_default().to_owned())
}

#[test]
fn a_case_with_no_number_to_compare_says_what_to_change() {
    for (module, advice) in [("Scaled", "`state: reference`"), ("Silent", "`call`"), ("Sliced", "is empty")] {
        let [status, reason] =
            status_and_reason(&format!("module_name: {module}, script: m.py, input_size: [4, 16]"));
        assert!(status == "inconclusive" && reason.contains(advice), "{module}: {status}: {reason}");
    }
}

#[test]
fn the_advice_makes_such_a_case_pass() {
    let case = "module_name: Scaled, script: m.py, input_size: [4, 16], state: reference";
    assert_eq!(status_and_reason(case)[0], "pass");
}

#[test]
fn a_case_that_asks_for_nan_or_for_nothing_passes() {
    for case in ["inputs: [{values: [.nan]}]", "input_size: [0, 3]"] {
        assert_eq!(status_and_reason(&format!("module_name: Tanh, {case}"))[0], "pass", "{case}");
    }
}
