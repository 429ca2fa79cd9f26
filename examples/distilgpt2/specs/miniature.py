"""The same architecture, small enough for its recording to be committed."""

from torch import nn
from transformers import GPT2Config, GPT2LMHeadModel


def gpt2() -> nn.Module:
    sizes = {"vocab_size": 32, "n_positions": 8, "n_embd": 8, "n_layer": 2, "n_head": 2}
    return GPT2LMHeadModel(GPT2Config(**sizes, bos_token_id=0, eos_token_id=0, use_cache=False))
