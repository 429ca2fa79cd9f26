"""PyTorch's tensors on the wire. Large storages travel as files that both ends map."""

import contextlib
from typing import Any

import torch

from .binary import counts
from .faults import UNSUPPORTED, Fault
from .mapping import LARGE, OutgoingFile, mapped, memory_of
from .values import DTYPE_NAMES, DTYPES, distinct, view_of
from .wire import Layout, Reader, Writer


class TensorReader(Reader):
    def __init__(self, *source: Any) -> None:
        super().__init__(*source)
        # The file and the offset of each storage that is mapped.
        self.origins: dict[torch.UntypedStorage, tuple[int, int]] = {}

    def copied(self, data: bytes) -> torch.UntypedStorage:
        storage = torch.empty(len(data), dtype=torch.uint8).untyped_storage()
        memory_of(storage)[:] = data
        return storage

    def mapped(self, descriptor: int, offset: int, size: int) -> torch.UntypedStorage:
        storage = mapped(descriptor, offset, size)
        self.origins[storage] = descriptor, offset
        return storage

    def view(self, storage: torch.UntypedStorage, layout: Layout) -> torch.Tensor:
        dtype = DTYPES[layout.dtype]
        tensor = view_of(storage, dtype, layout.offset, layout.shape, layout.strides)
        return tensor.requires_grad_(layout.requires_grad and (dtype.is_floating_point or dtype.is_complex))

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


class TensorWriter(Writer):
    def __init__(self) -> None:
        super().__init__()
        self.storages: dict[torch.UntypedStorage, int] = {}
        self.file: OutgoingFile | None = None

    def descriptors(self) -> list[int]:
        return [self.file.descriptor] if self.file else []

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
        dtype = DTYPE_NAMES[tensor.dtype]
        self.layout(Layout(tensor.shape, dtype, tensor.stride(), offset, requires_grad, number))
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
