"""Values as bytes. `src/value/binary.rs` and `src/side/worker/mod.rs` define the format.

Subclasses say what a tensor is: PyTorch's in `tensors.py`, and numpy's in `arrays/codec.py`.
"""

import collections
import os
import struct
from io import BufferedIOBase
from typing import Any, NamedTuple

from .binary import counts, text
from .faults import UNSUPPORTED, Fault

NONE, BOOL, INT, FLOAT, STRING, TENSOR, LIST, TUPLE, MAP = b"nbifsaltm"


class Layout(NamedTuple):
    """All of a tensor but its bytes. The storages of a value are numbered as they first appear."""

    shape: tuple[int, ...]
    dtype: str
    strides: tuple[int, ...]
    offset: int
    requires_grad: bool
    storage: int


class Reader:
    """Reads one frame. The files that came with it stay open until the reader's `with` block ends."""

    def __init__(self, stream: BufferedIOBase, descriptors: collections.deque[int]) -> None:
        self.stream, self.descriptors = stream, descriptors
        self.data, self.position = b"", 0
        self.files: list[int] = []
        # These two are of the current value.
        self.storages: list[Any] = []
        self.tensors: dict[Layout, Any] = {}

    def __enter__(self) -> Any:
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

    def tensor(self, rank: int) -> Any:
        shape, dtype = tuple(self.count() for _ in range(rank)), self.text()
        strides = tuple(self.count() for _ in range(rank))
        layout = Layout(shape, dtype, strides, self.count(), self.count() != 0, self.count())
        if layout.storage == len(self.storages):
            self.storages.append(self.storage())
        if layout not in self.tensors:
            self.tensors[layout] = self.view(self.storages[layout.storage], layout)
        return self.tensors[layout]

    def storage(self) -> Any:
        file_number, size = self.count(), self.count()
        if file_number == 0:
            return self.copied(self.next_bytes(size))
        if file_number > len(self.files):
            self.files.append(self.descriptors.popleft())
        return self.mapped(self.files[file_number - 1], self.count(), size)

    def copied(self, data: bytes) -> Any:
        raise NotImplementedError

    def mapped(self, descriptor: int, offset: int, size: int) -> Any:
        raise NotImplementedError

    def view(self, storage: Any, layout: Layout) -> Any:
        raise NotImplementedError


class Writer:
    """Lays out one frame."""

    def __init__(self) -> None:
        self.data = bytearray(8)

    def descriptors(self) -> list[int]:
        """The files that go with the frame."""
        return []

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
        elif isinstance(value, dict):
            self.data += counts(MAP, len(value))
            for key, item in value.items():
                self.data += text(key)
                self.value(item)
        elif isinstance(value, list | tuple):
            self.data += counts(LIST if isinstance(value, list) else TUPLE, len(value))
            for item in value:
                self.value(item)
        else:
            self.tensor(value)

    def layout(self, layout: Layout) -> None:
        self.data += counts(TENSOR, len(layout.shape), *layout.shape) + text(layout.dtype)
        self.data += counts(*layout.strides, layout.offset, layout.requires_grad, layout.storage)

    def tensor(self, tensor: Any) -> None:
        raise NotImplementedError
