//! Tensors in files.

mod checkpoint;
mod entry;
#[cfg(feature = "checkpoints")]
mod foreign;
#[cfg(not(feature = "checkpoints"))]
mod foreign {
    pub(super) fn read(
        _: super::checkpoint::Foreign,
        _: &std::path::Path,
        _: bool,
    ) -> super::Answer<crate::value::State> {
        Err(super::Fault::left_out("checkpoints"))
    }
}
mod names;
#[cfg(feature = "npy")]
mod npy;
mod save;
#[cfg(all(test, feature = "npy"))]
mod tests;
mod whole;

use std::fs::{self, File};
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};

pub(crate) use checkpoint::{checkpoint_files, copy_checkpoint, read_checkpoint};
use entry::{Entry, Stored};
pub(crate) use names::{file_stem, short_file_stem};
use safetensors::Dtype;
use safetensors::tensor::Metadata;
pub(crate) use save::write;
#[cfg(feature = "cli")]
pub(crate) use save::write_npy;
pub(crate) use whole::{check_writable, remove_unfinished, write_whole};

use super::{Answer, DType, Fault, Map, SharedFile, Tensor, did_you_mean};

const NPY_MAGIC: &[u8] = b"\x93NUMPY";
/// As in the safetensors format's own reader.
const MAX_HEADER: u64 = 100_000_000;
/// safetensors has no c128. We store f64 with a last axis of two, as `torch.view_as_real` does, and list
/// the names under this metadata key.
const COMPLEX_KEY: &str = "nnparity.complex128";

const SAFETENSORS_TYPES: [(DType, Dtype); 14] = [
    (DType::F64, Dtype::F64),
    (DType::F32, Dtype::F32),
    (DType::F16, Dtype::F16),
    (DType::Bf16, Dtype::BF16),
    (DType::C64, Dtype::C64),
    (DType::I64, Dtype::I64),
    (DType::I32, Dtype::I32),
    (DType::I16, Dtype::I16),
    (DType::I8, Dtype::I8),
    (DType::U64, Dtype::U64),
    (DType::U32, Dtype::U32),
    (DType::U16, Dtype::U16),
    (DType::U8, Dtype::U8),
    (DType::Bool, Dtype::BOOL),
];

/// A file whose header has been read. It is open only while tensors that are mapped from it live.
#[derive(Clone, Debug)]
pub(crate) struct TensorFile {
    path: PathBuf,
    entries: Map<Entry>,
    metadata: Map<String>,
    /// One descriptor serves all its tensors.
    opened: Arc<Mutex<Weak<SharedFile>>>,
}

impl TensorFile {
    /// Reads the header, and checks that the file is long enough for what that promises.
    pub fn open(path: impl AsRef<Path>) -> Answer<Self> {
        let path = path.as_ref().to_owned();
        let mut this = Self { path, entries: Map::new(), metadata: Map::new(), opened: Arc::default() };
        this.read_header().map_err(|fault| fault.about(this.path.display()))?;
        Ok(this)
    }

