"""Storages that are parts of files, which the harness and the workers share."""

import ctypes
import gc
import mmap
import os
import sys
import tempfile
import weakref

import torch

# From this many bytes on, mapping a storage is cheaper than copying it. `storage.rs` has the same number.
LARGE = 256 << 10

LIBC = ctypes.CDLL(None, use_errno=True)
LIBC.mmap.restype = ctypes.c_void_p
LIBC.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_int64]
LIBC.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]
LIBC.memcmp.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t]
MAP_FAILED = ctypes.c_void_p(-1).value


def memory_of(storage: torch.UntypedStorage) -> memoryview:
    """The storage's own bytes, reached without numpy. They last only as long as it does."""
    return memoryview((ctypes.c_ubyte * storage.nbytes()).from_address(storage.data_ptr())).cast("B")


def mapped(descriptor: int, offset: int, size: int) -> torch.UntypedStorage:
    """A storage that shares the file's pages until it is written to. No write reaches the file."""
    margin = offset % mmap.PAGESIZE
    # Python's own `mmap` would keep a descriptor open for each of thousands of tensors.
    access = mmap.PROT_READ | mmap.PROT_WRITE
    address = LIBC.mmap(None, margin + size, access, mmap.MAP_PRIVATE, descriptor, offset - margin)
    if address == MAP_FAILED:
        raise OSError(ctypes.get_errno(), f"cannot map {size} bytes")
    memory = (ctypes.c_ubyte * size).from_address(address + margin)
    weakref.finalize(memory, LIBC.munmap, address, margin + size)
    return torch.frombuffer(memory, dtype=torch.uint8).untyped_storage()


class OutgoingFile:
    """Holds the large storages of one frame. It has no name, so nothing is left of it after a kill."""

    def __init__(self) -> None:
        if sys.platform == "linux":
            self.descriptor: int = LIBC.memfd_create(b"nnparity-tensors", 1)  # The flag is MFD_CLOEXEC.
        else:
            with tempfile.TemporaryFile() as file:
                self.descriptor = os.dup(file.fileno())
        if self.descriptor < 0:
            raise OSError(ctypes.get_errno(), "cannot make a file in memory")
        weakref.finalize(self, os.close, self.descriptor)
        self.end = 0

    def add(self, storage: torch.UntypedStorage) -> int:
        """Copies the storage into the file, and returns where it begins."""
        start, memory = self.end + -self.end % mmap.PAGESIZE, memory_of(storage)
        written = 0
        while written < len(memory):
            written += os.pwrite(self.descriptor, memory[written:], start + written)
        self.end = start + written
        return start


def give_back_memory(collect: bool) -> None:
    """Returns freed weights to the system. glibc would keep them for later, and cycles can hold a module."""
    if collect:
        gc.collect()
    if hasattr(LIBC, "malloc_trim"):
        LIBC.malloc_trim(0)
