"""numpy's arrays on the wire, and whatever else can be read as one."""

import dataclasses
import importlib
import mmap
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..binary import counts
from ..faults import BROKE, UNSUPPORTED, Fault
from ..wire import Layout, Reader, Writer

NAMES = {"bool": "bool", "bf16": "bfloat16", "c64": "complex64", "c128": "complex128"}
NAMES |= {f"f{bits}": f"float{bits}" for bits in (16, 32, 64)}
NAMES |= {f"{kind[0]}{bits}": f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)}
SHORT_NAMES = {long: short for short, long in NAMES.items()}


def numpy_dtype(name: str) -> Any:
    if name == "bf16":
        try:
            importlib.import_module("ml_dtypes")
        except ImportError:
            raise Fault(UNSUPPORTED, "numpy has bf16 only with `pip install ml_dtypes`") from None
    return np.dtype(NAMES[name])


@dataclasses.dataclass
class Parameter:
    """An array that is shown as one that is trained."""

    array: Any


class ArrayReader(Reader):
    def __init__(self, *source: Any) -> None:
        super().__init__(*source)
        self.maps: dict[int, mmap.mmap] = {}
        # The `id` of each array that wants a gradient.
        self.trained: set[int] = set()

    def copied(self, data: bytes) -> bytearray:
        return bytearray(data)

    def mapped(self, descriptor: int, offset: int, size: int) -> memoryview:
        if descriptor not in self.maps:
            self.maps[descriptor] = mmap.mmap(descriptor, 0, access=mmap.ACCESS_COPY)
        return memoryview(self.maps[descriptor])[offset : offset + size]

    def view(self, storage: Any, layout: Layout) -> Any:
        dtype = numpy_dtype(layout.dtype)
        strides = [stride * dtype.itemsize for stride in layout.strides]
        is_empty = 0 in layout.shape
        place = () if is_empty else (storage, layout.offset * dtype.itemsize, strides)
        array: Any = np.ndarray(layout.shape, dtype, *place)
        if layout.requires_grad:
            self.trained.add(id(array))
        return array


class ArrayWriter(Writer):
    def __init__(self) -> None:
        super().__init__()
        self.storages = 0

    def tensor(self, tensor: Any) -> None:
        is_trained = isinstance(tensor, Parameter)
        array = tensor.array if is_trained else tensor
        if array.dtype.name not in SHORT_NAMES:
            raise Fault(BROKE, f"nnparity cannot compare an array of {array.dtype}")
        array = np.array(array, array.dtype.newbyteorder("="), order="C")
        strides = tuple(stride // array.itemsize for stride in array.strides)
        self.layout(Layout(array.shape, SHORT_NAMES[array.dtype.name], strides, 0, is_trained, self.storages))
        self.storages += 1
        self.data += counts(0, array.nbytes) + array.tobytes()


def plain(value: Any) -> Any:
    """The value in the types that the harness knows. Any other object, such as a cache, becomes `None`."""
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value)
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, numbers.Real):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(plain, value))
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if dataclasses.is_dataclass(value):
        return {field.name: plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if type(value).__module__.startswith("torch") and hasattr(value, "detach"):
        # PyTorch hands neither a gradient nor bf16 to numpy.
        value = value.detach().cpu().resolve_conj()
        is_bf16 = str(value.dtype) == "torch.bfloat16"
        return value.float().numpy().astype(numpy_dtype("bf16")) if is_bf16 else value.numpy()
    if isinstance(value, complex) or hasattr(value, "__array__") or hasattr(value, "__array_interface__"):
        return np.asarray(value)
    return np.from_dlpack(value) if hasattr(value, "__dlpack__") else None


def arrays_in(value: Any) -> list[Any]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [array for item in value for array in arrays_in(item)]
    return [value] if isinstance(value, np.ndarray) else []
