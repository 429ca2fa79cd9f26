"""Modules in several forms each. `how` is "pytorch" for the reference, or else a fair or a wrong way."""

import math

import torch
import torch.nn.functional as F
from torch import nn


class Running(torch.autograd.Function):
    """The sums of the last axis so far, in a loop with one accumulator of the tensor's own type."""

    @staticmethod
    def forward(ctx, x):
        return torch.from_numpy(x.detach().numpy().cumsum(-1))

    @staticmethod
    def backward(ctx, gradient):
        return torch.from_numpy(gradient.flip(-1).numpy().cumsum(-1)).flip(-1)


def loop_sum(x):
    return Running.apply(x)[..., -1:]


def loop_mean(x):
    return loop_sum(x) / x.size(-1)


class Forms(nn.Module):
    def __init__(self, how):
        super().__init__()
        self.how = how

    def forward(self, *args):
        return getattr(self, self.how)(*args)


class Softmax(Forms):
    def pytorch(self, x):
        return x.softmax(-1)

    def loop(self, x):
        powers = (x - x.detach().amax(-1, keepdim=True)).exp()
        return powers * (1 / loop_sum(powers))

    def each_step(self, x):
        return (x - x.logsumexp(-1, keepdim=True)).exp()

    def first_class_lost(self, x):
        return x.softmax(-1) * (torch.arange(x.size(-1)) > 0)

    def floored(self, x):
        return x.softmax(-1).clamp(min=1e-9)


class NextWord(Forms):
    def __init__(self, how):
        super().__init__(how)
        self.head = nn.Linear(16, 32000, bias=False)

    def pytorch(self, x, target):
        return F.cross_entropy(self.head(3 * x), target)

    def loop(self, x, target):
        logits = self.head(3 * x)
        shifted = logits - logits.detach().amax(-1, keepdim=True)
        return (loop_sum(shifted.exp()).log() - shifted.gather(1, target[:, None])).mean()

    def smoothed(self, x, target):
        return F.cross_entropy(self.head(3 * x), target, label_smoothing=0.1)


class Norm(Forms):
    def __init__(self, how, width):
        super().__init__(how)
        self.weight = nn.Parameter(torch.ones(width))

    def pytorch(self, x):
        return F.layer_norm(x, self.weight.shape, self.weight)

    def loop(self, x):
        centred = x - loop_mean(x)
        return centred / (loop_mean(centred * centred) + 1e-5).sqrt() * self.weight

    def each_step(self, x):
        centred = x - x.mean(-1, keepdim=True)
        return centred * (centred.square().mean(-1, keepdim=True) + 1e-5).rsqrt() * self.weight

    def small_eps(self, x):
        return F.layer_norm(x, self.weight.shape, self.weight, eps=1e-6)

    def root_in_f32(self, x):
        centred = x - x.mean(-1, keepdim=True)
        return centred * (centred.square().mean(-1, keepdim=True) + 1e-5).float().rsqrt() * self.weight


class Mean(Forms):
    def pytorch(self, x):
        return x.mean(-1)

    def loop(self, x):
        return loop_mean(x)[..., 0]

    def as_number(self, x):
        return x.flip(-1).mean().item()

    def pytorch_as_number(self, x):
        return x.mean().item()

    def one_short(self, x):
        return x[..., 1:].sum(-1) / x.size(-1)


class Prefixes(Forms):
    def pytorch(self, x):
        return x.cumsum(-1)

    def loop(self, x):
        return Running.apply(x)


class Dense(Forms):
    def __init__(self, how, width):
        super().__init__(how)
        self.layer = nn.Linear(width, 32)

    def pytorch(self, x):
        return self.layer(x)

    def loop(self, x):
        return loop_sum(x[:, None] * self.layer.weight)[..., 0] + self.layer.bias

    def one_row_off(self, x):
        return self.layer(x) * (1 + 0.1 * (torch.arange(len(x)) == 5))[:, None].to(x.dtype)

    def offset(self, x):
        return (self.layer(x).float() + 1.5 * torch.finfo(x.dtype).eps).to(x.dtype)


