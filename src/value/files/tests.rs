use std::process::Command;

use num_complex::Complex64;

use super::*;
use crate::value::Layout;

fn open_bytes(bytes: &[u8]) -> (Answer<TensorFile>, tempfile::NamedTempFile) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    (TensorFile::open(&file), file)
}

fn read_bytes(bytes: &[u8]) -> Answer<Tensor> {
    let (opened, _file) = open_bytes(bytes);
    opened?.read(None)
}

fn npy(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    [NPY_MAGIC, &[1, 0], &(header.len() as u16).to_le_bytes(), header.as_bytes(), data].concat()
}

fn safetensors(dtype: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!(r#"{{"x":{{"dtype":"{dtype}","shape":{shape},"data_offsets":[0,{}]}}}}"#, data.len());
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat()
}

/// One 2x3 tensor of each type, named after it and not contiguous; a scalar; and an empty one.
fn samples() -> Map<Tensor> {
    let numbers = (0..6).map(|n| Complex64::new(n.into(), -0.5));
    let of_type =
        |dtype| Layout::Transposed.apply(&Tensor::from_numbers(dtype, &[2, 3], numbers.clone()).unwrap());
    let mut tensors: Map<Tensor> =
        DType::ALL.into_iter().map(|dtype| (dtype.to_string(), of_type(dtype))).collect();
    tensors.insert("scalar".into(), Tensor::new(&[], &[Complex64::I]).unwrap());
    tensors.insert("empty".into(), Tensor::new::<f32>(&[0, 2], &[]).unwrap());
    tensors
}

#[test]
fn every_type_comes_back_and_equal_contents_give_equal_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/all.safetensors");
    let metadata: Map<String> = ('a'..='h').map(|key| (key.to_string(), "\"ü\n".to_owned())).collect();
    write(&path, &samples(), &metadata).unwrap();
    let file = TensorFile::open(&path).unwrap();
    assert_eq!((file.metadata(), file.names().count()), (&metadata, samples().len()));
    for (name, tensor) in samples() {
        let as_input = tensor.cast(usual(tensor.dtype()));
        assert_eq!(file.placeholder(Some(&name)).unwrap().to_string(), as_input.to_string());
        assert_eq!(file.read(Some(&name)), Ok(as_input));
        assert_eq!(file.read_as_stored(Some(&name)), Ok(tensor));
    }
    let first = fs::read(&path).unwrap();
    write(&path, &samples().into_iter().rev().collect(), &metadata).unwrap();
    assert_eq!(fs::read(&path).unwrap(), first);
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);

    let message = |key| file.read(key).unwrap_err().message;
    assert!(message(Some("scaler")).contains("did you mean `scalar`?"));
    assert!(message(None).contains("choose one with `key`"));
}

#[test]
fn other_orders_and_widths_are_converted() {
    let complex = [1.0_f32.to_be_bytes(), 2.0_f32.to_be_bytes()].concat();
    let files = [
        (npy("'|u1'", "True", "(2, 3)", &[0, 3, 1, 4, 2, 5]), Tensor::new(&[2, 3], &[0_u8, 1, 2, 3, 4, 5])),
        (npy("'>c8'", "False", "()", &complex), Tensor::new(&[], &[num_complex::Complex32::new(1.0, 2.0)])),
        (npy("'>i2'", "False", "(2,)", &[0xFF, 0xFE, 1, 0]), Tensor::new(&[2], &[-2_i64, 256])),
        (safetensors("U16", "[1]", &[0xFE, 0xFF]), Tensor::new(&[1], &[65534_i64])),
        (safetensors("I8", "[1]", &[0x80]), Tensor::new(&[1], &[-128_i64])),
    ];
    for (bytes, tensor) in files {
        assert_eq!(read_bytes(&bytes), tensor);
    }
}

#[test]
fn what_cannot_be_read_says_why() {
    let files = [
        (safetensors("U64", "[1]", &[0xFF; 8]), "too large for i64"),
        (safetensors("F8_E4M3", "[1]", &[0]), "`F8_E4M3`"),
        (safetensors("F32", "[2]", &[0; 4]), "header is damaged"),
        (safetensors("BOOL", "[1]", &[2]), "other than 0 and 1"),
        ([safetensors("U8", "[1]", &[0]), vec![0]].concat(), "1 bytes follow"),
        (npy("'|O'", "False", "(1,)", &[0; 8]), "`|O`"),
        (npy("[('a', '<f4')]", "False", "(1,)", &[0; 4]), "records"),
        (npy("'<f4'", "False", "(4294967296, 4294967296)", &[]), "possible size"),
        (b"PK\x03\x04 a checkpoint".to_vec(), "zip or pickle"),
        (b"version https://git-lfs".to_vec(), "git lfs pull"),
        (b"1.0, 2.0, 3.0".to_vec(), "neither"),
    ];
    for (bytes, words) in files {
        let message = read_bytes(&bytes).unwrap_err().message;
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_file_cut_anywhere_is_refused_and_no_changed_byte_panics() {
    for whole in [npy("'<f4'", "False", "(2,)", &[0; 8]), safetensors("F32", "[2]", &[0; 8])] {
        for at in 0..whole.len() {
            assert!(open_bytes(&whole[..at]).0.unwrap_err().message.contains("truncated"), "{at}");
            for byte in [0, b'9', b'-', 0xFF] {
                let changed = [&whole[..at], &[byte], &whole[at + 1..]].concat();
                assert!(read_bytes(&changed).map_or(true, |tensor| tensor.bytes().len() == 8));
            }
        }
    }
}

#[test]
#[ignore = "needs PyTorch"]
fn python_reads_what_we_write_and_we_read_what_it_writes() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path().join("ours"), &samples(), &Map::new()).unwrap();
    let script = "
import numpy, torch
from safetensors.torch import load_file, save_file
tensors = load_file('ours')
numpy.save('c128', numpy.asfortranarray(torch.view_as_complex(tensors['c128']).numpy()))
save_file(tensors, 'theirs')";
    let python = std::env::var_os("NNPARITY_PYTHON").unwrap_or("python3".into());
    assert!(Command::new(python).args(["-c", script]).current_dir(&folder).status().unwrap().success());
    let read = |file, key| TensorFile::open(folder.path().join(file)).unwrap().read(key).unwrap();
    assert_eq!(read("c128.npy", None), samples()["c128"]);
    for (name, tensor) in samples().iter().filter(|(_, tensor)| tensor.dtype() != DType::C128) {
        assert_eq!(
            &TensorFile::open(folder.path().join("theirs")).unwrap().read_as_stored(Some(name)).unwrap(),
            tensor
        );
    }
}
