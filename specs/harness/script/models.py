"""Small members of the common model families, written as people write them."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class MLP(nn.Module):
    def __init__(self, sizes: list[int], drop: float = 0.0) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for narrow, wide in zip(sizes[:-1], sizes[1:], strict=True):
            layers += [nn.Linear(narrow, wide), nn.Tanh(), nn.Dropout(drop)]
        self.layers = nn.Sequential(*layers[:-2])

    def forward(self, x: Tensor) -> Tensor:
        return F.log_softmax(self.layers(x.view(x.size(0), -1)), dim=1)


class Bottleneck(nn.Module):
    widening = 2

    def __init__(self, width: int, inner: int, stride: int = 1, skip: nn.Module | None = None) -> None:
        super().__init__()
        self.squeeze = nn.Conv2d(width, inner, kernel_size=1, bias=False)
        self.first_norm = nn.BatchNorm2d(inner)
        self.grow = nn.Conv2d(inner, inner * self.widening, 3, stride=stride, padding=1, bias=False)
        self.last_norm = nn.BatchNorm2d(self.grow.out_channels)
        self.relu = nn.ReLU(inplace=True)
        self.skip = skip

    def forward(self, x: Tensor) -> Any:
        kept = x
        out = self.relu(self.first_norm(self.squeeze(x)))
        out = self.last_norm(self.grow(out))
        if self.skip is not None:
            kept = self.skip(x)
        out += kept
        return self.relu(out)


class ResNet(nn.Module):
    def __init__(self, depths: list[int], classes: int = 5) -> None:
        super(ResNet, self).__init__()  # noqa: UP008
        self.width = 4
        self.stem = nn.Sequential(nn.Conv2d(3, 4, 3, 2, 1), nn.ReLU(True), nn.MaxPool2d(3, 2, 1))
        self.stage_count = len(depths)
        for index, depth in enumerate(depths):
            setattr(self, f"stage{index}", self._stage(2 << index, depth, 2 if index else 1))
        self.pool = nn.AdaptiveAvgPool2d((1, 1))
        self.classify = nn.Linear(self.width, classes)
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                nn.init.kaiming_normal_(module.weight, mode="fan_out", nonlinearity="relu")
            elif isinstance(module, (nn.BatchNorm2d, nn.GroupNorm)):
                nn.init.constant_(module.weight, 0.5)

    def _stage(self, inner: int, depth: int, stride: int) -> nn.Module:
        outer = inner * Bottleneck.widening
        skip = nn.Conv2d(self.width, outer, 1, stride) if stride != 1 or self.width != outer else None
        blocks = [Bottleneck(self.width, inner, stride, skip)]
        self.width = outer
        blocks.extend(Bottleneck(outer, inner) for _ in range(1, depth))
        return nn.Sequential(*blocks)

    def forward(self, x: Tensor) -> Any:
        x = self.stem(x)
        for index in range(self.stage_count):
            x = getattr(self, f"stage{index}")(x)
        return self.classify(torch.flatten(self.pool(x), 1))


class TwoConvolutions(nn.Sequential):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(
            nn.Conv2d(inputs, outputs, 3, padding="same"),
            nn.GroupNorm(2, outputs),
            nn.SiLU(),
            nn.Conv2d(outputs, outputs, 3, padding=1, padding_mode="reflect"),
        )


class UNet(nn.Module):
    def __init__(self, widths: tuple[int, ...] = (2, 4)) -> None:
        super().__init__()
        self.down, self.up = nn.ModuleList(), nn.ModuleList()
        previous = 1
        for width in widths:
            self.down.append(TwoConvolutions(previous, width))
            previous = width
        self.bottom = TwoConvolutions(previous, 2 * previous)
        for width in reversed(widths):
            self.up.append(nn.ConvTranspose2d(2 * width, width, 2, stride=2))
            self.up.append(TwoConvolutions(2 * width, width))

    def forward(self, x: Tensor) -> Tensor:
        skips = []
        for down in self.down:
            x = down(x)
            skips.append(x)
            x = F.max_pool2d(x, 2)
        x = self.bottom(x)
        for index in range(0, len(self.up), 2):
            x, skip = self.up[index](x), skips.pop()
            if x.shape != skip.shape:
                rows, columns = (skip.size()[axis] - x.size()[axis] for axis in (2, 3))
                x = F.pad(x, [columns // 2, columns - columns // 2, rows // 2, rows - rows // 2])
            x = self.up[index + 1](torch.cat((skip, x), dim=1))
        return torch.sigmoid(F.interpolate(x, scale_factor=2, mode="bilinear", align_corners=True))


@dataclass
class Settings:
    words: int
    width: int = 8
    heads: int = 2
    depth: int = 2
    longest: int = 8


class CausalLayer(nn.Module):
    hidden: Tensor

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.heads, self.width = settings.heads, settings.width
        self.norms = nn.ModuleList(nn.LayerNorm(self.width) for _ in range(2))
        self.project = nn.Linear(self.width, 3 * self.width)
        self.feed = nn.Sequential(nn.Linear(self.width, 12), nn.GELU("tanh"), nn.Linear(12, self.width))
        future = torch.ones(settings.longest, settings.longest, dtype=torch.bool).triu(1)
        self.register_buffer("hidden", future[None, None], persistent=False)

    def forward(self, x: Tensor) -> Any:
        batch, time, _ = x.size()
        parts = self.project(self.norms[0](x)).split(self.width, dim=2)
        query, key, value = (part.view(batch, time, self.heads, -1).transpose(1, 2) for part in parts)
        scores = (query @ key.mT) * (1.0 / math.sqrt(key.shape[-1]))
        scores.masked_fill_(self.hidden[:, :, :time, :time], -float("inf"))
        x = x + (scores.softmax(-1) @ value).transpose(1, 2).contiguous().view_as(x)
        return x + self.feed(self.norms[1](x))


class GPT(nn.Module):
    waves: Tensor

    def __init__(self, words: int) -> None:
        super().__init__()
        self.settings = settings = Settings(words)
        layers = nn.ModuleList([CausalLayer(settings) for _ in range(settings.depth)])
        self.body: Any = nn.ModuleDict(dict(embed=nn.Embedding(words, settings.width), layers=layers))  # noqa: C408
        self.unembed = nn.Linear(settings.width, words, bias=False)
        self.body.embed.weight = self.unembed.weight
        rates = torch.exp(torch.arange(0, settings.width, 2) * (-math.log(100.0) / settings.width))
        angles = torch.arange(settings.longest).unsqueeze(1) * rates
        waves = torch.zeros(settings.longest, settings.width)
        waves[:, 0::2] = torch.sin(angles)
        waves[:, 1::2] = torch.cos(angles)
        self.register_buffer("waves", waves, persistent=False)
        self.apply(self._initialise)

    def _initialise(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear):
            module.weight.data.normal_(mean=0.0, std=0.02)
            if module.bias is not None:
                torch.nn.init.zeros_(module.bias)

    def forward(self, ids: Tensor, targets: Tensor | None = None) -> tuple[Tensor, Tensor | None]:
        time = ids.shape[1]
        assert time <= self.settings.longest, f"{time} tokens are too many"
        x = self.body["embed"](ids) + self.waves[:time].to(ids.device)
        for layer in self.body.layers:
            x = layer(x)
        if targets is None:
            return self.unembed(x[:, [-1], :]), None
        logits = self.unembed(x)
        return logits, F.cross_entropy(logits.view(-1, logits.size(-1)), targets.view(-1), ignore_index=-1)


class Encoder(nn.Module):
    def __init__(self, width: int, heads: int, gain: float, norm: Any) -> None:
        super().__init__()
        self.heads, self.gain, self.scale = heads, gain, (width // heads) ** -0.5
        self.norm = norm(width)
        self.qkv = nn.Linear(width, width * 3)
        self.mix = nn.MultiheadAttention(width, heads, batch_first=True)

    def forward(self, x: Tensor) -> Any:
        *leading, width = x.shape
        qkv = self.qkv(self.norm(x)).reshape(*leading, 3, self.heads, width // self.heads)
        query, key, value = qkv.permute(2, 0, 3, 1, 4).unbind(0)
        weights = torch.einsum("bhid,bhjd->bhij", query * self.scale, key).softmax(dim=-1)
        x = x + self.gain * (weights @ value).transpose(1, 2).flatten(2)
        return x + self.mix(x, x, x, need_weights=False)[0]


class ViT(nn.Module):
    def __init__(self, side: int, patch: int, width: int = 8, depth: int = 2) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, width, patch, patch)
        self.summary = nn.Parameter(torch.zeros(1, 1, width))
        self.places = nn.Parameter(torch.randn(1, (side // patch) ** 2 + 1, width) * 0.02)
        nn.init.trunc_normal_(self.summary, std=0.02)
        gains = [gain.item() for gain in torch.linspace(0.5, 1, depth)]
        norm = partial(nn.LayerNorm, eps=1e-6)
        self.encoders = nn.Sequential(*[Encoder(width, 2, gains[index], norm) for index in range(depth)])
        self.head = nn.Identity()

    def forward(self, images: Tensor) -> Any:
        x = self.patches(images).flatten(2).transpose(1, 2)
        x = torch.cat([self.summary.expand(len(x), -1, -1), x], dim=1)
        x += self.places
        return self.head(self.encoders(x)[:, 0])


class RootMeanSquare(nn.Module):
    def __init__(self, width: int, eps: float = 1e-6) -> None:
        super().__init__()
        self.eps = eps
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        return (x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + self.eps)).type_as(x) * self.weight


def quarter_turn(x: Tensor) -> Tensor:
    half = x.shape[-1] // 2
    return torch.cat((-x[..., half:], x[..., :half]), dim=-1)


class LlamaBlock(nn.Module):
    rates: Tensor

    def __init__(self, width: int, heads: int, shared_heads: int) -> None:
        super().__init__()
        self.size, self.group = width // heads, heads // shared_heads
        self.before, self.between = RootMeanSquare(width), RootMeanSquare(width)
        self.query = nn.Linear(width, width, bias=False)
        self.key = nn.Linear(width, shared_heads * self.size, bias=False)
        self.value = nn.Linear(width, shared_heads * self.size, bias=False)
        self.gate, self.up = nn.Linear(width, 12, bias=False), nn.Linear(width, 12, bias=False)
        self.down = nn.Linear(12, width, bias=False)
        self.act = F.silu
        self.register_buffer("rates", 1.0 / (100 ** (torch.arange(0, self.size, 2) / self.size)), False)

    @torch.no_grad()
    def rotation(self, time: int) -> tuple[Tensor, Tensor]:
        angles = torch.outer(torch.arange(time, dtype=self.rates.dtype), self.rates).repeat(1, 2)
        return angles.cos(), angles.sin()

    def forward(self, x: Tensor) -> Any:
        normed = self.before(x)
        shape = (*x.shape[:-1], -1, self.size)
        query, key, value = [
            f(normed).view(shape).transpose(1, 2) for f in (self.query, self.key, self.value)
        ]
        cos, sin = self.rotation(x.size(1))
        query, key = map(lambda part: part * cos + quarter_turn(part) * sin, (query, key))  # noqa: C417
        key = key.repeat_interleave(self.group, dim=1)
        value = value[:, :, None].expand(-1, -1, self.group, -1, -1).reshape(key.shape)
        mixed = F.scaled_dot_product_attention(query, key, value, is_causal=True)
        x = x + mixed.transpose(1, 2).reshape(x.shape)
        normed = self.between(x)
        return x + self.down(self.act(self.gate(normed)) * self.up(normed))
