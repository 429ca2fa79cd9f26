//! What `specs/harness/script` cannot say: refusals, limits, taps and delegation.

use super::*;
use crate::side::CallId;
use crate::value::{FaultKind, ModuleArg};

#[track_caller]
fn assert_unsupported(statements: &str, line: usize, cause: &str) {
    let fault = forward(statements).and_then(|program| run(&program, input())).unwrap_err();
    assert_eq!(fault.kind, FaultKind::Unsupported, "{fault}");
    let message = &fault.message;
    let is_placed =
        message.starts_with(&format!("model.py:{line}: ")) && message.contains("--reference torch");
    assert!(is_placed && message.contains(cause), "{message}");
}

#[test]
fn what_is_outside_the_subset_is_refused_with_its_line() {
    assert_unsupported("y = x\ntry:\n    pass\nfinally:\n    pass", 5, "`try:`");
    assert_unsupported("return x\nyield x", 5, "`yield x`");
    assert_unsupported("import scipy\nreturn scipy.pi", 4, "`scipy`");
    assert_unsupported("return torch.fft.fft(x)", 4, "`fft`");
    assert_unsupported("return x.sum(out=x)", 4, "`out`");
    assert_unsupported("return 2 ** 70", 4, "64 bits");
    assert_unsupported("return x + torch.randn(2)", 4, "random");
}

#[test]
fn what_is_never_reached_does_not_matter() {
    assert!(run(&forward("if x.dim() > 2:\n    async def f(): pass\nreturn x").unwrap(), input()).is_ok());
}

#[test]
fn what_could_mean_something_else_than_in_python_is_refused() {
    assert_unsupported("y = x * 2\nflat = y.view(-1)\ny += 1\nreturn flat + 1", 7, "share memory");
    assert_unsupported("y = x * 2\nF.dropout(y, training=False).neg_()\nreturn y", 6, "share memory");
    assert_unsupported("x.view(-1).mul_(2)", 4, "view of an argument");
    assert_unsupported("y = x * 2\ny.data.zero_()", 5, "needs a gradient");
    assert_unsupported("n = 1\nf = lambda: n\nn = 2", 6, "captured");
    assert_unsupported("return [lambda: i for i in range(2)]", 4, "a loop changes");
    assert_unsupported("pairs = zip([1], [2])\nlist(pairs)\nlist(pairs)", 6, "twice");
    assert_unsupported("if x.dim() > 2:\n    y = 1\nreturn y", 6, "before it has a value");
    assert_unsupported("y = x.relu()\ny += 1", 5, "the backward pass needs");
    assert_unsupported("y = x + 1\ny += y.sin()", 5, "the backward pass needs");
    assert_unsupported("return list(enumerate(y for y in x))", 4, "a generator");
    assert_unsupported("return type(x.shape) is tuple", 4, "`torch.Size`");
    assert_unsupported("return isinstance((1, 2), torch.Size)", 4, "`torch.Size`");
    assert_unsupported("size = x.shape\nreturn f'{size}'", 5, "`torch.Size`");
}

#[test]
fn what_a_constructor_drew_and_is_no_state_is_refused() {
    for kept in ["self.register_buffer('noise', drawn, persistent=False)", "self.noise = drawn"] {
        let text = format!(
            "class Model(nn.Module):\n    def __init__(self):\n        super().__init__()\n        \
             drawn = torch.randn(2).exp()[None]\n        {kept}\n    def forward(self, x):\n        return x + self.noise"
        );
        let fault = model(&text).and_then(|program| run(&program, input())).unwrap_err();
        assert!(
            fault.kind == FaultKind::Unsupported && fault.message.contains("persistent buffer"),
            "{fault}"
        );
    }
}

#[test]
fn runaway_scripts_meet_a_limit() {
    assert_unsupported("return self(x)", 4, "limit of 1,000");
    assert_unsupported("while True:\n    range(900000)", 5, "limit of 10,000,000 steps");
    assert_unsupported("t = 'ab'\nwhile True:\n    t += t", 6, "limit of 1,000,000");
    assert_unsupported(&format!("return {}x{}", "(".repeat(500), ")".repeat(500)), 4, "limit of 150");
}

#[test]
fn invalid_python_is_an_error_with_its_line() {
    let fault = forward("y = x\nreturn (x +").unwrap_err();
    assert_eq!(fault.kind, FaultKind::Broke);
    assert!(fault.message.starts_with("model.py:") && fault.message.contains("not valid Python"), "{fault}");
}

