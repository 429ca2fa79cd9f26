//! Every part of the interface, through `probe.c`.

use super::*;
use crate::side::{CallId, Host, InstanceId};
use crate::value::{Fault, FaultKind, Layout, Map, Mode, State};

fn named<const N: usize>(tensors: [(&str, Tensor); N]) -> State {
    tensors.into_iter().map(|(name, tensor)| (name.to_owned(), tensor)).collect()
}

fn scale() -> Build {
    Build {
        state: Some(named([("weight", vector(&[2.0, 3.0]).with_requires_grad(true))])),
        ..module("Scale")
    }
}

#[test]
fn a_library_describes_itself_and_is_asked_for_nothing_else() {
    both_ways("probe.c", |pool| {
        let offer = pool.description();
        assert_eq!((offer.name.as_str(), offer.modules.len()), ("probe 1.0", 5));
        assert_eq!(offer.dtypes, [DType::F64, DType::Bf16, DType::C128]);
        assert!(offer.backward && offer.state && offer.graphs && offer.changes_arguments && !offer.python);
        let refusal = |build: Build| pool.lease("").unwrap().build(&build).unwrap_err();
        assert_eq!(refusal(module("inspect")), Fault::unsupported("the library does not offer `inspect`"));
        let narrow = Build { dtype: DType::F32, ..module("Echo") };
        assert_eq!(refusal(narrow), Fault::unsupported("the library does not offer f32"));
        let negative = Build { args: keywords([("size", Value::Int(-1))]), ..module("Echo") };
        assert_eq!(refusal(negative), Fault::rejected("negative size"));
    });
}

#[test]
fn two_calls_are_alive_before_either_backward() {
    both_ways("probe.c", |pool| {
        let mut side = pool.lease("").unwrap();
        let instance = side.build(&scale()).unwrap();
        let inputs = [vector(&[1.0, 10.0]), vector(&[5.0, 7.0])];
        let calls = inputs.clone().map(|input| side.call(instance, &call_with(input), &mut NoHost).unwrap());
        assert_eq!(calls[0].output, vector(&[2.0, 30.0]).into());
        for (called, input) in calls.iter().zip(inputs) {
            let gradients = side.backward(called.id, &[vector(&[1.0, 1.0])], &mut NoHost).unwrap().unwrap();
            assert_eq!(gradients.arguments, named([("input", vector(&[2.0, 3.0]))]));
            assert_eq!(gradients.parameters, named([("weight", input)]));
        }
        assert!(side.backward(calls[0].id, &[vector(&[1.0, 1.0])], &mut NoHost).is_err());
    });
}

#[test]
fn backward_and_state_are_optional() {
    both_ways("probe.c", |pool| {
        let mut side = pool.lease("").unwrap();
        let instance = side.build(&module("Echo")).unwrap();
        let called = side.call(instance, &call_with(Value::None), &mut NoHost).unwrap();
        assert_eq!(side.backward(called.id, &[], &mut NoHost), Ok(None));
        assert_eq!(side.state(instance), Ok(None));
    });
}

#[test]
fn state_keeps_its_ties_and_tells_parameters_from_buffers() {
    both_ways("probe.c", |pool| {
        let weight = vector(&[1.0]).with_requires_grad(true);
        let state = named([("weight", weight.clone()), ("tied", weight), ("count", vector(&[1.0]))]);
        let mut side = pool.lease("").unwrap();
        let instance = side.build(&Build { state: Some(state.clone()), ..module("Scale") }).unwrap();
        let shown = side.state(instance).unwrap().unwrap();
        assert_eq!(shown, state);
        assert!(shown["weight"].is_same(&shown["tied"]) && !shown["weight"].is_same(&shown["count"]));
        assert!(shown["tied"].requires_grad() && !shown["count"].requires_grad());
    });
}

#[test]
fn what_was_never_read_is_named() {
    both_ways("probe.c", |pool| {
        let mut build = Build { args: keywords([("size", 1usize.into()), ("eps", 0.1.into())]), ..scale() };
        build.state.as_mut().unwrap().insert("bias".to_owned(), vector(&[0.0]));
        let args = keywords([("input", vector(&[1.0, 1.0]).into()), ("mask", Value::None)]);
        let called =
            build_and_call(&mut pool.lease("").unwrap(), &build, &Call { args, ..Call::default() }).unwrap();
        assert_eq!(called.unread_args, ["eps", "mask"]);
        assert_eq!(called.unread_state, ["bias"]);
    });
}

#[test]
fn a_library_sees_strides_aliases_and_the_whole_request() {
    both_ways("probe.c", |pool| {
        let sliced = Layout::Offset.apply(&Tensor::new(&[2, 3], &[0.0; 6]).unwrap());
        let mut args = keywords([("a", sliced.swap_axes(0, 1).into()), ("b", sliced.into())]);
        args.positional = 1;
        let call = Call {
            path: "stage".into(),
            args,
            mode: Some(Mode::Eval),
            grad: false,
            trace: true,
            seed: u64::MAX,
            ..Call::default()
        };
        let mut build = Build::new(Kind::Function, "inspect", DType::F64);
        (build.seed, build.case_dtype, build.graph) = (7, DType::Bf16, Some(Value::Int(42)));
        build.delegated = vec!["a".to_owned(), "b".to_owned()];
        let called = build_and_call(&mut pool.lease("").unwrap(), &build, &call).unwrap();
        assert_eq!(
            called.output.to_string(),
            "{shared: 1, first_stride: 1, byte_offset: 24, positional: 1, eval: 1, grad: 0, trace: 1, \
             call_seed: -1, path_length: 5, function: 1, build_seed: 7, case_bits: 16, graph: 42, delegated: 2}"
        );
    });
}

