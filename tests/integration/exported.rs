//! The side `onnx:FILE.onnx`.

use crate::support::{Project, Run};

const SPEC: &str =
    "- {module_name: Net, script: net.py, state: {file: weights.safetensors}, input_size: [16, 4]}";

#[test]
#[ignore = "needs PyTorch"]
fn an_export_is_held_against_its_module() {
    let project =
        Project::with(&[("a.yaml", SPEC), ("net.py", include_str!("../fixtures/pytorch/exported.py"))]);
    let mut python = project.command(std::env::var_os("NNPARITY_PYTHON").unwrap_or("python3".into()));
    Run::of(python.arg("net.py")).expect(0, &[]);
    let run =
        |file: &str| project.nnparity(&format!("run a.yaml --reference torch --subject onnx:{file}.onnx"));
    for exporter in ["dynamo", "traced"] {
        run(&format!("{exporter}_none")).expect(0, &["1 pass", "forward only"]);
        run(&format!("{exporter}_tanh")).expect(1, &["first divergence: body.1", "approximate=\"tanh\""]);
    }
    project.write("a.yaml", &SPEC.replace("[16, 4]", "[3, 4]"));
    run("dynamo_none").expect(1, &["has the shape [16, 4], and the case gives [3, 4]", "dynamic axes"]);
    project.write("a.yaml", &SPEC.replace("state: {file: weights.safetensors}, ", ""));
    run("dynamo_none").expect(1, &["it has weights of its own"]);
    project.write("damaged.onnx", "not a model");
    run("damaged").expect(2, &["cannot load damaged.onnx", "export or download it again"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn a_missing_runtime_is_named() {
    let project = Project::with(&[("a.yaml", "- {module_name: ReLU, input_size: [2]}"), ("a.onnx", "")]);
    project.write("hidden/onnxruntime.py", "raise ImportError('not here')");
    let mut command = project.command(env!("CARGO_BIN_EXE_nnparity"));
    Run::of(command.args(["run", "a.yaml", "--subject", "onnx:a.onnx"]).env("PYTHONPATH", "hidden"))
        .expect(2, &["cannot import ONNX Runtime", "pip install onnxruntime"]);
}
