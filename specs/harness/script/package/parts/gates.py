import os

import torch

from ..settings import Kind

CACHE = os.path.join(os.getcwd(), "cache")


def gated(x: torch.Tensor, kind: Kind) -> torch.Tensor:
    return x * (x.sigmoid() if kind is Kind.SIGMOID else x.tanh())
