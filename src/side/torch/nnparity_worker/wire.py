"""Values as bytes. `src/value/binary.rs` and `src/side/worker/mod.rs` define the format."""

import collections
import contextlib
import os
import struct
from io import BufferedIOBase
from typing import Any

import torch

from .binary import counts, text
from .faults import UNSUPPORTED, Fault
from .mapping import LARGE, OutgoingFile, mapped, memory_of
from .values import DTYPE_NAMES, DTYPES, distinct, view_of

NONE, BOOL, INT, FLOAT, STRING, TENSOR, LIST, TUPLE, MAP = b"nbifsaltm"


class Reader:
    """Reads one frame. The files that came with it stay open until the reader's `with` block ends."""

    def __init__(self, stream: BufferedIOBase, descriptors: collections.deque[int]) -> None:
        self.stream, self.descriptors = stream, descriptors
        self.data, self.position = b"", 0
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
        [length] = struct.unpack("=Q", self.receive(8))
        self.data = self.receive(length)
        values = []
        while self.position < length:
            self.storages, self.tensors = [], {}
            values.append(self.value())
        self.data = b""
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

    def receive(self, size: int) -> bytes:
        data = self.stream.read(size)
        if len(data) < size:
            raise EOFError
        return data

    def count(self) -> int:
        count = shift = 0
        while True:
            byte = self.data[self.position]
            self.position += 1
            count |= (byte & 0x7F) << shift
            if byte < 0x80:
                return count
            shift += 7

    def next_bytes(self, size: int) -> bytes:
        self.position += size
        return self.data[self.position - size : self.position]

    def text(self) -> str:
        return self.next_bytes(self.count()).decode()

    def value(self) -> Any:
        letter, count = self.count(), self.count()
        if letter == NONE:
            return None
        if letter == BOOL:
            return count != 0
        if letter in (INT, FLOAT):
            return struct.unpack("=q" if letter == INT else "=d", struct.pack("=Q", count))[0]
        if letter == STRING:
            return self.next_bytes(count).decode()
        if letter == TENSOR:
            return self.tensor(rank=count)
        if letter == MAP:
            return {self.text(): self.value() for _ in range(count)}
        return {LIST: list, TUPLE: tuple}[letter](self.value() for _ in range(count))

    def tensor(self, rank: int) -> torch.Tensor:
        shape = tuple(self.count() for _ in range(rank))
        dtype = DTYPES[self.text()]
        strides = tuple(self.count() for _ in range(rank))
        offset, wants_grad, number = self.count(), self.count(), self.count()
        requires_grad = wants_grad != 0 and (dtype.is_floating_point or dtype.is_complex)
        if number == len(self.storages):
            self.storages.append(self.storage())
        tensor = view_of(self.storages[number], dtype, offset, shape, strides).requires_grad_(requires_grad)
        return self.tensors.setdefault((number, dtype, offset, shape, strides, requires_grad), tensor)

    def storage(self) -> torch.UntypedStorage:
        file_number, size = self.count(), self.count()
        if file_number == 0:
            storage = torch.empty(size, dtype=torch.uint8).untyped_storage()
            memory_of(storage)[:] = self.next_bytes(size)
            return storage
        if file_number > len(self.files):
            self.files.append(self.descriptors.popleft())
        origin = self.files[file_number - 1], self.count()
        storage = mapped(*origin, size)
        self.origins[storage] = origin
        return storage


class Writer:
    """Lays out one frame. Its large storages go into a file."""

    def __init__(self) -> None:
        self.data = bytearray(8)
        self.storages: dict[torch.UntypedStorage, int] = {}
        self.file: OutgoingFile | None = None

    def frame(self, word: str, body: object) -> bytearray:
        self.value(word)
        self.value(body)
        struct.pack_into("=Q", self.data, 0, len(self.data) - 8)
        return self.data

    def value(self, value: object) -> None:
        if value is None:
            self.data += counts(NONE, 0)
        elif isinstance(value, bool):
            self.data += counts(BOOL, value)
        elif isinstance(value, int):
            if not -(2**63) <= value < 2**63:
                raise Fault(UNSUPPORTED, "an integer does not fit in 64 bits")
            self.data += counts(INT, value % 2**64)
        elif isinstance(value, float):
            self.data += counts(FLOAT, *struct.unpack("=Q", struct.pack("=d", value)))
        elif isinstance(value, str):
            self.data += counts(STRING) + text(value)
        elif isinstance(value, torch.Tensor):
            self.tensor(value)
        elif isinstance(value, dict):
            self.data += counts(MAP, len(value))
            for key, item in value.items():
                self.data += text(key)
                self.value(item)
        else:
            assert isinstance(value, list | tuple), type(value)
            self.data += counts(LIST if isinstance(value, list) else TUPLE, len(value))
            for item in value:
                self.value(item)

    def tensor(self, tensor: torch.Tensor) -> None:
        if tensor.is_quantized:
            tensor = tensor.dequantize()
        if tensor.dtype not in DTYPE_NAMES:
            raise Fault(UNSUPPORTED, f"nnparity cannot compare a tensor of {tensor.dtype}")
        if tensor.is_nested or tensor.is_meta:
            raise Fault(UNSUPPORTED, "nnparity cannot compare a nested tensor, or one on the meta device")
        requires_grad = tensor.requires_grad or isinstance(tensor, torch.nn.Parameter)
        tensor = tensor.detach().to_dense().cpu().resolve_conj().resolve_neg()
        if tensor._is_zerotensor():
            # Autograd's shorthand for a zero gradient has no memory.
            tensor = tensor.clone()
        storage = tensor.untyped_storage()
        is_new = storage not in self.storages
        number = self.storages.setdefault(storage, len(self.storages))
        offset = int(tensor.storage_offset()) if tensor.numel() else 0
        self.data += counts(TENSOR, tensor.dim(), *tensor.shape) + text(DTYPE_NAMES[tensor.dtype])
        self.data += counts(*tensor.stride(), offset, requires_grad, number)
        if is_new:
            self.storage(storage)

    def storage(self, storage: torch.UntypedStorage) -> None:
        if storage.nbytes() >= LARGE:
            # Where no file can be had, the bytes go through the socket as those of a small storage do.
            with contextlib.suppress(OSError):
                self.file = self.file or OutgoingFile()
                self.data += counts(1, storage.nbytes(), self.file.add(storage))
                return
        self.data += counts(0, storage.nbytes())
        self.data += memory_of(storage)
