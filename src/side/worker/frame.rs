//! Values as bytes. The format is described in the parent module.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::sync::Arc;

use crate::value::{DType, FilePosition, Map, SharedFile, Sharer, Storage, Tensor, Value};

/// Deeper than any spec or graph, and shallow enough for a thread's stack.
const MAX_DEPTH: usize = 256;

/// No frame is this long, so such a length is stray text on the socket.
const MAX_LENGTH: u64 = 1 << 40;

/// A count is trusted only this far before its entries arrive.
const MAX_RESERVED: usize = 1024;

/// Bytes, and the files that came with them.
pub(crate) trait Source: Read {
    fn next_file(&mut self) -> Option<File>;
}

pub(crate) fn read(from: &mut dyn Source) -> io::Result<Vec<Value>> {
    let mut decoder = Decoder { from, left: 8, storages: Vec::new(), files: Vec::new() };
    decoder.left = u64::from_ne_bytes(decoder.array()?);
    if decoder.left > MAX_LENGTH {
        return Err(malformed("its length is impossible"));
    }
    let mut values = Vec::new();
    while decoder.left > 0 {
        decoder.storages.clear();
        values.push(decoder.value(0)?);
    }
    Ok(values)
}

pub(super) fn malformed(why: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, why.to_string())
}

/// Values that are ready to be sent.
#[derive(Default)]
pub(crate) struct Frame<'a> {
    /// These must reach the reader no later than the first byte.
    pub files: Vec<Arc<SharedFile>>,
    bytes: Vec<u8>,
    /// The storages that travel as bytes, which are not copied, each with its place in `bytes`.
    blocks: Vec<(usize, &'a [u8])>,
    /// Of the storages in the current value.
    numbers: HashMap<*const Storage, usize>,
    sharer: Sharer,
}

impl<'a> Frame<'a> {
    pub fn of(values: &'a [Value]) -> Self {
        let mut frame = Self::default();
        for value in values {
            frame.numbers = HashMap::new();
            frame.value(value);
        }
        frame
    }

    pub fn write(&self, to: &mut dyn Write) -> io::Result<()> {
        let length = self.bytes.len() + self.blocks.iter().map(|(_, block)| block.len()).sum::<usize>();
        let mut to = BufWriter::new(to);
        to.write_all(&(length as u64).to_ne_bytes())?;
        let mut written = 0;
        for &(position, block) in &self.blocks {
            to.write_all(&self.bytes[written..position])?;
            to.write_all(block)?;
            written = position;
        }
        to.write_all(&self.bytes[written..])?;
        to.flush()
    }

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
        let next = self.numbers.len();
        let number = *self.numbers.entry(Arc::as_ptr(tensor.storage())).or_insert(next);
        self.count(number);
        if number == next {
            self.storage(tensor.storage());
        }
    }

    fn storage(&mut self, storage: &'a Storage) {
        self.count(storage.bytes().len());
        let Some(FilePosition { file, offset }) = self.sharer.share(storage) else {
            self.count(0);
            return self.blocks.push((self.bytes.len(), storage.bytes()));
        };
        let index = self.files.iter().position(|known| Arc::ptr_eq(known, &file)).unwrap_or_else(|| {
            self.files.push(file);
            self.files.len() - 1
        });
        self.count(index + 1);
        self.bytes.extend_from_slice(&offset.to_ne_bytes());
    }
}

struct Decoder<'a> {
    from: &'a mut dyn Source,
    /// The frame's unread bytes.
    left: u64,
    storages: Vec<Arc<Storage>>,
    files: Vec<Arc<SharedFile>>,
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
        self.within_frame(length)
    }

    fn within_frame(&self, length: usize) -> io::Result<usize> {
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
            let storage = self.storage()?;
            self.storages.push(Arc::new(storage));
        }
        let storage = self.storages.get(number).ok_or_else(|| malformed("it skips a storage's number"))?;
        let tensor = Tensor::view_of(storage.clone(), dtype, &shape, &strides, offset).map_err(malformed)?;
        Ok(tensor.with_requires_grad(requires_grad))
    }

    fn storage(&mut self) -> io::Result<Storage> {
        let (length, file_number) = (self.count()?, self.count()?);
        let Some(index) = file_number.checked_sub(1) else {
            let mut storage = Storage::zeroed(self.within_frame(length)?);
            self.fill(storage.bytes_mut())?;
            return Ok(storage);
        };
        if index == self.files.len() {
            let file = self.from.next_file().ok_or_else(|| malformed("one of its files did not arrive"))?;
            self.files.push(SharedFile::received(file)?);
        }
        let file = self.files.get(index).ok_or_else(|| malformed("it skips a file's number"))?.clone();
        let offset = u64::from_ne_bytes(self.array()?);
        Storage::mapped(FilePosition { file, offset }, length).map_err(malformed)
    }
}
