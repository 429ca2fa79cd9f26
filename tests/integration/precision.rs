//! Ports in Python with a coarser arithmetic: against PyTorch, the C++ reference and recordings.

use crate::support::Project;

const PORT: &str = "
import numpy as np
import torch

PRECISION = DECLARED

def Linear(input, weight, bias):
    input, weight = (torch.from_numpy(x[..., :KEPT]).bfloat16() for x in (input, weight))
    return (input @ weight.T).float() + torch.from_numpy(bias)
";
const SPEC: &str = "- {module_name: Linear, constructor_args: [256, 64], input_size: [16, 256]}";

fn project(declared: &str, kept: &str) -> Project {
    Project::with(&[("a.yaml", SPEC), ("port.py", &PORT.replace("DECLARED", declared).replace("KEPT", kept))])
}

#[test]
#[ignore = "needs PyTorch"]
fn a_precision_holds_with_every_reference() {
    let (right, wrong, undeclared) =
        (project("'bf16'", "256"), project("'bf16'", "255"), project("None", "256"));
    right.nnparity("record a.yaml --reference torch --out recorded").expect(0, &[]);
    let recording = format!("recording:{}", right.path("recorded").display());
    for reference in ["torch", "native", "rust", &recording] {
        let line = format!("run a.yaml --subject python:port.py --reference {reference}");
        right.nnparity(&line).expect(0, &["1 pass"]);
        wrong.nnparity(&line).expect(1, &["1 mismatch"]);
        undeclared.nnparity(&line).expect(1, &["set `precision: bf16`"]);
    }
    project("'fp16'", "256")
        .nnparity("run a.yaml --subject python:port.py")
        .expect(2, &["`PRECISION` is 'fp16'"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn a_precision_holds_for_the_bundled_models() {
    let coarse = "
import numpy as np
import decoder

PRECISION = 'f16'

class mistral(decoder.mistral):
    def norm(self, x, name):
        return super().norm(x, name).astype(np.float16).astype(np.float32)
";
    let project =
        Project::with(&[("port.py", coarse), ("decoder.py", include_str!("../fixtures/models/decoder.py"))]);
    let line = "run --models --subject python:port.py";
    project.nnparity(line).expect(0, &["20 pass"]);
    project.write("port.py", &coarse.replace("'f16'", "None"));
    project.nnparity(line).expect(1, &["set `precision: f16`"]);
}

#[test]
fn a_gguf_file_that_cannot_be_used_is_named() {
    let spec = "- {module_name: Linear, constructor_args: [2, 2], input_size: [2], quantized: weights.gguf}";
    let project = Project::with(&[("a.yaml", spec)]);
    project.nnparity("run a.yaml").expect(2, &["a.yaml:1", "there is no file"]);
    let whole = include_bytes!("../fixtures/checkpoints/quantised.gguf");
    std::fs::write(project.path("weights.gguf"), &whole[..whole.len() / 2]).unwrap();
    project.nnparity("run a.yaml").expect(1, &["weights.gguf", "convert or download it again"]);
    project.nnparity("record a.yaml --out recorded").expect(1, &["has no recording"]);
}
