//! `nnparity emit` and the side `files:DIR`.

use std::fs;
use std::path::PathBuf;

use crate::support::{Project, Run};

const IDENTITY: &str = "- {module_name: Identity, input_size: [2, 3]}\n";

struct Emitted(Project, PathBuf);

impl Emitted {
    fn of(spec: &str) -> Self {
        let project = Project::with(&[("a.yaml", spec)]);
        let folder = project.path(project.nnparity("emit a.yaml --out cases").expect(0, &[]).stdout.trim());
        Self(project, folder)
    }

    /// Answers with one of the case's own files, as Identity would.
    fn copy(&self, given: &str, answer: &str) {
        fs::copy(self.1.join(given), self.1.join("answer").join(answer)).unwrap();
    }

    fn write(&self, answer: &str, bytes: &[u8]) {
        fs::write(self.1.join("answer").join(answer), bytes).unwrap();
    }

    fn run(&self) -> Run {
        self.0.nnparity("run a.yaml --subject files:cases")
    }
}

#[test]
fn an_answer_is_judged_forward_and_backward() {
    let case = Emitted::of(IDENTITY);
    case.run().expect(1, &["error: ", "there is no answer"]);
    case.copy("inputs.0.npy", "output.npy");
    case.run().expect(0, &["1 pass", "forward only"]);
    case.copy("inputs.0.npy", "grad.inputs.0.npy");
    case.run().expect(1, &["mismatch", "grad.inputs.0"]);
    case.copy("grad_output.0.npy", "grad.inputs.0.npy");
    assert!(!case.run().expect(0, &["1 pass"]).stdout.contains("forward only"));
}

#[test]
fn a_raw_answer_must_have_the_size_that_was_asked_for() {
    let case = Emitted::of(IDENTITY);
    let given = fs::read(case.1.join("inputs.0.npy")).unwrap();
    case.write("output.bin", &given[given.len() - 20..]);
    case.run().expect(1, &["output.bin has 20 bytes, but f32 of the shape [2, 3] takes 24"]);
    case.write("output.bin", &given[given.len() - 24..]);
    case.run().expect(0, &["1 pass"]);
    case.copy("inputs.0.npy", "output.npy");
    case.run().expect(1, &["holds `output` twice"]);
}

#[test]
fn a_misspelt_answer_is_an_error() {
    let case = Emitted::of(IDENTITY);
    case.copy("inputs.0.npy", "output.npy");
    case.copy("inputs.0.npy", "grad.input.0.npy");
    case.run().expect(1, &["did you mean `grad.inputs.0`?"]);
}

#[test]
fn an_answer_serves_only_the_case_that_it_was_written_for() {
    let case = Emitted::of(IDENTITY);
    case.copy("inputs.0.npy", "output.npy");
    case.0.nnparity("emit a.yaml --out cases").expect(0, &[]);
    case.run().expect(0, &["1 pass"]);
    case.0.write("a.yaml", &IDENTITY.replace("[2, 3]", "[3, 2]"));
    case.run().expect(1, &["was emitted for the case as it is now"]);
    case.0.nnparity("emit a.yaml --out cases").expect(0, &[]);
    case.run().expect(1, &["there is no answer"]);
    assert!(case.1.join("answer.old1/output.npy").exists(), "the earlier answer is kept");
    fs::write(case.1.join("case.json"), "{").unwrap();
    case.run().expect(1, &["case.json must be emitted again"]);
}

#[test]
fn each_step_has_its_own_files() {
    let case =
        Emitted::of("- {module_name: Identity, input_size: [4], steps: 2, no_grad: true, dtype: bf16}");
    case.copy("step1.inputs.0.npy", "step1.output.npy");
    case.copy("step1.inputs.0.npy", "step2.output.npy");
    case.run().expect(1, &["mismatch"]);
    case.copy("step2.inputs.0.npy", "step2.output.npy");
    case.run().expect(0, &["1 pass"]);
}

#[test]
fn the_reference_stays_live_and_names_the_cause() {
    let case =
        Emitted::of("- {functional_name: leaky_relu, input_size: [40], kwargs: {negative_slope: 0.2}}");
    case.copy("inputs.0.npy", "output.npy");
    case.run().expect(1, &["cause:", "negative_slope"]);
}

#[test]
fn a_port_can_refuse_a_case() {
    let case = Emitted::of("- {functional_name: softmax, input_size: [3], kwargs: {dim: 4}, raises: true}");
    case.run().expect(1, &["error: "]);
    case.write("rejected.txt", b"no such axis");
    case.run().expect(0, &["1 pass"]);
    case.0.nnparity("run a.yaml --reference files:cases").expect(2, &["can only be the subject"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn a_whole_model_is_answered_step_by_step() {
    let project = Project::with(&[
        ("a.yaml", "- transformers: mistral"),
        ("decoder.py", include_str!("../fixtures/models/decoder.py")),
        ("answer.py", include_str!("../fixtures/models/answer.py")),
    ]);
    let only = "a.yaml --filter mistral_cached --filter mistral_long";
    project.nnparity(&format!("emit {only} --out cases")).expect(0, &[]);
    let run = |mistakes: &str| {
        let mut python = project.command(std::env::var_os("NNPARITY_PYTHON").unwrap_or("python3".into()));
        Run::of(python.args(["answer.py", "cases"]).env("MISTAKES", mistakes)).expect(0, &[]);
        project.nnparity(&format!("run {only} --subject files:cases"))
    };
    run("").expect(0, &["3 pass"]);
    run("window").expect(1, &["`sliding_window` is one too wide"]);
}
