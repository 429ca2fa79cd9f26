//! `lower`, to users' libraries and where it must fail. What must pass is in `specs/harness/script`.

use crate::compile::library;
use crate::support::Project;

const SCRIPT: &str = "
import torch
from torch import nn

class Gain(nn.Module):
    def __init__(self, width, offset):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))
        self.offset = offset

    def forward(self, x):
        return self.weight * x + self.offset

    def bump(self, x):
        x += 1

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.mix, self.gain, self.act, self.idle = nn.Linear(3, 3), Gain(3, offset=0.5), nn.Softplus(), nn.Tanh()

    def forward(self, x):
        return self.act(self.gain(self.mix(x)))

    def bumped(self, x):
        y = x * 2
        self.gain.bump(y)
        return y
";

/// Runs one case of `Net` for each set of keys, and asserts its status and a part of its report.
#[track_caller]
fn expect(project: &Project, options: &str, cases: &[(&str, &str, &str)]) {
    let lines = cases.iter().enumerate().map(|(i, (keys, ..))| format!("  - {{desc: n{i}, {keys}}}\n"));
    let defaults = "defaults: {script: net.py, module_name: Net, input_size: [3], scripted: false}";
    project.write("specs/net.py", SCRIPT);
    project.write("specs/net.yaml", &format!("{defaults}\ncases:\n{}", lines.collect::<String>()));
    let (_, reported) = project.reported(&format!("run specs/net.yaml --reference rust {options}"));
    assert_eq!(reported.len(), cases.len());
    for (found, (keys, status, text)) in reported.iter().zip(cases) {
        assert!(found["status"] == *status && found.to_string().contains(text), "{keys}: {found:#}");
    }
}

fn project_with_backend(source: &str) -> Project {
    let (project, backend) = (Project::with(&[("specs/net.py", SCRIPT)]), library(source, &[]));
    std::fs::copy(backend.side.trim_start_matches("lib:"), project.path("specs/backend.so")).unwrap();
    project
}

#[test]
fn a_port_of_a_submodule_gets_its_arguments_state_and_compile_spec() {
    let with = |flaw| {
        format!("lower: {{at: gain, to: 'lib:backend.so', compile_spec: {{forward: {{flaw: {flaw}}}}}}}")
    };
    expect(
        &project_with_backend("tests/fixtures/sides/backend.cpp"),
        "",
        &[
            (&format!("save_load: true, {}", with("none")), "pass", ""),
            (&with("output"), "mismatch", "this is the subject lowered; as it is it passes"),
            (&with("gradient"), "mismatch", "grad.mix.weight"),
            (&with("no backward"), "pass", "lowered: forward only"),
            (&with("crash"), "crashed", "`gain` on `lib:backend.so`"),
            (
                &format!("dtype: f64, {}", with("none")),
                "unsupported",
                "the backend does not offer the type f64",
            ),
            ("lower: {at: mix, to: 'lib:backend.so'}", "unsupported", "`mix` on `lib:backend.so`"),
        ],
    );
}

#[test]
fn a_kernel_for_one_layer_can_be_a_backend() {
    let project = project_with_backend("examples/c_kernel/softplus.cpp");
    expect(&project, "", &[("lower: {at: act, to: 'lib:backend.so'}", "pass", "")]);
}

#[test]
fn a_lowering_that_cannot_be_checked_does_not_pass() {
    expect(
        &Project::with(&[]),
        "",
        &[
            ("lower: {to: rust, compile_spec: {foward: {}}}", "error", "did you mean `foward`?"),
            (
                "call: bumped, lower: {at: gain, to: rust}",
                "error",
                "`gain.bump` is called, but was not lowered",
            ),
            (
                "call: bumped, lower: {at: gain, to: rust, compile_spec: {bump: {}}}",
                "unsupported",
                "in place",
            ),
            ("lower: {at: idle, to: rust}", "error", "nothing called `idle`"),
            ("lower: {at: gian, to: rust}", "error", "the module has no `gian`"),
            ("lower: {to: ruts}", "error", "did you mean `rust`?"),
        ],
    );
}

#[test]
#[cfg(feature = "native")]
fn the_cpp_reference_delegates_and_can_be_its_own_backend() {
    let case = [("lower: {at: gain, to: native}", "pass", "")];
    for options in ["--subject native", "--subject native --in-process"] {
        expect(&Project::with(&[]), options, &case);
    }
}

#[test]
fn a_compile_spec_that_comes_back_changed_is_a_mismatch() {
    let lower =
        |level| format!("lower: {{at: gain, to: rust, compile_spec: {{forward: {{level: {level}}}}}}}");
    let saving = format!("- {{script: net.py, module_name: Net, input_size: [3], {}}}", lower("'2'"));
    let project = Project::with(&[("net.py", SCRIPT), ("net.yaml", &saving)]);
    let file = project.nnparity("export net.yaml --out saved").expect(0, &[]).stdout.trim().to_owned();

    for (level, code, text) in [
        ("'2'", 0, "1 pass"),
        ("2", 1, "`compile_spec.forward.level` is \"2\" in the file, but 2 in the case"),
    ] {
        project.write("loading.yaml", &format!("- {{load: {file}, input_size: [3], {}}}", lower(level)));
        project.nnparity("run loading.yaml --reference rust").expect(code, &[text]);
    }
}

#[test]
fn a_backend_gets_the_compile_spec_of_the_file() {
    let project = project_with_backend("tests/fixtures/sides/backend.cpp");
    let lower = |flaw| {
        format!(
            "lower: {{at: gain, to: 'lib:specs/backend.so', compile_spec: {{forward: {{flaw: {flaw}}}}}}}"
        )
    };
    let saving =
        format!("- {{script: specs/net.py, module_name: Net, input_size: [3], {}}}", lower("output"));
    project.write("saving.yaml", &saving);
    let file = project.nnparity("export saving.yaml --out saved").expect(0, &[]).stdout.trim().to_owned();
    project.write("loading.yaml", &format!("- {{load: {file}, input_size: [3], {}}}", lower("none")));
    let (_, reported) = project.reported("run loading.yaml --reference rust");
    let differing: Vec<_> =
        reported[0]["mismatches"].as_array().unwrap().iter().map(|it| &it["what"]).collect();
    assert!(
        differing.contains(&&"output".into()) && differing.contains(&&"compile_spec".into()),
        "{reported:#?}"
    );
}
