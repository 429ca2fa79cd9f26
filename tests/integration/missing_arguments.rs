//! A call that lacks an argument is a mistake in the spec, and never the rejection that `raises` asks for.

use crate::compile::library;
use crate::support::Project;

const SCRIPT: &str = "
import torch.nn.functional as F
from torch import nn

class Pair(nn.Module):
    def __init__(self, width):
        super().__init__()

    def forward(self, x, y):
        return x + y

def forgets_the_weight(x):
    return F.linear(x)

def forgets_the_size(x):
    return nn.AvgPool1d()(x)
";

/// Each case, with the argument that it lacks.
const CASES: [(&str, &str); 9] = [
    ("module_name: Linear, constructor_args: [3, 2]", "input"),
    ("module_name: Linear, constructor_args: [3], input_size: [3]", "out_features"),
    (
        "module_name: Sequential, constructor_args: [{module_name: Linear, constructor_args: [3]}], input_size: [3]",
        "out_features",
    ),
    ("module_name: MSELoss, input_size: [3]", "target"),
    ("functional_name: linear, input_size: [3]", "weight"),
    ("script: net.py, module_name: Pair, constructor_args: [3], input_size: [3]", "y"),
    ("script: net.py, module_name: Pair, inputs: [{shape: [3]}, {shape: [3]}]", "width"),
    ("script: net.py, functional_name: forgets_the_weight, input_size: [3]", "weight"),
    ("script: net.py, functional_name: forgets_the_size, input_size: [1, 4]", "kernel_size"),
];

/// The reason of each case, all of which must be errors.
#[track_caller]
fn reasons<'a>(cases: impl IntoIterator<Item = &'a str>, subject: &str, reference: &str) -> Vec<String> {
    let lines =
        cases.into_iter().enumerate().map(|(i, keys)| format!("- {{desc: n{i}, raises: true, {keys}}}\n"));
    let project = Project::with(&[("net.py", SCRIPT), ("net.yaml", &lines.collect::<String>())]);
    let (_, reported) =
        project.reported(&format!("run net.yaml --subject {subject} --reference {reference}"));
    assert!(reported.iter().all(|case| case["status"] == "error"), "{subject}: {reported:#?}");
    reported.iter().map(|case| case["reason"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_built_in_side_names_what_is_missing_and_what_was_given() {
    for side in ["rust", "native"] {
        let reasons = reasons(CASES.map(|case| case.0), side, side);
        assert_eq!(reasons.len(), CASES.len());
        for (reason, (_, missing)) in reasons.iter().zip(CASES) {
            assert!(
                reason.contains(&format!("`{missing}`")) && reason.contains("(given: "),
                "{side}: {reason}"
            );
        }
        assert!(reasons[5].contains("(given: x)") && reasons[7].contains("(given: input)"), "{reasons:#?}");
    }
}

#[test]
fn the_cpp_helper_does_not_reject_a_missing_argument() {
    let backend = library("tests/fixtures/sides/backend.cpp", &[]);
    let case = "module_name: Gain, constructor_args: {ofset: 1}, input_size: [3]";
    let reason = &reasons([case], &backend.side, &backend.side)[0];
    assert!(reason.contains("`offset` is missing (given: ofset)"), "{reason}");
}

#[test]
#[ignore = "needs PyTorch"]
fn pytorchs_type_error_for_a_missing_argument_is_no_rejection() {
    let outside_the_catalog =
        ["functional_name: cumsum, input_size: [3]", "functional_name: fmod, input_size: [3]"];
    let cases = CASES.map(|case| case.0).into_iter().chain(outside_the_catalog);
    assert_eq!(reasons(cases, "torch", "torch").len(), CASES.len() + 2);
}
