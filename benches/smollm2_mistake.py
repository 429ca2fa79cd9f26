"""A prelude that gives the subject a mistake which no experiment explains, so that all of them run."""

from typing import Any

from transformers.models.llama.modeling_llama import LlamaMLP


def forward(self: Any, x: Any) -> Any:
    return self.down_proj(self.gate_proj(x).tanh() * self.up_proj(x))


LlamaMLP.forward = forward  # type: ignore[method-assign]
