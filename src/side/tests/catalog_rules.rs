//! The catalog's rules on arguments drawn at random, most of them invalid.

use std::time::Duration;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::catalog::{Entry, Parameter, Signature, entries, find};
use crate::side::{Build, Call, NoHost, Pool, Side, Sides};
use crate::value::{Answer, Args, DType, FaultKind, Kind, ModuleArg, State, Tensor, Value};

const INDICES: &str = "index indices offsets targets target_ tensor input_lengths target_lengths";
const TENSORS: &str = "input input1 input2 input_ x x1 x2 other exponent target var weight bias linear_weight \
    linear_bias pos_weight running_mean running_var query key value src tgt memory hx anchor positive negative \
    log_input log_probs logits grid theta mat1 mat2 per_sample_weights _weight _random_samples batch1 batch2 source abs angle \
    window grad parameters";
const LISTS: &str = "kernel_size stride padding output_padding dilation output_size size shape dim dims pad \
    normalized_shape unflattened_size split_size_or_sections shifts";
const WORDS: [(&str, &str); 6] = [
    ("reduction", "none none sum"),
    ("mode", "nearest linear bilinear trilinear area constant reflect replicate circular sum max"),
    ("padding_mode", "zeros reflect circular"),
    ("rounding_mode", "floor"),
    ("padding", "same valid"),
    ("dtype", "f32 i64"),
];

/// Draws arguments that tend to agree, since most sizes are `size` and most ranks `rank`.
struct Drawer<'a> {
    generator: ChaCha8Rng,
    numbers: &'a [i64],
    size: i64,
    rank: usize,
}

impl Drawer<'_> {
    fn one_in(&mut self, count: u32) -> bool {
        self.generator.random_ratio(1, count)
    }

    fn number(&mut self) -> i64 {
        if self.one_in(5) { *self.numbers.choose(&mut self.generator).unwrap() } else { self.size }
    }

    fn tensor(&mut self, usual: DType) -> Value {
        let rank = if self.one_in(3) { self.generator.random_range(0..=self.rank) } else { self.rank };
        let shape: Vec<_> = (0..rank).map(|_| self.number().unsigned_abs() as usize).collect();
        let odd = *[DType::F32, DType::I64, DType::I64, DType::C128].choose(&mut self.generator).unwrap();
        Tensor::placeholder(if self.one_in(6) { odd } else { usual }, &shape).map_or(Value::None, Value::from)
    }

    fn layer(&self, name: &str) -> Value {
        let args = Args::new([self.size, 1, 3].map(Value::Int), Default::default());
        let args = find(Kind::Module, name).unwrap().constructor.bind(args).unwrap();
        ModuleArg { name: name.to_owned(), args }.into()
    }

    fn value(&mut self, parameter: &Parameter) -> Value {
        let among = |names: &str| names.split(' ').any(|name| name == parameter.name);
        let words = WORDS.iter().find(|words| words.0 == parameter.name).filter(|_| !self.one_in(2));
        match (&parameter.default, words) {
            (_, Some((_, words))) => {
                (*words.split(' ').collect::<Vec<_>>().choose(&mut self.generator).unwrap()).into()
            }
            (Some(Value::Bool(_)), _) => self.one_in(2).into(),
            (Some(default @ (Value::Float(_) | Value::Str(_))), _) => default.clone(),
            _ if among("reduce size_average align_corners has_parity has_submodule") => self.one_in(2).into(),
            _ if among("output_ratio scale_factor") => self.generator.random_range(0.3..1.5).into(),
            _ if among(TENSORS) => self.tensor(DType::F64),
            _ if among(INDICES) => self.tensor(DType::I64),
            _ if among("condition") || parameter.name.ends_with("mask") => self.tensor(DType::Bool),
            _ if among("tensors") => vec![self.tensor(DType::F64), self.tensor(DType::F64)].into(),
            _ if among("encoder_layer") => self.layer("TransformerEncoderLayer"),
            _ if among("decoder_layer") => self.layer("TransformerDecoderLayer"),
            _ if among("cutoffs") => {
                vec![1, self.number()][..1 + usize::from(self.one_in(2))].to_vec().into()
            }
            _ if self.one_in(4) && (among(LISTS) || self.numbers.contains(&i64::MAX)) => {
                (0..self.generator.random_range(0..5)).map(|_| self.number()).collect::<Vec<_>>().into()
            }
            _ if self.one_in(3) => Value::Int(1),
            _ => self.number().into(),
        }
    }

    fn arguments(&mut self, signature: &Signature) -> Args {
        let mut args = Args::default();
        for parameter in signature.parameters() {
            // A Transformer's default sizes are too large to build often.
            let wanted = matches!(parameter.default, None | Some(Value::Int(6..))) || self.one_in(4);
            if wanted && !["device", "out", "options", "fused"].contains(&parameter.name) {
                args.values.insert(parameter.name.to_owned(), self.value(parameter));
            }
        }
        args
    }
}

