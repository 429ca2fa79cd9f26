//! `case.json`: what a port is to build and call, and what it is to answer.

#[cfg(feature = "cli")]
mod emitter;

use std::fs;
use std::path::Path;

#[cfg(feature = "cli")]
pub(crate) use emitter::{Emitter, Wanted};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

use crate::side::{Build, Call, Wire};
use crate::value::{Answer, Args, Fault, Kind, Value, files};

const FORMAT: u32 = 1;

/// Weights in larger files are known by their length, since reading them all would take longer than the case.
const LARGEST_HASHED: u64 = 64 << 20;

pub(super) type Object = serde_json::Map<String, Json>;

#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    format: u32,
    case: String,
    kind: String,
    name: String,
    dtype: String,
    constructor_args: Object,
    pub state: Object,
    pub steps: Vec<Step>,
    pub digest: String,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Step {
    call: String,
    mode: Option<String>,
    arguments: Object,
    /// The first this many are given by position.
    positional: usize,
    grad_output: Vec<Slot>,
    pub answer: Questions,
    pub digest: String,
    pub grad_output_digest: Option<String>,
}

/// Each holds a [`Slot`] for every tensor.
#[derive(Serialize, Deserialize)]
pub(super) struct Questions {
    /// It starts the name of each file of this step.
    pub prefix: String,
    pub output: Json,
    pub argument_gradients: Object,
    pub parameter_gradients: Object,
    pub taps: Object,
}

/// A file that holds one tensor.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Slot {
    pub file: String,
    pub dtype: String,
    pub shape: Vec<usize>,
    /// Whether it stands for a plain number.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub number: bool,
}

impl Request {
    pub fn read(path: &Path) -> Answer<Self> {
        let read = || Ok(serde_json::from_slice::<Self>(&fs::read(path)?)?);
        let request = read().and_then(|request| match request.format {
            FORMAT => Ok(request),
            other => {
                Err(Fault::broke(format_args!("it has format {other}, and this version reads {FORMAT}")))
            }
        });
        request.map_err(|fault| fault.about(format_args!("{} must be emitted again", path.display())))
    }
}

/// A whole model's files lie elsewhere in each run, so their contents count and not their paths.
pub(super) fn digest_of_build(build: &Build) -> Answer<String> {
    let mut args = build.args.clone();
    if build.kind == Kind::Model {
        let folder = args.get::<String>("checkpoint")?;
        let mut contents = Sha256::new();
        for file in files::checkpoint_files(folder.as_ref())?
            .into_iter()
            .chain([Path::new(&folder).join("config.json")])
        {
            let length = fs::metadata(&file)?.len();
            contents.update(if length > LARGEST_HASHED {
                length.to_le_bytes().to_vec()
            } else {
                fs::read(file)?
            });
        }
        args = Args::new([hexadecimal(contents).into()], Default::default());
    }
    Ok(digest([build.name.pack(), build.dtype.pack(), args.pack(), build.state.pack(), build.seed.pack()]))
}

pub(super) fn digest_of_call(call: &Call) -> String {
    digest([call.path.pack(), call.mode.pack(), call.args.pack(), call.seed.pack()])
}

pub(super) fn digest(values: impl IntoIterator<Item = Value>) -> String {
    let (all, mut hash) = (Value::List(values.into_iter().collect()), Sha256::new());
    hash.update(all.to_json().to_string());
    for (path, tensor) in all.tensors("") {
        hash.update(format!("{path} {} {:?}", tensor.dtype(), tensor.shape()));
        hash.update(tensor.bytes());
    }
    hexadecimal(hash)
}

fn hexadecimal(hash: Sha256) -> String {
    hash.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