#[test]
fn inference_says_when_it_would_need_data() {
    let args = input();
    let infer = |statements| forward(statements).unwrap().infer(&invocation(&args), DType::F64);
    assert_eq!(infer("return x[:, None].sum(0), x.size(0)").unwrap().to_string(), "(f64[1, 2], 2)");
    assert!(crate::script::depends_on_data(&infer("return x[x > 0]").unwrap_err()));
    assert!(infer("y = x\nreturn x.view(3)").unwrap_err().message.starts_with("model.py:5: view: "));
}

/// Replaces one tap by tens, and stands for a submodule that triples its input.
#[derive(Default)]
struct Watcher {
    replaced: &'static str,
    seen: Vec<String>,
}

fn mapped(tensor: &Tensor, change: fn(f64) -> f64) -> Answer<Tensor> {
    Tensor::from_numbers(tensor.dtype(), tensor.shape(), tensor.reals().into_iter().map(change))
}

impl Host for Watcher {
    fn tap(&mut self, name: &str, value: &Value) -> Answer<Option<Value>> {
        self.seen.push(name.to_owned());
        (name == self.replaced).then(|| value.map_tensors(&mut |tensor| mapped(tensor, |_| 10.0))).transpose()
    }

    fn delegate(&mut self, path: &str, args: &Args) -> Answer<(CallId, Value)> {
        self.seen.push(path.to_owned());
        Ok((CallId(7), mapped(&args.get("0")?, |x| 3.0 * x)?.into()))
    }

    fn delegate_backward(&mut self, call: CallId, upstream: &[Tensor]) -> Answer<Map<Tensor>> {
        assert_eq!(call, CallId(7));
        Ok(Map::from([("0".to_owned(), mapped(&upstream[0], |x| 3.0 * x)?)]))
    }
}

const TWICE: &str = "class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.act = nn.ReLU()
    def forward(self, x):
        return self.act.forward(self.act(self.act(x) * 2))";

#[test]
fn tracing_taps_each_call_and_goes_on_with_replacements() {
    let traced = |replaced| {
        let (mut host, call) = (
            Watcher { replaced, ..Watcher::default() },
            Call { args: input(), trace: true, ..Call::default() },
        );
        let build = Build::new(Kind::Module, "Model", DType::F64);
        let (output, gradients) = run_with(&model(TWICE).unwrap(), build, call, &mut host).unwrap();
        (host.seen.join(" "), output.to::<Tensor>().unwrap().reals(), gradients["0"].reals())
    };
    let (names, output, gradient) = traced("");
    assert_eq!(
        names,
        "act:module act:in act act#1:module act#1:in act#1 act#1:grad act#1:in:grad act:grad act:in:grad"
    );
    assert_eq!((output, gradient), (vec![1.0, 0.0, 4.0, 0.5], vec![2.0, 0.0, 2.0, 2.0]));
    assert_eq!(traced("act").1, [20.0; 4]);
    assert_eq!(traced("act:grad").2, [10.0, 0.0, 10.0, 10.0]);
}

#[test]
fn the_layers_of_a_catalog_module_are_traced_too() {
    let layer = Value::from(ModuleArg { name: "ReLU".to_owned(), args: Args::default() });
    let build =
        Build { args: Args::new([layer], Map::new()), ..Build::new(Kind::Module, "Sequential", DType::F64) };
    let (mut side, mut host) = (RustSide::default(), Watcher { replaced: "0:grad", ..Watcher::default() });
    let instance = side.build(&build).unwrap();
    let called = side
        .call(instance, &Call { args: input(), grad: true, trace: true, ..Call::default() }, &mut host)
        .unwrap();
    let gradients = side.backward(called.id, &[called.output.to().unwrap()], &mut host).unwrap().unwrap();
    assert_eq!(host.seen, ["0:in", "0", "0:grad", "0:in:grad"]);
    assert_eq!(gradients.arguments["0"].reals(), [10.0, 0.0, 10.0, 10.0]);
}

#[test]
fn a_delegated_submodule_runs_on_the_host_in_both_directions() {
    let build = Build { delegated: vec!["act".to_owned()], ..Build::new(Kind::Module, "Model", DType::F64) };
    let (mut host, call) = (Watcher::default(), Call { args: input(), ..Call::default() });
    let (output, gradients) = run_with(&model(TWICE).unwrap(), build, call, &mut host).unwrap();
    assert_eq!(host.seen, ["act", "act", "act.forward"]);
    assert_eq!(output.to::<Tensor>().unwrap().reals(), [27.0, -54.0, 108.0, 13.5]);
    assert_eq!(gradients["0"].reals(), [54.0; 4]);
}
