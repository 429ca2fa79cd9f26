use ndarray::{Array1, ArrayD, array};

use super::*;
use crate::side::NoHost;
use crate::value::{Args, Kind, Layout, Mode, ModuleArg};

fn vector(elements: &[f32]) -> Tensor {
    Tensor::new(&[elements.len()], elements).unwrap()
}

fn named<T: Clone>(entries: &[(&str, T)]) -> Map<T> {
    entries.iter().map(|(name, value)| (name.to_string(), value.clone())).collect()
}

/// With `slope: 0.5`, `label: "a"`, the weight [2, 3] and the bias [0, 0].
fn request() -> Build {
    Build {
        args: Args::new([], named(&[("slope", 0.5.into()), ("label", "a".into())])),
        state: Some(named(&[("weight", vector(&[2.0, 3.0])), ("bias", vector(&[0.0, 0.0]))])),
        ..Build::new(Kind::Module, "It", DType::F32)
    }
}

fn call_with(input: Tensor) -> Call {
    Call { args: Args::new([input.into()], Map::new()), grad: true, ..Call::default() }
}

fn run(mut port: Port, build: &Build, call: &Call) -> Answer<Called> {
    let instance = port.build(build)?;
    port.call(instance, call, &mut NoHost)
}

fn run_closure<T: Into<Value>>(forward: impl Fn(&Context) -> Answer<T> + 'static) -> Answer<Called> {
    run(Port::new("test").forward("It", forward), &request(), &call_with(vector(&[1.0, -1.0])))
}

#[track_caller]
fn assert_fault<T: std::fmt::Debug>(answer: Answer<T>, kind: FaultKind, words: &str) {
    let fault = answer.unwrap_err();
    assert_eq!(fault.kind, kind, "{fault}");
    assert!(fault.message.contains(words), "{fault}");
}

struct Scale {
    weight: Array1<f32>,
    calls: i64,
}

impl Layer for Scale {
    fn forward(&mut self, cx: &Context) -> Answer<Value> {
        let x: Array1<f32> = cx.input(0)?;
        self.calls += i64::from(cx.is_training());
        cx.save(x.clone());
        Ok((x * &self.weight).into())
    }

    fn backward(&mut self, cx: &Context) -> Answer<()> {
        let (x, dy): (Array1<f32>, Array1<f32>) = (cx.saved()?, cx.upstream(0)?);
        cx.set_input_grad(0, &dy * &self.weight)?;
        cx.set_grad(&cx.arg_or("gradient_name", "weight".to_owned())?, dy * x)
    }

    fn show_state(&self, state: &mut ShownState) -> Answer<()> {
        state.parameter("weight", self.weight.view());
        state.buffer("calls", ndarray::arr0(self.calls));
        Ok(())
    }
}

fn scale() -> Port {
    Port::new("test").layer("It", |cx| Ok(Scale { weight: cx.state("weight")?, calls: 0 }))
}

#[test]
fn a_closure_reads_arguments_and_state_and_the_rest_is_reported() {
    let called = run_closure(|cx| {
        let (x, weight): (Array1<f32>, Array1<f32>) = (cx.input(0)?, cx.state("weight")?);
        Ok(x * weight * cx.arg::<f32>("slope")? + cx.arg_or("offset", 10.0_f32)?)
    });
    let called = called.unwrap();
    assert_eq!(called.output, vector(&[11.0, 8.5]).into());
    assert_eq!((called.unread_args, called.unread_state), (vec!["label".into()], vec!["bias".into()]));
}

#[test]
fn a_tied_weight_is_read_under_all_its_names() {
    let tied = vector(&[1.0]);
    let state = named(&[("embedding", tied.clone()), ("head", tied), ("equal", vector(&[1.0]))]);
    let port = Port::new("test").forward("It", |cx| cx.state::<Tensor>("embedding"));
    let called = run(port, &Build { state: Some(state), ..request() }, &Call::default());
    assert_eq!(called.unwrap().unread_state, ["equal"]);
}

#[test]
fn only_a_rejection_that_the_user_wrote_is_one() {
    assert_fault(
        run_closure(|cx| cx.arg::<usize>("slope")),
        FaultKind::Broke,
        "argument `slope`: expected an integer",
    );
    assert_fault(
        run_closure(|cx| cx.arg::<Value>("label")?.to::<f64>()),
        FaultKind::Broke,
        "expected a number",
    );
    assert_fault(run_closure(|cx| cx.arg::<ModuleArg>("label")), FaultKind::Broke, "expected a module");
    assert_fault(run_closure(|_| Args::default().get::<f64>("eps")), FaultKind::Broke, "`eps` is missing");
    assert_fault(run_closure(|cx| cx.arg::<f64>("slop")), FaultKind::Broke, "did you mean `slope`?");
    assert_fault(run_closure(|cx| cx.input::<Tensor>(1)), FaultKind::Broke, "no input 1");
    assert_fault(run_closure(|cx| cx.state::<Tensor>("gamma")), FaultKind::Broke, "there are: weight, bias");
    assert_fault(
        run_closure(|_| Err::<f64, _>(Fault::rejected("expected 4 axes"))),
        FaultKind::Rejected,
        "4 axes",
    );
}

#[test]
fn a_read_in_another_type_says_how_to_declare_it() {
    let advice = "declares f32: to get f64, call `.dtypes([DType::F64])`";
    assert_fault(run_closure(|cx| cx.input::<ArrayD<f64>>(0)), FaultKind::Broke, advice);
    assert_fault(run_closure(|cx| cx.input::<Tensor>(0)?.to_vec::<f64>()), FaultKind::Broke, advice);
    let both =
        Port::new("test").dtypes([DType::F32, DType::F64]).forward("It", |cx| cx.input::<ArrayD<f64>>(0));
    assert_fault(run(both, &request(), &call_with(vector(&[1.0]))), FaultKind::Broke, "`Context::dtype`");
    assert_fault(
        scale().build(&Build { dtype: DType::F64, ..request() }),
        FaultKind::Unsupported,
        "Port::dtypes",
    );
    assert_fault(scale().dtypes([DType::I64]).describe(), FaultKind::Broke, "floating types");
}

