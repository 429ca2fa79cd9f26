//! Values as bytes. The format is described in the parent module.

use std::collections::HashMap;
use std::io::{self, BufWriter, Read, Write};
use std::sync::Arc;

use crate::value::{DType, Map, Storage, Tensor, Value};

/// Deeper than any spec or graph, and shallow enough for a thread's stack.
const MAX_DEPTH: usize = 256;

/// No frame is this long, so such a length is stray text on the socket.
const MAX_LENGTH: u64 = 1 << 40;

/// A count is trusted only this far before its entries arrive.
const MAX_RESERVED: usize = 1024;

pub(crate) fn write(to: &mut dyn Write, value: &Value) -> io::Result<()> {
    let mut encoder = Encoder::default();
    encoder.value(value);
    let length = encoder.bytes.len() + encoder.blocks.iter().map(|(_, block)| block.len()).sum::<usize>();
    let mut to = BufWriter::new(to);
    to.write_all(&(length as u64).to_ne_bytes())?;
    let mut written = 0;
    for (position, block) in encoder.blocks {
        to.write_all(&encoder.bytes[written..position])?;
        to.write_all(block)?;
        written = position;
    }
    to.write_all(&encoder.bytes[written..])?;
    to.flush()
}

pub(crate) fn read(from: &mut dyn Read) -> io::Result<Value> {
    let mut decoder = Decoder { from, left: 8, storages: Vec::new() };
    decoder.left = u64::from_ne_bytes(decoder.array()?);
    if decoder.left > MAX_LENGTH {
        return Err(malformed("its length is impossible"));
    }
    let value = decoder.value(0)?;
    if decoder.left > 0 {
        return Err(malformed("it goes on after its value"));
    }
    Ok(value)
}

fn malformed(why: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, why.to_string())
}

#[derive(Default)]
struct Encoder<'a> {
    bytes: Vec<u8>,
    /// Storages, which are not copied, each with its place in `bytes`.
    blocks: Vec<(usize, &'a [u8])>,
    numbers: HashMap<*const Storage, usize>,
}

impl<'a> Encoder<'a> {
    fn count(&mut self, count: usize) {
        self.bytes.extend_from_slice(&(count as u64).to_ne_bytes());
    }

    fn text(&mut self, text: &str) {
        self.count(text.len());
        self.bytes.extend_from_slice(text.as_bytes());
    }

    fn value(&mut self, value: &'a Value) {
        self.bytes.push(match value {
            Value::None => 0,
            Value::Bool(_) => 1,
            Value::Int(_) => 2,
            Value::Float(_) => 3,
            Value::Str(_) => 4,
            Value::Tensor(_) => 5,
            Value::List(_) => 6,
            Value::Tuple(_) => 7,
            Value::Map(_) => 8,
        });
        match value {
            Value::None => {}
            Value::Bool(flag) => self.bytes.push(u8::from(*flag)),
            Value::Int(number) => self.bytes.extend_from_slice(&number.to_ne_bytes()),
            Value::Float(number) => self.bytes.extend_from_slice(&number.to_ne_bytes()),
            Value::Str(text) => self.text(text),
            Value::Tensor(tensor) => self.tensor(tensor),
            Value::List(items) | Value::Tuple(items) => {
                self.count(items.len());
                items.iter().for_each(|item| self.value(item));
            }
            Value::Map(map) => {
                self.count(map.len());
                for (key, item) in map {
                    self.text(key);
                    self.value(item);
                }
            }
        }
    }

    fn tensor(&mut self, tensor: &'a Tensor) {
        self.text(tensor.dtype().name());
        self.bytes.push(u8::from(tensor.requires_grad()));
        self.count(tensor.shape().len());
        tensor.shape().iter().chain(tensor.strides()).for_each(|&count| self.count(count));
        self.count(tensor.offset());
        let next = self.blocks.len();
        let number = *self.numbers.entry(Arc::as_ptr(tensor.storage())).or_insert(next);
        self.count(number);
        if number == next {
            let block = tensor.storage().bytes();
            self.count(block.len());
            self.blocks.push((self.bytes.len(), block));
        }
    }
}

struct Decoder<'a> {
    from: &'a mut dyn Read,
    /// The frame's unread bytes.
    left: u64,
    storages: Vec<Arc<Storage>>,
}

impl Decoder<'_> {
    fn fill(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        self.left = self.left.checked_sub(bytes.len() as u64).ok_or_else(|| malformed("it ends early"))?;
        self.from.read_exact(bytes)
    }

    fn array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    fn flag(&mut self) -> io::Result<bool> {
        Ok(self.array()? != [0])
    }

    fn count(&mut self) -> io::Result<usize> {
        u64::from_ne_bytes(self.array()?).try_into().map_err(malformed)
    }

    /// A count of things that follow, each of which takes a byte or more.
    fn length(&mut self) -> io::Result<usize> {
        let length = self.count()?;
        if length as u64 > self.left { Err(malformed("it ends early")) } else { Ok(length) }
    }

    fn text(&mut self) -> io::Result<String> {
        let mut bytes = vec![0; self.length()?];
        self.fill(&mut bytes)?;
        String::from_utf8(bytes).map_err(malformed)
    }

    fn items(&mut self, depth: usize) -> io::Result<Vec<Value>> {
        (0..self.length()?).map(|_| self.value(depth + 1)).collect()
    }

    fn value(&mut self, depth: usize) -> io::Result<Value> {
        if depth > MAX_DEPTH {
            return Err(malformed(format_args!("it nests more than {MAX_DEPTH} levels")));
        }
        Ok(match self.array()? {
            [0] => Value::None,
            [1] => Value::Bool(self.flag()?),
            [2] => Value::Int(i64::from_ne_bytes(self.array()?)),
            [3] => Value::Float(f64::from_ne_bytes(self.array()?)),
            [4] => Value::Str(self.text()?),
            [5] => Value::Tensor(self.tensor()?),
            [6] => Value::List(self.items(depth)?),
            [7] => Value::Tuple(self.items(depth)?),
            [8] => {
                let length = self.length()?;
                let mut map = Map::with_capacity(length.min(MAX_RESERVED));
                for _ in 0..length {
                    map.insert(self.text()?, self.value(depth + 1)?);
                }
                Value::Map(map)
            }
            [tag] => return Err(malformed(format_args!("{tag} is no tag"))),
        })
    }

    fn tensor(&mut self) -> io::Result<Tensor> {
        let name = self.text()?;
        let dtype = DType::from_name(&name).ok_or_else(|| malformed(format_args!("`{name}` is no type")))?;
        let requires_grad = self.flag()?;
        let rank = self.length()?;
        let mut counts = || (0..rank).map(|_| self.count()).collect::<io::Result<Vec<_>>>();
        let (shape, strides) = (counts()?, counts()?);
        let (offset, number) = (self.count()?, self.count()?);
        if number == self.storages.len() {
            let mut storage = Storage::zeroed(self.length()?);
            self.fill(storage.bytes_mut())?;
            self.storages.push(Arc::new(storage));
        }
        let storage = self.storages.get(number).ok_or_else(|| malformed("it skips a storage's number"))?;
        let tensor = Tensor::view_of(storage.clone(), dtype, &shape, &strides, offset).map_err(malformed)?;
        Ok(tensor.with_requires_grad(requires_grad))
    }
}
