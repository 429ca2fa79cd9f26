//! The C++ reference's tracing, and its graph interpreter on programs that no compiler made.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{call_with, keywords, module, open, vector};
use crate::script::{Script, Shapes};
use crate::side::{Build, Call, Host, NoHost, Side};
use crate::value::{Answer, Args, DType, FaultKind, Kind, Map, ModuleArg, Tensor, Value};

#[derive(Default)]
struct Replacer {
    taps: Map<Value>,
}

impl Host for Replacer {
    fn tap(&mut self, name: &str, value: &Value) -> Answer<Option<Value>> {
        self.taps.insert(name.to_owned(), value.clone());
        let replacement = [("1.0:in", -5.0), ("0:grad", 7.0)].into_iter().find(|(at, _)| *at == name);
        Ok(replacement.map(|(_, x)| vector(&[x]).into()))
    }
}

fn sequential(layers: impl IntoIterator<Item = Value>) -> Args {
    Args::new(layers, Map::new())
}

fn layer(name: &str, args: Args) -> Value {
    ModuleArg { name: name.to_owned(), args }.into()
}

fn leaky(slope: f64) -> Value {
    layer("LeakyReLU", keywords([("negative_slope", slope.into())]))
}

#[test]
fn nested_modules_are_tapped_and_go_on_with_replacements() {
    let pool = open("native", true);
    let mut side = pool.lease("").unwrap();
    let args = sequential([leaky(2.0), layer("Sequential", sequential([leaky(3.0)]))]);
    let instance = side.build(&Build { args, ..module("Sequential") }).unwrap();
    let mut host = Replacer::default();

    let call = Call { trace: true, ..call_with(vector(&[-1.0]).with_requires_grad(true)) };
    let called = side.call(instance, &call, &mut host).unwrap();
    let gradients = side.backward(called.id, &[vector(&[1.0])], &mut host).unwrap().unwrap();

    assert_eq!(host.taps.shift_remove("0:module"), Some(leaky(2.0)));
    assert_eq!(host.taps.shift_remove("1.0:module"), Some(leaky(3.0)));
    let taps: Vec<_> =
        host.taps.iter().map(|(name, x)| (name.as_str(), x.tensors("")[0].1.reals()[0])).collect();
    let forward =
        [("0:in", -1.0), ("0", -2.0), ("1:in", -2.0), ("1.0:in", -2.0), ("1.0", -15.0), ("1", -15.0)];
    let backward = [
        ("1:grad", 1.0),
        ("1.0:grad", 1.0),
        ("1.0:in:grad", 3.0),
        ("1:in:grad", 3.0),
        ("0:grad", 3.0),
        ("0:in:grad", 14.0),
    ];
    assert_eq!(taps, [forward, backward].concat());
    assert_eq!(gradients.arguments["input"].reals(), [14.0]);
}

/// Replaces one constant, or one word of the code.
fn mangle(program: &mut Value, random: &mut ChaCha8Rng) {
    let Value::Map(fields) = program else { panic!("a program is a map") };
    if let (Value::List(constants), true) = (&mut fields["constants"], random.random_bool(0.25)) {
        let others =
            [Value::Int(i64::MAX), Value::None, Value::List(Vec::new()), "end".into(), "call".into()];
        let place = random.random_range(0..constants.len().min(60));
        constants[place] = others[random.random_range(0..others.len())].clone();
        return;
    }
    let mut words = fields["code"].to::<Tensor>().unwrap().to_vec::<i32>().unwrap();
    let place = random.random_range(0..words.len());
    words[place] = if random.random_bool(0.1) { i32::MAX } else { random.random_range(-1..12) };
    fields["code"] = Tensor::new(&[words.len()], &words).unwrap().into();
}

#[test]
fn a_mangled_program_ends_in_a_result_or_an_error() {
    let text =
        "def f(input):\n    for power in range(3):\n        input = input * 2 ** power\n    return input[1:]";
    let program = Script::new("f.py".as_ref(), text, DType::F64, &[], &mut Shapes(DType::F64))
        .and_then(|script| script.build(Kind::Function, "f", &Args::default()))
        .unwrap()
        .encode();
    let pool = open("native", true);
    let run = |graph: Value| -> Answer<Value> {
        let mut side = pool.lease("")?;
        let instance = side.build(&Build { graph: Some(graph), ..module("f") })?;
        Ok(side.call(instance, &call_with(vector(&[1.0, 2.0])), &mut NoHost)?.output)
    };
    assert_eq!(run(program.clone()).unwrap(), vector(&[16.0]).into());

    let mut refused = 0;
    for seed in 0..40 {
        let (mut mangled, mut random) = (program.clone(), ChaCha8Rng::seed_from_u64(seed));
        mangle(&mut mangled, &mut random);
        if let Err(fault) = run(mangled) {
            assert_ne!(fault.kind, FaultKind::Crashed, "seed {seed}: {fault}");
            refused += 1;
        }
    }
    assert!(refused >= 10, "only {refused} were refused");
}
