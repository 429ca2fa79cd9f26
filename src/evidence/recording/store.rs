//! Values in a safetensors file. Each is an entry of the metadata, as JSON that names its tensors.
//!
//! A map is an object. An array begins with a word: `["list", ...]`, `["tuple", ...]`, `["float", "NaN"]`,
//! `["tensor", KEY]`, or `["parameter", KEY]` for a tensor that requires a gradient.

use std::path::Path;

use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::origin::hex;
use crate::value::files::{self, TensorFile};
use crate::value::{Answer, Fault, Map, Tensor, Value, join_path};

const CHECKSUM: &str = "checksum";

/// What a file will hold.
pub(super) struct Contents {
    metadata: Map<String>,
    tensors: Map<Tensor>,
}

impl Contents {
    /// A tensor's key is its path from its value's name: `f32.steps.0.args.input`.
    pub fn new(mut metadata: Map<String>, values: &Map<Value>) -> Answer<Self> {
        let mut tensors = Map::new();
        metadata.extend(
            values.iter().map(|(name, value)| (name.clone(), to_json(name, value, &mut tensors).to_string())),
        );
        let names = tensors.keys().map(String::as_str);
        let sum = checksum(&metadata, names, |name| Ok(tensors[name].clone()))?;
        metadata.insert(CHECKSUM.to_owned(), sum);
        Ok(Self { metadata, tensors })
    }

    pub fn checksum(&self) -> &str {
        &self.metadata[CHECKSUM]
    }

    /// Writes atomically.
    pub fn save(&self, path: &Path) -> Answer<()> {
        files::write(path, &self.tensors, &self.metadata)
    }
}

/// Reads the whole file, one tensor at a time, and gives its checksum if that is still right.
pub(super) fn verify(file: &TensorFile) -> Answer<&str> {
    let stored = file.metadata().get(CHECKSUM).ok_or_else(|| Fault::broke("it lacks its checksum"))?;
    if checksum(file.metadata(), file.names(), |name| file.read_as_stored(Some(name)))? != *stored {
        return Err(Fault::broke("its contents do not match its checksum"));
    }
    Ok(stored)
}

/// Covers the rest of the metadata, and each tensor's name, type, shape and elements. It is part of format 2.
fn checksum<'a>(
    metadata: &Map<String>,
    names: impl Iterator<Item = &'a str>,
    read: impl Fn(&str) -> Answer<Tensor>,
) -> Answer<String> {
    let mut facts: Vec<_> = metadata.iter().filter(|(key, _)| *key != CHECKSUM).collect();
    let mut names: Vec<_> = names.collect();
    facts.sort();
    names.sort();
    let mut hasher = Sha256::new_with_prefix(json!(facts).to_string());
    for name in names {
        let tensor = read(name)?;
        hasher.update(json!([name, tensor.dtype().name(), tensor.shape()]).to_string());
        hasher.update(tensor.bytes());
    }
    Ok(hex(hasher))
}

/// Reads one value, and no other's tensors.
pub(super) fn load(file: &TensorFile, name: &str) -> Answer<Value> {
    let text = file.metadata().get(name).ok_or_else(|| Fault::broke(format_args!("it lacks `{name}`")))?;
    from_json(&serde_json::from_str(text)?, file, &mut Map::new())
}

fn to_json(path: &str, value: &Value, tensors: &mut Map<Tensor>) -> Json {
    let mut sequence = |word: &str, items: &[Value]| {
        let items = items.iter().enumerate().map(|(i, item)| to_json(&join_path(path, i), item, tensors));
        std::iter::once(json!(word)).chain(items).collect()
    };
    match value {
        Value::None => Json::Null,
        Value::Bool(flag) => json!(flag),
        Value::Int(number) => json!(number),
        Value::Float(number) if number.is_finite() => json!(number),
        Value::Float(number) => json!(["float", number.to_string()]),
        Value::Str(text) => json!(text),
        Value::List(items) => sequence("list", items),
        Value::Tuple(items) => sequence("tuple", items),
        Value::Map(map) => {
            map.iter().map(|(key, item)| (key, to_json(&join_path(path, key), item, tensors))).collect()
        }
        Value::Tensor(tensor) => {
            let known = tensors.iter().find(|(_, other)| other.is_same(tensor)).map(|(key, _)| key.clone());
            let key = known.unwrap_or_else(|| {
                let mut key = path.to_owned();
                while tensors.contains_key(&key) {
                    key.push('\'');
                }
                tensors.insert(key.clone(), tensor.clone());
                key
            });
            json!([if tensor.requires_grad() { "parameter" } else { "tensor" }, key])
        }
    }
}

