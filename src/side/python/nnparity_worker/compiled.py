"""Makes a module that `torch.compile` has wrapped look like the module itself."""

import contextlib
import sys
from collections.abc import Iterator

import torch
from torch import nn

from .scripts import Scripts

WRAPPED = "_orig_mod"


def plain_name(name: str) -> str:
    """The name that a submodule or a tensor has without compilation."""
    return ".".join(part for part in name.split(".") if part != WRAPPED)


def plain_modules(root: nn.Module) -> Iterator[tuple[str, nn.Module]]:
    """`named_modules`, without the wrappers."""
    return (
        (plain_name(path), module) for path, module in root.named_modules() if WRAPPED not in module._modules
    )


def configure_compiler() -> None:
    """Does nothing until a script has used the compiler, which is slow to import."""
    if dynamo := sys.modules.get("torch._dynamo"):
        # Past these limits PyTorch quietly stops compiling, and a later case would test the eager code.
        dynamo.config.cache_size_limit = dynamo.config.accumulated_cache_size_limit = 2**30
        # It would otherwise try to compile our stand-in for `__import__`.
        dynamo.eval_frame.skip_code(Scripts.import_statement.__code__)


@contextlib.contextmanager
def uncompiled() -> Iterator[None]:
    """Runs compiled code eagerly. Its graphs would skip the hooks that show each submodule's values."""
    if "torch._dynamo" not in sys.modules:
        yield
    elif hasattr(torch.compiler, "set_stance"):
        with torch.compiler.set_stance("force_eager"):
            yield
    else:
        # Before 2.6 there is no switch. This is the function with which a wrapper turns compilation on.
        frames = sys.modules["torch._dynamo.eval_frame"]
        name = "_maybe_set_eval_frame" if hasattr(frames, "_maybe_set_eval_frame") else "set_eval_frame"
        turn_on = getattr(frames, name)
        setattr(frames, name, lambda _: None)
        try:
            yield
        finally:
            setattr(frames, name, turn_on)
