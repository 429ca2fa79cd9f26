//! Checkpoints as people have them: folders, shards, and the files of numpy, ggml and `torch.save`.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::TensorFile;
use crate::value::{Answer, Fault, Map, State};

/// What a folder is read by, the likeliest first. A name that starts with a dot is an ending.
const IN_A_FOLDER: [&str; 9] = [
    "model.safetensors",
    ".safetensors.index.json",
    ".safetensors",
    ".bin.index.json",
    "pytorch_model.bin",
    ".gguf",
    ".npz",
    ".pth",
    ".pt",
];

#[derive(Deserialize)]
struct ShardIndex {
    weight_map: std::collections::HashMap<String, PathBuf>,
}

/// The files that hold the checkpoint's tensors.
pub(crate) fn checkpoint_files(path: &Path) -> Answer<Vec<PathBuf>> {
    let about_it = |fault: Fault| fault.about(path.display());
    if path.is_dir() {
        return checkpoint_files(&main_file(path).map_err(about_it)?);
    }
    if path.extension() != Some("json".as_ref()) {
        return Ok(vec![path.to_owned()]);
    }
    let read = || Ok(serde_json::from_slice::<ShardIndex>(&fs::read(path)?)?);
    let shards = read().map_err(|fault: Fault| about_it(fault.about("it is no index of shards")))?;
    let names: BTreeSet<PathBuf> = shards.weight_map.into_values().collect();
    Ok(names.iter().map(|name| path.with_file_name("").join(name)).collect())
}

/// Keeps a miniature, whose own folder is gone after the run.
pub(crate) fn copy_checkpoint(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::create_dir_all(to)?;
    ["config.json", "model.safetensors"]
        .iter()
        .try_for_each(|name| fs::copy(from.join(name), to.join(name)).map(drop))
}

fn main_file(folder: &Path) -> Answer<PathBuf> {
    let names = fs::read_dir(folder)?.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    let names: BTreeSet<String> = names.filter(|name| !name.starts_with('.')).collect();
    for kind in IN_A_FOLDER {
        let is_such = |name: &&str| if kind.starts_with('.') { name.ends_with(kind) } else { *name == kind };
        match names.iter().map(String::as_str).filter(is_such).collect::<Vec<_>>()[..] {
            [] => {}
            [only] => return Ok(folder.join(only)),
            ref several => {
                return Err(Fault::broke(format_args!(
                    "name one of its checkpoints: {}",
                    several.join(", ")
                )));
            }
        }
    }
    Err(Fault::broke("the folder holds no checkpoint: no .safetensors, .gguf, .npz, .pt or .pth file"))
}

/// Without `elements`, the tensors are placeholders.
pub(crate) fn read_checkpoint(path: &Path, elements: bool) -> Answer<State> {
    let mut state = State::new();
    for file in checkpoint_files(path)? {
        state.extend(read_file(&file, elements)?);
    }
    Ok(state)
}

fn read_file(path: &Path, elements: bool) -> Answer<State> {
    let mut start = Vec::new();
    let opened = File::open(path).and_then(|file| file.take(9).read_to_end(&mut start));
    opened.map_err(|error| Fault::from(error).about(path.display()))?;
    let format = match start[..] {
        [_, _, _, _, _, _, 0, 0, b'{'] => None,
        [b'G', b'G', b'U', b'F', ..] => Some(Foreign::Gguf),
        [b'P', b'K', ..] if path.extension() == Some("npz".as_ref()) => Some(Foreign::Npz),
        [b'P', b'K', ..] | [0x80, ..] => Some(Foreign::Torch),
        _ => None,
    };
    if let Some(format) = format {
        return super::foreign::read(format, path, elements)
            .map_err(|it| Fault::broke(it).about(path.display()));
    }
    let file = TensorFile::open(path)?;
    let read = |name| if elements { file.read(Some(name)) } else { file.placeholder(Some(name)) };
    file.names().map(|name| Ok((name.to_owned(), read(name)?))).collect::<Answer<Map<_>>>()
}

/// The formats that other crates read.
#[derive(Clone, Copy)]
pub(super) enum Foreign {
    Gguf,
    Npz,
    Torch,
}
