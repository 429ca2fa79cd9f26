//! Optimisers, schedules and whole training loops, and the orders that sorting leaves open.

use crate::support::Project;

fn run(case: &str) -> crate::support::Run {
    Project::with(&[("case.yaml", case)]).nnparity("run case.yaml")
}

#[test]
fn a_parameter_is_judged_by_its_change() {
    // The decay moves the parameter by 1e-5 of its size, and is 1% of the step.
    run("- {module_name: AdamW, constructor_args: {weight_decay: 0}, cpp_constructor_args: {}, input_size: [16, 16], dtype: f32}")
        .expect(1, &["mismatch", "weight_decay"]);
    run("- {module_name: AdamW, input_size: [16, 16], dtype: f32, steps: 20}").expect(0, &[]);
}

#[test]
fn steps_are_those_worked_out_by_hand() {
    run("
- module_name: SGD
  constructor_args: {lr: 0.5, momentum: 0.5}
  state: {param: {values: [1]}}
  inputs: [{values: [2]}]
  steps: 2
  expect: {output: {values: [-1.5]}}
- {module_name: ExponentialLR, constructor_args: [8, 0.5], steps: 3, expect: {output: 2.0}}
- {functional_name: clip_grad_norm_, inputs: [[{values: [3]}, {values: [4]}], 1], expect: {output: {values: 5}}}
")
    .expect(0, &["3 pass"]);
}

#[test]
fn a_step_that_rounding_undoes_proves_nothing() {
    let sgd = |lr| {
        run(&format!(
            "- {{module_name: SGD, constructor_args: [{lr}], state: {{param: {{values: [1, -2]}}}}, input_size: [2], dtype: f32}}"
        ))
    };
    sgd("1e-10").expect(1, &["inconclusive", "Raise `lr`"]);
    sgd("0").expect(0, &["1 pass"]);
}

#[test]
#[ignore = "needs Python"]
fn a_rate_may_be_a_tensor_with_no_axis() {
    let run = |rate: &str| {
        let port = format!(
            "
import numpy as np

class ExponentialLR:
    def __init__(self, lr, gamma): pass
    def __call__(self): return np.array({rate})
"
        );
        let case = "- {module_name: ExponentialLR, constructor_args: [0.1, 0.5], dtype: f32, steps: 1}";
        Project::with(&[("port.py", &port), ("case.yaml", case)])
            .nnparity("run case.yaml --subject python:port.py")
    };
    run("0.1, np.float32").expect(0, &["1 pass"]);
    run("0.1001, np.float32").expect(1, &["mismatch"]);
}

#[test]
fn a_sweep_takes_a_name_with_its_package() {
    Project::with(&[]).nnparity("sweep torch.fft.rfft optim.SGD --draws 3").expect(0, &["6 pass"]);
}

const ADAM: &str = "
import numpy as np

class AdamW:
    def __init__(self, param):
        self.param, self.mean, self.square, self.step = param.copy(), 0, 0, 0

    def __call__(self, grad):
        self.step += 1
        self.param *= np.float32(1 - 1e-5)
        self.mean = 0.9 * self.mean + 0.1 * grad
        self.square = 0.999 * self.square + 0.001 * grad * grad
        first, second = 1 - 0.9**self.step, 1 - 0.999**self.step
        self.param -= 1e-3 * self.mean / first / (np.sqrt(self.square / second) + 1e-8)
        return self.param
";

#[test]
#[ignore = "needs Python"]
fn the_usual_mistakes_in_adam_are_caught_by_the_bundled_cases_and_named() {
    let run = |port: &str| {
        let filters = "--filter AdamW_default --filter AdamW_tiny_gradient_f32";
        Project::with(&[("port.py", port)])
            .nnparity(&format!("run --bundled --subject python:port.py {filters}"))
    };
    run(ADAM).expect(0, &["2 pass"]);
    for (right, wrong, cause) in [
        ("second) + 1e-8)", "second + 1e-8))", "eps is added under the square root"),
        (
            "(np.sqrt(self.square / second) + 1e-8)",
            "(np.sqrt(self.square) + 1e-8) * second**0.5",
            "before the bias",
        ),
        ("self.mean / first", "self.mean", "exp_avg has no bias correction"),
        ("self.param *= np.float32(1 - 1e-5)", "grad = grad + 0.01 * self.param", "as Adam"),
        ("1 - 1e-5", "1", "weight_decay"),
    ] {
        run(&ADAM.replace(right, wrong)).expect(1, &["mismatch", cause]);
    }
}

const TOP: &str = "
import numpy as np

def topk(input, k):
    # Of equal elements, the last comes first.
    indices = np.argsort(input, kind='stable')[::-1][:k]
    return input[indices], indices
";

#[test]
#[ignore = "needs Python"]
fn equal_elements_may_come_in_any_order_but_each_only_once() {
    let run = |port: &str| {
        let case = "- {functional_name: topk, inputs: [{values: [2, 5, 2, 5, 2, 0]}, 3]}";
        Project::with(&[("port.py", port), ("case.yaml", case)])
            .nnparity("run case.yaml --subject python:port.py")
    };
    run(TOP).expect(0, &[]);
    for wrong in ["np.array([1, 1, 0])", "np.array([1, 3, 5])", "np.array([1, 0, 3])"] {
        run(&TOP.replace("], indices", &format!("], {wrong}"))).expect(1, &["output.1"]);
    }
}

#[test]
#[ignore = "needs PyTorch"]
fn pytorch_takes_exact_steps_too() {
    let case =
        "- {each: [SGD, Adam, NAdam], input_size: [3], dtype: [f32, bf16], options: {lr: 0.25}, steps: 2}";
    let run = Project::with(&[("case.yaml", case)]).nnparity("run case.yaml --reference torch");
    assert!(!run.expect(0, &[]).stdout.contains("cannot run this case in f64"), "{}", run.stdout);
}

#[test]
#[ignore = "needs PyTorch"]
fn the_manuals_training_loop_shows_a_dropped_decay_at_its_first_step() {
    let page = include_str!("../../docs/training.md");
    let example = |name: &str| {
        let block = page.split("```").find(|block| block.contains(&format!("# {name}"))).unwrap();
        block.split_once('\n').unwrap().1
    };
    let project = Project::with(&["loop.py", "port.py", "loop.yaml"].map(|name| (name, example(name))));
    let line = "run loop.yaml --subject python:port.py --reference torch";
    project.nnparity(line).expect(0, &[]);
    project.write("port.py", &example("port.py").replace(" + 1e-3 * self.weight", ""));
    let run = project.nnparity(line);
    // Any factor would fit the loss, which is one number.
    assert!(!run.expect(1, &["state.model.weight (step 1)"]).stdout.contains("multiplied"), "{}", run.stdout);
}
