//! Models whose weights are large enough to be shared between processes.

use crate::support::{Project, Run};

#[test]
#[ignore = "needs PyTorch"]
fn many_large_tensors_need_few_descriptors_and_no_large_files() {
    let model = "
import torch
class Many(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weights = torch.nn.ParameterList(torch.full([2**15], i, dtype=torch.float64) for i in range(80))
    def forward(self, x):
        return torch.stack([weight[-1] for weight in self.weights]) * x
";
    let spec = "- {script: m.py, module_name: Many, state: reference, input_size: [80], no_grad: true, scripted: false}";
    let project = Project::with(&[("m.py", model), ("a.yaml", spec)]);
    for limit in ["-n 64", "-f 4000"] {
        let line =
            format!("ulimit {limit} && exec \"$0\" run a.yaml --subject torch --reference torch --jobs 1");
        let mut shell = project.command("sh");
        Run::of(shell.args(["-c", &line, env!("CARGO_BIN_EXE_nnparity")])).expect(0, &["1 pass"]);
    }
}