/// A constructor's and a call's arguments.
fn draw(entry: &Entry, seed: u64, numbers: &[i64]) -> (Args, Args) {
    let mut generator = ChaCha8Rng::seed_from_u64(seed);
    let size = if generator.random_ratio(1, 4) { *numbers.choose(&mut generator).unwrap() } else { 2 };
    let rank = generator.random_range(entry.rank + 1..=entry.rank.max(2) + 2);
    let mut drawer = Drawer { generator, numbers, size, rank };
    (drawer.arguments(&entry.constructor), drawer.arguments(&entry.call))
}

#[test]
fn no_argument_makes_a_rule_panic_or_overflow() {
    let numbers = [0, 1, 3, -1, -2, 1 << 31, 1 << 62, i64::MAX, i64::MAX, i64::MIN];
    for entry in entries() {
        for seed in 0..100 {
            let (constructor, call) = draw(entry, seed, &numbers);
            if let Err(fault) = entry.output(&constructor, &call, DType::F64) {
                assert_ne!(fault.kind, FaultKind::Broke, "{}: {fault}", entry.name);
            }
        }
    }
}

/// An optional argument that only some inputs need is a rejection in PyTorch, and must stay one.
#[test]
fn the_built_in_sides_miss_no_argument_that_has_a_default() {
    let mut missed = std::collections::BTreeSet::new();
    for name in ["rust", "native"].into_iter().filter(|&name| name == "rust" || cfg!(feature = "native")) {
        let side = Pool::open(&Sides::default(), name, true, Duration::from_secs(60)).unwrap();
        for (entry, seed) in entries().iter().flat_map(|entry| (0..30).map(move |seed| (entry, seed))) {
            let (constructor, call) = draw(entry, seed, &[1, 3, 4]);
            let fault = real_outline(&side, entry, &constructor, &call).err();
            let fault = fault.filter(|fault| fault.message.contains("is missing (given"));
            missed.extend(fault.map(|fault| format!("{name}, {}: {fault}", entry.name)));
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

fn outline(state: &State, output: &Value) -> String {
    let tensors = state.iter().map(|(name, tensor)| format!("{name} {tensor} {}, ", tensor.requires_grad()));
    format!("{}gives {output}", tensors.collect::<String>())
}

fn real_outline(pool: &Pool, entry: &Entry, constructor: &Args, call: &Args) -> Answer<String> {
    let mut side = pool.lease(entry.name)?;
    let solid = |args: &Args| args.map_tensors(&mut |tensor| Ok(tensor.duplicate()));
    let instance =
        side.build(&Build { args: solid(constructor)?, ..Build::new(entry.kind, entry.name, DType::F64) })?;
    let called = side.call(instance, &Call { args: solid(call)?, ..Call::default() }, &mut NoHost)?;
    // A schedule's rate is a plain number, of which the rules give only the kind.
    let output = if let Value::Float(_) = called.output { 0.0.into() } else { called.output };
    Ok(outline(&side.state(instance)?.unwrap_or_default(), &output))
}

/// The converse need not hold: the rules leave some rejections to the sides.
#[test]
#[ignore = "needs PyTorch"]
fn whatever_pytorch_accepts_the_rules_predict() {
    let torch = Pool::open(&Sides::default(), "torch", false, Duration::from_secs(60)).unwrap();
    let (mut accepted, mut wrong) = (0, Vec::new());
    for entry in entries() {
        for seed in 0..120 {
            let (constructor, call) = draw(entry, seed, &[1, 1, 3, 4, 6, 0, -1]);
            let Ok(real) = real_outline(&torch, entry, &constructor, &call) else { continue };
            let empty = call.tensors().iter().any(|(_, tensor)| tensor.numel() == 0);
            accepted += 1;
            let output = entry.output(&constructor, &call, DType::F64);
            match output
                .and_then(|output| Ok(outline(&entry.state_after(&constructor, &call, DType::F64)?, &output)))
            {
                Ok(predicted) if predicted == real => {}
                Err(fault) if fault.kind == FaultKind::Unsupported => {}
                // Unpooling ignores the surplus values of an option.
                Err(fault) if entry.name.contains("npool") && fault.message.contains("values for") => {}
                // With nothing to compute, PyTorch skips some of its own checks.
                _ if empty
                    && (call.tensors().iter().any(|(_, tensor)| tensor.dtype() != DType::F64)
                        || entry.output(&constructor, &call, DType::F64).is_err()) => {}
                predicted => {
                    let (constructor, call) = (Value::Map(constructor.values), Value::Map(call.values));
                    wrong.push(format!("{} {constructor} {call}: {real}, not {predicted:?}", entry.name));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{} of {accepted}:\n{}", wrong.len(), wrong.join("\n"));
    assert!(accepted > 10_000, "PyTorch accepted only {accepted} calls");
}
