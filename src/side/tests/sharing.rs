//! Large tensors between processes, and PyTorch instances that are used again.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use super::operations::Replies;
use super::*;
use crate::side::worker::frame;
use crate::side::{Operation, Reply};
use crate::value::files::{self, TensorFile};
use crate::value::{LARGE, MAX_KEPT_OPEN, Map, Mode, State};

const ELEMENTS: usize = LARGE / size_of::<f32>() + 1;

static TORCH: LazyLock<Pool> = LazyLock::new(|| open("torch", false));

fn large(first: usize) -> Tensor {
    Tensor::new(&[ELEMENTS], &(first..first + ELEMENTS).map(|n| n as f32).collect::<Vec<_>>()).unwrap()
}

fn state_of(names: &[&str]) -> State {
    names.iter().enumerate().map(|(i, name)| (name.to_string(), large(i))).collect()
}

/// Writes the state, and reads it back.
fn through_checkpoint(path: &Path, state: &State) -> State {
    files::write(path, state, &Map::new()).unwrap();
    let file = TensorFile::open(path).unwrap();
    file.names().map(|name| (name.to_owned(), file.read(Some(name)).unwrap())).collect()
}

fn echoed(value: &Value) -> Value {
    let library = fixture("probe.c", &[]);
    let pool = open(&library.side, false);
    build_and_call(&mut pool.lease("").unwrap(), &module("Echo"), &call_with(value.clone())).unwrap().output
}

#[test]
fn the_large_tensors_of_a_frame_travel_in_one_file_and_keep_their_place_and_values() {
    let state = state_of(&["a", "b", "c"]);
    let address = state["b"].bytes().as_ptr();
    let values = [Value::from(state.clone())];
    let (bytes, files) = frame::encode(&values);
    assert_eq!((files.len(), bytes.len() < 1000), (1, true));
    assert_eq!((state["b"].bytes().as_ptr(), &state), (address, &state_of(&["a", "b", "c"])));
    assert_eq!(echoed(&values[0]), values[0]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_checkpoint_is_mapped_while_its_tensors_live() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mapped.safetensors");
    let is_mapped = || fs::read_to_string("/proc/self/maps").unwrap().contains(path.to_str().unwrap());
    let state = through_checkpoint(&path, &state_of(&["a", "b"]));
    assert!(is_mapped());
    // A new checkpoint under the old name leaves the tensors as they were.
    files::write(&path, &state_of(&["b", "a"]), &Map::new()).unwrap();
    assert_eq!(echoed(&state.clone().into()), state_of(&["a", "b"]).into());
    drop(state);
    assert!(!is_mapped());
}

#[test]
fn a_tensor_that_is_not_aligned_in_its_file_is_read_all_the_same() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let offsets = [0, 4 * ELEMENTS];
    let mut header = format!(r#"{{"x":{{"dtype":"F32","shape":[{ELEMENTS}],"data_offsets":{offsets:?}}}}}"#);
    header += if header.len() % 2 == 0 { " " } else { "" };
    let length = (header.len() as u64).to_le_bytes();
    fs::write(&file, [&length, header.as_bytes(), &large(0).bytes()].concat()).unwrap();
    assert_eq!(TensorFile::open(&file).unwrap().read(None).unwrap().reals(), large(0).reals());
}

#[test]
fn tensors_from_more_files_than_a_message_can_name_arrive_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("one.safetensors");
    files::write(&path, &state_of(&["a", "b"]), &Map::new()).unwrap();
    let read = |i: usize| TensorFile::open(&path).unwrap().read(Some(["a", "b"][i % 2])).unwrap();
    let tensors = Value::from((0..2 * MAX_KEPT_OPEN + 10).map(read).collect::<Vec<_>>());
    let (back, expected) = (echoed(&tensors), [large(0), large(1)]);
    assert_eq!(back, tensors);
    assert!(back.tensors("").into_iter().enumerate().all(|(i, (_, tensor))| *tensor == expected[i % 2]));
}

