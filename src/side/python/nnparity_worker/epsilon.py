"""Keeps RMSNorm's default `eps` at that of a narrow case while the case is rerun in f64."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from .values import real_part

# Taken before a prelude can replace it. PyTorch has it since 2.4.
pytorchs_rms_norm = getattr(torch, "rms_norm", None)


@functools.cache
def default_eps(dtype: torch.dtype) -> float:
    """Some versions take a half type's own epsilon and others that of f32, so this asks the one installed."""
    assert pytorchs_rms_norm is not None
    real = real_part(dtype)
    # The result is nearly 1 with the epsilon of f32, and below 0.5 with that of either half type.
    result = pytorchs_rms_norm(torch.full((1,), 2**-6, dtype=real), [1])
    return float(torch.finfo(real if result.item() < 0.9 else torch.float32).eps)


@contextlib.contextmanager
def rms_norm_as_in(case_dtype: torch.dtype, dtype: torch.dtype) -> Iterator[None]:
    if case_dtype == dtype or pytorchs_rms_norm is None:
        yield
        return
    rms_norm, default = torch.rms_norm, default_eps(case_dtype)

    def narrow_rms_norm(input: Tensor, normalized_shape: Any, weight: Any = None, eps: Any = None) -> Tensor:
        return rms_norm(input, normalized_shape, weight, default if eps is None else eps)

    torch.rms_norm = narrow_rms_norm
    try:
        yield
    finally:
        torch.rms_norm = rms_norm