#[test]
fn a_change_shows_under_every_name_of_the_tensor_and_spares_the_original() {
    both_ways("probe.c", |pool| {
        let input = Layout::Offset.apply(&vector(&[1.0, 2.0]));
        let others = Value::from(vec![input.duplicate(), input.clone()]);
        let call =
            Call { args: keywords([("input", input.clone().into()), ("hx", others)]), ..Call::default() };
        let called = build_and_call(&mut pool.lease("").unwrap(), &module("DoubleInPlace"), &call).unwrap();
        assert_eq!(called.changed, named([("input", vector(&[2.0, 4.0])), ("hx.1", vector(&[2.0, 4.0]))]));
        assert_eq!(input, vector(&[1.0, 2.0]));
    });
}

#[derive(Default)]
struct Taps {
    seen: Vec<(String, Value)>,
    replacement: Option<Value>,
}

impl Host for Taps {
    fn tap(&mut self, name: &str, value: &Value) -> Answer<Option<Value>> {
        self.seen.push((name.to_owned(), value.clone()));
        Ok(self.replacement.clone())
    }
}

#[test]
fn a_tap_is_seen_and_replaced() {
    both_ways("probe.c", |pool| {
        let mut side = pool.lease("").unwrap();
        let instance = side.build(&scale()).unwrap();
        let mut taps = Taps { replacement: Some(vector(&[9.0]).into()), ..Taps::default() };
        let called = side.call(instance, &call_with(vector(&[1.0, 1.0])), &mut taps).unwrap();
        assert_eq!(called.output, vector(&[9.0]).into());
        side.backward(called.id, &[vector(&[4.0, 5.0])], &mut taps).unwrap();
        let expected = [("scaled", [2.0, 3.0]), ("scaled:grad", [4.0, 5.0])];
        assert_eq!(taps.seen, expected.map(|(name, value)| (name.to_owned(), vector(&value).into())));
    });
}

struct Elsewhere<'a>(&'a mut dyn Side, InstanceId);

impl Host for Elsewhere<'_> {
    fn delegate(&mut self, path: &str, args: &Args) -> Answer<(CallId, Value)> {
        assert_eq!(path, "inner");
        let called =
            self.0.call(self.1, &Call { args: args.clone(), grad: true, ..Call::default() }, &mut NoHost)?;
        Ok((called.id, called.output))
    }

    fn delegate_backward(&mut self, call: CallId, upstream: &[Tensor]) -> Answer<Map<Tensor>> {
        Ok(self.0.backward(call, upstream, &mut NoHost)?.unwrap().arguments)
    }
}

#[test]
fn a_submodule_runs_elsewhere_forward_and_backward() {
    both_ways("probe.c", |pool| {
        let (mut outer, mut inner) = (pool.lease("").unwrap(), pool.lease("").unwrap());
        let (instance, scale) = (outer.build(&module("Outer")).unwrap(), inner.build(&scale()).unwrap());
        let host = &mut Elsewhere(&mut inner, scale);
        let called = outer.call(instance, &call_with(vector(&[1.0, 10.0])), host).unwrap();
        assert_eq!(called.output, vector(&[2.0, 30.0]).into());
        let gradients = outer.backward(called.id, &[vector(&[1.0, -1.0])], host).unwrap().unwrap();
        assert_eq!(gradients.arguments, named([("input", vector(&[2.0, -3.0]))]));
    });
}

#[test]
fn a_fault_of_the_host_comes_back_as_it_was() {
    struct Crashing;
    impl Host for Crashing {
        fn tap(&mut self, _: &str, _: &Value) -> Answer<Option<Value>> {
            Err(Fault::new(FaultKind::Crashed, "the other side died"))
        }
    }
    both_ways("probe.c", |pool| {
        let mut side = pool.lease("").unwrap();
        let instance = side.build(&scale()).unwrap();
        let fault = side.call(instance, &call_with(vector(&[1.0, 1.0])), &mut Crashing).unwrap_err();
        assert_eq!(fault, Fault::new(FaultKind::Crashed, "the other side died"));
    });
}

#[test]
fn a_lease_releases_every_instance_and_call() {
    both_ways("probe.c", |pool| {
        let census =
            |side: &mut dyn Side| build_and_call(side, &module("Census"), &Call::default()).unwrap().output;
        let mut side = pool.lease("").unwrap();
        assert_eq!([census(&mut side), census(&mut side)], [Value::Int(100), Value::Int(201)]);
        drop(side);
        assert_eq!(census(&mut pool.lease("").unwrap()), Value::Int(100));
    });
}
