"""The model that is being ported, and text to try it on."""

import random

from torch import Tensor, nn
from transformers import AutoModelForCausalLM, AutoTokenizer

NAME = "distilbert/distilgpt2"
TEXT = """The ferry left at 6:40, ten minutes late, with three cars and a crate of lemons on board.
"Will it rain?" asked the girl. Nobody knew. By noon the harbour had vanished in fog, and the
captain (who trusted no forecast) steered by the bell on the northern buoy. His log for that day
reads: wind SW 4-5, visibility < 200 m, engine OK; coffee = none!"""


def gpt2() -> nn.Module:
    return AutoModelForCausalLM.from_pretrained(NAME, use_cache=False)


def passage() -> Tensor:
    """Up to 40 tokens from somewhere in the text. Each case has its own seed."""
    tokens = AutoTokenizer.from_pretrained(NAME)(TEXT, return_tensors="pt").input_ids
    start = random.randrange(tokens.shape[1] - 40)
    return tokens[:, start : start + random.randint(2, 40)]
