"""Plain arithmetic: how the least careful fair implementation computes.

The harness asks for it in order to measure how far such a one may be from the exact result. Sums run from
left to right, fused layers round after each of their steps, and functions such as `exp` are approximate.
At a coarser precision, so are the factors and the result of each product.
"""

import contextlib
import dataclasses
import math
from collections.abc import Iterator
from ctypes import c_float
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._python_dispatch import TorchDispatchMode

STEP = torch.finfo(torch.float32).eps
# The bits of an f32 that each half type lacks.
DROPPED = {torch.float16: 0x1FFF, torch.bfloat16: 0xFFFF}

# Operations that are run as their steps, with their backward passes.
FUSED = (
    *("_softmax", "_safe_softmax", "_log_softmax", "logsumexp", "gelu", "silu", "mish", "softplus"),
    *("native_layer_norm", "native_group_norm", "native_batch_norm", "_fused_rms_norm", "linalg_vector_norm"),
    *("mse_loss", "smooth_l1_loss", "huber_loss", "binary_cross_entropy", "nll_loss_forward"),
)
ARITHMETIC = {"add", "sub", "rsub", "mul", "div", "sqrt", "rsqrt", "reciprocal", "lerp", "addcmul", "addcdiv"}
APPROXIMATE = {"exp", "exp2", "expm1", "log", "log1p", "pow", "sin", "cos", "tanh", "sigmoid", "erf"}
# With the position of the first factor.
PRODUCTS = {"mm": 0, "bmm": 0, "mv": 0, "dot": 0, "addmm": 1, "baddbmm": 1, "addmv": 1}
# With the positions of the factors.
CONVOLUTIONS = {"convolution": (0, 1), "convolution_backward": (0, 1, 2)}
# The type whose digits each precision keeps. Beside its 8-bit products, ggml has f16.
DIGITS = {"tf32": torch.float16, "f16": torch.float16, "bf16": torch.bfloat16, "int8": torch.float16}
BLOCK = 32


@dataclasses.dataclass
class Plainness:
    seed: int
    precision: str | None


