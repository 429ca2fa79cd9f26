"""Values as bytes. `src/side/worker/mod.rs` defines the format."""

import collections
import contextlib
import os
import struct
from io import BufferedIOBase
from typing import Any

import torch

from .faults import UNSUPPORTED, Fault
from .mapping import LARGE, OutgoingFile, mapped, memory_of
from .values import DTYPE_NAMES, DTYPES, distinct, view_of

NONE, BOOL, INT, FLOAT, STRING, TENSOR, LIST, TUPLE, MAP = range(9)


class Reader:
    """Reads one frame. The files that came with it stay open until the reader's `with` block ends."""

    def __init__(self, stream: BufferedIOBase, descriptors: collections.deque[int]) -> None:
        self.stream, self.descriptors = stream, descriptors
        self.position = 0
        self.files: list[int] = []
        # The file and the offset of each storage that is mapped.
        self.origins: dict[torch.UntypedStorage, tuple[int, int]] = {}
        # These two are of the current value.
        self.storages: list[torch.UntypedStorage] = []
        self.tensors: dict[object, torch.Tensor] = {}

    def __enter__(self) -> "Reader":
        return self

    def __exit__(self, *_: object) -> None:
        for descriptor in self.files:
            os.close(descriptor)

    def frame(self) -> list[Any]:
        end = 8 + self.count()
        values = []
        while self.position < end:
            self.storages, self.tensors = [], {}
            values.append(self.value())
        return values

    def private_copies(self, tensors: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        """Copies of tensors of this frame, with their layouts and ties. A mapped one costs no memory."""
        storages: dict[torch.UntypedStorage, torch.UntypedStorage] = {}
        copies = {}
        for tensor in distinct(tensors.values()):
            old = tensor.untyped_storage()
            if old not in storages:
                origin = self.origins.get(old)
                storages[old] = mapped(*origin, old.nbytes()) if origin else old.clone()  # type: ignore[no-untyped-call]
            layout = int(tensor.storage_offset()), tensor.shape, tensor.stride()
            copies[id(tensor)] = view_of(storages[old], tensor.dtype, *layout).requires_grad_(
                tensor.requires_grad
            )
        return {name: copies[id(tensor)] for name, tensor in tensors.items()}

    def take(self, size: int) -> bytes:
        data = self.stream.read(size)
        if len(data) < size:
            raise EOFError
        self.position += size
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
            self.storages.append(self.storage())
        tensor = view_of(self.storages[number], dtype, offset, shape, strides).requires_grad_(requires_grad)
        return self.tensors.setdefault((number, dtype, offset, shape, strides, requires_grad), tensor)

    def storage(self) -> torch.UntypedStorage:
        size, file_number = self.count(), self.count()
        if file_number == 0:
            storage = torch.empty(size, dtype=torch.uint8).untyped_storage()
            if self.stream.readinto(memory_of(storage)) < size:
                raise EOFError
            self.position += size
            return storage
        if file_number > len(self.files):
            self.files.append(self.descriptors.popleft())
        origin = self.files[file_number - 1], self.count()
        storage = mapped(*origin, size)
        self.origins[storage] = origin
        return storage


class Writer:
    """Lays out one frame, borrowing each tensor's bytes."""

    def __init__(self) -> None:
        self.chunks: list[bytearray | memoryview] = []
        self.head = bytearray()
        self.storages: dict[torch.UntypedStorage, int] = {}
        self.file: OutgoingFile | None = None

    def frame(self, word: str, body: object) -> list[bytearray | memoryview]:
        self.value(word)
        self.value(body)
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
            self.storage(storage)

    def storage(self, storage: torch.UntypedStorage) -> None:
        if storage.nbytes() >= LARGE:
            # Where no file can be had, the bytes go through the socket as those of a small storage do.
            with contextlib.suppress(OSError):
                self.file = self.file or OutgoingFile()
                return self.counts(storage.nbytes(), 1, self.file.add(storage))
        self.counts(storage.nbytes(), 0)
        self.chunks += [self.head, memory_of(storage)]
        self.head = bytearray()
