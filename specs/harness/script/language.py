"""The corners of Python and of tensors in which a compiler could mean something else."""

import copy
import math
from collections import OrderedDict
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def arithmetic() -> Any:
    whole = [7 // 2, -7 // 2, 7 // -2, -7 % 3, 7 % -3, 2**10, -(2**2), 1 << 4, 37 >> 2, ~5, True + True, +3]
    real = [7 / 2, -7.5 // 2, -7.5 % 2, 2**-2, 1e-3, 1_0.5, float(3), math.sqrt(2), math.log(8, 2), abs(-0.5)]
    rounded = [round(2.5), round(3.5), round(-0.4), int(-2.9), math.floor(-2.1), math.ceil(2.1), int("42")]
    return (
        whole,
        real,
        rounded,
        divmod(-7, 2),
        sum([0.1] * 10) == 1,
        max(1, 2.5),
        min([3, 1, 2]),
        math.gcd(12, 18),
    )


def logic(low: int, high: int) -> Any:
    empty: list[int] = []
    chained = [low < high <= 5, low > high < 9, low == 1.0, low != high, not low, 3 in {low, high}]
    return chained, empty or "other", low and high, None is not low, "b" in "abc", [1, (2,)] == [1, (2,)]


def sequences() -> Any:
    items = list(range(6))
    same = items
    same += [6]
    items.insert(1, items.pop())
    first, *middle, last = items
    table = {key: key * key for key in items if key % 2}
    table.update({0: -1})
    grid = [(row, column) for row in range(3) for column in range(row)]
    slices = items[::-2], items[-100:2], items[5:1:-1], tuple(items)[1:][:2]
    return same, first, middle, last, list(table.items()), grid, slices, [*middle, *"ab"], (1, 2) * 2


def strings(word: str) -> Any:
    pieces = f"{word}-{len(word)}-{{x}}-{(1, 2)}-{None}".split("-")
    return pieces, word[::-1], word.lower(), "{}:{}".format(word, -12), "a\tbc", word.startswith(("x", "W"))  # noqa: UP032


def loops(limit: int) -> Any:
    found, count = [], 0
    while True:
        count += 1
        if count % 2:
            continue
        if count > limit:
            break
        found.append(count)
    for index, item in enumerate(found):
        if index + 1 < len(found):
            found[index + 1] += item
    for item in found:
        if item < 10:
            found.append(item * 5)
    a, b = 0, 1
    for _ in range(9):
        a, b = b, a + b
    return found, count, a, factorial(5)


def factorial(n: int) -> int:
    return 1 if n < 2 else n * factorial(n - 1)


def gather(first: int, /, second: int = 2, *rest: int, last: int = 9, **named: int) -> Any:
    return [first, second, rest, last, list(named.items())]


def calls() -> Any:
    def adder(amount: int) -> Any:
        return lambda value, times=2: value + amount * times

    return gather(1), gather(1, *[2, 3], 4, last=0, **{"first": 5}), gather(0, second=1), adder(3)(1)


def slicing(x: Tensor) -> Any:
    return x[1], x[-1, 1:], x[..., ::2], x[:, None, 0], x[:, 5:], x[0, 1, 2], x[1:, ..., None, -3:-1]


def picking(x: Tensor, rows: Tensor) -> Any:
    by_rows = x[rows], x[:, rows], x[torch.arange(2), rows], x[rows, :, rows], x[0, :, [2, -1]]
    return by_rows, x[x > 0], x[x[:, 0, 0] > -9], x.gather(2, rows.expand(2, 3, 2)), x.index_select(1, rows)


def writing(x: Tensor, row: Tensor) -> Any:
    y = x.clone()
    y[0] = row
    y[1, :, ::2] *= 3
    y[y > 1] = 0.5
    y[1][0].zero_()
    y[:, [0, 2], 1] = row[:2]
    return y


def in_place(x: Tensor) -> Any:
    y = x * 2
    alias, other = y, y + 0
    y += 1
    alias.mul_(x.detach()).clamp_(min=-1)
    F.relu(other, inplace=True)
    flat = (x + 1).view(-1)
    flat -= 2
    return y, other, flat


def changing_an_argument(x: Tensor, twin: Tensor) -> Any:
    x[0] += 1
    return twin * 2


def operators(x: Tensor, counts: Tensor) -> Any:
    numbers = 1 - x, 2 / x, 2**x, -x, x**2, counts // 2, counts % 3, 1 / (counts + 9), 0.5 - counts
    masks = x < 0, x >= counts, counts == 1, counts != 1, ~(x > 0) & (counts <= 1) | (x > 1), (x > 0).any(1)
    return numbers, masks, torch.where(x > 0, x, 0.0), x.where(x < 0, x * 2), (x > 0).to(x.dtype)


def derived(x: Tensor) -> Any:
    extremes = x.max(1).values, x.min(0, keepdim=True)[1], x.max(), x.argmax(), x.amin(0), x.std(1)
    moved = x.T, x.flip(1), x.roll(1, 1), x.repeat(2, 1, 2), x.unflatten(1, (2, 2)), x.mm(x.t()), x.square()
    made = torch.eye(2), torch.full((2,), 1.5), torch.tensor([[1, 2]]), torch.linspace(0, 1, 5), x.new_ones(2)
    summed = x.norm(), x.norm(1, dim=0), x.cumsum(1), (x > 0).cumsum(0), torch.max(x, x[0]), x.minimum(-x)
    types = torch.bool, torch.uint8, torch.int32, torch.int64, torch.half, torch.bfloat16, torch.float
    types += torch.double, torch.cfloat, torch.cdouble
    promoted = [types.index(torch.promote_types(a, b)) for a in types for b in types]
    sizes = x.element_size(), (x > 0).element_size(), x.long().element_size()
    return extremes, moved, made, summed, torch.finfo(x.dtype).eps, promoted, sizes


def branching_on_data(x: Tensor) -> Any:
    while x.abs().sum() > 1:
        x = x / 2
    return x * 2 if x.mean().item() > 0 else -x


def without_gradients(x: Tensor) -> Any:
    with torch.no_grad():
        scale = x.abs().amax()
    return x / scale + x.detach() * x


def out_of_range(x: Tensor) -> Any:
    return x[5]


def raising(x: Tensor) -> Any:
    raise ValueError(f"{x.dim()} axes are too few")


class Averager(nn.Module):
    """Keeps state in each of the ways that a module can."""

    total: Tensor
    recent: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("total", torch.zeros(3))
        self.register_buffer("recent", torch.ones(3))
        self.frozen = nn.Parameter(torch.full((3,), 2.0), requires_grad=False)
        self.calls = 0
        self.history: list[int] = []

    @property
    def age(self) -> int:
        return self.calls + len(self.history)

    @staticmethod
    def blend(old: Tensor, new: Tensor) -> Tensor:
        return 0.9 * old + 0.1 * new

    def forward(self, x: Tensor) -> Any:
        self.calls += 1
        self.history.append(self.calls)
        if self.training:
            with torch.no_grad():
                self.total.add_(x.sum(0))
            self.recent = self.blend(self.recent, x.detach().mean(0))
        return nn.Softmax(dim=1)(x * self.age * self.frozen) + self.total.clone() + self.recent


class ChannelsFirst(nn.LayerNorm):
    def forward(self, x: Tensor) -> Tensor:
        by_hand = F.layer_norm(x.mT, self.normalized_shape, self.weight, self.bias, self.eps)
        return (by_hand + super().forward(x.mT)).mT


def rearranged() -> nn.Module:
    norm, shared = nn.BatchNorm1d(3), nn.Linear(3, 3)
    norm.momentum = 0.5
    model = nn.Sequential(OrderedDict(a=shared, norm=norm, b=shared, c=copy.deepcopy(shared), d=nn.ELU()))
    model[-1].eval()
    return model[:-1]


class Initialised(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Embedding(3, 2)
        self.scales = nn.ParameterList([nn.Parameter(torch.ones(2) * index) for index in range(2)])
        nn.init.constant_(self.table.weight, 0.25)
        self.table.weight.data[1].zero_()
        with torch.no_grad():
            self.table.weight[2] = torch.tensor([1.0, 2.0])

    def forward(self, ids: Tensor) -> Any:
        return self.table(ids) * self.scales[1] + next(self.parameters()).sum()


def some_inputs() -> Any:
    return [torch.randn(4, 3)]


def some_targets() -> Any:
    return torch.randint(0, 3, (4,))


def some_weights() -> Any:
    return [torch.rand(3) + 0.5]
