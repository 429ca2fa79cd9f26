"""The requests of the side interface, each a method."""

import contextlib
import dataclasses
import inspect
import itertools
import sys
from typing import Any

import torch
from torch import Tensor, nn

from . import names, training
from .channel import Channel
from .delegation import delegate
from .faults import BROKE, UNSUPPORTED, Fault, code_under_test
from .instance import Instance
from .models import ModelInstance, describe_mistakes, describe_model
from .plain import Plainness
from .scripts import Scripts
from .tracing import Tracer
from .values import copies_of, distinct, is_floating, named_tensors, plain, same_bits, substitute, tensors_in

Body = dict[str, Any]


@dataclasses.dataclass
class FinishedCall:
    instance: int
    arguments: dict[str, Tensor]
    outputs: list[Tensor]
    plainness: Plainness | None


class Side:
    def __init__(self, channel: Channel, prelude: str | None) -> None:
        self.channel, self.prelude = channel, prelude
        self.scripts = Scripts()
        self.modules: names.Names = {}
        self.functions: names.Names = {}
        self.instances: dict[int, Instance] = {}
        self.calls: dict[int, FinishedCall] = {}
        self.calls_by_instance: dict[int, list[int]] = {}
        self.ids = itertools.count()
        torch.set_num_threads(1)
        # The fast path zeroes padded rows and skips submodules: it is not the layer that people port.
        torch.backends.mha.set_fastpath_enabled(False)
        sys.dont_write_bytecode = True

    def describe(self, _: Body) -> Body:
        if self.prelude:
            self.scripts.load_prelude(self.prelude)
        self.modules, self.functions = names.modules(), names.functions() | training.FUNCTIONS
        self.functions["nnparity.imported_files"] = self.scripts.imported_files
        self.functions["nnparity.parameters"] = self.parameters
        self.functions["nnparity.model"] = describe_model
        self.functions["nnparity.mistakes"] = describe_mistakes
        return {
            "name": f"PyTorch {torch.__version__}",
            "modules": list(training.MODULES | self.modules),
            "functions": list(self.functions),
            "dtypes": ["f64", "f32", "f16", "bf16", "c64", "c128"],
            "backward": True,
            "state": True,
            "graphs": False,
            "python": True,
            "changes_arguments": True,
            "plain_arithmetic": True,
            "marks_reads": True,
            "keeps_outputs": True,
        }

    def parameters(self, script: str, name: str) -> Body:
        """Those of a script's class or function, each with its default if that is a number or a string."""
        found = inspect.signature(getattr(self.scripts.load(script), name)).parameters.values()
        named = [one for one in found if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
        return {
            one.name: one.default if isinstance(one.default, int | float | str) else None for one in named
        }

    def build(self, build: Body) -> int:
        if build["graph"] is not None and not build["script"]:
            raise Fault(UNSUPPORTED, "PyTorch runs scripts, not saved graphs")
        defined = vars(self.scripts.load(build["script"])) if build["script"] else {}
        script = {name: item for name, item in defined.items() if callable(item)}
        takes_steps = build["name"] in training.MODULES.keys() - script.keys() - self.modules.keys()
        make = training.TrainingInstance if takes_steps else Instance
        instance = (
            ModelInstance(build)
            if build["kind"] == "model"
            else make(build, script, self.modules, self.functions)
        )
        if instance.lazy.waiting and build["example_calls"]:
            instance.load(self.lazy_state(build))
        for path in build["delegated"]:
            delegate(self.channel, names.attribute(instance.module, path), path)
        number = next(self.ids)
        self.instances[number] = instance
        return number

    def lazy_state(self, build: Body) -> dict[str, Tensor]:
        """A lazy module's first values, from a second instance that makes the example calls."""
        number = self.build(build | {"example_calls": []})
        # A call that fails here will fail again, where it is reported.
        with contextlib.suppress(Fault):
            for call in build["example_calls"]:
                self.call(call | {"instance": number, "grad": False, "trace": False})
        return self.instances.pop(number).lazy.initial_state()

    def call(self, call: Body) -> Body:
        instance = self.instances[call["instance"]]
        if instance.script_path:
            self.scripts.load(instance.script_path)  # For imports inside functions.
        target = names.attribute(instance.target, call["path"])
        if not callable(target):
            raise Fault(BROKE, f"`{call['path']}` is {type(target).__name__}, which cannot be called")
        values, positional = call["args"]["values"], call["args"]["positional"]
        given = dict(named_tensors(values))
        originals = distinct(given.values())
        tracing = (
            Tracer(self.channel).attached(instance.module) if call["trace"] else contextlib.nullcontext()
        )
        plainness = Plainness(call["seed"], call["precision"]) if call["plain"] else None
        with instance.running(call["seed"], plainness), torch.set_grad_enabled(call["grad"]), tracing:
            # PyTorch lets nothing overwrite a tensor whose gradient is wanted, but a copy is fair game.
            lent = substitute(values, originals, copies_of(originals))
            args, kwargs = instance.arguments(lent, positional)
            with code_under_test():
                if call["mode"]:
                    instance.module.train(call["mode"] == "train")
                output = target(*args, **kwargs)
        instance.last_output = output if call["keeps_output"] else None
        number = next(self.ids)
        result = comparable(output, strict=instance.is_function)
        if call["grad"]:
            outputs = list(filter(is_floating, tensors_in(output)))
            backward = dataclasses.replace(plainness, seed=~plainness.seed) if plainness else None
            self.calls[number] = FinishedCall(call["instance"], given, outputs, backward)
            self.calls_by_instance.setdefault(call["instance"], []).append(number)
        return {
            "id": number,
            "output": result,
            "changed": {
                name: now.detach() for name, now in named_tensors(lent) if not same_bits(now, given[name])
            },
            "unread_args": [],
            "unread_state": instance.unread_state,
        }

    def backward(self, request: Body) -> Body:
        call = self.calls.pop(request["call"], None)
        if call is None:
            raise Fault(BROKE, "the call was made without gradients, or has had its backward pass")
        upstream = request["upstream"]
        if [list(t.shape) for t in upstream] != (shapes := [list(t.shape) for t in call.outputs]):
            raise Fault(BROKE, f"the upstream gradients do not have the output's shapes, {shapes}")
        instance = self.instances[call.instance]
        pairs = [
            (out, up.detach()) for out, up in zip(call.outputs, upstream, strict=True) if out.requires_grad
        ]
        instance.module.zero_grad()
        with instance.running(plainness=call.plainness), code_under_test():
            torch.autograd.backward([out for out, _ in pairs], [up.to(out.dtype) for out, up in pairs])
        state = instance.state()
        return {
            "arguments": take_gradients(call.arguments),
            "parameters": take_gradients(state),
            "frozen": [name for name, tensor in state.items() if not tensor.requires_grad],
        }

    def state(self, request: Body) -> dict[str, Tensor]:
        state = self.instances[request["instance"]].state()
        return {name: t if isinstance(t, nn.Parameter) else t.detach() for name, t in state.items()}

    def release(self, request: Body) -> None:
        del self.instances[request["instance"]]
        self.forget_calls(request["instance"])

    def forget_calls(self, instance: int) -> None:
        for number in self.calls_by_instance.pop(instance, []):
            self.calls.pop(number, None)


def take_gradients(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Clears each gradient as it is taken, so a tensor with several names reports under its first."""
    gradients = {}
    for name, tensor in tensors.items():
        if tensor.is_leaf and tensor.grad is not None:
            gradients[name], tensor.grad = tensor.grad.detach(), None
    return gradients


def comparable(output: object, strict: bool) -> Any:
    """Leaves out caches and the like, but not if that would leave nothing and let any subject pass."""
    dropped: list[object] = []
    result = plain(output, dropped.append)
    if strict and any(isinstance(item, nn.Module) for item in dropped):
        raise Fault(BROKE, "a module made in Python cannot go to another side: name it with `module_name`")
    if dropped and not tensors_in(result):
        advice = "return tensors, numbers and strings, in lists, dicts or dataclasses"
        raise Fault(
            BROKE, f"the result holds a {type(dropped[0]).__name__} and no tensor to compare: {advice}"
        )
    return result
