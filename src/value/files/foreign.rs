//! The files of ggml, numpy and `torch.save`. No pickled code is run: a pickle is only read as data.

use std::path::Path;

use super::checkpoint::Foreign;
use super::usual;
use crate::value::{Answer, DType, Fault, State, Tensor};

pub(super) fn read(format: Foreign, path: &Path, elements: bool) -> Answer<State> {
    let mut state = match format {
        Foreign::Gguf => gguf(path, elements),
        Foreign::Npz => npz(path, elements),
        Foreign::Torch => torch(path, elements),
    }?;
    state.sort_keys();
    Ok(state)
}

/// `dtype` is a reader's own name for the type, such as `BF16`.
fn tensor(
    dtype: impl std::fmt::Debug,
    shape: &[usize],
    bytes: Option<impl FnOnce() -> Answer<Vec<u8>>>,
) -> Answer<Tensor> {
    let name = format!("{dtype:?}").to_lowercase();
    let unknown = || Fault::broke(format_args!("tensors of type `{name}` cannot be read; save them as f32"));
    let dtype = DType::from_name(&name).ok_or_else(unknown)?;
    match bytes {
        Some(read) => Ok(Tensor::from_bytes(dtype, shape, &read()?)?.cast(usual(dtype))),
        None => Tensor::placeholder(usual(dtype), shape),
    }
}

/// Quantised tensors come as the f32 values that they stand for.
fn gguf(path: &Path, elements: bool) -> Answer<State> {
    let damaged = |error| {
        Fault::broke(format_args!("it is no whole GGUF file ({error}); convert or download it again"))
    };
    let file = anamnesis::parse_gguf(path).map_err(damaged)?;
    let each = file.tensor_info().iter().zip(file.tensors()).map(|(info, stored)| {
        // ggml lists the innermost axis first.
        let shape: Vec<usize> = info.shape.iter().rev().copied().collect();
        let found = if info.dtype.is_quantized() {
            tensor(
                DType::F32,
                &shape,
                elements.then_some(|| Ok(file.dequantize_tensor_as::<anamnesis::F32Out>(info)?)),
            )
        } else {
            tensor(info.dtype, &shape, elements.then_some(|| Ok(stored.data.to_vec())))
        };
        Ok((info.name.clone(), found.map_err(|fault| fault.about(format_args!("`{}`", info.name)))?))
    });
    let state: State = each.collect::<Answer<_>>()?;
    match state.len() == file.tensor_info().len() {
        true => Ok(state),
        false => Err(Fault::broke("it holds tensors of a type that cannot be read")),
    }
}

fn npz(path: &Path, elements: bool) -> Answer<State> {
    if !elements {
        let each = anamnesis::inspect_npz(path)?.tensors.into_iter();
        return each.map(|it| Ok((it.name, tensor(it.dtype, &it.shape, None::<fn() -> _>)?))).collect();
    }
    let each = anamnesis::parse_npz(path)?.into_values();
    each.map(|it| Ok((it.name, tensor(it.dtype, &it.shape, Some(|| Ok(it.data)))?))).collect()
}

/// Weights that are nested under a key such as `state_dict` get it as a prefix.
fn torch(path: &Path, elements: bool) -> Answer<State> {
    let each = pytorch_reader::PytorchReader::new(path)?.into_tensors().into_iter();
    each.map(|(name, it)| Ok((name, tensor(it.dtype(), it.shape(), elements.then_some(|| Ok(it.read()?)))?)))
        .collect()
}
