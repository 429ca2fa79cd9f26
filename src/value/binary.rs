//! Values as bytes, for saved modules and for the messages of workers. Users keep saved modules, so
//! nothing here may change.
//!
//! A `count` is a u64 with seven bits to a byte, lowest first, and the top bit set in all bytes but the
//! last. A `text` is a `count` of UTF-8 bytes and those bytes. A value is a letter and what follows it:
//!
//! | Letter | Value | Followed by |
//! |---|---|---|
//! | `n` | none | the `count` 0 |
//! | `b`, `i`, `f` | bool, i64, f64 | its bits as a `count` |
//! | `s` | string | a `text` |
//! | `l`, `t` | list, tuple | a `count` and that many values |
//! | `m` | map | a `count` and that many pairs of a `text` and a value |
//! | `a` | tensor | the rank and each size as `count`s, the type's name as a `text`, and the elements |
//!
//! The caller says how elements are written: a file holds them in order, and a message keeps their layout.

use super::{Answer, DType, Fault, Tensor, Value};

pub(crate) type WriteElements<'a> = dyn FnMut(&mut Writer, &Tensor) + 'a;
pub(crate) type ReadElements<'a> = dyn FnMut(&mut Reader<'_>, DType, &[usize]) -> Answer<Tensor> + 'a;

#[derive(Default)]
pub(crate) struct Writer(pub Vec<u8>);

impl Writer {
    pub fn count(&mut self, mut count: u64) {
        while count >= 0x80 {
            self.0.push(count as u8 | 0x80);
            count >>= 7;
        }
        self.0.push(count as u8);
    }

    pub fn size(&mut self, size: usize) {
        self.count(size as u64);
    }

    /// Their count, and then the bytes.
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.size(bytes.len());
        self.0.extend_from_slice(bytes);
    }

    pub fn value(&mut self, value: &Value, elements: &mut WriteElements<'_>) {
        let (letter, count) = match value {
            Value::None => (b'n', 0),
            Value::Bool(flag) => (b'b', u64::from(*flag)),
            Value::Int(number) => (b'i', *number as u64),
            Value::Float(number) => (b'f', number.to_bits()),
            Value::Str(text) => (b's', text.len() as u64),
            Value::List(items) => (b'l', items.len() as u64),
            Value::Tuple(items) => (b't', items.len() as u64),
            Value::Map(entries) => (b'm', entries.len() as u64),
            Value::Tensor(tensor) => (b'a', tensor.shape().len() as u64),
        };
        self.0.push(letter);
        self.count(count);
        match value {
            Value::None | Value::Bool(_) | Value::Int(_) | Value::Float(_) => {}
            Value::Str(text) => self.0.extend_from_slice(text.as_bytes()),
            Value::List(items) | Value::Tuple(items) => {
                items.iter().for_each(|item| self.value(item, elements))
            }
            Value::Map(entries) => {
                for (key, item) in entries {
                    self.bytes(key.as_bytes());
                    self.value(item, elements);
                }
            }
            Value::Tensor(tensor) => {
                tensor.shape().iter().for_each(|&size| self.size(size));
                self.bytes(tensor.dtype().name().as_bytes());
                elements(self, tensor);
            }
        }
    }
}

/// The bytes that are still to be read. They may be damaged in any way.
pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn next_bytes(&mut self, length: usize) -> Answer<&'a [u8]> {
        self.0.split_off(..length).ok_or_else(|| Fault::broke("it ends too early"))
    }

    pub fn array<const N: usize>(&mut self) -> Answer<[u8; N]> {
        Ok(self.next_bytes(N)?.try_into()?)
    }

    pub fn count(&mut self) -> Answer<u64> {
        let mut count = 0;
        for shift in (0..64).step_by(7) {
            let [byte] = self.array()?;
            count |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(count);
            }
        }
        Err(Fault::broke("a number is too long"))
    }

    pub fn size(&mut self) -> Answer<usize> {
        Ok(self.count()?.try_into()?)
    }

    pub fn bytes(&mut self) -> Answer<&'a [u8]> {
        self.size().and_then(|length| self.next_bytes(length))
    }

    fn text(&mut self) -> Answer<&'a str> {
        Ok(str::from_utf8(self.bytes()?)?)
    }

    /// A value that nests at most `depth` levels.
    pub fn value(&mut self, depth: usize, elements: &mut ReadElements<'_>) -> Answer<Value> {
        let depth = depth.checked_sub(1).ok_or_else(|| Fault::broke("it is nested too deeply"))?;
        let mut items = |reader: &mut Self| -> Answer<Vec<Value>> {
            (0..reader.count()?).map(|_| reader.value(depth, elements)).collect()
        };
        Ok(match &self.array()? {
            b"n" => self.count().map(|_| Value::None)?,
            b"b" => Value::Bool(self.count()? != 0),
            b"i" => Value::Int(self.count()? as i64),
            b"f" => Value::Float(f64::from_bits(self.count()?)),
            b"s" => self.text()?.into(),
            b"l" => Value::List(items(self)?),
            b"t" => Value::Tuple(items(self)?),
            b"m" => Value::Map(
                (0..self.count()?)
                    .map(|_| Ok((self.text()?.to_owned(), self.value(depth, elements)?)))
                    .collect::<Answer<_>>()?,
            ),
            b"a" => {
                let shape: Vec<_> = (0..self.count()?).map(|_| self.size()).collect::<Answer<_>>()?;
                let dtype =
                    DType::from_name(self.text()?).ok_or_else(|| Fault::broke("a type is unknown"))?;
                elements(self, dtype, &shape)?.into()
            }
            _ => return Err(Fault::broke("a value is of no known kind")),
        })
    }
}
