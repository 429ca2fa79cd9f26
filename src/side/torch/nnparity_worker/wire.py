"""Values as bytes. `src/side/worker/mod.rs` defines the format."""

import ctypes
import struct
from io import BufferedIOBase
from typing import Any

import torch

from .faults import UNSUPPORTED, Fault
from .values import DTYPE_NAMES, DTYPES, view_of

NONE, BOOL, INT, FLOAT, STRING, TENSOR, LIST, TUPLE, MAP = range(9)


def memory_of(storage: torch.UntypedStorage) -> memoryview:
    """The storage's own bytes, reached without numpy. They last only as long as it does."""
    return memoryview((ctypes.c_ubyte * storage.nbytes()).from_address(storage.data_ptr())).cast("B")


class Reader:
    """Reads one frame, putting each tensor's bytes straight into its storage."""

    def __init__(self, stream: BufferedIOBase) -> None:
        self.stream = stream
        self.storages: list[torch.UntypedStorage] = []
        self.tensors: dict[object, torch.Tensor] = {}

    def frame(self) -> Any:
        self.count()
        return self.value()

    def take(self, size: int) -> bytes:
        data = self.stream.read(size)
        if len(data) < size:
            raise EOFError
        return data

    def count(self) -> int:
        return int(struct.unpack("=Q", self.take(8))[0])

    def text(self) -> str:
        return self.take(self.count()).decode()

    def value(self) -> Any:
        tag = self.take(1)[0]
        if tag == NONE:
            return None
        if tag == BOOL:
            return self.take(1) != b"\0"
        if tag in (INT, FLOAT):
            return struct.unpack("=q" if tag == INT else "=d", self.take(8))[0]
        if tag == STRING:
            return self.text()
        if tag == TENSOR:
            return self.tensor()
        if tag == MAP:
            return {self.text(): self.value() for _ in range(self.count())}
        return {LIST: list, TUPLE: tuple}[tag](self.value() for _ in range(self.count()))

    def tensor(self) -> torch.Tensor:
        dtype = DTYPES[self.text()]
        requires_grad = self.take(1) != b"\0" and (dtype.is_floating_point or dtype.is_complex)
        rank = self.count()
        shape, strides = (tuple(self.count() for _ in range(rank)) for _ in range(2))
        offset, number = self.count(), self.count()
        if number == len(self.storages):
            storage = torch.empty(self.count(), dtype=torch.uint8).untyped_storage()
            if self.stream.readinto(memory_of(storage)) < storage.nbytes():
                raise EOFError
            self.storages.append(storage)
        tensor = view_of(self.storages[number], dtype, offset, shape, strides).requires_grad_(requires_grad)
        return self.tensors.setdefault((number, dtype, offset, shape, strides, requires_grad), tensor)


class Writer:
    """Lays out one frame, borrowing each tensor's bytes."""

    def __init__(self) -> None:
        self.chunks: list[bytearray | memoryview] = []
        self.head = bytearray()
        self.storages: dict[torch.UntypedStorage, int] = {}

    def frame(self, value: object) -> list[bytearray | memoryview]:
        self.value(value)
        chunks = [*self.chunks, self.head]
        chunks[0] = bytearray(struct.pack("=Q", sum(map(len, chunks)))) + chunks[0]
        return chunks

    def counts(self, *counts: int) -> None:
        self.head += struct.pack(f"={len(counts)}Q", *counts)

    def text(self, text: str) -> None:
        data = text.encode(errors="backslashreplace")
        self.counts(len(data))
        self.head += data

    def value(self, value: object) -> None:
        if value is None:
            self.head.append(NONE)
        elif isinstance(value, bool):
            self.head += bytes([BOOL, value])
        elif isinstance(value, int):
            if not -(2**63) <= value < 2**63:
                raise Fault(UNSUPPORTED, "an integer does not fit in 64 bits")
            self.head += struct.pack("=Bq", INT, value)
        elif isinstance(value, float):
            self.head += struct.pack("=Bd", FLOAT, value)
        elif isinstance(value, str):
            self.head.append(STRING)
            self.text(value)
        elif isinstance(value, torch.Tensor):
            self.head.append(TENSOR)
            self.tensor(value)
        elif isinstance(value, dict):
            self.head += struct.pack("=BQ", MAP, len(value))
            for key, item in value.items():
                self.text(key)
                self.value(item)
        else:
            assert isinstance(value, list | tuple), type(value)
            self.head += struct.pack("=BQ", LIST if isinstance(value, list) else TUPLE, len(value))
            for item in value:
                self.value(item)

    def tensor(self, tensor: torch.Tensor) -> None:
        if tensor.dtype not in DTYPE_NAMES:
            raise Fault(UNSUPPORTED, f"nnparity cannot compare a tensor of {tensor.dtype}")
        if tensor.is_nested or tensor.is_meta:
            raise Fault(UNSUPPORTED, "nnparity cannot compare a nested tensor, or one on the meta device")
        self.text(DTYPE_NAMES[tensor.dtype])
        self.head.append(tensor.requires_grad or isinstance(tensor, torch.nn.Parameter))
        tensor = tensor.detach().to_dense().cpu().resolve_conj().resolve_neg()
        if tensor._is_zerotensor():
            # Autograd's shorthand for a zero gradient has no memory.
            tensor = tensor.clone()
        storage = tensor.untyped_storage()
        is_new = storage not in self.storages
        number = self.storages.setdefault(storage, len(self.storages))
        offset = int(tensor.storage_offset()) if tensor.numel() else 0
        self.counts(tensor.dim(), *tensor.shape, *tensor.stride(), offset, number)
        if is_new:
            self.counts(storage.nbytes())
            self.chunks += [self.head, memory_of(storage)]
            self.head = bytearray()
