"""A file as it lies in a package, with lines that no case reaches and that the subset lacks."""

import argparse
import logging
from typing import Any

import numpy as np
import torch
from einops import rearrange, reduce, repeat
from einops.layers.torch import Rearrange
from torch import Tensor, nn
from torch.nn.utils.parametrizations import weight_norm
from torch.utils.checkpoint import checkpoint

from . import settings
from .parts import gated
from .settings import Kind, Level, Sizes

try:
    import a_package_that_nobody_has as kernels
except ImportError:
    kernels = None

logger = logging.getLogger(__name__)
parser = argparse.ArgumentParser()


class Unused(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor) -> Tensor:
        return x


class Mixer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.sizes = settings.Sizes(width)
        self.mix = weight_norm(nn.Linear(width, width))
        self.smooth = nn.utils.weight_norm(nn.Conv1d(width, width, 3, padding=1), dim=1)
        self.offset = nn.Buffer(torch.arange(width) / np.sqrt(width))
        self.swap = Rearrange("b t c -> b c t")
        logger.info("%d channels", width)

    def forward(self, x: Tensor) -> Tensor:
        mixed = self.mix(x) if kernels is None else kernels.mix(x)
        heads = rearrange(
            gated(mixed, Kind("tanh")) + self.offset, "b t (h d) -> b h t d", h=self.sizes.heads
        )
        pooled = repeat(reduce(heads, "b h t d -> b t d", "max"), "b t d -> b t (d h)", h=2)
        return self.smooth(self.swap(pooled)) * float(np.log(self.sizes.of_head() + 1))


@torch.inference_mode()
def inferred(x: Tensor) -> Tensor:
    return x.exp()


@torch.amp.autocast("cpu", enabled=False)
def recomputed(x: Tensor) -> Tensor:
    with torch.autocast(device_type="cpu", enabled=False):
        return checkpoint(gated, x, Kind.SIGMOID, use_reentrant=False)


def patterns(x: Tensor) -> list[Tensor]:
    return [
        rearrange(x, "... (a b) -> b ... a", b=2),
        rearrange([x, 2 * x], "n b t c -> (b n) 1 (c t)"),
        repeat(x, "b t c -> (2 b) t r c", r=3),
        reduce(x, "b t (c 2) -> c () b", "mean"),
        reduce(x, "b ... -> b", "sum"),
    ]


def records() -> list[Any]:
    sizes = Sizes(heads=4, width=12)
    width, heads = sizes
    return [
        *(width, heads, sizes[0], sizes._replace(heads=3).of_head(), sizes == (12, 4)),
        *(Kind.TANH.name, Kind["SIGMOID"].value, Kind.TANH == "tanh", [kind.value for kind in Kind]),
        *(Level.HIGH + 1, Level.LOW < Level.HIGH, Level(2) is Level.HIGH),
    ]


def formats() -> list[str]:
    return [
        "layer%d.%s %5.2f%% %03d %r" % (3, "bias", 12.3456, 7, "a"),  # noqa: UP031
        "%(name)s_%(count)-5d" % {"name": "block", "count": 255},  # noqa: UP031
        "{}-{name:>6}-{:+.1e}".format(1, 12345.678, name="ab"),
        f"{0.125:.2f} {2.5:.0f} {1234567:,} {0.25:.1%} {42:04d} {'a':*^5} {1e-5} {1e16:g} {3.0} {'a'!r}",
    ]


def numbers() -> list[float]:
    return [float(number) for number in (np.sqrt(2), np.ceil(2.5), np.prod((2, 3)), np.log2(8), np.pi)]
