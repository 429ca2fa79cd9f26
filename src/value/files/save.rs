//! Writing .safetensors files.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use super::entry::swap_bytes;
use super::{COMPLEX_KEY, MAX_HEADER, SAFETENSORS_TYPES, write_whole};
use crate::value::{Answer, DType, Fault, Map, Tensor};

/// Writes a .safetensors file, and any folders above it. Readers see the old file or the whole new one,
/// and equal contents give equal bytes.
pub(crate) fn write(path: impl AsRef<Path>, tensors: &Map<Tensor>, metadata: &Map<String>) -> Answer<()> {
    let path = path.as_ref();
    write_safetensors(path, tensors, metadata).map_err(|fault| fault.about(path.display()))
}

fn write_safetensors(path: &Path, tensors: &Map<Tensor>, metadata: &Map<String>) -> Answer<()> {
    // Widest first, so that each is aligned.
    let mut ordered: Vec<_> = tensors.iter().collect();
    ordered.sort_by_key(|(name, tensor)| (std::cmp::Reverse(tensor.dtype().size()), *name));
    let header = safetensors_header(&ordered, metadata)?;

    Ok(write_whole(path, |writer| {
        writer.write_all(&(header.len() as u64).to_le_bytes())?;
        writer.write_all(&header)?;
        for (_, tensor) in ordered {
            let mut bytes = tensor.bytes();
            if cfg!(target_endian = "big") {
                swap_bytes(Cow::to_mut(&mut bytes), tensor.dtype().real().size());
            }
            writer.write_all(&bytes)?;
        }
        Ok(())
    })?)
}

/// The crate's own writer puts metadata in a random order, which would change a recording at each renewal.
fn safetensors_header(tensors: &[(&String, &Tensor)], metadata: &Map<String>) -> Answer<Vec<u8>> {
    let (mut infos, mut complex, mut end) = (Vec::new(), Vec::new(), 0);
    for &(name, tensor) in tensors {
        if name == "__metadata__" {
            return Err(Fault::broke("no tensor can be named `__metadata__`"));
        }
        let mut shape = tensor.shape().to_vec();
        let dtype =
            SAFETENSORS_TYPES.iter().find(|pair| pair.0 == tensor.dtype()).map_or(Dtype::F64, |pair| pair.1);
        if tensor.dtype() == DType::C128 {
            shape.push(2);
            complex.push(name);
        }
        let start = end;
        end += tensor.numel() * tensor.dtype().size();
        infos.push((name.clone(), TensorInfo { dtype, shape, data_offsets: (start, end) }));
    }
    let mut metadata: HashMap<String, String> = metadata.clone().into_iter().collect();
    if !complex.is_empty() {
        metadata.insert(COMPLEX_KEY.to_owned(), serde_json::to_string(&complex)?);
    }
    let mut header = serde_json::to_value(Metadata::new(Some(metadata), infos)?)?;
    header.sort_all_objects();
    let mut bytes = serde_json::to_vec(&header)?;
    bytes.resize(bytes.len().next_multiple_of(8), b' ');
    if bytes.len() as u64 > MAX_HEADER {
        return Err(Fault::broke("the names and metadata take more than the format's 100 MB"));
    }
    Ok(bytes)
}

/// numpy has no bf16, so that is written as f32.
#[cfg(feature = "cli")]
pub(crate) fn write_npy(path: &Path, tensor: &Tensor) -> std::io::Result<()> {
    let tensor = if tensor.dtype() == DType::Bf16 { &tensor.cast(DType::F32) } else { tensor };
    let (order, dtype) = (if cfg!(target_endian = "big") { '>' } else { '<' }, tensor.dtype());
    // numpy's letter for a kind of number is the first of our name for it.
    let element = format!("{order}{}{}", &dtype.name()[..1], dtype.size());
    let shape: String = tensor.shape().iter().map(|size| format!("{size}, ")).collect();
    let header = format!("{{'descr': '{element}', 'fortran_order': False, 'shape': ({shape}), }}");
    let length = (header.len() + 11).next_multiple_of(64) - 10;
    let header = format!("{header:0$}\n", length - 1);
    let parts =
        [super::NPY_MAGIC, &[1, 0], &(length as u16).to_le_bytes(), header.as_bytes(), &tensor.bytes()];
    super::write_whole(path, |out| parts.iter().try_for_each(|part| out.write_all(part)))
}
