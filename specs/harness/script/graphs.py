"""Modules whose optimised graph and inferred shapes are known."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Holder(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layers)

    def forward(self, x: Tensor) -> Tensor:
        for layer in self.layers:
            x = layer(x)
        return x


def squash(x: Tensor, early: bool) -> Tensor:
    if early:
        return x.tanh()
    return x.sigmoid()


def helpers(x: Tensor) -> Tensor:
    return squash(squash(x, False), early=True)


def decided(x: Tensor) -> Tensor:
    side = 2 * 3 - 4
    act = F.relu if side == 2 and "a" + "b" == "ab" else F.elu
    return F.avg_pool1d(act(x), side)


def repeated(x: Tensor) -> Tensor:
    for turn in range(5):
        if turn == 1:
            continue
        if turn == 3:
            break
        x = torch.sin(x) if turn else torch.exp(x)
    return x


def listed(x: Tensor) -> Any:
    steps = [torch.sin]
    steps.append(torch.cos)
    first, second = steps[-1], (steps[0], None)[0]
    return torch.stack([second(first(x)), x])


def unread(x: Tensor) -> Tensor:
    _ = (x, [x], lambda: x)
    _ = x.add_(1)
    return x.neg()


def products(offset: Tensor, left: Tensor, right: Tensor) -> Tensor:
    return torch.addmm(offset, left, right)[None] @ right.T.expand(2, -1, -1)


def regrouped(x: Tensor, column: Tensor) -> Tensor:
    x = torch.flatten(x + column, 1).view(-1, 4, 3).permute(2, 0, 1)
    return torch.cat(x.chunk(2, -1), 0).narrow(0, 1, 4).sum(1, keepdim=True).squeeze(1)