fn from_script(name: &str, argument: Value, state: State) -> Build {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/pytorch/sharing.py");
    Build {
        script: Some(script.into()),
        args: Args::new([argument], Map::new()),
        state: Some(state),
        ..module(name)
    }
}

fn on_torch(operations: &[Operation]) -> Vec<Reply> {
    let mut replies = Replies::default();
    TORCH.lease("").unwrap().perform(None, operations, &mut replies).unwrap();
    replies.0
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs PyTorch"]
fn pytorch_uses_shared_weights_where_they_lie_and_cannot_damage_them() {
    let folder = tempfile::tempdir().unwrap();
    let (path, names) = (folder.path().join("weights.safetensors"), ["kept", "spoilt", "grown"]);
    let checkpoint = through_checkpoint(&path, &state_of(&names));
    let bytes = fs::read(&path).unwrap();
    for (given, dtype, place) in [
        (&checkpoint, DType::F32, Some("weights.safetensors")),
        (&state_of(&names), DType::F32, Some("memfd:nnparity-tensors")),
        (&checkpoint, DType::F64, None),
    ] {
        let build =
            Build { dtype, case_dtype: DType::F32, ..from_script("Vandal", ELEMENTS.into(), given.clone()) };
        let (build, call) = (Operation::Build(build), Operation::Call(Call::default()));
        let replies = on_torch(&[build.clone(), call, Operation::State, build, Operation::State]);
        let [_, Reply::Called(called), Reply::State(Some(used)), _, Reply::State(Some(anew))] = &replies[..]
        else {
            panic!("{replies:?}")
        };
        assert!(place.is_none_or(|place| called.output == place.into()), "{}", called.output);
        assert!(used["kept"].is_same(&given["kept"]) && used["kept"].requires_grad());
        assert_eq!((used["spoilt"].dtype(), used["spoilt"].reals().pop()), (dtype, Some(-1.0)));
        assert_eq!(used["grown"].shape(), [2 * ELEMENTS]);
        assert!(names.iter().all(|name| anew[*name].is_same(&given[*name])));
        assert_eq!(given, &state_of(&names));
    }
    assert!(fs::read(&path).unwrap() == bytes);
}

#[test]
#[ignore = "needs PyTorch"]
fn a_rebuilt_pytorch_module_is_as_new_and_is_constructed_again_only_if_it_changed() {
    let remembering = [
        "Counter",
        "Cache",
        "HiddenBuffer",
        "Closure",
        "Iterator",
        "Generator",
        "Global",
        "ClassAttribute",
        "Frozen",
    ];
    for name in std::iter::once("Plain").chain(remembering) {
        let log = tempfile::NamedTempFile::new().unwrap();
        let run = |weight: f64, mode: Option<Mode>| {
            let state = [("weight".to_owned(), vector(&[weight])), ("total".to_owned(), vector(&[0.0]))];
            let build = from_script(name, log.path().to_str().into(), state.into());
            let call = Call { mode, grad: true, seed: 5, ..Call::default() };
            [
                Operation::Build(build),
                Operation::Call(call),
                Operation::Backward(vec![vector(&[1.0])]),
                Operation::State,
            ]
        };
        let results = |replies: &[Reply]| match replies {
            [.., Reply::Called(called), gradients, state] => {
                (called.output.clone(), gradients.clone(), state.clone())
            }
            _ => panic!("{replies:?}"),
        };
        let rebuilt =
            on_torch(&[run(2.0, Some(Mode::Train)), run(5.0, Some(Mode::Eval)), run(3.0, None)].concat());
        assert_eq!(fs::read(&log).unwrap().len(), if name == "Plain" { 1 } else { 3 }, "{name}");
        assert_eq!(results(&rebuilt), results(&on_torch(&run(3.0, None))), "{name}");
    }
}
