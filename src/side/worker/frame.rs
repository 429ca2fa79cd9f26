//! Values as the bytes and files of one message. The format is described in the parent module.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::sync::Arc;

use crate::value::binary::{Reader, Writer};
use crate::value::{Answer, DType, Fault, FilePosition, SharedFile, Sharer, Storage, Tensor, Value};

/// Deeper than any spec or graph, and shallow enough for a thread's stack.
const MAX_DEPTH: usize = 256;

/// No frame is this long, so such a length is stray text on the socket.
const MAX_LENGTH: u64 = 1 << 40;

/// A length is trusted only this far before its bytes arrive.
const MAX_RESERVED: u64 = 1 << 24;

pub(super) fn malformed(why: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, why.to_string())
}

/// The frame's bytes, and the files that must reach the reader with the first of them.
pub(crate) fn encode(values: &[Value]) -> (Vec<u8>, Vec<Arc<SharedFile>>) {
    let (mut writer, mut encoder) = (Writer(vec![0; 8]), Encoder::default());
    for value in values {
        encoder.numbers = HashMap::new();
        writer.value(value, &mut |writer, tensor| encoder.elements(writer, tensor));
    }
    let (length, rest) = writer.0.split_at_mut(8);
    length.copy_from_slice(&(rest.len() as u64).to_ne_bytes());
    (writer.0, encoder.files)
}

/// The bytes of the next frame, without their length.
pub(crate) fn read(from: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    from.read_exact(&mut length)?;
    let length = u64::from_ne_bytes(length);
    if length > MAX_LENGTH {
        return Err(malformed("its length is impossible"));
    }
    let mut bytes = Vec::with_capacity(length.min(MAX_RESERVED) as usize);
    let read = from.take(length).read_to_end(&mut bytes)?;
    if read as u64 == length { Ok(bytes) } else { Err(ErrorKind::UnexpectedEof.into()) }
}

/// Draws as many files from `arrived` as the frame names.
pub(crate) fn decode(bytes: &[u8], arrived: &mut dyn Iterator<Item = File>) -> Answer<Vec<Value>> {
    let mut decoder = Decoder { arrived, files: Vec::new(), storages: Vec::new() };
    let (mut reader, mut values) = (Reader(bytes), Vec::new());
    while !reader.0.is_empty() {
        decoder.storages.clear();
        values.push(
            reader.value(MAX_DEPTH, &mut |reader, dtype, shape| decoder.elements(reader, dtype, shape))?,
        );
    }
    Ok(values)
}

#[derive(Default)]
struct Encoder {
    sharer: Sharer,
    files: Vec<Arc<SharedFile>>,
    /// Of the storages in the current value.
    numbers: HashMap<*const Storage, usize>,
}

impl Encoder {
    fn elements(&mut self, writer: &mut Writer, tensor: &Tensor) {
        let next = self.numbers.len();
        let number = *self.numbers.entry(Arc::as_ptr(tensor.storage())).or_insert(next);
        let rest = [tensor.offset(), tensor.requires_grad().into(), number];
        tensor.strides().iter().chain(&rest).for_each(|&size| writer.size(size));
        if number == next {
            self.storage(writer, tensor.storage());
        }
    }

    fn storage(&mut self, writer: &mut Writer, storage: &Storage) {
        let Some(FilePosition { file, offset }) = self.sharer.share(storage) else {
            writer.size(0);
            return writer.bytes(storage.bytes());
        };
        let index = self.files.iter().position(|known| Arc::ptr_eq(known, &file)).unwrap_or_else(|| {
            self.files.push(file);
            self.files.len() - 1
        });
        writer.size(index + 1);
        writer.size(storage.bytes().len());
        writer.count(offset);
    }
}

struct Decoder<'a> {
    arrived: &'a mut dyn Iterator<Item = File>,
    files: Vec<Arc<SharedFile>>,
    /// Those of the current value.
    storages: Vec<Arc<Storage>>,
}

impl Decoder<'_> {
    fn elements(&mut self, reader: &mut Reader<'_>, dtype: DType, shape: &[usize]) -> Answer<Tensor> {
        let strides: Vec<_> = shape.iter().map(|_| reader.size()).collect::<Answer<_>>()?;
        let (offset, requires_grad, number) = (reader.size()?, reader.count()? != 0, reader.size()?);
        if number == self.storages.len() {
            let storage = self.storage(reader)?;
            self.storages.push(Arc::new(storage));
        }
        let storage = self.storages.get(number).ok_or_else(|| Fault::broke("it skips a storage's number"))?;
        Ok(Tensor::view_of(storage.clone(), dtype, shape, &strides, offset)?
            .with_requires_grad(requires_grad))
    }

    fn storage(&mut self, reader: &mut Reader<'_>) -> Answer<Storage> {
        let Some(index) = reader.size()?.checked_sub(1) else { return reader.bytes().map(Storage::copy_of) };
        if index == self.files.len() {
            let file = self.arrived.next().ok_or_else(|| Fault::broke("one of its files did not arrive"))?;
            self.files.push(SharedFile::received(file)?);
        }
        let file = self.files.get(index).ok_or_else(|| Fault::broke("it skips a file's number"))?.clone();
        let (length, offset) = (reader.size()?, reader.count()?);
        Ok(Storage::mapped(FilePosition { file, offset }, length)?)
    }
}
