"""Where a graph could easily give another result than Python does."""

from typing import Any

import torch
from torch import Tensor, nn


def viewed(x: Tensor, how: str) -> Tensor:
    if how == "transposed":
        return x.transpose(0, 1).view(-1)
    if how == "scaled":
        return (x.permute(2, 0, 1) * 2).view(4, 6).view(-1)
    if how == "sliced":
        return x[:, :2].view(-1)
    if how == "expanded":
        return x[:1].expand(3, 3, 4).view(-1)
    if how == "stepped":
        return x[:, ::2].view(-1)
    if how == "split_axis":
        return x.transpose(0, 1).view(3, 2, 2, 2)
    if how == "joined_axes":
        return x.permute(2, 0, 1).view(4, 6)
    if how == "chunked":
        return x.chunk(2, -1)[1].view(6, 2)
    if how == "back_again":
        return x.transpose(0, 2).relu().transpose(0, 2).view(-1)
    return x.transpose(0, 1).contiguous().view(-1)


def changed_in_place(x: Tensor) -> Tensor:
    y = x * 2
    y *= x
    y += (y + 1).sum()
    return y.sin_().relu_()


def lazily(x: Tensor) -> Any:
    seen: list[int] = []

    def noted(number: int) -> int:
        seen.append(number)
        return number

    found = next(noted(n) for n in range(1, 4)), any(noted(n) > 1 for n in range(9))
    return x + 1, found, all(noted(a * b) < 2 for a in (1, 2) for b in (1, 2)), seen


def types(x: Tensor) -> Any:
    is_text = isinstance(x.dtype, str), x.dtype == "f64", isinstance(x.dtype, torch.dtype)  # type: ignore[comparison-overlap]
    return x + 1, is_text, f"{x.long().dtype}", x.dtype == torch.get_default_dtype()


class Tables(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.mix = nn.Linear(4, 4)
        self.register_buffer("shared", torch.randn(4) * 2)
        self.register_buffer("fixed", torch.ones_like(self.mix.weight).tril(), persistent=False)
        self.unused = torch.randn(4)

    def forward(self, x: Tensor) -> Any:
        return self.mix(x + self.shared) @ self.fixed
