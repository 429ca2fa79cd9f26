//! The exact run, the noise of plain arithmetic, disturbed state, and causes that need a script's own options.

use std::path::Path;

use crate::support::Project;

const MODELS: &str = "\
import torch
from torch import nn

class Wide(nn.Linear):
    def forward(self, x):
        return super().forward(x.float())

class Angles(nn.Module):
    def __init__(self, in_f64):
        super().__init__()
        self.dtype = torch.float64 if in_f64 else torch.float32

    def forward(self, x):
        angles = torch.arange(30000, 30008).to(self.dtype) * 0.7391
        return x * angles.cos().to(x.dtype)

class Branch(nn.Module):
    def __init__(self, gain):
        super().__init__()
        self.gain, self.first, self.second = gain, nn.Linear(8, 8), nn.Linear(8, 8, bias=False)
        nn.init.zeros_(self.second.weight)

    def forward(self, x):
        return x + self.gain * self.second(self.first(x))

class Capped(nn.Module):
    def __init__(self, applies, cap=5.0):
        super().__init__()
        self.cap = cap if applies else 1e9

    def forward(self, x):
        return self.cap * torch.tanh(x / self.cap)

class Shifted(nn.Module):
    def forward(self, x, shift):
        return x + shift

class Outer(nn.Module):
    def __init__(self, gain, shift):
        super().__init__()
        self.gain, self.shift, self.norm, self.shifted = gain, shift, nn.LayerNorm(8, eps=0.1), Shifted()

    def forward(self, x):
        return self.shifted(self.norm(x * self.gain), torch.full((8,), self.shift))
";

/// The subject's and the reference's arguments are given apart, so one class can be both right and wrong.
fn project(module: &str, subject: &str, reference: &str, keys: &str) -> Project {
    let arguments = format!("constructor_args: [{subject}], cpp_constructor_args: [{reference}]");
    let case = format!("- {{script: m.py, module_name: {module}, {arguments}, input_size: [4, 8], {keys}}}");
    Project::with(&[("m.py", MODELS), ("a.yaml", &case)])
}

fn the_exact_run_is_exact(sides: &str) {
    let run = format!("run a.yaml {sides}");
    project("Angles", "true", "false", "dtype: [f64, f32]").nnparity(&run).expect(0, &["2 pass"]);
    project("Wide", "8, 8", "8, 8", "dtype: f32").nnparity(&run).expect(0, &["1 pass"]);
    project("Wide", "8, 8", "8, 8", "").nnparity(&run).expect(0, &["1 pass", "the case ran in f32"]);
}

fn causes_are_true(sides: &str) {
    let run = format!("run a.yaml {sides}");
    let scaled = ["first divergence: norm:in", "norm:in is the reference's times a constant factor, 3.0"];
    project("Outer", "3.0, 1.0", "1.0, 1.0", "dtype: f32").nnparity(&run).expect(1, &scaled);
    project("Outer", "1.0, 2.0", "1.0, 1.0", "dtype: f32")
        .nnparity(&run)
        .expect(1, &["divergence: shifted:args"]);
    let both = [
        "with cap so large that it has no effect",
        "this fits too: matches the reference with applies=false",
    ];
    project("Capped", "false", "true", "dtype: f32").nnparity(&run).expect(1, &both);
}

#[test]
fn a_graph_has_a_true_exact_result_and_true_causes() {
    the_exact_run_is_exact("");
    causes_are_true("");
}

#[test]
#[ignore = "needs PyTorch"]
fn pytorch_has_a_true_exact_result_and_true_causes() {
    the_exact_run_is_exact("--subject torch --reference torch --jobs 1");
    causes_are_true("--subject torch --reference torch --jobs 1");
}

#[test]
fn a_zero_branch_shows_live_and_in_a_recording() {
    for (gain, code, words) in [("1.0", 0, "1 pass"), ("2.0", 1, "with the state disturbed")] {
        let project = project("Branch", gain, "1.0", "state: reference, no_grad: true");
        project.nnparity("run a.yaml").expect(code, &[words]);
        project.nnparity("record a.yaml --reference native --out rec").expect(0, &["1 recorded"]);
        project.nnparity("run a.yaml --reference recording:rec").expect(code, &[words]);
    }
}

#[test]
#[ignore = "needs PyTorch"]
fn pytorch_as_the_reference_tells_fair_kernels_from_wrong_ones() {
    let spec = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/verdicts/kernels.yaml");
    let run = format!("run {spec:?} --subject torch --reference torch --jobs 1");
    Project::with(&[]).nnparity(&run).expect(0, &[" pass, ", " expected_mismatch"]);
}