    /// In order of name. The one array of an .npy file has an empty name.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    pub fn metadata(&self) -> &Map<String> {
        &self.metadata
    }

    /// The tensor's type and shape, with nothing read. A file's only tensor needs no key.
    pub fn placeholder(&self, key: Option<&str>) -> Answer<Tensor> {
        let placeholder = |entry: &Entry| Tensor::placeholder(usual(entry.element.dtype()?), &entry.shape);
        self.entry(key).and_then(placeholder).map_err(|fault| self.blame(fault))
    }

    /// Reads a user's tensor. Token ids are often saved as u16, so the rare integer types become i64.
    pub fn read(&self, key: Option<&str>) -> Answer<Tensor> {
        let stored = self.read_as_stored(key)?;
        let too_large =
            stored.view::<u64>().ok().and_then(|all| all.iter().copied().find(|&n| n > i64::MAX as u64));
        match too_large {
            Some(number) => Err(self.blame(Fault::broke(format_args!("{number} is too large for i64")))),
            None => Ok(stored.cast(usual(stored.dtype()))),
        }
    }

    /// Reads that tensor's bytes and no others. A large tensor is mapped, and so used where it lies.
    pub fn read_as_stored(&self, key: Option<&str>) -> Answer<Tensor> {
        self.entry(key).and_then(|entry| entry.read(self.file()?)).map_err(|fault| self.blame(fault))
    }

    /// Reads share this descriptor for as long as someone holds it.
    fn file(&self) -> Answer<Arc<SharedFile>> {
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = opened.upgrade() {
            return Ok(file);
        }
        let file = SharedFile::new(File::open(&self.path)?);
        *opened = Arc::downgrade(&file);
        Ok(file)
    }

    fn blame(&self, fault: Fault) -> Fault {
        Fault::broke(fault).about(self.path.display())
    }

    fn entry(&self, key: Option<&str>) -> Answer<&Entry> {
        let some_names = || {
            let more = if self.entries.len() > 5 { ", ..." } else { "" };
            format!("{}{more}", self.names().take(5).collect::<Vec<_>>().join(", "))
        };
        let cause = match key {
            Some(key) if self.entries.contains_key(key) => return Ok(&self.entries[key]),
            None if self.entries.len() == 1 => return Ok(&self.entries[0]),
            _ if self.entries.is_empty() => "it holds no tensors".to_owned(),
            None => {
                format!("it holds {} tensors; choose one with `key`: {}", self.entries.len(), some_names())
            }
            Some(_) if self.entries.contains_key("") => {
                "it holds one array with no name; drop `key`".to_owned()
            }
            Some(key) => match did_you_mean(key, self.names()) {
                hint if hint.is_empty() => format!("no tensor is named `{key}`; it holds {}", some_names()),
                hint => format!("no tensor is named `{key}`{hint}"),
            },
        };
        Err(Fault::broke(cause))
    }

    fn read_header(&mut self) -> Answer<()> {
        let metadata = fs::metadata(&self.path)?;
        if !metadata.is_file() {
            return Err(Fault::broke("it is not a file"));
        }
        let mut file = BufReader::new(File::open(&self.path)?);
        let mut start = Vec::new();
        file.by_ref().take(12).read_to_end(&mut start)?;
        let needed = match start[..] {
            #[cfg(not(feature = "npy"))]
            _ if start.starts_with(NPY_MAGIC) => {
                return Err(Fault::left_out("npy"));
            }
            #[cfg(feature = "npy")]
            _ if start.starts_with(NPY_MAGIC) => self.npy_header(&mut file, &start, metadata.len())?,
            [a, b, c, d, e, f, g, h, b'{', ..] => self.safetensors_header(
                &mut file,
                u64::from_le_bytes([a, b, c, d, e, f, g, h]),
                metadata.len(),
            )?,
            [b'P', b'K', ..] | [0x80, ..] => {
                let advice = "save tensors with `safetensors.torch.save_file`, or one with `numpy.save`";
                return Err(Fault::broke(format_args!("it is a zip or pickle file (.pt, .npz); {advice}")));
            }
            _ if start.starts_with(b"version http") => {
                return Err(Fault::broke("it is a Git LFS pointer; fetch the file with `git lfs pull`"));
            }
            _ if start.len() < 10 => 10,
            _ => return Err(Fault::broke("it is neither a .safetensors nor an .npy file")),
        };
        if needed < metadata.len() {
            return Err(Fault::broke(format_args!(
                "{} bytes follow its last tensor",
                metadata.len() - needed
            )));
        }
        long_enough(needed, metadata.len())
    }

    /// Returns the length that the file must have.
    fn safetensors_header(
        &mut self,
        file: &mut BufReader<File>,
        header_length: u64,
        length: u64,
    ) -> Answer<u64> {
        let damaged =
            |cause: &dyn std::fmt::Display| Fault::broke(format_args!("its header is damaged: {cause}"));
        if header_length > MAX_HEADER {
            return Err(damaged(&format_args!("it claims {header_length} bytes")));
        }
        let data_start = 8 + header_length;
        long_enough(data_start, length)?;
        let mut json = vec![0; header_length as usize];
        file.seek(SeekFrom::Start(8))?;
        file.read_exact(&mut json)?;
        let header: Metadata = serde_json::from_slice(&json).map_err(|error| damaged(&error))?;
        self.metadata = header.metadata().clone().unwrap_or_default().into_iter().collect();
        self.metadata.sort_keys();
        for (name, info) in header.tensors() {
            let (element, shape) = (Stored::of_safetensors(info.dtype), info.shape.clone());
            let start = data_start.saturating_add(info.data_offsets.0 as u64);
            self.entries
                .insert(name, Entry { element, shape, start, is_big_endian: false, is_column_major: false });
        }
        self.entries.sort_keys();
        let complex = self.metadata.shift_remove(COMPLEX_KEY).unwrap_or_else(|| "[]".to_owned());
        for name in serde_json::from_str::<Vec<String>>(&complex).map_err(|error| damaged(&error))? {
            // A tool that drops tensors may keep the metadata.
            let Some(entry) = self.entries.get_mut(&name) else { continue };
            if !matches!((&entry.element, entry.shape.pop()), (Stored::As(DType::F64), Some(2))) {
                return Err(damaged(&format_args!(
                    "`{name}` is listed as complex and holds no pairs of f64"
                )));
            }
            entry.element = Stored::As(DType::C128);
        }
        Ok(data_start.saturating_add(header.data_len() as u64))
    }
}

fn usual(stored: DType) -> DType {
    if DType::RARE.contains(&stored) { DType::I64 } else { stored }
}

fn long_enough(needed: u64, length: u64) -> Answer<()> {
    if length < needed {
        return Err(Fault::broke(format_args!(
            "it is truncated: it has {length} bytes of at least {needed}"
        )));
    }
    Ok(())
}
