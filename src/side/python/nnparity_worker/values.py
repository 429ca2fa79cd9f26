"""Walks, copies and simplifies what goes into and comes out of modules."""

import copy
import dataclasses
import numbers
import types
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from typing import Any

import torch
from torch import Tensor

DTYPES = {
    "f64": torch.float64,
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "c64": torch.complex64,
    "c128": torch.complex128,
    "i64": torch.int64,
    "i32": torch.int32,
    "i16": torch.int16,
    "i8": torch.int8,
    "u64": torch.uint64,
    "u32": torch.uint32,
    "u16": torch.uint16,
    "u8": torch.uint8,
    "bool": torch.bool,
}
DTYPE_NAMES = {dtype: name for name, dtype in DTYPES.items()}


def real_part(dtype: torch.dtype) -> torch.dtype:
    """`dtype.to_real()` of PyTorch 2.3 drops a reference each time, until the interpreter crashes."""
    return {torch.complex64: torch.float32, torch.complex128: torch.float64}.get(dtype, dtype)


def is_floating(tensor: Tensor) -> bool:
    return tensor.is_floating_point() or tensor.is_complex()


def is_record(value: object) -> bool:
    return isinstance(value, Mapping) or (dataclasses.is_dataclass(value) and not isinstance(value, type))


def children(value: Any) -> dict[Any, Any]:
    """What a list, tuple, mapping or dataclass holds, by index or name."""
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    if isinstance(value, Mapping):
        return dict(value)
    if is_record(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return {}


def named_tensors(value: object, path: str = "") -> Iterator[tuple[str, Tensor]]:
    """Every tensor inside, in order, with its path: `hx.0`."""
    if isinstance(value, Tensor):
        yield path, value
    for key, child in children(value).items():
        yield from named_tensors(child, f"{path}.{key}" if path else str(key))


def tensors_in(value: object) -> list[Tensor]:
    return [tensor for _, tensor in named_tensors(value)]


def distinct(tensors: Iterable[Tensor]) -> list[Tensor]:
    return list({id(tensor): tensor for tensor in tensors}.values())


def map_tensors(value: Any, change: Callable[[Tensor], Any]) -> Any:
    """The value with each tensor replaced. Containers keep their class, and are copied only if need be."""
    if isinstance(value, Tensor):
        return change(value)
    old = children(value)
    new = {key: map_tensors(child, change) for key, child in old.items()}
    changed = {key: child for key, child in new.items() if child is not old[key]}
    if not changed:
        return value
    if isinstance(value, tuple):
        return getattr(value, "_make", type(value))(new.values())
    if isinstance(value, Mapping) and not isinstance(value, MutableMapping):
        return new
    value = copy.copy(value)
    for key, child in changed.items():
        if isinstance(value, list | MutableMapping):
            value[key] = child
        else:
            object.__setattr__(value, key, child)  # The dataclass may be frozen.
    return value


def substitute(value: Any, old: Sequence[Tensor], new: Sequence[Tensor]) -> Any:
    replacements = dict(zip(map(id, old), new, strict=True))
    return map_tensors(value, lambda tensor: replacements.get(id(tensor), tensor))


def plain(value: Any, opaque: Callable[[object], None] = lambda _: None) -> Any:
    """The value in the types that the harness knows. Other objects go to `opaque` and become `None`."""
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, Tensor):
        return value.detach()
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(plain(item, opaque) for item in value)
    if is_record(value):
        return {str(key): plain(item, opaque) for key, item in children(value).items()}
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, complex):
        return torch.tensor(value, dtype=torch.complex128)
    if isinstance(value, torch.dtype):
        return DTYPE_NAMES.get(value, str(value))
    if hasattr(value, "__array_interface__") and hasattr(value, "copy"):
        return torch.as_tensor(value.copy())
    opaque(value)
    return None


def view_of(
    storage: torch.UntypedStorage,
    dtype: torch.dtype,
    offset: int,
    shape: Sequence[int],
    strides: Sequence[int],
) -> Tensor:
    return torch.empty(0, dtype=dtype, device=storage.device).set_(storage, offset, shape, strides)


class Copies(torch.autograd.Function):
    """Copies tensors with their strides, offsets and shared memory, which `clone` would not keep.

    Their gradients pass through `on_backward`, all at once.
    """

    @staticmethod
    def forward(
        ctx: Any, on_backward: Callable[..., Sequence[Tensor]], *tensors: Tensor
    ) -> tuple[Tensor, ...]:
        ctx.on_backward = on_backward
        storages: dict[torch.UntypedStorage, torch.UntypedStorage] = {}

        def copy_of(tensor: Tensor) -> Tensor:
            if tensor.layout != torch.strided or tensor.is_nested or tensor.is_conj() or tensor.is_neg():
                return tensor.clone()
            storage = tensor.untyped_storage()
            if storage not in storages:
                storages[storage] = storage.clone()  # type: ignore[no-untyped-call]
            offset = int(tensor.storage_offset())
            return view_of(storages[storage], tensor.dtype, offset, tensor.shape, tensor.stride())

        copies = tuple(map(copy_of, tensors))
        ctx.mark_non_differentiable(
            *(new for old, new in zip(tensors, copies, strict=True) if not old.requires_grad)
        )
        return copies

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return None, *ctx.on_backward(gradients)


def copies_of(
    tensors: Sequence[Tensor], on_backward: Callable[[Sequence[Tensor]], Sequence[Tensor]] = tuple
) -> Sequence[Tensor]:
    return Copies.apply(on_backward, *tensors) if tensors else ()  # type: ignore[no-untyped-call]


def same_bits(a: Tensor, b: Tensor) -> bool:
    """Unlike `torch.equal`, takes a NaN for itself and tells the two zeros apart."""

    def bits(tensor: Tensor) -> Tensor:
        flat = torch.empty(tensor.numel(), dtype=tensor.dtype)
        flat.view(tensor.shape).copy_(tensor.detach())
        return flat.view(torch.uint8)

    return a.dtype == b.dtype and a.shape == b.shape and torch.equal(bits(a), bits(b))


def detached(value: Any, done: dict[int, Any] | None = None) -> Any:
    """A copy through which no gradient flows back, however deep in an object its tensors lie."""
    done = {} if done is None else done
    if id(value) in done:
        return done[id(value)]
    if isinstance(value, Tensor):
        return done.setdefault(id(value), value.detach())
    if isinstance(value, tuple):
        return getattr(value, "_make", type(value))(detached(item, done) for item in value)
    is_shared = isinstance(value, torch.nn.Module | type | types.ModuleType) or callable(value)
    if is_shared or not (isinstance(value, list | dict) or hasattr(value, "__dict__")):
        return value
    result = done[id(value)] = copy.copy(value)
    if isinstance(value, list | dict):
        for key, item in children(value).items():
            result[key] = detached(item, done)
    for name, item in list(getattr(value, "__dict__", {}).items()):
        vars(result)[name] = detached(item, done)
    return result
