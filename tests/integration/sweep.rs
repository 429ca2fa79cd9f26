//! `nnparity sweep` and `run --shrink`

use crate::compile::library;
use crate::support::{Project, Run};

const KERNEL: &str = include_str!("../../examples/c_kernel/softplus.c");

fn pasted(run: &Run) -> &str {
    let yaml = &run.stdout[run.stdout.find("---\n").expect("a case is printed")..];
    yaml.split("\n\n").next().unwrap()
}

#[test]
fn a_finding_fails_again_when_pasted_and_can_be_excused() {
    let project = Project::with(&[
        ("typo.c", &KERNEL.replace("\"beta\"", "\"Beta\"")),
        ("known.yaml", "- {cases: Softplus_sweep*_beta_*, reason: It ignores beta.}"),
        (
            "big.yaml",
            "- {module_name: Softplus, constructor_args: [3, 30], input_size: [4, 9], layout: offset}",
        ),
    ]);
    let kernel = library(project.path("typo.c"), &[]);
    let sides = format!("--subject {} --reference rust", kernel.side);

    let (run, cases) = project.reported(&format!("sweep nn.Softplus --draws 30 --seed 7 {sides}"));
    run.expect(1, &["trigger: only with beta", "never read `beta`", "30 cases"]);
    assert_eq!(cases.len(), 30);
    project.write("specs/pasted.yaml", pasted(&run));
    project.nnparity(&format!("run {sides}")).expect(1, &["1 case: 1 mismatch"]);
    project.nnparity("run").expect(0, &["1 case: 1 pass"]);

    let excused = project.nnparity(&format!("sweep --draws 30 --seed 7 --known known.yaml {sides}"));
    excused.expect(0, &["It ignores beta.", "unsupported: a side does not offer"]);

    let shrunk = project.nnparity(&format!("run big.yaml --shrink {sides}"));
    shrunk.expect(1, &["trigger: only with beta > 1", "constructor_args: [2]", "{shape: [1, 1]}"]);
    project.write("specs/pasted.yaml", pasted(&shrunk));
    project.nnparity(&format!("run {sides}")).expect(1, &["1 case: 1 mismatch"]);

    project.nnparity(&format!("sweep ReLU {sides}")).expect(1, &["does not offer `ReLU`"]);
    project.nnparity(&format!("sweep ReLU --allow-unsupported {sides}")).expect(1, &["nothing was compared"]);
}

#[test]
fn the_seed_alone_decides_the_draws() {
    let project = Project::with(&[]);
    let names = |flags: &str| {
        let (run, cases) = project.reported(&format!("sweep Conv2d embedding --draws 10 {flags}"));
        run.expect(0, &["20 cases: 20 pass"]);
        cases.iter().map(|case| case["name"].to_string()).collect::<Vec<_>>()
    };
    let first = names("--jobs 1");
    assert_eq!(first, names("--jobs 3"));
    assert_ne!(first, names("--seed 1"));
}

#[test]
fn a_name_of_ones_own_starts_from_ones_own_specs() {
    let script = "import torch\nfrom torch import nn\n\nclass Gate(nn.Module):\n    def __init__(self, width: int):\n        \
        super().__init__()\n        self.mix = nn.Linear(width, width)\n\n    def forward(self, x):\n        \
        return x * torch.sigmoid(self.mix(x))\n";
    let spec =
        "- {module_name: Gate, script: gate.py, constructor_args: [4], input_size: [3, 4], scripted: false}";
    let project = Project::with(&[("specs/gate.py", script), ("specs/gate.yaml", spec)]);
    project.nnparity("sweep Gate --draws 3").expect(0, &["3 cases: 3 pass"]);
    project.nnparity("sweep Gat").expect(2, &["did you mean `Gate`?"]);
    project.nnparity("sweep ReLU --reference recording:rec").expect(2, &["give a live --reference"]);
}
