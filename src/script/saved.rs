//! A module in one file: a header, a checksum, and one [`Value`] in [binary](crate::value::binary).

use std::path::Path;

use sha2::{Digest, Sha256};

use super::graph::Program;
use super::heap::Item;
use crate::value::binary::{Reader, Writer};
use crate::value::{Answer, Args, DType, Fault, Map, Tensor, Value};

const MAGIC: &[u8] = b"nnparity module\n";
const VERSION: u32 = 1;
const MAX_DEPTH: usize = 40;

#[derive(Clone, Debug)]
pub(crate) struct Saved {
    /// The class, function or constructor that it was made from.
    pub name: String,
    /// The type of its floating tensors.
    pub dtype: DType,
    /// With its hooks and state.
    pub program: Program,
    /// For the path of each lowered submodule: method to key to value.
    pub compile_specs: Map<Map<Map<Value>>>,
}

impl Saved {
    pub fn to_bytes(&self) -> Vec<u8> {
        let fields = [
            ("name", self.name.as_str().into()),
            ("dtype", self.dtype.name().into()),
            ("program", self.program.encode()),
            ("compile_specs", self.compile_specs.clone().into()),
        ];
        let fields = Value::Map(fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect());
        let mut body = Writer::default();
        body.value(&fields, &mut |body, tensor| body.bytes(&tensor.bytes()));
        sealed(&body.0)
    }

    pub fn read(path: &Path) -> Answer<Self> {
        let bytes = std::fs::read(path).map_err(Fault::from);
        bytes
            .and_then(|bytes| Self::from_bytes(&bytes))
            .map_err(|fault| Fault::broke(fault.about(path.display())))
    }

    pub fn from_bytes(bytes: &[u8]) -> Answer<Self> {
        let mut reader =
            Reader(bytes.strip_prefix(MAGIC).ok_or_else(|| Fault::broke("it is no saved module"))?);
        let version = u32::from_le_bytes(reader.array().map_err(damaged)?);
        if version != VERSION {
            let advice =
                if version > VERSION { "it was saved by a newer nnparity" } else { "export it again" };
            return Err(Fault::broke(format_args!(
                "its format is {version}, and only {VERSION} can be read: {advice}"
            )));
        }
        if reader.next_bytes(32).map_err(damaged)? != &Sha256::digest(reader.0)[..] {
            return Err(damaged("its checksum is wrong"));
        }
        let value = reader
            .value(MAX_DEPTH, &mut |reader, dtype, shape| Tensor::from_bytes(dtype, shape, reader.bytes()?));
        let Value::Map(values) = value.map_err(damaged)? else { return Err(damaged("it holds no module")) };
        let program = Program::decode(values.get("program").unwrap_or(&Value::None))?;
        let fields = Args { values, positional: 0 };
        let dtype = DType::from_name(&fields.get::<String>("dtype")?)
            .ok_or_else(|| damaged("its type is unknown"))?;
        Ok(Self { name: fields.get("name")?, dtype, program, compile_specs: fields.get("compile_specs")? })
    }

    /// The program with another floating type in place of the one that it was saved in.
    pub fn program_in(&self, dtype: DType) -> Answer<Program> {
        let mut program = self.program.clone();
        for item in program.heap.cells.iter_mut().flat_map(|cell| cell.items_mut()) {
            if let Item::Array(tensor) = item
                && tensor.dtype() == self.dtype
            {
                *tensor = tensor.cast(dtype);
            }
        }
        program.consult(&program.entry.clone(), "retype", &[dtype.real().name().into()])?;
        Ok(program)
    }
}

pub(crate) fn sealed(body: &[u8]) -> Vec<u8> {
    [MAGIC, &VERSION.to_le_bytes(), &Sha256::digest(body)[..], body].concat()
}

fn damaged(cause: impl std::fmt::Display) -> Fault {
    Fault::broke(format_args!("it is damaged: {cause}"))
}
