//! The `python:FILE.py` side.

use crate::support::{Project, Run};

const PORT: &str = "
import nnparity
import numpy as np
from pathlib import Path

DTYPES = ['f32', 'f64']

def leaky_relu(x, negative_slope=0.01):
    return np.where(x > 0, x, x * x.dtype.type(negative_slope))

def softmax(input, dim):
    if not -input.ndim <= dim < input.ndim:
        raise nnparity.Rejected('no such axis')
    raise nnparity.Unsupported('not yet')

def Tanh(input, gain):
    return input

def Sigmoid(input):
    return input.shape[7]

class Linear:
    def __init__(self, state):
        self.weights = state

    def __call__(self, x):
        return x @ self.weights['weight'].T + self.weights['bias']

    def backward(self, x, upstream):
        return {'x': upstream @ self.weights['weight'], 'weight': upstream.T @ x, 'bias': upstream.sum(0) * BIAS}

    def state(self):
        return self.weights
";

fn run(case: &str, bias: &str) -> Run {
    let project = Project::with(&[("a.yaml", case), ("port.py", &PORT.replace("BIAS", bias))]);
    project.nnparity("run a.yaml --subject python:port.py")
}

#[test]
#[ignore = "needs PyTorch"]
fn a_class_gets_what_it_names_and_gives_its_gradients() {
    let case = "- {module_name: Linear, constructor_args: [300, 400], input_size: [5, 300], layout: [transposed, offset]}";
    run(case, "1").expect(0, &["2 pass"]);
    run(case, "2").expect(1, &["grad.bias: 400 of 400"]);
}

#[test]
#[ignore = "needs PyTorch"]
fn only_what_a_port_raises_on_purpose_is_a_rejection() {
    let function =
        |name: &str, keys: &str| run(&format!("- {{each: [{name}], input_size: [4], {keys}}}"), "1");
    function("leaky_relu", "kwargs: {negative_slope: 0.3}").expect(0, &["forward only"]);
    function("softmax", "kwargs: {dim: 3}, raises: true").expect(0, &[]);
    function("softmax", "kwargs: {dim: 0}").expect(1, &["unsupported", "not yet"]);
    function("Tanh", "").expect(1, &["`Tanh` takes `gain`, and the case has nothing of that name"]);
    function("Sigmoid", "").expect(1, &["error: ", "port.py\", line", "IndexError"]);
    function("Path", "").expect(2, &["nothing knows the module `Path`"]);
}