/// A key is read once, so that what was one tensor still is.
fn from_json(json: &Json, file: &TensorFile, read: &mut Map<Tensor>) -> Answer<Value> {
    let mut each =
        |items: &[Json]| items.iter().map(|item| from_json(item, file, read)).collect::<Answer<_>>();
    Ok(match json {
        Json::Null => Value::None,
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Value::Int),
        Json::String(text) => text.as_str().into(),
        Json::Object(map) => Value::Map(
            map.iter()
                .map(|(key, item)| Ok((key.clone(), from_json(item, file, read)?)))
                .collect::<Answer<_>>()?,
        ),
        Json::Array(items) => {
            match (items.first().and_then(Json::as_str), items.get(1).and_then(Json::as_str)) {
                (Some("list"), _) => Value::List(each(&items[1..])?),
                (Some("tuple"), _) => Value::Tuple(each(&items[1..])?),
                (Some("float"), Some(text)) => Value::Float(text.parse()?),
                (Some(word @ ("tensor" | "parameter")), Some(key)) => {
                    if !read.contains_key(key) {
                        read.insert(key.to_owned(), file.read_as_stored(Some(key))?);
                    }
                    read[key].clone().with_requires_grad(word == "parameter").into()
                }
                _ => return Err(Fault::broke(format_args!("it holds {json}, which is no value"))),
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::DType;

    #[test]
    fn a_value_comes_back_with_its_ties() {
        let one = Tensor::new(&[1], &[1.0f32]).unwrap().with_requires_grad(true);
        let plain = [Value::None, true.into(), Value::Int(i64::MIN), 1.0.into(), "list".into()];
        let odd = vec![f64::NAN, f64::NEG_INFINITY, -0.0, 0.1 + 0.2];
        let value = Value::Map(Map::from([
            ("a".to_owned(), (one.clone(), one.duplicate().with_requires_grad(false)).into()),
            ("a.0".to_owned(), Tensor::new(&[1], &[2i64]).unwrap().into()),
            ("tied".to_owned(), one.into()),
            ("rest".to_owned(), (plain.to_vec(), odd).into()),
        ]));
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("value.safetensors");
        Contents::new(Map::new(), &Map::from([("v".to_owned(), value.clone())]))
            .unwrap()
            .save(&path)
            .unwrap();

        let loaded = load(&TensorFile::open(&path).unwrap(), "v").unwrap();
        assert_eq!(format!("{loaded:?}"), format!("{value:?}"));
        let tensors: Vec<_> = loaded.tensors("").into_iter().map(|(_, tensor)| tensor).collect();
        assert!(tensors[0].is_same(tensors[3]) && !tensors[0].is_same(tensors[1]));
        assert!(tensors[0].requires_grad() && !tensors[1].requires_grad());
    }

    #[test]
    fn no_flipped_bit_goes_unnoticed() {
        let real = Tensor::new(&[2], &[1.0f32, -0.0]).unwrap();
        let tensors: Vec<_> =
            [DType::F32, DType::C128, DType::I8, DType::Bool].map(|dtype| real.cast(dtype)).into();
        let facts = Map::from([("side".to_owned(), "torch".to_owned())]);
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("value.safetensors");
        Contents::new(facts, &Map::from([("v".to_owned(), tensors.into())])).unwrap().save(&path).unwrap();
        let is_whole = || TensorFile::open(&path).is_ok_and(|file| verify(&file).is_ok());
        assert!(is_whole());

        let whole = std::fs::read(&path).unwrap();
        for bit in 0..whole.len() * 8 {
            let mut bytes = whole.clone();
            bytes[bit / 8] ^= 1 << (bit % 8);
            std::fs::write(&path, &bytes).unwrap();
            assert!(!is_whole(), "bit {bit}: {}", String::from_utf8_lossy(&bytes));
        }
    }
}