#[test]
fn each_backward_pass_belongs_to_its_own_call() {
    let mut port = scale();
    let instance = port.build(&request()).unwrap();
    let ids = [[1.0, 2.0], [10.0, 20.0]]
        .map(|x| port.call(instance, &call_with(vector(&x)), &mut NoHost).unwrap().id);
    for (id, wanted) in ids.into_iter().zip([[1.0, -2.0], [10.0, -20.0]]) {
        let gradients = port.backward(id, &[vector(&[1.0, -1.0])], &mut NoHost).unwrap().unwrap();
        assert_eq!(gradients.arguments, named(&[("0", vector(&[2.0, -3.0]))]));
        assert_eq!(gradients.parameters, named(&[("weight", vector(&wanted))]));
    }
    assert_fault(port.backward(ids[0], &[], &mut NoHost), FaultKind::Broke, "no such call");
}

#[test]
fn a_gradient_under_a_wrong_name_is_an_error() {
    for (name, words) in [("wieght", "did you mean `weight`?"), ("0", "set twice")] {
        let mut port = scale();
        let args = Args::new([], named(&[("gradient_name", name.into())]));
        let instance = port.build(&Build { args, ..request() }).unwrap();
        let id = port.call(instance, &call_with(vector(&[1.0, 2.0])), &mut NoHost).unwrap().id;
        assert_fault(port.backward(id, &[vector(&[1.0, 1.0])], &mut NoHost), FaultKind::Broke, words);
    }
    let early = run_closure(|cx| cx.set_grad("weight", vector(&[])).map(|()| true));
    assert_fault(early, FaultKind::Broke, "`Layer::backward`");
}

#[test]
fn a_closure_declares_no_backward_pass_and_no_state() {
    let mut port = Port::new("test").forward("It", |cx| cx.input::<Tensor>(0));
    let instance = port.build(&request()).unwrap();
    let id = port.call(instance, &call_with(vector(&[1.0])), &mut NoHost).unwrap().id;
    assert_eq!(port.backward(id, &[vector(&[1.0])], &mut NoHost), Ok(None));
    assert_eq!(port.state(instance), Ok(None));
}

#[test]
fn the_mode_lasts_until_it_is_set_again_and_state_is_shown() {
    let mut port = scale();
    let instance = port.build(&request()).unwrap();
    for mode in [None, Some(Mode::Eval), None, Some(Mode::Train)] {
        port.call(instance, &Call { mode, ..call_with(vector(&[1.0, 1.0])) }, &mut NoHost).unwrap();
    }
    let state = port.state(instance).unwrap().unwrap();
    assert_eq!(state["calls"].to_vec::<i64>(), Ok(vec![2]));
    assert!(state["weight"].requires_grad() && !state["calls"].requires_grad());
}

#[test]
fn a_layer_that_needs_state_can_be_asked_about_it_but_not_called_without() {
    let mut port = scale();
    let instance = port.build(&Build { state: None, ..request() }).unwrap();
    assert_eq!(port.state(instance), Ok(None));
    assert_fault(
        port.call(instance, &call_with(vector(&[1.0])), &mut NoHost),
        FaultKind::Unsupported,
        "state_or",
    );
}

#[test]
fn another_method_is_never_answered_by_forward() {
    let call = Call { path: "encode".into(), ..call_with(vector(&[1.0, 1.0])) };
    assert_fault(run(scale(), &request(), &call), FaultKind::Unsupported, "`call: encode`");
    let aware = Port::new("test").forward("It", |cx| Ok(cx.method().to_owned()));
    assert_eq!(run(aware, &request(), &call).unwrap().output, "encode".into());
}

#[test]
fn a_tap_goes_on_with_the_replacement() {
    struct Replacer(Vec<(String, Value)>);
    impl Host for Replacer {
        fn tap(&mut self, name: &str, value: &Value) -> Answer<Option<Value>> {
            self.0.push((name.to_owned(), value.clone()));
            Ok(Some(vector(&[7.0]).into()))
        }
    }
    let mut port = Port::new("test").forward("It", |cx| Ok(cx.tap("hidden", array![1.0_f32])? * 2.0));
    let (instance, mut host) = (port.build(&request()).unwrap(), Replacer(Vec::new()));
    assert_eq!(port.call(instance, &Call::default(), &mut host).unwrap().output, vector(&[14.0]).into());
    assert_eq!(host.0, [("hidden".to_owned(), vector(&[1.0]).into())]);
}

#[test]
fn strides_reach_the_user() {
    let input = Layout::Transposed.apply(&array![[1.0_f32, 2.0, 3.0], [4.0, 5.0, 6.0]].into());
    let port = Port::new("test").forward("It", |cx| Ok(cx.input::<Tensor>(0)?.strides().to_vec()));
    assert_eq!(run(port, &request(), &call_with(input)).unwrap().output, vec![1_i64, 2].into());
}

#[test]
fn an_overwritten_argument_is_reported_and_never_dropped() {
    let port = || Port::new("test").forward("It", |cx| cx.overwrite("0", vector(&[0.0])).map(|()| true));
    let call = call_with(vector(&[-1.0]));
    assert_eq!(run(port().in_place(), &request(), &call).unwrap().changed, named(&[("0", vector(&[0.0]))]));
    assert_fault(run(port(), &request(), &call), FaultKind::Broke, "`Port::in_place`");
}
