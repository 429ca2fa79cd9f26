"""A pretrained language model. Run by itself, this is the baseline: one forward pass in plain PyTorch."""

import torch
from torch import nn
from transformers import AutoModelForCausalLM

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"


def model() -> nn.Module:
    loaded: nn.Module = AutoModelForCausalLM.from_pretrained(NAME, dtype=torch.float32, use_cache=False)
    return loaded


def tokens() -> torch.Tensor:
    return torch.randint(49152, (1, 32))


if __name__ == "__main__":
    torch.set_num_threads(1)
    with torch.no_grad():
        model()(tokens())
