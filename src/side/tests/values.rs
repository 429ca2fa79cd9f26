//! Any value comes back from a library, and from a frame, as it went in.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;
use crate::side::worker::frame;
use crate::value::{Storage, span};

fn tensors() -> impl Strategy<Value = Tensor> {
    let axes = prop::collection::vec((0..4usize, 0..6usize), 0..4);
    let bytes = prop::collection::vec(any::<u8>(), 1..64);
    (0..DType::ALL.len(), axes, 0..3usize, any::<bool>(), bytes).prop_map(
        |(dtype, axes, offset, grad, bytes)| {
            let dtype = DType::ALL[dtype];
            let (shape, strides): (Vec<_>, Vec<_>) = axes.into_iter().unzip();
            let length = (span(&shape, &strides).unwrap() + offset) * dtype.size();
            let mask = if dtype == DType::Bool { 1 } else { 0xFF };
            let bytes: Vec<u8> = bytes.iter().map(|byte| byte & mask).cycle().take(length).collect();
            let storage = Arc::new(Storage::copy_of(&bytes));
            Tensor::view_of(storage, dtype, &shape, &strides, offset).unwrap().with_requires_grad(grad)
        },
    )
}

fn values() -> BoxedStrategy<Value> {
    let leaves = prop_oneof![
        Just(Value::None),
        any::<bool>().prop_map(Value::Bool),
        any::<i64>().prop_map(Value::Int),
        any::<u64>().prop_map(|bits| Value::Float(f64::from_bits(bits))),
        prop::collection::vec(any::<char>(), 0..8).prop_map(|text| Value::Str(String::from_iter(text))),
        tensors().prop_map(Value::Tensor),
        tensors().prop_map(|tensor| (tensor.clone(), tensor).into()),
    ];
    let nested = leaves.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::List),
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::Tuple),
            prop::collection::vec(("[a-zé.]{0,4}", inner), 0..4)
                .prop_map(|pairs| Value::Map(pairs.into_iter().collect())),
        ]
    });
    nested.boxed()
}

fn for_any_value(test: &dyn Fn(&Value)) {
    let config =
        Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let test = |value| {
        test(&value);
        Ok(())
    };
    TestRunner::new(config).run(&values(), test).unwrap();
}

fn assert_survived(sent: &Value, got: &Value) {
    // As text, NaN equals itself and the order of a map counts.
    assert_eq!(got.to_string(), sent.to_string());
    let pairs: Vec<_> = sent.tensors("").into_iter().zip(got.tensors("")).map(|(a, b)| (a.1, b.1)).collect();
    for &(sent, got) in &pairs {
        assert_eq!((got, got.strides(), got.requires_grad()), (sent, sent.strides(), sent.requires_grad()));
        for &(other_sent, other_got) in pairs.iter().filter(|_| sent.numel() > 0) {
            assert_eq!(got.is_same(other_got), sent.is_same(other_sent));
        }
    }
}

fn framed(values: &[Value]) -> Vec<u8> {
    frame::encode(values).0
}

fn unframed(mut bytes: &[u8]) -> Answer<Vec<Value>> {
    frame::decode(&frame::read(&mut bytes)?, &mut std::iter::empty())
}

#[test]
fn a_value_survives_a_frame() {
    for_any_value(&|value| {
        let bytes = framed(std::slice::from_ref(value));
        let read = unframed(&bytes).unwrap();
        assert_survived(value, &read[0]);
        assert_eq!(framed(&read), bytes);
    });
}

#[test]
fn a_damaged_frame_is_an_error_or_another_value() {
    for_any_value(&|value| {
        let bytes = framed(std::slice::from_ref(value));
        for place in (0..bytes.len()).step_by(1 + bytes.len() / 16) {
            assert!(unframed(&bytes[..place]).is_err());
            let mut damaged = bytes.clone();
            damaged[place] ^= 0x80;
            if let (8.., Ok(other)) = (place, unframed(&damaged)) {
                assert!(framed(&other).len() <= bytes.len());
            }
        }
    });
}

#[test]
fn a_frame_has_the_documented_bytes() {
    let tensor = Tensor::new(&[2], &[7u8, 9]).unwrap().with_requires_grad(true);
    let view = b"a\x01\x02\x02u8\x01\x00\x01\x00";
    let payload = [b"t\x02", &view[..], &[0, 2, 7, 9], view, b"i\xAC\x02"].concat();
    let expected = [&(payload.len() as u64).to_ne_bytes()[..], &payload].concat();
    assert_eq!(framed(&[(tensor.clone(), tensor).into(), Value::Int(300)]), expected);
}

#[test]
fn a_value_survives_a_library() {
    both_ways("probe.c", |pool| {
        for_any_value(&|value| {
            let mut lease = pool.lease("echo").unwrap();
            let called = build_and_call(&mut lease, &module("Echo"), &call_with(value.clone())).unwrap();
            assert_survived(value, &called.output);
            assert!(called.changed.is_empty());
        });
    });
}

#[test]
fn a_tensor_larger_than_the_socket_survives() {
    let large = Value::from(vector(&(0..500_000).map(f64::from).collect::<Vec<_>>()));
    both_ways("probe.c", |pool| {
        let called =
            build_and_call(&mut pool.lease("large").unwrap(), &module("Echo"), &call_with(large.clone()));
        assert_eq!(called.unwrap().output, large);
    });
}
