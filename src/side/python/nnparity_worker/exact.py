"""The exact run, in which a request for f32 gives f64. Most models make one somewhere."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

CASTS = {
    torch.float32: Tensor.float,
    torch.float16: Tensor.half,
    torch.bfloat16: Tensor.bfloat16,
    torch.complex64: Tensor.cfloat,  # type: ignore[attr-defined]
}


class ExactArithmetic(TorchFunctionMode):
    def __init__(self, case_dtype: torch.dtype) -> None:
        super().__init__()
        # Rounding to another half type is what the module means to do, as in a fake quantisation.
        narrow = {torch.float32, torch.complex64, case_dtype} & CASTS.keys()
        self.wider = {dtype: torch.promote_types(dtype, torch.float64) for dtype in narrow}
        self.casts = {CASTS[dtype]: wide for dtype, wide in self.wider.items()}

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if func in self.casts:
            return args[0].to(self.casts[func], **kwargs)
        if func is Tensor.view:  # With a type, that reads the same bits anew.
            return func(*args, **kwargs)
        return func(*map(self.widened, args), **{key: self.widened(value) for key, value in kwargs.items()})

    def widened(self, argument: Any) -> Any:
        if argument is torch.FloatTensor:
            return torch.float64
        return self.wider.get(argument, argument) if isinstance(argument, torch.dtype) else argument
