use ndarray::Array2;

use super::*;

const SCRIPT: &str = "from torch import nn
class Gate(nn.Module):
    def __init__(self):
        super().__init__()
        self.act = nn.Tanh()
    def forward(self, x):
        return self.act(x * 2)
class Tanh(nn.Module):
    def forward(self, x):
        return -x
def doubled(x):
    return x * 2
";

/// The verdict on a port that offers one module.
fn with_port(case: &str, name: &'static str, forward: fn(f32) -> f32) -> Verdict {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("gate.py");
    std::fs::write(&script, SCRIPT).unwrap();
    let port =
        move || Port::new("test").forward(name, move |cx| Ok(cx.input::<Array2<f32>>(0)?.mapv(forward)));
    verdict(&format!("{case}, script: {script:?}, input_size: [3, 4]"), port)
}

#[test]
fn a_port_of_the_scripts_class_is_what_is_tested() {
    assert_eq!(with_port("module_name: Gate", "Gate", |x| (x * 2.0).tanh()).status, Status::Pass);
    assert_eq!(with_port("module_name: Gate", "Gate", f32::tanh).status, Status::Mismatch);
}

#[test]
fn a_built_in_module_never_replaces_the_scripts_class() {
    assert_eq!(with_port("module_name: Tanh", "Tanh", |x| -x).status, Status::Pass);
}

#[test]
fn a_port_of_the_layers_is_called_for_each() {
    assert_eq!(with_port("module_name: Gate", "Tanh", f32::tanh).status, Status::Pass);
    let wrong = with_port("module_name: Gate", "Tanh", f32::sin);
    assert_eq!((wrong.status, wrong.first_divergence.as_deref()), (Status::Mismatch, Some("act")));
}

#[test]
fn a_port_that_runs_no_part_does_not_pass() {
    assert_says(
        &with_port("module_name: Gate", "ReLU", f32::tanh),
        Status::Unsupported,
        "neither this layer",
    );
    assert_says(
        &with_port("functional_name: doubled", "ReLU", f32::tanh),
        Status::Unsupported,
        "nor anything",
    );
}