class PlainArithmetic(TorchDispatchMode):  # type: ignore[no-untyped-call]
    def __init__(self, how: Plainness) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.generator = torch.Generator().manual_seed(how.seed % 2**63)
        self.digits, self.in_blocks = DIGITS.get(how.precision or ""), how.precision == "int8"
        # Inside a fused operation, the type of its input.
        self.fused_dtype: torch.dtype | None = None

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Saves importing the compiler, which is switched off anyway."""
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = func.overloadpacket.__name__.removesuffix("_"), kwargs or {}
        first = next((item for item in args if isinstance(item, Tensor)), None)
        if first is None or not is_narrow(first) or first.numel() == 0:
            return func(*args, **kwargs)
        if name == "_softmax" and first.dtype in DROPPED:
            # Going through the logarithm loses the most digits.
            with self.inside(first.dtype):
                return like(first, torch._log_softmax(*args, **kwargs).exp())
        if name.startswith(FUSED) and func in decomposition_table:
            # PyTorch's own steps do not cover every form of every operation.
            with contextlib.suppress(RuntimeError, AssertionError), self.inside(self.digits or first.dtype):
                return like(first, decomposition_table[func](*args, **kwargs))
        if self.digits and (name in PRODUCTS or name in CONVOLUTIONS):
            return self.coarse_product(name, func, list(args), kwargs)
        if name in ARITHMETIC:
            args, kwargs = [*map(as_in_f32, args)], {key: as_in_f32(item) for key, item in kwargs.items()}
        result = func(*args, **kwargs)
        if name in ("var", "var_mean"):
            return self.variance(first, result, args[1] if len(args) > 1 else kwargs.get("dim"))
        if not isinstance(result, Tensor) or not is_narrow(result):
            return result
        if name in ("sum", "mean"):
            rows = as_rows(first, args[1] if len(args) > 1 else kwargs.get("dim"))
            result.copy_((total(rows) / (rows.size(1) if name == "mean" else 1)).view(result.shape))
        elif result.dtype == torch.float32 and result.numel() > 0:
            self.disturb(name, args, result)
        return self.rounded(result) if name in ARITHMETIC | APPROXIMATE | {"sum", "mean"} else result

    @contextlib.contextmanager
    def inside(self, dtype: torch.dtype) -> Iterator[None]:
        outer, self.fused_dtype = self.fused_dtype, self.fused_dtype or dtype
        try:
            with self:
                yield
        finally:
            self.fused_dtype = outer

    def rounded(self, x: Tensor, digits: torch.dtype | None = None) -> Tensor:
        """Rounds at random to a half type's digits, but not to its range. A fused operation has its own."""
        digits = digits or self.fused_dtype
        if digits in DROPPED and x.dtype == torch.float32:
            # For a large weight, drawing a number for each element would take longer than the product.
            shape, dropped = x.shape if x.numel() < 1 << 18 else x.shape[-1:], DROPPED[digits]
            bits = torch.randint(dropped + 1, shape, generator=self.generator, dtype=torch.int32)
            x.copy_(x.where(~x.isfinite(), ((x.view(torch.int32) + bits) & ~dropped).view(torch.float32)))
        return x

    def coarse_product(self, name: str, func: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        first, *others = CONVOLUTIONS.get(name) or (PRODUCTS[name], PRODUCTS[name] + 1)
        # RoPE's angles are such an outer product, and every fair port keeps those in f32.
        if name in PRODUCTS and args[first].size(-1) == 1:
            return func(*args, **kwargs)
        if self.in_blocks and name not in ("bmm", "baddbmm"):
            axis = -1 if name in PRODUCTS else 1
            args[first] = self.rounded_in_blocks(args[first].movedim(axis, -1)).movedim(-1, axis)
        else:
            for position in (first, *others):
                args[position] = self.rounded(args[position].clone(), self.digits)
        result = func(*args, **kwargs)
        return self.rounded(result, self.digits) if isinstance(result, Tensor) else result

    def rounded_in_blocks(self, x: Tensor) -> Tensor:
        """Adds the error of numbers that are a little different in each run, so that the runs differ."""
        moved = x * (1 + (2 * torch.rand(x.shape, generator=self.generator) - 1) / 32)
        blocks = torch.nn.functional.pad(moved, (0, -x.size(-1) % BLOCK)).reshape(*x.shape[:-1], -1, BLOCK)
        step = blocks.abs().amax(-1, keepdim=True) / 127
        error = ((blocks / step).round() * step - blocks).nan_to_num(0.0, 0.0, 0.0)
        return x + error.flatten(-2)[..., : x.size(-1)]

    def variance(self, x: Tensor, result: Any, axes: Any) -> Any:
        """In two passes. PyTorch's own result tells what the sum of squares is divided by."""
        rows = as_rows(x, None if isinstance(axes, bool) else axes)
        mean = self.rounded(total(rows) / rows.size(1))
        squares = total(self.rounded(self.rounded(rows - mean).square()))
        accurate = (rows.double() - rows.double().mean(1, keepdim=True)).square().sum(1, keepdim=True)
        variance, *means = result if isinstance(result, tuple) else [result]
        self.rounded(variance.mul_((squares / accurate).nan_to_num(1.0, 1.0).view(variance.shape)))
        for own in means:
            own.copy_(mean.view(own.shape))
        return result

    def disturb(self, name: str, args: Any, result: Tensor) -> None:
        """Adds an error of the size that a plain way has, where running one would take too long."""
        if name in APPROXIMATE:
            result.mul_(1 + 1.2 * STEP * self.normal(result))
        elif name == "cumsum" and result.dim() > 0:
            result.add_((0.25 * STEP * result * self.normal(result)).cumsum(args[1]))
        elif name in PRODUCTS:
            left, right = args[PRODUCTS[name] :][:2]
            if left.numel() > 0:
                result.add_(product_error(left, right, result) * self.normal(result))

    def normal(self, like: Tensor) -> Tensor:
        return torch.randn(like.shape, generator=self.generator, dtype=torch.float32)


@contextlib.contextmanager
def plain_arithmetic(how: Plainness) -> Iterator[None]:
    with sdpa_kernel(SDPBackend.MATH), PlainArithmetic(how):
        yield


def is_narrow(x: Tensor) -> bool:
    return (x.dtype == torch.float32 or x.dtype in DROPPED) and x.layout == torch.strided and not x.is_nested


def like(first: Tensor, result: Any) -> Any:
    """Code after a fused operation may count on a contiguous result, which its steps need not give."""
    if isinstance(result, tuple):
        return tuple(like(first, item) for item in result)
    is_as_given = isinstance(result, Tensor) and first.dim() > 3 and result.stride() == first.stride()
    return result.contiguous() if isinstance(result, Tensor) and not is_as_given else result


def as_in_f32(argument: Any) -> Any:
    """A number such as 1 - 0.999, which has fewer digits than others, as a subtraction in f32 gives it."""
    is_difference = (
        isinstance(argument, float) and 1e-6 < argument < 1 / 64 and 1 - (1 - argument) == argument
    )
    if is_difference and c_float(argument).value != argument:
        return 1 - c_float(1 - argument).value
    return argument


def as_rows(x: Tensor, axes: Any) -> Tensor:
    """One row for each sum over these axes."""
    axes = [axes] if isinstance(axes, int) else axes
    axes = sorted(axis % x.dim() for axis in axes) if axes and x.dim() else list(range(x.dim()))
    moved = x.float().permute([axis for axis in range(x.dim()) if axis not in axes] + axes)
    return moved.reshape(-1, math.prod(x.size(axis) for axis in axes))


def total(rows: Tensor) -> Tensor:
    """Each row's sum from left to right. Unlike `cumsum`, `scatter_add_` has no wider accumulator."""
    return rows.new_zeros(len(rows), 1).scatter_add_(1, torch.zeros_like(rows, dtype=torch.int64), rows)


def product_error(left: Tensor, right: Tensor, result: Tensor) -> Tensor:
    """Rounding errors add up as a random walk does, unless the terms are alike. One real sum shows that."""
    count, finite = left.size(-1), result.nan_to_num(0.0, 0.0, 0.0).double()
    column = right if right.dim() == 1 else right[..., 0]
    terms = (left.reshape(-1, count)[0] * column.reshape(-1, count)[0]).unsqueeze(0)
    drift = ((total(terms) - terms.double().sum()).abs() / terms.abs().sum()).nan_to_num(0.0, 0.0).item()
    size = finite.square().mean(-1, keepdim=True).sqrt() if result.dim() else finite.abs()
    return (max(0.15 * math.sqrt(count) * STEP, drift) * size).float()
