"""Modules whose parts run on another side."""

import torch
from torch import Tensor, nn


class Polar(nn.Module):
    """Several methods, and no state."""

    def forward(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        return self.radius(x, y), self.slope(x, y)

    def radius(self, x: Tensor, y: Tensor) -> Tensor:
        return (x * x + y * y).sqrt()

    def slope(self, x: Tensor, y: Tensor) -> Tensor:
        return y / x


class Stage(nn.Module):
    """Parameters and buffers."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mix = nn.Linear(width, width)
        self.norm = nn.BatchNorm1d(width)
        self.clip = nn.ReLU(inplace=True)

    def forward(self, x: Tensor, *, gain: float = 1.0) -> Tensor:
        normed = self.norm(self.mix(x))
        self.clip(normed)
        return torch.add(x, normed, alpha=gain)


class Tower(nn.Module):
    def __init__(self, tied: bool = False) -> None:
        super().__init__()
        self.entry = nn.Linear(3, 3)
        self.stage = Stage(3)
        self.polar = Polar()
        if tied:
            self.stage.mix.weight = self.entry.weight

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.stage(self.entry(x), gain=0.5)
        # Nothing reads the slope, so no gradient reaches it.
        radius, _ = self.polar(hidden, hidden)
        return torch.add(radius, self.polar.radius(hidden, x.detach()))

    def twice(self, x: Tensor) -> Tensor:
        return torch.tanh(self.stage(self.stage(x)))

    def with_a_target(self, x: Tensor) -> Tensor:
        with torch.no_grad():
            target = self.stage(x)
        return torch.mul(self.entry(x), target)


class Aliased(nn.Module):
    """One submodule under two names."""

    def __init__(self) -> None:
        super().__init__()
        self.first = self.second = Stage(3)

    def forward(self, x: Tensor) -> Tensor:
        return torch.tanh(self.second(self.first(x)))


def hooked() -> nn.Module:
    tower = Tower()
    tower.stage.register_forward_pre_hook(lambda _, args: args[0] * 2)
    tower.stage.register_forward_hook(lambda _, args, output: output - args[0])
    return tower
