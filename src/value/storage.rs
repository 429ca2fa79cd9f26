//! The memory behind tensors. Large blocks can be shared with other processes through files.

use std::alloc::{Layout, handle_alloc_error};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex, PoisonError};

use memmap2::{MmapMut, MmapOptions};
use rustix::process::{Resource, getrlimit};

use super::shared_file::{FilePosition, SharedFile};

/// From this many bytes on, mapping a block is cheaper than copying it. `mapping.py` has the same number.
pub(crate) const LARGE: usize = 256 << 10;

/// A block of bytes. A clone of a large one shares its memory.
#[derive(Clone)]
pub(crate) struct Storage(Memory);

#[derive(Clone)]
enum Memory {
    /// In words, which are aligned for every element type.
    Heap {
        words: Vec<u64>,
        len: usize,
    },
    Pages(Arc<Pages>),
}

/// A private mapping, so no write to it can reach a file or another process.
struct Pages {
    mapping: MmapMut,
    /// Where other processes can find the same bytes.
    position: Mutex<Option<FilePosition>>,
}

impl Storage {
    pub fn zeroed(len: usize) -> Self {
        if len < LARGE {
            return Self(Memory::Heap { words: vec![0; len.div_ceil(8)], len });
        }
        match MmapMut::map_anon(len) {
            Ok(mapping) => Self::of_pages(mapping, None),
            Err(_) => handle_alloc_error(Layout::array::<u8>(len).unwrap_or(Layout::new::<u8>())),
        }
    }

    pub fn copy_of(bytes: &[u8]) -> Self {
        let mut storage = Self::zeroed(bytes.len());
        storage.bytes_mut().copy_from_slice(bytes);
        storage
    }

    /// Uses `len` bytes of a file where they lie.
    pub fn mapped(position: FilePosition, len: usize) -> io::Result<Self> {
        let FilePosition { file, offset } = &position;
        // Reading a page beyond the file's end would be a bus error.
        if offset.saturating_add(len as u64) > file.metadata()?.len() {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "a tensor lies beyond its file's end"));
        }
        // SAFETY: the bytes stay as they are unless the file is written in place. Our own files never are,
        // and the manual asks the same of a checkpoint while a case uses it.
        let mapping = unsafe { MmapOptions::new().offset(*offset).len(len).map_copy(file.as_raw_fd())? };
        Ok(Self::of_pages(mapping, position.if_kept_open()))
    }

    fn of_pages(mapping: MmapMut, position: Option<FilePosition>) -> Self {
        Self(Memory::Pages(Arc::new(Pages { mapping, position: Mutex::new(position) })))
    }

    pub fn bytes(&self) -> &[u8] {
        match &self.0 {
            Memory::Heap { words, len } => &bytemuck::cast_slice(words)[..*len],
            Memory::Pages(pages) => &pages.mapping,
        }
    }

    /// For filling a storage that was just made.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        match &mut self.0 {
            Memory::Heap { words, len } => &mut bytemuck::cast_slice_mut(words)[..*len],
            Memory::Pages(pages) => {
                let pages = Arc::get_mut(pages).expect("a new storage has no clones");
                pages.position = Mutex::new(None);
                &mut pages.mapping
            }
        }
    }
}

/// Moves the large storages of one message into one new file, so that any number of them need one
/// descriptor. The system frees the file when no process maps any part of it.
#[derive(Default)]
pub(crate) struct Sharer {
    file: Option<Arc<SharedFile>>,
    end: u64,
}

impl Sharer {
    /// Where another process can map the storage. `None` if it is small or no file can be had, in which
    /// case its bytes must be sent.
    pub fn share(&mut self, storage: &Storage) -> Option<FilePosition> {
        let Memory::Pages(pages) = &storage.0 else { return None };
        let mut known = pages.position.lock().unwrap_or_else(PoisonError::into_inner);
        if known.is_some() {
            return known.clone();
        }
        let position = self.move_to_file(&pages.mapping).ok()?;
        *known = position.clone().if_kept_open();
        Some(position)
    }

    /// Writes the bytes to the file and maps that over them, which frees their old pages. Tensors that
    /// use them notice nothing.
    fn move_to_file(&mut self, mapping: &MmapMut) -> io::Result<FilePosition> {
        let file = match &self.file {
            Some(file) => file.clone(),
            None => self.file.insert(SharedFile::in_memory()?).clone(),
        };
        let page = rustix::param::page_size();
        // A part of a checkpoint may begin in the middle of a page.
        let margin = mapping.as_ptr().addr() % page;
        let (start, length) = (self.end, (margin + mapping.len()).next_multiple_of(page));
        let offset = start + margin as u64;
        // Going beyond `ulimit -f` would end the process, even with a file in memory.
        if start + length as u64 > getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        file.write_all_at(mapping, offset)?;
        self.end += length as u64;
        // SAFETY: these pages belong to the mapping alone. The call replaces them in one step by pages with
        // the same bytes and protection, so every reference to them stays valid.
        let address = unsafe {
            libc::mmap(
                mapping.as_ptr().sub(margin).cast_mut().cast(),
                length,
                libc::PROT_READ | libc::PROT_WRITE,
                libc::MAP_PRIVATE | libc::MAP_FIXED,
                file.as_raw_fd(),
                start as libc::off_t,
            )
        };
        if address == libc::MAP_FAILED {
            // The old pages may be gone, so this is as final as a failed allocation.
            handle_alloc_error(Layout::for_value(&**mapping));
        }
        Ok(FilePosition { file, offset })
    }
}
