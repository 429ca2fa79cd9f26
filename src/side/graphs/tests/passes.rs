//! Each pass does something that the others do not.

use super::*;

const STACK: &str = "class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(2, 2, bias=False), nn.Tanh()])
    def forward(self, x):
        steps = [x]
        for layer in self.layers:
            steps.append(layer(steps[-1]))
        return steps[-1] * (1 + 1)";

fn listing(text: &str, passes: &[&str]) -> String {
    let args = input();
    let mut program = model(text).unwrap().optimised(&invocation(&args), passes).unwrap();
    program.listing(&invocation(&args), DType::F64).unwrap().0
}

#[test]
fn together_they_leave_only_the_functions() {
    insta::assert_snapshot!(listing(STACK, &PASSES), @r"
    graph call(%0: f64[2, 2], %self.layers.0.weight: f64[2, 2])
      %2: f64[2, 2] = linear(input=%0, weight=%self.layers.0.weight, bias=None)  # line 9
      %3: f64[2, 2] = tanh(input=%2)  # line 9
      %4: f64[2, 2] = mul(%3, 2)  # line 10
      return %4
    ");
}

#[test]
fn each_is_needed() {
    let left = [
        ("inline", "Model("),
        ("constant_propagation", "getattr("),
        ("eliminate_lists", "dict("),
        ("loop_unrolling", "loop %"),
        ("lift_parameters", "weight=f64[2, 2]"),
        ("dead_code", "tuple("),
        ("peephole", "block %"),
    ];
    for (pass, remnant) in left {
        let text = listing(STACK, &passes_but(pass));
        assert!(text.contains(remnant), "without {pass}:\n{text}");
    }
}

#[test]
fn only_inference_gives_shapes() {
    assert!(!model(STACK).unwrap().fresh_listing().contains("f64["));
    let text = listing("class Model(nn.Module):\n    def forward(self, x): return (-x)[x > 0] + 1", &PASSES);
    assert!(text.contains("f64[2, 2] = neg(") && text.contains("depends on data = add("), "{text}");
}

#[test]
fn runaway_unrolling_leaves_a_loop_that_still_runs() {
    let args = input();
    let program =
        forward("n = 0\nfor i in range(60):\n    for j in range(200):\n        n += j\nreturn n").unwrap();
    let program = program.optimised(&invocation(&args), &PASSES).unwrap();
    assert_eq!(run(&program, input()).unwrap().0, Value::Int(60 * 199 * 100));
}
