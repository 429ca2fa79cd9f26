"""Answers the harness's requests, above all lists of operations. `src/side/operations.rs` defines those."""

from typing import Any

import torch
from torch import Tensor

from .channel import Channel
from .faults import BROKE, Fault
from .mapping import LIBC, give_back_memory
from .reuse import Snapshot
from .side import Body, Side
from .tensors import TensorReader
from .values import is_floating, tensors_in

# With less state than this, in bytes, the layers of `torch.nn` are built at once and leave little memory.
MUCH_STATE = 16 << 20
# How many elements are widened at a time in order to compare them.
BLOCK = 1 << 18


class Server:
    def __init__(self, channel: Channel, side: Side) -> None:
        self.channel, self.side = channel, side
        self.snapshots: dict[int, Snapshot] = {}
        self.large: set[int] = set()

    def answer(self, request: str, body: Any, operations: list[Any], reader: TensorReader) -> object:
        if request != "perform":
            return getattr(self.side, request)(body)
        self.perform(body, operations, reader)
        return None

    def perform(self, instance: int | None, operations: list[tuple[str, Any]], reader: TensorReader) -> None:
        build: Body | None = None
        called: Body | None = None
        for word, body in operations:
            reply: object = None
            if word == "build":
                # The module may write to its state, and the given one must stay as it is for comparison.
                own = body | {"state": body["state"] and reader.private_copies(body["state"])}
                reply = instance = self.build(own) if instance is None else self.rebuild(instance, own)
                build, called = body, None
                del own
            elif instance is None:
                raise Fault(BROKE, "an operation came before any build")
            elif word == "call":
                reply = called = self.side.call(body | {"instance": instance})
            elif word == "state":
                state = self.side.state({"instance": instance})
                reply = without_unchanged(state, build) if build else state
                del state
            elif word == "backward":
                reply, called = self.backward(called, body), None
            else:
                self.release(instance)
                instance = called = None
            self.channel.send("reply", reply)

    def build(self, build: Body) -> int:
        number = self.side.build(build)
        instance = self.side.instances[number]
        if sum(t.numel() * t.element_size() for t in instance.state().values()) >= MUCH_STATE:
            self.large.add(number)
            give_back_memory(collect=False)
        is_slow = (build["script"] or number in self.large) and not instance.resets_itself
        if is_slow and (snapshot := Snapshot.of(instance, build["name"])):
            self.snapshots[number] = snapshot
        return number

    def rebuild(self, number: int, build: Body) -> int:
        state = build["state"] or {}
        is_rewound = number in self.snapshots and self.snapshots[number].rewind(state)
        if not (is_rewound or self.side.instances[number].resets_itself):
            self.release(number)
            return self.build(build)
        self.side.forget_calls(number)
        try:
            self.side.instances[number].reload(state)
        except Fault:
            self.release(number)
            raise
        if number in self.large:
            give_back_memory(collect=False)
        return number

    def backward(self, called: Body | None, upstream: list[Tensor]) -> Body | None:
        if called is None:
            raise Fault(BROKE, "an operation came before any call")
        outputs = filter(is_floating, tensors_in(called["output"]))
        if [output.shape for output in outputs] != [gradient.shape for gradient in upstream]:
            return None
        return self.side.backward({"call": called["id"], "upstream": upstream})

    def release(self, number: int) -> None:
        self.snapshots.pop(number, None)
        self.side.release({"instance": number})
        if number in self.large:
            self.large.remove(number)
            give_back_memory(collect=True)


def without_unchanged(state: dict[str, Tensor], build: Body) -> dict[str, Tensor | bool]:
    """Puts whether it is a parameter in the place of each tensor that is still as the build gave it."""
    given, is_exact_run = build["state"] or {}, build["dtype"] != build["case_dtype"]
    return {
        name: isinstance(now, torch.nn.Parameter)
        if name in given and is_unchanged(now.detach(), given[name].detach(), is_exact_run)
        else now
        for name, now in state.items()
    }


def is_unchanged(now: Tensor, given: Tensor, widen: bool) -> bool:
    """Compares the bytes, because a write through `.data` leaves no other trace."""
    dtype = torch.promote_types(given.dtype, torch.float64) if widen and is_floating(given) else given.dtype
    is_plain = type(now) is Tensor and now.layout == torch.strided and now.is_cpu and not now.is_nested
    if not is_plain or (now.dtype, now.shape) != (dtype, given.shape):
        return False
    flat = [tensor.resolve_conj().resolve_neg().contiguous().view(-1) for tensor in (now, given)]
    blocks = [torch.split(tensor, BLOCK) for tensor in flat]
    for new, old in zip(*blocks, strict=True):
        wide = old.to(dtype)
        if new.numel() and LIBC.memcmp(new.data_ptr(), wide.data_ptr(), new.numel() * new.element_size()):
            return False
    return True