class ConvNorm(Forms):
    def __init__(self, how):
        super().__init__(how)
        self.conv, self.norm = nn.Conv2d(32, 8, 5, bias=False), nn.BatchNorm2d(8)

    def pytorch(self, x):
        return self.norm(self.conv(x))

    def fourier(self, x):
        size = x.shape[2:]
        kernel = torch.fft.rfft2(self.conv.weight, size).conj()
        whole = torch.fft.irfft2(torch.einsum("nchw,ochw->nohw", torch.fft.rfft2(x), kernel), size)
        return self.norm(whole[..., :-4, :-4])

    def folded(self, x):
        gain = self.norm.weight * (self.norm.running_var + self.norm.eps).rsqrt()
        weight = self.conv.weight * gain[:, None, None, None]
        return F.conv2d(x, weight, self.norm.bias - self.norm.running_mean * gain)

    def corner_lost(self, x):
        kept = torch.ones_like(self.conv.weight)
        kept[:, 0, 0, 0] = 0
        return self.norm(F.conv2d(x, self.conv.weight * kept))


class Gate(Forms):
    def pytorch(self, x):
        return x.sigmoid()

    def by_tanh(self, x):
        return 0.5 + 0.5 * (x / 2).tanh()


class Gelu(Forms):
    def pytorch(self, x):
        return F.gelu(x)

    def by_erfc(self, x):
        return x * torch.erfc(-x / math.sqrt(2)) / 2

    def by_tanh(self, x):
        return F.gelu(x, approximate="tanh")


class Leaky(Forms):
    def pytorch(self, x):
        return F.leaky_relu(x)

    def by_maximum(self, x):
        return torch.maximum(x, x * torch.tensor(0.01, dtype=x.dtype))

    def relu(self, x):
        return x.relu()


class Moment(Forms):
    def pytorch(self, x):
        return (1 - 0.999) * x * x

    def f32_constants(self, x):
        return (1 - torch.tensor(0.999, dtype=torch.float32)) * x * x


class Ranks(Forms):
    def pytorch(self, x):
        return x.topk(20).indices

    def last_of_ties(self, x):
        return x.size(-1) - 1 - x.flip(-1).sort(descending=True, stable=True).indices[..., :20]

    def best_lost(self, x):
        return x.topk(21).indices[..., 1:]


class Windowed(Forms):
    def scores(self, q, k, window):
        behind = torch.arange(len(q))[:, None] - torch.arange(len(k))
        return (q @ k.mT / 8).masked_fill((behind < 0) | (behind >= window), -math.inf)

    def pytorch(self, q, k, v):
        return F.scaled_dot_product_attention(q, k, v, self.scores(q, k, 64).isfinite())

    def divided_last(self, q, k, v, window=64):
        scores = self.scores(q, k, window)
        powers = (scores - scores.detach().amax(-1, keepdim=True)).exp()
        return powers @ v / powers.sum(-1, keepdim=True)

    def one_too_wide(self, q, k, v):
        return self.divided_last(q, k, v, 65)


class Rotary(Forms):
    def turned(self, x, rates):
        angles = torch.arange(8000, 8000 + len(x)).float()[:, None] * rates
        return x * angles.cos().to(x.dtype)

    def pytorch(self, x):
        return self.turned(x, 1 / 10000 ** (torch.arange(64).float() / 64))

    def by_exp(self, x):
        return self.turned(x, (torch.arange(64).float() * (-math.log(10000) / 64)).exp())

    def rates_in_f16(self, x):
        return self.turned(x, (1 / 10000 ** (torch.arange(64).float() / 64)).half().float())


class Masked(Forms):
    def pytorch(self, q, k):
        return (q @ k.mT / 64).masked_fill(torch.ones(len(q), len(k)).triu(1) > 0, -1e4)

    def scaled_first(self, q, k):
        return self.pytorch(q / 8, k * 8)

    def too_large(self, q, k):
        return self.pytorch(q * 1.25, k)
