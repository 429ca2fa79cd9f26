//! A module in one file: a header, a checksum, and one [`Value`] in little-endian binary.

use std::path::Path;

use sha2::{Digest, Sha256};

use super::graph::Program;
use super::heap::Item;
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
        let mut body = Vec::new();
        write(
            &Value::Map(fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()),
            &mut body,
        );
        sealed(&body)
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
        let version = u32::from_le_bytes(reader.array()?);
        if version != VERSION {
            let advice =
                if version > VERSION { "it was saved by a newer nnparity" } else { "export it again" };
            return Err(Fault::broke(format_args!(
                "its format is {version}, and only {VERSION} can be read: {advice}"
            )));
        }
        if reader.take(32)? != &Sha256::digest(reader.0)[..] {
            return Err(damaged("its checksum is wrong"));
        }
        let Value::Map(values) = reader.value(MAX_DEPTH)? else { return Err(damaged("it holds no module")) };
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

fn damaged(cause: &str) -> Fault {
    Fault::broke(format_args!("it is damaged: {cause}"))
}

/// Seven bits to a byte, lowest first.
fn write_count(mut count: u64, bytes: &mut Vec<u8>) {
    while count >= 0x80 {
        bytes.push(count as u8 | 0x80);
        count >>= 7;
    }
    bytes.push(count as u8);
}

fn write_bytes(content: &[u8], bytes: &mut Vec<u8>) {
    write_count(content.len() as u64, bytes);
    bytes.extend(content);
}

fn write(value: &Value, bytes: &mut Vec<u8>) {
    let mut start = |tag: u8, count: u64| {
        bytes.push(tag);
        write_count(count, bytes);
    };
    match value {
        Value::None => start(b'n', 0),
        Value::Bool(flag) => start(b'b', u64::from(*flag)),
        Value::Int(number) => start(b'i', *number as u64),
        Value::Float(number) => start(b'f', number.to_bits()),
        Value::Str(text) => {
            bytes.push(b's');
            write_bytes(text.as_bytes(), bytes);
        }
        Value::Tensor(tensor) => {
            start(b'a', tensor.shape().len() as u64);
            tensor.shape().iter().for_each(|size| write_count(*size as u64, bytes));
            write_bytes(tensor.dtype().name().as_bytes(), bytes);
            write_bytes(&tensor.bytes(), bytes);
        }
        Value::List(items) | Value::Tuple(items) => {
            start(if matches!(value, Value::List(_)) { b'l' } else { b't' }, items.len() as u64);
            items.iter().for_each(|item| write(item, bytes));
        }
        Value::Map(entries) => {
            start(b'm', entries.len() as u64);
            for (key, item) in entries {
                write_bytes(key.as_bytes(), bytes);
                write(item, bytes);
            }
        }
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, length: u64) -> Answer<&'a [u8]> {
        self.0.split_off(..length as usize).ok_or_else(|| damaged("it ends too early"))
    }

    fn array<const N: usize>(&mut self) -> Answer<[u8; N]> {
        Ok(self.take(N as u64)?.try_into()?)
    }

    fn count(&mut self) -> Answer<u64> {
        let mut count = 0;
        for shift in (0..64).step_by(7) {
            let [byte] = self.array()?;
            count |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(count);
            }
        }
        Err(damaged("a number is too long"))
    }

    fn bytes(&mut self) -> Answer<&'a [u8]> {
        self.count().and_then(|length| self.take(length))
    }

    fn text(&mut self) -> Answer<String> {
        Ok(str::from_utf8(self.bytes()?)?.to_owned())
    }

    fn value(&mut self, depth: usize) -> Answer<Value> {
        let (depth, [tag]) =
            (depth.checked_sub(1).ok_or_else(|| damaged("it is nested too deeply"))?, self.array()?);
        if tag == b's' {
            return self.text().map(Value::Str);
        }
        let count = self.count()?;
        Ok(match tag {
            b'n' => Value::None,
            b'b' => Value::Bool(count != 0),
            b'i' => Value::Int(count as i64),
            b'f' => Value::Float(f64::from_bits(count)),
            b'a' => {
                let shape: Vec<_> = (0..count).map(|_| Ok(self.count()? as usize)).collect::<Answer<_>>()?;
                let dtype = DType::from_name(&self.text()?).ok_or_else(|| damaged("a type is unknown"))?;
                Tensor::from_bytes(dtype, &shape, self.bytes()?)?.into()
            }
            b'l' => Value::List((0..count).map(|_| self.value(depth)).collect::<Answer<_>>()?),
            b't' => Value::Tuple((0..count).map(|_| self.value(depth)).collect::<Answer<_>>()?),
            b'm' => {
                Value::Map((0..count).map(|_| Ok((self.text()?, self.value(depth)?))).collect::<Answer<_>>()?)
            }
            _ => return Err(damaged("a value is of no known kind")),
        })
    }
}
