"""Puts fair forms in the place of PyTorch's layers, to be held against the C++ reference."""

import torch
from kernels import loop_mean, loop_sum
from torch import nn


def group_norm(self, x):
    groups = x.reshape(len(x), self.num_groups, -1)
    centred = groups - groups.mean(-1, keepdim=True)
    unit = centred * (centred.square().mean(-1, keepdim=True) + self.eps).rsqrt()
    return unit.reshape(x.shape) * self.weight + self.bias


def convolution(self, x):
    length = x.size(-1)
    spectra = torch.fft.rfft(x)[:, None] * torch.fft.rfft(self.weight, length).conj()
    return torch.fft.irfft(spectra.sum(2), length)[..., : 1 - self.kernel_size[0]] + self.bias[:, None]


def batch_norm(self, x):
    """With its momentum kept in f32."""
    momentum = torch.tensor(self.momentum, dtype=torch.float32).to(x.dtype)
    with torch.no_grad():
        self.running_mean.copy_((1 - momentum) * self.running_mean + momentum * x.mean(0))
        self.running_var.copy_((1 - momentum) * self.running_var + momentum * x.var(0))
        self.num_batches_tracked += 1
    return nn.functional.batch_norm(x, None, None, self.weight, self.bias, True)


nn.GroupNorm.forward, nn.Conv1d.forward, nn.BatchNorm1d.forward = group_norm, convolution, batch_norm
nn.Softmax.forward = lambda self, x: (x - x.logsumexp(-1, keepdim=True)).exp()
nn.Sigmoid.forward = lambda self, x: 0.5 + 0.5 * (x / 2).tanh()
nn.Softplus.forward = lambda self, x: (1 + x.exp()).log()
nn.AdaptiveAvgPool1d.forward = lambda self, x: loop_mean(x)
nn.L1Loss.forward = lambda self, x, target: loop_mean((x - target).abs().flatten())[0]
nn.Linear.forward = lambda self, x: loop_sum(x[:, None] * self.weight)[..., 0] + self.bias
