//! Model files as they lie in a project, with imports and with lines that the subset lacks.

use crate::support::Project;

const MODEL: &str = "import scipy
import torch
from torch import nn

from helpers import doubled

TABLE = scipy.special.gamma(3)


@scipy.decorate
def unused(x):
    yield x


class Net(nn.Module):
    def forward(self, x):
        return doubled(x)

    def scaled(self, x):
        return x * TABLE

    def sample(self, x):
        return torch.multinomial(x, 1)
";

fn project(keys: &str) -> Project {
    Project::with(&[
        ("model.py", MODEL),
        ("helpers.py", "def doubled(x):\n    return x.view(2) * 2\n"),
        ("net.yaml", &format!("- {{module_name: Net, script: model.py, {keys}}}")),
    ])
}

#[test]
fn what_no_case_reaches_stops_nothing() {
    project("inputs: [{values: [1, 2]}], expect: {output: {values: [2, 4]}}")
        .nnparity("run net.yaml")
        .expect(0, &[]);
}

#[test]
fn a_name_whose_statement_was_passed_over_leads_back_to_it() {
    project("input_size: [2], call: scaled")
        .nnparity("run net.yaml")
        .expect(1, &["unsupported", "model.py:20: this needs model.py:1, where `scipy`"]);
}

#[test]
fn a_fault_in_a_neighbour_names_that_file() {
    project("input_size: [3]").nnparity("check net.yaml").expect(1, &["helpers.py:2: "]);
}

#[test]
fn check_lists_every_gap_at_once() {
    project("input_size: [2]").nnparity("check net.yaml").expect(
        0,
        &[
            "model.py:1: `scipy`",
            "model.py:12: `yield x`",
            "model.py:23: `torch` has no attribute `multinomial`",
        ],
    );
}

#[test]
fn a_saved_module_needs_none_of_its_files() {
    let project = project("input_size: [2]");
    let saved = project.nnparity("export net.yaml --out saved").expect(0, &[]).stdout.trim().to_owned();
    ["model.py", "helpers.py"].iter().for_each(|name| std::fs::remove_file(project.path(name)).unwrap());
    let case =
        format!("- {{load: {saved}, inputs: [{{values: [1, 2]}}], expect: {{output: {{values: [2, 4]}}}}}}");
    project.write("net.yaml", &case);
    project.nnparity("run net.yaml").expect(0, &[]);
}

#[test]
fn a_change_in_a_neighbour_makes_a_recording_stale() {
    let project = project("input_size: [2]");
    project.nnparity("record net.yaml --reference native --out recorded").expect(0, &[]);
    project.nnparity("run net.yaml --reference recording:recorded").expect(0, &[]);
    project.write("helpers.py", "def doubled(x):\n    return x + x\n");
    project.nnparity("run net.yaml --reference recording:recorded").expect(1, &["stale"]);
}
